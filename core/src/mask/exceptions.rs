//! "Any key but these" differs for every object, yet nearly always scans as "any key" does. So it
//! takes the plain string's scan, less the few places where a token closes a listed key.

use foldhash::HashMap;

use super::Engine;
use crate::error::Result;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::regex::{Regex, Words};
use crate::util::CharKinds;
use crate::vocab::{NodeId, View};

/// For each text with which some suffix closes a JSON string, the nodes of the closing quotes.
type Closings = HashMap<Box<str>, Vec<NodeId>>;

impl Engine {
    /// The nodes of `view` at which `general`, a term for any JSON string, closes one of `words`.
    pub(super) fn excluded_nodes(
        &self,
        general: &Regex,
        words: &Words,
        view: &View,
        budget: &mut Budget,
    ) -> Result<Vec<NodeId>> {
        let closings = self.vocab.scans().note(general.fingerprint(), view, || {
            let closings = self.find_closings(general, view, budget)?;
            let bytes = closings.len() * 150;
            Ok((closings, bytes))
        })?;
        let mut nodes = Vec::<NodeId>::new();
        if words.iter().len() < closings.len() {
            words.iter().for_each(|word| nodes.extend(closings.get(word).into_iter().flatten()));
        } else {
            nodes.extend(
                closings.iter().filter(|(text, _)| words.contains(text)).flat_map(|it| it.1),
            );
        }
        nodes.sort_unstable();
        Ok(nodes)
    }

    #[cold]
    fn find_closings(&self, general: &Regex, view: &View, budget: &mut Budget) -> Result<Closings> {
        let (lexer, trie) = (&self.parser.lexer, &*view.trie);
        let quote = const { CharKinds::of(b'"' as u32) } | CharKinds::MALFORMED;
        let start = lexer.state_of(general, budget)?;
        let is_open = lexer.next(lexer.get(start), b'"', budget)? == LexState::DONE;
        let mut pending = vec![(view.node, start, Vec::from_iter(is_open.then_some(b'"')))];
        let mut closings = Closings::default();
        while let Some((node, state, text)) = pending.pop() {
            for child in
                trie.children(node).filter(|&it| { trie.summary(it).kinds }.intersects(quote))
            {
                let byte = trie.label(child);
                let longer = || [&text[..], &[byte]].concat();
                match lexer.next(lexer.get(state), byte, budget)? {
                    _ if !view.admits(node, byte) => {}
                    LexState::DEAD => {}
                    LexState::DONE => {
                        let decoded = serde_json::from_slice(&longer())
                            .expect("the lexer took it as a string");
                        closings.entry(decoded).or_default().push(child);
                    }
                    next => pending.push((child, next, longer())),
                }
            }
        }
        Ok(closings)
    }
}
