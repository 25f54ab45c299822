//! Spark's RDD operators as a Rust macro.

mod error;
mod exec;
mod record;

pub use error::{Error, ErrorKind};
