//! An allocator that counts for each thread, so that tests beside each other do not mix.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    pub(crate) allocations: usize,
    pub(crate) peak_bytes: isize,
    bytes: isize,
}

const NOTHING: Usage = Usage { allocations: 0, peak_bytes: 0, bytes: 0 };

thread_local!(static USAGE: Cell<Usage> = const { Cell::new(NOTHING) });

/// What `run` allocates on this thread.
pub(crate) fn measure(run: impl FnOnce()) -> Usage {
    USAGE.set(NOTHING);
    run();
    USAGE.get()
}

fn note(change: isize) {
    let Usage { allocations, peak_bytes, bytes } = USAGE.get();
    let (allocations, bytes) = (allocations + usize::from(change > 0), bytes + change);
    USAGE.set(Usage { allocations, peak_bytes: peak_bytes.max(bytes), bytes });
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        note(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}
