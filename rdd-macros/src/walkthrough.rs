//! Keeps `docs/generated-code.md` true: its code is the word count example and its expansion.
//! After changing either, run `UPDATE_EXPECT=1 cargo test -p rdd-macros`, and reread the prose.

use std::fs;
use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::visit::Visit;

use crate::compile::{Goal, compile};

const FENCE: &str = "```rust,ignore\n";
/// The page shows the expansion in parts. Each part but the first starts at a line with one of these.
const CUTS: [&str; 4] = ["= 'stage_1", "= reduce_by_key_5.finish()", "let result =", "&const {"];

struct Pipeline(Option<syn::Macro>);

impl Visit<'_> for Pipeline {
    fn visit_macro(&mut self, call: &syn::Macro) {
        if call.path.is_ident("pipeline") {
            self.0 = Some(call.clone());
        }
    }
}

/// The lines that `cargo expand` prints, which uses the same formatter at the same depth.
fn expansion(block: &TokenStream) -> Vec<String> {
    let code = compile(quote!(::rdd_runtime; #block), Goal::Run);
    let main = syn::parse_quote!(fn main() { let (total, most_common) = #code?; });
    prettyplease::unparse(&main).lines().skip(1).map(str::to_owned).collect()
}

/// Takes the common indent off all lines.
fn dedented(lines: &[impl AsRef<str>]) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let least = lines.iter().map(|line| indent(line.as_ref())).min().unwrap_or(0);
    lines.iter().map(|line| format!("{}\n", &line.as_ref()[least..])).collect()
}

#[test]
fn the_page_shows_what_word_count_expands_to() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let example = fs::read_to_string(root.join("examples/word_count.rs")).unwrap();
    let mut pipeline = Pipeline(None);
    pipeline.visit_file(&syn::parse_file(&example).unwrap());
    let call = pipeline.0.expect("the example has a pipeline");

    let source: Vec<_> = example.lines().collect();
    let mut parts = vec![dedented(&source[call.span().start().line - 1..call.span().end().line])];
    let mut lines = expansion(&call.tokens);
    for cut in CUTS {
        let at = lines.iter().position(|line| line.contains(cut));
        let rest = lines.split_off(at.unwrap_or_else(|| panic!("no line has `{cut}`")));
        parts.push(dedented(&std::mem::replace(&mut lines, rest)));
    }

    let path = root.join("docs/generated-code.md");
    let page = fs::read_to_string(&path).unwrap();
    let (introduction, sections) = page.split_once(FENCE).unwrap();
    assert_eq!(sections.split(FENCE).count(), parts.len(), "the page has a block for each part");
    let sections = sections.split(FENCE).zip(parts).map(|(section, code)| {
        format!("{FENCE}{code}{}", &section[section.find("```").unwrap()..])
    });
    let true_page = introduction.to_owned() + &sections.collect::<String>();
    expect_test::expect_file![path].assert_eq(&true_page);
}
