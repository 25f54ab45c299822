//! What a CSV field is taken for when its type does not say, as under `#[serde(flatten)]`.

pub(crate) enum Untyped {
    Missing,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float,
}

impl Untyped {
    /// `None` for a string. `007` and `+1` are strings, since a number would lose some of them.
    pub(crate) fn of(text: &str) -> Option<Self> {
        match text.strip_prefix('-').unwrap_or(text).as_bytes() {
            _ if text.is_empty() => Some(Self::Missing),
            [b'0', b'0'..=b'9', ..] => None,
            [b'0'..=b'9', ..] if text.contains(['.', 'e', 'E']) => {
                text.parse::<f64>().ok().map(|_| Self::Float)
            }
            [b'0'..=b'9', ..] => {
                text.parse().map(Self::Unsigned).or_else(|_| text.parse().map(Self::Signed)).ok()
            }
            _ => text.parse().map(Self::Bool).ok(),
        }
    }
}
