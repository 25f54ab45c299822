//! Tests up to 64 bytes at once, without reading past their end.

use wide::u8x16;

/// A bit for each of the first 64 bytes, set where `test` sets its lane.
#[inline(always)]
pub(super) fn mask(bytes: &[u8], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let bits = |lanes| u64::from(test(u8x16::from_array(lanes)).to_bitmask());
    // The loads overlap near the end, so that none goes past it and few need a branch.
    if let Some(last) = bytes.len().min(64).checked_sub(16) {
        [0, 16, 32, 48].into_iter().fold(0, |mask, at: usize| {
            let at = at.min(last);
            mask | bits(*bytes[at..].first_chunk().unwrap_or(&[0; 16])) << at
        })
    } else if let Some((head, tail)) = bytes.first_chunk::<8>().zip(bytes.last_chunk::<8>()) {
        let mut lanes = [0; 16];
        lanes[..8].copy_from_slice(head);
        lanes[8..].copy_from_slice(tail);
        let both = bits(lanes);
        both & 0xFF | both >> 8 << (bytes.len() - 8)
    } else {
        let packed = bytes.iter().rfold(0, |packed, &byte| packed << 8 | u64::from(byte));
        bits(u128::from(packed).to_le_bytes()) & ((1 << bytes.len()) - 1)
    }
}
