//! Items whose traits panic, collide or contradict themselves. Whatever the job then gives, each
//! item is dropped at most once. `.ci/valgrind` runs these too.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use rdd_runtime::{Error, ErrorKind, RddContext, pipeline};
use serde::{Deserialize, Serialize};

use crate::common::contexts;
use crate::sorted;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Hash,
    Eq,
    Ord,
    Clone,
    Drop,
    Encode,
    Decode,
    Closure,
}

#[derive(Clone, Copy, PartialEq)]
enum Vice {
    None,
    PanicsIn(Call),
    Collides,
    Lies,
}

static VICE: RwLock<Vice> = RwLock::new(Vice::None);
/// Counts down the calls that may panic. The one that finds zero does.
static FUSE: AtomicI64 = AtomicI64::new(0);
static ALIVE: AtomicI64 = AtomicI64::new(0);

/// The statics serve one test at a time.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_vice<T>(vice: Vice, run: impl FnOnce() -> T) -> T {
    *VICE.write().unwrap() = vice;
    let result = run();
    *VICE.write().unwrap() = Vice::None;
    // Rust itself forgets a function's result if one of its locals panics as it is dropped.
    let most_leaked = if vice == Vice::PanicsIn(Call::Drop) { i64::MAX } else { 0 };
    let alive = ALIVE.swap(0, Relaxed);
    assert!((0..=most_leaked).contains(&alive), "{alive} items are alive after the job");
    result
}

fn vice() -> Vice {
    *VICE.read().unwrap()
}

fn enter(call: Call) {
    if vice() == Vice::PanicsIn(call) && FUSE.fetch_sub(1, Relaxed) == 0 {
        // Unlike `panic!`, this prints nothing.
        std::panic::resume_unwind(Box::new("the fuse ran out"));
    }
}

fn lie() -> Option<u64> {
    static LIES: AtomicU64 = AtomicU64::new(0);
    (vice() == Vice::Lies).then(|| fastrand::Rng::with_seed(LIES.fetch_add(1, Relaxed)).u64(..))
}

/// The box lets valgrind see a use after a drop.
struct Item(Box<u32>);

impl Item {
    fn new(n: u32) -> Self {
        ALIVE.fetch_add(1, Relaxed);
        Self(Box::new(n))
    }

    fn number(&self) -> u32 {
        enter(Call::Closure);
        *self.0
    }
}

impl Drop for Item {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
        enter(Call::Drop);
    }
}

impl Clone for Item {
    fn clone(&self) -> Self {
        enter(Call::Clone);
        Self::new(*self.0)
    }
}

impl Hash for Item {
    fn hash<H: Hasher>(&self, state: &mut H) {
        enter(Call::Hash);
        let honest = if vice() == Vice::Collides { *self.0 % 2 } else { *self.0 };
        state.write_u64(lie().map_or(honest.into(), |lie| lie % 50));
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        enter(Call::Eq);
        lie().map_or(self.0 == other.0, |lie| lie % 8 == 0)
    }
}

impl Eq for Item {}

impl Ord for Item {
    fn cmp(&self, other: &Self) -> Ordering {
        enter(Call::Ord);
        lie().map_or(self.0.cmp(&other.0), |lie| (lie % 3).cmp(&1))
    }
}

impl PartialOrd for Item {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Serialize for Item {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        enter(Call::Encode);
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        enter(Call::Decode);
        u32::deserialize(deserializer).map(Self::new)
    }
}

/// Enough for a radix sort.
const LEN: u32 = 700;

fn pairs(len: u32) -> Vec<(Item, Item)> {
    (0..len).map(|n| (Item::new(n * 7 % 300), Item::new(n))).collect()
}

type Job = fn(&RddContext) -> Result<Vec<u32>, Error>;

/// One job for each kernel. An item is never dropped outside the job, where a panic would be ours.
const JOBS: [(&str, Job); 8] = [
    ("reduce_by_key", |sc| {
        pipeline!(
            sc.parallelize(pairs(LEN), partitions = 3)
                .reduce_by_key(|a, b| if a.number() < b.number() { b } else { a })
                .map(|(_, item)| item.number())
                .collect()
        )
    }),
    ("top_per_key", |sc| {
        pipeline!(
            sc.parallelize(pairs(LEN), partitions = 3)
                .top_per_key(2)
                .map(|(_, top)| top[0].number())
                .collect()
        )
    }),
    ("cogroup", |sc| {
        pipeline!(
            sc.parallelize(pairs(LEN), partitions = 3)
                .cogroup(sc.parallelize(pairs(50)))
                .flat_map(|(_, (left, right))| left.iter().chain(&right).map(Item::number))
                .collect()
        )
    }),
    ("join", |sc| {
        pipeline!(
            sc.parallelize(pairs(LEN), partitions = 3)
                .join(sc.parallelize(pairs(400)))
                .map(|(_, (left, right))| left.number() + right.number())
                .collect()
        )
    }),
    ("full_outer_join", |sc| {
        pipeline!(
            sc.parallelize(pairs(100), partitions = 3)
                .full_outer_join(sc.parallelize(pairs(LEN)))
                .filter_map(|(_, (_, right))| right.as_ref().map(Item::number))
                .collect()
        )
    }),
    ("sort_by", |sc| {
        pipeline!(
            sc.parallelize(pairs(LEN), partitions = 2)
                .sort_by(|(key, value)| (*value.0 % 5, key), partitions = 1)
                .sort_by_key(partitions = 3)
                .map(|(_, item)| item.number())
                .collect()
        )
    }),
    ("zip", |sc| {
        pipeline!({
            let items = sc.parallelize(pairs(LEN), partitions = 3).values().repartition(2);
            items.zip(items).glom().flatten().map(|(a, b)| a.number() + b.number()).collect()
        })
    }),
    ("take_ordered", |sc| {
        pipeline!({
            let items = sc.parallelize(pairs(LEN), partitions = 3).keys();
            (items.collect::<Numbers>(), items.take_ordered_by(20, |item| item))
        })
        .map(|(all, least)| {
            *VICE.write().unwrap() = Vice::None;
            all.0.into_iter().chain(least.iter().map(Item::number)).collect()
        })
    }),
];

struct Numbers(Vec<u32>);

impl FromIterator<Item> for Numbers {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Self(items.into_iter().map(|item| item.number()).collect())
    }
}

/// The fuse is set at the first call, the last, and places between.
fn check_panics_in(call: Call) {
    let (_turn, mut panics) = (take_turn(), 0);
    for (sc, (name, job)) in contexts().iter().flat_map(|sc| JOBS.map(|job| (sc, job))) {
        println!("{name} on {sc:?}");
        FUSE.store(-1, Relaxed);
        let expected = with_vice(Vice::PanicsIn(call), || job(sc)).unwrap();
        let calls = -1 - FUSE.load(Relaxed);
        for fuse in
            BTreeSet::from_iter((0..=6).map(|step| step * (calls - 1) / 6).filter(|_| calls > 0))
        {
            FUSE.store(fuse, Relaxed);
            let outcome = with_vice(Vice::PanicsIn(call), || job(sc));
            // How often a table grows depends on which thread had it before.
            if FUSE.load(Relaxed) >= 0 {
                assert_eq!(outcome.unwrap(), expected);
                continue;
            }
            let error = outcome.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Panic);
            let message = error.to_string();
            assert!(message.contains(file!()) && message.contains("stage "), "{message}");
            assert!(message.ends_with("panicked: the fuse ran out"), "{message}");
            panics += 1;
        }
        assert_eq!(with_vice(Vice::None, || job(sc)).unwrap(), expected);
    }
    assert!(panics >= 20, "only {panics} runs reached {call:?}");
}

macro_rules! panics {
    ($($test:ident: $call:ident,)*) => {$(
        #[test]
        fn $test() {
            check_panics_in(Call::$call);
        }
    )*};
}

panics! {
    a_panic_in_a_closure: Closure,
    a_panic_in_hash: Hash,
    a_panic_in_eq: Eq,
    a_panic_in_ord: Ord,
    a_panic_in_clone: Clone,
    a_panic_in_drop: Drop,
    a_panic_in_serialize: Encode,
    a_panic_in_deserialize: Decode,
}

#[test]
fn colliding_hashes_change_only_the_order() {
    let _turn = take_turn();
    for (sc, (name, job)) in contexts().iter().flat_map(|sc| JOBS.map(|job| (sc, job))) {
        let [honest, colliding] =
            [Vice::None, Vice::Collides].map(|vice| sorted(with_vice(vice, || job(sc)).unwrap()));
        assert_eq!(honest, colliding, "{name}");
    }
}

/// The standard sort may panic at an order that contradicts itself.
#[test]
fn traits_that_lie_end_the_job_and_lose_no_item() {
    let _turn = take_turn();
    for (sc, (name, job)) in contexts().iter().flat_map(|sc| JOBS.map(|job| (sc, job))) {
        match with_vice(Vice::Lies, || job(sc)) {
            Ok(items) if name == "sort_by" => assert_eq!(sorted(items), Vec::from_iter(0..LEN)),
            Ok(items) => assert!(items.iter().all(|&n| n < 2 * LEN), "{name}"),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Panic, "{name}: {error}"),
        }
    }
}

#[test]
fn a_panic_after_a_join_gives_no_row_twice() {
    let (sc, pairs) = (crate::context(), Vec::from_iter((0..100u32).map(|n| (n, n))));
    let (seen, check) = (crate::Counter::default(), |key| (key != 3).then_some(key).expect("3"));
    let taken = |count| {
        pipeline!({
            let rows = sc.parallelize(&pairs, partitions = 1).join(sc.parallelize(&pairs));
            rows.inspect(|_| seen.add()).map(|(key, _)| check(key)).take(count)
        })
    };
    assert_eq!(taken(5).unwrap_err().kind(), rdd_runtime::ErrorKind::Panic);
    assert_eq!(seen.take(), 4);
    assert_eq!(taken(3).unwrap(), [0, 1, 2]);
}
