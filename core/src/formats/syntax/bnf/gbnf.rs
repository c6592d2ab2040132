//! What GBNF has and EBNF does not: its root, its tokens, and XGrammar's names, options and hints.

use super::macros::Macro;
use super::{BnfDialect, BnfParser};
use crate::formats::SourceContext;
use crate::formats::ast::{Ast, AstId, Definition, DefinitionKind, ExprKind};
use crate::formats::fault::{Fallible, Span};
use crate::formats::language::Language;
use crate::formats::syntax::cursor::{SourceCursor, is_in_name};
use crate::formats::syntax::pattern::Patterns;
use crate::formats::syntax::string::Escapes;
use crate::grammar::Claim;
use crate::regex::Class;
use crate::util::meter;

pub(in crate::formats::syntax) fn parse_gbnf<'a>(
    cursor: SourceCursor<'a>,
    mut patterns: Patterns,
    context: &mut SourceContext,
) -> Fallible<Ast<'a>> {
    let mut parser = BnfParser::new(cursor, &mut patterns, BnfDialect::Gbnf);
    parser.find_odd_names()?;
    while parser.cursor.peek().is_some() {
        let (name, span, body) = parser.definition()?;
        if let Some(earlier) = parser.ast.find(name) {
            context.warn(span, format!("this replaces the earlier definition of {name}"));
            parser.ast[earlier].body = body;
        } else {
            parser.ast.define(Definition::new(name, DefinitionKind::Rule, body), span)?;
        }
    }
    let (mut ast, top) = (parser.ast, Span::default());
    let root = ast.find("root").ok_or_else(|| top.invalid("there is no rule called root"))?;
    ast.start = Some(ast.leaf(ExprKind::Use(root), top));
    Ok(ast)
}

/// The length of what could be a rule's options, if `text` starts with that. It may also be a class.
pub(super) fn options_length(text: &str) -> usize {
    let Some(inside) = text.strip_prefix('[') else { return 0 };
    let mut is_quoted = false;
    for (at, byte) in inside.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            b']' if !is_quoted => return "[".len() + at + "]".len(),
            b'\n' | b'\\' => break,
            _ => {}
        }
    }
    0
}

/// The name that `text` starts with, were dots part of names.
fn dotted_word(text: &str) -> &str {
    let end = text.find(|next| !is_in_name(next) && !matches!(next, '-' | '.'));
    let word = &text[..end.unwrap_or(text.len())];
    meter::work(word.len() / 16);
    word
}

/// Those of a rule's options that change its language.
#[derive(Default)]
struct RuleOptions {
    is_lazy: bool,
    max_chars: Option<u64>,
}

impl<'a> BnfParser<'a, '_, '_> {
    /// llama.cpp reads `a.b` as three atoms and `Token ("x")` as two. So a word is XGrammar's dotted
    /// name only if the grammar defines it, and its macro only if the grammar does not.
    fn find_odd_names(&mut self) -> Fallible<()> {
        let mut line = self.cursor.clone();
        while line.peek().is_some() {
            line.eat_while(char::is_whitespace);
            let word = dotted_word(line.rest());
            if (word.contains('.') || Macro::named(word).is_some()) && self.defines(&line, word) {
                self.patterns.check_limits(line.offset())?;
                meter::hold(2 * size_of::<&str>());
                self.odd_names.insert(word);
            }
            line.eat_while(|next| next != '\n');
        }
        Ok(())
    }

    pub(super) fn odd_name_at(&self, cursor: &SourceCursor<'a>) -> Option<&'a str> {
        let word = (!self.odd_names.is_empty()).then(|| dotted_word(cursor.rest()));
        word.filter(|word| self.odd_names.contains(word))
    }

    /// All of the definition of `name` that follows the name.
    pub(super) fn gbnf_body(&mut self, name: &'a str) -> Fallible<AstId> {
        let options = self.rule_options()?;
        let earlier_nodes = self.ast.node_ids().len();
        let mut body = self.body()?;
        // A hint about what follows the rule, which is no part of its language.
        if self.cursor.sees("(=") {
            self.cursor.open("(=")?;
            self.choice()?;
            self.cursor.close(")")?;
        }
        if !options.is_lazy && options.max_chars.is_none() {
            return Ok(body);
        }
        // The options apply once, to the whole match, so the rule's calls of itself go without them.
        let (plain, span) =
            (Definition::new(name, DefinitionKind::Rule, body), self.ast[body].span);
        let plain = self.ast.derive(plain);
        for node in self.ast.nodes_after(earlier_nodes) {
            if matches!(self.ast[node].kind, ExprKind::Name(called) if called == name) {
                self.ast[node].kind = ExprKind::Use(plain);
            }
        }
        body = self.ast.leaf(ExprKind::Use(plain), span);
        // No lazy match can go on, which leaves a bound nothing to do.
        let narrowing = options.max_chars.filter(|_| !options.is_lazy);
        Ok(self.ast.node(narrowing.map_or(ExprKind::Shortest, ExprKind::EndingFrom), [body], span))
    }

    fn rule_options(&mut self) -> Fallible<RuleOptions> {
        let mut options = RuleOptions::default();
        if !self.cursor.sees("[") {
            return Ok(options);
        }
        let mut separator = "[";
        while self.cursor.take(std::mem::replace(&mut separator, ",")) {
            let (name, span) = self.cursor.name()?;
            match (name, self.cursor.take("=")) {
                ("lazy", false) => options.is_lazy = true,
                ("max_chars", true) => options.max_chars = Some(self.cursor.number()?),
                ("max_tokens", _) => {
                    let message = "max_tokens cannot be enforced, since it is no set of texts; \
                                   use max_chars";
                    return Err(span.unsupported(message));
                }
                // The rest leave the language alone.
                ("capture", false) => {}
                ("capture" | "stop_capture", true) => _ = self.text()?,
                ("temperature", true) => self.cursor.skip_real_number()?,
                (_, true) if name.starts_with("capture_hidden_") => {
                    _ = self.cursor.number::<u64>()?
                }
                _ => {
                    return Err(span.syntax(
                        "expected lazy, max_chars=N, capture, capture=\"name\" or temperature=X",
                    ));
                }
            }
        }
        self.cursor.expect("]").map(|()| options)
    }

    /// A string, and its span.
    pub(super) fn text(&mut self) -> Fallible<(String, Span)> {
        if !self.cursor.sees_quote() {
            return Err(self.cursor.expected("a string"));
        }
        let (start, bytes) = (self.cursor.offset(), self.cursor.string(Escapes::Gbnf)?);
        let text = String::from_utf8(bytes).expect("GBNF's escapes all stand for characters");
        Ok((text, self.cursor.end_word(start)))
    }

    pub(super) fn gbnf_atom(&mut self) -> Fallible<ExprKind<'a>> {
        if self.cursor.take(".") {
            return Ok(ExprKind::Pattern(Language::scalar_in(Class::scalars())));
        }
        let is_negated = self.cursor.sees("!<") && self.cursor.eat("!");
        let ids = if self.cursor.take("<[") {
            self.cursor.token_ranges()?
        } else if self.cursor.sees("<") {
            self.cursor.token_name()?
        } else {
            return Err(self.cursor.expected("an expression"));
        };
        Ok(ExprKind::tokens(ids, is_negated, Claim::Bars))
    }
}
