//! What the `llm` profile adds to Lark.

use super::Parser;
use crate::formats::LarkProfile;
use crate::formats::ast::{Kind, NodeId, Tokens};
use crate::formats::fault::{Fallible, Span};
use crate::formats::syntax::cursor::is_in_name;
use crate::grammar::SlotKind;

impl<'a> Parser<'a, '_> {
    pub(super) fn require_llm_profile(&self, span: Span) -> Fallible<()> {
        match self.profile {
            LarkProfile::Llm => Ok(()),
            LarkProfile::Recognition => Err(span.syntax("this syntax needs the llm profile")),
        }
    }

    /// The brackets after a definition's name. Returns whether they make it lazy.
    pub(super) fn attributes(&mut self) -> Fallible<bool> {
        self.require_llm_profile(self.cursor.here())?;
        self.cursor.expect("[")?;
        let mut is_lazy = false;
        loop {
            match self.cursor.name()? {
                ("lazy", _) => is_lazy = true,
                // A capture leaves the language alone.
                ("capture", _) if self.cursor.take("=") => {
                    self.text()?;
                    self.cursor.end_word(self.cursor.offset());
                }
                ("capture", _) => {}
                (other, span) => {
                    return Err(span.unsupported(format!(
                        "the attribute {other} cannot be enforced; end the text with its closer \
                         in a [lazy] terminal, or bound its length with a count"
                    )));
                }
            }
            if !self.cursor.take(",") {
                return self.cursor.expect("]").map(|()| is_lazy);
            }
        }
    }

    /// The object after `%llguidance`, which grammars often carry empty.
    pub(super) fn engine_options(&mut self, directive: Span) -> Fallible<()> {
        self.require_llm_profile(directive)?;
        match self.cursor.take("{") && self.cursor.take("}") {
            true => Ok(()),
            false => Err(directive.unsupported("the options of another engine are not read")),
        }
    }

    pub(super) fn llm_atom(&mut self) -> Fallible<NodeId> {
        let start = self.cursor.offset();
        self.require_llm_profile(self.cursor.here())?;
        let kind = if self.cursor.eat("%") {
            return self.schema(start);
        } else if self.cursor.take("<[") {
            Kind::Tokens(self.token_ranges()?.into())
        } else if self.cursor.eat("<|") {
            Kind::Tokens(self.token_name()?.into())
        } else if let Some(id) = self.cursor.numbered_atom("@token(")? {
            Kind::Tokens(Tokens::Listed(vec![id..=id]).into())
        } else if let Some(id) = self.cursor.numbered_atom("@mark(")? {
            Kind::Marker(id)
        } else if self.cursor.eat("@") {
            self.slot(start)?
        } else {
            return Err(self.cursor.expected("a token, as in <[7]> or <|name|>"));
        };
        Ok(self.ast.leaf(kind, self.cursor.since(start)))
    }

    fn token_ranges(&mut self) -> Fallible<Tokens<'a>> {
        if self.cursor.take("*") {
            return self.cursor.expect("]>").map(|()| Tokens::AllBut(Vec::new()));
        }
        let (is_negated, mut ranges) = (self.cursor.take("^"), Vec::new());
        while !self.cursor.take("]>") {
            if !ranges.is_empty() && !self.cursor.take(",") {
                return Err(self.cursor.expected("`,` or `]>`"));
            }
            let (start, first) = (self.cursor.offset(), self.cursor.number()?);
            let last = if self.cursor.take("-") { self.cursor.number()? } else { first };
            if last < first {
                let message = format!("the range runs from {first} down to {last}");
                return Err(self.cursor.since(start).invalid(message));
            }
            ranges.push(first..=last);
        }
        Ok(if is_negated { Tokens::AllBut(ranges) } else { Tokens::Listed(ranges) })
    }

    fn token_name(&mut self) -> Fallible<Tokens<'a>> {
        let name = self.cursor.eat_while(|next| !matches!(next, '|' | '\n'));
        if name.is_empty() {
            return Err(self.cursor.expected("the name of a token"));
        }
        self.cursor.expect("|>").map(|()| Tokens::Named(name))
    }

    fn slot(&mut self, start: usize) -> Fallible<Kind<'a>> {
        let name = self.cursor.clone().eat_while(|next| is_in_name(next) || next == '-');
        // The dash of `@name->alias` belongs to the arrow.
        let has_alias = name.ends_with('-') && self.cursor.rest()[name.len()..].starts_with('>');
        let name = self.cursor.advance(name.len() - usize::from(has_alias));
        if name.is_empty() {
            return Err(self.cursor.expected("the name of a slot"));
        }
        let span = self.cursor.end_word(start);
        if matches!(name, "mark" | "token") && self.cursor.sees("(") {
            return Err(span.syntax(format!("write @{name}(N) without spaces")));
        }
        Ok(Kind::Slot(self.cursor.requirement(name, SlotKind::Grammar, span)))
    }

    /// `%json { ... }`, after its `%`. Only the object's extent is found here.
    fn schema(&mut self, start: usize) -> Fallible<NodeId> {
        if self.cursor.name()?.0 != "json" {
            let message =
                "the only directive within a rule is %json; bind other grammars to @slots";
            return Err(self.cursor.since(start).unsupported(message));
        }
        self.cursor.eat_while(|next| next.is_ascii_whitespace());
        let (opening, mut depth) = (self.cursor.here(), 1_usize);
        if !self.cursor.eat("{") {
            return Err(self.cursor.expected("a JSON object"));
        }
        while depth > 0 {
            self.cursor.eat_while(|next| !matches!(next, '"' | '{' | '}'));
            if self.cursor.sees("\"") {
                self.cursor.delimited("string")?;
                continue;
            }
            let brace =
                self.cursor.bump().ok_or_else(|| opening.syntax("this object is not closed"));
            depth = if brace? == '{' { depth + 1 } else { depth - 1 };
        }
        Ok(self.ast.leaf(Kind::Json, self.cursor.end_word(opening.start)))
    }
}
