//! The text files of one source, and how their lines are numbered.

use std::ops::Range;
use std::sync::OnceLock;

use super::input::Input;
use super::listing::{Paths, list};
use super::marks::count_lines;
use super::options::ReadOptions;
use super::pieces::{Extent, Pieces};
use super::rejects::Rejects;
use crate::error::Result;
use crate::exec::job::Job;

pub(super) struct Files {
    pub(super) inputs: Vec<Input>,
    pub(super) pieces: Pieces,
    pub(super) limit: usize,
    pub(super) rejects: Option<Rejects>,
    /// How many lines end in each piece. They are counted only when a bad record needs them.
    line_counts: Vec<OnceLock<Result<u64>>>,
}

impl Files {
    pub(super) fn open(
        job: &Job,
        paths: &dyn Paths,
        options: &ReadOptions,
        may_split: bool,
    ) -> Result<Self> {
        let (encoding, limit) = (options.checked_encoding()?, options.checked_limit()?);
        let listed = list(job, paths, options)?;
        let rejects = Rejects::begin(job, options, &listed)?;
        job.step("opening files");
        let inputs = job.map_in_parallel(listed, |file| Input::new(file, encoding))?;
        let extent = |input: &Input| Extent {
            len: input.len,
            is_splittable: may_split && input.start.is_some(),
        };
        let extents: Vec<_> = inputs.iter().map(extent).collect();
        let pieces = Pieces::new(job, &extents, options.partitions)?;
        let line_counts = pieces.all.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { inputs, pieces, limit, rejects, line_counts })
    }

    /// About how much text there is.
    pub(super) fn bytes(&self) -> u64 {
        self.inputs.iter().map(|input| input.len * if input.start.is_some() { 1 } else { 4 }).sum()
    }

    pub(super) fn input(&self, piece: usize) -> &Input {
        &self.inputs[self.pieces.all[piece].extent]
    }

    /// Where to look for the end of a record that has not ended by `offset`. One that goes on
    /// further is cut short, and is still past the limit.
    pub(super) fn overhang(&self, piece: usize, offset: u64) -> Range<u64> {
        offset..self.input(piece).len.min(offset + self.limit as u64 + 8)
    }

    /// The bytes of the lines that start in a piece.
    pub(super) fn lines_of(&self, piece: usize) -> Result<Range<u64>> {
        let (input, bytes) = (self.input(piece), self.pieces.all[piece].bytes.clone());
        let start = input.line_start(bytes.clone())?;
        if start == bytes.end {
            return Ok(start..start);
        }
        Ok(start..input.line_start(self.overhang(piece, bytes.end))?)
    }

    /// The number, from 1, of the line at `offset`, which is in or after `piece`.
    pub(super) fn line_at(&self, piece: usize, offset: u64) -> Result<u64> {
        let (input, start) = (self.input(piece), self.pieces.all[piece].bytes.start);
        let earlier = self.pieces.before(piece).map(|piece| {
            let count = || endings_in(input, self.pieces.all[piece].bytes.clone());
            self.line_counts[piece].get_or_init(count).clone()
        });
        Ok(earlier.sum::<Result<u64>>()? + endings_in(input, start..offset)? + 1)
    }
}

/// How many line endings start within `bytes`.
fn endings_in(input: &Input, bytes: Range<u64>) -> Result<u64> {
    let (mut count, mut last) = (0, 0);
    let mut look = |chunk: &[u8], weight| {
        count +=
            weight * (count_lines(chunk) - u64::from(last == b'\r' && chunk.starts_with(b"\n")));
        last = chunk.last().copied().unwrap_or(last);
        None
    };
    input.after_line(bytes.start.saturating_sub(1)..bytes.start, |before| look(before, 0))?;
    input.after_line(bytes, |chunk| look(chunk, 1))?;
    Ok(count)
}
