//! The sources in memory, and the operators that fuse into a loop.

use super::Parameter::{InLoop, Other, Value};
use super::Trait::{Borrows, Draws, Expands, KeepsKeys, Repeats, Tries};
use super::{Kind, Operator, Parameter};

pub(super) const ON_ITEM: &[Parameter] = &[InLoop(&["item"])];
pub(super) const ON_REFERENCE: &[Parameter] = &[InLoop(&["&item"])];
const ON_VALUE: &[Parameter] = &[InLoop(&["value"])];

pub(super) const SAMPLING: &[&str] = &["seed", "with_replacement"];
pub(super) const SAMPLING_DEFAULTS: &[(&str, &str)] =
    &[("seed", "0"), ("with_replacement", "false")];

const fn source(name: &'static str, open: &'static str) -> Operator {
    Operator::new(name, Kind::Source(open)).options(&["partitions"])
}

const fn narrow(name: &'static str, code: &'static str) -> Operator {
    Operator::new(name, Kind::Narrow).code(code)
}

pub(super) const SOURCES: &[Operator] = &[
    source("parallelize", "rt::parallelize(job, #items, #partitions)").takes(&[Value("items")]),
    source("range", "rt::range(job, #range, #partitions)").takes(&[Value("range")]),
    source("_cached", "rt::cached(job, #rdd)"),
];

pub(super) const NARROW: &[Operator] = &[
    narrow("map", "let item = rt::apply(item, #f); #rest").takes(ON_ITEM),
    narrow("filter", "if rt::test(&item, #f) { #rest }").takes(ON_REFERENCE).is(&[KeepsKeys, Borrows]),
    narrow("filter_map", "if let rt::Some(item) = rt::maybe(item, #f) { #rest }").takes(ON_ITEM),
    narrow("inspect", "rt::visit(&item, #f); #rest").takes(ON_REFERENCE).is(&[KeepsKeys, Borrows]),
    narrow("flat_map", "#bind for item in rt::each(#expanded) { #rest }").takes(ON_ITEM).is(&[Expands, Repeats]),
    narrow("flatten", "for item in rt::each(item) { #rest }").is(&[Expands, Repeats]),
    narrow(
        "try_map",
        "match rt::attempt(#name, item, #f) {
            rt::Ok(item) => { #rest }
            rt::Err(error) => rt::Batch::reject(&mut items, error)?,
        }",
    )
    .takes(ON_ITEM)
    .is(&[Tries]),
    narrow(
        "try_flat_map",
        "#bind match #expanded {
            rt::Ok(expanded) => for item in rt::each(expanded) { #rest }
            rt::Err(error) => rt::Batch::reject(&mut items, error)?,
        }",
    )
    .takes(ON_ITEM)
    .is(&[Tries, Expands, Repeats]),
    narrow("cloned", "let item = rt::cloned(item); #rest").is(&[KeepsKeys]),
    narrow("copied", "let item = rt::copied(item); #rest").is(&[KeepsKeys]),
    narrow("owned", "let item = rt::shaped(item, #walk).own(); #rest").is(&[KeepsKeys]),
    narrow("key_by", "let item = (rt::apply(&item, #f), item); #rest").takes(ON_REFERENCE),
    narrow("keys", "let (item, _) = rt::pair(item); #rest"),
    narrow("values", "let (_, item) = rt::pair(item); #rest"),
    narrow("map_values", "let (key, value) = rt::pair(item); let item = (key, rt::apply(value, #f)); #rest")
        .takes(ON_VALUE)
        .is(&[KeepsKeys]),
    narrow(
        "flat_map_values",
        "let (key, value) = rt::pair(item);
        #bind for value in rt::each(#expanded) { let item = (rt::copy(&key), value); #rest }",
    )
    .takes(ON_VALUE)
    .is(&[KeepsKeys, Expands, Repeats]),
    narrow(
        "filter_by_range",
        "let item = rt::pair(item); if rt::shaped(&item.0, #walk).is_within(&#own.0, &#own.1) { #rest }",
    )
    .takes(&[Value("lower"), Value("upper")])
    .setup("let #own = rt::shaped((#lower, #upper), #walk).own();")
    .is(&[KeepsKeys]),
    narrow("sample", "for item in rt::repeat(item, #own.0.draw(#own.1, (#stream, #port), task)) { #rest }")
        .takes(&[Value("fraction")])
        .options(SAMPLING)
        .defaults(SAMPLING_DEFAULTS)
        .setup("let #own = rt::Sampler::new(#seed, #with_replacement); let #own = (#own, #own.checked(#fraction)?);")
        .is(&[KeepsKeys, Draws, Repeats]),
    narrow(
        "sample_by_key",
        "let item = rt::pair(item);
        let fraction = #own.1.of(&rt::shaped(&item.0, #walk).own())?;
        for item in rt::repeat(item, #own.0.draw(fraction, (#stream, #port), task)) { #rest }",
    )
    .takes(&[Value("fractions")])
    .options(SAMPLING)
    .defaults(SAMPLING_DEFAULTS)
    .setup(
        "let #own = rt::Sampler::new(#seed, #with_replacement);
        let #own = (#own, #own.checked_all(rt::shaped(rt::fractions(#fractions), #walk).own())?);",
    )
    .is(&[KeepsKeys, Draws, Repeats]),
    Operator::new("union", Kind::Union)
        .takes(&[Other])
        .setup("let #own = rt::witness();")
        .code("let item = rt::Sides(#witness, item).united(); #rest"),
    Operator::new("coalesce", Kind::Coalesce).takes(&[Value("partitions")]).options(&["shuffle"]).is(&[Borrows]),
    narrow("_pairs", "let item = rt::pair(item); #rest").is(&[KeepsKeys]),
    narrow("_with_key", "let (key, item) = rt::pair(item); if rt::shaped(key, #walk).is(&#own) { #rest }")
        .takes(&[Value("key")])
        .setup("let #own = rt::shaped(#key, #walk).own();"),
];
