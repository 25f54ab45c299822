//! The operators that give each item a number.

use std::vec::Drain;

use super::dealt::To;
use super::exchange::Exchange;
use super::movement::{in_splits, replay};
use crate::error::Result;
use crate::exec::boundary::Boundary;
use crate::exec::feed::Feed;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::sink::{Sink, Slot};
use crate::exec::source::{Batch, Each, Lend, Source, Split};
use crate::exec::task::Task;
use crate::memory::piece::total_len;
use crate::record::bounds::Data;

pub struct Numbering<'a, T> {
    flow: Flow<'a, T>,
    splits: Vec<Split>,
    /// For each split: those of the flow that it reads, and the number of its first item.
    runs: Vec<(std::ops::Range<usize>, u64)>,
    step: u64,
}

pub fn zip_with_unique_id<'a, T>(
    _: &Job,
    boundary: &Boundary,
    flow: Flow<'a, T>,
) -> Result<Numbering<'a, T>> {
    let partitions = 0..boundary.output.count;
    let runs = partitions.clone().map(|index| (flow.splits_of(index), index as u64)).collect();
    Ok(Numbering {
        flow,
        runs,
        step: partitions.end as u64,
        splits: partitions.map(Split::of).collect(),
    })
}

impl<'a, T: 'a> Slot<Feed<'a, T>> {
    pub fn zip_with_index(
        self,
        job: &'a Job,
        boundary: &Boundary,
    ) -> Result<Sink<'a, Feed<'a, T>, Numbering<'a, T>>>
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
            let (parts, mut runs) = (in_splits(partitions), Vec::new());
            for (split, (at, pieces)) in parts.iter().enumerate() {
                runs.push((split..split + 1, next[*at]));
                next[*at] += total_len(pieces) as u64;
            }
            let flow = Flow::of_parts(parts, |part, _, out| replay(part, out));
            Ok(Numbering { splits: flow.splits.clone(), flow, runs, step: 1 })
        }))
    }
}

pub struct Numbered<'b, T> {
    items: Drain<'b, T>,
    next: u64,
    step: u64,
}

impl<T> Iterator for Numbered<'_, T> {
    type Item = (T, u64);

    #[inline(always)]
    fn next(&mut self) -> Option<(T, u64)> {
        let (item, number) = (self.items.next()?, self.next);
        self.next += self.step;
        Some((item, number))
    }
}

impl<T> Batch for Numbered<'_, T> {}

impl<'b, T> Lend<'b> for Numbering<'_, T> {
    type Batch = Numbered<'b, T>;
}

impl<T> Source for Numbering<'_, T> {
    fn splits(&self) -> &[Split] {
        &self.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        let ((mut splits, mut after), step) = (self.runs[split].clone(), self.step);
        splits.try_for_each(|split| {
            self.flow.read(split, task, &mut |items| {
                let next = after;
                after += step * items.len() as u64;
                each(Numbered { items: items.drain(..), next, step })
            })
        })
    }
}
