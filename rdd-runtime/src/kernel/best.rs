//! The first `n` items of an order, in room for about twice as many.
//!
//! It does a bounded heap's job in less time: most items only meet one comparison with a cutoff
//! that stays in a register, and pruning by a stable sort keeps ties in source order.

use std::cmp::Ordering;
use std::mem::needs_drop;

pub(crate) struct Best<T> {
    wanted: usize,
    /// The last of the best `wanted` items at the latest pruning. Only a better item can matter.
    cutoff: Option<T>,
    items: Vec<T>,
    prune_at: usize,
}

impl<T> Best<T> {
    pub(crate) fn new(wanted: usize) -> Self {
        Self { wanted, cutoff: None, items: Vec::new(), prune_at: wanted.saturating_mul(2) }
    }

    #[inline(always)]
    pub(crate) fn cutoff(&self) -> Option<&T> {
        self.cutoff.as_ref()
    }

    /// Leaves an empty one behind.
    #[inline(always)]
    pub(crate) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(0))
    }

    /// Takes an item that comes before the cutoff.
    #[inline(always)]
    pub(crate) fn admit(&mut self, item: T, compare: impl Fn(&T, &T) -> Ordering) {
        if self.items.len() + 1 < self.prune_at && self.items.len() != self.items.capacity() {
            return self.items.push(item);
        }
        // By value, since a pointer to `self` would keep the cutoff in memory.
        *self = self.take().with(item, compare);
    }

    #[cold]
    #[inline(never)]
    fn with(mut self, item: T, compare: impl Fn(&T, &T) -> Ordering) -> Self {
        self.items.push(item);
        if self.items.len() >= self.prune_at {
            self.prune(compare);
            self.cutoff = self.items.pop();
            // Rising input is all admitted, so small items are pruned in longer runs.
            self.prune_at = self.prune_at.max(if needs_drop::<T>() { 0 } else { 64 });
        }
        self
    }

    fn prune(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        if let Some(cutoff) = self.cutoff.take() {
            self.items.insert(self.wanted - 1, cutoff);
        }
        self.items.sort_by(compare);
        self.items.truncate(self.wanted);
    }

    pub(crate) fn into_sorted(mut self, compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
        self.prune(compare);
        self.items
    }
}
