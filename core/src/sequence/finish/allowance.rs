//! What one sequence has left to finish with.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::planner::{Medium, Notes, PlanPurpose, Planner};
use super::terms::LONGEST_WRITTEN;
use super::texts::TextId;
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Length;
use crate::limits::Budget;
use crate::sequence::{Context, Position};
use crate::vocab::{TokenId, TokenSet};

/// With no budget, an ending is written out only to check its guards.
const LONGEST_CHECKED: u64 = 4096;
/// More than any plan takes, and less than a bound that is not known.
const MOST_PLANNED: u64 = 1 << 40;

/// A sequence has one if it has a budget, or if its vocabulary has gaps that matter.
#[derive(Clone)]
pub(crate) struct Allowance {
    /// `None` if there is no budget.
    pub tokens: Option<TokenBudget>,
    purpose: PlanPurpose,
    /// What is left of a plan that the last token began. A new one from here might be longer.
    plan: Option<Plan>,
    /// The offset at which the ledger was last empty.
    ledger_began: u64,
    /// For the next token.
    veto: OnceLock<Option<Arc<Veto>>>,
    /// Shared with the sequence's clones.
    notes: Arc<Mutex<Option<Box<Notes>>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct TokenBudget {
    pub total: u64,
    pub left: u64,
    /// Whether the budget has taken any token out of a mask, before some commit.
    pub has_narrowed: bool,
    /// Whether it has done so with no token to spare.
    pub has_cut_short: bool,
}

/// Tokens that finish the text.
#[derive(Clone)]
struct Plan {
    tokens: Arc<[TokenId]>,
    /// How many of them have been committed.
    taken: usize,
    /// The number of the others, with the end token.
    cost: u64,
}

struct Veto {
    tokens: TokenSet,
    /// Whether a larger budget would have kept any of them.
    narrows: bool,
    /// There is one if there is a budget.
    plan: Option<Plan>,
}

impl TokenBudget {
    fn of(total: u64) -> Self {
        Self { total, left: total, has_narrowed: false, has_cut_short: false }
    }
}

impl Plan {
    fn of(text: TextId, planner: &Planner) -> Self {
        let tokens = planner.notes.texts.tokens(text).collect();
        Self { tokens, taken: 0, cost: planner.cost(text).into() }
    }

    fn rest(&self) -> &[TokenId] {
        &self.tokens[self.taken..]
    }

    /// What is left after `token`, if that comes next.
    fn after(&self, token: TokenId) -> Option<Self> {
        let after = || Self { taken: self.taken + 1, cost: self.cost - 1, ..self.clone() };
        (self.rest().first() == Some(&token)).then(after)
    }
}

impl Allowance {
    fn new(tokens: Option<TokenBudget>, purpose: PlanPurpose) -> Arc<Self> {
        let (veto, notes) = (OnceLock::new(), Arc::default());
        Arc::new(Self { tokens, purpose, plan: None, ledger_began: 0, veto, notes })
    }

    /// For a sequence with no budget, under a grammar that may need bytes which no token holds.
    pub(in crate::sequence) fn of_bytes() -> Arc<Self> {
        Self::new(None, PlanPurpose { medium: Medium::Bytes, longest: LONGEST_CHECKED })
    }

    /// The same without its veto, which is too large to keep for each checkpoint.
    pub(in crate::sequence) fn to_keep(self: &Arc<Self>) -> Arc<Self> {
        match self.veto.get() {
            Some(Some(_)) => Arc::new(Self { veto: OnceLock::new(), ..Self::clone(self) }),
            _ => Arc::clone(self),
        }
    }
}

impl Position {
    /// Gives a new sequence a budget.
    pub fn set_budget(&mut self, total: u64, context: Context) -> Result<()> {
        let longest = total.saturating_mul(context.engines.vocab.horizon()).min(LONGEST_WRITTEN);
        let purpose = PlanPurpose { medium: Medium::of_tokens(context), longest };
        self.allowance = Some(Allowance::new(Some(TokenBudget::of(total)), purpose));
        let budget = &mut context.engines.limits.step_budget();
        if self.can_finish(context, budget)? {
            return Ok(());
        }
        let least = self.best_plan(context, budget)?.cost;
        let unit = if least == 1 { "token" } else { "tokens" };
        let message =
            format!("max_tokens is {total}, but the shortest output found takes {least} {unit}");
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }

    /// Gives a new sequence the budget with which `other` began, if it had one.
    pub fn renew_budget_of(&mut self, other: &Self) {
        if let Some(Allowance { tokens: Some(tokens), purpose, .. }) = other.allowance.as_deref() {
            self.allowance = Some(Allowance::new(Some(TokenBudget::of(tokens.total)), *purpose));
        }
    }

    /// Whether some text can be written from here with the bytes that tokens hold. There is no budget.
    pub fn can_be_written(&self, context: Context, budget: &mut Budget) -> Result<bool> {
        let Some(allowance) = &self.allowance else { return Ok(true) };
        self.with_planner(allowance, context, budget, |it| it.fits(&self.probe(), MOST_PLANNED))
    }

    pub fn token_budget(&self) -> Option<TokenBudget> {
        self.allowance.as_ref()?.tokens
    }

    /// Tokens that finish the text. An end token is among them only if the grammar names it.
    pub fn completion(&self, context: Context) -> Result<Vec<TokenId>> {
        if self.is_rejected() {
            return Err(Error::new(ErrorKind::Rejected, "an earlier commit rejected this state"));
        }
        if self.is_accepting() {
            return Ok(Vec::new());
        }
        Ok(self.best_plan(context, &mut context.engines.limits.step_budget())?.rest().to_vec())
    }

    /// The best plan that can be found, whether or not it fits.
    fn best_plan(&self, context: Context, budget: &mut Budget) -> Result<Plan> {
        let purpose = PlanPurpose { medium: Medium::of_tokens(context), longest: LONGEST_WRITTEN };
        Planner::run(self, purpose, &mut None, (context, budget), |planner| {
            if let Some(plan) = self.plan_in_hand(planner)? {
                return Ok(plan);
            }
            Err(match planner.endings(&self.probe())?.first() {
                Some((ending, _)) if ending.text == TextId::TOO_LONG => {
                    let message =
                        format!("finishing the output takes over {LONGEST_WRITTEN} bytes");
                    Error::new(ErrorKind::Limit, message)
                }
                _ => {
                    let message =
                        "no way was found to finish the output with this vocabulary's tokens";
                    Error::new(ErrorKind::Unsatisfiable, message)
                }
            })
        })
    }

    fn plan_in_hand(&self, planner: &mut Planner) -> Result<Option<Plan>> {
        let held = self.allowance.as_ref().and_then(|it| it.plan.clone());
        let new = planner
            .plan(&self.probe(), held.as_ref().map(|it| it.cost))?
            .map(|text| Plan::of(text, planner));
        Ok(held.into_iter().chain(new).min_by_key(|plan| plan.cost))
    }

    /// At least the bytes of the keys and items that must not be written again.
    pub(super) fn bytes_in_ledger(&self) -> u64 {
        let began = self.allowance.as_ref().map_or(0, |it| it.ledger_began);
        self.offset - began + self.parse.engine.vocab.horizon()
    }

    /// Whether the text can end within the budget, if there is one.
    fn can_finish(&self, context: Context, budget: &mut Budget) -> Result<bool> {
        let Some(allowance) = &self.allowance else { return Ok(true) };
        let Some(TokenBudget { left, .. }) = allowance.tokens else { return Ok(true) };
        if self.is_roomy(allowance, context, budget)? {
            return Ok(true);
        }
        let plan = self.with_planner(allowance, context, budget, |it| self.plan_in_hand(it))?;
        Ok(plan.is_some_and(|plan| plan.cost <= left))
    }

    /// Whether no token can lead to where the budget is short.
    #[inline]
    fn is_roomy(
        &self,
        allowance: &Allowance,
        context: Context,
        budget: &mut Budget,
    ) -> Result<bool> {
        let (Some(tokens), Medium::AnyText) = (allowance.tokens, allowance.purpose.medium) else {
            return Ok(false);
        };
        let (engine, finishing) = (&self.parse.engine, &context.engines.finishing);
        let depth = self.parse.branches.iter().map(|it| it.stack.depth()).max().unwrap_or(0);
        let levels = u64::from(depth) + 1 + engine.vocab.horizon();
        let longest =
            finishing.measures(engine, budget)?.longest_plan(levels, self.bytes_in_ledger());
        Ok(!finishing.has_gaps && longest + Length::of(2) < Length::of(tokens.left))
    }

    fn with_planner<T>(
        &self,
        allowance: &Allowance,
        context: Context,
        budget: &mut Budget,
        work: impl FnOnce(&mut Planner) -> Result<T>,
    ) -> Result<T> {
        let notes = &mut allowance.notes.lock().unwrap_or_else(PoisonError::into_inner);
        Planner::run(self, allowance.purpose, notes, (context, budget), work)
    }

    /// The tokens that the allowance takes out of the next mask.
    #[inline]
    pub(in crate::sequence) fn withheld(
        &self,
        context: Context,
        budget: &mut Budget,
    ) -> Result<Option<&TokenSet>> {
        Ok(self.veto(context, budget)?.map(|veto| &veto.tokens))
    }

    #[inline]
    fn veto(&self, context: Context, budget: &mut Budget) -> Result<Option<&Arc<Veto>>> {
        let Some(allowance) = &self.allowance else { return Ok(None) };
        if let Some(known) = allowance.veto.get() {
            return Ok(known.as_ref());
        }
        if self.terminated || self.is_rejected() || self.is_roomy(allowance, context, budget)? {
            return Ok(None);
        }
        let veto =
            self.with_planner(allowance, context, budget, |it| self.make_veto(allowance, it))?;
        Ok(allowance.veto.get_or_init(|| veto.map(Arc::new)).as_ref())
    }

    /// With no budget, a text that cannot be finished at all has no veto: only `commit_bytes` leads there.
    fn make_veto(&self, allowance: &Allowance, planner: &mut Planner) -> Result<Option<Veto>> {
        let Some(TokenBudget { left, .. }) = allowance.tokens else {
            let Some(dead) = planner.late_tokens(MOST_PLANNED)? else { return Ok(None) };
            let veto = Veto { tokens: dead.into_set(), narrows: false, plan: None };
            return Ok(planner.fits(&self.probe(), MOST_PLANNED)?.then_some(veto));
        };
        let late = match left.checked_sub(1) {
            Some(most) => planner.late_tokens(most.min(MOST_PLANNED))?,
            None => Some(planner.all_tokens()?),
        };
        let Some(mut late) = late else { return Ok(None) };
        // To go on with no plan that fits would break the promise to end in time, and tell no one.
        let plan =
            self.plan_in_hand(planner)?.filter(|plan| plan.cost <= left).ok_or_else(|| {
                Error::new(
                    ErrorKind::Limit,
                    "the search for a way to finish within max_tokens gave up",
                )
            })?;
        plan.rest().iter().take(1).for_each(|&first| late.remove(first));
        let narrows = planner.is_any_late(&late)?;
        Ok(Some(Veto { tokens: late.into_set(), narrows, plan: Some(plan) }))
    }

    /// Takes a token, unless the allowance withholds it, and pays for it.
    #[inline(never)]
    pub(in crate::sequence) fn take_within_allowance(
        &mut self,
        token: TokenId,
        context: Context,
        budget: &mut Budget,
    ) -> Result<bool> {
        let veto = self.veto(context, budget)?.cloned();
        if veto.as_ref().is_some_and(|it| it.tokens.contains(token)) {
            return Ok(false);
        }
        if !self.take_as_grammar_allows(token, context, budget)? {
            return Ok(false);
        }
        let allowance = self.move_allowance_on();
        let plan = veto.as_ref().and_then(|it| it.plan.as_ref());
        allowance.plan = plan.and_then(|plan| plan.after(token));
        if let Some(tokens) = &mut allowance.tokens {
            let is_narrowed = veto.as_ref().is_some_and(|it| it.narrows);
            tokens.has_narrowed |= is_narrowed;
            tokens.has_cut_short |=
                is_narrowed && plan.is_some_and(|plan| plan.cost >= tokens.left);
            tokens.left = tokens.left.saturating_sub(1);
        }
        Ok(true)
    }

    /// Comes after some bytes were taken. Returns whether the text can still end in time.
    pub(in crate::sequence) fn admit_bytes(&mut self, context: Context) -> Result<bool> {
        self.move_allowance_on().plan = None;
        self.can_finish(context, &mut context.engines.limits.step_budget())
    }

    fn move_allowance_on(&mut self) -> &mut Allowance {
        let allowance = Arc::make_mut(self.allowance.as_mut().expect("the caller has seen one"));
        allowance.veto.take();
        if self.ledger.is_empty() {
            allowance.ledger_began = self.offset;
        }
        allowance
    }

    /// Whether a commit of `token` has just been refused by the veto alone.
    pub(in crate::sequence) fn has_withheld(&self, token: TokenId, context: Context) -> bool {
        let veto = self.allowance.as_ref().and_then(|it| it.veto.get()?.as_ref());
        let budget = &mut context.engines.limits.step_budget();
        veto.is_some_and(|it| it.tokens.contains(token))
            && self.probe_after(&self.probe(), token, context, budget).is_ok_and(|it| it.is_some())
    }

    /// Rejects the sequence for `what`, which the grammar alone would take.
    #[cold]
    pub(in crate::sequence) fn refuse_for_allowance(&mut self, what: &str) -> Error {
        let cause = match self.token_budget() {
            Some(TokenBudget { total, left, .. }) => {
                format!("the output could not then end in time, with {left} of {total} tokens left")
            }
            None => "the output could then go on only with a byte that no token holds".into(),
        };
        self.parse.branches.clear();
        Error::new(ErrorKind::Rejected, format!("{what} is not allowed: {cause}"))
    }
}
