//! A hash table for small records that own nothing. Entries sit in the slots themselves, so a
//! lookup is one load where a [`Table`](super::table::Table)'s is two.
//!
//! A vacant slot holds a copy of the first entry, whose own place is its home slot. That needs no
//! flag, no reserved key and no uninitialised memory.

use std::hash::Hash;
use std::hint::select_unpredictable;
use std::mem::needs_drop;

use super::lookup::Lookup;
use crate::memory::hints::{prefetch, roomy_vec};
use crate::record::hash::hash;

/// Whether these entries are cheap enough to copy into every vacant slot.
pub(crate) const fn suits<K, V>() -> bool {
    !needs_drop::<(K, V)>() && size_of::<(K, V)>() <= 32
}

/// The slots of a table, or of one region of it, and how to tell the vacant ones.
pub(super) struct Slots<S, K> {
    pub(super) slots: S,
    /// The key of the first entry, and its home slot.
    pub(super) first: (K, usize),
    /// A probe wraps around within a region, which has `mask + 1` slots.
    pub(super) mask: usize,
}

impl<K: Hash + Eq + Clone, V, S: std::ops::Deref<Target = [(K, V)]>> Slots<S, K> {
    #[inline(always)]
    pub(super) fn is_vacant(&self, at: usize, held: &K) -> bool {
        (*held == self.first.0) & (at != self.first.1)
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        at & !self.mask | (at + 1) & self.mask
    }

    /// The key's slot, or else the vacant one where it belongs, searching from `at`.
    #[inline(always)]
    pub(super) fn seek(&self, mut at: usize, key: &K) -> Result<usize, usize> {
        loop {
            match &self.slots[at].0 {
                held if held == key => return Ok(at),
                held if self.is_vacant(at, held) => return Err(at),
                _ => at = self.after(at),
            }
        }
    }
}

/// A table that grows, for combining.
pub(crate) struct Flat<K, V> {
    table: Option<Slots<Vec<(K, V)>, K>>,
    len: usize,
    grow_at: usize,
    /// The most slots that it may take just to be sparse, which few items would not repay.
    most_sparse: usize,
}

impl<K, V> Flat<K, V> {
    pub(crate) fn new(expected_items: usize) -> Self {
        Self { table: None, len: 0, grow_at: 0, most_sparse: (expected_items / 8).min(1 << 17) }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self) -> usize {
        self.table.as_ref().map_or(0, |table| size_of_val(&*table.slots))
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Flat<K, V> {
    /// The key's value, if it is in its home slot, as nearly all are while the table is sparse.
    #[inline(always)]
    pub(crate) fn at_home(&mut self, key: &K) -> Option<&mut V> {
        let table = self.table.as_mut()?;
        let home = hash(key) as usize & table.slots.len().wrapping_sub(1);
        let slot = table.slots.get_mut(home)?;
        (slot.0 == *key).then_some(&mut slot.1)
    }

    #[inline(always)]
    pub(crate) fn upsert<X>(
        &mut self,
        key: K,
        item: X,
        start: impl Fn(X) -> V,
        add: impl Fn(V, X) -> V,
    ) {
        let Some(table) = &mut self.table else { return self.rebuild((key, start(item)), 1) };
        match table.seek(hash(&key) as usize & table.mask, &key) {
            Ok(at) => table.slots[at].1 = add(table.slots[at].1.clone(), item),
            Err(at) => {
                table.slots[at] = (key, start(item));
                self.len += 1;
                self.reserve(self.len + 1);
            }
        }
    }

    #[inline(never)]
    pub(crate) fn upsert_all<X: Clone>(
        &mut self,
        items: &mut Vec<(K, X)>,
        lookup: &mut Lookup,
        start: impl Fn(X) -> V,
        add: impl Fn(V, X) -> V,
    ) {
        self.reserve(self.len + items.len());
        let Some(table) = &mut self.table else {
            return items.drain(..).for_each(|(key, item)| self.upsert(key, item, &start, &add));
        };
        let (slots, homes) = (&mut table.slots[..], lookup.places(items.len()));
        let table = Slots { first: table.first.clone(), mask: slots.len() - 1, slots };
        for (home, (key, _)) in homes.iter_mut().zip(&*items) {
            *home = (hash(key) as usize & table.mask) as u32;
            let slot = table.slots.as_ptr().wrapping_add(*home as usize);
            prefetch(slot);
            prefetch(slot.wrapping_add(2).wrapping_byte_sub(1));
        }
        for (&home, (key, item)) in homes.iter().zip(&*items) {
            // Nine keys in ten are in one of these two slots, so one branch serves both.
            let (home, next) = (home as usize & table.mask, (home as usize + 1) & table.mask);
            // Home goes first, since a vacant slot after it has the first entry's key too.
            let likely = select_unpredictable(table.slots[home].0 == *key, home, next);
            let is_there = table.slots[likely].0 == *key;
            match if is_there { Ok(likely) } else { table.seek(home, key) } {
                Ok(at) => table.slots[at].1 = add(table.slots[at].1.clone(), item.clone()),
                Err(at) => {
                    table.slots[at] = (key.clone(), start(item.clone()));
                    self.len += 1;
                }
            }
        }
        items.clear();
    }

    #[inline(always)]
    fn reserve(&mut self, entries: usize) {
        if let Some(table) = self.table.as_ref().filter(|_| entries > self.grow_at) {
            self.rebuild(table.slots[table.first.1].clone(), entries);
        }
    }

    #[inline(never)]
    fn rebuild(&mut self, first: (K, V), entries: usize) {
        let sparse = (128 * entries).min(self.most_sparse);
        let count = match entries {
            0..=0x8000 => (8 * entries).max(sparse).clamp(64, 1 << 17).next_power_of_two(),
            0x8001..=0x20000 => 1 << 18,
            _ => (2 * entries).next_power_of_two().max(1 << 20),
        };
        self.grow_at = match count {
            _ if count < self.most_sparse => count / 64,
            0..=0x20000 => count / 4,
            _ => count / 2,
        }
        .max(entries);
        let (home, mut slots) = (hash(&first.0) as usize & (count - 1), roomy_vec(count));
        slots.resize(count, first.clone());
        let mut table = Slots { slots, first: (first.0, home), mask: count - 1 };
        self.len = self
            .drain(|entries| {
                for entry in entries.drain(..) {
                    let (Ok(at) | Err(at)) =
                        table.seek(hash(&entry.0) as usize & table.mask, &entry.0);
                    table.slots[at] = entry;
                }
            })
            .max(1);
        self.table = Some(table);
    }

    /// Gives the entries to `each` in batches, and how many there were. It frees the slots.
    pub(crate) fn drain(&mut self, mut each: impl FnMut(&mut Vec<(K, V)>)) -> usize {
        let (Some(table), mut batch) = (self.table.take(), Vec::new()) else { return 0 };
        let (Slots { slots, first: (vacant, first), .. }, run) = (table, 4096);
        for (start, slots) in (0..).step_by(run).zip(slots.chunks(run)) {
            batch.extend_from_slice(slots);
            let (kept, mut len) = (&mut batch[..], 0);
            for slot in slots {
                kept[len] = slot.clone();
                len += usize::from(slot.0 != vacant);
            }
            batch.truncate(len);
            batch.extend(slots.get(first.wrapping_sub(start)).cloned());
            each(&mut batch);
            batch.clear();
        }
        std::mem::take(&mut self.len)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn every_way_of_adding_reaches_every_key_and_the_first_above_all() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let keys: Vec<u64> = (0..rng.usize(1..300)).map(|_| rng.u64(..)).collect();
            let (mut flat, mut lookup) = (Flat::new(rng.usize(..10_000)), Lookup::default());
            let mut expected = BTreeMap::new();
            for _ in 0..12 {
                let drawn = (0..rng.usize(..100)).map(|_| keys[rng.usize(..keys.len())]);
                let mut items = Vec::from_iter([keys[0]].into_iter().chain(drawn).zip(1u64..));
                items.iter().for_each(|&(key, n)| *expected.entry(key).or_insert(0) += n);
                if rng.bool() {
                    flat.upsert_all(&mut items, &mut lookup, |n| n, |a, b| a + b);
                }
                for (key, n) in items {
                    match flat.at_home(&key) {
                        Some(sum) => *sum += n,
                        None => flat.upsert(key, n, |n| n, |a, b| a + b),
                    }
                }
            }
            let mut found = Vec::new();
            assert_eq!(flat.drain(|batch| found.append(batch)), expected.len());
            found.sort_unstable();
            assert_eq!(found, Vec::from_iter(expected), "seed {seed}");
        }
    }
}
