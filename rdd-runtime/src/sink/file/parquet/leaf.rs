//! The values of one leaf column, gathered for a row group.

use parquet::basic::{LogicalType, Type as Physical};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::errors::Result;
use parquet::file::writer::SerializedColumnWriter;
use parquet::schema::types::{PrimitiveTypeBuilder, Type};

use crate::sink::file::events::{Unfit, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    Bool,
    Signed(u8),
    Unsigned(u8),
    Single,
    Double,
    Text,
    Bytes,
}

impl Scalar {
    #[inline(always)]
    pub(super) fn of(value: Value<'_>) -> Option<Self> {
        Some(match value {
            Value::Missing => return None,
            Value::Bool(_) => Self::Bool,
            Value::Signed(_, bits) => Self::Signed(bits),
            Value::Unsigned(_, bits) => Self::Unsigned(bits),
            Value::Single(_) => Self::Single,
            Value::Double(_) => Self::Double,
            Value::Text(_) => Self::Text,
            Value::Bytes(_) => Self::Bytes,
        })
    }

    /// Parquet's whole numbers end at 64 bits, and wider ones are stored as those.
    pub(super) fn builder(self, name: &str) -> PrimitiveTypeBuilder<'_> {
        let (physical, logical) = match self {
            Self::Bool => (Physical::BOOLEAN, None),
            Self::Signed(bits) | Self::Unsigned(bits) => (
                if bits <= 32 { Physical::INT32 } else { Physical::INT64 },
                Some(LogicalType::integer(bits.min(64) as i8, self == Self::Signed(bits))),
            ),
            Self::Single => (Physical::FLOAT, None),
            Self::Double => (Physical::DOUBLE, None),
            Self::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Self::Bytes => (Physical::BYTE_ARRAY, None),
        };
        Type::primitive_type_builder(name, physical).with_logical_type(logical)
    }
}

#[derive(Clone, Default)]
pub(super) struct Leaf {
    defined: Vec<i16>,
    repeated: Vec<i16>,
    /// Each value's bits, or for text and bytes, where in `bytes` it ends.
    words: Vec<u64>,
    bytes: Vec<u8>,
}

impl Leaf {
    /// Gives about how many bytes it took.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        value: Value<'_>,
        defined: i16,
        repeated: i16,
    ) -> Result<usize, Unfit> {
        self.defined.push(defined);
        self.repeated.push(repeated);
        let (before, too_wide) =
            (self.bytes.len(), || Unfit::because("it holds a number wider than 64 bits"));
        let mut append = |bytes| {
            self.bytes.extend_from_slice(bytes);
            self.bytes.len() as u64
        };
        self.words.push(match value {
            Value::Missing => return Ok(4),
            Value::Bool(value) => value.into(),
            Value::Signed(number, _) => {
                i64::try_from(number).map_or_else(|_| too_wide(), |number| Ok(number as u64))?
            }
            Value::Unsigned(number, _) => u64::try_from(number).or_else(|_| too_wide())?,
            Value::Single(number) => number.to_bits().into(),
            Value::Double(number) => number.to_bits(),
            Value::Text(text) => append(text.as_bytes()),
            Value::Bytes(bytes) => append(bytes),
        });
        Ok(12 + self.bytes.len() - before)
    }

    pub(super) fn write(
        mut self,
        scalar: Scalar,
        mut column: SerializedColumnWriter<'_>,
    ) -> Result<()> {
        let out = &mut column;
        match scalar {
            Scalar::Bool => self.write_as::<BoolType>(out, |word| word == 1),
            Scalar::Signed(..=32) | Scalar::Unsigned(..=32) => {
                self.write_as::<Int32Type>(out, |word| word as i32)
            }
            Scalar::Signed(_) | Scalar::Unsigned(_) => {
                self.write_as::<Int64Type>(out, |word| word as i64)
            }
            Scalar::Single => self.write_as::<FloatType>(out, |word| f32::from_bits(word as u32)),
            Scalar::Double => self.write_as::<DoubleType>(out, f64::from_bits),
            Scalar::Text | Scalar::Bytes => {
                let (all, mut start) = (ByteArray::from(std::mem::take(&mut self.bytes)), 0);
                self.write_as::<ByteArrayType>(out, |end| {
                    let start = std::mem::replace(&mut start, end as usize);
                    all.slice(start, end as usize - start)
                })
            }
        }?;
        column.close()
    }

    fn write_as<T: DataType>(
        &self,
        column: &mut SerializedColumnWriter<'_>,
        value: impl FnMut(u64) -> T::T,
    ) -> Result<()> {
        let values: Vec<_> = self.words.iter().copied().map(value).collect();
        column
            .typed::<T>()
            .write_batch(&values, Some(&self.defined), Some(&self.repeated))
            .map(drop)
    }
}
