//! Text of up to 15 bytes in two words, which compare and hash with no allocation and no loop.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// Four overlapping pieces of the text and its length. The overlap lets every length from 4 up
/// be packed with the same loads, none of them past the text's end.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "u128", into = "u128")]
pub struct Short(u64, u64);

const LONGEST: usize = 15;

impl Short {
    #[inline(always)]
    pub(crate) fn new(bytes: &[u8]) -> Option<Self> {
        let len = bytes.len();
        if len > LONGEST {
            return None;
        }
        if len == 0 {
            return Some(Self(0, 0));
        }
        // Word lengths are too random to branch on: read both ways, and let one way read zeros.
        let wide = std::hint::select_unpredictable(len >= 4, bytes, &[0; 4]);
        let last = wide.len().checked_sub(4)?;
        let piece = |at: usize| {
            let piece = wide[at.min(last)..].first_chunk().unwrap_or(&[0; 4]);
            u64::from(u32::from_le_bytes(*piece))
        };
        let tiny =
            u64::from(bytes[0]) | u64::from(bytes[len / 2]) << 8 | u64::from(bytes[len - 1]) << 16;
        let head = std::hint::select_unpredictable(len >= 4, piece(0) | piece(4) << 32, tiny);
        Some(Self(head, piece(8) | (piece(last) >> 8) << 32 | (len as u64) << 56))
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u128 {
        u128::from(self.0) | u128::from(self.1) << 64
    }

    pub(crate) fn unpack(self) -> String {
        let packed = self.bits().to_le_bytes();
        let len = usize::from(packed[15]);
        let mut bytes = [0; 16];
        if len < 4 {
            (bytes[len.saturating_sub(1)], bytes[len / 2], bytes[0]) =
                (packed[2], packed[1], packed[0]);
        } else {
            for at in [0, 4, 8] {
                bytes[at.min(len - 4)..][..4].copy_from_slice(&packed[at..at + 4]);
            }
            bytes[len - 3..len].copy_from_slice(&packed[12..15]);
        }
        str::from_utf8(&bytes[..len]).expect("only text is packed into a key").to_owned()
    }
}

/// What `str` feeds to the key hasher.
impl Hash for Short {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.bits());
        state.write_u8(0xFF);
    }
}

impl From<u128> for Short {
    fn from(bits: u128) -> Self {
        Self(bits as u64, (bits >> 64) as u64)
    }
}

impl From<Short> for u128 {
    fn from(short: Short) -> Self {
        short.bits()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::hash::hash;

    #[test]
    fn short_text_unpacks_to_itself_and_hashes_as_itself() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in (0..20).cycle().take(5_000) {
            let text: String = (0..len).map(|_| ['\0', 'a', 'b', 'é'][rng.usize(..4)]).collect();
            let packed = Short::new(text.as_bytes());
            assert_eq!(packed.is_some(), text.len() <= LONGEST);
            if let Some(short) = packed {
                assert_eq!(short.unpack(), text);
                assert_eq!(hash(&short), hash(&text));
            }
        }
    }
}
