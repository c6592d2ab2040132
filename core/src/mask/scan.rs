//! Scans: a pattern run over every token of a suffix set at once.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Engine, SuffixesId, Views};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::{self, LexState, Lexer};
use crate::limits::Budget;
use crate::util::ByteSet;
use crate::vocab::{NodeId, Scan, ScanKey, TokenId, TokenSet, Trie, View};

/// Fewer left-over tokens than this at one node are copied into a shared trie, so that later steps
/// see few views. More stay where they are, since copying them would cost milliseconds.
const FEWEST_VIEWED: usize = 200;

/// A scan of this many tokens takes some tens of microseconds at worst.
const MOST_SCANNED_BRIEFLY: usize = 2000;

/// With no [`Lexing`], only the tokens inside are wanted.
pub(super) type Key = (LexState, Option<Lexing>, SuffixesId);

pub(super) struct Scanned {
    /// For each view, the tokens that end while the pattern is live.
    pub inside: SmallVec<[Arc<TokenSet>; 2]>,
    /// What is left of the other tokens where the pattern ends.
    pub rest: Option<SuffixesId>,
}

impl Engine {
    #[inline]
    pub(super) fn scan(
        &self,
        (state, lexing, suffixes): Key,
        budget: &mut Budget,
    ) -> Result<&Scanned> {
        let key = (self.parser.lexer.stand_in(state, budget)?, lexing, suffixes);
        self.scans.get(&key).map_or_else(|| self.scan_afresh(key, budget), Ok)
    }

    #[cold]
    fn scan_afresh(
        &self,
        key @ (state, lexing, suffixes): Key,
        budget: &mut Budget,
    ) -> Result<&Scanned> {
        let (mut inside, mut rest) = (SmallVec::<[Arc<TokenSet>; 2]>::new(), Views::new());
        for view in self.views(suffixes) {
            let scan = self.scan_view(state, lexing, view, budget)?;
            inside.push(scan.inside);
            rest.extend(scan.rest.iter().cloned());
        }
        Ok(self.record_scan(key, Scanned { inside, rest: self.suffixes_of(rest) }))
    }

    pub(super) fn record_scan(&self, key: Key, scanned: Scanned) -> &Scanned {
        let bytes = scanned.inside.iter().map(|set| set.bytes()).sum();
        self.scans.insert(key, scanned, bytes).1
    }

    /// Takes the scan from the vocabulary, or makes it and leaves it there.
    fn scan_view(
        &self,
        state: LexState,
        lexing: Option<Lexing>,
        view: &View,
        budget: &mut Budget,
    ) -> Result<Scan> {
        let lexer = &self.parser.lexer;
        // "Any key but these" differs for every object, yet nearly always scans as "any key" does.
        let (state, excluded) = match lexer::without_exceptions(lexer.get(state).term()) {
            Some(general) => {
                let general = lexer.state_of(&general, budget)?;
                (general, excluded_nodes(lexer, state, general, view, budget)?)
            }
            None => (state, Vec::new()),
        };
        let language = lexer.get(state).term().fingerprint();
        let mode = lexing.map_or(0, |lexing| 1 + lexing as u8);
        let key = ScanKey { language, mode, view: view.clone(), excluded };
        if let Some(scan) = self.vocab.scans().get(&key) {
            return Ok(scan);
        }
        if view.trie.tokens_below(view.node).len() > MOST_SCANNED_BRIEFLY {
            budget.begin_lengthy()?;
        }
        let mut scanner = Scanner::new(lexer, lexing, view, &key.excluded);
        scanner.run(state, budget)?;
        let (views, copied) = scanner.exits.finish(view);
        let inside = self.vocab.scans().token_set(&scanner.inside);
        Ok(self.vocab.scans().insert(key, inside, views, copied))
    }
}

/// The nodes where `particular` dies and `general` does not. Each is reached by a closing quote.
fn excluded_nodes(
    lexer: &Lexer,
    particular: LexState,
    general: LexState,
    view: &View,
    budget: &mut Budget,
) -> Result<Vec<NodeId>> {
    let trie = &*view.trie;
    let leads_to_quote = |node| trie.summary(node).is_none_or(|below| below.may_contain(b'"'));
    let mut excluded = Vec::new();
    let mut pending = SmallVec::<[_; 8]>::from_slice(&[(view.node, particular, general)]);
    while let Some((node, particular, general)) = pending.pop() {
        let (particular, general) = (lexer.get(particular), lexer.get(general));
        for (byte, child) in trie.children(node).filter(|&(byte, _)| view.admits(node, byte)) {
            let general = lexer.next(general, byte, budget)?;
            if general == LexState::DEAD || byte != b'"' && !leads_to_quote(child) {
                continue;
            }
            match lexer.next(particular, byte, budget)? {
                LexState::DEAD => excluded.push(child),
                same if same == general => {}
                different => pending.push((child, different, general)),
            }
        }
    }
    excluded.sort_unstable();
    Ok(excluded)
}

/// A depth-first walk of a view and the lexer together.
struct Scanner<'a> {
    lexer: &'a Lexer,
    lexing: Option<Lexing>,
    view: &'a View,
    excluded: &'a [NodeId],
    /// The nodes from the view's down to the current one.
    path: Vec<PathNode>,
    inside: Vec<&'a [TokenId]>,
    exits: Exits,
}

#[derive(Clone, Copy)]
struct PathNode {
    node: NodeId,
    /// The byte that leads here.
    byte: u8,
    /// The depth of the deepest node, up to this one, at which the pattern accepts.
    last_match: Option<usize>,
}

impl<'a> Scanner<'a> {
    fn new(
        lexer: &'a Lexer,
        lexing: Option<Lexing>,
        view: &'a View,
        excluded: &'a [NodeId],
    ) -> Self {
        Self {
            lexer,
            lexing,
            view,
            excluded,
            path: Vec::new(),
            inside: Vec::new(),
            exits: Exits::default(),
        }
    }

    fn run(&mut self, start: LexState, budget: &mut Budget) -> Result<()> {
        let trie = &*self.view.trie;
        let mut pending = vec![(self.view.node, 0, 0, start)];
        let mut dead = Vec::new();
        while let Some((node, byte, depth, state)) = pending.pop() {
            let state = self.lexer.get(state);
            // Taking whole subtrees makes the scan of a string's body about eight times as fast.
            if let Some(below) = trie.summary(node).filter(|_| depth > 0) {
                let run = state.run();
                if below.height <= run.length && below.bytes.is_subset(&run.bytes) {
                    self.inside.push(trie.tokens_below(node));
                    continue;
                }
            }
            self.path.truncate(depth);
            let earlier_match = self.path.last().and_then(|parent| parent.last_match);
            let last_match = state.is_accepting().then_some(depth).or(earlier_match);
            self.path.push(PathNode { node, byte, last_match });

            for (byte, child) in
                trie.children(node).filter(|&(byte, _)| self.view.admits(node, byte))
            {
                let next = self.lexer.next(state, byte, budget)?;
                if next == LexState::DEAD || self.excluded.binary_search(&child).is_ok() {
                    dead.extend(last_match.map(|_| (byte, child)));
                    continue;
                }
                let tokens = trie.tokens_at(child);
                if !tokens.is_empty() {
                    self.inside.push(tokens);
                }
                if !trie.tokens_below(child).is_empty() {
                    pending.push((child, byte, depth + 1, next));
                }
            }
            if !dead.is_empty() {
                self.exit(&dead);
                dead.clear();
            }
        }
        Ok(())
    }

    /// Records where the pattern ends for the tokens under `dead`, children of the current node.
    ///
    /// A token that the pattern survives needs no exit, being allowed already. Any other has shown
    /// all its matches, so longest match is settled and no guard arises.
    fn exit(&mut self, dead: &[(u8, NodeId)]) {
        let Some(lexing) = self.lexing else { return };
        let (trie, path) = (&*self.view.trie, &self.path[..]);
        let here = path.len() - 1;
        let tokens: usize = dead.iter().map(|&(_, child)| trie.tokens_from(child).len()).sum();
        let earlier = |&depth: &usize| {
            path[depth.checked_sub(1)?].last_match.filter(|_| lexing == Lexing::Any)
        };
        for depth in std::iter::successors(path[here].last_match, earlier) {
            let way_down = path[depth + 1..].iter().map(|it| it.byte);
            if depth == here {
                let first = self.exits.views.entry(path[here].node).or_default();
                dead.iter().for_each(|&(byte, _)| first.insert(byte));
            } else if lexing == Lexing::Any && tokens >= FEWEST_VIEWED {
                // The view holds more than these tokens, but any match is an exit for the rest too.
                self.exits.views.entry(path[depth].node).or_default().insert(path[depth + 1].byte);
            } else {
                for &(byte, child) in dead {
                    self.exits.copy(trie, child, way_down.clone().chain([byte]).collect());
                }
            }
        }
    }
}

/// The suffixes that a scan leaves.
#[derive(Default)]
struct Exits {
    /// Nodes of the scanned trie, each with the first bytes of what is left there.
    views: HashMap<NodeId, ByteSet>,
    /// Tokens, each with the end in `bytes` of its suffix.
    copied: Vec<(TokenId, usize)>,
    bytes: Vec<u8>,
}

impl Exits {
    fn copy(&mut self, trie: &Trie, node: NodeId, path: Vec<u8>) {
        trie.for_each_entry(node, path, |suffix, token| {
            self.bytes.extend_from_slice(suffix);
            self.copied.push((token, self.bytes.len()));
        });
    }

    /// The large remainders as views, and the small ones merged into one trie.
    fn finish(mut self, scanned: &View) -> (Vec<View>, Option<Trie>) {
        let trie = &scanned.trie;
        let alone = self.views.len() == 1 && self.copied.is_empty();
        let mut views = Vec::new();
        for (node, first) in std::mem::take(&mut self.views) {
            let children = || trie.children(node).filter(move |&(byte, _)| first.contains(byte));
            let tokens: usize = children().map(|(_, child)| trie.tokens_from(child).len()).sum();
            if tokens < FEWEST_VIEWED && !alone {
                children().for_each(|(byte, child)| self.copy(trie, child, vec![byte]));
            } else if tokens == trie.tokens_below(node).len() {
                views.push(View::below(trie, node));
            } else {
                views.push(View { first, ..View::below(trie, node) });
            }
        }
        let mut start = 0;
        let entry = |&(token, end)| (&self.bytes[std::mem::replace(&mut start, end)..end], token);
        let copied =
            (!self.copied.is_empty()).then(|| Trie::new(self.copied.iter().map(entry).collect()));
        (views, copied)
    }
}
