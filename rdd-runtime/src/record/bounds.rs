//! What operators ask of items, as traits whose failures explain themselves.

use std::hash::Hash;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// An item that may leave its partition, through a shuffle, a cache or an action's result.
///
/// Every type with the five traits has this one. It is a short name for them in generic code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot leave its partition",
    label = "shuffles, caches or returns its items",
    note = "add `#[derive(Clone, serde::Serialize, serde::Deserialize)]` to your type; it must also be `Send + Sync`",
    note = "if it borrows, own its data first: only references in tuples, `Option` and `Vec` are copied for you"
)]
pub trait Data: Clone + Send + Sync + Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Send + Sync + Serialize + DeserializeOwned> Data for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a key: it is not `Hash + Eq`",
    label = "hashes its keys",
    note = "for your own type, add `#[derive(Hash, PartialEq, Eq)]`; for a float, use `x.to_bits()`"
)]
pub trait Hashable: Hash + Eq {}

#[diagnostic::do_not_recommend]
impl<T: Hash + Eq + ?Sized> Hashable for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no order",
    label = "orders its items",
    note = "add `#[derive(PartialEq, Eq, PartialOrd, Ord)]`, or order by a field, as in `sort_by(|x| x.field)` or `top_by(n, |x| x.field)`"
)]
pub trait Ordered: Ord {}

#[diagnostic::do_not_recommend]
impl<T: Ord> Ordered for T {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` must be copied here, but is not `Clone`",
    label = "needs its own copy of each item",
    note = "add `#[derive(Clone)]` to your type"
)]
pub trait Copyable: Clone {}

#[diagnostic::do_not_recommend]
impl<T: Clone> Copyable for T {}

#[diagnostic::on_unimplemented(
    message = "this operator needs `(key, value)` pairs, but the items are `{Self}`",
    label = "needs pairs",
    note = "make pairs first, with `.map(|x| (key, value))` or `.key_by(|x| key)`"
)]
pub trait Pair {
    type Key;
    type Value;

    fn split(self) -> (Self::Key, Self::Value);
}

#[diagnostic::do_not_recommend]
impl<K, V> Pair for (K, V) {
    type Key = K;
    type Value = V;

    #[inline(always)]
    fn split(self) -> (K, V) {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<'a, K, V> Pair for &'a (K, V) {
    type Key = &'a K;
    type Value = &'a V;

    #[inline(always)]
    fn split(self) -> (&'a K, &'a V) {
        (&self.0, &self.1)
    }
}

/// The two inputs of an operator. Their types are both known by the time a method of this compares
/// them, so a difference is reported in our words, with both names.
pub struct Sides<L, R>(pub L, pub R);

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a file",
    label = "makes its items with serde",
    note = "add `#[derive(serde::Deserialize)]` to your type, and use `String` for `&str`"
)]
pub trait Record: serde::de::DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: serde::de::DeserializeOwned> Record for T {}
