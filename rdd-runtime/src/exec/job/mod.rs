//! One run of one pipeline: its parallel steps and its first failure.

mod hosts;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;

use super::context::RddContext;
use super::crew::{self, Working};
use super::meter::Meter;
use super::observer::Work;
use super::plan::Plan;
use super::watch::Watch;
use crate::error::{Error, ErrorKind, Result, catch};
use crate::memory::budget::Budget;

/// Checks that an output can be put in place, and gives what does so.
type Commit = Box<dyn FnOnce() -> Result<Publish> + Send>;
/// Called once, and kept until every host knows how that went.
pub(crate) type Publish = Box<dyn FnMut() -> Result<()>>;

pub struct Job {
    context: RddContext,
    meter: Arc<Meter>,
    /// A pipeline inside another's closure runs on the calling thread, on that host alone.
    is_nested: bool,
    parallelism: usize,
    is_cancelled: AtomicBool,
    /// The failure of the earliest task that has failed, so that reruns tend to report the same.
    failure: Mutex<Option<(usize, Error)>>,
    commits: Mutex<Vec<Commit>>,
    /// A digest of the job's course so far, which is the same on hosts that are in step.
    course: AtomicU64,
    /// Whether the other hosts already know that the job has failed.
    has_failed_everywhere: AtomicBool,
}

/// Runs a pipeline. `arguments` are those of its operators, evaluated before any work.
pub fn run<A, R>(
    context: &RddContext,
    arguments: A,
    stages: impl FnOnce(&Job, A) -> Result<R>,
    plan: &'static Plan,
) -> Result<R> {
    let mut job = Job::new(context, plan);
    let _turn = job.take_turn()?;
    let _working = Working::begin();
    let watch = Watch::begin(context, &job.meter);
    let outcome = catch(|| {
        job.begin()?;
        let result = stages(&job, arguments)?;
        job.commit().map(|()| result)
    });
    let outcome = outcome.map_err(|error| job.abandon(error));
    watch.end(context, &job.meter, outcome.as_ref().err());
    outcome
}

/// Hosts pair their exchanges by order alone, so a process runs one job on a cluster at a time.
static IS_ON_CLUSTER: AtomicBool = AtomicBool::new(false);

struct Turn;

impl Drop for Turn {
    fn drop(&mut self) {
        IS_ON_CLUSTER.store(false, Relaxed);
    }
}

impl Job {
    fn new(context: &RddContext, plan: &'static Plan) -> Self {
        let is_nested = crew::is_inside_job();
        let is_listed = !is_nested && !plan.stages.is_empty();
        Self {
            context: context.clone(),
            meter: Arc::new(Meter::new(plan, &context.0.observers, is_listed)),
            is_nested,
            parallelism: context.threads(),
            is_cancelled: AtomicBool::new(false),
            failure: Mutex::default(),
            commits: Mutex::default(),
            course: AtomicU64::new(0),
            has_failed_everywhere: AtomicBool::new(false),
        }
    }

    fn take_turn(&self) -> Result<Option<Turn>> {
        if self.is_distributed() && IS_ON_CLUSTER.swap(true, Relaxed) {
            let message = "another pipeline is running: on a cluster, run one at a time";
            return Err(Error::new(ErrorKind::Cluster, message));
        }
        Ok(self.is_distributed().then(|| Turn))
    }

    fn begin(&mut self) -> Result<()> {
        if self.is_distributed() {
            let threads = self.all_gather(vec![self.parallelism])?;
            self.parallelism = threads.len() * threads.iter().max().unwrap_or(&1);
        }
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        self.check()?;
        let commits = std::mem::take(&mut *self.commits.lock());
        if !commits.is_empty() {
            self.barrier()?;
        }
        let mut ready: Vec<_> =
            commits.into_iter().map(|commit| commit()).collect::<Result<_>>()?;
        ready.iter_mut().try_for_each(|publish| publish())?;
        self.barrier()
    }

    /// Gives the error that the job ends with, which on a cluster is the same for all hosts.
    fn abandon(&self, error: Error) -> Error {
        if self.has_failed_everywhere.load(Relaxed) {
            return error;
        }
        let error = self.first_failure().filter(|_| error.is_stop()).unwrap_or(error);
        // Sampling, merging and gathering call the user's code outside any stage's tasks.
        let (Plan { file, line, .. }, stage) = (self.plan(), self.meter.last_stage());
        let error = match error.is_unlocated_panic() {
            true => error.at(format_args!("pipeline at {file}:{line}, after stage {stage}")),
            false => error,
        };
        let told = self.exchange(&mut |_| Err(error.clone()), &mut |_, _| Ok(()));
        told.err().unwrap_or(error)
    }

    pub(crate) fn context(&self) -> &RddContext {
        &self.context
    }

    pub(crate) fn plan(&self) -> &'static Plan {
        self.meter.plan
    }

    pub(crate) fn meter(&self) -> &Meter {
        &self.meter
    }

    pub(crate) fn budget(&self) -> &Arc<Budget> {
        &self.context.0.budget
    }

    /// The threads of all hosts together, from which default partition counts follow.
    pub(crate) fn parallelism(&self) -> usize {
        self.parallelism
    }

    /// Keeps `commit` until every stage has succeeded on every host. If one fails, it is dropped.
    pub(crate) fn on_success(&self, commit: impl FnOnce() -> Result<Publish> + Send + 'static) {
        self.commits.lock().push(Box::new(commit));
    }

    /// Fails the job from a place that cannot return an error. Tasks stop at their next batch.
    pub(crate) fn fail(&self, error: Error) {
        self.fail_task(0, error);
    }

    fn fail_task(&self, task: usize, error: Error) {
        let mut failure = self.failure.lock();
        if !error.is_stop() && failure.as_ref().is_none_or(|(first, _)| task < *first) {
            *failure = Some((task, error));
        }
        self.is_cancelled.store(true, Relaxed);
    }

    fn first_failure(&self) -> Option<Error> {
        self.failure.lock().as_ref().map(|(_, error)| error.clone())
    }

    /// An error if the job has failed, here or on another host.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        let is_lost = self.is_distributed() && self.group().is_interrupted();
        if is_lost || self.is_cancelled.load(Relaxed) { Err(Error::stopped()) } else { Ok(()) }
    }

    /// Names the next parallel step, for progress bars and reports.
    pub(crate) fn step(&self, name: &'static str) -> &Self {
        self.meter.name_step(name);
        self
    }

    /// Calls `task` for each number below `count`, starting them in order, on all threads.
    pub(crate) fn in_parallel(
        &self,
        count: usize,
        task: &(dyn Fn(usize) -> Result<()> + Sync),
    ) -> Result<()> {
        let name = self.meter.begin_step(count);
        self.share_out(count, &|number| {
            self.meter.task(|| task(number), || Work::Step(name)).map(|()| self.meter.advance())
        })
    }

    /// As [`Self::in_parallel`], for a caller that tells the meter of its tasks itself.
    pub(super) fn share_out(
        &self,
        count: usize,
        task: &(dyn Fn(usize) -> Result<()> + Sync),
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let helpers = if self.is_nested { 0 } else { count.saturating_sub(1) };
        let span = (LevelFilter::current() != LevelFilter::OFF).then(tracing::Span::current);
        self.context.0.crew.run(helpers, &|| {
            let _entered = span.as_ref().map(tracing::Span::enter);
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for number in numbers.take_while(|&number| number < count) {
                if let Err(error) = self.check().and_then(|()| catch(|| task(number))) {
                    self.fail_task(number, error);
                    break;
                }
            }
            if crew::is_helper() {
                self.meter.charge_helper();
            }
        });
        self.check().map_err(|stop| self.first_failure().unwrap_or(stop))
    }

    /// As [`Self::in_parallel`], for a task that cannot fail.
    pub(crate) fn for_each(&self, count: usize, task: &(dyn Fn(usize) + Sync)) -> Result<()> {
        self.in_parallel(count, &|number| {
            task(number);
            Ok(())
        })
    }

    /// Maps `inputs` on all threads, and keeps their order.
    pub(crate) fn map_in_parallel<T: Send, U: Send>(
        &self,
        inputs: impl IntoIterator<Item = T>,
        map: impl Fn(T) -> Result<U> + Sync,
    ) -> Result<Vec<U>> {
        let cells: Vec<_> =
            inputs.into_iter().map(|input| Mutex::new((Some(input), None))).collect();
        self.in_parallel(cells.len(), &|index| {
            let (input, output) = &mut *cells[index].lock();
            *output = input.take().map(&map).transpose()?;
            Ok(())
        })?;
        Ok(cells.into_iter().filter_map(|cell| cell.into_inner().1).collect())
    }
}
