//! `json_lines`.

use rdd_runtime::pipeline;
use serde::{Deserialize, Serialize};

use crate::scratch::{Scratch, assert_fails, context};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Event {
    id: u32,
    tags: Vec<String>,
}

#[test]
fn records_survive_every_offset() {
    let (sc, scratch) = (context(), Scratch::new());
    let text =
        "\u{FEFF}{\"id\":1,\"tags\":[\"é\\n\"]}\r\n\r\n  \n{\"more\":0, \"tags\":[], \"id\":2}";
    let path = scratch.file("a.jsonl", text);
    let events = [Event { id: 1, tags: vec!["é\n".to_owned()] }, Event { id: 2, tags: Vec::new() }];
    for count in 1..text.len() + 2 {
        assert_eq!(
            pipeline!(sc.json_lines::<Event>(&path, partitions = count).collect()).unwrap(),
            events
        );
    }
}

#[test]
fn a_bad_record_names_its_place_and_its_value() {
    let (sc, scratch) = (context(), Scratch::new());
    let path = scratch.file("a.jsonl", "{\"id\":1,\"tags\":[]}\n\n{\"id\":\"x\",\"tags\":[]}\n");
    let events = pipeline!(sc.json_lines::<Event>(&path, partitions = 3).count());
    assert_fails(events, &["a.jsonl, line 3", "column 9", "string \"x\"", "u32"]);
    assert_eq!(pipeline!(sc.json_lines::<Event>(&path).take(1)).unwrap().len(), 1);
    for text in ["[\n  {\"id\":1}\n]", "[{\"id\":1,\"tags\":[]}]"] {
        let events = pipeline!(sc.json_lines::<Event>(scratch.file("a.json", text)).count());
        assert_fails(events, &["line 1", "one JSON document"]);
    }
}

#[test]
fn what_other_programs_call_json_names_its_cause() {
    let (sc, scratch) = (context(), Scratch::new());
    let cases = [
        ("{\"id\": NaN}", "no NaN or Infinity"),
        ("{\"é\": -Infinity}", "no NaN or Infinity"),
        ("{\"id\": null}", "`Option`"),
        ("    \"id\": 1,", "one JSON document"),
        ("  },", "one JSON document"),
        ("{\"id\":1,\"tags\":[]},", "one JSON document"),
    ];
    for (line, cause) in cases {
        let path = scratch.file("a.jsonl", line);
        assert_fails(pipeline!(sc.json_lines::<Event>(path).count()), &["line 1", cause]);
    }
}
