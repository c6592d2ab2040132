//! The scans that grammars share, under a byte budget.

use std::any::{Any, TypeId};
use std::hash::Hash;
use std::mem::take;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::remainder::{self, Remainders, Small};
use super::{Exit, NodeId, SuffixParts, SuffixSet, Surplus, TokenId, TokenSet, Trie, View, Vocab};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::util::{Debris, Fingerprint, meter};

/// Emptying the cache visits each kept trie, so it waits for this much new data per trie.
const BYTES_PER_SWEPT_TRIE: usize = 64;

/// What a language is scanned as.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum ScanKind {
    /// A terminal whose lexemes end at their longest match.
    Longest,
    /// One whose lexemes end at any match.
    Any,
    /// A guard. The tokens inside are those during which it never accepts, and nothing is left.
    Guard,
}

impl ScanKind {
    pub fn lexing(self) -> Option<Lexing> {
        match self {
            Self::Longest => Some(Lexing::Longest),
            Self::Any => Some(Lexing::Any),
            Self::Guard => None,
        }
    }
}

impl From<Lexing> for ScanKind {
    #[inline]
    fn from(lexing: Lexing) -> Self {
        if lexing == Lexing::Longest { Self::Longest } else { Self::Any }
    }
}

/// All that the scan of a view depends on. It names no grammar.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ViewScanKey {
    pub language: Fingerprint,
    pub kind: ScanKind,
    pub view: View,
    /// Subtrees to treat as dead.
    pub excluded: Vec<NodeId>,
}

/// The result of running a regular language over a view.
#[derive(Clone)]
pub(crate) struct ViewScan {
    /// The tokens that end while the language is still live.
    pub inside: Arc<TokenSet>,
    /// What is left of other tokens where a word of the language ends.
    pub rest: Arc<SuffixParts>,
}

/// All that the scan of a whole suffix set depends on.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct SetScanKey {
    pub language: Fingerprint,
    pub kind: ScanKind,
    pub suffixes: Arc<SuffixSet>,
}

/// The union of the scans of its parts. What white space leaves has a dozen views, and one look-up for
/// them all takes a tenth off a new schema's first mask, and off its steps.
#[derive(Clone)]
pub(crate) struct SetScan {
    pub inside: Arc<TokenSet>,
    pub rest: Option<Arc<SuffixSet>>,
}

/// When the budget is passed the cache is emptied. Constraints own the results they use, so that
/// harms none of them. Each looks a scan up here once, so the lock is off the path of a warm mask.
pub(crate) struct ScanCache {
    pub(super) dense_words: usize,
    /// The vocabulary's own trie, and all its tokens.
    whole: (Arc<Trie>, TokenSet),
    budget: usize,
    entries: RwLock<Entries>,
}

/// Sets and tries are interned by content: many scans give the same ones, and a trie that is the
/// same in memory has its own scans cached already.
#[derive(Default)]
struct Entries {
    scans: HashMap<ViewScanKey, ViewScan>,
    set_scans: HashMap<SetScanKey, SetScan>,
    /// Most patterns for JSON strings have the same exits, which take longer to copy than to find.
    remainders: HashMap<(View, Vec<Exit>, Surplus), Arc<SuffixParts>>,
    notes: HashMap<(TypeId, Fingerprint, View), Arc<dyn Any + Send + Sync>>,
    /// By the addresses of their parts.
    unions: HashMap<Box<[usize]>, Union>,
    sets: HashSet<Arc<TokenSet>>,
    tries: HashSet<Arc<Trie>>,
    /// How many tries outlived the last emptying. `bytes` leaves them out.
    tries_kept: usize,
    bytes: usize,
    /// What the last emptying has yet to free. All at once, that would stall a step by 3 to 7 ms.
    debris: Debris,
    /// Whether the debris may hold tries that nothing else does.
    holds_old_tries: bool,
}

impl Entries {
    fn empty(&mut self) {
        // A small cache can fill again sooner than it is freed.
        self.debris = Debris::default();
        self.drop_unused_tries();
        let Self { scans, set_scans, remainders, notes, unions, sets, tries, .. } = take(self);
        let mut debris = Debris::default();
        debris.add_all(scans);
        debris.add_all(set_scans);
        debris.add_all(remainders);
        debris.add_all(notes);
        debris.add_all(unions);
        debris.add_all(sets);
        let tries_kept = tries.len();
        *self = Self { tries, tries_kept, debris, holds_old_tries: true, ..Self::default() };
    }

    fn free_a_portion(&mut self) {
        self.debris.free_a_portion();
        if self.debris.is_empty() {
            self.drop_unused_tries();
        }
    }

    /// Keeps the tries that constraints still use. An equal copy of one would be a new suffix set
    /// with new steps, and an ambiguous grammar would multiply those with each byte of a token.
    fn drop_unused_tries(&mut self) {
        if take(&mut self.holds_old_tries) {
            let unused = Vec::from_iter(self.tries.extract_if(|it| Arc::strong_count(it) == 1));
            self.debris.add_all(unused);
            self.tries.shrink_to_fit();
            self.tries_kept = self.tries.len();
        }
    }
}

/// It is made on its second use, so that a one-off costs little memory.
struct Union {
    /// Kept so that their addresses are not reused.
    parts: Box<[Arc<TokenSet>]>,
    whole: Option<Arc<TokenSet>>,
}

impl ScanCache {
    pub(super) fn new(trie: &Arc<Trie>, dense_words: usize, budget: usize) -> Self {
        let all = TokenSet::new([trie.tokens_below(Trie::ROOT)].into_iter(), dense_words);
        Self { dense_words, whole: (Arc::clone(trie), all), budget, entries: RwLock::default() }
    }

    pub fn get(&self, key: &ViewScanKey) -> Option<ViewScan> {
        self.read().scans.get(key).cloned()
    }

    /// Records a scan. Returns the one that stands, which may be another thread's.
    pub fn insert(&self, key: ViewScanKey, scan: ViewScan) -> ViewScan {
        let entries = &mut *self.write();
        entries.bytes += 2 * size_of::<(ViewScanKey, ViewScan)>() + size_of_val(&key.excluded[..]);
        entries.bytes += scan.rest.leftovers.iter().map(|it| it.bytes()).sum::<usize>();
        entries.scans.entry(key).or_insert(scan).clone()
    }

    pub fn get_for_set(&self, key: &SetScanKey) -> Option<SetScan> {
        self.read().set_scans.get(key).cloned()
    }

    pub fn insert_for_set(&self, key: SetScanKey, scan: SetScan) {
        let entries = &mut *self.write();
        let sets = scan.rest.iter().chain([&key.suffixes]);
        entries.bytes += sets.map(|set| set.parts.bytes()).sum::<usize>();
        entries.bytes += 2 * size_of::<(SetScanKey, SetScan)>();
        entries.set_scans.insert(key, scan);
    }

    /// The one copy of a set.
    pub fn intern(&self, set: TokenSet) -> Arc<TokenSet> {
        let entries = &mut *self.write();
        intern(&mut entries.sets, set.bytes(), set, &mut entries.bytes)
    }

    pub(super) fn intern_trie(&self, trie: Trie) -> Arc<Trie> {
        let entries = &mut *self.write();
        intern(&mut entries.tries, trie.bytes(), trie, &mut entries.bytes)
    }

    /// What is left of a trie's tokens after some exits, and the size of what was copied for it.
    pub fn remainder(
        &self,
        vocab: &Vocab,
        trie: &Arc<Trie>,
        exits: Vec<Exit>,
        surplus: Surplus,
    ) -> (Arc<SuffixParts>, usize) {
        let recipe = (View::below(trie, Trie::ROOT), exits, surplus);
        if let Some(known) = self.read().remainders.get(&recipe) {
            return (Arc::clone(known), 0);
        }
        let Remainders { views, deferred, small } = remainder::of(vocab, trie, &recipe.1, surplus);
        let deferred = deferred.into_iter().map(Arc::new).collect();
        let mut rest = SuffixParts { views: views.into(), deferred, ..SuffixParts::default() };
        let (entries, mut copied_bytes) = (&mut *self.write(), 0);
        match small {
            None => {}
            Some(Small::Listed(list)) => {
                meter::hold(list.bytes());
                rest.lists.push(Arc::new(list));
            }
            Some(Small::Copied(trie)) => {
                copied_bytes = trie.bytes();
                let trie = intern(&mut entries.tries, copied_bytes, trie, &mut entries.bytes);
                rest.views.push(View::below(&trie, Trie::ROOT));
            }
        }
        entries.bytes += 2 * size_of_val(&recipe) + size_of::<Exit>() * recipe.1.capacity();
        entries.bytes += rest.bytes() + rest.deferred.iter().map(|it| it.bytes()).sum::<usize>();
        (Arc::clone(entries.remainders.entry(recipe).or_insert(rest.into())), copied_bytes)
    }

    /// A [note](Self::note), if it is there already.
    pub fn noted<T: Any + Send + Sync>(
        &self,
        language: Fingerprint,
        view: &View,
    ) -> Option<Arc<T>> {
        let key = (TypeId::of::<T>(), language, view.clone());
        Arc::clone(self.read().notes.get(&key)?).downcast().ok()
    }

    /// Some other fact of type `T` about a language and a view. `find` gives it with its size.
    pub fn note<T: Any + Send + Sync>(
        &self,
        language: Fingerprint,
        view: &View,
        find: impl FnOnce() -> Result<(T, usize)>,
    ) -> Result<Arc<T>> {
        if let Some(known) = self.noted(language, view) {
            return Ok(known);
        }
        let key = (TypeId::of::<T>(), language, view.clone());
        let (note, bytes) = find().map(|(note, bytes)| (Arc::new(note), bytes))?;
        let entries = &mut *self.write();
        entries.bytes += 2 * size_of_val(&key) + bytes;
        entries.notes.insert(key, note.clone());
        Ok(note)
    }

    /// The union of `sets`, unless this is the first time that it is asked for.
    pub fn union(&self, addresses: &[usize], sets: &[&Arc<TokenSet>]) -> Option<Arc<TokenSet>> {
        if let Some(known) = self.read().unions.get(addresses).and_then(|it| it.whole.clone()) {
            return Some(known);
        }
        let entries = &mut *self.write();
        let Some(union) = entries.unions.get_mut(addresses) else {
            entries.bytes += 2 * (size_of::<(Box<[usize]>, Union)>() + size_of_val(addresses));
            let parts = sets.iter().copied().cloned().collect();
            entries.unions.insert(addresses.into(), Union { parts, whole: None });
            return None;
        };
        let whole = self.union_of(union.parts.iter().map(Arc::as_ref));
        union.whole = Some(intern(&mut entries.sets, whole.bytes(), whole, &mut entries.bytes));
        union.whole.clone()
    }

    /// Every token that has bytes.
    pub fn all_tokens(&self) -> &TokenSet {
        &self.whole.1
    }

    pub fn set_of(&self, ids: &[TokenId]) -> TokenSet {
        TokenSet::new([ids].into_iter(), self.dense_words)
    }

    pub fn union_of<'a>(&self, sets: impl Iterator<Item = &'a TokenSet> + Clone) -> TokenSet {
        TokenSet::union(sets, self.dense_words)
    }

    /// The tokens in some ascending spans of a trie's.
    pub fn set_within(&self, trie: &Arc<Trie>, spans: &[Range<u32>]) -> TokenSet {
        let (count, total) =
            (spans.iter().map(Range::len).sum::<usize>(), trie.span_from(Trie::ROOT).end);
        if !Arc::ptr_eq(trie, &self.whole.0) || count < total as usize / 2 {
            return TokenSet::new(
                spans.iter().map(|span| trie.tokens(span.clone())),
                self.dense_words,
            );
        }
        // A string takes nearly every token, so it is quicker to clear the others.
        let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
        let ends = spans.iter().map(|span| span.start).chain([total]);
        self.whole.1.without(starts.zip(ends).map(|(start, end)| trie.tokens(start..end)))
    }

    /// The entries, with room for more.
    fn write(&self) -> RwLockWriteGuard<'_, Entries> {
        let mut entries = self.entries.write().unwrap_or_else(PoisonError::into_inner);
        if entries.bytes > self.budget.max(entries.tries_kept * BYTES_PER_SWEPT_TRIE) {
            entries.empty();
        }
        entries.free_a_portion();
        entries
    }

    fn read(&self) -> RwLockReadGuard<'_, Entries> {
        self.entries.read().unwrap_or_else(PoisonError::into_inner)
    }
}

fn intern<T: Eq + Hash>(
    pool: &mut HashSet<Arc<T>>,
    size: usize,
    value: T,
    total: &mut usize,
) -> Arc<T> {
    pool.get(&value).cloned().unwrap_or_else(|| {
        let value = Arc::new(value);
        pool.insert(Arc::clone(&value));
        *total += size;
        meter::hold(size);
        value
    })
}
