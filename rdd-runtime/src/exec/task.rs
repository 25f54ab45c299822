//! Cuts a stage into tasks, and runs this host's share of them.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::job::Job;
use super::meter::Activity;
use super::observer::Work;
use super::source::Split;
use super::watch::{record_stage, stage_span};
use crate::error::{Error, Result, catch};

/// The count of records of a task that was skipped, and so says nothing of its partition's size.
const UNREAD: u64 = u64::MAX;

/// How a stage's splits become tasks. A stage runs at the greatest pace among its sinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    /// As `Fine`, but only a prefix is needed, so the first task runs alone.
    Prefix,
    /// A task for each split, which balances best. For results that do not depend on the cuts.
    Fine,
    /// A task for each partition of the source.
    Coarse,
}

/// One thread's pass over consecutive splits of one source partition.
pub struct Task<'j> {
    pub(crate) job: &'j Job,
    pub(crate) stage: usize,
    pub(crate) first: Split,
    pub(crate) splits: Range<usize>,
    /// `None` until it starts on a split.
    records: Cell<Option<u64>>,
    /// What ended the loop early, where it fails the job only if the result needs more items.
    pub(crate) deferred: OnceCell<Error>,
    /// How many numbers each `sample` in the loop has drawn.
    pub(crate) draws: RefCell<SmallVec<[u64; 4]>>,
}

impl<'j> Task<'j> {
    fn new(job: &'j Job, stage: usize, all: &[Split], splits: Range<usize>) -> Self {
        let (records, deferred, draws) = Default::default();
        Self { job, stage, first: all[splits.start], splits, records, deferred, draws }
    }

    fn run(&self, body: &dyn Fn(&Self) -> Result<()>) -> Result<()> {
        catch(|| body(self)).map_err(|error| self.locate(error))
    }

    fn work(&self) -> Work {
        Work::Loop { partition: self.first.partition, records: self.records.get().unwrap_or(0) }
    }

    /// Calls `read` for each of this task's splits, and moves the progress bar.
    #[inline]
    pub(crate) fn each_split(&self, mut read: impl FnMut(usize) -> Result<()>) -> Result<()> {
        self.count_records(0);
        self.splits.clone().try_for_each(|split| read(split).map(|()| self.job.meter().advance()))
    }

    /// Sources call this with the number of items they have read.
    #[inline]
    pub(crate) fn count_records(&self, records: usize) {
        self.records.set(Some(self.records.get().unwrap_or(0) + records as u64));
    }

    /// Says where in the job an error happened.
    pub(crate) fn locate(&self, error: Error) -> Error {
        let (plan, stage, partition) = (self.job.plan(), self.stage, self.first.partition);
        let (file, line) = (plan.file, plan.line);
        error.at(format_args!("pipeline at {file}:{line}, stage {stage}, partition {partition}"))
    }
}

pub(crate) fn run_stage(
    job: &Job,
    stage: usize,
    splits: &[Split],
    pace: Pace,
    body: &(dyn Fn(&Task<'_>) -> Result<()> + Sync),
) -> Result<()> {
    let mut end = 0;
    let tasks: SmallVec<[Range<usize>; 8]> = splits
        .chunk_by(|a, b| pace == Pace::Coarse && a == b)
        .map(|run| {
            end += run.len();
            end - run.len()..end
        })
        .filter(|run| job.is_here(splits[run.start].group))
        .collect();
    // Stage 0 is an action's own pass over its result, which is no stage of the plan.
    if stage == 0 {
        return job.step("gathering the result").in_parallel(tasks.len(), &|index| {
            Task::new(job, stage, splits, tasks[index].clone()).run(body)
        });
    }

    let (meter, span) = (job.meter(), stage_span(stage).entered());
    meter.begin(Activity::Stage(stage, tasks.iter().map(Range::len).sum()));
    let records: SmallVec<[AtomicU64; 8]> = tasks.iter().map(|_| AtomicU64::new(UNREAD)).collect();
    let alone = usize::from(pace == Pace::Prefix).min(tasks.len());
    let mut waves = [0..alone, alone..tasks.len()].into_iter().filter(|wave| !wave.is_empty());
    let outcome = waves.try_for_each(|wave| {
        job.share_out(wave.len(), &|index| {
            let index = wave.start + index;
            let task = Task::new(job, stage, splits, tasks[index].clone());
            let outcome = meter.task(|| task.run(body), || task.work());
            records[index].store(task.records.get().unwrap_or(UNREAD), Relaxed);
            outcome
        })
    });

    let mut sizes = SmallVec::<[(usize, u64); 8]>::new();
    for (task, records) in tasks.iter().zip(&records) {
        match (splits[task.start].partition, records.load(Relaxed), sizes.last_mut()) {
            (_, UNREAD, _) => {}
            (partition, records, Some((last, size))) if *last == partition => *size += records,
            (partition, records, _) => sizes.push((partition, records)),
        }
    }
    record_stage(&span, &meter.end_stage(stage, tasks.len(), &mut sizes, job.budget().used()));
    outcome
}
