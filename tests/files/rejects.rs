//! `rejects = path`.

use rdd_runtime::pipeline;
use serde::{Deserialize, Serialize};

use crate::scratch::{Scratch, assert_fails, context, names};

#[derive(Clone, Serialize, Deserialize)]
struct Rejected {
    file: String,
    line: u64,
    cause: String,
    record: String,
}

#[test]
fn bad_records_are_set_aside_in_source_order() {
    let (sc, scratch) = (context(), Scratch::new());
    let text = b"n,s\n1,a\nx,\"b\nc\"\n7,d\n3,\xFF\n4,e,f\n5,g\n6,\"h";
    let (path, bad) = (scratch.file("a.csv", text), scratch.path("bad.jsonl"));
    let check = |(n, _): (u8, String)| if n == 7 { Err("unlucky") } else { Ok(n) };
    for count in [1, 2, 5, text.len()] {
        let good = pipeline!(
            sc.csv::<(u8, String)>(&path, rejects = &bad, partitions = count)
                .try_map(check)
                .collect()
        );
        assert_eq!(good.unwrap(), [1, 5]);
        let rejected = pipeline!(sc.json_lines::<Rejected>(&bad).collect()).unwrap();
        let expected = [
            (3, "x,\"b\nc\"", "whole number"),
            (5, "7,d", "unlucky"),
            (6, "3,\u{FFFD}", "UTF-8"),
            (7, "4,e,f", "row has 3"),
            (9, "6,\"h\n", "never closed"),
        ];
        assert_eq!(rejected.len(), expected.len());
        for (found, (line, record, cause)) in rejected.iter().zip(expected) {
            assert_eq!(
                (&*found.file, found.line, &*found.record),
                (path.to_str().unwrap(), line, record)
            );
            assert!(found.cause.contains(cause), "{}", found.cause);
        }
        assert_eq!(names(&scratch.path("")), ["a.csv", "bad.jsonl"]);
    }
}

#[test]
fn the_file_holds_the_last_successful_run() {
    let (sc, scratch) = (context(), Scratch::new());
    let (path, bad) = (scratch.file("n.txt", "1\nx\n3\n"), scratch.path("bad.jsonl"));
    let sum = pipeline!(sc.text_file(&path, rejects = &bad).try_map(str::parse::<u8>).sum());
    assert_eq!(sum.unwrap(), 4.0);
    let failed = pipeline!(sc.text_file(&path, rejects = &bad).foreach(|_| panic!("stop")));
    assert_fails(failed, &["stop"]);
    assert_eq!(pipeline!(sc.text_file(&bad).count()).unwrap(), 1);
    assert_eq!(pipeline!(sc.text_file(&path, rejects = &bad).count()).unwrap(), 3);
    assert_eq!(std::fs::read(&bad).unwrap(), b"");
}

#[test]
fn no_other_file_is_replaced() {
    let (sc, scratch) = (context(), Scratch::new());
    let (path, notes) = (scratch.file("n.txt", "1\n"), scratch.file("notes.txt", "mine"));
    assert_fails(
        pipeline!(sc.text_file(&path, rejects = &notes).count()),
        &["notes.txt", "would replace"],
    );
    assert_fails(pipeline!(sc.text_file(&path, rejects = &path).count()), &["files to read"]);
    assert_eq!(std::fs::read(&notes).unwrap(), b"mine");
}

#[test]
fn a_missing_column_is_no_bad_record() {
    let (sc, scratch) = (context(), Scratch::new());
    let path = scratch.file("a.csv", "file,line\na,1\n");
    assert_fails(
        pipeline!(sc.csv::<Rejected>(&path, rejects = scratch.path("bad")).count()),
        &["no column `cause`"],
    );
}
