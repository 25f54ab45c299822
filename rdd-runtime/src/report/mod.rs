//! Shows plans and runs to people.

mod explain;
mod page;
mod progress;
mod summary;

use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::exec::observer::Observer;

/// The settings of the context that is observed.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Setup {
    pub(crate) threads: usize,
    pub(crate) memory_limit: usize,
    pub(crate) rank: usize,
    pub(crate) hosts: usize,
}

/// The observers for a new context. Without a terminal or a report there are none.
pub(crate) fn observers(
    progress: bool,
    report: Option<&Path>,
    setup: Setup,
) -> Result<Vec<Box<dyn Observer>>> {
    let mut observers = Vec::<Box<dyn Observer>>::new();
    // Hosts that were started together often share a terminal.
    if progress
        && setup.rank == 0
        && let Some(bars) = progress::Bars::on_terminal()
    {
        observers.push(Box::new(bars));
    }
    if let Some(path) = report {
        observers.push(Box::new(page::Report::open(path, setup)?));
    }
    Ok(observers)
}
