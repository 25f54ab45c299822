//! What `explain!` shows, and that it runs nothing.
#![deny(unused)]

use rdd_runtime::explain;

use crate::context;

#[test]
#[rustfmt::skip]
fn a_plan_as_text_mermaid_and_dot() {
    let (sc, line) = (context(), line!() + 1);
    let plan = explain!({
        let words = sc.parallelize(["a b"]).flat_map(|line| line.split(' '));
        let counts = words.map(|word| (word, 1)).reduce_by_key(|a, b| a + b);
        (words.count(), counts.sort_by(|pair| pair.1).first())
    });
    let (a, b, c) = (line + 1, line + 2, line + 3);
    assert_eq!((plan.stages(), plan.shuffles()), (2, 1));
    assert_eq!(plan.to_string(), format!(r#"pipeline at {}:{line}: 2 stages, 1 shuffle
stage 1
  line {a}: parallelize(["a b"])
  line {a}: flat_map(|line| line.split(' '))
  line {c}: | count()
  line {b}: | map(|word| (word, 1))
  line {b}: | reduce_by_key(|a, b| a + b)
stage 2
  from stage 1 (shuffle: reduce_by_key)
  line {c}: sort_by(|pair| pair.1).first()
rewrite: `sort_by` then `first` keeps a bounded heap, and sorts nothing else
rewrite: `count`, `reduce_by_key` share one scan in stage 1
"#, file!()));

    let plan = explain!(sc.range(0..9).distinct().max());
    let line = line!() - 1;
    assert_eq!(plan.to_mermaid(), format!(r#"flowchart TD
  stage1["stage 1<br/>line {line}: range#40;0..9#41;<br/>line {line}: distinct#40;#41;"]
  stage2["stage 2<br/>line {line}: max#40;#41;"]
  stage1 -->|"shuffle: distinct"| stage2
"#));
    assert_eq!(plan.to_dot(), format!(r#"digraph plan {{
  node [shape=box, fontname=monospace];
  stage1 [label="stage 1\lline {line}: range(0..9)\lline {line}: distinct()\l"];
  stage2 [label="stage 2\lline {line}: max()\l"];
  stage1 -> stage2 [label="shuffle: distinct"];
}}
"#));
}

#[test]
fn closure_text_stays_text() {
    let sc = context();
    let plan = explain!(sc.range(0..9).map(|_| r#""]; x --> <b>&lt; %%{`\N\"#).count());
    assert!(plan.to_string().contains(r##"map(|_| r#""]; x --> <b>&lt; %%{`\N\"#)"##));

    let mermaid = plan.to_mermaid().replace("<br/>", "");
    let label =
        mermaid.strip_prefix("flowchart TD\n  stage1[\"").unwrap().strip_suffix("\"]\n").unwrap();
    assert!(!label.contains(|c| "\"[]<>&%{`\\|\n".contains(c)), "{label}");
    assert!(plan.to_dot().contains(r##"map(|_| r#\"\"]; x --> <b>&amp;lt; %%{`\\N\\\"#)"##));
}

#[test]
fn explaining_runs_nothing_and_moves_nothing() {
    fn never() -> usize {
        unreachable!("an argument was evaluated")
    }
    let (sc, numbers, name, only_here) = (context(), vec![1], "name".to_owned(), 2);
    let plan = explain!(
        sc.parallelize(numbers, partitions = never())
            .map(move |n| n + name.len() + only_here)
            .take(never())
    );
    assert_eq!((plan.stages(), numbers.len(), name.len()), (1, 1, 4));
}

#[test]
fn only_a_shuffle_that_is_sure_to_be_needless_goes_uncounted() {
    let sc = context();
    let cached =
        rdd_runtime::pipeline!(sc.parallelize([(1, 1)]).reduce_by_key(i32::max).cache()).unwrap();
    let plans = [
        explain!(cached.coalesce(1).union(cached).glom().count()),
        explain!(cached.reduce_by_key(i32::max).count()),
        explain!(cached.reduce_by_key(i32::max).filter(|_| true).group_by_key().count()),
        explain!(cached.reduce_by_key(i32::max).map(|pair| pair).group_by_key().count()),
        explain!(
            cached.reduce_by_key(i32::max, partitions = 2).group_by_key(partitions = 3).count()
        ),
        explain!({
            let most = cached.reduce_by_key(i32::max, partitions = 2);
            most.join(cached.group_by_key(partitions = 2)).count()
        }),
    ];
    assert_eq!(plans.map(|plan| plan.shuffles()), [0, 1, 1, 2, 2, 2]);
}
