//! A program that was built for one machine must not run as several that each do all the work.
#![cfg(not(feature = "cluster"))]

use std::env;
use std::process::Command;

use rdd_runtime::RddContext;

#[test]
fn hosts_are_refused_without_the_feature() {
    if env::var_os("RDD_HOSTS").is_some() {
        assert!(RddContext::new().unwrap_err().to_string().contains("`cluster` feature"));
    } else {
        let mut again = Command::new(env::current_exe().unwrap());
        let output = again.env("RDD_HOSTS", "127.0.0.1:1").output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}
