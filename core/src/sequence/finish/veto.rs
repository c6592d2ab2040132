//! The tokens after which no plan fits.

use foldhash::HashMap;

use super::bits::Bits;
use super::bounds::{Prospect, is_plain};
use super::planner::{Medium, Planner};
use super::search::{FEW_FRUITLESS, MOST_FRUITLESS, SearchOutcome};
use super::texts::UNSPELLED;
use crate::error::Result;
use crate::limits::Budget;
use crate::mask::{Allowed, Group, Members};
use crate::sequence::distinct::Probe;
use crate::util::ByteSet;
use crate::vocab::{TokenId, Vocab};

/// Reading so many takes some tens of microseconds.
const MOST_ASKED_BRIEFLY: usize = 64;
/// The places that one step keeps. They differ in little but their white space.
const MOST_REMEMBERED: usize = 32;

/// The tokens of a mask, by what is known of them. A token with several readings can be in several.
pub(super) struct Sorting {
    pub fitting: Bits,
    pub late: Bits,
    /// Those that must be read to tell.
    pub asked: Bits,
    /// Those of small sets of exact tokens. They may not be read as text, so no other answers for them.
    pub apart: Bits,
}

impl Sorting {
    fn new(vocab: &Vocab) -> Self {
        let [fitting, late, asked, apart] = [(); 4].map(|()| Bits::new(vocab));
        Self { fitting, late, asked, apart }
    }

    pub fn of(&mut self, fits: bool) -> &mut Bits {
        if fits { &mut self.fitting } else { &mut self.late }
    }
}

impl Members<'_> {
    pub(in crate::sequence::finish) fn add_to(
        &self,
        bits: &mut Bits,
        budget: &mut Budget,
    ) -> Result<()> {
        match self {
            Self::List(ids) => bits.extend(ids.iter().copied()),
            Self::Set(set) => budget.spend(set.bytes() / 1024).map(|()| bits.add(set))?,
            Self::Exact(set) => {
                budget.spend(set.len() as usize).map(|()| bits.extend(set.ids()))?
            }
        }
        Ok(())
    }
}

impl Planner<'_> {
    /// The tokens that no plan of at most `most` follows, if there are any.
    pub fn late_tokens(&mut self, most: u64) -> Result<Option<Bits>> {
        let sorting = match self.engine.groups(&self.position.parse.branches, self.budget)? {
            Some(groups) => self.sort_groups(&groups, most)?,
            None => Some(Sorting { asked: self.all_tokens()?, ..Sorting::new(&self.engine.vocab) }),
        };
        let Some(mut sorting) = sorting else { return Ok(None) };
        sorting.asked.subtract(&sorting.fitting);
        let is_text = |&id: &TokenId| !self.context.end_tokens.contains(id);
        let asked: Vec<_> = sorting.asked.ids().filter(is_text).collect();
        if asked.len() > MOST_ASKED_BRIEFLY {
            self.budget.begin_lengthy()?;
        }
        self.ask(&asked, most, &mut sorting)?;
        sorting.late.subtract(&sorting.fitting);
        Ok((!sorting.late.is_empty()).then_some(sorting.late))
    }

    /// Reads each of `tokens`. Hundreds such as `",` and `.",` differ only in bytes that change nothing.
    fn ask(&mut self, tokens: &[TokenId], most: u64, sorting: &mut Sorting) -> Result<()> {
        let (from, vocab) = (self.position.probe(), &self.engine.vocab);
        // An exact token is more than its bytes.
        let are_texts = self.parser.cfg.token_sets().is_empty();
        let ignored = match are_texts && tokens.len() > MOST_ASKED_BRIEFLY {
            true => from.ignored_bytes(self.parser, self.budget)?,
            false => ByteSet::EMPTY,
        };
        let (mut by_rest, mut places) = (HashMap::default(), Vec::new());
        for &token in tokens {
            self.budget.spend(4)?;
            let bytes = vocab.bytes_of(token).unwrap_or_default();
            let start = bytes.iter().position(|&byte| !ignored.contains(byte));
            let rest = start.filter(|_| ignored != ByteSet::EMPTY).map(|start| &bytes[start..]);
            let fits = match rest.and_then(|rest| by_rest.get(rest)) {
                Some(&known) => known,
                None => self.fits_after(&from, token, most, &mut places)?,
            };
            by_rest.extend(rest.map(|rest| (rest, fits)));
            fits.into_iter().for_each(|fits| sorting.of(fits).extend([token]));
        }
        Ok(())
    }

    /// Whether a plan fits after `token`, if that is live. Many tokens lead to the same few places, and
    /// those that are `known` are not searched from again.
    fn fits_after(
        &mut self,
        from: &Probe,
        token: TokenId,
        most: u64,
        known: &mut Vec<(Probe, bool)>,
    ) -> Result<Option<bool>> {
        let after = self.position.probe_after(from, token, self.context, self.budget)?;
        let Some(after) = after else { return Ok(None) };
        // A key that the token ends would be in one ledger and not in another.
        let may_end_key = self.engine.vocab.bytes_of(token).is_none_or(|it| it.contains(&b':'));
        let is_like = |other: &Probe| {
            after.awaits_same_key(other) || !may_end_key && after.stands_between_same_values(other)
        };
        if let Some(&(_, fits)) = known.iter().find(|it| is_like(&it.0)) {
            return Ok(Some(fits));
        }
        let fits = self.fits(&after, most)?;
        if known.len() < MOST_REMEMBERED && is_like(&after) {
            known.push((after, fits));
        }
        Ok(Some(fits))
    }

    /// Whether a larger budget would keep any of these. Some were never read, and may be no part of the mask.
    pub fn is_any_late(&mut self, removed: &Bits) -> Result<bool> {
        let from = self.position.probe();
        for token in removed.ids() {
            if let Some(after) =
                self.position.probe_after(&from, token, self.context, self.budget)?
                && !self.endings(&after)?.is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Those of the shared mask.
    pub fn all_tokens(&mut self) -> Result<Bits> {
        let (mut allowed, mut all) = (Allowed::default(), Bits::new(&self.engine.vocab));
        self.engine.gather(&self.position.parse.branches, &mut allowed, self.budget)?;
        all.extend(allowed.ids());
        Ok(all)
    }

    /// A token in a small group is sure to fit only if all its groups do, since one may not be real.
    fn sort_groups(&mut self, groups: &[Group], most: u64) -> Result<Option<Sorting>> {
        let prospects = groups.iter().map(|it| self.prospect(it, most));
        let prospects = prospects.collect::<Result<Vec<_>>>()?;
        if prospects.iter().all(|&it| it == Prospect::Fits) {
            return Ok(None);
        }
        let vocab = &self.engine.vocab;
        let (mut sorting, mut elsewhere) = (Sorting::new(vocab), Bits::new(vocab));
        let (bulk, small): (Vec<_>, Vec<_>) =
            groups.iter().zip(prospects).partition(|it| self.is_bulk(it.0));
        for (group, prospect) in small {
            let is_exact = matches!(group.tokens, Members::Exact(_));
            if is_exact {
                group.tokens.add_to(&mut sorting.apart, self.budget)?;
            }
            if let (Prospect::Unknown, Members::Set(set)) = (prospect, &group.tokens)
                && self.do_plain_tokens_fit(group, most)?
            {
                self.budget.spend(set.bytes() / 64)?;
                for id in set.ids() {
                    let fits = vocab.bytes_of(id).is_some_and(is_plain);
                    let target = if fits { &mut elsewhere } else { &mut sorting.asked };
                    target.extend([id]);
                }
                continue;
            }
            let target = match prospect {
                Prospect::Fits if !is_exact => &mut elsewhere,
                Prospect::Late if !is_exact => &mut sorting.late,
                _ => &mut sorting.asked,
            };
            group.tokens.add_to(target, self.budget)?;
        }
        // What fits in one reading need not be settled in another, so the likeliest go first.
        let mut ranked = Vec::new();
        for (group, prospect) in bulk {
            ranked.push((prospect != Prospect::Fits, self.slack_of(group)?, group, prospect));
        }
        ranked.sort_by_key(|&(may_be_late, slack, ..)| (may_be_late, slack));
        for (.., group, prospect) in ranked {
            match prospect {
                Prospect::Fits => group.tokens.add_to(&mut sorting.fitting, self.budget)?,
                Prospect::Late => group.tokens.add_to(&mut sorting.late, self.budget)?,
                Prospect::Unknown => self.settle(group, most, &mut sorting)?,
            }
        }
        self.context.end_tokens.ids().for_each(|id| sorting.late.remove(id));
        let Sorting { fitting, late, asked, apart } = &mut sorting;
        fitting.subtract(apart);
        asked.add_both(late, &elsewhere);
        Ok(Some(sorting))
    }

    /// Whether a live probe has a plan of at most `most` tokens.
    pub fn fits(&mut self, probe: &Probe, most: u64) -> Result<bool> {
        let endings = self.endings(probe)?;
        if endings.iter().any(|&(ending, _)| self.most_tokens(0, ending).get() <= most) {
            return Ok(true);
        }
        // Where tokens spell only some texts, most searches fail, and there is one for each token.
        let is_hasty = self.purpose.medium == Medium::SomeTexts;
        let most_fruitless = if is_hasty { FEW_FRUITLESS } else { MOST_FRUITLESS };
        for (ending, branch) in endings {
            if self.is_late(ending.text, most) {
                continue;
            }
            let fits = match self.realise(ending, branch, probe, most_fruitless)? {
                SearchOutcome::Exhausted => false,
                // With no budget, only what is known to be a dead end is taken out.
                _ if self.purpose.medium == Medium::Bytes => true,
                SearchOutcome::Found(text) => {
                    self.cost(text) != UNSPELLED && !self.is_late(text, most)
                }
                SearchOutcome::GaveUp => false,
            };
            if fits {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
