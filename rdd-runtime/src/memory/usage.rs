//! What each thread has written and spilled, and the most memory it has seen held.
//!
//! Jobs share one budget, but a thread works for one job at a time, so figures kept by thread can
//! be charged to the right job, and counting needs no shared counter.

use std::cell::Cell;

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage::NONE) };
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Usage {
    /// The most that the budget held just after this thread reserved some of it.
    pub(crate) peak: usize,
    pub(crate) records_out: u64,
    pub(crate) shuffled: u64,
    pub(crate) spilled: u64,
}

impl Usage {
    pub(crate) const NONE: Self = Self { peak: 0, records_out: 0, shuffled: 0, spilled: 0 };

    /// This thread's usage since it was last taken.
    pub(crate) fn so_far() -> Self {
        USAGE.get()
    }

    pub(crate) fn take() -> Self {
        USAGE.take()
    }

    pub(crate) fn and(self, more: Self) -> Self {
        Self {
            peak: self.peak.max(more.peak),
            records_out: self.records_out + more.records_out,
            shuffled: self.shuffled + more.shuffled,
            spilled: self.spilled + more.spilled,
        }
    }

    #[inline]
    pub(crate) fn add_to_thread(self) {
        USAGE.set(USAGE.get().and(self));
    }
}
