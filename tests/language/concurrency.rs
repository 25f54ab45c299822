//! Pipelines inside and beside each other, and what runs in parallel.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use rdd_runtime::{RddContext, pipeline};

use crate::common::contexts;
use crate::{Counter, context};

fn distinct_remainders(sc: &RddContext, divisor: u64) -> u64 {
    pipeline!(sc.range(0..500, partitions = 6).map(|n| n % divisor).distinct().count()).unwrap()
}

#[test]
fn a_closure_runs_a_pipeline_while_it_holds_a_lock_or_fills_a_cell() {
    for sc in contexts() {
        let (lock, cell) = (Mutex::new(()), OnceLock::new());
        let sum = pipeline!(
            sc.range(1..=12u64, partitions = 12)
                .map(|n| n * cell.get_or_init(|| distinct_remainders(&sc, 2)))
                .map(|n| lock.lock().map(|_held| distinct_remainders(&sc, n)).unwrap())
                .reduce(|a, b| distinct_remainders(&sc, a + b))
        );
        assert_eq!(sum.unwrap(), Some(156));
    }
}

#[test]
fn an_inner_pipeline_stays_on_the_calling_thread_and_fails_alone() {
    let sc = context();
    let inner = |outer| {
        let is_here = pipeline!(
            sc.range(0..64, partitions = 64).filter(|_| thread::current().id() != outer).is_empty()
        );
        is_here.unwrap() && pipeline!(sc.range(0..1).try_foreach(|_| Err("no"))).is_err()
    };
    assert_eq!(
        pipeline!(sc.range(0..8).filter(|_| inner(thread::current().id())).count()).unwrap(),
        8
    );
}

#[test]
fn threads_share_a_context_and_one_failure_spares_the_others() {
    for sc in contexts() {
        thread::scope(|scope| {
            scope.spawn(|| {
                for _ in 0..20 {
                    assert!(
                        pipeline!(sc.range(0..999).try_map(u8::try_from).distinct().count())
                            .is_err()
                    );
                }
            });
            for first in [1, 100, 200] {
                let sc = sc.clone();
                scope.spawn(move || {
                    (first..first + 20).for_each(|n| assert_eq!(distinct_remainders(&sc, n), n))
                });
            }
        });
    }
}

#[test]
fn what_comes_before_coalesce_still_runs_in_parallel() {
    let (sc, arrivals, arrived) = (context(), Mutex::new(0), Condvar::new());
    let meet_another_task = |_: &i32| {
        let mut arrivals = arrivals.lock().unwrap();
        *arrivals += 1;
        arrived.notify_all();
        let wait =
            arrived.wait_timeout_while(arrivals, Duration::from_secs(60), |count| *count < 2);
        assert!(!wait.unwrap().1.timed_out(), "no second task came");
    };
    let parts = pipeline!(
        sc.range(0..8, partitions = 8).inspect(meet_another_task).coalesce(1).glom().collect()
    );
    assert_eq!(parts.unwrap(), [Vec::from_iter(0..8)]);
}

/// The other task has more items than it could ever finish.
#[test]
fn a_panic_stops_the_other_tasks_and_says_where_it_was() {
    const HALF: u64 = 1 << 60;
    let (sc, has_started) = (context(), AtomicBool::new(false));
    let fail_once_both_run = |n: u64| {
        has_started.fetch_or(n < HALF, SeqCst);
        while n == HALF && !has_started.load(SeqCst) {
            thread::yield_now();
        }
        assert!(n != HALF, "item {}", n / HALF);
        n % 2
    };
    let line = line!() + 1;
    let error = pipeline!(sc.range(0..2 * HALF, partitions = 2).map(fail_once_both_run).max());
    let expected =
        format!("pipeline at {}:{line}, stage 1, partition 1: panicked: item 1", file!());
    assert_eq!(error.unwrap_err().to_string(), expected);
    assert_eq!(distinct_remainders(&sc, 3), 3);
}

#[test]
fn a_sort_samples_without_running_its_stage_again() {
    for sc in contexts() {
        let calls = Counter::default();
        let sorted = pipeline!(
            sc.range(0..5_000i32)
                .inspect(|_| calls.add())
                .sort_by(|n| -n, partitions = 4)
                .collect()
        );
        assert_eq!((sorted.unwrap()[0], calls.take()), (4_999, 5_000));
    }
}

#[test]
fn a_failure_stops_a_flat_map_that_never_ends() {
    let sc = rdd_runtime::RddContext::builder().threads(2).build().unwrap();
    let both_begun = std::sync::Barrier::new(2);
    let outcome = pipeline!(
        sc.range(0..2u64, partitions = 2)
            .inspect(|_| _ = both_begun.wait())
            .try_flat_map(|n| if n == 0 { Ok(std::iter::repeat(())) } else { Err("gave up") })
            .collect()
    );
    assert!(outcome.unwrap_err().to_string().contains("gave up"));
}

#[test]
fn a_running_task_stops_once_earlier_ones_have_taken_enough() {
    const SPLIT: u32 = 1 << 16;
    let (sc, needless) = (crate::context(), crate::Counter::default());
    let is_wanted = |&n: &u32| {
        if n > 2 * SPLIT {
            needless.add();
            std::thread::sleep(std::time::Duration::from_micros(100));
        }
        n == 2 * SPLIT - 1
    };
    let first = pipeline!(sc.range(0..16 * SPLIT, partitions = 1).filter(is_wanted).first());
    assert_eq!(first.unwrap(), Some(2 * SPLIT - 1));
    assert!(needless.take() < SPLIT as usize - 1);
}
