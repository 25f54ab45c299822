//! Sorting: store the items, sample them, deal them into ranges, and sort each range in the cache.
//!
//! Storing first means that the sample reruns no closure, and is even over all items however
//! uneven the input partitions are.

use std::mem::needs_drop;

use super::bucket::{HEAVIEST_BUCKET, Scratch, redeal};
use super::dealt::{Bucket, Dealt, Grid, Run, To};
use super::exchange::Exchange;
use super::movement::{by_partitioner, replay};
use crate::error::Result;
use crate::exec::boundary::Boundary;
use crate::exec::feed::Feed;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::sink::{Sink, Slot};
use crate::exec::task::Pace;
use crate::kernel::sort::Sorter;
use crate::kernel::splitters::Splitters;
use crate::memory::piece::{Piece, total_len, total_weight};
use crate::memory::scatter::Scatter;
use crate::memory::spill::Spiller;
use crate::record::bounds::Data;
use crate::record::order::{ByKey, Rank, Ranking};

type Sorting<'a, T> = Result<Sink<'a, Feed<'a, T>, Flow<'a, T>>>;

impl<'a, T: 'a> Slot<Feed<'a, T>> {
    pub fn sort_by<F>(
        self,
        job: &'a Job,
        boundary: &Boundary,
        rank: F,
        ascending: bool,
    ) -> Sorting<'a, T>
    where
        T: Data,
        F: Fn(&T, Option<&T>) -> Rank + Send + Sync + 'a,
    {
        let (input, partitions) = (&boundary.inputs[0], boundary.output.count);
        let store =
            Exchange { pace: Pace::Coarse, moves_later: true, ..Exchange::in_place(job, input) };
        Ok(store
            .sink(input)
            .then(move |stored| sort(job, stored, partitions, ByKey { rank, ascending })))
    }
}

impl<'a, K: 'a, V: 'a> Slot<Feed<'a, (K, V)>> {
    pub fn repartition_and_sort_within_partitions<F>(
        self,
        job: &'a Job,
        boundary: &Boundary<K>,
        rank: F,
    ) -> Sorting<'a, (K, V)>
    where
        K: Data,
        V: Data,
        F: Fn(&(K, V), Option<&(K, V)>) -> Rank + Send + Sync + 'a,
    {
        Ok(by_partitioner(job, boundary).then(move |dealt| {
            let buckets = dealt.deliver(To::Owner)?.into_iter().enumerate();
            Ok(sorted(
                job,
                buckets.map(|(at, bucket)| (at, (bucket, false))),
                ByKey { rank, ascending: true },
            ))
        }))
    }
}

fn sort<'a, T: Data + 'a>(
    job: &'a Job,
    stored: Dealt<'a, T>,
    partitions: usize,
    ranking: impl Ranking<T> + 'a,
) -> Result<Flow<'a, T>> {
    let size = stored.size()?;
    let mut grid = Grid::for_bytes(partitions, size.weight as u64);
    // Past a few gigabytes, more buckets cost less than dealing each of them again.
    while size.weight / grid.buckets() > HEAVIEST_BUCKET / 2 && grid.buckets() < 4096 {
        grid.per_partition *= 2;
    }
    let wanted = (16 * grid.buckets()).max((size.len / 8).min(128 * partitions));
    let wanted =
        wanted.min((HEAVIEST_BUCKET / (size.weight / size.len.max(1)).max(1)).max(grid.buckets()));
    let stride = (size.len / wanted).max(1);
    let samples = job.step("sampling for a sort").map_in_parallel(&stored.runs, |run| {
        sample(run.pieces.iter().map(|(_, piece)| piece), stride, run.position.seed(0))
    })?;
    let mut sample = job.all_gather(samples.into_iter().flatten().collect())?;
    ranking.sort(&mut sample);
    let splitters = Splitters::new(&sample, grid.buckets(), &ranking);

    let buckets = deal(job, stored.runs, grid, &splitters, &ranking)?.deliver(To::Owner)?;
    let buckets =
        buckets.into_iter().enumerate().map(|(at, bucket)| (bucket, splitters.is_single(at)));
    Ok(sorted(job, grid.occupied(buckets, |(bucket, _)| bucket.is_empty()), ranking))
}

/// One item from each `stride`, at a place in it that no period in the data can match.
fn sample<'p, T: Data + 'p>(
    pieces: impl Iterator<Item = &'p Piece<T>>,
    stride: usize,
    seed: u64,
) -> Result<Vec<T>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut places = (0..).map(|step| step * stride + rng.usize(..stride)).peekable();
    let (mut sample, mut start) = (Vec::new(), 0);
    for piece in pieces {
        let end = start + piece.len;
        if places.peek().is_some_and(|&place| place < end) {
            piece.read(|items| {
                sample.extend(
                    std::iter::from_fn(|| places.next_if(|&place| place < end))
                        .map(|place| items[place - start].clone()),
                );
                Ok(())
            })?;
        }
        start = end;
    }
    Ok(sample)
}

/// Deals stored items into ranges. A long run is cut up, so that all threads work on it.
fn deal<'a, T: Data>(
    job: &'a Job,
    runs: Vec<Run<T>>,
    grid: Grid,
    splitters: &Splitters<T>,
    ranking: &impl Ranking<T>,
) -> Result<Dealt<'a, T>> {
    let share = (runs.iter().map(Run::len).sum::<usize>() / job.context().threads()).max(1 << 16);
    let mut parts: Vec<(_, Bucket<T>, usize)> = Vec::new();
    for Run { position, pieces } in runs {
        parts.push((position, Vec::new(), 0));
        for (_, piece) in pieces {
            if let Some(&(position, _, _)) = parts.last().filter(|part| part.2 >= share) {
                parts.push((position.next(), Vec::new(), 0));
            }
            let (_, part, len) = parts.last_mut().expect("the run has begun");
            *len += piece.len;
            part.push(piece);
        }
    }
    let (spiller, idle) = (Spiller::new(job.budget()), Scratch::default());
    let runs =
        job.step("dealing into ranges").map_in_parallel(parts, |(position, pieces, _)| {
            let mut scatter =
                idle.take().unwrap_or_else(|| Scatter::new(job.budget(), grid.buckets()));
            for piece in pieces {
                job.check()?;
                if let Some(range) =
                    piece.as_slice().and_then(|items| common_range(items, splitters, ranking))
                {
                    scatter.adopt(range, piece);
                    continue;
                }
                scatter.extend(
                    piece
                        .load()?
                        .into_iter()
                        .map(|item| (splitters.range_of(&item, ranking), item)),
                );
                scatter.relieve(&spiller)?;
            }
            let pieces = scatter.finish(&spiller)?;
            idle.give(scatter);
            Ok(Run { position, pieces })
        })?;
    Ok(Dealt::new(job, grid, runs))
}

/// The range of all the items, if they are in order or in reverse, as presorted input is.
fn common_range<T>(
    items: &[T],
    splitters: &Splitters<T>,
    ranking: &impl Ranking<T>,
) -> Option<usize> {
    let range = splitters.range_of(items.first()?, ranking);
    let is_common = range == splitters.range_of(items.last()?, ranking)
        && (items.is_sorted_by(|a, b| ranking.compare(a, b).is_le())
            || items.is_sorted_by(|a, b| ranking.compare(a, b).is_ge()));
    is_common.then_some(range)
}

/// Sorts each bucket. The flag says that its items are all equal.
fn sorted<'a, T: Data + 'a>(
    job: &'a Job,
    buckets: impl Iterator<Item = (usize, (Bucket<T>, bool))>,
    ranking: impl Ranking<T> + 'a,
) -> Flow<'a, T> {
    /// A bucket that is far out of the cache sorts faster in parts.
    const HEAVIEST: usize = HEAVIEST_BUCKET / 2;
    /// Only an order that contradicts itself can need more rounds.
    const MOST_ROUNDS: u32 = 6;

    let scratch = Scratch::default();
    Flow::of_parts(buckets, move |bucket, _, out| {
        let mut waiting = vec![(bucket, 0)];
        while let Some(((bucket, is_single), round)) = waiting.pop() {
            let (len, weight) = (total_len(&bucket), total_weight(&bucket));
            if is_single || len <= 1 {
                replay(bucket, out)?;
            } else if weight <= HEAVIEST || round == MOST_ROUNDS {
                scratch
                    .with(|(sorter, items)| sort_bucket(bucket, sorter, items, &ranking, out))?;
            } else {
                let parts = (weight >> 19).min(512);
                let mut sample = sample(bucket.iter(), (len / (8 * parts)).max(1), round.into())?;
                ranking.sort(&mut sample);
                let splitters = Splitters::new(&sample, parts, &ranking);
                let parts = redeal(job, bucket, parts, |item| splitters.range_of(item, &ranking))?;
                let parts = parts.into_iter().enumerate().rev();
                waiting
                    .extend(parts.map(|(at, part)| ((part, splitters.is_single(at)), round + 1)));
            }
        }
        Ok(())
    })
}

fn sort_bucket<T: Data>(
    bucket: Bucket<T>,
    sorter: &mut Sorter,
    items: &mut Vec<T>,
    ranking: &impl Ranking<T>,
    out: &mut Feed<'_, T>,
) -> Result<()> {
    items.reserve(total_len(&bucket));
    bucket.into_iter().try_for_each(|piece| piece.load().map(|chunk| chunk.move_to(items)))?;
    match sorter.sort(items, ranking) {
        None => out.put_all(items.drain(..)),
        Some(order) if needs_drop::<T>() => {
            let mut items: Vec<Option<T>> = items.drain(..).map(Some).collect();
            out.put_all(order.map(|index| items[index].take().expect("each index comes once")))
        }
        Some(order) => {
            out.put_all(order.map(|index| items[index].clone()))?;
            items.clear();
            Ok(())
        }
    }
}
