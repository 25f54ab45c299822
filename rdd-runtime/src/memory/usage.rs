//! What each thread has spilled, and the most memory it has seen held.
//!
//! Jobs share one budget, but a thread works for one job at a time, so figures kept by thread can
//! be charged to the right job with no shared counter.

use std::cell::Cell;

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { peak: 0, spilled: 0 }) };
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Usage {
    /// The most that the budget held just after this thread reserved some of it.
    pub(crate) peak: usize,
    pub(crate) spilled: u64,
}

impl Usage {
    /// This thread's usage since it was last taken.
    pub(crate) fn so_far() -> Self {
        USAGE.get()
    }

    pub(crate) fn take() -> Self {
        USAGE.take()
    }

    pub(crate) fn add_to_thread(self) {
        let Self { peak, spilled } = USAGE.get();
        USAGE.set(Self { peak: peak.max(self.peak), spilled: spilled + self.spilled });
    }
}
