//! Apache Spark's RDD operators as a Rust macro. [`pipeline!`] checks a job at compile time, fuses
//! each stage into a plain loop, and runs it on the threads and memory of an [`RddContext`].
//!
//! ```
//! use rdd_runtime::{RddContext, pipeline};
//!
//! let sc = RddContext::new()?;
//! let sales = [("tea", 3u32), ("jam", 4), ("tea", 5)];
//! let best = pipeline!(sc.parallelize(&sales).reduce_by_key(|a, b| a + b).max_by_key(|s| s.1))?;
//! assert_eq!(best, Some(("tea".to_owned(), 8)));
//! # Ok::<(), rdd_runtime::Error>(())
//! ```
//!
//! Operators exist only inside the macro, so they are not among the methods listed here. The
//! [`manual`] has them: start with the [guide](manual::guide), and look them up in the
//! [operator reference](manual::operators) or [by their Spark names](manual::coming_from_spark).
//!
//! | Feature | Adds |
//! |---|---|
//! | `parquet` | [reading and saving Parquet](manual::files) |
//! | `cluster` | [running on several hosts](manual::clusters), and the `rdd-local` launcher |

mod arrange;
mod builder;
// What is `pub` in these modules, and not exported below, is only there for the expansion to name.
mod error;
#[allow(missing_docs)]
mod exec;
mod file;
#[allow(missing_docs)]
mod fused;
mod kernel;
#[cfg(any(doc, doctest))]
pub mod manual;
mod memory;
mod partitioner;
#[allow(missing_docs)]
mod record;
mod report;
#[allow(missing_docs)]
mod shuffle;
#[allow(missing_docs)]
mod sink;
#[allow(missing_docs)]
mod source;
pub mod text;

#[doc(hidden)]
pub mod __private;

pub use builder::ContextBuilder;
pub use error::{Error, ErrorKind};
pub use exec::context::RddContext;
pub use exec::metrics::{JobMetrics, PartitionSizes, StageMetrics};
pub use exec::plan::Plan;
pub use partitioner::{HashPartitioner, Partitioner, RangePartitioner};
pub use record::bounds::Data;
pub use shuffle::streamed::Partition;
pub use sink::stats::Stats;
pub use source::rdd::Rdd;

/// Runs a chain of operators, or a block of them, and gives `Result<_, Error>`.
///
/// The [guide](manual::guide) has the language, and the [reference](manual::operators) each operator.
///
/// ```
/// use rdd_runtime::{RddContext, pipeline};
///
/// let sc = RddContext::new()?;
/// let lines = ["to be or", "not to be"];
/// let (total, top) = pipeline!({
///     let words = sc.parallelize(&lines).flat_map(|line| line.split(' '));
///     let counts = words.map(|word| (word, 1u64)).reduce_by_key(|a, b| a + b);
///     (words.count(), counts.map(|(word, count)| (count, word)).max())
/// })?;
/// assert_eq!((total, top), (6, Some((2, "to".to_owned()))));
/// # Ok::<(), rdd_runtime::Error>(())
/// ```
#[macro_export]
macro_rules! pipeline {
    ($($block:tt)*) => {
        $crate::__private::pipeline! { $crate; $($block)* }
    };
}

/// Takes what [`pipeline!`] takes, runs nothing, and gives its [`Plan`].
///
/// ```
/// use rdd_runtime::{RddContext, explain};
///
/// let sc = RddContext::new()?;
/// let plan = explain!(sc.range(0..100).map(|n| (n % 3, n)).group_by_key().count());
/// assert_eq!((plan.stages(), plan.shuffles()), (2, 1));
/// println!("{plan}");
/// # Ok::<(), rdd_runtime::Error>(())
/// ```
#[macro_export]
macro_rules! explain {
    ($($block:tt)*) => {
        $crate::__private::explain! { $crate; $($block)* }
    };
}
