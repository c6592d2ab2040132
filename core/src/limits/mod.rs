//! Bounds on the time and memory that a grammar may cost.
//!
//! Three things keep them. Containers report their work and memory to the thread's
//! [meter](crate::util::meter). A
//! [`Call`] sets how far the meter may rise. Loops spend from a [`Budget`], which reads the meter and
//! fails when it is too high.
//!
//! So a new loop needs a `spend` in each round, of any amount, and a new container whose size the
//! input decides is [`Metered`](crate::util::Metered).

mod budget;
mod call;
mod decoding;
mod interrupt;

pub(crate) use budget::Budget;
pub(crate) use call::Call;
pub(crate) use decoding::{metered_list, metered_lists};
pub use interrupt::interruptible;

use crate::error::{Error, ErrorKind, Result};
use crate::util::meter::Usage;
use budget::Purpose;
use call::WorkLimit;

/// Reading recurses once for each level of a source, and of bound grammars. This many of the two
/// fit a stack of 512 KiB.
const USUAL_NESTING: usize = 256;
const USUAL_BINDING: usize = 16;
const DEEPEST_NESTING: usize = 16_384;
/// Enough for a build without optimisation. Only the part that is used takes memory.
const STACK_PER_LEVEL: usize = 16 << 10;

const DEFAULT_WORK: u64 = 20_000_000;
/// The eighths of [`Limits::call_bytes`] that the meter may reach. The rest is for what it does not
/// see: the scratch space of linear passes, and the allocator's gaps.
const METERED_EIGHTHS: usize = 5;

/// Bounds on the time and memory that a grammar may cost.
///
/// Passing a limit is an error of kind [`ErrorKind::Limit`], never a wrong mask. Work is
/// counted in steps of roughly 10 to 100 nanoseconds, so the outcome does not depend on the load of
/// the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The longest source, in bytes.
    pub source_bytes: usize,
    /// The deepest nesting in a source. More than 16,384 counts as that.
    pub nesting: usize,
    /// The most memory that the grammar may take once it is read, with all its children.
    pub grammar_bytes: usize,
    /// The most work that one compile may do, with all its sources.
    pub compile_work: u64,
    /// The most work that one mask or one commit may do.
    pub step_work: u64,
    /// The size at which a constraint drops its lazily built tables and starts them afresh.
    pub cache_bytes: usize,
    /// The most memory that one call may take: a compile, a mask or a commit.
    pub call_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_bytes: 16 << 20,
            nesting: USUAL_NESTING,
            grammar_bytes: 256 << 20,
            compile_work: DEFAULT_WORK,
            step_work: DEFAULT_WORK,
            cache_bytes: 64 << 20,
            call_bytes: 512 << 20,
        }
    }
}

impl Limits {
    /// The source without its byte-order mark, if it is not too long.
    pub(crate) fn admit_source<'a>(&self, source: &'a str) -> Result<&'a str> {
        self.admit_length(source.len())?;
        Ok(source.strip_prefix('\u{FEFF}').unwrap_or(source))
    }

    pub(crate) fn admit_length(&self, length: usize) -> Result<()> {
        if length > self.source_bytes {
            let limit = self.source_bytes;
            let cause = format!("the source has {length} bytes, and the limit is {limit}");
            return Err(passed("source_bytes", &cause));
        }
        Ok(())
    }

    pub(crate) fn admit_depth(&self, depth: usize) -> Result<()> {
        if depth > self.deepest() { Err(self.too_deep()) } else { Ok(()) }
    }

    pub(crate) fn deepest(&self) -> usize {
        self.nesting.min(DEEPEST_NESTING)
    }

    #[cold]
    pub(crate) fn too_deep(&self) -> Error {
        let cause =
            format!("this is nested more deeply than the nesting limit of {}", self.deepest());
        match self.nesting < DEEPEST_NESTING {
            true => passed("nesting", &cause),
            false => {
                Error::new(ErrorKind::Limit, format!("{cause}, which is the highest there is"))
            }
        }
    }

    pub(crate) fn admit_grammar(&self, bytes: usize) -> Result<()> {
        if bytes > self.grammar_bytes {
            let limit = self.grammar_bytes;
            let cause = format!("the grammar takes {bytes} bytes, and the limit is {limit}");
            return Err(passed("grammar_bytes", &cause));
        }
        Ok(())
    }

    /// A mask has a flag for each ID up to the largest, so one past the vocabulary takes memory.
    pub(crate) fn admit_token(&self, id: u32, vocab_extent: u64) -> Result<()> {
        let bytes = u64::from(id).saturating_sub(vocab_extent);
        if bytes > self.grammar_bytes as u64 {
            let cause = format!("token {id} would make each mask up to {bytes} bytes longer");
            return Err(passed("grammar_bytes", &cause));
        }
        Ok(())
    }

    /// Reads sources on a stack that has room for the nesting allowed, under this many levels of
    /// bound grammars. The caller's may be small.
    pub(crate) fn with_stack<T: Send>(
        &self,
        bound: usize,
        read: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        if self.nesting <= USUAL_NESTING && bound <= USUAL_BINDING {
            return read();
        }
        let levels = self.deepest().max(USUAL_NESTING) + bound;
        interrupt::on_new_thread(levels * STACK_PER_LEVEL, read).unwrap_or_else(|cause| {
            let message = format!("there is no stack for a nesting of {}: {cause}", self.deepest());
            Err(Error::new(ErrorKind::Limit, message))
        })
    }

    /// Limits that allow whatever either does.
    pub(crate) fn loosest(&self, other: &Self) -> Self {
        Self {
            source_bytes: self.source_bytes.max(other.source_bytes),
            nesting: self.nesting.max(other.nesting),
            grammar_bytes: self.grammar_bytes.max(other.grammar_bytes),
            compile_work: self.compile_work.max(other.compile_work),
            step_work: self.step_work.max(other.step_work),
            cache_bytes: self.cache_bytes.max(other.cache_bytes),
            call_bytes: self.call_bytes.max(other.call_bytes),
        }
    }

    /// Makes all that follows one compile, with one budget.
    pub(crate) fn begin_compile(&self) -> Call {
        Call::begin(self.allowing(self.compile_work), WorkLimit::Compile)
    }

    /// Makes the steps that follow one call. A limit that is lowered holds for each, but not for all.
    #[inline]
    pub(crate) fn begin_steps(&self) -> Call {
        Call::begin(self.allowing(self.step_work.max(DEFAULT_WORK)), WorkLimit::Step)
    }

    /// For any part of the compile under way.
    pub(crate) fn compile_budget(&self) -> Budget {
        Budget::new(self.allowing(self.compile_work), Purpose::Compile)
    }

    /// For work done ahead, which is to stop after `most`, or with the compile's budget. It also stops
    /// at `cache_bytes`, since larger tables would be dropped unused.
    pub(crate) fn prefill_budget(&self, most: u64) -> Budget {
        let useful = Usage::new(most, self.cache_bytes);
        Budget::new(self.allowing(self.compile_work).min(useful), Purpose::Prefill)
    }

    /// For a part of a compile that has another way if it takes over `most`.
    pub(crate) fn trial_budget(&self, most: u64) -> Budget {
        Budget::new(self.allowing(self.compile_work.min(most)), Purpose::Compile)
    }

    /// For the part of compiling that is done again when a constraint starts new tables.
    pub(crate) fn restart_budget(&self) -> Budget {
        Budget::new(self.allowing(self.compile_work), Purpose::Restart)
    }

    #[inline]
    pub(crate) fn step_budget(&self) -> Budget {
        Budget::new(self.allowing(self.step_work), Purpose::Step)
    }

    /// For an attempt that is to give up after some tens of microseconds.
    #[inline]
    pub(crate) fn brief_budget(&self) -> Budget {
        Budget::new(self.allowing(self.step_work.min(2000)), Purpose::Brief)
    }

    #[inline]
    fn allowing(&self, work: u64) -> Usage {
        Usage::new(work, self.call_bytes / 8 * METERED_EIGHTHS)
    }
}

fn passed(limit: &str, cause: &str) -> Error {
    Error::new(ErrorKind::Limit, format!("{cause}; raise {limit} in the limits option"))
}
