//! Counting a fixed vocabulary takes the same memory however long the text is.

use std::fs;

use rdd_runtime::{RddContext, pipeline};

use crate::counting::{Usage, measure};

/// Counts the words of `text` repeated, on this thread alone.
fn word_count(text: &str, repeats: usize) -> Usage {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text.repeat(repeats)).unwrap();
    let sc = RddContext::builder().threads(1).build().unwrap();
    measure(|| {
        let counts = pipeline!(
            sc.text_file(file.path(), partitions = 2)
                .flat_map(|line| line.split(' '))
                .map(|word| (word, 1))
                .reduce_by_key(|a, b| a + b)
                .values()
                .collect()
        );
        assert_eq!(counts.unwrap(), vec![repeats; text.split_whitespace().count()]);
    })
}

#[test]
fn word_count_allocates_for_each_distinct_word_and_not_for_each_word() {
    for stem in ["w", "a-word-too-long-to-be-held-inline-"] {
        let line = |line| format!("{stem}{line}a {stem}{line}b {stem}{line}c {stem}{line}d\n");
        let text: String = (0..250).map(line).collect();
        let (short, long) = (word_count(&text, 10), word_count(&text, 300));
        // 290,000 more words. A longer file has more splits, and each costs a few allocations.
        assert!(long.allocations < short.allocations + 1_500, "{short:?}, then {long:?}");
    }
}

#[test]
fn ten_million_lines_with_ten_keys_hold_no_more_than_two_million() {
    let text = "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n";
    let (short, long) = (word_count(text, 200_000), word_count(text, 1_000_000));
    assert!(long.peak_bytes < short.peak_bytes + (256 << 10), "{short:?}, then {long:?}");
}
