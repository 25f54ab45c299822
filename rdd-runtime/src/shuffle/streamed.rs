//! The operators that hand a function each partition as an iterator, and `zip`.

use std::cell::OnceCell;
use std::iter::{Once, Zip, once};
use std::panic::resume_unwind;
use std::vec::{Drain, IntoIter};

use crate::error::{Error, Result};
use crate::exec::boundary::Boundary;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::source::{Batch, Each, Lend, Source, Split};
use crate::exec::task::Task;

/// The iterator that `map_partitions`, `zip_partitions` and `foreach_partition` hand to their
/// function. It makes the items as they are asked for, so a partition need not fit in memory.
///
/// If making an item fails, `next` unwinds and the job fails: a function that sees `None` has seen
/// every item. With `panic = "abort"` the whole partition is made first, for the same reason.
///
/// ```
/// use rdd_runtime::{Partition, RddContext, pipeline};
///
/// let sc = RddContext::new()?;
/// let total = |items: Partition<u64>| [items.sum::<u64>()];
/// assert_eq!(pipeline!(sc.range(0..4, partitions = 2).map_partitions(total).collect())?, [1, 5]);
/// # Ok::<(), rdd_runtime::Error>(())
/// ```
pub struct Partition<'p, T> {
    items: IntoIter<T>,
    more: &'p mut dyn FnMut() -> Option<Vec<T>>,
}

impl<'p, T> Partition<'p, T> {
    /// So that two partitions can have one type.
    fn shorter<'s>(self) -> Partition<'s, T>
    where
        'p: 's,
    {
        Partition { items: self.items, more: self.more }
    }
}

impl<T> Iterator for Partition<'_, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        if self.items.len() == 0 {
            std::hint::cold_path();
            self.items = (self.more)()?.into_iter();
        }
        self.items.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.items.len(), None)
    }

    /// A loop for each batch, which the compiler can vectorise.
    #[inline]
    fn fold<B, F: FnMut(B, T) -> B>(self, start: B, mut add: F) -> B {
        let batches = once(self.items).chain(std::iter::from_fn(self.more).map(Vec::into_iter));
        batches.fold(start, |so_far, batch| batch.fold(so_far, &mut add))
    }
}

impl<T> Flow<'_, T> {
    /// A failure unwinds through `take`, which must never mistake a part of the items for all.
    fn iterate(
        &self,
        index: usize,
        task: &Task<'_>,
        take: impl FnOnce(Partition<'_, T>) -> Result<()>,
    ) -> Result<()> {
        if cfg!(panic = "abort") {
            let (items, _held) = self.hold(index, task)?;
            return take(Partition { items: items.into_iter(), more: &mut || None });
        }
        let failure = OnceCell::new();
        let outcome = self.pull(index, task, |batches| {
            let more = &mut || {
                batches().unwrap_or_else(|error| {
                    let error = failure.get_or_init(|| error).clone();
                    // A second unwinding, from a `Drop` that reads on, would abort.
                    if std::thread::panicking() { None } else { resume_unwind(Box::new(error)) }
                })
            };
            take(Partition { items: Vec::new().into_iter(), more })
        });
        failure.into_inner().map_or(outcome, Err)
    }
}

/// A source with one split for each partition of its sides. `How` says what it gives.
pub struct Streamed<How> {
    how: How,
    splits: Vec<Split>,
}

pub struct Alone<'a, T>(Flow<'a, T>);
pub struct Beside<'a, T, U>(Flow<'a, T>, Flow<'a, U>);
pub struct Paired<'a, T, U>(Flow<'a, T>, Flow<'a, U>);

fn streamed<How>(boundary: &Boundary, how: How) -> Result<Streamed<How>> {
    Ok(Streamed { how, splits: (0..boundary.output.count).map(Split::of).collect() })
}

/// Gives each partition as one item, with its index.
pub fn partitions<'a, T>(
    _: &Job,
    boundary: &Boundary,
    side: Flow<'a, T>,
) -> Result<Streamed<Alone<'a, T>>> {
    streamed(boundary, Alone(side))
}

pub fn zip_partitions<'a, T, U>(
    _: &Job,
    boundary: &Boundary,
    (left, right): (Flow<'a, T>, Flow<'a, U>),
) -> Result<Streamed<Beside<'a, T, U>>> {
    streamed(boundary, Beside(left, right))
}

pub fn zip<'a, T, U>(
    _: &Job,
    boundary: &Boundary,
    (left, right): (Flow<'a, T>, Flow<'a, U>),
) -> Result<Streamed<Paired<'a, T, U>>> {
    streamed(boundary, Paired(left, right))
}

impl<T> Batch for Once<T> {}
impl<T, U> Batch for Zip<Drain<'_, T>, Drain<'_, U>> {}

impl<'b, T> Lend<'b> for Streamed<Alone<'_, T>> {
    type Batch = Once<(usize, Partition<'b, T>)>;
}

impl<T> Source for Streamed<Alone<'_, T>> {
    fn splits(&self) -> &[Split] {
        &self.splits
    }

    fn scan(&self, index: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        self.how.0.iterate(index, task, |items| each(once((index, items))))
    }
}

impl<'b, T, U> Lend<'b> for Streamed<Beside<'_, T, U>> {
    type Batch = Once<(Partition<'b, T>, Partition<'b, U>)>;
}

impl<T, U> Source for Streamed<Beside<'_, T, U>> {
    fn splits(&self) -> &[Split] {
        &self.splits
    }

    fn scan(&self, index: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        self.how.0.iterate(index, task, |left| {
            self.how.1.iterate(index, task, |right| each(once((left.shorter(), right.shorter()))))
        })
    }
}

impl<'b, T, U> Lend<'b> for Streamed<Paired<'_, T, U>> {
    type Batch = Zip<Drain<'b, T>, Drain<'b, U>>;
}

impl<T, U> Source for Streamed<Paired<'_, T, U>> {
    fn splits(&self) -> &[Split] {
        &self.splits
    }

    fn scan(&self, index: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        let Paired(left, right) = &self.how;
        right.pull(index, task, |batches| {
            let (mut waiting, mut left_len, mut right_len) = (Vec::new(), 0, 0);
            let mut next_batch = || {
                let batch = batches()?;
                right_len += batch.as_ref().map_or(0, Vec::len);
                Ok(batch)
            };
            left.read_partition(index, task, &mut |items| {
                left_len += items.len();
                while !items.is_empty() {
                    if waiting.is_empty() {
                        let Some(batch) = next_batch()? else { break };
                        waiting = batch;
                    }
                    let pairs = items.len().min(waiting.len());
                    each(items.drain(..pairs).zip(waiting.drain(..pairs)))?;
                }
                Ok(())
            })?;
            while next_batch()?.is_some() {}
            if left_len == right_len {
                return Ok(());
            }
            Err(Error::data(format_args!(
                "cannot zip a partition of {left_len} items with one of {right_len}"
            )))
        })
    }
}
