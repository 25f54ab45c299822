//! One file of a save.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::file::compression::Compression;

pub(super) struct Part {
    file: File,
    compression: Option<Compression>,
    /// The save's folder, which errors name.
    shown: Arc<Path>,
    pub(super) is_empty: bool,
    /// How many records its writer has taken.
    pub(super) records: usize,
}

impl Part {
    pub(super) fn create(
        path: &Path,
        compression: Option<Compression>,
        shown: &Arc<Path>,
    ) -> Result<Self> {
        let file = File::create_new(path).map_err(|error| Error::io("write to", shown, error))?;
        Ok(Self { file, compression, shown: Arc::clone(shown), is_empty: true, records: 0 })
    }

    /// Whether a writer has gathered enough to write. Each lot is compressed alone.
    #[inline(always)]
    pub(super) fn is_due(&self, gathered: usize) -> bool {
        gathered >= if self.compression.is_some() { 1 << 20 } else { 128 << 10 }
    }

    pub(super) fn failed(&self, error: io::Error) -> Error {
        Error::io("write to", &self.shown, error)
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.is_empty = false;
        let written = match self.compression {
            Some(compression) => compression.write(bytes, &mut self.file),
            None => self.file.write_all(bytes),
        };
        written.map_err(|error| self.failed(error))
    }

    pub(super) fn finish(mut self, last: &[u8]) -> Result<()> {
        // Even a compressed file of nothing has a header.
        if self.is_empty || !last.is_empty() {
            self.write(last)?;
        }
        self.file.sync_all().map_err(|error| self.failed(error))
    }
}
