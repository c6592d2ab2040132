//! A regex as a tree. The parts whose structure no longer matters are already terms.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::sets::Case;
use super::{PatternResult, PatternSpan};
use crate::error::{Error, ErrorKind};
use crate::regex::{Count, Regex, UNBOUNDED};
use crate::util::{Held, meter};

/// The passes that rewrite a tree recurse through it, with larger frames than the parser's.
const DEEPEST_REWRITTEN: u32 = 100;
/// They also visit a shared part each time that it occurs.
const LARGEST_REWRITTEN: u32 = 1_000_000;

/// Cloning is cheap. Two trees are equal if they are the same term, or clones of each other.
#[derive(Clone)]
pub(crate) struct Tree {
    pub(super) kind: TreeKind,
    /// Only [`TreeKind::Plain`] has none.
    compound: Option<Rc<Compound>>,
}

struct Compound {
    parts: Vec<Tree>,
    facts: TreeFacts,
    place: PatternSpan,
    _memory: Held,
}

#[derive(Clone)]
pub(super) enum TreeKind {
    /// Where preferences matter, it prefers its longest match.
    Plain(Regex),
    Sequence,
    /// Where preferences matter, it prefers the earlier parts.
    Choice,
    Repeat {
        count: Count,
        lazy: bool,
    },
    Atomic,
    /// A group that something refers back to, with its number.
    Group(usize),
    Reference {
        group: usize,
        case: Case,
    },
    Start,
    End,
    /// Its body is the class of word characters.
    Boundary {
        negated: bool,
    },
    Look {
        side: Side,
        negated: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Behind,
    Ahead,
}

/// What is known of a tree without walking it.
#[derive(Clone, Copy, Default)]
pub(super) struct TreeFacts {
    /// No match is shorter.
    pub shortest: u64,
    /// No match is longer.
    pub longest: u64,
    /// How many characters it may look at before the start of its match.
    pub reach: u64,
    pub depth: u32,
    /// Its nodes, with each use of a shared one.
    pub size: u32,
    pub asserts: bool,
    /// It has a look-behind or a word boundary.
    pub looks_behind: bool,
    pub has_start: bool,
    /// It has a lazy quantifier that bears on where its match ends.
    pub is_lazy: bool,
    pub has_atomic: bool,
    pub has_group: bool,
    pub has_reference: bool,
}

impl Tree {
    pub fn plain(term: Regex) -> Self {
        Self { kind: TreeKind::Plain(term), compound: None }
    }

    pub fn sequence(parts: Vec<Self>) -> Self {
        Self::new(TreeKind::Sequence, parts)
    }

    /// A choice that prefers the alternatives that can be longest, as Lark's `|` does.
    pub fn widest_first(mut alternatives: Vec<Self>) -> Self {
        alternatives.sort_by_key(|it| std::cmp::Reverse((it.facts().longest, it.facts().shortest)));
        Self::new(TreeKind::Choice, alternatives)
    }

    pub fn repeat(self, count: Count) -> Self {
        Self::new(TreeKind::Repeat { count, lazy: false }, vec![self])
    }

    pub(super) fn empty() -> Self {
        Self::plain(Regex::empty())
    }

    pub(super) fn new(kind: TreeKind, parts: Vec<Self>) -> Self {
        Self::placed(kind, parts, PatternSpan::default())
    }

    pub(super) fn placed(kind: TreeKind, parts: Vec<Self>, place: PatternSpan) -> Self {
        meter::work(2 + parts.len());
        let bytes = meter::block(size_of::<Compound>()) + parts.capacity() * size_of::<Self>();
        let facts = TreeFacts::of(&kind, &parts);
        let compound = Compound { parts, facts, place, _memory: Held::new(bytes) };
        Self { kind, compound: Some(Rc::new(compound)) }
    }

    /// The same node over other parts.
    pub(super) fn with_parts(&self, parts: Vec<Self>) -> Self {
        match self.kind {
            TreeKind::Plain(_) => self.clone(),
            _ => Self::placed(self.kind.clone(), parts, self.place()),
        }
    }

    pub(super) fn map(
        &self,
        change: impl FnMut(&Self) -> PatternResult<Self>,
    ) -> PatternResult<Self> {
        Ok(self.with_parts(self.parts().iter().map(change).collect::<PatternResult<_>>()?))
    }

    /// Whether a lazy repeat can be the last of a match, and so takes as little as it can.
    pub fn ends_lazily(&self) -> bool {
        match self.kind {
            TreeKind::Repeat { lazy, .. } => lazy,
            TreeKind::Sequence => self.parts().last().is_some_and(Self::ends_lazily),
            TreeKind::Choice => self.parts().iter().any(Self::ends_lazily),
            _ => false,
        }
    }

    /// The term, if the tree is no more than that.
    pub fn as_plain(&self) -> Option<&Regex> {
        if let TreeKind::Plain(term) = &self.kind { Some(term) } else { None }
    }

    /// No match is longer.
    pub fn longest(&self) -> u64 {
        self.facts().longest
    }

    pub(super) fn parts(&self) -> &[Self] {
        self.compound.as_ref().map_or(&[], |it| &it.parts)
    }

    /// The part of a node that has one.
    pub(super) fn body(&self) -> &Self {
        &self.parts()[0]
    }

    /// The parts of a sequence. Anything else is a sequence of one.
    pub(super) fn in_sequence(&self) -> &[Self] {
        if matches!(self.kind, TreeKind::Sequence) {
            self.parts()
        } else {
            std::slice::from_ref(self)
        }
    }

    pub(super) fn place(&self) -> PatternSpan {
        self.compound.as_ref().map_or_else(PatternSpan::default, |it| it.place)
    }

    /// The place of the first of the innermost nodes whose facts pass a test.
    pub(super) fn place_of(&self, test: impl Fn(TreeFacts) -> bool) -> PatternSpan {
        let mut node = self;
        while let Some(part) = node.parts().iter().find(|part| test(part.facts())) {
            node = part;
        }
        node.place()
    }

    pub(super) fn facts(&self) -> TreeFacts {
        match &self.compound {
            Some(compound) => compound.facts,
            None => TreeFacts::of(&self.kind, &[]),
        }
    }

    pub(super) fn is_assertion(&self) -> bool {
        matches!(
            self.kind,
            TreeKind::Start | TreeKind::End | TreeKind::Boundary { .. } | TreeKind::Look { .. }
        )
    }

    pub(super) fn has_fixed_length(&self) -> bool {
        self.facts().shortest == self.facts().longest
    }

    /// Fails unless the passes that rewrite trees can take this one.
    pub fn admit(&self) -> PatternResult<()> {
        let excess = match self.facts() {
            TreeFacts { depth, .. } if depth > DEEPEST_REWRITTEN => {
                format!("is nested more than {DEEPEST_REWRITTEN} levels deep")
            }
            TreeFacts { size, .. } if size > LARGEST_REWRITTEN => {
                format!("has over {LARGEST_REWRITTEN} parts")
            }
            _ => return Ok(()),
        };
        let message = format!(
            "with its assertions, back-references and lazy or possessive repeats written out, the \
             regex {excess}"
        );
        Err(Error::new(ErrorKind::Limit, message).into())
    }
}

impl TreeFacts {
    fn of(kind: &TreeKind, parts: &[Tree]) -> Self {
        let mut facts = Self { size: 1, ..Self::default() };
        if matches!(kind, TreeKind::Choice) {
            facts.shortest = UNBOUNDED;
        }
        for part in parts.iter().map(Tree::facts) {
            facts.include(part);
            if matches!(kind, TreeKind::Choice) {
                facts.reach = facts.reach.max(part.reach);
                facts.shortest = facts.shortest.min(part.shortest);
                facts.longest = facts.longest.max(part.longest);
            } else {
                facts.reach = facts.reach.max(part.reach.saturating_sub(facts.shortest));
                facts.shortest = facts.shortest.saturating_add(part.shortest);
                facts.longest = facts.longest.saturating_add(part.longest);
            }
        }
        let assertion = Self { shortest: 0, longest: 0, asserts: true, is_lazy: false, ..facts };
        match *kind {
            TreeKind::Plain(ref term) => {
                Self { shortest: term.facts().shortest, longest: term.facts().longest, ..facts }
            }
            TreeKind::Sequence | TreeKind::Choice => facts,
            TreeKind::Repeat { count, lazy } => Self {
                shortest: facts.shortest.saturating_mul(count.min),
                longest: facts.longest.saturating_mul(count.max),
                is_lazy: facts.is_lazy || lazy,
                ..facts
            },
            TreeKind::Atomic => Self { has_atomic: true, is_lazy: false, ..facts },
            TreeKind::Group(_) => Self { has_group: true, ..facts },
            TreeKind::Reference { .. } => Self { has_reference: true, longest: UNBOUNDED, ..facts },
            TreeKind::Start => Self { has_start: true, reach: 1, ..assertion },
            TreeKind::End | TreeKind::Look { side: Side::Ahead, .. } => assertion,
            TreeKind::Boundary { .. } | TreeKind::Look { side: Side::Behind, .. } => {
                Self { looks_behind: true, reach: reach_from_end(&parts[0]), ..assertion }
            }
        }
    }

    /// Takes in all that holds of a tree if it holds of a part.
    fn include(&mut self, part: Self) {
        self.depth = self.depth.max(part.depth + 1);
        self.size = self.size.saturating_add(part.size);
        self.asserts |= part.asserts;
        self.looks_behind |= part.looks_behind;
        self.has_start |= part.has_start;
        self.is_lazy |= part.is_lazy;
        self.has_atomic |= part.has_atomic;
        self.has_group |= part.has_group;
        self.has_reference |= part.has_reference;
    }

    /// Whether a match depends on what came before it, or on whether anything did.
    pub fn needs_past(self) -> bool {
        self.looks_behind || self.has_start
    }
}

/// How many characters `tree` may look at before the end of its match. For `^|,` that is one.
fn reach_from_end(tree: &Tree) -> u64 {
    let alternatives = if matches!(tree.kind, TreeKind::Choice) {
        tree.parts()
    } else {
        std::slice::from_ref(tree)
    };
    let reaches = alternatives.iter().map(|it| it.facts().longest.saturating_add(it.facts().reach));
    reaches.max().unwrap_or(0)
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        match (&self.compound, &other.compound) {
            (Some(ours), Some(theirs)) => Rc::ptr_eq(ours, theirs),
            _ => self.as_plain() == other.as_plain(),
        }
    }
}

impl Eq for Tree {}

impl Hash for Tree {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.as_plain(), self.compound.as_ref().map(Rc::as_ptr)).hash(state);
    }
}
