//! Counts the words in text files, and prints the ten most common.
//!
//! ```text
//! cargo run --release --example word_count [FILE, FOLDER or GLOB]..
//! ```
//!
//! A word is what lies between ASCII spaces, so case and punctuation count.

use std::cmp::Reverse;
use std::path::PathBuf;

use rdd_runtime::{Error, RddContext, pipeline, text};

fn main() -> Result<(), Error> {
    let mut paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.is_empty() {
        paths.push(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/river.txt").into());
    }

    let sc = RddContext::new()?;
    let (total, most_common) = pipeline!({
        let words = sc.text_file(&paths).flat_map(|line| text::words(line));
        let counts = words.map(|word| (word, 1u64)).reduce_by_key(|a, b| a + b);
        (words.count(), counts.top_by(10, |(word, count)| (*count, Reverse(word))))
    })?;

    // On a cluster, every host has the result.
    if sc.rank() == 0 {
        println!("{total} words");
        for (word, count) in most_common {
            println!("{count:>10} {word}");
        }
    }
    Ok(())
}
