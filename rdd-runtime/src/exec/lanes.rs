//! Lets the compiler vectorise a loop that ends in arithmetic, for the processor that runs it.
//!
//! The loop is compiled once for each instruction set, and its writers are lifted into locals for
//! each batch, since a conditional store to memory would keep a `filter` a branch. Rust never
//! reorders float arithmetic, so every version gives the same bits.
#![allow(unsafe_code)]

/// A writer whose state fits in registers.
pub trait Lanes {
    /// The writer for one batch, which has fewer than 2^32 items.
    fn lift(&mut self) -> Self;
    fn settle(&mut self, lifted: Self);

    /// Ends one turn of the loop. Work that is put off until here needs no branch, whether or not
    /// an item got through the filters.
    #[inline(always)]
    fn turn(&mut self) {}
}

impl<A: Lanes, B: Lanes> Lanes for (A, B) {
    #[inline(always)]
    fn lift(&mut self) -> Self {
        (self.0.lift(), self.1.lift())
    }

    #[inline(always)]
    fn settle(&mut self, (a, b): Self) {
        self.0.settle(a);
        self.1.settle(b);
    }
}

/// Calls `work`, compiled for the widest vectors here. A debug build, which vectorises nothing,
/// always takes the portable path.
#[inline(always)]
pub(super) fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw")]
        fn avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        #[target_feature(enable = "avx2")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        if has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw") {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { avx512(work) };
        }
        if has!("avx2") {
            // SAFETY: as above.
            return unsafe { avx2(work) };
        }
    }
    work()
}
