//! GLRM's `fa { ... }` bodies.

use indexmap::IndexSet;

use super::GlrmParser;
use crate::formats::ast::{AstId, ExprKind, WrittenAutomaton};
use crate::formats::fault::Fallible;

impl<'a> GlrmParser<'a, '_> {
    pub(super) fn automaton(&mut self) -> Fallible<AstId> {
        let keyword = self.cursor.here();
        self.keyword("fa")?;
        self.cursor.open("{")?;
        let (mut states, mut start, mut accepting) = (IndexSet::new(), None, Vec::new());
        let (mut edges, mut labels) = (Vec::new(), Vec::new());
        while !self.cursor.sees("}") {
            let statement = self.cursor.here();
            if self.cursor.take_keyword("start") {
                if start.replace(self.state(&mut states)?).is_some() {
                    return Err(statement.invalid("this automaton already has a start"));
                }
            } else if self.cursor.take_keyword("accept") {
                accepting.push(self.state(&mut states)?);
                while self.cursor.take(",") {
                    accepting.push(self.state(&mut states)?);
                }
            } else {
                self.cursor.take_keyword("edge");
                let from = self.state(&mut states)?;
                self.cursor.expect("->")?;
                edges.push((from, self.state(&mut states)?));
                self.cursor.expect(":")?;
                labels.push(self.choice()?);
            }
            self.cursor.take(";");
        }
        self.cursor.close("}")?;
        let start = start.ok_or_else(|| keyword.invalid("this automaton has no start"))?;
        if accepting.is_empty() {
            return Err(keyword.invalid("this automaton has no accepting state"));
        }
        let automaton = WrittenAutomaton { states: states.len(), start, accepting, edges };
        Ok(self.ast.node(ExprKind::Automaton(automaton.into()), labels, keyword))
    }

    /// The index of the state that is named next.
    fn state(&mut self, states: &mut IndexSet<&'a str>) -> Fallible<usize> {
        let start = self.cursor.offset();
        let name = if self.cursor.sees_digit() {
            let digits = self.cursor.eat_while(|next| next.is_ascii_digit());
            self.cursor.end_word(start);
            digits.trim_start_matches('0')
        } else {
            self.name()?.0
        };
        Ok(states.insert_full(name).0)
    }
}
