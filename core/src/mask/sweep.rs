//! Runs the lexer over every node of a subtree, in the order in which they lie in memory.
//!
//! A walk can pass over what is dead, but it guesses wrong at about three branches for each node. A
//! sweep passes over nothing and has no branch to guess, since a node's state follows from its parent's.
//! Where most nodes are live, as for a text that must not hold some words, it is five times as quick.

use std::ops::Range;

use foldhash::HashMap;

use crate::error::Result;
use crate::lexer::{LexState, Lexer};
use crate::limits::Budget;
use crate::util::Id;
use crate::vocab::{NodeId, Trie};

/// A sweep takes no larger subtree, which keeps its states in the processor's first cache.
pub(crate) const MOST_SWEPT: usize = 8192;
/// With the rows that one subtree can add, these take 6 MiB.
const MOST_ROWS_KEPT: usize = 4096;
/// How many nodes are swept for one unit of work.
const NODES_PER_UNIT: usize = 16;

/// A lexer state's index in a [`Sweep`], or one of the three constants.
type RowIndex = u16;
const UNKNOWN: RowIndex = 0;
const DIES: RowIndex = 1;
const BELOW_DEATH: RowIndex = 2;

pub(crate) struct Sweep<'a> {
    lexer: &'a Lexer,
    trie: &'a Trie,
    /// For each row, its state and the row that each byte leads to.
    states: Vec<LexState>,
    targets: Vec<[RowIndex; 256]>,
    rows: HashMap<LexState, RowIndex>,
    /// The row at the subtree's top, and then at each of its descendants.
    reached: Vec<RowIndex>,
    first_descendant: usize,
    deaths: Vec<NodeId>,
    has_met_a_match: bool,
}

pub(crate) struct Death {
    pub node: NodeId,
    /// The span of those from it on.
    pub tokens: Range<u32>,
}

impl<'a> Sweep<'a> {
    pub fn new(lexer: &'a Lexer, trie: &'a Trie) -> Self {
        Self {
            lexer,
            trie,
            states: vec![LexState::DEAD; 3],
            targets: vec![[BELOW_DEATH; 256]; 3],
            rows: HashMap::from_iter([(LexState::DEAD, DIES)]),
            reached: Vec::new(),
            first_descendant: 0,
            deaths: Vec::new(),
            has_met_a_match: false,
        }
    }

    /// Reads all that is below `top`, where the lexer is in the live `state`.
    pub fn run(&mut self, top: NodeId, state: LexState, budget: &mut Budget) -> Result<()> {
        if self.states.len() > MOST_ROWS_KEPT {
            *self = Self::new(self.lexer, self.trie);
        }
        let below = self.trie.descendants(top);
        budget.spend(1 + below.len() / NODES_PER_UNIT)?;
        let mut reached = std::mem::take(&mut self.reached);
        reached.resize(1 + below.len(), UNKNOWN);
        reached[0] = self.row_of(state);
        self.first_descendant = below.start;
        self.deaths.clear();
        for (place, (node, parent, byte)) in (1..).zip(self.trie.edges_into(below)) {
            let from = reached[self.place_of(parent)];
            reached[place] = match self.targets[usize::from(from)][usize::from(byte)] {
                UNKNOWN | DIES => self.read_slowly(from, byte, node, budget)?,
                known => known,
            };
        }
        self.reached = reached;
        Ok(())
    }

    /// The state at the last run's top, or at a node below it.
    #[inline]
    pub fn state_at(&self, node: NodeId) -> LexState {
        self.states[usize::from(self.reached[self.place_of(node)])]
    }

    /// The highest nodes at which the lexer died in the last run, in the order of their tokens.
    pub fn deaths(&self) -> Vec<Death> {
        let death = |&node| Death { tokens: self.trie.span_from(node), node };
        let mut deaths: Vec<_> = self.deaths.iter().map(death).collect();
        deaths.sort_unstable_by_key(|death| death.tokens.start);
        deaths
    }

    /// The nodes between the last run's top and `node` at which the lexer accepts, the lowest first.
    pub fn matches_above(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let above = self.trie.ancestors(node);
        let above = above.take_while(|&at| self.has_met_a_match && self.place_of(at) > 0);
        above.filter(|&at| self.lexer.get(self.state_at(at)).is_accepting())
    }

    /// The top lies before its descendants, and so comes out as zero.
    #[inline]
    fn place_of(&self, node: NodeId) -> usize {
        (node.index() + 1).saturating_sub(self.first_descendant)
    }

    #[inline(never)]
    fn read_slowly(
        &mut self,
        from: RowIndex,
        byte: u8,
        to: NodeId,
        budget: &mut Budget,
    ) -> Result<RowIndex> {
        let (from, column) = (usize::from(from), usize::from(byte));
        if self.targets[from][column] == UNKNOWN {
            let next = self.lexer.next(self.lexer.get(self.states[from]), byte, budget)?;
            self.targets[from][column] = self.row_of(next);
        }
        let target = self.targets[from][column];
        self.deaths.extend((target == DIES).then_some(to));
        Ok(target)
    }

    fn row_of(&mut self, state: LexState) -> RowIndex {
        *self.rows.entry(state).or_insert_with(|| {
            self.has_met_a_match |= self.lexer.get(state).is_accepting();
            self.states.push(state);
            self.targets.push([UNKNOWN; 256]);
            (self.states.len() - 1) as RowIndex
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regex::Regex;

    #[test]
    fn each_node_gets_the_state_that_its_bytes_lead_to() {
        let trie = Trie::new(
            ["a", "b1", "b12", "b1x2", "bx", "c1"]
                .map(str::as_bytes)
                .into_iter()
                .zip(0..)
                .collect(),
        );
        let node =
            |path: &str| path.bytes().try_fold(Trie::ROOT, |at, it| trie.child(at, it)).unwrap();
        let (lexer, budget) = (Lexer::new(4), &mut Budget::unlimited());
        let digits = lexer.state_of(&Regex::byte_in([b'0'..=b'9']).star(), budget).unwrap();

        let mut sweep = Sweep::new(&lexer, &trie);
        sweep.run(node("b"), digits, budget).unwrap();
        assert!(sweep.deaths().iter().map(|it| it.node).eq([node("b1x"), node("bx")]));
        assert!(sweep.matches_above(node("b1x")).eq([node("b1")]));
        assert_eq!(
            ["b", "b12", "b1x2"].map(|it| sweep.state_at(node(it))),
            [digits, digits, LexState::DEAD]
        );
    }
}
