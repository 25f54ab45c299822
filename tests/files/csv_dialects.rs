//! CSV as people and their programs save it.

use std::collections::BTreeMap;

use rdd_runtime::{Data, Error, pipeline};
use serde::{Deserialize, Serialize};

use crate::scratch::{Scratch, assert_fails, context};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Sale {
    item_id: u32,
    name: String,
    price: Option<f64>,
}

fn sales() -> Vec<Sale> {
    let sale = |item_id, name: &str, price| Sale { item_id, name: name.to_owned(), price };
    vec![sale(1, "Tea, green", Some(2.5)), sale(20, "NA", None)]
}

/// Reads `text` whole, and cut at every byte, which must give the same.
fn read<T: Data + PartialEq + std::fmt::Debug>(text: impl AsRef<[u8]>) -> Result<Vec<T>, Error> {
    let (sc, scratch) = (context(), Scratch::new());
    let path = scratch.file("a.csv", &text);
    let [whole, cut] = [1, text.as_ref().len() + 1]
        .map(|count| pipeline!(sc.csv::<T>(&path, partitions = count).collect()));
    assert_eq!(whole.as_ref().ok(), cut.as_ref().ok());
    whole
}

#[test]
fn ordinary_variants_read_the_same() {
    let variants = [
        "item_id,name,price\n1,\"Tea, green\",2.5\n20,NA,\n",
        "\u{FEFF}item_id;name;price\r\n1;Tea, green;2,5\r\n20;NA;NA",
        "item_id\tname\tprice\r1\tTea, green\t2.5\r20\tNA\tNULL\r",
        "PRICE|extra|Name |Item ID\n 2.50 |x|Tea, green| 1\n n/a ||NA|20.0\n",
        "Sales, 2024\nname,export\n\n,,\nitem_id,name,price\n,,\n1,\"Tea, green\",25e-1\n  \n20,NA, \n,,\n\n",
        "sep=;\nitem_id;name;price\n1;Tea, green;2.5\n20;NA;\n",
        "\"item_id\",\"name\",\"price\"\n\"1\",\"Tea, green\",\"2.5\"\n\"20\",\"NA\",\"\"\n",
        "item_id, name, price\n1, \"Tea, green\", 2.5\n20, NA, \n",
        "item_id,name,price,\n1,\"Tea, green\",2.5,\n20,NA,,\n",
        "item_id,name,price\n1,\"Tea, green\",2.5,\n20,NA,,\n",
        "item_id,name,price,\n1,\"Tea, green\",2.5\n20,NA,\n",
        "ItemID,Name,Price ($)\n1,\"Tea, green\",2.5\n20,NA,\n",
        ",item_id,name,price\n0,1,\"Tea, green\",2.5\n1,20,NA,\\N\n",
    ];
    for text in variants {
        assert_eq!(read::<Sale>(text).unwrap(), sales(), "{text:?}");
    }
    let wide = format!("\u{FEFF}{}", variants[2]);
    assert_eq!(
        read::<Sale>(wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap(),
        sales()
    );
    assert_eq!(read::<Sale>("").unwrap(), []);
    assert_eq!(read::<Sale>("item_id,name,price").unwrap(), []);
}

#[test]
fn each_file_has_its_own_dialect() {
    let (sc, scratch) = (context(), Scratch::new());
    scratch.file("a.csv", b"Caf\xE9 \xE9t\xE9\nitem_id,name,price\n1,\"Tea, green\",2.5\n");
    scratch.file("b.csv", "Name;ITEM_ID\nNA;20\n");
    for count in [1, 2, 70] {
        let all = pipeline!(
            sc.csv::<Sale>(scratch.path(""), encoding = "latin1", partitions = count).collect()
        );
        assert_eq!(all.unwrap(), sales());
    }
    assert_fails(
        pipeline!(sc.csv::<Sale>(scratch.path("")).count()),
        &["a.csv, line 1", "encoding ="],
    );
}

#[test]
fn what_cannot_be_read_names_its_cause() {
    let cases: [(&str, &[&str]); 9] = [
        ("item_id,price\n1,2\n", &["no column `name`", "[\"item_id\", \"price\"]"]),
        ("1,Tea,2.5\n", &["no header", "header = false"]),
        ("item_id,name,name\n1,a,b\n", &["columns 2 and 3"]),
        ("item_id,name\nNA,a\n", &["line 2", "`item_id`", "`Option`"]),
        ("item_id,name\n1.5,a\n", &["\"1.5\"", "whole number"]),
        ("item_id,name,price\n1,a,2 EUR\n", &["column 3 (`price`)", "\"2 EUR\"", "not a number"]),
        ("item_id,name,price\n1,a,1e999\n", &["fits `f64`"]),
        ("item_id,name,price\n1,a,2\n2,Tea, green,\n", &["line 3", "row has 4"]),
        ("1,a,2\nitem_id,name,price\n2,b,3\n", &["line 1", "above the header"]),
    ];
    for (text, parts) in cases {
        assert_fails(read::<Sale>(text), parts);
    }
}

#[test]
fn a_doubtful_mark_is_never_guessed() {
    let prices = |text: &str| {
        read::<(String, f64)>(text)
            .map(|rows| rows.into_iter().map(|row| row.1).collect::<Vec<_>>())
    };
    assert_eq!(prices("a;b\nx;1,234\ny;0,5\n").unwrap(), [1.234, 0.5]);
    assert_eq!(prices("a;b\nx;1.234\ny;0.5\n").unwrap(), [1.234, 0.5]);
    assert_eq!(prices("a,b\nx,1.234\ny,−2\n").unwrap(), [1.234, -2.0]);
    let doubtful = [
        "a;b\nx;1.234\ny;0,5",
        "a;b\nx;1,234\ny;0.5",
        "a;b\n1,5;1,234",
        "a,b\nx,\"1,234\"",
        "a\tb\nx\t1,5",
    ];
    for text in doubtful {
        assert_fails(prices(text), &["line 2", "decimal = b"]);
    }
    assert_fails(read::<(u32, f64)>("a;b\n1.000;2,5\n"), &["\"1.000\"", "decimal = b"]);

    let (sc, scratch) = (context(), Scratch::new());
    let path = scratch.file("a.csv", "a;b\n1.000;-1.234,5\n12 345;1,234\n");
    let rows = pipeline!(sc.csv::<(u32, f64)>(&path, decimal = b',').collect());
    assert_eq!(rows.unwrap(), [(1000, -1234.5), (12345, 1.234)]);
    let path = scratch.file("a.csv", "a;b\n1;1.5\n");
    assert_fails(
        pipeline!(sc.csv::<(u32, f64)>(&path, decimal = b',').count()),
        &["\"1.5\"", "`decimal`"],
    );
}

#[test]
fn a_doubtful_header_or_delimiter_names_its_option() {
    assert_fails(read::<(u32, String)>("1,a\n2,b\n"), &["line 1", "header = false"]);
    assert_fails(read::<(String, String)>("a,b;c\nd,e;f\n"), &["delimiter = b"]);
    let (sc, scratch) = (context(), Scratch::new());
    let path = scratch.file("a.csv", "2023|2024|\n1|2|\n");
    assert_eq!(pipeline!(sc.csv::<(u32, u32)>(&path, header = true).collect()).unwrap(), [(1, 2)]);
    assert_eq!(pipeline!(sc.csv::<(u32, u32)>(&path, header = false).count()).unwrap(), 2);
    let path = scratch.file("a.csv", "1;Tea, green;2,5\n20;NA;\n");
    assert_eq!(pipeline!(sc.csv::<Sale>(&path, header = false).collect()).unwrap(), sales());
    assert_fails(pipeline!(sc.csv::<Sale>(&path, delimiter = b'"').count()), &["`delimiter`"]);
}

#[test]
fn only_a_type_that_cannot_read_na_takes_it_as_missing() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Region {
        #[serde(rename = "NA")]
        NorthAmerica,
    }
    type Row = (Option<String>, Option<Region>, Option<std::net::IpAddr>, Option<bool>);
    let rows = read::<Row>("a,b,c,d\nNA,NA,NA,NA\n x ,NULL,, TRUE\n").unwrap();
    let first = (Some("NA".to_owned()), Some(Region::NorthAmerica), None, None);
    assert_eq!(rows, [first, (Some(" x ".to_owned()), None, None, Some(true))]);
}

#[test]
fn serde_attributes_mean_what_they_say() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Strict {
        #[serde(alias = "nr")]
        id: u8,
        #[serde(default)]
        count: u8,
    }
    assert_eq!(read::<Strict>("NR\n7\n").unwrap(), [Strict { id: 7, count: 0 }]);
    assert_fails(read::<Strict>("id,count,more\n7,1,2\n"), &["no column `more`"]);
    assert_fails(read::<Strict>("id,nr,count\n7,1,2\n"), &["two columns"]);

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Open {
        id: u8,
        #[serde(flatten)]
        rest: BTreeMap<String, serde_json::Value>,
    }
    let rest = serde_json::from_str(r#"{"zip": "01234", "n": -2.5, "gap": null}"#).unwrap();
    assert_eq!(
        read::<Open>("Title\nzip;id;n;gap\n01234;7;-2.5;\n").unwrap(),
        [Open { id: 7, rest }]
    );
}

#[test]
fn a_word_that_is_missing_in_one_spelling_may_be_a_value_in_another() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Element {
        Na,
    }
    let rows = read::<(u8, Option<Element>)>("n,element\n1,Na\n2,NA\n3,Na\n").unwrap();
    assert_eq!(rows, [(1, Some(Element::Na)), (2, None), (3, Some(Element::Na))]);
}

#[test]
fn values_that_can_be_read_in_only_one_way_need_no_option() {
    let rows = [(true, 2.5), (false, 68_148.25)];
    assert_eq!(read::<(bool, f64)>("paid,sum\nt,2.5\nf,\"68,148.25\"\n").unwrap(), rows);
    assert_eq!(read::<(bool, f64)>("paid;sum\nY;2,5\nN;68.148,25\n").unwrap(), rows);
    assert_fails(read::<(bool, f64)>("paid,sum\nt,1.234\nf,\"68.148,25\"\n"), &["`decimal"]);
}

#[test]
fn a_field_that_only_a_folder_name_has_is_an_error() {
    let (sc, scratch) = (context(), Scratch::new());
    let without = scratch.file("price=2.5/a.csv", "item_id,name\n1,Tea\n");
    assert_fails(pipeline!(sc.csv::<Sale>(without).count()), &["`price=2.5`"]);
    let with = scratch.file("price=2.5/b.csv", "item_id,name,price\n1,Tea,2.5\n");
    assert_eq!(pipeline!(sc.csv::<Sale>(with).count()).unwrap(), 1);
}
