//! Adding numbers: as floats, or exactly.

use serde::{Deserialize, Serialize};

#[diagnostic::on_unimplemented(
    message = "this action needs numbers, but the items are `{Self}`",
    label = "needs numbers",
    note = "pick the number first, with `.map(|x| x.field)` or `.values()`"
)]
pub trait Number: Copy {
    fn to_f64(self) -> f64;
}

/// A sum in progress. Each kind of number uses its own field, so the others cost nothing.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Total {
    float: f64,
    /// Integers of up to 64 bits, and the low halves of wider ones. 2^63 of them fit.
    low: i128,
    /// The high halves of 128-bit integers.
    high: i128,
}

impl Total {
    pub(crate) fn merge(self, other: Self) -> Self {
        Self {
            float: self.float + other.float,
            low: self.low + other.low,
            high: self.high + other.high,
        }
    }

    fn integer<S: TryFrom<i128> + TryFrom<u128>>(self) -> Option<S> {
        let (high, low) = (self.high + (self.low >> 64), self.low as u64);
        match u64::try_from(high) {
            Ok(high) => S::try_from(u128::from(high) << 64 | u128::from(low)).ok(),
            Err(_) => {
                S::try_from(i128::from(i64::try_from(high).ok()?) << 64 | i128::from(low)).ok()
            }
        }
    }
}

/// A type that items of type `T` can be summed in.
#[diagnostic::on_unimplemented(
    message = "items of type `{T}` cannot be summed as `{Self}`",
    label = "needs numbers",
    note = "`sum()` adds any numbers as `f64`, and `sum::<i64>()` and the like add integers exactly",
    note = "pick the number first, with `.map(|x| x.field)` or `.values()`"
)]
pub trait SumOf<T>: Sized {
    /// Whether the sum is the same however the items are grouped.
    const EXACT: bool;

    fn add(total: &mut Total, item: T);
    fn finish(total: Total) -> Option<Self>;
}

pub trait Integer: Copy {
    /// The low and the high part, as [`Total`] keeps them.
    fn halves(self) -> (i128, i128);
}

macro_rules! floats {
    ($($type:ty)*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Number> SumOf<T> for $type {
            const EXACT: bool = false;

            #[inline(always)]
            fn add(total: &mut Total, item: T) {
                total.float += item.to_f64();
            }

            fn finish(total: Total) -> Option<Self> {
                Some(total.float as Self)
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Number for $type {
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }

        impl Integer for $type {
            #[inline(always)]
            fn halves(self) -> (i128, i128) {
                match Self::BITS {
                    128 => ((self as u64).into(), self.unbounded_shr(64) as i128),
                    _ => (self as i128, 0),
                }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Integer> SumOf<T> for $type {
            const EXACT: bool = true;

            #[inline(always)]
            fn add(total: &mut Total, item: T) {
                let (low, high) = item.halves();
                total.low += low;
                total.high += high;
            }

            fn finish(total: Total) -> Option<Self> {
                total.integer()
            }
        }
    )*};
}

floats!(f32 f64);
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
