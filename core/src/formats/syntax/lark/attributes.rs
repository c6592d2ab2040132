//! The brackets after a definition's name, in the `llm` profile.

use super::LarkParser;
use crate::formats::ast::{Ast, AstId, Definition, DefinitionKind, ExprKind};
use crate::formats::fault::Fallible;

/// What the attributes of a definition do to its language.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    ending: Option<LexemeEnd>,
    /// Whether the body is read as one lexeme, as it is when it has its own sampling.
    is_one_lexeme: bool,
}

#[derive(Clone, Copy)]
enum LexemeEnd {
    /// As any terminal does. That is what an empty `suffix` or `stop` asks for.
    Ordinary,
    FirstMatch,
    /// At the first match of the body and then this.
    Suffix(AstId),
    /// Likewise, but what follows may share it.
    Stop(AstId),
}

impl Attributes {
    pub fn apply<'a>(self, definition: Definition<'a>, ast: &mut Ast<'a>) -> Definition<'a> {
        let Definition { name, role, body, .. } = definition;
        let is_child =
            matches!(ast[body].kind, ExprKind::Json | ExprKind::Inline { .. } | ExprKind::Slot(_));
        let span = ast[body].span;
        let mut lazy = |parts: &[AstId], stop: Option<AstId>| {
            let whole = ast.join(ExprKind::Sequence, parts);
            // A match counts only after a byte, or `/.*/` would match nothing but the empty text.
            let empty = ast.empty(span);
            let nonempty = ast.node(ExprKind::Difference, [whole, empty], span);
            let shortest = ast.node(ExprKind::Shortest, [nonempty], span);
            ast.node(ExprKind::Lazy(name), [shortest].into_iter().chain(stop), span)
        };
        let body = match self.ending {
            None if is_child || !self.is_one_lexeme => return definition,
            None | Some(LexemeEnd::Ordinary) => body,
            Some(LexemeEnd::FirstMatch) => lazy(&[body], None),
            Some(LexemeEnd::Suffix(suffix)) => lazy(&[body, suffix], None),
            Some(LexemeEnd::Stop(stop)) => lazy(&[body, stop], Some(stop)),
        };
        let role = if role == DefinitionKind::Rule { DefinitionKind::Terminal } else { role };
        Definition { role, body, ..definition }
    }
}

impl LarkParser<'_, '_> {
    #[inline(never)] // Kept out of the call frames that nesting repeats.
    pub(super) fn attributes(&mut self) -> Fallible<Attributes> {
        let mut attributes = Attributes::default();
        if !self.cursor.sees("[") {
            return Ok(attributes);
        }
        self.require_llm_profile(self.cursor.here())?;
        let (mut separator, mut stop_capture) = ("[", None);
        while self.cursor.take(std::mem::replace(&mut separator, ",")) {
            let (name, span) = self.cursor.name()?;
            self.patterns.check_limits(span.start)?;
            match name {
                "lazy" | "suffix" | "stop" if attributes.ending.is_some() => {
                    return Err(span.invalid("only one of lazy, suffix and stop can be given"));
                }
                "lazy" => attributes.ending = Some(LexemeEnd::FirstMatch),
                "suffix" => attributes.ending = Some(self.closer(LexemeEnd::Suffix)?),
                "stop" => attributes.ending = Some(self.closer(LexemeEnd::Stop)?),
                // A capture leaves the language alone.
                "capture" if !self.cursor.sees("=") => {}
                "capture" | "stop_capture" => {
                    self.cursor.expect("=")?;
                    self.text()?;
                    self.cursor.end_word(span.start);
                    stop_capture = stop_capture.or((name == "stop_capture").then_some(span));
                }
                "temperature" => {
                    self.cursor.expect("=")?;
                    self.cursor.skip_real_number()?;
                    self.context
                        .warn(span, "temperature is ignored: a mask does not sample".into());
                    attributes.is_one_lexeme = true;
                }
                "max_tokens" => {
                    return Err(span.unsupported(
                        "max_tokens cannot be enforced, since it is no set of texts; end the text \
                         with a suffix, or bound its length with a count",
                    ));
                }
                _ => return Err(span.syntax(format!("there is no attribute called {name}"))),
            }
        }
        if let Some(span) = stop_capture
            && matches!(attributes.ending, None | Some(LexemeEnd::FirstMatch))
        {
            return Err(span.invalid("stop_capture needs stop or suffix"));
        }
        self.cursor.expect("]").map(|()| attributes)
    }

    /// `=` and a string, a regex or a terminal's name.
    fn closer(&mut self, ending: fn(AstId) -> LexemeEnd) -> Fallible<LexemeEnd> {
        self.cursor.expect("=")?;
        let closer = self.leaf()?;
        let is_empty =
            matches!(&self.ast[closer].kind, ExprKind::Literal(bytes) if bytes.is_empty());
        Ok(if is_empty { LexemeEnd::Ordinary } else { ending(closer) })
    }
}
