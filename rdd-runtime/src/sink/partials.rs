//! The shape of most actions: each task makes a small partial result, and these merge in source order.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::Result;
use crate::exec::job::Job;
use crate::exec::layout::{Layout, Position};
use crate::exec::sink::{Intake, Sink};
use crate::exec::task::{Pace, Task};
use crate::record::bounds::Data;

pub(super) fn partials<'a, W, P: Data + 'a, Out>(
    job: &'a Job,
    input: &Layout,
    pace: Pace,
    open: impl Fn(Position) -> W + Send + Sync + 'a,
    close: impl Fn(W) -> P + Send + Sync + 'a,
    merge: impl FnOnce(std::vec::IntoIter<P>) -> Result<Out> + 'a,
) -> Sink<'a, W, Out> {
    job.note(input.count);
    Sink::new(input, Partials { pace, open, close, done: Mutex::default() }, move |partials| {
        merge(in_source_order(job, std::mem::take(&mut partials.done.lock()))?.into_iter())
    })
}

/// The partial results of all hosts.
pub(super) fn in_source_order<P: Data>(job: &Job, mine: Vec<(Position, P)>) -> Result<Vec<P>> {
    let mut all = job.all_gather(mine)?;
    all.sort_unstable_by_key(|(position, _)| *position);
    Ok(all.into_iter().map(|(_, partial)| partial).collect())
}

struct Partials<P, Open, Close> {
    pace: Pace,
    open: Open,
    close: Close,
    done: Mutex<Vec<(Position, P)>>,
}

impl<W, P: Send, Open, Close> Intake<W> for Partials<P, Open, Close>
where
    Open: Fn(Position) -> W + Send + Sync,
    Close: Fn(W) -> P + Send + Sync,
{
    fn pace(&self) -> Pace {
        self.pace
    }

    fn open(self: Arc<Self>, position: Position) -> Result<W> {
        Ok((self.open)(position))
    }

    fn close(&self, writer: W, position: Position, task: &Task<'_>) -> Result<()> {
        task.job.meter().count_output(1, 0);
        let partial = (self.close)(writer);
        self.done.lock().push((position, partial));
        Ok(())
    }
}
