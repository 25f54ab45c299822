//! `json_lines`: one JSON value on each line.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::files::Files;
use super::lines::Lines;
use super::listing::Paths;
use super::options::{ReadOptions, Record};
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Batch, Each, Lend, Source, Split};
use crate::exec::task::Task;
use crate::file::lead_up;

pub struct JsonFiles<T>(Files, PhantomData<fn() -> T>);

pub fn json_lines<T: Record>(
    job: &Job,
    paths: impl Paths,
    options: ReadOptions,
) -> Result<(Layout, JsonFiles<T>)> {
    let files = Files::open(job, &paths, &options, true)?;
    Ok((files.pieces.layout(files.bytes() / 100), JsonFiles(files, PhantomData)))
}

pub struct JsonRecords<'b, T> {
    lines: Lines<'b>,
    /// What ended the batch early.
    failure: &'b mut Result<()>,
    record: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Iterator for JsonRecords<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        while self.failure.is_ok() {
            let line = self.lines.next()?;
            match serde_json::from_str(line) {
                Ok(record) => return Some(record),
                Err(_) if line.trim().is_empty() => {}
                Err(error) => *self.failure = self.lines.reject(explained(line, &error)),
            }
        }
        None
    }
}

#[cold]
fn explained(line: &str, error: &serde_json::Error) -> Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let before = &line[..line.ceil_char_boundary(error.column())];
    let is_document = matches!(line.trim(), "[" | "{") || line.trim_start().starts_with("[{");
    let hint = match is_document {
        true => ": this looks like one JSON document, and JSON Lines has a record on each line",
        false => "",
    };
    let column = before.chars().count().max(1);
    Error::data(format_args!("column {column}, at {:?}: {cause}{hint}", lead_up(before)))
}

impl<T: DeserializeOwned> Batch for JsonRecords<'_, T> {
    fn reject(&mut self, error: Error) -> Result<()> {
        self.lines.reject(error)
    }
}

impl<'b, T: DeserializeOwned> Lend<'b> for JsonFiles<T> {
    type Batch = JsonRecords<'b, T>;
}

impl<T: DeserializeOwned> Source for JsonFiles<T> {
    fn splits(&self) -> &[Split] {
        &self.0.pieces.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        self.0.scan_lines(split, task, &mut |lines| {
            let mut failure = Ok(());
            each(JsonRecords { lines, failure: &mut failure, record: PhantomData }).and(failure)
        })
    }
}
