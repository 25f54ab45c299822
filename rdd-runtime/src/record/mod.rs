//! What an item is: how it is owned, hashed, ordered, added, weighed and encoded.

pub(crate) mod bounds;
pub(crate) mod codec;
mod gate;
pub(crate) mod hash;
pub(crate) mod key;
pub(crate) mod number;
pub(crate) mod order;
mod pending;
pub(crate) mod scalar;
pub(crate) mod shape;
pub(crate) mod short;
pub(crate) mod show;
pub(crate) mod walk;
pub(crate) mod weigh;

/// The heap memory that an item points to. A type with nothing to drop has none.
#[inline(always)]
pub(crate) fn heap_of<T: serde::Serialize>(item: &T) -> usize {
    if std::mem::needs_drop::<T>() { weigh::heap_bytes(item) } else { 0 }
}
