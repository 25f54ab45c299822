//! `range`: integers that are never stored.

use std::ops::{Range, RangeInclusive};

use super::slicing::Slicing;
use crate::error::{Error, Result};
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Batch, Each, Lend, Source, Split, batch_sizes};
use crate::exec::task::Task;
use crate::record::hash::hash;

pub trait Steps: Copy + Ord + Send + Sync + std::hash::Hash {
    fn forward(self, steps: u64) -> Self;
    fn distance(self, end: Self) -> u128;
}

macro_rules! steps {
    ($($type:ty)*) => {$(
        impl Steps for $type {
            #[inline(always)]
            fn forward(self, steps: u64) -> Self {
                self.wrapping_add(steps as Self)
            }

            fn distance(self, end: Self) -> u128 {
                self.abs_diff(end) as u128
            }
        }
    )*};
}

steps!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

#[diagnostic::on_unimplemented(
    message = "`range` takes integers as `a..b` or `a..=b`, not `{Self}`",
    label = "needs a range with both ends"
)]
pub trait Bounded {
    type Item: Steps;

    fn start_and_len(self) -> (Self::Item, u128);
}

#[diagnostic::do_not_recommend]
impl<T: Steps> Bounded for Range<T> {
    type Item = T;

    fn start_and_len(self) -> (T, u128) {
        (self.start, if self.is_empty() { 0 } else { self.start.distance(self.end) })
    }
}

#[diagnostic::do_not_recommend]
impl<T: Steps> Bounded for RangeInclusive<T> {
    type Item = T;

    fn start_and_len(self) -> (T, u128) {
        let (start, end) = (*self.start(), *self.end());
        (start, if self.is_empty() { 0 } else { start.distance(end).saturating_add(1) })
    }
}

pub struct Integers<T> {
    start: T,
    slicing: Slicing,
}

pub fn range<R: Bounded>(
    job: &Job,
    range: R,
    partitions: Option<usize>,
) -> Result<(Layout, Integers<R::Item>)> {
    let (start, len) = range.start_and_len();
    let too_long = |_| Error::argument(format_args!("a `range` has at most {} items", usize::MAX));
    let len = usize::try_from(len).map_err(too_long)? as u64;
    job.agree("the bounds of `range`", || Ok(hash(&(start, len, partitions))))?;
    let slicing = Slicing::new(job, len, size_of::<R::Item>(), partitions)?;
    Ok((slicing.layout(), Integers { start, slicing }))
}

/// Counts its items, so that it can end at the type's greatest value.
pub struct Run<T> {
    next: T,
    left: usize,
}

impl<T: Steps> Iterator for Run<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        self.left = self.left.checked_sub(1)?;
        let item = self.next;
        self.next = item.forward(1);
        Some(item)
    }
}

impl<T: Steps> Batch for Run<T> {}

impl<T: Steps> Lend<'_> for Integers<T> {
    type Batch = Run<T>;
}

impl<T: Steps> Source for Integers<T> {
    fn splits(&self) -> &[Split] {
        &self.slicing.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        let Range { mut start, end } = self.slicing.range(split);
        batch_sizes((end - start) as usize).try_for_each(|size| {
            let next = self.start.forward(start);
            start += size as u64;
            task.count_records(size);
            each(Run { next, left: size })
        })
    }
}
