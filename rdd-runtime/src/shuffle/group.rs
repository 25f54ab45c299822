//! `group_by_key` and `cogroup`: each group becomes a vector of exactly its size.

use super::bucket::{Scratch, each_batch};
use super::dealt::{Bucket, To};
use super::hashed::{Cell, Held, by_key, grid_for};
use super::join::Side;
use crate::error::{Error, ErrorKind, Result};
use crate::exec::boundary::Boundary;
use crate::exec::feed::KeyedFeed;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::sink::{Sink, Slot};
use crate::kernel::lookup::Lookup;
use crate::kernel::table::Table;
use crate::memory::hints::roomy_vec;
use crate::memory::piece::total_len;
use crate::record::bounds::{Data, Hashable};
use crate::record::key::{Inline, Key, Stored};

impl<'a, K: 'a, I: Inline<K> + 'a, V: 'a> Slot<KeyedFeed<'a, K, I, V>> {
    #[expect(clippy::type_complexity, reason = "it reads as a sink of pairs that gives groups")]
    pub fn group_by_key(
        self,
        job: &'a Job,
        boundary: &Boundary<K>,
    ) -> Result<Sink<'a, KeyedFeed<'a, K, I, V>, Flow<'a, (K, Vec<V>)>>>
    where
        K: Data + Hashable,
        V: Data,
    {
        let grid = grid_for(boundary, size_of::<(Key<K, I>, V)>());
        Ok(by_key(job, boundary, 0, grid)?.then(move |dealt| {
            let cells = grid.occupied(dealt.deliver(To::Owner)?, Vec::is_empty);
            Ok(grouped(job, cells.map(|(at, bucket)| (at, bucket.into())), |key, _, values| {
                (key, values)
            }))
        }))
    }
}

#[expect(clippy::type_complexity, reason = "it is the item type that users see")]
pub fn cogroup<'a, K: Data + Hashable + 'a, I: Inline<K> + 'a, V: Data + 'a, W: Data + 'a>(
    job: &'a Job,
    boundary: &Boundary<K>,
    (left, right): (Side<'a, K, I, V>, Side<'a, K, I, W>),
) -> Result<Flow<'a, (K, (Vec<V>, Vec<W>))>> {
    let grid = grid_for(boundary, size_of::<(Key<K, I>, V, W)>());
    let left = left.drain_into(job, by_key(job, boundary, 0, grid)?)?.deliver(To::Owner)?;
    let right = right.drain_into(job, by_key(job, boundary, 1, grid)?)?.deliver(To::Owner)?;
    Ok(grouped(job, Cell::pair_up(grid, left, right), |key, left, right| (key, (left, right))))
}

fn grouped<'a, Q: Stored + 'a, V: Data + 'a, W: Data + 'a, T: Data>(
    job: &'a Job,
    cells: impl Iterator<Item = (usize, Cell<Q, V, W>)>,
    row: impl Fn(Q::Key, Vec<V>, Vec<W>) -> T + Send + Sync + 'a,
) -> Flow<'a, T> {
    let scratch = Scratch::<(Table<Q, ()>, Numbered<Q, V>, Numbered<Q, W>)>::default();
    Flow::of_parts(cells, move |cell, _, out| {
        cell.refine(job, Held::Both, &mut |cell| {
            check_fits(job, cell.weight(Held::Both))?;
            scratch.with(|(keys, left, right)| {
                left.read(job, cell.left, keys)?;
                right.read(job, cell.right, keys)?;
                let (mut left, mut right) = (left.groups(), right.groups());
                out.put_all(keys.drain().map(|(key, ())| {
                    row(
                        key.restore(),
                        left.next().unwrap_or_default(),
                        right.next().unwrap_or_default(),
                    )
                }))
            })
        })
    })
}

fn check_fits(job: &Job, weight: usize) -> Result<()> {
    if weight <= job.budget().largest_whole() {
        return Ok(());
    }
    let (size, limit) =
        (bytesize::ByteSize(weight as u64), bytesize::ByteSize(job.budget().limit() as u64));
    Err(Error::new(
        ErrorKind::Memory,
        format_args!(
            "one key's group takes {size}, which is past the memory limit of {limit}; \
             `reduce_by_key`, `join` and `sort_by` never hold a whole group"
        ),
    ))
}

/// One side's values, each with the number of its key's entry.
struct Numbered<Q, V> {
    values: Vec<(u32, V)>,
    sizes: Vec<usize>,
    batch: Vec<(Q, V)>,
    lookup: Lookup,
}

impl<Q, V> Default for Numbered<Q, V> {
    fn default() -> Self {
        Self { values: Vec::new(), sizes: Vec::new(), batch: Vec::new(), lookup: Lookup::default() }
    }
}

impl<Q: Stored, V: Data> Numbered<Q, V> {
    fn read(&mut self, job: &Job, bucket: Bucket<(Q, V)>, keys: &mut Table<Q, ()>) -> Result<()> {
        let len = total_len(&bucket);
        if self.values.capacity() < len {
            self.values = roomy_vec(len + len / 4);
        }
        each_batch(job, bucket, &mut self.batch, |batch| {
            self.lookup.run(batch, |_| &*keys);
            self.sizes.resize(keys.len() + batch.len(), 0);
            for ((key, value), (hash, found)) in batch.drain(..).zip(self.lookup.all()) {
                let found = found.or_else(|| keys.find(hash, |held| *held == key));
                let number = found.unwrap_or_else(|| keys.insert(hash, key, ()));
                self.sizes[number] += 1;
                self.values.push((number as u32, value));
            }
            self.sizes.truncate(keys.len());
            Ok(())
        })
    }

    /// The groups by number. It ends early if the last keys came from the other side.
    fn groups(&mut self) -> std::vec::IntoIter<Vec<V>> {
        let mut groups: Vec<Vec<V>> = self.sizes.drain(..).map(roomy_vec).collect();
        self.values.drain(..).for_each(|(number, value)| groups[number as usize].push(value));
        groups.into_iter()
    }
}
