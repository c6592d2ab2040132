//! The tokens that a pattern survives, by the state that it is then in.

use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::error::Result;
use crate::lexer::{LexState, Lexer, State};
use crate::limits::Budget;
use crate::util::{CharKinds, extend_spans};
use crate::vocab::{Children, Trie};

/// Below fewer tokens than this, finding what a state loops on costs more than it saves.
const FEWEST_WORTH_LOOPS: usize = 64;

/// For each state, the ascending spans of the trie's tokens that end in it.
type Spans = IndexMap<LexState, Vec<Range<u32>>, RandomState>;

struct Level<'a> {
    /// Those not yet visited.
    children: Children,
    id: LexState,
    state: &'a State,
    /// Kinds of character that leave the state as it is. A subtree of only those lands in it.
    loops: CharKinds,
}

#[derive(Default)]
struct Found {
    spans: Spans,
    /// The index of the state that the last tokens landed in, as the next mostly do.
    latest: usize,
}

pub(super) fn spans(
    lexer: &Lexer,
    start: LexState,
    trie: &Trie,
    budget: &mut Budget,
) -> Result<Spans> {
    let (mut found, mut known_loops) = (Found::default(), HashMap::default());
    let level =
        |node, id, loops| Level { children: trie.children(node), id, state: lexer.get(id), loops };
    let mut path = vec![level(Trie::ROOT, start, CharKinds::NONE)];
    while let Some(Level { children, id, state, loops }) = path.last_mut() {
        found.add(*id, trie.skip_children(children, |it| { it.kinds }.is_subset(*loops)));
        let Some(child) = children.next() else {
            budget.spend(1)?;
            path.pop();
            continue;
        };
        let next = lexer.next(state, trie.label(child), budget)?;
        if next == LexState::DEAD {
            continue;
        }
        found.add(next, trie.span_at(child));
        if trie.children(child).is_empty() {
            continue;
        }
        let loops = match next {
            _ if next == *id && *loops != CharKinds::NONE => *loops,
            _ if trie.span_from(child).len() < FEWEST_WORTH_LOOPS => CharKinds::NONE,
            _ => match known_loops.get(&next) {
                Some(&known) => known,
                None => *known_loops.entry(next).or_insert(loops_of(lexer, next, budget)?),
            },
        };
        path.push(level(child, next, loops));
    }
    Ok(found.spans)
}

/// The kinds of ASCII character that all lead from a state to itself.
fn loops_of(lexer: &Lexer, state: LexState, budget: &mut Budget) -> Result<CharKinds> {
    let mut kinds = CharKinds::ASCII;
    for byte in 0..0x80 {
        if lexer.next(lexer.get(state), byte, budget)? != state {
            kinds = kinds.without(CharKinds::of(byte.into()));
        }
    }
    Ok(kinds)
}

impl Found {
    #[inline]
    fn add(&mut self, state: LexState, tokens: Range<u32>) {
        if tokens.is_empty() {
            return;
        }
        if self.spans.get_index(self.latest).is_none_or(|(&latest, _)| latest != state) {
            let entry = self.spans.entry(state);
            self.latest = entry.index();
            entry.or_default();
        }
        extend_spans(&mut self.spans[self.latest], tokens);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regex::Regex;

    #[test]
    fn every_token_lands_where_reading_it_leads() {
        let words: Vec<_> =
            (0..3000).map(|it| format!("{it:x}{}", ["", "/", "é"][it % 3])).collect();
        let trie = Trie::new(words.iter().map(String::as_bytes).zip(0..).collect());
        let holding = Regex::sequence([Regex::any_text(), Regex::text("0/"), Regex::any_text()]);
        let (lexer, budget) = (Lexer::new(8), &mut Budget::unlimited());
        let start = lexer.state_of(&holding.utf8(), budget).unwrap();

        let mut landed = 0;
        for (state, spans) in spans(&lexer, start, &trie, budget).unwrap() {
            for &token in spans.into_iter().flat_map(|span| trie.tokens(span)) {
                let next = |from, byte| lexer.next(lexer.get(from), byte, budget).unwrap();
                assert_eq!(words[token as usize].bytes().fold(start, next), state);
                landed += 1;
            }
        }
        assert_eq!(landed, words.len());
    }
}
