//! Reading and writing files.

#[path = "../common/mod.rs"]
mod common;
mod csv_dialects;
mod csv_splits;
#[cfg(feature = "parquet")]
mod duckdb;
#[cfg(feature = "parquet")]
mod foreign;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod paths;
mod rejects;
mod round_trips;
mod saves;
mod scratch;
#[cfg(unix)]
mod stopped;
mod text;
