//! Seeing a job: metrics, spans, progress bars and the HTML report.

mod browser;
mod metrics;
mod page;
#[cfg(unix)]
mod progress;
mod spans;

use std::process::Command;

use rdd_runtime::{ContextBuilder, RddContext};

fn builder() -> ContextBuilder {
    RddContext::builder().threads(2).memory_limit(1 << 30)
}

/// Runs the calling test again in a process of its own, where [`is_child`] is true.
fn child() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    command.env("REPORT_TEST_CHILD", "1").env_remove("RDD_PROGRESS");
    command
}

fn is_child() -> bool {
    std::env::var_os("REPORT_TEST_CHILD").is_some()
}
