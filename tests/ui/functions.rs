//! Functions that do not fit their operator.
#![allow(dead_code)]

use rdd_runtime::{RddContext, pipeline};

fn wrong_parameter(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).map(|word: &str| word.len()).collect()); // error
}

fn wrong_pattern(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).map(|(a, b)| a + b).collect()); // error
}

fn filter_takes_a_reference(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).filter(|n: u8| n > 1).count()); // error
}

fn wrong_named_function(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).map(str::len).collect()); // error
}

fn wrong_parameter_of_flat_map(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).flat_map(|word: &str| word.chars()).collect()); // error
}

fn wrong_parameter_of_a_merge(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1u8, 2u8)]).reduce_by_key(|a: u64, b| a + b).collect()); // error
}

fn wrong_parameter_of_a_key(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).sort_by(|n: u8| n).collect()); // error
}

fn filter_gives_a_number(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).filter(|n| n % 2).count()); // error
}

fn merge_gives_another_type(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([(1u8, 2u8)]).reduce_by_key(|a, b| u64::from(a + b)).collect()); // error
}

fn reduce_gives_another_type(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).reduce(|a, b| a > b)); // error
}

fn zero_of_another_type(sc: &RddContext) {
    let zero = 0.0;
    let _ = pipeline!(sc.range(0..9u8).fold(zero, |a, b| a + b)); // error
}

fn flat_map_gives_one_item(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).flat_map(|n| n + 1).collect()); // error
}

fn try_map_gives_an_option(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).try_map(|n| n.checked_add(1)).collect()); // error
}

fn error_that_is_no_error(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).try_map(|n| if n > 1 { Ok(n) } else { Err(n) }).collect()); // error
}

fn unknown_method(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).map(|n| n.shout()).sort_by(|n| *n).collect()); // error
}

fn mistake_in_a_move_closure(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).map(move |n| n.shout()).collect()); // error
}

fn mistake_after_a_union(sc: &RddContext) {
    let _ = pipeline!(sc.range(0..9u8).union(sc.range(0..9u8)).map(|n| n.shout()).collect()); // error
}

fn map_borrows_its_item(sc: &RddContext) {
    let _ = pipeline!(sc.parallelize([String::new()]).map(|line| line.trim()).collect()); // error
}

fn mutates_after_another_function(sc: &RddContext) {
    let mut total = 0;
    let _ = pipeline!(sc.range(0..9u8).map(|n| n + 1).foreach(|n| total += n)); // error
}

fn mutates_a_capture(sc: &RddContext) {
    let mut total = 0;
    let _ = pipeline!(sc.range(0..9u8).foreach(|n| total += n)); // error
}

fn mutates_in_a_map(sc: &RddContext) {
    let mut seen = Vec::new();
    let _ = pipeline!(sc.range(0..9u8).map(|n| seen.push(n)).count()); // error
}

fn mutates_in_a_flat_map(sc: &RddContext) {
    let mut seen = Vec::new();
    let _ = pipeline!(sc.range(0..9u8).flat_map(|n| [seen.push(n)]).count()); // error
}

fn mutates_in_a_move_closure(sc: &RddContext) {
    let mut total = 0;
    let _ = pipeline!(sc.range(0..9u8).map(move |n| std::mem::replace(&mut total, n)).count()); // error
}

fn mutates_in_a_merge(sc: &RddContext) {
    let mut seen = Vec::new();
    let _ = pipeline!(sc.range(0..9u8).reduce(|a, b| (seen.push(a), b).1)); // error
}

fn moves_a_capture_out(sc: &RddContext) {
    let name = String::new();
    let _ = pipeline!(sc.range(0..9u8).map(|n| (name, n)).count()); // error
}

fn captures_a_cell(sc: &RddContext) {
    let total = std::cell::Cell::new(0);
    let _ = pipeline!(sc.range(0..9u8).foreach(|n| total.set(n))); // error
}

fn captures_an_rc_in_a_merge(sc: &RddContext) {
    let most = std::rc::Rc::new(1);
    let _ = pipeline!(sc.parallelize([(1u8, 2u8)]).reduce_by_key(|a, b| (a + b).min(*most)).collect()); // error
}

fn main() {}
