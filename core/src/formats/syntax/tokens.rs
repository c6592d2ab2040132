//! Tokens in angle brackets, as Lark's `llm` profile and GBNF both write them.

use super::cursor::SourceCursor;
use crate::formats::ast::TokenIds;
use crate::formats::fault::Fallible;

impl<'a> SourceCursor<'a> {
    /// The rest of `<[1, 3-5]>`, from its first number on.
    pub fn token_ranges(&mut self) -> Fallible<TokenIds<'a>> {
        let mut ranges = Vec::new();
        while !self.take("]>") {
            if !ranges.is_empty() && !self.take(",") {
                return Err(self.expected("`,` or `]>`"));
            }
            let (start, first) = (self.offset(), self.number()?);
            let last = if self.take("-") { self.number()? } else { first };
            if last < first {
                let message = format!("the range runs from {first} down to {last}");
                return Err(self.since(start).invalid(message));
            }
            ranges.push(first..=last);
        }
        Ok(TokenIds::Listed(ranges))
    }

    /// The `<think>` or `<|name|>` that is next. Only the latter may hold spaces and angle brackets.
    pub fn token_name(&mut self) -> Fallible<TokenIds<'a>> {
        let (start, mut barred) = (self.offset(), self.clone());
        let is_barred = barred.eat("<|")
            && !barred.eat_while(|next| !matches!(next, '|' | '\n')).is_empty()
            && barred.sees("|>");
        if is_barred {
            *self = barred;
            self.eat("|");
        } else {
            self.eat("<");
            let is_in_name = |next: char| !next.is_whitespace() && !matches!(next, '<' | '>');
            if self.eat_while(is_in_name).is_empty() {
                return Err(self.expected("a token, as in <[7]> or <think>"));
            }
        }
        self.expect(">")?;
        Ok(TokenIds::Named(self.text_of(self.since(start))))
    }
}
