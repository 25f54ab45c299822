//! A small buffer between a loop and what takes its items, so that the hand-over is one call for
//! a batch, and the code behind it is compiled once for a type and not once for each loop.

use std::mem::needs_drop;
use std::panic::resume_unwind;

use crate::error::{Error, Result};
use crate::record::key::{Inline, Key};
use crate::record::shape::{Own, Shaped};

/// Gives the heap memory behind an item.
pub(crate) type Scale<T> = fn(&T) -> usize;

pub(crate) trait Consumer<T> {
    /// What it leaves in `items` is dropped.
    fn consume(&mut self, items: &mut Vec<T>) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

impl<T, F: FnMut(&mut Vec<T>) -> Result<()>> Consumer<T> for F {
    fn consume(&mut self, items: &mut Vec<T>) -> Result<()> {
        self(items)
    }
}

pub struct Feed<'a, T> {
    items: Vec<T>,
    /// Starts small and doubles, so that a slow consumer still hears of a failure soon.
    batch: usize,
    scale: Scale<T>,
    consumer: Box<dyn Consumer<T> + 'a>,
    /// After the consumer fails, items are dropped until the loop's next [`Self::check`].
    failure: Option<Error>,
    /// Stays set if the consumer panics, so that it is never given the same items again.
    is_consuming: bool,
}

impl<'a, T> Feed<'a, T> {
    /// A batch's own bytes stay in the first-level cache, and what it points to in the second.
    const BATCH_BYTES: usize = 16 << 10;
    const BATCH_HEAP: usize = 256 << 10;

    pub(crate) fn new(scale: Scale<T>, consumer: impl Consumer<T> + 'a) -> Self {
        let items = Vec::with_capacity((1024 / size_of::<T>().max(1)).min(128));
        let consumer = Box::new(consumer);
        Self { items, batch: 16, scale, consumer, failure: None, is_consuming: false }
    }

    /// Feeds a function that may borrow.
    pub(crate) fn to(scale: Scale<T>, consume: impl FnMut(&mut Vec<T>) -> Result<()> + 'a) -> Self {
        Self::new(scale, consume)
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, item: T) {
        self.items.push(item);
        if self.items.len() >= self.batch {
            self.flush();
        }
    }

    /// As [`Self::put`] for each item, but faster, and it stops at a failure.
    #[inline(always)]
    pub(crate) fn put_all(&mut self, mut items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        while items.len() > 0 {
            // A counted range lets the vector skip its own checks.
            let count = items.len().min(self.batch - self.items.len());
            self.items.extend((0..count).map(|_| items.next().expect("the length is exact")));
            if self.items.len() >= self.batch {
                self.flush();
                self.check()?;
            }
        }
        Ok(())
    }

    /// Hands over a batch that the caller has made, with no copy.
    pub(crate) fn put_batch(&mut self, items: &mut Vec<T>) {
        self.flush();
        std::mem::swap(&mut self.items, items);
        self.flush();
    }

    #[cold]
    #[inline(never)]
    fn flush(&mut self) {
        let Some(last) = self.items.last() else { return };
        let heap = if needs_drop::<T>() { (self.scale)(last) } else { 0 };
        // An allocator is quickest when few blocks are live between their making and their drop.
        let by_size = (Self::BATCH_BYTES / size_of::<T>().max(16)).min(if heap > 0 {
            24
        } else {
            usize::MAX
        });
        self.batch = (2 * self.batch).min(by_size).min(Self::BATCH_HEAP / heap.max(1)).max(1);
        match &self.failure {
            None if self.is_consuming => {}
            None => {
                self.is_consuming = true;
                self.failure = self.consumer.consume(&mut self.items).err();
                self.is_consuming = false;
            }
            // A whole batch has come with no check, so this may be a `flat_map` that never ends.
            Some(failure) if cfg!(panic = "unwind") => resume_unwind(Box::new(failure.clone())),
            Some(_) => {}
        }
        self.items.clear();
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.check()?;
        self.flush();
        self.check()?;
        self.consumer.finish()
    }

    /// Takes an item, as an owned one.
    #[inline(always)]
    pub fn push<Item, S: Own<Item, Owned = T>>(&mut self, item: Shaped<Item, S>) {
        self.put(item.own());
    }
}

/// A feed of pairs whose keys will be hashed.
pub(crate) type KeyedFeed<'a, K, I, V> = Feed<'a, (Key<K, I>, V)>;

impl<K, I: Inline<K>, V> KeyedFeed<'_, K, I, V> {
    #[inline(always)]
    pub fn push_pair<A, B, SA, SB>(&mut self, pair: Shaped<(A, B), (SA, SB)>)
    where
        SA: Own<A, Owned = K, Inline = I>,
        SB: Own<B, Owned = V>,
    {
        let (key, value) = pair.0;
        self.put((Key::new::<A, SA>(key), SB::own(value)));
    }
}
