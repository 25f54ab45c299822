//! Sorts, and the actions that keep the ends of an order.

use std::cmp::Reverse;

use rdd_runtime::pipeline;

use crate::inputs::{Modulo, cases, for_keys};
use crate::model::{self, by_key};
use crate::{assert_same, everywhere};

for_keys!(sorts_are_stable<K: integers strings tuples vectors structs> {
    for (case, ascending) in cases().flat_map(|case| [(case, true), (case, false)]) {
        let mut pairs = case.pairs::<K>();
        let partitions = everywhere(|sc| {
            pipeline!(
                sc.parallelize(&pairs, partitions = case.partitions)
                    .sort_by_key(ascending = ascending)
                    .glom()
                    .collect()
            )
        });
        pairs.sort_by(|a, b| if ascending { a.0.cmp(&b.0) } else { b.0.cmp(&a.0) });
        assert_same(&partitions.concat(), &pairs);
        assert_eq!(partitions.len(), case.partitions);
        let occupied: Vec<_> = partitions.iter().filter(|part| !part.is_empty()).collect();
        let is_apart = |two: &[&Vec<(K, u64)>]| two[0].last().unwrap().0 != two[1][0].0;
        assert!(occupied.windows(2).all(is_apart), "a key is in two partitions");
    }
});

for_keys!(ends_of_an_order<K: integers strings structs> {
    for (case, n) in cases().zip([0, 1, 2, 7, usize::MAX].into_iter().cycle()) {
        let pairs = case.pairs::<K>();
        let (keys, keyed) = everywhere(|sc| {
            let pairs = pipeline!(sc.parallelize(&pairs, partitions = case.partitions).cache())?;
            let keys = pipeline!({
                let keys = pairs.keys();
                (keys.take_ordered(n), keys.top(n), keys.min(), keys.max())
            })?;
            let keyed = pipeline!((
                pairs.take_ordered_by(n, |pair| &pair.0),
                pairs.top_by(n, |pair| &pair.0),
                pairs.min_by_key(|pair| &pair.0),
                pairs.max_by_key(|pair| &pair.0),
            ))?;
            Ok((keys, keyed))
        });
        let (rising, mut falling) = (by_key(pairs.clone()), pairs);
        falling.sort_by_key(|pair| Reverse(pair.0.to_owned()));
        let head = |order: &[(K, u64)]| order[..n.min(order.len())].to_vec();
        let expected = (head(&rising), head(&falling), rising.first().cloned(), falling.first().cloned());
        assert_eq!(keyed, expected);
        let key = |(key, _): (K, u64)| key;
        let only_keys = |pairs: Vec<(K, u64)>| pairs.into_iter().map(key).collect::<Vec<_>>();
        let (least, greatest, min, max) = expected;
        assert_eq!(keys, (only_keys(least), only_keys(greatest), min.map(key), max.map(key)));
    }
});

#[test]
fn nan_is_the_greatest_and_zeros_are_equal() {
    // In rising order, with equal floats together.
    let ranks: [&[f64]; 6] = [
        &[f64::NEG_INFINITY],
        &[-1.5],
        &[0.0, -0.0],
        &[f64::MIN_POSITIVE],
        &[f64::INFINITY],
        &[f64::NAN, -f64::NAN],
    ];
    let rank = |at: usize| at * 7 % 11 % ranks.len();
    let float = |at: usize| ranks[rank(at)][at % ranks[rank(at)].len()];
    for len in [20, 5_000] {
        let (plain, nested, max) = everywhere(|sc| {
            pipeline!({
                let places = sc.range(0..len, partitions = 2);
                let nested = places.sort_by(|&at| (at % 2 == 0, Reverse(Some(float(at) as f32))));
                (
                    places.sort_by(|&at| float(at)).collect(),
                    nested.collect(),
                    places.max_by_key(|&at| float(at)),
                )
            })
        });
        let mut places = Vec::from_iter(0..len);
        places.sort_by_key(|&at| rank(at));
        assert_same(&plain, &places);
        assert_eq!(max, (0..len).find(|&at| float(at).is_nan()));
        // The least positive `f64` is zero as an `f32`.
        let narrow_rank = |at| if rank(at) == 3 { 2 } else { rank(at) };
        places.sort_by_key(|&at| (at % 2 == 0, Reverse(narrow_rank(at)), at));
        assert_same(&nested, &places);
    }
}

#[test]
fn each_partition_is_sorted_after_a_repartition() {
    for case in cases() {
        let pairs = case.pairs::<u64>();
        let partitions = everywhere(|sc| {
            pipeline!(
                sc.parallelize(&pairs, partitions = case.partitions)
                    .repartition_and_sort_within_partitions(Modulo(4))
                    .glom()
                    .collect()
            )
        });
        assert_same(&partitions, &model::placed(&by_key(pairs), &Modulo(4)));
    }
}

#[test]
fn ranges_are_even_when_the_input_is_not() {
    let sizes = everywhere(|sc| {
        pipeline!(
            sc.range(0..40_000u64, partitions = 8)
                .filter(|n| *n < 5_000 || n % 100 == 0)
                .sort_by(|n| *n, partitions = 4)
                .map_partitions(|items| [items.count()])
                .collect()
        )
    });
    assert_eq!((sizes.len(), sizes.iter().sum()), (4, 5_350));
    assert!(sizes.iter().all(|size| (1_100..1_600).contains(size)), "{sizes:?}");
}
