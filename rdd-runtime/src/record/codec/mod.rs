//! Items as bytes, for spill files and for other hosts. The bytes never outlive a process, so the
//! format has no version.
//!
//! An item must come back as it went, which no common serde format promises. Those that do not
//! describe themselves (bincode, postcard) cannot read `flatten`, `untagged` or
//! `skip_serializing_if`. JSON, MessagePack and CBOR write `Some(x)` as `x`, so `Some(None)` and
//! `Some(())` come back as `None`.
//!
//! A block is its item count, its size in bytes, and its items. A value is a one-byte [`tag`] and
//! what that tag calls for. A field or variant name is spelled out once in each block, and is a
//! number after that.

mod de;
mod fingerprint;
mod ser;
#[cfg(test)]
mod tests;

use std::any::type_name;
use std::fmt::{self, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use de::Decoder;
use fingerprint::{Lists, fingerprint};
use ser::Encoder;

/// Numbers are little-endian at their full width. A length is one byte, or [`WIDE`] and a `u64`.
mod tag {
    pub(super) const UNIT: u8 = 0;
    pub(super) const FALSE: u8 = 1;
    pub(super) const TRUE: u8 = 2;
    pub(super) const I8: u8 = 3;
    pub(super) const I16: u8 = 4;
    pub(super) const I32: u8 = 5;
    pub(super) const I64: u8 = 6;
    pub(super) const I128: u8 = 7;
    pub(super) const U8: u8 = 8;
    pub(super) const U16: u8 = 9;
    pub(super) const U32: u8 = 10;
    pub(super) const U64: u8 = 11;
    pub(super) const U128: u8 = 12;
    pub(super) const F32: u8 = 13;
    pub(super) const F64: u8 = 14;
    pub(super) const CHAR: u8 = 15;
    /// A length, then the text.
    pub(super) const STR: u8 = 16;
    /// A length, then the bytes.
    pub(super) const BYTES: u8 = 17;
    pub(super) const NONE: u8 = 18;
    /// A value follows.
    pub(super) const SOME: u8 = 19;
    /// A length, then that many values.
    pub(super) const SEQ: u8 = 20;
    /// As `SEQ`, but the order is known to matter.
    pub(super) const TUPLE: u8 = 21;
    /// A length, then that many keys and values. A struct is a map from names, and a variant with
    /// data is a map from its one name.
    pub(super) const MAP: u8 = 22;
    /// As `STR`, and the text takes the next name number.
    pub(super) const NEW_NAME: u8 = 23;
    /// A name's number, written as a length.
    pub(super) const NAME: u8 = 24;
    /// As `SEQ`, for a `Vec` or a slice. Any other sequence may be a hash set.
    pub(super) const LIST: u8 = 25;
}

/// The first length that does not fit in one byte.
const WIDE: u8 = u8::MAX;

/// Appends one block that holds `items`. After an error, `out` is as it was.
pub(crate) fn encode<T: Serialize>(items: &[T], out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    Encoder::block(items, out).map_err(|fault| {
        out.truncate(start);
        fault.0.at(format_args!("cannot serialize a `{}`", type_name::<T>()))
    })
}

/// Appends the items of every block in `bytes`.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8], out: &mut Vec<T>) -> Result<()> {
    decode_blocks(bytes, out)
        .map_err(|fault| fault.0.at(format_args!("cannot deserialize a `{}`", type_name::<T>())))
}

fn decode_blocks<T: DeserializeOwned>(mut bytes: &[u8], out: &mut Vec<T>) -> Result<(), Fault> {
    while !bytes.is_empty() {
        let (count, mut decoder) = Decoder::next_block(&mut bytes)?;
        out.reserve(count);
        for _ in 0..count {
            out.push(T::deserialize(&mut decoder)?);
        }
        decoder.finish()?;
    }
    Ok(())
}

/// A hash of one block that is the same whatever order its hash tables were in.
pub(crate) fn digest(block: &[u8]) -> Result<u64> {
    fingerprint(block, Lists::InOrder).map_err(|fault| fault.0)
}

/// Fails if these items would not come back as they are.
pub(crate) fn check_round_trip<T: Serialize + DeserializeOwned>(items: &[T]) -> Result<()> {
    let refuse = |fault: Fault| {
        Error::data(format_args!(
            "the `Deserialize` of `{}` does not undo its `Serialize` ({fault}), so it cannot be \
             spilled to disk or sent to another host. Give each `deserialize_with` a matching \
             `serialize_with`, or map the items to a plain type first",
            type_name::<T>()
        ))
    };
    let (mut first, mut copies, mut second) = (Vec::new(), Vec::<T>::new(), Vec::new());
    encode(items, &mut first)?;
    decode_blocks(&first, &mut copies).map_err(refuse)?;
    encode(&copies, &mut second)?;
    let loosely = |block| fingerprint(block, Lists::InAnyOrder).map_err(|fault| fault.0);
    if first == second || loosely(&first)? == loosely(&second)? {
        return Ok(());
    }
    Err(refuse(Fault::new("an item came back changed")))
}

/// An [`Error`] with serde's traits. It is one word, so results stay in registers.
#[derive(Debug)]
struct Fault(Error);

impl Fault {
    #[cold]
    fn new(message: impl Display) -> Self {
        Self(Error::data(message))
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}
