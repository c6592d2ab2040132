//! Texts that share their ends, each with the fewest tokens that spell it.
//!
//! Endings differ at the front, where the open lexeme is. So a text is one unit before another text, and
//! spelling it takes one walk down the trie. Tokens thus cross the joins: `"}]}` is one.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::error::Result;
use crate::limits::Budget;
use crate::sequence::Context;
use crate::util::{Id, Metered, id};
use crate::vocab::{TokenId, Trie};

const WORK_PER_ENTRY: usize = 4;

id! {
    /// A text of [`Texts`].
    pub(super) struct TextId;
}

impl TextId {
    pub const EMPTY: Self = Self(0);
    /// Stands for every text that is too long to matter.
    pub const TOO_LONG: Self = Self(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Unit {
    Byte(u8),
    /// An exact token, or one that is not to be spelled in any other way.
    Token(TokenId),
}

/// The cost of a text that no tokens spell.
pub(super) const UNSPELLED: u32 = u32::MAX;

struct TextEntry {
    first: Unit,
    rest: TextId,
    length: u32,
    cost: u32,
    /// The first token of the best spelling, and what is left after it.
    token: TokenId,
    after_token: TextId,
}

pub(super) struct Texts {
    entries: Metered<Vec<TextEntry>>,
    index: Metered<HashMap<(Unit, TextId), TextId>>,
    /// If not, every unit costs one.
    is_spelled: bool,
}

impl Texts {
    pub fn new(is_spelled: bool, context: Context) -> Self {
        let (first, rest) = (Unit::Byte(0), TextId::EMPTY);
        let entry =
            |length, cost| TextEntry { first, rest, length, cost, token: 0, after_token: rest };
        let end = u32::from(!context.end_tokens.is_empty());
        let entries = vec![entry(0, end), entry(u32::MAX, UNSPELLED)].into();
        Self { entries, index: Metered::default(), is_spelled }
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn length(&self, text: TextId) -> u32 {
        self.entries[text.index()].length
    }

    /// The fewest tokens that write the text and end the sequence.
    pub fn cost(&self, text: TextId) -> u32 {
        self.entries[text.index()].cost
    }

    pub fn units(&self, mut text: TextId) -> impl Iterator<Item = Unit> {
        std::iter::from_fn(move || {
            let entry = (text > TextId::TOO_LONG).then(|| &self.entries[text.index()])?;
            text = entry.rest;
            Some(entry.first)
        })
    }

    pub fn first_byte(&self, text: TextId) -> Option<u8> {
        if let Some(Unit::Byte(byte)) = self.units(text).next() { Some(byte) } else { None }
    }

    /// The best spelling. It is empty if there is none.
    pub fn tokens(&self, mut text: TextId) -> impl Iterator<Item = TokenId> {
        std::iter::from_fn(move || {
            let entry = Some(&self.entries[text.index()]);
            let entry = entry.filter(|it| text != TextId::EMPTY && it.cost != UNSPELLED)?;
            text = entry.after_token;
            Some(entry.token)
        })
    }

    /// An order that does not depend on when the texts were made.
    pub fn compare(&self, a: TextId, b: TextId) -> Ordering {
        let by_units = || if a == b { Ordering::Equal } else { self.units(a).cmp(self.units(b)) };
        self.length(a).cmp(&self.length(b)).then_with(by_units)
    }

    pub fn prepend(
        &mut self,
        units: impl DoubleEndedIterator<Item = Unit>,
        mut text: TextId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<TextId> {
        if text == TextId::TOO_LONG {
            return Ok(text);
        }
        for unit in units.rev() {
            budget.spend(1)?;
            text = match self.index.get(&(unit, text)) {
                Some(&known) => known,
                None => {
                    budget.spend(WORK_PER_ENTRY)?;
                    self.insert(unit, text, context)
                }
            };
        }
        Ok(text)
    }

    fn insert(&mut self, first: Unit, rest: TextId, context: Context) -> TextId {
        let (length, cost) = (self.length(rest) + 1, self.cost(rest).saturating_add(1));
        let mut entry = TextEntry { first, rest, length, cost, token: 0, after_token: rest };
        match first {
            _ if !self.is_spelled => {}
            Unit::Byte(byte) => self.spell(byte, &mut entry, context),
            // An end token that the grammar names is the text's last token, and also ends the sequence.
            Unit::Token(token) if context.end_tokens.contains(token) => {
                (entry.token, entry.cost) = (token, if length == 1 { 1 } else { UNSPELLED });
            }
            Unit::Token(token) => entry.token = token,
        }
        let id = TextId::new(self.entries.len());
        self.entries.push(entry);
        self.index.insert((first, rest), id);
        id
    }

    /// Of the first tokens that lead to the fewest in all, it takes the longest.
    fn spell(&self, mut byte: u8, entry: &mut TextEntry, context: Context) {
        let (trie, mut node, mut after) = (context.engines.vocab.trie(), Trie::ROOT, entry.rest);
        entry.cost = UNSPELLED;
        while let Some(child) = trie.child(node, byte) {
            let cost = self.cost(after).saturating_add(1);
            if cost <= entry.cost
                && let Some(&token) = trie.tokens_at(child).iter().find(|&&it| context.is_text(it))
            {
                (entry.cost, entry.token, entry.after_token) = (cost, token, after);
            }
            let Some(next) = self.first_byte(after) else { return };
            (node, byte, after) = (child, next, self.entries[after.index()].rest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CompileOptions, Grammar, Vocab};

    #[test]
    fn the_fewest_tokens_are_not_the_longest_first() {
        let vocab = Vocab::new((0..).zip(["a", "b", "c", "d", "ab", "bcd"])).unwrap();
        let constraint =
            Grammar::from_regex("a").compile(&vocab, &CompileOptions::default()).unwrap();
        let (context, budget) = (constraint.context(), &mut Budget::unlimited());
        let mut texts = Texts::new(true, context);
        let mut text =
            |it: &str| texts.prepend(it.bytes().map(Unit::Byte), TextId::EMPTY, context, budget);
        let (spelled, unspelled) = (text("abcd").unwrap(), text("aed").unwrap());
        assert!(texts.tokens(spelled).eq([0, 5]));
        assert_eq!((texts.cost(spelled), texts.cost(unspelled)), (2, UNSPELLED));
    }
}
