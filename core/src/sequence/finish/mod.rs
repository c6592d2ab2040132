//! Finishing: a short way to complete the text, and the veto on tokens that would leave none in time.
//!
//! An *ending* is the shortest text that finishes one branch, by the grammar alone. It is a *plan* once
//! it is known to break no guard and repeat no value, and has been spelled in tokens. A token is allowed
//! if the text after it has a plan that fits what is left of the budget. So is the first token of the plan
//! in hand, and so a mask is never empty. Masks and commits read the one veto that is made for each step.
//!
//! Few tokens are asked about one by one. Each of these settles most of those that the last left open:
//!
//! 1. Far from the budget's end, no token can lead to an ending that is too long ([`measures`]).
//! 2. The tokens of a mask fall into a few groups, each with a bound on its endings ([`bounds`]).
//! 3. Those of a large group fall into a few more, by the lexer state that they land in ([`bulk`], [`landings`]).
//! 4. Each token that remains is read, and planned from ([`veto`]).
//!
//! Where no token holds some byte, the same veto with no budget takes out what would need that byte.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`allowance`] | What one sequence has left, and the calls that the rest of the layer makes |
//! | [`planner`] | What all the others work with, and what it remembers from step to step |
//! | [`texts`] | Texts that share their ends, each with the fewest tokens that spell it |
//! | [`terms`], [`endings`] | The shortest text for a pattern, and for a branch |
//! | [`search`], [`run_out`] | From an ending to a plan |

mod allowance;
mod bits;
mod bounds;
mod bulk;
mod endings;
mod landings;
mod measures;
mod planner;
mod run_out;
mod search;
mod terms;
mod texts;
mod veto;

pub(crate) use allowance::Allowance;
pub(crate) use measures::Finishing;
