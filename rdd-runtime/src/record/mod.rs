//! What an item is.

pub(crate) mod codec;
pub(crate) mod weigh;
