//! Raw memory that chunks are cut from.
//!
//! Page faults are the largest hidden cost of a shuffle, so a full-size slab is one huge page, and
//! is used again when its last chunk is gone.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use memmap2::MmapMut;
use parking_lot::Mutex;

use super::budget::{Budget, Reservation};
use super::hints::{HUGE_PAGE, prefer_huge_pages};

/// Untyped memory, freed on drop.
struct Block {
    start: NonNull<u8>,
    layout: Layout,
    /// `None` if the memory is the global allocator's.
    mapping: Option<MmapMut>,
}

// SAFETY: a block only frees its memory, and never reads or writes it.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

const FULL_SIZE: Layout = match Layout::from_size_align(HUGE_PAGE, HUGE_PAGE) {
    Ok(layout) => layout,
    Err(_) => panic!("a huge page is a power of two"),
};

impl Block {
    fn new(layout: Layout) -> Self {
        if layout.size() == 0 {
            return Self { start: layout.dangling_ptr(), layout, mapping: None };
        }
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
        prefer_huge_pages(start.as_ptr(), layout.size());
        Self { start, layout, mapping: None }
    }

    /// Straight from the system: glibc cannot reuse the hole that such an aligned block leaves, so
    /// a job that spills would grow without end.
    fn full_size() -> Self {
        // Twice the size, to hold an aligned page. The rest is never touched.
        let mapping = MmapMut::map_anon(2 * HUGE_PAGE);
        let mut mapping = mapping.unwrap_or_else(|_| alloc::handle_alloc_error(FULL_SIZE));
        let skip = mapping.as_ptr().addr().next_multiple_of(HUGE_PAGE) - mapping.as_ptr().addr();
        let start = NonNull::from(&mut mapping[skip..][..HUGE_PAGE]).cast::<u8>();
        // Advising all of it lets the kernel merge neighbouring mappings, whose number it limits.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::HugePage);
        Self { start, layout: FULL_SIZE, mapping: Some(mapping) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if self.layout.size() != 0 && self.mapping.is_none() {
            // SAFETY: the global allocator gave this memory for this layout, here or to a `Vec`.
            unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
        }
    }
}

/// Free full-size slabs. The next job of a loop takes them, and those that nothing takes for a
/// second go back to the system, as a general allocator's do.
#[derive(Default)]
pub(super) struct SlabPool(Mutex<Free>);

#[derive(Default)]
struct Free {
    blocks: Vec<Block>,
    /// How many, from the first, have not been taken since the sweeper last came.
    stale: usize,
    has_sweeper: bool,
}

impl SlabPool {
    fn take(&self) -> Option<Block> {
        let mut free = self.0.lock();
        let block = free.blocks.pop();
        free.stale = free.stale.min(free.blocks.len());
        block
    }

    fn give(budget: &Arc<Budget>, block: Block) {
        let mut free = budget.slabs.0.lock();
        if free.blocks.len() * HUGE_PAGE >= budget.most_idle() {
            return;
        }
        if !free.has_sweeper {
            let budget = Arc::downgrade(budget);
            let sweeper = thread::Builder::new().name("rdd-sweeper".to_owned());
            free.has_sweeper = sweeper.spawn(move || Self::sweep(&budget)).is_ok();
        }
        free.blocks.push(block);
    }

    fn sweep(budget: &Weak<Budget>) {
        loop {
            thread::sleep(Duration::from_secs(1));
            let Some(budget) = budget.upgrade() else { return };
            let mut free = budget.slabs.0.lock();
            let stale = free.stale;
            let _unused: Vec<Block> = free.blocks.drain(..stale).collect();
            (free.stale, free.has_sweeper) = (free.blocks.len(), !free.blocks.is_empty());
            let is_done = !free.has_sweeper;
            drop(free);
            if is_done {
                return;
            }
        }
    }
}

/// Memory that stays in place while any chunk points into it. It never drops items.
pub(super) struct Slab {
    block: Option<Block>,
    reservation: Option<Reservation>,
}

impl Slab {
    /// Room for at least `items`, with its address and how many it really holds.
    pub(super) fn new<T>(budget: &Arc<Budget>, items: usize) -> (Arc<Self>, NonNull<T>, usize) {
        let wanted =
            Layout::array::<T>(items).expect("a slab is far smaller than the address space");
        let is_full_size = (HUGE_PAGE / 2..=HUGE_PAGE).contains(&wanted.size());
        let block = if is_full_size && wanted.align() <= HUGE_PAGE {
            budget.slabs.take().unwrap_or_else(Block::full_size)
        } else {
            Block::new(wanted)
        };
        let (start, bytes) = (block.start.cast(), block.layout.size());
        let slab = Self { block: Some(block), reservation: Some(Reservation::new(budget, bytes)) };
        (Arc::new(slab), start, bytes.checked_div(size_of::<T>()).unwrap_or(items))
    }

    /// Takes over a vector's memory. The caller now owns the items at the address given.
    pub(super) fn of_vec<T>(items: Vec<T>) -> (Arc<Self>, NonNull<T>) {
        let mut items = ManuallyDrop::new(items);
        let layout = Layout::array::<T>(items.capacity()).expect("the vector has this layout");
        let start = NonNull::new(items.as_mut_ptr()).expect("a vector's pointer is never null");
        let block = Some(Block { start: start.cast(), layout, mapping: None });
        (Arc::new(Self { block, reservation: None }), start)
    }

    /// Counts what the items point to against the budget, for as long as the slab lives.
    pub(super) fn charge(&self, bytes: usize) {
        if let Some(reservation) = &self.reservation {
            reservation.grow(bytes);
        }
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        if let Some(reservation) = &mut self.reservation
            && let Some(block) = self.block.take_if(|block| block.mapping.is_some())
        {
            reservation.resize(0);
            SlabPool::give(reservation.budget(), block);
        }
    }
}
