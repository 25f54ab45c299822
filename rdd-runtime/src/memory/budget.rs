//! One count of the bytes that a context's jobs and caches hold.
//!
//! The budget never changes a result. It only decides when finished chunks move to disk, and how
//! many tasks run at once.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::slab::SlabPool;
use super::usage::Usage;

/// What a task may hold beyond the limit's reach, whatever the limit: a combining table, or one
/// bucket. It is a constant because it shapes the order of results.
pub(crate) const WORKING_SET: usize = 32 << 20;

pub(crate) struct Budget {
    limit: usize,
    threads: usize,
    used: AtomicUsize,
    spill_dir: PathBuf,
    pub(super) slabs: SlabPool,
}

impl Budget {
    pub(crate) fn new(limit: usize, threads: usize, spill_dir: PathBuf) -> Arc<Self> {
        let threads = threads.min((limit / (2 * WORKING_SET)).max(2));
        let (used, slabs) = Default::default();
        Arc::new(Self { limit, threads, used, spill_dir, slabs })
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    /// How many tasks may run at once, each with its working set.
    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// The most that one thing which must be held whole, such as a group, may weigh.
    pub(crate) fn largest_whole(&self) -> usize {
        self.limit.max(WORKING_SET)
    }

    pub(crate) fn spill_dir(&self) -> &Path {
        &self.spill_dir
    }

    pub(crate) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Whether a writer that holds `held` bytes should spill them. One that holds little goes on,
    /// since many small spills are slow to read back.
    pub(crate) fn must_spill(&self, held: usize) -> bool {
        self.used.load(Relaxed) > self.limit && held >= self.limit / (8 * self.threads)
    }

    /// Whether finished output may stay in memory. The last quarter is left for running tasks.
    pub(crate) fn has_room_to_keep(&self) -> bool {
        self.used.load(Relaxed) <= self.limit / 4 * 3
    }

    /// The most that free slabs may take. They are not counted as used.
    pub(super) fn most_idle(&self) -> usize {
        (self.limit / 8).min(self.limit.saturating_sub(self.used.load(Relaxed)))
    }
}

/// Bytes that count against the budget until this is dropped.
pub(crate) struct Reservation {
    budget: Arc<Budget>,
    bytes: AtomicUsize,
}

impl Reservation {
    pub(crate) fn new(budget: &Arc<Budget>, bytes: usize) -> Self {
        let reservation = Self { budget: Arc::clone(budget), bytes: AtomicUsize::new(0) };
        reservation.grow(bytes);
        reservation
    }

    pub(crate) fn budget(&self) -> &Arc<Budget> {
        &self.budget
    }

    pub(crate) fn grow(&self, bytes: usize) {
        if bytes == 0 {
            return;
        }
        self.bytes.fetch_add(bytes, Relaxed);
        let used = self.budget.used.fetch_add(bytes, Relaxed) + bytes;
        Usage { peak: used, ..Usage::NONE }.add_to_thread();
    }

    pub(crate) fn resize(&mut self, bytes: usize) {
        self.budget.used.fetch_sub(std::mem::take(self.bytes.get_mut()), Relaxed);
        self.grow(bytes);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resize(0);
    }
}
