//! `json_lines`: one JSON value on each line.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use super::files::Files;
use super::lines::Lines;
use super::listing::Paths;
use super::options::ReadOptions;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Batch, Each, Lend, Source, Split};
use crate::exec::task::Task;
use crate::file::lead_up;
use crate::record::bounds::Record;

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
    // The parser stops at the first character of a word that it does not know.
    let word = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
    let hint = if is_from_document(line.trim()) {
        ": this looks like one JSON document, and JSON Lines has a record on each line"
    } else if error.is_syntax() && (word.starts_with("NaN") || word.starts_with("Infinity")) {
        ": JSON has no NaN or Infinity, so write `null`"
    } else if cause.starts_with("invalid type: null") {
        ": to allow that, make the field an `Option`"
    } else {
        ""
    };
    let column = before.chars().count().max(1);
    Error::data(format_args!("column {column}, at {:?}: {cause}{hint}", lead_up(before)))
}

/// Any split may be the first to fail, so the lines inside a document count too.
fn is_from_document(line: &str) -> bool {
    matches!(line, "[" | "{" | "]" | "}")
        || line.starts_with("[{")
        || line.ends_with("},")
        || line.ends_with("],")
        || line.starts_with('"') && line.contains("\":")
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
