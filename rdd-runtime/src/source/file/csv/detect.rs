//! Works out a file's dialect from its first rows and the record type.

use super::dialect::Dialect;
use super::field::Learned;
use super::numbers::Decimal;
use super::sample::{Sample, Sampled};
use super::tokens::Row;
use crate::error::excerpt;
use crate::file::is_delimiter;
use crate::file::receipt::CsvReceipt;
use crate::source::file::names::{columns_of, loosely};
use crate::source::file::options::ReadOptions;
use crate::source::file::wanted::Wanted;

const DELIMITERS: [u8; 4] = *b",;\t|";

pub(super) struct Detector {
    pub(super) options: ReadOptions,
    pub(super) wanted: Wanted,
    pub(super) reads: fn(Row<'_>, &Dialect, &Learned) -> bool,
}

/// A fault in a file's first rows, with its line from 0.
pub(super) type Unclear = (u64, String);

impl Detector {
    /// `head` is the file's first lines.
    pub(super) fn dialect(
        &self,
        head: &[u8],
        receipt: Option<CsvReceipt>,
    ) -> Result<Dialect, Unclear> {
        let has_header = receipt.map(|receipt| receipt.header).or(self.options.header);
        let hint = head.strip_prefix(b"sep=").filter(|rest| matches!(rest, [_, b'\n' | b'\r', ..]));
        let stated = (receipt.map(|receipt| receipt.delimiter as u8))
            .or(self.options.delimiter)
            .or(hint.map(|rest| rest[0]).filter(|&byte| is_delimiter(byte)));
        let candidates = stated.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
        let mut readings: Vec<_> = (candidates.into_iter())
            .map(|delimiter| {
                let sample = Sample::new(head, delimiter, hint.is_some(), receipt.is_some());
                let (score, dialect) = self.reading(&sample, has_header != Some(false), receipt);
                (score, dialect, sample)
            })
            .collect();
        readings.sort_by_key(|(score, ..)| std::cmp::Reverse(*score));
        if let [(best, _, first), (next, _, second), ..] = &readings[..]
            && best == next
            && first.usual_width().0 > 1
            && second.usual_width().0 > 1
            && best.0 > 0
        {
            let [a, b] = [first, second].map(|sample| char::from(sample.syntax.delimiter));
            let fix = format!("say which, as in `delimiter = b{a:?}`");
            return Err((0, format!("the fields may be separated by {a:?} or by {b:?}: {fix}")));
        }
        let (_, dialect, sample) = readings.swap_remove(0);
        let mut dialect = dialect?;
        let (above, rows) = sample.around(dialect.preamble);
        self.settle_decimal(&mut dialect, rows);
        // The last row above the records is the header. With `header = true` it is not in doubt.
        let doubted = above.len().saturating_sub(usize::from(has_header.is_some()));
        match above[..doubted].iter().find(|row| self.is_record(row, &dialect)) {
            Some(row) if dialect.keys.is_empty() => Err((
                row.line,
                "this reads as a record, where a header should be: \
                 say which it is, with `header = false` or `header = true`"
                    .to_owned(),
            )),
            Some(row) if row.end < dialect.preamble => {
                Err((row.line, "this reads as a record, but is above the header".to_owned()))
            }
            _ => Ok(dialect),
        }
    }

    /// Whether `head` has so many whole rows, whichever delimiter is the right one.
    pub(super) fn has_rows(&self, head: &[u8], count: usize) -> bool {
        let has = |delimiter| Sample::new(head, delimiter, false, false).rows.len() >= count;
        self.options.delimiter.map_or_else(|| DELIMITERS.into_iter().all(has), has)
    }

    /// The dialect if the sample's delimiter is the right one, and how well that fits.
    fn reading(
        &self,
        sample: &Sample<'_>,
        has_header: bool,
        receipt: Option<CsvReceipt>,
    ) -> ((usize, bool, usize), Result<Dialect, Unclear>) {
        let (width, alike) = sample.usual_width();
        let decimal = match self.options.decimal {
            _ if receipt.is_some() => Decimal::Usual,
            Some(mark) => Decimal::Given(mark.into()),
            None if sample.syntax.delimiter == b';'
                && (width > 1 || self.options.delimiter.is_some()) =>
            {
                Decimal::Seen(None)
            }
            None => Decimal::Usual,
        };
        let mut dialect = Dialect {
            syntax: sample.syntax,
            decimal,
            receipt,
            names: Vec::new(),
            keys: Vec::new(),
            has_every_field: false,
            width: None,
            has_spare_column: false,
            preamble: sample.start,
        };
        let header = match self.wanted {
            _ if !has_header => None,
            Wanted::Struct(fields @ [_, ..]) => {
                sample.rows.iter().rev().max_by_key(|row| named(fields, row))
            }
            _ => sample.rows.iter().find(|row| receipt.is_some() || width == 1 || !row.is_title()),
        };
        let outcome = match header {
            Some(header) => self.take_header(&mut dialect, sample, header),
            None => {
                self.take_first_row(&mut dialect, sample);
                Ok(())
            }
        };
        let fit = match (self.wanted, header) {
            (Wanted::Struct(fields), Some(header)) => named(fields, header),
            _ => self.count_records(sample.around(dialect.preamble).1, &dialect),
        };
        ((fit, width > 1, alike), outcome.map(|()| dialect))
    }

    fn take_header(
        &self,
        dialect: &mut Dialect,
        sample: &Sample<'_>,
        header: &Sampled,
    ) -> Result<(), Unclear> {
        let mut names: Vec<&str> = header.row().fields().collect();
        let rows = sample.around(header.end).1;
        let all_have = |width| !rows.is_empty() && rows.iter().all(|row| row.width() == width);
        match dialect.receipt {
            Some(receipt) => names.iter_mut().for_each(|name| *name = receipt.unescaped(name)),
            None => {
                if header.is_spaced() {
                    let spaced = sample.spaced();
                    let header = spaced.rows.iter().find(|row| row.end == header.end);
                    return header
                        .map_or(Ok(()), |header| self.take_header(dialect, &spaced, header));
                }
                dialect.syntax = sample.syntax;
                names.iter_mut().for_each(|name| *name = name.trim());
                let is_unused = all_have(names.len() - 1) || rows.iter().all(Sampled::ends_empty);
                let ends_empty =
                    names.len() > 1 && names.pop_if(|name| name.is_empty() && is_unused).is_some();
                dialect.has_spare_column = (ends_empty || all_have(names.len() + 1))
                    && rows.iter().all(Sampled::ends_empty)
                    && !all_have(names.len());
            }
        }
        dialect.preamble = header.end;
        dialect.width = Some(names.len() + usize::from(dialect.has_spare_column));
        dialect.names = names.iter().map(|&name| name.to_owned()).collect();
        let fields = match self.wanted {
            Wanted::Struct(fields @ [_, ..]) => fields,
            Wanted::Map => &[],
            _ => return Ok(()),
        };
        let unclear = |message| (header.line, message);
        let wanted = match fields {
            [] => names.iter().copied().filter(|name| !name.is_empty()).collect(),
            _ => fields.to_vec(),
        };
        let columns = columns_of(&wanted, &names).map_err(unclear)?;
        if !fields.is_empty() && columns.iter().all(Option::is_none) {
            return Err(unclear(format!(
                "found no header with any of the columns {fields:?} in {}: for other names, use \
                 `#[serde(rename = ..)]`; if the file has no header, pass `header = false`; if it \
                 has an unusual delimiter, pass `delimiter`",
                excerpt(&names.join(", "))
            )));
        }
        // Columns that no field has are shown too, for a type that refuses them or takes any.
        let name_of = |column| match columns.iter().position(|&found| found == Some(column)) {
            Some(field) if !fields.is_empty() => fields[field].to_owned(),
            _ => names[column].to_owned(),
        };
        dialect.keys = (0..names.len()).map(|column| (name_of(column), column)).collect();
        if let Some(columns) = columns.into_iter().collect::<Option<Vec<_>>>()
            && !fields.is_empty()
        {
            let keys = columns.into_iter().map(|column| dialect.keys[column].clone()).collect();
            let short = Dialect { keys, has_every_field: true, ..dialect.clone() };
            // A type with a hand-written `Deserialize` may take only names.
            let rows = &rows[..rows.len().min(10)];
            let read = self.count_records(rows, &short);
            if read > 0 && read == self.count_records(rows, dialect) {
                *dialect = short;
            }
        }
        Ok(())
    }

    /// For a file with no header.
    fn take_first_row(&self, dialect: &mut Dialect, sample: &Sample<'_>) {
        let width = sample.rows.first().map(Sampled::width);
        if dialect.receipt.is_none()
            && width > Some(1)
            && sample.rows.iter().all(Sampled::ends_empty)
        {
            let spare = Dialect { has_spare_column: true, width, ..dialect.clone() };
            if self.count_records(&sample.rows, dialect) == 0
                && self.count_records(&sample.rows, &spare) > 0
            {
                *dialect = spare;
            }
        }
    }

    fn try_row(&self, row: Row<'_>, dialect: &Dialect, learned: &Learned) -> bool {
        dialect.check_width(row).is_ok() && (self.reads)(row, dialect, learned)
    }

    fn count_records(&self, rows: &[Sampled], dialect: &Dialect) -> usize {
        let reads = |row: &&Sampled| self.try_row(row.row(), dialect, &Learned::default());
        rows.iter().filter(reads).count()
    }

    /// Whether a row reads as a record for a better reason than that any text would.
    fn is_record(&self, row: &Sampled, dialect: &Dialect) -> bool {
        let words = [row.with_text("words")];
        self.count_records(std::slice::from_ref(row), dialect) == 1
            && self.count_records(&words, dialect) == 0
    }

    /// Takes the decimal mark from the numbers that can be read in only one way, if they agree.
    fn settle_decimal(&self, dialect: &mut Dialect, rows: &[Sampled]) {
        if dialect.decimal != Decimal::Seen(None) {
            return;
        }
        let learned = Learned::default();
        // With a comma allowed, a doubtful number does not hide those after it in its row.
        for seen in [None, Some(',')] {
            dialect.decimal = Decimal::Seen(seen);
            rows.iter().for_each(|row| _ = self.try_row(row.row(), dialect, &learned));
        }
        dialect.decimal = Decimal::Seen(match learned.marks.map(|seen| seen.get()) {
            [true, false] => Some('.'),
            [false, true] => Some(','),
            _ => None,
        });
    }
}

/// How many of `fields` the row names.
fn named(fields: &[&str], row: &Sampled) -> usize {
    let names: Vec<String> = row.row().fields().map(loosely).collect();
    fields.iter().filter(|field| names.contains(&loosely(field))).count()
}
