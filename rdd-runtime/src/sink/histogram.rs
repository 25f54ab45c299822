//! `histogram`, which stores its numbers, since it needs their range first.

use super::stats::Moments;
use crate::error::{Error, Result};
use crate::exec::feed::Feed;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::memory::piece::Piece;
use crate::shuffle::exchange::Exchange;

type Histogram = (Vec<f64>, Vec<u64>);

impl<'a> Slot<Feed<'a, f64>> {
    pub fn histogram(
        self,
        job: &'a Job,
        input: &Layout,
        buckets: usize,
    ) -> Result<Sink<'a, Feed<'a, f64>, Histogram>> {
        const MOST_BUCKETS: usize = 1 << 24;
        if !(1..=MOST_BUCKETS).contains(&buckets) {
            let message = format!("`buckets` must be from 1 to {MOST_BUCKETS}, not {buckets}");
            return Err(Error::argument(message));
        }
        Ok(Exchange::in_place(job, input).sink(input).then(move |dealt| {
            let pieces = dealt.runs.iter().flat_map(|run| &run.pieces).map(|(_, piece)| piece);
            histogram(job, &pieces.collect::<Vec<_>>(), buckets)
        }))
    }
}

fn histogram(job: &Job, pieces: &[&Piece<f64>], buckets: usize) -> Result<Histogram> {
    job.step("finding a histogram's range");
    let ranges = job.map_in_parallel(pieces, |piece| piece.read(|block| Ok(Moments::of(block))))?;
    let mine = ranges.into_iter().flatten().reduce(Moments::merge);
    let all = job.all_gather(Vec::from_iter(mine))?.into_iter().reduce(Moments::merge);
    let Some(Moments { min, max, .. }) = all.filter(|all| (all.max - all.min).is_finite()) else {
        return Err(Error::data("`histogram` needs at least one item, and no NaN or infinity"));
    };
    let (span, buckets) = (max - min, if min == max { 1 } else { buckets });
    // Spark's formula, unless its product overflows.
    let edge = |at: usize| match at as f64 * span {
        f64::INFINITY => min + span / buckets as f64 * at as f64,
        product => min + product / buckets as f64,
    };
    let edges: Vec<f64> = (0..buckets).map(edge).chain([max]).collect();
    let per_unit = buckets as f64 / span;
    let shares = pieces.chunks(pieces.len().div_ceil(job.context().threads()).max(1));
    let counts = job.step("filling a histogram").map_in_parallel(shares, |pieces| {
        let mut counts = vec![0u64; buckets];
        for piece in pieces {
            piece.read(|block| {
                for &x in block {
                    // Rounding can put the guess off, and the edges that we return decide.
                    let guess = (((x - min) * per_unit) as i32 as usize).min(buckets - 1);
                    let is_right = (edges[guess]..edges[guess + 1]).contains(&x);
                    let search = || edges[1..buckets].partition_point(|edge| *edge <= x);
                    counts[if is_right { guess } else { search() }] += 1;
                }
                Ok(())
            })?;
        }
        Ok(counts)
    })?;
    let mut total = vec![0; buckets];
    for counts in job.all_gather(counts)? {
        total.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
    Ok((edges, total))
}
