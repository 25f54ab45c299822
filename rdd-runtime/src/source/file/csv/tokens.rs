//! Cuts a block into records and fields.
//!
//! The `csv` crate's parser defines the result. Most blocks have only quotes that enclose whole
//! fields, and those are indexed where they lie, 64 bytes at a time.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::exec::processor::widest;
use crate::source::file::marks::{Endings, Marks, bits, count_lines, windows};

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    /// Whether the spaces after a delimiter are a part of it, as in `a, b, c`.
    pub(super) is_spaced: bool,
}

/// The whole records at the start of a block.
///
/// In `text`, each field is followed by one byte. A field that was quoted has one quote on each
/// side, and no escapes.
pub(super) struct Table<'b> {
    pub(super) text: &'b [u8],
    pub(super) field_ends: &'b [u32],
    pub(super) record_ends: &'b [u32],
    /// Where in the block each record ends.
    source_ends: &'b [u32],
    /// How many lines the records take.
    pub(super) lines: u64,
}

impl Table<'_> {
    /// Where in the block a record is, without its line ending.
    pub(super) fn source(&self, record: usize) -> Range<usize> {
        after(&self.source_ends[..record])..self.source_ends[record] as usize
    }

    /// How much of the block the records take. What is left has a quote that is still open.
    pub(super) fn used(&self) -> usize {
        after(self.source_ends)
    }
}

/// Where the next field or record starts.
pub(super) fn after(ends: &[u32]) -> usize {
    ends.last().map_or(0, |&end| end as usize + 1)
}

#[derive(Default)]
pub(super) struct Tokenizer {
    masks: Vec<[u64; 2]>,
    marks: [Marks; 2],
    text: Vec<u8>,
    ends: [Vec<u32>; 3],
}

impl Tokenizer {
    /// `block` starts at a record and ends at a line ending. An empty line, and the gap in a CRLF,
    /// are records with one empty field.
    pub(super) fn cut<'b>(&'b mut self, block: &'b [u8], syntax: Syntax) -> Table<'b> {
        let masked = widest(
            #[inline(always)]
            || self.mask(block, syntax),
        );
        let Some(lines) = masked else { return self.parse(block, syntax) };
        let Self { masks, marks: [fields, records], .. } = self;
        let (field_ends, record_ends) = widest(
            #[inline(always)]
            || {
                let field_ends = fields.of::<12>(masks.iter().map(|masks| masks[0]));
                (field_ends, records.of::<2>(masks.iter().map(|masks| masks[1])))
            },
        );
        let lines = lines - count_lines(&block[after(record_ends)..]);
        Table { text: block, field_ends, record_ends, source_ends: record_ends, lines }
    }

    /// Finds the ends of fields and records, and counts lines. `None` if the block needs the parser.
    #[inline(always)]
    fn mask(&mut self, block: &[u8], syntax: Syntax) -> Option<u64> {
        if syntax.is_spaced {
            return None;
        }
        let (mut endings, mut lines) = (Endings::default(), 0);
        let (mut inside, mut was_end, mut was_closing, mut irregular) = (0, 1, 0, 0);
        let has_returns = memchr::memchr(b'\r', block).is_some();
        self.masks.clear();
        for window in windows(block) {
            let returns = if has_returns { bits(&window, [b'\r']) } else { 0 };
            let (feeds, quotes) = (bits(&window, [b'\n']), bits(&window, [b'"']));
            lines += u64::from(endings.of(returns, feeds).count_ones());
            // A bit for each byte with an odd number of quotes up to and including it.
            let quoted =
                [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, by| odd ^ odd << by) ^ inside;
            let records = (returns | feeds) & !quoted;
            let fields = records | bits(&window, [syntax.delimiter]) & !quoted;
            let (opening, closing) = (quotes & quoted, quotes & !quoted);
            irregular |=
                opening & !(fields << 1 | was_end) | (closing << 1 | was_closing) & !fields;
            (inside, was_end, was_closing) =
                ((quoted as i64 >> 63) as u64, fields >> 63, closing >> 63);
            self.masks.push([fields, records]);
        }
        (irregular == 0).then_some(lines)
    }

    fn parse<'b>(&'b mut self, block: &[u8], syntax: Syntax) -> Table<'b> {
        let mut parser = ReaderBuilder::new().delimiter(syntax.delimiter).build();
        // Once it has read something, it no longer takes U+FEFF for a byte order mark.
        parser.read_field(b"\n", &mut [0]);
        // A field never grows, and the parser wants room for one more byte.
        self.text.resize(block.len() + 2, 0);
        self.ends.iter_mut().for_each(Vec::clear);
        let (text, [field_ends, record_ends, source_ends]) = (&mut self.text, &mut self.ends);
        let (mut read, mut written, mut is_first) = (0, 0, true);
        while read < block.len() {
            if syntax.is_spaced {
                read += block[read..].iter().take_while(|&&byte| byte == b' ').count();
            }
            let mut is_last = true;
            if is_first && matches!(block[read], b'\n' | b'\r') {
                read += 1;
            } else {
                let quotes = usize::from(block[read] == b'"');
                text[written] = b'"';
                let (result, used, len) =
                    parser.read_field(&block[read..], &mut text[written + quotes..]);
                let ReadFieldResult::Field { record_end } = result else { break };
                text[written + quotes + len] = b'"';
                (read, written, is_last) = (read + used, written + len + 2 * quotes, record_end);
            }
            field_ends.push(written as u32);
            if is_last {
                record_ends.push(written as u32);
                source_ends.push(read as u32 - 1);
            }
            text[written] = b'\n';
            (written, is_first) = (written + 1, is_last);
        }
        let lines = count_lines(&block[..after(source_ends)]);
        Table { text: &text[..after(record_ends)], field_ends, record_ends, source_ends, lines }
    }
}

/// One record's fields.
#[derive(Clone, Copy)]
pub(super) struct Row<'b> {
    pub(super) text: &'b str,
    pub(super) start: usize,
    pub(super) ends: &'b [u32],
}

impl<'b> Row<'b> {
    /// A field's text, and whether it was quoted.
    #[inline(always)]
    pub(super) fn field(&self, column: usize) -> (&'b str, bool) {
        let start = if column == 0 { self.start } else { self.ends[column - 1] as usize + 1 };
        let quotes = usize::from(self.text.as_bytes()[start] == b'"');
        (&self.text[start + quotes..self.ends[column] as usize - quotes], quotes == 1)
    }

    pub(super) fn fields(self) -> impl Iterator<Item = &'b str> {
        (0..self.ends.len()).map(move |column| self.field(column).0)
    }

    /// Whether it is what a spreadsheet or an editor saves for an empty row.
    #[inline(always)]
    pub(super) fn is_blank(&self) -> bool {
        let is_blank =
            |column| matches!(self.field(column), (text, false) if text.trim().is_empty());
        !self.text.as_bytes()[self.start].is_ascii_alphanumeric()
            && (0..self.ends.len()).all(is_blank)
    }
}
