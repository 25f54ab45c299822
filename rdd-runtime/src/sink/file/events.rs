//! Any record as a short stream of events, so that each format needs no `Serializer` of its own.

use std::fmt::{self, Display};

use serde::ser::{self, Serialize, Serializer};

use crate::error::{Error, Result};

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved: it is not `Serialize`",
    label = "writes its items with serde",
    note = "add `#[derive(serde::Serialize)]` to your type"
)]
pub trait Savable: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + ?Sized> Savable for T {}

/// The whole numbers come with the number of bits in their type.
#[derive(Clone, Copy)]
pub(super) enum Value<'v> {
    Missing,
    Bool(bool),
    Signed(i128, u8),
    Unsigned(u128, u8),
    Single(f32),
    Double(f64),
    Text(&'v str),
    Bytes(&'v [u8]),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nest {
    Tuple,
    List,
    /// Each value comes after its field's name.
    Struct,
    /// Keys and values come in turn.
    Map,
    /// An enum's variant that has data.
    Variant,
}

pub(super) trait Listener {
    fn value(&mut self, value: Value<'_>) -> Result<(), Unfit>;

    /// What comes next is inside `Some`.
    fn some(&mut self) {}

    fn open(&mut self, _nest: Nest) -> Result<(), Unfit> {
        Ok(())
    }

    fn field(&mut self, _name: &str) -> Result<(), Unfit> {
        Ok(())
    }

    fn close(&mut self) -> Result<(), Unfit> {
        Ok(())
    }
}

/// Tells `listener` of one record, which is to be saved as `format`.
#[inline(always)]
pub(super) fn tell<T: Serialize>(
    record: &T,
    listener: &mut impl Listener,
    format: &str,
) -> Result<()> {
    record.serialize(Teller(listener)).map_err(|why| unfit::<T>(format, why))
}

#[cold]
pub(super) fn unfit<T>(format: &str, why: impl Display) -> Error {
    Error::data(format_args!("cannot save a `{}` as {format}: {why}", std::any::type_name::<T>()))
}

/// Why a format cannot hold a record.
#[derive(Debug)]
pub(super) struct Unfit(Box<str>);

impl Unfit {
    #[cold]
    pub(super) fn because<T>(why: impl Display) -> Result<T, Self> {
        Err(ser::Error::custom(why))
    }
}

impl ser::Error for Unfit {
    fn custom<T: Display>(why: T) -> Self {
        Self(why.to_string().into())
    }
}

impl Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unfit {}

struct Teller<'l, L>(&'l mut L);

macro_rules! values {
    ($($method:ident($($name:tt: $type:ty),*) $value:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $($name: $type),*) -> Result<(), Unfit> {
            self.0.value($value)
        }
    )*};
}

macro_rules! nests {
    ($($method:ident($($type:ty),*) $nest:ident;)*) => {$(
        #[inline(always)]
        fn $method(self, $(_: $type),*) -> Result<Self, Unfit> {
            self.0.open(Nest::$nest).map(|()| self)
        }
    )*};
}

impl<L: Listener> Serializer for Teller<'_, L> {
    type Ok = ();
    type Error = Unfit;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    values! {
        serialize_bool(value: bool) Value::Bool(value);
        serialize_i8(value: i8) Value::Signed(value.into(), 8);
        serialize_i16(value: i16) Value::Signed(value.into(), 16);
        serialize_i32(value: i32) Value::Signed(value.into(), 32);
        serialize_i64(value: i64) Value::Signed(value.into(), 64);
        serialize_i128(value: i128) Value::Signed(value, 128);
        serialize_u8(value: u8) Value::Unsigned(value.into(), 8);
        serialize_u16(value: u16) Value::Unsigned(value.into(), 16);
        serialize_u32(value: u32) Value::Unsigned(value.into(), 32);
        serialize_u64(value: u64) Value::Unsigned(value.into(), 64);
        serialize_u128(value: u128) Value::Unsigned(value, 128);
        serialize_f32(value: f32) Value::Single(value);
        serialize_f64(value: f64) Value::Double(value);
        serialize_char(value: char) Value::Text(value.encode_utf8(&mut [0; 4]));
        serialize_str(value: &str) Value::Text(value);
        serialize_bytes(value: &[u8]) Value::Bytes(value);
        serialize_none() Value::Missing;
        serialize_unit() Value::Missing;
        serialize_unit_struct(_: &'static str) Value::Missing;
        serialize_unit_variant(_: &'static str, _: u32, name: &'static str) Value::Text(name);
    }

    nests! {
        serialize_seq(Option<usize>) List;
        serialize_tuple(usize) Tuple;
        serialize_tuple_struct(&'static str, usize) Tuple;
        serialize_map(Option<usize>) Map;
        serialize_struct(&'static str, usize) Struct;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) Variant;
        serialize_struct_variant(&'static str, u32, &'static str, usize) Variant;
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Unfit> {
        self.0.some();
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<(), Unfit> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        value: &T,
    ) -> Result<(), Unfit> {
        self.0.open(Nest::Variant)?;
        value.serialize(Teller(self.0))?;
        self.0.close()
    }
}

macro_rules! members {
    ($($trait:ident { $($method:ident($($name:ident)?))* } $(and $more:item)?;)*) => {$(
        impl<L: Listener> ser::$trait for Teller<'_, L> {
            type Ok = ();
            type Error = Unfit;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Unfit> {
                $(self.0.field($name)?;)?
                value.serialize(Teller(self.0))
            })*

            $($more)?

            #[inline(always)]
            fn end(self) -> Result<(), Unfit> {
                self.0.close()
            }
        }
    )*};
}

members! {
    SerializeSeq { serialize_element() };
    SerializeTuple { serialize_element() };
    SerializeTupleStruct { serialize_field() };
    SerializeTupleVariant { serialize_field() };
    SerializeMap { serialize_key() serialize_value() };
    SerializeStructVariant { serialize_field(name) };
    SerializeStruct { serialize_field(name) }
        and fn skip_field(&mut self, name: &'static str) -> Result<(), Unfit> {
            self.0.field(name).and_then(|()| self.0.value(Value::Missing))
        };
}
