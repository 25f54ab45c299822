//! Shapes: witness types that say how an item is owned and how it is looked up while borrowed.
//!
//! [`walk`](super::walk) finds the shape `S` of an item type `T`. Traits are then asked of the
//! shape, as in `S: Own<T>`, which lets `&str`, `f64` and "any other type" each have their own rule.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use super::bounds::{Copyable, Hashable};
use super::key::Never;
use super::scalar::Scalar;
use super::short::Short;

/// A [`Scalar`].
pub struct Basic<T>(PhantomData<T>);
/// A type that we know nothing about, and leave as it is.
pub struct Other<T>(PhantomData<T>);
pub struct Ref<S>(PhantomData<S>);
pub struct Str;
pub struct CowStr;
pub struct PathOf;
pub struct SliceOf<S>(PhantomData<S>);
pub struct VecOf<S>(PhantomData<S>);
pub struct OptionOf<S>(PhantomData<S>);
pub struct ReverseOf<S>(PhantomData<S>);

/// An item that carries its shape in its type.
pub struct Shaped<T, S>(pub(crate) T, pub(crate) PhantomData<S>);

impl<T, S> Shaped<T, S> {
    #[inline(always)]
    pub fn own(self) -> S::Owned
    where
        S: Own<T>,
    {
        S::own(self.0)
    }
}

pub trait Shape {
    type Owned;
    /// The [`Inline`](super::key::Inline) form of `Owned` as a key.
    type Inline;
}

pub trait Own<T>: Shape {
    fn own(item: T) -> Self::Owned;

    #[inline(always)]
    fn text(_item: &T) -> Option<&str> {
        None
    }
}

pub trait OwnRef<T: ?Sized>: Shape {
    fn own_ref(item: &T) -> Self::Owned;

    #[inline(always)]
    fn text_ref(_item: &T) -> Option<&str> {
        None
    }
}

/// Compares a key that may borrow with an owned one. Their hashes usually agree, but need not.
pub trait Same<T: ?Sized>: Shape {
    fn same(key: &T, owned: &Self::Owned) -> bool;
}

macro_rules! shape {
    ([$($generics:tt)*] $shape:ty => $owned:ty, $inline:ty) => {
        impl<$($generics)*> Shape for $shape {
            type Owned = $owned;
            type Inline = $inline;
        }
    };
}

shape!([T: Scalar] Basic<T> => T, T::Inline);
shape!([T] Other<T> => T, Never);
shape!([S: Shape] Ref<S> => S::Owned, S::Inline);
shape!([] Str => String, Short);
shape!([] CowStr => String, Short);
shape!([] PathOf => PathBuf, Never);
shape!([S: Shape] SliceOf<S> => Vec<S::Owned>, Never);
shape!([S: Shape] VecOf<S> => Vec<S::Owned>, Never);
shape!([S: Shape] OptionOf<S> => Option<S::Owned>, Never);
shape!([S: Shape] ReverseOf<S> => Reverse<S::Owned>, Never);

macro_rules! own {
    ([$($generics:tt)*] $shape:ty, $type:ty, |$item:ident| $owned:expr $(, $text:expr)?) => {
        impl<$($generics)*> Own<$type> for $shape {
            #[inline(always)]
            fn own($item: $type) -> Self::Owned {
                $owned
            }
            $(#[inline(always)]
            #[allow(clippy::needless_lifetimes, reason = "some of the types have their own")]
            fn text<'i>($item: &'i $type) -> Option<&'i str> {
                $text
            })?
        }
    };
}

own!([T: Scalar] Basic<T>, T, |item| item, item.text());
own!([T] Other<T>, T, |item| item);
own!(['a, T: ?Sized, S: OwnRef<T>] Ref<S>, &'a T, |item| S::own_ref(item), S::text_ref(item));
own!(['a] CowStr, Cow<'a, str>, |item| item.into_owned(), Some(item));
own!([T, S: Own<T>] VecOf<S>, Vec<T>, |item| item.into_iter().map(S::own).collect());
own!([T, S: Own<T>] OptionOf<S>, Option<T>, |item| item.map(S::own));
own!([T, S: Own<T>] ReverseOf<S>, Reverse<T>, |item| Reverse(S::own(item.0)));

macro_rules! own_ref {
    ([$($generics:tt)*] $shape:ty, $type:ty, |$item:ident| $owned:expr $(, $text:expr)?) => {
        impl<$($generics)*> OwnRef<$type> for $shape {
            #[inline(always)]
            fn own_ref($item: &$type) -> Self::Owned {
                $owned
            }
            $(#[inline(always)]
            #[allow(clippy::needless_lifetimes, reason = "as above")]
            fn text_ref<'i>($item: &'i $type) -> Option<&'i str> {
                $text
            })?
        }
    };
}

own_ref!([T: Scalar] Basic<T>, T, |item| item.clone(), item.text());
own_ref!([T: Copyable] Other<T>, T, |item| item.clone());
own_ref!(['a, T: ?Sized, S: OwnRef<T>] Ref<S>, &'a T, |item| S::own_ref(item), S::text_ref(item));
own_ref!([] Str, str, |item| item.to_owned(), Some(item));
own_ref!(['a] CowStr, Cow<'a, str>, |item| str::to_owned(item), Some(item));
own_ref!([] PathOf, Path, |item| item.to_owned());
own_ref!([T, S: OwnRef<T>] SliceOf<S>, [T], |item| item.iter().map(S::own_ref).collect());
own_ref!([T, S: OwnRef<T>] VecOf<S>, Vec<T>, |item| SliceOf::<S>::own_ref(item));
own_ref!([T, S: OwnRef<T>] OptionOf<S>, Option<T>, |item| item.as_ref().map(S::own_ref));
own_ref!([T, S: OwnRef<T>] ReverseOf<S>, Reverse<T>, |item| Reverse(S::own_ref(&item.0)));

macro_rules! same {
    ([$($generics:tt)*] $shape:ty, $type:ty, |$key:ident, $owned:ident| $same:expr) => {
        impl<$($generics)*> Same<$type> for $shape {
            #[inline(always)]
            fn same($key: &$type, $owned: &Self::Owned) -> bool {
                $same
            }
        }
    };
}

same!([T: Scalar] Basic<T>, T, |key, owned| key == owned);
same!([T: Hashable] Other<T>, T, |key, owned| key == owned);
same!(['a, T: ?Sized, S: Same<T>] Ref<S>, &'a T, |key, owned| S::same(key, owned));
same!([] Str, str, |key, owned| key == owned);
same!(['a] CowStr, Cow<'a, str>, |key, owned| key == owned);
same!([] PathOf, Path, |key, owned| key == owned);
same!([T, S: Same<T>] SliceOf<S>, [T], |key, owned| {
    key.len() == owned.len() && key.iter().zip(owned).all(|(a, b)| S::same(a, b))
});
same!([T, S: Same<T>] VecOf<S>, Vec<T>, |key, owned| SliceOf::<S>::same(key, owned));
same!([T, S: Same<T>] OptionOf<S>, Option<T>, |key, owned| match (key, owned) {
    (Some(key), Some(owned)) => S::same(key, owned),
    _ => key.is_some() == owned.is_some(),
});
same!([T, S: Same<T>] ReverseOf<S>, Reverse<T>, |key, owned| S::same(&key.0, &owned.0));

/// Calls a macro for each size of tuple that has a shape.
macro_rules! for_each_tuple {
    ($each:ident) => {
        for_each_tuple!(@ $each [] A SA 0, B SB 1, C SC 2, D SD 3, E SE 4, F SF 5, G SG 6, H SH 7,
            I SI 8, J SJ 9, K SK 10, L SL 11,);
    };
    (@ $each:ident [$($done:tt)*]) => {};
    (@ $each:ident [$($done:tt)*] $type:ident $shape:ident $at:tt, $($rest:tt)*) => {
        $each!($($done)* $type $shape $at,);
        for_each_tuple!(@ $each [$($done)* $type $shape $at,] $($rest)*);
    };
}
pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($type:ident $shape:ident $at:tt,)*) => {
        shape!([$($shape: Shape),*] ($($shape,)*) => ($($shape::Owned,)*), Never);
        own!([$($type, $shape: Own<$type>),*] ($($shape,)*), ($($type,)*), |item| {
            ($($shape::own(item.$at),)*)
        });
        own_ref!([$($type, $shape: OwnRef<$type>),*] ($($shape,)*), ($($type,)*), |item| {
            ($($shape::own_ref(&item.$at),)*)
        });
        same!([$($type, $shape: Same<$type>),*] ($($shape,)*), ($($type,)*), |key, owned| {
            $($shape::same(&key.$at, &owned.$at))&&*
        });
    };
}

for_each_tuple!(tuple);
