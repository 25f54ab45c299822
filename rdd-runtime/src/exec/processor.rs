//! Compiles a loop once for each instruction set, and picks the version for this processor.
//!
//! Rust never reorders float arithmetic, so every version gives the same bits.
#![allow(unsafe_code)]

/// Calls `work`, compiled for the widest vectors here. Only what is inlined into it gains. A debug
/// build, which vectorises nothing, always takes the portable path.
#[inline(always)]
pub(crate) fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "x86_64", any(test, not(debug_assertions))))]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw,bmi1,bmi2,popcnt")]
        fn avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            if has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw") {
                // SAFETY: the processor has every feature that the function enables.
                return unsafe { avx512(work) };
            }
            // SAFETY: as above.
            return unsafe { avx2(work) };
        }
    }
    work()
}

#[cfg(test)]
mod tests {
    #[test]
    fn this_processor_gives_the_bits_of_the_portable_path() {
        let numbers: Vec<f64> = (1..1000).map(|n| 1.0 / f64::from(n)).collect();
        let sum = || numbers.iter().map(|x| x * x + 0.1).sum::<f64>().to_bits();
        assert_eq!(super::widest(sum), sum());
    }
}
