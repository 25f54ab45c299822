//! The forms of a block, where chains start, and when arguments are evaluated.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::error::Error;
use std::sync::Arc;

use rdd_runtime::{Rdd, RddContext, pipeline};

use crate::{Counter, context, sorted};

#[test]
fn every_form_of_block_means_the_same() {
    let sc = context();
    let counts = [
        pipeline!(sc.range(0..3).count()),
        pipeline!({ sc.range(0..3).count() }),
        pipeline! { let numbers = sc.range(0..3); (numbers).count() },
        pipeline!({
            let numbers = sc.range(0..9);
            let numbers = numbers.filter(|n| *n < 3);
            let renamed = numbers;
            let _unused = numbers.map(|n| n + 1);
            renamed.count()
        }),
        pipeline!((sc.range(0..3).count(),)).map(|(count,)| count),
    ];
    assert_eq!(counts.map(Result::unwrap), [3; 5]);
}

#[test]
fn a_context_is_any_expression_that_gives_one() {
    let (owned, shared) = (context(), (Arc::new(context()),));
    let borrowed = &&owned;
    let counts = pipeline!((
        borrowed.range(0..1).count(),
        shared.0.range(0..2).count(),
        owned.clone().range(0..3).count(),
        context().range(0..4).count(),
    ));
    assert_eq!(counts.unwrap(), (1, 2, 3, 4));
}

struct Shop {
    sc: RddContext,
    prices: Rdd<(String, u32)>,
    history: Vec<Rdd<u32>>,
    tax: u32,
}

impl Shop {
    fn taxed(&self, price: u32) -> u32 {
        price + self.tax
    }

    fn bill(&self, basket: &[&str]) -> Result<(u32, u32), rdd_runtime::Error> {
        pipeline!({
            let basket = self.sc.parallelize(basket).map(|name| (name, ()));
            let prices = basket.join(&self.prices).map(|(_, ((), price))| self.taxed(price));
            (prices.sum::<u32>(), self.history[0].map(move |n| n * self.tax).sum::<u32>())
        })
    }
}

#[test]
fn a_method_starts_chains_at_its_fields() {
    let sc = context();
    let (prices, past) =
        pipeline!((sc.parallelize([("tea", 3), ("jam", 5)]).cache(), sc.range(1..3).cache()))
            .unwrap();
    let shop = Shop { sc, prices, history: vec![past], tax: 10 };
    assert_eq!(shop.bill(&["tea", "tea", "oil"]).unwrap(), (26, 30));
}

#[test]
fn a_loop_replaces_its_cache() {
    let sc = context();
    let mut numbers = pipeline!(sc.range(0..4u64).cache()).unwrap();
    for round in 1..4 {
        numbers = pipeline!(numbers.map(|n| n * round).cache()).unwrap();
    }
    drop(sc);
    assert_eq!(pipeline!(numbers.collect()).unwrap(), [0, 6, 12, 18]);
}

#[test]
fn arguments_are_evaluated_once_in_source_order_before_any_item() {
    fn noted<T>(log: &RefCell<Vec<u8>>, step: u8, value: T) -> T {
        log.borrow_mut().push(step);
        value
    }
    let (sc, log) = (context(), RefCell::new(Vec::new()));
    let result = pipeline!({
        let first =
            noted(&log, 0, &sc).range(noted(&log, 1, 0..50), partitions = noted(&log, 2, 3));
        let second = noted(&log, 3, &sc).parallelize(noted(&log, 4, vec![70]));
        let both = second.union(first).map(noted(&log, 5, i32::wrapping_neg));
        (
            both.sort_by(
                noted(&log, 6, i32::clone),
                ascending = noted(&log, 7, true),
                partitions = noted(&log, 8, 2),
            )
            .take(noted(&log, 9, 2)),
            first.fold(noted(&log, 10, 0), noted(&log, 11, i32::max)),
        )
    });
    assert_eq!(result.unwrap(), (vec![-70, -49], 49));
    assert_eq!(log.into_inner(), Vec::from_iter(0..12));
}

#[test]
fn an_argument_may_borrow_a_temporary_or_leave_the_function() {
    fn initials(sc: &RddContext, text: &str, count: &str) -> Result<Vec<String>, Box<dyn Error>> {
        Ok(pipeline!(
            sc.parallelize(&text.to_uppercase().split(' ').collect::<Vec<_>>())
                .map(|word| &word[..1])
                .take(match count.parse()? {
                    0 => return Ok(vec!["nothing".to_owned()]),
                    count => count,
                })
        )?)
    }
    let sc = context();
    assert_eq!(initials(&sc, "to be or", "2").unwrap(), ["T", "B"]);
    assert_eq!(initials(&sc, "to be or", "0").unwrap(), ["nothing"]);
    assert!(initials(&sc, "to be or", "many").is_err());
}

#[test]
fn the_result_may_decide_the_item_type() {
    let sc = context();
    let numbers: Vec<u8> =
        pipeline!(sc.parallelize(["1"]).map(|text| text.parse().unwrap()).collect()).unwrap();
    let pairs: Vec<(u8, u64)> =
        pipeline!(sc.range(0..2).map(|_| (1, 1)).reduce_by_key(|a, b| a + b).collect()).unwrap();
    let set: BTreeSet<u8> = pipeline!(sc.parallelize([2, 1]).collect::<_>()).unwrap();
    assert_eq!((numbers, pairs, set), (vec![1], vec![(1, 2)], BTreeSet::from([1, 2])));
}

#[test]
fn a_name_used_many_times_runs_its_closures_once_for_each_item() {
    let (sc, calls) = (context(), Counter::default());
    let (count, first, sorted_back, joined, doubled, parts) = pipeline!({
        let pairs = sc
            .range(0..100, partitions = 4)
            .inspect(|_| calls.add())
            .map(|n| (n % 10, n.to_string()));
        let sizes = pairs.group_by_key().inspect(|_| calls.add()).map_values(|group| group.len());
        (
            pairs.count(),
            pairs.first(),
            pairs.sort_by(|pair| &pair.1).values().collect(),
            pairs.join(sizes).count(),
            sizes.union(sizes).values().sum::<usize>(),
            pairs.glom().count(),
        )
    })
    .unwrap();
    assert_eq!(
        (count, first, joined, doubled, parts),
        (100, Some((0, "0".to_owned())), 100, 200, 4)
    );
    assert_eq!(sorted_back, sorted((0..100).map(|n| n.to_string()).collect()));
    assert_eq!(calls.take(), 110);
}

#[test]
fn a_chain_united_with_itself_again_and_again_keeps_its_order() {
    let sc = context();
    let items = pipeline!({
        let a = sc.range(0..1u32);
        let a = a.union(a.map(|n| n + 1));
        let a = a.union(a.map(|n| n + 2));
        let a = a.union(a.map(|n| n + 4));
        let a = a.union(a.map(|n| n + 8));
        let a = a.union(a.map(|n| n + 16));
        let a = a.union(a.map(|n| n + 32));
        a.union(a.map(|n| n + 64)).collect()
    });
    assert_eq!(items.unwrap(), Vec::from_iter(0..128));
}

#[test]
fn take_stops_reading_when_it_has_enough() {
    let (sc, calls) = (context(), Counter::default());
    let taken =
        pipeline!(sc.range(0..u64::MAX >> 1, partitions = 9).inspect(|_| calls.add()).take(3));
    assert_eq!((taken.unwrap(), calls.take()), (vec![0, 1, 2], 3));
    let endless = pipeline!(sc.range(0..4u64, partitions = 2).flat_map(|n| n..).first());
    assert_eq!(endless.unwrap(), Some(0));
}

#[test]
fn foreach_visits_every_item_and_every_partition() {
    let (sc, items, partitions) = (context(), Counter::default(), Counter::default());
    pipeline!({
        let numbers = sc.range(0..3, partitions = 5);
        let visit = numbers.inspect(|_| items.add());
        (visit.foreach(|_| items.add()), numbers.foreach_partition(|_| partitions.add()))
    })
    .unwrap();
    assert_eq!((items.take(), partitions.take()), (6, 5));
}

#[test]
fn a_macro_s_own_names_are_not_its_caller_s() {
    let sc = crate::context();
    macro_rules! after_a_cache {
        ($other:expr) => {{
            let data = pipeline!(sc.parallelize([1]).cache()).unwrap();
            pipeline!(data.union($other).collect())
        }};
    }
    macro_rules! after_a_chain {
        ($other:ident) => {
            pipeline!({
                let data = sc.parallelize(&[1]);
                data.union($other).collect()
            })
        };
    }
    let data = pipeline!(sc.parallelize([2]).cache()).unwrap();
    assert_eq!([after_a_cache!(data).unwrap(), after_a_chain!(data).unwrap()], [[1, 2]; 2]);
}
