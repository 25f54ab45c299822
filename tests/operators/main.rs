//! Every in-memory operator against a plain sequential model, on seeded inputs.
//!
//! These tests share no state and run one pipeline at a time, so they also run on a cluster.

#[path = "../common/mod.rs"]
mod common;

mod actions;
mod arguments;
mod inputs;
mod joins;
mod keyed;
mod model;
mod narrow;
mod partitions;
mod sampling;
mod sorting;
mod tiers;

use std::fmt::Debug;
use std::sync::LazyLock;

use rdd_runtime::{Error, RddContext};

static CONTEXTS: LazyLock<Vec<RddContext>> = LazyLock::new(common::contexts);

/// The result that every context gives. They must agree on its order too.
#[track_caller]
fn everywhere<T: PartialEq>(run: impl Fn(&RddContext) -> Result<T, Error>) -> T {
    let first = run(&CONTEXTS[0]).unwrap();
    for sc in &CONTEXTS[1..] {
        assert!(run(sc).unwrap() == first, "{sc:?} and {:?} disagree", CONTEXTS[0]);
    }
    first
}

/// As `assert_eq!`, but it shows only the first difference of two long lists.
#[track_caller]
fn assert_same<T: PartialEq + Debug>(actual: &[T], expected: &[T]) {
    if let Some(at) = actual.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("item {at} is {:.200?}, not {:.200?}", actual[at], expected[at]);
    }
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
}

#[track_caller]
fn assert_same_items<T: Ord + Debug>(
    actual: impl IntoIterator<Item = T>,
    expected: impl IntoIterator<Item = T>,
) {
    assert_same(&model::sorted(actual), &model::sorted(expected));
}
