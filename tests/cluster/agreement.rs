//! When one host fails or differs, all get the same error and the next job runs.

use std::fmt::Debug;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use rdd_runtime::{Error, RddContext, pipeline};

use crate::launch::{Launch, assert_contains};

/// Checks that `job` fails alike on all hosts, with every part of `message`.
#[track_caller]
fn fails<T: Debug>(message: &[&str], job: impl Fn(&RddContext, &Path) -> Result<T, Error>) {
    let launch = Launch::new(|sc, folder| {
        let error = job(sc, folder).unwrap_err();
        let next = pipeline!(sc.range(0..100).map(|n| n % 7).distinct().count())?;
        Ok(format!("{:?}: {error}; next: {next}", error.kind()))
    });
    let outcome = launch.outcome(&[]);
    message.iter().chain(&["; next: 7"]).for_each(|part| assert_contains(&outcome, part));
}

#[test]
fn a_panic_before_a_shuffle() {
    fails(&["Panic: ", "bad item"], |sc, _| {
        pipeline!(
            sc.range(0..600, partitions = 6)
                .inspect(|n| assert!(*n != 450, "bad item"))
                .distinct()
                .count()
        )
    });
}

#[test]
fn an_error_after_a_shuffle() {
    fails(&["Function: ", "bad item"], |sc, _| {
        let check = |n: i32| if n == 450 { Err("bad item") } else { Ok(n) };
        pipeline!(sc.range(0..600, partitions = 6).sort_by(|n| *n).try_map(check).collect())
    });
}

#[test]
fn a_panic_on_one_host_while_results_merge() {
    fails(&["Panic: ", "bad merge"], |sc, _| {
        let merge = |a: u64, b: u64| {
            if sc.rank() == 2 && a + b == 600 { panic!("bad merge") } else { a + b }
        };
        pipeline!(sc.range(0..600, partitions = 6).aggregate(0_u64, |count, _| count + 1, merge))
    });
}

#[test]
fn a_failure_stops_endless_work_on_the_other_hosts() {
    fails(&["Panic: ", "bad item"], |sc, _| {
        pipeline!(
            sc.range(0..u64::MAX / 2, partitions = 3)
                .inspect(|n| assert!(*n != 9, "bad item"))
                .count()
        )
    });
}

#[test]
fn different_pipelines() {
    fails(&["Cluster: host 0", "and host 1", "different pipelines"], |sc, _| {
        if sc.rank() == 1 {
            pipeline!(sc.range(0..10).map(|n| n + 1).count())
        } else {
            pipeline!(sc.range(0..10).map(|n| n + 2).count())
        }
    });
}

#[test]
fn different_partition_counts() {
    fails(&["Cluster: "], |sc, _| {
        let partitions = 4 + sc.rank() / 2;
        pipeline!(sc.range(0..1000).map(|n| n % 100).distinct(partitions = partitions).count())
    });
}

#[test]
fn different_source_partition_counts() {
    fails(&["Cluster: "], |sc, _| {
        pipeline!(sc.range(0..1000, partitions = 4 + sc.rank() / 2).count())
    });
}

#[test]
fn different_ranges() {
    fails(&["Cluster: ", "differ"], |sc, _| pipeline!(sc.range(0..1000 + sc.rank() / 2).count()));
}

#[test]
fn different_parallelize_input() {
    fails(&["Cluster: ", "differ", "parallelize"], |sc, _| {
        pipeline!(sc.parallelize(vec![1, 2, sc.rank() / 2]).count())
    });
}

#[test]
fn different_input_files() {
    fails(&["Cluster: ", "differ", "files"], |sc, folder| {
        // The same path, on what stands for each host's own disk.
        let own = folder.join(sc.rank().to_string());
        fs::create_dir(&own).unwrap();
        std::env::set_current_dir(own).unwrap();
        fs::write("input.txt", "line\n".repeat(10 + sc.rank() / 2)).unwrap();
        pipeline!(sc.text_file("input.txt").count())
    });
}

#[test]
fn a_second_pipeline_at_once_is_refused() {
    let launch = Launch::new(|sc, _| {
        let (tell, told) = mpsc::channel();
        let start_another = |_| {
            let second =
                thread::scope(|scope| scope.spawn(|| pipeline!(sc.range(0..5).count())).join());
            tell.send(second.unwrap()).unwrap();
        };
        pipeline!(sc.range(0..3, partitions = 3).foreach(start_another))?;
        told.recv_timeout(Duration::ZERO).unwrap()
    });
    assert_contains(&launch.outcome(&[]), "Cluster error: another pipeline is running");
}
