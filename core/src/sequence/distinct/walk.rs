//! The tokens that lead a value which is already open, or due, into a dead end.
//!
//! The walk goes down the vocabulary's trie only while the ledger is not clear, so mostly a few nodes.

use smallvec::SmallVec;

use super::outlook::{Outlook, is_continuation};
use super::reader::Reader;
use super::search::{Probe, WORK_PER_PROBE, can_get_clear};
use super::word::{self, WordDecoder};
use crate::error::Result;
use crate::limits::Budget;
use crate::mask::Engine;
use crate::parser::{Branches, Lexeme, Parser};
use crate::util::{ByteSet, CharKinds};
use crate::vocab::{NodeId, TokenId, Trie};

/// The longest look ahead, in characters. Few tokens are longer, and those are walked.
const FARTHEST_HORIZON: u8 = 32;

/// Up to this many dead tokens are vetoed at once. More are first narrowed to those that the shared
/// mask can hold: a space starts half of a vocabulary, and few of those tokens fit in a gap.
const MOST_VETOED_AT_ONCE: usize = 512;

const QUOTE: CharKinds = CharKinds::of_ascii(b"\"");
const DIGITS: CharKinds = CharKinds::of_ascii(b"01");
const WHITE_SPACE: CharKinds = CharKinds::of_ascii(word::WHITE_SPACE);

pub(super) fn dead_tokens(
    engine: &Engine,
    from: &Probe,
    budget: &mut Budget,
) -> Result<Vec<TokenId>> {
    if from.ledger.is_clear() {
        return Ok(Vec::new());
    }
    let (parser, trie) = (&engine.parser, engine.vocab.trie());
    if let Some(reader) = from.ledger.only_unclear().filter(|it| it.has_free_choice())
        && !can_close_a_repeat(trie, reader, budget)?
    {
        return Ok(Vec::new());
    }
    let mut walk = Walk { parser, trie, budget, pending: Vec::new(), dead: Vec::new() };
    walk.visit(&NodeVisit { node: Trie::ROOT, probe: from.clone(), unvetoed: None, leeway: 0 })?;
    while let Some(visit) = walk.pending.pop() {
        walk.visit(&visit)?;
    }
    Ok(walk.dead)
}

/// Whether any token ends the string that is open or due as a repeat. That is rare, and seeing it takes
/// no parser, so most masks need no [`Walk`].
fn can_close_a_repeat(trie: &Trie, reader: &Reader, budget: &mut Budget) -> Result<bool> {
    // With no trace, the string has yet to begin.
    let mut pending = SmallVec::<[_; 8]>::new();
    pending.push((Trie::ROOT, reader.trace()));
    while let Some((node, trace)) = pending.pop() {
        let bytes = match &trace {
            Some(trace) if trace.decoder == WordDecoder::Closed => return Ok(true),
            Some(trace) => trace.risky_bytes(),
            None => word::WHITE_SPACE.iter().copied().chain([b'"']).collect(),
        };
        for child in bytes.iter().filter_map(|byte| trie.child(node, byte)) {
            budget.spend(1)?;
            match (&trace, trie.label(child)) {
                _ if !{ trie.summary(child).kinds }.intersects(QUOTE) => {}
                (Some(trace), byte) => {
                    pending.extend(trace.after(&[byte]).map(|it| (child, Some(it))))
                }
                (None, b'"') => pending.extend(reader.next_trace().map(|it| (child, Some(it)))),
                (None, _) => pending.push((child, None)),
            }
        }
    }
    Ok(false)
}

struct Walk<'a> {
    parser: &'a Parser,
    trie: &'a Trie,
    budget: &'a mut Budget,
    pending: Vec<NodeVisit>,
    dead: Vec<TokenId>,
}

/// A node of the trie whose children are yet to be judged.
struct NodeVisit {
    node: NodeId,
    /// After the node's bytes. With no branches, every token from here on is dead.
    probe: Probe,
    /// The readings that the shared mask assumes, if the veto has ended some of them. A token can then
    /// be dead although the ledger is clear.
    unvetoed: Option<Branches>,
    /// The open scalar is not used up until it has this many more characters. Zero if not known.
    leeway: u8,
}

impl Walk<'_> {
    fn visit(&mut self, visit: &NodeVisit) -> Result<()> {
        let NodeVisit { node, probe, unvetoed, .. } = visit;
        let mut bytes = self
            .parser
            .possible_bytes(unvetoed.as_ref().unwrap_or(&probe.branches), self.budget)?;
        let mut reader = None;
        if unvetoed.is_none() {
            let mut risky = ByteSet::EMPTY;
            let unclear = probe.ledger.readers().iter().filter(|it| !it.is_clear());
            unclear.for_each(|it| risky |= it.risky_bytes());
            (bytes, reader) = (bytes & risky, probe.ledger.only_unclear());
        }
        let trie = self.trie;
        let children = || bytes.iter().filter_map(|byte| trie.child(*node, byte));
        let Some(reader) = reader else {
            return children().try_for_each(|child| self.enter(visit, child, 0, false));
        };
        if reader.is_in_gap() {
            let is_space_harmless = self.are_all_live(probe)?;
            for child in children() {
                let is_harmless =
                    is_space_harmless && word::WHITE_SPACE.contains(&trie.label(child));
                if !(is_harmless && { trie.summary(child).kinds }.is_subset(WHITE_SPACE)) {
                    self.enter(visit, child, 0, is_harmless)?;
                }
            }
            return Ok(());
        }
        let is_string = reader.is_in_string();
        let stays_inside = |kinds: CharKinds| match is_string {
            true => !kinds.intersects(QUOTE),
            false => kinds.is_subset(DIGITS),
        };
        let tallest = children().map(|child| trie.summary(child).height).max().unwrap_or(0);
        let leeway = match visit.leeway {
            known if known > tallest.min(FARTHEST_HORIZON / 2) => known,
            known => known.max(self.leeway(probe, reader, tallest.min(FARTHEST_HORIZON))?),
        };
        for child in children() {
            let (summary, byte) = (trie.summary(child), trie.label(child));
            if stays_inside(summary.kinds) && summary.height < leeway {
                continue;
            }
            let is_inside = if is_string { byte != b'"' } else { byte.is_ascii_digit() };
            let left = leeway.saturating_sub((!is_continuation(byte)).into());
            let left = if is_inside { left } else { 0 };
            self.enter(visit, child, left, left > 0)?;
        }
        Ok(())
    }

    /// Judges the tokens that end at `child`, and leaves those below it for a later visit.
    fn enter(
        &mut self,
        from: &NodeVisit,
        child: NodeId,
        leeway: u8,
        is_surely_live: bool,
    ) -> Result<()> {
        let (parser, byte, mut probe) = (self.parser, self.trie.label(child), from.probe.clone());
        self.budget.spend(WORK_PER_PROBE)?;
        let after_repeat = probe.read(parser, byte, self.budget)?;
        let mut unvetoed = from.unvetoed.clone();
        if after_repeat {
            unvetoed.get_or_insert_with(|| from.probe.branches.clone());
        }
        if let Some(unvetoed) = &mut unvetoed {
            parser.advance(unvetoed, byte, false, self.budget)?;
        }
        if unvetoed.as_ref().unwrap_or(&probe.branches).is_empty()
            || unvetoed.is_none() && probe.ledger.is_clear()
        {
            return Ok(());
        }

        let below = self.trie.tokens_below(child);
        if !is_surely_live && !probe.is_live(parser, self.budget)? {
            self.dead.extend_from_slice(self.trie.tokens_at(child));
            if below.len() <= MOST_VETOED_AT_ONCE {
                self.dead.extend_from_slice(below);
                return self.budget.spend(below.len() / 16);
            }
            unvetoed.get_or_insert(std::mem::take(&mut probe).branches);
        }
        if !below.is_empty() {
            self.pending.push(NodeVisit { node: child, probe, unvetoed, leeway });
        }
        Ok(())
    }

    /// Whether each reading of a live text is live by itself, so that it does no harm to end any.
    fn are_all_live(&mut self, Probe { branches, ledger }: &Probe) -> Result<bool> {
        for branch in branches.chunks(1).filter(|_| branches.len() > 1) {
            if !can_get_clear(self.parser, branch, ledger, self.budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The least [`Outlook::leeway`] of the open scalar in any reading.
    fn leeway(&mut self, probe: &Probe, reader: &Reader, horizon: u8) -> Result<u8> {
        let has_outlook = |decoder: WordDecoder| match decoder {
            WordDecoder::Number(_) => !decoder.is_in_exponent(),
            _ => decoder == WordDecoder::PLAIN_STRING,
        };
        let Some(trace) = reader.trace().filter(|it| has_outlook(it.decoder)) else { return Ok(0) };
        let mut outlook = Outlook { lexer: &self.parser.lexer, budget: self.budget };
        let mut least = horizon + 1;
        for branch in &probe.branches {
            least = least.min(match branch.lexeme {
                Lexeme::Pattern(state, ..) => outlook.leeway(state, &trace, horizon)?,
                // The grammar itself sees to it that a key which it spells out comes only once.
                Lexeme::Literal(_) if reader.is_at_key() && !reader.is_watching() => continue,
                _ => 0,
            });
        }
        Ok(least)
    }
}
