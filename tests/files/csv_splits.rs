//! `csv` at every split offset, against one pass of the `csv` crate.

use rdd_runtime::{Error, RddContext, pipeline};

use crate::scratch::{Scratch, assert_fails, cases, context, gzip};

fn read(sc: &RddContext, path: &std::path::Path, count: usize) -> Result<Vec<Vec<String>>, Error> {
    pipeline!(
        sc.csv::<Vec<String>>(path, header = false, delimiter = b',', partitions = count).collect()
    )
}

fn in_one_pass(text: &str) -> Vec<Vec<String>> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_deserialize().map(Result::unwrap).collect()
}

#[test]
fn line_breaks_in_quotes_survive_every_offset() {
    let (sc, scratch) = (context(), Scratch::new());
    let texts = [
        "1,\"a\nb\"\n2,c\n",
        "0,\"A\r\nB\"\n",
        "1,5\" nail\n2,\"x\n3,y\"\r\n4,6\" nail\r5,\"\"\"\n\"\"\"",
        "\"\n\",\",\n\"\n\"\n\",\",\n\"\n",
        "a,\"b\"c\"\n\u{FEFF}d,\"\"\n",
    ];
    for text in texts {
        let path = scratch.file("a.csv", text);
        for count in 1..text.len() + 2 {
            assert_eq!(read(&sc, &path, count).unwrap(), in_one_pass(text), "{text:?} in {count}");
        }
    }
}

/// Quotes and delimiters anywhere, or only where a careful program would write them.
fn random_text(rng: &mut fastrand::Rng, is_tidy: bool, longest: usize) -> String {
    let parts: &[&str] = match is_tidy {
        true => &[
            "a,",
            "x,",
            ",",
            "\"b\",",
            "\"\n,\r\n\",",
            "\"\",",
            "é\n",
            "\"c\"\r\n",
            "\"x\"\n",
            "x\r",
        ],
        false => &["\"", "\"", "\"\"", ",", ",\"", "\n", "\r", "\r\n", "a", " ", "é", "x"],
    };
    (0..rng.usize(..80))
        .map(|_| parts[rng.usize(..parts.len())].replace('x', &"x".repeat(rng.usize(1..longest))))
        .collect()
}

#[test]
fn random_text_reads_as_it_does_in_one_pass() {
    let (sc, scratch) = (context(), Scratch::new());
    let has_text = |row: &Vec<String>| row.iter().any(|field| !field.trim().is_empty());
    for seed in cases(400) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let text = random_text(&mut rng, seed % 2 == 0, if seed % 25 == 0 { 30_000 } else { 40 });
        let (path, count) = (scratch.file("a.csv", &text), rng.usize(1..40));
        let is_closed = in_one_pass(&format!("{text}\nend")).last().unwrap() == &["end"];
        match read(&sc, &path, count) {
            Ok(mut rows) if is_closed => {
                // Blank rows are skipped, and the `csv` crate does not tell them from quoted spaces.
                rows.retain(has_text);
                assert!(
                    rows.into_iter().eq(in_one_pass(&text).into_iter().filter(has_text)),
                    "seed {seed}"
                );
            }
            result => {
                assert!(!is_closed, "seed {seed}: {result:?}");
                assert_fails(result, &["never closed"]);
            }
        }
    }
}

#[test]
fn a_bad_value_is_found_on_its_line_at_every_offset() {
    let (sc, scratch) = (context(), Scratch::new());
    let texts: [(&[u8], _); 5] = [
        (b"n,s\n1,a\nx,b\n", ["line 3", "column 1 (`n`) is \"x\"", "`u8`"]),
        (b"n,s\r\n1,a\r\n2,\xFF\r\n", ["line 3", "column 3", "UTF-8"]),
        (b"Title\r\n\r\nn,s\r\n1,\"a\r\n\rb\"\r\n300,c", ["line 7", "\"300\"", "`u8`"]),
        (b"n,s\n1,\"a\"\"\n\"\n\n2,b,c\n3,d\n", ["line 5", "row has 3", "2,b,c"]),
        (b"n,s\n1,a\n2,\"b\n3,c\n", ["line 3", "quote", "never closed"]),
    ];
    for (text, parts) in texts {
        let (path, packed) = (scratch.file("a.csv", text), scratch.file("a.csv.gz", gzip(text)));
        for (path, count) in (1..text.len() + 2).map(|count| (&path, count)).chain([(&packed, 2)]) {
            let rows = pipeline!(sc.csv::<(u8, String)>(path, partitions = count).count());
            assert_fails(rows, &[&["a.csv"], &parts[..]].concat());
        }
    }
}

#[test]
fn lines_are_counted_across_blocks() {
    let (sc, scratch) = (context(), Scratch::new());
    for row in ["1,\"a\r\nb\"\r\n", "1,\"\"\"\n\"\n", "1,a\n\n"] {
        let path = scratch.file("a.csv", format!("n,s\n{}2,b\n", row.repeat(30_000)));
        let check = |(n, _): (u8, String)| if n == 2 { Err("two") } else { Ok(n) };
        for count in [1, 3] {
            let rows =
                pipeline!(sc.csv::<(u8, String)>(&path, partitions = count).try_map(check).count());
            assert_fails(rows, &["line 60002", "\"2,b\"", "two"]);
        }
    }
}

#[test]
fn a_record_past_the_limit_is_refused() {
    let (sc, scratch) = (context(), Scratch::new());
    for lines in [5, 100_000] {
        let path = scratch.file("a.csv", format!("n,s\n1,\"{}\"\n2,b\n", "x\n".repeat(lines)));
        for count in [1, 2, 9] {
            let read = |limit| {
                pipeline!(
                    sc.csv::<(u8, String)>(&path, partitions = count, max_record_bytes = limit)
                        .count()
                )
            };
            assert_eq!(read(2 * lines + 4).unwrap(), 2);
            assert_fails(read(2 * lines + 3), &["line 2", "max_record_bytes"]);
            assert_fails(read(4), &["line 2", "max_record_bytes"]);
        }
    }
}
