//! The hash table of every keyed operator: a sparse index over dense entries.
//!
//! Entries stay in the order they came, so results never depend on the index's size. A slot holds
//! 8 bits of the hash above an entry's number: one comparison then rules out an empty slot, a
//! wrong tag and a number out of bounds. Callers hash, so they can prefetch and look up borrowed keys.

use std::hash::Hash;
use std::mem::needs_drop;

use crate::memory::hints::{prefetch, roomy_vec};
use crate::record::hash::hash;

const EMPTY: u32 = u32::MAX;
const MOST_ENTRIES: usize = (1 << 24) - 1;

/// How many items ahead a loop loads an entry. It loads the slot twice as far ahead.
const LOOKAHEAD: usize = 12;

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
        0x4001..=0x10000 => (1 << 18, 0x10000),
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

    /// Whether lookups miss the processor's own caches, so that prefetching pays.
    #[inline(always)]
    pub(crate) fn is_large(&self) -> bool {
        self.slots.len() > 1 << 16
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

    /// Starts loading what the lookups soon after `hashes[now]` will read.
    #[inline(always)]
    pub(crate) fn look_ahead<'t>(table_of: impl Fn(u64) -> &'t Self, hashes: &[u64], now: usize)
    where
        Self: 't,
    {
        let load_slot = |&hash: &u64| {
            let table = table_of(hash);
            prefetch(table.slots.as_ptr().wrapping_add(table.home(hash)));
        };
        let load_entry = |&hash: &u64| {
            let table = table_of(hash);
            let number = table.slots.get(table.home(hash)).map_or(0, |slot| slot ^ tag(hash));
            let number =
                std::hint::select_unpredictable((number as usize) < table.len(), number, 0);
            prefetch(table.entries.as_ptr().wrapping_add(number as usize));
        };
        if now == 0 {
            hashes.iter().take(2 * LOOKAHEAD).for_each(load_slot);
            hashes.iter().take(LOOKAHEAD).for_each(load_entry);
        }
        hashes.get(now + 2 * LOOKAHEAD).map(load_slot);
        hashes.get(now + LOOKAHEAD).map(load_entry);
    }

    /// Replaces an entry's value. If `change` panics, the table is fit only to be dropped.
    #[inline(always)]
    pub(crate) fn update(&mut self, number: usize, change: impl FnOnce(V) -> V)
    where
        V: Clone,
    {
        if needs_drop::<V>() {
            let (key, value) = self.entries.swap_remove(number);
            let last = self.entries.len();
            self.entries.push((key, change(value)));
            self.entries.swap(number, last);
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

    /// Calls `each` with every item, its hash, and its key's entry if there is one.
    #[inline(always)]
    pub(crate) fn visit<X>(
        &mut self,
        items: &mut Vec<(K, X)>,
        hashes: &mut Vec<u64>,
        mut each: impl FnMut(&mut Self, u64, Option<usize>, (K, X)),
    ) {
        hashes.clear();
        hashes.extend(items.iter().map(|item| hash(&item.0)));
        let is_large = self.is_large();
        for (now, (item, &hash)) in items.drain(..).zip(&*hashes).enumerate() {
            if is_large {
                Self::look_ahead(|_| self, hashes, now);
            }
            let found = self.find(hash, |key| *key == item.0);
            each(self, hash, found, item);
        }
    }

    /// Starts an entry for each new key, and adds to the entry of each known one.
    #[inline(never)]
    pub(crate) fn upsert_all<X>(
        &mut self,
        items: &mut Vec<(K, X)>,
        hashes: &mut Vec<u64>,
        start: impl Fn(X) -> V,
        add: impl Fn(V, X) -> V,
    ) where
        V: Clone,
    {
        self.visit(items, hashes, |table, hash, found, (key, item)| match found {
            Some(number) => table.update(number, |value| add(value, item)),
            None => _ = table.insert(hash, key, start(item)),
        });
    }
}
