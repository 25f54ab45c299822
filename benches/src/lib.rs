//! What the benchmarks share. `README.md` has the commands and the method.

pub mod checksum;
pub mod data;
pub mod engine;
pub mod random;
#[cfg(feature = "pipelines")]
pub mod wide;
pub mod workloads;

/// Whether a benchmark was started only to see that it works, in which case small inputs will do.
pub fn is_test_run() -> bool {
    let has = |flag| std::env::args().any(|argument| argument == flag);
    has("--test") || !has("--bench")
}
