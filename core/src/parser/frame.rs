//! Frames: the states of the parser's automaton.
//!
//! A frame holds the places, in any rules, of matches that began at one point of the text. It starts
//! as a *prediction*: the starts of its *goals*, which are the rules that the frame below called, and of every rule that those can begin
//! with. Shifting a symbol gives the next frame. When that finishes a rule, the prediction's
//! places that awaited the rule join the same frame, so left recursion costs no stack.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::Parser;
use crate::error::Result;
use crate::grammar::{EdgeLabel, Lexing, LiteralId, Loop, Pattern, Role, RuleId, StateId};
use crate::grammar::{RuleSymbol, TokensId};
use crate::lexer::LexState;
use crate::limits::Budget;
use crate::regex::UNBOUNDED;
use crate::util::{ByteSet, Seen, id, sort_distinct};

/// The work of making a frame, and of sorting and listing each symbol that it reads.
const WORK_PER_FRAME: usize = 8;
const WORK_PER_MOVE: usize = 4;

id! {
    /// A frame of a [`Parser`].
    pub(crate) struct FrameId;
}

/// A place in a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct RulePlace {
    pub state: StateId,
    /// The repetitions made in a loop, or the progress through a shuffle. Elsewhere zero.
    pub register: u64,
}

impl From<StateId> for RulePlace {
    fn from(state: StateId) -> Self {
        Self { state, register: 0 }
    }
}

type Rules = SmallVec<[RuleId; 2]>;
type Places = SmallVec<[RulePlace; 1]>;
type PendingPlaces = SmallVec<[RulePlace; 8]>;
type Moves = SmallVec<[(RuleSymbol, RulePlace); 8]>;

/// What makes a frame distinct. The lists are sorted.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FrameKey {
    Prediction {
        goals: Rules,
    },
    /// `prediction` is where these matches began; the root has none.
    Advanced {
        prediction: Option<FrameId>,
        places: Places,
        finished: Rules,
    },
}

pub(crate) struct Frame {
    /// The goals whose match ends here.
    pub finished: Rules,
    /// In the order of their bytes, which are distinct.
    pub literals: Box<[Shift<LiteralId>]>,
    /// The first bytes of those.
    pub literal_starts: ByteSet,
    pub patterns: Box<[Shift<PatternStart>]>,
    pub tokens: Box<[Shift<TokensId>]>,
    /// Those that stand right here, each with what must not come next if it is to count.
    pub markers: Box<[(u32, LexState)]>,
    /// In the order of their rules.
    calls: Box<[Shift<RuleId>]>,
    is_prediction: bool,
    /// Whether any place has something in its register.
    counts: bool,
    callee: OnceLock<FrameId>,
    stand_in: OnceLock<FrameId>,
}

/// A pattern, as a frame begins to read it.
#[derive(Clone, Copy)]
pub(crate) struct PatternStart {
    pub state: LexState,
    pub lexing: Lexing,
    pub role: Role,
}

/// What a frame does on one symbol.
pub(crate) struct Shift<T> {
    pub on: T,
    targets: Places,
    next: OnceLock<FrameId>,
}

impl Frame {
    /// The rules to be matched by a frame pushed on this one. A prediction matches its own.
    #[inline]
    pub fn calls(&self) -> &[Shift<RuleId>] {
        if self.is_prediction { &[] } else { &self.calls }
    }

    pub fn call(&self, rule: RuleId) -> Option<&Shift<RuleId>> {
        self.calls.binary_search_by_key(&rule, |call| call.on).ok().map(|found| &self.calls[found])
    }

    pub fn can_only_finish(&self) -> bool {
        let reads_text = !self.literals.is_empty() || !self.patterns.is_empty();
        !reads_text && self.calls.is_empty() && self.tokens.is_empty() && self.markers.is_empty()
    }
}

impl Parser {
    /// The frame before the first byte.
    pub fn root_frame(&self, budget: &mut Budget) -> Result<FrameId> {
        self.advanced(None, &[self.cfg.start(self.cfg.root()).into()], budget)
    }

    /// The frame that follows `from` by one of its shifts.
    #[inline]
    pub fn shift<T>(
        &self,
        from: FrameId,
        shift: &Shift<T>,
        budget: &mut Budget,
    ) -> Result<FrameId> {
        cached(&shift.next, || {
            let prediction = match self.frames.key(from) {
                FrameKey::Prediction { .. } => Some(from),
                FrameKey::Advanced { prediction, .. } => *prediction,
            };
            self.advanced(prediction, &shift.targets, budget)
        })
    }

    /// Whether `shift` reads a part of a shuffle.
    pub fn is_in_shuffle<T>(&self, shift: &Shift<T>) -> bool {
        shift.targets.iter().any(|target| {
            target.register != 0
                && matches!(self.cfg.edges(target.state)[0].label, EdgeLabel::Shuffle(_))
        })
    }

    /// The prediction that `frame` pushes to match its [calls](Frame::calls), if it has any.
    #[inline]
    pub fn callee(&self, frame: &Frame, budget: &mut Budget) -> Result<Option<FrameId>> {
        if frame.calls().is_empty() {
            return Ok(None);
        }
        let goals = || frame.calls.iter().map(|call| call.on).collect();
        cached(&frame.callee, || self.intern(FrameKey::Prediction { goals: goals() }, budget))
            .map(Some)
    }

    /// A frame with the same shifts that no text within the horizon can tell from `id`. The frames
    /// of a long counted repetition share one, and with it their masks.
    #[inline]
    pub fn stand_in(&self, id: FrameId, budget: &mut Budget) -> Result<FrameId> {
        let frame = self.frame(id);
        if !frame.counts {
            return Ok(id);
        }
        cached(&frame.stand_in, || {
            let mut key = self.frames.key(id).clone();
            if let FrameKey::Advanced { places, .. } = &mut key {
                places.iter_mut().for_each(|place| self.clamp(place));
                sort_distinct!(places);
            }
            self.intern(key, budget)
        })
    }

    fn clamp(&self, place: &mut RulePlace) {
        let EdgeLabel::Loop(id) = self.cfg.edges(place.state)[0].label else { return };
        let count = self.cfg.counted(id).count;
        if count.min.saturating_sub(place.register) > self.lexer.horizon {
            place.register = 0;
        } else if count.max - place.register > self.lexer.horizon {
            place.register = place.register.min(count.min);
        }
    }

    #[cold]
    fn advanced(
        &self,
        prediction: Option<FrameId>,
        kernel: &[RulePlace],
        budget: &mut Budget,
    ) -> Result<FrameId> {
        let mut finished = Rules::new();
        let places = self.close(kernel.into(), budget, |state, _, pending| {
            let Some(rule) = self.cfg.ends(state) else { return };
            let Some(prediction) = prediction else { return finished.push(rule) };
            if matches!(self.frames.key(prediction), FrameKey::Prediction { goals } if goals.binary_search(&rule).is_ok())
            {
                finished.push(rule);
            }
            if let Some(call) = self.frame(prediction).call(rule) {
                pending.extend_from_slice(&call.targets);
            }
        })?;
        sort_distinct!(finished);
        self.intern(FrameKey::Advanced { prediction, places, finished }, budget)
    }

    /// The places of a prediction. It finishes nothing: callers skip a rule that can be empty.
    fn predict(&self, goals: &[RuleId], budget: &mut Budget) -> Result<Places> {
        let starts = goals.iter().map(|&goal| self.cfg.start(goal).into()).collect();
        self.close(starts, budget, |_, moves, pending| {
            for &(symbol, _) in moves {
                if let RuleSymbol::Rule(rule) = symbol {
                    pending.push(self.cfg.start(rule).into());
                }
            }
        })
    }

    /// All that is reached from `pending` without reading, less the places that cannot read.
    /// `visit` sees each state reached with its moves, and may add more places.
    fn close(
        &self,
        mut pending: PendingPlaces,
        budget: &mut Budget,
        mut visit: impl FnMut(StateId, &Moves, &mut PendingPlaces),
    ) -> Result<Places> {
        let mut seen = Seen::new();
        let (mut reading, mut moves) = (Places::new(), Moves::new());
        while let Some(place) = pending.pop() {
            if seen.insert(place) {
                self.expand(
                    place,
                    &mut moves,
                    |skipped_to| pending.push(skipped_to.into()),
                    budget,
                )?;
                reading.extend((!moves.is_empty()).then_some(place));
                visit(place.state, &moves, &mut pending);
                moves.clear();
            }
        }
        reading.sort_unstable();
        Ok(reading)
    }

    /// Adds to `moves` each symbol that `from` can read, with the place after it, and calls
    /// `skip` with each state that it reaches without reading.
    fn expand(
        &self,
        from: RulePlace,
        moves: &mut Moves,
        mut skip: impl FnMut(StateId),
        budget: &mut Budget,
    ) -> Result<()> {
        let edges = self.cfg.edges(from.state);
        budget.spend(1 + edges.len())?;
        for edge in edges {
            let can_skip = match edge.label {
                EdgeLabel::Empty => true,
                EdgeLabel::Symbol(symbol) => {
                    moves.push((symbol, edge.target.into()));
                    self.cfg.is_nullable(symbol)
                }
                EdgeLabel::Loop(id) => {
                    let Loop { item, count } = self.cfg.counted(id);
                    // With no maximum, all counts from the minimum on are alike.
                    let most = if count.max == UNBOUNDED { count.min } else { count.max };
                    let next = RulePlace { register: (from.register + 1).min(most), ..from };
                    moves.extend((from.register < count.max).then_some((item, next)));
                    from.register >= count.min
                }
                EdgeLabel::Shuffle(id) => {
                    let read =
                        |symbol, register| moves.push((symbol, RulePlace { register, ..from }));
                    self.shuffles.expand(
                        &self.cfg,
                        self.cfg.shuffle(id),
                        from.register,
                        budget,
                        read,
                    )?
                }
            };
            if can_skip {
                skip(edge.target);
            }
        }
        Ok(())
    }

    pub(super) fn intern(&self, key: FrameKey, budget: &mut Budget) -> Result<FrameId> {
        if let Some((id, _)) = self.frames.find(&key) {
            return Ok(id);
        }
        let (places, finished) = match &key {
            FrameKey::Prediction { goals } => (&self.predict(goals, budget)?, Rules::new()),
            FrameKey::Advanced { places, finished, .. } => (places, finished.clone()),
        };
        let mut moves = Moves::new();
        for &place in places {
            self.expand(place, &mut moves, |_| {}, budget)?;
        }
        budget.spend(WORK_PER_FRAME + WORK_PER_MOVE * moves.len())?;
        budget.ensure_room(
            moves.len() * (size_of::<(RuleSymbol, RulePlace)>() + size_of::<Shift<PatternStart>>()),
        )?;
        moves.sort_unstable_by(|a, b| self.cfg.compare(a.0, b.0));

        let (mut literals, mut patterns, mut calls) = (Vec::new(), Vec::new(), Vec::new());
        let (mut tokens, mut markers) = (Vec::new(), Vec::new());
        for group in moves.chunk_by(|a, b| self.cfg.compare(a.0, b.0).is_eq()) {
            match group[0].0 {
                RuleSymbol::Literal(literal) => literals.push(Shift::new(literal, group)),
                RuleSymbol::Rule(rule) => calls.push(Shift::new(rule, group)),
                RuleSymbol::Tokens(set) => tokens.push(Shift::new(set, group)),
                RuleSymbol::Marker(id) => {
                    let guards = group.iter().map(|(_, after)| self.cfg.marker_guard(after.state));
                    for guard in guards {
                        let guard = guard.map(|it| self.lexer.state_of(it, budget)).transpose()?;
                        markers.push((id, guard.unwrap_or(LexState::DEAD)));
                    }
                    markers.dedup();
                }
                RuleSymbol::Pattern(id) => {
                    let &Pattern { ref language, lexing, role, .. } = self.cfg.pattern(id);
                    let state = self.lexer.state_of(language, budget)?;
                    patterns.push(Shift::new(PatternStart { state, lexing, role }, group));
                }
            }
        }
        let frame = Frame {
            finished,
            literal_starts: literals.iter().map(|it| self.cfg.literal(it.on)[0]).collect(),
            literals: literals.into(),
            patterns: patterns.into(),
            tokens: tokens.into(),
            markers: markers.into(),
            calls: calls.into(),
            is_prediction: matches!(key, FrameKey::Prediction { .. }),
            counts: places.iter().any(|place| place.register > 0),
            callee: OnceLock::new(),
            stand_in: OnceLock::new(),
        };
        let bytes = size_of_val(&places[..]) + moves.len() * size_of::<Shift<RuleId>>();
        Ok(self.frames.insert(key, frame, bytes).0)
    }
}

impl<T> Shift<T> {
    pub(super) fn targets(&self) -> &[RulePlace] {
        &self.targets
    }

    fn new(on: T, moves: &[(RuleSymbol, RulePlace)]) -> Self {
        Self {
            on,
            targets: moves.iter().map(|&(_, target)| target).collect(),
            next: OnceLock::new(),
        }
    }
}

/// Like `OnceLock::get_or_init`, but `find` may fail, and no thread waits for another's.
#[inline]
fn cached(cell: &OnceLock<FrameId>, find: impl FnOnce() -> Result<FrameId>) -> Result<FrameId> {
    match cell.get() {
        Some(&known) => Ok(known),
        None => find().map(|found| *cell.get_or_init(|| found)),
    }
}
