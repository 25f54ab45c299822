//! The threads, memory and hosts that pipelines run on.
#![deny(missing_docs)]

use std::collections::VecDeque;
use std::fmt::{self, Debug};
use std::sync::Arc;

use parking_lot::Mutex;

use super::crew::Crew;
use super::group::Group;
use super::metrics::JobMetrics;
use super::observer::Observer;
use crate::error::Result;
use crate::memory::budget::Budget;

/// Where pipelines run. It is cheap to clone, and several threads may use it at once.
///
/// Its sources, such as `sc.parallelize(..)` and `sc.text_file(..)`, exist only inside
/// [`pipeline!`](crate::pipeline).
#[derive(Clone)]
pub struct RddContext(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub(super) threads: usize,
    pub(super) crew: Crew,
    pub(super) budget: Arc<Budget>,
    pub(super) group: Arc<dyn Group>,
    pub(super) observers: Vec<Box<dyn Observer>>,
    pub(super) recent_jobs: Mutex<VecDeque<JobMetrics>>,
}

impl RddContext {
    pub(crate) fn start(
        threads: usize,
        budget: Arc<Budget>,
        group: Arc<dyn Group>,
        observers: Vec<Box<dyn Observer>>,
    ) -> Result<Self> {
        let (crew, recent_jobs) = (Crew::new(budget.threads())?, Mutex::default());
        Ok(Self(Arc::new(Shared { threads, crew, budget, group, observers, recent_jobs })))
    }

    /// How many threads a job uses, the calling thread included.
    pub fn threads(&self) -> usize {
        self.0.threads
    }

    /// The bytes that jobs and caches may hold before they spill.
    pub fn memory_limit(&self) -> usize {
        self.0.budget.limit()
    }

    /// This process's place among the hosts: 0 on one machine. Use it to print a result once.
    pub fn rank(&self) -> usize {
        self.0.group.rank()
    }

    /// How many processes run this program together: 1 on one machine.
    pub fn hosts(&self) -> usize {
        self.0.group.size()
    }

    pub(crate) fn has_lost_host(&self, rank: usize) -> bool {
        self.0.group.has_lost(rank)
    }

    /// The metrics of the job that ended last on this context, whether or not it failed.
    pub fn last_job(&self) -> Option<JobMetrics> {
        self.0.recent_jobs.lock().back().cloned()
    }

    /// The metrics of the last 100 jobs to end, oldest first. A pipeline inside another's closure
    /// counts as part of that one.
    pub fn recent_jobs(&self) -> Vec<JobMetrics> {
        self.0.recent_jobs.lock().iter().cloned().collect()
    }
}

impl Debug for RddContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RddContext")
            .field("threads", &self.threads())
            .field("memory_limit", &self.memory_limit())
            .field("spill_dir", &self.0.budget.spill_dir())
            .field("hosts", &self.hosts())
            .finish()
    }
}
