//! Turns the token sets that a walk met into the bits of a mask.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Engine;
use crate::error::Result;
use crate::limits::Budget;
use crate::util::{Table, TokenRanges};
use crate::vocab::{TokenId, TokenSet, set_bits, set_range};

/// A mask that has not been written out. Its size does not follow the largest ID.
#[derive(Default)]
pub(crate) struct Allowed<'a> {
    pub(super) text: Parts<'a>,
    /// What guarded branches allow, each with the tokens that pass its guard.
    pub(super) guarded: Vec<(Parts<'a>, &'a TokenSet)>,
    /// The tokens that are not allowed as text after all. Sorted.
    vetoed: Vec<TokenId>,
    /// Those that the grammar never allows as text.
    pub(super) barred: Option<&'a TokenRanges>,
    pub(super) exact: Vec<&'a TokenRanges>,
    /// The tokens that are not allowed in any way after all.
    pub withheld: Option<&'a TokenSet>,
}

impl Allowed<'_> {
    /// Takes tokens out, unless they are also allowed as exact tokens.
    pub fn veto(&mut self, tokens: Vec<TokenId>) {
        self.vetoed.extend(tokens);
        self.vetoed.sort_unstable();
    }

    /// Whether `id` is allowed as an exact token, and only by sets that hold no other.
    pub fn offers_alone(&self, id: TokenId) -> bool {
        let mut sets = self.exact.iter().filter(|set| set.contains(id)).peekable();
        sets.peek().is_some() && sets.all(|set| set.len() == 1)
    }

    /// Takes out an exact token that is [offered alone](Self::offers_alone).
    pub fn veto_exact(&mut self, id: TokenId) {
        self.exact.retain(|set| !set.contains(id));
    }

    /// Writes all of `mask`, which has a bit for every token. The sets must be those of `engine`.
    #[inline]
    pub fn write(&self, mask: &mut [u32], engine: &Engine) {
        self.text.write(mask, engine);
        self.guarded.iter().for_each(|(parts, passing)| parts.add_within(passing, mask));
        let mut clear = |id: TokenId| mask[id as usize / 32] &= !(1 << (id % 32));
        self.vetoed.iter().copied().for_each(&mut clear);
        self.barred.into_iter().flat_map(TokenRanges::ids).for_each(clear);
        self.exact.iter().flat_map(|set| set.ranges()).for_each(|range| set_range(mask, range));
        self.withheld.iter().for_each(|set| set.remove_from(mask));
    }

    pub fn contains(&self, id: TokenId) -> bool {
        (self.contains_as_text(id) || self.exact.iter().any(|set| set.contains(id)))
            && !self.is_withheld(id)
    }

    fn is_withheld(&self, id: TokenId) -> bool {
        self.withheld.is_some_and(|set| set.contains(id))
    }

    #[inline]
    pub fn contains_as_text(&self, id: TokenId) -> bool {
        let is_guarded =
            |(parts, passing): &(Parts, &TokenSet)| passing.contains(id) && parts.contains(id);
        (self.text.contains(id) || self.guarded.iter().any(is_guarded)) && !self.is_vetoed(id)
    }

    fn is_vetoed(&self, id: TokenId) -> bool {
        self.vetoed.binary_search(&id).is_ok() || self.barred.is_some_and(|it| it.contains(id))
    }

    /// The IDs, in no order and with repeats.
    pub fn ids(&self) -> impl Iterator<Item = TokenId> {
        let guarded = self
            .guarded
            .iter()
            .flat_map(|(parts, passing)| parts.ids().filter(|&id| passing.contains(id)));
        let text = self.text.ids().chain(guarded).filter(|&id| !self.is_vetoed(id));
        text.chain(self.exact.iter().flat_map(|set| set.ids())).filter(|&id| !self.is_withheld(id))
    }
}

/// Token sets and short lists whose union is a mask.
#[derive(Default)]
pub(super) struct Parts<'a> {
    /// Distinct in memory.
    sets: SmallVec<[&'a Arc<TokenSet>; 12]>,
    lists: SmallVec<[&'a [TokenId]; 8]>,
}

/// Unions of sets that are known by their addresses. That is sound because the engine that owns
/// this table also keeps every set that a walk can meet.
pub(super) type Unions = Table<SmallVec<[usize; 4]>, Arc<TokenSet>>;

impl<'a> Parts<'a> {
    #[inline]
    pub fn add(
        &mut self,
        ids: &'a [TokenId],
        sets: &'a [Arc<TokenSet>],
        budget: &mut Budget,
    ) -> Result<()> {
        // Each set is compared with those before it, and each ID will be written.
        budget.spend((sets.len() * (self.sets.len() + sets.len()) + ids.len()) / 64)?;
        // Ambiguity meets the same few lists over and over, mostly close together.
        if !ids.is_empty()
            && !self.lists.iter().rev().take(8).any(|&known| std::ptr::eq(known, ids))
        {
            self.lists.push(ids);
        }
        for set in sets {
            if !self.sets.iter().any(|known| Arc::ptr_eq(known, set)) {
                self.sets.push(set);
            }
        }
        Ok(())
    }

    fn contains(&self, id: TokenId) -> bool {
        self.sets.iter().any(|set| set.contains(id))
            || self.lists.iter().any(|list| list.contains(&id))
    }

    fn ids(&self) -> impl Iterator<Item = TokenId> {
        let listed = self.lists.iter().flat_map(|list| list.iter().copied());
        listed.chain(self.sets.iter().flat_map(|set| set.ids()))
    }

    /// Makes `mask` the union of the parts.
    #[inline]
    fn write(&self, mask: &mut [u32], engine: &Engine) {
        match &self.sets[..] {
            [] => mask.fill(0),
            [only] => only.write(mask),
            [first, others @ ..] => match engine.union(&self.sets) {
                Some(union) => union.write(mask),
                None => {
                    first.write(mask);
                    others.iter().for_each(|set| set.add_to(mask));
                }
            },
        }
        self.lists.iter().for_each(|list| set_bits(mask, list.iter().copied()));
    }

    /// Adds to `mask` the tokens of the parts that are also in `allowed`.
    fn add_within(&self, allowed: &TokenSet, mask: &mut [u32]) {
        self.sets.iter().for_each(|set| set.add_common_to(allowed, mask));
        for list in &self.lists {
            set_bits(mask, list.iter().copied().filter(|&id| allowed.contains(id)));
        }
    }
}

impl Engine {
    /// The sets come from the vocabulary, so their unions recur between grammars and are kept there.
    #[inline]
    fn union(&self, sets: &[&Arc<TokenSet>]) -> Option<&TokenSet> {
        let key: SmallVec<_> = sets.iter().map(|set| Arc::as_ptr(set).addr()).collect();
        if let Some(known) = self.unions.get(&key) {
            return Some(known);
        }
        let union = self.vocab.scans().union(&key, sets)?;
        let bytes = union.bytes();
        Some(self.unions.insert(key, union, bytes).1)
    }
}
