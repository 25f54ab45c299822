//! A checked pipeline: operators, and which feeds which.

use proc_macro2::{Ident, Span, TokenStream};
use syn::ExprClosure;

use crate::operators::{self, Operator};

pub(crate) type NodeId = usize;

#[derive(Default)]
pub(crate) struct Graph {
    pub(crate) nodes: Vec<Node>,
    /// The actions, in the order of the result.
    pub(crate) results: Vec<NodeId>,
    pub(crate) is_tuple: bool,
    /// Gives the context. `None` if no chain has a start.
    pub(crate) context: Option<TokenStream>,
    /// The expressions that are evaluated before the job, in source order, with their names in it.
    pub(crate) hoisted: Vec<(Ident, TokenStream)>,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) operator: &'static Operator,
    pub(crate) inputs: Vec<NodeId>,
    /// By the names of the operator's parameters and options. An option that was not given is absent.
    pub(crate) arguments: Vec<(&'static str, Argument)>,
    pub(crate) written: Written,
}

/// The call as the user wrote it, which may have become several nodes, or another operator.
#[derive(Clone)]
pub(crate) struct Written {
    pub(crate) name: String,
    pub(crate) code: String,
    /// Every token emitted for the operator has this span, so that one mistake gives one error.
    pub(crate) span: Span,
    /// The same place, as the user's own code and not the macro's.
    pub(crate) token: Span,
}

impl Written {
    pub(crate) fn new(name: &str, code: String, token: Span) -> Self {
        Self { name: name.to_owned(), code, span: ours(token), token }
    }
}

/// Hygienic, so that our names never meet the user's, but located at the user's token.
pub(crate) fn ours(at: Span) -> Span {
    Span::mixed_site().located_at(at)
}

#[derive(Clone)]
pub(crate) enum Argument {
    Closure(Box<ExprClosure>),
    Tokens(TokenStream),
}

impl Node {
    pub(crate) fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|(known, _)| *known == name).map(|(_, argument)| argument)
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.operator.name == name
    }

    /// A node that the planner adds after `input`, for the sake of this one.
    pub(crate) fn helper(&self, name: &str, input: NodeId) -> Self {
        let written =
            Written { code: format!("({})", name.trim_matches('_')), ..self.written.clone() };
        Self { operator: operators::get(name), inputs: vec![input], arguments: Vec::new(), written }
    }
}

impl Graph {
    pub(crate) fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Each node that reads `id`, and as which of its inputs.
    pub(crate) fn consumers(&self, id: NodeId) -> Vec<(NodeId, usize)> {
        let edges = self.nodes.iter().enumerate().flat_map(|(consumer, node)| {
            let sides = node.inputs.iter().enumerate().filter(|(_, input)| **input == id);
            sides.map(move |(side, _)| (consumer, side))
        });
        edges.collect()
    }

    /// Keeps the nodes that a result needs, each after its inputs.
    pub(crate) fn sort(&mut self) {
        fn visit(
            old: &[Node],
            id: NodeId,
            moved: &mut [Option<NodeId>],
            new: &mut Vec<Node>,
        ) -> NodeId {
            if let Some(moved) = moved[id] {
                return moved;
            }
            let inputs =
                old[id].inputs.iter().map(|&input| visit(old, input, moved, new)).collect();
            new.push(Node { inputs, ..old[id].clone() });
            *moved[id].insert(new.len() - 1)
        }
        let old = std::mem::take(&mut self.nodes);
        let mut moved = vec![None; old.len()];
        for result in &mut self.results {
            *result = visit(&old, *result, &mut moved, &mut self.nodes);
        }
    }
}
