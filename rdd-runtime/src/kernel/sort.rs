//! A stable sort for one cache-sized bucket.
//!
//! It orders one word for each item, the varying top of its prefix above its index, by two radix
//! passes. Only items that still tie are compared, and each item moves once, on its way out.

use crate::record::order::Ranking;

const DIGIT: u32 = 11;
const INDEX_BITS: u32 = 24;
/// Below this, clearing the radix counts takes longer than comparing.
const FEWEST: usize = 600;

#[derive(Default)]
pub(crate) struct Sorter {
    words: Vec<u64>,
    spare: Vec<u64>,
}

fn index_of(word: u64) -> usize {
    word as usize & ((1 << INDEX_BITS) - 1)
}

/// Apart, so that it is compiled once.
#[inline(never)]
fn sort_words(words: &mut [u64]) {
    words.sort_unstable();
}

impl Sorter {
    /// Gives the indices of `items` in sorted order, or sorts `items` itself and gives `None`.
    #[inline(never)]
    pub(crate) fn sort<T, R: Ranking<T>>(
        &mut self,
        items: &mut [T],
        ranking: &R,
    ) -> Option<impl ExactSizeIterator<Item = usize> + use<'_, T, R>> {
        let compare = |a: &T, b: &T| ranking.compare(a, b);
        let is_one_run = items.is_sorted_by(|a, b| compare(a, b).is_le())
            || items.is_sorted_by(|a, b| compare(a, b).is_gt());
        let suits_radix = !is_one_run && (FEWEST..1 << INDEX_BITS).contains(&items.len());
        let Some(width) = suits_radix.then(|| self.make_words(items, ranking)).flatten() else {
            ranking.sort(items);
            return None;
        };
        self.radix_passes();
        let is_settled = |bits| width <= bits && ranking.is_exact(&items[0]);
        if !is_settled(2 * DIGIT) {
            let by_item = |a: &u64, b: &u64| compare(&items[index_of(*a)], &items[index_of(*b)]);
            self.each_tie(|words| {
                match words {
                    [a, b] => (*a, *b) = ((*a).min(*b), (*a).max(*b)),
                    _ => sort_words(words),
                }
                if !is_settled(64 - INDEX_BITS) {
                    words
                        .chunk_by_mut(|a, b| (a ^ b) >> INDEX_BITS == 0)
                        .for_each(|tie| tie.sort_by(by_item));
                }
            });
        }
        Some(self.words.iter().map(|&word| index_of(word)))
    }

    /// Gives how many bits the prefixes span, or `None` if they are all the same.
    #[inline(always)]
    fn make_words<T>(&mut self, items: &[T], ranking: &impl Ranking<T>) -> Option<u32> {
        let (mut lowest, mut highest) = (u64::MAX, 0);
        self.words.clear();
        self.words.extend(items.iter().map(|item| {
            let prefix = ranking.prefix(item);
            (lowest, highest) = (lowest.min(prefix), highest.max(prefix));
            prefix
        }));
        if lowest == highest {
            return None;
        }
        let unused = (highest - lowest).leading_zeros();
        let mut varying = 0;
        for (index, word) in (0..).zip(&mut self.words) {
            let scaled = (*word - lowest) << unused;
            varying |= scaled;
            *word = scaled >> INDEX_BITS << INDEX_BITS | index;
        }
        Some(64 - varying.trailing_zeros())
    }

    fn radix_passes(&mut self) {
        let digit =
            |word: u64, pass: u32| (word >> (64 - (2 - pass) * DIGIT)) as usize % (1 << DIGIT);
        let mut starts = [[0u32; 1 << DIGIT]; 2];
        for &word in &self.words {
            starts[0][digit(word, 0)] += 1;
            starts[1][digit(word, 1)] += 1;
        }
        self.spare.resize(self.words.len(), 0);
        for (pass, starts) in (0..2).zip(&mut starts) {
            starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
            let out = &mut self.spare[..];
            for &word in &self.words {
                let start = &mut starts[digit(word, pass)];
                out[*start as usize] = word;
                *start += 1;
            }
            std::mem::swap(&mut self.words, &mut self.spare);
        }
    }

    /// Calls `settle` with each run of words that the radix passes did not tell apart.
    #[inline(always)]
    fn each_tie(&mut self, mut settle: impl FnMut(&mut [u64])) {
        let ties = |a: u64, b: u64| (a ^ b) >> (64 - 2 * DIGIT) == 0;
        let mut rest = &mut self.words[..];
        while let Some(start) = rest.windows(2).position(|pair| ties(pair[0], pair[1])) {
            let len = rest[start..].iter().take_while(|&&word| ties(word, rest[start])).count();
            let (run, after) = rest[start..].split_at_mut(len);
            settle(run);
            rest = after;
        }
    }
}
