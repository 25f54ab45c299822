//! How items are ordered: `Ord`, extended to floats, with a numeric prefix for radix sorting.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};
use std::path::Path;

use super::bounds::Ordered;
use super::scalar::Scalar;
use super::shape::{
    Basic, CowStr, OptionOf, Other, PathOf, Ref, ReverseOf, Shape, SliceOf, Str, VecOf,
    for_each_tuple,
};
use super::walk::{Rest, Start, Walk};

pub trait Order<T: ?Sized>: Shape {
    /// How many of the prefix's top bits are in use. The others are zero.
    const BITS: u32;
    /// Whether equal prefixes mean equal items.
    const EXACT: bool;

    fn cmp(a: &T, b: &T) -> Ordering;
    fn cmp_owned(a: &T, b: &Self::Owned) -> Ordering;
    /// A number that never falls as items rise.
    fn prefix(item: &T) -> u64;
}

/// The order of whole items, as kernels see it.
pub(crate) trait Ranking<T>: Send + Sync {
    fn compare(&self, a: &T, b: &T) -> Ordering;
    fn prefix(&self, item: &T) -> u64;
    /// Whether equal prefixes mean equal ranks. The answer is the same for every item.
    fn is_exact(&self, item: &T) -> bool;

    /// A stable sort by comparison. Every caller shares this one, as a sort is slow to compile.
    #[inline(never)]
    fn sort(&self, items: &mut [T]) {
        items.sort_by(|a, b| self.compare(a, b));
    }
}

/// An answer to either of a [`Ranking`]'s questions.
pub struct Rank {
    order: Ordering,
    prefix: u64,
    exact: bool,
}

/// Compares two items by `key`, or gives the prefix of one. A key may borrow from its item, which
/// no closure type can say, so the user's closure is written inside a call to this.
#[inline(always)]
pub fn rank<'a, T, K, S: Order<K>, L: Rest>(
    item: &'a T,
    other: Option<&'a T>,
    key: impl Fn(&'a T) -> K,
    _: impl FnOnce(&Start<K, S>) -> &Walk<L>,
) -> Rank {
    let (order, prefix) = match other {
        Some(other) => (S::cmp(&key(item), &key(other)), 0),
        None if S::BITS == 0 => (Ordering::Equal, 0),
        None => (Ordering::Equal, S::prefix(&key(item))),
    };
    Rank { order, prefix, exact: S::EXACT }
}

/// The ranking that a closure around [`rank`] gives.
pub(crate) struct ByKey<F> {
    pub(crate) rank: F,
    pub(crate) ascending: bool,
}

impl<T, F: Fn(&T, Option<&T>) -> Rank + Send + Sync> Ranking<T> for ByKey<F> {
    #[inline(always)]
    fn compare(&self, a: &T, b: &T) -> Ordering {
        let (a, b) = if self.ascending { (a, b) } else { (b, a) };
        (self.rank)(a, Some(b)).order
    }

    #[inline(always)]
    fn prefix(&self, item: &T) -> u64 {
        (self.rank)(item, None).prefix ^ if self.ascending { 0 } else { u64::MAX }
    }

    #[inline(always)]
    fn is_exact(&self, item: &T) -> bool {
        (self.rank)(item, None).exact
    }
}

#[inline(always)]
pub(crate) fn text_prefix(text: &str) -> u64 {
    match text.as_bytes().first_chunk() {
        Some(head) => u64::from_be_bytes(*head),
        None => text.bytes().zip((1..8).rev()).map(|(byte, at)| u64::from(byte) << (8 * at)).sum(),
    }
}

#[inline(always)]
fn lexical<A, B>(a: &[A], b: &[B], cmp: impl Fn(&A, &B) -> Ordering) -> Ordering {
    let difference = a.iter().zip(b).map(|(a, b)| cmp(a, b)).find(|order| order.is_ne());
    difference.unwrap_or_else(|| a.len().cmp(&b.len()))
}

/// `$cmp` is written once for both comparisons, with `$inner` standing for the parts' own.
macro_rules! order {
    (
        [$($generics:tt)*] $shape:ty, $type:ty, $bits:expr, $exact:expr,
        |$a:ident, $b:ident $(, $inner:ident)?| $cmp:expr, |$item:pat_param| $prefix:expr
    ) => {
        impl<$($generics)*> Order<$type> for $shape {
            const BITS: u32 = $bits;
            const EXACT: bool = $exact;

            #[inline(always)]
            fn cmp($a: &$type, $b: &$type) -> Ordering {
                $(let $inner = S::cmp;)?
                $cmp
            }

            #[inline(always)]
            fn cmp_owned($a: &$type, $b: &Self::Owned) -> Ordering {
                $(let $inner = S::cmp_owned;)?
                $cmp
            }

            #[inline(always)]
            fn prefix($item: &$type) -> u64 {
                $prefix
            }
        }
    };
}

order!([T: Scalar] Basic<T>, T, T::BITS, T::EXACT, |a, b| a.order(b), |item| item.prefix());
order!([T: Ordered] Other<T>, T, 0, false, |a, b| a.cmp(b), |_| 0);
order!([] PathOf, Path, 0, false, |a, b| a.cmp(b), |_| 0);
order!([] Str, str, 64, false, |a, b| a.cmp(b), |item| text_prefix(item));
order!(['a] CowStr, Cow<'a, str>, 64, false, |a, b| str::cmp(a, b), |item| text_prefix(item));
order!(
    ['a, T: ?Sized, S: Order<T>] Ref<S>, &'a T, S::BITS, S::EXACT,
    |a, b, inner| inner(a, b), |item| S::prefix(item)
);
order!(
    [T, S: Order<T>] SliceOf<S>, [T], S::BITS, false,
    |a, b, inner| lexical(a, b, inner), |item| item.first().map_or(0, S::prefix)
);
order!(
    [T, S: Order<T>] VecOf<S>, Vec<T>, S::BITS, false,
    |a, b, inner| lexical(a, b, inner), |item| SliceOf::<S>::prefix(item)
);
order!(
    [T, S: Order<T>] OptionOf<S>, Option<T>, at_most_64(S::BITS + 1), S::EXACT && S::BITS < 64,
    |a, b, inner| lexical(a.as_slice(), b.as_slice(), inner),
    |item| item.as_ref().map_or(0, |item| 1 << 63 | S::prefix(item) >> 1)
);
order!(
    [T, S: Order<T>] ReverseOf<S>, Reverse<T>, S::BITS, S::EXACT,
    |a, b, inner| inner(&a.0, &b.0).reverse(),
    |item| S::prefix(&item.0) ^ !u64::MAX.unbounded_shr(S::BITS)
);

const fn at_most_64(bits: u32) -> u32 {
    if bits < 64 { bits } else { 64 }
}

macro_rules! tuple {
    ($($type:ident $shape:ident $at:tt,)*) => {
        impl<$($type, $shape: Order<$type>),*> Order<($($type,)*)> for ($($shape,)*) {
            const BITS: u32 = at_most_64(0 $(+ $shape::BITS)*);
            const EXACT: bool = $($shape::EXACT &&)* 0 $(+ $shape::BITS)* <= 64;

            #[inline(always)]
            fn cmp(a: &($($type,)*), b: &($($type,)*)) -> Ordering {
                Ordering::Equal$(.then_with(|| $shape::cmp(&a.$at, &b.$at)))*
            }

            #[inline(always)]
            fn cmp_owned(a: &($($type,)*), b: &Self::Owned) -> Ordering {
                Ordering::Equal$(.then_with(|| $shape::cmp_owned(&a.$at, &b.$at)))*
            }

            #[inline(always)]
            fn prefix(item: &($($type,)*)) -> u64 {
                // A field counts only while all those before it are there in full.
                let (mut prefix, mut used) = (0, 0);
                $(if used < 64 {
                    prefix |= $shape::prefix(&item.$at) >> used;
                    used = if $shape::EXACT { used + $shape::BITS } else { 64 };
                })*
                let _ = used;
                prefix
            }
        }
    };
}

for_each_tuple!(tuple);

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_prefixes_follow_order<T, S: Order<T>>(items: &[T]) {
        for (a, b) in items.iter().flat_map(|a| items.iter().map(move |b| (a, b))) {
            let by_prefix = S::prefix(a).cmp(&S::prefix(b));
            assert!(by_prefix == S::cmp(a, b) || (by_prefix.is_eq() && !S::EXACT));
        }
    }

    #[test]
    fn prefixes_never_contradict_the_order() {
        let floats = [f64::NAN, -f64::NAN, f64::INFINITY, 1.5, 0.0, -0.0, -2.0, f64::NEG_INFINITY];
        assert_prefixes_follow_order::<_, Basic<f64>>(&floats);
        assert_prefixes_follow_order::<_, Basic<i128>>(&[i128::MIN, -1, 0, 1 << 63, i128::MAX]);
        let texts = ["", "\0", "a", "a\0", "abcdefg", "abcdefgh", "abcdefghi", "é"];
        assert_prefixes_follow_order::<_, Ref<Str>>(&texts);

        let small = [None, Some(i8::MIN), Some(-1), Some(0), Some(i8::MAX)];
        let mut nested = Vec::new();
        for (a, b) in small.iter().flat_map(|a| small.map(|b| (*a, b))) {
            nested.extend(texts.map(|text| (Reverse(a), b, text, a.is_some())));
        }
        type Small = OptionOf<Basic<i8>>;
        assert_prefixes_follow_order::<_, (ReverseOf<Small>, Small, Ref<Str>, Basic<bool>)>(
            &nested,
        );
    }
}
