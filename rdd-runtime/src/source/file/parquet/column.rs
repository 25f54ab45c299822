//! One leaf column of a row group: a batch of decoded values, and a place in them.

use std::cell::Cell;
use std::fs::File;
use std::sync::Arc;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::pages::Pages;
use super::value::{Meaning, Stored, Value};

struct Typed<T: DataType> {
    values: Vec<T::T>,
    reader: Box<ColumnReaderImpl<T>>,
}

enum Values {
    Bool(Typed<BoolType>),
    Int32(Typed<Int32Type>),
    Int64(Typed<Int64Type>),
    Int96(Typed<Int96Type>),
    Single(Typed<FloatType>),
    Double(Typed<DoubleType>),
    Bytes(Typed<ByteArrayType>),
    Fixed(Typed<FixedLenByteArrayType>),
}

#[derive(Default)]
struct Levels {
    /// Empty where the column has none, or in the case of `defined`, where the batch has no nulls.
    defined: Vec<i16>,
    repeated: Vec<i16>,
}

pub(super) struct Column {
    descriptor: ColumnDescPtr,
    meaning: Meaning,
    values: Values,
    levels: Levels,
    /// The next level, and how many of those before it have no value.
    next: Cell<usize>,
    nulls: Cell<usize>,
}

impl<T: DataType> Typed<T> {
    fn new(reader: ColumnReaderImpl<T>) -> Self {
        Self { values: Vec::new(), reader: Box::new(reader) }
    }

    fn decode(&mut self, rows: usize, Levels { defined, repeated }: &mut Levels) -> Result<()> {
        self.values.clear();
        defined.clear();
        repeated.clear();
        let (read, values, levels) =
            self.reader.read_records(rows, Some(defined), Some(repeated), &mut self.values)?;
        if values == levels {
            defined.clear();
        }
        (read == rows)
            .then_some(())
            .ok_or_else(|| ParquetError::EOF("a column ends early".to_owned()))
    }
}

impl Column {
    pub(super) fn new(file: &Arc<File>, group: &RowGroupMetaData, leaf: usize) -> Result<Self> {
        let (chunk, rows) = (group.column(leaf), group.num_rows() as usize);
        let pages = Pages(SerializedPageReader::new(Arc::clone(file), chunk, rows, None)?);
        let descriptor = chunk.column_descr_ptr();
        let values = match get_column_reader(Arc::clone(&descriptor), Box::new(pages)) {
            ColumnReader::BoolColumnReader(reader) => Values::Bool(Typed::new(reader)),
            ColumnReader::Int32ColumnReader(reader) => Values::Int32(Typed::new(reader)),
            ColumnReader::Int64ColumnReader(reader) => Values::Int64(Typed::new(reader)),
            ColumnReader::Int96ColumnReader(reader) => Values::Int96(Typed::new(reader)),
            ColumnReader::FloatColumnReader(reader) => Values::Single(Typed::new(reader)),
            ColumnReader::DoubleColumnReader(reader) => Values::Double(Typed::new(reader)),
            ColumnReader::ByteArrayColumnReader(reader) => Values::Bytes(Typed::new(reader)),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                Values::Fixed(Typed::new(reader))
            }
        };
        let (levels, next, nulls) = Default::default();
        Ok(Self { meaning: Meaning::of(&descriptor), descriptor, values, levels, next, nulls })
    }

    pub(super) fn name(&self) -> String {
        self.descriptor.path().string()
    }

    pub(super) fn decode(&mut self, rows: usize) -> Result<()> {
        self.go_to_row(0);
        match &mut self.values {
            Values::Bool(typed) => typed.decode(rows, &mut self.levels),
            Values::Int32(typed) => typed.decode(rows, &mut self.levels),
            Values::Int64(typed) => typed.decode(rows, &mut self.levels),
            Values::Int96(typed) => typed.decode(rows, &mut self.levels),
            Values::Single(typed) => typed.decode(rows, &mut self.levels),
            Values::Double(typed) => typed.decode(rows, &mut self.levels),
            Values::Bytes(typed) => typed.decode(rows, &mut self.levels),
            Values::Fixed(typed) => typed.decode(rows, &mut self.levels),
        }
    }

    /// For after a row that was read only in part.
    pub(super) fn go_to_row(&self, row: usize) {
        let Levels { defined, repeated } = &self.levels;
        let mut starts = (0..).filter(|&at| repeated.get(at).is_none_or(|&level| level == 0));
        let next = starts.nth(row).unwrap_or(row);
        let full = self.descriptor.max_def_level();
        self.next.set(next);
        self.nulls.set(defined.iter().take(next).filter(|&&level| level < full).count());
    }

    #[inline(always)]
    pub(super) fn is_defined_to(&self, level: i16) -> bool {
        self.levels.defined.get(self.next.get()).is_none_or(|&defined| defined >= level)
    }

    pub(super) fn repeats_at(&self, level: i16) -> bool {
        self.levels.repeated.get(self.next.get()) == Some(&level)
    }

    #[inline(always)]
    pub(super) fn pass_null(&self) {
        self.next.update(|next| next + 1);
        self.nulls.update(|nulls| nulls + 1);
    }

    #[inline(always)]
    pub(super) fn take(&self) -> Value<'_> {
        let at = self.next.replace(self.next.get() + 1) - self.nulls.get();
        let stored = match &self.values {
            Values::Bool(typed) => Stored::Bool(typed.values[at]),
            Values::Int32(typed) if self.meaning == Meaning::Unsigned => {
                Stored::Whole((typed.values[at] as u32).into())
            }
            Values::Int32(typed) => Stored::Whole(typed.values[at].into()),
            Values::Int64(typed) => Stored::Whole(typed.values[at]),
            Values::Int96(typed) => Stored::Whole(typed.values[at].to_micros()),
            Values::Single(typed) => Stored::Single(typed.values[at]),
            Values::Double(typed) => Stored::Double(typed.values[at]),
            Values::Bytes(typed) => Stored::Bytes(typed.values[at].data()),
            Values::Fixed(typed) => Stored::Bytes(typed.values[at].data()),
        };
        Value { stored, meaning: self.meaning }
    }
}
