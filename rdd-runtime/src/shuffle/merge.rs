//! Merges what one bucket has received for each key.

use std::mem::take;

use super::aggregator::Aggregator;
use super::bucket::{HEAVIEST_BUCKET, each_batch};
use super::dealt::Bucket;
use crate::error::Result;
use crate::exec::job::Job;
use crate::kernel::lookup::Lookup;
use crate::kernel::table::Table;
use crate::record::bounds::Data;
use crate::record::hash::hash;
use crate::record::heap_of;
use crate::record::key::Stored;

/// How many items are merged between two looks at the table's weight.
const STEP: usize = 128;

/// Small values can start heavy results, which the bucket's weight does not show. So once the
/// table is full, new keys wait for another round. Keys still come out in the order they came.
pub(super) struct Merger<Q, Sent, Merged> {
    table: Table<Q, Merged>,
    lookup: Lookup,
    batch: Vec<(Q, Sent)>,
    step: Vec<(Q, Sent)>,
    /// What the table's entries had gained when they were made.
    heap: usize,
    waiting: Vec<(Q, Sent)>,
}

impl<Q, Sent, Merged> Default for Merger<Q, Sent, Merged> {
    fn default() -> Self {
        let (table, lookup, batch, step, waiting) = Default::default();
        Self { table, lookup, batch, step, heap: 0, waiting }
    }
}

impl<Q: Stored, Sent: Data, Merged: Clone> Merger<Q, Sent, Merged> {
    pub(super) fn merge<V>(
        &mut self,
        job: &Job,
        aggregator: &impl Aggregator<V, Partial: Data, Sent = Sent, Merged = Merged>,
        bucket: Bucket<(Q, Sent)>,
        mut emit: impl FnMut(std::vec::Drain<'_, (Q, Merged)>) -> Result<()>,
    ) -> Result<()> {
        let mut batch = take(&mut self.batch);
        each_batch(job, bucket, &mut batch, |batch| {
            self.add(aggregator, batch);
            Ok(())
        })?;
        self.batch = batch;
        loop {
            self.heap = 0;
            emit(self.table.drain())?;
            if self.waiting.is_empty() {
                return Ok(());
            }
            job.check()?;
            let mut waiting = take(&mut self.waiting);
            self.add(aggregator, &mut waiting);
        }
    }

    fn add<V, G>(&mut self, aggregator: &G, items: &mut Vec<(Q, Sent)>)
    where
        G: Aggregator<V, Partial: Data, Sent = Sent, Merged = Merged>,
    {
        let Self { table, lookup, step, heap, waiting, .. } = self;
        let (start, merge) = (|sent| aggregator.receive(sent), |a, b| aggregator.merge(a, b));
        if !G::GROWS {
            return table.upsert_all(items, lookup, start, merge);
        }
        let mut items = items.drain(..);
        while items.len() > 0 {
            for item in items.by_ref().take(STEP) {
                let is_known = || table.find(hash(&item.0), |held| *held == item.0).is_some();
                if *heap <= HEAVIEST_BUCKET || is_known() {
                    step.push(item);
                } else {
                    waiting.push(item);
                }
            }
            let known = table.len();
            table.upsert_all(step, lookup, start, merge);
            let new = &table.entries()[known..];
            *heap += new.iter().map(|(_, merged)| G::gain(merged, heap_of)).sum::<usize>();
        }
    }
}
