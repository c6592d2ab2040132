//! The tree that structural tags and lists of tools are read into.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;

use crate::grammar::{Cfg, Rule};
use crate::regex::{Count, UNBOUNDED};
use crate::util::TokenRanges;

/// A language of texts and exact tokens.
#[derive(Clone)]
pub(super) enum TagFormat {
    /// A string in which the name of a special token may also be that token.
    Text(String),
    /// A string that is data, and so is never a special token.
    Literal(String),
    /// Any one of these tokens.
    Tokens(TokenRanges),
    Child(Rc<Cfg>),
    /// One that the builder already has.
    Rule(Rule),
    /// A part that stands in many places, and is lowered once.
    Shared(Rc<TagFormat>),
    Sequence(Vec<TagFormat>),
    Choice(Vec<TagFormat>),
    /// One or more items.
    List {
        item: Box<TagFormat>,
        separator: Box<TagFormat>,
    },
    Counted(Box<TagFormat>, Count),
    FreeText(Box<FreeText>),
}

/// Any text, but that a trigger in it must be the start of one of its formats.
#[derive(Clone, Default)]
pub(super) struct FreeText {
    /// Each trigger with its formats, whose texts all start with it. None is a prefix of another.
    pub triggers: BTreeMap<String, Vec<TagFormat>>,
    /// What the text around those formats may not hold. None is empty.
    pub excluded: Vec<String>,
    /// Special tokens that it may not hold, whatever their names.
    pub excluded_tokens: TokenRanges,
    pub max_chars: Option<u64>,
    pub max_tokens: Option<u64>,
    pub rounds: TagCount,
}

/// How many tags there are. By default, any number.
#[derive(Clone, Copy, Default)]
pub(super) struct TagCount {
    /// Nothing comes before the first.
    pub at_least_one: bool,
    /// Nothing comes after the first.
    pub stop_after_first: bool,
}

impl TagFormat {
    pub const EMPTY: Self = Self::Sequence(Vec::new());

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn any_of(texts: &[&str]) -> Self {
        Self::Choice(texts.iter().copied().map(Self::text).collect())
    }

    pub fn optional(self) -> Self {
        Self::Choice(vec![Self::EMPTY, self])
    }

    pub fn separated_by(self, separator: Self) -> Self {
        Self::List { item: self.into(), separator: separator.into() }
    }

    /// Only a real count gets a rule of its own. Within one rule, all the ways to split an ambiguous
    /// text share a branch of the parser.
    pub fn repeated(self, count: Count) -> Self {
        match (count.min, count.max) {
            (1, 1) => self,
            (1, UNBOUNDED) => self.separated_by(Self::EMPTY),
            (0, max @ (1 | UNBOUNDED)) => self.repeated(Count { min: 1, max }).optional(),
            _ => Self::Counted(self.into(), count),
        }
    }

    /// Every [`TagFormat::Text`] in the tree.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.descendants().filter_map(|format| match format {
            Self::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Every format in the tree, this one included.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let (mut pending, mut seen) = (vec![self], HashSet::default());
        std::iter::from_fn(move || {
            let format = pending.pop()?;
            match format {
                Self::Text(_) | Self::Literal(_) | Self::Tokens(_) | Self::Child(_) => {}
                Self::Rule(_) => {}
                Self::Shared(inner) => {
                    pending.extend(seen.insert(Rc::as_ptr(inner)).then_some(&**inner))
                }
                Self::Sequence(parts) | Self::Choice(parts) => pending.extend(parts),
                Self::List { item, separator } => pending.extend([&**item, separator]),
                Self::Counted(item, _) => pending.push(item),
                Self::FreeText(free) => pending.extend(free.triggers.values().flatten()),
            }
            Some(format)
        })
    }
}

impl From<FreeText> for TagFormat {
    fn from(free: FreeText) -> Self {
        Self::FreeText(free.into())
    }
}
