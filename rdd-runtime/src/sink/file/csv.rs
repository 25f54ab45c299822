//! `save_as_csv`. A struct or a map is a row under a header, and anything else a row without one.

use std::ops::Range;

use super::destination::{Destination, Written};
use super::events::{Listener, Nest, Savable, Unfit, Value, tell, unfit};
use super::part::Part;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::file::receipt::{CsvReceipt, is_like_formula};
use crate::file::untyped::Untyped;

pub struct CsvPart {
    part: Part,
    rows: Rows,
    /// The header line, once a first record has shown whether there is one.
    header: Option<Vec<u8>>,
}

impl CsvPart {
    #[inline]
    pub fn push<T: Savable>(&mut self, record: &T) -> Result<()> {
        let start = self.rows.out.len();
        tell(record, &mut self.rows, "CSV")?;
        self.rows.end_row(start).map_err(|why| unfit::<T>("CSV", why))?;
        self.part.records += 1;
        if self.header.is_none() {
            let header = self.header.insert(self.rows.header());
            self.rows.out.splice(..0, header.iter().copied());
        }
        if self.part.is_due(self.rows.out.len()) {
            self.part.write(&self.rows.out)?;
            self.rows.out.clear();
        }
        Ok(())
    }

    fn finish(self) -> Result<Written> {
        let records = self.part.records;
        let (is_empty, header) = (self.header.is_none(), self.header.unwrap_or_default());
        let receipt = CsvReceipt { header: !header.is_empty(), ..self.rows.style };
        self.part.finish(&self.rows.out)?;
        let receipt = serde_json::to_vec(&receipt).map_err(Error::data)?;
        // DuckDB takes the columns from the first part, even if that has no records.
        Ok(Written { records, is_empty, blank: header, receipt })
    }
}

impl Slot<CsvPart> {
    pub fn save<'a>(
        self,
        job: &'a Job,
        input: &Layout,
        to: &Destination,
    ) -> Result<Sink<'a, CsvPart, ()>> {
        let (header, escape_formulas) = (to.options.header, to.options.escape_formulas);
        let style = CsvReceipt { delimiter: to.options.delimiter.into(), header, escape_formulas };
        let open = move |part| CsvPart { part, rows: Rows::new(style), header: None };
        Ok(to.sink(job, input, open, CsvPart::finish))
    }
}

/// Writes each field with a delimiter after it.
struct Rows {
    style: CsvReceipt,
    out: Vec<u8>,
    /// The first record's field names, and whether that record has ended.
    names: Vec<String>,
    is_named: Option<bool>,
    /// The current row: what the record is, and each field's column and bytes.
    outermost: Option<Nest>,
    depth: usize,
    fields: Vec<(usize, Range<usize>)>,
    /// The column that the next value is for, once its name has come.
    column: Option<usize>,
    is_optional: bool,
    has_some_empty: bool,
}

impl Rows {
    fn new(style: CsvReceipt) -> Self {
        Self {
            style,
            out: Vec::new(),
            names: Vec::new(),
            is_named: None,
            outermost: None,
            depth: 0,
            fields: Vec::new(),
            column: None,
            is_optional: false,
            has_some_empty: false,
        }
    }

    fn has_names(&self) -> bool {
        matches!(self.outermost, Some(Nest::Struct | Nest::Map))
    }

    fn header(&self) -> Vec<u8> {
        let mut header = Self::new(self.style);
        for name in self.names.iter().filter(|_| self.style.header) {
            header.text(name);
            header.out.push(self.style.delimiter as u8);
        }
        if let Some(last) = header.out.last_mut() {
            *last = b'\n';
        }
        header.out
    }

    /// Quotes what any reader could split, trim, or take for something other than this string.
    fn text(&mut self, text: &str) {
        let delimiter = self.style.delimiter as u8;
        let is_special =
            |byte| byte == delimiter || matches!(byte, b',' | b';' | b'|' | b'"' | ..b' ');
        let is_quoted = text.bytes().fold(false, |any, byte| any | is_special(byte))
            || text.starts_with([' ', '#', '\u{FEFF}'])
            || text.ends_with(' ')
            || Untyped::of(text).is_some();
        self.out.extend(is_quoted.then_some(b'"'));
        self.out.extend((self.style.escape_formulas && is_like_formula(text)).then_some(b'\''));
        if !is_quoted {
            return self.out.extend_from_slice(text.as_bytes());
        }
        for piece in text.split_inclusive('"') {
            self.out.extend_from_slice(piece.as_bytes());
            self.out.extend(piece.ends_with('"').then_some(b'"'));
        }
        self.out.push(b'"');
    }

    fn float(&mut self, number: impl zmij::Float + Into<f64> + Copy) {
        let mut digits = zmij::Buffer::new();
        // Spelled as Rust, Spark and DuckDB all read them.
        let text = match number.into() {
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            _ => digits.format(number),
        };
        self.out.extend_from_slice(text.as_bytes());
    }

    fn whole(&mut self, number: impl itoa::Integer) {
        self.out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }

    fn end_row(&mut self, start: usize) -> Result<(), Unfit> {
        let has_names = self.has_names();
        if *self.is_named.get_or_insert(has_names) != has_names {
            return Unfit::because("some records have named fields and some do not");
        }
        if has_names && !self.fields.iter().map(|field| field.0).eq(0..self.names.len()) {
            self.put_in_order(start);
        }
        match self.out[start..] {
            [] => return Unfit::because("it has no fields"),
            // Readers skip an empty line.
            [_] => drop(self.out.splice(start..start, *b"\"\"")),
            [b'"', b'"', _] if self.has_some_empty => {
                return Unfit::because("in a row of one field, `Some(\"\")` would read as `None`");
            }
            _ => {}
        }
        self.out.pop();
        self.out.push(b'\n');
        self.fields.clear();
        (self.outermost, self.has_some_empty) = (None, false);
        Ok(())
    }

    /// A map may give its keys in any order, and leave some out.
    fn put_in_order(&mut self, start: usize) {
        let row = self.out.split_off(start);
        self.fields.sort_by_key(|field| field.0);
        for column in 0..self.names.len() {
            if let Ok(at) = self.fields.binary_search_by_key(&column, |field| field.0) {
                let Range { start: from, end } = self.fields[at].1;
                self.out.extend_from_slice(&row[from - start..end - start]);
            }
            self.out.push(self.style.delimiter as u8);
        }
    }

    fn name(&mut self, name: &str) -> Result<(), Unfit> {
        let usual = Some(self.fields.len())
            .filter(|&at| self.names.get(at).is_some_and(|next| next == name));
        self.column = usual.or_else(|| self.names.iter().position(|known| known == name));
        match (self.column, self.is_named) {
            (Some(_), None) => {
                return Unfit::because(format_args!("it has two fields named `{name}`"));
            }
            (None, Some(_)) => {
                return Unfit::because(format_args!(
                    "it has a field `{name}` that the first record lacks"
                ));
            }
            (None, None) => {
                self.column = Some(self.names.len());
                self.names.push(name.to_owned());
            }
            (Some(_), Some(_)) => {}
        }
        Ok(())
    }
}

impl Listener for Rows {
    #[inline(always)]
    fn value(&mut self, value: Value<'_>) -> Result<(), Unfit> {
        if self.outermost == Some(Nest::Map) && self.column.is_none() {
            let Value::Text(name) = value else {
                return Unfit::because("its keys are not strings");
            };
            return self.name(name);
        }
        let (start, is_optional) = (self.out.len(), std::mem::take(&mut self.is_optional));
        match value {
            Value::Missing => {}
            Value::Bool(value) => {
                self.out.extend_from_slice(if value { b"true" } else { b"false" })
            }
            Value::Signed(number, ..=64) => self.whole(number as i64),
            Value::Signed(number, _) => self.whole(number),
            Value::Unsigned(number, ..=64) => self.whole(number as u64),
            Value::Unsigned(number, _) => self.whole(number),
            Value::Single(number) => self.float(number),
            Value::Double(number) => self.float(number),
            Value::Text(text) => {
                self.has_some_empty |= is_optional && text.is_empty();
                self.text(text);
            }
            Value::Bytes(bytes) => {
                self.text(
                    str::from_utf8(bytes)
                        .or_else(|_| Unfit::because("it holds bytes that are not text"))?,
                );
            }
        }
        if let Some(column) = self.column.take() {
            self.fields.push((column, start..self.out.len()));
        }
        self.out.push(self.style.delimiter as u8);
        Ok(())
    }

    #[inline(always)]
    fn some(&mut self) {
        self.is_optional = true;
    }

    #[inline(always)]
    fn open(&mut self, nest: Nest) -> Result<(), Unfit> {
        // Within a tuple, what always has the same number of fields is laid out flat.
        let is_flat =
            matches!(nest, Nest::Tuple | Nest::Struct) && self.outermost == Some(Nest::Tuple);
        if self.is_optional || nest == Nest::Variant || self.depth > 0 && !is_flat {
            return Unfit::because(
                "a CSV column holds one value: flatten it, or use `save_as_json_lines`",
            );
        }
        self.outermost.get_or_insert(nest);
        self.depth += 1;
        Ok(())
    }

    #[inline(always)]
    fn field(&mut self, name: &str) -> Result<(), Unfit> {
        if self.depth == 1 { self.name(name) } else { Ok(()) }
    }

    #[inline(always)]
    fn close(&mut self) -> Result<(), Unfit> {
        self.depth -= 1;
        Ok(())
    }
}
