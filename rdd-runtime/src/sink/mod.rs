//! Actions: the sinks whose results a pipeline gives.

pub(crate) mod choose;
mod collect;
pub(crate) mod file;
pub(crate) mod fold;
pub(crate) mod numbers;
mod partials;
pub(crate) mod take;
