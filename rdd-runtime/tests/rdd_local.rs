//! The command that starts a cluster on one machine.
#![cfg(all(unix, feature = "cluster"))]

use std::process::Command;

/// Whether it succeeded, the sorted lines of its output, and its errors.
fn rdd_local(arguments: &[&str]) -> (bool, Vec<String>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rdd-local"));
    let output = command.args(arguments).env("RDD_THREADS", "5").output().unwrap();
    let mut lines: Vec<_> =
        str::from_utf8(&output.stdout).unwrap().lines().map(str::to_owned).collect();
    lines.sort();
    (output.status.success(), lines, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn each_process_gets_its_rank_and_the_same_fresh_secret() {
    let show = || rdd_local(&["2", "sh", "-c", "echo $RDD_RANK $RDD_THREADS $RDD_SECRET"]);
    let (succeeded, lines, _) = show();
    let secret = lines[0].rsplit(' ').next().unwrap();
    assert!(succeeded && secret.len() == 64);
    assert_eq!(lines, [format!("[0] 0 5 {secret}"), format!("[1] 1 5 {secret}")]);
    assert_ne!(show().1, lines);
}

#[test]
fn a_failure_is_named() {
    for (arguments, cause) in [
        (&["3", "sh", "-c", "test $RDD_RANK != 1"][..], "process 1 failed"),
        (&["3", "./no such program"], "cannot start ./no such program"),
        (&["0", "true"], "usage"),
        (&["3"], "usage"),
    ] {
        let (succeeded, _, errors) = rdd_local(arguments);
        assert!(!succeeded && errors.contains(cause), "{errors}");
    }
}
