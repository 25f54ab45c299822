//! Reads values in the format that the parent module describes.
//!
//! Each typed method has a short path for the tag it expects. Any other tag goes to the visitor as
//! what it is, and the visitor accepts or refuses it.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::{Fault, WIDE, tag};

type Result<T> = std::result::Result<T, Fault>;

pub(super) struct Decoder<'de> {
    rest: &'de [u8],
    names: Vec<&'de str>,
}

#[cold]
pub(super) fn malformed() -> Fault {
    Fault::new("the bytes are cut short or out of step")
}

#[cold]
fn unread() -> Fault {
    Fault::new("it reads less than was written")
}

impl<'de> Decoder<'de> {
    /// Takes the first block off `bytes`, and gives its item count with a decoder for it.
    pub(super) fn next_block(bytes: &mut &'de [u8]) -> Result<(usize, Self)> {
        let mut decoder = Self { rest: bytes, names: Vec::new() };
        let (count, size) = (decoder.wide_len()?, decoder.wide_len()?);
        (decoder.rest, *bytes) = decoder.rest.split_at_checked(size).ok_or_else(malformed)?;
        if count > size { Err(malformed()) } else { Ok((count, decoder)) }
    }

    pub(super) fn finish(self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(unread()) }
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.rest.split_first_chunk().ok_or_else(malformed)?;
        self.rest = rest;
        Ok(*array)
    }

    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    /// Takes the next tag if it is `expected`.
    #[inline]
    fn eat(&mut self, expected: u8) -> bool {
        match self.rest {
            [tag, rest @ ..] if *tag == expected => {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }

    #[inline]
    fn wide_len(&mut self) -> Result<usize> {
        usize::try_from(u64::from_le_bytes(self.array()?)).map_err(|_| malformed())
    }

    #[inline]
    pub(super) fn len(&mut self) -> Result<usize> {
        match self.byte()? {
            WIDE => self.wide_len(),
            len => Ok(len.into()),
        }
    }

    #[inline]
    pub(super) fn take(&mut self, len: usize) -> Result<&'de [u8]> {
        self.rest.split_off(..len).ok_or_else(malformed)
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> Result<&'de [u8]> {
        let len = self.len()?;
        self.take(len)
    }

    #[inline]
    fn str(&mut self) -> Result<&'de str> {
        str::from_utf8(self.bytes()?).map_err(|_| malformed())
    }

    #[inline]
    fn known_name(&mut self) -> Result<&'de str> {
        let number = self.len()?;
        self.names.get(number).copied().ok_or_else(malformed)
    }

    /// What follows any of the three tags for text.
    pub(super) fn text(&mut self, tag: u8) -> Result<&'de str> {
        match tag {
            tag::STR => self.str(),
            tag::NAME => self.known_name(),
            tag::NEW_NAME => self.str().inspect(|name| self.names.push(name)),
            _ => Err(Fault::new("expected the name of a variant")),
        }
    }

    #[inline(always)]
    fn compound<T>(&mut self, visit: impl FnOnce(&mut Entries<'_, 'de>) -> Result<T>) -> Result<T> {
        let mut entries = Entries { left: self.len()?, decoder: self };
        let value = visit(&mut entries)?;
        if entries.left == 0 { Ok(value) } else { Err(unread()) }
    }

    /// A value that was written as an option can be read as a plain one, as in other formats.
    #[inline(always)]
    fn unexpected<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        std::hint::cold_path();
        // The call gets a stand-in, so that the short paths can keep `self` in registers.
        let mut stand_in = Decoder { rest: self.rest, names: std::mem::take(&mut self.names) };
        stand_in.eat(tag::SOME);
        let value = stand_in.deserialize_any(visitor);
        *self = stand_in;
        value
    }
}

macro_rules! numbers {
    ($($method:ident $tag:ident $visit:ident($type:ty),)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.rest.split_first_chunk::<{ 1 + size_of::<$type>() }>() {
                Some(([tag::$tag, bytes @ ..], rest)) => {
                    self.rest = rest;
                    visitor.$visit(<$type>::from_le_bytes(*bytes))
                }
                _ => self.unexpected(visitor),
            }
        }
    )*};
}

macro_rules! expecting {
    ($($method:ident($($ignored:ty),*) $tag:ident => |$decoder:pat_param, $visitor:ident| $visit:expr;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* $visitor: V) -> Result<V::Value> {
            if self.eat(tag::$tag) {
                let $decoder = self;
                $visit
            } else {
                self.unexpected($visitor)
            }
        }
    )*};
}

type Name = &'static str;

impl<'de> Deserializer<'de> for &mut Decoder<'de> {
    type Error = Fault;

    #[inline(never)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.byte()? {
            tag::UNIT => visitor.visit_unit(),
            tag::FALSE => visitor.visit_bool(false),
            tag::TRUE => visitor.visit_bool(true),
            tag::I8 => visitor.visit_i8(i8::from_le_bytes(self.array()?)),
            tag::I16 => visitor.visit_i16(i16::from_le_bytes(self.array()?)),
            tag::I32 => visitor.visit_i32(i32::from_le_bytes(self.array()?)),
            tag::I64 => visitor.visit_i64(i64::from_le_bytes(self.array()?)),
            tag::I128 => visitor.visit_i128(i128::from_le_bytes(self.array()?)),
            tag::U8 => visitor.visit_u8(self.byte()?),
            tag::U16 => visitor.visit_u16(u16::from_le_bytes(self.array()?)),
            tag::U32 => visitor.visit_u32(u32::from_le_bytes(self.array()?)),
            tag::U64 => visitor.visit_u64(u64::from_le_bytes(self.array()?)),
            tag::U128 => visitor.visit_u128(u128::from_le_bytes(self.array()?)),
            tag::F32 => visitor.visit_f32(f32::from_le_bytes(self.array()?)),
            tag::F64 => visitor.visit_f64(f64::from_le_bytes(self.array()?)),
            tag::CHAR => {
                let code = u32::from_le_bytes(self.array()?);
                visitor.visit_char(char::from_u32(code).ok_or_else(malformed)?)
            }
            tag @ (tag::STR | tag::NAME | tag::NEW_NAME) => {
                visitor.visit_borrowed_str(self.text(tag)?)
            }
            tag::BYTES => visitor.visit_borrowed_bytes(self.bytes()?),
            tag::NONE => visitor.visit_none(),
            tag::SOME => visitor.visit_some(self),
            tag::SEQ | tag::LIST | tag::TUPLE => {
                self.compound(|entries| visitor.visit_seq(entries))
            }
            tag::MAP => self.compound(|entries| visitor.visit_map(entries)),
            _ => Err(malformed()),
        }
    }

    numbers! {
        deserialize_i8 I8 visit_i8(i8), deserialize_u8 U8 visit_u8(u8),
        deserialize_i16 I16 visit_i16(i16), deserialize_u16 U16 visit_u16(u16),
        deserialize_i32 I32 visit_i32(i32), deserialize_u32 U32 visit_u32(u32),
        deserialize_i64 I64 visit_i64(i64), deserialize_u64 U64 visit_u64(u64),
        deserialize_f32 F32 visit_f32(f32), deserialize_f64 F64 visit_f64(f64),
    }

    expecting! {
        deserialize_str() STR => |d, v| v.visit_borrowed_str(d.str()?);
        deserialize_string() STR => |d, v| v.visit_borrowed_str(d.str()?);
        deserialize_identifier() NAME => |d, v| v.visit_borrowed_str(d.known_name()?);
        deserialize_unit() UNIT => |_, v| v.visit_unit();
        deserialize_unit_struct(Name) UNIT => |_, v| v.visit_unit();
        deserialize_seq() LIST => |d, v| d.compound(|entries| v.visit_seq(entries));
        deserialize_tuple(usize) TUPLE => |d, v| d.compound(|entries| v.visit_seq(entries));
        deserialize_tuple_struct(Name, usize) TUPLE => |d, v| d.compound(|entries| v.visit_seq(entries));
        deserialize_map() MAP => |d, v| d.compound(|entries| v.visit_map(entries));
        deserialize_struct(Name, &'static [Name]) MAP => |d, v| d.compound(|entries| v.visit_map(entries));
    }

    serde::forward_to_deserialize_any! { bool i128 u128 char bytes byte_buf ignored_any }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.eat(tag::NONE) {
            return visitor.visit_none();
        }
        self.eat(tag::SOME);
        visitor.visit_some(self)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        _: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        if self.eat(tag::MAP) {
            return if self.len()? == 1 { visitor.visit_enum(self) } else { Err(unread()) };
        }
        let tag = self.byte()?;
        visitor.visit_enum(BorrowedStrDeserializer::new(self.text(tag)?))
    }
}

/// What is left of a sequence or a map.
struct Entries<'d, 'de> {
    decoder: &'d mut Decoder<'de>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Entries<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.left == 0 {
            return Ok(None);
        }
        self.left -= 1;
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, 'de> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(&mut *self.decoder)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> de::EnumAccess<'de> for &mut Decoder<'de> {
    type Error = Fault;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(&mut *self)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Decoder<'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        de::Deserialize::deserialize(self)
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(self, _: &'static [Name], visitor: V) -> Result<V::Value> {
        self.deserialize_map(visitor)
    }
}
