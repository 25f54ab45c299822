//! Operators and options that do not exist, or are given wrongly.
#![allow(dead_code)]

use rdd_runtime::{RddContext, pipeline};

fn typo(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).fliter(|n| *n > 1).count()); // error
}

fn camel_case(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1, 2)]).reduceByKey(|a, b| a + b).collect()); // error
}

fn camel_case_source(sc: &RddContext) {
    let _ = pipeline!(sc.textFile("a.txt").count()); // error
}

fn iterator_action(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).for_each(|n| drop(n))); // error
}

fn iterator_adaptor(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).enumerate().collect()); // error
}

fn nothing_like_it(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).windows(2).collect()); // error
}

fn missing_argument(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).fold(|a, b| a + b)); // error
}

fn extra_argument(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).distinct(4).count()); // error
}

fn sort_by_key_with_a_function(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).sort_by_key(|n| *n).collect()); // error
}

fn comparison_for_a_key(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).sort_by(|a, b| a.cmp(b)).collect()); // error
}

fn pair_as_two_parameters(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1, 2)]).map(|key, value| key + value).sum()); // error
}

fn value_for_a_function(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(1).count()); // error
}

fn unknown_option(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).distinct(partition = 4).count()); // error
}

fn option_of_another_operator(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(|n| n + 1, partitions = 4).count()); // error
}

fn repeated_option(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).distinct(partitions = 4, partitions = 5).count()); // error
}

fn conflicting_options(sc: &RddContext) {
    let hash = rdd_runtime::HashPartitioner::new(2);
    let _ = pipeline!(sc.parallelize([(1, 2)]).group_by_key(partitions = 4, partitioner = hash).count()); // error
}

fn shuffle_at_run_time(sc: &RddContext) {
    let spread = true;
    let _ = pipeline!(sc.range(0..9).coalesce(2, shuffle = spread).count()); // error
}

fn needless_type(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).count::<usize>()); // error
}

fn typo_in_the_other_side(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1, 2)]).join(sc.parallelize([(1, 2)]).mapValues(|n| n + 1)).count()); // error
}

fn main() {}
