//! A string with bounds on its length has another state after every token. Scanning afresh from
//! each took 0.4 to 4 ms. Instead, the unbounded string is walked once to count each token's
//! characters, and every bound is a filter on those counts.

use std::ops::Range;

use super::Engine;
use super::scanner::NODES_PER_UNIT;
use crate::error::Result;
use crate::lexer::{CountedString, LexState};
use crate::limits::Budget;
use crate::regex::Count;
use crate::util::extend_spans;
use crate::vocab::{Exit, NodeId, View};

/// The tally of a token that the string does not survive, or that closes it.
const OUTSIDE: u8 = u8::MAX;

struct Tally {
    /// The characters that each of the trie's tokens begins, by its place in the trie.
    begun: Box<[u8]>,
    /// The node of each closing quote, in the order of the trie, with the characters before it.
    closings: Vec<(NodeId, u8)>,
}

impl Engine {
    /// Whether every tally fits its byte.
    pub(super) fn can_tally(&self) -> bool {
        self.vocab.horizon() < OUTSIDE.into()
    }

    /// What a [`Scanner`](super::scanner::Scanner) would give for `string`.
    pub(super) fn scan_counted(
        &self,
        string: &CountedString,
        view: &View,
        budget: &mut Budget,
    ) -> Result<(Vec<Range<u32>>, Vec<Exit>)> {
        let tally = self.vocab.scans().note(string.unbounded.fingerprint(), view, || {
            let tally = self.tally(string, view, budget)?;
            let bytes = tally.begun.len() + size_of_val(&tally.closings[..]);
            Ok((tally, bytes))
        })?;
        let (trie, Count { min, max }) = (&view.trie, string.count);
        let most = max.min((OUTSIDE - 1).into()) as u8;
        let (mut inside, mut exits, mut done) = (Vec::new(), Vec::new(), 0);
        for &(node, _) in
            tally.closings.iter().filter(|&&(_, count)| (min..=max).contains(&count.into()))
        {
            let closed = trie.span_at(node);
            add_within(&mut inside, &tally.begun, done..closed.start, most);
            done = closed.end;
            extend_spans(&mut inside, closed);
            exits.extend(trie.children(node).map(|dead| Exit { from: node, dead }));
        }
        add_within(&mut inside, &tally.begun, done..tally.begun.len() as u32, most);
        Ok((inside, exits))
    }

    #[cold]
    fn tally(&self, string: &CountedString, view: &View, budget: &mut Budget) -> Result<Tally> {
        let (lexer, trie) = (&self.parser.lexer, &*view.trie);
        let between_characters = lexer.state_of(&string.unbounded, budget)?;
        let mut begun = vec![OUTSIDE; trie.span_from(view.node).end as usize];
        let (mut closings, mut visited) = (Vec::new(), 0);
        let mut path = vec![(view.node, trie.children(view.node), between_characters, 0)];
        while let Some(&mut (node, ref mut children, state, count)) = path.last_mut() {
            let Some(child) = children.next() else {
                path.pop();
                continue;
            };
            visited += 1;
            match lexer.next(lexer.get(state), trie.label(child), budget)? {
                _ if !view.admits(node, trie.label(child)) => {}
                LexState::DEAD => {}
                LexState::DONE => closings.push((child, count)),
                next => {
                    let (count, own) =
                        (count + u8::from(state == between_characters), trie.span_at(child));
                    begun[own.start as usize..own.end as usize].fill(count);
                    path.push((child, trie.children(child), next, count));
                }
            }
        }
        budget.deduct(visited / NODES_PER_UNIT);
        Ok(Tally { begun: begun.into(), closings })
    }
}

/// Adds the places in `range` whose tally is at most `most`.
fn add_within(spans: &mut Vec<Range<u32>>, tallies: &[u8], range: Range<u32>, most: u8) {
    const BLOCK: usize = 32;
    let blocks = tallies[range.start as usize..range.end as usize].chunks(BLOCK);
    for (start, block) in range.step_by(BLOCK).zip(blocks) {
        // Nearly every block is all in or all out, which vector instructions tell at once.
        let (least, largest) =
            block.iter().fold((u8::MAX, 0), |(a, b), &it| (it.min(a), it.max(b)));
        if largest <= most {
            extend_spans(spans, start..start + block.len() as u32);
        } else if least <= most {
            let within = (start..).zip(block).filter(|&(_, &tally)| tally <= most);
            within.for_each(|(place, _)| extend_spans(spans, place..place + 1));
        }
    }
}
