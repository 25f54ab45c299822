//! Cuts a stage into tasks, and runs this host's share of them.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;

use smallvec::SmallVec;

use super::job::Job;
use super::source::Split;
use crate::error::{Error, Result, catch};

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
    records: Cell<u64>,
    /// What ended the loop early, where it fails the job only if the result needs more items.
    pub(crate) deferred: OnceCell<Error>,
    /// How many numbers each `sample` in the loop has drawn.
    pub(crate) draws: RefCell<SmallVec<[u64; 4]>>,
}

impl Task<'_> {
    /// Sources call this with the number of items they have read.
    #[inline]
    pub(crate) fn count_records(&self, records: usize) {
        self.records.set(self.records.get() + records as u64);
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
    let (alone, together) = tasks.split_at(usize::from(pace == Pace::Prefix).min(tasks.len()));
    [alone, together].into_iter().filter(|wave| !wave.is_empty()).try_for_each(|wave| {
        job.in_parallel(wave.len(), &|index| {
            let (first, splits) = (splits[wave[index].start], wave[index].clone());
            let (records, deferred, draws) = Default::default();
            let task = Task { job, stage, first, splits, records, deferred, draws };
            catch(|| body(&task)).map_err(|error| task.locate(error))
        })
    })
}
