//! The shapes of data in the wide set.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::data::Pair;
use crate::random::sparse;

/// A key that the runtime knows only through its derived traits.
#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Account {
    region: u16,
    branch: u32,
    number: u64,
}

/// A value of 128 bytes.
pub type Wide = [i64; 16];

/// `n` items, each made from its index and a seeded generator.
pub fn items<T>(n: usize, mut item: impl FnMut(u64, &mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(n as u64);
    (0..n as u64).map(|index| item(index, &mut rng)).collect()
}

/// `n` numbers below a million.
pub fn numbers(n: usize) -> Vec<i64> {
    items(n, |_, rng| rng.i64(0..1_000_000))
}

/// `n` pairs with these keys, and values below 1,000.
pub fn keyed<K>(n: usize, mut key: impl FnMut(u64, &mut Rng) -> K) -> Vec<(K, i64)> {
    items(n, |index, rng| (key(index, rng), rng.i64(0..1_000)))
}

/// `n` pairs whose keys are drawn evenly from those that `key` makes of `0..keys`.
pub fn drawn<K>(n: usize, keys: usize, key: impl Fn(u64) -> K) -> Vec<(K, i64)> {
    keyed(n, |_, rng| key(rng.u64(..keys as u64)))
}

/// `n` pairs whose keys are drawn evenly from `keys` sparse integers.
pub fn pairs(n: usize, keys: usize) -> Vec<Pair> {
    drawn(n, keys, sparse)
}

/// The keys alone.
pub fn keys_of<K>(pairs: Vec<(K, i64)>) -> Vec<K> {
    pairs.into_iter().map(|pair| pair.0).collect()
}

/// A key of up to 10 bytes.
pub fn short_string(id: u64) -> String {
    format!("{:x}", sparse(id) as u64 >> 24)
}

/// A key of 64 bytes that differs from the others at its start.
pub fn long_string(id: u64) -> String {
    format!("{:016x}", sparse(id)).repeat(4)
}

/// A key of 64 bytes that differs from the others only at its end.
pub fn prefixed_string(id: u64) -> String {
    format!("{:/>64x}", sparse(id))
}

/// A key of two small numbers.
pub fn tuple(id: u64) -> (u32, u32) {
    ((id % 100) as u32, (id / 100) as u32)
}

/// A key of a derived type.
pub fn account(id: u64) -> Account {
    Account { region: (id % 7) as u16, branch: (id % 1_001) as u32, number: sparse(id) as u64 }
}

/// Makes a key of an id.
pub type MakeString = fn(u64) -> String;

/// Each kind of string key, by name.
pub const STRINGS: [(&str, MakeString); 3] = [
    ("short_strings", short_string),
    ("long_strings", long_string),
    ("prefixed_strings", prefixed_string),
];
