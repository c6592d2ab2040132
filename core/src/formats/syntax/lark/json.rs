//! The directives of the `llm` profile that take JSON: `%json`, `%regex` and `%llguidance`.

use super::LarkParser;
use crate::formats::ast::{AstId, ExprKind};
use crate::formats::fault::{At, Fallible, Span};
use crate::formats::syntax::substrings;
use crate::json_schema::{Documents, Value};

impl<'a> LarkParser<'a, '_> {
    /// What follows `%json`. Only its extent is found here.
    pub(super) fn schema(&mut self) -> Fallible<AstId> {
        self.cursor.eat_while(|next| next.is_ascii_whitespace());
        let span = match self.cursor.peek_name() {
            Some("true" | "false") => self.cursor.name()?.1,
            _ => self.object_extent()?,
        };
        Ok(self.ast.leaf(ExprKind::Json, span))
    }

    /// The object after `%regex`.
    #[inline(never)] // Kept out of the call frames that nesting repeats.
    pub(super) fn substrings(&mut self) -> Fallible<AstId> {
        let (json, span) = self.object()?;
        let misshapen = || {
            span.invalid(
                "%regex takes one key: substring_chunks with a list of strings, or \
                 substring_words or substring_chars with a string",
            )
        };
        let only = json.children(Documents::ROOT).next();
        let only = only.filter(|_| json.child_count(Documents::ROOT) == 1).ok_or_else(misshapen)?;
        let budget = &mut self.cursor.budget();
        let runs = match (json.key(only), json.value(only)) {
            ("substring_words", Value::String(text)) => {
                substrings::runs_of(substrings::words(text), budget)
            }
            ("substring_chars", Value::String(text)) => {
                substrings::runs_of(substrings::characters(text), budget)
            }
            ("substring_chunks", Value::Array) => {
                let chunks = json.children(only).map(|chunk| json.as_str(chunk));
                substrings::runs_of(
                    chunks.collect::<Option<Vec<_>>>().ok_or_else(misshapen)?,
                    budget,
                )
            }
            _ => return Err(misshapen()),
        };
        Ok(self.ast.leaf(ExprKind::Pattern(runs.at(span)?), span))
    }

    /// The object after `%llguidance`. It holds for this grammar, and not for those inside it.
    #[inline(never)] // Likewise.
    pub(super) fn engine_options(&mut self, directive: Span) -> Fallible<()> {
        self.require_llm_profile(directive)?;
        let (json, span) = self.object()?;
        for option in json.children(Documents::ROOT) {
            match (json.key(option), json.value(option)) {
                ("ignore_once", &Value::Bool(is_on)) => self.ast.ignores_once = is_on,
                // Forcing is the caller's choice, and ignored text may always come first.
                ("no_forcing" | "allow_initial_skip", Value::Bool(_)) => {}
                ("allow_invalid_utf8", Value::Bool(false)) => {}
                ("allow_invalid_utf8", Value::Bool(true)) => {
                    return Err(span.unsupported(
                        "allow_invalid_utf8 cannot be honoured, since Lark's regexes match \
                         characters; bind a GLRM grammar of bytes to a slot",
                    ));
                }
                (
                    key @ ("ignore_once" | "no_forcing" | "allow_initial_skip"
                    | "allow_invalid_utf8"),
                    _,
                ) => {
                    return Err(span.invalid(format!("{key} must be true or false")));
                }
                (key, _) => return Err(span.unsupported(format!("the option {key:?} is unknown"))),
            }
        }
        Ok(())
    }

    fn object(&mut self) -> Fallible<(Documents<'a>, Span)> {
        let span = self.object_extent()?;
        let (text, subject) = (self.cursor.text_of(span), "this object");
        let json = Documents::parse(text, subject, self.cursor.limits());
        Ok((json.map_err(|error| span.fault_in_json(text, subject, &error))?, span))
    }

    /// Passes over the JSON object that is next, which may have lines of its own.
    fn object_extent(&mut self) -> Fallible<Span> {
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
        Ok(self.cursor.end_word(opening.start))
    }
}
