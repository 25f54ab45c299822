//! Reads numbers.

use std::num::ParseFloatError;

/// The same as `text.parse::<f64>()`, but faster on decimals of up to 8 characters, such as prices
/// and readings. Longer ones take about as long.
///
/// ```
/// use rdd_runtime::text::parse_f64;
///
/// assert_eq!(parse_f64("-12.3"), Ok(-12.3));
/// assert!(parse_f64("12,3").is_err());
/// ```
#[inline(always)]
pub fn parse_f64(text: &str) -> Result<f64, ParseFloatError> {
    short_decimal(text.as_bytes()).map_or_else(|| text.parse(), Ok)
}

/// Reads up to 8 bytes of the form `-123.45`, with no branch on their length or sign.
#[inline(always)]
pub(crate) fn short_decimal(bytes: &[u8]) -> Option<f64> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    const POWERS: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let len = bytes.len();
    if !(3..=8).contains(&len) {
        let (first, last) = (bytes.first()?.wrapping_sub(b'0'), bytes.last()?.wrapping_sub(b'0'));
        let is_whole = len <= 2 && first.max(last) <= 9;
        return is_whole.then(|| f64::from(first * 10 * (len as u8 - 1) + last));
    }
    // The text ends in the top byte. Each digit becomes its value; the sign and padding become 0.
    let pair = |at: usize| {
        let at = at.min(len - 2);
        u64::from(u16::from_le_bytes([bytes[at], bytes[at + 1]])) << (8 * at)
    };
    let negative = u64::from(bytes[0] == b'-');
    let text = pair(0) | pair(2) | pair(4) | pair(6);
    let text =
        (text ^ (EACH * u64::from(b'0')) ^ (negative * u64::from(b'-' ^ b'0'))) << (64 - 8 * len);

    // The top bit of each byte that is above 9. One such byte may be the point, which is cut out.
    let others = (text | ((text & (0x7F * EACH)) + 0x76 * EACH)) & (0x80 * EACH);
    let point = (others.trailing_zeros() / 8) as usize;
    let (digits, decimals) = if others == 0 {
        (text, 0)
    } else if others & (others - 1) == 0 && (text >> (8 * point)) as u8 == b'.' ^ b'0' {
        let whole = text & ((1 << (8 * point)) - 1);
        (whole << 8 | text & (!0xFF << (8 * point)), 7 - point)
    } else {
        return None;
    };
    // Neighbours merge into numbers of two, four and eight digits.
    let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    let number = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
    // Both numbers are exact, so the division rounds as the decimal should be rounded.
    Some(f64::from_bits((f64::from(number) / POWERS[decimals]).to_bits() | negative << 63))
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_and_errors_are_those_of_std() {
        let mut rng = fastrand::Rng::with_seed(1);
        let others = ['.', '.', '.', '-', '+', 'e', ' ', '/', ':', '\0', '°'];
        for len in (0..12).cycle().take(200_000) {
            let mut text = String::from(if rng.bool() { "-" } else { "" });
            let digits = rng.usize(1..100);
            text.extend(
                (0..len).map(|_| *others.get(rng.usize(..digits)).unwrap_or(&rng.digit(10))),
            );
            let (found, expected) = (super::parse_f64(&text), text.parse::<f64>());
            assert_eq!(found.map(f64::to_bits), expected.map(f64::to_bits), "{text:?}");
        }
    }
}
