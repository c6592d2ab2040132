//! The atoms that reach outside a grammar: exact tokens, slots and child grammars.

use super::{AstLowering, WantedMatches};
use crate::formats::SourceContext;
use crate::formats::ast::ExprKind;
use crate::formats::fault::{At, Fallible, Span};
use crate::grammar::{Atom, Cfg};
use crate::json_schema;

impl AstLowering<'_, '_> {
    /// Lowers them all, since one that is never used must still be sound, and bound.
    pub(super) fn add_outside_atoms(&mut self, context: &mut SourceContext) -> Fallible<()> {
        for node in self.ast.node_ids() {
            let span = self.ast[node].span;
            let atom = match (&self.ast[node].kind, context.vocab) {
                (ExprKind::Slot(requirement), _) => self.builder.slot((**requirement).clone()),
                (&ExprKind::Inline { name: Some(name), index }, _) => {
                    self.builder.embed(name, &self.inline[index]).at(span)?
                }
                (&ExprKind::Inline { name: None, index }, _) => {
                    self.embed_sharing_slots(&self.inline[index]).at(span)?
                }
                // Only the slots are wanted, so any token will do.
                (ExprKind::Tokens(_) | ExprKind::Json, None) => self.builder.tokens([0..=0]),
                (ExprKind::Tokens(tokens), Some(vocab)) => {
                    self.token_atom(tokens, vocab, context).at(span)?
                }
                (ExprKind::Json, Some(_)) => self.schema(span, context)?,
                _ => continue,
            };
            self.atoms.insert((node, WantedMatches::Whole), atom);
        }
        self.keep_tokens_out_of_text(context)
    }

    fn embed_sharing_slots(&mut self, child: &Cfg) -> Fallible<Atom> {
        let atom = self.builder.embed("", child)?;
        for slot in child.requirements() {
            let shared = self.builder.slot(slot.clone());
            self.builder.fill(&slot.within("").name, shared);
        }
        Ok(atom)
    }

    fn schema(&mut self, span: Span, context: &mut SourceContext) -> Fallible<Atom> {
        let schema = &context.source[span];
        let (child, warnings) = json_schema::read(schema, &Default::default(), context.limits)
            .map_err(|error| span.fault_in_json(schema, "this schema", &error))?;
        for warning in warnings {
            context.warn(span, format!("in this schema: {warning}"));
        }
        self.builder.embed("json", &child).inspect(|&it| self.builder.mark_json_unit(it)).at(span)
    }
}
