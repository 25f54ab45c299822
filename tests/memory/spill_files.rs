//! Spill files have no name, and are closed when their job or cache is gone.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::{env, fs};

use rdd_runtime::{Rdd, RddContext, pipeline};

fn spilling_to(folder: &Path) -> RddContext {
    RddContext::builder().threads(2).memory_limit(1).spill_dir(folder).build().unwrap()
}

/// How many files a process has open in `folder`, where none may have a name.
fn open_files(process: u32, folder: &Path) -> usize {
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
    let folder = folder.canonicalize().unwrap();
    let links = fs::read_dir(format!("/proc/{process}/fd")).unwrap();
    let targets = links.filter_map(|link| fs::read_link(link.ok()?.path()).ok());
    targets.filter(|target| target.starts_with(&folder)).count()
}

fn spilled(sc: &RddContext) -> Rdd<u32> {
    pipeline!(sc.range(0..5_000).cache()).unwrap()
}

#[test]
fn they_are_gone_after_success_and_failure() {
    let folder = tempfile::tempdir().unwrap();
    let (sc, open) = (spilling_to(folder.path()), || open_files(process::id(), folder.path()));
    for fails in [false, true] {
        let outcome = pipeline!(sc.range(0..5_000).distinct().repartition(2).try_foreach(|n| {
            match (n, fails) {
                (7, true) => Err("failed"),
                (7, false) if open() == 0 => Err("nothing was spilled"),
                _ => Ok(()),
            }
        }));
        assert_eq!((outcome.is_err(), open()), (fails, 0), "{outcome:?}");
    }
    let cached = spilled(&sc);
    assert!(open() > 0);
    drop(cached);
    assert_eq!(open(), 0);
}

/// The test runs itself again as the process to kill.
#[test]
fn they_are_gone_after_a_kill() {
    const FOLDER: &str = "SPILL_UNTIL_KILLED";
    if let Some(folder) = env::var_os(FOLDER) {
        let _cached = spilled(&spilling_to(folder.as_ref()));
        println!("spilled");
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["they_are_gone_after_a_kill", "--nocapture"])
        .env(FOLDER, folder.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("spilled")));
    assert!(open_files(child.id(), folder.path()) > 0);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
