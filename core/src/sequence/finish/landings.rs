//! The tokens that a pattern survives, by the state that it is then in.

use crate::error::Result;
use crate::lexer::{LexState, Lexer};
use crate::limits::Budget;
use crate::mask::{MOST_SWEPT, Sweep};
use crate::util::Id;
use crate::vocab::{NodeId, TokenId, Trie};

/// How many tokens are sorted by their states for one unit of work.
const TOKENS_PER_UNIT: usize = 16;

/// Each live state that some tokens of `trie` lead to from `start`, with those tokens.
pub(super) fn tokens_by_state(
    lexer: &Lexer,
    start: LexState,
    trie: &Trie,
    budget: &mut Budget,
) -> Result<Vec<(LexState, Vec<TokenId>)>> {
    let states = states_of_tokens(lexer, start, trie, budget)?;
    budget.spend(states.len() / TOKENS_PER_UNIT)?;
    let (mut groups, mut indexes) = (Vec::new(), foldhash::HashMap::default());
    for (&state, &token) in states.iter().zip(trie.tokens_below(Trie::ROOT)) {
        let index = *indexes.entry(state).or_insert_with(|| {
            groups.push((state, Vec::new()));
            groups.len() - 1
        });
        groups[index].1.push(token);
    }
    groups.retain(|&(state, _)| state != LexState::DEAD);
    Ok(groups)
}

/// In the order of the trie's tokens.
fn states_of_tokens(
    lexer: &Lexer,
    start: LexState,
    trie: &Trie,
    budget: &mut Budget,
) -> Result<Vec<LexState>> {
    let mut states = vec![LexState::DEAD; trie.tokens_below(Trie::ROOT).len()];
    let (mut sweep, mut pending) = (Sweep::new(lexer, trie), vec![(Trie::ROOT, start)]);
    while let Some((top, state)) = pending.pop() {
        trie.span_at(top).for_each(|token| states[token as usize] = state);
        let below = trie.descendants(top);
        if below.len() > MOST_SWEPT {
            for child in trie.children(top) {
                let next = lexer.next(lexer.get(state), trie.label(child), budget)?;
                pending.extend((next != LexState::DEAD).then_some((child, next)));
            }
            continue;
        }
        sweep.run(top, state, budget)?;
        for node in below.map(NodeId::new) {
            // Half of the nodes have no token, which is slow to ask. Such a node writes to the first
            // one below it, whose own node comes later.
            let (own, state) = (trie.span_at(node), sweep.state_at(node));
            states[own.start as usize] = state;
            own.skip(1).for_each(|same| states[same as usize] = state);
        }
    }
    Ok(states)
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
        for (state, tokens) in tokens_by_state(&lexer, start, &trie, budget).unwrap() {
            for token in tokens {
                let next = |from, byte| lexer.next(lexer.get(from), byte, budget).unwrap();
                assert_eq!(words[token as usize].bytes().fold(start, next), state);
                landed += 1;
            }
        }
        assert_eq!(landed, words.len());
    }
}
