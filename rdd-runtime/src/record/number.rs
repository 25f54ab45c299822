//! Adding numbers: as floats, or exactly.

use serde::{Deserialize, Serialize};

use super::pending::Pending;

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

/// The exact sum of fewer than 2^32 integers of up to 64 bits, in a form that vectorises.
#[derive(Clone, Copy)]
pub struct Subtotal {
    pending: Pending,
    wrapped: u64,
    /// The sum of each integer's bits above the lowest 32.
    upper: u64,
}

impl Default for Subtotal {
    #[inline(always)]
    fn default() -> Self {
        Self { pending: Pending::new(), wrapped: 0, upper: 0 }
    }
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

    fn add(total: &mut Total, subtotal: Option<&mut Subtotal>, item: T);
    fn turn(total: &mut Total, subtotal: &mut Subtotal);
    fn settle(_total: &mut Total, _subtotal: Subtotal) {}
    fn finish(total: Total) -> Option<Self>;
}

pub trait Integer: Copy {
    const IS_WIDE: bool;
    const IS_SIGNED: bool;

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
            fn add(total: &mut Total, subtotal: Option<&mut Subtotal>, item: T) {
                match subtotal {
                    Some(subtotal) => subtotal.pending.put(item.to_f64().to_bits()),
                    None => total.float += item.to_f64(),
                }
            }

            #[inline(always)]
            fn turn(total: &mut Total, subtotal: &mut Subtotal) {
                // Adding -0.0 changes no float, not even 0.0.
                total.float += f64::from_bits(subtotal.pending.take_or((-0.0f64).to_bits()));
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
            const IS_WIDE: bool = Self::BITS > 64;
            const IS_SIGNED: bool = Self::MIN != 0;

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
            fn add(total: &mut Total, subtotal: Option<&mut Subtotal>, item: T) {
                let (low, high) = item.halves();
                if let Some(subtotal) = subtotal.filter(|_| !T::IS_WIDE) {
                    subtotal.pending.put(low as u64);
                } else {
                    total.low += low;
                    total.high += high;
                }
            }

            #[inline(always)]
            fn turn(_: &mut Total, subtotal: &mut Subtotal) {
                let item = subtotal.pending.take_or(0);
                let upper = if T::IS_SIGNED { (item as i64 >> 32) as u64 } else { item >> 32 };
                subtotal.wrapped = subtotal.wrapped.wrapping_add(item);
                subtotal.upper = subtotal.upper.wrapping_add(upper);
            }

            #[inline(always)]
            fn settle(total: &mut Total, Subtotal { wrapped, upper, .. }: Subtotal) {
                let lower = wrapped.wrapping_sub(upper << 32);
                let upper = if T::IS_SIGNED { i128::from(upper as i64) } else { upper.into() };
                total.low += (upper << 32) + i128::from(lower);
            }

            fn finish(total: Total) -> Option<Self> {
                total.integer()
            }
        }
    )*};
}

floats!(f32 f64);
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
