//! Measures a running job.
//!
//! A job's stages run one after another, so whatever is counted goes to the stage that ends next.
//! Unobserved, a job reads the clock once for each stage, and never for a task.

use std::mem::take;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::metrics::{JobMetrics, PartitionSizes, StageMetrics};
use super::observer::{Observer, TaskTrace, Trace, Work};
use super::plan::Plan;
use crate::error::{Error, Result, catch};
use crate::memory::usage::Usage;

static JOBS: AtomicU64 = AtomicU64::new(0);

pub(crate) struct Meter {
    /// 0 for a job that is not listed, such as one inside another's closure.
    pub(crate) number: u64,
    pub(crate) plan: &'static Plan,
    pub(crate) started: Instant,
    is_observed: bool,
    is_traced: bool,
    done: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    stages: Vec<StageMetrics>,
    next: StageMetrics,
    last_end: Duration,
    bytes_sent: u64,
    activity: Activity,
    next_step: Option<&'static str>,
    trace: Trace,
}

/// What a job is doing, with the number of parts that it takes.
#[derive(Clone, Copy, Default)]
pub(crate) enum Activity {
    #[default]
    Between,
    Stage(usize, usize),
    Step(&'static str, usize),
}

pub(crate) struct Progress {
    pub(crate) finished: Vec<StageMetrics>,
    pub(crate) activity: Activity,
    /// How many of the activity's parts are done.
    pub(crate) done: usize,
}

impl Meter {
    pub(super) fn new(plan: &'static Plan, observers: &[Box<dyn Observer>], listed: bool) -> Self {
        Self {
            number: if listed { JOBS.fetch_add(1, Relaxed) + 1 } else { 0 },
            plan,
            started: Instant::now(),
            is_observed: listed && !observers.is_empty(),
            is_traced: listed && observers.iter().any(|observer| observer.wants_trace()),
            done: AtomicUsize::new(0),
            state: Mutex::default(),
        }
    }

    pub(super) fn is_listed(&self) -> bool {
        self.number != 0
    }

    pub(crate) fn progress(&self) -> Progress {
        let state = self.state.lock();
        let (finished, activity) = (state.stages.clone(), state.activity);
        Progress { finished, activity, done: self.done.load(Relaxed) }
    }

    pub(super) fn begin(&self, activity: Activity) {
        if self.is_observed {
            let mut state = self.state.lock();
            state.activity = activity;
            self.done.store(0, Relaxed);
        }
    }

    pub(super) fn name_step(&self, name: &'static str) {
        if self.is_observed {
            self.state.lock().next_step = Some(name);
        }
    }

    /// Gives the step's name.
    pub(super) fn begin_step(&self, parts: usize) -> &'static str {
        let name = self.is_observed.then(|| self.state.lock().next_step.take()).flatten();
        let name = name.unwrap_or("working between stages");
        self.begin(Activity::Step(name, parts));
        name
    }

    /// One more part of the activity is done.
    #[inline]
    pub(super) fn advance(&self) {
        if self.is_observed {
            self.done.fetch_add(1, Relaxed);
        }
    }

    /// Sinks call this as each task ends, with what it has handed them.
    pub(crate) fn count_output(&self, records: usize, bytes_shuffled: usize) {
        let next = &mut self.state.lock().next;
        next.records_out += records as u64;
        next.bytes_shuffled += bytes_shuffled as u64;
    }

    pub(super) fn count_sent(&self, bytes: usize) {
        self.state.lock().bytes_sent += bytes as u64;
    }

    /// Each thread calls this as it stops working for the job. An unlisted job leaves its usage
    /// for the job around it.
    pub(super) fn charge_thread(&self) {
        let usage = if self.is_listed() { Usage::take() } else { Usage::default() };
        if usage != Usage::default() {
            self.state.lock().next.charge(usage);
        }
    }

    /// Runs one task, and gives a panic in it as an error. `work` is asked afterwards what it was.
    pub(super) fn task(
        &self,
        task: impl FnOnce() -> Result<()>,
        work: impl FnOnce() -> Work,
    ) -> Result<()> {
        let before = self.is_traced.then(|| (self.started.elapsed(), Usage::so_far()));
        let outcome = catch(task);
        if let Some((start, usage)) = before {
            let (time, thread) = (start..self.started.elapsed(), std::thread::current().id());
            let spilled = Usage::so_far().spilled.saturating_sub(usage.spilled);
            let mut state = self.state.lock();
            let stages_before = state.stages.len();
            state.trace.tasks.push(TaskTrace {
                stages_before,
                thread,
                time,
                spilled,
                work: work(),
            });
        }
        outcome
    }

    /// `sizes` are the partitions' indices and sizes, in order, and `held` is the memory in use.
    pub(super) fn end_stage(
        &self,
        number: usize,
        tasks: usize,
        sizes: &mut [(usize, u64)],
        held: usize,
    ) -> StageMetrics {
        let (now, mut state) = (self.started.elapsed(), self.state.lock());
        if self.is_traced {
            state.trace.partitions.push(sizes.to_vec());
        }
        let mut stage = StageMetrics {
            number,
            time: now - std::mem::replace(&mut state.last_end, now),
            tasks,
            records_in: sizes.iter().map(|(_, size)| size).sum(),
            partitions: PartitionSizes::of(sizes),
            ..take(&mut state.next)
        };
        stage.charge(Usage { peak: held, spilled: 0 });
        (state.next.peak_memory, state.activity) = (held, Activity::Between);
        state.stages.push(stage.clone());
        stage
    }

    pub(super) fn finish(&self, error: Option<&Error>) -> (JobMetrics, Trace) {
        self.charge_thread();
        let time = self.started.elapsed();
        let State { mut stages, next, last_end, bytes_sent, trace, .. } =
            take(&mut *self.state.lock());
        if let Some(last) = stages.last_mut() {
            last.time += time - last_end;
            last.charge(Usage { peak: next.peak_memory, spilled: next.bytes_spilled });
        }
        let (number, plan, error) = (self.number, self.plan, error.map(Error::to_string));
        (JobMetrics { number, plan, time, stages, bytes_sent, error }, trace)
    }
}

impl StageMetrics {
    fn charge(&mut self, usage: Usage) {
        self.peak_memory = self.peak_memory.max(usage.peak);
        self.bytes_spilled += usage.spilled;
    }
}
