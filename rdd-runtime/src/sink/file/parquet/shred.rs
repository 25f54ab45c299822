//! Takes records apart into columns, with Parquet's definition and repetition levels.

use super::leaf::Scalar;
use super::tree::{Kind, ROOT, Tree};
use crate::sink::file::events::{Listener, Nest, Unfit, Value};

#[derive(Default)]
pub(super) struct Shredder {
    pub(super) tree: Tree,
    /// About how much has been gathered.
    pub(super) bytes: usize,
    open: Vec<Frame>,
    /// The fields that the open structs have given so far.
    given: Vec<usize>,
    /// The field that the next value is for.
    field: Option<usize>,
    /// Whether the record itself is an `Option`.
    is_optional: bool,
}

struct Frame {
    node: usize,
    /// The repetition level that it began at.
    repeated: i16,
    members: usize,
    /// Whether its keys are column names, as those of a struct with `flatten` are.
    has_keys: bool,
}

impl Shredder {
    /// The node that the next value goes to, and its repetition level.
    #[inline(always)]
    fn place(&mut self) -> Result<(usize, i16), Unfit> {
        let Some(frame) = self.open.last_mut() else { return self.only_column() };
        let (node, member) = (&self.tree.nodes[frame.node], frame.members);
        frame.members += 1;
        Ok(match (node.kind, node.children.len()) {
            (Kind::List | Kind::Map, width) if member >= width => {
                (node.children[member % width], node.depth + 1)
            }
            (Kind::Struct, _) => {
                let field = self
                    .field
                    .take()
                    .map_or_else(|| Unfit::because("its keys are not strings"), Ok)?;
                self.given.push(field);
                (field, frame.repeated)
            }
            (_, width) if member < width => (node.children[member], frame.repeated),
            _ if node.is_closed => {
                return Unfit::because(format_args!("`{}` changes its length", node.name));
            }
            _ => (self.tree.add(frame.node, &format!("_{}", member + 1)), frame.repeated),
        })
    }

    fn only_column(&mut self) -> Result<(usize, i16), Unfit> {
        if self.tree.nodes[ROOT].kind == Kind::Unknown {
            self.tree.wrap();
        }
        match self.tree.is_wrapped {
            true => Ok((self.tree.nodes[ROOT].children[0], 0)),
            false => Unfit::because("some records have fields and some do not"),
        }
    }

    #[inline(always)]
    fn expect(&mut self, at: usize, kind: Kind) -> Result<(), Unfit> {
        if self.tree.nodes[at].kind == kind { Ok(()) } else { self.learn(at, kind) }
    }

    #[cold]
    fn learn(&mut self, at: usize, kind: Kind) -> Result<(), Unfit> {
        let node = &self.tree.nodes[at];
        if node.kind != Kind::Unknown {
            let (name, known) = (&node.name, node.kind);
            return Unfit::because(format_args!(
                "the column `{name}` has one type, and gets both {known:?} and {kind:?}: use `save_as_json_lines`"
            ));
        }
        self.tree.settle(at, kind);
        Ok(())
    }

    /// Notes at every leaf under a node that the record goes no deeper than `defined`.
    fn null(&mut self, at: usize, defined: i16, repeated: i16) -> Result<(), Unfit> {
        if self.tree.nodes[at].children.is_empty() {
            self.bytes += self.tree.nodes[at].leaf.push(Value::Missing, defined, repeated)?;
        }
        (0..self.tree.nodes[at].children.len())
            .try_for_each(|child| self.null(self.tree.nodes[at].children[child], defined, repeated))
    }
}

impl Listener for Shredder {
    #[inline(always)]
    fn value(&mut self, value: Value<'_>) -> Result<(), Unfit> {
        if let (Value::Text(name), None, Some(Frame { has_keys: true, .. })) =
            (value, self.field, self.open.last())
        {
            return self.field(name);
        }
        let (at, repeated) = self.place()?;
        let present = self.tree.nodes[at].present;
        let Some(scalar) = Scalar::of(value) else {
            let is_key = |frame: &Frame| {
                self.tree.nodes[frame.node].kind == Kind::Map && frame.members % 2 == 1
            };
            if self.open.last().is_some_and(is_key) {
                return Unfit::because("a map's key is `None`");
            }
            return self.null(at, present - 1, repeated);
        };
        self.expect(at, Kind::Scalar(scalar))?;
        self.bytes += self.tree.nodes[at].leaf.push(value, present, repeated)?;
        Ok(())
    }

    #[inline(always)]
    fn some(&mut self) {
        self.is_optional |= self.open.is_empty();
    }

    fn open(&mut self, nest: Nest) -> Result<(), Unfit> {
        let is_root = self.open.is_empty()
            && nest != Nest::List
            && !self.is_optional
            && !self.tree.is_wrapped;
        let kind = match nest {
            Nest::Map if !is_root => Kind::Map,
            Nest::Struct | Nest::Map => Kind::Struct,
            Nest::Tuple => Kind::Tuple,
            Nest::List => Kind::List,
            Nest::Variant => {
                return Unfit::because("it holds an enum with data: use `save_as_json_lines`");
            }
        };
        let (node, repeated) = if is_root { (ROOT, 0) } else { self.place()? };
        self.open.push(Frame {
            node,
            repeated,
            members: 0,
            has_keys: is_root && nest == Nest::Map,
        });
        self.expect(node, kind)
    }

    #[inline(always)]
    fn field(&mut self, name: &str) -> Result<(), Unfit> {
        let Some(frame) = self.open.last() else { return Ok(()) };
        let node = &self.tree.nodes[frame.node];
        let mut likeliest_first =
            node.children.get(frame.members).into_iter().chain(&node.children);
        self.field = match (
            likeliest_first.find(|&&child| self.tree.nodes[child].name == name),
            node.is_closed,
        ) {
            (Some(&child), true) => Some(child),
            (None, false) => Some(self.tree.add(frame.node, name)),
            (Some(_), false) => {
                return Unfit::because(format_args!("it has two fields named `{name}`"));
            }
            (None, true) => {
                return Unfit::because(format_args!(
                    "it has a field `{name}` that the first record lacks"
                ));
            }
        };
        Ok(())
    }

    fn close(&mut self) -> Result<(), Unfit> {
        let Some(Frame { node: at, repeated, members, .. }) = self.open.pop() else {
            return Ok(());
        };
        let node = &self.tree.nodes[at];
        let (present, width) = (node.present, node.children.len());
        if width == 0 {
            return Unfit::because(format_args!("`{}` has no fields", node.name));
        }
        let first = self.given.len() - if node.kind == Kind::Struct { members } else { 0 };
        // What was not given is null, and so is the item of an empty list.
        for place in (0..width).take_while(|_| members < width) {
            let node = &self.tree.nodes[at];
            let child = node.children[place];
            if if node.kind == Kind::Struct {
                !self.given[first..].contains(&child)
            } else {
                place >= members
            } {
                self.null(child, present, repeated)?;
            }
        }
        self.given.truncate(first);
        if !self.tree.nodes[at].is_closed {
            self.tree.close(at);
        }
        Ok(())
    }
}
