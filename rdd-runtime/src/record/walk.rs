//! Finds an item's [shape](super::shape) while the user's code is type-checked.
//!
//! Stable Rust has no specialisation, but indexing tries each `Deref` target in turn. So the macro
//! writes `|t| &t[0][0]..`, and each `[0]` settles one type on a work list by the first rule that
//! fits: a scalar, then a structure that we know, then anything else. The closure never runs.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::marker::PhantomData;
use std::ops::{Deref, Index};
use std::path::Path;

use super::scalar::Scalar;
use super::shape::{
    Basic, CowStr, OptionOf, Other, PathOf, Ref, ReverseOf, Shaped, SliceOf, Str, VecOf,
    for_each_tuple,
};

/// A work list is `(Todo<T, S>, Rest)` or `()`.
pub struct Todo<T, S>(PhantomData<(T, S)>);
pub struct Walk<List>(PhantomData<List>);
pub struct Structures<List>(PhantomData<List>);
pub struct Anything<List>(PhantomData<List>);

/// A walk that has only `T` to settle.
pub(crate) type Start<T, S> = Walk<(Todo<T, S>, ())>;

#[inline(always)]
pub fn shaped<T, S, L: Rest>(item: T, _: impl FnOnce(&Start<T, S>) -> &Walk<L>) -> Shaped<T, S> {
    Shaped(item, PhantomData)
}

/// When the steps run out, whatever is left stays as it is.
pub trait Rest {}
impl Rest for () {}
impl<T, R: Rest> Rest for (Todo<T, Other<T>>, R) {}

impl<List> Deref for Walk<List> {
    type Target = Structures<List>;

    fn deref(&self) -> &Self::Target {
        &Structures(PhantomData)
    }
}

impl<List> Deref for Structures<List> {
    type Target = Anything<List>;

    fn deref(&self) -> &Self::Target {
        &Anything(PhantomData)
    }
}

macro_rules! rule {
    ([$($generics:tt)*] $from:ty => $next:ty) => {
        impl<$($generics)*> Index<u8> for $from {
            type Output = Walk<$next>;

            fn index(&self, _: u8) -> &Self::Output {
                &Walk(PhantomData)
            }
        }
    };
}

rule!([] Walk<()> => ());
// A type that is still unknown, such as that of a bare `1`, also takes this rule.
rule!([T: Scalar, R] Walk<(Todo<T, Basic<T>>, R)> => R);
rule!([T, R] Anything<(Todo<T, Other<T>>, R)> => R);

macro_rules! structure {
    ([$($generics:tt)*] $type:ty, $shape:ty => $next:ty) => {
        rule!([$($generics)* R] Structures<(Todo<$type, $shape>, R)> => $next);
    };
}

structure!(['a, T, S,] &'a T, Ref<S> => (Todo<T, S>, R));
structure!(['a,] &'a str, Ref<Str> => R);
structure!(['a,] &'a Path, Ref<PathOf> => R);
structure!(['a,] Cow<'a, str>, CowStr => R);
structure!(['a, T, S,] &'a [T], Ref<SliceOf<S>> => (Todo<T, S>, R));
structure!([T, S,] Vec<T>, VecOf<S> => (Todo<T, S>, R));
structure!([T, S,] Option<T>, OptionOf<S> => (Todo<T, S>, R));
structure!([T, S,] Reverse<T>, ReverseOf<S> => (Todo<T, S>, R));

macro_rules! list {
    () => { R };
    ($type:ident $shape:ident, $($rest:tt)*) => { (Todo<$type, $shape>, list!($($rest)*)) };
}

macro_rules! tuple {
    ($($type:ident $shape:ident $at:tt,)*) => {
        structure!([$($type, $shape,)*] ($($type,)*), ($($shape,)*) => list!($($type $shape,)*));
    };
}

for_each_tuple!(tuple);
