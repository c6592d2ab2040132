//! A mask taken apart by where its tokens lead.
//!
//! This is the walk of [`step`](super::step), but with real stacks and so with nothing cached beyond
//! scans. Each token of the mask is in some group whose reading is real. It can be in others too.

use std::sync::Arc;

use super::leftovers::LiteralMatches;
use super::{Engine, SuffixesId};
use crate::error::Result;
use crate::grammar::Role;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::parser::{Branch, FrameId, Lexeme, LiteralRange, PatternStart, Quota, Stack};
use crate::util::{ByteSet, Seen, TokenRanges};
use crate::vocab::{TokenId, TokenSet, View};

/// Stacks are not merged here, so ambiguity can double them with each byte of a token.
const MOST_PUSHES: usize = 5000;

/// Tokens that end in one terminal of one reading.
pub(crate) struct Group<'a> {
    pub tokens: Members<'a>,
    /// Where they lead. For a pattern, it has the state in which they begin to read that.
    pub branch: Branch,
    pub past: Past,
}

pub(crate) enum Members<'a> {
    List(&'a [TokenId]),
    Set(Arc<TokenSet>),
    Exact(&'a TokenRanges),
}

/// What the tokens did before they came to their last terminal.
#[derive(Clone, Copy)]
pub(crate) struct Past {
    /// Whether they have no bytes before it. The reading is then real, but for a guard or a repeat.
    pub is_whole: bool,
    /// Those that a real parse may have merged with others.
    pub pushes: u32,
    /// Whether they began something whose keys or items must differ, and that is not JSON.
    pub began_bare: bool,
    /// Whether they went past the end of a key or an item that must differ.
    pub ended_value: bool,
}

/// A frame between terminals. With no suffixes, it is about to read an exact token.
struct FrameVisit {
    frame: FrameId,
    stack: Stack,
    guard: LexState,
    suffixes: Option<SuffixesId>,
    past: Past,
}

struct GroupWalk<'a, 'b> {
    engine: &'a Engine,
    budget: &'b mut Budget,
    pending: Vec<FrameVisit>,
    /// The prediction of each push.
    pushed: Vec<FrameId>,
    groups: Vec<Group<'a>>,
}

impl Engine {
    /// The groups of the tokens that may follow `branches`, unless they are too many.
    pub fn groups(
        &self,
        branches: &[Branch],
        budget: &mut Budget,
    ) -> Result<Option<Vec<Group<'_>>>> {
        let groups = Vec::with_capacity(32);
        let mut walk =
            GroupWalk { engine: self, budget, pending: Vec::new(), pushed: Vec::new(), groups };
        branches.iter().try_for_each(|branch| walk.begin(branch))?;
        let mut seen = Seen::new();
        while let Some(visit) = walk.pending.pop() {
            if seen.insert((visit.frame, visit.stack.id(), visit.guard, visit.suffixes)) {
                walk.visit(&visit)?;
            }
            if walk.pushed.len() > MOST_PUSHES {
                return Ok(None);
            }
        }
        let mut predictions = Seen::new();
        if walk.pushed.iter().all(|&it| predictions.insert(it)) {
            walk.groups.iter_mut().for_each(|group| group.past.pushes = 0);
        }
        Ok(Some(walk.groups))
    }
}

impl FrameVisit {
    fn branch(&self, lexeme: Lexeme, frame: FrameId) -> Branch {
        Branch { lexeme, frame, stack: self.stack.clone(), guard: self.guard }
    }

    /// After a terminal.
    fn onward(&self, frame: FrameId, suffixes: SuffixesId, past: Past) -> Self {
        let past = Past { is_whole: false, ..past };
        Self { frame, stack: self.stack.clone(), guard: self.guard, suffixes: Some(suffixes), past }
    }
}

impl<'a> GroupWalk<'a, '_> {
    fn begin(&mut self, branch: &Branch) -> Result<()> {
        let (engine, &Branch { frame, guard, ref stack, .. }) = (self.engine, branch);
        let past = Past { is_whole: true, pushes: 0, began_bare: false, ended_value: false };
        let from = |suffixes| FrameVisit { frame, stack: stack.clone(), guard, suffixes, past };
        let whole = from(Some(SuffixesId::WHOLE));
        let has_ended = match branch.lexeme {
            Lexeme::Between => {
                self.pending.push(whole);
                true
            }
            Lexeme::Literal(range) => {
                self.match_literals(&whole, range, engine.whole())?;
                false
            }
            Lexeme::Pattern(state, lexing, _) => {
                let start = PatternStart { state, lexing, role: Role::Plain };
                self.scan(&whole, SuffixesId::WHOLE, start, |_| Ok(frame))?;
                engine.parser.lexer.get(state).is_accepting()
            }
        };
        if has_ended && !engine.parser.cfg.token_sets().is_empty() {
            self.pending.push(FrameVisit { guard: LexState::DEAD, ..from(None) });
        }
        Ok(())
    }

    fn visit(&mut self, at: &FrameVisit) -> Result<()> {
        let (engine, parser) = (self.engine, &self.engine.parser);
        let frame = parser.frame(at.frame);
        self.budget.spend(4 + frame.patterns.len())?;
        for it in frame.finished.iter().flat_map(|&goal| at.stack.returns(goal)) {
            self.budget.spend(1)?;
            self.pending.push(FrameVisit { frame: it.frame, stack: it.below.clone(), ..*at });
        }
        if let Some(callee) = parser.callee(frame, self.budget)?
            && self.can_begin(callee, at.suffixes)
        {
            let stack = parser.push([(at.frame, &at.stack)].into_iter(), self.budget)?;
            let past = Past { pushes: at.past.pushes + 1, ..at.past };
            self.pending.push(FrameVisit { frame: callee, stack, past, ..*at });
            self.pushed.push(callee);
        }
        let Some(suffixes) = at.suffixes else { return self.take_exact(at) };
        for shift in &frame.patterns {
            if parser
                .lexer
                .get(shift.on.state)
                .first_bytes()
                .intersects(engine.first_bytes(suffixes))
            {
                self.scan(at, suffixes, shift.on, |budget| parser.shift(at.frame, shift, budget))?;
            }
        }
        let (parts, first) = (engine.parts(suffixes), engine.first_bytes(suffixes));
        if frame.literal_starts.intersects(first) {
            for view in engine.set(suffixes).views_with(&frame.literal_starts, &engine.vocab) {
                self.match_literals(at, LiteralRange::all(frame), view)?;
            }
            for matches in engine.match_literals_beside_views(parts, frame, self.budget)? {
                self.add_matches(at, matches, first)?;
            }
        }
        Ok(())
    }

    /// A push is dear, and most predictions can read none of the suffixes.
    fn can_begin(&self, prediction: FrameId, suffixes: Option<SuffixesId>) -> bool {
        let parser = &self.engine.parser;
        let frame = parser.frame(prediction);
        let Some(suffixes) = suffixes else { return !frame.tokens.is_empty() };
        let first = self.engine.first_bytes(suffixes);
        frame
            .patterns
            .iter()
            .any(|it| parser.lexer.get(it.on.state).first_bytes().intersects(first))
            || frame.literals.iter().any(|it| first.contains(parser.cfg.literal(it.on)[0]))
    }

    fn take_exact(&mut self, at: &FrameVisit) -> Result<()> {
        let parser = &self.engine.parser;
        for shift in &parser.frame(at.frame).tokens {
            let branch = at.branch(Lexeme::Between, parser.shift(at.frame, shift, self.budget)?);
            let tokens = Members::Exact(parser.cfg.token_set(shift.on));
            self.groups.push(Group { tokens, branch, past: at.past });
        }
        Ok(())
    }

    /// `after` gives the frame that follows the pattern.
    fn scan(
        &mut self,
        at: &FrameVisit,
        suffixes: SuffixesId,
        PatternStart { state, lexing, role }: PatternStart,
        after: impl FnOnce(&mut Budget) -> Result<FrameId>,
    ) -> Result<()> {
        let scanned = self.engine.scan((state, lexing.into(), suffixes), self.budget)?;
        if scanned.inside.is_empty() && scanned.rest.is_none() {
            return Ok(());
        }
        let frame = after(self.budget)?;
        let mut past = at.past;
        past.began_bare |= matches!(role, Role::Bare(_));
        past.ended_value |= !role.can_follow_repeat();
        if !scanned.inside.is_empty() {
            let branch = at.branch(Lexeme::Pattern(state, lexing, Quota::UNLIMITED), frame);
            self.groups.push(Group {
                tokens: Members::Set(Arc::clone(&scanned.inside)),
                branch,
                past,
            });
        }
        self.pending.extend(scanned.rest.map(|rest| at.onward(frame, rest, past)));
        Ok(())
    }

    fn match_literals(
        &mut self,
        at: &FrameVisit,
        range: LiteralRange,
        view: &'a View,
    ) -> Result<()> {
        let (engine, parser) = (self.engine, &self.engine.parser);
        let frame = parser.frame(at.frame);
        engine.for_each_literal_prefix((frame, range), view, self.budget, |prefix, budget| {
            let shift = |index: usize| parser.shift(at.frame, &frame.literals[index], budget);
            let after = prefix.ended.map(shift).transpose()?;
            if let tokens @ [_, ..] = view.trie.tokens_at(prefix.node) {
                let branch = match after {
                    Some(after) => at.branch(Lexeme::Between, after),
                    None => at.branch(Lexeme::Literal(prefix.longer), at.frame),
                };
                self.groups.push(Group { tokens: Members::List(tokens), branch, past: at.past });
            }
            if let Some(after) = after {
                let rest = engine.suffixes_below(view, prefix.node);
                self.pending.extend(rest.map(|rest| at.onward(after, rest, at.past)));
            }
            Ok(())
        })
    }

    /// It is not known which literal a token ends in, so it is in the group of each, from its start.
    fn add_matches(
        &mut self,
        at: &FrameVisit,
        matches: LiteralMatches,
        first: &ByteSet,
    ) -> Result<()> {
        let (engine, parser) = (self.engine, &self.engine.parser);
        let frame = parser.frame(at.frame);
        for (start, shift) in (0..).zip(&frame.literals) {
            if first.contains(parser.cfg.literal(shift.on)[0]) && !matches.inside.is_empty() {
                let only = Lexeme::Literal(LiteralRange { start, end: start + 1, read: 0 });
                let tokens = Members::Set(Arc::clone(&matches.inside));
                self.groups.push(Group {
                    tokens,
                    branch: at.branch(only, at.frame),
                    past: at.past,
                });
            }
        }
        for (index, rest) in matches.rests {
            let after = parser.shift(at.frame, &frame.literals[index], self.budget)?;
            let rest = engine.suffixes_of(rest);
            self.pending.extend(rest.map(|rest| at.onward(after, rest, at.past)));
        }
        Ok(())
    }
}
