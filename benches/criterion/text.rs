//! The helpers in `rdd_runtime::text`, beside their counterparts in `std`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput};
use fastrand::Rng;
use rdd_benches::is_test_run;
use rdd_benches::random::{letters, prose};
use rdd_runtime::text;

fn compare<T: PartialEq + std::fmt::Debug>(
    criterion: &mut Criterion,
    name: &str,
    lines: impl Iterator<Item = String>,
    ours: impl Fn(&str) -> T,
    theirs: impl Fn(&str) -> T,
) {
    // Too many for the branch predictor to learn, and side by side in memory as in a file.
    let count = if is_test_run() { 100 } else { 200_000 };
    let text: String = lines.take(count).map(|line| line + "\n").collect();
    let lines: Vec<&str> = text.lines().collect();
    lines.iter().for_each(|line| assert_eq!(ours(line), theirs(line), "{line:?}"));

    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(count as u64));
    group.bench_function("rdd", |b| b.iter(|| lines.iter().for_each(|l| _ = black_box(ours(l)))));
    group.bench_function("std", |b| b.iter(|| lines.iter().for_each(|l| _ = black_box(theirs(l)))));
}

fn bytes_in<'a>(parts: impl Iterator<Item = &'a str>) -> usize {
    parts.map(|part| black_box(part).len()).sum()
}

/// Lines of `fields` fields, each of up to `longest` letters.
fn records(fields: usize, longest: usize) -> impl Iterator<Item = String> {
    let mut rng = Rng::with_seed(1);
    let mut field = move || {
        let len = rng.usize(..=longest);
        letters(&mut rng, len)
    };
    std::iter::repeat_with(move || Vec::from_iter((0..fields).map(|_| field())).join(";"))
}

fn main() {
    let criterion = &mut Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(500))
        .configure_from_args();
    compare(
        criterion,
        "words/prose",
        prose(&mut Rng::with_seed(1), 10_000),
        |line| bytes_in(text::words(line)),
        |line| bytes_in(line.split_ascii_whitespace()),
    );
    for (shape, fields, longest) in [("2_short", 2, 12), ("10_short", 10, 12), ("3_long", 3, 200)] {
        compare(
            criterion,
            &format!("fields/{shape}"),
            records(fields, longest),
            |line| bytes_in(text::fields(line, b';')),
            |line| bytes_in(line.split(';')),
        );
        compare(
            criterion,
            &format!("split_once/{shape}"),
            records(fields, longest),
            |line| text::split_once(line, b';').map(|(a, b)| bytes_in([a, b].into_iter())),
            |line| line.split_once(';').map(|(a, b)| bytes_in([a, b].into_iter())),
        );
    }
    for (shape, span, decimals) in [("readings", 80.0, 1), ("prices", 1e4, 2), ("long", 360.0, 9)] {
        let mut rng = Rng::with_seed(1);
        compare(
            criterion,
            &format!("parse_f64/{shape}"),
            std::iter::repeat_with(|| format!("{:.decimals$}", (rng.f64() - 0.3) * span)),
            text::parse_f64,
            str::parse,
        );
    }
    criterion.final_summary();
}
