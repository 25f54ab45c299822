//! The hash table of every keyed operator: a sparse index over dense entries.
//!
//! Entries stay in the order they came, so results never depend on the index's size. A slot holds
//! 8 bits of the hash above an entry's number: one comparison then rules out an empty slot, a
//! wrong tag and a number out of bounds. Callers hash, so they can prefetch and look up borrowed keys.

use std::hash::Hash;
use std::mem::needs_drop;

use super::lookup::Lookup;
use super::replace::replace_value;
use crate::memory::hints::{prefetch, roomy_vec};
use crate::record::hash::hash;

const EMPTY: u32 = u32::MAX;
const MOST_ENTRIES: usize = (1 << 24) - 1;

pub(crate) struct Table<K, V> {
    slots: Vec<u32>,
    entries: Vec<(K, V)>,
    grow_at: usize,
}

#[inline(always)]
fn tag(hash: u64) -> u32 {
    hash as u32 & 0xFF00_0000
}

/// The slots for that many entries, and how many entries those hold. A small index is very
/// sparse, since a mispredicted probe costs more than its cache lines.
fn size_for(entries: usize) -> (usize, usize) {
    match entries {
        0..=32 => (1 << 8, 32),
        33..=256 => (1 << 12, 256),
        257..=0x1000 => (1 << 15, 0x1000),
        0x1001..=0x4000 => (1 << 16, 0x4000),
        0x4001..=0x8000 => (1 << 17, 0x8000),
        0x8001..=0x10000 => (1 << 18, 0x10000),
        0x10001..=0x40000 => (1 << 20, 0x40000),
        _ => (2 * entries.next_power_of_two(), entries.next_power_of_two().min(MOST_ENTRIES)),
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { slots: vec![EMPTY], entries: Vec::new(), grow_at: 0 }
    }
}

impl<K, V> Table<K, V> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline(always)]
    pub(crate) fn entries(&self) -> &[(K, V)] {
        &self.entries
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.slots) + size_of_val(&*self.entries)
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        hash as usize & self.slots.len().wrapping_sub(1)
    }

    /// The number of the entry whose key `is_key` accepts.
    #[inline(always)]
    pub(crate) fn find(&self, hash: u64, is_key: impl Fn(&K) -> bool) -> Option<usize> {
        let mut at = self.home(hash);
        loop {
            let slot = *self.slots.get(at)?;
            let number = (slot ^ tag(hash)) as usize;
            if self.entries.get(number).is_some_and(|entry| is_key(&entry.0)) {
                return Some(number);
            }
            if slot == EMPTY {
                return None;
            }
            at = self.home(at as u64 + 1);
        }
    }

    #[inline(always)]
    pub(super) fn prefetch_slot(&self, hash: u64) {
        prefetch(self.slots.as_ptr().wrapping_add(self.home(hash)));
    }

    /// Reads one slot of a hash's probe sequence, and starts loading its entry. Gives a number that
    /// is below `len` if the tag matches, and whether the search goes on.
    #[inline(always)]
    pub(super) fn probe(&self, hash: u64, distance: u64) -> (u32, bool) {
        let slot = *self.slots.get(self.home(hash.wrapping_add(distance))).unwrap_or(&EMPTY);
        let number = slot ^ tag(hash);
        let is_candidate = (number as usize) < self.len();
        let entry = std::hint::select_unpredictable(is_candidate, number, 0);
        let entry = self.entries.as_ptr().wrapping_add(entry as usize);
        prefetch(entry);
        if size_of::<(K, V)>() > 16 {
            // It may lie across two cache lines.
            prefetch(entry.wrapping_add(1).wrapping_byte_sub(1));
        }
        (number, !is_candidate & (slot != EMPTY))
    }

    /// Replaces an entry's value. If `change` panics, the table is fit only to be dropped.
    #[inline(always)]
    pub(crate) fn update(&mut self, number: usize, change: impl FnOnce(V) -> V)
    where
        V: Clone,
    {
        if needs_drop::<V>() {
            replace_value(&mut self.entries, number, change);
        } else {
            let value = &mut self.entries[number].1;
            *value = change(value.clone());
        }
    }

    #[inline(always)]
    fn index(&mut self, hash: u64, number: usize) {
        let mut at = self.home(hash);
        while self.slots[at] != EMPTY {
            at = self.home(at as u64 + 1);
        }
        self.slots[at] = tag(hash) | number as u32;
    }

    /// Empties the table, and keeps its memory for the next bucket.
    pub(crate) fn drain(&mut self) -> std::vec::Drain<'_, (K, V)> {
        let (slots, grow_at) = size_for(self.len());
        if slots < self.slots.len() {
            self.slots.truncate(slots);
            self.grow_at = grow_at;
        }
        self.slots.fill(EMPTY);
        self.entries.drain(..)
    }

    pub(crate) fn into_entries(self) -> Vec<(K, V)> {
        self.entries
    }
}

impl<K: Hash + Eq, V> Table<K, V> {
    /// Adds a key that is not there, and gives its entry's number.
    #[inline(always)]
    pub(crate) fn insert(&mut self, hash: u64, key: K, value: V) -> usize {
        let number = self.len();
        if number == self.grow_at {
            self.reserve(number + 1);
        }
        self.index(hash, number);
        self.entries.push((key, value));
        number
    }

    #[inline(never)]
    pub(crate) fn reserve(&mut self, entries: usize) {
        if entries <= self.grow_at {
            return;
        }
        assert!(self.len() < MOST_ENTRIES, "too many keys have the same hash");
        let (slots, grow_at) = size_for(entries);
        self.grow_at = grow_at;
        self.slots = Vec::new();
        if self.entries.capacity() < grow_at {
            let mut roomier = roomy_vec(grow_at);
            roomier.append(&mut self.entries);
            self.entries = roomier;
        }
        self.slots = roomy_vec(slots);
        self.slots.resize(slots, EMPTY);
        for number in 0..self.len() {
            self.index(hash(&self.entries[number].0), number);
        }
    }

    /// Calls `known` for each item whose key has an entry by then, and makes an entry from each
    /// other one. Entries are made in order, and one key's items are met in order.
    #[inline(always)]
    pub(crate) fn add_all<X: Clone>(
        &mut self,
        items: &mut Vec<(K, X)>,
        lookup: &mut Lookup,
        start: impl Fn(X) -> V,
        mut known: impl FnMut(&mut Self, usize, X),
    ) where
        K: Clone,
    {
        lookup.run(items, |_| &*self);
        if needs_drop::<(K, X)>() {
            for ((key, item), (hash, found)) in items.drain(..).zip(lookup.all()) {
                match found.or_else(|| self.find(hash, |held| *held == key)) {
                    Some(number) => known(self, number, item),
                    None => _ = self.insert(hash, key, start(item)),
                }
            }
            return;
        }
        // Items that are free to copy are taken out of turn, so that each loop goes one way.
        for ((_, item), _, number) in lookup.select(items, |is_found, _| is_found) {
            known(self, number, item.clone());
        }
        for ((key, item), hash, _) in lookup.select(items, |is_found, _| !is_found) {
            match self.find(hash, |held| held == key) {
                Some(number) => known(self, number, item.clone()),
                None => _ = self.insert(hash, key.clone(), start(item.clone())),
            }
        }
        items.clear();
    }

    /// Starts an entry for each new key, and adds to the entry of each known one.
    #[inline(never)]
    pub(crate) fn upsert_all<X: Clone>(
        &mut self,
        items: &mut Vec<(K, X)>,
        lookup: &mut Lookup,
        start: impl Fn(X) -> V,
        add: impl Fn(V, X) -> V,
    ) where
        K: Clone,
        V: Clone,
    {
        self.add_all(items, lookup, start, |table, number, item| {
            table.update(number, |value| add(value, item));
        });
    }
}
