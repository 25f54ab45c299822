//! `parquet` and `save_as_parquet`.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::net::IpAddr;

use rdd_runtime::{Data, pipeline};
use serde::{Deserialize, Serialize};

use crate::round_trips::{Flat, flat, text};
use crate::scratch::{Scratch, assert_fails, cases, context};

#[track_caller]
fn comes_back<T: Data + PartialEq + Debug>(items: &[T]) {
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    let compression = ["none", "snappy", "gzip", "zstd"][items.len() % 4];
    pipeline!(
        sc.parallelize(items, partitions = 3).save_as_parquet(&out, compression = compression)
    )
    .unwrap();
    assert_eq!(pipeline!(sc.parquet::<T>(&out, partitions = 2).collect()).unwrap(), items);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Nested {
    flat: Option<Flat>,
    grid: Vec<Option<Vec<Option<u32>>>>,
    map: BTreeMap<String, Vec<(i16, Option<String>)>>,
}

fn some<T, All: FromIterator<T>>(
    rng: &mut fastrand::Rng,
    make: impl Fn(&mut fastrand::Rng) -> T,
) -> All {
    (0..rng.usize(..3)).map(|_| make(rng)).collect()
}

fn nested(rng: &mut fastrand::Rng) -> Nested {
    Nested {
        flat: rng.bool().then(|| flat(rng)),
        grid: some(rng, |rng| rng.bool().then(|| some(rng, |rng| rng.bool().then(|| rng.u32(..))))),
        map: some(rng, |rng| {
            (text(rng), some(rng, |rng| (rng.i16(..), rng.bool().then(|| text(rng)))))
        }),
    }
}

#[test]
fn random_records_come_back() {
    for seed in cases(40) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let len = if seed % 3 == 0 { rng.usize(..200) } else { rng.usize(..8) };
        comes_back(&(0..len).map(|_| nested(&mut rng)).collect::<Vec<_>>());
    }
}

#[test]
fn records_of_every_shape_come_back() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Open {
        id: u8,
        #[serde(flatten)]
        rest: BTreeMap<String, IpAddr>,
    }
    comes_back::<u8>(&[]);
    comes_back(&[u64::MAX, 0]);
    comes_back(&[None, Some((1, 'a')), None]);
    comes_back(&[vec![], vec![1.5, f64::INFINITY]]);
    comes_back(&[("key".to_owned(), vec![[1i128, -2]], ())]);
    comes_back(&[Open { id: 1, rest: [("at".to_owned(), [192, 0, 2, 1].into())].into() }]);
}

#[test]
fn a_column_keeps_its_type_through_a_row_group_of_nulls() {
    type Sparse = (String, Option<(u8, Vec<f32>)>, BTreeMap<i8, bool>);
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    let record = |n: u32| -> Sparse {
        let last = (n == 19).then_some(());
        (
            "x".repeat(1 << 20),
            last.map(|()| (7, vec![0.5])),
            last.map(|()| (1, true)).into_iter().collect(),
        )
    };
    pipeline!(sc.range(0..20, partitions = 1).map(record).save_as_parquet(&out)).unwrap();
    let back = pipeline!(sc.parquet::<Sparse>(&out, partitions = 2).glom().collect()).unwrap();
    assert_eq!(back.iter().map(Vec::len).collect::<Vec<_>>(), [16, 4]);
    assert!(back.into_iter().flatten().eq((0..20).map(record)));
}

#[derive(Clone, Serialize, Deserialize)]
struct Wide {
    #[serde(rename = "ID")]
    id: Option<i64>,
    tags: Vec<String>,
    name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Narrow {
    id: u8,
    tags: Vec<char>,
    absent: Option<bool>,
}

fn save_wide(scratch: &Scratch) -> std::path::PathBuf {
    let rows =
        [(Some(1), "a b"), (Some(300), "c d"), (None, "e"), (Some(4), "f gg h"), (Some(5), "i")];
    let wide = |(id, tags): (_, &str)| Wide {
        id,
        tags: tags.split(' ').map(String::from).collect(),
        name: "unread".into(),
    };
    let out = scratch.path("out");
    pipeline!(
        context()
            .parallelize(rows, partitions = 1)
            .map(wide)
            .save_as_parquet(&out, compression = "none")
    )
    .unwrap();
    out.join("part-00000")
}

#[test]
fn a_bad_row_names_its_place_or_is_set_aside() {
    let (sc, scratch) = (context(), Scratch::new());
    let (part, bad) = (save_wide(&scratch), scratch.path("bad"));
    assert_fails(
        pipeline!(sc.parquet::<Narrow>(&part).count()),
        &["part-00000, row 2", "`ID`", "300", "u8"],
    );
    assert_fails(
        pipeline!(sc.parquet::<Wide>(&part).try_map(|wide| wide.id.ok_or("no id")).count()),
        &["row 3", "no id"],
    );
    let good = pipeline!(
        sc.parquet::<Narrow>(&part, rejects = &bad).map(|row| (row.id, row.tags)).collect()
    );
    assert_eq!(good.unwrap(), [(1, vec!['a', 'b']), (5, vec!['i'])]);
    let rows = pipeline!(
        sc.json_lines::<serde_json::Value>(&bad).map(|entry| entry["row"].as_u64()).collect()
    );
    assert_eq!(rows.unwrap(), [2, 3, 4].map(Some));
}

#[test]
fn a_column_that_the_type_lacks_is_not_read() {
    let (sc, scratch) = (context(), Scratch::new());
    let mut bytes = std::fs::read(save_wide(&scratch)).unwrap();
    let at = bytes.windows(6).position(|window| window == b"unread").unwrap();
    bytes[at - 12..at + 12].fill(0xFF);
    let path = scratch.file("damaged", bytes);
    assert_eq!(pipeline!(sc.parquet::<Narrow>(&path).first()).unwrap().unwrap().id, 1);
    assert_fails(pipeline!(sc.parquet::<Wide>(&path).count()), &["damaged", "as Parquet"]);
}

#[test]
fn what_does_not_fit_names_its_cause() {
    let (sc, scratch) = (context(), Scratch::new());
    let (part, other) = (save_wide(&scratch), scratch.path("other"));
    assert_fails(
        pipeline!(sc.parquet::<Flat>(&part).count()),
        &["none of the columns", "\"tags\""],
    );
    assert_fails(pipeline!(sc.parquet::<(u8, u8)>(&part).count()), &["tuple of 2", "3 columns"]);
    assert_fails(
        pipeline!(sc.parquet::<u8>(scratch.file("a.csv", "n\n1\n")).count()),
        &["a.csv", "as Parquet"],
    );
    assert_fails(pipeline!(sc.parallelize([u128::MAX]).save_as_parquet(&other)), &["64 bits"]);
    assert_fails(pipeline!(sc.parallelize([Ok::<u8, u8>(1)]).save_as_parquet(&other)), &["enum"]);
    let mixed = [serde_json::json!(1), serde_json::json!("a")];
    assert_fails(
        pipeline!(sc.parallelize(mixed, partitions = 1).save_as_parquet(&other)),
        &["one type"],
    );
}

#[test]
fn a_struct_that_takes_only_names_gets_them() {
    use serde::de::{Deserializer, MapAccess, Visitor};

    struct Names(Vec<String>);
    impl<'de> Deserialize<'de> for Names {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            from.deserialize_struct("Names", &["_2", "_1"], Names(Vec::new()))
        }
    }
    impl<'de> Visitor<'de> for Names {
        type Value = Self;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a map")
        }

        fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
            while let Some((name, value)) = map.next_entry::<String, u8>()? {
                self.0.push(format!("{name}={value}"));
            }
            Ok(self)
        }
    }
    #[derive(Deserialize)]
    struct Derived {
        _2: u8,
        _1: u8,
    }

    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    pipeline!(sc.parallelize([(1u8, 2u8)]).save_as_parquet(&out)).unwrap();
    let names = pipeline!(sc.parquet::<Names>(&out).flat_map(|names| names.0).collect());
    assert_eq!(names.unwrap(), ["_2=2", "_1=1"]);
    let pairs = pipeline!(sc.parquet::<Derived>(&out).map(|row| (row._1, row._2)).collect());
    assert_eq!(pairs.unwrap(), [(1, 2)]);
}
