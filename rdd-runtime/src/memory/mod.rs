//! Where items wait between stages: in chunks under one budget, or in spill files past it.

pub(crate) mod budget;
pub(crate) mod chunk;
pub(crate) mod hints;
pub(crate) mod packer;
pub(crate) mod piece;
pub(crate) mod scatter;
pub(crate) mod shelf;
pub(crate) mod slab;
pub(crate) mod spill;
pub(crate) mod usage;
