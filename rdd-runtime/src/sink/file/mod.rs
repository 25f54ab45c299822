//! The saves. One task writes each partition's part, and the folder appears when all have.

pub(crate) mod csv;
pub(crate) mod destination;
mod events;
pub(crate) mod lines;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
mod part;
