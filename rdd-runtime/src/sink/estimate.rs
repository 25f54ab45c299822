//! `count_approx_distinct`.

use super::partials::{compacted_partials, merging};
use crate::error::Result;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::sink::{Sink, Slot};
use crate::exec::task::Pace;
use crate::kernel::sketch::Sketch;
use crate::record::bounds::Hashable;
use crate::record::hash::hash;

pub struct Sketching(Sketch);

impl Sketching {
    #[inline(always)]
    pub fn push(&mut self, item: impl Hashable) {
        // A second round, as the estimate needs every bit to look random.
        self.0.add(hash(&hash(&item)));
    }
}

impl Slot<Sketching> {
    pub fn count_approx_distinct<'a>(
        self,
        job: &'a Job,
        input: &Layout,
    ) -> Result<Sink<'a, Sketching, u64>> {
        Ok(compacted_partials(
            job,
            input,
            Pace::Coarse,
            |_| Sketching(Sketch::default()),
            |sketching| sketching.0,
            merging(Sketch::merge),
            |sketches| Ok(sketches.reduce(Sketch::merge).map_or(0, |sketch| sketch.estimate())),
        ))
    }
}
