//! Progress bars for jobs that run longer than a second.
//!
//! A job only puts its meter on a list. One thread, for the whole process, looks at the list and
//! draws, so a short job costs no system call.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use indicatif::{HumanCount, MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::exec::meter::{Activity, Meter, Progress};
use crate::exec::metrics::JobMetrics;
use crate::exec::observer::{Observer, Trace};
use crate::exec::plan::{Plan, Step};

const PATIENCE: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(100);
/// Older stages of a job leave the screen.
const MOST_BARS: usize = 8;

static RUNNING: Mutex<Vec<Shown>> = Mutex::new(Vec::new());
static JOB_STARTED: Condvar = Condvar::new();

/// `None` if stderr is no terminal.
static SCREEN: LazyLock<Option<MultiProgress>> = LazyLock::new(|| {
    let target = Some(ProgressDrawTarget::stderr()).filter(|target| !target.is_hidden())?;
    std::thread::Builder::new().name("rdd-progress".into()).spawn(draw_forever).ok()?;
    Some(MultiProgress::with_draw_target(target))
});

pub(super) struct Bars;

impl Bars {
    pub(super) fn on_terminal() -> Option<Self> {
        SCREEN.as_ref().map(|_| Self)
    }
}

impl Observer for Bars {
    fn wants_trace(&self) -> bool {
        false
    }

    fn started(&self, meter: &Arc<Meter>) {
        RUNNING.lock().push(Shown { meter: Arc::clone(meter), bars: Vec::new() });
        JOB_STARTED.notify_one();
    }

    /// The bars are gone before the program can print the job's result.
    fn finished(&self, job: &JobMetrics, _: &Trace) {
        let mut running = RUNNING.lock();
        for shown in running.extract_if(.., |shown| shown.meter.number == job.number) {
            shown.bars.iter().for_each(ProgressBar::finish_and_clear);
        }
    }
}

fn draw_forever() {
    let mut running = RUNNING.lock();
    loop {
        JOB_STARTED.wait_while(&mut running, |running| running.is_empty());
        MutexGuard::unlocked(&mut running, || std::thread::sleep(FRAME));
        let Some(screen) = &*SCREEN else { return };
        let slow = running.iter_mut().filter(|shown| shown.meter.started.elapsed() >= PATIENCE);
        slow.for_each(|shown| shown.draw(screen));
    }
}

struct Shown {
    meter: Arc<Meter>,
    bars: Vec<ProgressBar>,
}

impl Shown {
    fn draw(&mut self, screen: &MultiProgress) {
        let lines = lines(self.meter.plan, &self.meter.progress(), self.meter.started.elapsed());
        for (at, line) in lines[lines.len().saturating_sub(MOST_BARS)..].iter().enumerate() {
            if at == self.bars.len() {
                self.bars.push(screen.add(ProgressBar::hidden().with_style(style())));
            }
            let bar = &self.bars[at];
            bar.set_prefix(format!("job {} {}", self.meter.number, line.name));
            bar.update(|state| {
                state.set_len(line.parts.max(1) as u64);
                state.set_pos(line.done.min(line.parts) as u64);
            });
            bar.set_message(format!("{:>6.1}s {}", line.time.as_secs_f64(), line.text));
        }
    }
}

fn style() -> ProgressStyle {
    let template = "{prefix:15} [{bar:12.cyan/blue}] {percent:>3}% {wide_msg}";
    ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ")
}

struct Line {
    name: String,
    done: usize,
    parts: usize,
    time: Duration,
    text: String,
}

/// A line for each finished stage, and one for what the job does now.
fn lines(plan: &Plan, progress: &Progress, elapsed: Duration) -> Vec<Line> {
    let name = |stage| format!("stage {stage}/{}", plan.stages());
    let finished = progress.finished.iter().map(|stage| {
        let text =
            format!("{} ({} in)", operators(plan, stage.number), HumanCount(stage.records_in));
        Line { name: name(stage.number), done: 1, parts: 1, time: stage.time, text }
    });
    let (name, done, parts, text) = match progress.activity {
        Activity::Stage(stage, parts) => {
            (name(stage), progress.done, parts, operators(plan, stage))
        }
        Activity::Step(step, parts) => (String::new(), progress.done, parts, step.to_owned()),
        Activity::Between => (String::new(), 0, 1, "working between stages".to_owned()),
    };
    let time = elapsed.saturating_sub(progress.finished.iter().map(|stage| stage.time).sum());
    finished.chain([Line { name, done, parts, time, text }]).collect()
}

/// Names only: a closure's text is long, and could hold codes that steer a terminal.
fn operators(plan: &Plan, stage: usize) -> String {
    let steps = plan.stages[stage - 1].0.iter();
    let is_in_name = |c: char| c.is_alphanumeric() || "_.".contains(c);
    let names = steps.filter_map(|Step(code, ..)| code.split(|c| !is_in_name(c)).next());
    names.collect::<Vec<_>>().join(" > ")
}
