//! What is worked out once for a constraint, when a sequence first needs it.

use std::sync::OnceLock;

use super::terms;
use crate::error::Result;
use crate::grammar::{Cfg, Length, Lengths, Role, Supply};
use crate::lexer::may_need_other_bytes;
use crate::limits::Budget;
use crate::mask::Engine;
use crate::util::{ByteSet, TokenRanges};
use crate::vocab::Vocab;

/// A key or an item that may be any string differs from all others with a letter or two more, which may
/// split a token.
pub(super) const TOKENS_FOR_FREE_VALUE: u64 = 6;

pub(crate) struct Finishing {
    /// Whether some text may go on only with a byte that no token holds.
    pub has_gaps: bool,
    /// The tokens that are not read as text where an exact-token atom can take them.
    pub(super) claimed: TokenRanges,
    /// Whether one of those is a single byte. Texts cannot do without them, so each plan is read for real.
    pub(super) is_contested: bool,
    /// The tokens that no plan uses as text.
    pub unwritten: TokenRanges,
    measures: OnceLock<Measures>,
}

pub(super) struct Measures {
    pub lengths: Lengths,
    /// Enough to finish any lexeme.
    pub slack: Length,
    /// See [`Cfg::run_out`].
    pub run_out: u64,
    /// Whether every item that must differ may be any string.
    pub has_free_items: bool,
    /// Whether a key or an item that must differ may not.
    has_scarce_values: bool,
}

impl Finishing {
    pub fn new(cfg: &Cfg, vocab: &Vocab) -> Self {
        let held = vocab.held_bytes();
        let has_gaps = *held != ByteSet::ALL
            && (cfg.has_literal_with(&ByteSet::ALL.without(*held))
                || cfg.patterns().iter().any(|it| may_need_other_bytes(&it.language, held)));
        let claimed = cfg.claimed_tokens();
        let is_claimed =
            |byte| vocab.tokens_spelled(&[byte]).iter().any(|&id| claimed.contains(id));
        let is_contested = !claimed.is_empty() && held.iter().any(is_claimed);
        let avoided = cfg.barred_from_text().into_iter().chain((!is_contested).then_some(&claimed));
        let unwritten = TokenRanges::new(avoided.flat_map(TokenRanges::ranges));
        Self { has_gaps, claimed, is_contested, unwritten, measures: OnceLock::new() }
    }

    #[inline]
    pub(super) fn measures(&self, engine: &Engine, budget: &mut Budget) -> Result<&Measures> {
        match self.measures.get() {
            Some(known) => Ok(known),
            None => Measures::new(engine, budget).map(|new| self.measures.get_or_init(|| new)),
        }
    }
}

impl Measures {
    fn new(engine: &Engine, budget: &mut Budget) -> Result<Self> {
        let cfg = &engine.parser.cfg;
        let (mut shortest, mut slack) = (Vec::with_capacity(cfg.patterns().len()), 0);
        let (mut has_free_items, mut has_free_keys) = (true, true);
        for pattern in cfg.patterns() {
            budget.spend(4)?;
            shortest.push(terms::witness(engine, &pattern.language, budget)?.length);
            slack = slack.max(terms::slack(engine, &pattern.language, budget)?);
            match pattern.role {
                Role::OpensSet(supply) => has_free_items &= supply == Supply::ANY_STRING,
                Role::AfterKey(supply) => has_free_keys &= supply == Supply::ANY_STRING,
                Role::Bare(_) => has_free_keys = false,
                Role::Plain | Role::MostTokens(_) | Role::Key(_) | Role::AfterItem => {}
            }
        }
        let lengths = Lengths::new(cfg, shortest, *engine.vocab.held_bytes(), budget)?;
        let has_scarce_values = !(has_free_items && has_free_keys);
        let run_out = cfg.run_out();
        Ok(Self { lengths, slack: Length::of(slack), run_out, has_free_items, has_scarce_values })
    }

    /// What it can add to an ending that a scarce value must differ from others, of `seen` bytes in all.
    pub fn cost_of_differing(&self, seen: u64) -> Length {
        self.lengths.bounds.detour + self.slack + Length::of(seen)
    }

    /// A length that no plan passes where the stack has so many `levels`. The grammar's own bound is
    /// doubled, which leaves room for what keeps lexemes apart, and each of its lexemes may have to run out.
    #[inline]
    pub fn longest_plan(&self, levels: u64, seen: u64) -> Length {
        /// Those that a rule spells out one by one, and does not count.
        const UNCOUNTED_VALUES: u64 = 4;
        let bounds = &self.lengths.bounds;
        let per_value = match self.has_scarce_values {
            true => self.cost_of_differing(seen),
            false => Length::of(TOKENS_FOR_FREE_VALUE),
        };
        let by_grammar = bounds.flat + bounds.per_level.times(levels);
        by_grammar.times(self.run_out.saturating_add(2))
            + self.slack
            + per_value.times(bounds.counted.saturating_add(UNCOUNTED_VALUES))
    }
}
