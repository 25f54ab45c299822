//! `csv`: records from delimited text, in each file's own dialect.

mod detect;
mod dialect;
mod field;
mod numbers;
mod quoting;
mod record;
mod rows;
mod sample;
mod sheets;
mod tokens;

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::files::Files;
use super::listing::Paths;
use super::options::ReadOptions;
use super::wanted::Wanted;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Each, Lend, Source, Split};
use crate::exec::task::Task;
use crate::file::checked_delimiter;
use crate::record::bounds::Record;
use detect::Detector;
use rows::Records;
use sheets::Sheets;

pub struct CsvFiles<T>(Sheets, PhantomData<fn() -> T>);

pub fn csv<T: Record>(
    job: &Job,
    paths: impl Paths,
    options: ReadOptions,
) -> Result<(Layout, CsvFiles<T>)> {
    options.delimiter.map(checked_delimiter).transpose()?;
    if !matches!(options.decimal, None | Some(b'.' | b',')) {
        return Err(Error::argument("`decimal` must be `b'.'` or `b','`"));
    }
    let files = Files::open(job, &paths, &options, true)?;
    let layout = files.pieces.layout(files.bytes() / 64);
    let detector = Detector {
        options,
        wanted: Wanted::by::<T>(),
        reads: |row, dialect, learned| record::read::<T>(row, dialect, learned).is_ok(),
    };
    Ok((layout, CsvFiles(Sheets::new(job, files, detector)?, PhantomData)))
}

impl<'b, T: DeserializeOwned> Lend<'b> for CsvFiles<T> {
    type Batch = Records<'b, T>;
}

impl<T: DeserializeOwned> Source for CsvFiles<T> {
    fn splits(&self) -> &[Split] {
        &self.0.files.pieces.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        self.0.scan(split, task, &mut |stretch| each(Records::new(stretch)))
    }
}
