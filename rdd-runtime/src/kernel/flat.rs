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
use crate::record::hash::{hash, spread};

/// Whether these entries are cheap enough to copy into every vacant slot.
pub(crate) const fn suits<K, V>() -> bool {
    !needs_drop::<(K, V)>() && size_of::<(K, V)>() <= 32
}

/// The slots of a table, or of one region of it, and how to tell the vacant ones.
pub(crate) struct Slots<S, K> {
    pub(crate) slots: S,
    /// The key of the first entry, and its home slot.
    first: (K, usize),
    /// A probe wraps around within a region, which has `mask + 1` slots.
    mask: usize,
}

impl<K: Hash + Eq + Clone, V, S: std::ops::Deref<Target = [(K, V)]>> Slots<S, K> {
    #[inline(always)]
    fn is_vacant(&self, at: usize, held: &K) -> bool {
        (*held == self.first.0) & (at != self.first.1)
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        at & !self.mask | (at + 1) & self.mask
    }

    /// The key's slot, or else the vacant one where it belongs, searching from `at`.
    #[inline(always)]
    fn seek(&self, mut at: usize, key: &K) -> Result<usize, usize> {
        loop {
            match &self.slots[at].0 {
                held if held == key => return Ok(at),
                held if self.is_vacant(at, held) => return Err(at),
                _ => at = self.after(at),
            }
        }
    }

    /// What [`Self::seek`] gives for each item, found in branch-free passes.
    #[inline(always)]
    fn seek_all<'l, X>(
        &self,
        items: &[(K, X)],
        lookup: &'l mut Lookup,
        home: impl Fn(u64) -> usize,
    ) -> Sought<'l> {
        let (slots, (places, list)) = (&*self.slots, lookup.places(items.len()));
        // A copy, so that the loops keep it in registers.
        let table = Slots { slots, first: self.first.clone(), mask: self.mask };
        for (place, (key, _)) in places.iter_mut().zip(items) {
            *place = home(hash(key)) as u32;
            prefetch(slots.as_ptr().wrapping_add(*place as usize));
        }
        let look = |place: &mut u32, key: &K| {
            let (at, held) = (*place as usize, &slots[*place as usize].0);
            let (is_found, next) = (held == key, table.after(at));
            let goes_on = !is_found & !table.is_vacant(at, held);
            *place =
                select_unpredictable(goes_on, next as u32, *place | (u32::from(is_found) * FOUND));
            usize::from(goes_on)
        };
        let mut waiting = 0;
        for (item, (place, (key, _))) in (0..).zip(places.iter_mut().zip(items)) {
            list[waiting] = item;
            waiting += look(place, key);
        }
        while waiting > 0 {
            for &item in &list[..waiting] {
                prefetch(slots.as_ptr().wrapping_add(places[item as usize] as usize));
            }
            for turn in 0..std::mem::take(&mut waiting) {
                let item = list[turn];
                list[waiting] = item;
                waiting += look(&mut places[item as usize], &items[item as usize].0);
            }
        }
        Sought { places, list }
    }
}

/// Marks a place that holds the item's key. Any other is the vacant slot where it belongs.
const FOUND: u32 = 1 << 31;

struct Sought<'l> {
    places: &'l [u32],
    list: &'l mut [u32],
}

impl Sought<'_> {
    /// Lists the items that were found, or the others, and gives how many there are.
    #[inline(always)]
    fn list(&mut self, wants_found: bool) -> usize {
        let mut len = 0;
        for (item, &place) in (0..).zip(self.places) {
            self.list[len] = item;
            len += usize::from((place >= FOUND) == wants_found);
        }
        len
    }

    /// The item at this point of the list, and its slot.
    #[inline(always)]
    fn get(&self, listed: usize) -> (usize, usize) {
        let item = self.list[listed] as usize;
        (item, (self.places[item] & !FOUND) as usize)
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
        let (slots, homes) = (&mut table.slots[..], lookup.places(items.len()).0);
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
            let likely = select_unpredictable(table.slots[next].0 == *key, next, home);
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

/// A table that is built once, a region at a time, for a join to share.
pub(crate) struct Fixed<K, V> {
    table: Slots<Vec<(K, V)>, K>,
    regions: usize,
}

impl<K: Hash + Eq + Clone, V: Clone> Fixed<K, V> {
    /// `slots` are `regions` equal runs, each a power of two long, of copies of one entry.
    pub(crate) fn new(slots: Vec<(K, V)>, regions: usize) -> Self {
        let (first, mask) = (slots[0].0.clone(), slots.len() / regions - 1);
        let mut fixed = Self { table: Slots { slots, first: (first, 0), mask }, regions };
        fixed.table.first.1 = fixed.home(hash(&fixed.table.first.0));
        fixed
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (spread(hash, self.regions) * (self.table.mask + 1)) | hash as usize & self.table.mask
    }

    /// Region `i` takes the keys for which `spread(hash, regions)` is `i`: fewer than it has slots.
    pub(crate) fn regions(&mut self) -> impl Iterator<Item = Slots<&mut [(K, V)], K>> {
        let Slots { ref mut slots, first: (ref key, home), mask } = self.table;
        (0..).step_by(mask + 1).zip(slots.chunks_mut(mask + 1)).map(move |(start, slots)| Slots {
            slots,
            first: (key.clone(), home.wrapping_sub(start)),
            mask,
        })
    }

    /// The items that have a match, or those that have none, each with the value in its slot.
    #[inline(always)]
    pub(crate) fn select<'s, X>(
        &'s self,
        items: &'s [(K, X)],
        lookup: &'s mut Lookup,
        wants_found: bool,
    ) -> impl ExactSizeIterator<Item = (&'s (K, X), &'s V)> {
        let mut sought = self.table.seek_all(items, lookup, |hash| self.home(hash));
        let slots = &self.table.slots[..];
        (0..sought.list(wants_found)).map(move |listed| {
            let (item, at) = sought.get(listed);
            (&items[item], &slots[at].1)
        })
    }

    /// Each item's match, for items that must be moved in turn.
    #[inline(always)]
    pub(crate) fn find_all<'s, X>(
        &'s self,
        items: &[(K, X)],
        lookup: &'s mut Lookup,
    ) -> impl Iterator<Item = Option<&'s V>> + use<'s, K, V, X> {
        let places = self.table.seek_all(items, lookup, |hash| self.home(hash)).places;
        places
            .iter()
            .map(|&place| (place >= FOUND).then(|| &self.table.slots[(place & !FOUND) as usize].1))
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Slots<&mut [(K, V)], K> {
    /// Loads the region in order, which is much quicker than the misses of random inserts.
    pub(crate) fn warm(&self) {
        let per_line = (64 / size_of::<(K, V)>().max(1)).max(1);
        self.slots.iter().step_by(per_line).for_each(|slot| prefetch(slot));
    }

    /// Adds the entries whose keys are new, and gives how many were not.
    pub(crate) fn add_all(&mut self, entries: &[(K, V)]) -> usize {
        let mut repeats = 0;
        for entry in entries {
            match self.seek(hash(&entry.0) as usize & self.mask, &entry.0) {
                Ok(_) => repeats += 1,
                Err(at) => self.slots[at] = entry.clone(),
            }
        }
        repeats
    }
}
