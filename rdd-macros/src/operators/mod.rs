//! Every operator, described once. Checks, suggestions, the planner and the emitted code read this.
//!
//! Code is given as templates. In them, `rt` is the runtime's hidden module, and `#name` is one of
//! the operator's parameters or options, or one of these:
//!
//! | | |
//! |---|---|
//! | `#rest` | what follows in the loop |
//! | `#out` | the writer, in `push` |
//! | `#slot` | the writer's slot, in `call` |
//! | `#sides` | the inputs of an operator that takes them as sides |
//! | `#input`, `#boundary` | the layout before the operator, and the layouts around it |
//! | `#own` | a variable of the operator's own, which `setup` binds |
//! | `#walk` | the closure that finds an item's shape |
//! | `#rank` | a ranking by the parameter `key` |
//! | `#bind`, `#expanded` | a call of `f` whose result may borrow from its argument |
//! | `#options` | the options that were given, as builder calls |
//! | `#name`, `#port`, `#stream` | its name, which way through unions this is, and a unique number |
//!
//! An operator whose name starts with `_` is only made by the compiler.

mod actions;
mod files;
mod narrow;
#[cfg(test)]
mod reference;
mod wide;

pub(crate) use files::missing_feature;

pub(crate) struct Operator {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) parameters: &'static [Parameter],
    pub(crate) options: &'static [&'static str],
    /// Templates for the options, and other names, that the user has not given.
    pub(crate) defaults: &'static [(&'static str, &'static str)],
    pub(crate) type_argument: TypeArgument,
    /// Runs before any stage.
    pub(crate) setup: &'static str,
    /// Its part of the loop that its items go on in.
    pub(crate) code: &'static str,
    pub(crate) traits: &'static [Trait],
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// Gives a layout and a source.
    Source(&'static str),
    Narrow,
    Union,
    Coalesce,
    /// Ends its input's loop with a writer, and starts a stage.
    Shuffle(Rule, Writing),
    /// Takes its inputs as loops that have not run, each ending with its `push`.
    Sides {
        rule: Rule,
        pushes: &'static [&'static str],
        call: &'static str,
    },
    Action(Writing),
    /// Stands for these operators in turn. Each takes the arguments that it has names for.
    Alias(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub(crate) struct Writing {
    pub(crate) writer: &'static str,
    pub(crate) push: &'static str,
    /// Gives the sink.
    pub(crate) call: &'static str,
}

/// Which partitions come out of a boundary. Each is a constructor of the runtime's `Boundary`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rule {
    ByKey,
    ByLeftKey,
    ByRange,
    Distinct,
    LikeLeft,
    LikeWidest,
    Unchanged,
    Zipped,
    Crossed,
}

#[derive(Clone, Copy)]
pub(crate) enum Parameter {
    Value(&'static str),
    /// Another chain, which is the operator's second input.
    Other,
    /// A function that the runtime calls, with names for its parameters.
    Function(&'static str, &'static [&'static str]),
    /// The function `f`, which the loop calls with these expressions.
    InLoop(&'static [&'static str]),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TypeArgument {
    None,
    Optional,
    Required,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trait {
    /// A narrow operator that keeps the partitioner.
    KeepsKeys,
    /// Tends to give more items than it takes.
    Expands,
    /// Its code may run `#rest` more than once. Without it, a vectorised sum takes one item a turn.
    Repeats,
    /// Only looks at the item, so another consumer needs no copy made.
    Borrows,
    /// Its result depends on which items are in which partition.
    Observes,
    /// Each partition must come to it from one task.
    Whole,
    /// Its sides run in the tasks of the stage after it.
    HandsOver,
    /// A join that may share a table and leave rows where they are.
    MayShare,
    /// Needs only a prefix of its input.
    Takes,
    /// May reject an item.
    Tries,
    /// Counts its items, so a partition must stay in one task.
    Draws,
    /// An action whose state fits in registers, so that its loop may be vectorised.
    Arithmetic,
}

impl Operator {
    const fn new(name: &'static str, kind: Kind) -> Self {
        let type_argument = TypeArgument::None;
        Self {
            name,
            kind,
            parameters: &[],
            options: &[],
            defaults: &[],
            type_argument,
            setup: "",
            code: "#rest",
            traits: &[],
        }
    }

    const fn takes(mut self, parameters: &'static [Parameter]) -> Self {
        self.parameters = parameters;
        self
    }

    const fn options(mut self, options: &'static [&'static str]) -> Self {
        self.options = options;
        self
    }

    const fn defaults(mut self, defaults: &'static [(&'static str, &'static str)]) -> Self {
        self.defaults = defaults;
        self
    }

    const fn typed(mut self, type_argument: TypeArgument) -> Self {
        self.type_argument = type_argument;
        self
    }

    const fn setup(mut self, setup: &'static str) -> Self {
        self.setup = setup;
        self
    }

    const fn code(mut self, code: &'static str) -> Self {
        self.code = code;
        self
    }

    const fn is(mut self, traits: &'static [Trait]) -> Self {
        self.traits = traits;
        self
    }

    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub(crate) fn is_source(&self) -> bool {
        matches!(self.kind, Kind::Source(_))
    }

    pub(crate) fn is_action(&self) -> bool {
        match self.kind {
            Kind::Alias(parts) => parts.last().is_some_and(|last| get(last).is_action()),
            kind => matches!(kind, Kind::Action(_)),
        }
    }

    pub(crate) fn rule(&self) -> Option<Rule> {
        match self.kind {
            Kind::Shuffle(rule, _) | Kind::Sides { rule, .. } => Some(rule),
            _ => None,
        }
    }

    /// Whether a loop starts here.
    pub(crate) fn is_root(&self) -> bool {
        self.is_source() || self.rule().is_some()
    }

    /// How a call looks, for error messages.
    pub(crate) fn usage(&self) -> String {
        let parameters: Vec<String> = self.parameters.iter().map(Parameter::usage).collect();
        let type_argument = if self.type_argument == TypeArgument::Required { "::<T>" } else { "" };
        format!("{}{type_argument}({})", self.name, parameters.join(", "))
    }
}

impl Parameter {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Value(name) | Self::Function(name, _) => name,
            Self::Other => "other",
            Self::InLoop(_) => "f",
        }
    }

    /// What a function's parameters stand for. `None` if this is no function.
    pub(crate) fn inputs(&self) -> Option<Vec<&'static str>> {
        let (Self::Function(_, inputs) | Self::InLoop(inputs)) = self else { return None };
        Some(inputs.iter().map(|input| input.trim_start_matches('&')).collect())
    }

    pub(crate) fn usage(&self) -> String {
        self.inputs()
            .map_or_else(|| self.name().to_owned(), |inputs| format!("|{}| ..", inputs.join(", ")))
    }
}

/// The type of a parameter or option of this name, where it has only one.
pub(crate) fn type_of(name: &str) -> Option<&'static str> {
    match name {
        "n" | "partitions" | "buckets" => Some("usize"),
        "delimiter" | "decimal" => Some("u8"),
        "seed" => Some("u64"),
        "fraction" => Some("f64"),
        "ascending" | "with_replacement" => Some("bool"),
        _ => None,
    }
}

fn all() -> impl Iterator<Item = &'static Operator> {
    [
        narrow::SOURCES,
        files::FILES,
        narrow::NARROW,
        wide::PARTITIONS,
        wide::SHUFFLES,
        actions::ACTIONS,
    ]
    .into_iter()
    .flatten()
}

/// The operators that users can write.
pub(crate) fn public() -> impl Iterator<Item = &'static Operator> {
    all().filter(|operator| !operator.name.starts_with('_'))
}

pub(crate) fn find(name: &str) -> Option<&'static Operator> {
    public().find(|operator| operator.name == name)
}

/// An operator that the compiler itself names.
pub(crate) fn get(name: &str) -> &'static Operator {
    all().find(|operator| operator.name == name).unwrap_or_else(|| panic!("no operator `{name}`"))
}
