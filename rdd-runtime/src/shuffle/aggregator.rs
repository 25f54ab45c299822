//! How one key's values become one result, on both sides of a shuffle.

use serde::{Deserialize, Serialize};

use crate::exec::feed::Feed;
use crate::record::order::{ByKey, Rank, Ranking};

pub trait Aggregator<V>: Send + Sync {
    /// One key's values so far, in one input partition.
    type Partial;
    /// What crosses the shuffle.
    type Sent;
    /// What has been received for one key so far.
    type Merged;

    /// Whether a key may start several partials in one input partition.
    const RESTARTS: bool;

    fn start(&self, value: V) -> Self::Partial;
    fn add(&self, partial: Self::Partial, value: V) -> Self::Partial;

    fn send_all<Q>(
        partition: usize,
        partials: &mut Vec<(Q, Self::Partial)>,
        out: &mut Feed<'_, (Q, Self::Sent)>,
    );
    /// Sends values that were not combined.
    fn send_raw<Q>(partition: usize, pairs: &mut Vec<(Q, V)>, out: &mut Feed<'_, (Q, Self::Sent)>);

    fn receive(&self, sent: Self::Sent) -> Self::Merged;
    fn merge(&self, merged: Self::Merged, sent: Self::Sent) -> Self::Merged;
    fn finish(&self, merged: Self::Merged) -> Self::Partial;
}

/// An associative function.
pub trait Merge<V>: Send + Sync {
    fn merge(&self, a: V, b: V) -> V;
}

pub struct Call<F>(pub(super) F);
pub struct Plus;

impl<V, F: Fn(V, V) -> V + Send + Sync> Merge<V> for Call<F> {
    #[inline(always)]
    fn merge(&self, a: V, b: V) -> V {
        self.0(a, b)
    }
}

impl Merge<u64> for Plus {
    #[inline(always)]
    fn merge(&self, a: u64, b: u64) -> u64 {
        a + b
    }
}

impl Merge<()> for () {
    fn merge(&self, (): (), (): ()) {}
}

/// A value is already a partial result, so it crosses the shuffle as it is.
pub struct Reduce<M>(pub(super) M);

impl<V, M: Merge<V>> Aggregator<V> for Reduce<M> {
    type Partial = V;
    type Sent = V;
    type Merged = V;

    const RESTARTS: bool = true;

    #[inline(always)]
    fn start(&self, value: V) -> V {
        value
    }

    #[inline(always)]
    fn add(&self, partial: V, value: V) -> V {
        self.0.merge(partial, value)
    }

    fn send_all<Q>(_: usize, partials: &mut Vec<(Q, V)>, out: &mut Feed<'_, (Q, V)>) {
        out.put_batch(partials);
    }

    fn send_raw<Q>(_: usize, pairs: &mut Vec<(Q, V)>, out: &mut Feed<'_, (Q, V)>) {
        out.put_batch(pairs);
    }

    #[inline(always)]
    fn receive(&self, sent: V) -> V {
        sent
    }

    #[inline(always)]
    fn merge(&self, merged: V, sent: V) -> V {
        self.0.merge(merged, sent)
    }

    fn finish(&self, merged: V) -> V {
        merged
    }
}

/// The three functions of Spark's `combineByKey`.
pub trait Combiner<V>: Send + Sync {
    type Out;

    /// Whether the result is the same however the values are divided among combiners.
    const IS_DIVISIBLE: bool;

    fn create(&self, value: V) -> Self::Out;
    fn merge_value(&self, out: Self::Out, value: V) -> Self::Out;
    fn merge_combiners(&self, a: Self::Out, b: Self::Out) -> Self::Out;
}

/// Implements [`Combiner`] with `$this` for `self`.
macro_rules! combiner {
    (
        [$($generics:tt)*] $type:ty => $out:ty, divisible: $divisible:literal, $this:pat,
        |$first:ident| $create:expr, |$so_far:pat_param, $value:ident| $add:expr, |$a:pat_param, $b:ident| $merge:expr
    ) => {
        impl<V, $($generics)*> Combiner<V> for $type where Self: Send + Sync {
            type Out = $out;

            const IS_DIVISIBLE: bool = $divisible;

            #[inline(always)]
            #[allow(unused_variables, reason = "each function uses some of the fields")]
            fn create(&self, $first: V) -> $out {
                let $this = self;
                $create
            }

            #[inline(always)]
            #[allow(unused_variables, reason = "as above")]
            fn merge_value(&self, $so_far: $out, $value: V) -> $out {
                let $this = self;
                $add
            }

            #[inline(always)]
            #[allow(unused_variables, reason = "as above")]
            fn merge_combiners(&self, $a: $out, $b: $out) -> $out {
                let $this = self;
                $merge
            }
        }
    };
}

pub struct Functions<C, A, M>(pub(super) C, pub(super) A, pub(super) M);
pub struct FromZero<U, A, M>(pub(super) U, pub(super) A, pub(super) M);
pub struct FoldFrom<V, F>(pub(super) V, pub(super) F);
/// Keeps that many greatest values, greatest first.
pub struct Greatest<F>(pub(super) usize, pub(super) ByKey<F>);

combiner!(
    [U, C: Fn(V) -> U, A: Fn(U, V) -> U, M: Fn(U, U) -> U] Functions<C, A, M> => U, divisible: false, Self(create, add, merge),
    |value| create(value), |out, value| add(out, value), |a, b| merge(a, b)
);
combiner!(
    [U: Clone, A: Fn(U, V) -> U, M: Fn(U, U) -> U] FromZero<U, A, M> => U, divisible: false, Self(zero, add, merge),
    |value| add(zero.clone(), value), |out, value| add(out, value), |a, b| merge(a, b)
);
combiner!(
    [Z: Clone + Into<V>, F: Fn(V, V) -> V] FoldFrom<Z, F> => V, divisible: false, Self(zero, fold),
    |value| fold(zero.clone().into(), value), |out, value| fold(out, value), |a, b| fold(a, b)
);
combiner!(
    [F: Fn(&V, Option<&V>) -> Rank + Send + Sync] Greatest<F> => Vec<V>, divisible: true, this,
    |value| this.merge_value(Vec::with_capacity(this.0.min(4)), value),
    |mut greatest, value| {
        let keeps = |held: &V| this.1.compare(held, &value).is_ge();
        if greatest.len() < this.0 || greatest.last().is_some_and(|least| !keeps(least)) {
            greatest.truncate(this.0 - 1);
            greatest.insert(greatest.partition_point(keeps), value);
        }
        greatest
    },
    |a, b| b.into_iter().fold(a, |greatest, value| this.merge_value(greatest, value))
);

/// Creates exactly one combiner for each key in each input partition, as Spark does, even where a
/// full table sends a partition's later values on uncombined. A divisible one needs no such care.
pub struct ByPartition<C>(pub(super) C);

#[derive(Clone, Serialize, Deserialize)]
pub enum Sent<V, U> {
    #[serde(rename = "v")]
    Value(u32, V),
    #[serde(rename = "c")]
    Combined(u32, U),
}

/// The merge of the earlier input partitions, and the combiner of the latest.
#[derive(Clone)]
pub struct Merged<U> {
    earlier: Option<U>,
    partition: u32,
    latest: U,
}

impl<V, C: Combiner<V>> Aggregator<V> for ByPartition<C> {
    type Partial = C::Out;
    type Sent = Sent<V, C::Out>;
    type Merged = Merged<C::Out>;

    const RESTARTS: bool = C::IS_DIVISIBLE;

    #[inline(always)]
    fn start(&self, value: V) -> C::Out {
        self.0.create(value)
    }

    #[inline(always)]
    fn add(&self, partial: C::Out, value: V) -> C::Out {
        self.0.merge_value(partial, value)
    }

    fn send_all<Q>(
        partition: usize,
        partials: &mut Vec<(Q, C::Out)>,
        out: &mut Feed<'_, (Q, Self::Sent)>,
    ) {
        partials
            .drain(..)
            .for_each(|(key, partial)| out.put((key, Sent::Combined(partition as u32, partial))));
    }

    fn send_raw<Q>(partition: usize, pairs: &mut Vec<(Q, V)>, out: &mut Feed<'_, (Q, Self::Sent)>) {
        pairs
            .drain(..)
            .for_each(|(key, value)| out.put((key, Sent::Value(partition as u32, value))));
    }

    fn receive(&self, sent: Self::Sent) -> Self::Merged {
        let (partition, latest) = match sent {
            Sent::Value(partition, value) => (partition, self.start(value)),
            Sent::Combined(partition, combined) => (partition, combined),
        };
        Merged { earlier: None, partition, latest }
    }

    #[inline(always)]
    fn merge(&self, merged: Self::Merged, sent: Self::Sent) -> Self::Merged {
        match sent {
            Sent::Value(partition, value) if C::IS_DIVISIBLE || partition == merged.partition => {
                Merged { latest: self.add(merged.latest, value), ..merged }
            }
            next => Merged { earlier: Some(self.finish(merged)), ..self.receive(next) },
        }
    }

    fn finish(&self, merged: Self::Merged) -> C::Out {
        match merged.earlier {
            Some(earlier) => self.0.merge_combiners(earlier, merged.latest),
            None => merged.latest,
        }
    }
}
