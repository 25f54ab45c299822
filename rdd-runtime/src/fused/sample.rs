//! `sample` and `sample_by_key`.

use std::cell::RefMut;
use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use crate::error::{Error, Result};
use crate::exec::task::Task;
use crate::record::bounds::{Copyable, Hashable};
use crate::record::hash::hash;

/// Decides how many times each item is in a sample, from the seed and the item's place alone.
#[derive(Clone, Copy)]
pub struct Sampler {
    seed: u64,
    with_replacement: bool,
}

/// Past this, a sample with replacement is surely a count given as a fraction.
const GREATEST_FRACTION: f64 = 1e6;

impl Sampler {
    pub fn new(seed: u64, with_replacement: bool) -> Self {
        Self { seed, with_replacement }
    }

    pub fn checked(&self, fraction: f64) -> Result<f64> {
        let greatest = if self.with_replacement { GREATEST_FRACTION } else { 1.0 };
        if (0.0..=greatest).contains(&fraction) {
            return Ok(fraction);
        }
        Err(Error::argument(format_args!(
            "`fraction` must be from 0 to {greatest}, not {fraction}"
        )))
    }

    /// Each place where a job draws has its own `stream`, and each side of a union its own `port`.
    #[inline(always)]
    pub fn draw(&self, fraction: f64, (stream, port): (usize, usize), task: &Task<'_>) -> usize {
        let mut drawn = RefMut::map(task.draws.borrow_mut(), |draws| {
            if draws.len() <= stream {
                draws.resize(stream + 1, 0);
            }
            &mut draws[stream]
        });
        *drawn += 1;
        let mut rng = fastrand::Rng::with_seed(hash(&(self.seed, port, task.first.group, *drawn)));
        if !self.with_replacement {
            return usize::from(rng.f64() < fraction);
        }
        Self::poisson(fraction, rng)
    }

    #[inline(never)]
    fn poisson(fraction: f64, mut rng: fastrand::Rng) -> usize {
        // How many exponential gaps fit in `fraction`.
        let arrivals = std::iter::repeat_with(|| -(1.0 - rng.f64()).ln()).scan(0.0, |time, gap| {
            *time += gap;
            (*time < fraction).then_some(())
        });
        arrivals.count()
    }

    pub fn checked_all<K: Hashable>(&self, fractions: Vec<(K, f64)>) -> Result<ByKeyFractions<K>> {
        let checked =
            fractions.into_iter().map(|(key, fraction)| Ok((key, self.checked(fraction)?)));
        checked.collect::<Result<_>>().map(ByKeyFractions)
    }
}

/// Copies the item only if it is drawn more than once.
#[inline(always)]
pub fn repeat<T: Copyable>(item: T, times: usize) -> impl Iterator<Item = T> {
    std::iter::repeat_n(item, times)
}

pub fn fractions<F: Fractions>(fractions: F) -> Vec<(F::Key, f64)> {
    fractions.pairs().collect()
}

pub struct ByKeyFractions<K>(foldhash::HashMap<K, f64>);

impl<K: Hashable> ByKeyFractions<K> {
    pub fn of(&self, key: &K) -> Result<f64> {
        let missing =
            || Error::argument("`sample_by_key` met a key that `fractions` does not have");
        self.0.get(key).copied().ok_or_else(missing)
    }
}

#[diagnostic::on_unimplemented(
    message = "`sample_by_key` takes a map from keys to `f64` fractions, not `{Self}`",
    label = "needs a fraction for each key"
)]
pub trait Fractions {
    type Key;

    fn pairs(self) -> impl Iterator<Item = (Self::Key, f64)>;
}

macro_rules! fractions {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<K, $($generics)*> Fractions for $type {
            type Key = K;

            fn pairs(self) -> impl Iterator<Item = (K, f64)> {
                self.into_iter()
            }
        }

        impl<K: Clone, $($generics)*> Fractions for &$type {
            type Key = K;

            fn pairs(self) -> impl Iterator<Item = (K, f64)> {
                self.clone().into_iter()
            }
        }
    )*};
}

fractions! {
    [S: BuildHasher + Clone] HashMap<K, f64, S>;
    [] BTreeMap<K, f64>;
    [] Vec<(K, f64)>;
    [const N: usize] [(K, f64); N];
}
