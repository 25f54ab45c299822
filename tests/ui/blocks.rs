//! Blocks and chains of the wrong shape.
#![allow(dead_code)]

use rdd_runtime::{RddContext, pipeline};

fn no_action(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(|n| n + 1)); // error
}

fn operator_after_an_action(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).take(3).map(|n| n + 1)); // error
}

fn no_result(sc: &RddContext) {
    let _ = pipeline!({
        let numbers = sc.range(0..9); // error
    });
}

fn semicolon_after_the_result(sc: &RddContext) {
    let _ = pipeline!({
        sc.range(0..9).count(); // error
    });
}

fn action_in_a_let(sc: &RddContext) {
    let _ = pipeline!({
        let total = sc.range(0..9).sum(); // error
        sc.range(0..9).map(|n| n as f64 / total).collect()
    });
}

fn value_in_a_let(sc: &RddContext) {
    let _ = pipeline!({
        let least = 5; // error
        sc.range(0..9).filter(|n| *n > least).count()
    });
}

fn call_in_a_let(sc: &RddContext) {
    let _ = pipeline!({
        let least = "five".len(); // error
        sc.range(0..9).filter(|n| *n > least).count()
    });
}

fn variable_in_a_let(sc: &RddContext) {
    let five = 5;
    let _ = pipeline!({
        let least = five; // error
        sc.range(0..9).filter(|n| *n > least).count()
    });
}

fn function_in_the_block(sc: &RddContext) {
    let _ = pipeline!({
        use std::cmp::max; // error
        sc.range(0..9).reduce(max)
    });
}

fn no_parentheses(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).map(|n| n + 1).count); // error
}

fn type_in_a_let(sc: &RddContext) {
    let _ = pipeline!({
        let numbers: Vec<i32> = sc.range(0..9); // error
        numbers.count()
    });
}

fn statement(sc: &RddContext) {
    let _ = pipeline!({
        println!("starting"); // error
        sc.range(0..9).count()
    });
}

fn two_actions(sc: &RddContext) {
    let _ = pipeline!({
        let numbers = sc.range(0..9);
        numbers.foreach(drop); // error
        numbers.count()
    });
}

fn chain_in_a_closure(sc: &RddContext) {
    let _ = pipeline!({
        let numbers = sc.range(0..9);
        numbers.map(|n| n as u64 * numbers.count()).sum() // error
    });
}

fn arithmetic_on_results(sc: &RddContext) {
    let _ = pipeline!({
        let numbers = sc.range(0..9);
        numbers.sum() / 2.0 // error
    });
}

fn question_mark_inside(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9).count()?); // error
}

fn misspelt_name(sc: &RddContext) {
    let _ = pipeline!({
        let numbers = sc.range(0..9);
        number.count() // error
    });
}

fn vector_as_a_start(sc: &RddContext) {
    let numbers = vec![1, 2];
    let _ = pipeline!(numbers.map(|n| n + 1).sort_by(|n| *n).collect()); // error
}

fn vector_as_the_other_side(sc: &RddContext) {
    let pairs = vec![(1, 2)];
    let _ = pipeline!(sc.parallelize([(1, 2)]).join(pairs).count()); // error
}

fn unopened_context() {
    let sc = RddContext::new();
    let _ = pipeline!(sc.range(0..9).count()); // error
}

fn unused_name(sc: &RddContext) {
    let _ = pipeline!({
        let numbers = sc.range(0..9);
        let evens = numbers.filter(|n| n % 2 == 0); // warning
        numbers.count()
    });
}

fn half_typed(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize(["a"]).map(|word| word.len()).); // error
}

fn main() {}
