//! The workloads written by hand on rayon and hashbrown: files are mapped, keys are borrowed, and
//! each thread fills its own table where keys are few. Where they are many, sorting is faster.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::hash::Hash;
use std::path::Path;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use memmap2::Mmap;
use rayon::prelude::*;

use super::Readings;
use crate::checksum;
use crate::data::{Data, Pair};
use crate::engine::{Work, work};

/// One slice for each thread.
pub fn shares<T: Sync>(items: &[T]) -> rayon::slice::Chunks<'_, T> {
    items.par_chunks(items.len().div_ceil(rayon::current_num_threads()).max(1))
}

/// One run of whole lines for each thread.
fn line_shares(text: &[u8]) -> impl ParallelIterator<Item = &[u8]> {
    let threads = rayon::current_num_threads();
    let start = move |share: usize| {
        let before = &text[..text.len() * share / threads];
        memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)
    };
    (0..threads).into_par_iter().map(move |share| &text[start(share)..start(share + 1)])
}

#[allow(unsafe_code)]
pub(super) fn mapped(path: &Path) -> Mmap {
    // SAFETY: the input files do not change once they have their names.
    File::open(path).and_then(|file| unsafe { Mmap::map(&file) }).expect("the input is readable")
}

/// Merges the threads' tables, in order.
pub fn merged<K: Hash + Eq + Send, V: Send>(
    tables: impl ParallelIterator<Item = HashMap<K, V>>,
    merge: impl Fn(&mut V, V) + Sync,
) -> HashMap<K, V> {
    let absorb = |mut table: HashMap<K, V>, other| {
        for (key, value) in other {
            match table.entry(key) {
                Entry::Occupied(entry) => merge(entry.into_mut(), value),
                Entry::Vacant(entry) => drop(entry.insert(value)),
            }
        }
        table
    };
    tables.reduce_with(absorb).unwrap_or_default()
}

/// The `n` greatest items, greatest first.
pub fn greatest<T: Ord>(items: impl IntoIterator<Item = T>, n: usize) -> Vec<T> {
    let mut items = items.into_iter();
    let mut kept: BinaryHeap<_> = items.by_ref().take(n).map(Reverse).collect();
    for item in items {
        if kept.peek().is_some_and(|Reverse(least)| item > *least) {
            kept.pop();
            kept.push(Reverse(item));
        }
    }
    kept.into_sorted_vec().into_iter().map(|Reverse(item)| item).collect()
}

fn narrow(numbers: &[i64]) -> i64 {
    numbers.par_iter().map(|x| x * 3 + 1).filter(|x| x % 7 != 0).map(|x| x ^ (x >> 3)).sum()
}

pub(super) fn count_words(text: &[u8]) -> HashMap<&[u8], u64> {
    let mut counts = HashMap::new();
    for word in text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

pub(super) fn most_common(counts: HashMap<&[u8], u64>) -> Vec<(u64, String)> {
    let top = greatest(counts.into_iter().map(|(word, count)| (count, word)), 10);
    top.into_iter().map(|(count, word)| (count, String::from_utf8_lossy(word).into())).collect()
}

fn wordcount(path: &Path) -> Vec<(u64, String)> {
    most_common(merged(line_shares(&mapped(path)).map(count_words), |a, b| *a += b))
}

fn stations(path: &Path) -> Vec<(String, Readings)> {
    let text = mapped(path);
    let tables = line_shares(&text).map(|lines| {
        let (mut table, mut start) = (HashMap::new(), 0);
        for end in memchr::memchr_iter(b'\n', lines) {
            let line = &lines[start..end];
            let (name_len, reading) = Readings::parse(line);
            let so_far = table.entry(&line[..name_len]).or_insert(Readings::NONE);
            *so_far = so_far.merge(reading);
            start = end + 1;
        }
        table
    });
    let table = merged(tables, |a, b| *a = a.merge(b));
    table.into_iter().map(|(name, all)| (String::from_utf8_lossy(name).into(), all)).collect()
}

pub(super) fn sum_by_key(rows: &[Pair]) -> HashMap<i64, i64> {
    let mut sums = HashMap::new();
    for &(key, value) in rows {
        *sums.entry(key).or_default() += value;
    }
    sums
}

fn group_few(rows: &[Pair]) -> HashMap<i64, i64> {
    merged(shares(rows).map(sum_by_key), |a, b| *a += b)
}

fn group_many(rows: &[Pair]) -> Vec<Pair> {
    sort(rows)
        .par_chunk_by(|a, b| a.0 == b.0)
        .map(|run| (run[0].0, run.iter().map(|row| row.1).sum()))
        .collect()
}

fn join(left: &[Pair], right: &[Pair]) -> i64 {
    let right: HashMap<i64, i64> = right.iter().copied().collect();
    left.par_iter().filter_map(|(key, a)| right.get(key).map(|b| a * b)).sum()
}

/// Unstable, which the checksum allows, although rdd's sort is stable.
fn sort(rows: &[Pair]) -> Vec<Pair> {
    let mut copy: Vec<Pair> = rows.par_iter().copied().collect();
    copy.par_sort_unstable_by_key(|row| row.0);
    copy
}

/// The left items, sorted, for which being on the right equals `wanted`.
pub fn sift<T: Ord + Clone + Send + Sync>(left: &[T], right: &[T], wanted: bool) -> Vec<T> {
    let sorted = |side: &[T]| {
        let mut copy = side.to_vec();
        copy.sort_unstable();
        copy
    };
    let (mut left, right) = rayon::join(|| sorted(left), || sorted(right));
    let mut next = 0;
    left.retain(|item| {
        while right.get(next).is_some_and(|other| other < item) {
            next += 1;
        }
        (right.get(next) == Some(item)) == wanted
    });
    left
}

/// The distinct items that are on both sides.
pub fn intersection<T: Ord + Clone + Send + Sync>(left: &[T], right: &[T]) -> Vec<T> {
    let mut common = sift(left, right, true);
    common.dedup();
    common
}

fn top(numbers: &[i64]) -> Vec<i64> {
    let best = shares(numbers).flat_map_iter(|share| greatest(share.iter().copied(), 100));
    greatest(best.collect::<Vec<_>>(), 100)
}

fn pagerank(edges: &[Pair]) -> HashMap<i64, f64> {
    let edges = sort(edges);
    let pages: Vec<&[Pair]> = edges.par_chunk_by(|a, b| a.0 == b.0).collect();
    let mut ranks: HashMap<i64, f64> = pages.iter().map(|links| (links[0].0, 1.0)).collect();
    for _ in 0..10 {
        let tables = shares(&pages).map(|pages| {
            let mut received = HashMap::<i64, f64>::with_capacity(ranks.len());
            for links in pages {
                if let Some(rank) = ranks.get(&links[0].0) {
                    let share = rank / links.len() as f64;
                    for &(_, target) in *links {
                        *received.entry(target).or_default() += share;
                    }
                }
            }
            received
        });
        ranks = merged(tables, |a, b| *a += b);
        ranks.par_values_mut().for_each(|received| *received = 0.15 + 0.85 * *received);
    }
    ranks
}

/// Does as little as can be done with every byte, to measure the memory's bandwidth.
fn read(numbers: &[i64]) -> i64 {
    shares(numbers).map(|share| share.iter().fold(0, |a, b| a ^ b)).reduce(|| 0, |a, b| a ^ b)
}

/// Loads the input of the workload with this name, or of `read`.
pub fn prepare(name: &str, data: &Data) -> Option<Work> {
    let sets = || (data.column("set_left"), data.column("set_right"));
    Some(match name {
        "narrow" => work(data.column(name), |x| narrow(x), checksum::total),
        "wordcount" | "wordcount_words" => {
            work(data.text("words"), |x| wordcount(x), checksum::words)
        }
        "stations" => work(data.text(name), |x| stations(x), checksum::stations),
        "group_few" => work(data.pairs(name), |x| group_few(x), checksum::pairs),
        "group_many" => work(data.pairs(name), |x| group_many(x), checksum::pairs),
        "join" => {
            let sides = (data.pairs("join_left"), data.pairs("join_right"));
            work(sides, |x| join(&x.0, &x.1), checksum::total)
        }
        "sort" => work(data.pairs(name), |x| sort(x), checksum::sorted),
        "intersection" => work(sets(), |x| intersection(&x.0, &x.1), checksum::unordered),
        "subtract" => work(sets(), |x| sift(&x.0, &x.1, false), checksum::unordered),
        "top" => work(data.column(name), |x| top(x), checksum::ordered),
        "pagerank" => work(data.pairs("edges"), |x| pagerank(x), checksum::ranks),
        "read" => work(data.column("top"), |x| read(x), checksum::total),
        _ => return None,
    })
}
