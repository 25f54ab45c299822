//! The workloads at a tenth of their full size, beside rayon and, for some, a loop on one thread.

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{BatchSize, Criterion, SamplingMode};
use rdd_benches::data::Data;
use rdd_benches::engine::Work;
use rdd_benches::workloads::{NAMES, by_hand, one_thread, pipelines};
use rdd_benches::{checksum, is_test_run};
use rdd_runtime::RddContext;

type Engine<'a> = (&'a str, &'a dyn Fn(&str, &Data) -> Option<Work>);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let folder = tempfile::tempdir()?;
    let data = LazyCell::new(|| {
        let data = Data(folder.path().into());
        data.generate(if is_test_run() { 0.001 } else { 0.1 }).expect("the inputs are written");
        data
    });
    let (sc, single) = (RddContext::new()?, RddContext::builder().threads(1).build()?);
    let engines: [Engine; 4] = [
        ("rdd", &|name, data| pipelines::prepare(&sc, name, data)),
        ("rayon", &by_hand::prepare),
        ("rdd_one_thread", &|name, data| pipelines::prepare(&single, name, data)),
        ("loop", &one_thread::prepare),
    ];

    for name in NAMES {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        let expected = LazyCell::new(|| by_hand::prepare(name, &data).expect("it exists")()());
        let count = if one_thread::NAMES.contains(&name) { 4 } else { 2 };
        for (engine, prepare) in &engines[..count] {
            // Lazy, so that a filter on the command line skips the loading too.
            let work = LazyCell::new(|| {
                let work = prepare(name, &data).expect("it exists");
                let found = work()();
                assert!(checksum::agree(&found, &expected), "{found} is not {}", *expected);
                work
            });
            group.bench_function(*engine, |bencher| {
                let work = &*work;
                bencher.iter_batched(|| (), |()| work(), BatchSize::PerIteration);
            });
        }
    }
    criterion.final_summary();
    Ok(())
}
