//! Runs of ignored lexemes as regular languages, so that a whole run can be given a length.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{GuardId, Guards, SymbolUnit, TOO_DENSE, terms};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Lexing, Pattern};
use crate::lexer::elimination::{self, TermEdge};
use crate::limits::Budget;
use crate::regex::{Match, Regex};

/// The runs of one or more lexemes, or of just one, with a match for each guard that the last can leave.
pub(in crate::grammar) fn runs_of(
    ignored: &[Pattern],
    just_one: bool,
    budget: Budget,
) -> Result<Vec<Match>> {
    let mut guards = Guards::new(budget);
    let mut terminals = Vec::new();
    for Pattern { language, contest, lexing, .. } in ignored {
        let id = guards.add_terminal(language.clone(), contest.clone())?;
        if guards.terminal(id).unit == SymbolUnit::Byte || contest.iter().any(|it| it.looks_back())
        {
            let message = "max_ignored cannot bound ignored text that has raw bytes, or that looks \
                           before its own start";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        terminals.push((id, *lexing == Lexing::Longest));
    }

    // An automaton whose states are the guard that is left. The first has read nothing.
    let mut states = IndexSet::<_, RandomState>::from_iter([None]);
    let (mut edges, mut from) = (Vec::new(), 0);
    while let Some(&guard) = states.get_index(from).filter(|_| from == 0 || !just_one) {
        for &(terminal, is_longest) in &terminals {
            let passage = guards.passage(guard.unwrap_or(GuardId::NONE), terminal, is_longest)?;
            for exit in guards.exits(passage).to_vec() {
                let lexemes = guards.language(passage, &[exit])?;
                let label = terms::decoded(&lexemes, guards.budget())?.expect("all are scalars");
                edges.push(TermEdge { from, label, to: Some(states.insert_full(Some(exit)).0) });
            }
        }
        from += 1;
    }

    let mut runs = Vec::new();
    for (last, guard) in states.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))) {
        let paths =
            [&edges[..], &[TermEdge { from: last, label: Regex::empty(), to: None }]].concat();
        let text = elimination::language(states.len(), 0, paths, TOO_DENSE, guards.budget())?;
        let guard = guards.guard(guard);
        let forbidden = guard.starts.clone().then(Regex::any_text()).or(guard.rests.clone());
        runs.push(Match { followed_by: Regex::any_text().minus(forbidden), ..Match::plain(text) });
    }
    Ok(runs)
}
