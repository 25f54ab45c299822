//! Jobs that are killed or run out of disk. Each runs in a child process, which is this test again.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rdd_runtime::{RddContext, pipeline};

use crate::scratch::{Scratch, assert_fails, context, names};

const FOLDER: &str = "RDD_TEST_CHILD_FOLDER";

fn child_folder() -> Option<PathBuf> {
    std::env::var_os(FOLDER).map(PathBuf::from)
}

/// Runs the current test again, after `setup` in a shell.
fn run_child(folder: &Path, setup: &str) -> Output {
    Command::new("sh")
        .args(["-c", &format!("{setup}; exec \"$@\""), "sh"])
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(FOLDER, folder)
        .output()
        .unwrap()
}

#[test]
fn a_killed_save_never_looks_complete_and_leaks_nothing() {
    let sc = context();
    if let Some(folder) = child_folder() {
        let die = |&n: &u32| {
            if n == 90_000 {
                std::process::abort()
            }
        };
        let out = folder.join("out");
        return pipeline!(
            sc.range(0..100_000, partitions = 8)
                .inspect(die)
                .save_as_text_file(out, overwrite = true)
        )
        .unwrap();
    }
    let scratch = Scratch::new();
    let (folder, out) = (scratch.path(""), scratch.path("out"));
    assert_eq!(run_child(&folder, "ulimit -c 0").status.code(), None);
    assert_eq!(names(&folder), [".out.saving"]);
    assert_fails(pipeline!(sc.text_file(&folder).count()), &["no files"]);

    pipeline!(sc.range(0..2, partitions = 1).save_as_text_file(&out)).unwrap();
    assert_eq!(names(&folder), ["out"]);
    assert_eq!(run_child(&folder, "ulimit -c 0").status.code(), None);
    assert_eq!(pipeline!(sc.text_file(&out).collect()).unwrap(), ["0", "1"]);
}

#[test]
fn an_output_that_a_kill_left_aside_is_put_back() {
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    pipeline!(sc.range(0..2).save_as_text_file(&out)).unwrap();
    std::fs::create_dir(scratch.path(".out.saving")).unwrap();
    std::fs::rename(&out, scratch.path(".out.saving/replaced")).unwrap();
    assert_fails(pipeline!(sc.range(0..9).save_as_text_file(&out)), &["already exists"]);
    assert_eq!(pipeline!(sc.text_file(&out).collect()).unwrap(), ["0", "1"]);
}

/// A limit on the size of files fails a write as a full disk does, and needs no privilege.
#[test]
fn a_full_disk_names_the_folder_and_leaves_nothing() {
    let Some(folder) = child_folder() else {
        let scratch = Scratch::new();
        let child = run_child(&scratch.path(""), "trap '' XFSZ; ulimit -f 16");
        let report = String::from_utf8_lossy(&child.stdout);
        assert!(report.contains("1 passed"), "{report}");
        return assert_eq!(names(&scratch.path("")), [""; 0]);
    };
    let sc = RddContext::builder().threads(2).memory_limit(1).spill_dir(&folder).build().unwrap();
    let (out, many) = (folder.join("out"), || 0..100_000u64);
    let cause = [out.to_str().unwrap(), "too large"];
    assert_fails(pipeline!(sc.range(many()).save_as_text_file(&out)), &cause);
    assert_fails(pipeline!(sc.range(many()).save_as_csv(&out, compression = "gzip")), &cause);
    assert_fails(pipeline!(sc.range(many()).save_as_json_lines(&out)), &cause);
    #[cfg(feature = "parquet")]
    assert_fails(pipeline!(sc.range(many()).save_as_parquet(&out)), &cause);
    let sorted = pipeline!(sc.range(many()).sort_by(|n| n.reverse_bits()).collect());
    assert_fails(
        sorted.map(drop),
        &["spill", folder.to_str().unwrap().trim_end_matches('/'), "too large"],
    );
    assert_eq!(pipeline!(sc.range(many()).count()).unwrap(), 100_000);
}

/// Running out of open files stands in for a disk with room for the hidden folder and no more.
#[test]
fn a_save_that_cannot_make_its_first_file_leaves_nothing() {
    let Some(folder) = child_folder() else {
        let scratch = Scratch::new();
        let child = run_child(&scratch.path(""), "ulimit -n 64");
        let report = String::from_utf8_lossy(&child.stdout);
        assert!(report.contains("1 passed"), "{report}");
        return assert_eq!(names(&scratch.path("")), [""; 0]);
    };
    let (sc, out) = (context(), folder.join("out"));
    let _held = Vec::from_iter(std::iter::from_fn(|| std::fs::File::open(&folder).ok()));
    assert_fails(pipeline!(sc.range(0..9).save_as_text_file(&out)), &[out.to_str().unwrap()]);
}
