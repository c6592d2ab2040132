//! Sets of strings.

use super::{Algebra, NameId};
use crate::error::Result;
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::Regex;
use crate::util::sort_distinct;

/// The union of some constants and a language. They are kept apart because a constant has one
/// spelling, while a word of the language may use any escapes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StringSet {
    /// Sorted and distinct.
    pub constants: Vec<NameId>,
    pub language: Regex,
    /// Further strings, which some validators take for members. Neither the set nor its complement offers them.
    pub disputed: Regex,
}

impl StringSet {
    pub fn all() -> Self {
        Self::matching(Regex::any_text())
    }

    pub fn none() -> Self {
        Self::matching(Regex::nothing())
    }

    pub fn matching(language: Regex) -> Self {
        Self { constants: Vec::new(), language, disputed: Regex::nothing() }
    }

    /// The whole set as one language.
    fn to_language(&self, algebra: &mut Algebra) -> Result<Regex> {
        let work = 2 * self.constants.len() + algebra.spelling_work(&self.constants);
        algebra.solver.budget.spend(work + self.copying_work())?;
        let constants = Regex::one_of(self.constants.iter().map(|&id| algebra.name(id)));
        Ok(self.language.clone().or(constants))
    }

    /// What a union or an intersection with this set spends on copying from it.
    fn copying_work(&self) -> usize {
        self.constants.len() + (self.language.breadth() + self.disputed.breadth()) / 2
    }

    pub fn intersection(&self, other: &Self, algebra: &mut Algebra) -> Result<Self> {
        let mut constants = Vec::new();
        for (ours, theirs) in [(self, other), (other, self)] {
            // What two lists have in common is found from the shorter.
            let is_needless =
                theirs.language.is_nothing() && theirs.constants.len() < ours.constants.len();
            let tried = if is_needless { &[] } else { &ours.constants[..] };
            algebra
                .solver
                .budget
                .spend(ours.copying_work() - ours.constants.len() + tried.len())?;
            for &id in tried {
                let text = algebra.name(id);
                if theirs.constants.binary_search(&id).is_ok()
                    || algebra.solver.matches(&theirs.language, text)?
                {
                    constants.push(id);
                }
            }
        }
        sort_distinct!(constants);
        let disputed =
            self.disputed_within(other, algebra)?.or(other.disputed_within(self, algebra)?);
        Self::checked(constants, self.language.clone().and(other.language.clone()), disputed)
    }

    fn disputed_within(&self, other: &Self, algebra: &mut Algebra) -> Result<Regex> {
        if self.disputed.is_nothing() {
            return Ok(Regex::nothing());
        }
        Ok(self.disputed.clone().and(other.to_language(algebra)?.or(other.disputed.clone())))
    }

    pub(super) fn union<'a>(
        sets: impl Iterator<Item = &'a Self> + Clone,
        budget: &mut Budget,
    ) -> Result<Self> {
        budget.spend(sets.clone().map(Self::copying_work).sum())?;
        let mut constants: Vec<_> = sets.clone().flat_map(|set| &set.constants).copied().collect();
        sort_distinct!(constants);
        let language = Regex::union(sets.clone().map(|set| set.language.clone()));
        if language.is_any_text() {
            return Ok(Self::all());
        }
        Self::checked(constants, language, Regex::union(sets.map(|set| set.disputed.clone())))
    }

    pub(super) fn complement(&self, algebra: &mut Algebra) -> Result<Self> {
        let possible = self.to_language(algebra)?.or(self.disputed.clone());
        Self::checked(Vec::new(), Regex::any_text().minus(possible), self.disputed.clone())
    }

    /// Definitions that build on each other can nest a language without bound.
    fn checked(constants: Vec<NameId>, language: Regex, disputed: Regex) -> Result<Self> {
        Solver::check_depth(&disputed)?;
        Solver::check_depth(&language)?;
        Ok(Self { constants, language, disputed })
    }
}
