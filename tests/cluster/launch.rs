//! Runs part of a test in several real processes.
//!
//! Each process is this test binary, told to run the calling test alone. There, [`Launch::new`] runs
//! the program, prints its outcome and exits, so it must be the first thing that a test does.

use std::ffi::OsStr;
use std::fmt::Debug;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use rdd_runtime::__private::ReservedPorts;
use rdd_runtime::{Error, RddContext};
use tempfile::TempDir;

pub(crate) const HOSTS: usize = 3;
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(180);
const OUTCOME: &str = "\noutcome: ";

pub(crate) struct Launch {
    pub(crate) ports: ReservedPorts,
    folder: TempDir,
}

impl Launch {
    /// `program` gets a context and a folder that all hosts share.
    pub(crate) fn new<T: Debug>(
        program: impl FnOnce(&RddContext, &Path) -> Result<T, Error>,
    ) -> Self {
        if let Some(folder) = env::var_os("TEST_FOLDER") {
            match RddContext::new().and_then(|sc| program(&sc, folder.as_ref())) {
                Ok(value) => println!("{OUTCOME}{value:?}"),
                Err(error) => println!("{OUTCOME}{:?} error: {error}", error.kind()),
            }
            process::exit(0);
        }
        Self { ports: ReservedPorts::new(HOSTS).unwrap(), folder: tempfile::tempdir().unwrap() }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// How errors name a host.
    pub(crate) fn name(&self, rank: usize) -> String {
        format!("host {rank} ({})", self.ports.addresses[rank])
    }

    pub(crate) fn command(&self, rank: usize) -> Command {
        self.command_of(env::current_exe().unwrap(), rank)
    }

    pub(crate) fn command_of(&self, program: impl AsRef<OsStr>, rank: usize) -> Command {
        let mut command = Command::new(program);
        command
            .args([
                thread::current().name().unwrap(),
                "--exact",
                "--include-ignored",
                "--nocapture",
            ])
            .env("TEST_FOLDER", self.folder())
            .env("RDD_HOSTS", self.ports.addresses.join(","))
            .env("RDD_RANK", rank.to_string())
            .env("RDD_SECRET", "a secret that only tests use")
            .env("RDD_THREADS", (1 + rank % 2).to_string());
        command
    }

    pub(crate) fn start(&self, rank: usize) -> Host {
        Host::start(&mut self.command(rank))
    }

    pub(crate) fn start_all(&self, variables: &[(&str, &str)]) -> [Host; HOSTS] {
        std::array::from_fn(|rank| Host::start(self.command(rank).envs(variables.iter().copied())))
    }

    /// The outcome on every host, which must be the same.
    #[track_caller]
    pub(crate) fn outcome(&self, variables: &[(&str, &str)]) -> String {
        let [first, others @ ..] = self.start_all(variables).map(Host::outcome);
        for other in others {
            assert!(other == first, "hosts differ:\n{first:.2000}\n{other:.2000}");
        }
        first
    }

    /// The outcome without a cluster.
    pub(crate) fn outcome_alone(&self) -> String {
        Host::start(self.command(1).env_remove("RDD_HOSTS")).outcome()
    }
}

/// A running process, which is killed when this is dropped.
pub(crate) struct Host {
    child: Child,
    log: PathBuf,
    _folder: TempDir,
}

impl Host {
    pub(crate) fn start(command: &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        let file = File::create(&log).unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Self { child, log, _folder: folder }
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub(crate) fn signal(&self, name: &str) {
        signal(self.child.id(), name);
    }

    /// The program's value as `Debug` prints it, or `Kind error: message`.
    #[track_caller]
    pub(crate) fn outcome(mut self) -> String {
        let has_ended = eventually(|| !self.is_running());
        let log = self.log();
        assert!(has_ended, "the process hangs:\n{log}");
        let Some((_, outcome)) = log.split_once(OUTCOME) else { panic!("no outcome:\n{log}") };
        outcome.trim_end().to_owned()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub(crate) fn signal(process: u32, name: &str) {
    Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap();
}

#[must_use]
pub(crate) fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if condition() {
            return true;
        }
        thread::sleep(Duration::from_millis(5));
    }
    false
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text:.2000}");
}
