//! Lays files end to end, and cuts them into partitions, splits and pieces.

use std::ops::Range;

use crate::error::Result;
use crate::exec::job::Job;
use crate::exec::layout::{Layout, checked_count};
use crate::exec::source::Split;

/// Less than this is not worth a task.
const SMALLEST_SPLIT: u64 = 256 << 10;
const LARGEST_PARTITION: u64 = 128 << 20;
const MOST_SPLITS_IN_PARTITION: u64 = 16;
/// Opening a file takes about as long as reading this much.
const OPENING_COST: u64 = 16 << 10;

/// A file, or a part of one that can be read alone.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub(super) len: u64,
    pub(super) is_splittable: bool,
}

/// What one split reads of one extent.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub(super) extent: usize,
    pub(super) bytes: Range<u64>,
    pub(super) split: usize,
}

pub(super) struct Pieces {
    pub(super) splits: Vec<Split>,
    /// In source order.
    pub(super) all: Vec<Piece>,
}

impl Pieces {
    pub(super) fn new(job: &Job, extents: &[Extent], partitions: Option<usize>) -> Result<Self> {
        let total: u64 = extents.iter().map(|extent| extent.len.max(1)).sum();
        let cost = total + OPENING_COST * extents.len() as u64;
        // Extents that cannot be cut leave no work for further tasks.
        let most_tasks = match extents.iter().any(|extent| extent.is_splittable) {
            true => cost / SMALLEST_SPLIT,
            false => extents.len().min((cost / OPENING_COST) as usize) as u64,
        };
        let threads = job.parallelism() as u64;
        let default = cost.div_ceil(LARGEST_PARTITION).next_multiple_of(threads).min(most_tasks);
        let partitions = partitions.unwrap_or(default.clamp(1, 1 << 16) as usize);
        let partitions = checked_count("`partitions`", partitions)?;
        let each = (most_tasks / partitions as u64).clamp(1, MOST_SPLITS_IN_PARTITION) as usize;
        let count = partitions * each;

        let start_of = |split: usize| (split as u128 * u128::from(total) / count as u128) as u64;
        let split_at =
            |byte: u64| ((u128::from(byte + 1) * count as u128 - 1) / u128::from(total)) as usize;
        let (mut all, mut base) = (Vec::new(), 0);
        for (extent, &Extent { len, is_splittable }) in extents.iter().enumerate() {
            if is_splittable && len > 0 {
                let mut start = 0;
                while start < len {
                    let split = split_at(base + start);
                    let end = (start_of(split + 1) - base).min(len);
                    all.push(Piece { extent, bytes: start..end, split });
                    start = end;
                }
            } else {
                all.push(Piece { extent, bytes: 0..len, split: split_at(base + len / 2) });
            }
            base += len.max(1);
        }
        Ok(Self { splits: (0..count).map(|split| Split::of(split / each)).collect(), all })
    }

    pub(super) fn layout(&self, rows: u64) -> Layout {
        Layout::new(self.splits.last().map_or(1, |last| last.partition + 1), rows)
    }

    /// The earlier pieces of the same extent, nearest first.
    pub(super) fn before(&self, piece: usize) -> impl Iterator<Item = usize> {
        (0..piece).rev().take_while(move |&at| self.all[at].extent == self.all[piece].extent)
    }

    /// The numbers of a split's pieces.
    pub(super) fn of(&self, split: usize) -> Range<usize> {
        let first = |split| self.all.partition_point(|piece| piece.split < split);
        first(split)..first(split + 1)
    }
}
