//! A function argument means what it means in plain Rust.

use std::error::Error as _;
use std::num::ParseIntError;
use std::sync::Arc;

use rdd_runtime::{Error, ErrorKind, RddContext, pipeline};

use crate::{context, sorted};

struct Point {
    x: i32,
    y: i32,
}

#[test]
fn patterns_and_annotations() {
    let sc = context();
    let numbers = pipeline!(
        sc.parallelize(&[(1, 2), (3, 4), (5, 6)])
            .map(|&(x, y): &(i32, i32)| -> Point { Point { x, y } })
            .filter(|Point { x, .. }| *x > 1)
            .flat_map(|Point { mut x, ref y }| -> [i32; 2] {
                x *= 10;
                [x, *y]
            })
            .flat_map(|n: i32| [[n, 1]])
            .flat_map(|whole @ [_, _]| whole)
            .flat_map(|_| Some(1u8))
            .fold(0, |mut sum: u8, n| {
                sum += n;
                sum
            })
    );
    assert_eq!(numbers.unwrap(), 8);
}

#[test]
fn return_and_question_mark_leave_only_the_closure() {
    let sc = context();
    let numbers = pipeline!(
        sc.parallelize(["1", "x", "2", "3", "40"], partitions = 1)
            .filter_map(|text| Some(text.parse::<u8>().ok()? + 1))
            .map(|n| {
                if n == 2 {
                    return 0;
                }
                n
            })
            .flat_map(|n| {
                if n == 3 {
                    return None;
                }
                Some(n.checked_mul(10)? + 1)
            })
            .try_flat_map(|n| -> Result<_, ParseIntError> { Ok([n, format!("{n}").parse()?]) })
            .collect()
    );
    assert_eq!(numbers.unwrap(), [1, 1, 41, 41]);
}

#[test]
fn the_first_error_is_the_source_of_the_jobs() {
    let sc = context();
    let error =
        pipeline!(sc.parallelize(["1", "", "x"], partitions = 1).try_map(str::parse::<u8>).count())
            .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Function);
    assert_eq!(error.source().unwrap().downcast_ref(), "".parse::<u8>().err().as_ref());
    let error = pipeline!(sc.range(0..1).try_foreach(|n| Err(format!("no {n}")))).unwrap_err();
    assert!(error.to_string().ends_with("`try_foreach` failed: no 0"), "{error}");
}

#[test]
fn any_expression_that_names_a_function() {
    fn adder(step: usize) -> impl Fn(usize) -> usize {
        move |n| n + step
    }
    fn first_word(line: &str) -> Option<&str> {
        line.split(' ').next()
    }
    let (sc, factor) = (context(), 2);
    let double = |n: usize| n * factor;
    let boxed: Box<dyn Fn(usize) -> usize + Sync> = Box::new(adder(100));
    let table = (usize::max as fn(usize, usize) -> usize, [adder(1_000)]);
    let most = pipeline!(
        sc.parallelize(["a b", "ccc d"])
            .flat_map(first_word)
            .map(str::len)
            .map(double)
            .map(&double)
            .map(adder(10))
            .map(boxed)
            .map(&table.1[0])
            .map(&|n| n.pow(1))
            .map(<usize as From<usize>>::from)
            .reduce(table.0)
    );
    assert_eq!(most.unwrap(), Some(1_122));
    assert_eq!((double(1), boxed(1)), (2, 101));
}

#[test]
fn a_block_may_set_up_a_closure() {
    let (sc, names) = (context(), Arc::new(["zero", "one"]));
    let named = pipeline!(
        sc.range(0..2usize)
            .map({
                let names = Arc::clone(&names);
                move |n: usize| names[n]
            })
            .collect()
    );
    assert_eq!(
        (named.unwrap(), Arc::strong_count(&names)),
        (vec!["zero".to_owned(), "one".to_owned()], 1)
    );
}

#[test]
fn what_a_move_closure_captures_is_dropped_when_the_job_ends() {
    for (sc, fails) in [(context(), false), (context(), true)] {
        let token = Arc::new(1);
        let [a, b, c, d, e, f] = [(); 6].map(|()| Arc::clone(&token));
        let outcome = pipeline!(
            sc.range(0..4)
                .union(sc.range(4..6))
                .map(move |n| (n % 2, n * *a))
                .flat_map(move |pair| vec![pair; *b])
                .try_map(move |pair| if fails { Err("no") } else { Ok((pair.0, pair.1 * *c)) })
                .reduce_by_key(move |x, y| x + y * *d)
                .sort_by(move |pair| pair.0 * *e)
                .map_partitions_with_index(move |_, pairs| pairs.take(*f * 9).collect::<Vec<_>>())
                .collect()
        );
        assert_eq!(outcome.ok(), (!fails).then(|| vec![(0, 6), (1, 9)]));
        assert_eq!(Arc::strong_count(&token), 1);
    }
}

#[test]
fn a_move_closure_closes_the_channel_that_it_took() {
    let (sc, (sender, receiver)) = (context(), std::sync::mpsc::channel());
    pipeline!(sc.range(0..5).foreach(move |n| sender.send(n).unwrap())).unwrap();
    assert_eq!(sorted(receiver.iter().collect()), [0, 1, 2, 3, 4]);
}

#[test]
fn a_parameter_of_flat_map_hides_nothing_from_later_closures() {
    let (sc, n, label) = (context(), 5, "outer");
    let double = |x: i32| 2 * x;
    let results = pipeline!({
        let numbers = sc.range(7..9).flat_map(|n| 0..n);
        let shadowing = numbers.flat_map(|label| [label]).flat_map(|double| [double]);
        (
            numbers.filter(|x| *x > n).collect(),
            shadowing.map(double).map(|x| format!("{label} {x:n$}", n = 2)).first(),
            numbers.flat_map(|x| [x, n]).max_by_key(|x| *x == n),
            numbers.map(|x| (x, x)).flat_map_values(|n| [n]).map(|(_, x)| x + n).max(),
        )
    });
    assert_eq!(results.unwrap(), (vec![6, 6, 7], Some("outer  0".to_owned()), Some(5), Some(12)));
}

#[test]
fn a_captured_variable_may_share_a_name_with_a_parameter_in_any_position() {
    let (sc, n, step) = (context(), 100, 3);
    let shifted = pipeline!(
        sc.range(1..3)
            .flat_map(|n| [n])
            .flat_map(|step| (0..step).map(move |x| x + n))
            .flat_map(|x| [x + step])
            .collect()
    );
    assert_eq!(shifted.unwrap(), [103, 103, 104]);
}

fn tally<'a, T, K>(
    sc: &RddContext,
    items: &'a [T],
    key: impl Fn(&'a T) -> K + Sync,
) -> Result<Vec<(K, usize)>, Error>
where
    T: serde::Serialize + Send + Sync,
    K: rdd_runtime::Data + std::hash::Hash + Ord,
{
    pipeline!(
        sc.parallelize(items)
            .map(key)
            .map(|key| (key, 1))
            .reduce_by_key(|a, b| a + b)
            .sort_by_key()
            .collect()
    )
}

fn merged<T: rdd_runtime::Data>(
    items: &rdd_runtime::Rdd<T>,
    merge: impl Fn(T, T) -> T + Sync,
) -> Result<Option<T>, Error> {
    pipeline!(items.repartition(1).reduce(merge))
}

#[test]
fn generic_functions_need_nothing_static() {
    let (sc, text, glue) = (context(), "a bb cc".to_owned(), "-".to_owned());
    let words: Vec<&str> = text.split(' ').collect();
    assert_eq!(tally(&sc, &words, |word| word.len() + glue.len()).unwrap(), [(2, 1), (3, 2)]);
    let words = pipeline!(sc.parallelize(words).cache()).unwrap();
    assert_eq!(merged(&words, |a, b| a + &glue + &b).unwrap(), Some("a-bb-cc".to_owned()));
}
