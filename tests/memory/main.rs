//! What jobs allocate, hold and spill.

mod allocations;
mod counting;
mod limits;
mod records;
#[cfg(target_os = "linux")]
mod spill_files;

use rdd_runtime::RddContext;

/// A context on which everything spills.
fn tight() -> RddContext {
    RddContext::builder().threads(2).memory_limit(1).build().unwrap()
}
