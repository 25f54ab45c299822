//! Times a workload through `pipeline!`, on the system's allocator and `RDD_THREADS` threads.

use rdd_benches::engine::serve;
use rdd_benches::workloads::{by_hand, pipelines};
use rdd_runtime::RddContext;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sc = RddContext::new()?;
    serve(|name, data| match name {
        // Bandwidth depends on the allocator's page size, so it is measured in this program too.
        "read" => by_hand::prepare(name, data),
        _ => pipelines::prepare(&sc, name, data),
    })
}
