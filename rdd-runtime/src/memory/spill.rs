//! Spill files. They have no name from the moment they exist, so no other user can open them, and
//! the system removes them when the process ends, however it ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::budget::Budget;
use super::usage::Usage;
use crate::error::{Error, Result};

struct SpillFile {
    file: Mutex<File>,
    dir: PathBuf,
}

/// Bytes in a spill file, which lives as long as any of its extents.
pub(crate) struct Extent {
    file: Arc<SpillFile>,
    offset: u64,
    len: usize,
}

impl Extent {
    pub(crate) fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.len);
        let mut file = self.file.file.lock();
        file.seek(SeekFrom::Start(self.offset))
            .and_then(|_| (&*file).take(self.len as u64).read_to_end(&mut bytes))
            .and_then(|read| {
                if read == self.len { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
            })
            .map_err(|cause| Error::io("read back a spill in", &self.file.dir, cause))
    }
}

/// Where one shuffle or cache spills. Its tasks share a few files, so that the number of open
/// files does not grow with the number of tasks.
pub(crate) struct Spiller {
    budget: Arc<Budget>,
    /// Files that no task is writing to. One whose extents are all gone is gone too.
    idle: Mutex<Vec<Weak<SpillFile>>>,
}

impl Spiller {
    pub(crate) fn new(budget: &Arc<Budget>) -> Self {
        Self { budget: Arc::clone(budget), idle: Mutex::default() }
    }

    pub(crate) fn budget(&self) -> &Arc<Budget> {
        &self.budget
    }

    /// Stores `bytes`, and gives an extent for each of the `lengths` that make them up.
    pub(crate) fn write(&self, bytes: &[u8], lengths: &[usize]) -> Result<Vec<Extent>> {
        let _span = tracing::debug_span!("spill", bytes = bytes.len()).entered();
        let dir = self.budget.spill_dir();
        let (file, mut offset) =
            self.append(dir, bytes).map_err(|cause| Error::io("spill to", dir, cause))?;
        self.idle.lock().push(Arc::downgrade(&file));
        Usage { spilled: bytes.len() as u64, ..Usage::NONE }.add_to_thread();
        let extent = |&len| {
            offset += len as u64;
            Extent { file: Arc::clone(&file), offset: offset - len as u64, len }
        };
        Ok(lengths.iter().map(extent).collect())
    }

    fn append(&self, dir: &Path, bytes: &[u8]) -> io::Result<(Arc<SpillFile>, u64)> {
        let idle = std::iter::from_fn(|| self.idle.lock().pop()).find_map(|file| file.upgrade());
        let spill = match idle {
            Some(spill) => spill,
            None => {
                let file = Mutex::new(tempfile::tempfile_in(dir)?);
                Arc::new(SpillFile { file, dir: dir.to_owned() })
            }
        };
        let mut file = spill.file.lock();
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)?;
        drop(file);
        Ok((spill, offset))
    }
}
