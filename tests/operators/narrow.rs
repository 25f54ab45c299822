//! The sources, the fused operators, and those that take a partition at a time.

use rdd_runtime::pipeline;

use crate::inputs::cases;
use crate::model::slices;
use crate::{assert_same, everywhere};

#[test]
fn parallelize_cuts_as_spark_does() {
    for case in cases() {
        let words = case.items::<String>();
        let (owned, borrowed) = everywhere(|sc| {
            pipeline!((
                sc.parallelize(words.clone(), partitions = case.partitions).glom().collect(),
                sc.parallelize(&words[..], partitions = case.partitions).glom().collect(),
            ))
        });
        assert_same(&owned, &slices(&words, case.partitions));
        assert_same(&borrowed, &owned);
        assert_same(&everywhere(|sc| pipeline!(sc.parallelize(&words).collect())), &words);
    }
}

#[test]
fn a_range_reaches_the_ends_of_its_type() {
    let (low, high) = (3u8, 1);
    let (bytes, wide, backwards, long) = everywhere(|sc| {
        pipeline!((
            sc.range(i8::MIN..=i8::MAX, partitions = 7).glom().collect(),
            sc.range(u128::MAX - 2..=u128::MAX).collect(),
            sc.range(low..high).count(),
            sc.range(-70_000..70_001i64, partitions = 3).collect(),
        ))
    });
    assert_eq!(bytes, slices(&Vec::from_iter(i8::MIN..=i8::MAX), 7));
    assert_eq!((wide, backwards), (Vec::from_iter(u128::MAX - 2..=u128::MAX), 0));
    assert_same(&long, &Vec::from_iter(-70_000..70_001));
}

#[test]
fn fused_operators_match_an_iterators() {
    for case in cases() {
        let numbers = case.items::<u64>();
        let fused = everywhere(|sc| {
            pipeline!(
                sc.parallelize(&numbers, partitions = case.partitions)
                    .copied()
                    .map(|n| n * 3 + 1)
                    .filter(|n| n % 5 != 0)
                    .inspect(|n| assert_eq!(n % 3, 1))
                    .flat_map(|n| n..n + n % 3)
                    .filter_map(|n| n.checked_sub(2))
                    .map(|n| vec![n; n as usize % 3])
                    .flatten()
                    .try_map(u32::try_from)
                    .try_flat_map(|n| i32::try_from(n).map(|n| [n, -n]))
                    .collect()
            )
        });
        let expected = (numbers.iter().map(|n| n * 3 + 1).filter(|n| n % 5 != 0))
            .flat_map(|n| n..n + n % 3)
            .filter_map(|n| n.checked_sub(2))
            .flat_map(|n| vec![n as i32; n as usize % 3])
            .flat_map(|n| [n, -n]);
        assert_same(&fused, &expected.collect::<Vec<_>>());
    }
}

#[test]
fn fused_operators_on_pairs() {
    for case in cases() {
        let words = case.items::<String>();
        let (pairs, keys, values, within) = everywhere(|sc| {
            pipeline!({
                let words = sc.parallelize(&words, partitions = case.partitions).cloned();
                let keyed = words.key_by(String::len).map_values(|word| word.replace('0', " "));
                let pairs = keyed.flat_map_values(|text| text.split_whitespace()).owned();
                let within = pairs.filter_by_range(2, 14);
                (
                    pairs.collect(),
                    pairs.keys().collect(),
                    pairs.values().collect(),
                    within.collect(),
                )
            })
        });
        let mut expected = Vec::new();
        for word in &words {
            let text = word.replace('0', " ");
            expected.extend(text.split_whitespace().map(|part| (word.len(), part.to_owned())));
        }
        assert_same(&pairs, &expected);
        assert_same(&keys.into_iter().zip(values).collect::<Vec<_>>(), &expected);
        expected.retain(|(key, _)| (2..=14).contains(key));
        assert_same(&within, &expected);
    }
}

#[test]
fn whole_partitions_come_in_order_with_their_index() {
    for case in cases() {
        let words = case.items::<String>();
        let (reversed, indexed, numbered, identified) = everywhere(|sc| {
            pipeline!({
                let words = sc.parallelize(&words, partitions = case.partitions);
                (
                    words.map_partitions(|words| Vec::from_iter(words).into_iter().rev()).collect(),
                    words.map_partitions_with_index(|at, words| [(at, words.count())]).collect(),
                    words.zip_with_index().collect(),
                    words.zip_with_unique_id().collect(),
                )
            })
        });
        let parts = slices(&words, case.partitions);
        assert_same(&reversed, &Vec::from_iter(parts.iter().flat_map(|p| p.iter().rev().cloned())));
        assert_same(&indexed, &Vec::from_iter(parts.iter().map(Vec::len).enumerate()));
        assert_same(&numbered, &Vec::from_iter(words.into_iter().zip(0..)));
        let ids =
            |(part, at): (Vec<String>, u64)| part.into_iter().zip((at..).step_by(case.partitions));
        assert_same(&identified, &Vec::from_iter(parts.into_iter().zip(0..).flat_map(ids)));
    }
}

#[test]
fn zips_pair_partitions() {
    for case in cases() {
        let (words, partitions) = (case.items::<String>(), case.partitions);
        let (zipped, sizes) = everywhere(|sc| {
            pipeline!({
                let words = sc.parallelize(&words, partitions = partitions);
                let places = sc.range(0..case.len as u64, partitions = partitions);
                let odd = places.filter(|at| at % 2 == 1);
                let sizes = words.zip_partitions(odd, |words, odd| [(words.count(), odd.count())]);
                (words.zip(places).collect(), sizes.collect())
            })
        });
        assert_same(&zipped, &case.pairs());
        let size =
            |part: &Vec<(String, u64)>| (part.len(), part.iter().filter(|p| p.1 % 2 == 1).count());
        assert_same(&sizes, &Vec::from_iter(slices(&zipped, partitions).iter().map(size)));
    }
}

#[test]
fn cartesian_has_a_partition_for_each_pair_of_partitions() {
    for case in cases().filter(|case| case.len < 100) {
        let (words, numbers) = (case.items::<String>(), [1u8, 2, 3]);
        let product = everywhere(|sc| {
            pipeline!(
                sc.parallelize(&words, partitions = case.partitions)
                    .cartesian(sc.parallelize(numbers, partitions = 2))
                    .glom()
                    .collect()
            )
        });
        let mut expected = Vec::new();
        for left in slices(&words, case.partitions) {
            for right in slices(&numbers, 2) {
                let rows = left.iter().flat_map(|word| right.iter().map(|&n| (word.clone(), n)));
                expected.push(Vec::from_iter(rows));
            }
        }
        assert_same(&product, &expected);
    }
}

#[cfg(unix)]
#[test]
fn each_partition_goes_through_its_own_child() {
    // More than a pipe holds, so reading and writing must overlap.
    let (echoed, heads) = everywhere(|sc| {
        pipeline!({
            let pairs = sc.range(0..30_000, partitions = 2).map(|n| (n, "x"));
            let echoed = pairs.pipe(std::process::Command::new("cat"));
            (echoed.collect(), pairs.pipe(["head", "-n", "1"]).collect())
        })
    });
    assert_same(&echoed, &Vec::from_iter((0..30_000).map(|n| format!("({n},x)"))));
    assert_eq!(heads, ["(0,x)", "(15000,x)"]);
}
