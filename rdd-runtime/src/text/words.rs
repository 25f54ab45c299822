//! Splits a line at whitespace.

use wide::u8x16;

use super::mask::mask;

/// The same words as [`str::split_ascii_whitespace`], found 64 bytes at a time.
///
/// ```
/// let words: Vec<_> = rdd_runtime::text::words("  to be,\tor not ").collect();
/// assert_eq!(words, ["to", "be,", "or", "not"]);
/// ```
#[inline(always)]
pub fn words(line: &str) -> Words<'_> {
    let letters = letters(line.as_bytes());
    Words { line, block: 0, letters, edges: letters ^ letters << 1 }
}

/// The iterator that [`words`] gives.
#[derive(Clone, Debug)]
pub struct Words<'a> {
    line: &'a str,
    /// Where the current 64 bytes start, a bit for each that is in a word, and a bit for each
    /// start or end of a word that is still to come.
    block: usize,
    letters: u64,
    edges: u64,
}

/// A bit for each of the first 64 bytes that is not ASCII whitespace.
#[inline(always)]
fn letters(bytes: &[u8]) -> u64 {
    mask(bytes, |bytes| {
        let is = |byte| bytes.simd_eq(u8x16::splat(byte));
        !(is(b' ') | is(b'\t') | is(b'\n') | is(b'\x0C') | is(b'\r'))
    })
}

impl Words<'_> {
    #[inline(always)]
    fn next_edge(&mut self) -> Option<usize> {
        while self.edges == 0 {
            let rest = self.line.as_bytes().get(self.block + 64..)?;
            let carried = self.letters >> 63;
            self.block += 64;
            self.letters = letters(rest);
            self.edges = self.letters ^ (self.letters << 1 | carried);
        }
        let edge = self.block + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        Some(edge)
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a str> {
        let (start, end) = (self.next_edge()?, self.next_edge()?);
        self.line.get(start..end)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_those_of_std() {
        let mut rng = fastrand::Rng::with_seed(1);
        let alphabet = [' ', '\t', '\n', '\x0B', '\x0C', '\r', '\u{A0}', 'é', 'a'];
        for len in (0..200).cycle().take(20_000) {
            let letters = rng.usize(1..100);
            let line: String =
                (0..len).map(|_| *alphabet.get(rng.usize(..8 + letters)).unwrap_or(&'b')).collect();
            assert!(super::words(&line).eq(line.split_ascii_whitespace()), "{line:?}");
        }
    }
}
