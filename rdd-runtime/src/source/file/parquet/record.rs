//! Puts a record together from its columns. Each node that is looked at is read to its end, so
//! that all columns stay on the same row.

use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error as _, IgnoredAny, IntoDeserializer,
    MapAccess, SeqAccess, Visitor,
};

use super::column::Column;
use super::tree::{Kind, Node, Tree};
use super::value::{Asked, Stored};
use crate::source::file::fault::Fault;

/// A whole row. A struct, a map or a tuple is all of its columns, and anything else its only one.
#[derive(Clone, Copy)]
pub(super) struct Row<'b> {
    pub(super) tree: &'b Tree,
    pub(super) columns: &'b [Column],
    pub(super) takes_order: bool,
}

impl<'b> Row<'b> {
    #[inline(always)]
    fn fields(self) -> Fields<'b> {
        Fields { nodes: &self.tree.fields, columns: self.columns }
    }

    fn only<T>(self, read: impl FnOnce(At<'b>) -> Result<T, Fault>) -> Result<T, Fault> {
        match &self.tree.fields[..] {
            [node] => read(At { node, columns: self.columns }).map_err(|fault| fault.in_column(0)),
            _ => Err(Fault::of_type(
                "the record type is one value, and needs a file with one column",
            )),
        }
    }
}

macro_rules! only_column {
    ($($method:ident($($name:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'b>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, Fault> {
            self.only(|at| at.$method($($name,)* visitor))
        }
    )*};
}

impl<'b> Deserializer<'b> for Row<'b> {
    type Error = Fault;

    only_column! {
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_identifier()
        deserialize_unit_struct(name: &'static str)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    #[inline(always)]
    fn deserialize_any<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_map(self.fields())
    }

    fn deserialize_seq<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.tree.fields[..] {
            [Node { kind: Kind::List { .. }, .. }] => self.only(|at| at.deserialize_seq(visitor)),
            _ => visitor.visit_seq(self.fields()),
        }
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'b>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.fields().in_order(len, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'b>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'b>>(
        self,
        _: &str,
        inner: V,
    ) -> Result<V::Value, Fault> {
        inner.visit_newtype_struct(self)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'b>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.takes_order && fields.len() == self.tree.fields.len() {
            true => visitor.visit_seq(self.fields()),
            false => visitor.visit_map(self.fields()),
        }
    }

    serde::forward_to_deserialize_any! { <W: Visitor<'b>> map ignored_any }
}

/// One node, at the columns' current place.
#[derive(Clone, Copy)]
struct At<'b> {
    node: &'b Node,
    columns: &'b [Column],
}

impl<'b> At<'b> {
    #[inline(always)]
    fn first(self) -> &'b Column {
        &self.columns[self.node.leaves.start]
    }

    /// Moves past the node if its levels stop short of `level`.
    #[inline(always)]
    fn pass_unless(self, level: i16) -> bool {
        let is_short = !self.first().is_defined_to(level);
        if is_short {
            self.columns[self.node.leaves.clone()].iter().for_each(Column::pass_null);
        }
        is_short
    }

    #[inline(always)]
    fn read<V: Visitor<'b>>(self, asked: Asked, visitor: V) -> Result<V::Value, Fault> {
        match self.node.kind {
            Kind::Value if self.first().is_defined_to(self.node.present) => {
                self.first().take().show(asked, visitor)
            }
            _ => self.read_other(visitor),
        }
    }

    #[inline(never)]
    fn read_other<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.node.kind {
            _ if self.pass_unless(self.node.present) => visitor.visit_unit().map_err(|_: Fault| {
                Fault::custom("the value is null: to allow that, make the field an `Option`")
            }),
            Kind::Value => unreachable!("a value that is there has been read"),
            Kind::Group(nodes) => visitor.visit_map(Fields { nodes, columns: self.columns }),
            &Kind::List { ref item, repeat, is_map } => {
                let has_next = !self.pass_unless(self.node.present + 1);
                let mut items = Items { item: At { node: item, ..self }, repeat, has_next };
                let value = if is_map {
                    visitor.visit_map(&mut items)
                } else {
                    visitor.visit_seq(&mut items)
                }?;
                if items.has_next {
                    Err(Fault::custom("the list is longer than its type"))
                } else {
                    Ok(value)
                }
            }
        }
    }
}

macro_rules! asking {
    ($($asked:ident: $($method:ident)*;)*) => {$($(
        #[inline(always)]
        fn $method<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.read(Asked::$asked, visitor)
        }
    )*)*};
}

impl<'b> Deserializer<'b> for At<'b> {
    type Error = Fault;

    asking! {
        Whole: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
            deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128;
        Text: deserialize_char deserialize_str deserialize_string deserialize_identifier;
        Bytes: deserialize_bytes deserialize_byte_buf;
        Any: deserialize_any deserialize_bool deserialize_f32 deserialize_f64 deserialize_map deserialize_unit;
    }

    fn deserialize_ignored_any<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.read(Asked::Whole, IgnoredAny).and_then(|_| visitor.visit_unit())
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.pass_unless(self.node.present) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_seq<V: Visitor<'b>>(self, visitor: V) -> Result<V::Value, Fault> {
        if !matches!(self.node.kind, Kind::Value) || !self.first().is_defined_to(self.node.present)
        {
            return self.read_other(visitor);
        }
        let value = self.first().take();
        match value.stored {
            Stored::Bytes(bytes) => {
                SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
            }
            _ => value.show(Asked::Any, visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'b>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        match &self.node.kind {
            Kind::Group(nodes) if self.first().is_defined_to(self.node.present) => {
                Fields { nodes, columns: self.columns }.in_order(len, visitor)
            }
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'b>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'b>>(
        self,
        _: &str,
        inner: V,
    ) -> Result<V::Value, Fault> {
        inner.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'b>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(String::deserialize(self)?.into_deserializer())
    }

    serde::forward_to_deserialize_any! { <W: Visitor<'b>> struct unit_struct }
}

/// The fields of a group that are still to come.
struct Fields<'b> {
    nodes: &'b [Node],
    columns: &'b [Column],
}

impl<'b> Fields<'b> {
    #[inline(always)]
    fn in_order<V: Visitor<'b>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        if len != self.nodes.len() {
            let found = self.nodes.len();
            return Err(Fault::of_type(format_args!(
                "a tuple of {len} cannot hold {found} columns"
            )));
        }
        visitor.visit_seq(self)
    }
}

impl<'b> SeqAccess<'b> for Fields<'b> {
    type Error = Fault;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some(node) = self.nodes.split_off_first() else { return Ok(None) };
        let value = seed.deserialize(At { node, columns: self.columns });
        value.map(Some).map_err(|fault| fault.in_column(node.leaves.start))
    }

    /// As serde's own, which is not inlined.
    #[inline(always)]
    fn next_element<T: Deserialize<'b>>(&mut self) -> Result<Option<T>, Fault> {
        self.next_element_seed(std::marker::PhantomData)
    }
}

impl<'b> MapAccess<'b> for Fields<'b> {
    type Error = Fault;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.nodes
            .first()
            .map(|node| seed.deserialize(BorrowedStrDeserializer::new(&node.name)))
            .transpose()
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'b>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.next_element_seed(seed)?
            .ok_or_else(|| Fault::custom("a value was asked for before its key"))
    }
}

struct Items<'b> {
    item: At<'b>,
    repeat: i16,
    has_next: bool,
}

impl<'b> Items<'b> {
    /// The key or the value of a map's item.
    fn half(&self, which: usize) -> At<'b> {
        let Kind::Group(pair) = &self.item.node.kind else {
            unreachable!("a map's items are pairs")
        };
        At { node: &pair[which], ..self.item }
    }

    fn finish<S: DeserializeSeed<'b>>(&mut self, last: At<'b>, seed: S) -> Result<S::Value, Fault> {
        let value =
            seed.deserialize(last).map_err(|fault| fault.in_column(last.node.leaves.start))?;
        self.has_next = self.item.first().repeats_at(self.repeat);
        Ok(value)
    }
}

impl<'b> SeqAccess<'b> for Items<'b> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.has_next.then(|| self.finish(self.item, seed)).transpose()
    }
}

impl<'b> MapAccess<'b> for Items<'b> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'b>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.has_next.then(|| seed.deserialize(self.half(0))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'b>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.finish(self.half(1), seed)
    }
}
