//! The text files of one source, and where in them a bad record is.

use std::ops::Range;
use std::sync::OnceLock;

use super::blocks::{Blocks, Stuck};
use super::input::Input;
use super::listing::{Paths, list};
use super::marks::Marks;
use super::options::ReadOptions;
use super::pieces::Pieces;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::record::hash::hash;

pub(super) struct Files {
    pub(super) inputs: Vec<Input>,
    pub(super) pieces: Pieces,
    pub(super) limit: usize,
    /// How many lines start in each piece. They are counted only when an error needs them.
    line_counts: Vec<OnceLock<Result<u64>>>,
}

impl Files {
    pub(super) fn open(job: &Job, paths: &dyn Paths, options: &ReadOptions) -> Result<Self> {
        let (encoding, limit) = (options.checked_encoding()?, options.checked_limit()?);
        let listed = list(paths)?;
        job.agree("the files that they read", || Ok(hash(&(&listed, options))))?;
        let inputs = job.map_in_parallel(listed, |file| Input::new(file, encoding))?;
        let extents: Vec<_> = inputs.iter().map(Input::extent).collect();
        let pieces = Pieces::new(job, &extents, options.partitions)?;
        let line_counts = pieces.all.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { inputs, pieces, limit, line_counts })
    }

    pub(super) fn bytes(&self) -> u64 {
        self.inputs.iter().map(|input| input.len).sum()
    }

    pub(super) fn input(&self, piece: usize) -> &Input {
        &self.inputs[self.pieces.all[piece].extent]
    }

    /// The bytes of the lines that start in a piece. A last line that is far past the limit is
    /// cut short, and is still past it.
    pub(super) fn lines_of(&self, piece: usize) -> Result<Range<u64>> {
        let (input, bytes) = (self.input(piece), self.pieces.all[piece].bytes.clone());
        let start = input.line_start(bytes.clone())?;
        if start == bytes.end {
            return Ok(start..start);
        }
        let furthest = input.len.min(bytes.end + self.limit as u64 + 4);
        Ok(start..input.line_start(bytes.end..furthest)?)
    }

    pub(super) fn blocks(&self, piece: usize, bytes: Range<u64>) -> Result<Blocks> {
        Ok(Blocks::new(self.input(piece).text(bytes)?, self.limit))
    }

    fn count_lines(&self, piece: usize) -> Result<u64> {
        let input = self.input(piece);
        let mut blocks = self.blocks(piece, self.lines_of(piece)?)?;
        let (mut marks, mut count) = (Marks::default(), 0);
        loop {
            match blocks.next(0) {
                Ok(Some(block)) => count += marks.line_ends(block.bytes).len() as u64,
                Ok(None) => return Ok(count),
                Err(Stuck::Io(error)) => return Err(input.failed(error)),
                Err(Stuck::TooLong) => return Err(self.too_long(piece, count)),
            }
        }
    }

    /// The number in its file, from 1, of a piece's line, which counts from 0.
    fn line_number(&self, piece: usize, line: u64) -> Result<u64> {
        let extent = self.pieces.all[piece].extent;
        let earlier = (0..piece).rev().take_while(|&at| self.pieces.all[at].extent == extent);
        let counts = earlier.map(|at| self.line_counts[at].get_or_init(|| self.count_lines(at)));
        Ok(counts.cloned().sum::<Result<u64>>()? + line + 1)
    }

    #[cold]
    pub(super) fn locate(&self, piece: usize, line: u64, error: Error) -> Error {
        match self.line_number(piece, line) {
            Ok(line) => error.at(format_args!("{}, line {line}", self.input(piece).path.display())),
            Err(earlier) => earlier,
        }
    }

    pub(super) fn too_long(&self, piece: usize, line: u64) -> Error {
        let message = format_args!(
            "the record is longer than {} bytes: to read it, raise `max_record_bytes`",
            self.limit
        );
        self.locate(piece, line, Error::data(message))
    }

    pub(super) fn stuck(&self, piece: usize, line: u64, stuck: Stuck) -> Error {
        match stuck {
            Stuck::Io(error) => self.input(piece).failed(error),
            Stuck::TooLong => self.too_long(piece, line),
        }
    }

    /// Fails the job for a bad record.
    #[cold]
    pub(super) fn reject(
        &self,
        piece: usize,
        line: u64,
        _record: &[u8],
        cause: Error,
    ) -> Result<()> {
        Err(self.locate(piece, line, cause))
    }

    /// Why a record that is not UTF-8 cannot be read.
    pub(super) fn undecodable(&self, piece: usize, record: &[u8]) -> Error {
        let good = record.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let before = &good[good.ceil_char_boundary(good.len().saturating_sub(30))..];
        Error::data(format_args!(
            "the bytes at column {}, after {before:?}, are not {}: \
             name the file's encoding, as in `encoding = \"windows-1252\"`",
            good.chars().count() + 1,
            self.input(piece).encoding.name(),
        ))
    }
}
