//! A depth-first walk of a folded trie and the lexer together.

use std::ops::Range;

use super::scanner::NODES_PER_UNIT;
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::{Alphabet, LetterDfa, LexState, Lexer, RowId, Run};
use crate::limits::Budget;
use crate::regex::{Count, UNBOUNDED};
use crate::util::extend_spans;
use crate::vocab::{FoldedExit, FoldedExits, FoldedNode, FoldedTrie, Label, Surplus};

/// A smaller trie is walked in less time than it takes to find its states' runs.
const FEWEST_NODES_WORTH_RUNS: u32 = 500;
/// Likewise for a subtree.
const FEWEST_WORTH_A_RUN: u32 = 12;

/// What an earlier scan saw of one subtree: from `state`, every token in it can be made a word
/// with at most `reach` letters, its own included. A bound that leaves as many spares the walk.
#[derive(Clone, Copy)]
pub(super) struct SubtreeReach {
    state: LexState,
    reach: u32,
}

impl SubtreeReach {
    pub const NONE: Self = Self { state: LexState::DEAD, reach: 0 };
}

/// A pattern, with any bound on its length kept apart.
#[derive(Clone, Copy)]
pub(super) struct Scanning {
    pub state: LexState,
    pub length: Option<Count>,
    pub lexing: Lexing,
    pub surplus: Surplus,
}

#[derive(Default)]
pub(super) struct Findings {
    /// Ascending ranges of the nodes at which the pattern is live.
    pub inside: Vec<Range<u32>>,
    pub ends: FoldedExits,
    /// Under a bound on the length, the most letters that it takes to make a token inside a word.
    pub reach: u64,
}

impl Findings {
    /// Makes these the findings for the union of two patterns.
    pub fn add(&mut self, other: Self) {
        self.inside.extend(other.inside);
        merge(&mut self.inside);
        self.ends.add(other.ends);
    }
}

pub(super) struct FoldedScanner<'a> {
    trie: &'a FoldedTrie,
    dfa: LetterDfa<'a>,
    pattern: Scanning,
    /// One for each node, if the length is bounded.
    reaches: &'a mut [SubtreeReach],
    /// From where the lexeme began to the current node's parent.
    path: Vec<FoldedLevel>,
    findings: Findings,
    /// For each node, whether it is inside from some earlier start. Empty if there is one start.
    is_inside: Vec<bool>,
    visited: usize,
}

#[derive(Clone, Copy)]
struct FoldedLevel {
    node: u32,
    end: u32,
    row: RowId,
    /// The letters read since the lexeme began.
    length: u64,
    run: Run,
    /// The depth of the deepest level, up to this one, at which the pattern accepts.
    last_match: Option<u32>,
    /// Whether the places of the matches above it are among the exits.
    has_exits_above: bool,
    /// The most letters in a word that some token from here on needs. It is [`UNBOUNDED`] if one
    /// dies or is not seen, or that is not known.
    reach: u64,
}

/// A live state after a label.
struct Live {
    row: RowId,
    length: u64,
    /// The letters in a shortest word through it, or [`UNBOUNDED`] if that is not known.
    reach: u64,
}

impl<'a> FoldedScanner<'a> {
    pub fn new(
        lexer: &'a Lexer,
        trie: &'a FoldedTrie,
        pattern: Scanning,
        reaches: &'a mut [SubtreeReach],
    ) -> Self {
        let (dfa, findings) = (LetterDfa::new(lexer, &trie.alphabet), Findings::default());
        let (path, is_inside) = (Vec::new(), Vec::new());
        Self { trie, dfa, pattern, reaches, path, findings, is_inside, visited: 0 }
    }

    /// Scans all the trie's tokens from their start.
    pub fn scan(mut self, budget: &mut Budget) -> Result<Findings> {
        self.begin();
        self.walk(1..self.trie.node_count(), budget)?;
        budget.deduct(self.visited / NODES_PER_UNIT);
        self.findings.ends.sort();
        Ok(self.findings)
    }

    /// Scans what an earlier scan left.
    pub fn scan_after(mut self, starts: &[FoldedExit], budget: &mut Budget) -> Result<Findings> {
        self.is_inside = vec![false; self.trie.node_count() as usize];
        let mut inside = Vec::new();
        // The deepest starts get furthest, which spares the others most of their exits.
        for start in starts.iter().rev() {
            self.begin();
            if self.descend(start, budget)? {
                self.walk(start.dead..self.trie.node(start.dead).end, budget)?;
            }
            for nodes in self.findings.inside.drain(..) {
                self.is_inside[nodes.start as usize..nodes.end as usize].fill(true);
                inside.push(nodes);
            }
            budget.spend(1 + std::mem::take(&mut self.visited) / NODES_PER_UNIT)?;
        }
        merge(&mut inside);
        self.findings.inside = inside;
        self.findings.ends.sort();
        Ok(self.findings)
    }

    fn begin(&mut self) {
        let row = self.dfa.row_of(self.pattern.state);
        self.path.clear();
        self.enter(0, Live { row, length: 0, reach: UNBOUNDED });
    }

    /// Reads the labels from a suffix's start to just above its dead node, if the pattern can.
    fn descend(&mut self, start: &FoldedExit, budget: &mut Budget) -> Result<bool> {
        let mut node = start.way;
        while node != start.dead {
            let Some(live) = self.read(self.trie.node(node).label, budget)? else {
                self.exit(node, start.dead);
                return Ok(false);
            };
            self.enter(node, Live { reach: UNBOUNDED, ..live });
            node = self.trie.child_towards(node, start.dead);
        }
        Ok(true)
    }

    /// Walks whole subtrees that lie right below the path.
    fn walk(&mut self, nodes: Range<u32>, budget: &mut Budget) -> Result<()> {
        let (above, mut number) = (self.path.len(), nodes.start);
        loop {
            while self.path.len() > above && self.level().end <= number {
                self.leave();
            }
            if number == nodes.end {
                return Ok(());
            }
            let node = self.trie.node(number);
            if self.run_covers(node) {
                extend_spans(&mut self.findings.inside, number..node.end);
                number = node.end;
                continue;
            }
            let Some(live) = self.read(node.label, budget)? else {
                self.exit(number, number);
                number = node.end;
                continue;
            };
            let is_leaf = node.end == number + 1;
            let whole = if is_leaf { Some(live.reach) } else { self.known_reach(number, &live) };
            let next = if whole.is_some() { node.end } else { number + 1 };
            extend_spans(&mut self.findings.inside, number..next);
            self.findings.reach = self.findings.reach.max(whole.unwrap_or(live.reach));
            match whole {
                Some(reach) => self.extend_reach(reach),
                None => self.enter(number, live),
            }
            number = next;
        }
    }

    #[inline]
    fn level(&self) -> &FoldedLevel {
        self.path.last().expect("the path starts where the lexeme began")
    }

    /// Whether the current run shows that a subtree's tokens are all inside, but for stray ones
    /// in which the pattern cannot end.
    #[inline]
    fn run_covers(&self, node: &FoldedNode) -> bool {
        let level = self.level();
        let cannot_end = || {
            let shortest = self.dfa.state(level.row).term().facts().shortest;
            level.last_match.is_none() && node.height < u8::MAX && shortest >= node.height.into()
        };
        level.run.covers(node.kinds, node.height) && (!node.strays || cannot_end())
    }

    /// The reach of a subtree, if an earlier scan shows that it is all inside.
    #[inline]
    fn known_reach(&self, node: u32, live: &Live) -> Option<u64> {
        let (count, known) = (self.pattern.length?, self.reaches[node as usize]);
        let reach = live.length + u64::from(known.reach);
        let is_within = live.length >= count.min && reach <= count.max;
        (is_within && known.state == self.dfa.id(live.row)).then_some(reach)
    }

    #[inline]
    fn read(&mut self, label: Label, budget: &mut Budget) -> Result<Option<Live>> {
        self.visited += 1;
        match label {
            Label::Letter(letter) => self.read_letter(letter, budget),
            Label::Cut(cut) => {
                let outcomes = self.trie.outcomes(cut).iter();
                outcomes
                    .map(|it| self.read_letter(it, budget))
                    .find_map(Result::transpose)
                    .transpose()
            }
        }
    }

    #[inline]
    fn read_letter(&mut self, letter: u8, budget: &mut Budget) -> Result<Option<Live>> {
        let FoldedLevel { row, length, .. } = *self.level();
        let row = self.dfa.next(row, letter, budget)?;
        let length = length + u64::from(letter != Alphabet::CLOSING);
        let count = match self.pattern.length {
            _ if row == RowId::DEAD => return Ok(None),
            None => return Ok(Some(Live { row, length, reach: UNBOUNDED })),
            Some(count) => count.less(length),
        };
        let Some(left) = count else { return Ok(None) };
        let short = if left.min == 0 { self.dfa.short(row, budget)? } else { None };
        let needed = match short.filter(|&short| short <= left.max) {
            Some(short) => short,
            None if !self.dfa.has_word_of(row, left, budget)? => return Ok(None),
            None => self.dfa.shortest(row, budget)?.unwrap_or(UNBOUNDED),
        };
        Ok(Some(Live { row, length, reach: length.saturating_add(needed) }))
    }

    #[inline]
    fn enter(&mut self, node: u32, Live { row, length, reach }: Live) {
        let (state, end) = (self.dfa.state(row), self.trie.node(node).end);
        let (run, is_long_enough) = match self.pattern.length {
            Some(count) => (Run::default(), length >= count.min),
            None => {
                let is_large = self.trie.node_count() >= FEWEST_NODES_WORTH_RUNS;
                (state.run_if(is_large && end - node >= FEWEST_WORTH_A_RUN), true)
            }
        };
        let earlier = self.path.last().and_then(|above| above.last_match);
        let is_match = is_long_enough && state.is_accepting();
        let last_match = is_match.then_some(self.path.len() as u32).or(earlier);
        self.path.push(FoldedLevel {
            node,
            end,
            row,
            length,
            run,
            last_match,
            has_exits_above: false,
            reach,
        });
    }

    #[inline]
    fn leave(&mut self) {
        let FoldedLevel { node, row, length, reach, .. } =
            self.path.pop().expect("a level was entered");
        if let Ok(below) = u32::try_from(reach - length) {
            self.reaches[node as usize] = SubtreeReach { state: self.dfa.id(row), reach: below };
        }
        self.extend_reach(reach);
    }

    #[inline]
    fn extend_reach(&mut self, reach: u64) {
        if let Some(level) = self.path.last_mut() {
            level.reach = level.reach.max(reach);
        }
    }

    /// Records where the pattern ends for the tokens from `dead` on. It died at `child`, right
    /// below the path, which is that node or one above it.
    fn exit(&mut self, child: u32, dead: u32) {
        self.extend_reach(UNBOUNDED);
        let mut matched = self.level().last_match.filter(|_| !self.is_allowed_already(dead));
        let names_places = self.pattern.surplus == Surplus::Harmless;
        self.findings.ends.deaths.extend(matched.filter(|_| names_places).map(|_| dead));
        while let Some(depth) = matched.map(|depth| depth as usize) {
            let below = self.path.get_mut(depth + 1);
            let way = below.as_ref().map_or(child, |level| level.node);
            if names_places
                && below.is_some_and(|it| std::mem::replace(&mut it.has_exits_above, true))
            {
                return;
            }
            self.findings
                .ends
                .exits
                .push(FoldedExit { dead: if names_places { way } else { dead }, way });
            self.visited += 1;
            let above = depth.checked_sub(1).filter(|_| self.pattern.lexing == Lexing::Any);
            matched = above.and_then(|above| self.path[above].last_match);
        }
    }

    /// Whether all of a subtree's tokens are inside by another reading, and so need no exit.
    fn is_allowed_already(&self, number: u32) -> bool {
        let node = self.trie.node(number);
        let known = self.is_inside.get(number as usize..node.end as usize);
        !node.strays && known.is_some_and(|known| known.iter().all(|&is_inside| is_inside))
    }
}

/// The highest nodes at which `state` accepts.
pub(super) fn first_matches(
    lexer: &Lexer,
    trie: &FoldedTrie,
    state: LexState,
    budget: &mut Budget,
) -> Result<Vec<u32>> {
    let mut dfa = LetterDfa::new(lexer, &trie.alphabet);
    // The end of each level's subtree, and its state.
    let mut path = vec![(trie.node_count(), dfa.row_of(state))];
    let (mut matches, mut number, mut visited) = (Vec::new(), 1, 0);
    while let Some(&(end, row)) = path.last() {
        if number == end {
            path.pop();
            continue;
        }
        let node = trie.node(number);
        let next = match node.label {
            Label::Letter(letter) => dfa.next(row, letter, budget)?,
            Label::Cut(_) => RowId::DEAD,
        };
        let is_match = dfa.state(next).is_accepting();
        matches.extend(is_match.then_some(number));
        number = if is_match || next == RowId::DEAD { node.end } else { number + 1 };
        path.push((node.end, next));
        visited += 1;
    }
    budget.deduct(visited / NODES_PER_UNIT);
    Ok(matches)
}

/// Sorts ranges, and joins those that touch or overlap.
fn merge(ranges: &mut Vec<Range<u32>>) {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, merged| {
        let touches = next.start <= merged.end;
        merged.end = if touches { merged.end.max(next.end) } else { merged.end };
        touches
    });
}
