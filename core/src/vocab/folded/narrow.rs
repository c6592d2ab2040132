//! The folded trie of a part of a view, made from that of the whole.
//!
//! Each kind of white space leaves the vocabulary less a few first bytes. Sifting the tokens for such a
//! view takes a tenth of the time of folding it.

use super::{FoldedNode, FoldedTrie};
use crate::limits::Budget;
use crate::util::ByteSet;
use crate::vocab::{TokenSet, View};

/// A part is worth folding by itself if it has less than one in so many of the tokens.
const SMALLEST_NARROWED: usize = 4;
const TOKENS_PER_UNIT: usize = 64;

impl FoldedTrie {
    /// The view whose folded trie should be [narrowed](Self::narrowed) for `part`, if any.
    pub fn wider_view(part: &View, whole: &View) -> Option<View> {
        let kept = part.count_starting(&ByteSet::ALL);
        // Only there does each token have one place.
        let is_of_vocabulary = std::sync::Arc::ptr_eq(&part.trie, &whole.trie);
        let is_large = kept * SMALLEST_NARROWED >= part.trie.tokens_below(part.node).len();
        (is_of_vocabulary && is_large && part.first != ByteSet::ALL)
            .then(|| View::below(&part.trie, part.node))
    }

    /// It keeps all the nodes, though some may no longer stand for any of the view's.
    pub fn narrowed(&self, part: &View, budget: &mut Budget) -> Self {
        let all = self.all.as_ref().expect("the trie is the vocabulary's");
        let all: TokenSet = all.without(part.subtrees(&ByteSet::ALL.without(part.first)));
        let (mut nodes, mut tokens) = (Vec::new(), Vec::with_capacity(self.tokens.len()));
        for (number, node) in (0..).zip(&self.nodes) {
            nodes.push(FoldedNode { first_token: tokens.len() as u32, ..*node });
            tokens.extend(
                self.tokens_within(number..number + 1).iter().filter(|&&it| all.contains(it)),
            );
        }
        budget.deduct((nodes.len() + self.tokens.len()) / TOKENS_PER_UNIT);
        Self {
            view: part.clone(),
            alphabet: self.alphabet.clone(),
            nodes: nodes.into(),
            tokens: tokens.into(),
            all: Some(all),
            groupings: self.groupings.clone(),
            cuts: self.cuts.clone(),
            dense_words: self.dense_words,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lexer::{Alphabet, Lexer};
    use crate::regex::Regex;
    use crate::vocab::Vocab;

    #[test]
    fn only_the_tokens_that_start_as_the_part_does_are_kept() {
        let vocab = Vocab::new((0..).zip(["cat", "dog", "ox", "do"])).unwrap();
        let (lexer, term) = (Lexer::new(3), Regex::char_in(['a'..='z']).repeat(1, Some(9)));
        let budget = &mut Budget::unlimited();
        let classes = lexer.get(lexer.state_of(&term, budget).unwrap()).classes().unwrap();
        let whole =
            FoldedTrie::new(&vocab, &vocab.whole(), Alphabet::new(classes).unwrap(), budget);

        let part = View { first: b"co".iter().copied().collect(), ..vocab.whole() };
        assert_eq!(FoldedTrie::wider_view(&part, &vocab.whole()), Some(vocab.whole()));
        let narrowed = whole.narrowed(&part, budget);
        let at_each_node = (0..4).map(|node| narrowed.tokens_within(node..node + 1));
        assert!(at_each_node.eq([&[][..], &[], &[2], &[0]]));
    }
}
