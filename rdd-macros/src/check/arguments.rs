//! Matches a call's arguments with its operator's parameters and options.

use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, ExprMethodCall, Ident, Lit};

use super::{Checker, Place};
use crate::graph::{Argument, Node, ours};
use crate::operators::{self, Operator, Parameter, TypeArgument};
use crate::parse::{chain, ungrouped};
use crate::suggest;

enum Given {
    Positional(Parameter, Expr),
    Named(&'static str, Expr),
}

impl Checker<'_> {
    /// Fills in `node`. False if another chain among the arguments has a mistake.
    pub(super) fn arguments(
        &mut self,
        node: &mut Node,
        call: ExprMethodCall,
    ) -> Result<bool, Error> {
        let operator = node.operator;
        if let Some(type_argument) = type_argument(operator, &call)? {
            node.arguments.push(("type", type_argument));
            if node.is("collect") {
                node.operator = operators::get("_collect_into");
            }
        }
        for given in sorted_out(operator, call)? {
            let (name, argument) = match given {
                Given::Positional(Parameter::Other, other) => {
                    let Some(other) = self.chain(chain(other), Place::Argument) else {
                        return Ok(false);
                    };
                    node.inputs.push(other);
                    continue;
                }
                Given::Named("shuffle", Expr::Lit(ExprLit { lit: Lit::Bool(shuffle), .. })) => {
                    node.operator =
                        if shuffle.value { operators::get("repartition") } else { operator };
                    continue;
                }
                Given::Positional(parameter, function) if parameter.inputs().is_some() => {
                    (parameter.name(), self.function(function))
                }
                Given::Positional(parameter, value) => {
                    (parameter.name(), self.value(node, parameter.name(), value))
                }
                Given::Named(name, value) => (name, self.value(node, name, value)),
            };
            node.arguments.push((name, argument));
        }
        Ok(true)
    }

    fn value(&mut self, node: &Node, name: &str, value: Expr) -> Argument {
        // A source's input also decides what the call returns, so at two places it would fail twice.
        let is_input = node.operator.is_source() && operators::type_of(name).is_none();
        let span = if is_input { node.written.span } else { ours(value.span()) };
        Argument::Tokens(match (value, operators::type_of(name)) {
            (Expr::Lit(ExprLit { mut lit, .. }), _) => {
                lit.set_span(if is_input { span } else { lit.span() });
                lit.into_token_stream()
            }
            // A mistake is then reported on the whole expression, with a fix that applies to it.
            (value, Some(known)) => {
                let known = Ident::new(known, span);
                self.hoist(quote_spanned!(span=> { let value: #known = #value; value }), span)
            }
            (value, None) => self.hoist(value.into_token_stream(), span),
        })
    }

    fn function(&mut self, function: Expr) -> Argument {
        let span = ours(function.span());
        let named = match function {
            Expr::Closure(closure) => return Argument::Closure(Box::new(closure)),
            Expr::Reference(to) if matches!(ungrouped((*to.expr).clone()), Expr::Closure(_)) => {
                return self.function(ungrouped(*to.expr));
            }
            Expr::Path(_) | Expr::Field(_) if super::is_place(&function) => {
                function.into_token_stream()
            }
            function => self.hoist(function.into_token_stream(), span),
        };
        Argument::Tokens(quote_spanned!(span=> &#named))
    }
}

fn type_argument(operator: &Operator, call: &ExprMethodCall) -> Result<Option<Argument>, Error> {
    let name = operator.name;
    match (&call.turbofish, operator.type_argument) {
        (None, TypeArgument::Required) => {
            let message =
                format!("`{name}` needs the type of its records: write `{}`", operator.usage());
            Err(Error::new(call.method.span(), message))
        }
        (None, _) => Ok(None),
        (Some(given), TypeArgument::None) => Err(Error::new_spanned(
            given,
            format!("`{name}` takes no type: remove it, or annotate a closure"),
        )),
        (Some(given), _) if given.args.len() == 1 => {
            Ok(Some(Argument::Tokens(given.args[0].to_token_stream())))
        }
        (Some(given), _) => Err(Error::new_spanned(given, format!("`{name}` takes one type"))),
    }
}

/// The arguments in source order, each with what it is for.
fn sorted_out(operator: &'static Operator, call: ExprMethodCall) -> Result<Vec<Given>, Error> {
    let (mut parameters, mut given) = (operator.parameters.iter(), Vec::new());
    let (name, usage) = (operator.name, operator.usage());
    for argument in call.args.into_iter().map(ungrouped) {
        if let Expr::Assign(assignment) = &argument
            && let Expr::Path(left) = ungrouped((*assignment.left).clone())
            && let Some(written) = left.path.get_ident()
        {
            let value = ungrouped((*assignment.right).clone());
            given.push(Given::Named(option(operator, written, &value, &given)?, value));
            continue;
        }
        let Some(&parameter) = parameters.next() else {
            let is_function = matches!(argument, Expr::Closure(_));
            let fix = match (name, operator.options) {
                ("sort_by_key", _) if is_function => {
                    "to sort by a function, use `sort_by`".to_owned()
                }
                (_, [first, ..]) if !is_function => {
                    format!("options are named, as in `{first} = ..`")
                }
                _ => format!("write `{usage}`"),
            };
            return Err(Error::new_spanned(
                argument,
                format!("`{name}` takes {}: {fix}", count(operator)),
            ));
        };
        check_function(operator, parameter, &argument)?;
        given.push(Given::Positional(parameter, argument));
    }
    match parameters.next() {
        Some(_) => Err(Error::new(
            call.method.span(),
            format!("`{name}` takes {}: write `{usage}`", count(operator)),
        )),
        None => Ok(given),
    }
}

fn count(operator: &Operator) -> String {
    match operator.parameters.len() {
        0 => "no arguments".to_owned(),
        1 => "1 argument".to_owned(),
        count => format!("{count} arguments"),
    }
}

fn check_function(operator: &Operator, parameter: Parameter, argument: &Expr) -> Result<(), Error> {
    let (name, usage) = (operator.name, operator.usage());
    match (parameter.inputs(), argument) {
        (Some(inputs), Expr::Closure(closure)) if closure.inputs.len() != inputs.len() => {
            let fix = match (name, closure.inputs.len(), inputs.len()) {
                ("sort_by", 2, _) => {
                    "it gives an item's key, as in `|x| x.field`, and does not compare".to_owned()
                }
                (_, 2, 1) => "to take a pair apart, write `|(key, value)| ..`".to_owned(),
                _ => format!("write `{}`", parameter.usage()),
            };
            let wanted = if inputs.len() == 1 { "1 parameter" } else { "2 parameters" };
            let (open, parameters, close) =
                (&closure.inputs_begin, &closure.inputs, &closure.inputs_end);
            let message = format!("this function of `{name}` takes {wanted}: {fix}");
            Err(Error::new_spanned(quote::quote!(#open #parameters #close), message))
        }
        (Some(_), Expr::Lit(_)) => Err(Error::new_spanned(
            argument,
            format!("`{name}` needs a function here: write `{usage}`"),
        )),
        (None, Expr::Closure(_)) => {
            let message = format!(
                "`{name}` needs `{}` here, not a function: write `{usage}`",
                parameter.name()
            );
            Err(Error::new_spanned(argument, message))
        }
        _ => Ok(()),
    }
}

fn option(
    operator: &Operator,
    written: &Ident,
    value: &Expr,
    earlier: &[Given],
) -> Result<&'static str, Error> {
    let (name, options) = (operator.name, operator.options);
    let refuse = |message: String| Err(Error::new(written.span(), message));
    let Some(&option) = options.iter().find(|option| written == option) else {
        let is_count =
            ["num_partitions", "numPartitions", "numSlices"].iter().any(|habit| written == habit);
        let meant = if is_count { "partitions".to_owned() } else { written.to_string() };
        let fix = match (suggest::nearest(&meant, options.iter().copied()), options) {
            (Some(near), _) => format!("did you mean `{near}`?"),
            (None, []) => format!("write `{}`", operator.usage()),
            (None, _) => format!("it has `{}`", options.join("`, `")),
        };
        return refuse(format!("`{name}` has no option `{written}`: {fix}"));
    };
    let was_given = |wanted| {
        earlier.iter().any(|given| matches!(given, Given::Named(name, _) if *name == wanted))
    };
    if was_given(option) {
        return refuse(format!("`{option}` is given twice: remove one"));
    }
    if (option == "partitions" && was_given("partitioner"))
        || (option == "partitioner" && was_given("partitions"))
    {
        return refuse(
            "a `partitioner` has its own number of `partitions`: give only one of the two"
                .to_owned(),
        );
    }
    if option == "shuffle" && !matches!(value, Expr::Lit(ExprLit { lit: Lit::Bool(_), .. })) {
        let message = "`shuffle` decides the stages at compile time: write `true` or `false`";
        return Err(Error::new_spanned(value, message));
    }
    Ok(option)
}
