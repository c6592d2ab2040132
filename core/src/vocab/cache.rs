//! The scans that grammars share, under a byte budget.

use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::{HashMap, HashSet};

use super::{NodeId, TokenId, TokenSet, Trie, View};
use crate::util::Fingerprint;

/// All that a scan depends on. It names no grammar.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ScanKey {
    pub language: Fingerprint,
    /// Tells apart the ways in which one language is scanned.
    pub mode: u8,
    pub view: View,
    /// Subtrees to treat as dead.
    pub excluded: Vec<NodeId>,
}

/// The result of running a regular language over a view.
#[derive(Clone)]
pub(crate) struct Scan {
    /// The tokens that end while the language is still live.
    pub inside: Arc<TokenSet>,
    /// What is left of other tokens where a word of the language ends.
    pub rest: Arc<[View]>,
}

/// When the budget is passed the cache is emptied. Constraints own the results they use, so that
/// harms none of them. Each looks a scan up here once, so the lock is off the path of a warm mask.
pub(crate) struct ScanCache {
    pub(super) dense_words: usize,
    budget: usize,
    entries: RwLock<Entries>,
}

/// Sets and tries are interned by content: many scans give the same ones, and a trie that is the
/// same in memory has its own scans cached already.
#[derive(Default)]
struct Entries {
    scans: HashMap<ScanKey, Scan>,
    sets: HashSet<Arc<TokenSet>>,
    tries: HashSet<Arc<Trie>>,
    bytes: usize,
}

impl ScanCache {
    pub(super) fn new(dense_words: usize, budget: usize) -> Self {
        Self { dense_words, budget, entries: RwLock::default() }
    }

    pub fn get(&self, key: &ScanKey) -> Option<Scan> {
        self.entries.read().unwrap_or_else(PoisonError::into_inner).scans.get(key).cloned()
    }

    pub fn token_set(&self, groups: &[&[TokenId]]) -> TokenSet {
        TokenSet::new(groups, self.dense_words)
    }

    /// Records a scan whose rest is `views`, and all of `copied`.
    pub fn insert(
        &self,
        key: ScanKey,
        inside: TokenSet,
        mut views: Vec<View>,
        copied: Option<Trie>,
    ) -> Scan {
        let entries = &mut *self.entries.write().unwrap_or_else(PoisonError::into_inner);
        if entries.bytes > self.budget {
            *entries = Entries::default();
        }
        if let Some(trie) = copied {
            let trie = intern(&mut entries.tries, trie.bytes(), trie, &mut entries.bytes);
            views.push(View::below(&trie, Trie::ROOT));
        }
        let inside = intern(&mut entries.sets, inside.bytes(), inside, &mut entries.bytes);
        entries.bytes += 2 * size_of::<(ScanKey, Scan)>() + size_of_val(&views[..]);
        entries.scans.entry(key).or_insert(Scan { inside, rest: views.into() }).clone()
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
        value
    })
}
