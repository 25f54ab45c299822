//! A file's first rows, as one delimiter would cut them.

use super::tokens::{Row, Syntax, Tokenizer};
use crate::source::file::marks::{after_ending, count_lines};

/// The header must be among this many rows.
const MOST_ROWS: usize = 100;

pub(super) struct Sample<'h> {
    head: &'h [u8],
    is_exact: bool,
    pub(super) syntax: Syntax,
    /// Where the rows start, after any `sep=;` line.
    pub(super) start: usize,
    /// The rows that are not blank.
    pub(super) rows: Vec<Sampled>,
}

pub(super) struct Sampled {
    text: String,
    ends: Vec<u32>,
    /// Its line, from 0, and where the line after it starts.
    pub(super) line: u64,
    pub(super) end: usize,
}

impl<'h> Sample<'h> {
    pub(super) fn new(head: &'h [u8], delimiter: u8, has_hint: bool, is_exact: bool) -> Self {
        let start = if has_hint && !is_exact { after_ending(head, "sep=;".len()) } else { 0 };
        let syntax = Syntax { delimiter, is_spaced: false };
        Self { head, is_exact, syntax, start, rows: Vec::new() }.filled()
    }

    pub(super) fn spaced(&self) -> Self {
        let syntax = Syntax { is_spaced: true, ..self.syntax };
        Self { syntax, rows: Vec::new(), ..*self }.filled()
    }

    fn filled(mut self) -> Self {
        let (mut tokenizer, block) = (Tokenizer::default(), &self.head[self.start..]);
        let table = tokenizer.cut(block, self.syntax);
        let (mut ends, mut start) = (table.field_ends.iter().map(|&end| end as usize), 0);
        let (mut line, mut counted) = (0, 0);
        for (record, &record_end) in table.record_ends.iter().enumerate() {
            let source = table.source(record);
            let end = self.start + after_ending(block, source.end);
            let mut row = Sampled { text: String::new(), ends: Vec::new(), line: 0, end };
            while start <= record_end as usize
                && let Some(end) = ends.next()
            {
                row.push(&String::from_utf8_lossy(&table.text[start..end]));
                start = end + 1;
            }
            if !source.is_empty() && (self.is_exact || !row.row().is_blank()) {
                line += count_lines(&self.head[counted..self.start + source.start]);
                counted = self.start + source.start;
                self.rows.push(Sampled { line, ..row });
            }
            if self.rows.len() == MOST_ROWS {
                break;
            }
        }
        self
    }

    /// The rows before an offset, and those from there on.
    pub(super) fn around(&self, offset: usize) -> (&[Sampled], &[Sampled]) {
        self.rows.split_at(self.rows.partition_point(|row| row.end <= offset))
    }

    /// The most common number of fields, and how many rows have it.
    pub(super) fn usual_width(&self) -> (usize, usize) {
        let mut widths: Vec<usize> = self.rows.iter().map(Sampled::width).collect();
        widths.sort_unstable();
        let runs = widths.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
        runs.max_by_key(|&(_, rows)| rows).unwrap_or((1, 0))
    }
}

impl Sampled {
    fn push(&mut self, field: &str) {
        self.text.push_str(field);
        self.ends.push(self.text.len() as u32);
        self.text.push('\n');
    }

    pub(super) fn row(&self) -> Row<'_> {
        Row { text: &self.text, start: 0, ends: &self.ends }
    }

    pub(super) fn width(&self) -> usize {
        self.ends.len()
    }

    /// A row like this one, with `text` in each field that is not empty.
    pub(super) fn with_text(&self, text: &str) -> Self {
        let mut row = Self { text: String::new(), ends: Vec::new(), ..*self };
        self.row().fields().for_each(|field| row.push(if field.is_empty() { "" } else { text }));
        row
    }

    pub(super) fn ends_empty(&self) -> bool {
        self.row().field(self.width() - 1).0.trim().is_empty()
    }

    pub(super) fn is_title(&self) -> bool {
        self.row().fields().skip(1).all(|field| field.trim().is_empty())
    }

    /// Whether it has a space after each delimiter, and no other padding.
    pub(super) fn is_spaced(&self) -> bool {
        let is_spaced = |column| {
            let (text, is_quoted) = self.row().field(column);
            text.starts_with(' ') == (column > 0)
                && !text.ends_with(' ')
                && !(is_quoted && column > 0)
        };
        self.width() > 1 && (0..self.width()).all(is_spaced)
    }
}
