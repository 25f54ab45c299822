//! What the loops that the macro writes call between their source and their sinks.

pub(crate) mod narrow;
pub(crate) mod sample;
