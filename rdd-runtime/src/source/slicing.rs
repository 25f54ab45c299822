//! Cuts a known number of items into partitions, as Spark does, and those into splits.

use std::ops::Range;

use crate::error::Result;
use crate::exec::job::Job;
use crate::exec::layout::{Layout, checked_count};
use crate::exec::source::Split;

pub(super) struct Slicing {
    len: u64,
    partitions: usize,
    pub(super) splits: Vec<Split>,
}

impl Slicing {
    /// One for each thread, since each partition builds its own tables, but enough that one can be held whole.
    fn default_count(job: &Job, len: u64, item_bytes: usize) -> usize {
        const PARTITION_BYTES: u64 = 256 << 20;
        let threads = job.parallelism();
        let to_fit = (len.saturating_mul(item_bytes as u64) / PARTITION_BYTES).min(4096) as usize;
        to_fit.max(1).next_multiple_of(threads).min(len.max(1) as usize)
    }

    pub(super) fn new(
        job: &Job,
        len: u64,
        item_bytes: usize,
        partitions: Option<usize>,
    ) -> Result<Self> {
        let count = partitions.unwrap_or_else(|| Self::default_count(job, len, item_bytes));
        let partitions = checked_count("`partitions`", count)?;
        // Even a few items may each be slow, so they too get spare splits to balance.
        let per_partition = len / partitions as u64;
        let each = (per_partition / 8192).clamp(4, 16).min(per_partition.max(1)) as usize;
        let splits = (0..partitions * each).map(|split| Split::of(split / each)).collect();
        Ok(Self { len, partitions, splits })
    }

    pub(super) fn layout(&self) -> Layout {
        Layout::new(self.partitions, self.len)
    }

    /// Since every partition has as many splits, partition `i` starts at `i * len / partitions`.
    pub(super) fn range(&self, split: usize) -> Range<u64> {
        let start = |split: usize| {
            (split as u128 * u128::from(self.len) / self.splits.len() as u128) as u64
        };
        start(split)..start(split + 1)
    }
}
