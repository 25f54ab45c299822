//! A flat table that is built once, a region at a time, for a join to share.
//!
//! A key's home is the first slot of a cache line, so nearly every lookup needs that line alone.

use std::hash::Hash;
use std::hint::select_unpredictable;

use super::flat::Slots;
use crate::memory::hints::{CACHE_LINE, prefetch};
use crate::record::hash::{hash, spread};

/// How many items take each step of a lookup together.
const BLOCK: usize = 32;
/// The most bytes in a table that stays in the cache, where a step of its own only costs time.
const SMALL_TABLE: usize = 512 << 10;
/// Marks the last slot of a full line that lacks the key.
const GOES_ON: usize = 1 << (usize::BITS - 1);
/// The fewest slots in a region: the most that a line is taken to have.
pub(crate) const SMALLEST_REGION: usize = 4;

pub(crate) struct Fixed<K, V> {
    table: Slots<Vec<(K, V)>, K>,
    regions: usize,
    /// The slots before the first that starts a line.
    skipped: usize,
}

/// Region `i` takes the keys for which `spread(hash, regions)` is `i`: fewer than it has slots.
pub(crate) struct Region<'a, K, V>(Slots<&'a mut [(K, V)], K>);

const fn line_of<K, V>() -> usize {
    if size_of::<(K, V)>() <= CACHE_LINE / SMALLEST_REGION { SMALLEST_REGION } else { 2 }
}

#[inline(always)]
fn home_in_region<K, V>(hash: u64, mask: usize) -> usize {
    hash as usize & mask & !(line_of::<K, V>() - 1)
}

impl<K: Hash + Eq + Clone, V: Clone> Fixed<K, V> {
    /// `slots` are copies of one entry: `regions` equal runs, each a power of two long, and
    /// [`SMALLEST_REGION`] to spare.
    pub(crate) fn new(slots: Vec<(K, V)>, regions: usize) -> Self {
        let (first, mask) = (slots[0].0.clone(), (slots.len() - SMALLEST_REGION) / regions - 1);
        let to_line = slots.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        let skipped = to_line / size_of::<(K, V)>().max(1) % SMALLEST_REGION;
        let mut fixed = Self { table: Slots { slots, first: (first, 0), mask }, regions, skipped };
        fixed.table.first.1 = fixed.home(&fixed.table.first.0);
        fixed
    }

    #[inline(always)]
    fn home(&self, key: &K) -> usize {
        let (hash, mask) = (hash(key), self.table.mask);
        spread(hash, self.regions) * (mask + 1) + home_in_region::<K, V>(hash, mask)
    }

    pub(crate) fn regions(&mut self) -> impl Iterator<Item = Region<'_, K, V>> {
        let Slots { ref mut slots, first: (ref key, home), mask } = self.table;
        let regions = slots[self.skipped..].chunks_mut(mask + 1).take(self.regions);
        (0..).step_by(mask + 1).zip(regions).map(move |(start, slots)| {
            Region(Slots { slots, first: (key.clone(), home.wrapping_sub(start)), mask })
        })
    }

    pub(crate) fn any_value(&self) -> &V {
        &self.table.slots[0].1
    }

    /// Calls `each` with every item, whether it has a match, and a value: the match's, or any.
    #[inline(always)]
    pub(crate) fn match_all<'s, X>(
        &'s self,
        items: &[(K, X)],
        mut each: impl FnMut(&(K, X), bool, &'s V),
    ) {
        let slots = &self.table.slots[self.skipped..];
        // A copy, so that the loop keeps it in registers.
        let table = Slots { slots, first: self.table.first.clone(), mask: self.table.mask };
        // Three blocks are under way, so that a line, and then the one after it, has time to come.
        let mut places = [[0; BLOCK]; 3];
        let stays_cached = size_of_val(slots) <= SMALL_TABLE;
        let block = |at: usize| items.chunks(BLOCK).nth(at).unwrap_or_default();
        for turn in 0..items.len().div_ceil(BLOCK) + 2 {
            for ((key, _), place) in block(turn).iter().zip(&mut places[turn % 3]) {
                *place = self.home(key);
                let line = slots.as_ptr().wrapping_add(*place);
                prefetch(line);
                if !size_of::<(K, V)>().is_power_of_two() {
                    prefetch(line.wrapping_add(line_of::<K, V>()).wrapping_byte_sub(1));
                }
            }
            for (item, place) in block(turn.wrapping_sub(2)).iter().zip(&places[(turn + 1) % 3]) {
                let place = if stays_cached { table.search_line(*place, &item.0) } else { *place };
                let (key, value) = &slots[table.settle(place, &item.0)];
                each(item, *key == item.0, value);
            }
            let arrived = if stays_cached { &[] } else { block(turn.wrapping_sub(1)) };
            for ((key, _), place) in arrived.iter().zip(&mut places[(turn + 2) % 3]) {
                *place = table.search_line(*place, key);
                let next = (*place & !GOES_ON) + usize::from(*place >= GOES_ON);
                prefetch(slots.as_ptr().wrapping_add(next));
            }
        }
    }
}

impl<K: Hash + Eq + Clone, V> Slots<&[(K, V)], K> {
    /// The key's slot in the line at `home`, or else the last, with [`GOES_ON`] if that is taken.
    #[inline(always)]
    fn search_line(&self, home: usize, key: &K) -> usize {
        let line = &self.slots[home..][..line_of::<K, V>()];
        let (last, last_key) = (home + line.len() - 1, &line[line.len() - 1].0);
        let mut at = last;
        for (slot, held) in (home..last).zip(line) {
            at = select_unpredictable(held.0 == *key, slot, at);
        }
        let ends_here = (at != last) | (last_key == key) | self.is_vacant(last, last_key);
        select_unpredictable(ends_here, at, last | GOES_ON)
    }

    /// Ends a search: gives the key's slot, if it has one, and otherwise any.
    #[inline(always)]
    fn settle(&self, place: usize, key: &K) -> usize {
        if place < GOES_ON {
            return place;
        }
        std::hint::cold_path();
        let (Ok(at) | Err(at)) = self.seek(place - GOES_ON, key);
        at
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Region<'_, K, V> {
    /// Loads the region in order, which is much quicker than the misses of random inserts.
    pub(crate) fn warm(&self) {
        let per_line = (CACHE_LINE / size_of::<(K, V)>().max(1)).max(1);
        self.0.slots.iter().step_by(per_line).for_each(|slot| prefetch(slot));
    }

    /// Adds the entries whose keys are new, and gives how many were not.
    pub(crate) fn add_all(&mut self, entries: &[(K, V)]) -> usize {
        let mut repeats = 0;
        for entry in entries {
            match self.0.seek(home_in_region::<K, V>(hash(&entry.0), self.0.mask), &entry.0) {
                Ok(_) => repeats += 1,
                Err(at) => self.0.slots[at] = entry.clone(),
            }
        }
        repeats
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<V: Copy + Eq + std::fmt::Debug>(value_of: fn(u32) -> V) {
        // From nearly empty to one slot short of full, where searches wrap around the region.
        // The last is no small table.
        for (region, keys) in [(4, 1), (4, 3), (64, 20), (64, 63), (1024, 900), (1 << 18, 200_000)]
        {
            let entries = Vec::from_iter((0..keys).map(|key| (key, value_of(key))));
            let mut fixed = Fixed::new(vec![entries[0]; region + SMALLEST_REGION], 1);
            let repeats: usize = fixed.regions().map(|mut all| all.add_all(&entries)).sum();
            assert_eq!(repeats, 1);
            let (items, mut found) = (Vec::from_iter((0..2 * keys).map(|key| (key, ()))), vec![]);
            fixed.match_all(&items, |_, is_found, value| found.push(is_found.then_some(*value)));
            let expected = (0..2 * keys).map(|key| (key < keys).then(|| value_of(key)));
            assert_eq!(found, Vec::from_iter(expected));
        }
    }

    #[test]
    fn entries_of_each_width_are_found_and_no_others() {
        check(|_| ());
        check(|key| [key; 2]);
        check(|key| [key; 3]);
        check(|key| [key; 5]);
        check(|key| [key; 7]);
    }
}
