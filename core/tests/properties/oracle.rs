//! A deliberately naive recogniser, which shares no code with the engine: Earley's algorithm over
//! plain productions, run from the start of the text for every question.
//!
//! It finds what breaks no rule so far. A [search](crate::search) then tells whether that can be finished.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::automaton::Dfa;
use crate::search::{Goal, Guards};
use crate::sketch::{Body, Sketch, Tokens};

#[derive(Clone, Copy, PartialEq)]
pub enum Symbol {
    Rule(usize),
    /// Its nonempty words.
    Terminal(usize),
    Token(u32),
    Marker(u32),
}

/// A byte, or an exact token with the length of its spelling.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    Byte(u8),
    Token(u32, usize),
}

impl Input {
    pub fn byte(self) -> Option<u8> {
        if let Self::Byte(byte) = self { Some(byte) } else { None }
    }

    pub fn length(self) -> u64 {
        if let Self::Token(_, length) = self { length as u64 } else { 1 }
    }
}

/// An offset and an ID.
pub type Event = (u64, u32);

#[derive(Default)]
pub struct Verdict {
    pub live: bool,
    pub accepting: bool,
    /// Those of parses that cannot be finished too.
    pub markers: BTreeSet<Event>,
}

pub struct Terminal {
    pub dfa: Dfa,
    /// Whether it must take its longest match.
    pub longest: bool,
    /// Whether it need not, before a terminal that it would always swallow.
    pub yields: bool,
}

/// By a terminal, a state of its automaton, the guards in force, and the bytes that are missing.
type FreeEnds = BTreeMap<(usize, usize, Guards, Vec<u8>), Vec<(usize, Guards)>>;

#[derive(Default)]
pub struct Oracle {
    /// Each rule's productions.
    pub rules: Vec<Vec<Vec<Symbol>>>,
    pub terminals: Vec<Terminal>,
    pub ignored: Vec<usize>,
    pub root: usize,
    /// The bytes with which no text may be finished.
    pub missing: Vec<u8>,
    pub free_ends: RefCell<FreeEnds>,
}

/// Rule, production, symbols matched, and where the match began.
type Item = (usize, usize, usize, usize);

impl Oracle {
    pub fn new(sketch: &Sketch) -> Self {
        let mut oracle = Self::default();
        let start = oracle.grammar(sketch);
        oracle.root = oracle.rules.len();
        oracle.rule(vec![vec![start]]);
        oracle.drop_unproductive();
        for (index, terminal) in oracle.terminals.iter_mut().enumerate() {
            terminal.yields =
                sketch.is_auto && terminal.longest && !oracle.ignored.contains(&index);
        }
        oracle
    }

    pub fn judge(&self, input: &[Input]) -> Verdict {
        let mut verdict = self.judge_so_far(input);
        if self.terminals.iter().any(|it| it.yields) {
            verdict.accepting = verdict.accepting && self.search(input, Goal::Accept);
        }
        verdict.live = verdict.accepting || verdict.live && self.search(input, Goal::Finish);
        verdict
    }

    /// It lets a terminal that yields end at any match.
    fn judge_so_far(&self, input: &[Input]) -> Verdict {
        let mut sets = vec![Vec::<Item>::new(); input.len() + 1];
        sets[0].extend((0..self.rules[self.root].len()).map(|it| (self.root, it, 0, 0)));
        let (mut verdict, mut offset) = (Verdict::default(), 0);
        for at in 0..=input.len() {
            self.close(&mut sets, at);
            for item in sets[at].clone() {
                let ends = match self.awaited(item) {
                    Some(Symbol::Terminal(terminal)) => {
                        self.lexemes(terminal, input, at, &mut verdict.live)
                    }
                    Some(Symbol::Token(id)) if matches!(input.get(at), Some(&Input::Token(it, _)) if it == id) =>
                    {
                        vec![at + 1]
                    }
                    Some(Symbol::Marker(id)) => {
                        verdict.markers.insert((offset, id));
                        continue;
                    }
                    _ => continue,
                };
                ends.into_iter().for_each(|end| add(&mut sets[end], advanced(item)));
            }
            offset += input.get(at).map_or(0, |it| it.length());
        }
        verdict.live |= !sets[input.len()].is_empty();
        verdict.accepting =
            sets[input.len()].iter().any(|&it| it.0 == self.root && self.awaited(it).is_none());
        verdict
    }

    fn awaited(&self, (rule, production, matched, _): Item) -> Option<Symbol> {
        self.rules[rule][production].get(matched).copied()
    }

    fn close(&self, sets: &mut [Vec<Item>], at: usize) {
        let mut done = 0;
        while let Some(&item) = sets[at].get(done) {
            done += 1;
            let new: Vec<_> = match self.awaited(item) {
                Some(Symbol::Rule(rule)) => {
                    let is_empty_match =
                        |&it: &Item| (it.0, it.3) == (rule, at) && self.awaited(it).is_none();
                    let skipped = sets[at].iter().any(is_empty_match).then(|| advanced(item));
                    (0..self.rules[rule].len()).map(|it| (rule, it, 0, at)).chain(skipped).collect()
                }
                Some(Symbol::Marker(_)) => vec![advanced(item)],
                Some(_) => Vec::new(),
                None => {
                    let waiting = sets[item.3]
                        .iter()
                        .filter(|&&it| self.awaited(it) == Some(Symbol::Rule(item.0)));
                    waiting.map(|&it| advanced(it)).collect()
                }
            };
            new.into_iter().for_each(|it| add(&mut sets[at], it));
        }
    }

    /// Where a lexeme from `start` can end. Sets `unfinished` if it can also go on past the input.
    fn lexemes(
        &self,
        terminal: usize,
        input: &[Input],
        start: usize,
        unfinished: &mut bool,
    ) -> Vec<usize> {
        let Terminal { ref dfa, longest, yields } = self.terminals[terminal];
        let (mut state, mut ends) = (0, Vec::new());
        for (at, &next) in input.iter().enumerate().skip(start) {
            let Input::Byte(byte) = next else { break };
            state = dfa.step(state, byte);
            ends.extend(dfa.accepts[state].then_some(at + 1));
            *unfinished |= at + 1 == input.len() && dfa.live[state];
        }
        if longest && !yields { ends.pop().into_iter().collect() } else { ends }
    }

    fn rule(&mut self, productions: Vec<Vec<Symbol>>) -> Symbol {
        self.rules.push(productions);
        Symbol::Rule(self.rules.len() - 1)
    }

    fn star(&mut self, item: Symbol) -> Symbol {
        self.rule(vec![vec![], vec![Symbol::Rule(self.rules.len()), item]])
    }

    fn grammar(&mut self, sketch: &Sketch) -> Symbol {
        let children: Vec<_> = sketch.children.iter().map(|child| self.grammar(child)).collect();
        let first_ignored = self.terminals.len();
        let ignored = sketch.ignored.iter().map(|it| vec![self.body(it, 0, &[], None)]).collect();
        self.ignored.extend(first_ignored..self.terminals.len());
        let ignored = self.rule(ignored);
        let gap = (!sketch.ignored.is_empty()).then(|| self.star(ignored));
        let first = self.rules.len();
        self.rules.resize(first + sketch.rules.len(), Vec::new());
        for (index, body) in sketch.rules.iter().enumerate() {
            self.rules[first + index] = vec![vec![self.body(body, first, &children, gap)]];
        }
        self.between_gaps(Symbol::Rule(first), gap)
    }

    fn between_gaps(&mut self, symbol: Symbol, gap: Option<Symbol>) -> Symbol {
        gap.map_or(symbol, |gap| self.rule(vec![vec![gap, symbol, gap]]))
    }

    fn body(
        &mut self,
        body: &Body,
        first_rule: usize,
        children: &[Symbol],
        gap: Option<Symbol>,
    ) -> Symbol {
        let mut each = |bodies: &[Body]| {
            bodies.iter().map(|it| self.body(it, first_rule, children, gap)).collect::<Vec<_>>()
        };
        let leaf = match body {
            Body::Literal(text) => self.terminal(Dfa::words(vec![text.clone()]), true),
            Body::Terminal { pattern, longest } => self.terminal(Dfa::of(pattern), *longest),
            Body::Child(index) => children[*index],
            Body::Tokens(ids) => self.rule(ids.iter().map(|&id| vec![Symbol::Token(id)]).collect()),
            Body::Marker(id) => Symbol::Marker(*id),
            Body::Rule(index) => return Symbol::Rule(first_rule + index),
            Body::Sequence(parts) => {
                let parts = each(parts);
                return self.rule(vec![parts]);
            }
            Body::Choice(alternatives) => {
                let alternatives = each(alternatives).into_iter().map(|it| vec![it]).collect();
                return self.rule(alternatives);
            }
            Body::Repeat(body, min, max) => {
                let item = self.body(body, first_rule, children, gap);
                let productions = match *max {
                    Some(max) => (*min..=max).map(|count| vec![item; count as usize]).collect(),
                    None => vec![[vec![item; *min as usize], vec![self.star(item)]].concat()],
                };
                return self.rule(productions);
            }
        };
        self.between_gaps(leaf, gap)
    }

    fn terminal(&mut self, dfa: Dfa, longest: bool) -> Symbol {
        let nonempty =
            dfa.has_nonempty_word().then(|| vec![Symbol::Terminal(self.terminals.len())]);
        let productions = nonempty.into_iter().chain(dfa.accepts[0].then(Vec::new)).collect();
        self.terminals.push(Terminal { dfa, longest, yields: false });
        self.rule(productions)
    }

    fn drop_unproductive(&mut self) {
        let mut productive = vec![false; self.rules.len()];
        let derives = |productive: &[bool], production: &Vec<Symbol>| {
            production
                .iter()
                .all(|symbol| !matches!(*symbol, Symbol::Rule(rule) if !productive[rule]))
        };
        for rule in (0..self.rules.len()).cycle().take(self.rules.len().pow(2)) {
            productive[rule] = self.rules[rule].iter().any(|it| derives(&productive, it));
        }
        self.rules
            .iter_mut()
            .for_each(|productions| productions.retain(|it| derives(&productive, it)));
    }
}

fn advanced((rule, production, matched, origin): Item) -> Item {
    (rule, production, matched + 1, origin)
}

fn add(set: &mut Vec<Item>, item: Item) {
    if !set.contains(&item) {
        set.push(item);
    }
}

/// What the engine's state should be: every live way to read the tokens so far.
#[derive(Clone)]
pub struct Model<'a> {
    oracle: &'a Oracle,
    tokens: &'a Tokens,
    readings: Vec<Vec<Input>>,
    reported: BTreeSet<Event>,
    /// The markers that the last step reached, on any parse.
    batch: Vec<Event>,
    /// The readings that the last step tried, live or not.
    tried: Vec<Vec<Input>>,
    pub accepting: bool,
}

impl<'a> Model<'a> {
    /// `None` if no text matches.
    pub fn new(oracle: &'a Oracle, tokens: &'a Tokens) -> Option<Self> {
        let Verdict { live, accepting, markers: reported } = oracle.judge(&[]);
        let (batch, readings) = (reported.iter().copied().collect(), vec![Vec::new()]);
        let tried = readings.clone();
        live.then_some(Self { oracle, tokens, readings, reported, batch, tried, accepting })
    }

    /// Whether `events` are right for the last step, after the `earlier` ones, to which it adds them. A
    /// marker from which the text could not be finished may be left out.
    pub fn admits(&self, events: &[Event], earlier: &mut BTreeSet<Event>) -> bool {
        let is_owed = |&(offset, id): &Event| {
            self.tried.iter().any(|it| self.oracle.search(it, Goal::Mark(offset, id)))
        };
        events.is_sorted()
            && events.iter().all(|&it| self.reported.contains(&it) && earlier.insert(it))
            && self.batch.iter().all(|it| earlier.contains(it) || !is_owed(it))
    }

    /// `None` if the token, which is no end token, is forbidden.
    pub fn after_token(&self, id: u32) -> Option<Self> {
        let bytes = self.tokens.spelled.iter().find(|it| it.0 == id).map_or(&[][..], |it| &it.1);
        let text =
            (!bytes.is_empty()).then(|| bytes.iter().map(|&byte| Input::Byte(byte)).collect());
        let is_exact = self.oracle.rules.iter().flatten().any(|it| it[..] == [Symbol::Token(id)]);
        self.after(
            text.into_iter().chain(is_exact.then(|| vec![Input::Token(id, bytes.len())])).collect(),
        )
    }

    pub fn after_bytes(&self, bytes: &[u8]) -> Option<Self> {
        self.after(vec![bytes.iter().map(|&byte| Input::Byte(byte)).collect()])
    }

    pub fn takes_exact_token(&self) -> bool {
        self.tokens.ids().any(|id| self.after(vec![vec![Input::Token(id, 0)]]).is_some())
    }

    pub fn reading_count(&self) -> usize {
        self.readings.len()
    }

    fn after(&self, ways: Vec<Vec<Input>>) -> Option<Self> {
        let mut next =
            Self { readings: Vec::new(), tried: Vec::new(), accepting: false, ..self.clone() };
        for (reading, way) in
            self.readings.iter().flat_map(|it| ways.iter().map(move |way| (it, way)))
        {
            let input = [&reading[..], way].concat();
            let verdict = self.oracle.judge(&input);
            next.accepting |= verdict.accepting;
            next.reported.extend(verdict.markers);
            next.readings.extend(verdict.live.then(|| input.clone()));
            next.tried.push(input);
        }
        next.batch = next.reported.difference(&self.reported).copied().collect();
        (!next.readings.is_empty()).then_some(next)
    }
}
