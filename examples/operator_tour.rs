//! Shows what Spark's operators do to small data, partition by partition.
//!
//! ```text
//! cargo run --example operator_tour [TEXT FILE]
//! ```
//!
//! Each step prints its code and its result. `[1, 2] [3]` is two partitions.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rdd_runtime::{
    Error, HashPartitioner, Partitioner, RangePartitioner, Rdd, RddContext, pipeline,
};

type Numbers = Rdd<u32>;
type Pairs = Rdd<(char, u32)>;

/// Prints the partitions that a chain gives.
macro_rules! partitions {
    ($note:literal, $($chain:tt)*) => {
        step($note, stringify!($($chain)*), pipeline!($($chain)*.glom().collect()).map(spaced))
    };
}

/// The same after hashing, where the order in a partition is unspecified. They are printed sorted.
macro_rules! hashed {
    ($note:literal, $($chain:tt)*) => {
        let partitions = pipeline!($($chain)*.glom().collect());
        step($note, stringify!($($chain)*), partitions.map(sorted).map(spaced))
    };
}

/// Prints what an action gives.
macro_rules! action {
    ($note:literal, $($chain:tt)*) => {
        step($note, stringify!($($chain)*), pipeline!($($chain)*).map(|value| format!("{value:?}")))
    };
}

fn step(note: &str, code: &str, result: Result<String, Error>) {
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    // Where one of the tour's own closures fails, `source` is its error.
    let result = result.unwrap_or_else(|error| {
        format!("fails: {}", std::error::Error::source(&error).unwrap_or(&error))
    });
    println!("\n// {note}\n{code}\n    {result}");
}

fn spaced<T: Debug>(partitions: Vec<Vec<T>>) -> String {
    partitions.iter().map(|items| format!("{items:?}")).collect::<Vec<_>>().join(" ")
}

fn sorted<T: Ord>(mut partitions: Vec<Vec<T>>) -> Vec<Vec<T>> {
    partitions.iter_mut().for_each(|items| items.sort());
    partitions
}

fn main() -> Result<(), Error> {
    let own_text = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/river.txt");
    let path = std::env::args_os().nth(1).map_or(own_text.into(), PathBuf::from);
    let sc = RddContext::new()?;

    let lines = pipeline!(sc.text_file(&path).take(2))?;
    println!("== Sources ==");
    step("A file gives its lines.", "sc.text_file(&path).take(2)", Ok(format!("{lines:?}")));
    partitions!("A collection is cut into slices.", sc.parallelize([5, 6, 7], partitions = 2));
    partitions!("A partition may be empty.", sc.range(0..2, partitions = 3));

    let numbers = pipeline!(sc.range(1..=6u32, partitions = 3).cache())?;
    let pairs = [('b', 1), ('a', 2), ('b', 3), ('e', 4), ('a', 5), ('b', 6)];
    let pairs = pipeline!(sc.parallelize(pairs, partitions = 2).cache())?;
    partitions!("cache() keeps partitions for later chains, which get references.", numbers);
    partitions!("Keyed operators take pairs.", pairs);

    narrow(&sc, &numbers, &pairs);
    moving(&numbers, &pairs);
    keyed(&sc, &pairs)?;
    sets(&sc)?;
    actions(&sc, &numbers);
    Ok(())
}

#[rustfmt::skip]
fn narrow(sc: &RddContext, numbers: &Numbers, pairs: &Pairs) {
    println!("\n== Items stay in their partition ==");
    partitions!("One item for each.", numbers.map(|n| n * 10));
    partitions!("Partitions stay, even if emptied.", numbers.filter(|n| **n > 3));
    partitions!("Any number of items for each.", numbers.flat_map(|n| vec![n; *n as usize % 3]));
    partitions!("The first Err fails the job.",
        sc.parallelize(["1", "two"]).try_map(str::parse::<u32>));
    let seen = AtomicU32::new(0);
    partitions!("Looks, and changes nothing.", numbers.inspect(|_| _ = seen.fetch_add(1, Relaxed)));
    println!("    seen = {seen:?}");
    partitions!("Gives each item a key.", numbers.key_by(|n| *n % 2));
    partitions!("Duplicates stay.", pairs.keys());
    partitions!("Drops the keys.", pairs.values());
    partitions!("Unlike map, it keeps a partitioner.", pairs.map_values(|n| n * 10));
    partitions!("Each partition becomes one item.", numbers.glom());
    partitions!("One call for each partition.",
        numbers.map_partitions(|items| [items.sum::<u32>()]));
    partitions!("The same, with the partition's index.",
        numbers.map_partitions_with_index(|index, items| items.map(move |n| (index, n))));
    partitions!("Appends the other side's partitions. Duplicates stay.",
        numbers.copied().union(sc.parallelize([6, 7], partitions = 1)));
}

/// Puts vowels in partition 0, and all else in partition 1.
#[derive(PartialEq)]
struct VowelsFirst;

impl Partitioner<char> for VowelsFirst {
    fn num_partitions(&self) -> usize {
        2
    }

    fn partition(&self, key: &char) -> usize {
        usize::from(!"aeiou".contains(*key))
    }
}

#[rustfmt::skip]
fn moving(numbers: &Numbers, pairs: &Pairs) {
    println!("\n== Changing the partitions ==");
    partitions!("Merges neighbours, with no shuffle.", numbers.coalesce(2));
    partitions!("So it cannot make more partitions..", numbers.coalesce(6));
    partitions!("..unless it may shuffle.", numbers.coalesce(6, shuffle = true));
    partitions!("Always shuffles, and deals the items in turn.", numbers.repartition(2));
    partitions!("Equal keys go to one partition.", pairs.partition_by(HashPartitioner::new(2)));
    partitions!("Each bound is the greatest key of its partition.",
        pairs.partition_by(RangePartitioner::from_bounds(vec!['a', 'c'])));
    partitions!("A partitioner of your own.", pairs.partition_by(VowelsFirst));
    partitions!("Sorts into ranges, whose bounds come from a sample.",
        numbers.sort_by(|n| *n, ascending = false, partitions = 2));
    partitions!("Equal keys keep their order.", pairs.sort_by_key(partitions = 1));
}

#[rustfmt::skip]
fn keyed(sc: &RddContext, pairs: &Pairs) -> Result<(), Error> {
    println!("\n== By key ==");
    hashed!("Combines in each partition first, so little is shuffled.",
        pairs.reduce_by_key(|a, b| a + b));
    hashed!("Shuffles every value, and keeps their order.", pairs.group_by_key());
    hashed!("After partition_by, the keys are in place and nothing more moves.",
        pairs.partition_by(VowelsFirst).reduce_by_key(|a, b| a + b));
    let names = [('a', "ant"), ('a', "ape"), ('z', "zebu")];
    let names = pipeline!(sc.parallelize(names, partitions = 1).cache())?;
    partitions!("A second side.", names);
    hashed!("Every pairing of values, for keys on both sides.", pairs.join(names));
    hashed!("Both sides' values, for keys on either side.", pairs.cogroup(names));
    hashed!("The pairs whose key is not on the other side.", pairs.subtract_by_key(names));
    Ok(())
}

fn sets(sc: &RddContext) -> Result<(), Error> {
    println!("\n== As sets ==");
    let left = pipeline!(sc.parallelize([1, 1, 2, 2, 3, 4], partitions = 2).cache())?;
    let right = pipeline!(sc.parallelize([2, 2, 4, 5], partitions = 2).cache())?;
    partitions!("One side.", left);
    partitions!("The other.", right);
    hashed!("Each item once.", left.distinct());
    hashed!("The items on both sides, each once.", left.intersection(right));
    hashed!("The items only on the left. Duplicates stay.", left.subtract(right));
    Ok(())
}

#[rustfmt::skip]
fn actions(sc: &RddContext, numbers: &Numbers) {
    println!("\n== Actions ==");
    action!("All items, in partition order.", numbers.collect());
    action!("How many items.", numbers.count());
    action!("How many partitions.", numbers.num_partitions());
    action!("None if there are no items.", numbers.first());
    action!("Stops when it has enough, so a later bad item is no error.",
        sc.parallelize(["1", "2", "three"]).try_map(str::parse::<u32>).take(2));
    action!("The greatest, with no sort.", numbers.top(2));
    action!("The greatest by a key. Ties keep their order.", numbers.top_by(3, |n| n % 3));
    action!("The least.", numbers.take_ordered(2));
    action!("None if there are no items.", numbers.min());
    action!("Like this.", numbers.filter(|n| **n > 6).max());
    action!("A float, as in Spark.", numbers.sum());
    action!("Exact, and an error if it does not fit.", numbers.sum::<u32>());
    action!("The function must be associative.", numbers.reduce(|a, b| a * b));
    action!("The zero enters once in each of 3 partitions, and once in the merge.",
        numbers.fold(100, |a, b| a + b));
    action!("A fold to another type: one function adds an item, and one merges partitions.",
        numbers.aggregate(String::new(), |text, n| format!("{text}{n}"), |a, b| format!("{a}/{b}")));
    let (items, calls) = (AtomicU32::new(0), AtomicU32::new(0));
    action!("For side effects, in no set order.",
        numbers.foreach(|_| _ = items.fetch_add(1, Relaxed)));
    println!("    items = {items:?}");
    action!("One call for each partition, as when each needs a connection.",
        numbers.foreach_partition(|_| _ = calls.fetch_add(1, Relaxed)));
    println!("    calls = {calls:?}");
}
