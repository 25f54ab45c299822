//! Tokens to chains. It knows the shape of a block, and of operators only which are sources.

use std::collections::HashSet;

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Error, Expr, ExprMethodCall, Ident, Item, Pat, Stmt};

use crate::operators;

#[derive(Default)]
pub(crate) struct Block {
    pub(crate) lets: Vec<(Ident, Chain)>,
    pub(crate) results: Vec<Chain>,
    pub(crate) is_tuple: bool,
    /// What the statements that were refused declare, which closures may still name.
    pub(crate) strays: Vec<Stray>,
}

pub(crate) enum Stray {
    Variables(Box<Pat>),
    Item(Box<Item>),
}

/// `start.a(..).b(..)`. If the first call is a source, `start` is its context.
pub(crate) struct Chain {
    pub(crate) start: Expr,
    /// Their receivers are left empty.
    pub(crate) calls: Vec<ExprMethodCall>,
}

const NO_ACTION: &str =
    "a pipeline ends with a chain that ends in an action, such as `.collect()` or `.count()`";

pub(crate) fn parse(tokens: TokenStream, errors: &mut Vec<Error>) -> Block {
    let statements = syn::Block::parse_within.parse2(tokens.clone()).unwrap_or_else(|error| {
        let mut dots = Vec::new();
        let repaired = syn::Block::parse_within.parse2(without_dangling_dots(tokens, &mut dots));
        let at_dot = dots.first().filter(|_| repaired.is_ok());
        errors.push(at_dot.map_or(error, |dot| Error::new(*dot, "a name must follow this `.`")));
        repaired.unwrap_or_default()
    });
    block(statements, errors)
}

fn block(mut statements: Vec<Stmt>, errors: &mut Vec<Error>) -> Block {
    if let [Stmt::Expr(only, None)] = &statements[..]
        && let Expr::Block(inner) = ungrouped(only.clone())
    {
        return block(inner.block.stmts, errors);
    }
    let (mut block, had_errors) = (Block::default(), !errors.is_empty());
    let last = statements.pop_if(|last| matches!(last, Stmt::Expr(..)));
    let end = statements.last().map(|last| Error::new_spanned(last, NO_ACTION));
    for statement in statements {
        match binding(&statement) {
            Ok(binding) => block.lets.push(binding),
            Err(error) => {
                errors.push(error);
                block.strays.extend(stray(statement));
            }
        }
    }
    match last {
        Some(Stmt::Expr(result, semicolon)) => {
            let message = "a pipeline gives the result of its last chain: remove this `;`";
            errors.extend(
                semicolon
                    .filter(|_| !had_errors)
                    .map(|semicolon| Error::new(semicolon.span, message)),
            );
            match ungrouped(result) {
                Expr::Tuple(tuple) if !tuple.elems.is_empty() => {
                    block.is_tuple = true;
                    block.results.extend(tuple.elems.into_iter().map(chain));
                }
                result => block.results.push(chain(result)),
            }
        }
        _ if errors.is_empty() => {
            errors.push(end.unwrap_or_else(|| Error::new(Span::call_site(), NO_ACTION)))
        }
        _ => {}
    }
    block
}

fn stray(statement: Stmt) -> Option<Stray> {
    match statement {
        Stmt::Local(syn::Local { pat: Pat::Type(typed), .. }) => Some(Stray::Variables(typed.pat)),
        Stmt::Local(local) => Some(Stray::Variables(Box::new(local.pat))),
        Stmt::Item(item) => Some(Stray::Item(Box::new(item))),
        _ => None,
    }
}

fn binding(statement: &Stmt) -> Result<(Ident, Chain), Error> {
    let Stmt::Local(local) = statement else {
        let message = "only `let name = chain;` can come before a pipeline's result: move this above the \
                       pipeline, or end with a tuple to run several actions";
        return Err(Error::new_spanned(statement, message));
    };
    match (&local.pat, &local.init) {
        (Pat::Ident(name), Some(init)) if init.diverge.is_none() && name.subpat.is_none() => {
            Ok((name.ident.clone(), chain((*init.expr).clone())))
        }
        (pattern, _) => {
            let message = "a `let` in a pipeline gives a chain a plain name, with no type or pattern: \
                           write `let name = chain;`";
            Err(Error::new_spanned(pattern, message))
        }
    }
}

pub(crate) fn chain(expression: Expr) -> Chain {
    let (mut start, mut calls) = (ungrouped(expression), Vec::new());
    while let Expr::MethodCall(mut call) = start {
        start =
            ungrouped(std::mem::replace(&mut *call.receiver, Expr::Verbatim(TokenStream::new())));
        // `range` before a source is a method of something else, which gives the context.
        let is_source =
            operators::find(&call.method.to_string()).is_some_and(|operator| operator.is_source());
        calls.push(call);
        if is_source {
            break;
        }
    }
    calls.reverse();
    Chain { start, calls }
}

/// Looks through parentheses, and the invisible ones around a `macro_rules!` fragment.
pub(crate) fn ungrouped(expression: Expr) -> Expr {
    match expression {
        Expr::Group(group) => ungrouped(*group.expr),
        Expr::Paren(paren) => ungrouped(*paren.expr),
        other => other,
    }
}

/// Drops each `.` that nothing follows, as while the user is typing, and notes where it was.
fn without_dangling_dots(tokens: TokenStream, dots: &mut Vec<Span>) -> TokenStream {
    let is = |token: &TokenTree, marks: &str| matches!(token, TokenTree::Punct(p) if marks.contains(p.as_char()));
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let dangles = |at: usize| {
        let is_range = at > 0 && is(&tokens[at - 1], ".");
        is(&tokens[at], ".") && !is_range && tokens.get(at + 1).is_none_or(|next| is(next, ";,"))
    };
    dots.extend((0..tokens.len()).filter(|&at| dangles(at)).map(|at| tokens[at].span()));
    let repaired = (0..tokens.len()).filter(|&at| !dangles(at)).map(|at| match &tokens[at] {
        TokenTree::Group(group) => {
            let mut repaired =
                Group::new(group.delimiter(), without_dangling_dots(group.stream(), dots));
            repaired.set_span(group.span());
            repaired.into()
        }
        token => token.clone(),
    });
    repaired.collect()
}

/// The identifiers in some tokens, and the words in their string literals, which `format!` captures.
pub(crate) fn words(tokens: TokenStream) -> HashSet<String> {
    let each = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Ident(name) => {
            HashSet::from([name.to_string().trim_start_matches("r#").to_owned()])
        }
        TokenTree::Literal(text) => text
            .to_string()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .map(str::to_owned)
            .collect(),
        TokenTree::Punct(_) => HashSet::new(),
    });
    each.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(code: &str) -> (Block, Vec<Error>) {
        let mut errors = Vec::new();
        (parse(code.parse().unwrap(), &mut errors), errors)
    }

    fn names(chain: &Chain) -> Vec<String> {
        chain.calls.iter().map(|call| call.method.to_string()).collect()
    }

    #[test]
    fn a_chain_starts_at_its_source_whatever_gives_the_context() {
        let (block, errors) = parsed("{ let a = (app.first().range(0..9)).map(f); (a.count(),) }");
        assert!(errors.is_empty() && block.is_tuple);
        assert_eq!(names(&block.lets[0].1), ["range", "map"]);
        assert_eq!(names(&block.results[0]), ["count"]);
    }

    #[test]
    fn a_dangling_dot_is_one_error_and_hides_nothing() {
        for code in ["a.map(|x| x.).take(0..)", "a.map(f).take(1).", "{ a.map(f).take(1). }"] {
            let (block, errors) = parsed(code);
            assert_eq!(names(&block.results[0]), ["map", "take"], "{code}");
            assert_eq!(errors.len(), 1, "{code}");
        }
    }
}
