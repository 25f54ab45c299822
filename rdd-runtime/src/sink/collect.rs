//! The actions that give all the items: `collect`, and those that give a map.

use std::collections::HashMap;

use crate::error::Result;
use crate::exec::boundary::Boundary;
use crate::exec::feed::Feed;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::memory::chunk::{self, Chunk};
use crate::memory::piece::Piece;
use crate::record::bounds::{Data, Hashable};
use crate::record::key::Inline;
use crate::shuffle::aggregator::{Plus, Reduce};
use crate::shuffle::combine::Combining;
use crate::shuffle::dealt::To;
use crate::shuffle::exchange::Exchange;

fn collecting<'a, T: Data + 'a>(job: &'a Job, input: &Layout) -> Sink<'a, Feed<'a, T>, Vec<T>> {
    /// Enough that two threads seldom fault on the same huge page of the result.
    const RUN_BYTES: usize = 8 << 20;

    let exchange = Exchange { may_spill: false, ..Exchange::in_place(job, input) };
    exchange.sink(input).then(move |dealt| {
        let (mut runs, mut bytes) = (vec![Vec::<Piece<T>>::new()], 0);
        for piece in dealt.deliver(To::Everyone)?.into_iter().flatten() {
            if bytes >= RUN_BYTES {
                runs.push(Vec::new());
                bytes = 0;
            }
            bytes += piece.len * size_of::<T>();
            runs.last_mut().expect("it starts with one").push(piece);
        }
        let load = |run: Vec<Piece<T>>| {
            run.into_iter().map(Piece::load).collect::<Result<Vec<Chunk<T>>>>()
        };
        chunk::concat(job.step("loading the result").map_in_parallel(runs, load)?, |count, each| {
            job.step("gathering the result").for_each(count, each)
        })
    })
}

impl<'a, T: 'a> Slot<Feed<'a, T>> {
    pub fn collect(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Feed<'a, T>, Vec<T>>>
    where
        T: Data,
    {
        Ok(collecting(job, input))
    }

    pub fn collect_into<C: FromIterator<T>>(
        self,
        job: &'a Job,
        input: &Layout,
    ) -> Result<Sink<'a, Feed<'a, T>, C>>
    where
        T: Data,
    {
        Ok(collecting(job, input).then(|items| Ok(items.into_iter().collect())))
    }
}

type Mapping<'a, W, K, V> = Result<Sink<'a, W, HashMap<K, V>>>;

impl<'a, K: 'a, V: 'a> Slot<Feed<'a, (K, V)>> {
    pub fn collect_as_map(self, job: &'a Job, input: &Layout) -> Mapping<'a, Feed<'a, (K, V)>, K, V>
    where
        K: Data + Hashable,
        V: Data,
    {
        self.collect_into(job, input)
    }
}

impl<'a, K: 'a, I: Inline<K> + 'a> Slot<Combining<'a, K, I, u64, Reduce<Plus>>> {
    pub fn count_by_key(
        self,
        job: &'a Job,
        input: &Layout,
    ) -> Mapping<'a, Combining<'a, K, I, u64, Reduce<Plus>>, K, u64>
    where
        K: Data + Hashable,
    {
        let boundary = Boundary::by_key(&[&input.unkeyed()], None)?;
        Ok(self.counts(job, &boundary)?.then(move |counts| {
            Ok(counts.drain_into(job, collecting(job, &boundary.output))?.into_iter().collect())
        }))
    }
}
