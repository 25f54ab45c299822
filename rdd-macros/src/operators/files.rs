//! The operators that read and write files.

use super::Parameter::Value;
use super::Trait::{Borrows, Observes, Whole};
use super::actions::action;
use super::{Kind, Operator, TypeArgument};

const OF_TEXT: &[&str] = &["partitions", "encoding", "rejects", "max_record_bytes"];
const OF_CSV: &[&str] =
    &["partitions", "delimiter", "header", "decimal", "encoding", "rejects", "max_record_bytes"];

const fn text(name: &'static str) -> Operator {
    let open = "rt::#operator(job, &#path, rt::ReadOptions::default() #options)";
    Operator::new(name, Kind::Source(open)).takes(&[Value("path")]).options(OF_TEXT)
}

const fn records(name: &'static str) -> Operator {
    let open = "rt::#operator::<#type>(job, &#path, rt::ReadOptions::default() #options)";
    Operator { kind: Kind::Source(open), ..text(name) }.typed(TypeArgument::Required)
}

const RECORD: &str = "#out.push(&item)?;";

const fn save(name: &'static str, writer: &'static str, push: &'static str) -> Operator {
    action(name, writer, push, "#slot.save(job, &#input, &#own)")
        .takes(&[Value("path")])
        .options(&["overwrite", "compression"])
        .setup("let #own = rt::SaveOptions::default() #options.for_text(job, &#path)?;")
        .is(&[Observes, Whole, Borrows])
}

pub(super) const FILES: &[Operator] = &[
    text("text_file"),
    text("whole_text_files"),
    records("csv").options(OF_CSV),
    records("json_lines"),
    records("parquet").options(&["partitions", "rejects"]),
    save("save_as_text_file", "rt::TextPart", "#out.push(rt::shaped(&item, #walk))?;"),
    save("save_as_json_lines", "rt::JsonPart", RECORD),
    save("save_as_csv", "rt::CsvPart", RECORD).options(&[
        "overwrite",
        "compression",
        "delimiter",
        "header",
        "escape_formulas",
    ]),
    save("save_as_parquet", "rt::ParquetPart<_>", "#out.push(rt::shaped(&item, #walk))?;")
        .setup("let #own = rt::SaveOptions::default() #options.for_parquet(job, &#path)?;"),
];

/// The feature that an operator needs, if that is off.
pub(crate) fn missing_feature(name: &str) -> Option<&'static str> {
    (matches!(name, "parquet" | "save_as_parquet") && !cfg!(feature = "parquet"))
        .then_some("parquet")
}
