//! A flat table that is built once, a region at a time, for a join to share.
//!
//! A key's home is the first slot of a cache line, so nearly every lookup needs that line alone.

use std::hash::Hash;
use std::hint::{black_box, select_unpredictable};

use super::flat::Slots;
use crate::memory::hints::{CACHE_LINE, prefetch};
use crate::record::hash::{hash, spread};

/// How many items before its turn a key's line is asked for.
const AHEAD: usize = 32;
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
        let ask = |(key, _): &(K, X)| {
            let home = self.home(key);
            let line = slots.as_ptr().wrapping_add(home);
            prefetch(line);
            if !size_of::<(K, V)>().is_power_of_two() {
                prefetch(line.wrapping_add(line_of::<K, V>()).wrapping_byte_sub(1));
            }
            home
        };
        let mut homes: [usize; AHEAD] = std::array::from_fn(|at| items.get(at).map_or(0, ask));
        for (turn, item) in items.iter().enumerate() {
            let home = homes[turn % AHEAD];
            if let Some(later) = items.get(turn + AHEAD) {
                homes[turn % AHEAD] = ask(later);
            }
            let line = &slots[home..][..line_of::<K, V>()];
            let last = line.len() - 1;
            let mut held = &line[last];
            let has_room = table.is_vacant(home + last, &held.0);
            for slot in &line[..last] {
                held = select_unpredictable(slot.0 == item.0, slot, held);
            }
            let mut is_found = held.0 == item.0;
            // The fence keeps this one branch.
            if !black_box(is_found | has_room) {
                std::hint::cold_path();
                if let Ok(at) = table.seek(home + last, &item.0) {
                    (is_found, held) = (true, &slots[at]);
                }
            }
            each(item, is_found, &held.1);
        }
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
        for (region, keys) in [(4, 1), (4, 3), (64, 20), (64, 63), (1024, 900)] {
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
