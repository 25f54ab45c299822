//! Runs the compiler's steps in order.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use crate::{check, emit, parse, plan};

#[derive(Clone, Copy)]
pub(crate) enum Goal {
    Run,
    Explain,
}

pub(crate) fn compile(input: TokenStream, goal: Goal) -> TokenStream {
    let mut input = input.into_iter();
    let is_path =
        |token: &TokenTree| !matches!(token, TokenTree::Punct(punct) if punct.as_char() == ';');
    let runtime: TokenStream = input.by_ref().take_while(is_path).collect();

    let mut errors = Vec::new();
    let block = parse::parse(input.collect(), &mut errors);
    let (graph, unused) = check::check(block, &mut errors);
    let plan = plan::plan(graph);
    let (job, description) = (emit::job(&plan), emit::description(&plan));

    // The compiler's own warning says it best, and `_name` silences it as usual.
    let warnings = unused.iter().map(|name| quote_spanned!(name.span()=> { let #name = (); }));
    let checked_only = emit::unreachable(quote!(let _ = #job;), Span::mixed_site());
    let body = match (errors.pop(), goal) {
        (None, Goal::Run) => quote!(#(#warnings)* #job),
        (None, Goal::Explain) => quote!(#(#warnings)* #checked_only #description),
        // What made sense is still expanded, so that an editor knows the closures' parameters.
        (Some(last), _) => {
            let (others, last) =
                (errors.iter().map(syn::Error::to_compile_error), last.to_compile_error());
            quote!(#(#others)* #checked_only (#last))
        }
    };
    quote!({
        use #runtime::__private as __rt;
        #body
    })
}
