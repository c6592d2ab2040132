//! Terminals whose lexemes depend on the text around them, or on other terminals.

use std::sync::Arc;

use super::{Atom, Cfg, CfgBuilder, Lexing, Pattern, Role, RuleSymbol};
use crate::error::Result;
use crate::lexer::Solver;
use crate::regex::{Match, Regex};

/// All that decides whether a piece of text is a lexeme of a terminal. The terms are over scalars.
/// An exact token hides from a match all that is on its other side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Contest {
    /// The terminal's alternatives. Longest match takes the longest whose condition holds.
    pub own: Vec<Match>,
    /// No lexeme starts where one of these matches, at any length.
    pub stronger: Vec<Match>,
    /// The lexemes that are kept, if not all. Longest match is still judged by `own`.
    pub only: Option<Regex>,
    /// The lexemes that are dropped, likewise.
    pub except: Regex,
}

impl Contest {
    /// That of a terminal which has no rivals.
    pub fn of(own: Vec<Match>) -> Self {
        Self { own, stronger: Vec::new(), only: None, except: Regex::nothing() }
    }

    pub fn looks_ahead(&self) -> bool {
        self.own.iter().any(Match::looks_ahead)
    }

    pub(super) fn looks_back(&self) -> bool {
        self.matches().any(Match::looks_back)
    }

    pub(super) fn matches(&self) -> impl Iterator<Item = &Match> + Clone {
        self.own.iter().chain(&self.stronger)
    }

    /// The terms that it is made of, in the order that [`Contest::from_terms`] takes.
    pub(super) fn terms(&self) -> impl Iterator<Item = &Regex> + Clone {
        let of_matches = self.matches().flat_map(|it| [&it.preceded_by, &it.text, &it.followed_by]);
        of_matches.chain([&self.except])
    }

    /// `own` says how many of the matches are the terminal's own.
    pub(super) fn from_terms(terms: &[Regex], own: usize) -> Option<Self> {
        let (triples, [except]) = terms.as_chunks() else { return None };
        let as_match = |[preceded_by, text, followed_by]: &[Regex; 3]| Match {
            preceded_by: preceded_by.clone(),
            text: text.clone(),
            followed_by: followed_by.clone(),
        };
        let (own, stronger) = triples.split_at_checked(own)?;
        let [own, stronger] = [own, stronger].map(|it| it.iter().map(as_match).collect());
        Some(Self { own, stronger, only: None, except: except.clone() })
    }
}

impl Cfg {
    pub(super) fn contest_of(&self, symbol: RuleSymbol) -> Option<&Contest> {
        if let RuleSymbol::Pattern(id) = symbol {
            self.pattern(id).contest.as_deref()
        } else {
            None
        }
    }
}

impl CfgBuilder {
    /// The terminal that a contest describes. If it can be empty, that is under no condition.
    pub(crate) fn contested(&mut self, mut contest: Contest, lexing: Lexing) -> Result<Atom> {
        let own = Match::texts(&contest.own);
        let is_plain = contest == Contest::of(vec![Match::plain(own.clone())]);
        // From here on the pattern's language stands for `only`.
        let language = match contest.only.take() {
            Some(only) if contest.own.len() == 1 && self.includes(&own, &only)? => only,
            Some(only) => only.and(own),
            None => own,
        };
        contest.terms().try_for_each(Solver::check_depth)?;
        let contest = (!is_plain).then(|| Arc::new(contest));
        self.add_pattern(Pattern { contest, ..Pattern::new(language.utf8(), lexing, Role::Plain) })
    }

    fn includes(&mut self, whole: &Regex, part: &Regex) -> Result<bool> {
        Ok(!self.solver.is_inhabited(&part.clone().minus(whole.clone()))?)
    }
}
