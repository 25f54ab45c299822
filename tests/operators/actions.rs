//! The actions that need no order and no keys.

use std::collections::{BTreeMap, BTreeSet};

use rdd_runtime::{ErrorKind, pipeline};

use crate::inputs::cases;
use crate::model::{slices, then, trace};
use crate::{CONTEXTS, assert_same, everywhere};

#[test]
fn counts_and_prefixes() {
    for (case, n) in cases().zip([0, 1, 2, 39, usize::MAX].into_iter().cycle()) {
        let words = case.items::<String>();
        let expected =
            (words.is_empty(), words.first().cloned(), words[..n.min(case.len)].to_vec());
        let (alone, shared, set) = everywhere(|sc| {
            let words = pipeline!(sc.parallelize(&words, partitions = case.partitions).cache())?;
            let alone = (
                pipeline!(words.is_empty())?,
                pipeline!(words.first())?,
                pipeline!(words.take(n))?,
            );
            let (is_empty, first, taken, count, partitions, set) = pipeline!((
                words.is_empty(),
                words.first(),
                words.take(n),
                words.count(),
                words.num_partitions(),
                words.collect::<BTreeSet<_>>(),
            ))?;
            assert_eq!((count, partitions), (case.len as u64, case.partitions));
            Ok((alone, (is_empty, first, taken), set))
        });
        assert_eq!(alone, expected);
        assert_eq!(shared, expected);
        assert_eq!(set, BTreeSet::from_iter(words));
    }
}

#[test]
fn a_cache_gives_its_items_back() {
    for case in cases() {
        let words = case.items::<String>();
        let (len, partitions, items) = everywhere(|sc| {
            let rdd = pipeline!(sc.parallelize(&words, partitions = case.partitions).cache())?;
            assert_eq!(rdd.is_empty(), words.is_empty());
            Ok((rdd.len(), rdd.num_partitions(), rdd.iter().collect::<Result<Vec<_>, _>>()?))
        });
        assert_eq!((len, partitions), (case.len as u64, case.partitions));
        assert_same(&items, &words);
    }
}

#[test]
fn folds_merge_in_partition_order() {
    for case in cases() {
        let (numbers, zero) = (case.items::<u64>(), trace(99));
        let results = everywhere(|sc| {
            pipeline!({
                let numbers = sc.parallelize(&numbers, partitions = case.partitions).copied();
                (
                    numbers.map(trace).reduce(then),
                    numbers.map(trace).fold(zero, then),
                    numbers.aggregate(zero, |so_far, n| then(so_far, trace(n)), then),
                )
            })
        });
        let partials = slices(&numbers, case.partitions).into_iter();
        let folded =
            partials.map(|part| part.into_iter().map(trace).fold(zero, then)).fold(zero, then);
        assert_eq!(results, (numbers.into_iter().map(trace).reduce(then), folded, folded));
    }
}

#[test]
fn each_use_of_zero_is_a_fresh_clone() {
    let add = |mut counts: BTreeMap<char, u64>, (letter, n)| {
        *counts.entry(letter).or_default() += n;
        counts
    };
    let counts = everywhere(|sc| {
        pipeline!(sc.parallelize(['a', 'a', 'b'], partitions = 2).aggregate(
            BTreeMap::new(),
            |counts, letter| add(counts, (letter, 1)),
            |a, b| b.into_iter().fold(a, add),
        ))
    });
    assert_eq!(counts, BTreeMap::from([('a', 2), ('b', 1)]));
}

#[test]
fn statistics_survive_a_large_offset() {
    const OFFSET: f64 = 1e9;
    for case in cases() {
        let small = case.items::<u64>();
        let (stats, sum, figures) = everywhere(|sc| {
            let numbers = pipeline!(
                sc.parallelize(&small, partitions = case.partitions)
                    .map(|&n| n as f64 + OFFSET)
                    .cache()
            )?;
            let figures = pipeline!((
                numbers.mean(),
                numbers.variance(),
                numbers.stdev(),
                numbers.sample_variance(),
                numbers.sample_stdev(),
            ))?;
            Ok((pipeline!(numbers.stats())?, pipeline!(numbers.sum())?, figures))
        });
        let (len, total) = (case.len as f64, small.iter().sum::<u64>() as f64);
        let squares: f64 = small.iter().map(|&n| (n as f64 - total / len).powi(2)).sum();
        let over = |divisor: f64| (divisor > 0.0).then(|| squares / divisor);
        let shifted = |n: Option<&u64>| n.map(|&n| n as f64 + OFFSET);
        assert_eq!(
            (stats.count, stats.sum, sum),
            (case.len as u64, total + len * OFFSET, stats.sum)
        );
        assert_eq!(
            (stats.min, stats.max),
            (shifted(small.iter().min()), shifted(small.iter().max()))
        );
        assert_eq!((stats.mean, stats.variance, stats.stdev), (figures.0, figures.1, figures.2));
        assert_close(figures.0.map(|mean| mean - OFFSET), (len > 0.0).then(|| total / len));
        assert_close(figures.1, over(len));
        assert_close(figures.2, over(len).map(f64::sqrt));
        assert_close(figures.3, over(len - 1.0));
        assert_close(figures.4, over(len - 1.0).map(f64::sqrt));
    }
}

#[track_caller]
fn assert_close(actual: Option<f64>, expected: Option<f64>) {
    let is_close = |(a, b): (f64, f64)| (a - b).abs() <= 1e-6 * b.abs().max(1.0);
    let agrees = actual.zip(expected).map_or(actual == expected, is_close);
    assert!(agrees, "{actual:?} is not {expected:?}");
}

#[test]
fn an_exact_sum_fails_only_if_the_total_does_not_fit() {
    for sc in &*CONTEXTS {
        let sum =
            |numbers: &[i128]| pipeline!(sc.parallelize(numbers, partitions = 2).sum::<i128>());
        assert_eq!(sum(&[i128::MAX, i128::MAX, i128::MIN, i128::MIN, 1]).unwrap(), -1);
        assert_eq!(sum(&[i128::MIN + 1, -1]).unwrap(), i128::MIN);
        assert_eq!(sum(&[i128::MAX, 1]).unwrap_err().kind(), ErrorKind::Data);
        assert_eq!(sum(&[i128::MIN, -1]).unwrap_err().kind(), ErrorKind::Data);
        let byte = |numbers: &[i64]| pipeline!(sc.parallelize(numbers).sum::<u8>()).ok();
        assert_eq!(
            [byte(&[300, -45]), byte(&[256]), byte(&[-1]), byte(&[])],
            [Some(255), None, None, Some(0)]
        );
    }
}

#[test]
fn a_histogram_counts_by_the_edges_that_it_gives() {
    // The last step is so small that several edges round to the same float.
    for (step, buckets) in [(0.1, 1), (0.1, 7), (1e304, 10), (f64::EPSILON, 1_000)] {
        for case in cases().filter(|case| case.len > 0) {
            let numbers: Vec<f64> =
                case.items::<u64>().iter().map(|&n| 1.0 + n as f64 * step).collect();
            let (edges, counts) = everywhere(|sc| {
                pipeline!(sc.parallelize(&numbers, partitions = case.partitions).histogram(buckets))
            });
            let (min, max) = (edges[0], edges[counts.len()]);
            assert!(numbers.contains(&min) && numbers.contains(&max) && edges.is_sorted());
            assert_eq!(counts.len(), if min == max { 1 } else { buckets });
            let mut expected = vec![0; counts.len()];
            for number in numbers {
                expected[edges[1..counts.len()].partition_point(|edge| *edge <= number)] += 1;
            }
            assert_same(&counts, &expected);
        }
    }
}

#[test]
fn distinct_items_are_estimated_closely() {
    for distinct in [0, 1, 10, 1_000, 50_000u64] {
        let estimate = everywhere(|sc| {
            pipeline!(
                sc.range(0..2 * distinct, partitions = 3)
                    .map(|n| (n % distinct) << 20)
                    .count_approx_distinct()
            )
        });
        assert!(estimate.abs_diff(distinct) <= distinct / 30, "{estimate} for {distinct}");
    }
}

#[test]
fn an_error_past_the_prefix_is_no_error() {
    for sc in &*CONTEXTS {
        let take =
            |n| pipeline!(sc.range(250..260u32, partitions = 3).try_map(u8::try_from).take(n));
        assert_eq!(take(6).unwrap(), [250, 251, 252, 253, 254, 255]);
        assert_eq!(take(7).unwrap_err().kind(), ErrorKind::Function);
        let beside_a_count = |n| {
            pipeline!({
                let numbers = sc.range(250..260u32, partitions = 3);
                (numbers.try_map(u8::try_from).take(n), numbers.count())
            })
        };
        assert_eq!(beside_a_count(5).unwrap(), (vec![250, 251, 252, 253, 254], 10));
        assert_eq!(beside_a_count(7).unwrap_err().kind(), ErrorKind::Function);
        let numbered = pipeline!(
            sc.range(250..260u32, partitions = 1)
                .try_map(u8::try_from)
                .zip_with_unique_id()
                .first()
        );
        assert_eq!(numbered.unwrap(), Some((250, 0)));
    }
}

#[test]
fn a_failing_visit_fails_the_job() {
    for (sc, end) in CONTEXTS.iter().flat_map(|sc| [(sc, 256u32), (sc, 257)]) {
        let fits = |n: u32| u8::try_from(n).map(drop);
        let kinds = [
            pipeline!(sc.range(0..end).try_foreach(fits)),
            pipeline!(sc.range(0..end).try_foreach_partition(|mut items| items.try_for_each(fits))),
        ];
        let expected = (end > 256).then_some(ErrorKind::Function);
        assert_eq!(kinds.map(|outcome| outcome.err().map(|error| error.kind())), [expected; 2]);
    }
}
