//! Sources and saves in a folder that the hosts share.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rdd_runtime::pipeline;
use serde::{Deserialize, Serialize};

use crate::launch::{Launch, assert_contains};

#[derive(Clone, Serialize, Deserialize)]
struct Row {
    id: u32,
    note: String,
}

/// Every file below `folder`, by path.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => [(path.clone(), fs::read(path).unwrap())].into(),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

/// Notes span lines, and every thousandth id is no number.
fn write_rows(path: &Path) {
    let row = |n| format!("{}{n},\"a {}\nb\"\n", if n % 1000 == 999 { "x" } else { "" }, n % 37);
    fs::write(path, "id,note\n".to_owned() + &(0..9000).map(row).collect::<String>()).unwrap();
}

#[test]
fn every_format_gives_the_files_that_one_machine_gives() {
    let launch = Launch::new(|sc, folder| {
        let (input, out) = (folder.join("rows.csv"), |name| folder.join("out").join(name));
        let rows =
            pipeline!(sc.csv::<Row>(&input, partitions = 7, rejects = out("rejects")).cache())?;
        pipeline!(rows.coalesce(2).save_as_csv(out("csv")))?;
        pipeline!(rows.filter(|row| row.id > 8000).save_as_csv(out("mostly empty")))?;
        pipeline!(rows.repartition(4).save_as_json_lines(out("json"), compression = "gzip"))?;
        for _ in 0..2 {
            pipeline!(
                sc.text_file(&input, partitions = 5)
                    .map(|line| (line.len(), 1))
                    .reduce_by_key(|a, b| a + b)
                    .save_as_text_file(out("text"), overwrite = true)
            )?;
        }
        Ok([
            pipeline!(sc.csv::<Row>(out("csv")).count())?,
            pipeline!(sc.json_lines::<Row>(out("json")).count())?,
            pipeline!(sc.whole_text_files(out("text")).count())?,
        ])
    });
    write_rows(&launch.folder().join("rows.csv"));
    let out = launch.folder().join("out");
    fs::create_dir(&out).unwrap();

    assert_eq!(launch.outcome_alone(), "[8991, 8991, 5]");
    let alone = contents(&out);
    fs::remove_dir_all(&out).and_then(|()| fs::create_dir(&out)).unwrap();
    assert_eq!(launch.outcome(&[]), "[8991, 8991, 5]");
    assert!(contents(&out) == alone);
}

#[test]
fn a_bad_record_is_everyones_error_and_nothing_is_saved() {
    let launch = Launch::new(|sc, folder| {
        pipeline!(
            sc.json_lines::<u32>(folder.join("in"), partitions = 3)
                .save_as_text_file(folder.join("out"))
        )
    });
    fs::write(launch.folder().join("in"), "1\n".repeat(999) + "oops\n").unwrap();
    assert_contains(&launch.outcome(&[]), "1000");
    assert_eq!(launch.outcome(&[]), launch.outcome_alone());
    assert_eq!(fs::read_dir(launch.folder()).unwrap().count(), 1);
}

#[test]
fn a_save_to_a_folder_that_is_not_shared_is_refused() {
    let launch = Launch::new(|sc, folder| {
        let own = folder.join(sc.rank().to_string());
        fs::create_dir(&own).and_then(|()| std::env::set_current_dir(&own)).unwrap();
        pipeline!(sc.range(0..9, partitions = 3).save_as_text_file("out"))
    });
    assert_contains(&launch.outcome(&[]), "not in a folder that all hosts share");
    assert!(contents(launch.folder()).is_empty());
}
