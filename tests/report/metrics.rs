use std::time::Duration;

use rdd_runtime::{RangePartitioner, RddContext, StageMetrics, pipeline};

use crate::builder;

fn stages(sc: &RddContext) -> Vec<StageMetrics> {
    sc.last_job().unwrap().stages
}

/// Each stage's number, records in and records out.
fn records(sc: &RddContext) -> Vec<(usize, u64, u64)> {
    stages(sc).iter().map(|stage| (stage.number, stage.records_in, stage.records_out)).collect()
}

#[test]
fn a_shuffle_counts_what_is_left_after_combining() {
    let sc = builder().build().unwrap();
    assert!(sc.last_job().is_none());
    pipeline!({
        let pairs = sc.range(0..1000u64, partitions = 4).map(|n| (n % 10, n));
        pairs.reduce_by_key(|a, b| a + b).filter(|(key, _)| *key < 3).collect()
    })
    .unwrap();
    assert_eq!(records(&sc), [(1, 1000, 40), (2, 40, 3)]);

    let job = sc.last_job().unwrap();
    let shuffled: Vec<_> = job.stages.iter().map(|stage| stage.bytes_shuffled).collect();
    assert_eq!(shuffled, [40 * 16, 0]);
    assert_eq!(job.stages.iter().map(|stage| stage.time).sum::<Duration>(), job.time);
    assert_eq!((job.plan.stages(), job.bytes_sent, &job.error), (2, 0, &None));
    let text = job.to_string();
    let cells: Vec<_> = text.lines().nth(2).unwrap().split_whitespace().collect();
    assert_eq!(cells[2..6], ["1000", "40", "640", "B"], "{text}");
}

#[test]
fn every_source_counts_each_record_once() {
    let (sc, dir) = (builder().build().unwrap(), tempfile::tempdir().unwrap());
    let (items, path) = (vec![7u32; 50_000], dir.path().join("lines.txt"));
    std::fs::write(&path, "line\n".repeat(50_000)).unwrap();
    let read = || assert_eq!(stages(&sc)[0].records_in, 50_000);

    pipeline!(sc.text_file(&path, partitions = 3).count()).unwrap();
    read();
    pipeline!(sc.parallelize(items.clone()).glom().count()).unwrap();
    read();
    let cached = pipeline!(sc.parallelize(&items).cache()).unwrap();
    assert_eq!(records(&sc), [(1, 50_000, 50_000)]);
    pipeline!(cached.count()).unwrap();
    read();
    pipeline!(cached.count_by_value()).unwrap();
    assert_eq!(stages(&sc).len(), 1);
    read();
}

#[test]
fn saves_count_what_they_write_and_files_what_they_read() {
    let (sc, dir) = (builder().build().unwrap(), tempfile::tempdir().unwrap());
    let [text, csv, json] = ["text", "csv", "json"].map(|name| dir.path().join(name));
    pipeline!({
        let pairs = sc.range(0..1000u32).filter(|n| n % 4 == 0).map(|n| (n, n));
        (pairs.save_as_text_file(&text), pairs.save_as_csv(&csv), pairs.save_as_json_lines(&json))
    })
    .unwrap();
    assert_eq!(records(&sc), [(1, 1000, 3 * 250)]);
    pipeline!(sc.csv::<(u32, u32)>(&csv).union(sc.json_lines::<(u32, u32)>(&json)).collect())
        .unwrap();
    assert_eq!(records(&sc), [(1, 250, 250), (2, 250, 250)]);
}

#[test]
fn a_sort_is_one_shuffle() {
    let sc = builder().build().unwrap();
    pipeline!(sc.range(0..100_000u64).sort_by(|n| n % 977).collect()).unwrap();
    assert_eq!(records(&sc), [(1, 100_000, 100_000), (2, 100_000, 100_000)]);
    assert_eq!((stages(&sc)[0].bytes_shuffled, stages(&sc)[1].bytes_shuffled), (800_000, 0));
}

#[test]
fn the_large_side_of_a_join_is_read_by_the_stage_that_it_is_fused_into() {
    let sc = builder().build().unwrap();
    pipeline!({
        let small = sc.range(0..10u64).map(|n| (n, n));
        sc.range(0..5000u64).map(|n| (n % 20, n)).join(small).collect_as_map()
    })
    .unwrap();
    let counts: Vec<_> = records(&sc).iter().map(|&(_, read, written)| (read, written)).collect();
    assert_eq!(counts, [(10, 10), (5000, 2500)]);
}

#[test]
fn a_hot_key_shows_as_skew_though_it_is_one_group() {
    let sc = builder().build().unwrap();
    pipeline!({
        let pairs = sc.range(0..1000u32).map(|n| (if n < 700 { 150 } else { n - 700 }, n));
        pairs.group_by_key(partitioner = RangePartitioner::from_bounds(vec![99, 199])).count()
    })
    .unwrap();
    let sizes = stages(&sc)[1].partitions;
    assert_eq!((sizes.count, sizes.median, sizes.largest, sizes.largest_index), (3, 100, 800, 1));
    assert_eq!(sizes.skew(), 8.0);
}

#[test]
fn partitions_that_take_skips_are_not_counted_as_empty() {
    let sc = builder().build().unwrap();
    pipeline!(sc.range(0..1_000_000, partitions = 10).take(5)).unwrap();
    let stage = &stages(&sc)[0];
    assert_eq!((stage.records_out, stage.partitions.count, stage.partitions.skew()), (5, 1, 1.0));
}

#[test]
fn spills_and_peak_memory_go_to_the_job_that_caused_them() {
    let roomy = builder().build().unwrap();
    let tight = builder().memory_limit(1 << 20).build().unwrap();
    let shuffle = |sc: &RddContext| {
        pipeline!(sc.range(0..1_000_000u64).repartition(4).count()).unwrap();
        stages(sc).remove(0)
    };
    let (kept, spilled) = (shuffle(&roomy), shuffle(&tight));
    assert!(kept.bytes_spilled == 0 && kept.peak_memory >= 8_000_000, "{kept:?}");
    assert!(spilled.bytes_spilled > 1_000_000, "{spilled:?}");
    assert!(spilled.peak_memory < kept.peak_memory, "{spilled:?}");

    // Another thread spills on the same context, all within this job's one stage.
    let elsewhere = |_| std::thread::scope(|scope| _ = scope.spawn(|| shuffle(&tight)));
    pipeline!(tight.range(0..1).foreach(elsewhere)).unwrap();
    assert_eq!(stages(&tight)[0].bytes_spilled, 0);
}

#[test]
fn a_nested_pipeline_is_part_of_the_job_around_it() {
    let sc = builder().memory_limit(1).build().unwrap();
    let inner = |_| pipeline!(sc.range(0..1000).repartition(2).count());
    pipeline!(sc.range(0..3).try_map(inner).count()).unwrap();
    assert_eq!(sc.recent_jobs().len(), 1);
    assert!(stages(&sc)[0].records_in == 3 && stages(&sc)[0].bytes_spilled > 0);
}

#[test]
fn a_failed_job_has_its_error_and_the_stages_that_ran() {
    let sc = builder().build().unwrap();
    let failed =
        pipeline!(sc.parallelize(["1", "x"]).try_map(str::parse::<u8>).distinct().collect());
    let job = sc.last_job().unwrap();
    assert_eq!((job.error, job.stages.len()), (Some(failed.unwrap_err().to_string()), 1));
}

#[test]
fn only_the_last_hundred_jobs_are_kept() {
    let sc = builder().build().unwrap();
    for size in 0..250u64 {
        pipeline!(sc.range(0..size).count()).unwrap();
    }
    assert!(sc.recent_jobs().iter().map(|job| job.stages[0].records_in).eq(150..250));
}
