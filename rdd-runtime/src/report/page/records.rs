//! What the page's script reads. Times are in microseconds, and no record outgrows what a screen
//! can show, however many tasks and partitions a job has.

use std::collections::HashMap;
use std::thread::ThreadId;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::exec::metrics::{JobMetrics, StageMetrics};
use crate::exec::observer::{TaskTrace, Trace, Work};
use crate::exec::plan::{Handoff, Link, Plan, StagePlan, Step};
use crate::report::Setup;

/// Short tasks that follow each other on a thread are joined, up to this share of the job.
const TIME_SLICES: u32 = 400;
const MOST_PARTITION_BARS: usize = 128;

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

pub(super) fn start(number: u64, plan: &Plan, at: Duration, setup: Setup) -> Value {
    let stage = |StagePlan(steps, links): &StagePlan| {
        let step =
            |Step(code, line, forks): &Step| json!({ "code": code, "line": line, "forks": forks });
        let link = |Link(from, name, handoff): &Link| json!({ "from": from, "name": name, "shuffles": *handoff == Handoff::Shuffle });
        json!({
            "steps": steps.iter().map(step).collect::<Value>(),
            "links": links.iter().map(link).collect::<Value>(),
        })
    };
    json!({
        "event": "start",
        "number": number,
        "at": micros(at),
        "setup": setup,
        "plan": {
            "file": plan.file,
            "line": plan.line,
            "stages": plan.stages.iter().map(stage).collect::<Value>(),
            "rewrites": plan.rewrites,
        },
    })
}

pub(super) fn end(job: &JobMetrics, trace: &Trace) -> Value {
    let stages = job.stages.iter().zip(&trace.partitions);
    json!({
        "event": "end",
        "number": job.number,
        "time": micros(job.time),
        "error": job.error,
        "sent": job.bytes_sent,
        "stages": stages.map(|(metrics, sizes)| stage(metrics, sizes)).collect::<Value>(),
        "lanes": lanes(job, &trace.tasks),
    })
}

fn stage(stage: &StageMetrics, sizes: &[(usize, u64)]) -> Value {
    // Each bar is the largest of its run of partitions, so that an outlier stays in sight.
    let runs = sizes.chunks(sizes.len().div_ceil(MOST_PARTITION_BARS).max(1));
    let bars = runs.filter_map(|run| run.iter().rev().max_by_key(|(_, size)| size));
    json!({
        "number": stage.number,
        "time": micros(stage.time),
        "tasks": stage.tasks,
        "in": stage.records_in,
        "out": stage.records_out,
        "shuffled": stage.bytes_shuffled,
        "spilled": stage.bytes_spilled,
        "peak": stage.peak_memory,
        "partitions": stage.partitions.count,
        "median": stage.partitions.median,
        "largest": stage.partitions.largest,
        "largestIndex": stage.partitions.largest_index,
        "skew": stage.partitions.skew(),
        "bars": bars.collect::<Vec<_>>(),
    })
}

/// One task on the timeline, or several short ones.
#[derive(Serialize)]
struct Block {
    stage: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<&'static str>,
    partition: usize,
    tasks: usize,
    start: f64,
    end: f64,
    records: u64,
    spilled: u64,
}

impl Block {
    fn of(task: &TaskTrace, job: &JobMetrics) -> Self {
        let (step, partition, records) = match task.work {
            Work::Loop { partition, records } => (None, partition, records),
            Work::Step(name) => (Some(name), 0, 0),
        };
        let stage = job.stages.get(task.stages_before).or(job.stages.last());
        let (start, end) = (micros(task.time.start), micros(task.time.end));
        let stage = stage.map_or(0, |stage| stage.number);
        Self { stage, step, partition, tasks: 1, start, end, records, spilled: task.spilled }
    }
}

/// Each thread's blocks. The calling thread comes first, and is the one that this runs on.
fn lanes(job: &JobMetrics, tasks: &[TaskTrace]) -> Vec<Vec<Block>> {
    let mut numbers = HashMap::<ThreadId, usize>::from([(std::thread::current().id(), 0)]);
    let (mut lanes, slice) = (vec![Vec::<Block>::new()], micros(job.time / TIME_SLICES));
    for task in tasks {
        let lane = *numbers.entry(task.thread).or_insert(lanes.len());
        lanes.resize_with(numbers.len(), Vec::new);
        let block = Block::of(task, job);
        match lanes[lane].last_mut() {
            Some(last)
                if (last.stage, last.step) == (block.stage, block.step)
                    && block.end - last.start <= slice =>
            {
                (last.end, last.tasks) = (block.end, last.tasks + 1);
                last.records += block.records;
                last.spilled += block.spilled;
            }
            _ => lanes[lane].push(block),
        }
    }
    lanes
}
