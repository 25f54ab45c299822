//! One side of a join, whole, as a table that the other side streams through.

use std::mem::needs_drop;

use super::dealt::{Bucket, Grid};
use super::join_kind::{Kind, OnMatch, probe, put};
use crate::error::Result;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::source::Split;
use crate::kernel::fixed::{Fixed, SMALLEST_REGION};
use crate::kernel::flat;
use crate::kernel::lookup::Lookup;
use crate::kernel::matches::Matches;
use crate::memory::budget::{Reservation, WORKING_SET};
use crate::memory::chunk;
use crate::memory::piece::{total_len, total_weight};
use crate::record::bounds::Data;
use crate::record::key::Stored;

pub(super) struct SharedTable<Q, W> {
    form: Form<Q, W>,
    _reservation: Reservation,
}

/// Both are built a region at a time, in parallel. The rows that they give are the same.
enum Form<Q, W> {
    Flat(Fixed<Q, W>),
    Dense(Vec<Matches<Q, W>>),
}

impl<'a, Q: Stored + 'a, W: Data + 'a> SharedTable<Q, W> {
    pub(super) fn build<V, J: Kind<Q::Key, V, W>>(
        job: &Job,
        buckets: &[Bucket<(Q, W)>],
    ) -> Result<Self> {
        let keeps_repeats = J::ON_MATCH == OnMatch::EveryPair;
        let fixed = if const { flat::suits::<Q, W>() } {
            build_flat(job, buckets, keeps_repeats)?
        } else {
            None
        };
        let form = match fixed {
            Some(fixed) => Form::Flat(fixed),
            None => Form::Dense(build_dense(job, buckets, keeps_repeats)?),
        };
        let weight: usize = buckets.iter().map(|bucket| total_weight(bucket)).sum();
        Ok(Self { form, _reservation: Reservation::new(job.budget(), 2 * weight) })
    }

    pub(super) fn is_unique(&self) -> bool {
        match &self.form {
            Form::Flat(_) => true,
            Form::Dense(regions) => regions.iter().all(Matches::is_unique),
        }
    }

    /// The joined rows stay in the task that made their streamed half.
    pub(super) fn stream<V: Data + 'a, J: Kind<Q::Key, V, W, Row: Data>>(
        self,
        streamed: Flow<'a, (Q, V)>,
        grid: Grid,
    ) -> Flow<'a, J::Row> {
        let relabel =
            |split: &Split| Split { partition: split.group.min(grid.partitions - 1), ..*split };
        let (splits, is_coarse) =
            (streamed.splits.iter().map(relabel).collect(), streamed.is_coarse);
        let joined = Flow::new(splits, move |split, task, out| {
            let (table, mut lookup) = (&self, Lookup::default());
            let (mut matches, mut picked) = (Vec::new(), Vec::new());
            streamed.read(split, task, &mut |rows| match &table.form {
                Form::Dense(regions) => {
                    probe::<Q, V, W, J>(regions, rows, &mut lookup, &mut [], out)
                }
                Form::Flat(_) if const { !flat::suits::<Q, W>() } => {
                    unreachable!("these types never get one")
                }
                Form::Flat(fixed) if const { !J::PICKS_ROWS || needs_drop::<V>() } => {
                    fixed.match_all(rows, |_, is_found, right| {
                        matches.push(is_found.then_some(right));
                    });
                    for (right, (key, left)) in matches.drain(..).zip(rows.drain(..)) {
                        if right.map_or(J::LONE_LEFT, |_| J::ON_MATCH == OnMatch::EveryPair) {
                            put::<Q, V, W, J>(out, key, Some(left), right);
                        }
                    }
                    out.check()
                }
                Form::Flat(fixed) => {
                    let Some(first) = rows.first() else { return Ok(()) };
                    picked.resize(rows.len(), J::picked_row(first, || fixed.any_value()));
                    let (room, mut len) = (&mut picked[..], 0);
                    fixed.match_all(rows, |left, is_found, right| {
                        room[len] = J::picked_row(left, || right);
                        len += usize::from(is_found == (J::ON_MATCH == OnMatch::EveryPair));
                    });
                    picked.truncate(len);
                    out.put_batch(&mut picked);
                    out.check()
                }
            })
        });
        Flow { is_coarse, ..joined }
    }
}

const BUILDING: &str = "building a join's table";

/// `None` if the keys repeat and that matters, or are spread too unevenly.
fn build_flat<Q: Stored, W: Data>(
    job: &Job,
    buckets: &[Bucket<(Q, W)>],
    keeps_repeats: bool,
) -> Result<Option<Fixed<Q, W>>> {
    let lengths = || buckets.iter().map(|bucket| total_len(bucket));
    let (rows, fullest) = (lengths().sum::<usize>(), lengths().max().unwrap_or(0));
    let sparseness = if rows < 1 << 14 { 8 } else { 2 };
    let region = (sparseness * rows / buckets.len()).max(fullest + fullest / 4 + 1);
    let region = region.max(SMALLEST_REGION).next_power_of_two();
    let slots = region * buckets.len();
    let Some(first) = buckets.iter().flatten().next() else { return Ok(None) };
    if slots > 32 * rows || slots * size_of::<(Q, W)>() > 2 * WORKING_SET {
        return Ok(None);
    }
    let first = first.read(|rows| Ok(rows[0].clone()))?;
    let mut fixed = Fixed::new(
        chunk::repeat(&first, slots + SMALLEST_REGION, |count, each| {
            job.step(BUILDING).for_each(count, each)
        })?,
        buckets.len(),
    );
    job.step(BUILDING);
    let repeats = job.map_in_parallel(fixed.regions().zip(buckets), |(mut region, bucket)| {
        region.warm();
        bucket
            .iter()
            .map(|piece| piece.read(|rows| Ok(region.add_all(rows))))
            .sum::<Result<usize>>()
    })?;
    // The first row was there from the start.
    Ok((!keeps_repeats || repeats.iter().sum::<usize>() == 1).then_some(fixed))
}

fn build_dense<Q: Stored, W: Data>(
    job: &Job,
    buckets: &[Bucket<(Q, W)>],
    keeps_repeats: bool,
) -> Result<Vec<Matches<Q, W>>> {
    let rows =
        |buckets: &[Bucket<(Q, W)>]| buckets.iter().map(|bucket| total_len(bucket)).sum::<usize>();
    // Which region a key is in never shows in a result, so this may depend on the threads.
    let wanted = (rows(buckets) >> 14).clamp(1, job.context().threads());
    let regions = (wanted..buckets.len()).find(|count| buckets.len().is_multiple_of(*count));
    job.step(BUILDING).map_in_parallel(
        buckets.chunks(buckets.len() / regions.unwrap_or(buckets.len())),
        |buckets| {
            let (mut region, mut batch, mut lookup) =
                (Matches::default(), Vec::new(), Lookup::default());
            region.table.reserve(rows(buckets));
            for piece in buckets.iter().flatten() {
                piece.read(|rows| {
                    batch.extend_from_slice(rows);
                    Ok(())
                })?;
                region.add_all(&mut batch, &mut lookup, keeps_repeats);
            }
            region.seal();
            Ok(region)
        },
    )
}
