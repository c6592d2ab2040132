//! The atoms that reach outside a grammar: exact tokens, slots and child grammars.

use std::ops::RangeInclusive;

use super::{Lowering, Part};
use crate::error::{Error, ErrorKind, Location};
use crate::formats::ast::{Kind, Tokens};
use crate::formats::fault::{At, Fallible, Fault, Span};
use crate::formats::{Context, Format};
use crate::json_schema::{self, JsonSchemaOptions, Whitespace};
use crate::limits::Budget;
use crate::util::TokenRanges;

impl Lowering<'_, '_> {
    /// Lowers them all, since one that is never used must still be sound, and bound.
    pub(super) fn add_outside_atoms(&mut self, context: &mut Context) -> Fallible<()> {
        for node in self.ast.node_ids() {
            let span = self.ast[node].span;
            let atom = match (&self.ast[node].kind, context.known_ids) {
                (Kind::Slot(requirement), _) => self.builder.slot((**requirement).clone()),
                (&Kind::Inline { name, index }, _) => {
                    self.builder.embed(name, &self.inline[index]).at(span)?
                }
                // Only the slots are wanted, so any token will do.
                (Kind::Tokens(_) | Kind::Json, None) => self.builder.tokens([0..=0]),
                (Kind::Tokens(tokens), Some(known)) => {
                    let budget = &mut self.builder.solver.budget;
                    let ids = token_ids(tokens, known, context, budget).at(span)?;
                    self.builder.spend(1 + ids.ranges().count()).at(span)?;
                    self.builder.tokens(ids.ranges())
                }
                (Kind::Json, Some(_)) => {
                    let options =
                        JsonSchemaOptions { whitespace: Whitespace::Spaced, ..Default::default() };
                    let schema = &context.source[span];
                    let (child, warnings) = json_schema::read(schema, &options, context.limits)
                        .map_err(|error| schema_fault(&error, schema, span))?;
                    for warning in warnings {
                        context.warn(span, format!("in this schema: {warning}"));
                    }
                    self.builder.embed("json", &child).at(span)?
                }
                _ => continue,
            };
            self.atoms.insert((node, Part::Whole), atom);
        }
        Ok(())
    }
}

fn token_ids(
    tokens: &Tokens,
    known: &TokenRanges,
    context: &Context,
    budget: &mut Budget,
) -> Result<TokenRanges, Error> {
    let invalid = |message| Error::new(ErrorKind::InvalidGrammar, message);
    let checked = |ids: TokenRanges| match ids.minus(known).ids().next() {
        Some(unknown) => Err(invalid(format!("token {unknown} is not in the vocabulary"))),
        None => Ok(ids.clone()),
    };
    let listed = |ranges: &[RangeInclusive<u32>]| checked(TokenRanges::new(ranges.to_vec()));
    match tokens {
        Tokens::Unchecked(id) => {
            context.limits.admit_token(*id, known.extent()).map(|()| TokenRanges::of([*id]))
        }
        Tokens::Listed(ranges) => listed(ranges),
        Tokens::AllBut(ranges) => Ok(known.minus(&listed(ranges)?)),
        Tokens::Named(name) => {
            let Format::Lark(options) = context.format else {
                unreachable!("only Lark names tokens")
            };
            match options.token_names.get(*name) {
                Some(ids) if !ids.is_empty() => {
                    budget.spend(ids.len())?;
                    checked(TokenRanges::of(ids.iter().copied()))
                }
                _ => Err(invalid(format!("token_names gives no token for {name}"))),
            }
        }
    }
}

/// An error in the `schema` at `span`, placed in the source around it.
fn schema_fault(error: &Error, schema: &str, span: Span) -> Fault {
    let Some(&Location::Text { line, column }) = error.location() else {
        return span.fault(error.kind(), format!("in this schema: {error}"));
    };
    let line_start: usize = schema.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let before: usize = schema[line_start..].chars().take(column - 1).map(char::len_utf8).sum();
    let at = span.start + line_start + before;
    Span::new(at, at).fault(error.kind(), error.message())
}
