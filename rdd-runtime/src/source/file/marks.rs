//! Finds line ends and other marks 64 bytes at a time, before any record is looked at.
//!
//! Writing their offsets down first takes the unpredictable branches out of the stage's loop.

use wide::u8x16;

use crate::exec::processor::widest;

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
    /// The offsets of the set bits. `STEP` is about as many as one mask has.
    #[inline(always)]
    pub(super) fn of<const STEP: usize>(&mut self, masks: impl Iterator<Item = u64>) -> &[u32] {
        let mut count = 0;
        for (number, mut bits) in masks.enumerate() {
            if self.0.len() < count + 64 + STEP {
                self.0.resize(2 * count + 64 + STEP, 0);
            }
            let (mut at, base) = (count, number as u32 * 64);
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
        let has_returns = memchr::memchr(b'\r', bytes).is_some();
        let mut endings = Endings::default();
        let masks = windows(bytes).map(
            #[inline(always)]
            |window| match has_returns {
                true => endings.of(bits(&window, [b'\r']), bits(&window, [b'\n'])),
                false => bits(&window, [b'\n']),
            },
        );
        widest(
            #[inline(always)]
            || self.of::<6>(masks),
        )
    }
}

/// The last window is padded with zeros.
#[inline(always)]
pub(super) fn windows(bytes: &[u8]) -> impl Iterator<Item = [u8; 64]> {
    bytes.chunks(64).map(|chunk| {
        chunk.try_into().unwrap_or_else(|_| std::array::from_fn(|at| *chunk.get(at).unwrap_or(&0)))
    })
}

/// Tells the start of a line ending from the LF of a CRLF, in one window after another.
#[derive(Default)]
pub(super) struct Endings(u64);

impl Endings {
    #[inline(always)]
    pub(super) fn of(&mut self, returns: u64, feeds: u64) -> u64 {
        let after_return = returns << 1 | std::mem::replace(&mut self.0, returns >> 63);
        returns | feeds & !after_return
    }
}

/// How many line endings start in `bytes`.
pub(super) fn count_lines(bytes: &[u8]) -> u64 {
    let mut endings = Endings::default();
    let masks =
        windows(bytes).map(|window| endings.of(bits(&window, [b'\r']), bits(&window, [b'\n'])));
    masks.map(|mask| u64::from(mask.count_ones())).sum()
}

/// Where the next line starts, after the ending that starts at `end`.
#[inline(always)]
pub(super) fn after_ending(bytes: &[u8], end: usize) -> usize {
    end + 1 + usize::from(bytes.get(end..end + 2) == Some(b"\r\n"))
}
