//! How one file is written.

use super::numbers::Decimal;
use super::tokens::{Row, Syntax};
use crate::error::{Error, excerpt};
use crate::file::receipt::CsvReceipt;
use crate::source::file::fault::Fault;

#[derive(Clone)]
pub(super) struct Dialect {
    pub(super) syntax: Syntax,
    pub(super) decimal: Decimal,
    /// For our own output, which is read exactly as it was written.
    pub(super) receipt: Option<CsvReceipt>,
    pub(super) names: Vec<String>,
    /// The names to show the record, each with its column. Empty if it is read by position.
    pub(super) keys: Vec<(String, usize)>,
    /// Whether `keys` are all of a struct's fields, in their order.
    pub(super) has_every_field: bool,
    /// How many fields every row must have.
    pub(super) width: Option<usize>,
    /// Whether each row ends with a delimiter, and so with an empty field that is no column.
    pub(super) has_spare_column: bool,
    /// How much text comes before the first record.
    pub(super) preamble: usize,
}

impl Dialect {
    /// Refuses a row whose fields may have shifted.
    #[inline(always)]
    pub(super) fn check_width(&self, row: Row<'_>) -> Result<(), Fault> {
        let (found, spare) = (row.ends.len(), usize::from(self.has_spare_column));
        let is_spare_empty = || row.field(found - 1).0.trim().is_empty();
        if self.width.is_none_or(|width| width == found) && (spare == 0 || is_spare_empty()) {
            return Ok(());
        }
        let wanted = self.width.unwrap_or(found);
        Err(serde::de::Error::custom(match self.has_spare_column {
            true => format!("the row should have {} fields and a last delimiter", wanted - spare),
            false => format!("the header has {wanted} fields, and this row has {found}"),
        }))
    }

    #[cold]
    pub(super) fn explain(&self, row: Row<'_>, fault: &Fault) -> Error {
        Error::data(match fault.0.column.filter(|&column| column < row.ends.len()) {
            Some(column) => {
                let name =
                    self.names.get(column).map_or(String::new(), |name| format!(" (`{name}`)"));
                format!("column {}{name} is {}: {fault}", column + 1, excerpt(row.field(column).0))
            }
            None if fault.0.is_of_type && !self.names.is_empty() => {
                format!("{fault}: the header is {:?}", &self.names[..self.names.len().min(50)])
            }
            None => format!(
                "{fault}: {}",
                excerpt(
                    &row.fields()
                        .collect::<Vec<_>>()
                        .join(char::from(self.syntax.delimiter).encode_utf8(&mut [0; 4]))
                )
            ),
        })
    }
}
