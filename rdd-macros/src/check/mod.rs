//! Chains to a graph, with all the mistakes that need no types. Later steps cannot fail.
//!
//! A chain stops at its first mistake, so that one mistake gives one error. What came before it
//! stays in the graph, under an action that does nothing.

mod arguments;

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprField, ExprMethodCall, Member};

use crate::graph::{Argument, Graph, Node, NodeId, Written, ours};
use crate::operators::{self, Kind, Operator};
use crate::parse::{self, Block, Chain, Stray, words};
use crate::suggest;

struct Binding {
    name: Ident,
    /// `None` if its chain has a mistake.
    node: Option<NodeId>,
    /// The outside variable that it stands for, if that is all of its chain.
    alias: Option<Expr>,
    is_used: bool,
}

struct Checker<'e> {
    graph: Graph,
    bindings: Vec<Binding>,
    /// The sources for cached `Rdd`s, by the expression that names them.
    cached: HashMap<String, NodeId>,
    errors: &'e mut Vec<Error>,
}

/// Where a chain stands, which decides whether it must end in an action or must not.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Let,
    Argument,
    Result,
}

pub(crate) struct Checked {
    pub(crate) graph: Graph,
    /// The names that nothing uses.
    pub(crate) unused: Vec<Ident>,
    pub(crate) strays: Vec<Stray>,
}

pub(crate) fn check(block: Block, errors: &mut Vec<Error>) -> Checked {
    let is_malformed = !errors.is_empty();
    let mut follow_ons = Vec::new();
    let errors = if is_malformed { &mut follow_ons } else { errors };
    let mut checker =
        Checker { graph: Graph::default(), bindings: Vec::new(), cached: HashMap::new(), errors };
    let mut strays = block.strays;
    for (name, chain) in block.lets {
        let Chain { start, calls } = &chain;
        let hides_a_variable = words(quote!(#start #(#calls)*)).contains(&name.to_string());
        let is_outside = calls.is_empty() && is_place(start) && checker.binding(start).is_none();
        let alias = is_outside.then(|| start.clone());
        let node = checker.chain(chain, Place::Let);
        if !hides_a_variable && (node.is_none() || is_outside) {
            strays.push(Stray::Variables(syn::parse_quote!(#name)));
        }
        checker.bindings.push(Binding { name, node, alias: node.and(alias), is_used: false });
    }
    for chain in block.results {
        let result = checker.chain(chain, Place::Result);
        checker.graph.results.extend(result);
    }
    let Checker { mut graph, bindings, errors, .. } = checker;
    graph.is_tuple = block.is_tuple;
    let unused = bindings.iter().filter(|binding| !binding.is_used);
    // Only a chain that starts there shows that an outside variable was meant as an `Rdd`.
    for value in unused.clone().filter_map(|binding| binding.alias.as_ref()) {
        errors.push(Error::new_spanned(value, LET_NOT_A_CHAIN));
        graph = Graph::default();
    }
    if is_malformed || !errors.is_empty() {
        let is_open =
            |&id: &NodeId| !graph.nodes[id].operator.is_action() && graph.consumers(id).is_empty();
        for id in (0..graph.nodes.len()).filter(is_open).collect::<Vec<_>>() {
            let end = graph.add(graph.nodes[id].helper("_unfinished", id));
            graph.results.push(end);
        }
    }
    Checked { graph, unused: unused.map(|binding| binding.name.clone()).collect(), strays }
}

const NOT_A_CHAIN: &str = "this is not a chain: start at a source such as `sc.parallelize(..)`, at a name \
                           bound in this pipeline, or at a variable or field that holds an `Rdd`";
const RESULT_NOT_A_CHAIN: &str = "a pipeline ends with a chain, or a tuple of chains: compute anything \
                                  else outside it, from what it gives";
const QUESTION_MARK_INSIDE: &str = "the whole pipeline gives one `Result`: write `pipeline!(..)?`";
const LET_NOT_A_CHAIN: &str =
    "a `let` in a pipeline can only bind a chain: move this above the pipeline";

impl Checker<'_> {
    fn chain(&mut self, chain: Chain, place: Place) -> Option<NodeId> {
        self.try_chain(chain, place).unwrap_or_else(|error| {
            self.errors.push(error);
            None
        })
    }

    /// `None` if the chain depends on a mistake that is already reported.
    fn try_chain(
        &mut self,
        Chain { start, calls }: Chain,
        place: Place,
    ) -> Result<Option<NodeId>, Error> {
        if let Some(error) = self.missing_parentheses(&start) {
            return Err(error);
        }
        if place == Place::Result && calls.is_empty() && !is_place(&start) {
            return Err(match start {
                Expr::Try(tried) => Error::new_spanned(tried.question_token, QUESTION_MARK_INSIDE),
                start => Error::new_spanned(start, RESULT_NOT_A_CHAIN),
            });
        }
        let name_of = |call: &ExprMethodCall| call.method.to_string();
        let is_bound = self.binding(&start).is_some();
        let is_known = |call| operators::find(&name_of(call)).is_some();
        if place == Place::Let && !is_bound && !calls.iter().any(is_known) {
            let is_typo = |call| {
                suggest::nearest(&name_of(call), operators::public().map(|o| o.name)).is_some()
            };
            let is_chain =
                if calls.is_empty() { is_place(&start) } else { calls.iter().any(is_typo) };
            if !is_chain {
                return Err(Error::new_spanned(quote!(#start #(#calls)*), LET_NOT_A_CHAIN));
            }
        }
        let first = calls.first().map(|call| operator_of(&call.method)).transpose();
        let mut last = match first {
            Ok(Some(source)) if source.is_source() => {
                self.context(&start);
                None
            }
            // It may be a misspelt source, whose start is no `Rdd`.
            Err(error) if !is_bound => {
                let leads_to_rdd = calls.iter().any(|call| call.method == "unwrap");
                let fix = "; if this part only finds an `Rdd`, bind it before the pipeline";
                let message = format!("{error}{}", if leads_to_rdd { fix } else { "" });
                return Err(Error::new(error.span(), message));
            }
            _ => match self.start(&start, place)? {
                Some(start) => Some(start),
                None => return Ok(None),
            },
        };
        let mut end = start.span();
        for call in calls {
            if let Some(action) = last.filter(|&last| self.graph.nodes[last].operator.is_action()) {
                let (action, next) = (&self.graph.nodes[action].written.name, &call.method);
                let message = format!(
                    "`{action}` is an action, which ends its chain: call `{next}` before it, or on the \
                     pipeline's result, as in `pipeline!(..)?.{next}(..)`"
                );
                return Err(Error::new(next.span(), message));
            }
            end = call.method.span();
            let Some(node) = self.call(operator_of(&call.method)?, call, last)? else {
                return Ok(None);
            };
            last = Some(node);
        }
        let last = last.expect("a chain has a start or a source");
        let Node { operator, written, .. } = &self.graph.nodes[last];
        let message = match (place, operator.is_action()) {
            (Place::Result, false) => {
                "this chain does nothing until it ends in an action: add one, such as `.collect()`, \
                 `.count()` or `.cache()`".to_owned()
            }
            (Place::Let | Place::Argument, true) => format!(
                "`{}` is an action, and only the pipeline's result can end in one: move it there, or run \
                 a second pipeline with its value",
                written.name
            ),
            _ => return Ok(Some(last)),
        };
        Err(Error::new(end, message))
    }

    /// The mistake in `chain.name`, as it is while the user types. The chain before it is kept.
    fn missing_parentheses(&mut self, start: &Expr) -> Option<Error> {
        let Expr::Field(ExprField { base, member: Member::Named(name), .. }) = start else {
            return None;
        };
        let before = parse::chain((**base).clone());
        let is_operator = |call: &ExprMethodCall| operator_of(&call.method).is_ok();
        if self.binding(&before.start).is_none() && !before.calls.iter().any(is_operator) {
            return None;
        }
        Some(match self.try_chain(before, Place::Argument).and_then(|_| operator_of(name)) {
            Ok(operator) => {
                Error::new(name.span(), format!("call this operator: write `{}`", operator.usage()))
            }
            Err(error) => error,
        })
    }

    fn binding(&mut self, start: &Expr) -> Option<&mut Binding> {
        let Expr::Path(path) = start else { return None };
        let name = path.path.get_ident()?;
        self.bindings.iter_mut().rfind(|binding| identity(&binding.name) == identity(name))
    }

    fn start(&mut self, start: &Expr, place: Place) -> Result<Option<NodeId>, Error> {
        if let Some(binding) = self.binding(start) {
            binding.is_used = true;
            return Ok(binding.node);
        }
        if let Expr::Reference(reference) = start {
            return self.start(&reference.expr, place);
        }
        if !is_place(start) {
            return Err(Error::new_spanned(
                start,
                if place == Place::Let { LET_NOT_A_CHAIN } else { NOT_A_CHAIN },
            ));
        }
        let (code, span) = (start.to_token_stream().to_string(), ours(start.span()));
        if let Some(&known) = self.cached.get(&identity(start)) {
            return Ok(Some(known));
        }
        let rdd = self.hoist(quote_spanned!(span=> __rt::IsRdd::as_rdd(&#start)), span);
        let written =
            Written::new("cached", format!("{} (cached)", code.replace(' ', "")), start.span());
        let arguments = vec![("rdd", Argument::Tokens(rdd))];
        let id = self.graph.add(Node {
            operator: operators::get("_cached"),
            inputs: Vec::new(),
            arguments,
            written,
        });
        self.graph.context.get_or_insert_with(
            || quote_spanned!(span=> __rt::context_of(__rt::IsRdd::as_rdd(&#start))),
        );
        self.cached.insert(identity(start), id);
        Ok(Some(id))
    }

    /// The job runs on the first context. The others are only evaluated.
    fn context(&mut self, expression: &Expr) {
        let span = ours(expression.span());
        let context = match expression {
            // The tuple keeps a generic function from being asked for a context by value.
            Expr::Call(call) => quote_spanned!(span=> __rt::context(&(#call,).0)),
            _ => quote_spanned!(span=> __rt::context(&(#expression))),
        };
        match &self.graph.context {
            None => self.graph.context = Some(context),
            Some(first) if is_place(expression) && first.to_string() == context.to_string() => {}
            Some(_) => _ = self.hoist(context, span),
        }
    }

    fn hoist(&mut self, expression: TokenStream, span: Span) -> TokenStream {
        let name = Ident::new(&format!("argument_{}", self.graph.hoisted.len() + 1), span);
        self.graph.hoisted.push((name.clone(), expression));
        name.into_token_stream()
    }

    fn call(
        &mut self,
        operator: &'static Operator,
        call: ExprMethodCall,
        input: Option<NodeId>,
    ) -> Result<Option<NodeId>, Error> {
        let written = Written::new(operator.name, code_of(&call), call.method.span());
        let mut node =
            Node { operator, inputs: Vec::from_iter(input), arguments: Vec::new(), written };
        if !self.arguments(&mut node, call)? {
            return Ok(None);
        }
        let Kind::Alias(parts) = node.operator.kind else { return Ok(Some(self.graph.add(node))) };
        let ids = parts.iter().map(|part| {
            let part = operators::get(part);
            let takes = |name| {
                part.options.contains(name) || part.parameters.iter().any(|p| p.name() == *name)
            };
            let arguments =
                node.arguments.iter().filter(|(name, _)| takes(name)).cloned().collect();
            let id = self.graph.add(Node { operator: part, arguments, ..node.clone() });
            node.inputs = vec![id];
            id
        });
        Ok(ids.last())
    }
}

fn operator_of(written: &Ident) -> Result<&'static Operator, Error> {
    let name = written.to_string();
    if let Some(feature) = operators::missing_feature(&name) {
        let message = format!("`{name}` needs a feature: run `cargo add rdd-runtime -F {feature}`");
        return Err(Error::new(written.span(), message));
    }
    operators::find(&name).ok_or_else(|| {
        let fix = suggest::operator(&name)
            .unwrap_or_else(|| "see the list in `rdd_runtime::manual::operators`".to_owned());
        Error::new(written.span(), format!("there is no operator `{name}`: {fix}"))
    })
}

/// Text that tells a `macro_rules!`'s own name from its caller's of the same spelling. On stable
/// Rust, only the `#7` that starts a span's `Debug` shows which expansion a name comes from.
fn identity(code: &impl ToTokens) -> String {
    let of_token = |token| match token {
        TokenTree::Group(group) => format!("({})", identity(&group.stream())),
        TokenTree::Ident(name) => {
            let span = format!("{:?}", name.span());
            let expansion = span.split(' ').next().filter(|first| first.starts_with('#'));
            format!("{name}{} ", expansion.unwrap_or_default())
        }
        other => other.to_string(),
    };
    code.to_token_stream().into_iter().map(of_token).collect()
}

/// Whether evaluating it twice is the same as once.
fn is_place(expression: &Expr) -> bool {
    match expression {
        Expr::Path(_) => true,
        Expr::Field(field) => is_place(&field.base),
        Expr::Index(index) => {
            is_place(&index.expr) && matches!(*index.index, Expr::Lit(_) | Expr::Path(_))
        }
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)) && is_place(&unary.expr),
        Expr::Reference(reference) => is_place(&reference.expr),
        Expr::Paren(paren) => is_place(&paren.expr),
        Expr::Group(group) => is_place(&group.expr),
        _ => false,
    }
}

/// The call on one short line, for plans.
fn code_of(call: &ExprMethodCall) -> String {
    const LONGEST: usize = 72;
    let arguments = call.paren_token.span.join().source_text().filter(|text| text.starts_with('('));
    let arguments = arguments.unwrap_or_else(|| format!("({})", call.args.to_token_stream()));
    let type_argument = call.turbofish.to_token_stream().to_string().replace(' ', "");
    let code = format!(
        "{}{type_argument}{}",
        call.method,
        arguments.split_whitespace().collect::<Vec<_>>().join(" ")
    );
    match code.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &code[..end]),
        None => code,
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn checked(code: &str) -> (Checked, Vec<Error>) {
        let mut errors = Vec::new();
        (check(parse::parse(code.parse().unwrap(), &mut errors), &mut errors), errors)
    }

    #[test]
    fn each_mistake_is_reported_but_not_what_depends_on_it() {
        let (_, errors) = checked("let a = x.mapp(f).nope(); (a.count(1), y.take(), y.count())");
        let messages: Vec<String> = errors.iter().map(Error::to_string).collect();
        let typo = "there is no operator `mapp`: did you mean `map`?";
        assert_eq!(messages, [typo, "`take` takes 1 argument: write `take(n)`"]);
    }

    #[test]
    fn a_name_that_is_hidden_before_any_use_is_unused() {
        let (checked, errors) = checked("let a = x.map(f); let a = x.keys(); a.count()");
        assert!(errors.is_empty());
        assert_eq!(checked.unused, ["a"]);
    }
}
