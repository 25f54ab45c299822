//! The plan as a constant, for `explain!`, error messages and reports.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::operators::Trait;
use crate::plan::{Loop, Plan, Visit};

pub(crate) fn description(plan: &Plan) -> TokenStream {
    let stages = (1..=plan.loops.iter().map(|each| each.stage).max().unwrap_or(0)).map(|number| {
        let loops = || plan.loops.iter().filter(move |each| each.stage == number);
        let mut steps = Vec::new();
        loops().for_each(|each| add_steps(plan, &each.root, 0, &mut steps));
        steps.dedup();
        let steps = steps.into_iter().map(|(code, line, forks)| {
            let (line, forks) = (Literal::usize_unsuffixed(line), Literal::usize_unsuffixed(forks));
            quote!(__rt::Step(#code, #line, #forks))
        });
        let links = loops().flat_map(|each| links(plan, each));
        quote!(__rt::StagePlan(&[#(#steps),*], &[#(#links),*]))
    });
    let shuffles = (0..plan.graph.nodes.len())
        .filter(|&id| plan.placement.is_shuffle(&plan.graph, id))
        .count();
    let (shuffles, rewrites) = (Literal::usize_unsuffixed(shuffles), &plan.rewrites);
    quote!(__rt::plan((::core::file!(), ::core::line!()), #shuffles, &[#(#stages),*], &[#(#rewrites),*]))
}

fn add_steps<'p>(
    plan: &'p Plan,
    visit: &Visit,
    forks: usize,
    steps: &mut Vec<(&'p str, usize, usize)>,
) {
    let node = &plan.graph.nodes[visit.node];
    let (is_end, is_root) = (visit.next.is_empty(), node.operator.is_root());
    // A boundary is listed where items go in, or where they come out if that is in the same stage.
    let is_listed =
        !is_root || node.operator.is_source() || is_end != node.operator.has(Trait::HandsOver);
    if is_listed && !node.is("_pairs") {
        steps.push((&node.written.code, node.written.span.start().line, forks));
    }
    let forks = forks + usize::from(visit.next.len() > 1);
    visit.next.iter().for_each(|next| add_steps(plan, next, forks, steps));
}

fn links(plan: &Plan, each: &Loop) -> Vec<TokenStream> {
    let (id, node) = (each.root.node, &plan.graph.nodes[each.root.node]);
    let feeds = |earlier: &&Loop| {
        earlier.stage != each.stage && earlier.root.ends().iter().any(|end| end.node == id)
    };
    let name = if node.is("_store") { "store" } else { &node.written.name };
    let handoff =
        if plan.placement.is_shuffle(&plan.graph, id) { quote!(Shuffle) } else { quote!(InPlace) };
    let link = |earlier: &Loop| {
        let stage = Literal::usize_unsuffixed(earlier.stage);
        quote!(__rt::Link(#stage, #name, __rt::Handoff::#handoff))
    };
    plan.loops.iter().filter(feeds).map(link).collect()
}
