//! What the page's script shows. Run these with `cargo test --test report -- --ignored`.

use std::path::Path;
use std::process::Command;

use rdd_runtime::{RddContext, pipeline};

use crate::builder;

/// Runs `jobs`, and gives the markup that Chromium makes of their report.
fn rendered(memory_limit: usize, jobs: impl FnOnce(&RddContext) -> String) -> String {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("run.html");
    let fragment = jobs(&builder().memory_limit(memory_limit).report(&path).build().unwrap());
    let page = dump(&path, &fragment);
    let main = page.split_once("<main>").and_then(|(_, rest)| rest.split_once("</main>"));
    main.expect("the script has run").0.to_owned()
}

fn dump(path: &Path, fragment: &str) -> String {
    let profile = tempfile::tempdir().unwrap();
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.arg("--disable-sync").arg(format!("--user-data-dir={}", profile.path().display()));
    #[cfg(unix)]
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let output = chromium.arg("--dump-dom").arg(format!("file://{}{fragment}", path.display()));
    String::from_utf8(output.output().expect("`chromium` is on the PATH").stdout).unwrap()
}

fn assert_shows(page: &str, texts: &[&str]) {
    for text in texts {
        assert!(page.contains(text), "no {text:?} in {page}");
    }
    for slip in ["NaN", "undefined", "[object", "Infinity"] {
        assert!(!page.contains(slip), "{slip:?} in {page}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn skew_and_spills_are_pointed_out() {
    let page = rendered(1, |sc| {
        pipeline!({
            let pairs = sc.range(0..100_000u32).map(|n| (n.max(60_000), n));
            pairs.group_by_key(partitions = 8).count()
        })
        .unwrap();
        String::new()
    });
    let code = "map(|n| (n.max(60_000), n))";
    assert_shows(&page, &["Skew in stage 2.", "went to disk", code, "<path", "block spilled"]);
    assert!(!page.contains("Skew in stage 1."));
}

#[test]
#[ignore = "needs Chromium"]
fn a_loop_is_one_row_and_the_address_picks_the_run() {
    let page = rendered(1 << 30, |sc| {
        for size in 0..100u32 {
            pipeline!(sc.range(0..size).distinct().collect()).unwrap();
        }
        format!("#job-{}", sc.recent_jobs()[0].number)
    });
    assert_shows(&page, &["100 jobs in", "run 1 of 100"]);
    assert_eq!(page.matches("<tr aria-current").count(), 1);
    assert_eq!(page.matches("class=\"node\"").count(), 2);
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_with_no_job_or_no_stage_still_shows() {
    assert_shows(&rendered(1 << 30, |_| String::new()), &["No job has run."]);
    let page = rendered(1 << 30, |sc| {
        pipeline!(sc.range(0..1, partitions = 0).count()).unwrap_err();
        String::new()
    });
    assert_shows(&page, &["Failed.", "`partitions` must be"]);
}

#[test]
#[ignore = "needs Chromium"]
fn code_and_error_messages_stay_text() {
    let page = rendered(1 << 30, |sc| {
        pipeline!({
            let tags = sc.range(0..1).map(|_| "</script><img src=x onerror=alert(1)><!--");
            tags.try_foreach(|tag| Err(format!("<b>\u{2028}&amp;{tag}")))
        })
        .unwrap_err();
        String::new()
    });
    let escaped = "&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;&lt;!--";
    assert_shows(&page, &[&format!("map(|_| \"{escaped}\")"), &format!("&amp;amp;{escaped}")]);
    assert!(!page.contains("<img") && !page.contains("<b>"));
}
