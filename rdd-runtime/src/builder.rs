//! Makes a context from the program's settings and the environment's.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use bytesize::ByteSize;

use crate::error::{Error, Result};
#[cfg(feature = "cluster")]
use crate::exec::cluster::join_from_env;
use crate::exec::context::RddContext;
use crate::exec::group::{Alone, Group};
use crate::exec::machine;
use crate::memory::budget::Budget;
use crate::report::{self, Setup};

const MOST_THREADS: usize = 4096;

impl RddContext {
    /// A context with the settings in the environment, and safe defaults for the rest.
    /// [`ContextBuilder`] lists them.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts a context whose settings override the environment's.
    pub fn builder() -> ContextBuilder {
        ContextBuilder::default()
    }
}

/// The settings of an [`RddContext`]. One that is not set comes from its environment variable.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ContextBuilder {
    threads: Option<usize>,
    memory_limit: Option<usize>,
    spill_dir: Option<PathBuf>,
    progress: Option<bool>,
    report: Option<PathBuf>,
}

impl ContextBuilder {
    /// How many threads a job uses (`RDD_THREADS`). By default, one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// The bytes that jobs and caches may hold before they spill (`RDD_MEMORY`, such as `512M`).
    /// By default, half of what the machine or its cgroup allows.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = Some(bytes);
        self
    }

    /// The folder to spill to (`RDD_SPILL_DIR`). By default, the first of the temporary folder and
    /// `/var/tmp` that is on a disk, or else the current folder.
    pub fn spill_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.spill_dir = Some(path.into());
        self
    }

    /// Whether a job that runs longer than a second shows progress bars (`RDD_PROGRESS`, `0` or
    /// `1`). They are on by default, but only ever drawn if stderr is a terminal.
    pub fn progress(mut self, is_on: bool) -> Self {
        self.progress = Some(is_on);
        self
    }

    /// Writes a self-contained HTML page about the context's jobs (`RDD_REPORT`). It replaces an
    /// earlier run's report, and no other file. On a cluster, `run.html` is host 0's page, and
    /// host 1 writes `run.host-1.html`.
    pub fn report(mut self, path: impl Into<PathBuf>) -> Self {
        self.report = Some(path.into());
        self
    }

    /// Checks the settings and starts the threads. With `RDD_HOSTS` set, it joins the cluster.
    pub fn build(self) -> Result<RddContext> {
        let threads = setting(self.threads, "RDD_THREADS", usize::from_str)?
            .unwrap_or_else(machine::default_threads);
        if !(1..=MOST_THREADS).contains(&threads) {
            let message = format!("`threads` must be from 1 to {MOST_THREADS}, not {threads}");
            return Err(Error::argument(message));
        }
        let limit = setting(self.memory_limit, "RDD_MEMORY", parse_bytes)?
            .unwrap_or_else(machine::default_memory_limit);
        let spill_dir = (self.spill_dir.or_else(|| variable("RDD_SPILL_DIR").map(PathBuf::from)))
            .unwrap_or_else(machine::default_spill_dir);
        if !spill_dir.is_dir() {
            let message = format!("`spill_dir` must be a folder: {}", spill_dir.display());
            return Err(Error::argument(message));
        }
        let progress = setting(self.progress, "RDD_PROGRESS", parse_switch)?.unwrap_or(true);
        let page = self.report.or_else(|| variable("RDD_REPORT").map(PathBuf::from));
        let budget = Budget::new(limit, threads, spill_dir);
        let group: Arc<dyn Group> =
            if variable("RDD_HOSTS").is_some() { join_from_env()? } else { Arc::new(Alone) };
        let setup = Setup { threads, memory_limit: limit, rank: group.rank(), hosts: group.size() };
        let observers = report::observers(progress, page.as_deref(), setup)?;
        RddContext::start(threads, budget, group, observers)
    }
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn setting<T, E: Display>(
    given: Option<T>,
    name: &str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>> {
    let Some(text) = variable(name).filter(|_| given.is_none()) else { return Ok(given) };
    let text = text.to_string_lossy();
    let refuse = |cause| Error::argument(format_args!("cannot read {name}={text}: {cause}"));
    parse(text.trim()).map(Some).map_err(refuse)
}

fn parse_switch(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "on" | "yes" => Ok(true),
        "0" | "false" | "off" | "no" => Ok(false),
        _ => Err("write 0 or 1"),
    }
}

/// A bare `K`, `M`, `G` or `T` is a power of 1024, as it is for Spark and Docker.
fn parse_bytes(text: &str) -> Result<usize, &'static str> {
    let is_bare = text.ends_with(|unit| "kKmMgGtT".contains(unit));
    let size: Result<ByteSize, _> = format!("{text}{}", if is_bare { "iB" } else { "" }).parse();
    let bytes = size.map_err(|_| "write a size such as 512M or 4G")?.as_u64();
    Ok(usize::try_from(bytes).unwrap_or(usize::MAX))
}

#[cfg(not(feature = "cluster"))]
fn join_from_env() -> Result<Arc<dyn Group>> {
    Err(Error::argument(
        "RDD_HOSTS is set, but this program was built without rdd-runtime's `cluster` feature",
    ))
}
