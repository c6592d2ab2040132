//! What format 2 of artifacts holds of where lexemes end, beyond longest match.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Cfg, Contest, Pattern};
use crate::error::{Error, Result};
use crate::limits::{Limits, metered_list};
use crate::regex::{Regex, StoredTerm, restore_terms, store_terms};
use crate::util::{Id, require};

/// The default is what a grammar of format 1 means.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoredLexing {
    is_sound: bool,
    #[serde(deserialize_with = "metered_list")]
    gaps: Vec<u32>,
    /// The patterns that yield, and those that are vouched for.
    #[serde(deserialize_with = "metered_list")]
    yielding: Vec<u32>,
    #[serde(deserialize_with = "metered_list")]
    vouched: Vec<u32>,
    #[serde(deserialize_with = "metered_list")]
    contests: Vec<StoredContest>,
    /// The states that have one.
    #[serde(deserialize_with = "metered_list")]
    marker_guards: Vec<u32>,
    #[serde(deserialize_with = "metered_list")]
    terms: Vec<StoredTerm>,
    /// The terms of each contest in turn, and then of each marker's guard.
    #[serde(deserialize_with = "metered_list")]
    roots: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
struct StoredContest {
    pattern: u32,
    terms: usize,
    own_matches: usize,
}

impl From<&Cfg> for StoredLexing {
    fn from(cfg: &Cfg) -> Self {
        let numbered = || (0..).zip(cfg.patterns.iter());
        let those = |has: fn(&Pattern) -> bool| {
            numbered().filter(|it| has(it.1)).map(|(number, _)| number).collect()
        };
        let contest = |(pattern, it): (u32, &Pattern)| {
            let it = it.contest.as_ref()?;
            Some(StoredContest { pattern, terms: it.terms().count(), own_matches: it.own.len() })
        };
        let (terms, roots) = store_terms(cfg.terms_of_conditions());
        Self {
            is_sound: cfg.is_sound,
            gaps: cfg.gaps.iter().map(|it| it.number()).collect(),
            yielding: those(|it| it.yields),
            vouched: those(|it| it.is_vouched),
            contests: numbered().filter_map(contest).collect(),
            marker_guards: cfg.marker_guards.keys().map(|it| it.number()).collect(),
            terms,
            roots,
        }
    }
}

impl StoredLexing {
    /// Adds all this to the grammar that it was taken from.
    pub fn restore(mut self, cfg: Cfg, limits: &Limits) -> Result<Cfg> {
        let terms = restore_terms(std::mem::take(&mut self.terms), &mut limits.compile_budget())?;
        self.add_to(cfg, &terms).ok_or_else(|| Error::damaged("its grammar is malformed"))
    }

    fn add_to(&self, mut cfg: Cfg, terms: &[Regex]) -> Option<Cfg> {
        let term = |&root: &u64| {
            let term = terms.get(usize::try_from(root).ok()?)?;
            (term.facts().depth <= Regex::DEEPEST).then(|| term.clone())
        };
        let roots = self.roots.iter().map(term).collect::<Option<Vec<_>>>()?;
        let mut roots = &roots[..];
        cfg.is_sound = self.is_sound;
        require(self.gaps.is_sorted())?;
        cfg.gaps = self.gaps.iter().map(|&it| cfg.checked_state(it)).collect::<Option<_>>()?;
        for &pattern in &self.yielding {
            cfg.patterns.get_mut(pattern as usize)?.yields = true;
        }
        for &pattern in &self.vouched {
            cfg.patterns.get_mut(pattern as usize)?.is_vouched = true;
        }
        for it in &self.contests {
            let contest = Contest::from_terms(roots.split_off(..it.terms)?, it.own_matches)?;
            cfg.patterns.get_mut(it.pattern as usize)?.contest = Some(Arc::new(contest));
        }
        require(roots.len() == self.marker_guards.len())?;
        for (&state, guard) in self.marker_guards.iter().zip(roots) {
            require(guard.facts().over_bytes)?;
            cfg.marker_guards.insert(cfg.checked_state(state)?, guard.clone());
        }
        Some(cfg)
    }
}
