//! A lost host gives an error that names it, never a hang, a wrong answer or half an output.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;
use std::{env, fs, process, thread};

use rdd_runtime::{Error, RddContext, pipeline};

use crate::launch::{HOSTS, Host, Launch, assert_contains, eventually, signal};

const KEYS: u64 = 5000;
const ITEMS: u64 = 8 * KEYS;
const PLACES: usize = 6;

/// Ends or stops this process when it has passed one place in the program often enough.
struct Trap {
    place: usize,
    passes_left: AtomicUsize,
    how: String,
}

impl Trap {
    fn from_env() -> Option<Self> {
        let setting = env::var("TEST_TRAP").ok()?;
        let [place, passes, how] = setting.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        Some(Self {
            place: place.parse().unwrap(),
            passes_left: passes.parse::<usize>().unwrap().into(),
            how: how.to_owned(),
        })
    }

    fn pass(&self, place: usize) {
        let is_between_jobs = matches!(place, 0 | 3);
        if place == self.place && (is_between_jobs || self.passes_left.fetch_sub(1, Relaxed) == 0) {
            if self.how == "EXIT" {
                process::exit(0);
            }
            signal(process::id(), &self.how);
        }
    }
}

/// Two jobs with a shuffle each. The second saves.
fn program(sc: &RddContext, folder: &Path) -> Result<u64, Error> {
    let trap = Trap::from_env();
    let pass = |place| trap.iter().for_each(|trap| trap.pass(place));
    println!("joined");
    pass(0);
    let counts = pipeline!(
        sc.range(0..ITEMS, partitions = 6)
            .inspect(|_| pass(1))
            .map(|n| (n % KEYS, 1_u64))
            .reduce_by_key(|a, b| a + b)
            .inspect(|_| pass(2))
            .cache()
    )?;
    pass(3);
    pipeline!(
        counts
            .inspect(|_| pass(4))
            .map(|(key, count)| key * count)
            .sort_by(|n| *n)
            .inspect(|_| pass(5))
            .save_as_text_file(folder.join("out"), overwrite = true)
    )?;
    pipeline!(counts.map(|(_, count)| *count).sum::<u64>())
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_saved(folder: &Path) {
    let out = folder.join("out");
    assert!(out.join("_SUCCESS").exists());
    let parts = names(&out).into_iter().filter(|name| name.starts_with("part-"));
    let text: String = parts.map(|name| fs::read_to_string(out.join(name)).unwrap()).collect();
    assert!(text.lines().eq((0..KEYS).map(|key| (8 * key).to_string())));
}

/// Springs a trap on one host, checks the others, and then starts them all again.
fn lose_a_host(launch: &Launch, rng: &mut fastrand::Rng, place: usize, how: &str) {
    let victim = rng.usize(..HOSTS);
    let trap = format!("{place} {} {how}", rng.usize(..500));
    println!("host {victim}, trap {trap}");
    let trapped = Host::start(launch.command(victim).env("TEST_TRAP", trap));
    let others: Vec<_> =
        (0..HOSTS).filter(|&rank| rank != victim).map(|rank| launch.start(rank)).collect();
    for outcome in others.into_iter().map(Host::outcome) {
        assert_contains(&outcome, &format!("Cluster error: lost {}", launch.name(victim)));
    }
    drop(trapped);
    assert_eq!(names(launch.folder()), [""; 0]);

    assert_eq!(launch.outcome(&[]), ITEMS.to_string());
    assert_eq!(names(launch.folder()), ["out"]);
    assert_saved(launch.folder());
    fs::remove_dir_all(launch.folder().join("out")).unwrap();
}

#[test]
fn a_host_is_killed() {
    let (launch, mut rng) = (Launch::new(program), fastrand::Rng::with_seed(1));
    for place in (0..PLACES).chain([PLACES - 1; 4]) {
        lose_a_host(&launch, &mut rng, place, "KILL");
    }
}

#[test]
fn a_host_leaves_early_as_if_all_were_well() {
    let (launch, mut rng) = (Launch::new(program), fastrand::Rng::with_seed(2));
    for place in 0..PLACES {
        lose_a_host(&launch, &mut rng, place, "EXIT");
    }
}

#[test]
fn a_host_stops_before_a_shuffle() {
    lose_a_host(&Launch::new(program), &mut fastrand::Rng::with_seed(3), 1, "STOP");
}

#[test]
fn a_host_stops_during_a_save() {
    lose_a_host(&Launch::new(program), &mut fastrand::Rng::with_seed(4), 5, "STOP");
}

#[test]
#[ignore = "slow, and the moments of the kills cannot be repeated"]
fn a_hundred_kills_at_random_moments() {
    let (launch, mut rng) = (Launch::new(program), fastrand::Rng::with_seed(5));
    let start_joined = || {
        let hosts = launch.start_all(&[]);
        assert!(eventually(|| hosts.iter().all(|host| host.log().contains("joined"))));
        (Vec::from(hosts), Instant::now())
    };
    let (hosts, start) = start_joined();
    hosts.into_iter().for_each(|host| assert_eq!(host.outcome(), ITEMS.to_string()));
    let whole_run = start.elapsed();

    let (mut errors, mut slowest) = (0, std::time::Duration::ZERO);
    for _ in 0..100 {
        names(launch.folder())
            .iter()
            .for_each(|name| fs::remove_dir_all(launch.folder().join(name)).unwrap());
        let (victim, (mut hosts, _)) = (rng.usize(..HOSTS), start_joined());
        thread::sleep(whole_run.mul_f64(rng.f64()));
        drop(hosts.remove(victim));
        let killed = Instant::now();
        let outcomes: Vec<_> = hosts.into_iter().map(Host::outcome).collect();
        slowest = slowest.max(killed.elapsed());
        let failures: Vec<_> =
            outcomes.iter().filter(|outcome| **outcome != ITEMS.to_string()).collect();
        failures
            .iter()
            .for_each(|outcome| assert_contains(outcome, &format!("lost {}", launch.name(victim))));
        errors += usize::from(!failures.is_empty());
        let left = names(launch.folder());
        if failures.len() < outcomes.len() || !left.is_empty() {
            assert_eq!(left, ["out"], "host {victim} was killed");
            assert_saved(launch.folder());
        }
    }
    println!("{errors} errors, {} right results; all ended within {slowest:?}", 100 - errors);
}
