//! Counts distinct hashes in fixed memory: HyperLogLog, with Ertl's estimator, which needs no
//! table of corrections. The standard error is 0.8%.

use serde::{Deserialize, Serialize};

const BITS: u32 = 14;
const REGISTERS: usize = 1 << BITS;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sketch(Vec<u8>);

impl Default for Sketch {
    fn default() -> Self {
        Self(vec![0; REGISTERS])
    }
}

impl Sketch {
    /// The top bits of a hash are the same throughout a bucket, so the low ones pick the register.
    #[inline(always)]
    pub(crate) fn add(&mut self, hash: u64) {
        let register = &mut self.0[hash as usize % REGISTERS];
        *register = (*register).max(((hash >> BITS).trailing_zeros() + 1) as u8);
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(mine, theirs)| *mine = theirs.max(*mine));
        self
    }

    pub(crate) fn estimate(&self) -> u64 {
        let registers = REGISTERS as f64;
        let unused = self.0.iter().filter(|&&rank| rank == 0).count();
        if unused == REGISTERS {
            return 0;
        }
        let used = self.0.iter().filter(|&&rank| rank > 0);
        let sum: f64 = used.map(|&rank| 0.5f64.powi(rank.into())).sum();
        // What the unused registers stand for: x + the sum over k of x^(2^k) * 2^(k-1).
        let share = unused as f64 / registers;
        let series: f64 = (1..30).map(|k| share.powi(1 << k) * 2f64.powi(k - 1)).sum();
        let denominator = 2.0 * std::f64::consts::LN_2 * (sum + registers * (share + series));
        (registers * registers / denominator).round() as u64
    }
}
