//! A bad argument is an error that names it, and the context goes on working.

use std::fmt::Debug;

use rdd_runtime::{Error, ErrorKind, HashPartitioner, Partitioner, pipeline};

use crate::CONTEXTS;

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{:?}: {error}",
        error.kind()
    );
}

#[test]
fn a_partition_count_of_zero_or_past_the_limit() {
    for (sc, n) in CONTEXTS.iter().flat_map(|sc| [(sc, 0), (sc, usize::MAX)]) {
        let pairs = pipeline!(sc.parallelize([(1u64, 1u64)]).cache()).unwrap();
        let outcomes = [
            pipeline!(sc.range(0..1, partitions = n).count()),
            pipeline!(sc.parallelize([1], partitions = n).count()),
            pipeline!(pairs.repartition(n).count()),
            pipeline!(pairs.sort_by_key(partitions = n).count()),
            pipeline!(pairs.distinct(partitions = n).count()),
            pipeline!(pairs.group_by_key(partitions = n).count()),
            pipeline!(pairs.subtract_by_key(pairs, partitions = n).count()),
            pipeline!(pairs.partition_by(HashPartitioner::new(n)).count()),
            pipeline!(pairs.coalesce(0).count()),
        ];
        outcomes
            .into_iter()
            .for_each(|each| assert_refused(each, ErrorKind::Argument, "partitions"));
        assert_eq!(pipeline!(pairs.coalesce(usize::MAX).count()).unwrap(), 1);
    }
}

#[derive(PartialEq)]
struct Stray(usize);

impl Partitioner<u64> for Stray {
    fn num_partitions(&self) -> usize {
        2
    }

    fn partition(&self, key: &u64) -> usize {
        if *key == 70 { self.0 } else { 0 }
    }
}

#[test]
fn a_partitioner_that_gives_too_much() {
    for (sc, stray) in CONTEXTS.iter().flat_map(|sc| [(sc, 2), (sc, usize::MAX)]) {
        let pairs = pipeline!(sc.range(0..100u64).map(|n| (n, n)).cache()).unwrap();
        let words = format!("the partitioner gave partition {stray}");
        let outcomes = [
            pipeline!(pairs.partition_by(Stray(stray)).count()),
            pipeline!(pairs.reduce_by_key(u64::min, partitioner = Stray(stray)).count()),
            pipeline!(pairs.join(pairs, partitioner = Stray(stray)).count()),
        ];
        outcomes.into_iter().for_each(|each| assert_refused(each, ErrorKind::Argument, &words));
    }
}

#[test]
fn a_fraction_that_is_no_chance() {
    for sc in &*CONTEXTS {
        let by_key = |fraction| {
            pipeline!(sc.parallelize([(1, 1), (2, 2)]).sample_by_key([(1, fraction)]).count())
        };
        for fraction in [f64::NAN, -0.1, 1.1, f64::INFINITY] {
            let sample = pipeline!(sc.range(0..0).sample(fraction).count());
            assert_refused(sample, ErrorKind::Argument, "`fraction`");
            assert_refused(by_key(fraction), ErrorKind::Argument, "`fraction`");
        }
        assert_refused(by_key(0.5), ErrorKind::Argument, "a key that `fractions` does not have");
    }
}

#[test]
fn sides_that_do_not_zip() {
    for sc in &*CONTEXTS {
        let zip = |len, partitions| {
            pipeline!(
                sc.range(0..6, partitions = 2)
                    .zip(sc.range(0..len, partitions = partitions))
                    .count()
            )
        };
        assert_refused(zip(6, 3), ErrorKind::Argument, "cannot zip 2 partitions with 3");
        assert_refused(zip(5, 2), ErrorKind::Data, "3 items with one of 2");
        assert_refused(zip(7, 2), ErrorKind::Data, "3 items with one of 4");
    }
}

#[test]
fn a_histogram_with_no_buckets_or_no_range() {
    for sc in &*CONTEXTS {
        let histogram =
            |numbers: &[f64], buckets| pipeline!(sc.parallelize(numbers).histogram(buckets));
        assert_refused(histogram(&[1.0], 0), ErrorKind::Argument, "`buckets`");
        assert_refused(histogram(&[1.0], usize::MAX), ErrorKind::Argument, "`buckets`");
        for numbers in [&[][..], &[1.0, f64::NAN], &[1.0, f64::INFINITY]] {
            assert_refused(histogram(numbers, 2), ErrorKind::Data, "`histogram` needs");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_command_that_fails_or_does_not_exist() {
    for sc in &*CONTEXTS {
        let pipe =
            |item: &str, words: &[&str]| pipeline!(sc.parallelize([item]).pipe(words).count());
        assert_refused(pipe("a", &["false"]), ErrorKind::Io, "the command `false`");
        assert_refused(
            pipe("a", &["echo a; echo b"]),
            ErrorKind::Io,
            "cannot start `echo a; echo b`",
        );
        assert_refused(pipe("a", &[]), ErrorKind::Argument, "no command");
        assert_refused(pipe("a\nb", &["cat"]), ErrorKind::Data, "line break");
    }
}
