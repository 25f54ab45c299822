//! The folder that a save fills: claiming it, a part for each partition, and `_SUCCESS`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::part::Part;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::{Layout, Position};
use crate::exec::sink::{Intake, Sink};
use crate::exec::task::{Pace, Task};
use crate::file::compression::Compression;
use crate::file::receipt::{SUCCESS, is_part};
use crate::file::staging::{Staging, sync_folder};
use crate::record::hash::hash;

#[derive(Clone, Debug, Hash)]
#[must_use]
pub struct SaveOptions {
    overwrite: bool,
    pub(super) compression: Option<String>,
    pub(super) delimiter: u8,
    pub(super) header: bool,
    pub(super) escape_formulas: bool,
}

impl Default for SaveOptions {
    fn default() -> Self {
        Self {
            overwrite: false,
            compression: None,
            delimiter: b',',
            header: true,
            escape_formulas: true,
        }
    }
}

impl SaveOptions {
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    pub fn compression(self, name: impl AsRef<str>) -> Self {
        Self { compression: Some(name.as_ref().to_ascii_lowercase()), ..self }
    }

    pub fn delimiter(self, delimiter: u8) -> Self {
        Self { delimiter, ..self }
    }

    pub fn header(self, header: bool) -> Self {
        Self { header, ..self }
    }

    pub fn escape_formulas(self, escape_formulas: bool) -> Self {
        Self { escape_formulas, ..self }
    }

    /// Claims the folder for parts of text, before any work is done.
    pub fn for_text(self, job: &Job, path: impl AsRef<Path>) -> Result<Destination> {
        // A delimiter that numbers are made of would need every field looked at.
        if crate::file::checked_delimiter(self.delimiter)?.is_ascii_alphanumeric()
            || b".+-'".contains(&self.delimiter)
        {
            return Err(Error::argument(
                "a save's `delimiter` cannot be a letter, a digit or one of .+-'",
            ));
        }
        let named = |name| {
            Compression::named(name).ok_or_else(|| {
                Error::argument(format_args!(
                    "`compression` is \"gzip\", \"zstd\" or \"none\", not {name:?}"
                ))
            })
        };
        let name = self.compression.as_deref().filter(|name| *name != "none");
        let compression = name.map(named).transpose()?;
        self.claim(job, path.as_ref(), compression)
    }

    pub(super) fn claim(
        self,
        job: &Job,
        path: &Path,
        compression: Option<Compression>,
    ) -> Result<Destination> {
        job.agree("where and how they save", || Ok(hash(&(path, &self))))?;
        let overwrite = self.overwrite;
        let finish = |folder: &Path| sync_folder(folder).map(|()| folder.to_owned());
        let folder = Staging::begin(job, path, move |path| may_write(path, overwrite), finish)?;
        Ok(Destination { shown: path.into(), folder, compression, options: self })
    }
}

fn may_write(path: &Path, overwrite: bool) -> Result<()> {
    let refuse = |why: &str| {
        let error = std::io::Error::new(std::io::ErrorKind::AlreadyExists, why);
        Err(Error::io("save to", path, error))
    };
    if path.symlink_metadata().is_err() {
        return Ok(());
    } else if !overwrite {
        return refuse("it already exists: to replace an earlier output, pass `overwrite = true`");
    }
    match first_stranger(path).map_err(|error| Error::io("save to", path, error))? {
        Some(what) => {
            refuse(&format!("`overwrite` replaces only an earlier output, and this {what}"))
        }
        None => Ok(()),
    }
}

/// What shows that `path` is neither an empty folder nor a save's output, ours or Spark's.
fn first_stranger(path: &Path) -> std::io::Result<Option<String>> {
    if !path.is_dir() {
        return Ok(Some("is not a folder".to_owned()));
    }
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let checked =
            name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc")).unwrap_or(&name);
        let is_ours = checked == SUCCESS || checked == ".DS_Store" || is_part(Path::new(checked));
        if !is_ours || !entry.file_type()?.is_file() {
            return Ok(Some(format!("holds {name:?}")));
        } else if !path.join(SUCCESS).exists() {
            return Ok(Some(format!("has no {SUCCESS}")));
        }
    }
    Ok(None)
}

#[derive(Clone)]
pub struct Destination {
    shown: Arc<Path>,
    folder: PathBuf,
    compression: Option<Compression>,
    pub(super) options: SaveOptions,
}

/// What a finished part tells the save.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Written {
    pub(super) records: usize,
    pub(super) is_empty: bool,
    /// What a part with no records should hold, such as the header. Only records tell that.
    pub(super) blank: Vec<u8>,
    pub(super) receipt: Vec<u8>,
}

impl Destination {
    fn part_path(&self, partition: usize, count: usize) -> PathBuf {
        // All names are as long, so that they sort in partition order.
        let digits = (count - 1).to_string().len().max(5);
        let suffix = self.compression.map_or("", Compression::suffix);
        self.folder.join(format!("part-{partition:0digits$}{suffix}"))
    }

    fn part(&self, partition: usize, count: usize) -> Result<Part> {
        Part::create(&self.part_path(partition, count), self.compression, &self.shown)
    }

    pub(super) fn sink<'a, W>(
        &self,
        job: &'a Job,
        input: &Layout,
        open: impl Fn(Part) -> W + Send + Sync + 'a,
        close: impl Fn(W) -> Result<Written> + Send + Sync + 'a,
    ) -> Sink<'a, W, ()> {
        let (destination, count) = (self.clone(), input.count);
        let parts = Parts { destination, count, open, close, written: Mutex::default() };
        Sink::new(input, parts, move |parts| {
            let written = job.all_gather(std::mem::take(&mut *parts.written.lock()))?;
            if job.rank() == 0 { parts.destination.complete(written, count) } else { Ok(()) }
        })
    }

    fn complete(&self, mut written: Vec<(usize, Written)>, count: usize) -> Result<()> {
        written.sort_by_key(|(partition, _)| *partition);
        let model = written.iter().min_by_key(|(_, part)| part.is_empty).map(|(_, part)| part);
        let Some(Written { blank, receipt, .. }) = model else { return Ok(()) };
        let failed = |error| Error::io("write to", &self.shown, error);
        for (partition, _) in
            written.iter().filter(|(_, part)| part.is_empty && part.blank != *blank)
        {
            fs::remove_file(self.part_path(*partition, count)).map_err(failed)?;
            self.part(*partition, count)?.finish(blank)?;
        }
        (0..count)
            .try_for_each(|at| self.part_path(at, count).metadata().map(drop))
            .map_err(failed)?;
        sync_folder(&self.folder).map_err(failed)?;
        Part::create(&self.folder.join(SUCCESS), None, &self.shown)?.finish(receipt)
    }
}

struct Parts<Open, Close> {
    destination: Destination,
    count: usize,
    open: Open,
    close: Close,
    written: Mutex<Vec<(usize, Written)>>,
}

impl<W, Open, Close> Intake<W> for Parts<Open, Close>
where
    Open: Fn(Part) -> W + Send + Sync,
    Close: Fn(W) -> Result<Written> + Send + Sync,
{
    fn pace(&self) -> Pace {
        Pace::Coarse
    }

    fn open(self: Arc<Self>, position: Position) -> Result<W> {
        self.destination.part(position.partition, self.count).map(&self.open)
    }

    fn close(&self, writer: W, position: Position, task: &Task<'_>) -> Result<()> {
        let written = (self.close)(writer)?;
        task.job.meter().count_output(written.records, 0);
        self.written.lock().push((position.partition, written));
        Ok(())
    }
}
