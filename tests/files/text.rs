//! `text_file`.

use rdd_runtime::pipeline;

use crate::common::contexts;

#[test]
fn every_split_offset_gives_each_line_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.txt");
    let text = "\u{FEFF}a long first line\r\né\n\n\r日本\r\r\nlast";
    std::fs::write(&path, text).unwrap();
    for sc in contexts() {
        for count in 1..text.len() + 2 {
            let lines = pipeline!(sc.text_file(&path, partitions = count).collect()).unwrap();
            assert_eq!(lines, ["a long first line", "é", "", "", "日本", "", "last"]);
        }
    }
}
