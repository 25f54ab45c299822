//! Reading and writing files.

#[path = "../common/mod.rs"]
mod common;
mod text;
