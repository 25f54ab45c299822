//! The shape of most actions: each task makes a small partial result, and these merge in source order.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::arrange::arrange;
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
    compacted_partials(job, input, pace, open, close, |_| {}, merge)
}

/// As [`partials`], for results too large to keep one for each task. Now and then `compact` gets
/// this host's so far, and may shrink them in any way that `merge` cannot tell.
pub(super) fn compacted_partials<'a, W, P: Data + 'a, Out>(
    job: &'a Job,
    input: &Layout,
    pace: Pace,
    open: impl Fn(Position) -> W + Send + Sync + 'a,
    close: impl Fn(W) -> P + Send + Sync + 'a,
    compact: impl Fn(&mut Vec<(Position, P)>) + Send + Sync + 'a,
    merge: impl FnOnce(std::vec::IntoIter<P>) -> Result<Out> + 'a,
) -> Sink<'a, W, Out> {
    job.note(input.count);
    let partials = Partials { pace, open, close, compact, done: Mutex::default() };
    Sink::new(input, partials, move |partials| {
        merge(in_source_order(job, std::mem::take(&mut partials.done.lock().0))?.into_iter())
    })
}

/// A `compact` for results that may merge in any order.
pub(super) fn merging<P>(merge: impl Fn(P, P) -> P) -> impl Fn(&mut Vec<(Position, P)>) {
    move |done| {
        let all = done.drain(..).reduce(|a, b| (a.0, merge(a.1, b.1)));
        done.extend(all);
    }
}

/// The partial results of all hosts.
pub(super) fn in_source_order<P: Data>(job: &Job, mine: Vec<(Position, P)>) -> Result<Vec<P>> {
    let mut all = job.all_gather(mine)?;
    arrange(&mut all, |(position, _)| position.numbers());
    Ok(all.into_iter().map(|(_, partial)| partial).collect())
}

struct Partials<P, Open, Close, Compact> {
    pace: Pace,
    open: Open,
    close: Close,
    compact: Compact,
    /// With the number of tasks that have ended.
    done: Mutex<(Vec<(Position, P)>, usize)>,
}

impl<W, P: Send, Open, Close, Compact> Intake<W> for Partials<P, Open, Close, Compact>
where
    Open: Fn(Position) -> W + Send + Sync,
    Close: Fn(W) -> P + Send + Sync,
    Compact: Fn(&mut Vec<(Position, P)>) + Send + Sync,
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
        let (done, ended) = &mut *self.done.lock();
        done.push((position, partial));
        *ended += 1;
        if ended.is_multiple_of(4) {
            (self.compact)(done);
        }
        Ok(())
    }
}
