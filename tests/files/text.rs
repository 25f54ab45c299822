//! `text_file` and `whole_text_files`.

use std::error::Error as _;

use rdd_runtime::pipeline;

use crate::common::contexts;
use crate::scratch::{Scratch, assert_fails, cases, context, gzip};

#[test]
fn every_split_offset_gives_each_line_once() {
    let (scratch, text) =
        (Scratch::new(), "\u{FEFF}a long first line\r\né\n\n\r日本\r\r\n\u{FEFF}last");
    let path = scratch.file("a.txt", text);
    for sc in contexts() {
        for count in 1..text.len() + 2 {
            let lines = pipeline!(sc.text_file(&path, partitions = count).collect()).unwrap();
            assert_eq!(lines, ["a long first line", "é", "", "", "日本", "", "\u{FEFF}last"]);
        }
    }
}

#[test]
fn random_text_reads_as_it_does_in_one_go() {
    let (sc, scratch) = (context(), Scratch::new());
    for seed in cases(200) {
        let mut rng = fastrand::Rng::with_seed(seed);
        // Some texts are longer than a block, and so are some of their lines.
        let longest = [2, 2, 70, 70, 9000, 200_000][seed as usize % 6];
        let text: String = (0..rng.usize(..40))
            .map(|_| match rng.choice(["\n", "\r", "\r\n", "é", "語", "x"]).unwrap() {
                "x" => "x".repeat(rng.usize(..longest)),
                other => other.to_owned(),
            })
            .collect();
        let (path, count) = (scratch.file("a.txt", &text), rng.usize(1..30));
        let plain = text.replace("\r\n", "\n").replace('\r', "\n");
        let lines = pipeline!(sc.text_file(&path, partitions = count).collect()).unwrap();
        assert!(lines.iter().eq(plain.lines()), "seed {seed}");

        if let Some(line) = plain.lines().position(|line| line.starts_with('語')) {
            let check = |line: &str| if line.starts_with('語') { Err("found") } else { Ok(()) };
            let taken = pipeline!(sc.text_file(&path, partitions = count).try_map(check).take(99));
            assert_fails(taken, &[&format!("a.txt, line {}:", line + 1)]);
        }
    }
}

#[test]
fn a_crlf_across_the_end_of_a_block_is_one_ending() {
    let (sc, scratch) = (context(), Scratch::new());
    for padding in 0..3 {
        let path = scratch.file("a.txt", "x".repeat(padding) + &"a\r\n".repeat(60_000));
        assert_eq!(pipeline!(sc.text_file(&path).count()).unwrap(), 60_000);
    }
}

#[test]
fn bad_utf8_names_the_file_the_line_and_the_fix() {
    let (sc, scratch) = (context(), Scratch::new());
    let path = scratch.file("old.txt", b"one\r\ntwo\r\ncaf\xE9 au lait\nfour\n");
    for count in 1..32 {
        let lines = pipeline!(sc.text_file(&path, partitions = count).count());
        assert_fails(lines, &["old.txt, line 3", "column 4", "\"caf\"", "UTF-8", "encoding ="]);
        let taken = pipeline!(sc.text_file(&path, partitions = count).take(2));
        assert_eq!(taken.unwrap(), ["one", "two"]);
        let lines =
            pipeline!(sc.text_file(&path, encoding = "windows-1252", partitions = count).collect());
        assert_eq!(lines.unwrap(), ["one", "two", "café au lait", "four"]);
    }
    assert_fails(pipeline!(sc.whole_text_files(&path).count()), &["old.txt, line 3", "UTF-8"]);
    assert_fails(
        pipeline!(sc.text_file(&path, encoding = "ebcdic").count()),
        &["`encoding`", "ebcdic"],
    );
}

#[test]
fn a_byte_order_mark_names_the_encoding() {
    let (sc, scratch) = (context(), Scratch::new());
    let wide: Vec<u8> = "\u{FEFF}Ċé\r\n日本".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for path in [scratch.file("a.txt", &wide), scratch.file("a.gz", gzip(&wide))] {
        assert_eq!(
            pipeline!(sc.text_file(&path, partitions = 5).collect()).unwrap(),
            ["Ċé", "日本"]
        );
    }
    let path = scratch.file("b.txt", &wide[..wide.len() - 1]);
    assert_fails(pipeline!(sc.text_file(&path).count()), &["b.txt, line 2", "UTF-16LE"]);
    let path = scratch.file("c.txt", b"\x93\xFA\x96\x7B\n\x93\n");
    assert_eq!(
        pipeline!(sc.text_file(&path, encoding = "shift_jis").first()).unwrap().unwrap(),
        "日本"
    );
    assert_fails(
        pipeline!(sc.text_file(&path, encoding = "shift_jis").count()),
        &["line 2", "Shift_JIS"],
    );
}

#[test]
fn a_failed_try_map_names_the_line_and_keeps_its_error() {
    let (sc, scratch) = (context(), Scratch::new());
    let path = scratch.file("n.txt", "1\n2\nthree\n4\n");
    let sum = pipeline!(sc.text_file(&path, partitions = 4).try_map(str::parse::<u32>).sum());
    assert!(sum.as_ref().unwrap_err().source().unwrap().is::<std::num::ParseIntError>());
    assert_fails(sum, &["n.txt, line 3", "\"three\"", "invalid digit"]);
}

#[test]
fn every_gzip_member_is_read_and_a_cut_one_is_an_error() {
    let (sc, scratch) = (context(), Scratch::new());
    let both = [gzip("a\nb"), gzip("c\nd\n")].concat();
    let path = scratch.file("two.GZ", &both);
    assert_eq!(pipeline!(sc.text_file(&path, partitions = 3).collect()).unwrap(), ["a", "bc", "d"]);
    for len in (0..both.len()).filter(|&len| len != gzip("a\nb").len()) {
        let path = scratch.file("cut.gz", &both[..len]);
        assert_fails(pipeline!(sc.text_file(&path).count()), &["cut.gz"]);
    }
}

#[test]
fn every_zstd_frame_is_read_and_a_damaged_one_is_an_error() {
    let (sc, scratch) = (context(), Scratch::new());
    let out = scratch.path("out");
    pipeline!(
        sc.parallelize(["abc"], partitions = 1).save_as_text_file(&out, compression = "zstd")
    )
    .unwrap();
    let mut frame = std::fs::read(out.join("part-00000.zst")).unwrap();
    let skippable = b"\x50\x2A\x4D\x18\x02\0\0\0hi";
    let path = scratch.file("two.zst", [&frame[..], skippable, &frame].concat());
    assert_eq!(pipeline!(sc.text_file(&path).collect()).unwrap(), ["abc", "abc"]);
    for len in 0..frame.len() {
        let path = scratch.file("cut.zst", &frame[..len]);
        assert_fails(pipeline!(sc.text_file(&path).count()), &["cut.zst"]);
    }
    *frame.last_mut().unwrap() ^= 1;
    let path = scratch.file("bad.zst", frame);
    assert_fails(pipeline!(sc.text_file(&path).count()), &["bad.zst", "checksum"]);
}

#[test]
fn take_decodes_only_a_prefix() {
    let (sc, scratch) = (context(), Scratch::new());
    // Decoding it all would reach the damage.
    let path =
        scratch.file("big.gz", [gzip("line\n".repeat(1 << 16)), b"damage".to_vec()].concat());
    assert_eq!(pipeline!(sc.text_file(&path).take(1)).unwrap(), ["line"]);
    assert_fails(pipeline!(sc.text_file(&path).count()), &["big.gz"]);
}

#[test]
fn a_line_past_the_limit_is_refused() {
    let (sc, scratch) = (context(), Scratch::new());
    for len in [10, 300_000] {
        let text = format!("a\n{}\r\nb", "x".repeat(len));
        for path in [scratch.file("long.txt", &text), scratch.file("long.gz", gzip(&text))] {
            for count in [1, 2, 7] {
                let read = |limit| {
                    pipeline!(
                        sc.text_file(&path, partitions = count, max_record_bytes = limit).count()
                    )
                };
                assert_eq!(read(len).unwrap(), 3);
                assert_fails(read(len - 1), &["line 2", "max_record_bytes"]);
                assert_fails(read(2), &["line 2", "max_record_bytes"]);
            }
            let whole = pipeline!(sc.whole_text_files(&path, max_record_bytes = len).count());
            assert_fails(whole, &["long.", "max_record_bytes"]);
        }
    }
}

#[test]
fn a_file_that_shrinks_is_an_error() {
    let (sc, scratch) = (context(), Scratch::new());
    let path = scratch.file("log.txt", "a line\n".repeat(10_000));
    let count =
        pipeline!(sc.text_file(&path).inspect(|_| drop(std::fs::File::create(&path))).count());
    assert_fails(count, &["log.txt", "shorter"]);
}

#[test]
fn whole_files_keep_their_line_endings() {
    let (sc, scratch) = (context(), Scratch::new());
    let files = [("a", "one\r\ntwo".into()), ("b", Vec::new()), ("c.gz", gzip("\u{FEFF}three\n"))];
    let paths = files.map(|(name, bytes)| scratch.file(name, bytes).display().to_string());
    for count in 1..5 {
        let files = pipeline!(sc.whole_text_files(scratch.path(""), partitions = count).collect());
        let expected = paths.iter().cloned().zip(["one\r\ntwo", "", "three\n"].map(String::from));
        assert_eq!(files.unwrap(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn the_default_count_follows_the_size() {
    let (sc, scratch) = (context(), Scratch::new());
    let (small, large) = (scratch.file("s", "a\n"), scratch.file("l", "a line\n".repeat(200_000)));
    assert_eq!(pipeline!(sc.text_file(&small).num_partitions()).unwrap(), 1);
    assert_eq!(pipeline!(sc.text_file(&large).num_partitions()).unwrap(), 2);
    assert_fails(pipeline!(sc.text_file(&small, partitions = 0).count()), &["`partitions`"]);
}
