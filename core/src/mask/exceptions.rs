//! "Any key but these" differs for every object, yet nearly always scans as "any key" does. So such a
//! pattern takes the scan of a [`General`] one, less the few places where a token ends a word that it lacks.

use foldhash::HashMap;

use super::Engine;
use crate::error::Result;
use crate::lexer::{General, LexState};
use crate::limits::Budget;
use crate::regex::Words;
use crate::util::{CharKinds, Id};
use crate::vocab::{NodeId, Trie, View};

/// About what an entry of [`Endings::by_meaning`] takes.
const BYTES_PER_MEANING: usize = 150;

/// The nodes of a view at which a general term ends a word. Llama 3 has a few hundred for a string.
struct Endings {
    /// Ascending.
    nodes: Vec<NodeId>,
    by_meaning: HashMap<Box<str>, Vec<NodeId>>,
    /// The words as they are spelled. Each has the index of its node in place of a token.
    words: Trie,
}

impl Engine {
    /// The nodes of `view`, ascending, at which `general` ends a word and `state` does not.
    pub(super) fn excluded_nodes(
        &self,
        state: LexState,
        general: &General,
        view: &View,
        budget: &mut Budget,
    ) -> Result<Vec<NodeId>> {
        let endings = self.vocab.scans().note(general.term.fingerprint(), view, || {
            let endings = Endings::new(&self.words_in(view, general, budget)?, general);
            let bytes = endings.by_meaning.len() * BYTES_PER_MEANING + endings.words.bytes();
            Ok((endings, bytes))
        })?;
        match general.exceptions {
            Some(words) => Ok(endings.of(words)),
            None => self.endings_lacking_in(state, &endings, budget),
        }
    }

    /// Runs `start` over the words, and leaves out the nodes of those that it has.
    fn endings_lacking_in(
        &self,
        start: LexState,
        Endings { nodes, words, .. }: &Endings,
        budget: &mut Budget,
    ) -> Result<Vec<NodeId>> {
        let (lexer, mut lacking) = (&self.parser.lexer, nodes.clone());
        let (mut pending, mut had) = (vec![(Trie::ROOT, start)], Vec::new());
        while let Some((node, state)) = pending.pop() {
            budget.spend(1)?;
            let state = lexer.get(state);
            // Most of the words have one or two characters, so most patterns need derive nothing.
            let shortest = state.term().facts().shortest.min((u8::MAX - 1).into());
            let is_long_enough =
                |&child: &NodeId| u64::from(words.summary(child).height) > shortest;
            for child in words.children(node).filter(is_long_enough) {
                match lexer.next(state, words.label(child), budget)? {
                    LexState::DEAD => {}
                    LexState::DONE => had.extend_from_slice(words.tokens_at(child)),
                    next => pending.push((child, next)),
                }
            }
        }
        had.sort_unstable();
        lacking.retain(|node| had.binary_search(&(node.index() as u32)).is_err());
        Ok(lacking)
    }

    /// The words of `general` that some suffix of `view` starts with, each with the node where it ends.
    #[cold]
    fn words_in(
        &self,
        view: &View,
        general: &General,
        budget: &mut Budget,
    ) -> Result<Vec<(Vec<u8>, NodeId)>> {
        let (lexer, trie) = (&self.parser.lexer, &*view.trie);
        let may_hold_an_ending = |&child: &NodeId| {
            { trie.summary(child).kinds }.intersects(General::ENDINGS | CharKinds::MALFORMED)
        };
        let mut pending = vec![(view.node, lexer.state_of(&general.term, budget)?, Vec::new())];
        let mut words = Vec::new();
        while let Some((node, state, text)) = pending.pop() {
            for child in trie.children(node).filter(may_hold_an_ending) {
                let byte = trie.label(child);
                let longer = || [&text[..], &[byte]].concat();
                match lexer.next(lexer.get(state), byte, budget)? {
                    _ if !view.admits(node, byte) => {}
                    LexState::DEAD => {}
                    LexState::DONE => words.push((longer(), child)),
                    next => pending.push((child, next, longer())),
                }
            }
        }
        Ok(words)
    }
}

impl Endings {
    fn new(words: &[(Vec<u8>, NodeId)], general: &General) -> Self {
        let mut by_meaning = HashMap::<_, Vec<_>>::default();
        for (word, node) in words {
            by_meaning.entry(general.meaning(word)).or_default().push(*node);
        }
        let mut nodes: Vec<_> = words.iter().map(|&(_, node)| node).collect();
        nodes.sort_unstable();
        let entries = words.iter().map(|(word, node)| (&word[..], node.index() as u32));
        Self { nodes, by_meaning, words: Trie::new(entries.collect()) }
    }

    /// The nodes of `meanings`, ascending.
    fn of(&self, meanings: &Words) -> Vec<NodeId> {
        let mut nodes = Vec::<NodeId>::new();
        if meanings.iter().len() < self.by_meaning.len() {
            nodes.extend(meanings.iter().filter_map(|it| self.by_meaning.get(it)).flatten());
        } else {
            let listed = self.by_meaning.iter().filter(|(it, _)| meanings.contains(it));
            nodes.extend(listed.flat_map(|(_, nodes)| nodes));
        }
        nodes.sort_unstable();
        nodes
    }
}
