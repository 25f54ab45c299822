//! What happens between stages. Operators are a few lines over four primitives: [`exchange`],
//! [`combine`], [`join`] and [`sort`].
//!
//! A logical partition, which a program can see, is made of physical buckets, which fit in the
//! cache. How many there are follows from the data alone, and so does the order of every result.

pub(crate) mod aggregator;
mod bucket;
pub(crate) mod cartesian;
pub(crate) mod combine;
pub(crate) mod dealt;
pub(crate) mod exchange;
pub(crate) mod group;
mod hashed;
pub(crate) mod join;
mod join_kind;
mod keyed;
mod merge;
pub(crate) mod movement;
pub(crate) mod numbered;
mod parcel;
pub(crate) mod pipe;
mod shared;
pub(crate) mod sort;
pub(crate) mod streamed;
pub(crate) mod whole;
