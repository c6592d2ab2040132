//! GLRM's separated items, where an item that matches no text is absent and has no separator.
//!
//! A list is an automaton in two lanes: one until an item is present, and one from then on. The
//! same lanes, with no separator, split any expression into its empty and nonempty matches.

use super::{AstLowering, WantedMatches};
use crate::formats::ast::{Ast, AstId, ExprKind, ONCE, PerNode, WrittenAutomaton};
use crate::formats::fault::Fallible;
use crate::grammar::{Atom, Cfg, Rule, RuleSymbol, StateId};
use crate::regex::Count;

/// The states at one place in a list.
#[derive(Clone, Copy)]
struct Lanes {
    /// `None` after an item that cannot be absent.
    none_present: Option<StateId>,
    some_present: StateId,
}

impl AstLowering<'_, '_> {
    pub(super) fn define_by_presence(
        &mut self,
        rule: Rule,
        node: AstId,
        part: WantedMatches,
    ) -> Fallible<()> {
        let (ast, operands) = (self.ast, &self.ast[node].operands);
        self.builder.spend(16 * operands.len())?;
        let item = |&repeat: &AstId| match ast[repeat].kind {
            ExprKind::Repeat(count) => (ast[repeat].operands[0], count),
            _ => unreachable!("every item has a count"),
        };
        let first = Lanes { none_present: Some(rule.start), some_present: self.builder.state() };
        let last = match ast[node].kind {
            ExprKind::Separated { nonempty } => {
                let separator = self.atom(operands[0], WantedMatches::Whole)?;
                let last = self.list(first, separator, operands[1..].iter().map(item))?;
                Lanes { none_present: last.none_present.filter(|_| !nonempty), ..last }
            }
            ExprKind::Sequence => {
                self.list(first, Atom::EMPTY, operands.iter().map(|&it| (it, ONCE)))?
            }
            ExprKind::Repeat(_) => self.list(first, Atom::EMPTY, [item(&node)])?,
            ExprKind::Automaton(ref automaton) => self.paths(rule.start, automaton, operands)?,
            ExprKind::Choice | ExprKind::Use(_) => {
                let alternatives = if ast.used(node).is_some() { &[node] } else { &operands[..] };
                for &alternative in alternatives {
                    let alternative = self.atom(alternative, part)?;
                    self.builder.edge(rule.start, alternative, rule.end);
                }
                return Ok(());
            }
            _ => {
                return Err(ast[node].span.unsupported(
                    "this grammar can be empty, and is part of a separated item; \
                     make it match some text, and put `?` on the item",
                ));
            }
        };
        if let Some(none_present) = last.none_present.filter(|_| part != WantedMatches::Nonempty) {
            self.builder.edge(none_present, Atom::EMPTY, rule.end);
        }
        if part != WantedMatches::Empty {
            self.builder.edge(last.some_present, Atom::EMPTY, rule.end);
        }
        Ok(())
    }

    fn list(
        &mut self,
        first: Lanes,
        separator: Atom,
        items: impl IntoIterator<Item = (AstId, Count)>,
    ) -> Fallible<Lanes> {
        let mut items = items.into_iter().filter(|(_, count)| count.max > 0);
        items.try_fold(first, |before, (item, count)| self.item(before, separator, item, count))
    }

    fn item(&mut self, from: Lanes, separator: Atom, item: AstId, count: Count) -> Fallible<Lanes> {
        let (present, absent) =
            (self.atom(item, WantedMatches::Nonempty)?, self.atom(item, WantedMatches::Empty)?);
        // With no separator to leave out, a later repetition may as well be empty, and have markers.
        let is_plain_repeat = separator == Atom::EMPTY && count.max > 1;
        let later = if is_plain_repeat { self.atom(item, WantedMatches::Whole)? } else { present };
        let can_be_absent = count.min == 0 || absent != Atom::NOTHING;
        let to = Lanes {
            none_present: from.none_present.filter(|_| can_be_absent).map(|_| self.builder.state()),
            some_present: self.builder.state(),
        };
        // One empty match stands for all the repetitions that the count still asks for.
        for (lead, min) in [(Atom::EMPTY, count.min), (absent, 0)] {
            if lead == Atom::NOTHING {
                continue;
            }
            let (before, after) = (self.builder.state(), self.builder.state());
            let some_present = self.builder.step(from.some_present, lead);
            self.builder.edge(some_present, separator, before);
            self.builder.edge(before, present, after);
            self.more(after, separator, later, Count { min, ..count }.less_one(), to.some_present);
            if min == 0 {
                self.builder.edge(some_present, Atom::EMPTY, to.some_present);
            }
            if let Some(none_present) = from.none_present {
                self.builder.edge(none_present, lead, before);
                if let Some(still_none) = to.none_present.filter(|_| min == 0) {
                    self.builder.edge(none_present, lead, still_none);
                }
            }
        }
        Ok(to)
    }

    /// The repetitions of an item after its first.
    fn more(&mut self, from: StateId, separator: Atom, item: Atom, count: Count, to: StateId) {
        if count.max == 0 {
            self.builder.edge(from, Atom::EMPTY, to);
        } else if count == Count::ANY {
            let separated = self.builder.step(from, separator);
            self.builder.edge(separated, item, from);
            self.builder.edge(from, Atom::EMPTY, to);
        } else {
            let again = self.builder.rule();
            let separated = self.builder.step(again.start, separator);
            self.builder.edge(separated, item, again.end);
            self.builder.counted(from, again.into(), count, to);
        }
    }

    fn paths(
        &mut self,
        from: StateId,
        automaton: &WrittenAutomaton,
        labels: &[AstId],
    ) -> Fallible<Lanes> {
        let mut lane = || (0..=automaton.states).map(|_| self.builder.state()).collect::<Vec<_>>();
        let (none, some, exit) = (lane(), lane(), automaton.states);
        self.builder.edge(from, Atom::EMPTY, none[automaton.start]);
        for (&(from, to), &label) in automaton.edges.iter().zip(labels) {
            let lanes =
                [(&none, WantedMatches::Empty, &none), (&none, WantedMatches::Nonempty, &some)];
            for (before, part, after) in
                lanes.into_iter().chain([(&some, WantedMatches::Whole, &some)])
            {
                let label = self.atom(label, part)?;
                self.builder.edge(before[from], label, after[to]);
            }
        }
        for &state in &automaton.accepting {
            self.builder.edge(none[state], Atom::EMPTY, none[exit]);
            self.builder.edge(some[state], Atom::EMPTY, some[exit]);
        }
        Ok(Lanes { none_present: Some(none[exit]), some_present: some[exit] })
    }

    /// If not, `node` certainly matches no empty text, unless a slot does. Linking checks that.
    pub(super) fn may_be_empty(&mut self, node: AstId) -> bool {
        self.may_be_empty.get_or_insert_with(|| find_possibly_empty(self.ast, self.inline))[node]
    }
}

/// Takes one pass, by assuming the worst of a rule where it uses itself.
fn find_possibly_empty(ast: &Ast, inline: &[Cfg]) -> PerNode<bool> {
    let mut may_be_empty = ast.table(true);
    for node in ast.post_order([ast.root()], |_| true) {
        let mut operands = ast[node].operands.iter().map(|&operand| may_be_empty[operand]);
        may_be_empty[node] = match ast[node].kind {
            ExprKind::Literal(ref bytes) => bytes.is_empty(),
            ExprKind::Pattern(ref language) => language.term().is_nullable(),
            ExprKind::Use(id) => may_be_empty[ast[id].body],
            ExprKind::Repeat(Count { min: 0, .. })
            | ExprKind::Marker(_)
            | ExprKind::Automaton(_) => true,
            ExprKind::Choice => operands.any(|it| it),
            ExprKind::Difference => operands.take(1).all(|it| it),
            ExprKind::Separated { nonempty } => !nonempty && operands.skip(1).all(|it| it),
            ExprKind::Inline { index, .. } => {
                inline[index].is_nullable(RuleSymbol::Rule(inline[index].root()))
            }
            ExprKind::Slot(_) | ExprKind::Tokens(_) | ExprKind::Json => false,
            _ => operands.all(|it| it),
        };
    }
    may_be_empty
}
