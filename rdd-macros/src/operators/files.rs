//! The operators that read and write files.

use super::Parameter::Value;
use super::{Kind, Operator};

const fn reading(name: &'static str, options: &'static [&'static str]) -> Operator {
    let open = "rt::#operator(job, &#path, rt::ReadOptions::default() #options)";
    Operator::new(name, Kind::Source(open)).takes(&[Value("path")]).options(options)
}

pub(super) const FILES: &[Operator] =
    &[reading("text_file", &["partitions", "encoding", "max_record_bytes"])];
