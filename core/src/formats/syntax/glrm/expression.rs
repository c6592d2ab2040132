//! GLRM's expressions, from the loosest operator to the atoms.

use super::GlrmParser;
use crate::formats::ast::{AstId, ExprKind, ONCE, OperandIds};
use crate::formats::fault::Fallible;
use crate::formats::syntax::class::any_byte;
use crate::formats::syntax::cursor::OpenCounts;
use crate::formats::syntax::string::Escapes;
use crate::pattern::Dialect;
use crate::regex::Count;

/// The words that end a body.
const RESERVED: [&str; 10] =
    ["start", "nt", "t", "internal", "ignore", "extern", "grammar", "pragma", "accept", "edge"];

impl<'a> GlrmParser<'a, '_> {
    pub(super) fn choice(&mut self) -> Fallible<AstId> {
        let mut alternatives = OperandIds::new();
        while alternatives.is_empty() || self.cursor.take("|") {
            alternatives.push(self.difference()?);
        }
        Ok(self.ast.join(ExprKind::Choice, &alternatives))
    }

    fn difference(&mut self) -> Fallible<AstId> {
        let mut operands = OperandIds::new();
        while operands.is_empty() || self.cursor.take("-") {
            let operand = self.intersection()?;
            let node = &self.ast[operand];
            if !operands.is_empty()
                && matches!(node.kind, ExprKind::Sequence)
                && node.parentheses == 0
            {
                return Err(node.span.syntax("a sequence after `-` needs parentheses"));
            }
            operands.push(operand);
        }
        Ok(self.ast.join(ExprKind::Difference, &operands))
    }

    fn intersection(&mut self) -> Fallible<AstId> {
        let mut operands = OperandIds::new();
        while operands.is_empty() || self.cursor.take("&") {
            operands.push(self.sequence()?);
        }
        Ok(self.ast.join(ExprKind::Intersection, &operands))
    }

    fn sequence(&mut self) -> Fallible<AstId> {
        let mut parts = OperandIds::new();
        while parts.is_empty() || self.sees_atom() {
            let (start, atom) = (self.cursor.offset(), self.atom()?);
            parts.push(if self.cursor.take("~") {
                self.separated(atom, start)?
            } else if let Some(count) = self.cursor.quantifier(OpenCounts::Plain)? {
                self.repeat(atom, count, start)
            } else {
                atom
            });
        }
        Ok(self.ast.join(ExprKind::Sequence, &parts))
    }

    /// The list after `separator ~`.
    fn separated(&mut self, separator: AstId, start: usize) -> Fallible<AstId> {
        let (nonempty, mut operands) = (self.cursor.take("+"), vec![separator]);
        self.cursor.open("(")?;
        while operands.len() == 1 || self.sees_atom() {
            let (start, atom) = (self.cursor.offset(), self.atom()?);
            let count = self.cursor.quantifier(OpenCounts::Plain)?.unwrap_or(ONCE);
            operands.push(self.repeat(atom, count, start));
        }
        self.cursor.close(")")?;
        Ok(self.ast.node(ExprKind::Separated { nonempty }, operands, self.cursor.since(start)))
    }

    fn repeat(&mut self, atom: AstId, count: Count, start: usize) -> AstId {
        self.ast.node(ExprKind::Repeat(count), [atom], self.cursor.since(start))
    }

    fn sees_atom(&self) -> bool {
        match self.cursor.peek_name() {
            Some(name) => !RESERVED.contains(&name),
            None => self.cursor.rest().starts_with(['(', '"', '\'', '/', '`', '@', '[', '.']),
        }
    }

    fn atom(&mut self) -> Fallible<AstId> {
        let start = self.cursor.offset();
        if self.cursor.sees("(") {
            self.cursor.open("(")?;
            let inner = self.choice()?;
            self.cursor.close(")")?;
            self.ast[inner].parentheses += 1;
            Ok(inner)
        } else if self.sees_shortest() {
            self.cursor.take_keyword("shortest");
            self.cursor.open("{")?;
            let inner = self.choice()?;
            self.cursor.close("}")?;
            Ok(self.ast.node(ExprKind::Shortest, [inner], self.cursor.since(start)))
        } else {
            self.leaf()
        }
    }

    /// The word is not reserved, so `shortest{2}` repeats a rule of that name.
    #[inline(never)] // Kept out of the call frames that nesting repeats.
    fn sees_shortest(&self) -> bool {
        let mut ahead = self.cursor.clone();
        ahead.take_keyword("shortest") && ahead.take("{") && !ahead.sees_digit()
    }

    #[inline(never)] // Likewise.
    pub(super) fn leaf(&mut self) -> Fallible<AstId> {
        let (start, rest) = (self.cursor.offset(), self.cursor.rest());
        self.patterns.check_limits(start)?;
        let unprefixed = rest.strip_prefix('b').unwrap_or(rest);
        let kind = if unprefixed.starts_with(['"', '\'']) {
            let escapes = if self.cursor.eat("b") { Escapes::GlrmBytes } else { Escapes::Glrm };
            let bytes = self.cursor.string(escapes)?;
            self.cursor.end_word(start);
            ExprKind::Literal(bytes.into())
        } else if unprefixed.strip_prefix('/').is_some_and(|it| !it.starts_with(['/', '*'])) {
            ExprKind::Pattern(self.patterns.read(&mut self.cursor, &Dialect::STRICT)?)
        } else if self.cursor.sees("[") {
            ExprKind::Pattern(self.cursor.class(Escapes::Ebnf)?)
        } else if self.cursor.take(".") {
            ExprKind::Pattern(any_byte())
        } else if self.cursor.take_keyword("eps") {
            ExprKind::Literal(Box::default())
        } else if self.cursor.take("@") {
            self.marker()?
        } else if self.sees_atom() && !self.cursor.sees("/*") {
            return self.reference();
        } else {
            return Err(self.cursor.expected("an expression (`eps` is the empty text)"));
        };
        Ok(self.ast.leaf(kind, self.cursor.since(start)))
    }

    fn marker(&mut self) -> Fallible<ExprKind<'a>> {
        if self.cursor.peek_name() == Some("token") {
            let message = "GLRM has no numeric tokens; declare `extern token NAME` and bind it";
            return Err(self.cursor.here().syntax(message));
        }
        self.keyword("mark")?;
        self.cursor.expect("(")?;
        let id = self.cursor.number()?;
        self.cursor.expect(")").map(|()| ExprKind::Marker(id))
    }
}
