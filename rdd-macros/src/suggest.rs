//! What a user probably meant by a name that is no operator or option.

use crate::operators;

/// Names from Rust's iterators and from Spark (in snake case), and what does their job here.
const HABITS: &[(&[&str], &str)] = &[
    (&["for_each"], "use `foreach`"),
    (&["try_for_each"], "use `try_foreach`"),
    (&["enumerate"], "use `zip_with_index`, which gives `(item, index)`"),
    (&["chain", "concat"], "use `union`"),
    (&["dedup", "unique", "drop_duplicates"], "use `distinct`"),
    (&["sort", "sorted", "sort_unstable"], "use `sort_by(|x| x)`"),
    (&["order_by", "sort_unstable_by_key", "sorted_by_key"], "use `sort_by(|x| key)`"),
    (&["rev", "reverse"], "use `sort_by(|x| key, ascending = false)`"),
    (&["len", "size"], "use `count`"),
    (&["next", "head"], "use `first`"),
    (&["limit"], "use `take`"),
    (&["find"], "use `filter(..).first()`"),
    (&["any"], "use `filter(..).is_empty()`, and negate it"),
    (&["all"], "use `filter(..).is_empty()`, with the opposite test"),
    (&["to_vec", "to_local_iterator"], "use `collect`, or `cache()` and then `Rdd::iter`"),
    (&["min_by"], "use `min_by_key`"),
    (&["max_by"], "use `max_by_key`"),
    (&["average", "avg"], "use `mean`"),
    (&["product"], "use `reduce(|a, b| a * b)`"),
    (
        &["par_iter", "into_par_iter", "iter", "into_iter"],
        "start a chain with `sc.parallelize(..)`",
    ),
    (&["clone"], "name the chain with `let` and use the name twice, or use `cloned` to copy items"),
    (&["persist", "checkpoint", "local_checkpoint"], "use `cache`, which spills to disk by itself"),
    (&["unpersist"], "drop the `Rdd`"),
    (&["tree_reduce"], "use `reduce`"),
    (&["tree_aggregate"], "use `aggregate`"),
    (&["group_with"], "use `cogroup`"),
    (&["get_num_partitions", "partitions"], "use `num_partitions`"),
    (&["make_rdd", "make_r_d_d"], "use `parallelize`"),
    (&["pop_variance"], "use `variance`"),
    (&["pop_stdev"], "use `stdev`"),
    (&["reduce_by_key_locally"], "use `reduce_by_key(..).collect_as_map()`"),
    (&["random_split"], "use `filter` on a hash of each item, once for each part"),
    (&["broadcast"], "closures can capture a reference to the value"),
    (
        &["accumulator", "long_accumulator"],
        "add a second action on the same name, which shares its scan",
    ),
    (&["to_debug_string"], "use `explain!`"),
    (&["unwrap", "expect"], "call it on the pipeline's result: `pipeline!(..).unwrap()`"),
];

/// The fix for an unknown operator, if there is an obvious one.
pub(crate) fn operator(name: &str) -> Option<String> {
    let snake = snake_case(name);
    if let Some((_, fix)) = HABITS.iter().find(|(names, _)| names.contains(&snake.as_str())) {
        return Some((*fix).to_owned());
    }
    nearest(&snake, operators::public().map(|operator| operator.name))
        .map(|near| format!("did you mean `{near}`?"))
}

pub(crate) fn nearest(
    name: &str,
    known: impl Iterator<Item = &'static str>,
) -> Option<&'static str> {
    let distances =
        known.map(|known| (strsim::damerau_levenshtein(&snake_case(name), known), known));
    distances
        .min_by_key(|(distance, _)| *distance)
        .filter(|(distance, _)| *distance <= name.len().div_ceil(3).min(4))
        .map(|(_, known)| known)
}

fn snake_case(name: &str) -> String {
    let parts = name
        .chars()
        .map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() });
    parts.collect()
}
