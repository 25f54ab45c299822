//! A function that takes a partition gets its items as they are made, and never a part for the whole.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rdd_runtime::{ErrorKind, RddContext, pipeline};

fn context() -> RddContext {
    RddContext::builder().threads(2).build().unwrap()
}

fn below_5000(n: u64) -> Result<u64, String> {
    if n < 5000 { Ok(n) } else { Err(format!("{n} is too large")) }
}

#[test]
fn a_partition_may_be_endless() {
    let sc = context();
    let heads = pipeline!(
        sc.range(0..2u64, partitions = 2)
            .flat_map(|n| 10 * n..)
            .map_partitions(|all| all.skip(1))
            .map_partitions(|all| all.take(2))
            .collect()
    );
    assert_eq!(heads.unwrap(), [1, 2, 11, 12]);
    let first = pipeline!({
        let endless = sc.range(0..1u64).flat_map(|n| n..);
        endless.zip(sc.range(5..6u64).flat_map(|n| n..)).take(2)
    });
    assert_eq!(first.unwrap(), [(0, 5), (1, 6)]);
}

#[test]
fn a_failure_before_the_function_ends_it_after_the_last_good_item() {
    let (sc, seen, finished) = (context(), AtomicU64::new(0), AtomicU64::new(0));
    let outcome = pipeline!(
        sc.range(0..6000u64, partitions = 1).try_map(below_5000).foreach_partition(|all| {
            all.for_each(|_| _ = seen.fetch_add(1, Relaxed));
            finished.fetch_add(1, Relaxed);
        })
    );
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Function && error.to_string().ends_with("5000 is too large")
    );
    assert_eq!((seen.into_inner(), finished.into_inner()), (5000, 0));
}

#[test]
fn a_function_cannot_hide_a_failure_that_it_met() {
    let sc = context();
    let outcome = pipeline!(
        sc.range(0..6000u64, partitions = 1)
            .try_map(below_5000)
            .map_partitions(|all| catch_unwind(AssertUnwindSafe(|| all.count())).ok())
            .count()
    );
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Function);
}

#[test]
fn a_failure_in_items_that_the_function_leaves_is_none() {
    let sc = context();
    let outcome = pipeline!(
        sc.range(0..6000u64, partitions = 1)
            .try_map(below_5000)
            .map_partitions(|all| all.take(5000))
            .count()
    );
    assert_eq!(outcome.unwrap(), 5000);
}

#[test]
fn every_item_is_dropped_however_the_function_ends() {
    let (sc, token) = (context(), Arc::new(()));
    for (taken, panics) in [(0, false), (1, false), (100, false), (100, true), (5000, false)] {
        let outcome = pipeline!({
            let left = sc.range(0..3000, partitions = 2).map(|_| Arc::clone(&token));
            let right = sc.range(0..2000, partitions = 2).map(|_| Arc::clone(&token));
            left.zip_partitions(right, |left, right| {
                left.zip(right)
                    .take(taken)
                    .enumerate()
                    .inspect(|(at, _)| assert!(!panics || *at < 50))
            })
            .count()
        });
        assert_eq!(outcome.ok(), (!panics).then_some(2 * taken.min(1000) as u64));
        assert_eq!(Arc::strong_count(&token), 1);
    }
}

#[test]
fn a_closure_before_the_function_may_run_a_pipeline_of_its_own() {
    let sc = context();
    let total =
        |n: u64| pipeline!(sc.range(0..n).map_partitions(|all| [all.sum::<u64>()]).sum::<u64>());
    let outcome = pipeline!(sc.range(0..5u64).try_map(total).map_partitions(|all| all).collect());
    assert_eq!(outcome.unwrap(), [0, 0, 1, 3, 6]);
}

#[cfg(unix)]
#[test]
fn a_command_never_sees_the_end_of_input_that_failed() {
    let (sc, folder) = (context(), tempfile::tempdir().unwrap());
    let mark = folder.path().join("finished");
    let script = "while read line; do :; done; : > \"$0\"";
    for (words, end) in
        [(&["sh", "-c", script, mark.to_str().unwrap()][..], 6000), (&["true"], 5001)]
    {
        let outcome =
            pipeline!(sc.range(0..end, partitions = 1).try_map(below_5000).pipe(words).count());
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Function);
    }
    assert!(!mark.exists());
}

#[cfg(unix)]
#[test]
fn a_command_s_lines_come_whole_whatever_their_length_and_ending() {
    let (sc, long) = (context(), "é".repeat(100_000));
    let lines = ["a", "", &long, "b"];
    assert_eq!(pipeline!(sc.parallelize(lines).pipe(["cat"]).collect()).unwrap(), lines);
    let printed = |text| pipeline!(sc.range(0..1).pipe(["printf", text]).collect());
    assert_eq!(printed("a\\r\\n\\nb").unwrap(), ["a", "", "b"]);
    assert!(printed("\\377").unwrap_err().to_string().contains("utf-8"));
    assert_eq!(pipeline!(sc.range(0..1).pipe(["yes"]).take(2)).unwrap(), ["y", "y"]);
}
