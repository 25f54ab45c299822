//! Checks an item before it goes into a sink, so that one missing trait gives one error.
//!
//! A plain bound would fail again at every later operator that needs it. Here an item that fails
//! falls through `Deref` to a method that reports it and gives an unknown type, about which the
//! compiler says no more.

use std::marker::PhantomData;
use std::ops::Deref;

use super::bounds::{Data, Hashable};
use super::shape::{Shape, Shaped};

impl<T, S: Shape<Owned: Data>> Shaped<T, S> {
    #[inline(always)]
    pub fn record(self) -> Self {
        self
    }
}

impl<T, K: Shape<Owned: Data + Hashable>, V: Shape<Owned: Data>> Shaped<T, (K, V)> {
    #[inline(always)]
    pub fn keyed(self) -> Self {
        self
    }
}

pub struct Refused<Item>(PhantomData<Item>);

impl<T, S: Shape> Deref for Shaped<T, S> {
    type Target = Refused<S::Owned>;

    fn deref(&self) -> &Self::Target {
        &Refused(PhantomData)
    }
}

impl<Item> Refused<Item> {
    pub fn record<Unknown>(&self) -> Unknown
    where
        Item: Data,
    {
        unreachable!("an item with these traits is not refused")
    }
}

impl<Key, Value> Refused<(Key, Value)> {
    pub fn keyed<Unknown>(&self) -> Unknown
    where
        Key: Data + Hashable,
        Value: Data,
    {
        unreachable!("an item with these traits is not refused")
    }
}
