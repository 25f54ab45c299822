//! The operators that end a chain.

use super::Parameter::{Function, InLoop, Value};
use super::Trait::{Arithmetic, Borrows, Observes, Takes, Tries, Whole};
use super::narrow::{ON_ITEM, SAMPLING, SAMPLING_DEFAULTS};
use super::wide::{COMBINING, FEED, ITEM, KEY, KEYED_PAIR, MERGE, RECORD};
use super::{Kind, Operator, Parameter, TypeArgument, Writing};

const N: Parameter = Value("n");
const ON_PARTITION: &[Parameter] = &[InLoop(&["partition"])];
const OWN_ORDER: &[(&str, &str)] = &[("key", "|item| item")];

/// For an action that stands for a sort too. Only `sort_by_key` has no `key` of its own.
const SORT_DEFAULTS: &[(&str, &str)] = &[("ascending", "true"), ("key", "|pair| &pair.0")];

const COUNTING: &str = "rt::Counting";
const CHOOSING: &str = "rt::Choosing<_, _>";
const TAKING: &str = "rt::Taking<_>";
const UNIT: &str = "#out.push(rt::shaped((), #walk));";
const NUMBER: &str = "#out.push(rt::shaped(item, #walk).number());";
const IF_LESS: &str = "#out.push_if_less(rt::shaped(item, #walk).record());";
const IF_GREATER: &str = "#out.push_if_greater(rt::shaped(item, #walk).record());";
/// An action whose runtime method has its name, and no arguments.
const PLAIN: &str = "#slot.#operator(job, &#input)";
/// A sort that was planned away still refuses a bad `partitions`.
const CHECK_SORT: &str = "rt::Boundary::<()>::like_left(&[&#input], #partitions)?;";

pub(super) const fn action(
    name: &'static str,
    writer: &'static str,
    push: &'static str,
    call: &'static str,
) -> Operator {
    Operator::new(name, Kind::Action(Writing { writer, push, call }))
}

const fn measuring(name: &'static str) -> Operator {
    action(name, "rt::Measuring", NUMBER, PLAIN)
}

const fn choosing(name: &'static str, push: &'static str, call: &'static str) -> Operator {
    action(name, CHOOSING, push, call).defaults(OWN_ORDER).is(&[Arithmetic])
}

const LEAST: &str = "#slot.best(job, &#input, #n, #rank, true)";
const GREATEST: &str = "#slot.best(job, &#input, #n, #rank, false)";
const MIN: &str = "#slot.best_one(job, &#input, #rank, true)";
const MAX: &str = "#slot.best_one(job, &#input, #rank, false)";

pub(super) const ACTIONS: &[Operator] = &[
    action("collect", FEED, RECORD, PLAIN).typed(TypeArgument::Optional),
    action("_collect_into", FEED, RECORD, "#slot.collect_into::<#type>(job, &#input)"),
    action("cache", FEED, RECORD, PLAIN).is(&[Observes]),
    action("collect_as_map", FEED, KEYED_PAIR, PLAIN),
    Operator::new("lookup", Kind::Alias(&["_with_key", "collect"])).takes(&[Value("key")]),
    action("count", COUNTING, "#out.push(1);", PLAIN).is(&[Borrows, Arithmetic]),
    action("_add_counts", COUNTING, "#out.push(item);", "#slot.count(job, &#input)"),
    action("_count_unsorted", "rt::Unsorted<_>", ITEM, "#slot.count(job, &#input, #rank, #ascending)").defaults(SORT_DEFAULTS).setup(CHECK_SORT),
    action("count_by_key", COMBINING, "#out.push(rt::shaped((rt::pair(item).0, 1u64), #walk).keyed());", PLAIN),
    action("count_by_value", COMBINING, "#out.push(rt::shaped((item, 1u64), #walk).keyed());", "#slot.count_by_key(job, &#input)"),
    action("count_approx_distinct", "rt::Sketching", "#out.push(&item);", PLAIN).is(&[Borrows]),
    action("is_empty", TAKING, UNIT, PLAIN).is(&[Takes, Borrows]),
    action("num_partitions", TAKING, UNIT, PLAIN).is(&[Takes, Borrows]),
    action("first", TAKING, RECORD, PLAIN).is(&[Takes]),
    action("take", TAKING, RECORD, "#slot.take(job, &#input, #n)").takes(&[N]).is(&[Takes]),
    action("take_sample", "rt::Drawing<_>", RECORD, "#slot.take_sample(job, &#input, #n, #seed, #with_replacement)")
        .takes(&[N])
        .options(SAMPLING)
        .defaults(SAMPLING_DEFAULTS),
    choosing("top", IF_GREATER, GREATEST).takes(&[N]),
    choosing("take_ordered", IF_LESS, LEAST).takes(&[N]),
    choosing("top_by", RECORD, GREATEST).takes(&[N, KEY]),
    choosing("take_ordered_by", RECORD, LEAST).takes(&[N, KEY]),
    choosing("min", IF_LESS, MIN),
    choosing("max", IF_GREATER, MAX),
    choosing("min_by_key", RECORD, MIN).takes(&[KEY]),
    choosing("max_by_key", RECORD, MAX).takes(&[KEY]),
    choosing("_take_sorted", RECORD, "#slot.best(job, &#input, #n, #rank, #ascending)").defaults(SORT_DEFAULTS).setup(CHECK_SORT),
    choosing("_first_sorted", RECORD, "#slot.best_one(job, &#input, #rank, #ascending)").defaults(SORT_DEFAULTS).setup(CHECK_SORT),
    action("reduce", "rt::Reducing<_, _>", RECORD, "#slot.reduce(job, &#input, #merge)").takes(&[MERGE]).is(&[Arithmetic]),
    action("fold", "rt::Reducing<_, _>", RECORD, "#slot.fold(job, &#input, #zero, #merge)")
        .takes(&[Value("zero"), MERGE])
        .is(&[Observes, Whole, Arithmetic]),
    action("aggregate", "rt::Aggregating<_, _, _>", ITEM, "#slot.aggregate(job, &#input, #zero, #add, #merge)")
        .takes(&[Value("zero"), Function("add", &["so_far", "item"]), MERGE])
        .is(&[Observes, Whole, Arithmetic]),
    action("sum", "rt::Summing<_, #type>", ITEM, PLAIN).typed(TypeArgument::Optional).defaults(&[("type", "f64")]).is(&[Arithmetic]),
    measuring("stats"),
    action("mean", "rt::Averaging", NUMBER, PLAIN),
    measuring("variance"),
    measuring("stdev"),
    measuring("sample_variance"),
    measuring("sample_stdev"),
    action(
        "histogram",
        FEED,
        "#out.push(rt::shaped(rt::shaped(item, #walk).number(), #walk));",
        "#slot.histogram(job, &#input, #buckets)",
    )
    .takes(&[Value("buckets")]),
    action("foreach", COUNTING, "rt::visit(item, #f);", PLAIN).takes(ON_ITEM),
    action(
        "try_foreach",
        COUNTING,
        "if let rt::Err(error) = rt::attempt::<_, (), _>(#name, item, #f) { rt::Batch::reject(&mut items, error)?; }",
        "#slot.foreach(job, &#input)",
    )
    .takes(ON_ITEM)
    .is(&[Tries]),
    Operator::new("foreach_partition", Kind::Alias(&["_iterators", "foreach"])).takes(ON_PARTITION),
    Operator::new("try_foreach_partition", Kind::Alias(&["_iterators", "try_foreach"])).takes(ON_PARTITION),
    action("_unfinished", COUNTING, "", "#slot.count(job, &#input)"),
];
