//! What a finished job tells of itself.
#![deny(missing_docs)]

use std::time::Duration;

use super::plan::Plan;

/// The figures of one run of one pipeline. On a cluster they are this host's alone.
/// `Display` prints them as a table.
///
/// ```
/// use rdd_runtime::{RddContext, pipeline};
///
/// let sc = RddContext::new()?;
/// pipeline!(sc.range(0..1000).filter(|n| n % 4 == 0).repartition(2).collect())?;
/// let job = sc.last_job().expect("a job has run");
/// assert_eq!((job.stages[0].records_in, job.stages[0].records_out), (1000, 250));
/// println!("{job}");
/// # Ok::<(), rdd_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobMetrics {
    /// Counts the process's jobs from 1, in the order that they started.
    pub number: u64,
    /// The stages and their operators.
    pub plan: &'static Plan,
    /// From start to result. The stages' times add up to it.
    pub time: Duration,
    /// The stages in the order that they ran. One that a `join` fused into a later stage, or that
    /// a failure kept from running, is missing.
    pub stages: Vec<StageMetrics>,
    /// Bytes sent to other hosts, before encryption.
    pub bytes_sent: u64,
    /// The message of the error that the job ended with.
    pub error: Option<String>,
}

/// The figures of one stage of a job.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StageMetrics {
    /// Its number in the [`Plan`], from 1.
    pub number: usize,
    /// From the end of the stage before, so it covers preparing the input, such as a sort's deal
    /// into ranges. The last stage's also covers gathering the results.
    pub time: Duration,
    /// How many tasks it was cut into.
    pub tasks: usize,
    /// Items read from a source, or from the shuffle before it.
    pub records_in: u64,
    /// Items handed on, after combining: `reduce_by_key` hands on about one for each key and task,
    /// and an action that summarises, such as `sum`, one for each task.
    pub records_out: u64,
    /// The size in memory, heap contents included, of the items that it wrote to shuffles.
    pub bytes_shuffled: u64,
    /// Bytes written to spill files.
    pub bytes_spilled: u64,
    /// The most bytes that counted against the context's memory limit while it ran.
    pub peak_memory: usize,
    /// How `records_in` was spread.
    pub partitions: PartitionSizes,
}

/// The sizes, in records, of the partitions that a stage read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionSizes {
    /// How many partitions were read.
    pub count: usize,
    /// The size of the middle one, or of the smaller of the middle two.
    pub median: u64,
    /// The size of the largest.
    pub largest: u64,
    /// The index of the first that is that large.
    pub largest_index: usize,
}

impl PartitionSizes {
    /// Sums up `(index, size)` pairs, and leaves them in any order.
    pub(super) fn of(sizes: &mut [(usize, u64)]) -> Self {
        let Some(&(largest_index, largest)) = sizes.iter().rev().max_by_key(|(_, size)| size)
        else {
            return Self::default();
        };
        let count = sizes.len();
        let (_, &mut (_, median), _) = sizes.select_nth_unstable_by_key((count - 1) / 2, |s| s.1);
        Self { count, median, largest, largest_index }
    }

    /// The largest size over the median, where a size of 0 counts as 1. An even spread gives 1.
    pub fn skew(&self) -> f64 {
        self.largest.max(1) as f64 / self.median.max(1) as f64
    }
}
