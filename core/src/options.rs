//! The options of compiling, preparing and linking.

use crate::limits::Limits;
use crate::tags::{Reasoning, ToolStyle};
use crate::vocab::TokenId;

/// How much work is done at compile time rather than while decoding. Masks are the same in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Optimization {
    /// The first few steps are made ahead, and for some milliseconds at most, the slowest scans.
    #[default]
    Auto,
    /// Nothing is worked out ahead.
    FastBuild,
    /// Every pattern's scans and about 2,000 steps are made ahead, on all cores.
    Balanced,
    /// All the steps are made ahead too, as far as the limits allow.
    FastRuntime,
}

/// How much is worked out at link time about the tokens that cross the end of a child grammar.
/// Masks are the same in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BoundaryTrigger {
    /// Nothing.
    #[default]
    None,
    /// Which tokens can cross, and what is left of each.
    Tokens,
    /// Also which of those the parent can take, at each place where it uses the child.
    Exact,
}

/// The options of [`Grammar::compile`](crate::Grammar::compile) and
/// [`PreparedGrammar::link`](crate::PreparedGrammar::link).
#[derive(Clone, Debug, Default)]
pub struct CompileOptions {
    /// How much is worked out ahead.
    pub optimization: Optimization,
    /// IDs that end the sequence. They are allowed exactly when the state accepts, are never text or
    /// exact tokens, and need not be in the vocabulary. If `None`, the vocabulary's
    /// [end tokens](crate::Vocab::end_tokens), less any that the grammar names as an exact token,
    /// unless a structural tag names it only at its end.
    pub end_tokens: Option<Vec<TokenId>>,
    /// If `None`, the most that any prepared part asked for.
    pub boundary_trigger: Option<BoundaryTrigger>,
    /// The bounds on compiling, and on every state of the constraint.
    pub limits: Limits,
    /// Whether the model reasons freely before it answers in the grammar. If this is `None`, tools
    /// keep their own setting, and no other grammar has reasoning.
    pub reasoning: Option<Reasoning>,
    /// The most tokens in that reasoning. Its closing delimiter is then forced, and the answer follows.
    pub max_reasoning_tokens: Option<u64>,
    /// The family of the model, whose delimiters stand around that reasoning.
    pub style: ToolStyle,
}

/// The options of [`Grammar::prepare`](crate::Grammar::prepare).
#[derive(Clone, Debug, Default)]
pub struct PrepareOptions {
    /// What a later link does unless it is told otherwise.
    pub boundary_trigger: BoundaryTrigger,
    /// The bounds on preparing, and on saving the result.
    pub limits: Limits,
}
