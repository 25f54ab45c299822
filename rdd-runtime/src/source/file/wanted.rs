//! Asks a record type which fields it has.

use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};

use super::fault::Fault;

/// What a record type asks for first.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Struct(&'static [&'static str]),
    Map,
    /// A tuple, a list, or one value.
    Positions,
}

impl Wanted {
    pub(super) fn by<T: DeserializeOwned>() -> Self {
        let mut wanted = Self::Positions;
        let _ = T::deserialize(Probe(&mut wanted));
        wanted
    }
}

struct Probe<'w>(&'w mut Wanted);

impl Probe<'_> {
    fn found<T>(self, wanted: Wanted) -> Result<T, Fault> {
        *self.0 = wanted;
        Err(Fault::custom(""))
    }
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
        self.found(Wanted::Positions)
    }

    fn deserialize_map<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Fault> {
        self.found(Wanted::Map)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        _: V,
    ) -> Result<V::Value, Fault> {
        self.found(Wanted::Struct(fields))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        inner: V,
    ) -> Result<V::Value, Fault> {
        inner.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct enum identifier ignored_any
    }
}
