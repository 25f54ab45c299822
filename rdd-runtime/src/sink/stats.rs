//! `stats`, `mean`, `variance` and their kin.

use serde::{Deserialize, Serialize};

use super::partials::partials;
use crate::error::Result;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::processor::widest;
use crate::exec::sink::{Sink, Slot};
use crate::exec::task::Pace;
use crate::record::number::Number;
use crate::record::scalar::Scalar;
use crate::record::shape::{Own, Shaped};

/// What `stats()` gives. A figure that no items have is `None`, and NaN counts as the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// How many items there are.
    pub count: u64,
    /// Their sum.
    pub sum: f64,
    /// The least.
    pub min: Option<f64>,
    /// The greatest.
    pub max: Option<f64>,
    /// Their mean.
    pub mean: Option<f64>,
    /// Their population variance.
    pub variance: Option<f64>,
    /// Their population standard deviation.
    pub stdev: Option<f64>,
}

macro_rules! getters {
    ($($field:ident: $type:ty),*) => {$(
        /// The field of this name, for code that calls it as Spark's does.
        pub fn $field(&self) -> $type {
            self.$field
        }
    )*};
}

impl Stats {
    getters!(count: u64, sum: f64, min: Option<f64>, max: Option<f64>);
    getters!(mean: Option<f64>, variance: Option<f64>, stdev: Option<f64>);

    /// The variance with `count - 1` as its divisor. It needs two items.
    pub fn sample_variance(&self) -> Option<f64> {
        let count = self.count as f64;
        self.variance.filter(|_| self.count > 1).map(|variance| variance * count / (count - 1.0))
    }

    /// The square root of [`Self::sample_variance`].
    pub fn sample_stdev(&self) -> Option<f64> {
        self.sample_variance().map(f64::sqrt)
    }
}

/// Squared deviations merge without the cancellation that a sum of squares suffers.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Moments {
    count: u64,
    sum: f64,
    squared_deviations: f64,
    pub(super) min: f64,
    pub(super) max: f64,
}

impl Moments {
    /// Two passes over a block are as accurate as a division for each item, and much faster.
    pub(super) fn of(block: &[f64]) -> Option<Self> {
        let first = *block.first()?;
        let (sum, squared_deviations, mut min, mut max) = widest(
            #[inline(always)]
            || {
                let sum = in_lanes(block, 0.0, |x| x, |a, b| a + b);
                let mean = sum / block.len() as f64;
                let squares = in_lanes(block, 0.0, |x| (x - mean) * (x - mean), |a, b| a + b);
                // Unlike `f64::min`, a plain comparison is one instruction.
                let min = in_lanes(block, first, |x| x, |a, b| if b < a { b } else { a });
                let max = in_lanes(block, first, |x| x, |a, b| if b > a { b } else { a });
                (sum, squares, min, max)
            },
        );
        if sum.is_nan() && block.iter().any(|x| x.is_nan()) {
            (min, max) = (block.iter().copied().fold(first, f64::min), f64::NAN);
        }
        Some(Self { count: block.len() as u64, sum, squared_deviations, min, max })
    }

    fn mean(self) -> f64 {
        self.sum / self.count as f64
    }

    pub(super) fn merge(self, other: Self) -> Self {
        let (count, gap) = (self.count + other.count, other.mean() - self.mean());
        let between = gap * gap * (self.count as f64 * other.count as f64 / count as f64);
        Self {
            count,
            sum: self.sum + other.sum,
            squared_deviations: self.squared_deviations + other.squared_deviations + between,
            min: self.min.min(other.min),
            max: std::cmp::max_by(self.max, other.max, Scalar::order),
        }
    }

    fn stats(self) -> Stats {
        let Self { count, sum, min, max, .. } = self;
        let variance = self.squared_deviations / count as f64;
        let [min, max, mean, variance, stdev] =
            [min, max, self.mean(), variance, variance.sqrt()].map(Some);
        Stats { count, sum, min, max, mean, variance, stdev }
    }
}

/// Folds in independent lanes, which the processor runs side by side.
#[inline(always)]
fn in_lanes(
    block: &[f64],
    zero: f64,
    map: impl Fn(f64) -> f64,
    merge: impl Fn(f64, f64) -> f64,
) -> f64 {
    let ((rows, rest), mut lanes) = (block.as_chunks::<8>(), [zero; 8]);
    for row in rows {
        lanes = std::array::from_fn(|lane| merge(lanes[lane], map(row[lane])));
    }
    rest.iter().map(|&x| map(x)).chain(lanes).fold(zero, merge)
}

pub struct Measuring {
    block: [f64; 256],
    len: usize,
    moments: Option<Moments>,
}

impl Measuring {
    #[inline(always)]
    pub fn push(&mut self, number: f64) {
        self.block[self.len % 256] = number;
        self.len += 1;
        if self.len == self.block.len() {
            self.settle();
        }
    }

    #[inline(never)]
    fn settle(&mut self) -> Option<Moments> {
        let block = Moments::of(&self.block[..std::mem::take(&mut self.len)]);
        self.moments = self.moments.into_iter().chain(block).reduce(Moments::merge);
        self.moments
    }
}

impl<T, S> Shaped<T, S> {
    #[inline(always)]
    pub fn number(self) -> f64
    where
        S: Own<T, Owned: Number>,
    {
        self.own().to_f64()
    }
}

macro_rules! figures {
    ($($figure:ident)*) => {$(
        pub fn $figure<'a>(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Measuring, Option<f64>>> {
            Ok(self.stats(job, input)?.then(|stats| Ok(stats.$figure())))
        }
    )*};
}

impl Slot<Measuring> {
    pub fn stats<'a>(self, job: &'a Job, input: &Layout) -> Result<Sink<'a, Measuring, Stats>> {
        Ok(partials(
            job,
            input,
            Pace::Coarse,
            |_| Measuring { block: [0.0; 256], len: 0, moments: None },
            |mut measuring| measuring.settle(),
            |parts| {
                Ok(parts.flatten().reduce(Moments::merge).map(Moments::stats).unwrap_or_default())
            },
        ))
    }

    figures!(variance stdev sample_variance sample_stdev);
}

/// A sum and a count, which is all that a mean needs.
pub struct Averaging(f64, u64);

impl Averaging {
    #[inline(always)]
    pub fn push(&mut self, number: f64) {
        *self = Self(self.0 + number, self.1 + 1);
    }
}

impl Slot<Averaging> {
    pub fn mean<'a>(
        self,
        job: &'a Job,
        input: &Layout,
    ) -> Result<Sink<'a, Averaging, Option<f64>>> {
        Ok(partials(
            job,
            input,
            Pace::Coarse,
            |_| Averaging(0.0, 0),
            |Averaging(sum, count)| (sum, count),
            |parts| {
                let (sum, count) =
                    parts.fold((0.0, 0), |all, part| (all.0 + part.0, all.1 + part.1));
                Ok((count > 0).then(|| sum / count as f64))
            },
        ))
    }
}
