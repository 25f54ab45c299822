//! Splits a line at a separator.

use wide::u8x16;

use super::mask::mask;

/// The same fields as [`str::split`], found 64 bytes at a time. Quotes mean nothing here.
///
/// # Panics
/// If `separator` is not ASCII.
///
/// ```
/// let fields: Vec<_> = rdd_runtime::text::fields("GET\t/\t\t200", b'\t').collect();
/// assert_eq!(fields, ["GET", "/", "", "200"]);
/// ```
#[inline(always)]
#[track_caller]
pub fn fields(line: &str, separator: u8) -> Fields<'_> {
    assert!(separator.is_ascii(), "the separator must be an ASCII character");
    Fields { line, separator, start: 0, block: 0, ahead: separators(line.as_bytes(), separator) }
}

/// The same as [`str::split_once`]: what comes before and after the first `separator`.
///
/// # Panics
/// If `separator` is not ASCII.
///
/// ```
/// use rdd_runtime::text::split_once;
///
/// assert_eq!(split_once("Zürich;-3.5", b';'), Some(("Zürich", "-3.5")));
/// assert_eq!(split_once("Zürich", b';'), None);
/// ```
#[inline(always)]
#[track_caller]
pub fn split_once(line: &str, separator: u8) -> Option<(&str, &str)> {
    let at = fields(line, separator).next_separator()?;
    Some((&line[..at], &line[at + 1..]))
}

/// The iterator that [`fields`] gives.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    line: &'a str,
    separator: u8,
    /// Where the next field starts. After the last field, that is beyond the line.
    start: usize,
    /// Where the current 64 bytes start, and a bit for each separator in them that is still to come.
    block: usize,
    ahead: u64,
}

#[inline(always)]
fn separators(bytes: &[u8], separator: u8) -> u64 {
    mask(bytes, |bytes| bytes.simd_eq(u8x16::splat(separator)))
}

impl Fields<'_> {
    #[inline(always)]
    fn next_separator(&mut self) -> Option<usize> {
        while self.ahead == 0 {
            self.ahead = separators(self.line.as_bytes().get(self.block + 64..)?, self.separator);
            self.block += 64;
        }
        let at = self.block + self.ahead.trailing_zeros() as usize;
        self.ahead &= self.ahead - 1;
        Some(at)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a str;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a str> {
        let end = self.next_separator().unwrap_or(self.line.len());
        self.line.get(std::mem::replace(&mut self.start, end + 1)..end)
    }
}

#[cfg(test)]
mod tests {
    use super::{fields, split_once};

    #[test]
    fn fields_are_those_of_std() {
        let mut rng = fastrand::Rng::with_seed(1);
        let alphabet = [';', '\0', 'é', '»'];
        for len in (0..200).cycle().take(10_000) {
            let letters = rng.usize(1..100);
            let line: String =
                (0..len).map(|_| *alphabet.get(rng.usize(..letters)).unwrap_or(&'a')).collect();
            for separator in [b';', b'\0'] {
                assert!(fields(&line, separator).eq(line.split(char::from(separator))), "{line:?}");
                assert_eq!(split_once(&line, separator), line.split_once(char::from(separator)));
            }
        }
    }

    #[test]
    #[should_panic = "must be an ASCII character"]
    fn a_separator_that_could_split_a_character_is_refused() {
        fields("é", 0xA9);
    }
}
