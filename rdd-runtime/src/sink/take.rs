//! The actions that need only a prefix of the items, or none.
//!
//! A task's failure is kept with the items it took before it, and fails the job only if the
//! result reaches that far.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::partials::in_source_order;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::{Layout, Position};
use crate::exec::sink::{Intake, Sink, Slot};
use crate::exec::task::{Pace, Task};
use crate::record::bounds::Data;
use crate::record::shape::{Own, Shaped};

pub struct Taking<T> {
    items: Vec<T>,
    wanted: usize,
    failure: Option<Error>,
}

impl<T> Taking<T> {
    #[inline(always)]
    pub fn push<Item, S: Own<Item, Owned = T>>(&mut self, item: Shaped<Item, S>) {
        if !self.is_done() {
            self.items.push(item.own());
        }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.items.len() >= self.wanted
    }

    /// Notes how the operators before this sink failed, and takes no more.
    pub fn give_up(&mut self, error: &Error) {
        if !self.is_done() && !error.is_stop() {
            (self.wanted, self.failure) = (0, Some(error.clone()));
        }
    }
}

struct Prefix<T> {
    wanted: usize,
    taken: Mutex<Taken<T>>,
}

/// What finished tasks have taken, up to the first that fails or makes it enough.
struct Taken<T> {
    parts: BTreeMap<Position, Taking<T>>,
    len: usize,
}

impl<T> Prefix<T> {
    /// At least as many as the result needs from this position.
    fn wanted_at(&self, position: Position) -> usize {
        let taken = self.taken.lock();
        match taken.parts.last_key_value().filter(|(last, _)| **last < position) {
            Some((_, last)) if last.failure.is_some() => 0,
            Some(_) => self.wanted.saturating_sub(taken.len),
            None => self.wanted,
        }
    }

    fn add(&self, position: Position, taking: Taking<T>) {
        let Taken { parts, len } = &mut *self.taken.lock();
        if parts.last_key_value().is_some_and(|(at, last)| *at < position && last.failure.is_some())
        {
            return;
        }
        let has_failed = taking.failure.is_some();
        *len += taking.items.len();
        parts.insert(position, taking);
        while let Some(last) = parts.last_entry() {
            let without = *len - last.get().items.len();
            if without < self.wanted && !(has_failed && *last.key() > position) {
                break;
            }
            *len = without;
            last.remove();
        }
    }
}

impl<T: Send> Intake<Taking<T>> for Prefix<T> {
    fn pace(&self) -> Pace {
        Pace::Prefix
    }

    fn open(self: Arc<Self>, position: Position) -> Result<Taking<T>> {
        Ok(Taking { items: Vec::new(), wanted: self.wanted_at(position), failure: None })
    }

    fn close(&self, mut taking: Taking<T>, position: Position, task: &Task<'_>) -> Result<()> {
        task.deferred.get().inspect(|error| taking.give_up(error));
        taking.failure = taking.failure.map(|error| task.locate(error));
        task.job.meter().count_output(taking.items.len(), 0);
        if taking.failure.is_some() || !taking.items.is_empty() {
            self.add(position, taking);
        }
        Ok(())
    }

    fn has_enough(&self, position: Position) -> bool {
        self.wanted_at(position) == 0
    }
}

impl<'a, T: 'a> Slot<Taking<T>> {
    pub fn take(
        self,
        job: &'a Job,
        input: &Layout,
        wanted: usize,
    ) -> Result<Sink<'a, Taking<T>, Vec<T>>>
    where
        T: Data,
    {
        let taken = Mutex::new(Taken { parts: BTreeMap::new(), len: 0 });
        Ok(Sink::new(input, Prefix { wanted, taken }, move |prefix| {
            let mut failures = BTreeMap::new();
            let mine = std::mem::take(&mut prefix.taken.lock().parts).into_iter().map(
                |(position, taken)| {
                    let failed_at = taken
                        .failure
                        .map(|error| failures.insert(position, error))
                        .map(|_| position);
                    (position, (taken.items, failed_at))
                },
            );
            let mut all = Vec::new();
            for (items, failed_at) in in_source_order(job, mine.collect())? {
                all.extend(items.into_iter().take(wanted - all.len()));
                if let Some(position) = failed_at.filter(|_| all.len() < wanted) {
                    // The host that has the error tells the others as it abandons the job.
                    return Err(failures.remove(&position).unwrap_or_else(Error::stopped));
                }
            }
            Ok(all)
        }))
    }

    pub fn first(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Taking<T>, Option<T>>>
    where
        T: Data,
    {
        Ok(self.take(job, input, 1)?.then(|mut items| Ok(items.pop())))
    }
}

impl Slot<Taking<()>> {
    #[expect(clippy::wrong_self_convention, reason = "it has its operator's name")]
    pub fn is_empty<'a>(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Taking<()>, bool>> {
        Ok(self.first(job, input)?.then(|first| Ok(first.is_none())))
    }

    pub fn num_partitions<'a>(
        self,
        job: &'a Job,
        input: &Layout,
    ) -> Result<Sink<'a, Taking<()>, usize>> {
        let count = input.count;
        Ok(self.take(job, input, 0)?.then(move |_| Ok(count)))
    }
}
