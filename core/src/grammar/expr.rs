//! Rule bodies as regular expressions over terminals and rules.

use super::{Atom, CfgBuilder, Rule, StateId};
use crate::regex::Count;

/// The body of a rule.
#[derive(Clone, Debug)]
pub enum Expr {
    /// One terminal or rule.
    Atom(Atom),
    /// Each part in order. With no parts, the empty text.
    Sequence(Vec<Expr>),
    /// Any one alternative. With none, nothing at all.
    Choice(Vec<Expr>),
    /// The body from `min` to `max` times.
    Repeat {
        /// What is repeated.
        body: Box<Expr>,
        /// The fewest repetitions.
        min: u64,
        /// The most repetitions, if there is a most.
        max: Option<u64>,
    },
}

impl<T: Into<Atom>> From<T> for Expr {
    fn from(atom: T) -> Self {
        Self::Atom(atom.into())
    }
}

impl CfgBuilder {
    /// Adds `body` to the alternatives of `rule`.
    pub fn define(&mut self, rule: Rule, body: &Expr) {
        self.connect(rule.start, body, rule.end);
    }

    /// Adds no edge into `from` and none out of `to`, so alternatives can share both.
    fn connect(&mut self, from: StateId, expr: &Expr, to: StateId) {
        match expr {
            Expr::Atom(atom) => self.edge(from, *atom, to),
            Expr::Sequence(parts) => {
                let Some((last, parts)) = parts.split_last() else {
                    return self.edge(from, Atom::EMPTY, to);
                };
                let mut at = from;
                for part in parts {
                    let next = self.state();
                    self.connect(at, part, next);
                    at = next;
                }
                self.connect(at, last, to);
            }
            Expr::Choice(alternatives) => {
                alternatives.iter().for_each(|alternative| self.connect(from, alternative, to));
            }
            Expr::Repeat { body, min: min @ (0 | 1), max: max @ (None | Some(1)) } => {
                let (before, after) = (self.step(from, Atom::EMPTY), self.state());
                self.connect(before, body, after);
                self.edge(after, Atom::EMPTY, to);
                if *min == 0 {
                    self.edge(from, Atom::EMPTY, to);
                }
                if max.is_none() {
                    self.edge(after, Atom::EMPTY, before);
                }
            }
            Expr::Repeat { body, min, max } => {
                let item = match **body {
                    Expr::Atom(atom) => atom,
                    _ => {
                        let item = self.rule();
                        self.define(item, body);
                        item.into()
                    }
                };
                self.counted(from, item, Count::new(*min, *max), to);
            }
        }
    }
}
