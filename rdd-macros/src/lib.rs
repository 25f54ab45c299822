//! The compiler behind rdd's `pipeline!` and `explain!`. Use them through `rdd-runtime`.
//!
//! Tokens are [parsed](parse) into chains and [checked](check) into a graph. The graph is
//! [planned](plan) into stages, which are [emitted](emit) as loops and runtime calls. All four read
//! one table of [operators].
#![allow(rustdoc::private_intra_doc_links, reason = "this page is for those who work on the macro")]

mod check;
mod compile;
mod emit;
mod graph;
mod operators;
mod parse;
mod plan;
mod suggest;
#[cfg(test)]
mod walkthrough;

use proc_macro::TokenStream;

/// Takes the runtime's path, a semicolon, and a pipeline.
#[proc_macro]
pub fn pipeline(input: TokenStream) -> TokenStream {
    compile::compile(input.into(), compile::Goal::Run).into()
}

/// Takes the runtime's path, a semicolon, and a pipeline.
#[proc_macro]
pub fn explain(input: TokenStream) -> TokenStream {
    compile::compile(input.into(), compile::Goal::Explain).into()
}
