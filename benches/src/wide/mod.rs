//! Runs the wide set: many small cases, each a pipeline beside the same job on rayon.

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use rdd_runtime::{Error, RddContext};

use crate::is_test_run;

pub mod inputs;
pub mod on_rayon;
mod summary;

pub use summary::{Roughly, Summary};

/// The size at which a job's fixed costs show.
pub const SMALL: usize = 1_000;

/// One run of one engine: how long it took, and the summary of its result.
type Run<'a> = &'a dyn Fn() -> (Duration, f64);

/// Takes cases, and times those that the command line selects.
pub struct Suite {
    size: usize,
    output: Output,
}

enum Output {
    Criterion(Box<Criterion>),
    Table { filters: Vec<String>, rows: Vec<(f64, String)> },
}

/// The `main` of a benchmark. `cases` is called for each size.
pub fn run(cases: fn(&mut Suite, &RddContext, usize)) {
    let large = std::env::var("RDD_BENCH_SIZE").map_or(1_000_000, |size| {
        let count = size.parse::<bytesize::ByteSize>();
        count.expect("RDD_BENCH_SIZE is a count, such as 10M").as_u64() as usize
    });
    let mut sizes = vec![SMALL];
    if large > SMALL && !is_test_run() {
        sizes.push(large);
    }
    let sc = RddContext::new().expect("the context starts");
    let mut suite = Suite { size: 0, output: Output::from_arguments() };
    for size in sizes {
        suite.size = size;
        cases(&mut suite, &sc, size);
    }
    match suite.output {
        Output::Criterion(criterion) => criterion.final_summary(),
        Output::Table { mut rows, .. } => {
            rows.sort_by(|a, b| a.0.total_cmp(&b.0));
            rows.iter().for_each(|(ratio, rest)| println!("{ratio:9.3}x  {rest}"));
        }
    }
}

impl Output {
    fn from_arguments() -> Self {
        let mut filters: Vec<String> = std::env::args().skip(1).collect();
        if std::env::var_os("RDD_BENCH_TABLE").is_some() {
            filters.retain(|argument| !argument.starts_with("--"));
            return Self::Table { filters, rows: Vec::new() };
        }
        let criterion = Criterion::default()
            .sample_size(10)
            .nresamples(2_000)
            .warm_up_time(Duration::from_millis(20))
            .measurement_time(Duration::from_millis(100));
        Self::Criterion(Box::new(criterion.configure_from_args()))
    }
}

impl Suite {
    /// Adds a case that borrows its input, which is only made if some selected case needs it.
    pub fn case<I, A: Summary, B: Summary>(
        &mut self,
        name: &str,
        input: &LazyCell<I, impl FnOnce() -> I>,
        rdd: impl Fn(&I) -> Result<A, Error>,
        rayon: impl Fn(&I) -> B,
    ) {
        self.consuming(name, || &**input, rdd, rayon);
    }

    /// Adds a case that uses its input up. Making the input is not timed.
    pub fn consuming<I, A: Summary, B: Summary>(
        &mut self,
        name: &str,
        input: impl Fn() -> I,
        rdd: impl Fn(I) -> Result<A, Error>,
        rayon: impl Fn(I) -> B,
    ) {
        let rdd = |input| rdd(input).expect("the job runs");
        self.compare(name, B::TOLERANCE, [&|| time(input(), rdd), &|| time(input(), &rayon)]);
    }

    fn compare(&mut self, name: &str, tolerance: f64, engines: [Run; 2]) {
        let size = match self.size {
            size if size % 1_000_000 == 0 => format!("{}M", size / 1_000_000),
            size if size % 1_000 == 0 => format!("{}k", size / 1_000),
            size => size.to_string(),
        };
        let name = format!("{name}/{size}");
        let check = || {
            let [a, b] = engines.map(|run| run().1);
            assert!((a - b).abs() <= tolerance * b.abs(), "{name}: rdd gives {a}, and rayon {b}");
        };
        match &mut self.output {
            Output::Criterion(criterion) => {
                let checked = LazyCell::new(check);
                let mut group = criterion.benchmark_group(&name);
                group.sampling_mode(SamplingMode::Flat);
                for (engine, run) in ["rdd", "rayon"].into_iter().zip(engines) {
                    group.bench_function(engine, |bencher| {
                        LazyCell::force(&checked);
                        bencher.iter_custom(|runs| (0..runs).map(|_| run().0).sum());
                    });
                }
            }
            Output::Table { filters, rows } => {
                if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
                    check();
                    let [rdd, rayon] = engines.map(median);
                    let line = format!("{name:<58} rdd {rdd:>8.1?}  rayon {rayon:>8.1?}");
                    rows.push((rayon.div_duration_f64(rdd), line));
                }
            }
        }
    }
}

fn time<I, R: Summary>(input: I, run: impl Fn(I) -> R) -> (Duration, f64) {
    let start = Instant::now();
    let result = black_box(run(black_box(input)));
    (start.elapsed(), result.summary())
}

/// Of three runs, or of as many as fit in a short while.
fn median(run: Run) -> Duration {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || start.elapsed() < Duration::from_millis(50) {
        times.push(run().0);
    }
    times.sort();
    times[times.len() / 2]
}
