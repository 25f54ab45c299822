//! What the operators mean, on one thread and in plain collections.

use std::collections::{BTreeMap, BTreeSet};

use rdd_runtime::Partitioner;

pub(crate) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// The partitions of `parallelize`.
pub(crate) fn slices<T: Clone>(items: &[T], count: usize) -> Vec<Vec<T>> {
    let start = |at: usize| at * items.len() / count;
    (0..count).map(|at| items[start(at)..start(at + 1)].to_vec()).collect()
}

pub(crate) fn placed<K: Clone, V: Clone>(
    pairs: &[(K, V)],
    partitioner: &impl Partitioner<K>,
) -> Vec<Vec<(K, V)>> {
    let mut partitions = vec![Vec::new(); partitioner.num_partitions()];
    pairs.iter().for_each(|pair| partitions[partitioner.partition(&pair.0)].push(pair.clone()));
    partitions
}

/// Each key's values, in the order they came.
pub(crate) fn groups<K: Ord + Clone, V: Clone>(pairs: &[(K, V)]) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    for (key, value) in pairs {
        groups.entry(key.clone()).or_default().push(value.clone());
    }
    groups
}

/// Each key's values in each partition that has it.
pub(crate) fn groups_by_partition<K: Ord + Clone, V: Clone>(
    pairs: &[(K, V)],
    partitions: usize,
) -> BTreeMap<K, Vec<Vec<V>>> {
    groups(&slices(pairs, partitions).iter().flat_map(|slice| groups(slice)).collect::<Vec<_>>())
}

pub(crate) fn cogroups<K: Ord + Clone, V: Clone, W: Clone>(
    left: &[(K, V)],
    right: &[(K, W)],
) -> BTreeMap<K, (Vec<V>, Vec<W>)> {
    let (mut left, mut right) = (groups(left), groups(right));
    let keys: BTreeSet<K> = left.keys().chain(right.keys()).cloned().collect();
    let both = |key: K| {
        let sides = (left.remove(&key).unwrap_or_default(), right.remove(&key).unwrap_or_default());
        (key, sides)
    };
    keys.into_iter().map(both).collect()
}

pub(crate) type OuterRow<K, V, W> = (K, (Option<V>, Option<W>));

/// The rows of a full outer join: by key, then in left order, then in right order.
pub(crate) fn outer_join<K: Ord + Clone, V: Clone, W: Clone>(
    left: &[(K, V)],
    right: &[(K, W)],
) -> Vec<OuterRow<K, V, W>> {
    fn or_missing<T>(values: Vec<T>) -> Vec<Option<T>> {
        if values.is_empty() { vec![None] } else { values.into_iter().map(Some).collect() }
    }
    let mut rows = Vec::new();
    for (key, (left, right)) in cogroups(left, right) {
        let right = or_missing(right);
        for value in or_missing(left) {
            rows.extend(right.iter().map(|other| (key.clone(), (value.clone(), other.clone()))));
        }
    }
    rows
}

pub(crate) fn inner_join<K: Ord + Clone, V: Clone, W: Clone>(
    left: &[(K, V)],
    right: &[(K, W)],
) -> Vec<(K, (V, W))> {
    outer_join(left, right).into_iter().filter_map(|(k, (v, w))| Some((k, (v?, w?)))).collect()
}

/// Sorted by key alone, so that the order of one key's rows still shows.
pub(crate) fn by_key<K: Ord, V>(mut rows: Vec<(K, V)>) -> Vec<(K, V)> {
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    rows
}

/// A digest of a sequence, and the factor that makes room for it after another.
pub(crate) type Trace = (u64, u64);

pub(crate) fn trace(value: u64) -> Trace {
    (value + 1, 0x9E37_79B9_7F4A_7C15)
}

/// Associative but not commutative, so a value that is lost, repeated or out of order shows.
pub(crate) fn then(a: Trace, b: Trace) -> Trace {
    (a.0.wrapping_mul(b.1).wrapping_add(b.0), a.1.wrapping_mul(b.1))
}

pub(crate) fn traces<K: Ord + Clone>(pairs: &[(K, u64)]) -> Vec<(K, Trace)> {
    let traced = |(key, values): (K, Vec<u64>)| {
        (key, values.into_iter().map(trace).reduce(then).expect("a group has a value"))
    };
    groups(pairs).into_iter().map(traced).collect()
}
