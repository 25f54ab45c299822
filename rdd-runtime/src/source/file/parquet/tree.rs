//! The part of a file's schema that a record type needs, with the levels that tell its shape.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::{SchemaDescriptor, Type};

use crate::source::file::names::columns_of;
use crate::source::file::wanted::Wanted;

pub(super) struct Tree {
    pub(super) fields: Vec<Node>,
    /// The file's number for each leaf that is read.
    pub(super) leaves: Vec<usize>,
    /// The names of all the file's columns.
    pub(super) names: Vec<String>,
}

pub(super) struct Node {
    pub(super) name: String,
    /// The definition level from which it is not null.
    pub(super) present: i16,
    /// Its part of the tree's leaves.
    pub(super) leaves: Range<usize>,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Value,
    Group(Vec<Node>),
    /// `repeat` is the repetition level of each item but the first. A map's items are pairs.
    List {
        item: Box<Node>,
        repeat: i16,
        is_map: bool,
    },
}

impl Tree {
    pub(super) fn new(schema: &SchemaDescriptor, wanted: Wanted) -> Result<Self, String> {
        let types = schema.root_schema().get_fields();
        let names: Vec<&str> = types.iter().map(|field| field.name()).collect();
        let chosen: Vec<(&str, usize)> = match wanted {
            Wanted::Struct(fields) => {
                let found = fields.iter().zip(columns_of(fields, &names)?);
                found.filter_map(|(&field, column)| Some((field, column?))).collect()
            }
            _ => names.iter().copied().zip(0..).collect(),
        };
        if let (Wanted::Struct(fields @ [_, ..]), []) = (wanted, &chosen[..]) {
            return Err(format!("it has none of the columns {fields:?}, but {names:?}"));
        }
        let (mut fields, mut leaves) = (Vec::new(), Vec::new());
        for (name, column) in chosen {
            let node = Node::new(&types[column], (0, 0), leaves.len(), false)?;
            fields.push(Node { name: name.to_owned(), ..node });
            leaves.extend(
                (0..schema.num_columns())
                    .filter(|&leaf| schema.get_column_root_idx(leaf) == column),
            );
        }
        Ok(Self { fields, leaves, names: names.into_iter().map(String::from).collect() })
    }
}

impl Node {
    /// The levels are those of its parent. `is_item` says that they count its own repetition.
    fn new(
        field: &Type,
        (defined, repeat): (i16, i16),
        first: usize,
        is_item: bool,
    ) -> Result<Self, String> {
        let info = field.get_basic_info();
        let present = defined + i16::from(info.repetition() == Repetition::OPTIONAL);
        let node =
            |end, kind| Self { name: field.name().to_owned(), present, leaves: first..end, kind };
        let list = |item: &Type, is_item, is_map| {
            let item = Box::new(Self::new(item, (present + 1, repeat + 1), first, is_item)?);
            Ok(node(item.leaves.end, Kind::List { item, repeat: repeat + 1, is_map }))
        };
        if info.repetition() == Repetition::REPEATED && !is_item {
            return list(field, true, false);
        } else if field.is_primitive() {
            return Ok(node(first + 1, Kind::Value));
        }
        let inside = |field: &Type| if field.is_group() { field.get_fields().len() } else { 0 };
        let is_repeated =
            |field: &Type| field.get_basic_info().repetition() == Repetition::REPEATED;
        match (info.converted_type(), field.get_fields()) {
            (_, []) => Err(format!("its group `{}` is empty", field.name())),
            (ConvertedType::LIST, [only]) if is_repeated(only) => {
                // Older writers leave out the group around each item, and name the item like this.
                let is_item =
                    inside(only) != 1 || only.name() == "array" || only.name().ends_with("_tuple");
                list(if is_item { only } else { &only.get_fields()[0] }, is_item, false)
            }
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [pair])
                if is_repeated(pair) && inside(pair) == 2 =>
            {
                list(pair, true, true)
            }
            (_, fields) => {
                let (mut nodes, mut end) = (Vec::new(), first);
                for field in fields {
                    nodes.push(Self::new(field, (present, repeat), end, false)?);
                    end = nodes.last().map_or(end, |node| node.leaves.end);
                }
                Ok(node(end, Kind::Group(nodes)))
            }
        }
    }
}
