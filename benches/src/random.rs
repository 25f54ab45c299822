//! Seeded keys, words and distributions for the inputs.

use fastrand::Rng;

/// Spreads numbers over all of `i64`. Each step can be undone, so distinct numbers stay distinct.
#[inline]
pub fn sparse(number: u64) -> i64 {
    let mixed = (number ^ number >> 31).wrapping_add(1).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    (mixed ^ mixed >> 32) as i64
}

/// A rank below `count`, where rank `r` is drawn about `1 / (r + 1)` as often as rank 0.
pub fn zipf(rng: &mut Rng, count: usize) -> usize {
    (((count + 1) as f64).powf(rng.f64()) as usize).clamp(1, count) - 1
}

/// `len` lowercase letters.
pub fn letters(rng: &mut Rng, len: usize) -> String {
    (0..len).map(|_| rng.lowercase()).collect()
}

/// Lines of prose: some blank, most indented, with the common words short and the rare ones long.
pub fn prose(rng: &mut Rng, vocabulary: usize) -> impl Iterator<Item = String> {
    let words: Vec<String> = (1..=vocabulary)
        .map(|rank| {
            let magnitude = rank.ilog10() as usize;
            let len = 1 + magnitude + rng.usize(..=2 + magnitude * 3 / 2);
            letters(rng, len)
        })
        .collect();
    std::iter::repeat_with(move || {
        if rng.u8(..5) == 0 {
            return String::new();
        }
        let indent = "   ".repeat(rng.usize(..4));
        let line: Vec<&str> =
            (0..rng.usize(1..=10)).map(|_| words[zipf(rng, vocabulary)].as_str()).collect();
        indent + &line.join(" ")
    })
}
