//! The operators that store their input, to count it or to read it many times.

use super::dealt::{Bucket, To};
use super::exchange::Exchange;
use super::movement::in_splits;
use crate::error::Result;
use crate::exec::boundary::Boundary;
use crate::exec::feed::Feed;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::exec::source::Split;
use crate::memory::budget::WORKING_SET;
use crate::memory::piece::{Piece, total_len, total_weight};
use crate::record::bounds::Data;

impl<'a, T: 'a> Slot<Feed<'a, T>> {
    #[expect(
        clippy::type_complexity,
        reason = "it reads as a sink of items that gives them numbered"
    )]
    pub fn zip_with_index(
        self,
        job: &'a Job,
        boundary: &Boundary,
    ) -> Result<Sink<'a, Feed<'a, T>, Flow<'a, (T, u64)>>>
    where
        T: Data,
    {
        let input = &boundary.inputs[0];
        Ok(Exchange::in_place(job, input).sink(input).then(move |dealt| {
            let partitions = dealt.deliver(To::Owner)?;
            let mut next = vec![0; partitions.len() + 1];
            let mine = partitions.iter().map(|pieces| total_len(pieces) as u64).enumerate();
            job.all_gather(mine.collect())?.into_iter().for_each(|(at, len)| next[at + 1] += len);
            (1..next.len()).for_each(|at| next[at] += next[at - 1]);
            let parts = in_splits(partitions).into_iter().map(|(at, pieces)| {
                let first = next[at];
                next[at] += total_len(&pieces) as u64;
                (at, (pieces, first))
            });
            Ok(Flow::of_parts(parts, |(pieces, mut next), _, out| {
                pieces.into_iter().try_for_each(|piece| {
                    out.put_all(piece.load()?.into_iter().map(|item| {
                        next += 1;
                        (item, next - 1)
                    }))
                })
            }))
        }))
    }
}

pub fn cartesian<'a, T: Data + 'a, U: Data + 'a>(
    job: &'a Job,
    boundary: &Boundary,
    (left, right): (Flow<'a, T>, Flow<'a, U>),
) -> Result<Flow<'a, (T, U)>> {
    fn everywhere<T: Data>(
        job: &Job,
        side: Flow<'_, T>,
        layout: &Layout,
    ) -> Result<Vec<Bucket<T>>> {
        side.drain_into(job, Exchange::in_place(job, layout).sink(layout))?.deliver(To::Everyone)
    }
    let left = everywhere(job, left, &boundary.inputs[0])?;
    let right = everywhere(job, right, &boundary.inputs[1])?;
    let splits = (0..boundary.output.count).map(Split::of).collect();
    Ok(Flow::new(splits, move |index, task, out| {
        let (left, right) = (&left[index / right.len()], &right[index % right.len()]);
        task.count_records(total_len(left) + total_len(right));
        // The right partition is read once for each left item, so decode it once if it is light.
        let decoded = light_and_decoded(right)?;
        let right = decoded.as_ref().unwrap_or(right);
        let mut pair_with = |item: &T| {
            task.job.check()?;
            right.iter().try_for_each(|piece| {
                piece.read(|others| {
                    out.put_all(others.iter().map(|other| (item.clone(), other.clone())))
                })
            })
        };
        left.iter()
            .try_for_each(|piece| piece.read(|items| items.iter().try_for_each(&mut pair_with)))
    }))
}

fn light_and_decoded<T: Data>(bucket: &Bucket<T>) -> Result<Option<Bucket<T>>> {
    if total_weight(bucket) > WORKING_SET || bucket.iter().all(|piece| piece.as_slice().is_some()) {
        return Ok(None);
    }
    let decode = |piece: &Piece<T>| piece.read(|items| Ok(Piece::typed(items.to_vec().into(), 0)));
    bucket.iter().map(decode).collect::<Result<_>>().map(Some)
}
