//! One task's pass over one piece of a text file, and what it does with a bad record.
//!
//! Lines count from 0 at the start of the pass. Their numbers in the file are worked out only
//! when a record is bad.

use std::cell::OnceCell;

use super::blocks::Stuck;
use super::files::Files;
use super::input::Input;
use super::marks::count_lines;
use super::rejects::{Place, Rejecting};
use crate::error::excerpt;
use crate::error::{Error, ErrorKind, Result};
use crate::file::lead_up;

pub(super) struct Reading<'f> {
    pub(super) files: &'f Files,
    pub(super) input: &'f Input,
    piece: usize,
    start: u64,
    first_line: OnceCell<Result<u64>>,
    rejecting: Rejecting<'f>,
}

impl<'f> Reading<'f> {
    /// `start` is the offset in the file of the pass's first line.
    pub(super) fn new(files: &'f Files, piece: usize, start: u64) -> Self {
        let rejecting = Rejecting::new(files.rejects.as_ref(), piece);
        Self {
            files,
            input: files.input(piece),
            piece,
            start,
            first_line: OnceCell::new(),
            rejecting,
        }
    }

    fn place(&self, line: u64) -> Result<Place<'_>> {
        let first = self.first_line.get_or_init(|| self.files.line_at(self.piece, self.start));
        Ok(Place::Line { file: &self.input.path, line: first.clone()? + line })
    }

    /// For a fault that `rejects` cannot get past.
    #[cold]
    pub(super) fn locate(&self, line: u64, error: Error) -> Error {
        self.place(line).map_or_else(|unreadable| unreadable, |place| error.at(place))
    }

    pub(super) fn stuck(&self, line: u64, stuck: Stuck) -> Error {
        let limit = self.files.limit;
        let too_long = format_args!(
            "the record is longer than {limit} bytes: to read it, raise `max_record_bytes`"
        );
        match stuck {
            Stuck::Io(error) => self.input.failed(error),
            Stuck::TooLong => self.locate(line, Error::data(too_long)),
        }
    }

    /// Fails the job, or puts the record with the rejects.
    #[cold]
    pub(super) fn reject(&self, line: u64, record: &[u8], mut cause: Error) -> Result<()> {
        let record = String::from_utf8_lossy(record);
        if cause.kind() == ErrorKind::Function && self.files.rejects.is_none() {
            cause = cause.at(format_args!("in {}", excerpt(&record)));
        }
        self.rejecting.reject(self.place(line)?, Some(&record), cause)
    }

    pub(super) fn reject_file(&self, cause: Error) -> Result<()> {
        self.rejecting.reject(self.place(0)?, None, cause)
    }

    /// Rejects a record that is not UTF-8, at the line where it stops being so.
    #[cold]
    pub(super) fn reject_undecodable(&self, line: u64, record: &[u8]) -> Result<()> {
        let (lines, cause) = self.undecodable(record);
        self.reject(line + lines, record, cause)
    }

    /// How many lines of `bytes` are UTF-8, and what is wrong with the next.
    pub(super) fn undecodable(&self, bytes: &[u8]) -> (u64, Error) {
        let good = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let before = good.rsplit(['\n', '\r']).next().unwrap_or(good);
        let cause = Error::data(format_args!(
            "column {}: the bytes after {:?} are not {}: \
             name the file's encoding, as in `encoding = \"windows-1252\"`",
            before.chars().count() + 1,
            lead_up(before),
            self.input.encoding.name(),
        ));
        (count_lines(good.as_bytes()), cause)
    }
}
