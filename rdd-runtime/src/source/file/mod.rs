//! Sources that read files.
//!
//! The files are listed in path order and cut into pieces at byte offsets. A record belongs to the
//! piece that its first byte is in, so every record is read once wherever the cuts fall.

mod blocks;
pub(crate) mod csv;
mod fault;
mod files;
mod input;
pub(crate) mod json;
pub(crate) mod lines;
mod listing;
mod marks;
mod names;
pub(crate) mod options;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
mod pieces;
mod reading;
mod rejects;
mod wanted;
pub(crate) mod whole;
