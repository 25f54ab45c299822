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
    })?;
    if let Some(job) = sc.last_job().filter(|_| sc.hosts() > 1) {
        println!("{}", serde_json::json!({ "bytes_sent": job.bytes_sent }));
    }
    Ok(())
}
