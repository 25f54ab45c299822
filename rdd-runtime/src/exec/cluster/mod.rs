//! A [`Group`] of processes, on timely dataflow.
//!
//! [`settings`] says who the hosts are, [`mesh`] connects every pair of them through a [`secure`]
//! channel, [`link`] lends each channel to timely, and [`pump`] runs the dataflow. What arrives
//! lands in the [`state`] that [`exchange`] waits on.
//!
//! A process joins once and stays until it exits, so there is no goodbye to forget: a host that
//! ends is simply lost, which matters only if the others start another exchange.

mod envelope;
mod exchange;
mod link;
mod mesh;
pub(crate) mod ports;
mod pump;
mod secure;
mod settings;
mod state;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use super::group::Group;
use crate::error::Result;
use exchange::Cluster;
use settings::Settings;

/// Joins the hosts in `RDD_HOSTS`. Every context of the process shares the first call's outcome.
pub(crate) fn join_from_env() -> Result<Arc<dyn Group>> {
    static JOINED: OnceLock<Result<Arc<dyn Group>>> = OnceLock::new();
    JOINED.get_or_init(|| Ok(Arc::new(Cluster::join(Settings::from_env()?)?))).clone()
}
