//! One row as a record: by name for a struct or a map under a header, and otherwise by position.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor,
};

use super::dialect::Dialect;
use super::field::{Field, Learned};
use super::tokens::Row;
use crate::source::file::fault::Fault;

#[inline(always)]
pub(super) fn read<T: DeserializeOwned>(
    row: Row<'_>,
    dialect: &Dialect,
    learned: &Learned,
) -> Result<T, Fault> {
    let width = row.ends.len() - usize::from(dialect.has_spare_column);
    loop {
        let mut fields = Fields { row, width, next: 0, dialect, learned };
        match T::deserialize(&mut fields) {
            Err(_) if learned.is_news.take() => {}
            Ok(_) if fields.next < width && dialect.keys.is_empty() => {
                let wanted = fields.next;
                let message =
                    format_args!("the row has {width} fields, and the record has {wanted}");
                return Err(Fault::custom(message));
            }
            result => return result,
        }
    }
}

struct Fields<'r> {
    row: Row<'r>,
    width: usize,
    /// The next column, or where there are keys, the next of those.
    next: usize,
    dialect: &'r Dialect,
    learned: &'r Learned,
}

impl<'r> Fields<'r> {
    #[inline(always)]
    fn at(&self, column: usize) -> Field<'r> {
        let ((text, is_quoted), is_alone) = (self.row.field(column), self.width == 1);
        Field { text, is_quoted, is_alone, column, dialect: self.dialect, learned: self.learned }
    }

    #[inline(always)]
    fn take<T>(&mut self, read: impl FnOnce(Field<'r>) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.next == self.width {
            let message =
                format_args!("the row has {} fields, and the record has more", self.width);
            return Err(Fault::custom(message));
        }
        let column = self.next;
        self.next += 1;
        read(self.at(column)).map_err(|fault| fault.in_column(column))
    }
}

macro_rules! one_field {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'r>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, Fault> {
            self.take(|field| field.$method($($name,)* visitor))
        }
    )*};
}

impl<'r> Deserializer<'r> for &mut Fields<'r> {
    type Error = Fault;

    one_field! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: &'static str)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'r>>(
        self,
        _: &str,
        inner: V,
    ) -> Result<V::Value, Fault> {
        inner.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(InOrder { left: self.width - self.next, fields: self })
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'r>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_seq(InOrder { fields: self, left: len })
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'r>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.dialect.keys.is_empty() {
            return Err(Fault::of_type(
                "a map, or a struct with `flatten`, needs a header, and the row to itself",
            ));
        }
        visitor.visit_map(self)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'r>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.dialect.keys.is_empty() {
            true => self.deserialize_tuple(fields.len(), visitor),
            false if self.dialect.has_every_field => visitor.visit_seq(Keyed(self)),
            false => visitor.visit_map(self),
        }
    }
}

struct InOrder<'f, 'r> {
    fields: &'f mut Fields<'r>,
    left: usize,
}

impl<'r> SeqAccess<'r> for InOrder<'_, 'r> {
    type Error = Fault;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'r>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        let column = self.fields.next;
        seed.deserialize(&mut *self.fields).map(Some).map_err(|fault| fault.in_column(column))
    }
}

/// A struct's fields in their own order, which spares it a look at their names.
struct Keyed<'f, 'r>(&'f mut Fields<'r>);

impl<'r> SeqAccess<'r> for Keyed<'_, 'r> {
    type Error = Fault;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'r>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        if self.0.next >= self.0.dialect.keys.len() {
            return Ok(None);
        }
        Fields::next_value_seed(self.0, seed).map(Some)
    }

    /// As serde's own, which is not inlined.
    #[inline(always)]
    fn next_element<T: serde::Deserialize<'r>>(&mut self) -> Result<Option<T>, Fault> {
        self.next_element_seed(std::marker::PhantomData)
    }
}

impl<'r> MapAccess<'r> for Fields<'r> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'r>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let key = self.dialect.keys.get(self.next);
        key.map(|(name, _)| seed.deserialize(BorrowedStrDeserializer::new(name))).transpose()
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'r>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let column = self.dialect.keys[self.next].1;
        self.next += 1;
        seed.deserialize(self.at(column)).map_err(|fault| fault.in_column(column))
    }
}
