use std::fs;
use std::path::Path;

use rdd_runtime::{ErrorKind, RddContext, pipeline};
use serde_json::Value;

use crate::{builder, child, is_child};

fn records(path: &Path, event: &str) -> Vec<Value> {
    let page = fs::read_to_string(path).unwrap();
    let records = page.lines().filter_map(|line| {
        let json = line.strip_prefix("<script type=\"application/json\">")?;
        let json = json.strip_suffix("</script>").unwrap();
        assert!(!json.contains('<'), "{json}");
        Some(serde_json::from_str::<Value>(json).unwrap())
    });
    records.filter(|record| record["event"] == event).collect()
}

fn small_job(sc: &RddContext) {
    pipeline!(sc.range(0..1000u32).map(|n| n % 7).distinct().collect()).unwrap();
}

#[test]
fn each_job_is_appended_and_nothing_is_rewritten() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("new folder/run.html");
    let sc = builder().report(&path).build().unwrap();
    let mut before = fs::read(&path).unwrap();
    for _ in 0..100 {
        small_job(&sc);
        let after = fs::read(&path).unwrap();
        assert!(after.starts_with(&before) && after.len() - before.len() < 4096);
        before = after;
    }
    assert_eq!(records(&path, "end").len(), 100);
}

#[test]
fn the_timeline_has_every_task_and_the_work_between_stages() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("run.html");
    let sc = builder().memory_limit(1).report(&path).build().unwrap();
    pipeline!(sc.range(0..20_000u32, partitions = 5).sort_by(|n| n % 101).collect()).unwrap();

    let end = records(&path, "end").remove(0);
    let lanes = end["lanes"].as_array().unwrap();
    let blocks: Vec<_> = lanes.iter().flat_map(|lane| lane.as_array().unwrap()).collect();
    let total = |stage: usize, field: &str, has_steps: bool| -> u64 {
        let own = blocks.iter().filter(|block| block["stage"] == stage);
        let own = own.filter(|block| has_steps || block["step"].is_null());
        own.map(|block| block[field].as_u64().unwrap()).sum()
    };
    for stage in sc.last_job().unwrap().stages {
        assert_eq!(total(stage.number, "tasks", false), stage.tasks as u64);
        assert_eq!(total(stage.number, "records", false), 20_000);
        assert_eq!(total(stage.number, "spilled", true), stage.bytes_spilled);
    }
    for step in ["sampling for a sort", "dealing into ranges", "gathering the result"] {
        assert!(blocks.iter().any(|block| block["step"] == step && block["stage"] == 2), "{step}");
    }
}

#[test]
fn a_job_of_very_many_partitions_stays_small_and_keeps_its_outlier() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("run.html");
    let sc = builder().report(&path).build().unwrap();
    pipeline!(sc.range(0..50_001, partitions = 50_000).count()).unwrap();
    assert!(fs::metadata(&path).unwrap().len() < 300_000);
    let bars = records(&path, "end")[0]["stages"][0]["bars"].clone();
    assert_eq!(bars.as_array().unwrap().last(), Some(&serde_json::json!([49_999, 2])));
}

#[test]
fn a_full_page_takes_no_more_quick_jobs_but_still_takes_failures() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("run.html");
    let sc = builder().report(&path).build().unwrap();
    let fail = |message: &str| pipeline!(sc.range(0..1).try_foreach(|_| Err(message))).unwrap_err();
    fail(&"long ".repeat(1 << 22));
    small_job(&sc);
    fail("short");
    let ends = records(&path, "end");
    assert!(ends.len() == 2 && ends[1]["error"].as_str().unwrap().ends_with("short"));
    assert_eq!((records(&path, "start").len(), records(&path, "full").len()), (2, 1));
}

#[test]
fn the_page_outlives_a_failed_job_and_an_exit_in_mid_job() {
    if is_child() {
        let sc = RddContext::new().unwrap();
        small_job(&sc);
        pipeline!(sc.range(0..1).try_foreach(|_| Err("no good"))).unwrap_err();
        pipeline!(sc.range(0..1).foreach(|_| std::process::exit(3))).unwrap();
    }
    let dir = tempfile::tempdir().unwrap();
    // The second run replaces the first one's page.
    for _ in 0..2 {
        let output = child().env("RDD_REPORT", "run.html").current_dir(&dir).output().unwrap();
        assert_eq!(output.status.code(), Some(3));
        let [starts, ends] = ["start", "end"].map(|at| records(&dir.path().join("run.html"), at));
        assert_eq!((starts.len(), ends.len()), (3, 2));
        assert!(ends[0]["error"].is_null() && ends[1]["error"].to_string().contains("no good"));
    }
}

#[test]
fn contexts_and_threads_that_name_one_file_share_it() {
    let dir = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for name in ["run.html", "./run.html", "run.html"] {
            let path = dir.path().join(name);
            scope.spawn(|| {
                let sc = builder().report(path).build().unwrap();
                (0..10).for_each(|_| small_job(&sc));
            });
        }
    });
    assert_eq!(records(&dir.path().join("run.html"), "end").len(), 30);
}

#[test]
fn a_file_that_is_no_report_is_not_replaced() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("index.html");
    fs::write(&path, "<!doctype html>\n<p>mine").unwrap();
    for path in [&path, dir.path()] {
        let error = builder().report(path).build().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.to_string().ends_with("it exists, and is not an earlier report"), "{error}");
    }
    assert_eq!(fs::read_to_string(&path).unwrap(), "<!doctype html>\n<p>mine");
}

#[test]
fn a_report_that_cannot_be_written_warns_once_and_fails_no_job() {
    if is_child() {
        let sc = builder().report("run.html").build().unwrap();
        fs::remove_file("run.html").unwrap();
        return (0..3).for_each(|_| small_job(&sc));
    }
    let dir = tempfile::tempdir().unwrap();
    let output = child().current_dir(&dir).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    assert_eq!(stderr.matches("cannot add to the report").count(), 1, "{stderr}");
}
