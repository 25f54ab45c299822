//! Stages to code: the layouts first, then one named block for each loop, then the results.
//!
//! A loop comes before the functions of the sinks it writes to, so that the compiler has inferred
//! the item types by the time it reads those closures.

mod closures;
mod description;
mod fuse;
mod layouts;
mod template;

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Lifetime;

use crate::graph::{Node, NodeId};
use crate::operators::{Kind, Trait, Writing};
use crate::plan::{Loop, Plan, Visit};
pub(crate) use description::description;

struct Emitter<'p> {
    plan: &'p Plan,
    /// The sinks that an earlier loop has made. Each side of a `union` feeds the same one.
    made: HashSet<NodeId>,
    streams: usize,
}

pub(crate) fn job(plan: &Plan) -> TokenStream {
    let Some(context) = &plan.graph.context else { return quote!(()) };
    let mut emitter = Emitter { plan, made: HashSet::new(), streams: 0 };
    let ids = 0..plan.graph.nodes.len();
    let layouts: TokenStream = ids.clone().map(|id| emitter.layout_and_setup(id)).collect();
    let loops: TokenStream = plan.loops.iter().map(|each| emitter.stage(each)).collect();
    let results = plan.graph.results.iter().map(|&id| emitter.fill(id, "#this.finish()?", &[]));
    let result = if plan.graph.is_tuple || plan.graph.results.len() != 1 {
        quote!((#(#results,)*))
    } else {
        quote!(#(#results)*)
    };
    let releases: TokenStream = ids.map(|id| emitter.release(id)).collect();
    let (names, values): (Vec<_>, Vec<_>) = plan.graph.hoisted.iter().cloned().unzip();
    let description = description(plan);
    let span = plan.graph.nodes.last().map_or_else(Span::mixed_site, |last| last.written.span);
    quote_spanned! {span=>
        __rt::run(#context, (#(#values,)*), |job, (#(#names,)*)| {
            #layouts
            #loops
            let result = #result;
            #releases
            __rt::Ok(result)
        }, &const { #description })
    }
}

/// `(a, (b, c))`, which needs no trait for each length.
fn nested(parts: &[TokenStream]) -> TokenStream {
    parts.iter().rev().cloned().reduce(|rest, first| quote!((#first, #rest))).unwrap_or_default()
}

impl<'p> Emitter<'p> {
    fn node(&self, id: NodeId) -> &'p Node {
        &self.plan.graph.nodes[id]
    }

    /// A variable that belongs to a node, such as `join_4_boundary`.
    fn variable(&self, id: NodeId, suffix: &str) -> Ident {
        let node = self.node(id);
        let name = if node.is("_store") { "store" } else { &node.written.name };
        Ident::new(&format!("{name}_{}{suffix}", id + 1), node.written.span)
    }

    fn writer(&self, end: &Visit) -> Ident {
        match self.node(end.node).operator.kind {
            Kind::Sides { pushes, .. } if pushes.len() == 2 => {
                self.variable(end.node, ["_left", "_right"][end.side])
            }
            Kind::Sides { .. } => self.variable(end.node, "_input"),
            _ if end.port == 0 => self.variable(end.node, ""),
            _ => self.variable(end.node, &format!("_port_{}", end.port)),
        }
    }

    /// Fills in one of a node's templates. `known` has what depends on the place.
    fn fill(&self, id: NodeId, text: &str, known: &[(&str, &TokenStream)]) -> TokenStream {
        let node = self.node(id);
        template::expand(text, node.written.span, &mut |name| match known
            .iter()
            .find(|known| known.0 == name)
        {
            Some((_, tokens)) => (*tokens).clone(),
            None if name == "this" => self.variable(id, "").into_token_stream(),
            None if name == "own" => self.variable(id, "_own").into_token_stream(),
            None if name == "boundary" => self.variable(id, "_boundary").into_token_stream(),
            None if name == "input" => self.layout(node.inputs[0]),
            None => template::common(node, name)
                .unwrap_or_else(|| panic!("`{}` has no `#{name}`", node.operator.name)),
        })
    }

    fn stage(&mut self, each: &Loop) -> TokenStream {
        let (root, ends) = (each.root.node, each.root.ends());
        let (opening, source, body) =
            (self.opening(root), self.variable(root, ""), self.fused(&each.root));
        let has = |wanted| {
            each.root.all()[1..].iter().any(|visit| self.node(visit.node).operator.has(wanted))
        };
        let span = Span::mixed_site();
        // A loop that may reject an item keeps its batch, which knows where the item came from.
        let (items, head) = match has(Trait::Tries) {
            true => (
                quote_spanned!(span=> mut items),
                quote_spanned!(span=> while let __rt::Some(item) = __rt::Iterator::next(&mut items)),
            ),
            false => (quote_spanned!(span=> items), quote_spanned!(span=> for item in items)),
        };
        let (task, coarse) =
            if has(Trait::Draws) { ("task", quote!(.coarse())) } else { ("_", quote!()) };
        let (task, number) =
            (Ident::new(task, span), proc_macro2::Literal::usize_unsuffixed(each.stage));
        let writers = nested(
            &ends.iter().map(|end| self.writer(end).into_token_stream()).collect::<Vec<_>>(),
        );
        let is_flat = !has(Trait::Repeats) && !self.node(root).operator.has(Trait::Repeats);
        let is_vectorized =
            is_flat && ends.iter().all(|end| self.node(end.node).operator.has(Trait::Arithmetic));
        let (inline, run) = match is_vectorized {
            true => (quote!(#[inline(always)]), "run_vectorized"),
            false => (quote!(), "run"),
        };
        let sums = ends.iter().filter(|end| is_vectorized && self.node(end.node).is("sum"));
        let sums = sums.map(|end| {
            let writer = self.writer(end);
            quote_spanned!(writer.span()=> __rt::Lanes::turn(#writer);)
        });
        let body = quote_spanned!(span=> #head { #body #(#sums)* } __rt::Ok(()));
        // What is wrong with a capture is reported on the loop, so it stands at the first function.
        // The compiler names the variable only if the closure counts as the user's own code.
        let visits = each.root.all();
        let has_function = |visit: &&&Visit| self.node(visit.node).argument("f").is_some();
        let blamed =
            self.node(visits.iter().find(has_function).unwrap_or(&ends[0]).node).written.token;
        let closure =
            |writers: TokenStream| quote_spanned!(blamed=> |#items, #writers, #task| { #body });
        let at_sink = self.node(ends[0].node).written.span;
        let label = Lifetime::new(&format!("'stage_{number}"), span);

        let writings: Vec<Writing> = ends.iter().filter_map(|end| self.writing(end.node)).collect();
        if writings.is_empty() {
            let closure = closure(writers.clone());
            return quote_spanned! {at_sink=>
                #opening
                let #writers = #label: { __rt::side(#number, #source, #closure)#coarse };
            };
        }
        let types = ends
            .iter()
            .zip(&writings)
            .map(|(end, writing)| self.fill(end.node, writing.writer, &[]));
        let types = nested(&types.collect::<Vec<_>>());
        let (mut names, mut sinks, mut ports) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (end, writing)) in ends.iter().zip(&writings).enumerate() {
            ports.push(self.fill(end.node, &format!("#this.port({})", end.port), &[]));
            if self.made.insert(end.node) {
                let field = ".1".repeat(at) + if at + 1 < ends.len() { ".0" } else { "" };
                let pick = if field.is_empty() {
                    "w".to_owned()
                } else {
                    format!("&w{}", field.replace('.', " ."))
                };
                let slot = self.fill(end.node, &format!("stage.slot(|w| {pick})"), &[]);
                sinks.push(self.fill(
                    end.node,
                    &format!("let #this = {}?;", writing.call),
                    &[("slot", &slot)],
                ));
                names.push(self.variable(end.node, "").into_token_stream());
            }
        }
        let (made, ports) =
            (if names.is_empty() { quote!(()) } else { nested(&names) }, nested(&ports));
        let closure = closure(quote_spanned!(at_sink=> #writers: &mut #types));
        let run = Ident::new(run, at_sink);
        quote_spanned! {at_sink=>
            #opening
            let #made = #label: {
                let stage = __rt::stage(#number, #source, #inline #closure)#coarse;
                #(#sinks)*
                stage.#run(job, #ports)?;
                #made
            };
        }
    }

    fn writing(&self, id: NodeId) -> Option<Writing> {
        match self.node(id).operator.kind {
            Kind::Shuffle(_, writing) | Kind::Action(writing) => Some(writing),
            _ => None,
        }
    }

    /// Turns a boundary whose inputs are all in into the source of its own loop.
    fn opening(&self, id: NodeId) -> TokenStream {
        let node = self.node(id);
        match node.operator.kind {
            Kind::Shuffle(..) => self.fill(id, "let #this = #this.finish()?;", &[]),
            Kind::Sides { pushes, call, .. } => {
                let sides = (0..pushes.len()).map(|side| {
                    let side = self
                        .writer(&Visit { node: id, side, port: 0, next: Vec::new() })
                        .into_token_stream();
                    let weighed = "{ let scale = #side.scales().pick(); #side.weighed(scale) }";
                    self.fill(
                        id,
                        if node.operator.has(Trait::HandsOver) { weighed } else { "#side" },
                        &[("side", &side)],
                    )
                });
                self.fill(id, &format!("let #this = {call}?;"), &[("sides", &quote!(#(#sides),*))])
            }
            _ => TokenStream::new(),
        }
    }
}
