//! A number that a turn of a loop may or may not have produced, read without a branch.
//!
//! Left to itself the compiler keeps a `filter` before a `sum` as a branch, or turns it back into
//! one, and mispredictions then take half the time. It honours a request for a conditional move
//! only if it cannot see which way the flag goes, and has no second value to choose between.
#![allow(unsafe_code)]

use std::hint::{black_box, select_unpredictable};
use std::mem::MaybeUninit;

#[derive(Clone, Copy)]
pub(super) struct Pending {
    /// Initialised whenever `is_set`.
    bits: MaybeUninit<u64>,
    is_set: bool,
    /// `true` and `false`, out of the compiler's sight.
    yes: bool,
    no: bool,
}

impl Pending {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let (yes, no) = (black_box(true), black_box(false));
        Self { bits: MaybeUninit::uninit(), is_set: no, yes, no }
    }

    #[inline(always)]
    pub(super) fn put(&mut self, bits: u64) {
        (self.bits, self.is_set) = (MaybeUninit::new(bits), self.yes);
    }

    #[inline(always)]
    pub(super) fn take_or(&mut self, zero: u64) -> u64 {
        let bits = select_unpredictable(self.is_set, self.bits, MaybeUninit::new(zero));
        (self.bits, self.is_set) = (MaybeUninit::uninit(), self.no);
        // SAFETY: `black_box` gives back its argument, so `is_set` is true only after `put`.
        unsafe { bits.assume_init() }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_is_taken_once() {
        let mut pending = super::Pending::new();
        assert_eq!(pending.take_or(1), 1);
        pending.put(7);
        assert_eq!([pending.take_or(2), pending.take_or(3)], [7, 3]);
    }
}
