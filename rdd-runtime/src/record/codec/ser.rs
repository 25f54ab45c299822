//! Writes values in the format that the parent module describes.

use foldhash::HashMap;
use serde::ser::{self, Serialize};

use super::{Fault, WIDE, tag};

type Done = Result<(), Fault>;

pub(super) struct Encoder<'a> {
    out: &'a mut Vec<u8>,
    /// Name numbers by address and length, which are quicker to look up than the text.
    names: HashMap<(usize, usize), usize>,
}

impl<'a> Encoder<'a> {
    pub(super) fn block<T: Serialize>(items: &[T], out: &'a mut Vec<u8>) -> Done {
        out.extend_from_slice(&(items.len() as u64).to_le_bytes());
        out.extend_from_slice(&[0; 8]);
        let start = out.len();
        let mut encoder = Encoder { out, names: HashMap::default() };
        for item in items {
            item.serialize(&mut encoder)?;
        }
        let size = (out.len() - start) as u64;
        out[start - 8..start].copy_from_slice(&size.to_le_bytes());
        Ok(())
    }

    #[inline]
    fn tag(&mut self, tag: u8) -> Done {
        self.out.push(tag);
        Ok(())
    }

    /// One append, and so one check of the capacity.
    #[inline]
    fn number<const N: usize>(&mut self, tag: u8, bytes: [u8; N]) -> Done {
        let mut value = [tag; 17];
        value[1..=N].copy_from_slice(&bytes);
        self.out.extend_from_slice(&value[..=N]);
        Ok(())
    }

    #[inline]
    fn header(&mut self, tag: u8, len: usize) {
        if len < usize::from(WIDE) {
            self.out.extend_from_slice(&[tag, len as u8]);
        } else {
            self.out.extend_from_slice(&[tag, WIDE]);
            self.out.extend_from_slice(&(len as u64).to_le_bytes());
        }
    }

    #[inline]
    fn bytes(&mut self, tag: u8, bytes: &[u8]) -> Done {
        self.header(tag, bytes.len());
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn name(&mut self, name: &'static str) -> Done {
        let key = (name.as_ptr().addr(), name.len());
        match self.names.get(&key) {
            Some(&number) => {
                self.header(tag::NAME, number);
                Ok(())
            }
            None => self.new_name(key, name),
        }
    }

    #[cold]
    fn new_name(&mut self, key: (usize, usize), name: &str) -> Done {
        self.names.insert(key, self.names.len());
        self.bytes(tag::NEW_NAME, name.as_bytes())
    }

    #[inline]
    fn variant(&mut self, name: &'static str) -> Done {
        self.header(tag::MAP, 1);
        self.name(name)
    }

    #[inline]
    fn open(&mut self, tag: u8, announced: usize) -> Result<Compound<'_, 'a>, Fault> {
        let start = self.out.len();
        self.header(tag, announced);
        Ok(Compound { encoder: self, start, announced, count: 0 })
    }

    /// Replaces the header at `start`, whose length was not known in advance.
    fn correct_header(&mut self, start: usize, count: usize) {
        let old_end = start + if self.out[start + 1] == WIDE { 10 } else { 2 };
        let end = self.out.len();
        self.header(self.out[start], count);
        if self.out.len() - end == old_end - start {
            self.out.copy_within(end.., start);
            self.out.truncate(end);
        } else {
            let header = self.out.split_off(end);
            self.out.splice(start..old_end, header);
        }
    }
}

macro_rules! numbers {
    ($($method:ident($type:ty) $tag:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Done {
            self.number(tag::$tag, value.to_le_bytes())
        }
    )*};
}

impl<'e, 'a> ser::Serializer for &'e mut Encoder<'a> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Compound<'e, 'a>;
    type SerializeTuple = Compound<'e, 'a>;
    type SerializeTupleStruct = Compound<'e, 'a>;
    type SerializeTupleVariant = Compound<'e, 'a>;
    type SerializeMap = Compound<'e, 'a>;
    type SerializeStruct = Compound<'e, 'a>;
    type SerializeStructVariant = Compound<'e, 'a>;

    numbers! {
        serialize_i8(i8) I8, serialize_i16(i16) I16, serialize_i32(i32) I32,
        serialize_i64(i64) I64, serialize_i128(i128) I128,
        serialize_u8(u8) U8, serialize_u16(u16) U16, serialize_u32(u32) U32,
        serialize_u64(u64) U64, serialize_u128(u128) U128,
        serialize_f32(f32) F32, serialize_f64(f64) F64,
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Done {
        self.tag(if value { tag::TRUE } else { tag::FALSE })
    }

    #[inline]
    fn serialize_char(self, value: char) -> Done {
        self.number(tag::CHAR, u32::from(value).to_le_bytes())
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Done {
        self.bytes(tag::STR, value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Done {
        self.bytes(tag::BYTES, value)
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.tag(tag::NONE)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.tag(tag::SOME)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        self.tag(tag::UNIT)
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Done {
        self.tag(tag::UNIT)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Done {
        self.name(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Done {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Done {
        self.variant(variant)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Compound<'e, 'a>, Fault> {
        self.open(tag::SEQ, len.unwrap_or(0))
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let name = std::any::type_name::<I>();
        let is_list = name.starts_with("&alloc::vec::Vec<") || name.starts_with("&[");
        let mut items = items.into_iter();
        let mut all = self.open(if is_list { tag::LIST } else { tag::SEQ }, items.size_hint().0)?;
        items.try_for_each(|item| all.value(&item))?;
        all.close()
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Compound<'e, 'a>, Fault> {
        self.open(tag::TUPLE, len)
    }

    #[inline]
    fn serialize_tuple_struct(
        self,
        _: &'static str,
        len: usize,
    ) -> Result<Compound<'e, 'a>, Fault> {
        self.open(tag::TUPLE, len)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Compound<'e, 'a>, Fault> {
        self.variant(variant)?;
        self.open(tag::TUPLE, len)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Compound<'e, 'a>, Fault> {
        self.open(tag::MAP, len.unwrap_or(0))
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Compound<'e, 'a>, Fault> {
        self.open(tag::MAP, len)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Compound<'e, 'a>, Fault> {
        self.variant(variant)?;
        self.open(tag::MAP, len)
    }

    /// Serde replays what it buffers for `flatten` and `untagged` as human-readable, whatever the
    /// format says. Types such as `IpAddr` only come back if they were written that way too.
    fn is_human_readable(&self) -> bool {
        true
    }
}

/// A sequence or map that is being written.
pub(super) struct Compound<'e, 'a> {
    encoder: &'e mut Encoder<'a>,
    start: usize,
    announced: usize,
    count: usize,
}

impl Compound<'_, '_> {
    #[inline]
    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.count += 1;
        value.serialize(&mut *self.encoder)
    }

    #[inline]
    fn close(self) -> Done {
        if self.count != self.announced {
            self.encoder.correct_header(self.start, self.count);
        }
        Ok(())
    }
}

macro_rules! compounds {
    ($($trait:ident::$method:ident($($name:ident)?),)*) => {$(
        impl ser::$trait for Compound<'_, '_> {
            type Ok = ();
            type Error = Fault;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Done {
                $(self.encoder.name($name)?;)?
                self.value(value)
            }

            #[inline]
            fn end(self) -> Done {
                self.close()
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name),
}

impl ser::SerializeMap for Compound<'_, '_> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        key.serialize(&mut *self.encoder)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.value(value)
    }

    #[inline]
    fn end(self) -> Done {
        self.close()
    }
}
