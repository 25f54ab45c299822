//! Sources that read files.
//!
//! The files are listed in path order and cut into pieces at byte offsets. A record belongs to the
//! piece that its first byte is in, so every record is read once wherever the cuts fall.

mod blocks;
mod files;
mod input;
pub(crate) mod lines;
mod listing;
mod marks;
pub(crate) mod options;
mod pieces;
