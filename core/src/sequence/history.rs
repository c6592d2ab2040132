//! What a state keeps so that it can roll back: its commits, with a checkpoint now and then.
//!
//! A rollback goes to the last checkpoint before its target, and replays the few commits between.
//!
//! A checkpoint points into the tables of the sequence's engine. When the sequence moves to a fresh
//! engine, its checkpoints must neither keep the old one alive, which would defeat the cache's
//! budget, nor be lost, which would make a rollback replay the whole text. So they are *detached*:
//! each takes with it the few entries of the tables that it needs.

use std::iter;
use std::sync::Arc;

use smallvec::SmallVec;

use super::engines::Parse;
use super::{Context, Position};
use crate::error::Result;
use crate::parser::Detached;
use crate::vocab::TokenId;

/// A commit pays a sixteenth of a checkpoint, and a rollback replays fewer commits than this.
const CHUNK: usize = 16;
/// The last whole era is kept beside the current one, so at least this many commits can be undone.
const ERA: usize = 4096 * CHUNK;
/// A longer text costs more than a few tokens, so a checkpoint follows it and it is not replayed.
const LONGEST_REPLAYED: usize = 64;
/// Past this, the older detached checkpoints are thinned out. It leaves 8 KiB for each checkpoint of
/// two whole eras, which only a grammar with huge states needs.
const MOST_DETACHED_BYTES: usize = 64 << 20;

/// One commit.
#[derive(Clone)]
pub(crate) enum Commit {
    Token(TokenId),
    Bytes(Arc<Box<[u8]>>),
    /// One that passed a limit, and so only cleared the marker events.
    Void,
}

/// Persistent: a clone is two reference counts.
///
/// The newest checkpoints are attached, all to the sequence's own engine, and the others are not.
/// For that, each commit must come between [`History::record`] and [`History::follow`].
#[derive(Clone, Default)]
pub(crate) struct History {
    latest: Option<Arc<Chunk>>,
    previous_era: Option<Arc<Chunk>>,
}

/// A checkpoint, and the commits from there to the next.
#[derive(Clone)]
struct Chunk {
    checkpoint: Position<SavedParse>,
    inputs: SmallVec<[Commit; CHUNK]>,
    /// The chunks before this one in its era, and their commits.
    chunks_before: usize,
    commits_before: usize,
    earlier: Option<Arc<Chunk>>,
}

#[derive(Clone)]
enum SavedParse {
    Attached(Parse),
    Detached(Arc<Detached>),
    /// Given up to save memory. That never happens to the first of an era.
    Dropped,
}

/// The way to an earlier position.
struct Replay {
    checkpoint: Position<SavedParse>,
    inputs: Vec<Commit>,
}

impl History {
    /// The number of commits that can be undone.
    pub fn len(&self) -> usize {
        commits_up_to(&self.latest) + commits_up_to(&self.previous_era)
    }

    /// Adds the commit that is about to be made from `before`.
    #[inline]
    pub fn record(&mut self, before: &Position, input: Commit) {
        match self.latest.as_mut().filter(|chunk| chunk.has_room()) {
            Some(chunk) => Arc::make_mut(chunk).inputs.push(input),
            None => self.begin_chunk(before, input),
        }
    }

    /// Lets go of the engine that the commit left, if it moved to another.
    #[inline]
    pub fn follow(&mut self, after: &Position) {
        let newest = self.latest.as_deref().and_then(Chunk::attached);
        if newest.is_some_and(|parse| !Arc::ptr_eq(&parse.engine, &after.parse.engine)) {
            self.detach();
            self.thin_out(MOST_DETACHED_BYTES);
        }
    }

    pub fn void_last(&mut self) {
        if let Some(last) =
            self.latest.as_mut().and_then(|chunk| Arc::make_mut(chunk).inputs.last_mut())
        {
            *last = Commit::Void;
        }
    }

    /// The position and the history as they were `count` commits ago. `count` is from one to
    /// [`History::len`].
    pub fn undo(&self, count: usize, context: Context) -> Result<(Position, Self)> {
        let mut history = self.clone();
        let Replay { checkpoint, inputs } = history.rewind(count);
        let mut position = checkpoint.with_parse(match &checkpoint.parse {
            SavedParse::Attached(parse) => parse.clone(),
            SavedParse::Detached(parse) => context.engines.attach(parse)?,
            SavedParse::Dropped => unreachable!("a rewind goes past those"),
        });
        for input in inputs {
            history.record(&position, input.clone());
            match input {
                Commit::Token(token) if !position.take_token(token, context)? => {
                    position.refuse_token(token, context);
                }
                Commit::Bytes(bytes) if !position.take_bytes(&bytes, context)? => {
                    position.refuse("the text", &[], context);
                }
                Commit::Void => position.markers.clear_batch(),
                _ => {}
            }
            history.follow(&position);
        }
        Ok((position, history))
    }

    /// Goes back to the last checkpoint that is at least `count` commits ago.
    fn rewind(&mut self, mut count: usize) -> Replay {
        if count > commits_up_to(&self.latest) {
            count -= commits_up_to(&self.latest);
            self.latest = self.previous_era.take();
        }
        let (kept, mut inputs) = (commits_up_to(&self.latest) - count, Vec::new());
        loop {
            let chunk = self.latest.take().expect("an era keeps its first checkpoint");
            self.latest = chunk.earlier.clone();
            let Some(kept_here) = kept.checked_sub(chunk.commits_before) else { continue };
            inputs.extend(chunk.inputs.iter().take(kept_here).rev().cloned());
            if !chunk.is_dropped() {
                inputs.reverse();
                return Replay { checkpoint: chunk.checkpoint.clone(), inputs };
            }
        }
    }

    #[cold]
    fn begin_chunk(&mut self, before: &Position, input: Commit) {
        if commits_up_to(&self.latest) >= ERA {
            self.previous_era = self.latest.take();
        }
        self.latest = Some(Arc::new(Chunk {
            checkpoint: before.with_parse(SavedParse::Attached(before.parse.clone())),
            inputs: [input].into_iter().collect(),
            chunks_before: self.latest.as_ref().map_or(0, |chunk| chunk.chunks_before + 1),
            commits_before: commits_up_to(&self.latest),
            earlier: self.latest.take(),
        }));
    }

    /// Detaches the attached checkpoints, of which there is at least one.
    #[cold]
    fn detach(&mut self) {
        let attached: Vec<_> = self.chunks().map_while(Chunk::attached).collect();
        let parser = &attached[0].engine.parser;
        let detached = parser.detach(attached.iter().map(|parse| &parse.branches[..]));
        for (parse, saved) in iter::zip(detached, self.saved_parses_mut()) {
            *saved = SavedParse::Detached(Arc::new(parse));
        }
    }

    /// Keeps the newest checkpoints that fit in `most_bytes`, and of the others only the milestones.
    #[cold]
    fn thin_out(&mut self, most_bytes: usize) {
        let (mut bytes, mut surplus) = (0usize, Vec::new());
        for (age, chunk) in self.chunks().enumerate() {
            if let SavedParse::Detached(parse) = &chunk.checkpoint.parse {
                bytes = bytes.saturating_add(parse.bytes());
                surplus.extend((bytes > most_bytes && !chunk.is_milestone(age)).then_some(age));
            }
        }
        let mut saved_parses = self.saved_parses_mut().enumerate();
        for age in surplus {
            let (_, saved) = saved_parses.find(|(at, _)| *at == age).expect("it was just seen");
            *saved = SavedParse::Dropped;
        }
    }

    /// From the newest to the oldest.
    fn chunks(&self) -> impl Iterator<Item = &Chunk> {
        let eras = [self.latest.as_deref(), self.previous_era.as_deref()];
        eras.into_iter().flat_map(|last| iter::successors(last, |chunk| chunk.earlier.as_deref()))
    }

    /// In the same order. A chunk that a clone shares is copied when it is reached.
    fn saved_parses_mut(&mut self) -> impl Iterator<Item = &mut SavedParse> {
        [&mut self.latest, &mut self.previous_era].into_iter().flat_map(|last| {
            let mut next = last.as_mut();
            iter::from_fn(move || {
                let chunk = Arc::make_mut(next.take()?);
                next = chunk.earlier.as_mut();
                Some(&mut chunk.checkpoint.parse)
            })
        })
    }
}

/// The commits of an era whose last chunk is `last`.
fn commits_up_to(last: &Option<Arc<Chunk>>) -> usize {
    last.as_ref().map_or(0, |chunk| chunk.commits_before + chunk.inputs.len())
}

impl Chunk {
    #[inline]
    fn has_room(&self) -> bool {
        let is_long =
            |it: &Commit| matches!(it, Commit::Bytes(text) if text.len() > LONGEST_REPLAYED);
        self.inputs.len() < CHUNK && !self.inputs.last().is_some_and(is_long)
    }

    #[inline]
    fn attached(&self) -> Option<&Parse> {
        match &self.checkpoint.parse {
            SavedParse::Attached(parse) => Some(parse),
            _ => None,
        }
    }

    fn is_dropped(&self) -> bool {
        matches!(self.checkpoint.parse, SavedParse::Dropped)
    }

    /// Whether the checkpoint is to stay whatever its size, when `age` chunks have come after it.
    ///
    /// One whose number is a multiple of 2^n stays for 2^(n + 1) chunks. So an era has about a dozen,
    /// ever further apart, and a rollback of k commits finds one within 2k more.
    fn is_milestone(&self, age: usize) -> bool {
        self.chunks_before == 0 || age < 2 << self.chunks_before.trailing_zeros()
    }
}

impl Drop for Chunk {
    /// Frees the earlier chunks in a loop: they are too many for the native stack.
    fn drop(&mut self) {
        let mut earlier = self.earlier.take();
        while let Some(mut chunk) = earlier.and_then(Arc::into_inner) {
            earlier = chunk.earlier.take();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CompileOptions, Constraint, Grammar, Limits, Vocab};

    /// A sequence under a pattern that reaches a new state with nearly every byte.
    struct Sequence {
        constraint: Constraint,
        position: Position,
        history: History,
        random: fastrand::Rng,
        renewals: usize,
    }

    impl Sequence {
        fn new() -> Self {
            let limits = Limits { cache_bytes: 100_000, ..Limits::default() };
            let vocab = Vocab::new([(0, "a"), (1, "b")]).unwrap();
            let constraint = Grammar::from_regex("[ab]*a[ab]{30}")
                .compile(&vocab, &CompileOptions { limits, ..Default::default() })
                .unwrap();
            let (position, random) =
                (constraint.context().engines.start(), fastrand::Rng::with_seed(0));
            Self { constraint, position, history: History::default(), random, renewals: 0 }
        }

        fn commit(&mut self, count: usize) {
            for _ in 0..count {
                let (token, before) = (self.random.u32(..2), self.position.parse.engine.clone());
                self.history.record(&self.position, Commit::Token(token));
                assert_eq!(self.position.take_token(token, self.constraint.context()), Ok(true));
                self.history.follow(&self.position);
                self.renewals += usize::from(!Arc::ptr_eq(&before, &self.position.parse.engine));
            }
        }

        /// Returns the number of commits that were replayed.
        fn roll_back(&mut self, count: usize) -> usize {
            let replayed = self.history.clone().rewind(count).inputs.len();
            (self.position, self.history) =
                self.history.undo(count, self.constraint.context()).unwrap();
            replayed
        }
    }

    #[test]
    fn drafts_are_undone_cheaply_across_renewals() {
        let mut sequence = Sequence::new();
        for _ in 0..1000 {
            sequence.commit(4);
            assert!(sequence.roll_back(3) < CHUNK);
        }
        assert!(sequence.renewals > 10, "{}", sequence.renewals);
    }

    #[test]
    fn every_step_back_to_the_start_is_cheap() {
        let mut sequence = Sequence::new();
        sequence.commit(2000);
        assert!(sequence.renewals > 10, "{}", sequence.renewals);
        assert!(sequence.roll_back(1000) < CHUNK);
        for _ in 0..1000 {
            assert!(sequence.roll_back(1) < CHUNK);
        }
        assert_eq!((sequence.position.offset, sequence.history.len()), (0, 0));
    }

    #[test]
    fn an_engine_is_freed_by_the_commit_that_leaves_it() {
        let mut sequence = Sequence::new();
        for renewals in 0..3 {
            let engine = Arc::downgrade(&sequence.position.parse.engine);
            while sequence.renewals == renewals {
                sequence.commit(1);
            }
            assert_eq!(engine.strong_count(), 0);
        }
    }

    #[test]
    fn thinned_checkpoints_are_few_and_keep_a_rollback_in_proportion() {
        let mut sequence = Sequence::new();
        for _ in 0..20 {
            sequence.commit(200);
            sequence.history.thin_out(0);
        }
        let is_detached = |it: &&Chunk| it.attached().is_none() && !it.is_dropped();
        assert!(sequence.history.chunks().filter(is_detached).count() <= 10);
        for count in 1..=4000 {
            let replayed = sequence.history.clone().rewind(count).inputs.len();
            assert!(replayed < 2 * (count + CHUNK), "{replayed} for {count}");
        }
        sequence.roll_back(1234);
        assert_eq!(sequence.position.offset, 4000 - 1234);
    }

    #[test]
    fn a_long_text_is_not_replayed() {
        let mut sequence = Sequence::new();
        let text = [b'a'; LONGEST_REPLAYED + 1];
        sequence.history.record(&sequence.position, Commit::Bytes(Arc::new(text.into())));
        sequence.position.take_bytes(&text, sequence.constraint.context()).unwrap();
        sequence.history.follow(&sequence.position);
        sequence.commit(3);
        assert_eq!(sequence.roll_back(2), 1);
        assert_eq!(sequence.roll_back(1), 0);
        assert_eq!(sequence.position.offset, text.len() as u64);
    }
}
