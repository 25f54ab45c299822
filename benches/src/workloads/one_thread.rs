//! Some of the workloads as plain loops on one thread.

use super::by_hand::{count_words, mapped, most_common, sum_by_key};
use crate::checksum;
use crate::data::{Data, Pair};
use crate::engine::{Work, work};

/// The workloads that have such a loop.
pub const NAMES: [&str; 5] = ["narrow", "wordcount", "group_few", "group_many", "sort"];

fn narrow(numbers: &[i64]) -> i64 {
    let mut sum = 0;
    for x in numbers {
        let x = x * 3 + 1;
        if x % 7 != 0 {
            sum += x ^ (x >> 3);
        }
    }
    sum
}

fn sort(rows: &[Pair]) -> Vec<Pair> {
    let mut copy = rows.to_vec();
    copy.sort_by_key(|row| row.0);
    copy
}

/// Loads the input of the workload with this name.
pub fn prepare(name: &str, data: &Data) -> Option<Work> {
    Some(match name {
        "narrow" => work(data.column(name), |x| narrow(x), checksum::total),
        "wordcount" => {
            work(data.text("words"), |x| most_common(count_words(&mapped(x))), checksum::words)
        }
        "group_few" | "group_many" => work(data.pairs(name), |x| sum_by_key(x), checksum::pairs),
        "sort" => work(data.pairs(name), |x| sort(x), checksum::sorted),
        _ => return None,
    })
}
