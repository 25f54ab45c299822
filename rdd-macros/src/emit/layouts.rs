//! The code that opens the sources and works out every partition count before any stage runs.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};

use super::Emitter;
use crate::graph::NodeId;
use crate::operators::{Kind, Rule, Trait};

impl Emitter<'_> {
    /// An expression for the layout of a node's items.
    pub(super) fn layout(&self, mut id: NodeId) -> TokenStream {
        let (span, mut drops_keys, mut expands) = (self.node(id).written.span, false, false);
        while let Kind::Narrow = self.node(id).operator.kind {
            drops_keys |= !self.node(id).operator.has(Trait::KeepsKeys);
            expands |= self.node(id).operator.has(Trait::Expands);
            id = self.node(id).inputs[0];
        }
        let start = match self.node(id).operator.rule() {
            Some(_) => self.fill(id, "#boundary.output", &[]),
            None => self.variable(id, "_layout").into_token_stream(),
        };
        let unkeyed = (drops_keys && self.plan.placement.may_have_partitioner(id))
            .then(|| quote_spanned!(span=> .unkeyed()));
        let expanded = expands.then(|| quote_spanned!(span=> .expanded()));
        quote!(#start #unkeyed #expanded)
    }

    pub(super) fn layout_and_setup(&self, id: NodeId) -> TokenStream {
        let (node, name) = (self.node(id), self.variable(id, "_layout").into_token_stream());
        let inputs: Vec<TokenStream> =
            node.inputs.iter().map(|&input| self.layout(input)).collect();
        let (all, last) = (quote!(#(&#inputs),*), inputs.last().cloned().unwrap_or_default());
        let code = match (node.operator.kind, node.operator.rule()) {
            (Kind::Source(open), _) => format!("let (#layout, #this) = {open}?;"),
            (Kind::Union, _) => "let #layout = #input.union(&#last)?;".to_owned(),
            (Kind::Coalesce, _) => "let #layout = #input.coalesce(#count)?;".to_owned(),
            (_, Some(_)) if node.argument("partitioner").is_some() => {
                "let #boundary = rt::Boundary::partitioned_by(&[#inputs], #partitioner)?;"
                    .to_owned()
            }
            (_, Some(rule)) => {
                let unobserved =
                    if self.plan.placement.is_unobserved(id) { ".unobserved()" } else { "" };
                format!(
                    "let #boundary = rt::Boundary::{}(&[#inputs], #partitions)?{unobserved};",
                    constructor(rule)
                )
            }
            _ => String::new(),
        };
        let count = node.argument("partitions").to_token_stream();
        let layout = self.fill(
            id,
            &code,
            &[("layout", &name), ("inputs", &all), ("last", &last), ("count", &count)],
        );
        let (setup, witnesses) = (self.fill(id, node.operator.setup, &[]), self.witnesses(id));
        quote!(#layout #setup #witnesses)
    }
}

fn constructor(rule: Rule) -> &'static str {
    match rule {
        Rule::ByKey => "by_key",
        Rule::ByLeftKey => "by_left_key",
        Rule::ByRange => "by_range",
        Rule::Distinct => "distinct",
        Rule::LikeLeft => "like_left",
        Rule::LikeWidest => "like_widest",
        Rule::Unchanged => "unchanged",
        Rule::Zipped => "zipped",
        Rule::Crossed => "crossed",
    }
}
