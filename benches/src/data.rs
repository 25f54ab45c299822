//! The workloads' input files.
//!
//! `NAME.i64` is a column of little-endian integers. Pairs are two columns, `NAME.key.i64` and
//! `NAME.value.i64`. `NAME.txt` is UTF-8, and each of its lines ends in `\n`.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::iter::repeat_with;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::random::{letters, prose, sparse};

/// A key and a value.
pub type Pair = (i64, i64);

/// A folder of input files.
#[derive(Debug)]
pub struct Data(pub PathBuf);

impl Data {
    /// The path of a text file.
    pub fn text(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.txt"))
    }

    /// Loads a column.
    pub fn column(&self, name: &str) -> Vec<i64> {
        self.read(name).collect()
    }

    /// Loads pairs.
    pub fn pairs(&self, name: &str) -> Vec<Pair> {
        self.read(&format!("{name}.key")).zip(self.read(&format!("{name}.value"))).collect()
    }

    /// Streams, so that loading leaves no freed memory behind for the timed work to reuse.
    fn read(&self, name: &str) -> impl Iterator<Item = i64> + use<> {
        let path = self.column_path(name);
        let file = File::open(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let rows = file.metadata().expect("an open file has a size").len() as usize / 8;
        let mut file = BufReader::new(file);
        (0..rows).map(move |_| {
            let mut bytes = [0; 8];
            file.read_exact(&mut bytes).expect("the column is readable");
            i64::from_le_bytes(bytes)
        })
    }

    fn column_path(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.i64"))
    }

    /// Writes the files that are missing. `README.md` gives their sizes at scale 1.
    pub fn generate(&self, scale: f64) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        let scaled = |count: u64| ((count as f64 * scale) as u64).max(10);
        let (rows, lookup, set) = (scaled(20_000_000), scaled(1_000_000), scaled(5_000_000));
        let (many, nodes) = (scaled(4_000_000), scaled(500_000));
        let key_below = |count| move |rng: &mut Rng| sparse(rng.u64(..count));
        let below = |limit| move |rng: &mut Rng| rng.i64(0..limit);

        self.draw("narrow", scaled(50_000_000), below(1_000_000))?;
        self.draw("top", scaled(50_000_000), |rng| rng.i64(..))?;
        self.draw("group_few.key", rows, key_below(1_000))?;
        self.draw("group_few.value", rows, below(1_000))?;
        self.draw("group_many.key", rows, key_below(many))?;
        self.draw("group_many.value", rows, below(1_000))?;
        self.draw("join_left.key", rows, key_below(lookup * 10 / 9))?;
        self.draw("join_left.value", rows, below(100))?;
        self.write("join_right.key", (0..lookup).map(sparse))?;
        self.draw("join_right.value", lookup, below(100))?;
        self.draw("sort.key", rows, |rng| rng.i64(..))?;
        self.draw("sort.value", rows, below(1_000_000))?;
        self.draw("set_left", 2 * set, key_below(set))?;
        self.draw("set_right", 2 * set, |rng| sparse(set * 2 / 5 + rng.u64(..set)))?;
        self.write("edges.key", edges(nodes).map(|edge| edge.0))?;
        self.write("edges.value", edges(nodes).map(|edge| edge.1))?;
        create(&self.text("words"), |out| write_words(out, scaled(200_000_000), scaled(700_000)))?;
        create(&self.text("stations"), |out| write_readings(out, rows))
    }

    fn draw(&self, name: &str, rows: u64, draw: impl Fn(&mut Rng) -> i64) -> io::Result<()> {
        let mut rng = Rng::with_seed(
            name.bytes().fold(0, |seed, b| sparse(seed + 256 * u64::from(b)) as u64 >> 1),
        );
        self.write(name, (0..rows).map(|_| draw(&mut rng)))
    }

    fn write(&self, name: &str, mut column: impl Iterator<Item = i64>) -> io::Result<()> {
        create(&self.column_path(name), |out| {
            column.try_for_each(|number| out.write_all(&number.to_le_bytes()))
        })
    }
}

/// Leaves a file that exists alone, and gives a new one its name only once it is whole.
fn create(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    let partial = path.with_extension("partial");
    let mut out = BufWriter::new(File::create(&partial)?);
    fill(&mut out)?;
    out.flush()?;
    fs::rename(partial, path)
}

/// Ten distinct edges for each node on average, most of them to a few popular targets.
fn edges(nodes: u64) -> impl Iterator<Item = Pair> {
    let (mut rng, mut seen) = (Rng::with_seed(1), HashSet::new());
    repeat_with(move || (rng.u64(..nodes), (rng.f64().powi(3) * nodes as f64) as u64))
        .filter(move |&edge| seen.insert(edge))
        .map(|(source, target)| (sparse(source), sparse(target)))
        .take(10 * nodes as usize)
}

fn write_words(out: &mut dyn Write, bytes: u64, vocabulary: u64) -> io::Result<()> {
    let mut written = 0;
    for line in prose(&mut Rng::with_seed(2), vocabulary as usize) {
        written += line.len() as u64 + 1;
        if written > bytes {
            break;
        }
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn write_readings(out: &mut dyn Write, rows: u64) -> io::Result<()> {
    let mut rng = Rng::with_seed(3);
    let stations: Vec<(String, i32)> = (0..400)
        .map(|index| {
            let prefix = ["São ", "Bad Kö", "Mount Saint "].get(index % 16).unwrap_or(&"");
            let len = rng.usize(4..=12);
            (format!("{prefix}{}", letters(&mut rng, len)), rng.i32(-100..300))
        })
        .collect();
    (0..rows).try_for_each(|_| {
        let (name, climate) = &stations[rng.usize(..stations.len())];
        let tenths = climate + (0..3).map(|_| rng.i32(-100..=100)).sum::<i32>();
        let sign = if tenths < 0 { "-" } else { "" };
        writeln!(out, "{name};{sign}{}.{}", tenths.abs() / 10, tenths.abs() % 10)
    })
}
