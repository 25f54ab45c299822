//! Pipelines whose results were recorded from Apache Spark. `README.md` here describes the cases.

#[path = "../common/mod.rs"]
mod common;

use rdd_runtime::{Error, ErrorKind, HashPartitioner, Partitioner, RddContext, pipeline};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(PartialEq)]
struct Modulo(usize);

impl Partitioner<i64> for Modulo {
    fn num_partitions(&self) -> usize {
        self.0
    }

    fn partition(&self, key: &i64) -> usize {
        key.rem_euclid(self.0 as i64) as usize
    }
}

fn check<T: Serialize>(case: &str, run: impl Fn(&RddContext) -> Result<T, Error>) {
    for sc in common::contexts() {
        compare(case, &sc, run(&sc).map(|result| json!(result)));
    }
}

fn compare(case: &str, sc: &RddContext, outcome: Result<Value, Error>) {
    let case: Value = serde_json::from_str(case).unwrap();
    if case["expected_error"] == true {
        assert_ne!(outcome.expect_err("Spark fails here").kind(), ErrorKind::Panic);
        return;
    }
    let (actual, expected) = (outcome.unwrap(), &case["expected"]);
    // Comparing as text tells 1 from 1.0, and 0.0 from -0.0.
    let agrees = match case["compare"].as_str().unwrap() {
        "exact" => format!("{actual}") == format!("{expected}"),
        "approx" => is_close(&actual, expected),
        "unordered" | "map" => multiset(&actual) == multiset(expected),
        "unordered_within" => {
            list(&actual).iter().map(multiset).eq(list(expected).iter().map(multiset))
        }
        other => panic!("no comparison `{other}`"),
    };
    assert!(agrees, "on {sc:?}\n  got {actual}\nSpark {expected}");
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

fn multiset(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut items: Vec<String> = items.iter().map(Value::to_string).collect();
    items.sort();
    items
}

fn is_close(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b))
        }
        _ => match (actual.as_f64(), expected.as_f64()) {
            (Some(a), Some(b)) => (a - b).abs() <= 1e-9 * b.abs(),
            _ => actual == expected,
        },
    }
}

#[allow(clippy::all, reason = "the cases are written to match their Scala")]
mod cases {
    use super::*;

    include!(concat!(env!("OUT_DIR"), "/spark_cases.rs"));
}
