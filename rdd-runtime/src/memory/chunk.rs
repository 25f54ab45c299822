//! A vector that is a slice of a shared slab, so that it is cheap to make, split and hand over.
//!
//! Invariant: a chunk alone may touch the `capacity` slots from `start`, and owns the items in the
//! first `len` of them. No user code runs while that is untrue, so a panic can only leak.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::budget::Budget;
use super::hints::roomy_vec;
use super::slab::Slab;

pub(crate) struct Chunk<T> {
    start: NonNull<T>,
    len: usize,
    capacity: usize,
    slab: Option<Arc<Slab>>,
    owns: PhantomData<T>,
}

// SAFETY: a chunk owns its items as a `Vec` does, and its slab is `Send + Sync`.
unsafe impl<T: Send> Send for Chunk<T> {}
// SAFETY: a shared chunk only gives out `&[T]`.
unsafe impl<T: Sync> Sync for Chunk<T> {}

impl<T> Chunk<T> {
    /// An empty chunk with a slab of its own, and room for at least `items`.
    pub(crate) fn with_room(budget: &Arc<Budget>, items: usize) -> Self {
        let (slab, start, capacity) = Slab::new(budget, items);
        Self { start, len: 0, capacity, slab: Some(slab), owns: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn room(&self) -> usize {
        self.capacity - self.len
    }

    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(crate) fn charge(&self, bytes: usize) {
        if let Some(slab) = &self.slab {
            slab.charge(bytes);
        }
    }

    /// Panics if there is no room.
    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        assert!(self.room() != 0);
        let len = self.len;
        // SAFETY: slot `len` is within the capacity, and holds no item.
        unsafe { self.start.add(len).write(item) };
        self.len = len + 1;
    }

    /// Moves all of `items` here. Panics if they do not fit.
    pub(crate) fn append(&mut self, items: &mut Vec<T>) {
        let count = items.len();
        assert!(count <= self.room());
        // SAFETY: there is room, the two do not overlap, and the vector forgets what was moved.
        unsafe {
            ptr::copy_nonoverlapping(items.as_ptr(), self.start.add(self.len).as_ptr(), count);
            items.set_len(0);
        }
        self.len += count;
    }

    /// Splits off the first `slots` slots, or all if there are fewer, with the items in them.
    pub(crate) fn split_front(&mut self, slots: usize) -> Self {
        let (capacity, len) = (slots.min(self.capacity), slots.min(self.len));
        let slab = self.slab.clone();
        let front = Self { start: self.start, len, capacity, slab, owns: PhantomData };
        // SAFETY: this stays within the slots, or one past their end.
        self.start = unsafe { self.start.add(capacity) };
        self.len -= len;
        self.capacity -= capacity;
        front
    }

    /// Moves the items to the end of `out`.
    pub(crate) fn move_to(self, out: &mut Vec<T>) {
        let count = self.len;
        out.reserve(count);
        self.fill(&mut out.spare_capacity_mut()[..count]);
        // SAFETY: `fill` wrote the `count` slots after the vector's items.
        unsafe { out.set_len(out.len() + count) };
    }

    fn fill(mut self, slots: &mut [MaybeUninit<T>]) {
        assert_eq!(slots.len(), self.len);
        // SAFETY: the lengths are equal, the two do not overlap, and the chunk forgets its items.
        unsafe {
            ptr::copy_nonoverlapping(self.start.as_ptr(), slots.as_mut_ptr().cast(), self.len)
        };
        self.len = 0;
    }
}

/// Joins runs of chunks into one vector. `in_parallel` calls its function for each run's index.
pub(crate) fn concat<T: Send, E>(
    runs: Vec<Vec<Chunk<T>>>,
    in_parallel: impl FnOnce(usize, &(dyn Fn(usize) + Sync)) -> Result<(), E>,
) -> Result<Vec<T>, E> {
    let length = |run: &Vec<Chunk<T>>| run.iter().map(|chunk| chunk.len).sum::<usize>();
    let total = runs.iter().map(length).sum();
    let mut out = roomy_vec(total);
    let mut free = out.spare_capacity_mut();
    let mut carve = |len| free.split_off_mut(..len).expect("the lengths add up");
    let moves: Vec<_> =
        runs.into_iter().map(|run| Mutex::new((carve(length(&run)), run))).collect();
    let filled = AtomicUsize::new(0);
    in_parallel(moves.len(), &|index| {
        let (slots, run) = &mut *moves[index].lock();
        for chunk in std::mem::take(run) {
            filled.fetch_add(chunk.len, Relaxed);
            let slots = slots.split_off_mut(..chunk.len).expect("the lengths add up");
            chunk.fill(slots);
        }
    })?;
    drop(moves);
    assert_eq!(filled.into_inner(), total);
    // SAFETY: each chunk is moved at most once, to slots of its own, and together they are `total`.
    unsafe { out.set_len(total) };
    Ok(out)
}

/// `vec![item; len]`, filled by `in_parallel` as [`concat`]'s result is.
pub(crate) fn repeat<T: Clone + Send + Sync, E>(
    item: &T,
    len: usize,
    in_parallel: impl FnOnce(usize, &(dyn Fn(usize) + Sync)) -> Result<(), E>,
) -> Result<Vec<T>, E> {
    let mut out = roomy_vec(len);
    let runs = out.spare_capacity_mut()[..len].chunks_mut(1 << 18);
    let runs: Vec<_> = runs.map(|slots| Mutex::new(Some(slots))).collect();
    let filled = AtomicUsize::new(0);
    in_parallel(runs.len(), &|index| {
        let slots = runs[index].lock().take().unwrap_or_default();
        slots.fill_with(|| MaybeUninit::new(item.clone()));
        filled.fetch_add(slots.len(), Relaxed);
    })?;
    assert_eq!(filled.into_inner(), len);
    // SAFETY: each run is counted at most once, after it is filled, and together they are `len`.
    unsafe { out.set_len(len) };
    Ok(out)
}

impl<T> Default for Chunk<T> {
    fn default() -> Self {
        Self { start: NonNull::dangling(), len: 0, capacity: 0, slab: None, owns: PhantomData }
    }
}

impl<T> From<Vec<T>> for Chunk<T> {
    fn from(items: Vec<T>) -> Self {
        let len = items.len();
        let (slab, start) = Slab::of_vec(items);
        Self { start, len, capacity: len, slab: Some(slab), owns: PhantomData }
    }
}

impl<T> Deref for Chunk<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` slots hold items.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Chunk<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and no other chunk touches them.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T> Drop for Chunk<T> {
    fn drop(&mut self) {
        // SAFETY: the chunk owns these items, and the slab is dropped only afterwards.
        unsafe { ptr::slice_from_raw_parts_mut(self.start.as_ptr(), self.len).drop_in_place() };
    }
}

pub struct IntoIter<T>(Chunk<T>);

impl<T> IntoIterator for Chunk<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        // The capacity goes stale here, but nothing can ask an iterator for it.
        let chunk = &mut self.0;
        chunk.len = chunk.len.checked_sub(1)?;
        let first = chunk.start;
        // SAFETY: the first slot holds an item, which the chunk no longer counts as its own.
        unsafe {
            chunk.start = first.add(1);
            Some(first.read())
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len, Some(self.0.len))
    }
}

impl<T> ExactSizeIterator for IntoIter<T> {}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    fn budget() -> Arc<Budget> {
        Budget::new(1 << 30, 1, ".".into())
    }

    #[test]
    fn every_split_drops_each_item_once() {
        for (cut, taken) in (0..8).flat_map(|cut| (0..8).map(move |taken| (cut, taken))) {
            let token = Arc::new(());
            let mut back = Chunk::from((0..6).map(|i| (i, token.clone())).collect::<Vec<_>>());
            let front = back.split_front(cut);
            let mut seen: Vec<_> = front.into_iter().take(taken).collect();
            back.move_to(&mut seen);
            let expected: Vec<_> = (0..cut.min(taken).min(6)).chain(cut..6).collect();
            assert_eq!(seen.iter().map(|item| item.0).collect::<Vec<_>>(), expected);
            drop(seen);
            assert_eq!(Arc::strong_count(&token), 1);
        }
    }

    #[test]
    fn chunks_of_one_slab_outlive_each_other() {
        for items in [3, 100_000] {
            let mut slab = Chunk::with_room(&budget(), items);
            let (mut a, mut b) = (slab.split_front(1), slab.split_front(2));
            drop(slab);
            b.append(&mut vec!["b".to_owned(), "c".to_owned()]);
            a.push("a".to_owned());
            assert!(catch_unwind(AssertUnwindSafe(|| a.push("no room".to_owned()))).is_err());
            let in_turn = |count, each: &(dyn Fn(usize) + Sync)| -> Result<(), ()> {
                (0..count).for_each(each);
                Ok(())
            };
            assert_eq!(concat(vec![vec![a], vec![], vec![b]], in_turn).unwrap(), ["a", "b", "c"]);
        }
    }

    #[test]
    fn concat_refuses_to_return_slots_that_were_skipped() {
        let skip = || concat(vec![vec![Chunk::from(vec![Box::new(1)])]], |_, _| Ok::<_, ()>(()));
        assert!(catch_unwind(skip).is_err());
        let twice = |_, each: &(dyn Fn(usize) + Sync)| -> Result<(), ()> {
            [0, 0].into_iter().for_each(each);
            Ok(())
        };
        assert_eq!(repeat(&7u8, 3, twice), Ok(vec![7; 3]));
        assert!(catch_unwind(|| repeat(&7u8, 1 << 19, twice)).is_err());
    }

    #[test]
    fn empty_and_overaligned_types_fit() {
        #[repr(align(256))]
        struct Aligned(u8);
        let mut aligned = Chunk::with_room(&budget(), 2);
        aligned.push(Aligned(7));
        assert_eq!((aligned.as_ptr().addr() % 256, aligned[0].0), (0, 7));
        let mut units = Chunk::with_room(&budget(), 5);
        units.append(&mut vec![(); 5]);
        assert_eq!(units.split_front(3).into_iter().count() + 10 * units.len(), 23);
    }

    #[test]
    fn a_panicking_drop_still_drops_the_rest() {
        struct Bomb(bool, #[expect(dead_code)] Arc<()>);
        impl Drop for Bomb {
            fn drop(&mut self) {
                assert!(!self.0);
            }
        }
        let token = Arc::new(());
        let chunk = Chunk::from(Vec::from([false, true, false].map(|b| Bomb(b, token.clone()))));
        assert!(catch_unwind(AssertUnwindSafe(|| drop(chunk))).is_err());
        assert_eq!(Arc::strong_count(&token), 1);
    }
}
