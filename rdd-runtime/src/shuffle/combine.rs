//! Combines each key's values before a shuffle, and merges them after it.
//!
//! A task moves through three tiers as its keys grow: a small table that the loop updates itself, a
//! large one fed in prefetched batches, and no table, where combining does not pay. Every switch
//! follows from the items alone, so float results have the same bits under any memory limit.

use std::mem::{needs_drop, swap, take};
use std::sync::Arc;

use foldhash::HashSet;

use super::aggregator::Aggregator;
use super::bucket::Scratch;
use super::dealt::To;
use super::exchange::Dealing;
use super::hashed::{Cell, Held};
use super::merge::Merger;
use crate::error::Result;
use crate::exec::feed::Feed;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::sink::Sink;
use crate::kernel::flat::{self, Flat};
use crate::kernel::lookup::Lookup;
use crate::kernel::table::Table;
use crate::memory::budget::{Reservation, WORKING_SET};
use crate::record::bounds::{Data, Hashable};
use crate::record::hash::hash;
use crate::record::heap_of;
use crate::record::key::{Inline, Key};
use crate::record::shape::{Own, Same, Shaped};

/// Past this, lookups miss the processor's own caches, so that batches pay. A flat table,
/// which reads one cache line for a key and not two, takes twice as many.
const SMALL_KEYS: usize = 1 << 13;
const MOST_KEYS: usize = 1 << 20;
/// A table of this many keys is judged by how often the keys after its first half were known.
const TRIAL_KEYS: usize = 1 << 16;
const BATCH: usize = 1024;
/// While items pass uncombined, one key in this many is still counted.
const WATCHED: u64 = 256;

#[derive(Clone, Copy, PartialEq)]
enum Tier {
    Small,
    Large,
    Passing,
}

pub struct Combining<'a, K, I, V, G: Aggregator<V>> {
    tier: Tier,
    /// A flat table of the small tier, apart from the large one so that the loop asks for no tier.
    small_flat: Flat<Key<K, I>, G::Partial>,
    /// Only one of these two is used, according to the types.
    flat: Flat<Key<K, I>, G::Partial>,
    table: Table<Key<K, I>, G::Partial>,
    aggregator: Arc<G>,
    /// Items that wait for the large table, or to be passed on.
    queue: Vec<(Key<K, I>, V)>,
    lookup: Lookup,
    /// What the table's first `weighed` entries pointed to when they were weighed.
    heap: usize,
    weighed: usize,
    /// No less than what partials and the queue have gained in heap memory since then.
    gained: usize,
    /// `None` once the table has passed its trial. Counts items and new keys.
    trial: Option<(usize, usize)>,
    /// The watched hashes and how many items had them, until they are too many for a table.
    watch: Option<(HashSet<u64>, usize)>,
    reservation: Reservation,
    partition: usize,
    out: Feed<'a, (Key<K, I>, G::Sent)>,
}

impl<K: Data + Hashable, I: Inline<K>, V: Data, G: Aggregator<V>> Combining<'_, K, I, V, G>
where
    G::Partial: Data,
{
    const IS_FLAT: bool = flat::suits::<Key<K, I>, G::Partial>() && !needs_drop::<V>();

    fn len(&self) -> usize {
        self.small_flat.len() + self.flat.len() + self.table.len()
    }

    #[inline(always)]
    pub fn push<A: Hashable, B, SA, SB>(&mut self, pair: Shaped<(A, B), (SA, SB)>)
    where
        SA: Own<A, Owned = K, Inline = I> + Same<A>,
        SB: Own<B, Owned = V>,
    {
        let (key, value) = (pair.0.0, SB::own(pair.0.1));
        if needs_drop::<G::Partial>() || needs_drop::<V>() {
            self.gained += size_of::<V>() + heap_of(&value);
        }
        let owns_for_free = !needs_drop::<K>() || typeid::of::<A>() == typeid::of::<K>();
        match Key::inline::<A, SA>(&key) {
            Some(inline) => self.add_owned(inline, value),
            None if owns_for_free => self.add_owned(Key::Whole(SA::own(key)), value),
            None => {
                // A key that waits in the queue is not in the table, so this keeps its order.
                let is_key =
                    |held: &Key<K, I>| matches!(held, Key::Whole(held) if SA::same(&key, held));
                match self.table.find(hash(&key), is_key) {
                    Some(number) => self.add_known(number, value),
                    // It may still be known: a `Vec<&u32>` does not hash as a `Vec<u32>` does.
                    None => self.add_owned(Key::Whole(SA::own(key)), value),
                }
            }
        }
        if (needs_drop::<G::Partial>() || needs_drop::<V>()) && self.gained > WORKING_SET / 4 {
            self.weigh_again();
        }
    }

    #[inline(always)]
    fn add_owned(&mut self, key: Key<K, I>, value: V) {
        if Self::IS_FLAT
            && let Some(partial) = self.small_flat.at_home(&key)
        {
            return *partial = self.aggregator.add(partial.clone(), value);
        }
        if self.tier != Tier::Small {
            return self.enqueue(key, value);
        }
        if Self::IS_FLAT {
            return self.add_new(key, value);
        }
        match self.table.find(hash(&key), |held| *held == key) {
            Some(number) => self.add_known(number, value),
            None => self.add_new(key, value),
        }
    }

    #[inline(always)]
    fn add_known(&mut self, number: usize, value: V) {
        let aggregator = &*self.aggregator;
        self.table.update(number, |partial| aggregator.add(partial, value));
    }

    #[cold]
    #[inline(never)]
    fn add_new(&mut self, key: Key<K, I>, value: V) {
        if self.tier != Tier::Small {
            return self.enqueue(key, value);
        }
        let aggregator = &*self.aggregator;
        if Self::IS_FLAT {
            self.small_flat.upsert(
                key,
                value,
                |value| aggregator.start(value),
                |partial, value| aggregator.add(partial, value),
            );
        } else {
            self.table.insert(hash(&key), key, aggregator.start(value));
            if self.table.len().is_multiple_of(32) {
                self.check_size();
            }
        }
        if self.tier == Tier::Small && self.len() > SMALL_KEYS << u32::from(Self::IS_FLAT) {
            self.tier = Tier::Large;
            swap(&mut self.small_flat, &mut self.flat);
        }
    }

    #[inline(always)]
    fn enqueue(&mut self, key: Key<K, I>, value: V) {
        self.queue.push((key, value));
        if self.queue.len() >= BATCH {
            self.flush();
        }
    }

    #[cold]
    #[inline(never)]
    fn flush(&mut self) {
        if self.tier == Tier::Passing {
            self.watch_for_repeats();
            return G::send_raw(self.partition, &mut self.queue, &mut self.out);
        }
        let (items, known) = (self.queue.len(), self.len());
        let aggregator = &*self.aggregator;
        let (start, add) =
            (|value| aggregator.start(value), |partial, value| aggregator.add(partial, value));
        if Self::IS_FLAT {
            self.flat.upsert_all(&mut self.queue, &mut self.lookup, start, add);
        } else {
            self.table.upsert_all(&mut self.queue, &mut self.lookup, start, add);
        }
        let len = self.len();
        if let Some((seen, new)) = self.trial.as_mut().filter(|_| known >= TRIAL_KEYS / 2) {
            (*seen, *new) = (*seen + items, *new + len - known);
            if len >= TRIAL_KEYS {
                // Keys drawn evenly from more than a table holds repeat less often than this.
                let is_poor = (*seen - *new) * 20 < *seen;
                self.trial = None;
                if is_poor {
                    return self.pass_from_now_on();
                }
            }
        }
        self.check_size();
    }

    /// Goes back to combining if the keys turn out to be few, as when they come in a long cycle.
    fn watch_for_repeats(&mut self) {
        let Some((distinct, seen)) = &mut self.watch else { return };
        let hashes = self.queue.iter().map(|(key, _)| hash(key));
        distinct.extend(hashes.filter(|hash| hash % WATCHED == 0).inspect(|_| *seen += 1));
        if distinct.len() > MOST_KEYS / WATCHED as usize {
            self.watch = None;
        } else if *seen > 64 && *seen > 2 * distinct.len() {
            (self.watch, self.tier) = (None, Tier::Large);
        }
    }

    fn pass_from_now_on(&mut self) {
        self.send_table();
        self.tier = Tier::Passing;
        self.watch = G::RESTARTS.then(Default::default);
    }

    #[cold]
    fn weigh_again(&mut self) {
        (self.heap, self.weighed, self.gained) = (0, 0, 0);
        self.flush();
    }

    fn check_size(&mut self) {
        let new = &self.table.entries()[self.weighed..];
        self.heap += new.iter().map(|(key, partial)| key.heap() + heap_of(partial)).sum::<usize>();
        self.weighed = self.table.len();
        self.reservation.resize(self.flat.bytes() + self.table.bytes() + self.heap);
        // A flat table is at most half full.
        let entry = size_of::<(Key<K, I>, G::Partial)>();
        let weight = if Self::IS_FLAT { 2 * entry.next_power_of_two() } else { entry };
        let next_len = self.len() + BATCH;
        if next_len <= MOST_KEYS && next_len * weight + self.heap <= WORKING_SET {
            return;
        }
        if G::RESTARTS {
            self.send_table();
            self.trial = Some((0, 0));
        } else {
            self.pass_from_now_on();
        }
    }

    fn send_table(&mut self) {
        let (mut entries, partition) = (take(&mut self.table).into_entries(), self.partition);
        (self.heap, self.weighed) = (0, 0);
        if Self::IS_FLAT {
            for flat in [&mut self.small_flat, &mut self.flat] {
                flat.drain(|batch| G::send_all(partition, batch, &mut self.out));
            }
            self.reservation.resize(0);
        }
        // From the end, so that the table's memory goes back as the shuffle's grows.
        while !entries.is_empty() {
            let mut last = entries.split_off(entries.len().saturating_sub(TRIAL_KEYS));
            G::send_all(partition, &mut last, &mut self.out);
            entries.shrink_to_fit();
            self.reservation.resize(size_of_val(&*entries));
        }
    }
}

/// Puts combining in front of `dealing`, and merging behind it. `emit` gets each merged table.
pub(super) fn combine<'a, K, I, V, G, T>(
    job: &'a Job,
    dealing: Dealing<'a, (Key<K, I>, G::Sent)>,
    aggregator: G,
    emit: impl Fn(&G, std::vec::Drain<'_, (Key<K, I>, G::Merged)>, &mut Feed<'_, T>) -> Result<()>
    + Send
    + Sync
    + 'a,
) -> Sink<'a, Combining<'a, K, I, V, G>, Flow<'a, T>>
where
    K: Data + Hashable + 'a,
    I: Inline<K> + 'a,
    V: Data + 'a,
    G: Aggregator<V, Partial: Data, Sent: Data, Merged: Clone + Send> + 'a,
    T: Data + 'a,
{
    let expected_items = dealing.rows_per_partition();
    let aggregator = Arc::new(aggregator);
    let shared = Arc::clone(&aggregator);
    let combining = dealing.wrapped(
        move |out, position| Combining {
            tier: Tier::Small,
            small_flat: Flat::new(expected_items),
            flat: Flat::new(0),
            table: Table::default(),
            aggregator: Arc::clone(&shared),
            queue: Vec::new(),
            lookup: Lookup::default(),
            heap: 0,
            weighed: 0,
            gained: 0,
            trial: G::RESTARTS.then_some((0, 0)),
            watch: None,
            reservation: Reservation::new(job.budget(), 0),
            partition: position.partition,
            out,
        },
        |mut combining| {
            combining.flush();
            combining.send_table();
            combining.out
        },
    );
    combining.then(move |dealt| {
        let buckets = dealt.grid.occupied(dealt.deliver(To::Owner)?, Vec::is_empty);
        let scratch = Scratch::<Merger<_, _, _>>::default();
        Ok(Flow::of_parts(buckets, move |bucket, _, out| {
            Cell::from(bucket).refine(job, Held::Right, &mut |cell| {
                scratch.with(|merger| {
                    merger.merge(job, &*aggregator, cell.right, |all| emit(&aggregator, all, out))
                })
            })
        }))
    })
}
