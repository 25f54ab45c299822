//! The operators that only store or move items: no table, and no change of order in a partition.

use super::dealt::{Bucket, Dealt, Grid, To};
use super::exchange::{Dealing, Exchange, deal_checked};
use crate::error::Result;
use crate::exec::boundary::Boundary;
use crate::exec::feed::Feed;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::sink::{Sink, Slot};
use crate::record::bounds::Data;

type Moving<'a, T> = Result<Sink<'a, Feed<'a, T>, Flow<'a, T>>>;

impl<'a, T: 'a> Slot<Feed<'a, T>> {
    /// Holds items for an operator that cannot take them straight from their loop.
    pub fn store(self, job: &'a Job, boundary: &Boundary) -> Moving<'a, T>
    where
        T: Data,
    {
        let input = &boundary.inputs[0];
        Ok(Exchange::in_place(job, input).sink(input).then(replayed))
    }

    pub fn repartition(self, job: &'a Job, boundary: &Boundary) -> Moving<'a, T>
    where
        T: Data,
    {
        let (count, inputs) = (boundary.output.count, boundary.inputs[0].count);
        let exchange = Exchange::new(job, Grid::plain(count), move |items, scatter, cursor| {
            // Each input starts elsewhere, so that many small ones spread too.
            let start = cursor.partition * (count / inputs).max(1);
            let turns = ((start + cursor.dealt) % count..count).chain((0..count).cycle());
            scatter.extend(turns.zip(items.drain(..)));
            Ok(())
        });
        Ok(exchange.sink(&boundary.inputs[0]).then(replayed))
    }
}

impl<'a, K: 'a, V: 'a> Slot<Feed<'a, (K, V)>> {
    pub fn partition_by(self, job: &'a Job, boundary: &Boundary<K>) -> Moving<'a, (K, V)>
    where
        K: Data,
        V: Data,
    {
        Ok(by_partitioner(job, boundary).then(replayed))
    }
}

/// Deals pairs by the partitioner that the boundary was given, unless they are in place.
pub(super) fn by_partitioner<'a, K: Data + 'a, V: Data + 'a>(
    job: &'a Job,
    boundary: &Boundary<K>,
) -> Dealing<'a, (K, V)> {
    let (input, grid) = (&boundary.inputs[0], Grid::plain(boundary.output.count));
    if input.is_placed_by(boundary.output.scheme.as_ref()) {
        return Exchange::in_place(job, input).sink(input);
    }
    let place = boundary.given.as_ref().and_then(|given| given.for_keys::<K>());
    let place = place.expect("the boundary was made from a partitioner of these keys");
    let exchange = Exchange::new(job, grid, move |items, scatter, _| {
        deal_checked(items, scatter, grid, |(key, _): &(K, V)| (place(key), 0))
    });
    exchange.sink(input)
}

fn replayed<'a, T: Data + 'a>(dealt: Dealt<'a, T>) -> Result<Flow<'a, T>> {
    let parts = in_splits(dealt.deliver(To::Owner)?);
    Ok(Flow::of_parts(parts, |part, _, out| replay(part, out)))
}

/// Cuts partitions into parts that are worth a task each, at least one for each partition.
pub(crate) fn in_splits<T>(partitions: Vec<Bucket<T>>) -> Vec<(usize, Bucket<T>)> {
    const PIECES: usize = 32;
    let mut parts = Vec::new();
    for (partition, pieces) in partitions.into_iter().enumerate() {
        let count = pieces.len().div_ceil(PIECES).max(1);
        let mut pieces = pieces.into_iter();
        parts.extend((0..count).map(|_| (partition, pieces.by_ref().take(PIECES).collect())));
    }
    parts
}

pub(super) fn replay<T: Data>(bucket: Bucket<T>, out: &mut Feed<'_, T>) -> Result<()> {
    bucket.into_iter().try_for_each(|piece| out.put_all(piece.load()?.into_iter()))
}
