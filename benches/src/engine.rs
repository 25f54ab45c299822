//! How a Rust engine answers `compare.py`: it is run as `ENGINE WORKLOAD DATA_DIR RUNS`, and prints
//! one line of JSON. `peers/protocol.py` does the same for the engines in Python.

use std::error::Error;
use std::fs;
use std::rc::Rc;
use std::time::Instant;

use serde_json::{Value, json};

use crate::data::Data;

/// A result in memory. Calling it gives the checksum; neither that nor dropping it is timed.
pub type Outcome = Box<dyn FnOnce() -> Value>;

/// The timed part of a workload, with its input loaded.
pub type Work = Box<dyn Fn() -> Outcome>;

/// Joins the timed part of a workload to the checksum of its result.
pub fn work<I: 'static, R: 'static>(
    input: I,
    run: impl Fn(&I) -> R + 'static,
    checksum: impl Fn(R) -> Value + 'static,
) -> Work {
    let checksum = Rc::new(checksum);
    Box::new(move || {
        let (result, checksum) = (run(std::hint::black_box(&input)), checksum.clone());
        Box::new(move || checksum(result))
    })
}

/// Runs the workload named on the command line: once for its memory, then `RUNS` times for its speed.
pub fn serve(prepare: impl FnOnce(&str, &Data) -> Option<Work>) -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, folder, runs] = &arguments[..] else {
        return Err("expected WORKLOAD DATA_DIR RUNS".into());
    };
    let work = prepare(name, &Data(folder.into())).ok_or(format!("no workload is named {name}"))?;

    // Writing 5 lowers the process's peak to what it holds now.
    fs::write("/proc/self/clear_refs", "5")?;
    let loaded = peak_mib()?;
    let mut outcome = work();
    let work_mib = peak_mib()? - loaded;

    let mut seconds = Vec::new();
    for _ in 0..runs.parse()? {
        drop(outcome);
        let start = Instant::now();
        outcome = work();
        seconds.push(start.elapsed().as_secs_f64());
    }
    println!("{}", json!({ "seconds": seconds, "work_mib": work_mib, "checksum": outcome() }));
    Ok(())
}

/// The most memory that this process has had resident.
pub fn peak_mib() -> Result<f64, Box<dyn Error>> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kib = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    Ok(kib.ok_or("/proc/self/status has no VmHWM")?.parse::<f64>()? / 1024.0)
}
