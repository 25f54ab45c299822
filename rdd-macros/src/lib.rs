//! The compiler behind `pipeline!` and `explain!`.
/// x
#[proc_macro] pub fn pipeline(i: proc_macro::TokenStream) -> proc_macro::TokenStream { i }
/// x
#[proc_macro] pub fn explain(i: proc_macro::TokenStream) -> proc_macro::TokenStream { i }
