//! Folds a view: one walk finds each token's node, and then nodes and tokens are put in order.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::symbols::{SymbolEnd, SymbolLetters, SymbolReader};
use super::{FoldedNode, FoldedTrie, Label};
use crate::lexer::{Alphabet, Grouping, Letter};
use crate::limits::Budget;
use crate::util::{CharKinds, SmallSet};
use crate::vocab::{NodeId, TokenId, TokenSet, Trie, View, Vocab};

/// How many nodes are visited, and how many tokens are sorted, for one unit of work.
const NODES_PER_UNIT: usize = 8;
const TOKENS_PER_UNIT: usize = 16;
/// A lower subtree is quicker to walk than to take as a run.
const SHORTEST_RUN: u8 = 3;
/// A draft gets slots when its children have been sought this often. By a fine alphabet most drafts
/// are never sought again, and slots for them all took two thirds of the time.
const SEARCHES_BEFORE_SLOTS: u8 = 4;
/// The first slots stay empty, and stand for those of any draft that has none.
const NO_SLOTS: u32 = 0;
/// The root is no node's child or sibling, and has no tokens. So its number also stands for none.
const ROOT: u32 = 0;
/// The grouping in which any class can come next. It is right everywhere, if not the coarsest.
const FINEST: u8 = 0;

impl FoldedTrie {
    pub fn new(vocab: &Vocab, view: &View, alphabet: Alphabet, budget: &mut Budget) -> Self {
        let mut folder = Folder::new(view, &alphabet);
        folder.walk();
        let (mut nodes, numbers) = folder.nodes_in_preorder();
        let tokens = folder.sorted_tokens(&mut nodes, &numbers);
        budget.deduct(folder.visited / NODES_PER_UNIT + folder.homes.len() / TOKENS_PER_UNIT);

        let (groupings, cuts) = (folder.groupings.into(), folder.cuts.into());
        let dense_words = vocab.scans().dense_words;
        let all = Arc::ptr_eq(&view.trie, &vocab.0.trie)
            .then(|| TokenSet::new([&tokens[..]].into_iter(), dense_words));
        let (view, nodes) = (view.clone(), nodes.into());
        Self { view, alphabet, nodes, tokens, all, groupings, cuts, dense_words }
    }
}

struct Folder<'a> {
    view: &'a View,
    alphabet: &'a Alphabet,
    groupings: Vec<Grouping>,
    /// By the classes that can come next.
    grouping_indexes: HashMap<SmallSet, u8>,
    cuts: Vec<SmallSet>,
    drafts: Vec<DraftNode>,
    /// For each busy draft, its child by each group.
    slots: Vec<u32>,
    /// The view's tokens, as a span of the trie's.
    span: Range<u32>,
    /// For each of them, the draft at which it ends.
    homes: Vec<u32>,
    pending: Vec<ViewPlace>,
    /// Room for the ends of one child's symbols, and for the drafts along one run.
    ends: Vec<SymbolEnd>,
    chain: [u32; 256],
    visited: usize,
}

/// A node in the order of its making.
#[derive(Clone, Copy)]
struct DraftNode {
    label: Label,
    among: u8,
    below: u8,
    searches: u8,
    first_slot: u32,
    parent: u32,
    last_child: u32,
    elder_sibling: u32,
}

/// A node of the view whose children begin symbols.
#[derive(Clone, Copy)]
struct ViewPlace {
    node: NodeId,
    draft: u32,
    /// As in [`Trie::character_counts`].
    characters: u8,
}

impl<'a> Folder<'a> {
    fn new(view: &'a View, alphabet: &'a Alphabet) -> Self {
        let (span, finest) = (view.trie.span_from(view.node), alphabet.grouping(SmallSet::ALL));
        let root = DraftNode {
            label: Label::Letter(Alphabet::STRAY),
            among: FINEST,
            below: FINEST,
            searches: 0,
            first_slot: NO_SLOTS,
            parent: ROOT,
            last_child: ROOT,
            elder_sibling: ROOT,
        };
        Self {
            view,
            alphabet,
            slots: vec![ROOT; finest.groups.len()],
            groupings: vec![finest],
            grouping_indexes: HashMap::default(),
            cuts: Vec::new(),
            drafts: vec![root],
            homes: vec![ROOT; span.len()],
            span,
            pending: Vec::new(),
            ends: Vec::new(),
            chain: [ROOT; 256],
            visited: 0,
        }
    }

    fn walk(&mut self) {
        let (view, trie) = (self.view, &*self.view.trie);
        let root = ViewPlace {
            node: view.node,
            draft: ROOT,
            characters: trie.characters_above(view.node),
        };
        for child in trie.children(view.node).filter(|&it| view.first.contains(trie.label(it))) {
            self.add_symbols(root, child);
        }
        while let Some(place) = self.pending.pop() {
            let DraftNode { label, below, first_slot, .. } = self.drafts[place.draft as usize];
            if label == Label::Letter(Alphabet::CLOSING) {
                self.child(place.draft, Alphabet::STRAY);
                continue;
            }
            for child in trie.children(place.node) {
                self.visited += 1;
                // Nearly always, the byte is a whole symbol and its node is there already.
                let grouping = &self.groupings[usize::from(below)];
                if let Some(index) = grouping.index_of_byte(trie.label(child))
                    && let draft @ 1.. = self.slots[first_slot as usize + index]
                {
                    let (group, summary) = (&grouping.groups[index], trie.summary(child));
                    if group.letter == Alphabet::STRAY {
                        continue;
                    }
                    if summary.height < SHORTEST_RUN || !group.holds(summary.kinds, summary.height)
                    {
                        let characters =
                            place.characters.wrapping_add(trie.starts_character(child).into());
                        self.arrive(ViewPlace { node: child, draft, characters });
                        continue;
                    }
                }
                self.add_symbols(place, child);
            }
        }
    }

    /// Adds all that begins with the label of `child`, a child of the node at `place`.
    fn add_symbols(&mut self, place: ViewPlace, child: NodeId) {
        let grouping = &self.groupings[usize::from(self.drafts[place.draft as usize].below)];
        let symbols = SymbolReader { trie: &self.view.trie, alphabet: self.alphabet, grouping };
        if let Some(letter) = symbols.run_from(child) {
            return self.add_run(place, child, letter);
        }
        symbols.add_ends(child, &mut self.ends);
        while let Some(end) = self.ends.pop() {
            self.add_end(place, end);
        }
    }

    /// Takes a subtree that is all of one group, whose tokens' lengths then tell their nodes.
    fn add_run(&mut self, place: ViewPlace, node: NodeId, letter: Letter) {
        let trie: &Trie = &self.view.trie;
        self.chain[0] = place.draft;
        for length in 0..trie.summary(node).height.into() {
            self.chain[length + 1] = self.child(self.chain[length], letter);
        }
        let span = trie.span_from(node);
        let homes = &mut self.homes[(span.start - self.span.start) as usize..];
        for (home, count) in homes.iter_mut().zip(trie.character_counts(span)) {
            *home = self.chain[usize::from(count.wrapping_sub(place.characters))];
        }
    }

    #[inline]
    fn add_end(&mut self, place: ViewPlace, end: SymbolEnd) {
        let draft = match end.outcome {
            SymbolLetters::One(Alphabet::STRAY) => {
                if !self.alphabet.classes.are_closed() {
                    self.child(place.draft, Alphabet::STRAY);
                }
                return;
            }
            SymbolLetters::One(letter) => self.child(place.draft, letter),
            SymbolLetters::Several(letters) => self.cut_child(place.draft, letters),
        };
        let characters = place.characters.wrapping_add(end.characters);
        match end.is_whole {
            true => self.arrive(ViewPlace { node: end.node, draft, characters }),
            false => self.add_tokens(end.node, draft),
        }
    }

    #[inline(always)]
    fn arrive(&mut self, place: ViewPlace) {
        self.add_tokens(place.node, place.draft);
        if !self.view.trie.children(place.node).is_empty() {
            self.pending.push(place);
        }
    }

    #[inline(always)]
    fn add_tokens(&mut self, node: NodeId, draft: u32) {
        for token in self.view.trie.span_at(node) {
            self.homes[(token - self.span.start) as usize] = draft;
        }
    }

    #[inline]
    fn child(&mut self, parent: u32, letter: Letter) -> u32 {
        let DraftNode { below, first_slot, .. } = self.drafts[parent as usize];
        if first_slot == NO_SLOTS {
            return self.child_by_search(parent, letter);
        }
        let slot = first_slot as usize + self.groupings[usize::from(below)].index_of(letter);
        if self.slots[slot] == ROOT {
            self.slots[slot] = self.add_draft(parent, Label::Letter(letter));
        }
        self.slots[slot]
    }

    fn child_by_search(&mut self, parent: u32, letter: Letter) -> u32 {
        let child = self.labelled_child(parent, Label::Letter(letter));
        self.drafts[parent as usize].searches += 1;
        if self.drafts[parent as usize].searches == SEARCHES_BEFORE_SLOTS {
            self.add_slots(parent);
        }
        child
    }

    fn add_slots(&mut self, draft: u32) {
        let grouping = &self.groupings[usize::from(self.drafts[draft as usize].below)];
        let mut slots = vec![ROOT; grouping.groups.len()];
        for child in self.children(draft) {
            if let Label::Letter(letter) = self.drafts[child as usize].label {
                slots[grouping.index_of(letter)] = child;
            }
        }
        self.drafts[draft as usize].first_slot = self.slots.len() as u32;
        self.slots.extend(slots);
    }

    #[cold]
    fn cut_child(&mut self, parent: u32, letters: SmallSet) -> u32 {
        let cut = self.cuts.iter().position(|&known| known == letters).unwrap_or_else(|| {
            self.cuts.push(letters);
            self.cuts.len() - 1
        });
        self.labelled_child(parent, Label::Cut(cut as u32))
    }

    fn labelled_child(&mut self, parent: u32, label: Label) -> u32 {
        let known = self.children(parent).find(|&child| self.drafts[child as usize].label == label);
        known.unwrap_or_else(|| self.add_draft(parent, label))
    }

    fn add_draft(&mut self, parent: u32, label: Label) -> u32 {
        let draft = self.drafts.len() as u32;
        let among = self.drafts[parent as usize].below;
        let mut below = FINEST;
        if let Label::Letter(letter @ 1..) = label {
            below = self.grouping(self.groupings[usize::from(among)].group_of(letter).after);
        }
        let elder_sibling = std::mem::replace(&mut self.drafts[parent as usize].last_child, draft);
        let last_child = ROOT;
        self.drafts.push(DraftNode {
            label,
            among,
            below,
            searches: 0,
            first_slot: NO_SLOTS,
            parent,
            last_child,
            elder_sibling,
        });
        draft
    }

    fn grouping(&mut self, next: SmallSet) -> u8 {
        *self.grouping_indexes.entry(next).or_insert_with(|| {
            let Ok(index) = u8::try_from(self.groupings.len()) else { return FINEST };
            self.groupings.push(self.alphabet.grouping(next));
            index
        })
    }

    fn children(&self, draft: u32) -> impl Iterator<Item = u32> {
        let some = |draft| (draft != ROOT).then_some(draft);
        let last = some(self.drafts[draft as usize].last_child);
        std::iter::successors(last, move |&it| some(self.drafts[it as usize].elder_sibling))
    }

    /// Also returns the number of each draft's node.
    fn nodes_in_preorder(&self) -> (Vec<FoldedNode>, Vec<u32>) {
        let mut nodes = Vec::with_capacity(self.drafts.len());
        let (mut numbers, mut pending) = (vec![0; self.drafts.len()], vec![ROOT]);
        while let Some(draft) = pending.pop() {
            numbers[draft as usize] = nodes.len() as u32;
            let draft_of = |draft| &self.drafts[draft as usize];
            let parent = nodes.get(numbers[draft_of(draft).parent as usize] as usize);
            let depth = parent.map_or(0, |parent: &FoldedNode| parent.depth + 1);
            nodes.push(FoldedNode { depth, ..self.leaf(draft_of(draft), nodes.len() as u32) });
            pending.extend(self.children(draft));
        }
        // A draft is made after its parent, so this sums up children first.
        for (draft, &number) in self.drafts.iter().zip(&numbers).skip(1).rev() {
            let FoldedNode { end, kinds, height, strays, .. } = nodes[number as usize];
            let parent = &mut nodes[numbers[draft.parent as usize] as usize];
            parent.end = parent.end.max(end);
            parent.kinds = parent.kinds | kinds;
            parent.height = parent.height.max(height.saturating_add(1));
            parent.strays |= strays;
        }
        (nodes, numbers)
    }

    fn leaf(&self, &DraftNode { label, among, below, .. }: &DraftNode, number: u32) -> FoldedNode {
        let letter = match label {
            Label::Letter(letter) => letter,
            // Its tokens are live if any one outcome is.
            Label::Cut(cut) => self.cuts[cut as usize].iter().next().expect("it has several"),
        };
        let strays = letter == Alphabet::STRAY;
        let kinds = if strays { CharKinds::NONE } else { self.alphabet.sample_kind(letter) };
        FoldedNode {
            label,
            end: number + 1,
            kinds,
            height: 1,
            strays,
            among,
            below,
            depth: 0,
            first_token: 0,
        }
    }

    /// A counting sort by node, which also tells each node where its tokens start.
    fn sorted_tokens(&self, nodes: &mut [FoldedNode], numbers: &[u32]) -> Box<[TokenId]> {
        let mut places = vec![0; self.drafts.len()];
        self.homes.iter().for_each(|&home| places[home as usize] += 1);
        places[ROOT as usize] = 0;
        for (&number, &count) in numbers.iter().zip(&places) {
            nodes[number as usize].first_token = count;
        }
        let mut total = 0;
        for node in nodes.iter_mut() {
            total += std::mem::replace(&mut node.first_token, total);
        }
        for (&number, place) in numbers.iter().zip(&mut places) {
            *place = nodes[number as usize].first_token;
        }
        let mut sorted = vec![0; total as usize];
        let tokens = self.view.trie.tokens(self.span.clone());
        for (&home, &token) in self.homes.iter().zip(tokens).filter(|it| *it.0 != ROOT) {
            sorted[places[home as usize] as usize] = token;
            places[home as usize] += 1;
        }
        sorted.into()
    }
}
