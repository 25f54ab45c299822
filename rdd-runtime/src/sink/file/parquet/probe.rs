//! Asks a record type what stands at one place in it, for a column that no record has shown.

use std::cell::Cell;

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

use super::leaf::Scalar;
use super::tree::Kind;

/// A child: a struct's field by its name, and any other by its place.
pub(super) struct Step {
    pub(super) place: usize,
    pub(super) name: String,
}

/// A node's kind, and the names of its fields.
type Found = (Kind, Vec<String>);
pub(super) type Probe = fn(&[Step]) -> Found;

pub(super) fn probe<T: DeserializeOwned>(path: &[Step]) -> Found {
    let found = Cell::new(None);
    let _ = T::deserialize(Prober { path: Some(path), found: &found });
    found.into_inner().unwrap_or((Kind::Unknown, Vec::new()))
}

#[derive(Clone, Copy)]
struct Prober<'p> {
    /// The way that is left to go. `None` for a value that only has to be got past.
    path: Option<&'p [Step]>,
    found: &'p Cell<Option<Found>>,
}

impl<'p> Prober<'p> {
    /// The next step, and a prober for what it leads to. An error once the path has ended.
    fn step(self, here: impl FnOnce() -> Found) -> Result<Option<(&'p Step, Self)>, Error> {
        match self.path {
            Some([]) => {
                self.found.set(Some(here()));
                Err(Error::custom("found"))
            }
            Some([step, rest @ ..]) => Ok(Some((step, Self { path: Some(rest), ..self }))),
            None => Ok(None),
        }
    }

    /// A prober for each of so many members, of which one is on the path.
    fn members(self, len: usize, next: Option<(&'p Step, Self)>) -> impl Iterator<Item = Self> {
        let on_path =
            move |place| next.filter(|(step, _)| step.place == place).map(|(_, prober)| prober);
        (0..len).map(move |place| on_path(place).unwrap_or(Self { path: None, ..self }))
    }
}

impl<'de> IntoDeserializer<'de> for Prober<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! scalars {
    ($($($method:ident)+ => $scalar:expr, $visit:ident($value:expr);)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.step(|| (Kind::Scalar($scalar), Vec::new())).and_then(|_| visitor.$visit($value))
        }
    )+)*};
}

impl<'de> Deserializer<'de> for Prober<'_> {
    type Error = Error;

    scalars! {
        deserialize_bool => Scalar::Bool, visit_bool(false);
        deserialize_i8 => Scalar::Signed(8), visit_i8(1);
        deserialize_i16 => Scalar::Signed(16), visit_i16(1);
        deserialize_i32 => Scalar::Signed(32), visit_i32(1);
        deserialize_i64 => Scalar::Signed(64), visit_i64(1);
        deserialize_i128 => Scalar::Signed(128), visit_i128(1);
        deserialize_u8 => Scalar::Unsigned(8), visit_u8(1);
        deserialize_u16 => Scalar::Unsigned(16), visit_u16(1);
        deserialize_u32 => Scalar::Unsigned(32), visit_u32(1);
        deserialize_u64 => Scalar::Unsigned(64), visit_u64(1);
        deserialize_u128 => Scalar::Unsigned(128), visit_u128(1);
        deserialize_f32 => Scalar::Single, visit_f32(1.0);
        deserialize_f64 => Scalar::Double, visit_f64(1.0);
        deserialize_bytes deserialize_byte_buf => Scalar::Bytes, visit_bytes(b"");
        deserialize_any deserialize_char deserialize_str deserialize_string deserialize_identifier
            deserialize_ignored_any => Scalar::Text, visit_str("1");
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.path.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.step(|| (Kind::Scalar(Scalar::Text), Vec::new()))?;
        visitor.visit_enum(variants.first().copied().unwrap_or_default().into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let item = self.step(|| (Kind::List, Vec::new()))?.map(|(_, item)| item);
        visitor.visit_seq(SeqDeserializer::new(item.into_iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let next = self.step(|| (Kind::Map, Vec::new()))?;
        let mut pair = self.members(if next.is_some() { 2 } else { 0 }, next);
        visitor.visit_map(MapDeserializer::new(pair.next().zip(pair.next()).into_iter()))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        let next =
            self.step(|| (Kind::Tuple, (1..=len).map(|place| format!("_{place}")).collect()))?;
        visitor.visit_seq(SeqDeserializer::new(self.members(len, next)))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.step(|| (Kind::Struct, fields.iter().map(|&name| name.to_owned()).collect()))? {
            Some((step, field)) => {
                visitor.visit_map(MapDeserializer::new([(&*step.name, field)].into_iter()))
            }
            None => self.deserialize_tuple(fields.len(), visitor),
        }
    }
}
