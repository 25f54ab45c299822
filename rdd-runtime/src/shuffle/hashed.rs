//! Brings equal keys together in buckets that a table can hold.

use super::bucket::{HEAVIEST_BUCKET, redeal};
use super::dealt::{Bucket, Grid};
use super::exchange::{Cursor, Dealing, Exchange, deal_checked};
use crate::error::{Error, Result};
use crate::exec::boundary::Boundary;
use crate::exec::flow::Part;
use crate::exec::job::Job;
use crate::exec::scheme::Scheme;
use crate::memory::packer::Packer;
use crate::memory::piece::total_weight;
use crate::memory::scatter::Scatter;
use crate::record::bounds::Data;
use crate::record::hash::{hash, remix, spread};
use crate::record::key::Stored;

/// The grid for a boundary whose widest records have this size.
pub(super) fn grid_for<K>(boundary: &Boundary<K>, record_bytes: usize) -> Grid {
    Grid::for_bytes(
        boundary.output.count,
        boundary.output.rows.saturating_mul(record_bytes.max(16) as u64),
    )
}

/// Whether a key's bucket is `spread(hash, buckets)`.
pub(super) fn is_by_hash<K>(boundary: &Boundary<K>) -> bool {
    matches!(boundary.output.scheme, None | Some(Scheme::Hash(_)))
}

/// Deals one input of a boundary by key. Input that is already in place keeps its partition.
pub(super) fn by_key<'a, Q: Stored + 'a, V: Data + 'a>(
    job: &'a Job,
    boundary: &Boundary<Q::Key>,
    side: usize,
    grid: Grid,
) -> Result<Dealing<'a, (Q, V)>> {
    let input = &boundary.inputs[side];
    let scheme = boundary.output.scheme.as_ref();
    if input.is_placed_by(scheme) {
        return Ok(within_partitions(job, grid, is_by_hash(boundary)).sink(input));
    }
    let exchange = match scheme {
        Some(Scheme::Custom(custom)) => {
            let mismatch = || Error::argument("the partitioner is for another type of key");
            let place = custom.for_keys::<Q::Key>().ok_or_else(mismatch)?;
            keyed(job, grid, move |items, scatter, _| {
                deal_checked(items, scatter, grid, |(key, _): &(Q, V)| {
                    (key.view(&place), spread(remix(hash(key), 1), grid.per_partition))
                })
            })
        }
        _ => across_partitions(job, grid),
    };
    Ok(exchange.sink(input))
}

fn keyed<'a, Q: Stored + 'a, V: Data + 'a>(
    job: &'a Job,
    grid: Grid,
    route: impl Fn(&mut Vec<(Q, V)>, &mut Scatter<(Q, V)>, &Cursor) -> Result<()> + Send + Sync + 'a,
) -> Exchange<'a, (Q, V)> {
    Exchange { packer: Packer::of_keys(), ..Exchange::new(job, grid, route) }
}

pub(super) fn across_partitions<'a, Q: Stored + 'a, V: Data + 'a>(
    job: &'a Job,
    grid: Grid,
) -> Exchange<'a, (Q, V)> {
    keyed(job, grid, move |items, scatter, _| {
        let buckets = grid.buckets();
        scatter.extend(items.drain(..).map(|item: (Q, V)| (spread(hash(&item.0), buckets), item)));
        Ok(())
    })
}

/// `is_by_hash` picks the bucket that [`across_partitions`] would, so that two sides meet.
pub(super) fn within_partitions<'a, Q: Stored + 'a, V: Data + 'a>(
    job: &'a Job,
    grid: Grid,
    is_by_hash: bool,
) -> Exchange<'a, (Q, V)> {
    let exchange = keyed(job, grid, move |items, scatter, _| {
        let bucket = |hash| match is_by_hash {
            true => spread(hash, grid.buckets()) & (grid.per_partition - 1),
            false => spread(remix(hash, 1), grid.per_partition),
        };
        scatter.extend(items.drain(..).map(|item: (Q, V)| (bucket(hash(&item.0)), item)));
        Ok(())
    });
    Exchange { stays: true, ..exchange }
}

/// The same keys' records from two inputs. An operator with one input leaves `left` empty.
pub(super) struct Cell<Q, V, W> {
    pub(super) left: Bucket<(Q, V)>,
    pub(super) right: Bucket<(Q, W)>,
}

impl<Q, W> From<Bucket<(Q, W)>> for Cell<Q, (), W> {
    fn from(right: Bucket<(Q, W)>) -> Self {
        Self { left: Vec::new(), right }
    }
}

impl<Q, V, W> Part for Cell<Q, V, W> {
    fn records(&self) -> usize {
        self.left.records() + self.right.records()
    }
}

/// Which records of a cell its operator keeps in memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Held {
    Right,
    Both,
}

impl<Q: Stored, V: Data, W: Data> Cell<Q, V, W> {
    pub(super) fn pair_up(
        grid: Grid,
        left: Vec<Bucket<(Q, V)>>,
        right: Vec<Bucket<(Q, W)>>,
    ) -> impl Iterator<Item = (usize, Self)> {
        let cells = left.into_iter().zip(right).map(|(left, right)| Self { left, right });
        grid.occupied(cells, |cell| cell.left.is_empty() && cell.right.is_empty())
    }

    pub(super) fn weight(&self, held: Held) -> usize {
        total_weight(&self.right) + if held == Held::Both { total_weight(&self.left) } else { 0 }
    }

    /// Calls `each` with parts of this cell that are light enough to hold, or have only one hash.
    pub(super) fn refine(
        self,
        job: &Job,
        held: Held,
        each: &mut dyn FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        // Rounds 0 and 1 of `remix` are spent on the grid.
        let mut waiting = vec![(self, 2)];
        while let Some((cell, round)) = waiting.pop() {
            let weight = cell.weight(held);
            if weight <= HEAVIEST_BUCKET || round > 12 || cell.has_one_hash(held)? {
                each(cell)?;
                continue;
            }
            let parts = (weight >> 19).min(256);
            let (left, right) =
                (split(job, cell.left, parts, round)?, split(job, cell.right, parts, round)?);
            waiting.extend(
                left.into_iter().zip(right).map(|(left, right)| (Self { left, right }, round + 1)),
            );
        }
        Ok(())
    }

    fn has_one_hash(&self, held: Held) -> Result<bool> {
        fn all_have<Q: Stored, X: Data>(
            bucket: &Bucket<(Q, X)>,
            first: &mut Option<u64>,
        ) -> Result<bool> {
            for piece in bucket {
                let is_same =
                    |(key, _): &(Q, X)| *first.get_or_insert_with(|| hash(key)) == hash(key);
                if !piece.read(|items| Ok(items.iter().all(is_same)))? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
        let mut first = None;
        Ok(all_have(&self.right, &mut first)?
            && (held == Held::Right || all_have(&self.left, &mut first)?))
    }
}

fn split<Q: Stored, X: Data>(
    job: &Job,
    bucket: Bucket<(Q, X)>,
    parts: usize,
    round: u32,
) -> Result<Vec<Bucket<(Q, X)>>> {
    redeal(job, bucket, parts, |(key, _)| spread(remix(hash(key), round), parts))
}
