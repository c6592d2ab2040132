//! Writes artifacts of format 1 that no release would.

use glrmask::{Constraint, Grammar, Result, Vocab};
use serde::Serialize;

use crate::fuzz::artifacts::{BODY_START, framed};

/// Each variant has the number that the format gives it.
#[derive(Clone, Serialize)]
pub enum Term {
    _Nothing,
    _Empty,
    Class(Vec<(u32, u32)>),
    _Words,
    _WordsAfter,
    _Multiples,
    Concat(usize, usize),
    Union(Vec<usize>),
    Intersection(Vec<usize>),
    Difference(usize, usize),
    Repeat(usize, u64, u64),
    _Sized,
    Shortest(usize),
}

pub fn symbol(symbol: impl Into<u32>) -> Term {
    let symbol = symbol.into();
    Term::Class(vec![(symbol, symbol)])
}

/// A grammar whose one rule has one edge, for the first of its patterns.
#[derive(Default)]
pub struct Crafted {
    pub terms: Vec<Term>,
    /// Each pattern's term.
    pub patterns: Vec<usize>,
    /// The name of a slot that claims to be that rule.
    pub slot: Option<&'static str>,
    pub end_tokens: Vec<u32>,
    pub tables: Option<Tables>,
}

/// Trie, node and first bytes.
type View = (usize, u32, [u64; 4]);
/// A view, and each term that was read of it with whether it takes the longest match.
type Leftover = (View, Vec<(usize, bool)>);
/// A token, and how many of its last bytes.
type Suffix = (u32, usize);
/// Term, kind (longest match, any match or guard), suffixes, a set, and what is left.
type Scan = (usize, u32, u32, usize, Option<u32>);
/// Frame, suffixes, IDs, sets, and each finished goal with its suffixes.
type Step = (u32, std::result::Result<u32, ()>, Vec<u32>, Vec<usize>, Vec<(u32, u32)>);

#[derive(Default, Serialize)]
pub struct Tables {
    pub terms: Vec<Term>,
    /// Zero, for a prediction, and its goals.
    pub frames: Vec<(u8, Vec<u32>)>,
    pub tries: Vec<Vec<Suffix>>,
    pub suffixes: Vec<(Vec<View>, Vec<Leftover>, Vec<Suffix>)>,
    /// The dense part and the listed one.
    pub sets: Vec<(Vec<u32>, Vec<u32>)>,
    pub scans: Vec<Scan>,
    pub steps: Vec<Step>,
}

impl Crafted {
    /// Its pattern is the last of `terms`.
    pub fn of(terms: Vec<Term>) -> Self {
        Self { patterns: vec![terms.len() - 1], terms, ..Self::default() }
    }

    pub fn load(&self, vocab: &Vocab) -> Result<Constraint> {
        Constraint::load(&self.bytes(false, vocab), Some(vocab))
    }

    pub fn bytes(&self, is_prepared: bool, vocab: &Vocab) -> Vec<u8> {
        let honest = Grammar::from_regex("").compile(vocab, &Default::default()).unwrap();
        let digest: [u8; 32] = honest.save(true)[BODY_START + 1..][..32].try_into().unwrap();
        let none: &[u8] = &[];
        let edge_for_first_pattern: (u8, u8, u8, u8) = (1, 1, 0, 1);
        let states = vec![vec![edge_for_first_pattern], vec![]];
        let rules = vec![(0_u8, 1_u8, false, false)];
        let patterns: Vec<_> = self.patterns.iter().map(|&term| (term, true)).collect();
        let slots = Vec::from_iter(self.slot.map(|name| (name, true, None::<()>, 0_u8)));
        let cfg = (0_u8, rules, states, none, none, &self.terms, patterns, none, none, slots);
        let layout = concat!(env!("CARGO_PKG_VERSION"), "/4\n").as_bytes();
        let tables = self.tables.as_ref().map_or(Vec::new(), |it| [layout, &encode(it)].concat());
        let (fast_build, limits) = (1_u8, [1_u64 << 20, 256, 1_000_000, 1_000_000, 1 << 20]);
        let options = (&self.end_tokens, fast_build, 0_u8, limits);
        framed(1, &encode(&(is_prepared, digest, None::<()>, cfg, none, options, tables)))
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap()
}
