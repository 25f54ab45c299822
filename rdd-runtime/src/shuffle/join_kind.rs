//! Which rows each kind of join gives, and the probe loop that gives them.

use std::marker::PhantomData;
use std::mem::needs_drop;

use super::dealt::Bucket;
use crate::error::Result;
use crate::exec::feed::Feed;
use crate::kernel::lookup::Lookup;
use crate::kernel::matches::Matches;
use crate::record::bounds::Data;
use crate::record::hash::spread;
use crate::record::key::Stored;

/// What a left row gives where the right side has its key.
#[derive(PartialEq)]
pub(super) enum OnMatch {
    EveryPair,
    /// One row, and only for the first left row of each key.
    Once,
    Nothing,
}

pub(super) trait Kind<K, V, W> {
    type Row;

    const ON_MATCH: OnMatch;
    /// Whether a row with no match on the other side is kept.
    const LONE_LEFT: bool;
    const LONE_RIGHT: bool;

    fn row(key: K, left: Option<V>, right: Option<W>) -> Option<Self::Row>;

    /// Whether it keeps either the left rows that match or those that do not, and no others. With
    /// unique right keys, rows that are free to copy are then picked without a branch.
    const PICKS_ROWS: bool =
        !Self::LONE_RIGHT && Self::LONE_LEFT == matches!(Self::ON_MATCH, OnMatch::Nothing);

    #[inline(always)]
    fn picked_row<'r, Q: Stored<Key = K>>(
        (key, value): &(Q, V),
        right: impl FnOnce() -> &'r W,
    ) -> Self::Row
    where
        V: Clone,
        W: Clone + 'r,
    {
        let right = (Self::ON_MATCH == OnMatch::EveryPair).then(|| right().clone());
        Self::row(key.clone().restore(), Some(value.clone()), right)
            .expect("this kind keeps the row")
    }
}

macro_rules! kinds {
    ($($name:ident($on_match:ident, $lone_left:expr, $lone_right:expr) -> $row:ty = |$k:pat_param, $v:pat_param, $w:pat_param| $make:expr;)*) => {$(
        pub(super) struct $name;

        impl<K, V, W> Kind<K, V, W> for $name {
            type Row = $row;

            const ON_MATCH: OnMatch = OnMatch::$on_match;
            const LONE_LEFT: bool = $lone_left;
            const LONE_RIGHT: bool = $lone_right;

            #[inline(always)]
            fn row($k: K, $v: Option<V>, $w: Option<W>) -> Option<$row> {
                Some($make)
            }
        }
    )*};
}

kinds! {
    Inner(EveryPair, false, false) -> (K, (V, W)) = |k, v, w| (k, (v?, w?));
    LeftOuter(EveryPair, true, false) -> (K, (V, Option<W>)) = |k, v, w| (k, (v?, w));
    RightOuter(EveryPair, false, true) -> (K, (Option<V>, W)) = |k, v, w| (k, (v, w?));
    FullOuter(EveryPair, true, true) -> (K, (Option<V>, Option<W>)) = |k, v, w| (k, (v, w));
    SubtractByKey(Nothing, true, false) -> (K, V) = |k, v, _| (k, v?);
    Subtract(Nothing, true, false) -> K = |k, _, _| k;
    Intersection(Once, false, false) -> K = |k, _, _| k;
}

/// `J` with its right side probing a table of its left.
pub(super) struct Flipped<J>(PhantomData<J>);

impl<K, V, W, J: Kind<K, V, W>> Kind<K, W, V> for Flipped<J> {
    type Row = J::Row;

    const ON_MATCH: OnMatch = J::ON_MATCH;
    const LONE_LEFT: bool = J::LONE_RIGHT;
    const LONE_RIGHT: bool = J::LONE_LEFT;

    #[inline(always)]
    fn row(key: K, right: Option<W>, left: Option<V>) -> Option<J::Row> {
        J::row(key, left, right)
    }
}

#[inline(always)]
pub(super) fn put<Q: Stored, V, W, J: Kind<Q::Key, V, W>>(
    out: &mut Feed<'_, J::Row>,
    key: Q,
    left: Option<V>,
    right: Option<&W>,
) where
    W: Clone,
{
    if let Some(row) = J::row(key.restore(), left, right.cloned()) {
        out.put(row);
    }
}

/// Joins a batch of left rows with `regions`, which split the right side by hash. `is_matched`
/// has a flag for each entry and one to spare, if the kind needs them. Such a kind has one region.
#[inline(never)]
pub(super) fn probe<Q: Stored, V: Data, W: Data, J: Kind<Q::Key, V, W>>(
    regions: &[Matches<Q, W>],
    rows: &mut Vec<(Q, V)>,
    lookup: &mut Lookup,
    is_matched: &mut [bool],
    out: &mut Feed<'_, J::Row>,
) -> Result<()> {
    let region_of = |hash| &regions[spread(hash, regions.len())];
    match regions {
        [only] => lookup.run(rows, |_| &only.table),
        _ => lookup.run(rows, |hash| &region_of(hash).table),
    }
    if J::PICKS_ROWS && !needs_drop::<(Q, V)>() && regions.iter().all(Matches::is_unique) {
        let spare = is_matched.len().wrapping_sub(1);
        let kept = lookup.select(rows, |is_found, number| match J::ON_MATCH {
            OnMatch::EveryPair => is_found,
            OnMatch::Nothing => !is_found,
            OnMatch::Once => {
                is_found & !std::mem::replace(&mut is_matched[number.min(spare)], true)
            }
        });
        out.put_all(kept.map(|(row, hash, number)| {
            J::picked_row(row, || &region_of(hash).table.entries()[number].1)
        }))?;
        rows.clear();
        return Ok(());
    }
    for ((key, value), (hash, found)) in rows.drain(..).zip(lookup.all()) {
        let region = region_of(hash);
        let Some(number) = found else {
            if J::LONE_LEFT {
                put::<Q, V, W, J>(out, key, Some(value), None);
            }
            continue;
        };
        let needs_flag = J::LONE_RIGHT || J::ON_MATCH == OnMatch::Once;
        let was_matched = needs_flag && std::mem::replace(&mut is_matched[number], true);
        if J::ON_MATCH == OnMatch::Nothing || (J::ON_MATCH == OnMatch::Once && was_matched) {
            continue;
        }
        if region.is_unique() {
            put::<Q, V, W, J>(out, key, Some(value), Some(&region.table.entries()[number].1));
            continue;
        }
        let (others, last) = region.values(number);
        out.put_all(others.map(|other| {
            J::row(key.clone().restore(), Some(value.clone()), Some(other.clone()))
                .expect("every kind keeps a pair")
        }))?;
        put::<Q, V, W, J>(out, key, Some(value), Some(last));
        out.check()?;
    }
    out.check()
}

/// Gives the right rows that no left row matched.
pub(super) fn lone_right<Q: Stored, V, W: Data, J: Kind<Q::Key, V, W>>(
    right: &Matches<Q, W>,
    is_matched: &[bool],
    out: &mut Feed<'_, J::Row>,
) -> Result<()> {
    for (number, (key, _)) in
        right.table.entries().iter().enumerate().filter(|(at, _)| !is_matched[*at])
    {
        let (others, last) = right.values(number);
        others
            .chain([last])
            .for_each(|value| put::<Q, V, W, J>(out, key.clone(), None, Some(value)));
    }
    out.check()
}

/// Joins with a right side that is too heavy to hold, and so has one key or a few that collide, by
/// reading it again for each left row that matches.
pub(super) fn join_heavy<Q: Stored, V: Data, W: Data, J: Kind<Q::Key, V, W>>(
    left: Bucket<(Q, V)>,
    right: &Bucket<(Q, W)>,
    out: &mut Feed<'_, J::Row>,
) -> Result<()> {
    let each_right = |each: &mut dyn FnMut(&Q, &W) -> Result<()>| {
        right
            .iter()
            .try_for_each(|piece| piece.read(|rows| rows.iter().try_for_each(|(k, w)| each(k, w))))
    };
    let mut is_matched = foldhash::HashMap::<Q, bool>::default();
    each_right(&mut |key, _| {
        if !is_matched.contains_key(key) {
            is_matched.insert(key.clone(), false);
        }
        Ok(())
    })?;
    for piece in left {
        for (key, value) in piece.load()? {
            match is_matched.get_mut(&key) {
                Some(flag) => *flag = true,
                None if J::LONE_LEFT => {
                    put::<Q, V, W, J>(out, key, Some(value), None);
                    continue;
                }
                None => continue,
            }
            each_right(&mut |other, matched| {
                if *other == key {
                    put::<Q, V, W, J>(out, key.clone(), Some(value.clone()), Some(matched));
                }
                out.check()
            })?;
        }
    }
    if J::LONE_RIGHT && is_matched.values().any(|flag| !flag) {
        each_right(&mut |key, value| {
            if is_matched.get(key) != Some(&true) {
                put::<Q, V, W, J>(out, key.clone(), None, Some(value));
            }
            out.check()
        })?;
    }
    out.check()
}
