//! Looks up a batch of keys with almost no branch that depends on them.
//!
//! A mispredicted probe costs more than a cache miss that was asked for in time. So each step is a
//! pass of its own over the batch, and writes what is left to do into a list, without branching.

use std::hash::Hash;

use super::table::Table;
use crate::record::hash::hash;

const MISSING: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct Lookup {
    hashes: Vec<u64>,
    /// Each item's entry, or `MISSING`.
    numbers: Vec<u32>,
    list: Vec<u32>,
}

impl Lookup {
    #[inline(always)]
    fn make_room(&mut self, items: usize) {
        if self.hashes.len() < items {
            self.hashes.resize(items, 0);
            self.numbers.resize(items, 0);
            self.list.resize(items, 0);
        }
    }

    /// Room for a number for each item.
    #[inline(always)]
    pub(super) fn places(&mut self, items: usize) -> &mut [u32] {
        self.make_room(items);
        &mut self.numbers[..items]
    }

    /// `table_of` gives the table that a hash belongs in.
    #[inline(always)]
    pub(crate) fn run<'t, K: Hash + Eq + 't, V: 't, X>(
        &mut self,
        items: &[(K, X)],
        table_of: impl Fn(u64) -> &'t Table<K, V>,
    ) {
        self.make_room(items.len());
        let len = items.len();
        let (hashes, numbers) = (&mut self.hashes[..len], &mut self.numbers[..len]);
        let list = &mut self.list[..len];
        for (out, (key, _)) in hashes.iter_mut().zip(items) {
            *out = hash(key);
            table_of(*out).prefetch_slot(*out);
        }

        let mut waiting = 0;
        for (at, (&hash, number)) in (0..).zip(hashes.iter().zip(&mut *numbers)) {
            let goes_on;
            (*number, goes_on) = table_of(hash).probe(hash, 0);
            list[waiting] = at;
            waiting += usize::from(goes_on);
        }
        let mut distance = 0;
        while waiting > 0 {
            distance += 1;
            for place in 0..std::mem::take(&mut waiting) {
                let at = list[place];
                let (hash, goes_on);
                hash = hashes[at as usize];
                (numbers[at as usize], goes_on) = table_of(hash).probe(hash, distance);
                list[waiting] = at;
                waiting += usize::from(goes_on);
            }
        }

        for (((key, _), &hash), number) in items.iter().zip(&*hashes).zip(numbers) {
            let table = table_of(hash);
            let is_candidate = (*number as usize) < table.len();
            let candidate = std::hint::select_unpredictable(is_candidate, *number, 0);
            let is_same =
                table.entries().get(candidate as usize).is_some_and(|held| held.0 == *key);
            *number = std::hint::select_unpredictable(is_candidate, *number, MISSING);
            // Only a tag that matches by chance gets here. The fence keeps it one branch.
            if std::hint::black_box(is_candidate & !is_same) {
                std::hint::cold_path();
                *number =
                    table.find(hash, |held| held == key).map_or(MISSING, |found| found as u32);
            }
        }
    }

    /// The hash and the entry of each item of the last batch, and then of nothing in particular.
    #[inline(always)]
    pub(crate) fn all(&self) -> impl Iterator<Item = (u64, Option<usize>)> {
        let entry = |&number| (number != MISSING).then_some(number as usize);
        self.hashes.iter().copied().zip(self.numbers.iter().map(entry))
    }

    /// The items whose entry `keeps` accepts, each with its hash and its entry.
    #[inline(always)]
    pub(crate) fn select<'s, T>(
        &'s mut self,
        items: &'s [T],
        mut keeps: impl FnMut(bool, usize) -> bool,
    ) -> impl ExactSizeIterator<Item = (&'s T, u64, usize)> {
        let (hashes, numbers) = (&self.hashes[..items.len()], &self.numbers[..items.len()]);
        let (list, mut len) = (&mut self.list[..items.len()], 0);
        for (at, &number) in (0..).zip(numbers) {
            list[len] = at;
            len += usize::from(keeps(number != MISSING, number as usize));
        }
        let with_entry = move |at: usize| (&items[at], hashes[at], numbers[at] as usize);
        list[..len].iter().map(move |&at| with_entry(at as usize))
    }
}
