//! `text_file`: lines that borrow from the read buffer.

use simdutf8::basic::from_utf8;

use super::blocks::{Blocks, Stuck};
use super::files::Files;
use super::listing::Paths;
use super::marks::{Marks, after_ending};
use super::options::ReadOptions;
use super::reading::Reading;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Batch, Each, Lend, Source, Split, batch_sizes};
use crate::exec::task::Task;

pub struct TextFiles(Files);

pub fn text_file(
    job: &Job,
    paths: impl Paths,
    options: ReadOptions,
) -> Result<(Layout, TextFiles)> {
    let files = Files::open(job, &paths, &options, true)?;
    Ok((files.pieces.layout(files.bytes() / 32), TextFiles(files)))
}

/// Some consecutive lines.
pub struct Lines<'b> {
    text: &'b str,
    /// Where in `text` the next line starts, and where each line that is left ends.
    start: usize,
    ends: std::slice::Iter<'b, u32>,
    origin: &'b Origin<'b>,
}

/// What only a rejection needs, kept out of the loop's registers.
struct Origin<'b> {
    reading: &'b Reading<'b>,
    /// The first line's number in the piece, and its start.
    line: u64,
    start: usize,
    ends: &'b [u32],
}

impl<'b> Iterator for Lines<'b> {
    type Item = &'b str;

    #[inline(always)]
    fn next(&mut self) -> Option<&'b str> {
        let end = *self.ends.next()? as usize;
        let start = std::mem::replace(&mut self.start, after_ending(self.text.as_bytes(), end));
        Some(&self.text[start..end])
    }
}

impl Batch for Lines<'_> {
    #[inline(always)]
    fn reject(&mut self, error: Error) -> Result<()> {
        self.origin.reject(self.text.as_bytes(), self.ends.len(), error)
    }
}

impl Origin<'_> {
    #[cold]
    fn reject(&self, text: &[u8], left: usize, error: Error) -> Result<()> {
        let at = self.ends.len() - left - 1;
        let start =
            self.ends[..at].last().map_or(self.start, |&end| after_ending(text, end as usize));
        let record = &text[start..self.ends[at] as usize];
        self.reading.reject(self.line + at as u64, record, error)
    }
}

impl<'b> Lend<'b> for TextFiles {
    type Batch = Lines<'b>;
}

impl Source for TextFiles {
    fn splits(&self) -> &[Split] {
        &self.0.pieces.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        self.0.scan_lines(split, task, &mut |lines| each(lines))
    }
}

impl Files {
    pub(super) fn scan_lines(
        &self,
        split: usize,
        task: &Task<'_>,
        each: &mut dyn FnMut(Lines<'_>) -> Result<()>,
    ) -> Result<()> {
        let (mut marks, mut sizes) = (Marks::default(), batch_sizes(usize::MAX));
        for piece in self.pieces.of(split) {
            let bytes = self.lines_of(piece)?;
            let reading = &Reading::new(self, piece, bytes.start);
            let mut lend = |text: &str, mut ends: &[u32], mut line: u64| {
                let mut start = 0;
                while !ends.is_empty() {
                    let size = sizes.next().map_or(ends.len(), |size| size.min(ends.len()));
                    let (batch, rest) = ends.split_at(size);
                    let origin = &Origin { reading, line, start, ends: batch };
                    task.count_records(size);
                    each(Lines { text, start, ends: batch.iter(), origin })?;
                    start = after_ending(text.as_bytes(), batch[size - 1] as usize);
                    (ends, line) = (rest, line + size as u64);
                }
                Ok(())
            };
            let (mut blocks, mut line) = (Blocks::new(reading.input.text(bytes)?, self.limit), 0);
            while let Some(block) = blocks.next(0).map_err(|stuck| reading.stuck(line, stuck))? {
                task.job.check()?;
                let ends = marks.line_ends(block.bytes);
                match from_utf8(block.bytes) {
                    Ok(text) if text.len() <= self.limit => lend(text, ends, line)?,
                    _ => check_each(reading, line, block.bytes, ends, &mut lend)?,
                }
                line += ends.len() as u64;
            }
        }
        Ok(())
    }
}

/// Goes through a block that may have a bad line, so that the lines before it still count.
fn check_each(
    reading: &Reading<'_>,
    first_line: u64,
    block: &[u8],
    ends: &[u32],
    lend: &mut impl FnMut(&str, &[u32], u64) -> Result<()>,
) -> Result<()> {
    let mut start = 0;
    for (line, &end) in (first_line..).zip(ends) {
        let bytes = &block[start..end as usize];
        start = after_ending(block, end as usize);
        match from_utf8(bytes) {
            _ if bytes.len() > reading.files.limit => {
                return Err(reading.stuck(line, Stuck::TooLong));
            }
            Ok(text) => lend(text, &[text.len() as u32], line)?,
            Err(_) => reading.reject_undecodable(line, bytes)?,
        }
    }
    Ok(())
}
