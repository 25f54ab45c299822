//! A source, the loop that the macro wrote for it, and the sinks that the loop writes to.

use std::marker::PhantomData;

use super::job::Job;
use super::lanes::Lanes;
use super::processor::widest;
use super::sink::{Ports, Slot};
use super::source::{Batch, Lend, Source};
use super::task::{Pace, Task, run_stage};
use crate::error::{Error, Result, catch};

#[must_use]
pub struct Stage<S, F, W> {
    number: usize,
    source: S,
    body: F,
    is_coarse: bool,
    writers: PhantomData<fn(W) -> W>,
}

pub fn stage<S: Source, F, W>(number: usize, source: S, body: F) -> Stage<S, F, W>
where
    F: for<'b> Fn(<S as Lend<'b>>::Batch, &mut W, &Task<'_>) -> Result<()> + Send + Sync,
{
    Stage { number, is_coarse: source.is_coarse(), source, body, writers: PhantomData }
}

impl<S: Source, F, W> Stage<S, F, W>
where
    F: for<'b> Fn(<S as Lend<'b>>::Batch, &mut W, &Task<'_>) -> Result<()> + Send + Sync,
{
    /// Keeps each partition in one task, for a loop that counts its items.
    pub fn coarse(self) -> Self {
        Self { is_coarse: true, ..self }
    }

    /// The slot of the writer that `pick` points to. It is never called.
    pub fn slot<One>(&self, _pick: impl FnOnce(&W) -> &One) -> Slot<One> {
        Slot(PhantomData)
    }

    /// As [`Self::run`], for a loop that gives at most one item for each and ends in arithmetic.
    pub fn run_vectorized(self, job: &Job, ports: impl Ports<Writers = W>) -> Result<()>
    where
        W: Lanes,
    {
        let Self { number, source, body, is_coarse, .. } = self;
        let vectorized = stage(number, source, move |batch, writers: &mut W, task| {
            if W::BRANCHES {
                return writers.lifted(
                    #[inline(always)]
                    |lifted| {
                        batch.unrolled(
                            #[inline(always)]
                            |run| body(run, lifted, task),
                        )
                    },
                );
            }
            widest(
                #[inline(always)]
                || {
                    writers.lifted(
                        #[inline(always)]
                        |lifted| body(batch.for_vectors(), lifted, task),
                    )
                },
            )
        });
        Stage { is_coarse, ..vectorized }.run(job, ports)
    }

    pub fn run(self, job: &Job, ports: impl Ports<Writers = W>) -> Result<()> {
        let Self { number, source, body, is_coarse, .. } = self;
        let needs_prefix = ports.pace() == Pace::Prefix;
        let pace = if is_coarse { Pace::Coarse } else { ports.pace() };
        run_stage(job, number, source.splits(), pace, &|task| {
            if ports.have_enough(task) {
                return Ok(());
            }
            let mut writers = ports.open(task)?;
            let scanned = catch(|| {
                task.each_split(|split| {
                    source.scan(split, task, |batch| {
                        job.check()?;
                        if needs_prefix && ports.have_enough(task) {
                            return Err(Error::stopped());
                        }
                        body(batch, &mut writers, task)
                    })
                })
            });
            if let Err(error) = scanned {
                if !needs_prefix || job.check().is_err() {
                    // A second panic, from an item's `Drop`, must not hide the first.
                    let _ = catch(|| {
                        drop(writers);
                        Ok(())
                    });
                    return Err(error);
                }
                task.deferred.get_or_init(|| error);
            }
            ports.close(writers, task)
        })
    }
}
