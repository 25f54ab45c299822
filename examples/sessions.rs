//! Cuts a web server's log into sessions: one visitor's requests with no pause over 30 minutes.
//!
//! ```text
//! cargo run --release --example sessions [FILE, FOLDER or GLOB]..
//! ```
//!
//! It reads the Common and Combined Log Formats that Apache and nginx write, plain or compressed,
//! with lines in any order. A visitor is a client address.

use std::cmp::Reverse;
use std::path::PathBuf;

use chrono::DateTime;
use rdd_runtime::{Error, RddContext, pipeline};

const LONGEST_PAUSE_SECONDS: i64 = 30 * 60;

struct Request<'a> {
    visitor: &'a str,
    time: i64,
    page: &'a str,
}

/// Reads `192.0.2.1 - - [10/Mar/2026:13:55:36 +0100] "GET /docs?page=2 HTTP/1.1" 200 512`.
fn parse(line: &str) -> Result<Request<'_>, String> {
    let unlike = || "expected `address - user [time] \"request\" ..`, as in an access log";
    let (who, rest) = line.split_once(" [").ok_or_else(unlike)?;
    let (time, request) = rest.split_once("] \"").ok_or_else(unlike)?;
    let visitor = match who.split_whitespace().collect::<Vec<_>>()[..] {
        [address, _, _] => address,
        // Apache's `vhost_combined` starts with `site:port`.
        [site, address, _, _] if site.contains(':') && !site.ends_with(',') => address,
        _ => return Err(unlike().into()),
    };
    let time = DateTime::parse_from_str(time, "%d/%b/%Y:%H:%M:%S %z")
        .map_err(|cause| format!("cannot read the time {time:?}: {cause}"))?;
    // A client that sent no proper request is logged with no page.
    let target = request.split('"').next().and_then(|request| request.split(' ').nth(1));
    let page = target.and_then(|target| target.split('?').next()).unwrap_or("-");
    Ok(Request { visitor, time: time.timestamp(), page })
}

#[derive(Clone)]
struct Session {
    first_page: String,
    requests: usize,
    seconds: i64,
}

fn sessions_of(mut requests: Vec<(i64, String)>) -> Vec<Session> {
    requests.sort_by_key(|(time, _)| *time);
    let runs = requests.chunk_by(|(time, _), (next, _)| next - time <= LONGEST_PAUSE_SECONDS);
    let session = |run: &[(i64, String)]| Session {
        first_page: run[0].1.clone(),
        requests: run.len(),
        seconds: run[run.len() - 1].0 - run[0].0,
    };
    runs.map(session).collect()
}

fn main() -> Result<(), Error> {
    let mut paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.is_empty() {
        paths.push(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/access.log").into());
    }

    let sc = RddContext::new()?;
    // All four actions share one pass over the log, and one grouping.
    let (visitors, requests, seconds, first_pages) = pipeline!({
        let visitors = sc
            .text_file(&paths)
            .filter(|line| !line.trim().is_empty())
            .try_map(parse)
            .map(|request| (request.visitor, (request.time, request.page)))
            .group_by_key();
        let sessions = visitors.values().flat_map(sessions_of);
        let starts = sessions.map(|session| (session.first_page, 1u64)).reduce_by_key(|a, b| a + b);
        (
            visitors.count(),
            sessions.map(|session| session.requests).mean(),
            sessions.map(|session| session.seconds).stats(),
            starts.top_by(5, |(page, count)| (*count, Reverse(page))),
        )
    })?;

    // On a cluster, every host has the result.
    if sc.rank() == 0 {
        println!("{visitors} visitors, {} sessions", seconds.count());
        if let Some((requests, seconds)) = requests.zip(seconds.mean()) {
            println!("on average {requests:.1} requests in {seconds:.0} seconds, starting at:");
        }
        for (page, count) in first_pages {
            println!("{count:>10} {page}");
        }
    }
    Ok(())
}
