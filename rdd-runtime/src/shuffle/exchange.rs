//! The sink that deals items into buckets. A route says which.

use std::sync::Arc;

use parking_lot::Mutex;

use super::bucket::Scratch;
use super::dealt::{Dealt, Grid, Run};
use crate::error::{Error, Result};
use crate::exec::feed::{Consumer, Feed};
use crate::exec::job::Job;
use crate::exec::layout::{Layout, Position};
use crate::exec::sink::{Intake, Sink};
use crate::exec::task::{Pace, Task};
use crate::memory::packer::Packer;
use crate::memory::scatter::Scatter;
use crate::memory::spill::Spiller;
use crate::record::bounds::Data;
use crate::record::heap_of;

/// Where a task is in its input.
pub(crate) struct Cursor {
    pub(crate) partition: usize,
    /// The items that it has dealt before this batch.
    pub(crate) dealt: usize,
}

pub(crate) type Route<'a, T> =
    dyn Fn(&mut Vec<T>, &mut Scatter<T>, &Cursor) -> Result<()> + Send + Sync + 'a;

pub(crate) struct Exchange<'a, T> {
    pub(crate) job: &'a Job,
    pub(crate) grid: Grid,
    /// Whether items keep their partition. The route then only picks a bucket within it.
    pub(crate) stays: bool,
    /// Whether items that stay are only stored for a shuffle that follows, as a sort's are.
    pub(crate) moves_later: bool,
    pub(crate) pace: Pace,
    /// False for items that the job will return, which must end up in memory anyway.
    pub(crate) may_spill: bool,
    pub(crate) packer: Option<Packer<T>>,
    pub(crate) route: Box<Route<'a, T>>,
}

pub(crate) type Dealing<'a, T> = Sink<'a, Feed<'a, T>, Dealt<'a, T>>;

impl<'a, T: Data + 'a> Exchange<'a, T> {
    pub(crate) fn new(
        job: &'a Job,
        grid: Grid,
        route: impl Fn(&mut Vec<T>, &mut Scatter<T>, &Cursor) -> Result<()> + Send + Sync + 'a,
    ) -> Self {
        Self {
            job,
            grid,
            stays: false,
            moves_later: false,
            pace: Pace::Coarse,
            may_spill: true,
            packer: None,
            route: Box::new(route),
        }
    }

    /// Stores each item in the partition that it is in.
    pub(crate) fn in_place(job: &'a Job, input: &Layout) -> Self {
        let keep = |items: &mut Vec<T>, scatter: &mut Scatter<T>, _: &Cursor| {
            scatter.append(0, items);
            Ok(())
        };
        Self { stays: true, pace: Pace::Fine, ..Self::new(job, Grid::plain(input.count), keep) }
    }

    pub(crate) fn sink(self, input: &Layout) -> Dealing<'a, T> {
        let spiller = Arc::new(Spiller::new(self.job.budget()));
        let shared =
            Shared { exchange: self, spiller, idle: Scratch::default(), runs: Mutex::default() };
        Sink::new(input, shared, |shared| {
            shared.idle.clear();
            let Exchange { job, grid, .. } = shared.exchange;
            Ok(Dealt::new(job, grid, std::mem::take(&mut shared.runs.lock())))
        })
    }
}

/// Deals items by a partitioner of the user's, which may give a partition that does not exist.
#[inline(always)]
pub(crate) fn deal_checked<T: Data>(
    items: &mut Vec<T>,
    scatter: &mut Scatter<T>,
    grid: Grid,
    place: impl Fn(&T) -> (usize, usize),
) -> Result<()> {
    let mut stray = None;
    scatter.extend(items.drain(..).map_while(|item| {
        let (partition, bucket) = place(&item);
        stray = (partition >= grid.partitions).then_some(partition);
        stray.is_none().then(|| (partition * grid.per_partition + bucket, item))
    }));
    let Some(stray) = stray else { return Ok(()) };
    Err(Error::argument(format_args!(
        "the partitioner gave partition {stray}, but its `num_partitions()` is {}",
        grid.partitions
    )))
}

struct Shared<'a, T> {
    exchange: Exchange<'a, T>,
    spiller: Arc<Spiller>,
    idle: Scratch<Scatter<T>>,
    runs: Mutex<Vec<Run<T>>>,
}

impl<'a, T: Data + 'a> Intake<Feed<'a, T>> for Shared<'a, T> {
    fn pace(&self) -> Pace {
        self.exchange.pace
    }

    fn open(self: Arc<Self>, position: Position) -> Result<Feed<'a, T>> {
        let Exchange { job, grid, stays, packer, .. } = self.exchange;
        let buckets = if stays { grid.per_partition } else { grid.buckets() };
        let scatter =
            self.idle.take().unwrap_or_else(|| Scatter::new(job.budget(), buckets).packing(packer));
        let cursor = Cursor { partition: position.partition, dealt: 0 };
        Ok(Feed::new(heap_of, Dealer { shared: self, scatter, position, cursor }))
    }

    fn close(&self, feed: Feed<'a, T>, _: Position, _: &Task<'_>) -> Result<()> {
        feed.finish()
    }
}

struct Dealer<'a, T> {
    shared: Arc<Shared<'a, T>>,
    scatter: Scatter<T>,
    position: Position,
    cursor: Cursor,
}

impl<T: Data> Consumer<T> for Dealer<'_, T> {
    fn consume(&mut self, items: &mut Vec<T>) -> Result<()> {
        let Shared { exchange, spiller, .. } = &*self.shared;
        exchange.job.check()?;
        let count = items.len();
        let mut outcome = (exchange.route)(items, &mut self.scatter, &self.cursor);
        self.cursor.dealt += count;
        if exchange.may_spill {
            outcome = outcome.and_then(|()| self.scatter.relieve(spiller));
        }
        outcome.inspect_err(|error| exchange.job.fail(error.clone()))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let Self { shared, mut scatter, position, cursor } = *self;
        let Exchange { job, grid, stays, moves_later, may_spill, .. } = shared.exchange;
        let mut pieces =
            if may_spill { scatter.finish(&shared.spiller)? } else { scatter.take_pieces() };
        if stays {
            pieces
                .iter_mut()
                .for_each(|(bucket, _)| *bucket += position.partition * grid.per_partition);
        }
        let moved = pieces.iter().filter(|_| !stays || moves_later);
        job.meter().count_output(cursor.dealt, moved.map(|(_, piece)| piece.weight).sum());
        shared.idle.give(scatter);
        shared.runs.lock().push(Run { position, pieces });
        Ok(())
    }
}
