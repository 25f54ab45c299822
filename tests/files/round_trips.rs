//! What is saved reads back equal.

use std::collections::HashMap;
use std::fmt::Debug;

use rdd_runtime::{Data, pipeline};
use serde::{Deserialize, Serialize};

use crate::scratch::{Scratch, cases, context};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Colour {
    Red,
    #[serde(rename = "=")]
    Even,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Flat {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    maybe: Option<String>,
    #[serde(rename = "=big one")]
    big: u64,
    small: Option<i8>,
    double: f64,
    single: f32,
    flag: bool,
    letter: char,
    colour: Colour,
}

pub(crate) fn text(rng: &mut fastrand::Rng) -> String {
    let parts = [
        "\"", ",", ";", "\n", "\r", " ", "\t", "'", "=", "-", "NA", "1", "true", "é", "\\",
        "\u{FEFF}", "\0",
    ];
    (0..rng.usize(..4)).map(|_| parts[rng.usize(..parts.len())]).collect()
}

pub(crate) fn flat(rng: &mut fastrand::Rng) -> Flat {
    Flat {
        text: text(rng),
        maybe: rng.bool().then(|| text(rng)),
        big: rng.u64(..),
        small: rng.bool().then(|| rng.i8(..)),
        double: f64::from_bits(rng.u64(..0x7FF0 << 48)) * [1.0, -1.0, 0.0][rng.usize(..3)],
        single: rng.f32(),
        flag: rng.bool(),
        letter: text(rng).chars().next().unwrap_or('x'),
        colour: if rng.bool() { Colour::Red } else { Colour::Even },
    }
}

fn through_csv<T: Data + PartialEq + Debug>(items: &[T], delimiter: u8, compression: &str) {
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    pipeline!(sc.parallelize(items, partitions = 3).save_as_csv(
        &out,
        delimiter = delimiter,
        compression = compression
    ))
    .unwrap();
    assert_eq!(pipeline!(sc.csv::<T>(&out, partitions = 7).collect()).unwrap(), items);
}

#[test]
fn random_records_come_back() {
    let sc = context();
    for seed in cases(12) {
        let (mut rng, scratch) = (fastrand::Rng::with_seed(seed), Scratch::new());
        let records: Vec<Flat> =
            (0..[0, 1, 50, 400][seed as usize % 4]).map(|_| flat(&mut rng)).collect();
        let compression = ["none", "gzip", "zstd"][seed as usize % 3];
        through_csv(&records, rng.choice(*b",;\t| ").unwrap(), compression);
        let lines: Vec<_> =
            records.iter().map(|record| record.text.replace(['\n', '\r'], "")).collect();
        let (json, text) = (scratch.path("json"), scratch.path("text"));
        pipeline!((
            sc.parallelize(&records).save_as_json_lines(&json, compression = compression),
            sc.parallelize(&lines).save_as_text_file(&text, compression = compression)
        ))
        .unwrap();
        let back =
            pipeline!((sc.json_lines::<Flat>(&json).collect(), sc.text_file(&text).collect()));
        assert_eq!(back.unwrap(), (records, lines), "seed {seed}");
    }
}

#[test]
fn rows_of_every_shape_come_back() {
    let mut rng = fastrand::Rng::with_seed(1);
    through_csv(&[Some(1), None, None, Some(2)], b',', "none");
    through_csv(&["", " ", "sep=;", "\u{FEFF}"].map(String::from), b',', "none");
    through_csv(&[(None::<u8>, None::<String>), (None, Some(String::new()))], b',', "none");
    through_csv(&[((1, u128::MAX), flat(&mut rng))], b',', "none");
    through_csv(&[vec![1.234, f64::INFINITY], vec![f64::NEG_INFINITY]], b';', "none");
    let map = |n: u8| ["a", "A", " b", "c"].into_iter().map(String::from).zip(n..).collect();
    through_csv::<HashMap<String, u8>>(&(0..20).map(map).collect::<Vec<_>>(), b',', "none");
}

#[test]
fn a_part_longer_than_a_buffer_comes_back() {
    let sc = context();
    for compression in ["none", "gzip", "zstd"] {
        let (scratch, line) = (Scratch::new(), |n: u32| format!("{n:>600}"));
        let out = scratch.path("out");
        pipeline!(
            sc.range(0..2000, partitions = 1)
                .map(line)
                .save_as_text_file(&out, compression = compression)
        )
        .unwrap();
        assert!(
            pipeline!(sc.text_file(&out).collect()).unwrap().into_iter().eq((0..2000).map(line))
        );
    }
}

#[test]
fn an_empty_part_has_the_header() {
    let (sc, scratch) = (context(), Scratch::new());
    let (plain, packed) = (scratch.path("plain"), scratch.path("packed"));
    pipeline!({
        let one = sc.parallelize([flat(&mut fastrand::Rng::with_seed(1))], partitions = 2);
        (one.save_as_csv(&plain), one.save_as_csv(&packed, compression = "gzip"))
    })
    .unwrap();
    for part in [plain.join("part-00000"), packed.join("part-00000.gz")] {
        let lines = pipeline!(sc.text_file(part).collect()).unwrap();
        assert_eq!(lines, ["text,maybe,'=big one,small,double,single,flag,letter,colour"]);
    }
}
