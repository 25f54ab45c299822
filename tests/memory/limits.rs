//! What must be held whole is refused past the limit, and everything else copes.

use rdd_runtime::{ErrorKind, Rdd, RddContext, pipeline};

use crate::tight;

const ROWS: u64 = 800;

/// 50 MiB under one key, in one partition. That is more than a task may hold under any limit.
fn one_heavy_key(sc: &RddContext) -> Rdd<(u8, String)> {
    pipeline!(
        sc.range(0..ROWS, partitions = 1).map(|n| (7, format!("{n:04}").repeat(16 << 10))).cache()
    )
    .unwrap()
}

#[test]
fn a_group_past_the_limit_is_an_error_that_suggests_what_copes() {
    let sc = tight();
    let pairs = one_heavy_key(&sc);
    for error in [pipeline!(pairs.group_by_key().count()), pipeline!(pairs.cogroup(pairs).count())]
    {
        let error = error.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Memory);
        assert!(error.to_string().contains("`reduce_by_key`, `join` and `sort_by`"), "{error}");
    }

    let place = |text: String| text[..4].parse::<u64>().unwrap();
    let (joined, sorted, greatest) = pipeline!((
        sc.parallelize([(7u8, ())]).join(pairs).map(|(_, ((), text))| place(text)).collect(),
        pairs.sort_by_key().values().map(place).collect(),
        pairs.reduce_by_key(String::max).values().map(place).collect(),
    ))
    .unwrap();
    let in_order = Vec::from_iter(0..ROWS);
    assert_eq!((&joined, &sorted, greatest), (&in_order, &in_order, vec![ROWS - 1]));
}

#[test]
fn a_whole_partition_past_the_limit_is_an_error_that_names_partitions() {
    let pairs = one_heavy_key(&tight());
    let error = pipeline!(pairs.glom().count()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Memory);
    assert!(error.to_string().contains("`partitions`"), "{error}");
    assert_eq!(pipeline!(pairs.repartition(4).glom().count()).unwrap(), 4);
}

#[test]
fn a_partition_past_the_limit_streams_to_functions_and_commands() {
    let pairs = one_heavy_key(&tight());
    let counts = [
        pipeline!(pairs.map_partitions(|pairs| pairs).count()),
        pipeline!(pairs.zip(pairs).filter(|(a, b)| a == b).count()),
        pipeline!(pairs.zip_partitions(pairs, |a, b| a.zip(b)).count()),
        pipeline!(pairs.values().pipe(["cat"]).count()),
    ];
    assert_eq!(counts.map(Result::unwrap), [ROWS; 4]);
}

#[test]
fn asking_for_all_the_items_reserves_no_room_for_them() {
    let sc = RddContext::builder().threads(1).build().unwrap();
    let usage = crate::counting::measure(|| {
        let all = pipeline!({
            let numbers = sc.range(0..3u8);
            (numbers.take(usize::MAX), numbers.top(usize::MAX), numbers.take_sample(usize::MAX))
        });
        assert_eq!(all.map(|all| [all.0.len(), all.1.len(), all.2.len()]).unwrap(), [3; 3]);
    });
    assert!(usage.peak_bytes < 64 << 10, "{usage:?}");
}

fn peak_mib(job: impl FnOnce(&RddContext)) -> isize {
    let sc = RddContext::builder().threads(1).build().unwrap();
    crate::counting::measure(|| job(&sc)).peak_bytes >> 20
}

#[test]
fn actions_that_keep_a_few_items_do_not_keep_as_many_for_each_partition() {
    let peak = peak_mib(|sc| {
        let (least, sample, distinct) = pipeline!({
            let numbers = sc.range(0..500_000u64, partitions = 500);
            let least = numbers.sort_by(|n| n % 1000);
            (least.take(1000), numbers.take_sample(1000), numbers.count_approx_distinct())
        })
        .unwrap();
        assert!(least.into_iter().eq((0..2).flat_map(|n| (n..500_000).step_by(1000))));
        assert_eq!(sample.len(), 1000);
        assert!(distinct.abs_diff(500_000) < 25_000);
    });
    assert!(peak < 2, "{peak} MiB");
}

#[test]
fn heavy_results_of_light_values_are_not_all_held_at_once() {
    let peak = peak_mib(|sc| {
        let count = pipeline!({
            let pairs = sc.range(0..12_000u32, partitions = 1).map(|n| (n % 4000, 1u8));
            let add = pairs.aggregate_by_key(" ".repeat(1 << 16), |s, _| s + "x", |a, b| a + &b);
            add.filter(|(_, text)| text.ends_with(" xxx")).count()
        });
        assert_eq!(count.unwrap(), 4000);
    });
    assert!(peak < 160, "{peak} MiB");
}
