//! Ranks the pages of a link graph, with a loop of jobs over cached `Rdd`s.
//!
//! ```text
//! cargo run --release --example page_rank [FILE, FOLDER or GLOB]..
//! ```
//!
//! Paths named `.csv` or `.tsv` have the columns `from` and `to`, or `source` and `target`. Others
//! are edge lists: two names on each line, and comments that start with `#`. A repeated link counts
//! once. The ranks add up to 1.

use std::cmp::Reverse;
use std::path::PathBuf;

use rdd_runtime::{Error, Rdd, RddContext, pipeline};
use serde::Deserialize;

/// How often a reader follows a link, and does not jump to any page at random.
const DAMPING: f64 = 0.85;
/// The loop ends once a round moves less rank than this.
const TOLERANCE: f64 = 1e-8;

#[derive(Deserialize)]
struct Link {
    #[serde(alias = "source")]
    from: String,
    #[serde(alias = "target")]
    to: String,
}

fn parse_edge(line: &str) -> Result<Option<(&str, &str)>, String> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["from", "to"] | ["source", "target"] => Ok(None),
        [first, ..] if first.starts_with('#') => Ok(None),
        [from, to] if !from.ends_with([',', ';']) => Ok(Some((from, to))),
        _ => Err(format!("expected two names with a space or tab between them, not {line:?}")),
    }
}

fn read_links(sc: &RddContext, paths: &[PathBuf]) -> Result<Rdd<(String, String)>, Error> {
    let is_table = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.contains(".csv") || name.contains(".tsv")
    };
    if paths.iter().any(is_table) {
        pipeline!(sc.csv::<Link>(paths).map(|link| (link.from, link.to)).distinct().cache())
    } else {
        pipeline!(sc.text_file(paths).try_map(parse_edge).flatten().distinct().cache())
    }
}

fn main() -> Result<(), Error> {
    let mut paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if paths.is_empty() {
        paths.push(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/links.txt").into());
    }

    let sc = RddContext::new()?;
    let links = read_links(&sc, &paths)?;
    // Each page with the pages that it links to, which may be none.
    let graph = pipeline!(
        links
            .flat_map(|(from, to)| [(from, Some(to)), (to, None)])
            .group_by_key()
            .map_values(|targets| targets.into_iter().flatten().collect::<Vec<_>>())
            .cache()
    )?;
    let pages = graph.len() as f64;

    // `graph` and `ranks` keep one partitioner, so their join moves nothing.
    let mut ranks = pipeline!(graph.map_values(|_| 1.0 / pages).cache())?;
    loop {
        let (received, passed_on) = pipeline!({
            let shares = graph.join(ranks).flat_map(|(page, (targets, rank))| {
                let share = DAMPING * rank / targets.len() as f64;
                // The zero keeps a page that nothing links to.
                targets.into_iter().map(move |target| (target, share)).chain([(page, 0.0)])
            });
            let received = shares.reduce_by_key(|a, b| a + b);
            (received.cache(), received.values().sum())
        })?;
        // What no link passed on is spread over all pages.
        let (next, moved) = pipeline!({
            let next = received.map_values(|rank| rank + (1.0 - passed_on) / pages);
            (next.cache(), next.join(ranks).values().map(|(new, old)| (new - old).abs()).sum())
        })?;
        ranks = next;
        if moved < TOLERANCE {
            break;
        }
    }
    let best = pipeline!(ranks.top_by(10, |(page, rank)| (*rank, Reverse(page))))?;

    // On a cluster, every host has the result.
    if sc.rank() == 0 {
        println!("{} pages, {} links", graph.len(), links.len());
        for (page, rank) in best {
            println!("{rank:>10.6} {page}");
        }
    }
    Ok(())
}
