//! What a fused loop calls for its narrow operators.
//!
//! Most of these only call their argument. Their signatures are the point: they give the user's
//! closure its parameter type, and put a mistake's error on that closure. They ask only for `FnOnce`:
//! the loop around them is `Fn`, and a second bound would report a mutated capture twice.

use std::marker::PhantomData;

use crate::error::{Cause, Error, ErrorKind, Result};
use crate::record::bounds::{Copyable, Pair, Sides};
use crate::record::order::Order;
use crate::record::shape::{Same, Shaped};

#[inline(always)]
pub fn apply<T, U>(item: T, function: impl FnOnce(T) -> U) -> U {
    function(item)
}

#[inline(always)]
pub fn apply2<A, B, U>(a: A, b: B, function: impl FnOnce(A, B) -> U) -> U {
    function(a, b)
}

#[inline(always)]
pub fn test<T>(item: &T, predicate: impl FnOnce(&T) -> bool) -> bool {
    predicate(item)
}

#[inline(always)]
pub fn visit<T>(item: T, function: impl FnOnce(T)) {
    function(item);
}

#[inline(always)]
pub fn maybe<T, U>(item: T, function: impl FnOnce(T) -> Option<U>) -> Option<U> {
    function(item)
}

#[inline(always)]
pub fn attempt<T, U, E: Failure>(
    operator: &str,
    item: T,
    function: impl FnOnce(T) -> Result<U, E>,
) -> Result<U> {
    function(item).map_err(|error| error.of(operator))
}

/// Runs the body of a `flat_map` closure, whose parameter the loop has bound, so that what it
/// gives may borrow from that.
#[inline(always)]
pub fn expand<U>(body: impl FnOnce() -> U) -> U {
    body()
}

#[inline(always)]
pub fn try_expand<U, E: Failure>(operator: &str, body: impl FnOnce() -> Result<U, E>) -> Result<U> {
    body().map_err(|error| error.of(operator))
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a job's error",
    label = "fails the job with this function's error",
    note = "it must be a string, or an `Error + Send + Sync + 'static`; `.map_err(|e| e.to_string())` makes one"
)]
pub trait Failure {
    fn of(self, operator: &str) -> Error;
}

#[diagnostic::do_not_recommend]
impl<E: Into<Cause>> Failure for E {
    #[cold]
    fn of(self, operator: &str) -> Error {
        Error::caused_by(ErrorKind::Function, format_args!("`{operator}` failed"), self)
    }
}

#[diagnostic::on_unimplemented(
    message = "this operator needs something to iterate over, but gets `{Self}`",
    label = "gives each item of an iterator, a collection or an `Option`",
    note = "to give exactly one item for each, use `map`"
)]
pub trait Items<Iter> {
    fn items(self) -> Iter;
}

#[diagnostic::do_not_recommend]
impl<I: IntoIterator<IntoIter = Iter>, Iter> Items<Iter> for I {
    #[inline(always)]
    fn items(self) -> Iter {
        self.into_iter()
    }
}

#[inline(always)]
pub fn each<Iter>(items: impl Items<Iter>) -> Iter {
    items.items()
}

#[inline(always)]
pub fn pair<P: Pair>(item: P) -> (P::Key, P::Value) {
    item.split()
}

#[inline(always)]
pub fn copy<T: Copyable>(item: &T) -> T {
    item.clone()
}

#[diagnostic::on_unimplemented(
    message = "this operator needs references, but the items are `{Self}`",
    label = "copies what each item points to",
    note = "items that are not references need no copy; `owned()` copies those inside tuples"
)]
pub trait Reference {
    type Target;

    fn target(&self) -> &Self::Target;
}

#[diagnostic::do_not_recommend]
impl<T> Reference for &T {
    type Target = T;

    #[inline(always)]
    fn target(&self) -> &T {
        self
    }
}

#[inline(always)]
pub fn cloned<R: Reference<Target: Copyable>>(item: R) -> R::Target {
    item.target().clone()
}

#[inline(always)]
pub fn copied<R: Reference<Target: Copy>>(item: R) -> R::Target {
    *item.target()
}

/// Ends a task whose sinks have all they need.
pub fn stop() -> Result<()> {
    Err(Error::stopped())
}

/// Runs a part of a loop whose failure may not matter.
#[inline(always)]
pub fn guard(part: impl FnOnce() -> Result<()>) -> Result<()> {
    crate::error::catch(part)
}

impl<T, S> Shaped<T, S> {
    #[inline(always)]
    pub fn is(&self, key: &S::Owned) -> bool
    where
        S: Same<T>,
    {
        S::same(&self.0, key)
    }

    #[inline(always)]
    pub fn is_within(&self, lower: &S::Owned, upper: &S::Owned) -> bool
    where
        S: Order<T>,
    {
        S::cmp_owned(&self.0, lower).is_ge() && S::cmp_owned(&self.0, upper).is_le()
    }
}

/// The type of a loop's items, for use outside the loop.
///
/// The loop sets it in code that cannot be reached, which the type checker reads and the borrow
/// checker does not. So items that borrow from the loop do not escape it.
pub struct Witness<T>(PhantomData<fn() -> T>);

pub fn witness<T>() -> Witness<T> {
    Witness(PhantomData)
}

pub fn never() -> ! {
    unreachable!("this only guides the type checker")
}

impl<T> Clone for Witness<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Witness<T> {}

impl<T> Witness<T> {
    pub fn is(self, _item: T) {}

    pub fn item(self) -> T {
        never()
    }
}

/// Drops a closure, and what it has captured.
pub fn release(_closure: impl FnOnce()) {}

#[diagnostic::on_unimplemented(
    message = "the two sides differ: one has `{Other}` where the other has `{Self}`",
    label = "needs one item type",
    note = "convert one side with `.map(..)`; where a side only borrows, `.owned()` is enough"
)]
pub trait SameItem<Other> {
    fn cast(self) -> Other;
}

#[diagnostic::do_not_recommend]
impl<T> SameItem<T> for T {
    #[inline(always)]
    fn cast(self) -> T {
        self
    }
}

impl<T, Item> Sides<Witness<T>, Item> {
    #[inline(always)]
    pub fn united(self) -> T
    where
        Item: SameItem<T>,
    {
        self.1.cast()
    }
}
