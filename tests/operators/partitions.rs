//! How many partitions each operator gives, and which items are in them.

use rdd_runtime::{HashPartitioner, Partitioner, RangePartitioner, Rdd, RddContext, pipeline};

use crate::inputs::{Case, Modulo, cases, for_keys};
use crate::model::{self, placed, slices};
use crate::{CONTEXTS, assert_same, assert_same_items, everywhere};

type Pairs = Rdd<(u64, u64)>;

fn plain(sc: &RddContext, partitions: usize) -> Pairs {
    let pairs = Case { len: 60, keys: 25, partitions }.pairs::<u64>();
    pipeline!(sc.parallelize(pairs, partitions = partitions).cache()).unwrap()
}

fn modulo(sc: &RddContext, partitions: usize) -> Pairs {
    let pairs = plain(sc, 2);
    pipeline!(pairs.partition_by(Modulo(partitions)).cache()).unwrap()
}

fn keys_of<V: rdd_runtime::Data>(pairs: &Rdd<(u64, V)>) -> Vec<Vec<u64>> {
    pipeline!(pairs.keys().glom().collect()).unwrap()
}

#[track_caller]
fn assert_placed<K>(keys: &[Vec<K>], partitioner: &impl Partitioner<K>) {
    assert_eq!(keys.len(), partitioner.num_partitions());
    assert!(keys.iter().any(|keys| !keys.is_empty()));
    for (at, keys) in keys.iter().enumerate() {
        assert!(keys.iter().all(|key| partitioner.partition(key) == at), "a key is astray in {at}");
    }
}

for_keys!(keys_go_where_their_partitioner_says<K: integers strings> {
    for case in cases().filter(|case| case.len > 0) {
        let pairs = case.pairs::<K>();
        let bounds = Case { len: 3, ..case }.items::<K>();
        let (hash, ranges) = (HashPartitioner::new(5), RangePartitioner::from_bounds(bounds));
        let (by_hash, by_range, hashed_keys, ranged_keys) = everywhere(|sc| {
            pipeline!({
                let pairs = sc.parallelize(&pairs, partitions = case.partitions);
                (
                    pairs.partition_by(hash).glom().collect(),
                    pairs.partition_by(ranges.clone()).glom().collect(),
                    pairs.group_by_key(partitions = 5).keys().glom().collect(),
                    pairs.group_by_key(partitioner = ranges.clone()).keys().glom().collect(),
                )
            })
        });
        assert_same(&by_hash, &placed(&pairs, &hash));
        assert_same(&by_range, &placed(&pairs, &ranges));
        assert_placed(&hashed_keys, &hash);
        assert_placed(&ranged_keys, &ranges);
    }
});

#[test]
fn a_keyed_shuffle_reuses_the_largest_partitioner_unless_it_is_far_narrower() {
    for sc in &*CONTEXTS {
        let joined =
            |left: &Pairs, right: &Pairs| keys_of(&pipeline!(left.join(right).cache()).unwrap());
        assert_placed(&joined(&modulo(sc, 2), &modulo(sc, 3)), &Modulo(3));
        assert_placed(&joined(&modulo(sc, 3), &modulo(sc, 2)), &Modulo(3));
        assert_placed(&joined(&plain(sc, 19), &modulo(sc, 2)), &Modulo(2));
        assert_placed(&joined(&plain(sc, 20), &modulo(sc, 2)), &HashPartitioner::new(20));
        assert_placed(&joined(&plain(sc, 3), &plain(sc, 4)), &HashPartitioner::new(4));
    }
}

#[test]
fn set_operations_take_their_own_counts() {
    for sc in &*CONTEXTS {
        let (narrow, wide, keyed) = (plain(sc, 2), plain(sc, 5), modulo(sc, 3));
        let counts = pipeline!((
            wide.distinct().num_partitions(),
            narrow.subtract(wide).num_partitions(),
            narrow.intersection(wide).num_partitions(),
            narrow.subtract_by_key(keyed).num_partitions(),
            wide.sort_by_key().num_partitions(),
            narrow.sort_by(|_| 0, partitions = 9).num_partitions(),
        ));
        assert_eq!(counts.unwrap(), (5, 2, 5, 2, 5, 9));
        let rest = pipeline!(keyed.subtract_by_key(wide.filter(|pair| pair.0 < 9)).cache());
        assert_placed(&keys_of(&rest.unwrap()), &Modulo(3));
    }
}

/// A union merges only under equal partitioners, which shows whether each side still has its own.
#[test]
fn only_operators_that_cannot_move_a_key_keep_the_partitioner() {
    for sc in &*CONTEXTS {
        let pairs = modulo(sc, 3);
        macro_rules! keeps {
            ($($calls:tt)*) => {
                pipeline!(pairs$($calls)*.owned().union(pairs.owned()).num_partitions()).unwrap() == 3
            };
        }
        assert!(keeps!(.filter(|_| true).inspect(|_| ()).copied()));
        assert!(keeps!(.cloned().map_values(|n| n).flat_map_values(Some)));
        assert!(keeps!(.distinct()) && keeps!(.distinct(partitions = 3)));
        assert!(keeps!(.reduce_by_key(u64::min)));
        assert!(!keeps!(.distinct(partitions = 2)));
        assert!(
            !keeps!(.map(|pair| pair)) && !keeps!(.flat_map(Some)) && !keeps!(.filter_map(Some))
        );
        assert!(!keeps!(.keys().key_by(|key| **key)));
        assert!(!keeps!(.map_partitions(|pairs| pairs)));
        assert!(!keeps!(.coalesce(3)) && !keeps!(.repartition(3)));
    }
}

#[test]
fn a_union_merges_under_equal_partitioners_and_otherwise_appends() {
    for sc in &*CONTEXTS {
        let parts = |pairs: &Pairs| pipeline!(pairs.glom().collect()).unwrap();
        let united = |left: &Pairs, right: &Pairs| {
            let add = |so_far: Vec<_>, pair| [so_far, vec![pair]].concat();
            let (parts, in_order, zeros) = pipeline!({
                let both = left.union(right);
                (
                    both.glom().collect(),
                    both.aggregate(Vec::new(), add, |a, b| [a, b].concat()),
                    both.values().fold(1_000_000, |a, b| a + b),
                )
            })
            .unwrap();
            assert_same(&in_order, &parts.concat());
            assert_eq!(zeros / 1_000_000, parts.len() as u64 + 1);
            parts
        };
        let (left, equal) = (modulo(sc, 3), modulo(sc, 3));
        let equal = pipeline!(equal.map_values(|n| n + 100).cache()).unwrap();
        let merged = parts(&left).into_iter().zip(parts(&equal)).map(|(a, b)| [a, b].concat());
        assert_same(&united(&left, &equal), &merged.collect::<Vec<_>>());
        for other in [modulo(sc, 2), plain(sc, 3)] {
            assert_same(&united(&left, &other), &[parts(&left), parts(&other)].concat());
        }
    }
}

#[test]
fn coalesce_joins_neighbours_and_never_grows() {
    for (parents, wanted) in (1..8).flat_map(|parents| (1..10).map(move |n| (parents, n))) {
        let (merged, numbered) = everywhere(|sc| {
            pipeline!({
                let left = sc.range(0..20u64, partitions = parents);
                let merged = left.union(sc.range(20..22, partitions = 1)).coalesce(wanted);
                (merged.glom().collect(), merged.zip_with_index().collect())
            })
        });
        let parents = [slices(&Vec::from_iter(0..20), parents), vec![vec![20, 21]]].concat();
        let groups = slices(&parents, wanted.min(parents.len()));
        assert_eq!(merged, groups.iter().map(|group| group.concat()).collect::<Vec<_>>());
        assert_eq!(numbered, (0..22).zip(0..).collect::<Vec<_>>());
    }
}

#[test]
fn zero_enters_once_for_a_coalesced_partition() {
    let (keyed, total) = everywhere(|sc| {
        pipeline!({
            let ones = sc.range(0..12, partitions = 6).map(|n| (n % 2, 1)).coalesce(2);
            (ones.fold_by_key(100, |a, b| a + b).collect(), ones.values().fold(100, |a, b| a + b))
        })
    });
    assert_eq!((model::sorted(keyed), total), (vec![(0, 206), (1, 206)], 312));
}

#[test]
fn repartition_deals_evenly() {
    for (case, wanted) in cases().zip([1, 2, 5, 16].into_iter().cycle()) {
        let (dealt, coalesced) = everywhere(|sc| {
            pipeline!({
                let places = sc.range(0..case.len, partitions = case.partitions);
                let coalesced = places.coalesce(wanted, shuffle = true);
                (places.repartition(wanted).glom().collect(), coalesced.glom().collect())
            })
        });
        assert_eq!((dealt.len(), &dealt), (wanted, &coalesced));
        assert_same_items(dealt.concat(), 0..case.len);
        let sizes = model::sorted(dealt.iter().map(Vec::len));
        assert!(sizes[wanted - 1] - sizes[0] <= case.partitions, "{sizes:?}");
    }
    let singles = everywhere(|sc| {
        pipeline!(sc.range(0..8usize, partitions = 8).repartition(4).glom().collect())
    });
    assert!(singles.iter().all(|partition| partition.len() == 2), "{singles:?}");
}

#[test]
fn every_placement_of_empty_partitions() {
    for occupied in 0..16u64 {
        let is_kept = |n: &u64| occupied >> (n / 2) & 1 == 1;
        let kept: Vec<u64> = (0..8).filter(is_kept).collect();
        let results = everywhere(|sc| {
            let numbers = pipeline!(sc.range(0..8u64, partitions = 4).filter(is_kept).cache())?;
            let (sorted, numbered, total) = pipeline!((
                numbers.sort_by(|n| *n).collect(),
                numbers.zip_with_index().collect(),
                numbers.reduce(|a, b| a * 10 + b),
            ))?;
            Ok((sorted, numbered, total, pipeline!(numbers.take(3))?))
        });
        let numbered = kept.iter().copied().zip(0..).collect();
        let digits = |part: &[u64]| part[0] * 10 + part[1];
        let total = kept.chunks(2).map(digits).reduce(|a, b| a * 10 + b);
        assert_eq!(results, (kept.clone(), numbered, total, kept[..kept.len().min(3)].to_vec()));
    }
}
