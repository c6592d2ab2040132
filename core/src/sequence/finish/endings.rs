//! The shortest text that finishes a branch, by the grammar alone.

use std::cmp::Ordering;
use std::ops::Add;
use std::sync::Arc;

use smallvec::SmallVec;

use super::planner::{Medium, Planner};
use super::terms::{self, Witness};
use super::texts::{TextId, Unit};
use crate::error::Result;
use crate::grammar::{Length, Lexing, Role, RuleSymbol, Supply};
use crate::lexer::LexState;
use crate::parser::{Branch, FrameId, Lexeme, LiteralRange, Parser, Remainder, Stack, Symbols};
use crate::sequence::distinct::Ledger;

/// Of the literals that a branch may be in, so many are spelled out.
const MOST_LITERALS_SPELLED: usize = 6;
/// About what a token holds of a key.
const BYTES_PER_TOKEN: u64 = 4;

#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub text: TextId,
    pub doubts: Doubts,
}

/// The places at which an ending may not be allowed after all. With none, it is sure to be.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Doubts {
    /// Where a lexeme might run on into the next.
    pub joins: u32,
    /// Where a value must differ from others, and may be any string.
    pub free_values: u32,
    /// Where it may not.
    pub scarce_values: u32,
    /// How many of those two end an array. Its comma stands for the doubt about any item after the first.
    free_last_items: u32,
    scarce_last_items: u32,
}

/// What is known of the earlier keys and items that must not be repeated.
#[derive(Clone, Copy)]
pub(super) enum Earlier {
    /// So the next one has none to differ from.
    Nothing,
    /// Those that are open or due differ from them, however they go on.
    NothingAlike,
    Anything,
}

impl Earlier {
    pub fn than(branches: &[Branch], ledger: &Ledger, parser: &Parser) -> Self {
        // White space after an item begins the comma's terminal, and an open lexeme adds no doubt.
        let has_begun_comma = |branch: &Branch| match branch.lexeme {
            Lexeme::Pattern(state, ..) => parser.lexer.get(state).first_bytes().contains(b','),
            _ => false,
        };
        let may_owe_item = || !ledger.is_in_string() && branches.iter().any(has_begun_comma);
        if ledger.has_seen_nothing() {
            Self::Nothing
        } else if ledger.is_clear() && !ledger.has_bare_reader() && !may_owe_item() {
            Self::NothingAlike
        } else {
            Self::Anything
        }
    }
}

impl Doubts {
    pub const NONE: Self = Self {
        joins: 0,
        free_values: 0,
        scarce_values: 0,
        free_last_items: 0,
        scarce_last_items: 0,
    };
    pub const JOIN: Self = Self { joins: 1, ..Self::NONE };
    const FREE_VALUE: Self = Self { free_values: 1, ..Self::NONE };
    pub const SCARCE_VALUE: Self = Self { scarce_values: 1, ..Self::NONE };

    pub fn values(self) -> u32 {
        self.free_values + self.scarce_values
    }

    fn of_last_item(self) -> Self {
        Self { free_last_items: self.free_values, scarce_last_items: self.scarce_values, ..self }
    }

    fn without_last_items(self) -> Self {
        Self {
            joins: self.joins,
            free_values: self.free_values - self.free_last_items,
            scarce_values: self.scarce_values - self.scarce_last_items,
            ..Self::NONE
        }
    }

    pub fn when(self, is_so: bool) -> Self {
        if is_so { self } else { Self::NONE }
    }
}

impl Add for Doubts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            joins: self.joins + other.joins,
            free_values: self.free_values + other.free_values,
            scarce_values: self.scarce_values + other.scarce_values,
            free_last_items: self.free_last_items + other.free_last_items,
            scarce_last_items: self.scarce_last_items + other.scarce_last_items,
        }
    }
}

impl Ending {
    fn sure(text: TextId) -> Self {
        Self { text, doubts: Doubts::NONE }
    }

    /// The same without the doubts that the `earlier` values settle.
    pub fn after_values(self, earlier: Earlier) -> Self {
        let doubts = match earlier {
            Earlier::Nothing if self.doubts.values() == 1 => {
                Doubts { joins: self.doubts.joins, ..Doubts::NONE }
            }
            Earlier::Nothing | Earlier::NothingAlike => self.doubts.without_last_items(),
            Earlier::Anything => self.doubts,
        };
        Self { doubts, ..self }
    }

    pub fn doubted(self, more: Doubts) -> Self {
        Self { doubts: self.doubts + more, ..self }
    }
}

impl<'a> Planner<'a> {
    /// `None` if the branch cannot be finished with the bytes that the vocabulary holds.
    pub fn ending(&mut self, branch: &Branch) -> Result<Option<Ending>> {
        let ending = match branch.lexeme {
            Lexeme::Between => self.after_frame(branch.frame, &branch.stack)?,
            Lexeme::Literal(range) => self.within_literals(branch, range)?,
            Lexeme::Pattern(state, lexing, _) => {
                match self.after_frame(branch.frame, &branch.stack)? {
                    Some(rest) => {
                        self.witness(state).and_then(|it| self.before(&it, lexing, rest))?
                    }
                    None => None,
                }
            }
        };
        let guard = self.parser.lexer.get(branch.guard);
        let may_trip = |ending: Ending| {
            let first = self.notes.texts.first_byte(ending.text);
            branch.guard != LexState::DEAD
                && first.is_some_and(|it| guard.first_bytes().contains(it))
        };
        Ok(ending.map(|it| it.doubted(Doubts::JOIN.when(may_trip(it)))))
    }

    /// The better of two endings comes first. A doubt counts as two tokens.
    pub fn compare(&self, a: &Ending, b: &Ending) -> Ordering {
        let merit = |it: &Ending| {
            self.cost(it.text).saturating_add(2 * (it.doubts.joins + it.doubts.values()))
        };
        let by_text = || self.notes.texts.compare(a.text, b.text).then(a.doubts.cmp(&b.doubts));
        merit(a).cmp(&merit(b)).then_with(by_text)
    }

    fn better(&self, a: Option<Ending>, b: Option<Ending>) -> Option<Ending> {
        a.into_iter().chain(b).min_by(|a, b| self.compare(a, b))
    }

    /// What is left of one of a branch's literals, and the ending after it.
    pub fn after_literal(
        &mut self,
        branch: &Branch,
        index: u32,
        read: u32,
    ) -> Result<Option<(&'a [u8], Ending)>> {
        let shift = &self.parser.frame(branch.frame).literals[index as usize];
        let rest = &self.parser.cfg.literal(shift.on)[read as usize..];
        self.budget.spend(1 + rest.len() / 32)?;
        let held = self.engine.vocab.held_bytes();
        if self.context.engines.finishing.has_gaps && !rest.iter().all(|&byte| held.contains(byte))
        {
            return Ok(None);
        }
        let frame = self.parser.shift(branch.frame, shift, self.budget)?;
        Ok(self.after_frame(frame, &branch.stack)?.map(|ending| (rest, ending)))
    }

    fn within_literals(&mut self, branch: &Branch, range: LiteralRange) -> Result<Option<Ending>> {
        let mut ways = SmallVec::<[_; MOST_LITERALS_SPELLED]>::new();
        for index in range.start..range.end {
            ways.extend(self.after_literal(branch, index, range.read)?);
        }
        if ways.len() > MOST_LITERALS_SPELLED {
            // The one whose bound is least has to stay, since a mask may have relied on that.
            let surest = ways
                .iter()
                .copied()
                .min_by_key(|&(rest, it)| self.most_tokens(rest.len() as u64, it));
            ways.sort_by_key(|(rest, it)| {
                u64::from(self.cost(it.text)) * BYTES_PER_TOKEN + rest.len() as u64
            });
            ways.truncate(MOST_LITERALS_SPELLED - 1);
            ways.extend(surest);
        }
        let mut best = None;
        for (rest, after) in ways {
            let text = match self.has_room(Length::of(rest.len() as u64), after) {
                true => self.prepend_bytes(rest, after.text)?,
                false => TextId::TOO_LONG,
            };
            best = self.better(best, Some(Ending { text, ..after }));
        }
        Ok(best)
    }

    /// The ending between terminals. The stack can be deep, so frames wait on a list for those below.
    pub fn after_frame(&mut self, frame: FrameId, stack: &Stack) -> Result<Option<Ending>> {
        if let Some(&known) = self.notes.frames.get(&(frame, stack.id())) {
            return Ok(known);
        }
        let mut pending = vec![(frame, stack, None)];
        while let Some((frame, stack, remainders)) = pending.pop() {
            self.budget.spend(4)?;
            if let Some::<Vec<_>>(remainders) = remainders {
                let best = self.best_of(&remainders, stack)?;
                self.notes.frames.insert((frame, stack.id()), best);
            } else if !self.notes.frames.contains_key(&(frame, stack.id())) {
                let remainders =
                    self.parser.remainders(frame, &self.measures.lengths, self.budget)?;
                let goals: SmallVec<[_; 4]> = remainders.iter().map(|it| it.rule).collect();
                pending.push((frame, stack, Some(remainders)));
                let returns = goals.into_iter().flat_map(|goal| stack.returns(goal));
                pending.extend(returns.map(|it| (it.frame, &it.below, None)));
            }
        }
        Ok(self.notes.frames[&(frame, stack.id())])
    }

    /// The endings of the frames that `stack` returns to are known.
    fn best_of(&mut self, remainders: &[Remainder], stack: &Stack) -> Result<Option<Ending>> {
        let mut best = None;
        for remainder in remainders {
            let mut below = stack.is_empty().then_some(Ending::sure(TextId::EMPTY));
            for it in stack.returns(remainder.rule) {
                below = self.better(below, self.notes.frames[&(it.frame, it.below.id())]);
            }
            let ending = match below {
                Some(below) if self.has_room(remainder.length, below) => {
                    self.write(&remainder.symbols, below)?
                }
                other => other.map(|_| Ending::sure(TextId::TOO_LONG)),
            };
            best = self.better(best, ending);
        }
        Ok(best)
    }

    fn has_room(&self, length: Length, before: Ending) -> bool {
        (length + Length::of(self.notes.texts.length(before.text).into())).get()
            <= self.purpose.longest
    }

    /// Puts the shortest text of some symbols before an ending.
    fn write(&mut self, symbols: &Symbols, mut ending: Ending) -> Result<Option<Ending>> {
        for &(symbol, count) in symbols.iter().rev() {
            for _ in 0..count {
                self.budget.spend(1)?;
                let key = (symbol, ending.text);
                let written = match self.notes.symbols.get(&key) {
                    Some(&known) => known,
                    None => self.write_symbol(symbol, ending.text)?,
                };
                self.notes.symbols.insert(key, written);
                let Some(written) = written else { return Ok(None) };
                ending = written.doubted(ending.doubts);
            }
        }
        Ok(Some(ending))
    }

    fn write_symbol(&mut self, symbol: RuleSymbol, text: TextId) -> Result<Option<Ending>> {
        let (cfg, mut ending) = (&self.parser.cfg, Ending::sure(text));
        let mut pending = Symbols::from_slice(&[(symbol, 1)]);
        while let Some((symbol, count)) = pending.pop() {
            self.budget.spend(1)?;
            if count == 0 {
                continue;
            }
            if !self.has_room(self.measures.lengths.of(cfg, symbol), ending) {
                return Ok(Some(Ending::sure(TextId::TOO_LONG)));
            }
            pending.push((symbol, count - 1));
            match symbol {
                RuleSymbol::Marker(_) => {}
                RuleSymbol::Literal(id) => {
                    ending.text = self.prepend_bytes(cfg.literal(id), ending.text)?
                }
                RuleSymbol::Tokens(id) => {
                    let token = self.context.plainest_of(cfg.token_set(id));
                    ending.text = self.prepend(token.map(Unit::Token).into_iter(), ending.text)?;
                }
                RuleSymbol::Pattern(id) => {
                    let pattern = cfg.pattern(id);
                    let state = self.parser.lexer.state_of(&pattern.language, self.budget)?;
                    let witness = self.witness(state)?;
                    let Some(longer) = self.before(&witness, pattern.lexing, ending)? else {
                        return Ok(None);
                    };
                    let doubts = self.doubts_of(pattern.role);
                    let is_last =
                        pattern.role == Role::AfterItem && witness.word.trim_ascii() == b"]";
                    ending = longer.doubted(if is_last { doubts.of_last_item() } else { doubts });
                }
                // Rules that match nothing can nest to a size that no text bounds.
                RuleSymbol::Rule(_) if cfg.is_nullable(symbol) => {}
                RuleSymbol::Rule(rule) => {
                    let symbols =
                        self.parser.shortest_match(rule, &self.measures.lengths, self.budget)?;
                    let Some(symbols) = symbols else { return Ok(None) };
                    pending.extend(symbols);
                }
            }
        }
        Ok(Some(ending))
    }

    fn doubts_of(&self, role: Role) -> Doubts {
        match role {
            _ if self.purpose.medium == Medium::Bytes => Doubts::NONE,
            Role::Plain | Role::MostTokens(_) | Role::Key(_) | Role::OpensSet(_) => Doubts::NONE,
            Role::AfterKey(Supply::ANY_STRING) => Doubts::FREE_VALUE,
            Role::AfterItem if self.measures.has_free_items => Doubts::FREE_VALUE,
            Role::AfterKey(_) | Role::AfterItem => Doubts::SCARCE_VALUE,
            // Even the first may have to be repeated in its closing tag.
            Role::Bare(_) => Doubts::SCARCE_VALUE + Doubts::FREE_VALUE,
        }
    }

    /// Puts the rest of a lexeme before an ending.
    pub fn before(
        &mut self,
        witness: &Witness,
        lexing: Lexing,
        rest: Ending,
    ) -> Result<Option<Ending>> {
        if witness.length == Length::NEVER {
            return Ok(None);
        }
        if !self.has_room(witness.length, rest) {
            return Ok(Some(Ending::sure(TextId::TOO_LONG)));
        }
        let next = self.notes.texts.first_byte(rest.text);
        let may_run_on =
            lexing == Lexing::Longest && next.is_some_and(|it| witness.lengthening.contains(it));
        let text = self.prepend_bytes(&witness.word, rest.text)?;
        Ok(Some(Ending { text, ..rest }.doubted(Doubts::JOIN.when(may_run_on))))
    }

    fn witness(&mut self, state: LexState) -> Result<Arc<Witness>> {
        if let Some(known) = self.notes.witnesses.get(&state) {
            return Ok(Arc::clone(known));
        }
        let witness =
            terms::witness(self.engine, self.parser.lexer.get(state).term(), self.budget)?;
        self.notes.witnesses.insert(state, Arc::clone(&witness));
        Ok(witness)
    }
}
