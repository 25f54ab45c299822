//! What a save leaves in its folder, and what it refuses to touch.

use std::fs;

use rdd_runtime::pipeline;

use crate::common::contexts;
use crate::scratch::{Scratch, assert_fails, context, names};

#[test]
fn each_partition_is_a_part() {
    for sc in contexts() {
        let scratch = Scratch::new();
        let (out, merged) = (scratch.path("new/out"), scratch.path("merged"));
        let count = pipeline!({
            let pairs = sc.parallelize([("a", 1), ("b", 2)], partitions = 3);
            (pairs.save_as_text_file(&out), pairs.coalesce(1).save_as_csv(&merged), pairs.count())
        });
        assert_eq!(count.unwrap().2, 2);
        assert_eq!(names(&scratch.path("new")), ["out"]);
        assert_eq!(names(&out), ["_SUCCESS", "part-00000", "part-00001", "part-00002"]);
        let parts = names(&out).into_iter().map(|name| fs::read_to_string(out.join(name)).unwrap());
        assert_eq!(parts.collect::<Vec<_>>(), ["", "", "(a,1)\n", "(b,2)\n"]);
        assert_eq!(fs::read_to_string(merged.join("part-00000")).unwrap(), "a,1\nb,2\n");
    }
}

#[test]
fn an_existing_folder_is_refused_before_any_work() {
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("");
    let saved =
        pipeline!(sc.range(0..9).inspect(|_| panic!("worked")).distinct().save_as_text_file(&out));
    assert_fails(saved, &["already exists", "overwrite = true"]);
}

#[test]
fn overwriting_leaves_only_the_new_parts_and_only_on_success() {
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    pipeline!(sc.range(0..4, partitions = 4).save_as_text_file(&out, overwrite = true)).unwrap();
    let failed = pipeline!((
        sc.range(0..9).save_as_text_file(&out, overwrite = true),
        sc.range(0..9).distinct().try_foreach(|_| Err("later"))
    ));
    assert_fails(failed, &["later"]);
    assert_eq!(names(&scratch.path("")), ["out"]);
    // The old parts are there to be read until the job ends.
    pipeline!(
        sc.text_file(&out, partitions = 1)
            .map(|n| format!("{n}!"))
            .save_as_text_file(&out, overwrite = true)
    )
    .unwrap();
    assert_eq!(
        (names(&scratch.path("")), names(&out)),
        (vec!["out".into()], vec!["_SUCCESS".into(), "part-00000".into()])
    );
    assert_eq!(pipeline!(sc.text_file(&out).collect()).unwrap(), ["0!", "1!", "2!", "3!"]);
}

#[test]
fn overwriting_spares_what_is_no_output() {
    let (sc, scratch) = (context(), Scratch::new());
    let files = [
        "a/thesis.txt",
        "b/_SUCCESS",
        "b/part-list.txt",
        "c/part-00000",
        "d/_SUCCESS",
        "d/part-00000/x",
        "e",
    ];
    let files = files.map(|name| scratch.file(name, "mine"));
    for name in ["a", "b", "c", "d", "e"] {
        let saved =
            pipeline!(sc.range(0..9).save_as_text_file(scratch.path(name), overwrite = true));
        assert_fails(saved, &["only an earlier output"]);
    }
    assert!(files.iter().all(|file| fs::read(file).unwrap() == b"mine"));
    assert_eq!(names(&scratch.path("")).len(), 5);
}

#[test]
fn a_folder_that_appears_meanwhile_is_spared() {
    let (sc, scratch) = (context(), Scratch::new());
    let saved = pipeline!(
        sc.range(0..1)
            .inspect(|_| drop(scratch.file("out/mine", "")))
            .save_as_text_file(scratch.path("out"), overwrite = true)
    );
    assert_fails(saved, &["\"mine\""]);
    assert_eq!(names(&scratch.path("out")), ["mine"]);
}

#[test]
fn two_saves_cannot_share_a_folder() {
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    let saved =
        pipeline!((sc.range(0..9).save_as_text_file(&out), sc.range(0..9).save_as_csv(&out)));
    assert_fails(saved, &["another save"]);
    assert_eq!(names(&scratch.path("")), [""; 0]);
}

#[test]
fn what_a_format_cannot_hold_is_an_error() {
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    assert_fails(pipeline!(sc.parallelize(["a\nb"]).save_as_text_file(&out)), &["line break"]);
    assert_fails(pipeline!(sc.parallelize([[Some(f32::NAN)]]).save_as_json_lines(&out)), &["NaN"]);
    assert_fails(
        pipeline!(sc.parallelize([(1, vec![2])]).save_as_csv(&out)),
        &["save_as_json_lines"],
    );
    assert_fails(pipeline!(sc.parallelize([Some("")]).save_as_csv(&out)), &["Some(\"\")"]);
    assert_fails(
        pipeline!(sc.range(0..9).save_as_csv(&out, compression = "rar")),
        &["`compression`", "rar"],
    );
    assert_eq!(names(&scratch.path("")), [""; 0]);
}

#[test]
fn formulas_are_escaped_and_only_our_own_escapes_are_undone() {
    let (sc, scratch) = (context(), Scratch::new());
    let rows = ["=1+1", "@x", "-2", "'=x", "'a", "\t=x", " +1"].map(|text| (text.to_owned(), -1));
    let (out, plain) = (scratch.path("out"), scratch.path("plain"));
    pipeline!({
        let rows = sc.parallelize(&rows, partitions = 1);
        (rows.save_as_csv(&out), rows.save_as_csv(&plain, escape_formulas = false))
    })
    .unwrap();
    let text = fs::read_to_string(out.join("part-00000")).unwrap();
    assert_eq!(text, "'=1+1,-1\n'@x,-1\n\"'-2\",-1\n''=x,-1\n'a,-1\n\"'\t=x\",-1\n\"' +1\",-1\n");
    assert!(fs::read_to_string(plain.join("part-00000")).unwrap().starts_with("=1+1,"));
    for path in [&out, &out.join("part-*"), &plain] {
        assert_eq!(pipeline!(sc.csv::<(String, i8)>(path).collect()).unwrap(), rows);
    }
    let foreign =
        pipeline!(sc.csv::<(String, i8)>(scratch.file("copy.csv", text), header = false).first());
    assert_eq!(foreign.unwrap().unwrap().0, "'=1+1");
}

#[test]
fn a_job_whose_second_output_is_refused_late_keeps_its_first_as_it_was() {
    let (sc, scratch) = (context(), Scratch::new());
    let [first, second] = ["first", "second"].map(|name| scratch.path(name));
    pipeline!(sc.parallelize(["old"]).save_as_text_file(&first)).unwrap();
    let outcome = pipeline!({
        let lines = sc.parallelize(["new"]).inspect(|_| _ = scratch.file("second/mine.txt", ""));
        (lines.save_as_text_file(&first, overwrite = true), lines.save_as_text_file(&second))
    });
    assert_fails(outcome, &["second", "already exists"]);
    assert_eq!(pipeline!(sc.text_file(&first).collect()).unwrap(), ["old"]);
}
