//! Times a hand-written workload, on mimalloc and `RAYON_NUM_THREADS` threads.

use rdd_benches::engine::serve;
use rdd_benches::workloads::by_hand;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    serve(by_hand::prepare)
}
