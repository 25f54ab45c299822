//! The operators that combine by key.

use super::aggregator::{
    Aggregator, ByPartition, Call, FoldFrom, FromZero, Functions, Greatest, Plus, Reduce,
};
use super::combine::{Combining, combine};
use super::exchange::Dealing;
use super::hashed::{across_partitions, by_key, grid_for, within_partitions};
use crate::error::Result;
use crate::exec::boundary::Boundary;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::sink::{Sink, Slot};
use crate::record::bounds::{Data, Hashable};
use crate::record::key::{Inline, Key, Stored};
use crate::record::order::{ByKey, Rank};

type Combined<'a, K, I, V, G, T> = Result<Sink<'a, Combining<'a, K, I, V, G>, Flow<'a, T>>>;
/// What a [`Combiner`](super::aggregator::Combiner) `C` makes of pairs: a `U` for each key.
type Folded<'a, K, I, V, C, U> = Combined<'a, K, I, V, ByPartition<C>, (K, U)>;

fn combine_pairs<'a, K, I, V, G>(
    job: &'a Job,
    boundary: &Boundary<K>,
    aggregator: G,
) -> Combined<'a, K, I, V, G, (K, G::Partial)>
where
    K: Data + Hashable + 'a,
    I: Inline<K> + 'a,
    V: Data + 'a,
    G: Aggregator<V, Partial: Data, Sent: Data, Merged: Clone + Send> + 'a,
{
    let dealing = by_key(job, boundary, 0, grid_for(boundary, size_of::<(Key<K, I>, G::Sent)>()))?;
    Ok(combine(job, dealing, aggregator, |aggregator, entries, out| {
        out.put_all(entries.map(|(key, merged)| (key.restore(), aggregator.finish(merged))))
    }))
}

impl<'a, K: 'a, I: Inline<K> + 'a, V: 'a, F> Slot<Combining<'a, K, I, V, Reduce<Call<F>>>>
where
    F: Fn(V, V) -> V + Send + Sync + 'a,
{
    pub fn reduce_by_key(
        self,
        job: &'a Job,
        boundary: &Boundary<K>,
        merge: F,
    ) -> Combined<'a, K, I, V, Reduce<Call<F>>, (K, V)>
    where
        K: Data + Hashable,
        V: Data,
    {
        combine_pairs(job, boundary, Reduce(Call(merge)))
    }
}

impl<'a, K: 'a, I: Inline<K> + 'a, V: Clone + Send + Sync + 'a, F>
    Slot<Combining<'a, K, I, V, ByPartition<FoldFrom<V, F>>>>
where
    F: Fn(V, V) -> V + Send + Sync + 'a,
{
    pub fn fold_by_key(
        self,
        job: &'a Job,
        boundary: &Boundary<K>,
        zero: V,
        fold: F,
    ) -> Folded<'a, K, I, V, FoldFrom<V, F>, V>
    where
        K: Data + Hashable,
        V: Data,
    {
        combine_pairs(job, boundary, ByPartition(FoldFrom(zero, fold)))
    }
}

impl<'a, K: 'a, I: Inline<K> + 'a, V: 'a, U: Data + 'a, A, M>
    Slot<Combining<'a, K, I, V, ByPartition<FromZero<U, A, M>>>>
where
    A: Fn(U, V) -> U + Send + Sync + 'a,
    M: Fn(U, U) -> U + Send + Sync + 'a,
{
    pub fn aggregate_by_key(
        self,
        job: &'a Job,
        boundary: &Boundary<K>,
        zero: U,
        add: A,
        merge: M,
    ) -> Folded<'a, K, I, V, FromZero<U, A, M>, U>
    where
        K: Data + Hashable,
        V: Data,
    {
        combine_pairs(job, boundary, ByPartition(FromZero(zero, add, merge)))
    }
}

impl<'a, K: 'a, I: Inline<K> + 'a, V: 'a, U: Data + 'a, C, A, M>
    Slot<Combining<'a, K, I, V, ByPartition<Functions<C, A, M>>>>
where
    C: Fn(V) -> U + Send + Sync + 'a,
    A: Fn(U, V) -> U + Send + Sync + 'a,
    M: Fn(U, U) -> U + Send + Sync + 'a,
{
    pub fn combine_by_key(
        self,
        job: &'a Job,
        boundary: &Boundary<K>,
        create: C,
        add: A,
        merge: M,
    ) -> Folded<'a, K, I, V, Functions<C, A, M>, U>
    where
        K: Data + Hashable,
        V: Data,
    {
        combine_pairs(job, boundary, ByPartition(Functions(create, add, merge)))
    }
}

impl<'a, K: 'a, I: Inline<K> + 'a, V: 'a, F> Slot<Combining<'a, K, I, V, ByPartition<Greatest<F>>>>
where
    F: Fn(&V, Option<&V>) -> Rank + Send + Sync + 'a,
{
    pub fn top_per_key(
        self,
        job: &'a Job,
        boundary: &Boundary<K>,
        count: usize,
        rank: F,
    ) -> Folded<'a, K, I, V, Greatest<F>, Vec<V>>
    where
        K: Data + Hashable,
        V: Data,
    {
        combine_pairs(job, boundary, ByPartition(Greatest(count, ByKey { rank, ascending: true })))
    }
}

impl<'a, K: 'a, I: Inline<K> + 'a> Slot<Combining<'a, K, I, u64, Reduce<Plus>>> {
    pub(crate) fn counts(
        self,
        job: &'a Job,
        boundary: &Boundary<K>,
    ) -> Combined<'a, K, I, u64, Reduce<Plus>, (K, u64)>
    where
        K: Data + Hashable,
    {
        combine_pairs(job, boundary, Reduce(Plus))
    }
}

impl<'a, T: 'a, I: Inline<T> + 'a> Slot<Combining<'a, T, I, (), Reduce<()>>> {
    pub fn distinct(
        self,
        job: &'a Job,
        boundary: &Boundary,
    ) -> Combined<'a, T, I, (), Reduce<()>, T>
    where
        T: Data + Hashable,
    {
        Ok(combine(job, deal_items(job, boundary), Reduce(()), |_, entries, out| {
            out.put_all(entries.map(|(item, ())| item.restore()))
        }))
    }

    /// For a `count` of distinct items: gives the size of each table, and not what is in it.
    pub fn distinct_sizes(
        self,
        job: &'a Job,
        boundary: &Boundary,
    ) -> Combined<'a, T, I, (), Reduce<()>, u64>
    where
        T: Data + Hashable,
    {
        Ok(combine(job, deal_items(job, boundary), Reduce(()), |_, entries, out| {
            out.put_all([entries.len() as u64].into_iter())
        }))
    }
}

/// Equal items have equal keys, so under a partitioner they are already together.
fn deal_items<'a, Q: Stored + 'a>(job: &'a Job, boundary: &Boundary) -> Dealing<'a, (Q, ())> {
    let (input, grid) = (&boundary.inputs[0], grid_for(boundary, size_of::<Q>()));
    let stays = input.is_placed_by(boundary.output.scheme.as_ref());
    if stays { within_partitions(job, grid, false) } else { across_partitions(job, grid) }
        .sink(input)
}
