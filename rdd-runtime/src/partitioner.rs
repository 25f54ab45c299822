//! Which partition a key belongs in.

use std::hash::Hash;

use crate::record::hash::{hash, spread};

/// Places keys in partitions. Data under equal partitioners is known to be placed alike, so a
/// keyed operator leaves it where it is.
///
/// ```
/// use rdd_runtime::{Partitioner, RddContext, pipeline};
///
/// #[derive(PartialEq)]
/// struct EvenOdd;
///
/// impl Partitioner<u32> for EvenOdd {
///     fn num_partitions(&self) -> usize {
///         2
///     }
///
///     fn partition(&self, key: &u32) -> usize {
///         *key as usize % 2
///     }
/// }
///
/// let sc = RddContext::new()?;
/// let parts = pipeline!(sc.range(0..5u32).map(|n| (n, ())).partition_by(EvenOdd).keys().glom().collect())?;
/// assert_eq!(parts, [vec![0, 2, 4], vec![1, 3]]);
/// # Ok::<(), rdd_runtime::Error>(())
/// ```
pub trait Partitioner<K>: PartialEq + Send + Sync + 'static {
    /// How many partitions there are. At least 1.
    fn num_partitions(&self) -> usize;

    /// The partition of `key`: below [`Self::num_partitions`], and the same for equal keys.
    fn partition(&self, key: &K) -> usize;
}

/// Spreads keys evenly by their hash. The placement is the same in every run of one program and on
/// every host, but is not Spark's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HashPartitioner {
    pub(crate) partitions: usize,
}

impl HashPartitioner {
    /// A partitioner with that many partitions.
    pub fn new(partitions: usize) -> Self {
        Self { partitions }
    }
}

impl<K: Hash> Partitioner<K> for HashPartitioner {
    fn num_partitions(&self) -> usize {
        self.partitions
    }

    fn partition(&self, key: &K) -> usize {
        spread(hash(key), self.partitions)
    }
}

/// Places keys by ranges. As in Spark, each bound is the greatest key of its partition.
///
/// ```
/// use rdd_runtime::{Partitioner, RangePartitioner};
///
/// let ranges = RangePartitioner::from_bounds(vec![10, 20]);
/// assert_eq!([10, 11, 20, 21].map(|key| ranges.partition(&key)), [0, 1, 1, 2]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangePartitioner<K> {
    bounds: Vec<K>,
}

impl<K: Ord> RangePartitioner<K> {
    /// A partitioner with one more partition than there are bounds, which may come in any order.
    pub fn from_bounds(mut bounds: Vec<K>) -> Self {
        bounds.sort();
        Self { bounds }
    }
}

impl<K: Ord + Send + Sync + 'static> Partitioner<K> for RangePartitioner<K> {
    fn num_partitions(&self) -> usize {
        self.bounds.len() + 1
    }

    fn partition(&self, key: &K) -> usize {
        self.bounds.partition_point(|bound| bound < key)
    }
}
