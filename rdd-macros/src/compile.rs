//! Runs the compiler's steps in order.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use crate::check::{self, Checked};
use crate::parse::{self, Stray};
use crate::{emit, plan};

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
    let Checked { graph, unused, strays } = check::check(block, &mut errors);
    let plan = plan::plan(graph);
    let (job, description) = (emit::job(&plan), emit::description(&plan));

    // The compiler's own warning says it best, and `_name` silences it as usual.
    let warnings = unused.iter().map(|name| quote_spanned!(name.span()=> { let #name = (); }));
    // Its variables count as used, but a branch that never comes back moves none of them.
    let checked_only = quote!(if false { let _ = #job; __rt::never(); });
    let body = match (errors.pop(), goal) {
        (None, Goal::Run) => quote!(#(#warnings)* #job),
        (None, Goal::Explain) => quote!(#(#warnings)* #checked_only #description),
        // What made sense is still expanded, so that an editor knows the closures' parameters.
        (Some(last), _) => {
            let (others, last) =
                (errors.iter().map(syn::Error::to_compile_error), last.to_compile_error());
            // The compiler says nothing more about a variable whose value is an error.
            let failed = quote_spanned!(Span::mixed_site()=> failed);
            let strays = strays.iter().map(|stray| match stray {
                Stray::Variables(pattern) => quote!(let #pattern = #failed;),
                Stray::Item(item) => quote!(#item),
            });
            quote!(#(#others)* let #failed = #last; #(#strays)* #checked_only #failed)
        }
    };
    quote!({
        use #runtime::__private as __rt;
        #body
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expansion(code: &str) -> String {
        compile(format!("rdd; {code}").parse().unwrap(), Goal::Run).to_string()
    }

    /// An editor infers a closure's parameters from the expansion.
    #[test]
    fn a_half_typed_chain_is_one_error_and_still_expands() {
        for code in [
            "sc.range(r).map(|x| x.typed)",
            "sc.range(r).map(|x| x.typed).",
            "sc.range(r).map(|x| x.typed.).count()",
            "sc.range(r).map(|x| x.typed).fil",
            "sc.range(r).map(|x| x.typed).filter()",
            "let a = sc.range(r).map(|x| x.typed);",
            "let a = sc.range(r).map(|x| x.typed); a.cou",
            "a.join(sc.range(r).map(|x| x.typed))",
        ] {
            let expansion = expansion(code);
            syn::parse_str::<syn::Expr>(&expansion).expect("an expansion is an expression");
            assert_eq!(expansion.matches("compile_error").count(), 1, "{code}");
            assert!(expansion.contains("__rt :: apply (item , | x | x . typed)"), "{code}");
        }
    }

    #[test]
    fn no_prefix_of_a_pipeline_makes_the_macro_panic() {
        let code =
            "let a = sc . range (r) . map (f) ; let b = a ; b . zip (a) . sum :: < u8 > () ?";
        let words: Vec<&str> = code.split(' ').collect();
        for len in 0..=words.len() {
            let is_whole = len + 1 == words.len();
            assert_eq!(expansion(&words[..len].join(" ")).contains("compile_error"), !is_whole);
        }
    }

    #[test]
    fn the_expansion_grows_linearly() {
        let steps = [".map(|x| x)", ".flat_map(|x| x)", ".distinct()", ".join(a)"];
        for step in steps {
            let size = |steps| expansion(&format!("a{}.count()", step.repeat(steps))).len();
            let (short, long) = (size(40), size(120));
            assert!(long < 4 * short, "{step}: {short} bytes for 40, {long} for 120");
        }
    }
}
