//! Finds line ends and other marks 64 bytes at a time, before any record is looked at.
//!
//! Writing their offsets down first takes the unpredictable branches out of the stage's loop.

use wide::u8x16;

/// A bit for each of 64 bytes that is among `wanted`.
#[inline(always)]
pub(super) fn bits<const N: usize>(window: &[u8; 64], wanted: [u8; N]) -> u64 {
    window.as_chunks().0.iter().rfold(0, |bits, lane| {
        let lane = u8x16::from_array(*lane);
        let hits = wanted.iter().fold(u8x16::ZERO, |hits, &b| hits | lane.simd_eq(u8x16::splat(b)));
        bits << 16 | u64::from(hits.to_bitmask())
    })
}

/// A reused list of offsets.
#[derive(Default)]
pub(super) struct Marks(Vec<u32>);

impl Marks {
    /// The offsets of the bits that `mark` gives for each window in turn. The last window is
    /// padded with zeros. `STEP` is about as many as a window has.
    #[inline(always)]
    pub(super) fn find<const STEP: usize>(
        &mut self,
        bytes: &[u8],
        mut mark: impl FnMut(&[u8; 64]) -> u64,
    ) -> &[u32] {
        let (windows, rest) = bytes.as_chunks();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        let mut count = 0;
        for (number, window) in windows.iter().chain([&last]).enumerate() {
            if self.0.len() < count + 64 + STEP {
                self.0.resize(2 * count + 64 + STEP, 0);
            }
            let (mut bits, base) = (mark(window), number as u32 * 64);
            let mut at = count;
            count += bits.count_ones() as usize;
            // Writes past the last mark, which is cheaper than a branch for each.
            loop {
                for slot in &mut self.0[at..at + STEP] {
                    *slot = base + bits.trailing_zeros();
                    bits &= bits.wrapping_sub(1);
                }
                at += STEP;
                if bits == 0 {
                    break;
                }
            }
        }
        &self.0[..count]
    }

    /// Where each line's ending starts: at an LF, a CRLF or a lone CR.
    pub(super) fn line_ends(&mut self, bytes: &[u8]) -> &[u32] {
        if memchr::memchr(b'\r', bytes).is_none() {
            return self.find::<6>(bytes, |window| bits(window, [b'\n']));
        }
        let mut carried = 0;
        self.find::<6>(bytes, |window| {
            let returns = bits(window, [b'\r']);
            let after_return = returns << 1 | std::mem::replace(&mut carried, returns >> 63);
            returns | bits(window, [b'\n']) & !after_return
        })
    }
}

/// Where the next line starts, after the ending that starts at `end`.
#[inline(always)]
pub(super) fn after_ending(bytes: &[u8], end: usize) -> usize {
    end + 1 + usize::from(bytes.get(end..end + 2) == Some(b"\r\n"))
}
