//! Settles a large group of tokens without reading each.
//!
//! Tokens that stay in one pattern and *land* in the same lexer state lead to the same branch, so one of
//! them answers for all. Landings depend on the pattern and the vocabulary alone, and are kept there.

use std::sync::Arc;

use super::bits::Bits;
use super::bounds::Prospect;
use super::endings::Doubts;
use super::landings;
use super::planner::Planner;
use super::terms::{self, Witness};
use super::veto::Sorting;
use crate::error::Result;
use crate::grammar::Length;
use crate::lexer::{General, LexState};
use crate::mask::{Group, Members};
use crate::parser::{Branch, Lexeme, Quota};
use crate::regex::{Count, Node, Regex, UNBOUNDED};
use crate::vocab::{TokenId, TokenSet, Trie};

/// A group of no more exact tokens than this is read one by one.
const MOST_EXACT_READ: u64 = 16;
/// What it may cost that a token spells a value which the ledger does not follow, or which is planned.
const TOKENS_TO_DIFFER: u64 = 2;
/// Reading so many tokens takes about as long as going through landings that are known,
const MOST_READ_SINGLY: usize = 32;
/// and so many, a small part of the milliseconds that new landings take.
const MOST_TOLD_APART: usize = 500;
/// One that a JSON string may hold as it is, and that few patterns look for.
const RARE_CHARACTER: u8 = 0x7F;

/// The tokens that a pattern survives, by the state that it is then in.
struct Landings(Vec<Landing>);

struct Landing {
    tokens: TokenSet,
    witness: Arc<Witness>,
}

impl Planner<'_> {
    /// Whether the group is large, and its reading is real for every token that is no repeat.
    pub fn is_bulk(&self, group: &Group) -> bool {
        let is_large = match (&group.tokens, group.branch.lexeme) {
            (Members::Set(set), Lexeme::Pattern(..)) => !set.dense.is_empty(),
            (Members::Exact(set), _) => {
                set.len() > MOST_EXACT_READ
                    && !self.position.ledger.has_bare_reader()
                    && set.minus(&self.context.engines.finishing.claimed) == **set
            }
            _ => false,
        };
        is_large && group.past.is_whole && group.branch.guard == LexState::DEAD
    }

    /// Sorts the tokens of a [bulk](Self::is_bulk) group.
    pub fn settle(&mut self, group: &Group, most: u64, sorting: &mut Sorting) -> Result<()> {
        let mut members = Bits::new(&self.engine.vocab);
        group.tokens.add_to(&mut members, self.budget)?;
        self.context.end_tokens.ids().for_each(|id| members.remove(id));
        members.subtract(&sorting.apart);
        members.subtract(&sorting.fitting);
        if members.ids().nth(MOST_READ_SINGLY).is_none() {
            sorting.asked.extend(members.ids());
            return Ok(());
        }
        let Lexeme::Pattern(state, lexing, _) = group.branch.lexeme else {
            let all = TokenSet::new([&members.ids().collect::<Vec<_>>()[..]].into_iter(), 0);
            return self.settle_alike(group, &all, &members, most, sorting);
        };
        let rest = self.after_frame(group.branch.frame, &group.branch.stack)?;
        let term = self.parser.lexer.get(state).term();
        let mut exceptions = self.following_a_value()?;
        let general = match (self.more_common_than(state)?, rest) {
            (Some((general, told_apart)), _) => {
                exceptions.extend(told_apart);
                general
            }
            (None, Some(rest)) if self.may_run_on(state, lexing, rest)? => term.clone(),
            (None, _) => without_maximum(term),
        };
        exceptions.retain(|&id| members.contains(id));
        exceptions.iter().for_each(|&id| members.remove(id));
        sorting.asked.extend(exceptions);
        for landing in &self.landings(&general)?.0 {
            let ending =
                rest.map(|rest| self.before(&landing.witness, lexing, rest)).transpose()?;
            match ending.flatten().map(|it| self.prospect_of(group, Length::ZERO, it, most)) {
                Some(Prospect::Fits) => sorting.fitting.add_common(&landing.tokens, &members),
                Some(Prospect::Late) => sorting.late.add_common(&landing.tokens, &members),
                _ => self.settle_alike(group, &landing.tokens, &members, most, sorting)?,
            }
        }
        Ok(())
    }

    /// Those of `alike` that are `members` all lead to one branch.
    fn settle_alike(
        &mut self,
        group: &Group,
        alike: &TokenSet,
        members: &Bits,
        most: u64,
        sorting: &mut Sorting,
    ) -> Result<()> {
        for token in alike.ids().filter(|&id| members.contains(id)) {
            if let Some(fits) = self.fits_in(group, token, most)? {
                sorting.of(fits).add_common(alike, members);
                break;
            }
            sorting.asked.extend([token]);
        }
        Ok(())
    }

    /// Whether a plan fits after the group's reading of `token` alone, if that is live.
    fn fits_in(&mut self, group: &Group, token: TokenId, most: u64) -> Result<Option<bool>> {
        let from = self.position.probe();
        let Some(mut after) = self.position.probe_after(&from, token, self.context, self.budget)?
        else {
            return Ok(None);
        };
        let lexeme = match group.branch.lexeme {
            Lexeme::Pattern(mut state, lexing, _) => {
                for &byte in self.engine.vocab.bytes_of(token).unwrap_or_default() {
                    state =
                        self.parser.lexer.next(self.parser.lexer.get(state), byte, self.budget)?;
                }
                if state == LexState::DONE {
                    Lexeme::Between
                } else {
                    Lexeme::Pattern(state, lexing, Quota::UNLIMITED)
                }
            }
            other => other,
        };
        after.branches.retain(|it: &mut Branch| {
            let is_on_its_stack = group.past.pushes > 0 || it.stack.id() == group.branch.stack.id();
            (it.lexeme.without_quota(), it.frame, it.guard)
                == (lexeme, group.branch.frame, LexState::DEAD)
                && is_on_its_stack
        });
        if after.branches.is_empty() {
            return Ok(None);
        }
        // One doubt is the open value's own. With any other, a later value must differ from this token's.
        let doubts = self.ending(&after.branches[0])?.map_or(Doubts::NONE, |it| it.doubts);
        let is_hidden = !after.ledger.is_clear() || after.ledger.has_bare_reader();
        let may_repeat = is_hidden || doubts.values() > 1;
        let most = most.saturating_sub(if may_repeat { TOKENS_TO_DIFFER } else { 0 });
        self.fits(&after, most).map(Some)
    }

    /// The tokens after which the open key or item is still the start of an earlier one, or has become
    /// a part of one.
    fn following_a_value(&mut self) -> Result<Vec<TokenId>> {
        let (trie, mut tokens) = (self.engine.vocab.trie(), Vec::new());
        let mut pending = vec![(Trie::ROOT, self.position.probe())];
        while let Some((node, probe)) = pending.pop() {
            let is_following = probe.ledger.follows_a_value();
            if !probe.branches.is_empty() && (is_following || !probe.ledger.is_clear()) {
                tokens.extend(trie.tokens_at(node));
            }
            if probe.branches.is_empty() || !is_following {
                continue;
            }
            let possible = self.parser.possible_bytes(&probe.branches, self.budget)?;
            for child in trie.children(node).filter(|&it| possible.contains(trie.label(it))) {
                self.budget.spend(4)?;
                let mut after = probe.clone();
                after.read(self.parser, trie.label(child), self.budget)?;
                pending.push((child, after));
            }
        }
        Ok(tokens)
    }

    /// A term whose landings many states share, and the few tokens that land elsewhere from `state`.
    fn more_common_than(&mut self, state: LexState) -> Result<Option<(Regex, Vec<TokenId>)>> {
        let lexer = &self.parser.lexer;
        let (general, most) = match General::of(lexer.get(state).term()) {
            None => return Ok(None),
            Some(General { term, exceptions: Some(_) }) => (term.into_owned(), usize::MAX),
            // Within a match of an unanchored pattern, most tokens fail it and start afresh.
            Some(_) => match lexer.next(lexer.get(state), RARE_CHARACTER, self.budget)? {
                LexState::DEAD => return Ok(None),
                afresh => (lexer.get(afresh).term().clone(), MOST_TOLD_APART),
            },
        };
        Ok(self.telling_apart(state, &general, most)?.map(|tokens| (general, tokens)))
    }

    /// The tokens after which `state` has not yet become the same as `general`, if there are at most `most`.
    fn telling_apart(
        &mut self,
        state: LexState,
        general: &Regex,
        most: usize,
    ) -> Result<Option<Vec<TokenId>>> {
        let (lexer, trie, mut tokens) = (&self.parser.lexer, self.engine.vocab.trie(), Vec::new());
        let mut pending = vec![(Trie::ROOT, state, lexer.state_of(general, self.budget)?)];
        while let Some((node, ours, theirs)) = pending.pop() {
            tokens.extend(trie.tokens_at(node));
            if tokens.len() > most {
                return Ok(None);
            }
            for child in trie.children(node) {
                self.budget.spend(1)?;
                let mut next = |from| lexer.next(lexer.get(from), trie.label(child), self.budget);
                let (ours, theirs) = (next(ours)?, next(theirs)?);
                pending.extend(
                    (ours != theirs && ours != LexState::DEAD).then_some((child, ours, theirs)),
                );
            }
        }
        Ok(Some(tokens))
    }

    fn landings(&mut self, term: &Regex) -> Result<Arc<Landings>> {
        let (vocab, lexer, budget) = (&self.engine.vocab, &self.parser.lexer, &mut *self.budget);
        vocab.scans().note(term.fingerprint(), &vocab.whole(), || {
            budget.begin_lengthy()?;
            let (trie, start) = (vocab.trie(), lexer.state_of(term, budget)?);
            let mut landings = Vec::new();
            for (state, spans) in landings::spans(lexer, start, trie, budget)? {
                let witness = terms::witness(self.engine, lexer.get(state).term(), budget)?;
                let tokens = vocab.scans().set_within(&vocab.whole().trie, &spans);
                landings.push(Landing { tokens, witness });
            }
            let bytes = landings.iter().map(|it| it.tokens.bytes()).sum();
            Ok((Landings(landings), bytes))
        })
    }
}

/// The term with no bound on its whole length. While a text is live under the bound, its shortest way
/// to finish is the same without it, and far fewer states are told apart.
fn without_maximum(term: &Regex) -> Regex {
    let is_class = |it: &Regex| matches!(it.node(), Node::Class(_));
    let unbounded = |count: &Count| Count { max: UNBOUNDED, ..*count };
    match term.node() {
        Node::Concat(quote, rest)
            if is_class(quote) && matches!(rest.node(), Node::Encoded(..)) =>
        {
            quote.clone().then(without_maximum(rest))
        }
        Node::Encoded(content, encoding) => without_maximum(content).encoded(*encoding),
        Node::Difference(kept, empty) if matches!(empty.node(), Node::Empty) => {
            without_maximum(kept).minus(empty.clone())
        }
        Node::Repeat(body, count) if is_class(body) => body.clone().repeated(unbounded(count)),
        Node::Sized(body, count) => body.clone().sized(unbounded(count)),
        _ => term.clone(),
    }
}
