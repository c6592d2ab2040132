//! Ignored text, as a part of a fused terminal.
//!
//! Longest match decides where an ignored lexeme ends. For white space and comments the next
//! character alone decides it: `/ +/` ends before anything but a space, and `/#.*/` before a line
//! break. A lexeme with the ignored text before it is then a plain regular language.

use super::characters::Characters;
use crate::formats::ast::{Ast, AstId, ExprKind, WrittenAutomaton};
use crate::formats::fault::{Fallible, Span};
use crate::formats::language::Language;
use crate::formats::terminals::Terminals;
use crate::grammar::Lexing;
use crate::limits::Budget;
use crate::regex::{Class, Count, Node, Regex, UNBOUNDED};

/// The term for a gap grows exponentially with the kinds of ignored text.
const MOST_KINDS: usize = 5;
/// Each kind is repeated before every lexeme of a fused terminal.
const MOST_LEAVES_OF_A_KIND: u32 = 32;

/// What can stand between two lexemes.
pub(super) enum Gap {
    Nothing,
    Regular(RegularGap),
    /// Only the parser can tell where the ignored text ends.
    Irregular,
}

pub(super) struct RegularGap {
    kinds: Vec<Ignored>,
    /// For each kind, the gaps that end with it.
    ending_with: Vec<AstId>,
}

/// An ignored terminal, or one of its alternatives.
struct Ignored {
    language: Language,
    /// A lexeme ends exactly where no word of this follows, such as a further `\r?\n`.
    round: Regex,
    /// The characters that those words start with.
    lengthened_by: Class,
}

impl Gap {
    pub fn of(
        ast: &mut Ast,
        characters: &Characters,
        lexing: Lexing,
        terminals: &mut Terminals,
        budget: &mut Budget,
    ) -> Fallible<Self> {
        let Some(&first) = ast.ignored.first() else { return Ok(Self::Nothing) };
        let mut kinds = Vec::new();
        for &node in &ast.ignored {
            let language = terminals.language(ast, node, budget)?;
            match Ignored::kinds_of(&language, lexing, terminals)? {
                Some(more) if kinds.len() + more.len() <= MOST_KINDS => kinds.extend(more),
                _ => return Ok(Self::Irregular),
            }
        }
        for kind in kinds.iter().filter(|kind| kind.round.facts().longest > 1) {
            let ignored = kinds.iter().map(|it| it.language.clone());
            let lexemes = ast.reachable().into_iter().filter_map(|it| characters.lexeme(ast, it));
            for next in ignored.chain(lexemes) {
                budget.spend(next.breadth())?;
                if !kind.is_decided_by_first_character(&next, terminals)? {
                    return Ok(Self::Irregular);
                }
            }
        }
        let ending_with = gaps_ending_with_each(&kinds, ast, ast[first].span);
        Ok(Self::Regular(RegularGap { kinds, ending_with }))
    }
}

impl RegularGap {
    /// Whether every gap can go on to a word of `lexeme`.
    pub fn always_leads_to(&self, lexeme: &Language) -> bool {
        let mut leads: Vec<_> = self.kinds.iter().map(|it| it.can_precede(lexeme)).collect();
        for _ in 1..self.kinds.len() {
            for (index, kind) in self.kinds.iter().enumerate() {
                let mut onward = self.kinds.iter().zip(&leads).filter(|(_, leads)| **leads);
                leads[index] |= onward.any(|(next, _)| kind.can_precede(&next.language));
            }
        }
        !leads.contains(&false)
    }

    /// An expression for any ignored text, and then `lexeme`.
    pub fn before(&self, lexeme: Language, ast: &mut Ast, span: Span) -> AstId {
        let mut ways = vec![ast.leaf(ExprKind::Pattern(lexeme.clone()), span)];
        for (kind, &gap) in self.kinds.iter().zip(&self.ending_with) {
            let after = ast.leaf(ExprKind::Pattern(kind.followers_in(&lexeme)), span);
            ways.push(ast.node(ExprKind::Sequence, [gap, after], span));
        }
        ast.node(ExprKind::Choice, ways, span)
    }
}

/// The paths of an automaton with a start, and a state after each kind.
fn gaps_ending_with_each(kinds: &[Ignored], ast: &mut Ast, span: Span) -> Vec<AstId> {
    let start = kinds.len();
    let (mut edges, mut labels) = (Vec::new(), Vec::new());
    for (to, next) in kinds.iter().enumerate() {
        let after_each = kinds.iter().map(|kind| kind.followers_in(&next.language));
        for (from, language) in after_each.chain([next.language.clone()]).enumerate() {
            edges.push((from, to));
            labels.push(ast.leaf(ExprKind::Pattern(language), span));
        }
    }
    let ending_with = |last| {
        let paths = WrittenAutomaton {
            states: start + 1,
            start,
            accepting: vec![last],
            edges: edges.clone(),
        };
        ast.node(ExprKind::Automaton(paths.into()), labels.iter().copied(), span)
    };
    (0..kinds.len()).map(ending_with).collect()
}

impl Ignored {
    /// The alternatives of `terminal`, if the next character decides where each one ends.
    fn kinds_of(
        terminal: &Language,
        lexing: Lexing,
        terminals: &mut Terminals,
    ) -> Fallible<Option<Vec<Self>>> {
        let is_small = |term: &&Regex| term.facts().size <= MOST_LEAVES_OF_A_KIND;
        let whole = terminal.over_scalars().filter(|it| is_small(it) && !terminal.looks_outside());
        let Some(whole) = whole else { return Ok(None) };
        let alternatives = match whole.node() {
            Node::Union(alternatives) => alternatives,
            _ => std::slice::from_ref(whole),
        };
        let mut kinds = Vec::new();
        for alternative in alternatives {
            let is_longest = lexing != Lexing::Any;
            let round = if is_longest { repeated_at_end(alternative) } else { Regex::nothing() };
            let Some(lengthened_by) = first_characters(&round) else { return Ok(None) };
            if is_longest
                && terminals.can_lengthen(whole, alternative, &lengthened_by.complement())?
            {
                return Ok(None);
            }
            let language = terminal.narrowed_to(alternative.clone());
            kinds.push(Self { language, round, lengthened_by });
        }
        Ok(Some(kinds))
    }

    /// Whether each word of `next` that starts as a round does also holds the whole of one.
    fn is_decided_by_first_character(
        &self,
        next: &Language,
        terminals: &mut Terminals,
    ) -> Fallible<bool> {
        if self.followers_in(next).term() == next.term() {
            return Ok(true);
        }
        let starting = |head: Regex| head.then(Regex::any_text());
        let lengthening =
            next.term().clone().and(starting(Regex::class(self.lengthened_by.clone())));
        Ok(!terminals.is_inhabited(&lengthening.minus(starting(self.round.clone())))?)
    }

    /// The words of `next` that can come right after a lexeme of this kind.
    fn followers_in(&self, next: &Language) -> Language {
        next.narrowed_to(not_starting_with(next.term(), &self.lengthened_by))
    }

    fn can_precede(&self, next: &Language) -> bool {
        self.followers_in(next).term().facts().inhabited
    }
}

/// What is repeated without bound at the end of `term`, or else nothing.
fn repeated_at_end(mut term: &Regex) -> Regex {
    while let Node::Concat(_, rest) = term.node() {
        term = rest;
    }
    match term.node() {
        Node::Repeat(round, Count { max: UNBOUNDED, .. }) if !round.is_nullable() => round.clone(),
        _ => Regex::nothing(),
    }
}

/// The characters that the words of `term` start with, if its structure shows just which they are.
fn first_characters(term: &Regex) -> Option<Class> {
    let of_all = |parts: &mut dyn Iterator<Item = &Regex>| {
        let classes = parts.map(first_characters).collect::<Option<Vec<_>>>()?;
        Some(Class::new(classes.iter().flat_map(Class::ranges).copied()))
    };
    match term.node() {
        Node::Nothing | Node::Empty => Some(Class::default()),
        _ if !term.facts().plain => None,
        Node::Class(class) => Some(class.clone()),
        Node::Concat(first, rest) if first.is_nullable() => of_all(&mut [first, rest].into_iter()),
        Node::Concat(first, _) | Node::Repeat(first, _) => first_characters(first),
        Node::Union(operands) => of_all(&mut operands.iter()),
        _ => None,
    }
}

/// It keeps the term free of differences where it can, since scans are quicker without them.
fn not_starting_with(term: &Regex, banned: &Class) -> Regex {
    let narrowed = |part: &Regex| not_starting_with(part, banned);
    match term.node() {
        _ if banned.is_empty() => term.clone(),
        Node::Class(class) => Regex::class(class.without(banned)),
        Node::Concat(first, rest) if !first.is_nullable() => narrowed(first).then(rest.clone()),
        Node::Union(operands) => Regex::union(operands.iter().map(narrowed)),
        Node::Repeat(body, count) if count.min > 0 => match narrowed(body) {
            first if first == *body => term.clone(),
            first => first.then(body.clone().repeated(count.less_one())),
        },
        Node::Shortest(body) => narrowed(body).shortest(),
        _ => {
            let starting = Regex::class(banned.clone()).then(Regex::any_text());
            term.clone().minus(starting)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn class(characters: &str) -> Class {
        Class::new(characters.chars().map(|it| (it.into(), it.into())))
    }

    #[test]
    fn a_line_break_is_lengthened_by_what_starts_another() {
        let line_break = Regex::text("\r").optional().then(Regex::text("\n"));
        assert_eq!(repeated_at_end(&line_break.clone().plus()), line_break);
        assert_eq!(repeated_at_end(&line_break), Regex::nothing());
        assert_eq!(first_characters(&line_break), Some(class("\r\n")));
    }

    #[test]
    fn only_the_first_character_is_narrowed() {
        let [space, both] = [class(" "), class(" \n")].map(Regex::class);
        let narrowed = not_starting_with(&both.clone().plus(), &class("\n"));
        assert_eq!(narrowed, space.then(both.star()));
    }
}
