//! Runs a program as a cluster of processes on this machine: `rdd-local 3 ./program args..`.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rdd_runtime::__private::ReservedPorts;
use rdd_runtime::RddContext;
use ring::rand::{SystemRandom, generate};

const MOST_PROCESSES: usize = 64;
/// After one process fails, the others have this long to say why and end by themselves.
const GRACE: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(10);

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let count = arguments.first().and_then(|count| count.to_str()?.parse().ok());
    let (Some(count @ 1..=MOST_PROCESSES), [_, program, arguments @ ..]) = (count, &arguments[..])
    else {
        eprintln!("usage: rdd-local PROCESSES PROGRAM [ARGUMENT..]");
        eprintln!("Runs PROGRAM as a cluster of 1 to {MOST_PROCESSES} processes on this machine.");
        return ExitCode::from(2);
    };
    run(count, Command::new(program).args(arguments)).unwrap_or_else(|error| {
        eprintln!("rdd-local: {error}");
        ExitCode::FAILURE
    })
}

fn run(count: usize, command: &mut Command) -> Result<ExitCode, Box<dyn Error>> {
    if env::var_os("RDD_HOSTS").is_some_and(|hosts| !hosts.is_empty()) {
        return Err("RDD_HOSTS is already set".into());
    }
    // Each process would otherwise take the default for the whole machine.
    let machine = RddContext::new()?;
    for (name, whole) in
        [("RDD_THREADS", machine.threads()), ("RDD_MEMORY", machine.memory_limit())]
    {
        if env::var_os(name).is_none_or(|value| value.is_empty()) {
            command.env(name, (whole / count).max(1).to_string());
        }
    }
    let secret = generate::<[u8; 32]>(&SystemRandom::new()).map_err(|_| "cannot make a secret")?;
    command.env("RDD_SECRET", secret.expose().map(|byte| format!("{byte:02x}")).concat());
    let ports = ReservedPorts::new(count)?;
    command.env("RDD_HOSTS", ports.addresses.join(","));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());

    thread::scope(|scope| {
        let mut processes = Processes(Vec::new());
        for rank in 0..count {
            let started = command.env("RDD_RANK", rank.to_string()).spawn();
            let mut child = started.map_err(|cause| {
                format!("cannot start {}: {cause}", command.get_program().display())
            })?;
            let (output, errors) = (child.stdout.take(), child.stderr.take());
            scope.spawn(move || output.map(|output| relay(rank, output, io::stdout())));
            scope.spawn(move || errors.map(|errors| relay(rank, errors, io::stderr())));
            processes.0.push((rank, child));
        }
        Ok(processes.wait()?)
    })
}

/// Copies whole lines, each marked with the rank that wrote it.
fn relay(rank: usize, from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mark = format!("[{rank}] ");
    BufReader::new(from)
        .split(b'\n')
        .try_for_each(|line| to.write_all(&[mark.as_bytes(), &line?, b"\n"].concat()))
}

/// Those that still run, with their ranks. Dropping this kills them.
struct Processes(Vec<(usize, Child)>);

impl Processes {
    fn wait(&mut self) -> io::Result<ExitCode> {
        let mut failed_at: Option<Instant> = None;
        while !self.0.is_empty() && failed_at.is_none_or(|time| time.elapsed() < GRACE) {
            thread::sleep(POLL);
            for index in (0..self.0.len()).rev() {
                let Some(status) = self.0[index].1.try_wait()? else { continue };
                let (rank, _) = self.0.remove(index);
                if !status.success() {
                    eprintln!("rdd-local: process {rank} failed ({status})");
                    failed_at.get_or_insert_with(Instant::now);
                }
            }
        }
        Ok(if failed_at.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        for (_, child) in &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
