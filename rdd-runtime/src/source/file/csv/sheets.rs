//! The CSV files of one source: which bytes each piece reads, and the pass over them.

use std::cell::Cell;
use std::io::{Cursor, Read};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use encoding_rs::UTF_8;
use simdutf8::basic::from_utf8;

use super::detect::Detector;
use super::dialect::Dialect;
use super::field::Learned;
use super::quoting::{Effect, State};
use super::rows::{Outcome, Rows, Stretch};
use super::tokens::Tokenizer;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::source::batch_sizes;
use crate::exec::task::Task;
use crate::file::receipt::CsvReceipt;
use crate::source::file::blocks::{Blocks, Stuck};
use crate::source::file::files::Files;
use crate::source::file::input::Stream;
use crate::source::file::marks::count_lines;
use crate::source::file::names::check_folders;
use crate::source::file::reading::Reading;

/// How much text the dialect is worked out from, unless that has too few whole rows.
const HEAD: usize = 32 << 10;
const LONGEST_HEAD: usize = 4 << 20;
const FEWEST_ROWS: usize = 10;
/// So much of a piece's end is nearly always enough to know the state there, if it has quotes.
const TAIL: u64 = 16 << 10;

/// A file's dialect, and the offset of its first record.
type Head = Arc<(Dialect, u64)>;

pub(super) struct Sheets {
    pub(super) files: Files,
    detector: Detector,
    /// For each file that is cut into several pieces.
    heads: Vec<OnceLock<Result<Head>>>,
    /// For each piece.
    effects: Vec<OnceLock<Result<Effect>>>,
}

impl Sheets {
    pub(super) fn new(job: &Job, files: Files, detector: Detector) -> Result<Self> {
        let heads = files.inputs.iter().map(|_| OnceLock::new()).collect();
        let effects = files.pieces.all.iter().map(|_| OnceLock::new()).collect();
        let sheets = Self { files, detector, heads, effects };
        if job.is_distributed() {
            // So that no host has to look through another's pieces.
            let pieces = &sheets.files.pieces;
            let is_mine = |&piece: &usize| {
                job.is_here(pieces.splits[pieces.all[piece].split].group) && !sheets.is_last(piece)
            };
            let mine = (0..pieces.all.len()).filter(is_mine);
            job.step("finding where records start");
            let mine = job.map_in_parallel(mine, |piece| Ok((piece, sheets.effect(piece).ok())))?;
            for (piece, effect) in job.all_gather(mine)? {
                effect.map(|effect| sheets.effects[piece].set(Ok(effect)));
            }
        }
        Ok(sheets)
    }

    fn is_last(&self, piece: usize) -> bool {
        self.files.pieces.all[piece].bytes.end == self.files.input(piece).len
    }

    /// Reads a file's first lines, and gives them back in front of the rest.
    fn detect(&self, piece: usize) -> Result<(Dialect, Vec<u8>, Stream)> {
        let first = self.files.pieces.before(piece).last().unwrap_or(piece);
        let reading = Reading::new(&self.files, first, 0);
        let input = reading.input;
        let (mut stream, mut head) = (input.text(0..input.len)?, Vec::new());
        let lines = loop {
            let wanted = head.len().max(HEAD);
            let read = stream.by_ref().take(wanted as u64).read_to_end(&mut head);
            if read.map_err(|error| input.failed(error))? < wanted {
                break [&head[..], b"\n"].concat();
            }
            let whole =
                memchr::memrchr2(b'\n', b'\r', &head[..head.len() - 1]).map_or(0, |end| end + 1);
            let whole = whole + usize::from(head[..=whole].ends_with(b"\r\n"));
            let is_enough = head.len() > self.files.limit.min(LONGEST_HEAD) && whole > 0;
            if is_enough || self.detector.has_rows(&head[..whole], FEWEST_ROWS) {
                break head[..whole].to_vec();
            } else if head.len() > self.files.limit {
                return Err(reading.stuck(0, Stuck::TooLong));
            }
        };
        let dialect = self.detector.dialect(&lines, CsvReceipt::of(&input.path)?);
        // A header in another encoding may be why a column is not found.
        let preamble = dialect.as_ref().map_or(lines.len(), |dialect| dialect.preamble);
        if from_utf8(&lines[..preamble]).is_err() {
            let (line, cause) = reading.undecodable(&lines);
            return Err(reading.locate(line, cause));
        }
        let mut dialect = dialect.map_err(|(line, why)| reading.locate(line, Error::data(why)))?;
        if !dialect.names.is_empty() {
            check_folders(&input.path, self.detector.wanted, &dialect.names)
                .map_err(|why| reading.locate(0, Error::data(why)))?;
        }
        dialect.preamble = dialect.preamble.min(head.len());
        Ok((dialect, head, stream))
    }

    fn head(&self, piece: usize) -> Result<Head> {
        let head = self.heads[self.files.pieces.all[piece].extent].get_or_init(|| {
            let ((dialect, head, _), input) = (self.detect(piece)?, self.files.input(piece));
            // Any other encoding that can be split stores each character as one byte.
            let is_stored = |byte: &&u8| input.encoding == UTF_8 || **byte & 0xC0 != 0x80;
            let stored = head[..dialect.preamble].iter().filter(is_stored).count() as u64;
            Ok(Arc::new((dialect, input.start.unwrap_or(0) + stored)))
        });
        head.clone()
    }

    /// The bytes of a piece that come after the header.
    fn body(&self, piece: usize, first_record: u64) -> Range<u64> {
        let bytes = &self.files.pieces.all[piece].bytes;
        bytes.start.max(first_record)..bytes.end.max(first_record)
    }

    fn effect(&self, piece: usize) -> Result<Effect> {
        let effect = self.effects[piece].get_or_init(|| {
            let (dialect, first_record) = &*self.head(piece)?;
            let of = |bytes| {
                let mut effect = Effect::NONE;
                self.files.input(piece).after_line(bytes, |chunk| {
                    effect.extend(chunk, dialect.syntax);
                    None
                })?;
                Ok(effect)
            };
            let body = self.body(piece, *first_record);
            let cut = body.end.saturating_sub(TAIL).max(body.start);
            let tail: Effect = of(cut..body.end)?;
            if tail.certain().is_some() { Ok(tail) } else { Ok(tail.after(of(body.start..cut)?)) }
        });
        effect.clone()
    }

    fn state_before(&self, piece: usize) -> Result<State> {
        let mut since = Effect::NONE;
        for earlier in self.files.pieces.before(piece) {
            since = since.after(self.effect(earlier)?);
            if let Some(state) = since.certain() {
                return Ok(state);
            }
        }
        Ok(since.on(State::FieldStart))
    }

    /// The bytes of the records that follow a line ending in this piece, and of the first record.
    fn records_of(
        &self,
        piece: usize,
        (dialect, first_record): &(Dialect, u64),
    ) -> Result<Range<u64>> {
        let (input, body) = (self.files.input(piece), self.body(piece, *first_record));
        if body.is_empty() {
            return Ok(body);
        }
        let next_record = |bytes: Range<u64>, mut state: State| {
            let mut is_found = false;
            let start = input.after_line(bytes, |chunk| {
                state.find_record_end(chunk, dialect.syntax).inspect(|_| is_found = true)
            });
            start.map(|start| (start, is_found))
        };
        let (before, mut start) = (self.state_before(piece)?, body.start);
        if start > *first_record {
            if !next_record(body.clone(), before)?.1 {
                return Ok(body.end..body.end);
            }
            // Again, since the piece may end between a CR and its LF.
            start = next_record(start..input.len, before)?.0;
        }
        if self.is_last(piece) {
            return Ok(start..input.len);
        }
        let after = self.effect(piece)?.on(before);
        Ok(start..next_record(self.files.overhang(piece, body.end), after)?.0)
    }

    pub(super) fn scan(
        &self,
        split: usize,
        task: &Task<'_>,
        each: &mut dyn FnMut(Stretch<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut sizes = batch_sizes(usize::MAX);
        let mut lend = |rows: &Rows<'_>| {
            let (mut start, len) = (0, rows.table.record_ends.len());
            while start < len {
                let records = start..sizes.next().map_or(len, |size| len.min(start + size));
                let mut outcome = Outcome { skipped: 0, result: Ok(()) };
                each(Stretch { rows, records: records.clone(), outcome: &mut outcome })?;
                outcome.result?;
                task.count_records(records.len() - outcome.skipped);
                start = records.end;
            }
            task.job.check()
        };
        for piece in self.files.pieces.of(split) {
            let input = self.files.input(piece);
            if self.files.pieces.all[piece].bytes == (0..input.len) {
                let (dialect, head, rest) = self.detect(piece)?;
                let line = count_lines(&head[..dialect.preamble]);
                let mut head = Cursor::new(head);
                head.set_position(dialect.preamble as u64);
                let reading = Reading::new(&self.files, piece, 0);
                pass(&reading, &dialect, Box::new(head.chain(rest)), line, &mut lend)?;
            } else {
                let head = self.head(piece)?;
                let bytes = self.records_of(piece, &head)?;
                let reading = Reading::new(&self.files, piece, bytes.start);
                pass(&reading, &head.0, input.text(bytes)?, 0, &mut lend)?;
            }
        }
        Ok(())
    }
}

/// Reads `stream`, which starts with a record on `line` of the pass.
fn pass(
    reading: &Reading<'_>,
    dialect: &Dialect,
    stream: Stream,
    mut line: u64,
    lend: &mut dyn FnMut(&Rows<'_>) -> Result<()>,
) -> Result<()> {
    let limit = reading.files.limit;
    let (mut blocks, mut tokenizer) = (Blocks::new(stream, limit), Tokenizer::default());
    let (learned, mut unused) = (&Learned::default(), 0);
    let stuck = |line, stuck, unused| match (&stuck, unused) {
        (Stuck::TooLong, 1..) => reading.locate(
            line,
            Error::data(format_args!(
                "a quote is not closed within {limit} bytes: close it, or raise `max_record_bytes`"
            )),
        ),
        _ => reading.stuck(line, stuck),
    };
    while let Some(next) = blocks.next(unused).map_err(|why| stuck(line, why, unused))? {
        let (block, table) = (next.bytes, &tokenizer.cut(next.bytes, dialect.syntax));
        let text = from_utf8(table.text).ok().filter(|_| block.len() <= limit);
        // Taking out a quote may join two bad bytes into a good character.
        let text = text.filter(|text| text.as_ptr() == block.as_ptr() || from_utf8(block).is_ok());
        lend(&Rows {
            reading,
            dialect,
            learned,
            block,
            table,
            text,
            counted: Cell::new((0, line)),
        })?;
        (line, unused) = (line + table.lines, block.len() - table.used());
        if next.is_last && (1..=limit).contains(&unused) {
            let cause = Error::data("a quote in this record is never closed");
            return reading.reject(line, &block[table.used()..], cause);
        }
    }
    Ok(())
}
