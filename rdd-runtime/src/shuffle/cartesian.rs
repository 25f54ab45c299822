//! `cartesian`: both sides are stored, and the loop runs over the pairs where they lie.

use super::dealt::{Bucket, To};
use super::exchange::Exchange;
use crate::error::Result;
use crate::exec::boundary::Boundary;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Batch, Each, Lend, Source, Split, batch_sizes};
use crate::exec::task::Task;
use crate::memory::budget::WORKING_SET;
use crate::memory::piece::{Piece, total_len, total_weight};
use crate::record::bounds::Data;

pub struct Crossed<T, U> {
    left: Vec<Bucket<T>>,
    right: Vec<Bucket<U>>,
    splits: Vec<Split>,
}

pub fn cartesian<T: Data, U: Data>(
    job: &Job,
    boundary: &Boundary,
    (left, right): (Flow<'_, T>, Flow<'_, U>),
) -> Result<Crossed<T, U>> {
    Ok(Crossed {
        left: everywhere(job, left, &boundary.inputs[0])?,
        right: everywhere(job, right, &boundary.inputs[1])?,
        splits: (0..boundary.output.count).map(Split::of).collect(),
    })
}

fn everywhere<T: Data>(job: &Job, side: Flow<'_, T>, layout: &Layout) -> Result<Vec<Bucket<T>>> {
    side.drain_into(job, Exchange::in_place(job, layout).sink(layout))?.deliver(To::Everyone)
}

/// One left item with each of some right ones.
pub struct Pairs<'b, T, U>(&'b T, std::slice::Iter<'b, U>);

impl<T: Clone, U: Clone> Iterator for Pairs<'_, T, U> {
    type Item = (T, U);

    #[inline(always)]
    fn next(&mut self) -> Option<(T, U)> {
        self.1.next().map(|other| (self.0.clone(), other.clone()))
    }
}

impl<T: Clone, U: Clone> Batch for Pairs<'_, T, U> {}

impl<'b, T: Clone, U: Clone> Lend<'b> for Crossed<T, U> {
    type Batch = Pairs<'b, T, U>;
}

impl<T: Data, U: Data> Source for Crossed<T, U> {
    fn splits(&self) -> &[Split] {
        &self.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        let width = self.right.len();
        let (left, right) = (&self.left[split / width], &self.right[split % width]);
        task.count_records(total_len(left) + total_len(right));
        // The right partition is read once for each left item.
        let joined = in_one_piece(right)?;
        let right = joined.as_ref().map_or(&right[..], std::slice::from_ref);
        let mut sizes = batch_sizes(usize::MAX);
        let mut pair_with = |item: &T| {
            right.iter().try_for_each(|piece| {
                piece.read(|mut others| {
                    while !others.is_empty() {
                        let (size, run) = (sizes.next().unwrap_or(1).min(others.len()), others);
                        others = &run[size..];
                        each(Pairs(item, run[..size].iter()))?;
                    }
                    Ok(())
                })
            })
        };
        left.iter()
            .try_for_each(|piece| piece.read(|items| items.iter().try_for_each(&mut pair_with)))
    }
}

/// A decoded copy, unless it would be heavy.
fn in_one_piece<T: Data>(bucket: &Bucket<T>) -> Result<Option<Piece<T>>> {
    if total_weight(bucket) > WORKING_SET {
        return Ok(None);
    }
    let mut all = Vec::with_capacity(total_len(bucket));
    for piece in bucket {
        piece.read(|items| {
            all.extend_from_slice(items);
            Ok(())
        })?;
    }
    Ok(Some(Piece::typed(all.into(), 0)))
}
