//! What the file sources take: their named arguments and their record type.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

use crate::error::{Error, Result};

/// Offsets within a block are 32 bits wide.
const LARGEST_RECORD_LIMIT: usize = 1 << 30;

#[derive(Clone, Debug, Hash)]
#[must_use]
pub struct ReadOptions {
    pub(super) partitions: Option<usize>,
    encoding: Option<String>,
    max_record_bytes: usize,
    pub(super) rejects: Option<PathBuf>,
    pub(super) delimiter: Option<u8>,
    pub(super) header: Option<bool>,
    pub(super) decimal: Option<u8>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            partitions: None,
            encoding: None,
            max_record_bytes: 256 << 20,
            rejects: None,
            delimiter: None,
            header: None,
            decimal: None,
        }
    }
}

impl ReadOptions {
    pub fn partitions(self, count: usize) -> Self {
        Self { partitions: Some(count), ..self }
    }

    pub fn encoding(self, label: impl AsRef<str>) -> Self {
        Self { encoding: Some(label.as_ref().to_owned()), ..self }
    }

    pub fn max_record_bytes(self, max_record_bytes: usize) -> Self {
        Self { max_record_bytes, ..self }
    }

    pub fn rejects(self, path: impl AsRef<Path>) -> Self {
        Self { rejects: Some(path.as_ref().to_owned()), ..self }
    }

    pub fn delimiter(self, byte: u8) -> Self {
        Self { delimiter: Some(byte), ..self }
    }

    pub fn header(self, has_header: bool) -> Self {
        Self { header: Some(has_header), ..self }
    }

    pub fn decimal(self, byte: u8) -> Self {
        Self { decimal: Some(byte), ..self }
    }

    pub(super) fn checked_encoding(&self) -> Result<&'static Encoding> {
        let Some(label) = &self.encoding else { return Ok(UTF_8) };
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::argument(format_args!(
                "unknown `encoding` {label:?}: use a name such as \"windows-1252\" or \"utf-16le\""
            ))
        })
    }

    pub(super) fn checked_limit(&self) -> Result<usize> {
        let limit = self.max_record_bytes;
        if (1..=LARGEST_RECORD_LIMIT).contains(&limit) {
            return Ok(limit);
        }
        Err(Error::argument(format_args!(
            "`max_record_bytes` must be from 1 to {LARGEST_RECORD_LIMIT}, not {limit}"
        )))
    }
}
