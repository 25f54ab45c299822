//! Actions: the sinks whose results a pipeline gives.

pub(crate) mod choose;
mod collect;
pub(crate) mod estimate;
pub(crate) mod file;
pub(crate) mod fold;
mod histogram;
mod partials;
pub(crate) mod stats;
pub(crate) mod sum;
pub(crate) mod take;
