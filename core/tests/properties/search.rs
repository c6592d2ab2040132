//! The oracle's search for a way to finish a text.
//!
//! It is Earley's algorithm over *places* rather than offsets. Past the end of the input any text may be
//! read, and there a place is only the longer matches that must not come about. So the search ends.

use std::collections::{BTreeMap, BTreeSet};

use crate::oracle::{Input, Oracle, Symbol, Terminal};
use crate::sketch::BYTES;

/// The offset of every place past the end of the input.
const BEYOND: usize = usize::MAX;

/// Terminals whose lexemes have ended, each with the state of its automaton. None may come to accept.
pub type Guards = BTreeSet<(usize, usize)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// The input is a whole text.
    Accept,
    /// It is the start of one.
    Finish,
    /// The input up to a byte offset is the start of one that has this marker there, and the rest of the
    /// input makes none of those lexemes longer.
    Mark(u64, u32),
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    at: usize,
    guards: Guards,
    /// The last terminal, if it ended early and so needs one that it would always swallow to follow.
    yielded: Option<usize>,
}

/// Rule, production, symbols matched, and the number of the place where the match began.
type Item = (usize, usize, usize, usize);

#[derive(Default)]
struct Chart {
    numbers: BTreeMap<Place, usize>,
    /// Each place, with the items that have reached it.
    places: Vec<(Place, BTreeSet<Item>)>,
    pending: Vec<(Item, usize)>,
    /// By a rule and the place where it starts: the items that wait for it, and where it can end.
    calls: BTreeMap<(usize, usize), (Vec<Item>, BTreeSet<usize>)>,
}

impl Chart {
    fn number(&mut self, place: Place) -> usize {
        *self.numbers.entry(place).or_insert_with_key(|place| {
            self.places.push((place.clone(), BTreeSet::new()));
            self.places.len() - 1
        })
    }

    fn add(&mut self, item: Item, place: usize) {
        if self.places[place].1.insert(item) {
            self.pending.push((item, place));
        }
    }

    fn advance(&mut self, (rule, production, matched, origin): Item, place: usize) {
        self.add((rule, production, matched + 1, origin), place);
    }
}

impl Oracle {
    pub fn search(&self, input: &[Input], goal: Goal) -> bool {
        let mut chart = Chart::default();
        let start = chart.number(Place::default());
        (0..self.rules[self.root].len()).for_each(|it| chart.add((self.root, it, 0, start), start));
        while let Some((item @ (rule, production, matched, origin), number)) = chart.pending.pop() {
            let place = &chart.places[number].0;
            match self.rules[rule][production].get(matched) {
                None if rule == self.root => {
                    let is_far_enough = place.at == BEYOND
                        || place.at == input.len() && !matches!(goal, Goal::Mark(..));
                    if is_far_enough && place.yielded.is_none() {
                        return true;
                    }
                }
                None => {
                    let (waiting, ends) = chart.calls.entry((rule, origin)).or_default();
                    if ends.insert(number) {
                        waiting.clone().into_iter().for_each(|it| chart.advance(it, number));
                    }
                }
                Some(&Symbol::Rule(callee)) => {
                    let (waiting, ends) = chart.calls.entry((callee, number)).or_default();
                    waiting.push(item);
                    ends.clone().into_iter().for_each(|end| chart.advance(item, end));
                    (0..self.rules[callee].len())
                        .for_each(|it| chart.add((callee, it, 0, number), number));
                }
                Some(&symbol) => {
                    for next in self.after(symbol, place, input, goal) {
                        let next = chart.number(next);
                        chart.advance(item, next);
                    }
                }
            }
        }
        false
    }

    fn after(&self, symbol: Symbol, from: &Place, input: &[Input], goal: Goal) -> Vec<Place> {
        let is_free = |at| at == BEYOND || at == input.len() && goal == Goal::Finish;
        match symbol {
            Symbol::Terminal(terminal) => self.after_terminal(terminal, from, input, is_free),
            Symbol::Token(_) if from.yielded.is_some() => Vec::new(),
            Symbol::Token(_) if is_free(from.at) => vec![Place { at: BEYOND, ..Place::default() }],
            Symbol::Token(id) => match input.get(from.at) {
                Some(&Input::Token(it, _)) if it == id => {
                    vec![Place { at: from.at + 1, ..Place::default() }]
                }
                _ => Vec::new(),
            },
            Symbol::Marker(id) if from.at != BEYOND => {
                let (read, rest) = input.split_at(from.at);
                let mut bytes = rest.iter().map_while(|it| it.byte());
                let is_sought = goal == Goal::Mark(read.iter().map(|it| it.length()).sum(), id)
                    && bytes
                        .try_fold(from.guards.clone(), |it, byte| self.step(&it, byte))
                        .is_some();
                let sought = is_sought.then(|| Place { at: BEYOND, ..from.clone() });
                sought.into_iter().chain([from.clone()]).collect()
            }
            _ => vec![from.clone()],
        }
    }

    fn after_terminal(
        &self,
        terminal: usize,
        from: &Place,
        input: &[Input],
        is_free: impl Fn(usize) -> bool,
    ) -> Vec<Place> {
        let Terminal { ref dfa, yields, .. } = self.terminals[terminal];
        let is_ignored = self.ignored.contains(&terminal);
        if from.yielded.is_some_and(|it| !is_ignored && !self.always_swallows(it, terminal)) {
            return Vec::new();
        }
        let (mut at, mut state, mut guards, mut ends) =
            (from.at, 0, from.guards.clone(), Vec::new());
        while let Some(byte) = input.get(at).and_then(|it| it.byte()) {
            let Some(left) = self.step(&guards, byte).filter(|_| dfa.live[state]) else { break };
            (at, state, guards) = (at + 1, dfa.step(state, byte), left);
            ends.extend(dfa.accepts[state].then(|| (at, state, guards.clone())));
        }
        if is_free(at) {
            ends.extend(
                self.free_ends(terminal, state, &guards, &self.missing)
                    .into_iter()
                    .map(|it| (BEYOND, it.0, it.1)),
            );
        }
        let mut places = Vec::new();
        for (at, state, guards) in ends {
            places.extend(yields.then(|| Place {
                at,
                guards: guards.clone(),
                yielded: Some(terminal),
            }));
            let yielded = from.yielded.filter(|_| is_ignored);
            places.push(Place { at, guards: self.ended(terminal, state, guards), yielded });
        }
        places
    }

    /// Whether no text passes from a lexeme of `first` to one of `second`, whatever is ignored between.
    fn always_swallows(&self, first: usize, second: usize) -> bool {
        let after = |terminal, guards: &Guards| {
            let ends = self.free_ends(terminal, 0, guards, &[]).into_iter();
            ends.map(move |(state, guards)| self.ended(terminal, state, guards))
        };
        let (mut pending, mut seen) =
            (Vec::from_iter(after(first, &Guards::new())), BTreeSet::new());
        while let Some(guards) = pending.pop() {
            if after(second, &guards).next().is_some() {
                return false;
            }
            if seen.insert(guards.clone()) {
                pending.extend(self.ignored.iter().flat_map(|&it| after(it, &guards)));
            }
        }
        true
    }

    /// The accepting states that any further text can lead to, each with the least guards left there.
    fn free_ends(
        &self,
        terminal: usize,
        state: usize,
        guards: &Guards,
        missing: &[u8],
    ) -> Vec<(usize, Guards)> {
        let search = || {
            let dfa = &self.terminals[terminal].dfa;
            let (mut pending, mut found) =
                (vec![(state, guards.clone())], Vec::<(_, Guards)>::new());
            while let Some((state, guards)) = pending.pop() {
                for byte in BYTES.into_iter().filter(|it| !missing.contains(it)) {
                    let state = dfa.step(state, byte);
                    if let Some(left) = self.step(&guards, byte).filter(|_| dfa.live[state])
                        && !found.iter().any(|it| it.0 == state && it.1.is_subset(&left))
                    {
                        found.retain(|it| it.0 != state || !left.is_subset(&it.1));
                        found.push((state, left.clone()));
                        pending.push((state, left));
                    }
                }
            }
            found.into_iter().filter(|it| dfa.accepts[it.0]).collect()
        };
        let mut known = self.free_ends.borrow_mut();
        known
            .entry((terminal, state, guards.clone(), missing.to_vec()))
            .or_insert_with(search)
            .clone()
    }

    /// `guards`, and that of a lexeme which ends in `state`.
    fn ended(&self, terminal: usize, state: usize, mut guards: Guards) -> Guards {
        let Terminal { ref dfa, longest, .. } = self.terminals[terminal];
        let can_grow = BYTES.iter().any(|&byte| dfa.live[dfa.step(state, byte)]);
        guards.extend((longest && can_grow).then_some((terminal, state)));
        guards
    }

    /// The guards that are left after a byte, unless one accepts.
    fn step(&self, guards: &Guards, byte: u8) -> Option<Guards> {
        let mut left = Guards::new();
        for &(terminal, state) in guards {
            let dfa = &self.terminals[terminal].dfa;
            let state = dfa.step(state, byte);
            if dfa.accepts[state] {
                return None;
            }
            left.extend(dfa.live[state].then_some((terminal, state)));
        }
        Some(left)
    }
}
