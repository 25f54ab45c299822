//! Plain data structures for tables, sorting and selection. They know nothing of stages.

pub(crate) mod best;
pub(crate) mod fixed;
pub(crate) mod flat;
pub(crate) mod lookup;
pub(crate) mod matches;
mod replace;
pub(crate) mod sketch;
pub(crate) mod sort;
pub(crate) mod splitters;
pub(crate) mod table;
