//! A folder for one test's files, and what the tests share.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use rdd_runtime::{Error, RddContext};

pub(crate) struct Scratch(tempfile::TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }
}

pub(crate) fn context() -> RddContext {
    RddContext::builder().threads(2).build().unwrap()
}

/// What a folder holds, hidden names included.
pub(crate) fn names(folder: &Path) -> Vec<String> {
    let name =
        |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string().unwrap();
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(name).collect();
    names.sort();
    names
}

pub(crate) fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    member.write_all(text.as_ref()).unwrap();
    member.finish().unwrap()
}

/// How many cases a property test runs. `RDD_FUZZ=100` runs a hundred times as many.
pub(crate) fn cases(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("RDD_FUZZ").map_or(1, |times| times.parse().unwrap())
}

#[track_caller]
pub(crate) fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}
