//! A cached dataset, the action that makes it, and the source that reads it.

use std::fmt::{self, Debug};
use std::sync::Arc;

use super::collection::scan_slice;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::context::RddContext;
use crate::exec::feed::Feed;
use crate::exec::job::{self, Job};
use crate::exec::layout::Layout;
use crate::exec::plan::{Plan, plan};
use crate::exec::sink::{Sink, Slot};
use crate::exec::source::{Each, Lend, Source, Split, Stream};
use crate::exec::task::Task;
use crate::record::bounds::Data;
use crate::record::hash::hash;
use crate::shuffle::dealt::{Bucket, Dealt, To};
use crate::shuffle::exchange::Exchange;
use crate::shuffle::movement::in_splits;

/// What `cache()` gives: items in their partitions, with their partitioner, to start later
/// pipelines from. Such a pipeline borrows it, and its items are `&T`.
///
/// It counts against its context's memory limit, and what does not fit is on disk. Clones share
/// the items, which are freed with the last of them.
///
/// ```
/// use rdd_runtime::{RddContext, pipeline};
///
/// let sc = RddContext::new()?;
/// let squares = pipeline!(sc.range(1..5u64, partitions = 2).map(|n| n * n).cache())?;
/// assert_eq!((squares.len(), squares.num_partitions()), (4, 2));
/// assert_eq!(pipeline!(squares.sum::<u64>())?, 30);
/// assert_eq!(squares.iter().collect::<Result<Vec<_>, _>>()?, [1, 4, 9, 16]);
/// # Ok::<(), rdd_runtime::Error>(())
/// ```
pub struct Rdd<T>(Arc<Cached<T>>);

struct Cached<T> {
    context: RddContext,
    layout: Layout,
    is_distributed: bool,
    splits: Vec<Split>,
    /// For each split. Empty for one that lives on another host.
    parts: Vec<Bucket<T>>,
}

impl<T> Rdd<T> {
    /// How many items there are, on all hosts.
    pub fn len(&self) -> u64 {
        self.0.layout.rows
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many partitions there are.
    pub fn num_partitions(&self) -> usize {
        self.0.layout.count
    }
}

impl<T: Data> Rdd<T> {
    fn new(job: &Job, mut layout: Layout, dealt: Dealt<'_, T>) -> Result<Self> {
        layout.rows = dealt.size()?.len as u64;
        let parts = in_splits(dealt.deliver(To::Owner)?).into_iter();
        let (splits, parts) = parts.map(|(partition, part)| (Split::of(partition), part)).unzip();
        let (context, is_distributed) = (job.context().clone(), job.is_distributed());
        Ok(Self(Arc::new(Cached { context, layout, is_distributed, splits, parts })))
    }

    /// Copies of the items, in partition order, with few of them in memory at once. An item is an
    /// error if it cannot be read back from disk.
    ///
    /// On a cluster every host gets every item, a partition at a time, so all must iterate alike.
    pub fn iter(&self) -> impl Iterator<Item = Result<T>> + '_ {
        let runs: Box<dyn Iterator<Item = Result<Vec<T>>>> = match self.0.is_distributed {
            true => Box::new((0..self.num_partitions()).map(|partition| self.fetch(partition))),
            false => Box::new(
                self.0.parts.iter().flatten().map(|piece| piece.read(|items| Ok(items.to_vec()))),
            ),
        };
        runs.flat_map(|run| {
            let (items, error) =
                run.map_or_else(|error| (Vec::new(), Some(error)), |items| (items, None));
            items.into_iter().map(Ok).chain(error.map(Err))
        })
    }

    fn fetch(&self, partition: usize) -> Result<Vec<T>> {
        static FETCH: Plan = plan(("Rdd::iter", 0), 0, &[], &[]);
        let fetch = |job: &Job, ()| {
            self.check_reach(job)?;
            let mut mine = Vec::new();
            for (_, part) in self
                .0
                .splits
                .iter()
                .zip(&self.0.parts)
                .filter(|(split, _)| split.partition == partition)
            {
                for piece in part {
                    mine.append(&mut piece.read(|items| Ok(items.to_vec()))?);
                }
            }
            job.all_gather(mine)
        };
        job::run(&self.0.context, (), fetch, &FETCH)
    }

    fn check_reach(&self, job: &Job) -> Result<()> {
        if self.0.is_distributed && !job.is_distributed() {
            let message = "this `Rdd` is spread over a cluster, but a pipeline inside a closure runs on one \
                           host; `collect()` its items first";
            return Err(Error::new(ErrorKind::Cluster, message));
        }
        job.agree("the `Rdd` that they read", || Ok(hash(&(self.len(), self.num_partitions()))))
    }
}

impl<'a, T: 'a> Slot<Feed<'a, T>> {
    pub fn cache(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Feed<'a, T>, Rdd<T>>>
    where
        T: Data,
    {
        let layout = input.settled();
        Ok(Exchange::in_place(job, input)
            .sink(input)
            .then(move |dealt| Rdd::new(job, layout, dealt)))
    }
}

impl<T> Clone for Rdd<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Debug for Rdd<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rdd")
            .field("len", &self.len())
            .field("num_partitions", &self.num_partitions())
            .field("has_partitioner", &self.0.layout.scheme.is_some())
            .finish()
    }
}

#[diagnostic::on_unimplemented(
    message = "a chain cannot start at `{Self}`",
    label = "not a cached `Rdd`",
    note = "start at a source, as in `sc.parallelize(&items)`, or at what `.cache()` gave"
)]
pub trait IsRdd {
    type Item;

    fn as_rdd(&self) -> &Rdd<Self::Item>;
}

#[diagnostic::do_not_recommend]
impl<T> IsRdd for Rdd<T> {
    type Item = T;

    fn as_rdd(&self) -> &Self {
        self
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<R: IsRdd> IsRdd for $pointer {
            type Item = R::Item;

            fn as_rdd(&self) -> &Rdd<R::Item> {
                R::as_rdd(self)
            }
        }
    )*};
}

pointers!(&R, &mut R, Box<R>, Arc<R>, std::rc::Rc<R>);

pub struct Scan<'a, T>(&'a Cached<T>);

pub fn context_of<T>(rdd: &Rdd<T>) -> &RddContext {
    &rdd.0.context
}

pub fn cached<'a, T: Data>(job: &Job, rdd: &'a Rdd<T>) -> Result<(Layout, Scan<'a, T>)> {
    rdd.check_reach(job)?;
    Ok((rdd.0.layout.clone(), Scan(&rdd.0)))
}

impl<'b, T> Lend<'b> for Scan<'_, T> {
    type Batch = Stream<'b, T>;
}

impl<T: Data> Source for Scan<'_, T> {
    fn splits(&self) -> &[Split] {
        &self.0.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        self.0.parts[split].iter().enumerate().try_for_each(|(index, piece)| {
            piece.read(|items| {
                if index == 0 {
                    return scan_slice(items, task, &mut each);
                }
                task.count_records(items.len());
                each(Stream::new(items))
            })
        })
    }
}
