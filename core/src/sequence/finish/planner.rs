//! What the making of plans works with, and what it remembers from step to step.

use std::sync::{Arc, Weak};

use foldhash::HashMap;

use super::bounds::LexemeBounds;
use super::endings::{Earlier, Ending};
use super::measures::Measures;
use super::terms::Witness;
use super::texts::{TextId, Texts, Unit};
use crate::error::Result;
use crate::grammar::RuleSymbol;
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::mask::Engine;
use crate::parser::{FrameId, Parser, StackId};
use crate::sequence::scrapyard::Tracked;
use crate::sequence::{Context, Position};
use crate::vocab::Trie;

/// Notes are dropped when they have so many entries, a few megabytes, beyond what one step needs.
const MOST_SPARE_ENTRIES: usize = 50_000;

/// What a plan is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Medium {
    /// Bytes that some token holds. Only whether there is a plan matters.
    Bytes,
    /// Tokens, where each such byte is one. So a text takes no more tokens than it has bytes.
    AnyText,
    /// Tokens, which may not spell every text.
    SomeTexts,
}

impl Medium {
    pub fn of_tokens(context: Context) -> Self {
        let mut held = context.engines.vocab.held_bytes().iter();
        let spells_all = held.all(|byte| is_token(byte, context));
        if spells_all && !context.engines.finishing.is_contested {
            Self::AnyText
        } else {
            Self::SomeTexts
        }
    }
}

/// Whether some token writes just this byte.
pub(super) fn is_token(byte: u8, context: Context) -> bool {
    let trie = context.engines.vocab.trie();
    let node = trie.child(Trie::ROOT, byte);
    node.is_some_and(|node| trie.tokens_at(node).iter().any(|&id| context.is_text(id)))
}

/// What plans are wanted for.
#[derive(Clone, Copy)]
pub(super) struct PlanPurpose {
    pub medium: Medium,
    /// A longer ending is not written out.
    pub longest: u64,
}

/// It only saves time: no result depends on what it holds.
pub(super) struct Notes {
    /// The one whose frames and lexer states these are.
    engine: Weak<Tracked>,
    pub texts: Texts,
    pub frames: HashMap<(FrameId, StackId), Option<Ending>>,
    /// A symbol before a text, with the doubts that it adds.
    pub symbols: HashMap<(RuleSymbol, TextId), Option<Ending>>,
    pub witnesses: HashMap<LexState, Arc<Witness>>,
    pub outlooks: HashMap<LexState, LexemeBounds>,
    /// What a search may try besides exact tokens, each with its first byte.
    pub moves: Option<Arc<[(u8, Unit)]>>,
    /// The most entries that one step has added.
    largest_step: usize,
}

impl Notes {
    fn new(engine: &Arc<Tracked>, purpose: PlanPurpose, context: Context) -> Self {
        Self {
            engine: Arc::downgrade(engine),
            texts: Texts::new(purpose.medium != Medium::Bytes, context),
            frames: HashMap::default(),
            symbols: HashMap::default(),
            witnesses: HashMap::default(),
            outlooks: HashMap::default(),
            moves: None,
            largest_step: 0,
        }
    }

    fn entries(&self) -> usize {
        self.texts.count()
            + self.frames.len()
            + self.symbols.len()
            + self.witnesses.len()
            + self.outlooks.len()
    }

    fn serve(&self, engine: &Arc<Tracked>) -> bool {
        self.engine.as_ptr() == Arc::as_ptr(engine)
            && self.entries() <= MOST_SPARE_ENTRIES + 2 * self.largest_step
    }
}

/// Makes plans for one position, and for those just after it.
pub(super) struct Planner<'a> {
    pub position: &'a Position,
    pub engine: &'a Engine,
    pub parser: &'a Parser,
    pub context: Context<'a>,
    pub measures: &'a Measures,
    pub purpose: PlanPurpose,
    /// As of the position.
    pub earlier: Earlier,
    pub notes: &'a mut Notes,
    pub budget: &'a mut Budget,
}

impl Planner<'_> {
    /// Lends a planner to `work`. It takes up the `notes` of an earlier one, if they still serve.
    pub fn run<T>(
        position: &Position,
        purpose: PlanPurpose,
        notes: &mut Option<Box<Notes>>,
        (context, budget): (Context, &mut Budget),
        work: impl FnOnce(&mut Planner) -> Result<T>,
    ) -> Result<T> {
        let engine = &position.parse.engine;
        let measures = context.engines.finishing.measures(engine, budget)?;
        notes.take_if(|it| !it.serve(engine));
        let notes = notes.get_or_insert_with(|| Notes::new(engine, purpose, context).into());
        let (parser, before) = (&engine.parser, notes.entries());
        let result = work(&mut Planner {
            position,
            engine,
            parser,
            context,
            measures,
            purpose,
            earlier: Earlier::than(&position.parse.branches, &position.ledger, parser),
            notes,
            budget,
        });
        notes.largest_step = notes.largest_step.max(notes.entries() - before);
        result
    }

    pub fn cost(&self, text: TextId) -> u32 {
        self.notes.texts.cost(text)
    }

    pub fn prepend_bytes(&mut self, bytes: &[u8], text: TextId) -> Result<TextId> {
        self.prepend(bytes.iter().copied().map(Unit::Byte), text)
    }

    pub fn prepend(
        &mut self,
        units: impl DoubleEndedIterator<Item = Unit>,
        text: TextId,
    ) -> Result<TextId> {
        self.notes.texts.prepend(units, text, self.context, self.budget)
    }
}
