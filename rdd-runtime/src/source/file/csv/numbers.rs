//! Numbers as people write them, where that leaves no doubt.

use std::borrow::Cow;

/// What is known of a file's decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decimal {
    /// A point, since the file is not of the kind that has decimal commas.
    Usual,
    /// The user's word. The other mark then stands between thousands.
    Given(char),
    /// In a file with semicolons: the mark that its first rows use, if they show one.
    Seen(Option<char>),
}

impl Decimal {
    /// Whether Rust's own reading of a number is the right one.
    #[inline(always)]
    pub(super) fn is_point(self) -> bool {
        matches!(self, Self::Usual | Self::Given('.') | Self::Seen(Some('.')))
    }

    /// `text` as Rust writes numbers, or what is wrong with its marks.
    pub(super) fn plain(self, text: &str) -> Result<Cow<'_, str>, &'static str> {
        const UNCLEAR: &str = "has a mark that may be decimal or between thousands: \
            give the decimal mark, as `decimal = b','` or `decimal = b'.'`";
        let text = match text.trim() {
            text if text.contains('−') => Cow::Owned(text.replace('−', "-")),
            text => Cow::Borrowed(text),
        };
        let is_numeric =
            text.trim_start_matches(['-', '+', '.', ',']).starts_with(|c: char| c.is_ascii_digit())
                && !text.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'));
        let mut marks = text.chars().filter(|&c| matches!(c, '.' | ',') || is_gap(c));
        let (Some(mark), true) = (marks.next(), is_numeric) else { return Ok(text) };
        let is_alone = marks.next().is_none() && !is_gap(mark);
        // With both marks, the last is the decimal one.
        let last = text.chars().rfind(|c| matches!(c, '.' | ',')).filter(|&last| {
            text.contains(if last == '.' { ',' } else { '.' })
                && (self == Self::Seen(Some(last)) || self == Self::Usual && last == '.')
        });
        match last.map_or(self, Self::Given) {
            Self::Given(decimal) => {
                let (whole, fraction) = text.split_once(decimal).unwrap_or((&text, ""));
                let is_separator = |c| matches!(c, '.' | ',') || is_gap(c);
                if whole.contains(is_separator) && !is_grouped(whole, is_separator) {
                    return Err("has a mark that is neither `decimal` nor between thousands");
                }
                let point = if text.contains(decimal) { "." } else { "" };
                Ok(format!("{}{point}{fraction}", whole.replace(is_separator, "")).into())
            }
            Self::Usual if is_alone && mark == '.' => Ok(text),
            Self::Seen(seen)
                if is_alone && (seen == Some(mark) || decimal_mark(&text).is_some()) =>
            {
                Ok(text.replace(',', ".").into())
            }
            _ => Err(UNCLEAR),
        }
    }
}

fn is_gap(c: char) -> bool {
    matches!(c, ' ' | '\u{A0}' | '\u{202F}' | '\'' | '’')
}

/// Whether `text` is a whole number in groups of three digits.
fn is_grouped(text: &str, is_separator: impl Fn(char) -> bool) -> bool {
    let mut groups = text.trim_start_matches(['-', '+']).split(is_separator);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The one mark in a number, if it cannot be one between thousands.
pub(super) fn decimal_mark(text: &str) -> Option<char> {
    let mut marks = text.chars().filter(|c| matches!(c, '.' | ','));
    let mark = marks.next().filter(|_| marks.next().is_none())?;
    (!is_grouped(text.trim(), |c| c == mark)).then_some(mark)
}
