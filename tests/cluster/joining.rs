//! Who gets into a cluster.

use std::io::Write;
use std::net::TcpStream;
use std::path::Path;
use std::{env, fs};

use rdd_runtime::{Error, RddContext, pipeline};

use crate::launch::{HOSTS, Host, Launch, assert_contains, eventually};

fn count(sc: &RddContext, _: &Path) -> Result<(usize, u64), Error> {
    Ok((sc.hosts(), pipeline!(sc.range(0..1000).map(|n| n % 10).distinct().count())?))
}

const COUNTED: &str = "(3, 10)";

#[test]
fn a_host_that_never_starts_is_named() {
    let launch = Launch::new(count);
    for absent in 0..HOSTS {
        let present = (0..HOSTS).filter(|&rank| rank != absent);
        let hosts: Vec<_> = present
            .map(|rank| Host::start(launch.command(rank).env("RDD_START_TIMEOUT", "1")))
            .collect();
        for outcome in hosts.into_iter().map(Host::outcome) {
            assert_contains(&outcome, "Cluster error: gave up after 1 s");
            assert_contains(&outcome, &launch.name(absent));
        }
    }
}

#[test]
fn there_is_no_cluster_without_a_secret() {
    let launch = Launch::new(count);
    let outcome = Host::start(launch.command(0).env_remove("RDD_SECRET")).outcome();
    assert_contains(&outcome, "Argument error: a cluster needs RDD_SECRET");
}

#[test]
fn a_wrong_secret_or_binary_is_refused_and_the_job_goes_on() {
    let launch = Launch::new(count);
    let other_binary = launch.folder().join("other");
    // Another process writes the copy: one that this process had open could not be run.
    let mut copy = std::process::Command::new("sh");
    copy.args(["-c", r#"cp "$0" "$1" && echo >> "$1""#])
        .arg(env::current_exe().unwrap())
        .arg(&other_binary);
    assert!(copy.status().unwrap().success());
    let mut wrong_secret = launch.command(2);
    wrong_secret.env("RDD_SECRET", "not the secret of the others");

    let [first, second] = [0, 1].map(|rank| launch.start(rank));
    for (mut command, cause) in
        [(wrong_secret, "RDD_SECRET"), (launch.command_of(&other_binary, 2), "different binary")]
    {
        let impostor = Host::start(&mut command);
        assert!(eventually(|| [&first, &second, &impostor]
            .iter()
            .all(|host| host.log().contains(cause))));
    }
    assert_eq!([launch.start(2), first, second].map(Host::outcome), [COUNTED; HOSTS]);
}

#[test]
fn stray_clients_are_refused_and_the_job_goes_on() {
    let launch = Launch::new(count);
    let first = launch.start(0);
    let connect = || TcpStream::connect(&launch.ports.addresses[0]);
    assert!(eventually(|| connect().is_ok()));
    let _strays = [&b""[..], b"GET / HTTP/1.1\r\n\r\n", &[0; 100]].map(|request| {
        let mut stray = connect().unwrap();
        stray.write_all(request).unwrap();
        stray
    });
    assert!(eventually(|| first.log().contains("refused")));
    assert_eq!([launch.start(1), launch.start(2), first].map(Host::outcome), [COUNTED; HOSTS]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_listens_only_on_its_own_address() {
    let launch = Launch::new(count);
    let _first = launch.start(0);
    let port: u16 = launch.ports.addresses[0].rsplit_once(':').unwrap().1.parse().unwrap();
    let loopback = u32::from_ne_bytes([127, 0, 0, 1]);
    let listening = format!("{loopback:08X}:{port:04X} 00000000:0000 0A");
    assert!(eventually(|| fs::read_to_string("/proc/net/tcp").unwrap().contains(&listening)));
}

#[test]
fn contexts_share_one_connection() {
    let launch = Launch::new(|first, folder| {
        let second = count(&RddContext::new()?, folder)?;
        Ok([count(first, folder)?, second, count(&RddContext::new()?, folder)?])
    });
    assert_eq!(launch.outcome(&[]), format!("[{COUNTED}, {COUNTED}, {COUNTED}]"));
}
