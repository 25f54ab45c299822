//! Asks a record type which fields it has.

use serde::de::value::SeqDeserializer;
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
        probe::<T>().0
    }
}

/// Whether a struct takes its fields in their order, with no names, as a derived one does. That is
/// much quicker.
#[cfg(feature = "parquet")]
pub(super) fn takes_order<T: DeserializeOwned>() -> bool {
    probe::<T>().1
}

fn probe<T: DeserializeOwned>() -> (Wanted, bool) {
    let (mut wanted, mut takes_order) = (Wanted::Positions, false);
    let _ = T::deserialize(Probe(&mut wanted, &mut takes_order));
    (wanted, takes_order)
}

struct Probe<'w>(&'w mut Wanted, &'w mut bool);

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
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let none = std::iter::from_fn(|| {
            *self.1 = true;
            None::<()>
        });
        let _ = visitor.visit_seq(SeqDeserializer::<_, Fault>::new(none));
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
