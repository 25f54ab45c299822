//! Items may borrow inside a stage, and are owned where they leave it.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::LazyLock;

use rdd_runtime::{Rdd, pipeline};
use serde::{Deserialize, Serialize};

use crate::{Counter, context, sorted};

fn strings<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(str::to_owned).into()
}

#[test]
fn flat_map_may_lend_from_its_item() {
    let sc = context();
    let (words, counts, both) = pipeline!({
        let lines = sc.parallelize(["To be", "TO"]).map(|line| line.to_lowercase());
        let words = lines.flat_map(|line| line.split(' '));
        let parts =
            lines.try_flat_map(|line| line.get(1..).map(|rest| rest.split(' ')).ok_or("empty"));
        (
            words.collect(),
            words.count_by_value(),
            words.union(parts).filter(|word| word.len() < 2).collect(),
        )
    })
    .unwrap();
    assert_eq!((words, counts["to"], both), (strings(["to", "be", "to"]), 2, strings(["o", "o"])));
}

#[test]
fn references_are_owned_inside_tuples_options_and_vectors() {
    type Owned =
        (String, Option<(Vec<u8>, usize)>, Vec<String>, String, Vec<(String, Option<String>)>);
    let (sc, lines) = (context(), strings(["a b"]));
    let cached: Rdd<Owned> = pipeline!(
        sc.parallelize(&lines)
            .map(|line| {
                let words: Vec<&str> = line.split(' ').collect();
                (
                    line,
                    Some((line.as_bytes(), &7usize)),
                    words,
                    Cow::from(&line[2..]),
                    vec![(&line[..1], Some(line))],
                )
            })
            .cache()
    )
    .unwrap();
    drop(lines);
    let nested = vec![("a".to_owned(), Some("a b".to_owned()))];
    let expected =
        ("a b".to_owned(), Some((b"a b".to_vec(), 7)), strings(["a", "b"]), "b".to_owned(), nested);
    assert_eq!(pipeline!(cached.first()).unwrap(), Some(expected));
}

#[test]
fn the_widest_tuples_are_owned_to_their_last_field() {
    let sc = context();
    let rows = pipeline!(
        sc.parallelize(["x"])
            .map(|x| (x, (x, x, x, x, x, x, x, x, x, x, x, Some(x))))
            .group_by_key()
            .map(|(_, rows)| rows[0].11.clone())
            .collect()
    );
    assert_eq!(rows.unwrap(), [Some("x".to_owned())]);
}

#[test]
fn functions_after_a_boundary_take_owned_values() {
    let (sc, pairs) = (context(), [("k", "a"), ("k", "b")]);
    let results = pipeline!({
        let pairs = sc.parallelize(&pairs, partitions = 1);
        (
            pairs.reduce_by_key(|a: String, b: String| a + &b).values().collect(),
            pairs.values().fold(String::new(), |a: String, b: String| a + &b),
            pairs.keys().map_partitions(|keys| keys.map(String::into_bytes)).count(),
            pairs.values().owned().union(sc.parallelize(strings(["c"]))).collect(),
        )
    });
    assert_eq!(results.unwrap(), (strings(["ab"]), "ab".to_owned(), 2, strings(["a", "b", "c"])));
}

#[test]
fn a_key_function_may_borrow_from_its_item() {
    fn tail(pair: &(u8, String)) -> &str {
        &pair.1[1..]
    }
    let sc = context();
    let results = pipeline!({
        let pairs = sc.parallelize([(1, "az"), (2, "by"), (3, "cx")]);
        (
            pairs.sort_by(tail).keys().collect(),
            pairs.sort_by(|pair: &(u8, String)| (pair.1.len(), &pair.1[..])).keys().collect(),
            pairs.min_by_key(|(_, text)| text.get(1..)),
        )
    });
    assert_eq!(results.unwrap(), (vec![3, 2, 1], vec![1, 2, 3], Some((3, "cx".to_owned()))));
}

#[test]
fn items_that_stay_in_their_partition_need_no_traits() {
    struct Local(Rc<u32>);
    let sc = context();
    let sums = pipeline!(
        sc.range(0..4, partitions = 2)
            .map(|n| Local(Rc::new(n)))
            .union(sc.range(0..0).map(|n| Local(Rc::new(n))))
            .coalesce(2)
            .filter(|local| *local.0 > 0)
            .map(|local| *local.0)
            .sum::<u32>()
    );
    assert_eq!(sums.unwrap(), 6);
    let sums = pipeline!(
        sc.range(0..4, partitions = 2)
            .map(|n| Local(Rc::new(n)))
            .map_partitions(|locals| [locals.map(|local| *local.0).sum::<u32>()])
            .collect()
    );
    assert_eq!(sums.unwrap(), [1, 5]);
}

#[test]
fn an_item_is_copied_only_where_it_must_be() {
    static COPIES: LazyLock<Counter> = LazyLock::new(Counter::default);
    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    struct Word(String);
    impl Clone for Word {
        fn clone(&self) -> Self {
            COPIES.add();
            Self(self.0.clone())
        }
    }
    let words = || Vec::from_iter((0..1_000).map(|n| Word((n % 10).to_string())));
    let (sc, borrowed) = (context(), words());

    let counts = pipeline!(sc.parallelize(&borrowed, partitions = 2).count_by_value()).unwrap();
    assert_eq!((sorted(counts.into_values().collect()), COPIES.take()), (vec![100; 10], 20));

    let (all, ones) = pipeline!({
        let words = sc.parallelize(words());
        (words.collect(), words.filter(|word| word.0 == "1").count())
    })
    .unwrap();
    assert_eq!((all.len(), ones, COPIES.take()), (1_000, 100, 0));
}

#[test]
fn a_borrowed_key_that_hashes_unlike_its_owned_form_is_still_one_key() {
    let (sc, rows) = (crate::context(), vec![vec![1u32, 2]; 3]);
    let sums = pipeline!({
        let pairs = sc.parallelize(&rows, partitions = 1).map(|row| (Vec::from_iter(row), 1));
        pairs.fold_by_key(100, |a, b| a + b).collect()
    });
    assert_eq!(sums.unwrap(), [(vec![1, 2], 103)]);
}
