//! Helpers for lines of text, each faster than its counterpart in `std`.

mod fields;
mod mask;
mod number;
mod words;

pub use fields::{Fields, fields, split_once};
pub use number::parse_f64;
pub(crate) use number::short_decimal;
pub use words::{Words, words};
