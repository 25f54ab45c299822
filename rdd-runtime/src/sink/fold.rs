//! `count`, `foreach`, `reduce`, `fold` and `aggregate`.

use std::marker::PhantomData;
use std::sync::Arc;

use super::partials::partials;
use crate::error::Result;
use crate::exec::job::Job;
use crate::exec::lanes::Lanes;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::exec::task::Pace;
use crate::record::bounds::Data;
use crate::record::order::Rank;
use crate::record::shape::{Own, Shaped};

pub struct Counting(u64);

impl Counting {
    #[inline(always)]
    pub fn push(&mut self, items: u64) {
        self.0 += items;
    }
}

impl Lanes for Counting {
    #[inline(always)]
    fn lift(&mut self) -> Self {
        Self(self.0)
    }

    #[inline(always)]
    fn settle(&mut self, lifted: Self) {
        *self = lifted;
    }
}

impl Slot<Counting> {
    pub fn count<'a>(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Counting, u64>> {
        Ok(partials(
            job,
            input,
            Pace::Fine,
            |_| Counting(0),
            |count| count.0,
            |counts| Ok(counts.sum()),
        ))
    }

    /// The loop has already called the user's function.
    pub fn foreach<'a>(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Counting, ()>> {
        Ok(self.count(job, input)?.then(|_| Ok(())))
    }
}

/// Counts the items of a sort that was planned away.
pub struct Unsorted<T>(u64, PhantomData<fn(T)>);

impl<T> Unsorted<T> {
    #[inline(always)]
    pub fn push<Item, S: Own<Item, Owned = T>>(&mut self, _: Shaped<Item, S>) {
        self.0 += 1;
    }
}

impl<T> Slot<Unsorted<T>> {
    /// The sort's arguments are only type-checked.
    pub fn count<'a>(
        self,
        job: &'a Job,
        input: &Layout,
        _rank: impl Fn(&T, Option<&T>) -> Rank,
        _ascending: bool,
    ) -> Result<Sink<'a, Unsorted<T>, u64>> {
        Ok(partials(
            job,
            input,
            Pace::Fine,
            |_| Unsorted(0, PhantomData),
            |count| count.0,
            |counts| Ok(counts.sum()),
        ))
    }
}

pub struct Reducing<T, F> {
    so_far: Option<T>,
    merge: Arc<F>,
}

impl<T, F> Lanes for Reducing<T, F> {
    #[inline(always)]
    fn lift(&mut self) -> Self {
        Self { so_far: self.so_far.take(), merge: Arc::clone(&self.merge) }
    }

    #[inline(always)]
    fn settle(&mut self, lifted: Self) {
        self.so_far = lifted.so_far;
    }
}

impl<T, F: Fn(T, T) -> T> Reducing<T, F> {
    #[inline(always)]
    pub fn push<Item, S: Own<Item, Owned = T>>(&mut self, item: Shaped<Item, S>) {
        self.so_far = Some(match self.so_far.take() {
            Some(so_far) => (self.merge)(so_far, item.own()),
            None => item.own(),
        });
    }
}

impl<'a, T: 'a, F: Fn(T, T) -> T + Send + Sync + 'a> Slot<Reducing<T, F>> {
    pub fn reduce(
        self,
        job: &'a Job,
        input: &Layout,
        merge: F,
    ) -> Result<Sink<'a, Reducing<T, F>, Option<T>>>
    where
        T: Data,
    {
        Ok(reducing(job, input, None, merge))
    }

    pub fn fold(
        self,
        job: &'a Job,
        input: &Layout,
        zero: T,
        merge: F,
    ) -> Result<Sink<'a, Reducing<T, F>, T>>
    where
        T: Data,
    {
        Ok(reducing(job, input, Some(zero), merge)
            .then(|total| Ok(total.expect("it began at `zero`"))))
    }
}

fn reducing<'a, T: Data + 'a, F: Fn(T, T) -> T + Send + Sync + 'a>(
    job: &'a Job,
    input: &Layout,
    zero: Option<T>,
    merge: F,
) -> Sink<'a, Reducing<T, F>, Option<T>> {
    let (merge, first) = (Arc::new(merge), zero.clone());
    let shared = Arc::clone(&merge);
    partials(
        job,
        input,
        Pace::Coarse,
        move |_| Reducing { so_far: zero.clone(), merge: Arc::clone(&shared) },
        |reducing| reducing.so_far,
        move |parts| Ok(first.into_iter().chain(parts.flatten()).reduce(&*merge)),
    )
}

pub struct Aggregating<T, U, F> {
    /// `None` only while the user's function has it.
    so_far: Option<U>,
    add: Arc<F>,
    items: PhantomData<fn(T)>,
}

impl<T, U, F> Lanes for Aggregating<T, U, F> {
    #[inline(always)]
    fn lift(&mut self) -> Self {
        Self { so_far: self.so_far.take(), add: Arc::clone(&self.add), items: PhantomData }
    }

    #[inline(always)]
    fn settle(&mut self, lifted: Self) {
        self.so_far = lifted.so_far;
    }
}

impl<T, U, F: Fn(U, T) -> U> Aggregating<T, U, F> {
    #[inline(always)]
    pub fn push<Item, S: Own<Item, Owned = T>>(&mut self, item: Shaped<Item, S>) {
        self.so_far = self.so_far.take().map(|so_far| (self.add)(so_far, item.own()));
    }
}

impl<'a, T, U: 'a, F: Fn(U, T) -> U + Send + Sync + 'a> Slot<Aggregating<T, U, F>> {
    pub fn aggregate(
        self,
        job: &'a Job,
        input: &Layout,
        zero: U,
        add: F,
        merge: impl Fn(U, U) -> U + 'a,
    ) -> Result<Sink<'a, Aggregating<T, U, F>, U>>
    where
        U: Data,
    {
        let (add, first) = (Arc::new(add), zero.clone());
        Ok(partials(
            job,
            input,
            Pace::Coarse,
            move |_| Aggregating {
                so_far: Some(zero.clone()),
                add: Arc::clone(&add),
                items: PhantomData,
            },
            |aggregating| aggregating.so_far,
            move |parts| Ok(parts.flatten().fold(first, merge)),
        ))
    }
}
