//! A part's schema, which grows as records show it, with the gathered values at its leaves.
//!
//! Every node but a map's key may be null. So a node's levels follow from its place alone, and
//! nulls can be gathered before its type is known.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition};
use parquet::errors::{ParquetError, Result};
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::{Type, TypePtr};

use super::leaf::{Leaf, Scalar};
use super::probe::{Probe, Step};

/// A type that holds itself has no end, so what no record has shown is followed only so far.
const DEEPEST_PROBE: usize = 8;
pub(super) const ROOT: usize = 0;
/// The one column of a record that has no fields of its own.
pub(super) const ONLY_COLUMN: &str = "value";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Unknown,
    Scalar(Scalar),
    Struct,
    Tuple,
    List,
    Map,
}

pub(super) struct Node {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) children: Vec<usize>,
    /// The definition level at which it is not null, and how many lists and maps it is in.
    pub(super) present: i16,
    pub(super) depth: i16,
    /// Until it is closed, it may get more children, and `leaf` has the nulls that they start with.
    pub(super) is_closed: bool,
    pub(super) leaf: Leaf,
}

pub(super) struct Tree {
    pub(super) nodes: Vec<Node>,
    /// Whether the record is the root's only column.
    pub(super) is_wrapped: bool,
}

impl Default for Tree {
    fn default() -> Self {
        Self { nodes: vec![Node::new("schema", 0, 0, Leaf::default())], is_wrapped: false }
    }
}

impl Node {
    fn new(name: &str, present: i16, depth: i16, leaf: Leaf) -> Self {
        let (name, children) = (name.to_owned(), Vec::new());
        Self { name, kind: Kind::Unknown, children, present, depth, is_closed: false, leaf }
    }
}

impl Tree {
    pub(super) fn add(&mut self, parent: usize, name: &str) -> usize {
        let (child, node) = (self.nodes.len(), &mut self.nodes[parent]);
        let repeats = i16::from(matches!(node.kind, Kind::List | Kind::Map));
        let is_key = node.kind == Kind::Map && node.children.is_empty();
        let present = node.present + repeats + i16::from(!is_key);
        node.children.push(child);
        let node = Node::new(name, present, node.depth + repeats, node.leaf.clone());
        self.nodes.push(node);
        child
    }

    /// Says what an unknown node is.
    pub(super) fn settle(&mut self, at: usize, kind: Kind) {
        self.nodes[at].kind = kind;
        let children: &[&str] = match kind {
            Kind::List => &["element"],
            Kind::Map => &["key", "value"],
            _ => &[],
        };
        children.iter().for_each(|name| _ = self.add(at, name));
    }

    pub(super) fn close(&mut self, at: usize) {
        (self.nodes[at].is_closed, self.nodes[at].leaf) = (true, Leaf::default());
    }

    pub(super) fn wrap(&mut self) {
        self.is_wrapped = true;
        self.settle(ROOT, Kind::Struct);
        self.add(ROOT, ONLY_COLUMN);
    }

    /// Fixes the schema for good.
    pub(super) fn schema(&mut self, probe: Probe) -> Result<TypePtr> {
        if self.nodes[ROOT].kind == Kind::Unknown
            && !matches!(probe(&[]).0, Kind::Struct | Kind::Tuple)
        {
            self.wrap();
        }
        let record = if self.is_wrapped { self.nodes[ROOT].children[0] } else { ROOT };
        self.fill_in(record, &mut Vec::new(), probe);
        self.parquet_type(ROOT, None)
    }

    fn fill_in(&mut self, at: usize, path: &mut Vec<Step>, probe: Probe) {
        if self.nodes[at].kind == Kind::Unknown {
            let (kind, names) = probe(path);
            let is_known = kind != Kind::Unknown
                && (matches!(kind, Kind::Scalar(_)) || path.len() < DEEPEST_PROBE);
            self.settle(at, if is_known { kind } else { Kind::Scalar(Scalar::Text) });
            names.iter().filter(|_| is_known).for_each(|name| _ = self.add(at, name));
        }
        for (place, child) in self.nodes[at].children.clone().into_iter().enumerate() {
            path.push(Step { place, name: self.nodes[child].name.clone() });
            self.fill_in(child, path, probe);
            path.pop();
            self.close(at);
        }
    }

    fn parquet_type(&self, at: usize, repetition: Option<Repetition>) -> Result<TypePtr> {
        let Node { name, kind, children, .. } = &self.nodes[at];
        let field = |(place, &child)| {
            let is_key = *kind == Kind::Map && place == 0;
            self.parquet_type(
                child,
                Some(if is_key { Repetition::REQUIRED } else { Repetition::OPTIONAL }),
            )
        };
        let fields = children.iter().enumerate().map(field).collect::<Result<Vec<_>>>()?;
        let group = Type::group_type_builder(name);
        let around = |logical, name| {
            let items = Type::group_type_builder(name).with_repetition(Repetition::REPEATED);
            Ok::<_, ParquetError>((
                Some(logical),
                vec![Arc::new(items.with_fields(fields.clone()).build()?)],
            ))
        };
        let (logical, fields) = match (kind, repetition) {
            (Kind::Scalar(scalar), Some(repetition)) => {
                return scalar.builder(name).with_repetition(repetition).build().map(Arc::new);
            }
            _ if fields.is_empty() => {
                return Err(ParquetError::General(format!("`{name}` has no fields")));
            }
            (Kind::List, _) => around(LogicalType::List, "list")?,
            (Kind::Map, _) => around(LogicalType::Map, "key_value")?,
            _ => (None, fields),
        };
        let group = group.with_logical_type(logical).with_fields(fields);
        repetition
            .into_iter()
            .fold(group, |group, repetition| group.with_repetition(repetition))
            .build()
            .map(Arc::new)
    }

    /// Empties the leaves into a row group.
    pub(super) fn write(
        &mut self,
        group: &mut SerializedRowGroupWriter<'_, Vec<u8>>,
    ) -> Result<()> {
        let mut waiting = vec![ROOT];
        while let Some(node) = waiting.pop().map(|at| &mut self.nodes[at]) {
            waiting.extend(node.children.iter().rev());
            if let Kind::Scalar(scalar) = node.kind
                && let Some(column) = group.next_column()?
            {
                std::mem::take(&mut node.leaf).write(scalar, column)?;
            }
        }
        Ok(())
    }
}
