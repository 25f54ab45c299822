//! `parallelize`: a collection in this process's memory, owned or borrowed.

use parking_lot::Mutex;
use serde::Serialize;

use super::slicing::Slicing;
use crate::error::Result;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::{Each, Lend, Source, Split, Stream, batch_sizes};
use crate::exec::task::Task;
use crate::memory::chunk::{self, Chunk};
use crate::record::codec;
use crate::record::hash::hash;

#[diagnostic::on_unimplemented(
    message = "`parallelize` takes a `Vec`, an array or a slice, not `{Self}`",
    label = "needs a collection",
    note = "`.collect::<Vec<_>>()` an iterator first, and use `sc.range(a..b)` for a range"
)]
pub trait Collection {
    type Item;
    type Source;

    fn items(&self) -> &[Self::Item];
    fn into_source(self, slicing: Slices) -> Self::Source;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the input of a pipeline",
    label = "shares its items among threads and hosts",
    note = "add `#[derive(serde::Serialize)]` to your type; it must also be `Send + Sync`"
)]
pub trait Input: Send + Sync + Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + Serialize> Input for T {}

pub struct Slices(Slicing);

pub fn parallelize<C: Collection>(
    job: &Job,
    collection: C,
    partitions: Option<usize>,
) -> Result<(Layout, C::Source)>
where
    C::Item: Input,
{
    let items = collection.items();
    let slicing = Slicing::new(job, items.len() as u64, size_of::<C::Item>(), partitions)?;
    job.note(partitions);
    // Equal items can differ as bytes, where they hold a hash table. The slower digest allows it.
    if job.dissenter(|| digest(job, items, |block| Ok(hash(&block))))?.is_some() {
        job.agree("the input of `parallelize`", || digest(job, items, codec::digest))?;
    }
    Ok((slicing.layout(), collection.into_source(Slices(slicing))))
}

fn digest<T: Input>(job: &Job, items: &[T], of_block: fn(&[u8]) -> Result<u64>) -> Result<u64> {
    let digests = job.step("comparing input").map_in_parallel(items.chunks(1 << 14), |items| {
        // Small blocks stay in the nearest cache.
        let mut bytes = Vec::new();
        items.chunks(1 << 8).try_fold(0, |digest: u64, items| {
            bytes.clear();
            codec::encode(items, &mut bytes)?;
            Ok(hash(&(digest, of_block(&bytes)?)))
        })
    })?;
    Ok(hash(&digests))
}

macro_rules! collections {
    ($([$($generics:tt)*] $type:ty => $source:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Collection for $type {
            type Item = T;
            type Source = $source;

            fn items(&self) -> &[T] {
                &self[..]
            }

            fn into_source(self, Slices(slicing): Slices) -> $source {
                <$source>::new(self, slicing)
            }
        }
    )*};
}

collections! {
    [T] Vec<T> => Owned<T>;
    [T] Box<[T]> => Owned<T>;
    [T, const N: usize] [T; N] => Owned<T>;
    ['a, T] &'a [T] => Borrowed<'a, T>;
    ['a, T] &'a Vec<T> => Borrowed<'a, T>;
    ['a, T, const N: usize] &'a [T; N] => Borrowed<'a, T>;
    ['a, T] &'_ &'a [T] => Borrowed<'a, T>;
    ['a, T] &'_ &'a Vec<T> => Borrowed<'a, T>;
}

pub struct Owned<T> {
    parts: Vec<Mutex<Chunk<T>>>,
    splits: Vec<Split>,
}

impl<T> Owned<T> {
    fn new(items: impl Into<Vec<T>>, slicing: Slicing) -> Self {
        let mut rest = Chunk::from(items.into());
        let lengths = (0..slicing.splits.len()).map(|split| slicing.range(split).count());
        let parts = lengths.map(|len| Mutex::new(rest.split_front(len))).collect();
        Self { parts, splits: slicing.splits }
    }
}

impl<T> Lend<'_> for Owned<T> {
    type Batch = chunk::IntoIter<T>;
}

impl<T: Send> Source for Owned<T> {
    fn splits(&self) -> &[Split] {
        &self.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, mut each: impl Each<Self>) -> Result<()> {
        let mut items = std::mem::take(&mut *self.parts[split].lock());
        batch_sizes(items.len()).try_for_each(|size| {
            task.count_records(size);
            each(items.split_front(size).into_iter())
        })
    }
}

pub struct Borrowed<'a, T> {
    items: &'a [T],
    slicing: Slicing,
}

impl<'a, T> Borrowed<'a, T> {
    fn new(items: &'a [T], slicing: Slicing) -> Self {
        Self { items, slicing }
    }
}

impl<'a, T> Lend<'_> for Borrowed<'a, T> {
    type Batch = Stream<'a, T>;
}

impl<T: Sync> Source for Borrowed<'_, T> {
    fn splits(&self) -> &[Split] {
        &self.slicing.splits
    }

    fn scan(&self, split: usize, task: &Task<'_>, each: impl Each<Self>) -> Result<()> {
        let range = self.slicing.range(split);
        scan_slice(&self.items[range.start as usize..range.end as usize], task, each)
    }
}

pub(super) fn scan_slice<'a, T>(
    mut items: &'a [T],
    task: &Task<'_>,
    mut each: impl FnMut(Stream<'a, T>) -> Result<()>,
) -> Result<()> {
    batch_sizes(items.len()).try_for_each(|size| {
        task.count_records(size);
        each(Stream::new(items.split_off(..size).unwrap_or_default()))
    })
}
