//! The expansion minds its own names, and raises no lint.
#![deny(warnings, unused, unused_qualifications, unused_results, trivial_casts, rust_2018_idioms)]
#![deny(clippy::pedantic, clippy::nursery, clippy::shadow_unrelated, clippy::unwrap_used)]

use rdd_runtime::{Error, HashPartitioner, explain, pipeline};

use crate::context;

#[test]
fn every_kind_of_operator_is_clean_under_strict_lints() -> Result<(), Error> {
    let (sc, limit, width) = (context(), 3, 2);
    let results = pipeline!({
        let numbers = sc.range(0..6u32, partitions = width).map(move |n| n + limit).sample(1.0);
        let words =
            sc.parallelize(&["1 2"]).flat_map(|line| line.split(' ')).try_map(str::parse::<u32>);
        let pairs = numbers.union(words).key_by(|n| n % 2).flat_map_values(|limit| [limit]);
        let sums = pairs.filter(|pair| pair.1 != limit).reduce_by_key(|a, b| a + b);
        (
            sums.partition_by(HashPartitioner::new(width)).join(pairs).count(),
            numbers.zip_with_index().map_partitions(Iterator::last).coalesce(1).first(),
            numbers.sort_by(|n| *n, ascending = limit > 5).take(width),
            numbers.sum::<u32>(),
            pairs.lookup(1),
            words.try_foreach(|n| u8::try_from(n).map(drop)),
        )
    })?;
    assert_eq!(results, (8, Some((5, 2)), vec![8, 7], 33, vec![3, 5, 7, 1], ()));
    assert_eq!(explain!(sc.range(0..limit).map(move |n| n + limit).count()).stages(), 1);
    Ok(())
}

#[test]
fn users_may_have_the_names_that_the_expansion_has() -> Result<(), Error> {
    const fn key(n: i32) -> i32 {
        n
    }
    let sc = context();
    let [item, items, job, stage, task, value, result, argument_1, range_1, expanded] = [1; 10];
    let sum = pipeline!(
        sc.range(0..argument_1 + range_1)
            .map(|n| (n, n + item + items + job + stage))
            .map_values(|n| key(n) + task + value)
            .flat_map(|(_, result)| [result + expanded])
            .map(|n| n + result)
            .sum::<i32>()
    )?;
    assert_eq!(sum, 17);
    Ok(())
}

macro_rules! total {
    ($sc:expr, $range:expr, $function:expr, $name:ident, $($operator:ident($($argument:tt)*)).*) => {{
        let n = 100;
        pipeline!({
            let $name = $sc.range($range).flat_map($function).map(|x| x + n);
            $name$(.$operator($($argument)*))*.sum::<i32>()
        })
    }};
}

macro_rules! count {
    ($chain:expr) => {
        pipeline!($chain.count())
    };
}

#[test]
fn a_pipeline_inside_macro_rules() -> Result<(), Error> {
    let (sc, n) = (context(), 1);
    let total = total!(&sc, 1..=n + 1, |n| 0..n, numbers, distinct(partitions = 2).map(|x| x + n))?;
    assert_eq!((total, count!(sc.range(0..4).filter(|x| x % 2 == n))?), (203, 2));
    Ok(())
}

#[no_implicit_prelude]
#[expect(dead_code, reason = "they are only there to be in the way")]
mod without_a_prelude {
    struct Ok;
    struct Err;
    struct Some;
    struct None;
    mod core {}
    mod rdd_runtime {}

    #[::core::prelude::v1::test]
    fn the_expansion_needs_no_name_in_scope() {
        let (sc, n) = (crate::context(), 2);
        let results = ::rdd_runtime::pipeline!({
            let numbers = sc.parallelize(["1", "2"], partitions = n).try_map(str::parse::<u8>);
            (numbers.filter_map(|x| x.checked_sub(2)).take(n), numbers.distinct().sum())
        });
        ::core::assert_eq!(results.ok(), ::core::option::Option::Some((::std::vec![0], 3.0)));
    }
}
