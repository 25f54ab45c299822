//! The partitions that a program can see, worked out for every operator before any stage runs.
//!
//! `union` and `coalesce` move no items. They only change which partition, and which place in it,
//! each source partition stands for.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::scheme::Scheme;
use super::task::Task;
use crate::error::{Error, Result};
use crate::record::hash::hash;

const MOST_PARTITIONS: usize = 1 << 20;

/// Refuses a partition count that is zero or past the limit. `what` names the argument.
pub(crate) fn checked_count(what: &str, count: usize) -> Result<usize> {
    if (1..=MOST_PARTITIONS).contains(&count) {
        return Ok(count);
    }
    Err(Error::argument(format_args!("{what} must be from 1 to {MOST_PARTITIONS}, not {count}")))
}

#[derive(Clone)]
pub struct Layout {
    pub(crate) count: usize,
    /// A guess from the sources' sizes. It picks bucket counts and the side of a join to store.
    pub(crate) rows: u64,
    pub(crate) scheme: Option<Scheme>,
    /// Whether keys really are where `scheme` says. A join that nothing observes leaves them.
    pub(crate) is_placed: bool,
    /// For each port, the spot of each of its source's partitions. `None` if they are unmoved.
    spots: Option<Arc<Vec<Vec<Spot>>>>,
}

#[derive(Clone, Copy)]
struct Spot {
    partition: usize,
    /// The place among all source partitions of all ports.
    rank: usize,
}

/// Where a task's items belong in its sink's input. Positions sort in source order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) partition: usize,
    rank: usize,
    group: usize,
    /// Orders the tasks of one group, which are all on one host.
    split: usize,
    /// Orders the parts of a task that was cut up after it ran.
    part: usize,
}

impl Position {
    /// For [`arrange`](crate::arrange::arrange).
    pub(crate) fn numbers(self) -> [usize; 5] {
        [self.partition, self.rank, self.group, self.split, self.part]
    }

    pub(crate) fn next(self) -> Self {
        Self { part: self.part + 1, ..self }
    }

    /// A seed that differs between the tasks of a coarse stage, and is the same on any cluster.
    pub(crate) fn seed(self, seed: u64) -> u64 {
        hash(&(seed, self.rank, self.group))
    }
}

impl Layout {
    pub(crate) fn new(count: usize, rows: u64) -> Self {
        Self { count, rows, scheme: None, is_placed: true, spots: None }
    }

    pub(crate) fn position(&self, port: usize, task: &Task<'_>) -> Position {
        let source = task.first.partition;
        let Spot { partition, rank } = match &self.spots {
            Some(spots) => spots[port][source],
            None => Spot { partition: source, rank: source },
        };
        Position { partition, rank, group: task.first.group, split: task.splits.start, part: 0 }
    }

    /// The same partitions, once the items have been stored in them.
    pub(crate) fn settled(&self) -> Self {
        Self { spots: None, ..self.clone() }
    }

    pub(crate) fn is_placed_by(&self, scheme: Option<&Scheme>) -> bool {
        self.is_placed && scheme.is_some() && self.scheme.as_ref() == scheme
    }

    fn spots(&self) -> Vec<Vec<Spot>> {
        let unmoved = || vec![(0..self.count).map(|at| Spot { partition: at, rank: at }).collect()];
        self.spots.as_deref().cloned().unwrap_or_else(unmoved)
    }

    /// After an operator that may change keys.
    pub fn unkeyed(&self) -> Self {
        Self { scheme: None, ..self.clone() }
    }

    /// After an operator that may give several items for one.
    pub fn expanded(&self) -> Self {
        Self { rows: self.rows.saturating_mul(4), ..self.clone() }
    }

    pub fn coalesce(&self, partitions: usize) -> Result<Self> {
        let count = checked_count("the partitions of `coalesce`", partitions.min(self.count))?;
        let mut spots = self.spots();
        for spot in spots.iter_mut().flatten() {
            // The `i` whose parents, `i * p / n .. (i + 1) * p / n`, hold this one.
            spot.partition =
                (((spot.partition as u64 + 1) * count as u64 - 1) / self.count as u64) as usize;
        }
        Ok(Self { spots: Some(Arc::new(spots)), ..Self::new(count, self.rows) })
    }

    pub fn union(&self, right: &Self) -> Result<Self> {
        let scheme = self.scheme.clone().filter(|_| self.scheme == right.scheme);
        let offset = if scheme.is_some() { 0 } else { self.count };
        let count = offset + right.count;
        if count > MOST_PARTITIONS {
            return Err(Error::argument(format_args!(
                "a `union` would have {count} partitions, past the limit of {MOST_PARTITIONS}; in a \
                 loop each round adds to the count, so give the shuffle after it `partitions = n`"
            )));
        }
        let (mut spots, mut right_spots) = (self.spots(), right.spots());
        let left_ranks = spots.iter().map(Vec::len).sum::<usize>();
        for spot in right_spots.iter_mut().flatten() {
            *spot = Spot { partition: spot.partition + offset, rank: spot.rank + left_ranks };
        }
        spots.append(&mut right_spots);
        let mut in_order: Vec<&mut Spot> = spots.iter_mut().flatten().collect();
        in_order.sort_by_key(|spot| (spot.partition, spot.rank));
        in_order.into_iter().enumerate().for_each(|(rank, spot)| spot.rank = rank);
        let (rows, is_placed) =
            (self.rows.saturating_add(right.rows), self.is_placed && right.is_placed);
        Ok(Self { count, rows, scheme, is_placed, spots: Some(Arc::new(spots)) })
    }
}
