//! The body of one loop: its operators' code, each nested in that of the one before.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::Emitter;
use crate::operators::{Kind, Trait};
use crate::plan::Visit;

/// What holds at a place in the loop.
#[derive(Clone, Copy)]
struct Scope<'a> {
    /// Whether a later branch needs the item too.
    is_shared: bool,
    /// The sinks that need only a prefix. Once all are done, the code around here returns.
    takers: &'a [Ident],
}

impl Emitter<'_> {
    pub(super) fn fused(&mut self, root: &Visit) -> TokenStream {
        let takers = self.takers(root);
        self.operator(root, Scope { is_shared: false, takers: &takers })
    }

    /// The writers after a visit, if they all need only a prefix. Otherwise none.
    fn takers(&self, visit: &Visit) -> Vec<Ident> {
        let ends = visit.ends();
        let all_take = ends.iter().all(|end| self.node(end.node).operator.has(Trait::Takes));
        ends.iter().filter(|_| all_take).map(|end| self.writer(end)).collect()
    }

    fn operator(&mut self, visit: &Visit, scope: Scope<'_>) -> TokenStream {
        let (id, operator) = (visit.node, self.node(visit.node).operator);
        let code = match operator.kind {
            _ if !visit.next.is_empty() => operator.code,
            Kind::Shuffle(_, writing) | Kind::Action(writing) => writing.push,
            Kind::Sides { pushes, .. } => pushes[visit.side],
            _ => unreachable!("a loop ends in a sink"),
        };
        let span = self.node(id).written.span;
        let copy = (scope.is_shared && !operator.has(Trait::Borrows))
            .then(|| quote_spanned!(span=> let item = __rt::copy(&item);));
        let rest = self
            .branches(&visit.next, Scope { is_shared: scope.is_shared && copy.is_none(), ..scope });
        let stream = Literal::usize_unsuffixed(self.streams).into_token_stream();
        self.streams += usize::from(operator.has(Trait::Draws));
        let witness = self.fill(id, "if false { rt::never(); #own } else { rt::witness() }", &[]);
        let (function, bind, expanded) = self.function(visit);
        let known = [
            ("rest", &rest),
            ("out", &self.writer(visit).into_token_stream()),
            ("port", &Literal::usize_unsuffixed(visit.port).into_token_stream()),
            ("stream", &stream),
            ("witness", &witness),
            ("f", &function),
            ("bind", &bind),
            ("expanded", &expanded),
        ];
        let code = self.fill(id, code, &known);
        let allow =
            matches!(operator.kind, Kind::Union).then(|| quote!(#[allow(unreachable_code)]));
        let stop = visit.next.is_empty().then(|| stop_if_done(scope.takers));
        quote!(#copy #allow #code #stop)
    }

    fn branches(&mut self, branches: &[Visit], scope: Scope<'_>) -> TokenStream {
        if let [only] = branches {
            return self.operator(only, scope);
        }
        let mut code = TokenStream::new();
        for (at, branch) in branches.iter().enumerate() {
            let (takers, span) = (self.takers(branch), Span::mixed_site());
            let is_shared = scope.is_shared || at + 1 < branches.len();
            let body = self.operator(branch, Scope { is_shared, takers: &takers });
            code.extend(match takers.is_empty() {
                true => quote!({ #body }),
                // A failure here fails the job only if these sinks turn out to need the item.
                false => quote_spanned! {span=>
                    if !(#(#takers.is_done())&&*) {
                        if let __rt::Err(error) = __rt::guard(|| { #body __rt::Ok(()) }) {
                            #(#takers.give_up(&error);)*
                        }
                    }
                },
            });
        }
        code.extend((!branches.is_empty()).then(|| stop_if_done(scope.takers)));
        code
    }
}

fn stop_if_done(takers: &[Ident]) -> TokenStream {
    if takers.is_empty() {
        return TokenStream::new();
    }
    quote_spanned!(Span::mixed_site()=> if #(#takers.is_done())&&* { return __rt::stop(); })
}
