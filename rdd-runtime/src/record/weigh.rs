//! Estimates the heap memory that an item owns, by walking it as a serializer does.
//!
//! The estimate follows from the value alone, so spare capacity is not seen. Each step of the walk
//! gives the bytes that a value takes in place, which is what its container must allocate for it.

use std::fmt::{self, Display, Write};
use std::mem::needs_drop;

use serde::ser::{self, Serialize};

const WORD: usize = size_of::<usize>();
/// A `String`, a `Vec` or a map, without its contents.
const HANDLE: usize = 3 * WORD;

/// The heap memory that `item` owns, with the allocator's overhead.
#[inline]
pub(crate) fn heap_bytes<T: Serialize + ?Sized>(item: &T) -> usize {
    let mut scale = Scale { heap: 0 };
    scale.field(item);
    scale.heap
}

struct Scale {
    heap: usize,
}

impl Scale {
    /// Common allocators add a word, round up to 16 bytes and give no less than 32.
    #[inline]
    fn allocate(&mut self, bytes: usize) {
        if bytes > 0 {
            self.heap += ((bytes + WORD + 15) & !15).max(32);
        }
    }

    /// A value that refuses to be serialized counts as far as it got. A spill reports the error.
    #[inline]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> usize {
        value.serialize(self).unwrap_or(0)
    }

    /// Unlike an element, which serde passes by reference, a field shows its real type. Serde
    /// hides boxes, but one word that needs dropping is a box or the like.
    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, value: &T) -> usize {
        let content = self.element(value);
        if needs_drop::<T>() && size_of_val(value) == WORD {
            self.allocate(content);
        }
        size_of_val(value)
    }

    #[inline]
    fn fields(&mut self, tag: usize) -> Result<Fields<'_>, fmt::Error> {
        Ok(Fields { scale: self, size: tag, align: 1 })
    }
}

type InPlace = Result<usize, fmt::Error>;
type Name = &'static str;

macro_rules! plain {
    ($($method:ident($($argument:ty),*) $size:expr;)*) => {$(
        #[inline]
        fn $method(self, $(_: $argument),*) -> InPlace {
            Ok($size)
        }
    )*};
}

impl<'s> ser::Serializer for &'s mut Scale {
    type Ok = usize;
    type Error = fmt::Error;
    type SerializeSeq = Elements<'s>;
    type SerializeMap = Elements<'s>;
    type SerializeTuple = Fields<'s>;
    type SerializeTupleStruct = Fields<'s>;
    type SerializeTupleVariant = Fields<'s>;
    type SerializeStruct = Fields<'s>;
    type SerializeStructVariant = Fields<'s>;

    plain! {
        serialize_i8(i8) 1; serialize_i16(i16) 2; serialize_i32(i32) 4; serialize_i64(i64) 8;
        serialize_u8(u8) 1; serialize_u16(u16) 2; serialize_u32(u32) 4; serialize_u64(u64) 8;
        serialize_i128(i128) 16; serialize_u128(u128) 16; serialize_f32(f32) 4; serialize_f64(f64) 8;
        serialize_bool(bool) 1; serialize_char(char) 4; serialize_unit_variant(Name, u32, Name) 1;
        serialize_none() 0; serialize_unit() 0; serialize_unit_struct(Name) 0;
    }

    #[inline]
    fn serialize_str(self, value: &str) -> InPlace {
        self.serialize_bytes(value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> InPlace {
        self.allocate(value.len());
        Ok(HANDLE)
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> InPlace {
        let mut length = Length(0);
        write!(length, "{value}")?;
        self.allocate(length.0);
        Ok(HANDLE)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> InPlace {
        let tag = if needs_drop::<T>() { 0 } else { align_of_val(value) };
        Ok(tag + self.element(value))
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> InPlace {
        Ok(self.element(value))
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        _: Name,
        value: &T,
    ) -> InPlace {
        Ok(align_of_val(value) + self.field(value))
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Elements<'s>, fmt::Error> {
        Ok(Elements { scale: self, count: 0, key: 0, value: 0 })
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Elements<'s>, fmt::Error> {
        self.serialize_seq(len)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Fields<'s>, fmt::Error> {
        self.fields(0)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Fields<'s>, fmt::Error> {
        self.fields(0)
    }

    #[inline]
    fn serialize_struct(self, _: Name, _: usize) -> Result<Fields<'s>, fmt::Error> {
        self.fields(0)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: usize,
    ) -> Result<Fields<'s>, fmt::Error> {
        self.fields(1)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: usize,
    ) -> Result<Fields<'s>, fmt::Error> {
        self.fields(1)
    }

    /// The compact form of an address or a time is closer to how it is held.
    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Length(usize);

impl Write for Length {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text.len();
        Ok(())
    }
}

/// The parts of a tuple, a struct or a variant, which lie side by side.
struct Fields<'s> {
    scale: &'s mut Scale,
    size: usize,
    align: usize,
}

macro_rules! fields {
    ($($trait:ident::$method:ident($($name:ty)?),)*) => {$(
        impl ser::$trait for Fields<'_> {
            type Ok = usize;
            type Error = fmt::Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> fmt::Result {
                self.size += self.scale.field(value);
                self.align = self.align.max(align_of_val(value));
                Ok(())
            }

            #[inline]
            fn end(self) -> InPlace {
                Ok(self.size.next_multiple_of(self.align))
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(Name),
    SerializeStructVariant::serialize_field(Name),
}

/// The entries of a collection. Every slot is as large as the largest.
struct Elements<'s> {
    scale: &'s mut Scale,
    count: usize,
    key: usize,
    value: usize,
}

impl ser::SerializeSeq for Elements<'_> {
    type Ok = usize;
    type Error = fmt::Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
        self.count += 1;
        self.value = self.value.max(self.scale.element(value));
        Ok(())
    }

    #[inline]
    fn end(self) -> InPlace {
        self.scale.allocate(self.count * self.value);
        Ok(HANDLE)
    }
}

impl ser::SerializeMap for Elements<'_> {
    type Ok = usize;
    type Error = fmt::Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> fmt::Result {
        self.key = self.key.max(self.scale.element(key));
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> fmt::Result {
        ser::SerializeSeq::serialize_element(self, value)
    }

    /// Hash tables and B-trees run about half full, and start with several slots.
    #[inline]
    fn end(self) -> InPlace {
        let slots = if self.count == 0 { 0 } else { (2 * self.count).max(8) };
        self.scale.allocate(slots * (self.key + self.value + 1));
        Ok(HANDLE)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use serde::Serialize;

    use super::heap_bytes;

    #[test]
    fn plain_values_own_nothing() {
        assert_eq!(heap_bytes(&(1_u64, Some(2.0), [3_u8; 4], String::new(), Vec::<u8>::new())), 0);
    }

    #[test]
    fn strings_and_vectors_count_their_allocations() {
        assert_eq!(heap_bytes(&"a".to_owned()), 32);
        assert_eq!(heap_bytes(&("a".repeat(100), vec![0_u64; 100])), 112 + 816);
        assert_eq!(heap_bytes(&vec!["a".to_owned(); 10]), 256 + 10 * 32);
    }

    #[test]
    fn a_vector_of_structs_counts_padding_and_absent_fields() {
        #[derive(Serialize, Clone, Default)]
        struct Row {
            flag: bool,
            absent: Option<[u64; 8]>,
        }
        assert_eq!(heap_bytes(&vec![Row::default(); 100]), 100 * size_of::<Row>() + 16);
        assert_eq!(heap_bytes(&vec![None, None, None, Some(1_u64)]), 4 * 16 + 16);
    }

    #[test]
    fn a_map_counts_its_empty_slots() {
        let map: HashMap<u64, u64> = (0..1000).map(|n| (n, n)).collect();
        let slots = map.capacity() * 16;
        assert!((slots..2 * slots).contains(&heap_bytes(&map)));
    }

    #[test]
    fn every_box_of_a_tree_is_counted_once() {
        #[derive(Serialize)]
        enum Tree {
            Leaf,
            Node(Box<Tree>, Option<Box<Tree>>),
        }
        fn full(depth: u32) -> Box<Tree> {
            Box::new(match depth {
                0 => Tree::Leaf,
                _ => Tree::Node(full(depth - 1), Some(full(depth - 1))),
            })
        }
        assert_eq!(heap_bytes(&full(5)), 63 * 32);
    }
}
