//! What is known at compile time of where keys are, and of who looks.

use crate::graph::{Argument, Graph, Node, NodeId};
use crate::operators::{Kind, Rule, Trait};

#[derive(Clone, PartialEq)]
enum Partitioner {
    None,
    /// Only the run can tell.
    Unknown,
    /// Whichever this node chose.
    ChosenBy(NodeId),
    /// Hashed into the count that this literal gives.
    Hashed(String),
}

pub(crate) struct Placement {
    partitioners: Vec<Partitioner>,
    /// Whether each node is a shuffle whose input is known to be in place.
    is_in_place: Vec<bool>,
    /// Whether each node is a join that may leave its rows where they are.
    is_unobserved: Vec<bool>,
}

impl Placement {
    pub(super) fn of(graph: &Graph) -> Self {
        let mut placement =
            Self { partitioners: Vec::new(), is_in_place: Vec::new(), is_unobserved: Vec::new() };
        let mut is_observed = vec![false; graph.nodes.len()];
        for (id, node) in graph.nodes.iter().enumerate().rev() {
            let passes_on = !node.operator.is_root()
                || matches!(node.operator.rule(), Some(Rule::Unchanged | Rule::Distinct));
            let observes = node.operator.has(Trait::Observes) || (passes_on && is_observed[id]);
            node.inputs.iter().for_each(|&input| is_observed[input] |= observes);
        }
        for (id, node) in graph.nodes.iter().enumerate() {
            let (mut partitioner, is_in_place) = placement.after(id, node);
            let may_share =
                node.operator.has(Trait::MayShare) && node.argument("partitioner").is_none();
            let is_unobserved = may_share && !is_observed[id] && !is_in_place;
            if is_unobserved && partitioner != Partitioner::None {
                partitioner = Partitioner::Unknown;
            }
            placement.partitioners.push(partitioner);
            placement.is_in_place.push(is_in_place);
            placement.is_unobserved.push(is_unobserved);
        }
        placement
    }

    /// The node's partitioner, and whether its inputs already have it.
    fn after(&self, id: NodeId, node: &Node) -> (Partitioner, bool) {
        let inputs: Vec<&Partitioner> =
            node.inputs.iter().map(|&input| &self.partitioners[input]).collect();
        let is_known = |partitioner: &Partitioner| {
            !matches!(partitioner, Partitioner::None | Partitioner::Unknown)
        };
        let common = inputs
            .first()
            .filter(|first| inputs.iter().all(|input| input == *first))
            .map(|&first| first.clone());
        let count = node.argument("partitions").map(|count| match count {
            Argument::Tokens(tokens) if syn::parse2::<syn::LitInt>(tokens.clone()).is_ok() => {
                Partitioner::Hashed(tokens.to_string())
            }
            _ => Partitioner::ChosenBy(id),
        });
        let partitioner = match (node.operator.kind, node.operator.rule()) {
            (Kind::Source(_), _) if node.is("_cached") => Partitioner::Unknown,
            (Kind::Narrow, _) if node.operator.has(Trait::KeepsKeys) => inputs[0].clone(),
            (Kind::Union, _) if !inputs.contains(&&Partitioner::None) => {
                common.clone().unwrap_or(Partitioner::Unknown)
            }
            (_, Some(Rule::ByKey | Rule::ByLeftKey)) if node.argument("partitioner").is_none() => {
                count.or(common.clone().filter(is_known)).unwrap_or(Partitioner::ChosenBy(id))
            }
            (_, Some(Rule::ByKey | Rule::ByLeftKey | Rule::ByRange)) => Partitioner::ChosenBy(id),
            (_, Some(Rule::Distinct))
                if count.is_some() && count != common && *inputs[0] != Partitioner::None =>
            {
                Partitioner::Unknown
            }
            (_, Some(Rule::Distinct | Rule::Unchanged)) => inputs[0].clone(),
            _ => Partitioner::None,
        };
        let is_shuffle = node.operator.rule().is_some_and(|rule| rule != Rule::Unchanged);
        let is_in_place =
            is_shuffle && is_known(&partitioner) && common.as_ref() == Some(&partitioner);
        (partitioner, is_in_place)
    }

    pub(crate) fn may_have_partitioner(&self, id: NodeId) -> bool {
        self.partitioners[id] != Partitioner::None
    }

    pub(crate) fn is_unobserved(&self, id: NodeId) -> bool {
        self.is_unobserved[id]
    }

    pub(crate) fn is_shuffle(&self, graph: &Graph, id: NodeId) -> bool {
        let moves = |rule| !matches!(rule, Rule::Unchanged | Rule::Zipped | Rule::Crossed);
        graph.nodes[id].operator.rule().is_some_and(moves) && !self.is_in_place[id]
    }

    pub(super) fn notes(&self, graph: &Graph) -> Vec<String> {
        let note = |(id, node): (NodeId, &Node)| {
            let (name, line) = (&node.written.name, node.written.span.start().line);
            let effect = match (self.is_in_place[id], self.is_unobserved[id]) {
                (true, _) => "needs no shuffle: its input is already partitioned for it",
                (_, true) => {
                    "shares a small side's table, if there is one, and probes it in the other side's loop"
                }
                _ => return None,
            };
            Some(format!("`{name}` on line {line} {effect}"))
        };
        graph.nodes.iter().enumerate().filter_map(note).collect()
    }
}
