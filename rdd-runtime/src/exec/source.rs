//! What a stage reads: splits, each scanned as batches for the stage's loop.

use super::task::Task;
use crate::error::{Error, Result};
use crate::memory::hints::prefetch;

/// The smallest part of a source that a thread can read alone.
///
/// A source lists its splits in order, at least one for each partition that lives on this host.
/// They follow from the data and the partition count, never from threads, memory or hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    pub(crate) partition: usize,
    /// The partition whose host reads it. It differs only after a join that leaves rows where they are.
    pub(crate) group: usize,
}

impl Split {
    pub(crate) fn of(partition: usize) -> Self {
        Self { partition, group: partition }
    }
}

/// Some consecutive items. The stage's `for` loop runs over one of these.
pub trait Batch: Iterator {
    /// Deals with a `try_map` failure on the item last given. `Ok` lets the loop go on.
    fn reject(&mut self, error: Error) -> Result<()> {
        Err(error)
    }

    /// The same items, from an iterator that does nothing to keep a loop from being vectorised.
    #[inline(always)]
    fn for_vectors(self) -> Self
    where
        Self: Sized,
    {
        self
    }

    /// Gives the items to `each` in runs that the compiler can unroll, if it can know their length.
    #[inline(always)]
    fn unrolled(self, mut each: impl FnMut(Self) -> Result<()>) -> Result<()>
    where
        Self: Sized,
    {
        each(self)
    }
}

/// Items of a slice. A loop that does much for each item holds too few loads in flight for the
/// processor to fetch ahead by itself.
pub struct Stream<'a, T> {
    items: std::slice::Iter<'a, T>,
    prefetches: bool,
}

/// How many bytes ahead a stream prefetches.
const AHEAD: usize = 4096;

impl<'a, T> Stream<'a, T> {
    #[inline(always)]
    pub(crate) fn new(items: &'a [T]) -> Self {
        Self { items: items.iter(), prefetches: true }
    }
}

impl<'a, T> Iterator for Stream<'a, T> {
    type Item = &'a T;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a T> {
        let item = self.items.next()?;
        if self.prefetches {
            prefetch(std::ptr::from_ref(item).wrapping_byte_add(AHEAD));
        }
        Some(item)
    }
}

impl<T> Batch for Stream<'_, T> {
    #[inline(always)]
    fn for_vectors(self) -> Self {
        Self { prefetches: false, ..self }
    }

    #[inline(always)]
    fn unrolled(self, mut each: impl FnMut(Self) -> Result<()>) -> Result<()> {
        if size_of::<T>() > 8 {
            return each(self);
        }
        let (runs, rest) = self.items.as_slice().as_chunks::<8>();
        for run in runs {
            prefetch(run.as_ptr().wrapping_byte_add(AHEAD));
            each(Self::new(run).for_vectors())?;
        }
        each(Self::new(rest))
    }
}

impl<T> Batch for std::vec::Drain<'_, T> {}
impl<T> Batch for crate::memory::chunk::IntoIter<T> {}

/// A source's batch type, which may borrow from a buffer that lives for `'b`.
pub trait Lend<'b, Implied = &'b Self> {
    type Batch: Batch;
}

/// The stage's loop. An error from it ends the scan.
pub trait Each<S: for<'b> Lend<'b>>: for<'b> FnMut(<S as Lend<'b>>::Batch) -> Result<()> {}

impl<S: for<'b> Lend<'b>, F: for<'b> FnMut(<S as Lend<'b>>::Batch) -> Result<()>> Each<S> for F {}

pub trait Source: Sized + Send + Sync + for<'b> Lend<'b> {
    fn splits(&self) -> &[Split];

    /// Whether the splits of one partition must be read by one task.
    fn is_coarse(&self) -> bool {
        false
    }

    /// Reads one split, at most once in a job. Cancellation is seen between batches, so they
    /// follow [`batch_sizes`] or are otherwise short.
    fn scan(&self, split: usize, task: &Task<'_>, each: impl Each<Self>) -> Result<()>;
}

/// Sizes that start small, so that a task with a slow closure still stops soon after a failure.
pub(crate) fn batch_sizes(mut total: usize) -> impl Iterator<Item = usize> {
    const LARGEST: usize = 4096;
    let mut size = 4;
    std::iter::from_fn(move || {
        size = (2 * size).min(LARGEST).min(total);
        total -= size;
        (size > 0).then_some(size)
    })
}
