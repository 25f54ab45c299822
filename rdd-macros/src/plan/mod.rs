//! A graph to stages: rewrites first, then the stores that some operators need, then the loops.

mod placement;
mod rewrite;
mod stores;

use crate::graph::{Graph, NodeId};
use crate::operators::{Kind, Trait};
pub(crate) use placement::Placement;

pub(crate) struct Plan {
    /// Sorted, so that a node comes after its inputs.
    pub(crate) graph: Graph,
    /// One for each node that starts a loop, in the graph's order.
    pub(crate) loops: Vec<Loop>,
    pub(crate) placement: Placement,
    pub(crate) rewrites: Vec<String>,
}

pub(crate) struct Loop {
    /// Its stage's number. A loop that hands over whole partitions is part of the next stage.
    pub(crate) stage: usize,
    pub(crate) root: Visit,
}

/// A node in a loop. After a `union`, a node is in the loop of each side.
pub(crate) struct Visit {
    pub(crate) node: NodeId,
    /// Which of the node's inputs this is.
    pub(crate) side: usize,
    /// Which way through the unions since the last boundary this is, counted from the left.
    pub(crate) port: usize,
    /// Empty where the loop ends.
    pub(crate) next: Vec<Visit>,
}

impl Visit {
    /// This visit and all after it, each before those that it feeds.
    pub(crate) fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.next.iter().flat_map(Self::all)).collect()
    }

    pub(crate) fn ends(&self) -> Vec<&Self> {
        self.all().into_iter().filter(|visit| visit.next.is_empty()).collect()
    }
}

pub(crate) fn plan(mut graph: Graph) -> Plan {
    graph.sort();
    let mut rewrites = rewrite::rewrite(&mut graph);
    stores::add_stores(&mut graph);
    let placement = Placement::of(&graph);
    rewrites.extend(placement.notes(&graph));

    let ports = ports(&graph);
    let roots = (0..graph.nodes.len()).filter(|&id| graph.nodes[id].operator.is_root());
    let visit =
        |node| Visit { node, side: 0, port: 0, next: visits_after(&graph, &ports, node, 0) };
    let mut loops: Vec<Loop> = roots.map(|root| Loop { stage: 0, root: visit(root) }).collect();
    number_stages(&graph, &mut loops);
    rewrites.extend(loops.iter().filter_map(|each| shared_scan(&graph, each)));
    Plan { graph, loops, placement, rewrites }
}

/// For each node, how many ways lead to it from the starts of loops.
fn ports(graph: &Graph) -> Vec<usize> {
    graph.nodes.iter().fold(Vec::new(), |mut ports, node| {
        let ways = node.inputs.iter().map(|&input| ports[input]).fold(0, usize::saturating_add);
        ports.push(if node.operator.is_root() { 1 } else { ways });
        ports
    })
}

fn visits_after(graph: &Graph, ports: &[usize], id: NodeId, port: usize) -> Vec<Visit> {
    let visit = |(node, side): (NodeId, usize)| {
        let (operator, inputs) = (graph.nodes[node].operator, &graph.nodes[node].inputs);
        let is_right_of_union = matches!(operator.kind, Kind::Union) && side == 1;
        let port = port + if is_right_of_union { ports[inputs[0]] } else { 0 };
        let next =
            if operator.is_root() { Vec::new() } else { visits_after(graph, ports, node, port) };
        Visit { node, side, port, next }
    };
    let mut visits: Vec<Visit> = graph.consumers(id).into_iter().map(visit).collect();
    // The last one takes the item and the others copy it, so those that need no copy go first.
    visits.sort_by_key(|visit| {
        !visit.all().iter().all(|each| graph.nodes[each.node].operator.has(Trait::Borrows))
    });
    visits
}

fn number_stages(graph: &Graph, loops: &mut [Loop]) {
    let taken_over_by = |each: &Loop| {
        Some(each.root.ends()[0].node)
            .filter(|&end| graph.nodes[end].operator.has(Trait::HandsOver))
    };
    for (number, each) in (1..).zip(loops.iter_mut().filter(|each| taken_over_by(each).is_none())) {
        each.stage = number;
    }
    for at in (0..loops.len()).rev() {
        if let Some(next) = taken_over_by(&loops[at]) {
            loops[at].stage =
                loops.iter().find(|each| each.root.node == next).map_or(0, |each| each.stage);
        }
    }
}

fn shared_scan(graph: &Graph, each: &Loop) -> Option<String> {
    let names: Vec<_> = each
        .root
        .ends()
        .iter()
        .map(|end| format!("`{}`", graph.nodes[end.node].written.name))
        .collect();
    (names.len() > 1)
        .then(|| format!("{} share one scan in stage {}", names.join(", "), each.stage))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::tests::checked;

    /// Each loop as its stage's number and its operators.
    fn loops(code: &str) -> Vec<String> {
        let plan = plan(checked(code).0.graph);
        let name = |visit: &&Visit| plan.graph.nodes[visit.node].operator.name;
        let names = |each: &Loop| each.root.all().iter().map(name).collect::<Vec<_>>().join(" ");
        plan.loops.iter().map(|each| format!("{}: {}", each.stage, names(each))).collect()
    }

    #[test]
    fn narrow_operators_fuse_and_a_whole_partition_stays_in_its_stage() {
        let expected = ["1: range map glom", "1: glom distinct", "2: distinct max"];
        assert_eq!(loops("sc.range(r).map(f).glom().distinct().max()"), expected);
    }

    #[test]
    fn the_branch_that_needs_no_copy_goes_first() {
        let code = "let a = sc.range(r); (a.collect(), a.filter(f).count())";
        assert_eq!(loops(code), ["1: range filter count collect"]);
    }

    #[test]
    fn a_side_that_is_read_twice_is_stored_unless_it_is_a_cache() {
        let stores = |code| loops(code).iter().filter(|each| each.contains(": _store")).count();
        assert_eq!(stores("let a = sc.range(r); (a.count(), a.join(b).count())"), 1);
        assert_eq!(stores("(a.count(), a.map(f).join(b).count())"), 0);
    }
}
