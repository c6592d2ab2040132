//! Turns the token sets that a walk met into the bits of a mask.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::Engine;
use crate::util::{Table, TokenRanges};
use crate::vocab::{TokenId, TokenSet, has_bit, ids_in, set_bits, set_range};

/// A mask that has not been written out. Its size does not follow the largest ID.
#[derive(Default)]
pub(crate) struct Allowed<'a> {
    pub(super) text: Parts<'a>,
    /// What guarded branches allow, each with the tokens that pass its guard.
    pub(super) guarded: Vec<(Parts<'a>, &'a TokenSet)>,
    pub(super) exact: Vec<&'a TokenRanges>,
}

impl Allowed<'_> {
    /// Writes all of `mask`, which has a bit for every token. The sets must be those of `engine`.
    #[inline]
    pub fn write(&self, mask: &mut [u32], engine: &Engine) {
        self.text.write(mask, &engine.unions);
        self.guarded.iter().for_each(|(parts, passing)| parts.add_within(passing, mask));
        self.exact.iter().flat_map(|set| set.ranges()).for_each(|range| set_range(mask, range));
    }

    pub fn contains(&self, id: TokenId) -> bool {
        self.text.contains(id)
            || self
                .guarded
                .iter()
                .any(|(parts, passing)| passing.contains(id) && parts.contains(id))
            || self.exact.iter().any(|set| set.contains(id))
    }

    /// The IDs, in no order and with repeats.
    pub fn ids(&self) -> impl Iterator<Item = TokenId> {
        let guarded = self
            .guarded
            .iter()
            .flat_map(|(parts, passing)| parts.ids().filter(|&id| passing.contains(id)));
        self.text.ids().chain(guarded).chain(self.exact.iter().flat_map(|set| set.ids()))
    }
}

/// Token sets whose union is a mask.
#[derive(Default)]
pub(super) struct Parts<'a> {
    /// Distinct in memory, and all of one length.
    dense: SmallVec<[&'a [u32]; 8]>,
    lists: SmallVec<[&'a [TokenId]; 16]>,
}

impl<'a> Parts<'a> {
    #[inline]
    pub fn add(&mut self, ids: &'a [TokenId], sets: &'a [Arc<TokenSet>]) {
        self.add_list(ids);
        for set in sets {
            self.add_list(&set.listed);
            if !set.dense.is_empty()
                && !self.dense.iter().any(|&known| std::ptr::eq(known, &*set.dense))
            {
                self.dense.push(&set.dense);
            }
        }
    }

    #[inline]
    fn add_list(&mut self, ids: &'a [TokenId]) {
        // Ambiguity meets the same few lists over and over, mostly close together.
        if !ids.is_empty()
            && !self.lists.iter().rev().take(8).any(|&known| std::ptr::eq(known, ids))
        {
            self.lists.push(ids);
        }
    }

    fn contains(&self, id: TokenId) -> bool {
        self.dense.iter().any(|words| has_bit(words, id))
            || self.lists.iter().any(|list| list.contains(&id))
    }

    fn ids(&self) -> impl Iterator<Item = TokenId> {
        let listed = self.lists.iter().flat_map(|list| list.iter().copied());
        listed.chain(self.dense.iter().flat_map(|words| ids_in(words)))
    }

    /// Makes `mask` the union of the parts.
    fn write(&self, mask: &mut [u32], unions: &Unions) {
        let (leading, rest) = mask.split_at_mut(self.dense.first().map_or(0, |words| words.len()));
        match self.dense[..] {
            [] => {}
            [only] => leading.copy_from_slice(only),
            _ => unions.write(&self.dense, leading),
        }
        rest.fill(0);
        self.lists.iter().for_each(|list| set_bits(mask, list.iter().copied()));
    }

    /// Adds to `mask` the tokens of the parts that are also in `allowed`.
    fn add_within(&self, allowed: &TokenSet, mask: &mut [u32]) {
        for words in &self.dense {
            for ((target, ours), theirs) in mask.iter_mut().zip(*words).zip(&allowed.dense) {
                *target |= ours & theirs;
            }
            set_bits(mask, allowed.listed.iter().copied().filter(|&id| has_bit(words, id)));
        }
        for list in &self.lists {
            set_bits(mask, list.iter().copied().filter(|&id| allowed.contains(id)));
        }
    }
}

/// Unions of dense sets, kept from their second use on, so that one-off unions cost no memory.
///
/// A set is known by its address. That is sound because the engine that owns this table also keeps
/// every set that a walk can meet.
pub(super) struct Unions {
    known: Table<SmallVec<[usize; 4]>, OnceLock<Box<[u32]>>>,
    kept_bytes: AtomicUsize,
}

impl Unions {
    pub fn new() -> Self {
        Self { known: Table::new(), kept_bytes: AtomicUsize::new(0) }
    }

    pub fn bytes(&self) -> usize {
        self.known.bytes() + self.kept_bytes.load(Relaxed)
    }

    fn write(&self, sets: &[&[u32]], target: &mut [u32]) {
        let key = sets.iter().map(|words| words.as_ptr().addr()).collect();
        match self.known.get(&key) {
            Some(entry) => target.copy_from_slice(entry.get_or_init(|| {
                let mut union = vec![0; target.len()];
                unite(sets, &mut union);
                self.kept_bytes.fetch_add(size_of_val(&union[..]), Relaxed);
                union.into()
            })),
            None => {
                unite(sets, target);
                self.known.insert(key, OnceLock::new(), 0);
            }
        }
    }
}

fn unite(sets: &[&[u32]], target: &mut [u32]) {
    for ((target, first), second) in target.iter_mut().zip(sets[0]).zip(sets[1]) {
        *target = first | second;
    }
    for words in &sets[2..] {
        target.iter_mut().zip(*words).for_each(|(target, word)| *target |= word);
    }
}
