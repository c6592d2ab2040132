//! Steps through a trie of bytes by whole symbols.

use crate::lexer::{Alphabet, Grouping, Letter, Spelled};
use crate::util::SmallSet;
use crate::vocab::{NodeId, Trie};

/// A node at which a symbol ends, or at which tokens end within one.
#[derive(Clone, Copy)]
pub(super) struct SymbolEnd {
    pub node: NodeId,
    pub outcome: SymbolLetters,
    /// Whether the symbol is whole, so that the node's children begin others.
    pub is_whole: bool,
    /// How many of its bytes start a character of UTF-8. An escape has several.
    pub characters: u8,
}

/// The letters that stand for the groups that a symbol is in, or may come to be in.
#[derive(Clone, Copy)]
pub(super) enum SymbolLetters {
    One(Letter),
    /// None of them is the stray one.
    Several(SmallSet),
}

#[derive(Clone, Copy)]
pub(super) struct SymbolReader<'a> {
    pub trie: &'a Trie,
    pub alphabet: &'a Alphabet,
    pub grouping: &'a Grouping,
}

impl SymbolReader<'_> {
    /// Adds the ends of the symbols that start with the label of `node`.
    #[inline]
    pub fn add_ends(self, node: NodeId, ends: &mut Vec<SymbolEnd>) {
        match self.alphabet.read(self.trie.label(node)) {
            Spelled::Letter(letter) => ends.push(self.whole(node, letter, 0)),
            partial => self.add_ends_within(node, partial, 0, ends),
        }
    }

    /// The letter whose group holds all the paths from `node`'s label on, if their summary shows one.
    #[inline]
    pub fn run_from(self, node: NodeId) -> Option<Letter> {
        let summary = self.trie.summary(node);
        let groups = &self.grouping.groups;
        let group = match self.grouping.index_of_byte(self.trie.label(node)) {
            Some(index) => &groups[index],
            None => groups.iter().find(|group| group.run.intersects(summary.kinds))?,
        };
        group.holds(summary.kinds, summary.height).then_some(group.letter)
    }

    /// This recurses once for each byte of one symbol. `before` counts the characters above `node`.
    fn add_ends_within(self, node: NodeId, read: Spelled, before: u8, ends: &mut Vec<SymbolEnd>) {
        let partial = match read {
            Spelled::Letter(letter) => return ends.push(self.whole(node, letter, before)),
            Spelled::Partial(partial) => partial,
        };
        let characters = before + u8::from(self.trie.starts_character(node));
        if !self.trie.span_at(node).is_empty() {
            let letters = self.alphabet.outcomes(partial).iter();
            let letters = letters.map(|letter| self.grouping.group_of(letter).letter);
            let letters: SmallSet = letters.filter(|&it| it != Alphabet::STRAY).collect();
            let outcome = match letters.len() {
                ..2 => SymbolLetters::One(letters.iter().next().unwrap_or(Alphabet::STRAY)),
                _ => SymbolLetters::Several(letters),
            };
            ends.push(SymbolEnd { node, outcome, is_whole: false, characters });
        }
        for child in self.trie.children(node) {
            let read = self.alphabet.read_on(partial, self.trie.label(child));
            self.add_ends_within(child, read, characters, ends);
        }
    }

    #[inline]
    fn whole(self, node: NodeId, letter: Letter, before: u8) -> SymbolEnd {
        let outcome = SymbolLetters::One(self.grouping.group_of(letter).letter);
        let characters = before + u8::from(self.trie.starts_character(node));
        SymbolEnd { node, outcome, is_whole: true, characters }
    }
}
