//! Replaces an operator and the action that alone reads it with something cheaper.

use crate::graph::{Graph, Node};
use crate::operators;

/// Gives a note for each rewrite made.
pub(super) fn rewrite(graph: &mut Graph) -> Vec<String> {
    let mut notes = Vec::new();
    for action in graph.results.clone() {
        let input = graph.nodes[action].inputs[0];
        if graph.consumers(input).len() > 1 {
            continue;
        }
        let (before, last) =
            (graph.nodes[input].written.name.clone(), graph.nodes[action].operator.name);
        let (replacement, effect) = match (graph.nodes[input].operator.name, last) {
            ("sort_by" | "sort_by_key", "take") => {
                ("_take_sorted", "keeps a bounded heap, and sorts nothing else")
            }
            ("sort_by" | "sort_by_key", "first") => {
                ("_first_sorted", "keeps a bounded heap, and sorts nothing else")
            }
            ("sort_by" | "sort_by_key", "count") => ("_count_unsorted", "needs no sort"),
            ("distinct", "count") => ("_add_counts", "builds no output"),
            _ => continue,
        };
        notes.push(format!("`{before}` then `{last}` {effect}"));
        graph.nodes[action].operator = operators::get(replacement);
        if graph.nodes[input].is("distinct") {
            graph.nodes[input].operator = operators::get("_distinct_sizes");
        } else {
            absorb_sort(graph, action, input);
        }
    }
    graph.sort();
    notes
}

fn absorb_sort(graph: &mut Graph, action: usize, sort: usize) {
    let sort = graph.nodes[sort].clone();
    let mut input = sort.inputs[0];
    if sort.is("sort_by_key") {
        input = graph.add(sort.helper("_pairs", input));
    }
    let Node { inputs, arguments, written, .. } = &mut graph.nodes[action];
    *inputs = vec![input];
    arguments.extend(sort.arguments);
    // A mistake in the key or the items is the sort's.
    (written.code, written.span) =
        (format!("{}.{}", sort.written.code, written.code), sort.written.span);
}
