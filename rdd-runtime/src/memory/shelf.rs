//! Stores runs of bytes in slabs, whose memory is quicker to get than the allocator's.

use std::sync::Arc;

use super::budget::Budget;
use super::chunk::Chunk;
use super::hints::HUGE_PAGE;

#[derive(Default)]
pub(crate) struct Shelf {
    /// The uncut rest of the newest slab. Slabs grow with what has been stored.
    slab: Chunk<u8>,
    stored: usize,
}

impl Shelf {
    /// Leaves `bytes` empty, to be used again.
    pub(crate) fn store(&mut self, budget: &Arc<Budget>, bytes: &mut Vec<u8>) -> Chunk<u8> {
        let len = bytes.len();
        self.stored += len;
        if self.slab.room() < len {
            self.slab = Chunk::with_room(budget, self.stored.min(HUGE_PAGE).max(len));
        }
        self.slab.append(bytes);
        self.slab.split_front(len)
    }
}
