//! Warns of a terminal that longest match can never end, because it takes whatever must follow.
//!
//! The proof is read off the structure: every word of the terminal is still one with any first
//! character of the next part appended. It looks at a bounded number of nodes, and stays silent
//! when those do not settle it.

use crate::formats::ast::{Ast, Kind, NodeId};
use crate::formats::fault::Fallible;
use crate::formats::terminals::Terminals;
use crate::formats::{Context, Format};
use crate::limits::Budget;
use crate::regex::{Class, Count, Node, Regex, UNBOUNDED};

/// The nodes that one proof may look at.
const FUEL: u32 = 200;

pub(super) fn warn(
    ast: &Ast,
    terminals: &mut Terminals,
    context: &mut Context,
    budget: &mut Budget,
) -> Fallible<()> {
    for node in ast.reachable() {
        if !matches!(ast[node].kind, Kind::Sequence) {
            continue;
        }
        let parts = &ast[node].operands;
        for (index, &part) in parts[..parts.len() - 1].iter().enumerate() {
            let Some(last) = last_terminal(ast, part) else { continue };
            let language = terminals.language(ast, last, budget)?;
            let Some(term) = language.over_scalars().filter(|_| !language.has_fixed_length())
            else {
                continue;
            };
            let mut proof = Proof { ast, terminals, budget, term, fuel: FUEL };
            if ast.ignored.iter().all(|&ignored| proof.start_of(ignored) == Start::Swallowed)
                && proof.start_of_sequence(&parts[index + 1..]) == Start::Swallowed
            {
                context.warn(ast[part].span, message(ast, last, context.format));
            }
        }
    }
    Ok(())
}

fn message(ast: &Ast, terminal: NodeId, format: &Format) -> String {
    let name = ast.used(terminal).map_or("this terminal", |used| used.name);
    let way_out = match format {
        Format::Lark(_) => r#"compile with lexing="any""#,
        _ => "write it as a rule over single characters",
    };
    format!(
        "{name} also matches the start of what must follow it, so under longest match it can \
         never end here; keep that text out of it, or {way_out}"
    )
}

/// The terminal, other than a literal, that any nonempty match of `node` may end with.
fn last_terminal(ast: &Ast, mut node: NodeId) -> Option<NodeId> {
    for _ in 0..8 {
        node = match ast[node].kind {
            Kind::Literal(_) => return None,
            _ if ast.is_terminal(node) => return Some(node),
            Kind::Use(id) => ast[id].body,
            Kind::Sequence | Kind::Repeat(_) => *ast[node].operands.last()?,
            _ => return None,
        };
    }
    None
}

/// What is proved about the texts of an expression. A choice takes the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    /// Each starts with a character that the terminal takes.
    Swallowed,
    SwallowedOrEmpty,
    Unknown,
}

impl Start {
    fn then(self, rest: impl FnOnce() -> Self) -> Self {
        if self == Self::SwallowedOrEmpty { rest() } else { self }
    }

    fn repeated(self, count: Count) -> Self {
        if count.min == 0 { self.max(Self::SwallowedOrEmpty) } else { self }
    }

    fn of_choice(alternatives: impl Iterator<Item = Self>) -> Self {
        let mut known = alternatives.map(|start| (start != Self::Unknown).then_some(start));
        known.try_fold(Self::Swallowed, |all, it| Some(all.max(it?))).unwrap_or(Self::Unknown)
    }
}

struct Proof<'p, 'a> {
    ast: &'p Ast<'a>,
    terminals: &'p mut Terminals,
    budget: &'p mut Budget,
    /// The terminal in question.
    term: &'p Regex,
    fuel: u32,
}

impl Proof<'_, '_> {
    fn has_fuel(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }

    fn start_of(&mut self, node: NodeId) -> Start {
        let (ast, operands) = (self.ast, &self.ast[node].operands);
        match ast[node].kind {
            _ if !self.has_fuel() => Start::Unknown,
            // A terminal that cannot be built is reported when it is lowered.
            _ if ast.is_terminal(node) => match self.terminals.language(ast, node, self.budget) {
                Ok(it) => it.over_scalars().map_or(Start::Unknown, |it| self.start_of_term(it)),
                Err(_) => Start::Unknown,
            },
            Kind::Use(id) => self.start_of(ast[id].body),
            Kind::Sequence => self.start_of_sequence(operands),
            Kind::Choice => Start::of_choice(operands.iter().map(|&it| self.start_of(it))),
            Kind::Repeat(count) => self.start_of(operands[0]).repeated(count),
            Kind::Marker(_) => Start::SwallowedOrEmpty,
            _ => Start::Unknown,
        }
    }

    fn start_of_sequence(&mut self, parts: &[NodeId]) -> Start {
        let mut starts = parts.iter().map(|&part| self.start_of(part));
        starts.find(|&start| start != Start::SwallowedOrEmpty).unwrap_or(Start::SwallowedOrEmpty)
    }

    fn start_of_term(&mut self, term: &Regex) -> Start {
        match term.node() {
            _ if !self.has_fuel() => Start::Unknown,
            Node::Empty => Start::SwallowedOrEmpty,
            Node::Class(class) if self.can_append(self.term, class) => Start::Swallowed,
            Node::Concat(first, rest) => {
                self.start_of_term(first).then(|| self.start_of_term(rest))
            }
            Node::Union(all) => Start::of_choice(all.iter().map(|it| self.start_of_term(it))),
            Node::Repeat(body, count) => self.start_of_term(body).repeated(*count),
            Node::Shortest(kept) | Node::Difference(kept, _) => self.start_of_term(kept),
            _ => Start::Unknown,
        }
    }

    /// Whether every word of `term` is still one with any member of `class` appended.
    fn can_append(&mut self, term: &Regex, class: &Class) -> bool {
        match term.node() {
            _ if !self.has_fuel() => false,
            Node::Repeat(body, count) => count.max == UNBOUNDED && has_words(body, class),
            Node::Union(all) => all.iter().all(|it| self.can_append(it, class)),
            Node::Concat(first, rest) => match rest.node() {
                Node::Repeat(tail, Count { min: 0, .. }) if self.can_append(tail, class) => {
                    has_words(tail, class) || self.can_append(first, class)
                }
                _ => self.can_append(rest, class),
            },
            _ => false,
        }
    }
}

/// Whether each member of `class` is plainly a word of `term`.
fn has_words(term: &Regex, class: &Class) -> bool {
    let covers = |term: &Regex| match term.node() {
        Node::Class(own) => class.ranges().iter().all(|&(first, last)| own.covers(first, last)),
        _ => false,
    };
    if let Node::Union(all) = term.node() { all.iter().take(8).any(covers) } else { covers(term) }
}
