//! Where output is written until its job has succeeded.
//!
//! Beside `out` stands a hidden `.out.saving`, with a lock that the first host holds, and a folder
//! for this run. A finished run's output is renamed into place. A killed run leaves the lock free,
//! and the next one clears away what it left.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::exec::context::RddContext;
use crate::exec::job::Job;

const LOCK: &str = "lock";
/// Where the output that is being replaced waits, between two renames.
const REPLACED: &str = "replaced";

pub(crate) struct Staging {
    /// The path as the user gave it, for messages.
    shown: PathBuf,
    target: PathBuf,
    /// This run's folder.
    folder: PathBuf,
    home: PathBuf,
    _lock: Option<File>,
    /// Whether this host clears up. Once all is written only the first does, unless it is lost.
    is_mine: bool,
    context: RddContext,
}

impl Staging {
    /// Claims `path`. `check` says if what is there may be replaced. Once the job has succeeded,
    /// the first host calls `finish`, which gives the file or folder to put in its place.
    ///
    /// Gives the folder for all hosts to write to.
    pub(crate) fn begin(
        job: &Job,
        path: &Path,
        check: impl Fn(&Path) -> Result<()> + Send + 'static,
        finish: impl FnOnce(&Path) -> io::Result<PathBuf> + Send + 'static,
    ) -> Result<PathBuf> {
        let failed = |error| Error::io("write to", path, error);
        let is_first = job.rank() == 0;
        if is_first {
            check(path)?;
        }
        let run = job.all_gather(vec![fastrand::u64(..)])?[0];
        let mut staging = Self::new(job, path, run).map_err(failed)?;
        if is_first {
            // Clearing up may have put an earlier output back.
            check(path)?;
        }
        job.barrier()?;
        if !staging.folder.is_dir() {
            let message =
                format_args!("{} is not in a folder that all hosts share", path.display());
            return Err(Error::new(ErrorKind::Cluster, message));
        }
        let folder = staging.folder.clone();
        job.on_success(move || {
            staging.is_mine = is_first;
            if !is_first {
                // Kept, to clear up if the first host is lost.
                return Ok(Box::new(move || {
                    let _kept = &staging;
                    Ok(())
                }));
            }
            let finished = finish(&staging.folder).map_err(|error| staging.failed(error))?;
            check(&staging.shown)?;
            let mut staging = Some(staging);
            Ok(Box::new(move || {
                let staging = staging.take().expect("an output is published once");
                staging.publish(&finished).map_err(|error| staging.failed(error))
            }))
        });
        Ok(folder)
    }

    fn new(job: &Job, path: &Path, run: u64) -> io::Result<Self> {
        let (is_first, context) = (job.rank() == 0, job.context().clone());
        // A link is followed, so that the output lands on the disk that it points to.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let name = target.file_name().ok_or_else(|| io::Error::other("it has no name"))?;
        let home =
            target.with_file_name(OsString::from_iter([".".as_ref(), name, ".saving".as_ref()]));
        let _lock = is_first.then(|| lock(&home)).transpose()?;
        let folder = home.join(format!("{run:016x}"));
        let staging =
            Self { shown: path.to_owned(), target, folder, home, _lock, is_mine: true, context };
        if is_first {
            staging.clear_earlier_runs()?;
            fs::create_dir(&staging.folder)?;
        }
        Ok(staging)
    }

    fn failed(&self, error: io::Error) -> Error {
        Error::io("write to", &self.shown, error)
    }

    fn clear_earlier_runs(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.home)? {
            let entry = entry?;
            if entry.file_name() == REPLACED && !self.target.exists() {
                fs::rename(entry.path(), &self.target)?;
            } else if entry.file_name() != LOCK {
                discard(&entry.path())?;
            }
        }
        Ok(())
    }

    fn publish(&self, finished: &Path) -> io::Result<()> {
        let replaced = self.home.join(REPLACED);
        let is_replacing = self.target.is_dir();
        if is_replacing {
            fs::rename(&self.target, &replaced)?;
        }
        if let Err(error) = fs::rename(finished, &self.target) {
            let _ = fs::rename(&replaced, &self.target);
            return Err(error);
        }
        self.target.parent().map_or(Ok(()), sync_folder)?;
        if is_replacing { discard(&replaced) } else { Ok(()) }
    }
}

fn lock(home: &Path) -> io::Result<File> {
    fs::create_dir_all(home)?;
    // A full disk may have had room for the folder alone.
    let file = File::create(home.join(LOCK)).inspect_err(|_| _ = fs::remove_dir(home))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(io::Error::other("another save, or another source's `rejects`, is writing to it"))
        }
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Renames the folder first, so that a half-removed one can never be put in the output's place.
fn discard(folder: &Path) -> io::Result<()> {
    let doomed = folder.with_extension(format!("{:x}", fastrand::u64(..)));
    fs::rename(folder, &doomed).and_then(|()| fs::remove_dir_all(doomed))
}

/// Makes the names in a folder last through a power cut. Only Unix needs or allows this.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be removed now is removed by the next run.
        if self.is_mine || self.context.has_lost_host(0) {
            let _ = discard(&self.folder);
            let _ = fs::remove_file(self.home.join(LOCK));
            let _ = fs::remove_dir(&self.home);
        }
    }
}
