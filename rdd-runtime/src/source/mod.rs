//! Where items come from: collections, ranges, cached `Rdd`s and files.

pub(crate) mod collection;
pub(crate) mod file;
pub(crate) mod range;
pub(crate) mod rdd;
mod slicing;
