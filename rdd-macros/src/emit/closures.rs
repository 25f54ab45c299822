//! Puts the user's functions into a loop, with the meaning they have in plain Rust.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ExprClosure;

use super::Emitter;
use super::template::{plain, unreachable};
use crate::graph::{Argument, Node, NodeId};
use crate::operators::{Parameter, Trait};
use crate::parse::words;
use crate::plan::Visit;

/// The function that a node's loop calls, and the expressions that it calls it with.
fn in_loop(node: &Node) -> Option<(&Argument, Vec<TokenStream>)> {
    let inputs = node.operator.parameters.iter().find_map(|parameter| match parameter {
        Parameter::InLoop(inputs) => {
            Some(inputs.iter().map(|input| plain(input, node.written.span)))
        }
        _ => None,
    })?;
    Some((node.argument("f")?, inputs.collect()))
}

fn moving_closure(node: &Node) -> Option<ExprClosure> {
    match in_loop(node)?.0 {
        Argument::Closure(closure) if closure.capture.is_some() => {
            Some(ExprClosure { capture: None, ..(**closure).clone() })
        }
        _ => None,
    }
}

/// Whether the loop binds the closure's parameter, so that its result may borrow from it.
fn lends(node: &Node, closure: &ExprClosure) -> bool {
    node.operator.has(Trait::Expands) && closure.lifetimes.is_none()
}

impl Emitter<'_> {
    /// The tokens for `#f`, `#bind` and `#expanded`.
    pub(super) fn function(&self, visit: &Visit) -> (TokenStream, TokenStream, TokenStream) {
        let (node, span) = (self.node(visit.node), self.node(visit.node).written.span);
        let Some((function, inputs)) = in_loop(node) else { return Default::default() };
        let (function, note) = match moving_closure(node) {
            Some(closure) => {
                let witness = self.variable(visit.node, "_parameters");
                let note = unreachable(quote_spanned!(span=> #witness.is((#(#inputs,)*));), span);
                (&Argument::Closure(Box::new(closure)), Some(note))
            }
            None => (function, None),
        };
        let noted =
            if note.is_some() { quote!({ #note #function }) } else { function.to_token_stream() };
        let (input, name) = (&inputs[0], &node.written.name);
        let tries = node.operator.has(Trait::Tries);
        let closure = match function {
            Argument::Closure(closure) if lends(node, closure) => closure,
            _ if tries => {
                return (
                    noted.clone(),
                    quote!(),
                    quote_spanned!(span=> __rt::attempt(#name, #input, #noted)),
                );
            }
            _ => {
                return (
                    noted.clone(),
                    quote!(),
                    quote_spanned!(span=> __rt::apply(#input, #noted)),
                );
            }
        };
        let (pattern, output, body) = (&closure.inputs[0], &closure.output, &closure.body);
        let call = match tries {
            true => quote_spanned!(span=> __rt::try_expand(#name, || #output #body)),
            false => quote_spanned!(span=> __rt::expand(|| #output #body)),
        };
        if words(pattern.to_token_stream()).is_disjoint(&self.captured_after(visit)) {
            return (noted, quote_spanned!(span=> #note let #pattern = #input;), call);
        }
        // The parameter would hide a variable that a later closure captures. A macro's own names
        // hide nothing outside it.
        let scoped = Ident::new(&format!("__scoped_{}", visit.node), span);
        let bind = quote_spanned! {span=>
            #note
            macro_rules! #scoped {
                ($input:ident, $output:ident) => { let #pattern = $input; let $output = #call; };
            }
            #scoped!(#input, expanded);
        };
        (noted, bind, quote_spanned!(span=> expanded))
    }

    /// The words that the functions after a visit may capture.
    fn captured_after(&self, visit: &Visit) -> HashSet<String> {
        let functions =
            visit.all().into_iter().skip(1).filter_map(|later| in_loop(self.node(later.node)));
        let captured = functions.flat_map(|(function, _)| match function {
            Argument::Closure(closure) => {
                let own = closure.inputs.iter().flat_map(bound_names).collect();
                &words(closure.body.to_token_stream()) - &own
            }
            Argument::Tokens(tokens) => words(tokens.clone()),
        });
        captured.collect()
    }

    pub(super) fn witnesses(&self, id: NodeId) -> TokenStream {
        let witness = self.variable(id, "_parameters");
        moving_closure(self.node(id))
            .map(|_| quote!(let #witness = __rt::witness();))
            .unwrap_or_default()
    }

    /// A closure in a loop is made for each item, so it cannot be `move` there. This makes it once
    /// more, unused, so that what it captures is moved and dropped as its author expects.
    pub(super) fn release(&self, id: NodeId) -> TokenStream {
        let (node, witness) = (self.node(id), self.variable(id, "_parameters"));
        let (Some(closure), span) = (moving_closure(node), node.written.span) else {
            return quote!();
        };
        let (patterns, output, body) = (closure.inputs.iter(), &closure.output, &closure.body);
        let inputs = (0..patterns.len()).map(syn::Index::from);
        let expand = match node.operator.has(Trait::Tries) {
            true => quote_spanned!(span=> __rt::try_expand("", || #output #body)),
            false => quote_spanned!(span=> __rt::expand(|| #output #body)),
        };
        quote_spanned! {span=>
            __rt::release(move || {
                let parameters = #witness.item();
                #(let #patterns = parameters.#inputs;)*
                let _ = #expand;
            });
        }
    }
}

/// Names that a pattern surely binds. Missing one only costs a macro that was not needed.
fn bound_names(pattern: &syn::Pat) -> Vec<String> {
    match pattern {
        syn::Pat::Ident(binding) => vec![binding.ident.to_string()],
        syn::Pat::Reference(inner) => bound_names(&inner.pat),
        syn::Pat::Type(inner) => bound_names(&inner.pat),
        syn::Pat::Tuple(tuple) => tuple.elems.iter().flat_map(bound_names).collect(),
        _ => Vec::new(),
    }
}
