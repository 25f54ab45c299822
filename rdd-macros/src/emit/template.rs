//! Fills in the operator table's templates.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};

use crate::graph::{Argument, Node};

/// How many types the shape of one item can have before the rest are left as they are.
const WALK_STEPS: usize = 24;

/// Gives `template` as tokens at `span`, with `fill`'s tokens for each `#name`.
pub(super) fn expand(
    template: &str,
    span: Span,
    fill: &mut dyn FnMut(&str) -> TokenStream,
) -> TokenStream {
    substitute(template.parse().expect("a template is valid tokens"), span, fill)
}

fn substitute(
    template: TokenStream,
    span: Span,
    fill: &mut dyn FnMut(&str) -> TokenStream,
) -> TokenStream {
    let (mut template, mut out) = (template.into_iter(), TokenStream::new());
    while let Some(token) = template.next() {
        let mut token = match token {
            TokenTree::Punct(mark) if mark.as_char() == '#' => {
                out.extend(fill(&template.next().expect("a name follows `#`").to_string()));
                continue;
            }
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), substitute(group.stream(), span, fill)).into()
            }
            // An import is not hygienic, so it has a name that users will not choose.
            TokenTree::Ident(name) if name == "rt" => Ident::new("__rt", span).into(),
            token => token,
        };
        token.set_span(span);
        out.extend([token]);
    }
    out
}

pub(super) fn plain(template: &str, span: Span) -> TokenStream {
    expand(template, span, &mut |name| unreachable!("`#{name}` in a template that takes nothing"))
}

pub(super) fn walk(span: Span) -> TokenStream {
    plain(&format!("|t| &t{}", "[0]".repeat(WALK_STEPS)), span)
}

/// Code that is type-checked, but neither run nor borrow-checked.
pub(super) fn unreachable(code: TokenStream, span: Span) -> TokenStream {
    quote_spanned! {span=>
        #[allow(unreachable_code)]
        if false {
            __rt::never();
            #code
        }
    }
}

/// The values of the options that the node was not given.
fn defaults_of(node: &Node) -> Vec<(&'static str, Argument)> {
    let missing = node.operator.defaults.iter().filter(|(name, _)| node.argument(name).is_none());
    missing
        .map(|(name, value)| (*name, Argument::Tokens(plain(value, node.written.span))))
        .collect()
}

/// What `#name` is wherever in an operator's templates it stands. `None` if that depends on the place.
pub(super) fn common(node: &Node, name: &str) -> Option<TokenStream> {
    let span = node.written.span;
    let defaults = defaults_of(node);
    let argument = |name| {
        node.argument(name)
            .or(defaults.iter().find(|(known, _)| *known == name).map(|(_, value)| value))
    };
    Some(match name {
        "walk" => walk(span),
        "name" => node.written.name.to_token_stream(),
        "operator" => Ident::new(node.operator.name, span).into_token_stream(),
        "partitions" => argument(name).map_or_else(
            || quote_spanned!(span=> __rt::None),
            |n| quote_spanned!(span=> __rt::Some(#n)),
        ),
        "options" => {
            let given =
                node.arguments.iter().filter(|(name, _)| node.operator.options.contains(name));
            let calls = given.map(|(name, value)| (Ident::new(name, span), value));
            calls.map(|(name, value)| quote_spanned!(span=> .#name(#value))).collect()
        }
        "rank" => {
            let (mut key, walk, mut capture) = (argument("key")?.clone(), walk(span), None);
            if let Argument::Closure(key) = &mut key {
                capture = key.capture.take();
            }
            quote_spanned!(span=> #capture |a, b| __rt::rank(a, b, #key, #walk))
        }
        _ => argument(name)?.to_token_stream(),
    })
}

impl ToTokens for Argument {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Closure(closure) => closure.to_tokens(tokens),
            Self::Tokens(written) => written.to_tokens(tokens),
        }
    }
}
