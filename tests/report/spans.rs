use rdd_runtime::pipeline;
use tracing_subscriber::fmt::format::FmtSpan;

use crate::{builder, child, is_child};

#[test]
fn jobs_stages_spills_and_events_nest_on_every_thread() {
    if is_child() {
        let log = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG);
        log.with_span_events(FmtSpan::CLOSE).with_writer(std::io::stderr).init();
        let sc = builder().memory_limit(1).build().unwrap();
        let both_threads = std::sync::Barrier::new(2);
        let meet = |_: &i32| {
            both_threads.wait();
            tracing::info!("met");
        };
        pipeline!(sc.range(0..2, partitions = 2).inspect(meet).repartition(2).count()).unwrap();
        pipeline!(sc.range(0..1).try_foreach(|_| Err("no good"))).unwrap_err();
        return;
    }
    let log = String::from_utf8(child().output().unwrap().stderr).unwrap();
    let count = |parts: &[&str]| {
        log.lines().filter(|line| parts.iter().all(|part| line.contains(part))).count()
    };
    let job = "job{number=1 file=\"tests/report/spans.rs\" line=";
    assert_eq!(count(&[job, "}:stage{number=1}: ", "met"]), 2, "{log}");
    assert_eq!(count(&[job, "}:stage{number=1}:spill{bytes="]), 2, "{log}");
    assert_eq!(count(&[job, "stage{number=1 records_in=2 records_out=2 bytes_shuffled=8"]), 1);
    assert_eq!(count(&["job{number=2", "error=", "no good"]), 1, "{log}");
}
