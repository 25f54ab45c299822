//! What the macro promises of blocks, closures, borrowing and plans, and how a job meets code that
//! panics or misbehaves. These tests watch their closures, so they run on one machine.

#[path = "../common/mod.rs"]
mod common;

mod blocks;
mod borrowing;
mod closures;
mod concurrency;
mod explain;
mod hostile;
mod hygiene;
mod planner;
mod streaming;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rdd_runtime::RddContext;

fn context() -> RddContext {
    RddContext::builder().threads(2).build().unwrap()
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

#[derive(Default)]
struct Counter(AtomicUsize);

impl Counter {
    fn add(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    /// The count since the last call.
    fn take(&self) -> usize {
        self.0.swap(0, Relaxed)
    }
}
