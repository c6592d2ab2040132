//! Sets of symbols.

use regex_syntax::hir::ClassUnicode;
use smallvec::SmallVec;

use super::Symbol;

/// The Unicode scalars: every code point but the surrogates.
const SCALARS: [(Symbol, Symbol); 2] = [(0, 0xD7FF), (0xE000, 0x10_FFFF)];

/// A set of symbols, as inclusive ranges that ascend and do not touch. It holds no surrogate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Class(SmallVec<[(Symbol, Symbol); 2]>);

impl Class {
    pub fn new(ranges: impl IntoIterator<Item = (Symbol, Symbol)>) -> Self {
        let mut sorted: SmallVec<[_; 8]> = SmallVec::new();
        for (first, last) in ranges {
            let parts = SCALARS.map(|(low, high)| (first.max(low), last.min(high)));
            sorted.extend(parts.into_iter().filter(|(first, last)| first <= last));
        }
        sorted.sort_unstable();
        let mut class = Self::default();
        for (first, last) in sorted {
            match class.0.last_mut() {
                Some((_, end)) if first <= *end + 1 => *end = last.max(*end),
                _ => class.0.push((first, last)),
            }
        }
        class
    }

    pub fn scalars() -> Self {
        Self(SCALARS.into())
    }

    pub fn ranges(&self) -> &[(Symbol, Symbol)] {
        &self.0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|(first, last)| last - first + 1).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `symbol` is a member, and the last symbol from there on with the same answer.
    pub fn locate(&self, symbol: Symbol) -> (bool, Symbol) {
        match self.0.get(self.0.partition_point(|&(_, last)| last < symbol)) {
            Some(&(first, last)) if first <= symbol => (true, last),
            Some(&(first, _)) => (false, first - 1),
            None => (false, Symbol::MAX),
        }
    }

    pub fn covers(&self, first: Symbol, last: Symbol) -> bool {
        matches!(self.locate(first), (true, until) if until >= last)
    }

    pub fn without(&self, removed: &Self) -> Self {
        Self::new(self.complement().0.iter().chain(&removed.0).copied()).complement()
    }

    /// The scalars that are not members.
    pub fn complement(&self) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|&(_, last)| last + 1));
        let ends = self.0.iter().map(|&(first, _)| first).chain([Symbol::MAX]);
        Self::new(starts.zip(ends).filter(|(start, end)| start < end).map(|(a, b)| (a, b - 1)))
    }
}

impl From<&ClassUnicode> for Class {
    fn from(class: &ClassUnicode) -> Self {
        Self::new(class.iter().map(|it| (it.start().into(), it.end().into())))
    }
}
