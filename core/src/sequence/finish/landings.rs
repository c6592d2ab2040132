//! The tokens that a pattern survives, by the state that it is then in.

use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::error::Result;
use crate::lexer::{LexState, Lexer};
use crate::limits::Budget;
use crate::mask::{MOST_SWEPT, Sweep};
use crate::util::extend_spans;
use crate::vocab::Trie;

/// How many tokens are sorted by their states for one unit of work.
const TOKENS_PER_UNIT: usize = 16;

/// For each live state, the ascending spans of a trie's tokens that end in it.
type Spans = IndexMap<LexState, Vec<Range<u32>>, RandomState>;

pub(super) fn spans(
    lexer: &Lexer,
    start: LexState,
    trie: &Trie,
    budget: &mut Budget,
) -> Result<Spans> {
    let (mut spans, mut sweep) = (Spans::default(), Sweep::new(lexer, trie));
    let mut add = |state, tokens: Range<u32>| {
        if state != LexState::DEAD && !tokens.is_empty() {
            extend_spans(spans.entry(state).or_default(), tokens);
        }
    };
    let mut pending = vec![(Trie::ROOT, start)];
    while let Some((top, state)) = pending.pop() {
        if trie.descendants(top).len() > MOST_SWEPT {
            add(state, trie.span_at(top));
            let first = pending.len();
            for child in trie.children(top) {
                let next = lexer.next(lexer.get(state), trie.label(child), budget)?;
                pending.extend((next != LexState::DEAD).then_some((child, next)));
            }
            pending[first..].reverse();
            continue;
        }
        let tokens = trie.span_from(top);
        budget.spend(tokens.len() / TOKENS_PER_UNIT)?;
        sweep.run(top, state, budget)?;
        // Neighbours mostly land alike, and are added together.
        let (mut alike_from, mut latest) = (tokens.start, state);
        for (token, &home) in tokens.clone().zip(trie.homes(tokens.clone())) {
            let landed = sweep.state_at(home);
            if landed != latest {
                add(latest, alike_from..token);
                (alike_from, latest) = (token, landed);
            }
        }
        add(latest, alike_from..tokens.end);
    }
    Ok(spans)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regex::Regex;

    #[test]
    fn every_token_lands_where_reading_it_leads() {
        let words: Vec<_> =
            (0..9000).map(|it| format!("{it:x}{}", ["", "/", "é"][it % 3])).collect();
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
