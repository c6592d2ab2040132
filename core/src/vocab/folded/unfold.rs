//! Finds the nodes of a view that some exits of its folded trie stand for, by walking the two together.

use std::sync::Arc;

use super::symbols::{Outcome, SymbolEnd, Symbols};
use super::{FoldedExit, FoldedTrie, Label};
use crate::error::Result;
use crate::lexer::{Alphabet, Letter};
use crate::limits::Budget;
use crate::util::{ByteSet, CharKinds, Fingerprinter};
use crate::vocab::summary::{self, Summary};
use crate::vocab::{Exit, NodeId, ScanCache};

/// Few tokens are longer than this. A pattern's counts mostly agree on the exits above it, which
/// are therefore unfolded and kept apart from the others.
const SHALLOW: u32 = 16;
/// How many nodes are visited for one unit of work.
const NODES_PER_UNIT: usize = 4;

/// An exit from the view itself.
pub(crate) struct UnfoldedExit {
    pub exit: Exit,
    /// Of what is left.
    pub first_byte: u8,
    /// Whether the dead node is at the end of a symbol, and not within one.
    pub is_whole: bool,
}

impl FoldedTrie {
    /// Those of `exits`, which are sorted, whose suffixes start with one of the bytes `first`. They
    /// come in up to two lists.
    pub fn unfold(
        &self,
        exits: &[FoldedExit],
        first: &ByteSet,
        cache: &ScanCache,
        budget: &mut Budget,
    ) -> Result<Vec<Arc<Vec<UnfoldedExit>>>> {
        budget.spend(exits.len() / NODES_PER_UNIT)?;
        let wanted = exits.iter().filter(|exit| self.first_bytes(exit.way).intersects(first));
        let (shallow, deep): (Vec<FoldedExit>, _) =
            wanted.partition(|exit| self.node(exit.dead).depth <= SHALLOW);
        let unfold = |exits: Vec<FoldedExit>| {
            // A view is always folded in the same way, so the trie's classes stand for it.
            let mut name = Fingerprinter::new();
            name.part(self.alphabet.classes.fingerprint());
            name.bytes(&first.iter().collect::<Vec<_>>());
            exits.iter().for_each(|exit| name.pair(exit.dead, exit.way));
            cache.note(name.finish(), &self.view, || {
                let found = self.unfold_afresh(exits, first, budget);
                let bytes = found.capacity() * size_of::<UnfoldedExit>();
                Ok((found, bytes))
            })
        };
        [shallow, deep].into_iter().filter(|exits| !exits.is_empty()).map(unfold).collect()
    }

    fn unfold_afresh(
        &self,
        exits: Vec<FoldedExit>,
        first: &ByteSet,
        budget: &mut Budget,
    ) -> Vec<UnfoldedExit> {
        let (mut marks, mut possible) = (vec![Mark::default(); self.nodes.len()], ByteSet::EMPTY);
        for exit in &exits {
            marks[exit.way as usize].is_way = true;
            marks[exit.way as usize].leads_deeper |= exit.way != exit.dead;
            marks[exit.dead as usize].is_dead = true;
            possible |= *self.first_bytes(exit.way);
        }
        let first = *first & possible;
        let mut unfolding = Unfolding {
            folded: self,
            telltales: self.alphabet.closing_kinds().unwrap_or_else(|| summary::kinds_of(&first))
                | CharKinds::MALFORMED,
            least_depth: exits.iter().map(|exit| self.node(exit.dead).depth).min().unwrap_or(0),
            exits,
            first,
            marks,
            ways: Vec::new(),
            found: Vec::new(),
            visited: 0,
        };
        unfolding.walk();
        let Unfolding { exits, found, visited, .. } = unfolding;
        budget.deduct((exits.len() + visited) / NODES_PER_UNIT + found.len());
        found
    }
}

struct Unfolding<'a> {
    folded: &'a FoldedTrie,
    exits: Vec<FoldedExit>,
    first: ByteSet,
    /// A subtree with none of these kinds of character holds the start of no wanted suffix.
    telltales: CharKinds,
    /// That of the highest dead node.
    least_depth: u32,
    /// One for each folded node.
    marks: Vec<Mark>,
    /// The starts of wanted suffixes on the path to the current node, from the top down.
    ways: Vec<Way>,
    found: Vec<UnfoldedExit>,
    visited: usize,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    is_way: bool,
    /// Whether it is the way to a dead node other than itself.
    leads_deeper: bool,
    is_dead: bool,
    /// How often its letter can be read, from it on, with no dead node. It is found when needed.
    safe_run: Option<u8>,
}

#[derive(Clone, Copy)]
struct Way {
    folded: u32,
    from: NodeId,
    first_byte: u8,
}

/// A symbol that is yet to be visited.
struct Pending {
    end: SymbolEnd,
    way: Way,
    /// How many of the current ways lie above it.
    ways_above: usize,
}

impl Unfolding<'_> {
    fn walk(&mut self) {
        let (mut pending, mut ends) = (Vec::new(), Vec::new());
        self.add_children(self.folded.view.node, 0, &mut ends, &mut pending);
        while let Some(Pending { end, way, ways_above }) = pending.pop() {
            let Mark { is_way, leads_deeper, is_dead, .. } = self.marks[way.folded as usize];
            self.ways.truncate(ways_above);
            if is_way && self.first.contains(way.first_byte) {
                self.ways.push(way);
            }
            if is_dead {
                self.add_exits(way.folded, end);
            }
            if !leads_deeper {
                self.ways.truncate(ways_above);
            }
            if end.is_whole && self.has_dead_below(way.folded) {
                self.add_children(end.node, way.folded, &mut ends, &mut pending);
            }
        }
    }

    fn add_exits(&mut self, dead: u32, SymbolEnd { node, is_whole, .. }: SymbolEnd) {
        for &Way { folded: way, from, first_byte } in &self.ways {
            if self.exits.binary_search(&FoldedExit { dead, way }).is_ok() {
                self.found.push(UnfoldedExit {
                    exit: Exit { from, dead: node },
                    first_byte,
                    is_whole,
                });
            }
        }
    }

    fn has_dead_below(&self, node: u32) -> bool {
        let next = self.exits.get(self.exits.partition_point(|exit| exit.dead <= node));
        next.is_some_and(|exit| exit.dead < self.folded.node(node).end)
    }

    /// Adds the symbols after `from`, a node that `parent` stands for, which may lead to an exit.
    fn add_children(
        &mut self,
        from: NodeId,
        parent: u32,
        ends: &mut Vec<SymbolEnd>,
        pending: &mut Vec<Pending>,
    ) {
        let FoldedTrie { view, alphabet, groupings, .. } = self.folded;
        let (trie, above) = (&*view.trie, self.folded.node(parent));
        let symbols = Symbols { trie, alphabet, grouping: &groupings[usize::from(above.below)] };
        for node in trie.children(from).filter(|&node| view.admits(from, trie.label(node))) {
            self.visited += 1;
            if above.label == Label::Letter(Alphabet::CLOSING) {
                let outcome = Outcome::One(Alphabet::STRAY);
                ends.push(SymbolEnd { node, outcome, is_whole: true, characters: 1 });
            } else if self.may_lead_to_exit(parent, node, symbols) {
                symbols.add_ends(node, ends);
            } else {
                continue;
            }
            for end in ends.drain(..) {
                let Some(folded) = self.child(parent, end.outcome) else { continue };
                let way = Way { folded, from, first_byte: trie.label(node) };
                pending.push(Pending { end, way, ways_above: self.ways.len() });
            }
        }
    }

    /// Judges by the summary of `node`, a child of a node that `parent` stands for.
    #[inline]
    fn may_lead_to_exit(&mut self, parent: u32, node: NodeId, symbols: Symbols) -> bool {
        let Summary { kinds, height } = symbols.trie.summary(node);
        let is_low = height < u8::MAX
            && self.folded.node(parent).depth + u32::from(height) < self.least_depth
            && self.folded.alphabet.counts_no_more_than_utf8(kinds);
        (!self.ways.is_empty() || self.telltales.intersects(kinds))
            && !is_low
            && symbols.run_from(node).is_none_or(|letter| self.safe_run(parent, letter) < height)
    }

    /// How often `letter` can be read from `parent` on, with no dead node.
    fn safe_run(&mut self, parent: u32, letter: Letter) -> u8 {
        let Some(first) = self.child(parent, Outcome::One(letter)) else { return u8::MAX };
        let known = self.marks[first as usize].safe_run.unwrap_or_else(|| {
            let next = |&node: &u32| self.child(node, Outcome::One(letter));
            let mut run = std::iter::successors(Some(first), next).take(u8::MAX.into());
            run.position(|node| self.marks[node as usize].is_dead).map_or(u8::MAX, |it| it as u8)
        });
        *self.marks[first as usize].safe_run.insert(known)
    }

    #[inline]
    fn child(&self, parent: u32, outcome: Outcome) -> Option<u32> {
        self.folded.children(parent).find(|&child| match (self.folded.node(child).label, outcome) {
            (Label::Letter(letter), Outcome::One(wanted)) => letter == wanted,
            (Label::Cut(cut), Outcome::Several(wanted)) => self.folded.outcomes(cut) == wanted,
            _ => false,
        })
    }
}
