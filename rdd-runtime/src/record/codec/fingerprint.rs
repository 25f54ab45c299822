//! Tells whether two blocks hold the same values, though their hash tables are in other orders.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use super::de::{Decoder, malformed};
use super::{Fault, tag};

/// Whether the order in a `Vec` counts. It may not where a `serialize_with` fills one from a table.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lists {
    InOrder,
    InAnyOrder,
}

/// A hash of the block that ignores the order within maps and sets.
pub(super) fn fingerprint(mut block: &[u8], lists: Lists) -> Result<u64, Fault> {
    let (count, mut decoder) = Decoder::next_block(&mut block)?;
    in_order(&mut decoder, count, lists)
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn in_order(decoder: &mut Decoder<'_>, count: usize, lists: Lists) -> Result<u64, Fault> {
    (0..count).try_fold(0, |state, _| Ok(hash((state, value(decoder, lists)?))))
}

fn in_any_order(decoder: &mut Decoder<'_>, per_entry: usize, lists: Lists) -> Result<u64, Fault> {
    (0..decoder.len()?)
        .try_fold(0_u64, |sum, _| Ok(sum.wrapping_add(in_order(decoder, per_entry, lists)?)))
}

fn value(decoder: &mut Decoder<'_>, lists: Lists) -> Result<u64, Fault> {
    let tag = decoder.byte()?;
    let content = match tag {
        tag::STR | tag::NAME | tag::NEW_NAME => return Ok(hash(decoder.text(tag)?)),
        tag::UNIT | tag::FALSE | tag::TRUE | tag::NONE => 0,
        tag::I8 | tag::U8 => hash(decoder.take(1)?),
        tag::I16 | tag::U16 => hash(decoder.take(2)?),
        tag::I32 | tag::U32 | tag::F32 | tag::CHAR => hash(decoder.take(4)?),
        tag::I64 | tag::U64 | tag::F64 => hash(decoder.take(8)?),
        tag::I128 | tag::U128 => hash(decoder.take(16)?),
        tag::BYTES => hash(decoder.bytes()?),
        tag::SOME => value(decoder, lists)?,
        tag::SEQ => in_any_order(decoder, 1, lists)?,
        tag::LIST if lists == Lists::InAnyOrder => in_any_order(decoder, 1, lists)?,
        tag::TUPLE | tag::LIST => decoder.len().and_then(|len| in_order(decoder, len, lists))?,
        tag::MAP => in_any_order(decoder, 2, lists)?,
        _ => return Err(malformed()),
    };
    Ok(hash((tag, content)))
}
