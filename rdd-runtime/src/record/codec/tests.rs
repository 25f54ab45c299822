use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::CString;
use std::fmt::Debug;
use std::net::IpAddr;

use serde::{Deserialize, Deserializer, Serializer};
use serde_json::{Value, json};

use super::*;
use crate::ErrorKind;

fn encoded<T: Serialize>(items: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(items, &mut bytes).unwrap();
    bytes
}

fn copied<T: Serialize + DeserializeOwned>(items: &[T]) -> Vec<T> {
    let mut copies = Vec::new();
    decode(&encoded(items), &mut copies).unwrap();
    copies
}

#[track_caller]
fn survives<T: Serialize + DeserializeOwned + PartialEq + Debug>(items: &[T]) {
    assert_eq!(copied(items), items);
    check_round_trip(items).unwrap();
}

#[derive(Serialize, Deserialize, PartialEq, Debug, Clone)]
enum Tree {
    Unit,
    Newtype(Option<Box<Tree>>),
    Tuple(i64, String),
    Struct { children: Vec<Tree>, by_pair: BTreeMap<(u8, char), Tree> },
}

fn tree(rng: &mut fastrand::Rng, depth: usize) -> Tree {
    match rng.usize(..if depth == 0 { 2 } else { 4 }) {
        0 => Tree::Unit,
        1 => Tree::Tuple(rng.i64(..), (0..rng.usize(..100)).map(|_| rng.char(..)).collect()),
        2 => Tree::Newtype(rng.bool().then(|| Box::new(tree(rng, depth - 1)))),
        _ => Tree::Struct {
            children: (0..rng.usize(..4)).map(|_| tree(rng, depth - 1)).collect(),
            by_pair: (0..rng.u8(..3)).map(|n| ((n, rng.char(..)), tree(rng, depth - 1))).collect(),
        },
    }
}

fn trees(count: usize) -> Vec<Tree> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| tree(&mut rng, 4)).collect()
}

#[test]
fn plain_values_survive() {
    survives::<u8>(&[]);
    survives(&[(), ()]);
    survives(&[(i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN, true, 'é')]);
    survives(&[(u8::MAX, u16::MAX, u32::MAX, u64::MAX, u128::MAX, false, [1.5_f32; 3])]);
    survives(&[CString::new("bytes").unwrap()]);
    survives(&[None, Some(None), Some(Some(()))]);
    survives(&[None, Some(Value::Null), Some(json!({"a": [1, -2, 0.5, null, {"b": "c"}]}))]);
    survives(&trees(300));
}

#[test]
fn floats_keep_their_bits() {
    let [(single, double, zero)] =
        copied(&[(f32::from_bits(0x7fc0_0123), -f64::NAN, -0.0_f64)])[..]
    else {
        panic!()
    };
    assert_eq!(single.to_bits(), 0x7fc0_0123);
    assert_eq!(double.to_bits(), (-f64::NAN).to_bits());
    assert!(zero.is_sign_negative());
}

#[test]
fn serde_attributes_survive() {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Outer {
        #[serde(skip_serializing_if = "Option::is_none", default)]
        note: Option<Option<u8>>,
        #[serde(flatten)]
        inner: Inner,
        #[serde(flatten)]
        rest: BTreeMap<String, Value>,
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Inner {
        address: IpAddr,
        nested: Option<Option<()>>,
        trees: Vec<Tree>,
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    #[serde(untagged)]
    enum Untagged {
        Nothing,
        Number(i64),
        Point { x: f64, tree: Tree },
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    #[serde(tag = "type")]
    enum Internal {
        Unit,
        Fields { value: Untagged },
    }
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    #[serde(tag = "type", content = "data")]
    enum Adjacent {
        Unit,
        Pair(u8, Internal),
    }

    for (note, extra) in [(None, 0), (Some(None), 2), (Some(Some(1)), 300)] {
        let inner = Inner { address: [10, 0, 0, 1].into(), nested: Some(None), trees: trees(20) };
        let rest = (0..extra).map(|n| (n.to_string(), json!(n))).collect();
        survives(&[Outer { note, inner, rest }]);
    }
    let pair = |value| Adjacent::Pair(1, Internal::Fields { value });
    survives(&[
        Adjacent::Unit,
        Adjacent::Pair(0, Internal::Unit),
        pair(Untagged::Nothing),
        pair(Untagged::Number(-1)),
        pair(Untagged::Point { x: 0.5, tree: Tree::Unit }),
    ]);
}

#[test]
fn lengths_are_exact_whether_or_not_they_were_announced() {
    #[derive(Serialize, Deserialize, PartialEq, Debug)]
    struct Unannounced(#[serde(serialize_with = "unannounced")] Vec<u16>);
    fn unannounced<S: Serializer>(items: &[u16], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(items.iter().filter(|_| true))
    }

    for len in [0, 1, 254, 255, 256, 1000] {
        let items = [("x".repeat(len), vec![7_u8; len], Unannounced(vec![9; len]))];
        survives(&items);
        let (text, known, unknown) = copied(&items).remove(0);
        assert_eq!([text.capacity(), known.capacity(), unknown.0.capacity()], [len; 3]);
    }
}

#[test]
fn blocks_can_be_concatenated() {
    let items = trees(50);
    let (mut bytes, mut copies) = (Vec::new(), Vec::<Tree>::new());
    for block in items.chunks(7) {
        encode(block, &mut bytes).unwrap();
    }
    decode(&bytes, &mut copies).unwrap();
    assert_eq!(copies, items);
}

#[test]
fn a_field_name_is_written_once_in_a_block() {
    #[derive(Serialize, Clone)]
    struct Row {
        a_very_long_name_for_one_byte: u8,
    }
    assert!(encoded(&vec![Row { a_very_long_name_for_one_byte: 1 }; 1000]).len() < 6100);
}

#[test]
fn damaged_bytes_never_panic() {
    let bytes = encoded(&trees(5));
    let mut rng = fastrand::Rng::with_seed(2);
    for at in 1..bytes.len() {
        let error = decode::<Tree>(&bytes[..at], &mut Vec::new()).unwrap_err();
        assert!(error.to_string().contains("Tree"), "{error}");
        let mut damaged = bytes.clone();
        damaged[at] = rng.u8(..);
        if let Err(error) = decode::<Tree>(&damaged, &mut Vec::new()) {
            assert_eq!(error.kind(), ErrorKind::Data);
        }
    }
}

#[test]
fn a_failed_block_leaves_nothing_behind() {
    let cell = std::cell::RefCell::new(1);
    let _borrowed = cell.borrow_mut();
    let mut bytes = vec![1, 2];
    assert!(encode(&[&cell], &mut bytes).unwrap_err().to_string().contains("RefCell"));
    assert_eq!(bytes, [1, 2]);
}

#[test]
fn the_check_allows_hash_order_and_skipped_fields() {
    #[derive(Serialize, Deserialize)]
    struct Row {
        set: HashSet<u32>,
        map: HashMap<u32, Tree>,
        #[serde(skip)]
        _scratch: u8,
    }
    let row = Row { set: (0..99).collect(), map: (0..).zip(trees(30)).collect(), _scratch: 1 };
    check_round_trip(&[row]).unwrap();
}

#[test]
fn the_check_names_a_type_that_does_not_come_back() {
    #[derive(Serialize, Deserialize)]
    struct Parsed(#[serde(deserialize_with = "yes_or_no")] bool);
    fn yes_or_no<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
        Ok(String::deserialize(deserializer)? == "yes")
    }
    #[derive(Serialize, Deserialize)]
    struct Scaled(#[serde(deserialize_with = "to_cents")] u64);
    fn to_cents<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        Ok(u64::deserialize(deserializer)? * 100)
    }

    let message = check_round_trip(&[Parsed(true)]).unwrap_err().to_string();
    assert!(message.contains("Parsed` does not undo") && message.contains("a string"), "{message}");
    let message = check_round_trip(&[vec![Scaled(0), Scaled(3)]]).unwrap_err().to_string();
    assert!(message.contains("Scaled") && message.contains("came back changed"), "{message}");
}

#[test]
fn a_digest_holds_vectors_to_their_order_but_not_hash_sets() {
    fn of<T: Serialize>(item: T) -> u64 {
        digest(&encoded(&[item])).unwrap()
    }
    assert_ne!(of(vec![1, 2]), of(vec![2, 1]));
    assert_ne!(of(&[1, 2][..]), of(&[2, 1][..]));
    assert_eq!(
        of(vec![HashSet::<u8>::from_iter(0..99)]),
        of(vec![HashSet::<u8>::from_iter(0..99)])
    );
}
