//! The shuffles as one would write them on rayon. Keys are borrowed until the result needs them.

use std::hash::Hash;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;

pub use crate::workloads::by_hand::{greatest, intersection, merged, shares, sift};

/// Folds each key's values in a table for each thread. Best where keys are few, or slow to compare.
pub fn fold_in_tables<'a, T: Sync, K: Hash + Eq + Send, U: Default + Send>(
    rows: &'a [T],
    key: impl Fn(&'a T) -> K + Sync,
    add: impl Fn(&mut U, &'a T) + Sync,
    merge: impl Fn(&mut U, U) + Sync,
) -> HashMap<K, U> {
    let tables = shares(rows).map(|share| {
        let mut table = HashMap::new();
        for row in share {
            add(table.entry(key(row)).or_default(), row);
        }
        table
    });
    merged(tables, merge)
}

/// The sum of each key's values, through tables.
pub fn sum_in_tables<K: Hash + Eq + Clone + Send + Sync>(rows: &[(K, i64)]) -> HashMap<K, i64> {
    fold_in_tables(rows, |row| row.0.clone(), |sum, row| *sum += row.1, |a, b| *a += b)
}

/// Each key's values, through tables.
pub fn group_in_tables<K, V>(rows: &[(K, V)]) -> HashMap<&K, Vec<V>>
where
    K: Hash + Eq + Sync,
    V: Clone + Send + Sync,
{
    fold_in_tables(rows, |row| &row.0, |all: &mut Vec<V>, row| all.push(row.1.clone()), Vec::extend)
}

/// Copies the keys that a table borrowed.
pub fn owning<K: Clone + Send + Sync, V: Send>(table: HashMap<&K, V>) -> Vec<(K, V)> {
    table.into_par_iter().map(|(key, value)| (key.clone(), value)).collect()
}

/// A copy.
pub fn copied<T: Clone + Send + Sync>(items: &[T]) -> Vec<T> {
    items.par_iter().cloned().collect()
}

/// A copy in the order of its keys, where equals keep their order.
pub fn sorted<K: Ord + Clone + Send + Sync, V: Clone + Send + Sync>(
    rows: &[(K, V)],
) -> Vec<(K, V)> {
    let mut copy = copied(rows);
    copy.par_sort_by(|a, b| a.0.cmp(&b.0));
    copy
}

/// Folds each key's rows after a sort. Best where keys are many, and quick to compare.
pub fn fold_in_runs<K: Ord + Clone + Send + Sync, V: Clone + Send + Sync, U: Send>(
    rows: &[(K, V)],
    fold: impl Fn(&[(K, V)]) -> U + Sync,
) -> Vec<(K, U)> {
    let mut copy = copied(rows);
    copy.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
    copy.par_chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0.clone(), fold(run))).collect()
}

/// The sum of each key's values, through a sort.
pub fn sum_in_runs<K: Ord + Clone + Send + Sync>(rows: &[(K, i64)]) -> Vec<(K, i64)> {
    fold_in_runs(rows, |run| run.iter().map(|row| row.1).sum())
}

/// Each key's values, through a sort.
pub fn group_in_runs<K, V>(rows: &[(K, V)]) -> Vec<(K, Vec<V>)>
where
    K: Ord + Clone + Send + Sync,
    V: Clone + Send + Sync,
{
    let values = |run: &[(K, V)]| run.iter().map(|row| row.1.clone()).collect();
    sorted(rows)
        .par_chunk_by(|a, b| a.0 == b.0)
        .map(|run| (run[0].0.clone(), values(run)))
        .collect()
}

/// The distinct items, through a set for each thread.
pub fn distinct_in_sets<'a, T: Sync, K: Hash + Eq + Send>(
    items: &'a [T],
    key: impl Fn(&'a T) -> K + Sync,
) -> HashSet<K> {
    let sets = shares(items).map(|share| {
        // Not `collect`, which would reserve room for every item.
        let mut set = HashSet::new();
        for item in share {
            set.insert(key(item));
        }
        set
    });
    let union = |mut a: HashSet<K>, b| {
        a.extend(b);
        a
    };
    sets.reduce_with(union).unwrap_or_default()
}

/// The distinct items, through a sort.
pub fn distinct_in_runs<T: Ord + Clone + Send + Sync>(items: &[T]) -> Vec<T> {
    let mut copy = copied(items);
    copy.par_sort_unstable();
    copy.dedup();
    copy
}

/// Deals the items into `count` lists for each thread.
pub fn scattered<T: Clone + Send + Sync>(
    items: &[T],
    count: usize,
    place: impl Fn(usize, &T) -> usize + Sync,
) -> Lists<T> {
    let lists = shares(items).flat_map_iter(|share| {
        let mut lists = vec![Vec::new(); count];
        for (index, item) in share.iter().enumerate() {
            lists[place(index, item)].push(item.clone());
        }
        lists
    });
    Lists(lists.collect())
}

/// Items that stay in separate lists, as those of a cached `Rdd` do.
#[derive(Debug)]
pub struct Lists<T>(pub Vec<Vec<T>>);

impl<T> super::Summary for Lists<T> {
    fn summary(&self) -> f64 {
        self.0.iter().map(Vec::len).sum::<usize>() as f64
    }
}
