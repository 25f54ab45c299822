//! One mistake gives one error, on its own line. Each function in `tests/ui` makes one mistake, on
//! the line marked `// error`. `TRYBUILD=overwrite` renews the snapshots.

use std::fs;

const CASES: [&str; 4] = ["blocks", "functions", "items", "names"];

#[test]
fn each_mistake_gives_the_one_error_in_its_snapshot() {
    let cases = trybuild::TestCases::new();
    CASES.iter().for_each(|name| cases.compile_fail(format!("tests/ui/{name}.rs")));
    // The cases run as this is dropped.
    drop(cases);

    for name in CASES {
        let read = |ending| fs::read_to_string(format!("tests/ui/{name}.{ending}")).unwrap();
        let (source, snapshot) = (read("rs"), read("stderr"));
        for level in ["error", "warning"] {
            let marked = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with(level));
            let marked: Vec<usize> = marked.map(|(number, _)| number).collect();
            assert_eq!(lines_reported(&snapshot, level), marked, "each {level} in {name}.rs");
        }
    }
}

/// The source line of each diagnostic of this level.
fn lines_reported(snapshot: &str, level: &str) -> Vec<usize> {
    let places = snapshot.lines().zip(snapshot.lines().skip(1));
    let mut lines: Vec<usize> = places
        .filter(|(heading, _)| heading.starts_with(level))
        .map(|(_, place)| place.split(':').nth(1).unwrap().parse().unwrap())
        .collect();
    lines.sort_unstable();
    lines
}
