//! Why a row did not become a record.

use std::fmt::{self, Display};

/// Boxed, so that the result of reading a field stays in registers.
#[derive(Debug)]
pub(super) struct Fault(pub(super) Box<Details>);

#[derive(Debug)]
pub(super) struct Details {
    pub(super) message: String,
    pub(super) column: Option<usize>,
    /// Whether the file and the type do not fit, so that no row can be read.
    pub(super) is_of_type: bool,
}

impl Fault {
    #[cold]
    pub(super) fn of_type(message: impl Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), column: None, is_of_type: true }))
    }

    #[cold]
    pub(super) fn in_column(mut self, column: usize) -> Self {
        self.0.column.get_or_insert(column);
        self
    }
}

impl serde::de::Error for Fault {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self(Box::new(Details { message: message.to_string(), column: None, is_of_type: false }))
    }

    fn missing_field(field: &'static str) -> Self {
        Self::of_type(format_args!("there is no column `{field}`"))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::of_type(format_args!("two columns stand for `{field}`"))
    }

    fn unknown_field(field: &str, _: &[&str]) -> Self {
        Self::of_type(format_args!("the record type allows no column `{field}`"))
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Fault {}
