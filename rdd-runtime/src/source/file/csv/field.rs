//! One field's text as the value that its type asks for.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::str::FromStr;

use foldhash::HashSet;
use serde::de::value::StrDeserializer;
use serde::de::{Deserializer, Error as _, Visitor};

use super::dialect::Dialect;
use super::numbers::decimal_mark;
use crate::file::untyped::Untyped;
use crate::source::file::fault::Fault;
use crate::text::short_decimal;

/// What stands for a missing value, unless the field's type can read it.
const MISSING: [&str; 7] = ["", "NA", "N/A", "NULL", "#N/A", "\\N", "None"];

/// What a task learns of the record type as it reads.
#[derive(Default)]
pub(super) struct Learned {
    /// For each column, the exact spellings of the words in `MISSING` that its type has refused.
    refused: RefCell<Vec<HashSet<String>>>,
    /// Whether `refused` has grown, so that the record is worth reading again.
    pub(super) is_news: Cell<bool>,
    /// Whether a number has shown a decimal point, and a decimal comma.
    pub(super) marks: [Cell<bool>; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Field<'r> {
    pub(super) text: &'r str,
    pub(super) is_quoted: bool,
    pub(super) is_alone: bool,
    pub(super) column: usize,
    pub(super) dialect: &'r Dialect,
    pub(super) learned: &'r Learned,
}

fn is_missing_word(text: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(text.trim()))
}

impl<'r> Field<'r> {
    #[inline(always)]
    fn string(&self) -> &'r str {
        self.dialect.receipt.map_or(self.text, |receipt| receipt.unescaped(self.text))
    }

    fn trimmed(&self) -> &'r str {
        if self.dialect.receipt.is_some() { self.string() } else { self.text.trim() }
    }

    #[cold]
    fn not_a(&self, what: impl Display) -> Fault {
        match is_missing_word(self.text) {
            true => {
                Fault::custom("the value is missing: to allow that, make the field an `Option`")
            }
            false => Fault::custom(format_args!("this is not {what}")),
        }
    }

    #[cold]
    fn unusual_number<N: FromStr>(&self, is_whole: bool) -> Result<N, Fault> {
        let plain = self.dialect.decimal.plain(self.text);
        let plain = plain.map_err(|why| Fault::custom(format_args!("this {why}")))?;
        let digits = match plain.split_once('.') {
            Some((whole, zeros)) if is_whole && zeros.bytes().all(|byte| byte == b'0') => whole,
            _ => &plain,
        };
        let name = std::any::type_name::<N>();
        let number = digits.parse().map_err(|_| match is_whole {
            true => self.not_a(format_args!("a whole number that fits `{name}`")),
            false => self.not_a("a number"),
        })?;
        if let Some(mark) = decimal_mark(self.text) {
            self.learned.marks[usize::from(mark == ',')].set(true);
        }
        Ok(number)
    }

    #[inline(always)]
    fn whole<N: FromStr>(&self) -> Result<N, Fault> {
        self.text.parse().or_else(|_| self.unusual_number(true))
    }

    #[inline(never)]
    fn float<N: FromStr + Into<f64> + Copy>(&self) -> Result<N, Fault> {
        let usual = self.dialect.decimal.is_point().then(|| self.text.parse().ok()).flatten();
        let number: N = usual.map_or_else(|| self.unusual_number(false), Ok)?;
        if number.into().is_infinite() && !self.text.contains(['i', 'I']) {
            return Err(
                self.not_a(format_args!("a number that fits `{}`", std::any::type_name::<N>()))
            );
        }
        Ok(number)
    }

    /// Only the field's type knows whether `NA` is a value, so it is asked once.
    #[cold]
    fn maybe_missing<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Self { text, column, learned, .. } = self;
        if learned.refused.borrow().get(column).is_some_and(|refused| refused.contains(text)) {
            return visitor.visit_none();
        }
        visitor.visit_some(self).inspect_err(|_| {
            let refused = &mut *learned.refused.borrow_mut();
            refused.resize_with(refused.len().max(column + 1), HashSet::default);
            refused[column].insert(text.to_owned());
            learned.is_news.set(true);
        })
    }
}

macro_rules! whole_numbers {
    ($($method:ident $visit:ident)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.whole()?)
        }
    )*};
}

macro_rules! nested {
    ($($method:ident($($type:ty),*))*) => {$(
        fn $method<V: Visitor<'r>>(self, $(_: $type,)* _: V) -> Result<V::Value, Fault> {
            Err(Fault::of_type("a CSV column holds one value, not a list, a map or a struct"))
        }
    )*};
}

impl<'r> Deserializer<'r> for Field<'r> {
    type Error = Fault;

    whole_numbers! {
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32
        deserialize_u64 visit_u64 deserialize_u128 visit_u128
        deserialize_i8 visit_i8 deserialize_i16 visit_i16 deserialize_i32 visit_i32
        deserialize_i64 visit_i64 deserialize_i128 visit_i128
    }

    nested! {
        deserialize_seq() deserialize_map() deserialize_tuple(usize)
        deserialize_tuple_struct(&'static str, usize)
        deserialize_struct(&'static str, &'static [&'static str])
    }

    #[inline(always)]
    fn deserialize_f64<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        let short = if self.dialect.decimal.is_point() {
            short_decimal(self.text.as_bytes())
        } else {
            None
        };
        visitor.visit_f64(short.map_or_else(|| self.float(), Ok)?)
    }

    fn deserialize_f32<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_f32(self.float()?)
    }

    fn deserialize_bool<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        let is =
            |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(self.trimmed()));
        match (is(["true", "1", "yes", "t", "y"]), is(["false", "0", "no", "f", "n"])) {
            (false, false) => Err(self.not_a("`true` or `false`")),
            (value, _) => visitor.visit_bool(value),
        }
    }

    #[inline(always)]
    fn deserialize_char<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        if let &[byte] = self.text.as_bytes() {
            return visitor.visit_char(byte.into());
        }
        visitor.visit_char(self.trimmed().parse().map_err(|_| self.not_a("one character"))?)
    }

    #[inline(always)]
    fn deserialize_str<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_str(self.string())
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_str(self.trimmed())
    }

    fn deserialize_bytes<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_bytes(self.string().as_bytes())
    }

    fn deserialize_byte_buf<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        match (self.text.as_bytes().first(), self.dialect.receipt) {
            // A save quotes an empty string, and also a missing value that has its line to itself.
            (None, Some(_)) if self.is_quoted && !self.is_alone => visitor.visit_some(self),
            (None, _) => visitor.visit_none(),
            (Some(b'0'..=b'9' | b'-'), _) | (_, Some(_)) => visitor.visit_some(self),
            _ if is_missing_word(self.text) => self.maybe_missing(visitor),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_unit<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'r>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_ignored_any<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'r>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'r>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(StrDeserializer::new(self.trimmed()))
    }

    fn deserialize_any<V: Visitor<'r>>(self, visitor: V) -> Result<V::Value, Fault> {
        let is_string = self.is_quoted && self.dialect.receipt.is_some();
        match Untyped::of(self.text).filter(|_| !is_string) {
            Some(Untyped::Missing) => visitor.visit_unit(),
            Some(Untyped::Bool(value)) => visitor.visit_bool(value),
            Some(Untyped::Unsigned(value)) => visitor.visit_u64(value),
            Some(Untyped::Signed(value)) => visitor.visit_i64(value),
            Some(Untyped::Float) => self.deserialize_f64(visitor),
            None => self.deserialize_str(visitor),
        }
    }
}
