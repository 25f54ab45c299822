//! Where records start, at any offset of a file.
//!
//! Whether a line ending is inside quotes depends on all that came before it, and a quote in the
//! middle of a field is no quote at all. So a stretch of bytes is run from every state that the
//! parser could be in. With quoted fields in it, all runs soon agree. Without, the answer follows
//! from the stretch before, and each stretch is run once for all who need it.

use serde::{Deserialize, Serialize};

use super::tokens::Syntax;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum State {
    FieldStart,
    Unquoted,
    Quoted,
    /// After a quote that either ends the field or is the first of a pair.
    Closed,
}

use State::{Closed, FieldStart, Quoted, Unquoted};

impl State {
    fn after(self, byte: u8, syntax: Syntax) -> Self {
        match (self, byte) {
            (Quoted, b'"') => Closed,
            (Quoted, _) | (FieldStart | Closed, b'"') => Quoted,
            (_, b'\n' | b'\r') => FieldStart,
            _ if byte == syntax.delimiter => FieldStart,
            (FieldStart, b' ') if syntax.is_spaced => FieldStart,
            _ => Unquoted,
        }
    }

    /// Moves on to the first CR or LF that ends a record, if `bytes` has one.
    pub(super) fn find_record_end(&mut self, bytes: &[u8], syntax: Syntax) -> Option<usize> {
        bytes.iter().position(|&byte| {
            *self = self.after(byte, syntax);
            *self == FieldStart && matches!(byte, b'\n' | b'\r')
        })
    }
}

/// The state after some bytes, for each state before them.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Effect([State; 4]);

impl Effect {
    pub(super) const NONE: Self = Self([FieldStart, Unquoted, Quoted, Closed]);

    pub(super) fn on(self, before: State) -> State {
        self.0[before as usize]
    }

    /// The effect of `earlier` and then this.
    pub(super) fn after(self, earlier: Self) -> Self {
        Self(earlier.0.map(|state| self.on(state)))
    }

    pub(super) fn certain(self) -> Option<State> {
        (self.0 == [self.0[0]; 4]).then_some(self.0[0])
    }

    pub(super) fn extend(&mut self, bytes: &[u8], syntax: Syntax) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'"', bytes).map(|quote| quote + 1).chain([bytes.len()]) {
            // Between quotes, only the last byte that is not a space decides anything.
            let plain = bytes[start..end].strip_suffix(b"\"").unwrap_or(&bytes[start..end]);
            let last = plain.iter().rposition(|&byte| byte != b' ').unwrap_or(0);
            for &byte in &bytes[start + last..end] {
                self.0 = self.0.map(|state| state.after(byte, syntax));
            }
            start = end;
        }
    }
}
