//! Owned items that are made when a task asks for them.
//!
//! Every shuffle gives a flow. So does a loop that has not run yet, a *side*, which lets an
//! operator such as `join` decide at run time whether to store it or to stream it.

use std::ops::Range;

use parking_lot::Mutex;

use super::feed::{Feed, Scale};
use super::job::Job;
use super::sink::{Ports, Sink};
use super::source::{Each, Lend, Source, Split};
use super::task::{Pace, Task, run_stage};
use crate::error::{Result, catch};
use crate::memory::piece::{Piece, total_len};
use crate::record::bounds::Data;
use crate::record::heap_of;

type Produce<'a, T> = dyn Fn(usize, &Task<'_>, &mut Feed<'_, T>) -> Result<()> + Send + Sync + 'a;

#[must_use]
pub struct Flow<'a, T> {
    /// The stage that an operator's own pass over this flow counts as.
    pub(crate) stage: usize,
    pub(crate) splits: Vec<Split>,
    pub(crate) is_coarse: bool,
    pub(crate) scale: Scale<T>,
    pub(crate) produce: Box<Produce<'a, T>>,
}

/// Stored records that one task will read. Their number is what shows a hot key in the metrics.
pub(crate) trait Part {
    fn records(&self) -> usize;
}

impl<T> Part for Vec<Piece<T>> {
    fn records(&self) -> usize {
        total_len(self)
    }
}

impl<P: Part, Note> Part for (P, Note) {
    fn records(&self) -> usize {
        self.0.records()
    }
}

pub fn side<'a, S: Source + 'a, T, F>(stage: usize, source: S, body: F) -> Flow<'a, T>
where
    F: for<'b> Fn(<S as Lend<'b>>::Batch, &mut Feed<'_, T>, &Task<'_>) -> Result<()>
        + Send
        + Sync
        + 'a,
{
    let (splits, is_coarse) = (source.splits().to_vec(), source.is_coarse());
    let side = Flow::unweighed(splits, move |split, task, out| {
        source.scan(split, task, |batch| {
            task.job.check()?;
            body(batch, out, task)?;
            out.check()
        })
    });
    Flow { stage, is_coarse, ..side }
}

impl<'a, T> Flow<'a, T> {
    /// `produce` puts the items of one split into a feed.
    pub(crate) fn new(
        splits: Vec<Split>,
        produce: impl Fn(usize, &Task<'_>, &mut Feed<'_, T>) -> Result<()> + Send + Sync + 'a,
    ) -> Self
    where
        T: Data,
    {
        Self { scale: heap_of, ..Self::unweighed(splits, produce) }
    }

    pub(crate) fn unweighed(
        splits: Vec<Split>,
        produce: impl Fn(usize, &Task<'_>, &mut Feed<'_, T>) -> Result<()> + Send + Sync + 'a,
    ) -> Self {
        Self { stage: 0, splits, is_coarse: false, scale: |_| 0, produce: Box::new(produce) }
    }

    /// A flow with a split for each part, which `produce` uses up. Parts come with their partitions.
    pub(crate) fn of_parts<P: Part + Send + 'a>(
        parts: impl IntoIterator<Item = (usize, P)>,
        produce: impl Fn(P, &Task<'_>, &mut Feed<'_, T>) -> Result<()> + Send + Sync + 'a,
    ) -> Self
    where
        T: Data,
    {
        let (splits, parts): (_, Vec<_>) =
            parts.into_iter().map(|(at, part)| (Split::of(at), Mutex::new(Some(part)))).unzip();
        Self::new(splits, move |split, task, out| {
            let part = parts[split].lock().take().expect("a split is read once");
            task.count_records(part.records());
            produce(part, task, out)
        })
    }

    /// Keeps each partition in one task, for a loop that counts its items.
    pub fn coarse(self) -> Self {
        Self { is_coarse: true, ..self }
    }

    pub(crate) fn splits_of(&self, partition: usize) -> Range<usize> {
        let start = |partition| self.splits.partition_point(|split| split.partition < partition);
        start(partition)..start(partition + 1)
    }

    /// Gives one split's items to `consume`, in batches.
    pub(crate) fn read(
        &self,
        split: usize,
        task: &Task<'_>,
        consume: &mut dyn FnMut(&mut Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let mut out = Feed::to(self.scale, consume);
        // The items before a failure still go on, since they may be all that a `take` needs.
        let produced = catch(|| (self.produce)(split, task, &mut out));
        out.finish().and(produced)
    }

    /// As [`Self::read`], for each split of a partition in turn.
    pub(crate) fn read_partition(
        &self,
        partition: usize,
        task: &Task<'_>,
        consume: &mut dyn FnMut(&mut Vec<T>) -> Result<()>,
    ) -> Result<()> {
        self.splits_of(partition).try_for_each(|split| self.read(split, task, consume))
    }

    /// Runs the whole flow into a sink, as a stage of its own.
    pub(crate) fn drain_into<Out>(
        self,
        job: &Job,
        sink: Sink<'_, Feed<'_, T>, Out>,
    ) -> Result<Out> {
        let port = sink.port(0);
        let pace = if self.is_coarse { Pace::Coarse } else { port.pace() };
        run_stage(job, self.stage, &self.splits, pace, &|task| {
            let mut out = port.open(task)?;
            task.each_split(|split| (self.produce)(split, task, &mut out))?;
            port.close(out, task)
        })?;
        drop(self);
        sink.finish()
    }
}

impl<'b, T> Lend<'b> for Flow<'_, T> {
    type Batch = std::vec::Drain<'b, T>;
}

impl<T> Source for Flow<'_, T> {
    fn splits(&self) -> &[Split] {
        &self.splits
    }

    fn is_coarse(&self) -> bool {
        self.is_coarse
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        self.read(split, task, &mut |items| each(items.drain(..)))
    }
}
