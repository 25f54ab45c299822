//! Parquet as other programs write it. `foreign/make.py` makes the files.

use rdd_runtime::{Data, Error, pipeline};
use serde::{Deserialize, Serialize};

use crate::scratch::{assert_fails, context};

fn read<T: Data>(name: &str) -> Result<Vec<T>, Error> {
    let path = format!("{}/tests/files/foreign/{name}.parquet", env!("CARGO_MANIFEST_DIR"));
    let sc = context();
    pipeline!(sc.parquet::<T>(path).collect())
}

#[test]
fn an_empty_page_does_not_end_its_column() {
    let lists: Vec<Vec<u8>> = (0..12).map(|n| (0..n % 5).collect()).collect();
    assert_eq!(read::<Vec<u8>>("empty_pages").unwrap(), lists);
}

#[test]
fn decimals_dates_and_times_read_as_text_or_as_numbers() {
    let texts =
        ["-12.00", "2024-05-31", "01:02:03.500", "1969-12-31T23:59:59.500", "2024-05-31T12:00:00Z"];
    assert_eq!(read::<[String; 5]>("moments").unwrap(), [texts]);
    let numbers = [-12, 19_874, 3_723_500, -500_000_000, 1_717_156_800_000];
    assert_eq!(read::<[i64; 5]>("moments").unwrap(), [numbers]);
}

#[test]
fn a_float_of_16_bits_is_a_number() {
    let halves = read::<f32>("halves").unwrap();
    assert_eq!(halves[..5], [1.5, -2.0, 65_504.0, 1.0 / 16_777_216.0, f32::NEG_INFINITY]);
    assert!(halves[5].is_nan());
    assert_fails(read::<String>("halves"), &["1.5", "expected a string"]);
}

#[test]
fn an_interval_is_no_text() {
    assert_fails(read::<String>("interval"), &["row 1", "12 bytes"]);
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Raw {
        span: [u8; 12],
    }
    assert_eq!(
        read::<Raw>("interval").unwrap(),
        [Raw { span: [0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0] }]
    );
}
