//! What the file sources and the saves have in common.

pub(crate) mod compression;
pub(crate) mod receipt;
pub(crate) mod staging;
pub(crate) mod untyped;

/// The end of what comes before a fault, short enough for a message.
pub(crate) fn lead_up(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(40))..]
}

pub(crate) fn is_delimiter(byte: u8) -> bool {
    matches!(byte, 1..=127) && !matches!(byte, b'"' | b'\n' | b'\r')
}

pub(crate) fn checked_delimiter(byte: u8) -> crate::error::Result<u8> {
    is_delimiter(byte).then_some(byte).ok_or_else(|| {
        crate::Error::argument("`delimiter` must be ASCII, and not a quote, a line ending or NUL")
    })
}
