//! Which files a path stands for.

use rdd_runtime::pipeline;

use crate::scratch::{Scratch, assert_fails, context};

fn tree() -> Scratch {
    let scratch = Scratch::new();
    for name in ["b.txt", "a.txt", "c.log", "_SUCCESS", ".hidden.txt", "d/e.txt", "_tmp/f.txt"] {
        scratch.file(&format!("in/{name}"), name);
    }
    scratch
}

#[test]
fn folders_and_globs_are_read_in_order_without_hidden_names() {
    let (sc, scratch) = (context(), tree());
    let read =
        |path| pipeline!(sc.text_file(scratch.path(path), partitions = 3).collect()).unwrap();
    for all in ["in", "in/*", "in/**/*", "i?"] {
        assert_eq!(read(all), ["a.txt", "b.txt", "c.log", "d/e.txt"], "{all}");
    }
    assert_eq!(read("in/*.txt"), ["a.txt", "b.txt"]);
    assert_eq!(read("in/_SUCCESS"), ["_SUCCESS"]);
    assert_eq!(read("in/_t*/*"), ["_tmp/f.txt"]);
}

#[test]
fn a_list_is_read_in_path_order() {
    let (sc, scratch) = (context(), tree());
    let list = ["in/d", "in/*.log", "in/a.txt"].map(|path| scratch.path(path));
    let names: Vec<String> = list.iter().map(|path| path.display().to_string()).collect();
    let both =
        pipeline!((sc.text_file(&list[..]).collect(), sc.text_file(names).collect())).unwrap();
    assert_eq!(both.0, ["a.txt", "c.log", "d/e.txt"]);
    assert_eq!(both.0, both.1);
}

#[test]
fn an_existing_path_is_no_glob() {
    let (sc, scratch) = (context(), Scratch::new());
    scratch.file("a1", "matched");
    scratch.file("copy [2]/a.txt", "within");
    let path = scratch.file("a[1]", "itself");
    assert_eq!(pipeline!(sc.text_file(path).collect()).unwrap(), ["itself"]);
    assert_eq!(
        pipeline!(sc.text_file(scratch.path("copy [2]/*.txt")).collect()).unwrap(),
        ["within"]
    );
}

#[test]
fn a_path_that_matches_nothing_is_an_error() {
    let (sc, scratch) = (context(), tree());
    std::fs::create_dir(scratch.path("empty")).unwrap();
    for path in ["missing.txt", "in/*.csv", "empty", "in/[a"] {
        let list = [scratch.path("in"), scratch.path(path)];
        assert_fails(pipeline!(sc.text_file(list).count()), &[path]);
    }
    assert_fails(pipeline!(sc.text_file(Vec::<String>::new()).count()), &["empty"]);
}

#[cfg(unix)]
#[test]
fn a_link_that_loops_is_an_error() {
    let (sc, scratch) = (context(), tree());
    std::os::unix::fs::symlink(scratch.path("in"), scratch.path("in/d/up")).unwrap();
    assert_fails(pipeline!(sc.text_file(scratch.path("in")).count()), &["up", "links to"]);
}

#[cfg(unix)]
#[test]
fn a_pipe_is_read_to_its_end() {
    use std::io::Write;
    let (sc, (reader, mut writer)) = (context(), std::io::pipe().unwrap());
    writer.write_all(b"n;m\n1;2\n3;4").unwrap();
    drop(writer);
    let path = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&reader));
    assert_eq!(
        pipeline!(sc.csv::<(u8, u8)>(path, partitions = 3).collect()).unwrap(),
        [(1, 2), (3, 4)]
    );
}
