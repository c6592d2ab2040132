//! Moves the branches of a parse over bytes.
//!
//! A lexeme ends lazily, on the byte after it. If a longest-match lexeme has matched and the next
//! byte starts a longer match that may yet fail, one branch goes on with the lexeme, and another
//! ends it under a *guard*: the lexer state of the longer match. That branch dies if the guard ever
//! accepts.

use smallvec::SmallVec;

use super::{Begun, Frame, FrameId, Parser, PatternStart, Quota, Stack};
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::util::{Metered, Seen};

/// Merging the branches takes a hash table that is some times their size.
const BRANCH_COPIES: usize = 5;
/// Trying a pattern's first byte is one look-up.
const PATTERNS_PER_UNIT: usize = 2;
/// A new branch takes memory long before the next byte counts it.
const WORK_PER_FORK: usize = 2;

/// Every reading of the text so far. With none, the text is rejected.
pub(crate) type Branches = SmallVec<[Branch; 2]>;

/// One reading of the text so far.
#[derive(Clone)]
pub(crate) struct Branch {
    pub lexeme: Lexeme,
    pub frame: FrameId,
    pub stack: Stack,
    /// The longer matches that must not come about. [`LexState::DEAD`] if there are none.
    pub guard: LexState,
}

/// The terminal that a branch is reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lexeme {
    /// None: the branch stands between terminals.
    Between,
    /// One of the frame's literals. They advance together, and need no lexer state.
    Literal(LiteralRange),
    /// A pattern. The frame has already shifted it.
    Pattern(LexState, Lexing, Quota),
}

/// The literals `start..end` of a frame, which share the `read` bytes that have been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LiteralRange {
    pub start: u32,
    pub end: u32,
    pub read: u32,
}

impl LiteralRange {
    pub fn all(frame: &Frame) -> Self {
        Self { start: 0, end: frame.literals.len() as u32, read: 0 }
    }

    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }
}

impl Parser {
    pub fn start(&self, budget: &mut Budget) -> Result<Branches> {
        let frame = self.root_frame(budget)?;
        let root = Branch {
            lexeme: Lexeme::Between,
            frame,
            stack: Stack::default(),
            guard: LexState::DEAD,
        };
        Ok([root].into_iter().collect())
    }

    /// Reads one byte. `after_repeat` says that a repeated key or item ends right before it. After an
    /// error, `branches` is not to be used.
    pub fn advance(
        &self,
        branches: &mut Branches,
        byte: u8,
        after_repeat: bool,
        budget: &mut Budget,
    ) -> Result<Begun> {
        if self.move_within_lexemes(branches, (None, &[byte]), budget, |_, could_end, _| {
            Ok(could_end)
        })? {
            return Ok(Begun::default());
        }
        budget.spend(branches.len())?;
        let mut reader = Advance { after_repeat, ..Advance::new(self, budget) };
        let mut between = Branches::new();
        for branch in branches.drain(..) {
            reader.continue_lexeme(branch, byte, &mut between)?;
        }
        between.sort_unstable_by_key(|branch| branch.guard);
        for group in between.chunk_by(|a, b| a.guard == b.guard) {
            reader.begin(group.iter(), group[0].guard, |reader, frame| {
                reader.begin_lexemes(frame, byte)
            })?;
        }
        let begun = reader.begun;
        *branches = reader.finish();
        Ok(begun)
    }

    /// The branches after `token` is read as an exact token. That ends every lexeme for good.
    pub fn read_exact(
        &self,
        branches: &[Branch],
        token: u32,
        budget: &mut Budget,
    ) -> Result<Branches> {
        let mut reader = Advance::new(self, budget);
        reader.begin(self.ended(branches), LexState::DEAD, |reader, id| {
            let shifts = self.frame(id).tokens.iter();
            let taking = shifts.filter(|shift| self.cfg.token_set(shift.on).contains(token));
            taking
                .map(|shift| Ok((Lexeme::Between, self.shift(id, shift, reader.budget)?)))
                .collect()
        })?;
        Ok(reader.finish())
    }

    /// The least byte with which a literal in `range` goes on. There must be one.
    #[inline]
    pub fn least_next_byte(&self, frame: &Frame, range: LiteralRange) -> u8 {
        self.cfg.literal(frame.literals[range.start as usize].on)[range.read as usize]
    }

    /// Of the literals in `range`, those that go on with `byte`: the one that ends with it, if any,
    /// and the rest.
    #[inline]
    pub fn read_literals(
        &self,
        frame: &Frame,
        range: LiteralRange,
        byte: u8,
    ) -> (Option<usize>, LiteralRange) {
        let literals = &frame.literals[range.start as usize..range.end as usize];
        let next = |literal| self.cfg.literal(literal)[range.read as usize];
        let (before, matching) = match literals {
            [only] => (usize::from(next(only.on) < byte), usize::from(next(only.on) == byte)),
            _ => {
                let before = literals.partition_point(|shift| next(shift.on) < byte);
                (before, literals[before..].partition_point(|shift| next(shift.on) == byte))
            }
        };
        let (start, read) = (range.start + before as u32, range.read + 1);
        let ends = matching > 0 && self.cfg.literal(literals[before].on).len() == read as usize;
        let rest =
            LiteralRange { start: start + u32::from(ends), end: start + matching as u32, read };
        (ends.then_some(start as usize), rest)
    }

    /// The frames of `branches`, and every frame that finishing goals returns to, each once.
    pub(super) fn reduce<'a>(
        &self,
        branches: impl Iterator<Item = &'a Branch>,
    ) -> impl Iterator<Item = (FrameId, &'a Stack)> {
        let mut pending: SmallVec<[_; 8]> = branches.map(|it| (it.frame, &it.stack)).collect();
        let mut seen = Seen::new();
        pending.retain(|(frame, stack)| seen.insert((*frame, stack.id())));
        std::iter::from_fn(move || {
            let (frame, stack) = pending.pop()?;
            for it in self.frame(frame).finished.iter().flat_map(|&goal| stack.returns(goal)) {
                if seen.insert((it.frame, it.below.id())) {
                    pending.push((it.frame, &it.below));
                }
            }
            Some((frame, stack))
        })
    }
}

/// Collects the branches that have read one byte or exact token.
struct Advance<'a> {
    parser: &'a Parser,
    budget: &'a mut Budget,
    after_repeat: bool,
    read: Metered<Branches, BRANCH_COPIES>,
    begun: Begun,
}

/// A lexeme and frame just after a byte, not yet on a stack.
type Heads = SmallVec<[(Lexeme, FrameId); 4]>;

impl<'a> Advance<'a> {
    fn new(parser: &'a Parser, budget: &'a mut Budget) -> Self {
        Self {
            parser,
            budget,
            after_repeat: false,
            read: Metered::default(),
            begun: Begun::default(),
        }
    }

    /// Reads the byte into the branch's lexeme. If the lexeme can end before the byte, the branch
    /// also joins `between`.
    fn continue_lexeme(
        &mut self,
        mut branch: Branch,
        byte: u8,
        between: &mut Branches,
    ) -> Result<()> {
        let lexer = &self.parser.lexer;
        if branch.guard != LexState::DEAD {
            branch.guard = lexer.next(lexer.get(branch.guard), byte, self.budget)?;
            if lexer.get(branch.guard).is_accepting() {
                return Ok(());
            }
        }
        let mut heads = Heads::new();
        match branch.lexeme {
            Lexeme::Between => {
                between.push(branch);
                return Ok(());
            }
            Lexeme::Literal(range) => self.read_literals(branch.frame, range, byte, &mut heads)?,
            Lexeme::Pattern(state, lexing, quota) => {
                let current = lexer.get(state);
                let next = lexer.next(current, byte, self.budget)?;
                let longer = if lexing == Lexing::Longest { next } else { LexState::DEAD };
                if current.is_accepting() && !lexer.get(longer).is_accepting() {
                    let guard = self.either(branch.guard, longer)?;
                    between.push(Branch { lexeme: Lexeme::Between, guard, ..branch.clone() });
                }
                heads.extend(
                    pattern_lexeme(next, lexing, quota).map(|lexeme| (lexeme, branch.frame)),
                );
            }
        }
        self.add(heads, &branch.stack, branch.guard);
        Ok(())
    }

    /// Reads on from `branches`, whose lexemes have ended. `heads_in` reads in one frame.
    fn begin<'b>(
        &mut self,
        branches: impl Iterator<Item = &'b Branch>,
        guard: LexState,
        heads_in: impl Fn(&mut Self, FrameId) -> Result<Heads>,
    ) -> Result<()> {
        let parser = self.parser;
        let mut callers = SmallVec::<[_; 4]>::new();
        for (frame, stack) in parser.reduce(branches) {
            self.budget.spend(1 + stack.all_returns().len() / 4)?;
            let heads = heads_in(self, frame)?;
            self.add(heads, stack, guard);
            callers.extend(
                parser
                    .callee(parser.frame(frame), self.budget)?
                    .map(|callee| (callee, frame, stack)),
            );
        }
        callers.sort_unstable_by_key(|&(callee, ..)| callee);
        for group in callers.chunk_by(|a, b| a.0 == b.0) {
            let heads = heads_in(self, group[0].0)?;
            if !heads.is_empty() {
                let stack = parser
                    .push(group.iter().map(|&(_, frame, stack)| (frame, stack)), self.budget)?;
                self.add(heads, &stack, guard);
            }
        }
        Ok(())
    }

    /// Starts each terminal of a frame with the byte.
    fn begin_lexemes(&mut self, id: FrameId, byte: u8) -> Result<Heads> {
        let (parser, frame) = (self.parser, self.parser.frame(id));
        let mut heads = Heads::new();
        if frame.literal_starts.contains(byte) {
            self.read_literals(id, LiteralRange::all(frame), byte, &mut heads)?;
        }
        for shift in &frame.patterns {
            let PatternStart { state, lexing, role } = shift.on;
            if self.after_repeat && !role.can_follow_repeat() {
                continue;
            }
            let next = parser.lexer.next(parser.lexer.get(state), byte, self.budget)?;
            if let Some(lexeme) = pattern_lexeme(next, lexing, Quota::of(role)) {
                self.begun.add(role);
                heads.push((lexeme, parser.shift(id, shift, self.budget)?));
            }
        }
        let forks = heads.len().saturating_sub(1);
        self.budget.spend(frame.patterns.len() / PATTERNS_PER_UNIT + forks * WORK_PER_FORK)?;
        Ok(heads)
    }

    fn read_literals(
        &mut self,
        id: FrameId,
        range: LiteralRange,
        byte: u8,
        heads: &mut Heads,
    ) -> Result<()> {
        let frame = self.parser.frame(id);
        let (ended, rest) = self.parser.read_literals(frame, range, byte);
        if let Some(ended) = ended {
            heads.push((
                Lexeme::Between,
                self.parser.shift(id, &frame.literals[ended], self.budget)?,
            ));
        }
        if !rest.is_empty() {
            heads.push((Lexeme::Literal(rest), id));
        }
        Ok(())
    }

    fn add(&mut self, heads: Heads, stack: &Stack, guard: LexState) {
        for (lexeme, frame) in heads {
            self.read.push(Branch { lexeme, frame, stack: stack.clone(), guard });
        }
    }

    fn finish(self) -> Branches {
        let mut read = self.read.into_inner();
        if read.len() > 1 {
            let mut seen = Seen::new();
            read.retain(|it| seen.insert((it.frame, it.lexeme, it.guard, it.stack.id())));
        }
        read
    }

    /// The guard that accepts when either does.
    fn either(&mut self, a: LexState, b: LexState) -> Result<LexState> {
        let lexer = &self.parser.lexer;
        match (a, b) {
            (LexState::DEAD, only) | (only, LexState::DEAD) => Ok(only),
            _ => lexer.state_of(
                &lexer.get(a).term().clone().or(lexer.get(b).term().clone()),
                self.budget,
            ),
        }
    }
}

fn pattern_lexeme(state: LexState, lexing: Lexing, quota: Quota) -> Option<Lexeme> {
    match state {
        LexState::DEAD => None,
        LexState::DONE => Some(Lexeme::Between),
        _ => Some(Lexeme::Pattern(state, lexing, quota)),
    }
}
