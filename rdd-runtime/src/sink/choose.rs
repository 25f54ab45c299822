//! The actions that keep a few items: `top`, `take_ordered`, `min`, `max`, their kin, and `take_sample`.

use std::sync::Arc;

use super::partials::{compacted_partials, merging};
use crate::arrange::arrange;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::lanes::Lanes;
use crate::exec::layout::{Layout, Position};
use crate::exec::sink::{Sink, Slot};
use crate::exec::task::Pace;
use crate::kernel::best::Best;
use crate::record::bounds::Data;
use crate::record::order::{ByKey, Order, Rank, Ranking};
use crate::record::shape::{Own, Shaped};

pub struct Choosing<T, F> {
    best: Best<T>,
    ranking: Arc<ByKey<F>>,
}

impl<T, F: Fn(&T, Option<&T>) -> Rank + Send + Sync> Choosing<T, F> {
    /// For a ranking by a key, which is a function of the owned item.
    #[inline(always)]
    pub fn push<Item, S: Own<Item, Owned = T>>(&mut self, item: Shaped<Item, S>) {
        let item = item.own();
        if self.best.cutoff().is_none_or(|cutoff| self.ranking.compare(&item, cutoff).is_lt()) {
            self.admit(item);
        }
    }

    /// For the items' own order, in which only an item that may be kept is copied.
    #[inline(always)]
    pub fn push_if_less<Item, S: Own<Item, Owned = T> + Order<Item>>(
        &mut self,
        item: Shaped<Item, S>,
    ) {
        if self.best.cutoff().is_none_or(|cutoff| S::cmp_owned(&item.0, cutoff).is_lt()) {
            self.admit(item.own());
        }
    }

    #[inline(always)]
    pub fn push_if_greater<Item, S: Own<Item, Owned = T> + Order<Item>>(
        &mut self,
        item: Shaped<Item, S>,
    ) {
        if self.best.cutoff().is_none_or(|cutoff| S::cmp_owned(&item.0, cutoff).is_gt()) {
            self.admit(item.own());
        }
    }

    #[inline(always)]
    fn admit(&mut self, item: T) {
        std::hint::cold_path();
        let ranking = &*self.ranking;
        self.best.admit(item, move |a, b| ranking.compare(a, b));
    }
}

impl<T, F> Lanes for Choosing<T, F> {
    const BRANCHES: bool = true;

    #[inline(always)]
    fn lift(&mut self) -> Self {
        Self { best: self.best.take(), ranking: Arc::clone(&self.ranking) }
    }

    #[inline(always)]
    fn settle(&mut self, lifted: Self) {
        self.best = lifted.best;
    }
}

impl<'a, T: 'a, F: Fn(&T, Option<&T>) -> Rank + Send + Sync + 'a> Slot<Choosing<T, F>> {
    /// The first `count` items in the order of `rank`, or in its reverse.
    pub fn best(
        self,
        job: &'a Job,
        input: &Layout,
        count: usize,
        rank: F,
        ascending: bool,
    ) -> Result<Sink<'a, Choosing<T, F>, Vec<T>>>
    where
        T: Data,
    {
        let ranking = Arc::new(ByKey { rank, ascending });
        let (shared, for_pruning) = (Arc::clone(&ranking), Arc::clone(&ranking));
        Ok(compacted_partials(
            job,
            input,
            Pace::Coarse,
            move |_| Choosing { best: Best::new(count), ranking: Arc::clone(&shared) },
            |Choosing { best, ranking }| best.into_sorted(|a, b| ranking.compare(a, b)),
            move |runs| prune(runs, count, &*for_pruning),
            move |parts| {
                let mut all: Vec<T> = parts.flatten().collect();
                ranking.sort(&mut all);
                all.truncate(count);
                Ok(all)
            },
        ))
    }

    pub fn best_one(
        self,
        job: &'a Job,
        input: &Layout,
        rank: F,
        ascending: bool,
    ) -> Result<Sink<'a, Choosing<T, F>, Option<T>>>
    where
        T: Data,
    {
        Ok(self.best(job, input, 1, rank, ascending)?.then(|mut best| Ok(best.pop())))
    }
}

/// Cuts sorted runs down to the items that are among the first `count` of them all.
fn prune<T>(runs: &mut Vec<(Position, Vec<T>)>, count: usize, ranking: &impl Ranking<T>) {
    runs.retain(|(_, run)| !run.is_empty());
    if runs.iter().map(|(_, run)| run.len()).sum::<usize>() / 2 <= count {
        return;
    }
    arrange(runs, |(position, _)| position.numbers());
    let numbered = runs.iter().enumerate();
    let mut all: Vec<_> =
        numbered.flat_map(|(at, (_, run))| run.iter().map(move |item| (at, item))).collect();
    all.sort_by(|a, b| ranking.compare(a.1, b.1));
    let mut kept = vec![0; runs.len()];
    all[..count].iter().for_each(|&(at, _)| kept[at] += 1);
    for ((_, run), kept) in runs.iter_mut().zip(kept) {
        run.truncate(kept);
        run.shrink_to_fit();
    }
}

/// Gives each item a random lot, and keeps those with the lowest.
pub struct Drawing<T> {
    best: Best<(u64, T)>,
    seen: u64,
    rng: fastrand::Rng,
}

fn by_lot<T>(a: &(u64, T), b: &(u64, T)) -> std::cmp::Ordering {
    a.0.cmp(&b.0)
}

impl<T> Drawing<T> {
    #[inline(always)]
    pub fn push<Item, S: Own<Item, Owned = T>>(&mut self, item: Shaped<Item, S>) {
        self.seen += 1;
        let lot = self.rng.u64(..);
        if self.best.cutoff().is_none_or(|cutoff| lot < cutoff.0) {
            self.best.admit((lot, item.own()), by_lot);
        }
    }
}

impl<'a, T: 'a> Slot<Drawing<T>> {
    pub fn take_sample(
        self,
        job: &'a Job,
        input: &Layout,
        count: usize,
        seed: u64,
        with_replacement: bool,
    ) -> Result<Sink<'a, Drawing<T>, Vec<T>>>
    where
        T: Data,
    {
        if with_replacement
            && count.saturating_mul(size_of::<T>().max(8)) > job.budget().largest_whole()
        {
            return Err(Error::argument(format_args!(
                "a `take_sample` of {count} items is past the memory limit"
            )));
        }
        let pool = move |(seen, mut lots): (u64, Vec<_>), (more, others): (u64, Vec<_>)| {
            lots.extend(others);
            lots.sort_by(by_lot);
            lots.truncate(count);
            (seen + more, lots)
        };
        Ok(compacted_partials(
            job,
            input,
            Pace::Coarse,
            move |position| Drawing {
                best: Best::new(count),
                seen: 0,
                rng: fastrand::Rng::with_seed(position.seed(seed)),
            },
            |drawing| (drawing.seen, drawing.best.into_sorted(by_lot)),
            merging(pool),
            move |parts| {
                let (seen, lots) = parts.reduce(pool).unwrap_or_default();
                let distinct = lots.into_iter().map(|(_, item)| item).collect();
                Ok(if with_replacement { replace(distinct, seen, count, seed) } else { distinct })
            },
        ))
    }
}

/// Turns a sample without replacement into one with: a draw repeats an earlier item as often as a
/// draw from all `total` would, and otherwise takes the next new one.
fn replace<T: Clone>(distinct: Vec<T>, total: u64, count: usize, seed: u64) -> Vec<T> {
    let (mut rng, mut used) = (fastrand::Rng::with_seed(seed), 0);
    let draw = |_| {
        let place = rng.u64(..total).min(used);
        used += u64::from(place == used);
        distinct[place as usize].clone()
    };
    (0..if total == 0 { 0 } else { count }).map(draw).collect()
}
