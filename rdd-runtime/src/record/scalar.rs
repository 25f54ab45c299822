//! The built-in types that kernels know: numbers, `bool`, `char`, `()` and `String`.

use std::cmp::Ordering;

use super::key::Never;
use super::order::text_prefix;
use super::short::Short;

#[diagnostic::on_unimplemented(
    message = "the item type `{Self}` is only known after this operator",
    label = "needs to know its items",
    note = "name the type where it is made, as in `parse::<T>()` or `|x| -> T {{ .. }}`"
)]
pub trait Scalar: Clone + PartialOrd {
    type Inline;

    /// See [`Order`](super::order::Order) for these three.
    const BITS: u32;
    const EXACT: bool = true;

    fn prefix(&self) -> u64;

    /// A total order, in which NaN is the greatest.
    #[inline(always)]
    fn order(&self, other: &Self) -> Ordering {
        let is_nan = |x: &Self| x.partial_cmp(x).is_none();
        self.partial_cmp(other).unwrap_or_else(|| is_nan(self).cmp(&is_nan(other)))
    }

    #[inline(always)]
    fn text(&self) -> Option<&str> {
        None
    }
}

macro_rules! scalars {
    ($($type:ty),* => $bits:expr, $exact:expr, |$x:pat_param| $prefix:expr) => {$(
        impl Scalar for $type {
            type Inline = Never;
            const BITS: u32 = $bits;
            const EXACT: bool = $exact;

            #[inline(always)]
            fn prefix(&self) -> u64 {
                let $x = *self;
                $prefix
            }
        }
    )*};
}

const SIGN: u64 = 1 << 63;

scalars!(u8, u16, u32, usize => Self::BITS, true, |x| (x as u64) << (64 - Self::BITS));
scalars!(u64 => 64, true, |x| x);
scalars!(i8, i16, i32, i64, isize => Self::BITS, true, |x| (x as u64) << (64 - Self::BITS) ^ SIGN);
scalars!(u128 => 64, false, |x| u64::try_from(x).unwrap_or(u64::MAX));
scalars!(i128 => 64, false, |x| (x.clamp(i64::MIN.into(), i64::MAX.into()) as i64).prefix());
scalars!(bool => 1, true, |x| u64::from(x) << 63);
scalars!(char => 32, true, |x| u64::from(x) << 32);
scalars!(() => 0, true, |()| 0);
scalars!(f32 => 64, true, |x| f64::from(x).prefix());
scalars!(f64 => 64, true, |x| {
    // Adding zero turns -0.0 into 0.0.
    let bits = (x + 0.0).to_bits();
    if x.is_nan() { u64::MAX } else { bits ^ ((bits as i64 >> 63) as u64 | SIGN) }
});

impl Scalar for String {
    type Inline = Short;
    const BITS: u32 = 64;
    const EXACT: bool = false;

    #[inline(always)]
    fn prefix(&self) -> u64 {
        text_prefix(self)
    }

    #[inline(always)]
    fn text(&self) -> Option<&str> {
        Some(self)
    }
}
