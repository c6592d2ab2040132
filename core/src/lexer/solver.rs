//! Questions about regular languages that come up while a grammar is being built.

use std::sync::Arc;

use super::derivative::{Deriver, Memo, derive};
use super::emptiness::Emptiness;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::regex::{Node, Regex, Symbol};

/// Answers questions about terms, within one budget.
pub(crate) struct Solver {
    pub budget: Budget,
    /// Most grammars never need one.
    emptiness: Option<Arc<Emptiness>>,
    memo: Memo,
}

/// What several solvers have found, for the parts of one source. By default nothing is shared.
#[derive(Default)]
pub(crate) struct SharedFindings(Option<Arc<Emptiness>>);

impl SharedFindings {
    pub fn new() -> Self {
        Self(Some(Arc::new(Emptiness::new())))
    }

    pub fn solver(&self, budget: Budget) -> Solver {
        Solver { emptiness: self.0.clone(), ..Solver::new(budget) }
    }
}

/// The text that lies in exactly some of a list of languages.
pub(crate) struct Region {
    pub language: Regex,
    /// The indexes of those languages, ascending.
    pub within: Vec<usize>,
}

impl Solver {
    pub fn new(budget: Budget) -> Self {
        Self { budget, emptiness: None, memo: Memo::default() }
    }

    pub(super) fn deriver(&mut self) -> Deriver<'_> {
        self.memo.deriver(&mut self.budget)
    }

    /// Whether `language` holds any word.
    pub fn is_inhabited(&mut self, language: &Regex) -> Result<bool> {
        Self::check_depth(language)?;
        if language.facts().inhabited || language.is_nothing() {
            return Ok(language.facts().inhabited);
        }
        let emptiness = self.emptiness.get_or_insert_with(|| Arc::new(Emptiness::new()));
        emptiness.is_inhabited(language, &mut self.memo.deriver(&mut self.budget))
    }

    /// Whether `text` is a word of a language over scalars.
    pub fn matches(&mut self, language: &Regex, text: &str) -> Result<bool> {
        Self::check_depth(language)?;
        match language.node() {
            Node::Words(words) => return Ok(words.contains(text)),
            Node::Difference(kept, removed) => {
                return Ok(!self.matches(removed, text)? && self.matches(kept, text)?);
            }
            _ => {}
        }
        Ok(self.after(language, text)?.is_nullable())
    }

    /// What may follow `text` in a language over scalars.
    pub fn after(&mut self, language: &Regex, text: &str) -> Result<Regex> {
        let mut rest = language.clone();
        for scalar in text.chars() {
            if rest.is_nothing() || rest.is_any_text() {
                break;
            }
            rest = derive(&rest, scalar.into(), &mut self.deriver())?.rest;
        }
        Ok(rest)
    }

    /// What may follow `symbol` in a language, and the last symbol from there on that leaves the same.
    pub fn derive(&mut self, language: &Regex, symbol: Symbol) -> Result<(Regex, Symbol)> {
        derive(language, symbol, &mut self.deriver()).map(|it| (it.rest, it.until))
    }

    /// Splits all text into the regions that `languages` cannot tell apart. None is empty.
    pub fn partition(&mut self, languages: &[Regex]) -> Result<Vec<Region>> {
        // Each region is kept as what it lies in, and the overlapping languages that it lies outside.
        let mut regions = vec![(Vec::new(), Regex::any_text(), Regex::nothing())];
        for (index, language) in languages.iter().enumerate() {
            for (within, inside, outside) in std::mem::take(&mut regions) {
                self.budget.spend(64 + within.len())?;
                let narrowed = inside.clone().and(language.clone());
                if !self.is_inhabited(&narrowed.clone().minus(outside.clone()))? {
                    regions.push((within, inside, outside));
                    continue;
                }
                let widened = outside.clone().or(language.clone());
                regions.push(([&within[..], &[index]].concat(), narrowed, outside));
                if self.is_inhabited(&inside.clone().minus(widened.clone()))? {
                    regions.push((within, inside, widened));
                }
            }
        }
        Ok(regions
            .into_iter()
            .map(|(within, inside, outside)| Region { language: inside.minus(outside), within })
            .collect())
    }

    pub fn check_depth(language: &Regex) -> Result<()> {
        if language.facts().depth > Regex::DEEPEST {
            let message = format!("the pattern is nested more than {} levels deep", Regex::DEEPEST);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(())
    }
}
