//! The operators that read and write files.

use super::Operator;

pub(super) const FILES: &[Operator] = &[];
