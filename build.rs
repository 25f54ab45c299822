//! Turns each line of `tests/spark/cases.jsonl` into a test, since a pipeline must be compiled.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const CASES: &str = "tests/spark/cases.jsonl";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CASES}");
    let mut tests = String::new();
    for line in fs::read_to_string(CASES)?.lines() {
        let case: serde_json::Value = serde_json::from_str(line)?;
        let [name, setup, pipeline] =
            ["name", "setup", "pipeline"].map(|key| case[key].as_str().unwrap_or(""));
        // JSON has no map whose keys are tuples.
        let as_pairs = if case["compare"] == "map" { ".map(Vec::from_iter)" } else { "" };
        writeln!(
            tests,
            "#[test] fn {name}() {{ check({line:?}, |sc| {{ {setup} pipeline! {{ {pipeline} }}{as_pairs} }}); }}"
        )?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("spark_cases.rs"), tests)?)
}
