//! What keeps a terminal from dodging a lazy match by ending in the middle of it.
//!
//! Narrowing alone would let `(TEXT | call)*` read `<call` as one `TEXT`, and `>` as the next.

use super::graph::{Certainty, Expected, FlatGrammar};
use super::leaves::{LeafId, LeafKind, Leaves};
use super::walk::WalkPlace;
use crate::error::Result;
use crate::grammar::{Hold, RuleSymbol};

/// The hold on `leaf` where it is read between two places, with the winners that it is held against.
pub(super) fn on(
    leaf: LeafId,
    [from, to]: [&WalkPlace; 2],
    graph: &FlatGrammar,
    leaves: &mut Leaves,
) -> Result<(Hold, Vec<LeafId>)> {
    let [winners, next_winners] = [from, to].map(|place| &place.knowledge.situation.winners);
    let is_text = matches!(leaves[leaf].symbol, RuleSymbol::Literal(_) | RuleSymbol::Pattern(_));
    if winners.is_empty() || !is_text || leaves[leaf].kind != LeafKind::Plain {
        return Ok((Hold::Free, Vec::new()));
    }
    let mut followers = graph.expected(&[to.node], Certainty::Possible);
    followers.retain(|it| !matches!(leaves[it.leaf].symbol, RuleSymbol::Tokens(_)));
    if followers.is_empty() {
        return Ok((Hold::Free, Vec::new()));
    }
    let starts_afresh = |it: &Expected| {
        *it == Expected { leaf, target: to.node }
            || winners.binary_search(&it.leaf).is_ok()
            || graph.is_ignored(it.leaf)
    };
    if followers.iter().all(starts_afresh) && leaves.has_every_match(leaf, winners)? {
        return Ok((Hold::LongestMatch, Vec::new()));
    }
    let (mut split, mut loses) = (Vec::new(), false);
    for &winner in winners.iter() {
        loses |= leaves.loses_to(leaf, winner)?;
        let is_expected_again = !from.is_gap && next_winners.binary_search(&winner).is_ok();
        split.extend((is_expected_again && leaves.can_split(leaf, winner)?).then_some(winner));
    }
    Ok(match (split.is_empty(), loses) {
        (false, _) => (Hold::NoMatch, split),
        (true, true) => (Hold::NoLostWord, split),
        (true, false) => (Hold::Free, split),
    })
}
