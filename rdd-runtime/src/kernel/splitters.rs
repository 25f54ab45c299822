//! Finds an item's range among sampled bounds, mostly by one table lookup on its prefix.

use crate::record::order::Ranking;

pub(crate) struct Splitters<T> {
    /// Ascending. Range `i` ends with `bounds[i]`.
    bounds: Vec<T>,
    /// Those of the bounds, and one more that no prefix exceeds.
    prefixes: Vec<u64>,
    /// Whether a range only takes items equal to the bound before it. A bound that the sample
    /// repeats gets such a range, so a very common key is never sorted or held whole.
    is_single: Vec<bool>,
    is_exact: bool,
    /// For each equal step of prefixes above the first bound's, how many bounds lie below it.
    cells: Vec<u32>,
    lowest: u64,
    shift: u32,
}

impl<T> Splitters<T> {
    /// Cuts a sorted sample evenly. An empty one gives a single range.
    pub(crate) fn new(sample: &[T], ranges: usize, ranking: &impl Ranking<T>) -> Self
    where
        T: Clone,
    {
        let bound = |range: usize| sample.get((range * sample.len()).saturating_sub(1) / ranges);
        let bounds: Vec<T> = (1..ranges).filter_map(bound).cloned().collect();
        let mut prefixes: Vec<u64> = bounds.iter().map(|bound| ranking.prefix(bound)).collect();
        let repeats = bounds.windows(2).map(|pair| ranking.compare(&pair[0], &pair[1]).is_eq());
        let is_single = [false].into_iter().chain(repeats).chain([false]).collect();
        let is_exact = bounds.first().is_some_and(|bound| ranking.is_exact(bound));

        let lowest = prefixes.first().copied().unwrap_or(0);
        let span = prefixes.last().map_or(0, |last| last.saturating_sub(lowest));
        let cell_bits = (8 * ranges).next_power_of_two().ilog2().min(14);
        let shift = (64 - span.leading_zeros()).saturating_sub(cell_bits);
        let mut cells = vec![0; (span >> shift) as usize + 2];
        for prefix in &prefixes {
            cells[(prefix.saturating_sub(lowest).min(span) >> shift) as usize + 1] += 1;
        }
        (1..cells.len()).for_each(|cell| cells[cell] += cells[cell - 1]);
        prefixes.push(u64::MAX);
        Self { bounds, prefixes, is_single, is_exact, cells, lowest, shift }
    }

    pub(crate) fn is_single(&self, range: usize) -> bool {
        self.is_single.get(range) == Some(&true)
    }

    #[inline(always)]
    pub(crate) fn range_of(&self, item: &T, ranking: &impl Ranking<T>) -> usize {
        let prefix = ranking.prefix(item);
        let cell =
            (prefix.saturating_sub(self.lowest) >> self.shift).min(self.cells.len() as u64 - 2);
        let (first, end) =
            (self.cells[cell as usize] as usize, self.cells[cell as usize + 1] as usize);
        let range = if end - first <= 1 {
            first + usize::from(self.prefixes[first] < prefix)
        } else {
            first + self.prefixes[first..end].partition_point(|bound| *bound < prefix)
        };
        if self.prefixes[range] == prefix {
            self.break_tie(item, range, end, ranking)
        } else {
            range
        }
    }

    /// The bounds from `first` on may have the item's prefix, and those from `end` on do not.
    #[inline(always)]
    fn break_tie(&self, item: &T, first: usize, end: usize, ranking: &impl Ranking<T>) -> usize {
        if self.is_exact {
            return first + usize::from(self.is_single(first + 1));
        }
        let candidates = self.bounds.get(first..end).unwrap_or_default();
        let range =
            first + candidates.partition_point(|bound| ranking.compare(bound, item).is_lt());
        range
            + usize::from(
                self.is_single(range + 1) && ranking.compare(&self.bounds[range], item).is_eq(),
            )
    }
}
