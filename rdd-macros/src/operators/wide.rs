//! The operators that end one loop and start another.

use super::Parameter::{Function, InLoop, Other, Value};
use super::Trait::{HandsOver, MayShare, Observes, Repeats, Whole};
use super::narrow::ON_REFERENCE;
use super::{Kind, Operator, Parameter, Rule, Trait, Writing};

pub(super) const ITEM: &str = "#out.push(rt::shaped(item, #walk));";
/// An item that may leave its partition.
pub(super) const RECORD: &str = "#out.push(rt::shaped(item, #walk).record());";
const PAIR: &str = "#out.push(rt::shaped(rt::pair(item), #walk).record());";
/// A pair whose key is hashed.
pub(super) const KEYED_PAIR: &str = "#out.push(rt::shaped(rt::pair(item), #walk).keyed());";
const ITEM_AS_KEY: &str = "#out.push(rt::shaped((item, ()), #walk).keyed());";
const SIDE_PAIR: &str = "#out.push_pair(rt::shaped(rt::pair(item), #walk).keyed());";
const SIDE_ITEM: &str = "#out.push_pair(rt::shaped((item, ()), #walk).keyed());";
const SIDE_KEY: &str = "#out.push_pair(rt::shaped((rt::pair(item).0, ()), #walk).keyed());";

pub(super) const FEED: &str = "rt::Feed<_>";
pub(super) const COMBINING: &str = "rt::Combining<_, _, _, _>";
pub(super) const KEY: Parameter = Function("key", &["item"]);
pub(super) const MERGE: Parameter = Function("merge", &["a", "b"]);
pub(super) const ADD: Parameter = Function("add", &["so_far", "value"]);

const KEYED: &[&str] = &["partitions", "partitioner"];
const SORTING: &[&str] = &["partitions", "ascending"];
const BY_PARTITION: &[Trait] = &[Observes, Whole];
const HANDED_OVER: &[Trait] = &[Observes, Whole, HandsOver];
const EXPANDED: &[Trait] = &[Observes, Whole, HandsOver, Repeats];

const fn shuffle(
    name: &'static str,
    rule: Rule,
    writer: &'static str,
    push: &'static str,
    call: &'static str,
) -> Operator {
    Operator::new(name, Kind::Shuffle(rule, Writing { writer, push, call }))
}

const fn combining(name: &'static str, call: &'static str) -> Operator {
    shuffle(name, Rule::ByKey, COMBINING, KEYED_PAIR, call).options(KEYED)
}

const fn sides(
    name: &'static str,
    rule: Rule,
    pushes: &'static [&'static str],
    call: &'static str,
) -> Operator {
    Operator::new(name, Kind::Sides { rule, pushes, call })
}

const fn matching(name: &'static str, rule: Rule, pushes: &'static [&'static str]) -> Operator {
    sides(name, rule, pushes, "rt::#operator(job, &#boundary, rt::Sides(#sides).matched())")
        .takes(&[Other])
}

const fn join(name: &'static str) -> Operator {
    matching(name, Rule::ByKey, &[SIDE_PAIR, SIDE_PAIR]).options(KEYED)
}

/// Its loop gets each partition as `(index, items)`.
const fn by_partition(name: &'static str, code: &'static str) -> Operator {
    sides(name, Rule::Zipped, &[ITEM], "rt::partitions(job, &#boundary, #sides)")
        .code(code)
        .is(HANDED_OVER)
}

const fn zipping(
    name: &'static str,
    pushes: &'static [&'static str],
    call: &'static str,
) -> Operator {
    sides(name, Rule::Zipped, pushes, call).is(HANDED_OVER)
}

pub(super) const PARTITIONS: &[Operator] = &[
    zipping("glom", &[ITEM], "rt::glom(job, &#boundary, #sides)"),
    by_partition("_iterators", "let item = item.1; #rest"),
    by_partition("map_partitions", "let partition = item.1; for item in rt::each(rt::apply(partition, #f)) { #rest }")
        .takes(&[InLoop(&["partition"])])
        .is(EXPANDED),
    by_partition(
        "map_partitions_with_index",
        "let (index, partition) = item; for item in rt::each(rt::apply2(index, partition, #f)) { #rest }",
    )
    .takes(&[InLoop(&["index", "partition"])])
    .is(EXPANDED),
    zipping("zip", &[ITEM, ITEM], "rt::zip(job, &#boundary, (#sides))").takes(&[Other]),
    zipping("zip_partitions", &[ITEM, ITEM], "rt::zip_partitions(job, &#boundary, (#sides))")
        .takes(&[Other, InLoop(&["left", "right"])])
        .is(EXPANDED)
        .code("let (left, right) = item; for item in rt::each(rt::apply2(left, right, #f)) { #rest }"),
    zipping("zip_with_unique_id", &[ITEM], "rt::zip_with_unique_id(job, &#boundary, #sides)"),
    zipping(
        "pipe",
        &["#out.push(rt::shaped(rt::shaped(item, #walk).line()?, #walk));"],
        "rt::pipe(job, &#boundary, #sides, #command)",
    )
    .takes(&[Value("command")]),
    shuffle("zip_with_index", Rule::Zipped, FEED, RECORD, "#slot.zip_with_index(job, &#boundary)").is(&[Observes]),
    sides("cartesian", Rule::Crossed, &[RECORD, RECORD], "rt::cartesian(job, &#boundary, (#sides))")
        .takes(&[Other])
        .is(&[Observes]),
    shuffle("_store", Rule::Unchanged, FEED, RECORD, "#slot.store(job, &#boundary)"),
];

pub(super) const SHUFFLES: &[Operator] = &[
    shuffle("partition_by", Rule::ByKey, FEED, PAIR, "#slot.partition_by(job, &#boundary)")
        .takes(&[Value("partitioner")]),
    shuffle("repartition", Rule::LikeLeft, FEED, RECORD, "#slot.repartition(job, &#boundary)")
        .takes(&[Value("partitions")])
        .is(BY_PARTITION),
    shuffle(
        "sort_by",
        Rule::LikeLeft,
        FEED,
        RECORD,
        "#slot.sort_by(job, &#boundary, #rank, #ascending)",
    )
    .takes(&[KEY])
    .options(SORTING)
    .defaults(&[("ascending", "true")]),
    shuffle(
        "sort_by_key",
        Rule::ByRange,
        FEED,
        PAIR,
        "#slot.sort_by(job, &#boundary, #rank, #ascending)",
    )
    .options(SORTING)
    .defaults(&[("ascending", "true"), ("key", "|pair| &pair.0")]),
    shuffle(
        "repartition_and_sort_within_partitions",
        Rule::ByKey,
        FEED,
        PAIR,
        "#slot.repartition_and_sort_within_partitions(job, &#boundary, #rank)",
    )
    .takes(&[Value("partitioner")])
    .defaults(&[("key", "|pair| &pair.0")]),
    shuffle("distinct", Rule::Distinct, COMBINING, ITEM_AS_KEY, "#slot.distinct(job, &#boundary)")
        .options(&["partitions"]),
    shuffle(
        "_distinct_sizes",
        Rule::Distinct,
        COMBINING,
        ITEM_AS_KEY,
        "#slot.distinct_sizes(job, &#boundary)",
    ),
    matching("intersection", Rule::LikeWidest, &[SIDE_ITEM, SIDE_ITEM]).options(&["partitions"]),
    matching("subtract", Rule::LikeLeft, &[SIDE_ITEM, SIDE_ITEM])
        .options(&["partitions"])
        .is(&[MayShare]),
    matching("subtract_by_key", Rule::ByLeftKey, &[SIDE_PAIR, SIDE_KEY])
        .options(KEYED)
        .is(&[MayShare]),
    combining("reduce_by_key", "#slot.reduce_by_key(job, &#boundary, #merge)").takes(&[MERGE]),
    combining("fold_by_key", "#slot.fold_by_key(job, &#boundary, #zero, #merge)")
        .takes(&[Value("zero"), MERGE])
        .is(BY_PARTITION),
    combining("aggregate_by_key", "#slot.aggregate_by_key(job, &#boundary, #zero, #add, #merge)")
        .takes(&[Value("zero"), ADD, MERGE])
        .is(BY_PARTITION),
    combining("combine_by_key", "#slot.combine_by_key(job, &#boundary, #create, #add, #merge)")
        .takes(&[Function("create", &["value"]), ADD, MERGE])
        .is(BY_PARTITION),
    combining("top_per_key", "#slot.top_per_key(job, &#boundary, #n, #rank)")
        .takes(&[Value("n")])
        .defaults(&[("key", "|value| value")]),
    shuffle("group_by_key", Rule::ByKey, FEED, SIDE_PAIR, "#slot.group_by_key(job, &#boundary)")
        .options(KEYED),
    Operator::new("group_by", Kind::Alias(&["key_by", "group_by_key"]))
        .takes(ON_REFERENCE)
        .options(KEYED),
    join("cogroup"),
    join("join").is(&[MayShare]),
    join("left_outer_join").is(&[MayShare]),
    join("right_outer_join").is(&[MayShare]),
    join("full_outer_join"),
];
