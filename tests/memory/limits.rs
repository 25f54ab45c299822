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
    let outcomes = [
        pipeline!(pairs.glom().count()),
        pipeline!(pairs.map_partitions(|pairs| pairs).count()),
        pipeline!(pairs.zip(pairs).count()),
    ];
    for error in outcomes.map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::Memory);
        assert!(error.to_string().contains("`partitions`"), "{error}");
    }
    assert_eq!(pipeline!(pairs.repartition(4).glom().count()).unwrap(), 4);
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
