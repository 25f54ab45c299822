//! `rejects = path`: bad records as JSON Lines, in source order.
//!
//! Each piece writes its own file, and these are joined once the job has succeeded.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::listing::Listed;
use super::options::ReadOptions;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::file::staging::Staging;

/// How every entry starts.
const OPENING: &[u8] = b"{\"file\":";

pub(super) struct Rejects {
    path: PathBuf,
    folder: PathBuf,
}

impl Rejects {
    pub(super) fn begin(
        job: &Job,
        options: &ReadOptions,
        inputs: &[Listed],
    ) -> Result<Option<Self>> {
        let Some(path) = options.rejects.clone() else { return Ok(None) };
        if let Ok(real) = path.canonicalize()
            && inputs.iter().any(|input| input.path.canonicalize().is_ok_and(|input| input == real))
        {
            let path = path.display();
            return Err(Error::argument(format_args!(
                "`rejects` is {path}, one of the files to read"
            )));
        }
        let folder = Staging::begin(job, &path, may_replace, join)?;
        Ok(Some(Self { path, folder }))
    }
}

fn may_replace(path: &Path) -> Result<()> {
    let mut head = Vec::new();
    let is_rejects = !path.exists()
        || path.is_file()
            && File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut head)).is_ok()
            && (head.is_empty()
                || head.starts_with(OPENING)
                    && memchr::memmem::find(&head, b",\"cause\":").is_some());
    is_rejects.then_some(()).ok_or_else(|| {
        let path = path.display();
        Error::argument(format_args!(
            "`rejects` would replace {path}, which is not a file of rejects"
        ))
    })
}

fn join(folder: &Path) -> io::Result<PathBuf> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut pieces = entries.collect::<io::Result<Vec<_>>>()?;
    pieces.sort();
    let path = folder.join("all");
    let mut all = File::create_new(&path)?;
    for piece in pieces {
        io::copy(&mut File::open(piece)?, &mut all)?;
    }
    all.sync_all().map(|()| path)
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Place<'a> {
    Line {
        #[serde(serialize_with = "lossy")]
        file: &'a Path,
        line: u64,
    },
    #[cfg(feature = "parquet")]
    Row {
        #[serde(serialize_with = "lossy")]
        file: &'a Path,
        row: u64,
    },
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line { file, line } => write!(f, "{}, line {line}", file.display()),
            #[cfg(feature = "parquet")]
            Self::Row { file, row } => write!(f, "{}, row {row}", file.display()),
        }
    }
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    cause: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<&'a str>,
}

/// Where one piece's bad records go.
pub(super) struct Rejecting<'r> {
    rejects: Option<&'r Rejects>,
    piece: usize,
    /// Not buffered, since a pass that `take` ends early has no place to report a failed flush.
    file: RefCell<Option<File>>,
}

impl<'r> Rejecting<'r> {
    pub(super) fn new(rejects: Option<&'r Rejects>, piece: usize) -> Self {
        Self { rejects, piece, file: RefCell::new(None) }
    }

    /// Fails the job unless there is a file for rejects.
    pub(super) fn reject(
        &self,
        place: Place<'_>,
        record: Option<&str>,
        cause: Error,
    ) -> Result<()> {
        let Some(rejects) = self.rejects else { return Err(cause.at(place)) };
        let entry = Entry { place, cause: cause.to_string(), record };
        self.write(&rejects.folder, &entry)
            .map_err(|error| Error::io("write to", &rejects.path, error))
    }

    fn write(&self, folder: &Path, entry: &Entry<'_>) -> io::Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        match &mut *self.file.borrow_mut() {
            Some(file) => file,
            none => none.insert(File::create_new(folder.join(format!("{:020}", self.piece)))?),
        }
        .write_all(&line)
    }
}
