//! The workloads through `pipeline!`.

use std::path::Path;

use rdd_runtime::{Error, Rdd, RddContext, pipeline, text};
use serde_json::Value;

use super::Readings;
use crate::checksum;
use crate::data::{Data, Pair};
use crate::engine::{Work, work};

type Result<T> = std::result::Result<T, Error>;

fn narrow(sc: &RddContext, numbers: &[i64]) -> Result<i64> {
    pipeline!(
        sc.parallelize(numbers)
            .map(|x| x * 3 + 1)
            .filter(|x| x % 7 != 0)
            .map(|x| x ^ (x >> 3))
            .sum::<i64>()
    )
}

fn wordcount(sc: &RddContext, path: &Path) -> Result<Vec<(u64, String)>> {
    pipeline!(
        sc.text_file(path)
            .flat_map(|line| line.split_ascii_whitespace())
            .map(|word| (word, 1u64))
            .reduce_by_key(|a, b| a + b)
            .map(|(word, count)| (count, word))
            .top(10)
    )
}

fn wordcount_words(sc: &RddContext, path: &Path) -> Result<Vec<(u64, String)>> {
    pipeline!(
        sc.text_file(path)
            .flat_map(text::words)
            .map(|word| (word, 1u64))
            .reduce_by_key(|a, b| a + b)
            .map(|(word, count)| (count, word))
            .top(10)
    )
}

fn stations(sc: &RddContext, path: &Path) -> Result<Vec<(String, Readings)>> {
    pipeline!(
        sc.text_file(path)
            .map(|line| {
                let (name_len, reading) = Readings::parse(line.as_bytes());
                (&line[..name_len], reading)
            })
            .reduce_by_key(Readings::merge)
            .collect()
    )
}

fn group(sc: &RddContext, rows: &[Pair]) -> Result<Rdd<Pair>> {
    pipeline!(sc.parallelize(rows).reduce_by_key(|a, b| a + b).cache())
}

fn join(sc: &RddContext, left: &[Pair], right: &[Pair]) -> Result<i64> {
    pipeline!(
        sc.parallelize(left).join(sc.parallelize(right)).map(|(_, (a, b))| a * b).sum::<i64>()
    )
}

fn sort(sc: &RddContext, rows: &[Pair]) -> Result<Rdd<Pair>> {
    pipeline!(sc.parallelize(rows).sort_by(|row| row.0).cache())
}

fn intersection(sc: &RddContext, left: &[i64], right: &[i64]) -> Result<Rdd<i64>> {
    pipeline!(sc.parallelize(left).intersection(sc.parallelize(right)).cache())
}

fn subtract(sc: &RddContext, left: &[i64], right: &[i64]) -> Result<Rdd<i64>> {
    pipeline!(sc.parallelize(left).subtract(sc.parallelize(right)).cache())
}

fn top(sc: &RddContext, numbers: &[i64]) -> Result<Vec<i64>> {
    pipeline!(sc.parallelize(numbers).top(100))
}

fn pagerank(sc: &RddContext, edges: &[Pair]) -> Result<Rdd<(i64, f64)>> {
    let links = pipeline!(sc.parallelize(edges).group_by_key().cache())?;
    let mut ranks = pipeline!(links.map_values(|_| 1.0f64).cache())?;
    for _ in 0..10 {
        ranks = pipeline!(
            links
                .join(ranks)
                .flat_map(|(_, (targets, rank))| {
                    let share = rank / targets.len() as f64;
                    targets.into_iter().map(move |target| (target, share))
                })
                .reduce_by_key(|a, b| a + b)
                .map_values(|received| 0.15 + 0.85 * received)
                .cache()
        )?;
    }
    Ok(ranks)
}

/// Loads the input of the workload with this name.
pub fn prepare(sc: &RddContext, name: &str, data: &Data) -> Option<Work> {
    let sets = || (data.column("set_left"), data.column("set_right"));
    Some(match name {
        "narrow" => job(sc, data.column(name), |sc, x| narrow(sc, x), checksum::total),
        "wordcount" => job(sc, data.text("words"), |sc, x| wordcount(sc, x), checksum::words),
        "wordcount_words" => {
            job(sc, data.text("words"), |sc, x| wordcount_words(sc, x), checksum::words)
        }
        "stations" => job(sc, data.text(name), |sc, x| stations(sc, x), checksum::stations),
        "group_few" | "group_many" => {
            job(sc, data.pairs(name), |sc, x| group(sc, x), cached(checksum::pairs))
        }
        "join" => {
            let sides = (data.pairs("join_left"), data.pairs("join_right"));
            job(sc, sides, |sc, x| join(sc, &x.0, &x.1), checksum::total)
        }
        "sort" => job(sc, data.pairs(name), |sc, x| sort(sc, x), cached(checksum::sorted)),
        "intersection" => {
            job(sc, sets(), |sc, x| intersection(sc, &x.0, &x.1), cached(checksum::unordered))
        }
        "subtract" => {
            job(sc, sets(), |sc, x| subtract(sc, &x.0, &x.1), cached(checksum::unordered))
        }
        "top" => job(sc, data.column(name), |sc, x| top(sc, x), checksum::ordered),
        "pagerank" => {
            job(sc, data.pairs("edges"), |sc, x| pagerank(sc, x), cached(checksum::ranks))
        }
        _ => return None,
    })
}

fn job<I: 'static, R: 'static>(
    sc: &RddContext,
    input: I,
    run: fn(&RddContext, &I) -> Result<R>,
    checksum: impl Fn(R) -> Value + 'static,
) -> Work {
    work((sc.clone(), input), move |(sc, input)| run(sc, input).expect("the job runs"), checksum)
}

fn cached<T: rdd_runtime::Data>(checksum: fn(Vec<T>) -> Value) -> impl Fn(Rdd<T>) -> Value {
    move |rdd| checksum(rdd.iter().collect::<Result<_>>().expect("the cache is readable"))
}
