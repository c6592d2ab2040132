//! The brackets after a definition's name, in the `llm` profile.

use super::Parser;
use crate::formats::ast::{Ast, Definition, Kind, NodeId, Role};
use crate::formats::fault::Fallible;

/// What the attributes of a definition do to its language.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    ending: Option<Ending>,
    /// Whether the body is read as one lexeme, as it is when it has its own sampling.
    is_one_lexeme: bool,
}

#[derive(Clone, Copy)]
enum Ending {
    /// As any terminal does. That is what an empty `suffix` or `stop` asks for.
    Ordinary,
    FirstMatch,
    /// At the first match of the body and then this.
    Suffix(NodeId),
    /// Likewise, but what follows may share it.
    Stop(NodeId),
}

impl Attributes {
    pub fn apply<'a>(self, definition: Definition<'a>, ast: &mut Ast<'a>) -> Definition<'a> {
        let Definition { name, role, body, .. } = definition;
        let is_child = matches!(ast[body].kind, Kind::Json | Kind::Inline { .. } | Kind::Slot(_));
        let span = ast[body].span;
        let mut lazy = |parts: &[NodeId], stop: Option<NodeId>| {
            let whole = ast.join(Kind::Sequence, parts);
            // A match counts only after a byte, or `/.*/` would match nothing but the empty text.
            let empty = ast.empty(span);
            let nonempty = ast.node(Kind::Difference, [whole, empty], span);
            let shortest = ast.node(Kind::Shortest, [nonempty], span);
            ast.node(Kind::Lazy(name), [shortest].into_iter().chain(stop), span)
        };
        let body = match self.ending {
            None if is_child || !self.is_one_lexeme => return definition,
            None | Some(Ending::Ordinary) => body,
            Some(Ending::FirstMatch) => lazy(&[body], None),
            Some(Ending::Suffix(suffix)) => lazy(&[body, suffix], None),
            Some(Ending::Stop(stop)) => lazy(&[body, stop], Some(stop)),
        };
        let role = if role == Role::Rule { Role::Terminal } else { role };
        Definition { role, body, ..definition }
    }
}

impl Parser<'_, '_> {
    #[inline(never)] // Kept out of the frames that nesting repeats.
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
                "lazy" => attributes.ending = Some(Ending::FirstMatch),
                "suffix" => attributes.ending = Some(self.closer(Ending::Suffix)?),
                "stop" => attributes.ending = Some(self.closer(Ending::Stop)?),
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
            && matches!(attributes.ending, None | Some(Ending::FirstMatch))
        {
            return Err(span.invalid("stop_capture needs stop or suffix"));
        }
        self.cursor.expect("]").map(|()| attributes)
    }

    /// `=` and a string, a regex or a terminal's name.
    fn closer(&mut self, ending: fn(NodeId) -> Ending) -> Fallible<Ending> {
        self.cursor.expect("=")?;
        let closer = self.leaf()?;
        let is_empty = matches!(&self.ast[closer].kind, Kind::Literal(bytes) if bytes.is_empty());
        Ok(if is_empty { Ending::Ordinary } else { ending(closer) })
    }
}
