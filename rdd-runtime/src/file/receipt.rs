//! `_SUCCESS`, which marks a finished save, and for CSV records how the parts were written.

use std::io::ErrorKind::NotFound;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub(crate) const SUCCESS: &str = "_SUCCESS";

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(tag = "format", rename = "rdd-csv")]
pub(crate) struct CsvReceipt {
    pub(crate) delimiter: char,
    pub(crate) header: bool,
    pub(crate) escape_formulas: bool,
}

impl CsvReceipt {
    /// The receipt of the save that `file` is a part of, if it is one.
    pub(crate) fn of(file: &Path) -> Result<Option<Self>> {
        if !is_part(file) {
            return Ok(None);
        }
        let path = file.with_file_name(SUCCESS);
        match std::fs::read(&path) {
            // Other programs leave this file empty, or put their own notes in it.
            Ok(bytes) => Ok(serde_json::from_slice(&bytes).ok()),
            Err(error) if error.kind() == NotFound => Ok(None),
            Err(error) => Err(Error::io("read", &path, error)),
        }
    }

    /// A string as it was before it was saved.
    pub(crate) fn unescaped(self, text: &str) -> &str {
        text.strip_prefix('\'')
            .filter(|rest| self.escape_formulas && is_like_formula(rest))
            .unwrap_or(text)
    }
}

pub(crate) fn is_part(file: &Path) -> bool {
    let number = file.file_name().and_then(|name| name.to_str()?.strip_prefix("part-")?.get(..5));
    number.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether a spreadsheet would run `text`, were any `'` in front of it gone. Escaping those too is
/// what lets a reader undo it.
pub(crate) fn is_like_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r']) || text.trim_ascii_start().starts_with(['=', '+', '-', '@'])
}
