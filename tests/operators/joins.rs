//! The shuffles with two inputs. A join that nothing observes may share a table, so each is also
//! run with its partitions in view.

use std::collections::BTreeSet;

use rdd_runtime::pipeline;

use crate::inputs::{Case, cases, for_keys};
use crate::model::{self, by_key};
use crate::{assert_same, assert_same_items, everywhere};

fn pairs_of_cases() -> impl Iterator<Item = (Case, Case)> {
    cases().flat_map(|left| left.others().map(|right| (left, right)))
}

for_keys!(inner_joins<K: integers strings tuples vectors structs> {
    for (a, b) in pairs_of_cases() {
        let (left, right) = (a.pairs::<K>(), b.pairs::<K>());
        let rows = everywhere(|sc| {
            pipeline!(
                sc.parallelize(&left, partitions = a.partitions)
                    .join(sc.parallelize(right.clone(), partitions = b.partitions))
                    .collect()
            )
        });
        assert_same(&by_key(rows), &model::inner_join(&left, &right));
    }
});

#[test]
fn outer_joins_and_cogroup() {
    for (a, b) in pairs_of_cases() {
        let (left, right) = (a.pairs::<String>(), b.pairs::<String>());
        let (shared, observed, full, cogroups) = everywhere(|sc| {
            let left = pipeline!(sc.parallelize(&left, partitions = a.partitions).cache())?;
            let right = pipeline!(sc.parallelize(&right, partitions = b.partitions).cache())?;
            let shared = pipeline!((
                left.left_outer_join(right).collect(),
                left.right_outer_join(right).collect(),
            ))?;
            let observed = pipeline!((
                left.left_outer_join(right).glom().flatten().collect(),
                left.right_outer_join(right, partitions = 4).glom().flatten().collect(),
            ))?;
            let (full, cogroups) =
                pipeline!((left.full_outer_join(right).collect(), left.cogroup(right).collect()))?;
            Ok((shared, observed, full, cogroups))
        });
        let rows = model::outer_join(&left, &right);
        let with_left = rows.iter().cloned().filter_map(|(k, (v, w))| Some((k, (v?, w))));
        let with_right = rows.iter().cloned().filter_map(|(k, (v, w))| Some((k, (v, w?))));
        let (with_left, with_right) = (Vec::from_iter(with_left), Vec::from_iter(with_right));
        for (left_outer, right_outer) in [shared, observed] {
            assert_same(&by_key(left_outer), &with_left);
            assert_same(&by_key(right_outer), &with_right);
        }
        assert_same(&by_key(full), &rows);
        assert_same_items(cogroups, model::cogroups(&left, &right));
    }
}

for_keys!(set_operations<K: integers strings> {
    for (a, b) in pairs_of_cases() {
        let (left, right) = (a.pairs::<K>(), b.pairs::<K>());
        let (common, rest, observed_rest, rest_by_key) = everywhere(|sc| {
            let left = pipeline!(sc.parallelize(&left, partitions = a.partitions).cache())?;
            let right = pipeline!(sc.parallelize(&right, partitions = b.partitions).cache())?;
            pipeline!((
                left.keys().intersection(right.keys()).collect(),
                left.keys().subtract(right.keys()).collect(),
                left.keys().subtract(right.keys()).glom().flatten().collect(),
                left.subtract_by_key(right).collect(),
            ))
        });
        let on_right: BTreeSet<K> = right.into_iter().map(|(key, _)| key).collect();
        let (both, left_only): (Vec<_>, Vec<_>) =
            left.into_iter().partition(|(key, _)| on_right.contains(key));
        assert_same_items(common, model::groups(&both).into_keys());
        assert_same(&by_key(rest_by_key), &by_key(left_only.clone()));
        for rest in [rest, observed_rest] {
            assert_same_items(rest, left_only.iter().map(|(key, _)| key.to_owned()));
        }
    }
});

/// A join that leaves its rows where they are must not pass for one that has placed them.
#[test]
fn operators_after_a_shared_join_still_find_their_keys() {
    for (a, b) in pairs_of_cases() {
        let (left, right) = (a.pairs::<u64>(), b.pairs::<u64>());
        let (counts, again, distinct, united) = everywhere(|sc| {
            pipeline!({
                let left = sc.parallelize(&left, partitions = a.partitions);
                let keys =
                    sc.parallelize(&right, partitions = b.partitions).reduce_by_key(u64::min);
                let joined = left.join(keys).map_values(|_| 1u64);
                (
                    joined.reduce_by_key(|a, b| a + b).collect(),
                    joined.join(keys).count(),
                    joined.distinct().reduce_by_key(|a, b| a + b).collect(),
                    joined.union(keys).group_by_key().count(),
                )
            })
        });
        let groups = model::cogroups(&left, &right);
        let matched = || groups.iter().filter(|(_, (v, w))| !v.is_empty() && !w.is_empty());
        assert_eq!(again, matched().map(|(_, (v, _))| v.len() as u64).sum::<u64>());
        assert_same_items(counts, matched().map(|(key, (v, _))| (*key, v.len() as u64)));
        assert_same_items(distinct, matched().map(|(key, _)| (*key, 1)));
        assert_eq!(united, model::groups(&right).len() as u64);
    }
}

#[test]
fn a_chain_joins_with_itself() {
    for case in cases() {
        let pairs = case.pairs::<u64>();
        let (rows, sorted_rows) = everywhere(|sc| {
            pipeline!({
                let pairs = sc.parallelize(&pairs, partitions = case.partitions);
                let sorted = pairs.sort_by_key();
                (pairs.join(pairs).collect(), sorted.join(sorted).collect())
            })
        });
        assert_same(&by_key(rows), &model::inner_join(&pairs, &pairs));
        assert_same(&by_key(sorted_rows), &model::inner_join(&pairs, &pairs));
    }
}
