//! Items that an operator cannot take.
#![allow(dead_code)]

use rdd_runtime::{RddContext, pipeline};
use serde::{Deserialize, Serialize};

struct Bare(i32);

#[derive(Clone, Serialize, Deserialize)]
struct Unordered(i32);

#[derive(Clone)]
struct Word<'a>(&'a str);

#[derive(Clone, Serialize, Deserialize)]
struct Derived<'a>(&'a str);

fn keyed_on_numbers(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).reduce_by_key(|a, b| a + b).collect()); // error
}

fn keyed_on_triples(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1, 2, 3)]).map_values(|n| n + 1).collect()); // error
}

fn join_on_numbers(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1, 2)]).join(sc.range(0..9)).collect()); // error
}

fn sort_by_key_on_numbers(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).sort_by_key().collect()); // error
}

fn different_keys(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1u32, 1)]).join(sc.parallelize([("a", 1)])).collect()); // error
}

fn different_items_in_a_union(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).union(sc.parallelize(["a"])).collect()); // error
}

fn different_items_in_a_difference(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).subtract(sc.range(0..9u16)).collect()); // error
}

fn borrowed_side_of_a_union(sc: &RddContext) {
    let words = vec![String::new()];
    let _ = pipeline!(sc.parallelize(&words).union(sc.parallelize([String::new()])).count()); // error
}

fn float_key(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(0.5f64, 1)]).reduce_by_key(|a, b| a + b).collect_as_map()); // error
}

fn unhashable_group_key(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(|n| (Unordered(n), n)).group_by_key().count()); // error
}

fn unhashable_item(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(Unordered).distinct().collect()); // error
}

fn unhashable_join_key(sc: &RddContext) {
    let _ = pipeline!({
        let pairs = sc.range(0..9).map(|n| (Unordered(n), n));
        pairs.join(pairs).count() // error
    });
}

fn unordered_item(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(Unordered).max()); // error
}

fn unordered_key(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).sort_by(|n| Unordered(*n)).collect()); // error
}

fn bare_result(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(Bare).collect()); // error
}

fn bare_in_a_shuffle(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(|n| (n, Bare(n))).group_by_key().count()); // error
}

fn bare_in_a_reduction(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(|n| (n, Bare(n))).reduce_by_key(|a, _| a).collect()); // error
}

fn bare_in_a_join(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(|n| (n, Bare(n))).join(sc.parallelize([(1, 2)])).count()); // error
}

fn bare_in_a_sort(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(Bare).sort_by(|bare| bare.0).map(|bare| bare.0).collect()); // error
}

fn bare_zero(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1, 2)]).aggregate_by_key(Bare(0), |a, _| a, |a, _| a).count()); // error
}

fn bare_input(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([Bare(1)]).count()); // error
}

fn bare_used_twice(sc: &RddContext) {
    let _ = pipeline!({
        let items = sc.range(0..9).map(Bare);
        (items.map(|bare| bare.0).sum(), items.map(|bare| bare.0).max()) // error
    });
}

fn borrowing_struct(sc: &RddContext) {
    let words = vec![String::new()];
    let _ = pipeline!(sc.parallelize(&words).map(|word| Word(word)).collect()); // error
}

fn borrowing_struct_with_derives(sc: &RddContext) {
    let words = vec![String::new()];
    let _ = pipeline!(sc.parallelize(&words).map(|word| Derived(word)).collect()); // error
}

fn sum_of_text(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize(["1"]).sum()); // error
}

fn mean_of_pairs(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1, 2)]).mean()); // error
}

fn cloned_values(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).cloned().collect()); // error
}

fn iterator_as_input(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize(0..9).map(|n| n + 1).collect()); // error
}

fn range_without_a_start(sc: &RddContext) {
    let _ = pipeline!(sc.range(9).map(|n| n + 1).collect()); // error
}

fn partitioner_of_other_keys(sc: &RddContext) {
    let ranges = rdd_runtime::RangePartitioner::from_bounds(vec![1u8]);
    let _ = pipeline!(sc.parallelize([("a", 1)]).partition_by(ranges).count()); // error
}

fn count_as_a_partitioner(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1, 2)]).partition_by(4).count()); // error
}

fn shell_string(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).pipe("grep 1").count()); // error
}

fn signed_count(sc: &RddContext) {
    let n = 3i32;
    let _ = pipeline!(sc.range(0..9).take(n)); // error
}

fn signed_partitions(sc: &RddContext) {
    let n = 3i32;
    let _ = pipeline!(sc.range(0..9).distinct(partitions = n).count()); // error
}

fn main() {}
