//! A spill gives back what serde wrote, or fails at once.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rdd_runtime::{ErrorKind, pipeline};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::tight;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Event {
    id: Id,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    payload: Value,
    #[serde(flatten)]
    rest: BTreeMap<String, Id>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Id {
    Number(u64),
    Name(String),
    Path { parts: Vec<Id> },
}

fn event(n: u64) -> Event {
    let id = |n| match n % 3 {
        0 => Id::Number(n),
        1 => Id::Name(n.to_string()),
        _ => Id::Path { parts: vec![Id::Number(n)] },
    };
    Event {
        id: id(n),
        note: n.is_multiple_of(2).then(|| format!("note {n}")),
        payload: json!({ "list": [n, -1, 0.5, null, "text"], "empty": {} }),
        rest: (0..n % 4).map(|at| (format!("field {at}"), id(n + at))).collect(),
    }
}

#[test]
fn records_that_describe_themselves_come_back_unchanged() {
    let sc = tight();
    let events = pipeline!(
        sc.range(0..500u64)
            .map(|n| (n, event(n)))
            .group_by_key()
            .sort_by_key()
            .values()
            .flatten()
            .collect()
    );
    assert_eq!(events.unwrap(), Vec::from_iter((0..500).map(event)));
}

#[derive(Clone, Serialize, Deserialize)]
struct Price {
    #[serde(deserialize_with = "from_dollars")]
    cents: u64,
}

fn from_dollars<'de, D: Deserializer<'de>>(text: D) -> Result<u64, D::Error> {
    let dollars = String::deserialize(text)?.parse::<u64>();
    dollars.map(|dollars| dollars * 100).map_err(serde::de::Error::custom)
}

#[derive(Clone, Serialize, Deserialize)]
struct Weight(#[serde(deserialize_with = "from_kilos")] u64);

fn from_kilos<'de, D: Deserializer<'de>>(kilos: D) -> Result<u64, D::Error> {
    u64::deserialize(kilos).map(|kilos| kilos * 1_000)
}

#[test]
fn a_record_that_does_not_read_back_fails_the_first_spill_by_name() {
    const LEN: u64 = 1_000_000;
    let (sc, made) = (tight(), AtomicU64::new(0));
    let count = |_: &u64| _ = made.fetch_add(1, Relaxed);
    let prices = pipeline!(
        sc.range(0..LEN).inspect(count).map(|cents| Price { cents }).repartition(2).count()
    );
    let weights = pipeline!(sc.range(0..LEN).inspect(count).map(Weight).repartition(2).count());
    for (error, name) in [(prices.unwrap_err(), "Price"), (weights.unwrap_err(), "Weight")] {
        assert!(error.kind() == ErrorKind::Data && error.to_string().contains(name), "{error}");
    }
    assert!(made.into_inner() < LEN / 10);
}
