//! Measures a running job.
//!
//! A job's stages run one after another, so whatever is counted goes to the stage that ends next.
//! Unobserved, a job reads the clock once for each stage, and never for a task.

use std::mem::{replace, take};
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
    /// What other threads than the calling one have done for the next stage.
    helpers: Usage,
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

    /// Sinks call this as each task ends, on its thread, with what it has handed them.
    #[inline]
    pub(crate) fn count_output(&self, records: usize, bytes_shuffled: usize) {
        if self.is_listed() {
            let (records_out, shuffled) = (records as u64, bytes_shuffled as u64);
            Usage { records_out, shuffled, ..Usage::NONE }.add_to_thread();
        }
    }

    pub(super) fn count_sent(&self, bytes: usize) {
        self.state.lock().bytes_sent += bytes as u64;
    }

    /// An unlisted job leaves its usage for the job around it.
    fn take_usage(&self) -> Usage {
        if self.is_listed() { Usage::take() } else { Usage::NONE }
    }

    /// A thread other than the calling one calls this as it stops working for the job.
    pub(super) fn charge_helper(&self) {
        let usage = self.take_usage();
        if usage != Usage::NONE {
            let helpers = &mut self.state.lock().helpers;
            *helpers = helpers.and(usage);
        }
    }

    /// Runs one task, and gives a panic in it as an error. `work` is asked afterwards what it was.
    #[inline]
    pub(super) fn task(
        &self,
        task: impl FnOnce() -> Result<()>,
        work: impl FnOnce() -> Work,
    ) -> Result<()> {
        let before = self.is_traced.then(|| (self.started.elapsed(), Usage::so_far()));
        let outcome = catch(task);
        if let Some((start, usage)) = before {
            self.trace(start, usage, work());
        }
        outcome
    }

    #[cold]
    fn trace(&self, start: Duration, before: Usage, work: Work) {
        let (time, thread) = (start..self.started.elapsed(), std::thread::current().id());
        let spilled = Usage::so_far().spilled.saturating_sub(before.spilled);
        let mut state = self.state.lock();
        let stages_before = state.stages.len();
        state.trace.tasks.push(TaskTrace { stages_before, thread, time, spilled, work });
    }

    /// `sizes` are the partitions' indices and sizes, in order, and `held` is the memory in use.
    pub(super) fn end_stage(
        &self,
        number: usize,
        tasks: usize,
        sizes: &mut [(usize, u64)],
        held: usize,
    ) -> StageMetrics {
        let mut state = self.state.lock();
        if self.is_traced {
            state.trace.partitions.push(sizes.to_vec());
        }
        // The last stage's time runs to the end of the job.
        let is_last = number == self.plan.stages() && !self.is_observed;
        let now = if is_last { state.last_end } else { self.started.elapsed() };
        let held = Usage { peak: held, ..Usage::NONE };
        let usage = replace(&mut state.helpers, held).and(held).and(self.take_usage());
        let stage = StageMetrics {
            number,
            time: now - replace(&mut state.last_end, now),
            tasks,
            records_in: sizes.iter().map(|(_, size)| size).sum(),
            records_out: usage.records_out,
            bytes_shuffled: usage.shuffled,
            bytes_spilled: usage.spilled,
            peak_memory: usage.peak,
            partitions: PartitionSizes::of(sizes),
        };
        state.activity = Activity::Between;
        state.stages.push(stage.clone());
        stage
    }

    /// The number of the stage that ended last, or 0.
    pub(super) fn last_stage(&self) -> usize {
        self.state.lock().stages.last().map_or(0, |stage| stage.number)
    }

    pub(super) fn finish(&self, error: Option<&Error>) -> (JobMetrics, Trace) {
        let (time, mut state) = (self.started.elapsed(), self.state.lock());
        let (mut stages, usage) = (take(&mut state.stages), state.helpers.and(self.take_usage()));
        if let Some(last) = stages.last_mut() {
            last.time += time - state.last_end;
            last.peak_memory = last.peak_memory.max(usage.peak);
            last.bytes_spilled += usage.spilled;
        }
        let (number, plan, error) = (self.number, self.plan, error.map(Error::to_string));
        let job = JobMetrics { number, plan, time, stages, bytes_sent: state.bytes_sent, error };
        (job, take(&mut state.trace))
    }
}
