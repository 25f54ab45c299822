//! Joins and set operations.
//!
//! The side that looks smaller is stored first. If it is small, and nothing observes the join's
//! partitions, it becomes one shared table and the other side streams through it unstored.
//! Otherwise both are dealt into buckets, and each bucket gets a table of its right rows.

use super::bucket::{HEAVIEST_BUCKET, Scratch, each_batch};
use super::dealt::{Bucket, Dealt, Grid, To};
use super::hashed::{Cell, Held, by_key, grid_for};
use super::join_kind::{
    Flipped, FullOuter, Inner, Intersection, Kind, LeftOuter, OnMatch, RightOuter, Subtract,
    SubtractByKey, join_heavy, lone_right, probe,
};
use super::shared::SharedTable;
use crate::error::Result;
use crate::exec::boundary::Boundary;
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::kernel::lookup::Lookup;
use crate::kernel::matches::Matches;
use crate::memory::budget::WORKING_SET;
use crate::record::bounds::{Data, Hashable, Sides};
use crate::record::key::{Inline, Key, Stored};

pub(super) type Side<'a, K, I, V> = Flow<'a, (Key<K, I>, V)>;

/// The most rows in a shared table. Past this, its cache misses cost more than dealing both sides.
const MOST_SHARED_ROWS: usize = 1 << 21;

/// Holds only where both keys have one type. Unlike a shared type parameter, it names both if not.
#[diagnostic::on_unimplemented(
    message = "the two sides differ: the left has `{Self}` where the right has `{Right}`",
    label = "matches these by equality, so they need one type",
    note = "convert one side first, with `.map(..)`"
)]
pub trait SameKey<I, Right, RightInline>: Sized {
    fn cast<W>(right: Side<'_, Right, RightInline, W>) -> Side<'_, Self, I, W>;
}

#[diagnostic::do_not_recommend]
impl<K, I> SameKey<I, K, I> for K {
    fn cast<W>(right: Side<'_, K, I, W>) -> Side<'_, K, I, W> {
        right
    }
}

impl<'a, K, I, V, Right, RightInline, W> Sides<Side<'a, K, I, V>, Side<'a, Right, RightInline, W>> {
    pub fn matched(self) -> (Side<'a, K, I, V>, Side<'a, K, I, W>)
    where
        K: SameKey<I, Right, RightInline>,
    {
        (self.0, K::cast(self.1))
    }
}

macro_rules! operators {
    ($($name:ident<$($value:ident),*>($left:ty, $right:ty) -> $row:ty = $kind:ident;)*) => {$(
        #[allow(clippy::type_complexity, reason = "it is the item type that users see")]
        pub fn $name<'a, K: Data + Hashable + 'a, I: Inline<K> + 'a, $($value: Data + 'a),*>(
            job: &'a Job,
            boundary: &Boundary<K>,
            (left, right): (Side<'a, K, I, $left>, Side<'a, K, I, $right>),
        ) -> Result<Flow<'a, $row>> {
            join_sides::<_, _, _, $kind>(job, boundary, left, right)
        }
    )*};
}

operators! {
    join<V, W>(V, W) -> (K, (V, W)) = Inner;
    left_outer_join<V, W>(V, W) -> (K, (V, Option<W>)) = LeftOuter;
    right_outer_join<V, W>(V, W) -> (K, (Option<V>, W)) = RightOuter;
    full_outer_join<V, W>(V, W) -> (K, (Option<V>, Option<W>)) = FullOuter;
    subtract_by_key<V>(V, ()) -> (K, V) = SubtractByKey;
    subtract<>((), ()) -> K = Subtract;
    intersection<>((), ()) -> K = Intersection;
}

fn join_sides<
    'a,
    Q: Stored + 'a,
    V: Data + 'a,
    W: Data + 'a,
    J: Kind<Q::Key, V, W, Row: Data + 'a> + 'a,
>(
    job: &'a Job,
    boundary: &Boundary<Q::Key>,
    left: Flow<'a, (Q, V)>,
    right: Flow<'a, (Q, W)>,
) -> Result<Flow<'a, J::Row>> {
    let grid = grid_for(boundary, size_of::<(Q, V)>().max(size_of::<(Q, W)>()));
    let may_share = !boundary.output.is_placed;
    let deal_left = |left: Flow<'a, _>| left.drain_into(job, by_key(job, boundary, 0, grid)?);
    let deal_right = |right: Flow<'a, _>| right.drain_into(job, by_key(job, boundary, 1, grid)?);
    let [left_layout, right_layout] = [0, 1].map(|side| &boundary.inputs[side]);

    let may_share_left = may_share && J::ON_MATCH == OnMatch::EveryPair && !J::LONE_LEFT;
    let may_share_right = may_share && J::ON_MATCH != OnMatch::Once && !J::LONE_RIGHT;
    if may_share_left && (left_layout.rows < right_layout.rows / 2 || !may_share_right) {
        let dealt = deal_left(left)?;
        if !is_small(&dealt)? {
            let left = dealt.deliver(To::Owner)?;
            return Ok(by_bucket::<Q, V, W, J>(
                job,
                grid,
                left,
                deal_right(right)?.deliver(To::Owner)?,
            ));
        }
        // Streaming the right side gives a key's rows in left order only if it has one left row.
        let left = dealt.deliver(To::Everyone)?;
        let table = SharedTable::build::<W, Flipped<J>>(job, &left)?;
        if table.is_unique() {
            return Ok(table.stream::<W, Flipped<J>>(right, grid));
        }
        drop(table);
        return Ok(by_bucket::<Q, V, W, J>(
            job,
            grid,
            left,
            deal_right(right)?.deliver(To::Owner)?,
        ));
    }
    let dealt = deal_right(right)?;
    if may_share_right && is_small(&dealt)? {
        let table = SharedTable::build::<V, J>(job, &dealt.deliver(To::Everyone)?)?;
        return Ok(table.stream::<V, J>(left, grid));
    }
    let right = dealt.deliver(To::Owner)?;
    Ok(by_bucket::<Q, V, W, J>(job, grid, deal_left(left)?.deliver(To::Owner)?, right))
}

fn is_small<T: Data>(dealt: &Dealt<'_, T>) -> Result<bool> {
    dealt.size().map(|size| size.len <= MOST_SHARED_ROWS && size.weight <= WORKING_SET)
}

fn by_bucket<'a, Q: Stored + 'a, V: Data + 'a, W: Data + 'a, J: Kind<Q::Key, V, W, Row: Data>>(
    job: &'a Job,
    grid: Grid,
    left: Vec<Bucket<(Q, V)>>,
    right: Vec<Bucket<(Q, W)>>,
) -> Flow<'a, J::Row> {
    let scratch = Scratch::<(Matches<Q, W>, Vec<_>, Vec<_>, Lookup, Vec<bool>)>::default();
    let keeps_repeats = J::ON_MATCH == OnMatch::EveryPair;
    Flow::of_parts(Cell::pair_up(grid, left, right), move |cell, _, out| {
        cell.refine(job, Held::Right, &mut |cell| {
            if keeps_repeats && cell.weight(Held::Right) > HEAVIEST_BUCKET {
                return join_heavy::<Q, V, W, J>(cell.left, &cell.right, out);
            }
            scratch.with(|(table, left_batch, right_batch, lookup, is_matched)| {
                each_batch(job, cell.right, right_batch, |rows| {
                    table.add_all(rows, lookup, keeps_repeats);
                    Ok(())
                })?;
                table.seal();
                is_matched.resize(table.table.len() + 1, false);
                each_batch(job, cell.left, left_batch, |rows| {
                    probe::<Q, V, W, J>(std::slice::from_ref(table), rows, lookup, is_matched, out)
                })?;
                if J::LONE_RIGHT {
                    lone_right::<Q, V, W, J>(table, is_matched, out)?;
                }
                table.clear();
                is_matched.clear();
                Ok(())
            })
        })
    })
}
