//! A block's records, read as the stage's loop asks for them.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use serde::de::DeserializeOwned;
use simdutf8::basic::from_utf8;

use super::dialect::Dialect;
use super::field::Learned;
use super::record::read;
use super::tokens::{Row, Table, after};
use crate::error::{Error, Result};
use crate::exec::source::Batch;
use crate::source::file::blocks::Stuck;
use crate::source::file::fault::Fault;
use crate::source::file::marks::count_lines;
use crate::source::file::reading::Reading;

/// A block that has been cut into records.
pub(super) struct Rows<'b> {
    pub(super) reading: &'b Reading<'b>,
    pub(super) dialect: &'b Dialect,
    pub(super) learned: &'b Learned,
    pub(super) block: &'b [u8],
    pub(super) table: &'b Table<'b>,
    /// The table's text, if no record in it is too long or is not UTF-8.
    pub(super) text: Option<&'b str>,
    /// The last offset in the block whose line is known, with that line.
    pub(super) counted: Cell<(usize, u64)>,
}

impl<'b> Rows<'b> {
    /// A record's line and bytes. Records are asked for in order.
    fn source(&self, record: usize) -> (u64, &'b [u8]) {
        let (source, (offset, line)) = (self.table.source(record), self.counted.get());
        let line = line + count_lines(&self.block[offset..source.start]);
        self.counted.set((source.start, line));
        (line, &self.block[source])
    }

    #[cold]
    fn reject(&self, record: usize, cause: Error) -> Result<()> {
        let (line, bytes) = self.source(record);
        self.reading.reject(line, bytes, cause)
    }

    #[cold]
    fn refuse(&self, record: usize, row: Row<'_>, fault: Fault) -> Result<()> {
        let cause = self.dialect.explain(row, &fault);
        match fault.0.is_of_type {
            true => Err(self.reading.locate(self.source(record).0, cause)),
            false => self.reject(record, cause),
        }
    }

    /// One record's own text, with its field ends in `own_ends`. `None` if it has been rejected.
    #[cold]
    fn check_alone(
        &self,
        record: usize,
        ends: &[u32],
        own_ends: &mut Vec<u32>,
    ) -> Result<Option<&'b str>> {
        let ((line, bytes), start) =
            (self.source(record), after(&self.table.record_ends[..record]));
        own_ends.clear();
        own_ends.extend(ends.iter().map(|end| end - start as u32));
        match (from_utf8(bytes), from_utf8(&self.table.text[start..after(ends)])) {
            _ if bytes.len() > self.reading.files.limit => {
                Err(self.reading.stuck(line, Stuck::TooLong))
            }
            (Ok(_), Ok(text)) => Ok(Some(text)),
            _ => self.reading.reject_undecodable(line, bytes).map(|()| None),
        }
    }
}

/// What a batch leaves behind.
pub(super) struct Outcome {
    /// How many of its rows were blank or rejected.
    pub(super) skipped: usize,
    pub(super) result: Result<()>,
}

/// Some consecutive rows of a block.
pub(super) struct Stretch<'b> {
    pub(super) rows: &'b Rows<'b>,
    pub(super) records: Range<usize>,
    pub(super) outcome: &'b mut Outcome,
}

pub struct Records<'b, T> {
    stretch: Stretch<'b>,
    /// Where the next record starts, and the field ends from there on.
    start: usize,
    ends: &'b [u32],
    /// How many fields the last record had, which spares a search if the next has as many.
    width: usize,
    own_ends: Vec<u32>,
    record: PhantomData<fn() -> T>,
}

impl<'b, T: DeserializeOwned> Records<'b, T> {
    pub(super) fn new(stretch: Stretch<'b>) -> Self {
        let Table { field_ends, record_ends, .. } = stretch.rows.table;
        let start = after(&record_ends[..stretch.records.start]);
        let ends = &field_ends[field_ends.partition_point(|&end| (end as usize) < start)..];
        Self { stretch, start, ends, width: 1, own_ends: Vec::new(), record: PhantomData }
    }

    /// `None` if the row is blank or has been rejected.
    #[inline(always)]
    fn read(&mut self, record: usize) -> Result<Option<T>> {
        let rows = self.stretch.rows;
        let end = rows.table.record_ends[record];
        let start = std::mem::replace(&mut self.start, end as usize + 1);
        if start == end as usize {
            self.ends = &self.ends[1..];
            return Ok(None);
        }
        if self.ends.get(self.width - 1) != Some(&end) {
            self.width = self.ends.partition_point(|&field| field <= end);
        }
        let ends;
        (ends, self.ends) = self.ends.split_at(self.width);
        let row = match rows.text {
            Some(text) => Row { text, start, ends },
            None => match rows.check_alone(record, ends, &mut self.own_ends)? {
                Some(text) => Row { text, start: 0, ends: &self.own_ends },
                None => return Ok(None),
            },
        };
        if row.is_blank() && rows.dialect.receipt.is_none() {
            return Ok(None);
        }
        match rows.dialect.check_width(row).and_then(|()| read(row, rows.dialect, rows.learned)) {
            Ok(record) => Ok(Some(record)),
            Err(fault) => rows.refuse(record, row, fault).map(|()| None),
        }
    }
}

impl<T: DeserializeOwned> Iterator for Records<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        loop {
            let record = self.stretch.records.next()?;
            match self.read(record) {
                Ok(Some(record)) => return Some(record),
                Ok(None) => self.stretch.outcome.skipped += 1,
                Err(error) => {
                    (self.stretch.records, self.stretch.outcome.result) = (0..0, Err(error))
                }
            }
        }
    }
}

impl<T: DeserializeOwned> Batch for Records<'_, T> {
    fn reject(&mut self, error: Error) -> Result<()> {
        self.stretch.rows.reject(self.stretch.records.start - 1, error)
    }
}
