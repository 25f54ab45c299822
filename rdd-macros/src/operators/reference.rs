//! Keeps the operator reference in step with the table.

use super::Operator;

fn has_call(text: &str, before: char, operator: &Operator) -> bool {
    ["(", "::<"].iter().any(|after| text.contains(&format!("{before}{}{after}", operator.name)))
}

fn has_row(section: &str, operator: &Operator) -> bool {
    let mut first_cells =
        section.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
    first_cells.any(|cell| has_call(cell, '`', operator))
}

#[test]
fn every_operator_has_a_row_an_example_and_its_options() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/operators.md");
    let page = std::fs::read_to_string(path).unwrap();
    for operator in super::public() {
        let name = operator.name;
        let section = page.split("\n## ").find(|section| has_row(section, operator));
        let section = section.unwrap_or_else(|| panic!("{path} has no row for `{name}`"));
        let (text, examples) = section.split_once("```rust").unwrap_or((section, ""));
        assert!(has_call(examples, '.', operator), "{path} has no example of `{name}`");
        for option in operator.options {
            let is_named = text.contains(&format!("`{option}"));
            assert!(is_named, "{path} does not say that `{name}` takes `{option}`");
        }
    }
}
