//! Runs each example as a user would: with no arguments, on their own files, and on bad ones.

use std::process::{Command, Output};

use expect_test::{expect, expect_file};

/// Runs an example in a new folder that holds `files`. `command` is its name and arguments.
fn output(command: &str, files: &[(&str, &str)]) -> Output {
    let dir = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(dir.path().join(name), text).unwrap());
    let mut words = command.split(' ');
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--manifest-path", env!("CARGO_MANIFEST_PATH")]);
    cargo.args(cfg!(feature = "cluster").then_some("--features=cluster"));
    cargo.args(cfg!(feature = "parquet").then_some("--features=parquet"));
    cargo.args(["--example", words.next().unwrap(), "--"]).args(words);
    cargo.current_dir(&dir).output().unwrap()
}

#[track_caller]
fn run(command: &str, files: &[(&str, &str)]) -> String {
    let Output { status, stdout, stderr } = output(command, files);
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn refuses(command: &str, files: &[(&str, &str)], causes: &[&str]) {
    let Output { status, stdout, stderr } = output(command, files);
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(status.code() == Some(1) && stdout.is_empty(), "{stderr}");
    causes.iter().for_each(|cause| assert!(stderr.contains(cause), "no {cause:?} in {stderr}"));
}

#[test]
fn word_count() {
    expect![[r#"
        125 words
                16 the
                 8 and
                 6 is
                 4 it
                 3 a
                 3 river
                 2 It
                 2 The
                 2 alone
                 2 mill
    "#]]
    .assert_eq(&run("word_count", &[]));

    let files = [("a.txt", "\u{FEFF}to be\tor\r\n\r\nnot  to"), ("b.txt", "be é\n"), ("c.txt", "")];
    let counts = run("word_count a.txt b.txt", &files);
    expect![[r#"
        7 words
                 2 be
                 2 to
                 1 not
                 1 or
                 1 é
    "#]]
    .assert_eq(&counts);
    assert_eq!([run("word_count .", &files), run("word_count *.txt", &files)], [&*counts; 2]);
    assert_eq!(run("word_count c.txt", &files), "0 words\n");
    refuses("word_count missing.txt", &[], &["missing.txt"]);
}

#[test]
fn sessions() {
    expect![[r#"
        7 visitors, 13 sessions
        on average 2.4 requests in 235 seconds, starting at:
                10 /
                 3 /guide
    "#]]
    .assert_eq(&run("sessions", &[]));

    // The first visitor pauses for exactly 30 minutes, across time zones, and then for a second more.
    let common = "::1 - ann [01/Jan/2026:01:30:00 +0100] \"GET /b HTTP/1.1\" 200 1\r\n\
                  ::1 - - [01/Jan/2026:01:00:01 +0000] \"GET /a?x=1 HTTP/2.0\" 200 1\r\n\r\n";
    let combined = "site.example:443 ::1 - - [01/Jan/2026:00:00:00 +0000] \"GET /a HTTP/1.1\" 200 1\n\
                    192.0.2.1 - - [01/Jan/2026:00:00:00 +0000] \"-\" 400 0 \"-\" \"a [b] \\\"c\"\n";
    expect![[r#"
        2 visitors, 3 sessions
        on average 1.3 requests in 600 seconds, starting at:
                 2 /a
                 1 -
    "#]]
    .assert_eq(&run("sessions .", &[("a.log", common), ("b.log", combined)]));
    assert_eq!(run("sessions a.log", &[("a.log", "")]), "0 visitors, 0 sessions\n");

    let bad = format!("{combined}a line of prose\n");
    refuses("sessions a.log", &[("a.log", &bad)], &["a.log", "line 3", "as in an access log"]);
    let bad = common.replace("01/Jan", "32/Jan");
    refuses("sessions a.log", &[("a.log", &bad)], &["line 1", "cannot read the time"]);
}

#[test]
fn page_rank() {
    expect![[r#"
        8 pages, 15 links
          0.260720 guide
          0.157053 download
          0.141394 home
          0.138005 reference
          0.124368 install
          0.075499 blog
          0.067524 release
          0.035437 faq
    "#]]
    .assert_eq(&run("page_rank", &[]));

    // With one link, a = 0.15 / 2 + 0.85 * b / 2 and a + b = 1, so a is 20 / 57.
    let ranks = format!("2 pages, 1 links\n{:>10.6} b\n{:>10.6} a\n", 37.0 / 57.0, 20.0 / 57.0);
    for (name, text) in [
        ("edges.txt", "# From\tTo\r\n\r\na\tb\r\na  b"),
        ("edges.txt", "source target\na b\n"),
        ("edges.csv", "from,to\na,b\n"),
        ("edges.CSV", "\u{FEFF}Weight;Target;Source\r\n1,5;\"b\";a\r\n"),
    ] {
        assert_eq!(run(&format!("page_rank {name}"), &[(name, text)]), ranks, "{text:?}");
    }
    assert_eq!(run("page_rank a.txt", &[("a.txt", "")]), "0 pages, 0 links\n");
    refuses("page_rank a.txt", &[("a.txt", "a b\nc\n")], &["a.txt", "line 2", "two names"]);
    refuses("page_rank a.txt", &[("a.txt", "a, b\n")], &["line 1", "two names"]);
    refuses("page_rank a.csv", &[("a.csv", "a,b\nb,c\n")], &["a.csv", "no header"]);
}

#[test]
fn k_means() {
    expect![[r#"
        60 points, squared error 132.077
                25 around [-0.235, 0.052]
                20 around [6.106, 0.915]
                15 around [3.036, 5.941]
    "#]]
    .assert_eq(&run("k_means", &[]));

    let points = "0,0,0\n1,0,0\n10,10,9\n10,10,11\n";
    let clusters = run("k_means -k 2 --header false a.csv", &[("a.csv", points)]);
    expect![[r#"
        4 points, squared error 2.500
                 2 around [0.500, 0.000, 0.000]
                 2 around [10.000, 10.000, 10.000]
    "#]]
    .assert_eq(&clusters);
    let exported = "\u{FEFF}x;y;z\r\n0;0;0\r\n1,0;0;0\r\n\r\n10;10;9,0\r\n10;10;11\r\n";
    assert_eq!(run("k_means a.csv -k 2", &[("a.csv", exported)]), clusters);

    refuses("k_means a.csv", &[("a.csv", points)], &["a.csv", "header = false"]);
    refuses("k_means a.csv", &[("a.csv", "x,kind\n1,rose\n")], &["line 2", "kind", "rose"]);
    refuses("k_means a.csv", &[("a.csv", "x,y\n1,inf\n")], &["line 2", "inf"]);
    refuses("k_means a.csv", &[("a.csv", "x\n1\n1\n2\n")], &["3 clusters of 2 different points"]);
    refuses("k_means .", &[("a.csv", "x\n1\n"), ("b.csv", "x,y\n1,2\n")], &["some have 2"]);
    refuses("k_means -k 0", &[], &["-k NUMBER"]);
}

#[test]
fn stations() {
    expect![[r#"
        readings  lowest    mean highest  station
               8     5.0     8.1    11.0  Harbour
               7    -5.9    -2.0     2.7  Hill Top
               8     0.5     4.1     8.0  Mill, Lower
               8    -2.8     1.6     7.3  Ödland
    "#]]
    .assert_eq(&run("stations", &[]));

    let bare = "b;1.5\na;-2.0\nb;4.5\n";
    let summary = run("stations --header false a.txt", &[("a.txt", bare)]);
    expect![[r#"
        readings  lowest    mean highest  station
               1    -2.0    -2.0    -2.0  a
               2     1.5     3.0     4.5  b
    "#]]
    .assert_eq(&summary);
    let exported = "March\r\nTemperature;Day;Station\r\n1,5;1;b\r\n-2;1;a\r\nNA;2;a\r\n4,5;2;b\r\n";
    assert_eq!(run("stations a.csv", &[("a.csv", exported)]), summary);

    refuses("stations a.txt", &[("a.txt", bare)], &["a.txt", "header = false"]);
    refuses("stations a.csv", &[("a.csv", "station,temp\na,1\n")], &["a.csv", "temperature"]);
    refuses("stations a.csv", &[("a.csv", "station,temperature\na,warm\n")], &["line 2", "warm"]);
}

#[test]
fn operator_tour() {
    expect_file!["operator_tour.txt"].assert_eq(&run("operator_tour", &[]));
    assert!(run("operator_tour a.txt", &[("a.txt", "x\ny\nz\n")]).contains(r#"["x", "y"]"#));
    refuses("operator_tour missing.txt", &[], &["missing.txt"]);
}

#[test]
fn tpch() {
    expect_file!["tpch.txt"].assert_eq(&run("tpch", &[]));

    let items = "L_ORDERKEY|L_QUANTITY|L_EXTENDEDPRICE|L_DISCOUNT|L_TAX|L_RETURNFLAG|L_LINESTATUS|L_SHIPDATE\n\
                 7|10|100|0.05|0|A|F|1994-06-01\n7|30|200|0.5|0.1|A|F|1995-06-01\n";
    let orders = "o_orderkey,o_custkey,o_orderdate,o_shippriority\n7,1,1994-05-01,0\n";
    let customers = "c_custkey;c_mktsegment\n1;BUILDING\n";
    let files = [("lineitem.csv", items), ("orders.csv", orders), ("customer.csv", customers)];
    let answers = run("tpch .", &files).split_whitespace().collect::<Vec<_>>().join(" ");
    for answer in
        ["A F 40 300.00 195.00 205.00 20.00 150.00", "7 100.0000 1994-05-01 0", "revenue 5.0000"]
    {
        assert!(answers.contains(answer), "no {answer:?} in {answers}");
    }
    refuses("tpch .", &files[..1], &["orders.csv"]);
    refuses("tpch missing", &[], &["missing", "neither a folder nor a scale"]);
}
