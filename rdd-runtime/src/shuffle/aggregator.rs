//! How one key's values become one result, on both sides of a shuffle.

use serde::{Deserialize, Serialize};

use crate::exec::feed::{Feed, Scale};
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
    /// Whether what is received may own more memory than what was sent.
    const GROWS: bool = false;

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

    /// The heap memory that may be new since it was sent.
    fn gain(_merged: &Self::Merged, _scale: Scale<Self::Partial>) -> usize {
        0
    }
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
    const IS_DIVISIBLE: bool = false;

    fn create(&self, value: V) -> Self::Out;
    fn merge_value(&self, out: Self::Out, value: V) -> Self::Out;
    fn merge_combiners(&self, a: Self::Out, b: Self::Out) -> Self::Out;

    fn finish(&self, out: Self::Out) -> Self::Out {
        out
    }
}

/// Implements [`Combiner`] with `$this` for `self`.
macro_rules! combiner {
    (
        [$($generics:tt)*] $type:ty => $out:ty, $this:pat,
        |$first:ident| $create:expr, |$so_far:pat_param, $value:ident| $add:expr, |$a:pat_param, $b:ident| $merge:expr
    ) => {
        impl<V, $($generics)*> Combiner<V> for $type where Self: Send + Sync {
            type Out = $out;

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

combiner!(
    [U, C: Fn(V) -> U, A: Fn(U, V) -> U, M: Fn(U, U) -> U] Functions<C, A, M> => U, Self(create, add, merge),
    |value| create(value), |out, value| add(out, value), |a, b| merge(a, b)
);
combiner!(
    [U: Clone, A: Fn(U, V) -> U, M: Fn(U, U) -> U] FromZero<U, A, M> => U, Self(zero, add, merge),
    |value| add(zero.clone(), value), |out, value| add(out, value), |a, b| merge(a, b)
);
combiner!(
    [Z: Clone + Into<V>, F: Fn(V, V) -> V] FoldFrom<Z, F> => V, Self(zero, fold),
    |value| fold(zero.clone().into(), value), |out, value| fold(out, value), |a, b| fold(a, b)
);

/// Keeps that many greatest values, in room for twice as many. Once there are enough, the vector
/// starts with the greatest at its last sort, so most values only meet the least of those.
pub struct Greatest<F>(pub(super) usize, pub(super) ByKey<F>);

impl<V, F: Fn(&V, Option<&V>) -> Rank + Send + Sync> Combiner<V> for Greatest<F> {
    type Out = Vec<V>;

    const IS_DIVISIBLE: bool = true;

    #[inline(always)]
    fn create(&self, value: V) -> Vec<V> {
        self.merge_value(Vec::new(), value)
    }

    #[inline(always)]
    fn merge_value(&self, mut kept: Vec<V>, value: V) -> Vec<V> {
        let Self(wanted, ranking) = self;
        let is_outranked = |least| ranking.compare(least, &value).is_ge();
        if wanted.checked_sub(1).is_none_or(|last| kept.get(last).is_some_and(is_outranked)) {
            return kept;
        }
        kept.push(value);
        if kept.len() == *wanted || kept.len() / 2 == *wanted { self.finish(kept) } else { kept }
    }

    fn merge_combiners(&self, a: Vec<V>, b: Vec<V>) -> Vec<V> {
        b.into_iter().fold(a, |kept, value| self.merge_value(kept, value))
    }

    #[inline(never)]
    fn finish(&self, mut kept: Vec<V>) -> Vec<V> {
        kept.sort_by(|a, b| self.1.compare(b, a));
        kept.truncate(self.0);
        kept
    }
}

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
    const GROWS: bool = std::mem::needs_drop::<C::Out>();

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
        self.0.finish(match merged.earlier {
            Some(earlier) => self.0.merge_combiners(earlier, merged.latest),
            None => merged.latest,
        })
    }

    fn gain(merged: &Self::Merged, scale: Scale<C::Out>) -> usize {
        scale(&merged.latest)
    }
}
