//! Clusters of real processes over loopback: `cargo test --features cluster --test cluster`.
//!
//! `suites.sh`, beside this file, reruns the other test suites on a cluster.
#![cfg(unix)]

mod agreement;
mod files;
mod joining;
mod launch;
mod losses;
mod reports;
mod results;
