//! Runs stages: a source's splits become tasks, each task runs the stage's loop, and the loop
//! writes to sinks.

pub(crate) mod boundary;
#[cfg(feature = "cluster")]
pub(crate) mod cluster;
pub(crate) mod context;
mod crew;
pub(crate) mod feed;
pub(crate) mod flow;
pub(crate) mod group;
pub(crate) mod job;
pub(crate) mod lanes;
pub(crate) mod layout;
pub(crate) mod machine;
pub(crate) mod meter;
pub(crate) mod metrics;
pub(crate) mod observer;
pub(crate) mod plan;
pub(crate) mod processor;
pub(crate) mod pull;
pub(crate) mod scheme;
pub(crate) mod sink;
pub(crate) mod source;
pub(crate) mod stage;
pub(crate) mod task;
mod watch;
