//! The states that a regex can reach, and the way from them back to a term.

use foldhash::HashMap;

use crate::error::Result;
use crate::lexer::elimination::{self, TermEdge};
use crate::limits::Budget;
use crate::regex::Regex;
use crate::util::Metered;

const TOO_DENSE: &str = "the assertions or lazy quantifiers of this regex make too large a pattern; \
                         lower the counts that they span, or use a negated class in their place";

/// The first state is the start.
#[derive(Default)]
pub(in crate::pattern) struct MatcherGraph {
    pub(super) states: Metered<Vec<Vertex>>,
}

pub(super) struct Vertex {
    /// What the rest of the text must be, for a match to end here.
    pub followed_by: Regex,
    pub moves: Vec<MatcherMove>,
}

pub(super) struct MatcherMove {
    pub texts: Regex,
    pub target: usize,
}

impl MatcherGraph {
    /// Each thing that must follow some match, once.
    pub fn conditions(&self) -> Vec<Regex> {
        let all = self.states.iter().map(|state| state.followed_by.clone());
        let mut conditions: Vec<_> = all.filter(|it| !it.is_nothing()).collect();
        conditions.sort_unstable_by_key(Regex::fingerprint);
        conditions.dedup();
        conditions
    }

    /// The texts that lead to some state, and go on with what `ending` makes of its condition.
    pub fn language(&self, ending: impl Fn(&Regex) -> Regex, budget: &mut Budget) -> Result<Regex> {
        let endings: Vec<_> = self.states.iter().map(|state| ending(&state.followed_by)).collect();
        let blocks = self.blocks(&endings, budget)?;
        let Some(start) = blocks[0] else { return Ok(Regex::nothing()) };
        let (mut edges, mut count) = (Vec::new(), 0);
        for (index, state) in self.states.iter().enumerate() {
            // Blocks are numbered as they first occur, and one state speaks for each.
            if blocks[index] == Some(count) {
                let live = state.moves.iter().filter(|it| blocks[it.target].is_some());
                let edge = |label: &Regex, to| TermEdge { from: count, label: label.clone(), to };
                edges.extend(live.map(|it| edge(&it.texts, blocks[it.target])));
                edges.extend((!endings[index].is_nothing()).then(|| edge(&endings[index], None)));
                count += 1;
            }
        }
        elimination::language(count, start, edges, TOO_DENSE, budget)
    }

    /// Numbers the states that lead to an ending, with one number for those that act alike (Moore).
    fn blocks(&self, endings: &[Regex], budget: &mut Budget) -> Result<Vec<Option<usize>>> {
        let (mut blocks, mut count) = (self.live(endings, budget)?, 0);
        loop {
            let (mut numbers, mut finer) = (HashMap::default(), Vec::new());
            for (index, state) in self.states.iter().enumerate() {
                budget.spend(2 + state.moves.len() / 2)?;
                let live = |it: &MatcherMove| Some((blocks[it.target]?, it.texts.fingerprint()));
                let mut moves: Vec<_> = state.moves.iter().filter_map(live).collect();
                moves.sort_unstable();
                moves.dedup();
                finer.push(blocks[index].map(|block| {
                    let next = numbers.len();
                    *numbers.entry((block, &endings[index], moves)).or_insert(next)
                }));
            }
            if numbers.len() == count {
                return Ok(finer);
            }
            (blocks, count) = (finer, numbers.len());
        }
    }

    /// The states that lead to an ending, as one block.
    fn live(&self, endings: &[Regex], budget: &mut Budget) -> Result<Vec<Option<usize>>> {
        let mut sources = vec![Vec::new(); endings.len()];
        for (index, state) in self.states.iter().enumerate() {
            budget.spend(1 + state.moves.len())?;
            state.moves.iter().for_each(|it| sources[it.target].push(index));
        }
        let mut live = vec![None; endings.len()];
        let mut pending: Vec<_> =
            (0..endings.len()).filter(|&it| !endings[it].is_nothing()).collect();
        while let Some(state) = pending.pop() {
            if live[state].replace(0).is_none() {
                pending.extend(&sources[state]);
            }
        }
        Ok(live)
    }
}
