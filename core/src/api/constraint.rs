//! A grammar compiled against a vocabulary.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{ConstraintState, Grammar};
use crate::artifact;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::grammar::Cfg;
use crate::limits::Limits;
use crate::linked::Linked;
use crate::options::{BoundaryTrigger, CompileOptions, Optimization};
use crate::sequence::{Context, Engines};
use crate::util::TokenRanges;
use crate::vocab::{self, TokenId, Vocab};

/// The most work that [`Optimization::Auto`] does ahead: a few milliseconds, and a fraction of one.
const AUTO_SCAN_WORK: u64 = 50_000;
const AUTO_OPENING_WORK: u64 = 5_000;
/// Most outputs are JSON objects. The mask before the first key needs a frame and a scan for every key,
/// and would be the slowest step of half of all schemas.
const USUAL_OPENING: &[u8] = b"{\"";

/// A grammar compiled against a vocabulary. Cloning is cheap.
///
/// Keep one for all the requests that use the grammar, on any number of threads: its tables grow
/// as it is used, and later sequences find their masks ready.
#[derive(Clone)]
pub struct Constraint {
    shared: Arc<Shared>,
    /// Apart, so that constraints that differ only in these share their tables.
    end_tokens: Arc<TokenRanges>,
}

struct Shared {
    linked: Linked,
    /// The grammar that the parser reads, if removing dead ends made it another.
    settled: Option<Arc<Cfg>>,
    options: CompileOptions,
    /// That of the vocabulary and the exact tokens.
    extent: u64,
    engines: Engines,
    grammar_bytes: OnceLock<usize>,
}

impl Constraint {
    /// `linked` was made of `grammar`.
    pub(super) fn new(
        grammar: &Grammar,
        linked: Linked,
        vocab: &Vocab,
        options: &CompileOptions,
    ) -> Result<Self> {
        let settled = linked.settle(grammar, &options.limits)?;
        let constraint = Self::unfilled(linked, settled, vocab, options)?;
        constraint.ensure_writable()?;
        constraint.prefill();
        Ok(constraint)
    }

    fn ensure_writable(&self) -> Result<()> {
        let (engines, budget) = (&self.shared.engines, &mut self.limits().compile_budget());
        if !engines.finishing.has_gaps || engines.start().can_be_written(self.context(), budget)? {
            return Ok(());
        }
        let message = "every text that matches has a byte which no token of the vocabulary holds";
        Err(Error::new(ErrorKind::Unsatisfiable, message))
    }

    fn unfilled(
        linked: Linked,
        settled: Option<Arc<Cfg>>,
        vocab: &Vocab,
        options: &CompileOptions,
    ) -> Result<Self> {
        let cfg = settled.as_ref().unwrap_or(&linked.cfg);
        let end_tokens = match &options.end_tokens {
            Some(given) => end_token_set(given)?,
            None => {
                let finishes = |id| cfg.may_be_finished_by(id) && cfg.has_only_at_end(id);
                end_token_set(&vocab.default_end_tokens(cfg.token_sets(), finishes))?
            }
        };
        let extents = cfg.token_sets().iter().map(TokenRanges::extent);
        let extent = extents.fold(vocab.extent(), u64::max);

        let shared = Arc::new(Shared {
            engines: Engines::new(cfg, vocab, options.limits)?,
            linked,
            settled,
            options: options.clone(),
            extent,
            grammar_bytes: OnceLock::new(),
        });
        Ok(Self { shared, end_tokens })
    }

    /// Running out of budget only ends the prefilling: the rest is made when it is needed.
    fn prefill(&self) {
        let (engine, limits) = (self.shared.engines.current(), self.limits());
        let (most_bytes, budget) = (limits.cache_bytes / 2, &mut limits.prefill_budget(u64::MAX));
        let _ = match self.shared.options.boundary_trigger.unwrap_or_default() {
            BoundaryTrigger::None => Ok(()),
            BoundaryTrigger::Tokens => engine.prefill_boundary_scans(budget),
            BoundaryTrigger::Exact => engine.prefill_boundary_steps(most_bytes, budget),
        };
        let _ = match self.shared.options.optimization {
            Optimization::FastBuild => Ok(()),
            Optimization::Auto => {
                let _ = engine.prefill_wide_scans(&mut limits.prefill_budget(AUTO_SCAN_WORK));
                engine.prefill_mask_after(
                    USUAL_OPENING,
                    &mut limits.prefill_budget(AUTO_OPENING_WORK),
                )
            }
            Optimization::Balanced => engine.prefill_steps(1, most_bytes, budget),
            Optimization::FastRuntime => engine.prefill_steps(usize::MAX, most_bytes, budget),
        };
    }

    /// The state of a new sequence, before its first token.
    pub fn start(&self) -> ConstraintState {
        ConstraintState::new(self.clone(), self.shared.engines.start())
    }

    /// Like [`start`](Self::start), for a sequence of at most `max_tokens` tokens, the end token counted.
    /// Its masks hold only tokens after which it can still end in time.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidArgument`] if no output was found that fits; the message says how many tokens
    /// would do. [`ErrorKind::Unsatisfiable`] if none was found at all. Or if the work limit is passed.
    pub fn start_within(&self, max_tokens: u64) -> Result<ConstraintState> {
        let mut position = self.shared.engines.start();
        position.set_budget(max_tokens, self.context())?;
        Ok(ConstraintState::new(self.clone(), position))
    }

    /// The same constraint with other end tokens. Nothing is compiled, and the tables are shared.
    ///
    /// # Errors
    ///
    /// If an ID is repeated.
    pub fn with_end_tokens(&self, end_tokens: &[TokenId]) -> Result<Self> {
        Ok(Self { shared: Arc::clone(&self.shared), end_tokens: end_token_set(end_tokens)? })
    }

    /// What a caller should know about the grammar, such as each assertion that was left out.
    pub fn warnings(&self) -> &[Warning] {
        &self.shared.linked.warnings
    }

    /// The vocabulary that the constraint was compiled against.
    pub fn vocab(&self) -> &Vocab {
        &self.shared.engines.vocab
    }

    /// The IDs that end the sequence, in ascending order.
    pub fn end_tokens(&self) -> Vec<TokenId> {
        self.end_tokens.ids().collect()
    }

    /// One more than the largest ID among the vocabulary, the exact tokens and the end tokens: the
    /// number of bits that a mask needs.
    pub fn extent(&self) -> u64 {
        self.shared.extent.max(self.end_tokens.extent())
    }

    /// The number of 32-bit words that a mask needs.
    pub fn mask_len(&self) -> usize {
        self.extent().div_ceil(32) as usize
    }

    /// The IDs of the markers that some text can reach, in ascending order.
    pub fn marker_ids(&self) -> Vec<u32> {
        self.shared.settled.as_ref().unwrap_or(&self.shared.linked.cfg).marker_ids()
    }

    /// An estimate of the memory in the constraint's own tables, which grow as it is used.
    pub fn cache_bytes(&self) -> usize {
        self.shared.engines.current().bytes()
    }

    /// An estimate of all the memory that dropping the constraint and its states would free: the
    /// grammar and the tables. The vocabulary is shared, and is not counted.
    pub fn memory_bytes(&self) -> usize {
        let Shared { linked, settled, grammar_bytes, engines, .. } = &*self.shared;
        let tables = self.cache_bytes() + engines.scrapped_bytes();
        grammar_bytes.get_or_init(|| linked.bytes_with(settled.as_deref())) + tables
    }

    /// The same language without the end tokens, to be bound as a child. Nothing is read again. It
    /// compiles only against this vocabulary.
    pub fn to_grammar(&self) -> Grammar {
        Grammar::from_linked(self.shared.linked.clone(), self.vocab())
    }

    /// An artifact that [`Constraint::load`] opens, in this release or any later one. With
    /// `external_vocab` it holds only a digest of the vocabulary.
    pub fn save(&self, external_vocab: bool) -> Vec<u8> {
        let Shared { linked, settled, engines, options, .. } = &*self.shared;
        let is_lazy = matches!(options.optimization, Optimization::Auto | Optimization::FastBuild)
            && options.boundary_trigger.unwrap_or_default() == BoundaryTrigger::None;
        let tables = if is_lazy { Vec::new() } else { engines.current().save_tables() };
        let contents = artifact::Contents {
            linked: linked.clone(),
            settled: settled.clone(),
            vocab: self.vocab().clone(),
            options: CompileOptions { end_tokens: Some(self.end_tokens()), ..options.clone() },
        };
        artifact::save(artifact::Kind::Constraint, &contents, external_vocab, &tables)
    }

    /// Opens an artifact made by [`Constraint::save`]. Passing `vocab` even where it is embedded is
    /// quicker, and shares its cache.
    ///
    /// # Errors
    ///
    /// If the bytes are damaged or of another kind, or `vocab` is needed and missing, or is not the
    /// one that the constraint was compiled against.
    pub fn load(bytes: &[u8], vocab: Option<&Vocab>) -> Result<Self> {
        Self::load_within(bytes, vocab, None)
    }

    /// Like [`load`](Self::load). Any `limits` take the place of those in the artifact, for loading
    /// and for every state.
    ///
    /// # Errors
    ///
    /// Those of [`load`](Self::load), or if a limit is passed.
    pub fn load_within(
        bytes: &[u8],
        vocab: Option<&Vocab>,
        limits: Option<Limits>,
    ) -> Result<Self> {
        let _whole = limits.map(|limits| limits.begin_compile());
        let (contents, tables) = artifact::load(artifact::Kind::Constraint, bytes, vocab, limits)?;
        // The limits that were saved are known only now, and admitted the grammar then.
        let _rest = contents.options.limits.begin_compile();
        let constraint =
            Self::unfilled(contents.linked, contents.settled, &contents.vocab, &contents.options)?;
        let budget = &mut constraint.limits().compile_budget();
        if !constraint.shared.engines.current().load_tables(tables, budget)? {
            constraint.prefill();
        }
        Ok(constraint)
    }

    pub(super) fn linked(&self) -> &Linked {
        &self.shared.linked
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.shared.options.limits
    }

    #[inline]
    pub(crate) fn context(&self) -> Context<'_> {
        Context { engines: &self.shared.engines, end_tokens: &self.end_tokens }
    }
}

fn end_token_set(ids: &[TokenId]) -> Result<Arc<TokenRanges>> {
    let set = vocab::distinct(ids.iter().copied(), ErrorKind::InvalidArgument);
    set.map(Arc::new).map_err(|error| error.within("the end tokens"))
}

impl fmt::Debug for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Constraint").field("mask_len", &self.mask_len()).finish_non_exhaustive()
    }
}
