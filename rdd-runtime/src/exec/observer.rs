//! How progress bars and reports hear of jobs, without jobs knowing of them.

use std::ops::Range;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Duration;

use super::meter::Meter;
use super::metrics::JobMetrics;

/// Is told of a context's jobs, on the threads that started them.
pub(crate) trait Observer: Send + Sync {
    /// Whether jobs should keep a [`Trace`], which reads the clock twice for each task.
    fn wants_trace(&self) -> bool;

    /// The meter can be read from any thread while the job runs.
    fn started(&self, meter: &Arc<Meter>);

    fn finished(&self, job: &JobMetrics, trace: &Trace);
}

/// The details of a job that grow with its size.
#[derive(Default)]
pub(crate) struct Trace {
    /// In the order that they ended.
    pub(crate) tasks: Vec<TaskTrace>,
    /// For each stage that ran, its partitions' indices and sizes.
    pub(crate) partitions: Vec<Vec<(usize, u64)>>,
}

pub(crate) struct TaskTrace {
    /// How many stages had ended when this did.
    pub(crate) stages_before: usize,
    pub(crate) thread: ThreadId,
    /// Since the job started.
    pub(crate) time: Range<Duration>,
    pub(crate) spilled: u64,
    pub(crate) work: Work,
}

#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// A stage's loop.
    Loop { partition: usize, records: u64 },
    /// Anything between the loops, by its name.
    Step(&'static str),
}
