//! Seeded inputs, with keys of every kind that the kernels treat differently.

use fastrand::Rng;
use rdd_runtime::Partitioner;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    pub(crate) len: usize,
    /// How many different keys there can be.
    pub(crate) keys: u64,
    pub(crate) partitions: usize,
}

/// No items, more partitions than items, one key, few keys and hardly a repeat.
pub(crate) fn cases() -> impl Iterator<Item = Case> {
    let sizes = [(0, 1), (1, 1), (2, 1), (5, 3), (40, 1), (40, 9), (300, 60), (1_500, 5_000)];
    let each = |(len, keys)| [1, 3, 8].map(|partitions| Case { len, keys, partitions });
    // The test harness shows this only if the test fails.
    sizes.into_iter().flat_map(each).inspect(|case| println!("{case:?}"))
}

impl Case {
    pub(crate) fn items<K: Key>(self) -> Vec<K> {
        let mut rng = Rng::with_seed(self.len as u64 * 31 + self.partitions as u64);
        (0..self.len).map(|_| K::number(rng.u64(..self.keys))).collect()
    }

    /// Each value is its pair's place in the source.
    pub(crate) fn pairs<K: Key>(self) -> Vec<(K, u64)> {
        self.items().into_iter().zip(0..).collect()
    }

    /// Second inputs: an empty one, a smaller one and a larger one, in other partitions.
    pub(crate) fn others(self) -> [Self; 3] {
        [(0, 2), (self.len / 3 + 1, self.partitions), (2 * self.len + 3, 5)]
            .map(|(len, partitions)| Self { len, keys: self.keys + 2, partitions })
    }
}

pub(crate) trait Key {
    /// A different key for each number.
    fn number(n: u64) -> Self;
}

impl Key for i64 {
    fn number(n: u64) -> Self {
        match n {
            0 => Self::MIN,
            1 => Self::MAX,
            _ => (n as i64 - 5) << 8,
        }
    }
}

/// On both sides of the longest that is held inline, and with long common prefixes.
impl Key for String {
    fn number(n: u64) -> Self {
        match n % 4 {
            _ if n == 0 => Self::new(),
            0 => format!("{n}"),
            1 => format!("{n:é>7}\0"),
            2 => format!("{n:0>width$}", width = 14 + n as usize % 3),
            _ => format!("a prefix that many keys share {n}"),
        }
    }
}

impl Key for (Option<u8>, String) {
    fn number(n: u64) -> Self {
        (((n % 3) as u8).checked_sub(1), String::number(n / 3))
    }
}

impl Key for Vec<u16> {
    fn number(n: u64) -> Self {
        let digits = std::iter::successors(Some(n), |n| Some(n / 7)).take_while(|&n| n > 0);
        digits.map(|n| (n % 7) as u16).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Account {
    is_open: bool,
    name: String,
}

impl Key for Account {
    fn number(n: u64) -> Self {
        Self { is_open: n % 2 == 1, name: String::number(n / 2) }
    }
}

/// Makes a test of `$body` for each key type. A generic function would hide the type from the
/// macro, and every key would take the same path.
macro_rules! for_keys {
    ($test:ident<$key:ident: $($name:ident)*> $body:block) => {
        mod $test {
            use super::*;

            $(#[test]
            fn $name() {
                type $key = $crate::inputs::key_types::$name;
                $body
            })*
        }
    };
}
pub(crate) use for_keys;

#[expect(non_camel_case_types, reason = "they name tests too")]
pub(crate) mod key_types {
    pub(crate) type integers = i64;
    pub(crate) type strings = String;
    pub(crate) type tuples = (Option<u8>, String);
    pub(crate) type vectors = Vec<u16>;
    pub(crate) type structs = super::Account;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Modulo(pub(crate) usize);

impl Partitioner<u64> for Modulo {
    fn num_partitions(&self) -> usize {
        self.0
    }

    fn partition(&self, key: &u64) -> usize {
        *key as usize % self.0
    }
}

impl Key for u64 {
    fn number(n: u64) -> Self {
        n
    }
}
