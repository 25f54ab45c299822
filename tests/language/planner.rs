//! Each rewrite gives what the same pipeline gives with a `cache()` in its way.

use rdd_runtime::{HashPartitioner, Partitioner, explain, pipeline};

use crate::common::contexts;
use crate::{Counter, sorted};

/// Keys that repeat, so that ties show, with each pair's place as its value.
fn pairs(len: u32) -> Vec<(u32, u32)> {
    let mut rng = fastrand::Rng::with_seed(len.into());
    (0..len).map(|at| (rng.u32(..=len / 4), at)).collect()
}

/// Checks that `head.tail` is rewritten, with a note that has `$note`, and that its result stands.
macro_rules! assert_rewritten {
    ($note:literal, [$($head:tt)*] [$($tail:tt)*], $view:expr) => {{
        let plan = explain!($($head)* $($tail)*).to_string();
        assert!(plan.contains($note), "{plan}");
        let blocked = pipeline!($($head)*.cache()).unwrap();
        assert_eq!($view(pipeline!($($head)* $($tail)*).unwrap()), $view(pipeline!(blocked$($tail)*).unwrap()));
    }};
}

#[test]
fn a_sort_before_take_first_or_count_is_not_run() {
    let same = std::convert::identity::<Vec<(u32, u32)>>;
    for sc in contexts() {
        for (len, n, up) in
            [(0, 1, true), (9, 0, true), (9, 20, false), (900, 30, true), (900, 30, false)]
        {
            let pairs = pipeline!(sc.parallelize(pairs(len), partitions = 3).cache()).unwrap();
            assert_rewritten!("bounded heap", [pairs.sort_by(|p| p.0 / 2, ascending = up)] [.take(n)], same);
            assert_rewritten!("bounded heap", [pairs.sort_by_key(ascending = up)] [.first()], Vec::from_iter);
            assert_rewritten!("needs no sort", [pairs.sort_by_key()] [.count()], u64::from);
            assert_rewritten!("builds no output", [pairs.keys().distinct()] [.count()], u64::from);
        }
    }
}

#[test]
fn a_sort_that_something_else_reads_is_run() {
    let sc = crate::context();
    let (first, all) = pipeline!({
        let sorted = sc.parallelize([3, 1, 2]).sort_by(|n| *n);
        (sorted.first(), sorted.collect())
    })
    .unwrap();
    assert_eq!((first, all), (Some(1), vec![1, 2, 3]));
}

#[test]
fn a_join_that_nothing_observes_gives_the_same_rows() {
    for sc in contexts() {
        for (left, right) in [(400, 40), (3, 400), (0, 5), (5, 0)] {
            let (left, right) = pipeline!((
                sc.parallelize(pairs(left)).cache(),
                sc.parallelize(pairs(right)).cache()
            ))
            .unwrap();
            assert_rewritten!("shares a small side", [left.join(right)] [.collect()], sorted);
            assert_rewritten!("shares a small side", [left.left_outer_join(right)] [.collect()], sorted);
            assert_rewritten!("shares a small side", [left.right_outer_join(right)] [.collect()], sorted);
            assert_rewritten!("shares a small side", [left.subtract_by_key(right)] [.collect()], sorted);
            assert_rewritten!("shares a small side", [left.join(right)] [.group_by_key().collect()], sorted);
        }
    }
}

#[test]
fn whatever_sees_a_joins_partitions_sees_them_placed() {
    let sc = crate::context();
    let (left, right) =
        pipeline!((sc.parallelize(pairs(90)).cache(), sc.parallelize(pairs(30)).cache())).unwrap();
    let joined = pipeline!(left.join(right).cache()).unwrap();
    macro_rules! assert_sees_the_same {
        ($($tail:tt)*) => {
            assert_eq!(pipeline!(left.join(right)$($tail)*).unwrap(), pipeline!(joined$($tail)*).unwrap())
        };
    }
    assert_sees_the_same!(.keys().coalesce(3).glom().collect());
    assert_sees_the_same!(.distinct().glom().map(|rows| rows.len()).collect());
    assert_sees_the_same!(.keys().zip_with_index().collect());
    assert_sees_the_same!(.keys().fold(1, |a, b| a + b));
    assert_sees_the_same!(.map_values(|_| 1).fold_by_key(100, |a, b| a + b).collect_as_map());
}

#[test]
fn a_shuffle_of_data_that_is_in_place_is_dropped() {
    for sc in contexts() {
        let pairs = pipeline!(sc.parallelize(pairs(300), partitions = 4).cache()).unwrap();
        let (hash, add) = (HashPartitioner::new(3), |a: u32, b| a + b);
        assert_rewritten!(
            "needs no shuffle",
            [pairs.partition_by(hash).map_values(|n| n + 1)] [.reduce_by_key(add).glom().collect()],
            Vec::from
        );
        assert_rewritten!("needs no shuffle", [pairs.sort_by_key()] [.group_by_key().glom().collect()], Vec::from);
        let moved = pipeline!(pairs.map(|pair| pair).reduce_by_key(add, partitions = 3).collect());
        let twice = pipeline!(pairs.partition_by(hash).reduce_by_key(add).collect());
        assert_eq!(sorted(twice.unwrap()), sorted(moved.unwrap()));
    }
}

#[test]
fn a_cache_under_an_equal_partitioner_moves_nothing() {
    static CALLS: std::sync::LazyLock<Counter> = std::sync::LazyLock::new(Counter::default);
    #[derive(PartialEq)]
    struct Counted(usize);
    impl Partitioner<u32> for Counted {
        fn num_partitions(&self) -> usize {
            self.0
        }

        fn partition(&self, key: &u32) -> usize {
            CALLS.add();
            *key as usize % self.0
        }
    }
    let sc = crate::context();
    let placed = pipeline!(sc.parallelize(pairs(50)).partition_by(Counted(3)).cache()).unwrap();
    assert_eq!(CALLS.take(), 50);
    pipeline!(placed.partition_by(Counted(3)).join(placed).group_by_key().glom().count()).unwrap();
    assert_eq!(CALLS.take(), 0);
    pipeline!(placed.partition_by(Counted(2)).count()).unwrap();
    assert_eq!(CALLS.take(), 50);
}

#[test]
fn actions_that_share_a_scan_give_what_each_gives_alone() {
    for sc in contexts() {
        let pairs = pipeline!(sc.parallelize(pairs(40_000), partitions = 2).cache()).unwrap();
        let together = pipeline!({
            let shares = pairs.map(|&(key, at)| f64::from(key) / f64::from(at + 1));
            (
                shares.sum(),
                shares.sample(0.1).count(),
                shares.filter(|x| *x < 0.01).take(3),
                shares.top(2),
            )
        });
        let shares =
            pipeline!(pairs.map(|&(key, at)| f64::from(key) / f64::from(at + 1)).cache()).unwrap();
        let alone = (
            pipeline!(shares.sum()).unwrap(),
            pipeline!(shares.sample(0.1).count()).unwrap(),
            pipeline!(shares.filter(|x| **x < 0.01).take(3)).unwrap(),
            pipeline!(shares.top(2)).unwrap(),
        );
        assert_eq!(together.unwrap(), alone);
    }
}

#[test]
fn a_repartition_after_a_join_deals_evenly() {
    let (sc, rows) = (crate::context(), pairs(1000));
    let sizes = pipeline!({
        let left = sc.parallelize(&rows, partitions = 1000).map(|row| (0, row.1));
        let joined = left.join(sc.parallelize([(0, ())]), partitions = 1);
        joined.repartition(4).glom().map(|rows| rows.len()).collect()
    });
    assert_eq!(sizes.unwrap(), [250; 4]);
}
