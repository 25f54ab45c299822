//! The workloads that `README.md` describes, written three ways.

use serde::{Deserialize, Serialize};

pub mod by_hand;
pub mod one_thread;
#[cfg(feature = "pipelines")]
pub mod pipelines;

/// Every workload. `wordcount_words` differs from `wordcount` only in rdd's version.
pub const NAMES: [&str; 12] = [
    "narrow",
    "wordcount",
    "wordcount_words",
    "stations",
    "group_few",
    "group_many",
    "join",
    "sort",
    "intersection",
    "subtract",
    "top",
    "pagerank",
];

/// A summary of some temperatures, in tenths of a degree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Readings {
    low: i32,
    high: i32,
    sum: i64,
    count: u64,
}

impl Readings {
    const NONE: Self = Self { low: i32::MAX, high: i32::MIN, sum: 0, count: 0 };

    /// Reads `name;-12.3` from its end. Gives the length of the name, and the one temperature.
    #[inline(always)]
    fn parse(line: &[u8]) -> (usize, Self) {
        let number = |tens: u8, ones: u8, tenths: u8| {
            i32::from(tens - b'0') * 100 + i32::from(ones - b'0') * 10 + i32::from(tenths - b'0')
        };
        let (name, tenths) = match *line {
            [ref name @ .., b';', b, b'.', c] => (name, number(b'0', b, c)),
            [ref name @ .., b';', b'-', b, b'.', c] => (name, -number(b'0', b, c)),
            [ref name @ .., b';', a, b, b'.', c] => (name, number(a, b, c)),
            [ref name @ .., b';', b'-', a, b, b'.', c] => (name, -number(a, b, c)),
            _ => panic!("a line is not of the form `name;-12.3`"),
        };
        (name.len(), Self { low: tenths, high: tenths, sum: tenths.into(), count: 1 })
    }

    #[inline]
    fn merge(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            sum: self.sum + other.sum,
            count: self.count + other.count,
        }
    }

    /// In degrees.
    pub fn low_mean_high(&self) -> [f64; 3] {
        [self.low.into(), self.sum as f64 / self.count as f64, self.high.into()].map(|x| x / 10.0)
    }
}
