//! Finds the nodes of a view that some exits of its folded trie stand for, by walking the two together.

use std::sync::Arc;

use super::symbols::{SymbolEnd, SymbolLetters, SymbolReader};
use super::{FoldedExit, FoldedExits, FoldedTrie, Label};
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

/// An exit from a view itself, and not from a folded trie.
#[derive(Clone, Copy)]
pub(crate) struct UnfoldedExit {
    pub exit: Exit,
    /// Of what is left.
    pub first_byte: u8,
    /// Whether the dead node is at the end of a symbol, and not within one.
    pub is_whole: bool,
}

impl FoldedTrie {
    /// At least those exits whose suffixes start with one of the bytes `first`, and whose tokens the
    /// pattern does not survive. They come in up to two lists.
    pub fn unfold(
        &self,
        ends: &FoldedExits,
        first: &ByteSet,
        cache: &ScanCache,
        budget: &mut Budget,
    ) -> Result<Vec<Arc<Vec<UnfoldedExit>>>> {
        budget.spend(ends.exits.len() / NODES_PER_UNIT)?;
        let (first, has_letters) = with_whole_cases(*first);
        let wanted = ends.exits.iter().filter(|exit| self.first_bytes(exit.way).intersects(&first));
        // A sign is in few subtrees. A letter is in nearly all, and only the deaths rule some out.
        let deaths = if has_letters { &ends.deaths[..] } else { &[] };
        let (shallow, deep): (Vec<FoldedExit>, _) =
            wanted.partition(|exit| self.node(exit.dead).depth <= SHALLOW || !deaths.is_empty());
        let unfold = |exits: Vec<FoldedExit>| {
            // A view is always folded in the same way, so the trie's classes stand for it.
            let mut name = Fingerprinter::new();
            name.part(self.alphabet.classes.fingerprint());
            name.bytes(&first.iter().collect::<Vec<_>>());
            name.number(deaths.len() as u64);
            deaths.iter().for_each(|&death| name.number(death.into()));
            exits.iter().for_each(|exit| name.pair(exit.dead, exit.way));
            cache.note(name.finish(), &self.view, || {
                let found = self.unfold_afresh(exits, deaths, &first, budget);
                let bytes = found.capacity() * size_of::<UnfoldedExit>();
                Ok((found, bytes))
            })
        };
        [shallow, deep].into_iter().filter(|exits| !exits.is_empty()).map(unfold).collect()
    }

    /// With no `deaths`, the exits' dead nodes are taken for them.
    fn unfold_afresh(
        &self,
        exits: Vec<FoldedExit>,
        deaths: &[u32],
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
        let dead_nodes = exits.iter().map(|exit| exit.dead).filter(|_| deaths.is_empty());
        let deaths = dead_nodes.chain(deaths.iter().copied());
        deaths.clone().for_each(|death| marks[death as usize].is_death = true);
        let first = *first & possible;
        let mut unfolding = Unfolding {
            folded: self,
            telltales: self.alphabet.closing_kinds().unwrap_or_else(|| summary::kinds_of(&first))
                | CharKinds::MALFORMED,
            least_depth: deaths.map(|death| self.node(death).depth).min().unwrap_or(0),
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

/// Unfolding for one letter walks as much as for its whole case, which serves all the keywords that
/// can follow. Also returns whether there is a letter.
fn with_whole_cases(mut bytes: ByteSet) -> (ByteSet, bool) {
    let mut has_letters = false;
    for case in [b'a'..=b'z', b'A'..=b'Z'] {
        if case.clone().any(|letter| bytes.contains(letter)) {
            bytes.insert_range(case);
            has_letters = true;
        }
    }
    (bytes, has_letters)
}

struct Unfolding<'a> {
    folded: &'a FoldedTrie,
    exits: Vec<FoldedExit>,
    first: ByteSet,
    /// A subtree with none of these kinds of character holds the start of no wanted suffix.
    telltales: CharKinds,
    /// That of the highest death.
    least_depth: u32,
    /// One for each folded node.
    marks: Vec<Mark>,
    /// The starts of wanted suffixes on the path to the current node, from the top down.
    ways: Vec<SuffixStart>,
    found: Vec<UnfoldedExit>,
    visited: usize,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    is_way: bool,
    /// Whether it is the way to a dead node other than itself.
    leads_deeper: bool,
    /// Whether it is the dead node of an exit.
    is_dead: bool,
    /// Whether the pattern dies there.
    is_death: bool,
    /// How often its letter can be read, from it on, with no death. It is found when needed.
    safe_run: Option<u8>,
}

#[derive(Clone, Copy)]
struct SuffixStart {
    folded: u32,
    from: NodeId,
    first_byte: u8,
}

/// A symbol that is yet to be visited.
struct PendingSymbol {
    end: SymbolEnd,
    way: SuffixStart,
    /// How many of the current ways lie above it.
    ways_above: usize,
}

impl Unfolding<'_> {
    fn walk(&mut self) {
        let (mut pending, mut ends) = (Vec::new(), Vec::new());
        self.add_children(self.folded.view.node, 0, &mut ends, &mut pending);
        while let Some(PendingSymbol { end, way, ways_above }) = pending.pop() {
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
        for &SuffixStart { folded: way, from, first_byte } in &self.ways {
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
        pending: &mut Vec<PendingSymbol>,
    ) {
        let FoldedTrie { view, alphabet, groupings, .. } = self.folded;
        let (trie, above) = (&*view.trie, self.folded.node(parent));
        let symbols =
            SymbolReader { trie, alphabet, grouping: &groupings[usize::from(above.below)] };
        for node in trie.children(from).filter(|&node| view.admits(from, trie.label(node))) {
            self.visited += 1;
            if above.label == Label::Letter(Alphabet::CLOSING) {
                let outcome = SymbolLetters::One(Alphabet::STRAY);
                ends.push(SymbolEnd { node, outcome, is_whole: true, characters: 1 });
            } else if self.may_lead_to_exit(parent, node, symbols) {
                symbols.add_ends(node, ends);
            } else {
                continue;
            }
            for end in ends.drain(..) {
                let Some(folded) = self.child(parent, end.outcome) else { continue };
                let way = SuffixStart { folded, from, first_byte: trie.label(node) };
                pending.push(PendingSymbol { end, way, ways_above: self.ways.len() });
            }
        }
    }

    /// Judges by the summary of `node`, a child of a node that `parent` stands for.
    #[inline]
    fn may_lead_to_exit(&mut self, parent: u32, node: NodeId, symbols: SymbolReader) -> bool {
        let Summary { kinds, height } = symbols.trie.summary(node);
        let is_low = height < u8::MAX
            && self.folded.node(parent).depth + u32::from(height) < self.least_depth
            && self.folded.alphabet.counts_no_more_than_utf8(kinds);
        (!self.ways.is_empty() || self.telltales.intersects(kinds))
            && !is_low
            && symbols.run_from(node).is_none_or(|letter| self.safe_run(parent, letter) < height)
    }

    /// How often `letter` can be read from `parent` on, with no death.
    fn safe_run(&mut self, parent: u32, letter: Letter) -> u8 {
        let Some(first) = self.child(parent, SymbolLetters::One(letter)) else { return u8::MAX };
        let known = self.marks[first as usize].safe_run.unwrap_or_else(|| {
            let next = |&node: &u32| self.child(node, SymbolLetters::One(letter));
            let mut run = std::iter::successors(Some(first), next).take(u8::MAX.into());
            run.position(|node| self.marks[node as usize].is_death).map_or(u8::MAX, |it| it as u8)
        });
        *self.marks[first as usize].safe_run.insert(known)
    }

    #[inline]
    fn child(&self, parent: u32, outcome: SymbolLetters) -> Option<u32> {
        self.folded.children(parent).find(|&child| match (self.folded.node(child).label, outcome) {
            (Label::Letter(letter), SymbolLetters::One(wanted)) => letter == wanted,
            (Label::Cut(cut), SymbolLetters::Several(wanted)) => {
                self.folded.outcomes(cut) == wanted
            }
            _ => false,
        })
    }
}
