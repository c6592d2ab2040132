//! Whether a text can go on to where nothing in it is a repeat.
//!
//! The search tries bytes only while the open value follows one that was seen, and stops at the first
//! that leaves them all. Lowering has made sure that any new value leaves a way to finish.

use std::hash::Hash;

use super::bare;
use super::ledger::Ledger;
use super::outlook::Outlook;
use super::reader::Reader;
use super::word::{self, WordDecoder};
use crate::error::Result;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::parser::{Branch, Branches, Lexeme, Parser};
use crate::util::{ByteSet, Seen};

/// Copying a probe and reading a byte with it, beside the parser's own work.
pub(super) const WORK_PER_PROBE: usize = 4;

/// The readings of a text with its ledger: all that decides which bytes may follow.
#[derive(Clone, Default)]
pub(crate) struct Probe {
    pub branches: Branches,
    pub ledger: Ledger,
}

impl Probe {
    /// Returns whether a repeat ended before the byte, so that some readings may have died of it.
    #[inline]
    pub fn read(&mut self, parser: &Parser, byte: u8, budget: &mut Budget) -> Result<bool> {
        let after_repeat = self.ledger.prepare_for(byte);
        let begun = parser.advance(&mut self.branches, byte, after_repeat, budget)?;
        if !self.branches.is_empty() && !self.ledger.read(byte, begun) {
            self.branches.clear();
        }
        Ok(after_repeat)
    }

    /// The probe after `bytes`, if the text is then live.
    pub fn live_after(
        &self,
        parser: &Parser,
        bytes: &[u8],
        budget: &mut Budget,
    ) -> Result<Option<Self>> {
        let after = self.after(parser, bytes, budget)?;
        Ok(after.is_live(parser, budget)?.then_some(after))
    }

    pub(super) fn after(&self, parser: &Parser, bytes: &[u8], budget: &mut Budget) -> Result<Self> {
        let mut after = self.clone();
        budget.spend(WORK_PER_PROBE)?;
        for &byte in bytes {
            after.read(parser, byte, budget)?;
            if after.branches.is_empty() {
                break;
            }
        }
        Ok(after)
    }

    /// Whether the two stand before a key of one object, in the same readings. All that may follow is
    /// then the same.
    pub fn awaits_same_key(&self, other: &Self) -> bool {
        let outset = self.ledger.key_outset();
        outset.is_some() && self.has_same_branches(other) && other.ledger.key_outset() == outset
    }

    fn has_same_branches(&self, other: &Self) -> bool {
        self.branches.iter().map(identity).eq(other.branches.iter().map(identity))
    }

    /// The ASCII bytes that leave the probe as it is, as most do in a string that is compared with none.
    pub fn ignored_bytes(&self, parser: &Parser, budget: &mut Budget) -> Result<ByteSet> {
        let [Branch { lexeme: Lexeme::Pattern(id, ..), guard: LexState::DEAD, .. }] =
            self.branches[..]
        else {
            return Ok(ByteSet::EMPTY);
        };
        let (state, mut ignored) = (parser.lexer.get(id), ByteSet::EMPTY);
        for byte in (b' '..=b'~').filter(|&it| !state.is_accepting() && self.ledger.ignores(it)) {
            if parser.lexer.next(state, byte, budget)? == id {
                ignored.insert(byte);
            }
        }
        Ok(ignored)
    }

    /// Whether two texts that part ways after one prefix, and have ended no key since, can go on alike.
    pub fn stands_between_same_values(&self, other: &Self) -> bool {
        let seen = self.ledger.seen_between_values();
        seen.is_some()
            && other.ledger.seen_between_values() == seen
            && self.has_same_branches(other)
    }

    /// Whether the text can be finished without a repeat.
    #[inline]
    pub fn is_live(&self, parser: &Parser, budget: &mut Budget) -> Result<bool> {
        if let Some(reader) = self.ledger.bare_reader().filter(|it| !it.is_surely_live())
            && !bare::can_get_clear(parser, &self.branches, reader, budget)?
        {
            return Ok(false);
        }
        if self.ledger.readers().iter().all(|it| it.is_clear() || it.has_free_choice()) {
            return Ok(!self.branches.is_empty());
        }
        can_get_clear(parser, &self.branches, &self.ledger, budget)
    }
}

/// The probes that one mask has searched from, each with whether it is live.
///
/// When an object is about to run out of keys, a hundred tokens such as `",` and `.",` end a value and
/// ask for another key. They lead to only a few different places.
#[derive(Default)]
pub(super) struct Verdicts(Vec<(Probe, bool)>);

impl Verdicts {
    const MOST_KEPT: usize = 32;

    pub fn is_live(&mut self, probe: Probe, parser: &Parser, budget: &mut Budget) -> Result<bool> {
        if probe.ledger.key_outset().is_none() {
            return probe.is_live(parser, budget);
        }
        if let Some(&(_, is_live)) = self.0.iter().find(|(known, _)| probe.awaits_same_key(known)) {
            return Ok(is_live);
        }
        let is_live = probe.is_live(parser, budget)?;
        if self.0.len() < Self::MOST_KEPT {
            self.0.push((probe, is_live));
        }
        Ok(is_live)
    }
}

/// Equal for branches that are the same, while both are kept.
fn identity(branch: &Branch) -> impl Eq + Hash + use<> {
    (branch.frame, branch.lexeme, branch.guard, branch.stack.id())
}

/// Whether any of `branches` can get to where `ledger` is clear.
pub(super) fn can_get_clear(
    parser: &Parser,
    branches: &[Branch],
    ledger: &Ledger,
    budget: &mut Budget,
) -> Result<bool> {
    let mut search = Search { parser, budget, pending: Vec::new() };
    for branch in branches {
        if search.visit(branch, ledger)? {
            return Ok(true);
        }
    }
    // A stack is known by its address, so those that were visited are kept until the end.
    let (mut visited, mut kept) = (Seen::new(), Vec::new());
    while let Some((branch, ledger)) = search.pending.pop() {
        // Without this, values would be tried in every spelling, and keys in every order.
        if let [reader] = ledger.readers()
            && let Some(contents) = reader.contents(search.budget)?
        {
            if !visited.insert((contents, identity(&branch))) {
                continue;
            }
            kept.push(branch.stack.clone());
        }
        if search.visit(&branch, &ledger)? {
            return Ok(true);
        }
    }
    Ok(false)
}

struct Search<'a> {
    parser: &'a Parser,
    budget: &'a mut Budget,
    /// One reading each, with a ledger that is not clear.
    pending: Vec<(Branch, Ledger)>,
}

impl Search<'_> {
    /// Returns true if the branch is sure to get clear. Otherwise adds where one more byte leads.
    fn visit(&mut self, branch: &Branch, ledger: &Ledger) -> Result<bool> {
        let (parser, branches) = (self.parser, std::slice::from_ref(branch));
        let reader = ledger.only_unclear();
        let mut bytes = ByteSet::ALL;
        if let (Some(reader), Lexeme::Pattern(state, ..)) = (reader, branch.lexeme)
            && let Some(trace) = reader.trace()
        {
            if !(Outlook { lexer: &parser.lexer, budget: self.budget }).is_used_up(state, &trace)? {
                return Ok(true);
            }
            if !reader.is_watching() {
                return parser.tolerates_repeat(branch, self.budget);
            }
            // Other ways to write the same characters would lead to the same values.
            if trace.decoder == WordDecoder::PLAIN_STRING {
                let plainest = trace.cursor.next_bytes().iter().map(|it| word::spelling(it)[0]);
                bytes = plainest.chain(0..b' ').collect();
            } else if trace.decoder.is_zero_for_good() && parser.lexer.get(state).is_accepting() {
                bytes = (0..=u8::MAX).filter(|it| !word::IN_NUMERALS.contains(it)).collect();
            }
        }
        bytes = bytes & parser.possible_bytes(branches, self.budget)?;

        // White space changes no value, so it is tried only where nothing else can come.
        let may_skip_space = reader.is_some_and(|it| !Reader::is_in_string(it));
        let is_space = |byte: &u8| may_skip_space && word::WHITE_SPACE.contains(byte);
        let before = self.pending.len();
        if self.try_bytes(branch, ledger, bytes.iter().filter(|it| !is_space(it)))? {
            return Ok(true);
        }
        if self.pending.len() == before
            && self.try_bytes(branch, ledger, bytes.iter().filter(is_space))?
        {
            return Ok(true);
        }
        // A reading of the text as something other than JSON can end anywhere.
        let mut leaves_text = parser.is_accepting(branches);
        parser.for_each_token_set(branches, self.budget, |_| leaves_text = true)?;
        Ok(leaves_text)
    }

    /// Returns true if one of `bytes` makes the ledger clear. Otherwise adds where each leads.
    fn try_bytes(
        &mut self,
        branch: &Branch,
        ledger: &Ledger,
        bytes: impl Iterator<Item = u8>,
    ) -> Result<bool> {
        for byte in bytes {
            self.budget.spend(WORK_PER_PROBE)?;
            let mut after = Probe { branches: Branches::new(), ledger: ledger.clone() };
            after.branches.push(branch.clone());
            after.read(self.parser, byte, self.budget)?;
            if !after.branches.is_empty() && after.ledger.is_clear() {
                return Ok(true);
            }
            self.pending.extend(after.branches.into_iter().map(|it| (it, after.ledger.clone())));
        }
        Ok(false)
    }
}
