//! Tells of a job to all who listen: `tracing`, the context's observers, and its list of jobs.

use std::sync::Arc;

use tracing::Span;
use tracing::field::Empty;
use tracing::span::EnteredSpan;

use super::context::RddContext;
use super::meter::Meter;
use super::metrics::StageMetrics;
use crate::error::Error;
use crate::memory::usage::Usage;

const RECENT_JOBS: usize = 100;

pub(super) struct Watch(EnteredSpan);

impl Watch {
    pub(super) fn begin(context: &RddContext, meter: &Arc<Meter>) -> Self {
        let (number, file, line) = (meter.number, meter.plan.file, meter.plan.line);
        let span = tracing::info_span!("job", number, file, line, error = Empty).entered();
        if meter.is_listed() {
            // What this thread did before is no part of the job.
            Usage::take();
            context.0.observers.iter().for_each(|observer| observer.started(meter));
        }
        Self(span)
    }

    pub(super) fn end(self, context: &RddContext, meter: &Meter, error: Option<&Error>) {
        if let Some(error) = error {
            self.0.record("error", tracing::field::display(error));
        }
        if !meter.is_listed() {
            return;
        }
        let (job, trace) = meter.finish(error);
        context.0.observers.iter().for_each(|observer| observer.finished(&job, &trace));
        let mut recent = context.0.recent_jobs.lock();
        if recent.len() == RECENT_JOBS {
            recent.pop_front();
        }
        recent.push_back(job);
    }
}

pub(super) fn stage_span(number: usize) -> Span {
    tracing::info_span!(
        "stage",
        number,
        records_in = Empty,
        records_out = Empty,
        bytes_shuffled = Empty,
        bytes_spilled = Empty,
        peak_memory = Empty,
    )
}

pub(super) fn record_stage(span: &Span, stage: &StageMetrics) {
    if !span.is_disabled() {
        span.record("records_in", stage.records_in)
            .record("records_out", stage.records_out)
            .record("bytes_shuffled", stage.bytes_shuffled)
            .record("bytes_spilled", stage.bytes_spilled)
            .record("peak_memory", stage.peak_memory);
    }
}
