//! Carries parses over to a fresh parser for the same grammar, so that the old one can be freed.
//!
//! A branch names its lexer states and its frames by their IDs in one parser's tables. *Detaching*
//! copies out what those IDs mean, and *attaching* finds or makes the same in another parser.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::frame::FrameKey;
use super::shuffle::Shuffles;
use super::stack::{Return, Returns};
use super::{Branch, Branches, FrameId, Lexeme, Parser, Stack, StackId};
use crate::error::Result;
use crate::grammar::{Cfg, EdgeLabel};
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::regex::Regex;

/// About what a node of a term takes, and one of a stack.
const NODE_BYTES: usize = 96;

/// A parse that needs no parser's tables.
pub(crate) struct Detached {
    branches: Box<[DetachedBranch]>,
    /// Shared by the parses that were detached together, as their stacks are.
    frames: Arc<Frames>,
    bytes: usize,
}

struct DetachedBranch {
    /// With the IDs of the parser that it came from.
    branch: Branch,
    /// What its two lexer states match.
    pattern: Option<Regex>,
    guard: Regex,
}

/// What some frames of a parser mean.
struct Frames {
    keys: HashMap<FrameId, FrameKey>,
    /// What the registers in `keys` refer to.
    shuffles: Shuffles,
}

impl Detached {
    /// A high estimate of the memory that it holds, beyond that of those detached before it.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Parser {
    /// Each of `parses`, which belong to this parser, in a form that outlives it.
    pub fn detach<'a>(&self, parses: impl IntoIterator<Item = &'a [Branch]>) -> Vec<Detached> {
        let mut copier = Copier {
            parser: self,
            frames: Frames { keys: HashMap::default(), shuffles: Shuffles::new() },
            seen_states: HashSet::default(),
            seen_stacks: HashSet::default(),
            bytes: 0,
        };
        let copies: Vec<_> = parses.into_iter().map(|branches| copier.parse(branches)).collect();
        let frames = Arc::new(copier.frames);
        let complete = |(branches, bytes)| Detached { branches, frames: frames.clone(), bytes };
        copies.into_iter().map(complete).collect()
    }

    /// The same parse in this parser's states and frames.
    pub fn attach(&self, parse: &Detached, budget: &mut Budget) -> Result<Branches> {
        let stacks = [(None, Stack::default())].into_iter().collect();
        let mut migration = Migration { old: &parse.frames, new: self, stacks, budget };
        parse.branches.iter().map(|branch| migration.branch(branch)).collect()
    }
}

/// Copies out of a parser's tables what some parses need.
struct Copier<'a> {
    parser: &'a Parser,
    frames: Frames,
    seen_states: HashSet<LexState>,
    seen_stacks: HashSet<StackId>,
    /// Those that the current parse has added.
    bytes: usize,
}

impl Copier<'_> {
    /// The branches, and the bytes that they add.
    fn parse(&mut self, branches: &[Branch]) -> (Box<[DetachedBranch]>, usize) {
        self.bytes = branches.len() * size_of::<DetachedBranch>();
        (branches.iter().map(|branch| self.branch(branch)).collect(), self.bytes)
    }

    fn branch(&mut self, branch: &Branch) -> DetachedBranch {
        self.frame(branch.frame);
        self.stack(&branch.stack);
        let pattern = match branch.lexeme {
            Lexeme::Pattern(state, ..) => Some(self.term(state)),
            _ => None,
        };
        DetachedBranch { branch: branch.clone(), pattern, guard: self.term(branch.guard) }
    }

    fn term(&mut self, state: LexState) -> Regex {
        let term = self.parser.lexer.get(state).term();
        if self.seen_states.insert(state) {
            self.bytes += term.facts().size as usize * NODE_BYTES;
        }
        term.clone()
    }

    fn frame(&mut self, frame: FrameId) {
        if self.frames.keys.contains_key(&frame) {
            return;
        }
        let (Parser { cfg, frames, shuffles, .. }, copies) = (self.parser, &self.frames.shuffles);
        let (mut key, before) = (frames.key(frame).clone(), copies.bytes());
        move_registers(&mut key, cfg, shuffles, copies);
        self.bytes += size_of::<FrameKey>() + copies.bytes() - before;
        if let FrameKey::Advanced { prediction, places, .. } = &key {
            self.bytes += size_of_val(&places[..]);
            prediction.iter().for_each(|&prediction| self.frame(prediction));
        }
        self.frames.keys.insert(frame, key);
    }

    fn stack(&mut self, top: &Stack) {
        let mut pending = vec![top];
        while let Some(stack) = pending.pop() {
            if self.seen_stacks.insert(stack.id()) {
                self.bytes += NODE_BYTES + size_of_val(stack.all_returns());
                for it in stack.all_returns() {
                    self.frame(it.frame);
                    pending.push(&it.below);
                }
            }
        }
    }
}

/// Makes the places of `key` that are inside shuffles mean in `new` what they meant in `old`.
fn move_registers(key: &mut FrameKey, cfg: &Cfg, old: &Shuffles, new: &Shuffles) {
    let FrameKey::Advanced { places, .. } = key else { return };
    for position in places.iter_mut() {
        if let EdgeLabel::Shuffle(_) = cfg.edges(position.state)[0].label {
            position.register = new.adopt(old, position.register);
        }
    }
    places.sort_unstable();
}

/// Attaches the branches of one parse.
struct Migration<'a> {
    old: &'a Frames,
    new: &'a Parser,
    stacks: HashMap<StackId, Stack>,
    budget: &'a mut Budget,
}

impl Migration<'_> {
    fn branch(&mut self, detached: &DetachedBranch) -> Result<Branch> {
        let DetachedBranch { branch, pattern, guard } = detached;
        Ok(Branch {
            lexeme: match (branch.lexeme, pattern) {
                (Lexeme::Pattern(_, lexing, quota), Some(it)) => {
                    Lexeme::Pattern(self.state(it)?, lexing, quota)
                }
                (other, _) => other,
            },
            frame: self.frame(branch.frame)?,
            stack: self.stack(&branch.stack)?,
            guard: self.state(guard)?,
        })
    }

    fn state(&mut self, term: &Regex) -> Result<LexState> {
        self.new.lexer.state_of(term, self.budget)
    }

    fn frame(&mut self, frame: FrameId) -> Result<FrameId> {
        let mut key = self.old.keys[&frame].clone();
        if let FrameKey::Advanced { prediction: Some(prediction), .. } = &mut key {
            *prediction = self.frame(*prediction)?;
        }
        move_registers(&mut key, &self.new.cfg, &self.old.shuffles, &self.new.shuffles);
        self.new.intern(key, self.budget)
    }

    /// Rebuilds the nodes from the bottom up, in a loop, since the text decides how deep they go.
    fn stack(&mut self, top: &Stack) -> Result<Stack> {
        let mut pending = vec![(top, false)];
        while let Some((stack, below_done)) = pending.pop() {
            if self.stacks.contains_key(&stack.id()) {
                continue;
            }
            if !below_done {
                pending.push((stack, true));
                pending.extend(stack.all_returns().iter().map(|it| (&it.below, false)));
                continue;
            }
            let mut returns = Returns::new();
            for it in stack.all_returns() {
                let below = self.stacks[&it.below.id()].clone();
                returns.push(Return { goal: it.goal, frame: self.frame(it.frame)?, below });
            }
            self.stacks.insert(stack.id(), Stack::new(returns));
        }
        Ok(self.stacks[&top.id()].clone())
    }
}
