use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use rdd_runtime::pipeline;
use rustix::pty::{self, OpenptFlags};

use crate::{builder, child, is_child};

/// A job that stops in the last of its second stage's four partitions until stdin is closed.
fn held_job() {
    // Without this, a bar that never comes would hang the test.
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(30));
        std::process::exit(1)
    });
    let sc = builder().build().unwrap();
    let hold = |index, items: rdd_runtime::Partition<i32>| {
        if index == 3 {
            std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        }
        Vec::from_iter(items)
    };
    pipeline!(sc.range(0..1000).repartition(4).map_partitions_with_index(hold).count()).unwrap();
    eprint!("the result");
}

/// Starts the child with a new terminal as its stderr, and gives the terminal's other end.
fn on_terminal(variables: &[(&str, &str)]) -> (Child, File) {
    let terminal = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&terminal).and_then(|()| pty::unlockpt(&terminal)).unwrap();
    let name = pty::ptsname(&terminal, Vec::new()).unwrap();
    let stderr = File::options().write(true).open(std::ffi::OsStr::from_bytes(name.as_bytes()));
    let mut command = child();
    command.env("TERM", "xterm").envs(variables.iter().copied());
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(stderr.unwrap());
    (command.spawn().unwrap(), terminal.into())
}

fn read_until(from: &mut impl Read, wanted: &str) -> String {
    let (mut all, mut byte) = (Vec::new(), [0]);
    while !all.ends_with(wanted.as_bytes()) {
        assert!(from.read_exact(&mut byte).is_ok(), "no {wanted:?} in {}", all.escape_ascii());
        all.extend(byte);
    }
    String::from_utf8(all).unwrap()
}

#[test]
fn a_slow_job_shows_a_bar_for_each_stage_and_then_clears_them() {
    if is_child() {
        return held_job();
    }
    let (mut child, mut terminal) = on_terminal(&[]);
    let shown = read_until(&mut terminal, " 75% ") + &read_until(&mut terminal, "map_partitions");
    for text in ["job 1 stage 1/2", "100%", "range > repartition (1,000 in)", "job 1 stage 2/2"] {
        assert!(shown.contains(text), "no {text:?} in {shown:?}");
    }
    drop(child.stdin.take());
    let rest = read_until(&mut terminal, "the result");
    let (_, after_clearing) = rest.rsplit_once("\x1b[2K").unwrap();
    assert!(!after_clearing.contains("stage"), "{rest:?}");
    assert!(child.wait().unwrap().success());
}

#[test]
fn nothing_is_drawn_for_a_quick_job_or_a_pipe_or_when_turned_off() {
    if is_child() {
        return held_job();
    }
    let (mut quick, mut quick_terminal) = on_terminal(&[]);
    drop(quick.stdin.take());
    let (mut off, mut off_terminal) = on_terminal(&[("RDD_PROGRESS", "0")]);
    let mut piped = child();
    piped.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let piped = piped.spawn().unwrap();
    std::thread::sleep(Duration::from_millis(1500));

    assert!([&mut quick, &mut off].iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(read_until(&mut quick_terminal, "the result"), "the result");
    assert_eq!(read_until(&mut off_terminal, "the result"), "the result");
    assert_eq!(piped.wait_with_output().unwrap().stderr, b"the result");
}

#[test]
fn a_switch_that_is_neither_on_nor_off_is_refused() {
    if is_child() {
        let error = builder().build().unwrap_err();
        return assert_eq!(error.to_string(), "cannot read RDD_PROGRESS=maybe: write 0 or 1");
    }
    assert!(child().env("RDD_PROGRESS", "maybe").output().unwrap().status.success());
}
