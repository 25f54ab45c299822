//! The one hash of keys: the same from run to run and from host to host.
//!
//! Its top bits choose a partition and a bucket, and its low bits a slot in a table, so the keys
//! of one bucket still spread over their table.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::{FixedState, FoldHasher};

use super::short::Short;

#[inline(always)]
pub(crate) fn hash<T: Hash + ?Sized>(key: &T) -> u64 {
    let mut hasher = KeyHasher(FixedState::with_seed(0).build_hasher());
    key.hash(&mut hasher);
    hasher.finish()
}

/// Maps a hash evenly onto `0..count`. Where `count` is `a * b`, the result over `b` is what `a`
/// alone gives, so buckets nest in partitions.
#[inline(always)]
pub(crate) fn spread(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}

/// Other top bits for each `round`, to split keys that `spread` has put together.
#[inline(always)]
pub(crate) fn remix(hash: u64, round: u32) -> u64 {
    hash.rotate_left(round * 11).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Hashes short text as its packed form, so that a string and its [`Short`] agree.
struct KeyHasher(FoldHasher<'static>);

macro_rules! forward {
    ($($method:ident($number:ty))*) => {$(
        #[inline(always)]
        fn $method(&mut self, number: $number) {
            self.0.$method(number);
        }
    )*};
}

impl Hasher for KeyHasher {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        match Short::new(bytes) {
            Some(short) => self.0.write_u128(short.bits()),
            None => self.0.write(bytes),
        }
    }

    forward!(write_u8(u8) write_u16(u16) write_u32(u32) write_u64(u64));
    forward!(write_u128(u128) write_usize(usize));

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}
