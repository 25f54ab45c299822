//! The stored side of a join: each key's values, in the order they came.

use std::hash::Hash;

use super::lookup::Lookup;
use super::table::Table;

/// A key's first value is in its entry, so a side with unique keys needs nothing else.
pub(crate) struct Matches<K, W> {
    pub(crate) table: Table<K, W>,
    /// Further values with their entries' numbers. Sorted by number once sealed.
    further: Vec<(u32, W)>,
    /// Where each entry's further values start. Empty if there are none.
    starts: Vec<u32>,
}

impl<K, W> Default for Matches<K, W> {
    fn default() -> Self {
        Self { table: Table::default(), further: Vec::new(), starts: Vec::new() }
    }
}

impl<K: Hash + Eq, W> Matches<K, W> {
    #[inline(never)]
    pub(crate) fn add_all(
        &mut self,
        rows: &mut Vec<(K, W)>,
        lookup: &mut Lookup,
        keeps_repeats: bool,
    ) where
        K: Clone,
        W: Clone,
    {
        self.table.add_all(
            rows,
            lookup,
            |value| value,
            |_, number, value| {
                if keeps_repeats {
                    self.further.push((number as u32, value));
                }
            },
        );
    }

    /// Call this between adding and looking up.
    pub(crate) fn seal(&mut self) {
        if self.is_unique() {
            return;
        }
        self.starts.resize(self.table.len() + 1, 0);
        self.further.iter().for_each(|(number, _)| self.starts[*number as usize + 1] += 1);
        // Each start serves as a cursor, and ends up as the start of the next entry.
        self.starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let mut sorted: Vec<_> = self.further.iter().map(|_| None).collect();
        for row in self.further.drain(..) {
            let cursor = &mut self.starts[row.0 as usize + 1];
            sorted[*cursor as usize] = Some(row);
            *cursor += 1;
        }
        self.further.extend(sorted.into_iter().flatten());
    }

    #[inline(always)]
    pub(crate) fn is_unique(&self) -> bool {
        self.further.is_empty()
    }

    /// The values of an entry's key: all but the last, and the last.
    #[inline(always)]
    pub(crate) fn values(&self, number: usize) -> (impl ExactSizeIterator<Item = &W>, &W) {
        let first = &self.table.entries()[number].1;
        let further = match self.starts.get(number..number + 2) {
            Some(&[start, end]) => &self.further[start as usize..end as usize],
            _ => &[],
        };
        let last = further.last().map_or(first, |row| &row.1);
        let mut earlier = first;
        (further.iter().map(move |row| std::mem::replace(&mut earlier, &row.1)), last)
    }

    pub(crate) fn clear(&mut self) {
        self.table.drain();
        self.further.clear();
        self.starts.clear();
    }
}
