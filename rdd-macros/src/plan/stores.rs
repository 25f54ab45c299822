//! Adds a store wherever an operator cannot take its items straight from their loop.
//!
//! With stores there, no source but a cache is scanned twice, so no closure runs twice for one item.

use super::placement::Placement;
use crate::graph::{Graph, NodeId};
use crate::operators::{Kind, Trait};

/// The most copies of a loop's tail that unions may make beyond one for each of them. Only a chain
/// that is united with itself again and again gets there.
const SPARE_COPIES: usize = 16;

pub(super) fn add_stores(graph: &mut Graph) {
    while let Some((id, side)) = first_need(graph) {
        let path = path_to(graph, graph.nodes[id].inputs[side]);
        let is_private = |&node: &NodeId| {
            graph.consumers(node).len() == 1
                && matches!(graph.nodes[node].operator.kind, Kind::Narrow)
        };
        let (&root, rest) = path.split_last().expect("a path has a start");
        let is_side = matches!(graph.nodes[id].operator.kind, Kind::Sides { .. });
        if is_side && graph.nodes[root].is("_cached") && rest.iter().all(is_private) {
            // A cache is a store already, and is read again at no risk.
            let again = graph.add(graph.nodes[root].clone());
            let (reader, side) = rest.last().map_or((id, side), |&reader| (reader, 0));
            graph.nodes[reader].inputs[side] = again;
        } else {
            graph.nodes[id].inputs[side] = graph.add(graph.nodes[id].helper("_store", path[0]));
        }
        graph.sort();
    }
}

/// From `id` back to the start of its loop, by left inputs.
fn path_to(graph: &Graph, id: NodeId) -> Vec<NodeId> {
    let before =
        |&id: &NodeId| (!graph.nodes[id].operator.is_root()).then(|| graph.nodes[id].inputs[0]);
    std::iter::successors(Some(id), before).collect()
}

fn first_need(graph: &Graph) -> Option<(NodeId, usize)> {
    let (placement, ports) = (Placement::of(graph), super::ports(graph));
    let unions =
        graph.nodes.iter().filter(|node| matches!(node.operator.kind, Kind::Union)).count();
    // Whether one of a node's partitions may come from several tasks.
    let is_merged =
        graph.nodes.iter().enumerate().fold(Vec::<bool>::new(), |mut is_merged, (id, node)| {
            let inherits =
                !node.operator.is_root() && node.inputs.iter().any(|&input| is_merged[input]);
            is_merged.push(match node.operator.kind {
                Kind::Coalesce => true,
                Kind::Union => inherits || placement.may_have_partitioner(id),
                _ => inherits,
            });
            is_merged
        });
    let needs_store = |&(id, side): &(NodeId, usize)| {
        let (operator, input) = (graph.nodes[id].operator, graph.nodes[id].inputs[side]);
        let is_shared = |&node: &NodeId| graph.consumers(node).len() > 1;
        (operator.has(Trait::Whole) && is_merged[input])
            || match operator.kind {
                Kind::Sides { .. } => {
                    ports[input] > 1 || path_to(graph, input).iter().any(is_shared)
                }
                Kind::Union => ports[input] > unions + SPARE_COPIES,
                _ => false,
            }
    };
    let edges = graph
        .nodes
        .iter()
        .enumerate()
        .flat_map(|(id, node)| (0..node.inputs.len()).map(move |side| (id, side)));
    edges.into_iter().find(needs_store)
}
