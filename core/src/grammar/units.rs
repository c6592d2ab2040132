//! The rules that the priority of lazy terminals takes as wholes, and how it narrows what they read.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Atom, Cfg, CfgBuilder, Contest, EdgeLabel, Lexing, Pattern, Role, RuleEdge};
use super::{Rule, RuleId, RuleSymbol, StateId};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::regex::{Encoding, Match, Node, Regex};
use crate::util::{Id, Seen, sort_distinct};

/// What a rule stands for in a Lark source. It matters only until that has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LarkUnit {
    Other,
    /// Just the lazy terminal with this number.
    Lazy(u32),
    Json,
}

/// What becomes of a terminal where a lazy one has priority, or has taken its start.
pub(crate) struct Narrowing<'a> {
    /// The words that it loses, over scalars.
    pub lost: Regex,
    /// What all its words start with, and is not to be read again.
    pub already_read: &'a str,
    pub hold: Hold,
}

/// What keeps a narrowed terminal from ending just short of a word that it has lost.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Hold {
    /// Nothing needs to.
    Free,
    /// It ends only at its longest match, for which the lost words count too.
    LongestMatch,
    /// No lexeme starts where one of its own lost words does.
    NoLostWord,
    /// None starts where any lost text does, be that a word of it or not.
    NoMatch,
}

impl Cfg {
    pub(crate) fn unit(&self, rule: RuleId) -> LarkUnit {
        self.rules[rule.index()].unit
    }

    /// The words of a literal or a pattern, over bytes. Other symbols have none.
    pub(crate) fn language_of(&self, symbol: RuleSymbol) -> Regex {
        match symbol {
            RuleSymbol::Literal(id) => Regex::bytes(self.literal(id)),
            RuleSymbol::Pattern(id) => self.pattern(id).language.clone(),
            _ => Regex::nothing(),
        }
    }

    /// Each edge of a rule, with the state that it leaves.
    pub(crate) fn edges_of(&self, rule: RuleId) -> Vec<(StateId, RuleEdge)> {
        let (mut edges, mut seen, mut pending) = (Vec::new(), Seen::new(), vec![self.start(rule)]);
        while let Some(state) = pending.pop() {
            for &edge in if seen.insert(state) { self.edges(state) } else { &[] } {
                edges.push((state, edge));
                pending.push(edge.target);
            }
        }
        edges
    }

    /// The terminals that a unit can start with. No rule in it can be empty, or starts with a count.
    pub(crate) fn first_terminals(
        &self,
        unit: RuleId,
        budget: &mut Budget,
    ) -> Result<Vec<RuleSymbol>> {
        let (mut first, mut seen, mut pending) = (Vec::new(), Seen::new(), vec![self.start(unit)]);
        while let Some(state) = pending.pop() {
            for edge in if seen.insert(state) { self.edges(state) } else { &[] } {
                budget.spend(1)?;
                match edge.label {
                    EdgeLabel::Symbol(RuleSymbol::Rule(rule)) => pending.push(self.start(rule)),
                    EdgeLabel::Symbol(terminal) => first.push(terminal),
                    _ => pending.push(edge.target),
                }
            }
        }
        sort_distinct!(first);
        Ok(first)
    }
}

impl CfgBuilder {
    /// A terminal as the lazy one with this number. Ignored text stays outside it.
    pub(crate) fn lazy_unit(&mut self, terminal: Atom, number: u32) -> Atom {
        if terminal.symbol.is_none() {
            return terminal;
        }
        let rule = self.rule();
        self.embedded_edges.extend(terminal.edges(rule.start, rule.end));
        let info = &mut self.cfg.rules[rule.id.index()];
        (info.is_child, info.unit) = (true, LarkUnit::Lazy(number));
        rule.into()
    }

    /// Marks a child that has been embedded as a JSON value.
    pub(crate) fn mark_json_unit(&mut self, child: Atom) {
        if let Some(RuleSymbol::Rule(rule)) = child.symbol {
            self.cfg.rules[rule.index()].unit = LarkUnit::Json;
        }
    }

    /// A terminal of a Lark source, from the grammar `cfg` that this builder has reopened.
    pub(crate) fn narrowed_terminal(
        &mut self,
        cfg: &Cfg,
        terminal: RuleSymbol,
        narrowing: &Narrowing,
    ) -> Result<Atom> {
        let Narrowing { ref lost, already_read, hold } = *narrowing;
        let old = match terminal {
            RuleSymbol::Pattern(id) => cfg.pattern(id).clone(),
            RuleSymbol::Literal(id) if hold == Hold::NoMatch => {
                let text = str::from_utf8(cfg.literal(id)).expect("Lark has no raw bytes");
                Pattern::new(Regex::text(text).utf8(), Lexing::Any, Role::Plain)
            }
            _ => return self.narrowed_bytes(cfg, terminal, narrowing),
        };
        let words = over_scalars(&old.language);
        let mut contest = old.contest.as_deref().cloned();
        if hold != Hold::Free {
            let contest =
                contest.get_or_insert_with(|| Contest::of(vec![Match::plain(words.clone())]));
            let stronger = match hold {
                Hold::NoMatch => Some(lost.clone()),
                // Where longest match always holds, it sees to that.
                Hold::NoLostWord if old.yields => Some(words.clone().and(lost.clone())),
                _ => None,
            };
            contest.stronger.extend(stronger.map(Match::plain));
        }
        for it in contest.iter_mut().flat_map(|it| it.own.iter_mut().chain(&mut it.stronger)) {
            if it.looks_back() && !already_read.is_empty() {
                let message =
                    "a terminal that looks before its start cannot share a stop; use suffix";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            it.text = self.solver.after(&it.text, already_read)?;
        }
        let language = self.solver.after(&words.minus(lost.clone()), already_read)?.utf8();
        let yields = old.yields && hold != Hold::LongestMatch;
        self.add_pattern(Pattern { language, yields, contest: contest.map(Arc::new), ..old })
    }

    fn narrowed_bytes(
        &mut self,
        cfg: &Cfg,
        terminal: RuleSymbol,
        narrowing: &Narrowing,
    ) -> Result<Atom> {
        let (language, lost) = (cfg.language_of(terminal), narrowing.lost.clone().utf8());
        let loses = self.solver.is_inhabited(&language.clone().and(lost.clone()))?;
        let read = narrowing.already_read;
        match terminal {
            RuleSymbol::Literal(_) if loses => Ok(Atom::NOTHING),
            RuleSymbol::Literal(id) => Ok(self.literal(&cfg.literal(id)[read.len()..])),
            RuleSymbol::Pattern(id) if loses || !read.is_empty() => {
                let bytes: String = read.bytes().map(char::from).collect();
                let rest = self.solver.after(&language.minus(lost), &bytes)?;
                self.add_pattern(Pattern { language: rest, ..cfg.pattern(id).clone() })
            }
            _ => Ok(terminal.into()),
        }
    }

    /// A JSON value of `cfg` with its first terminals narrowed. The rules that hold them are copied.
    pub(crate) fn narrowed_value(
        &mut self,
        cfg: &Cfg,
        value: RuleId,
        narrowing: &Narrowing,
    ) -> Result<Atom> {
        let whole = self.rule();
        let mut rules = HashMap::<_, Rule>::from_iter([(value, whole)]);
        let mut pending = vec![(whole, cfg.start(value), true, whole.start)];
        // A state has one copy for before the first terminal, and one for after it.
        let mut states = HashMap::default();
        while let Some((copy, state, is_first, from)) = pending.pop() {
            self.make_room_for_edges(1 + cfg.edges(state).len())?;
            for &RuleEdge { label, target } in cfg.edges(state) {
                let stays_first = is_first && label == EdgeLabel::Empty;
                let target = match cfg.ends(target) {
                    Some(_) => copy.end,
                    None => *states.entry((target, stays_first)).or_insert_with(|| {
                        let new = self.state();
                        pending.push((copy, target, stays_first, new));
                        new
                    }),
                };
                match label {
                    EdgeLabel::Symbol(RuleSymbol::Rule(callee)) if is_first => {
                        let callee = *rules.entry(callee).or_insert_with(|| {
                            let new = self.rule();
                            pending.push((new, cfg.start(callee), true, new.start));
                            new
                        });
                        self.edge(from, callee.into(), target);
                    }
                    EdgeLabel::Symbol(terminal) if is_first => {
                        let narrowed = self.narrowed_bytes(cfg, terminal, narrowing)?;
                        self.edge(from, narrowed, target);
                    }
                    _ => self.edges.push((from, RuleEdge { label, target })),
                }
            }
        }
        Ok(whole.into())
    }
}

/// The language of a pattern that Lark made, which is either encoded as a whole or all ASCII.
fn over_scalars(language: &Regex) -> Regex {
    match language.node() {
        Node::Encoded(scalars, Encoding::Utf8) => scalars.clone(),
        Node::Difference(kept, removed) if *removed == Regex::empty() => {
            over_scalars(kept).minus(Regex::empty())
        }
        _ => language.clone(),
    }
}
