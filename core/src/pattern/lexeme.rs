//! A regex as a terminal, which matches a part of a text and may look at what is around that.

use super::automaton::{LookbackId, MatcherAutomaton, Matches};
use super::join::{Joiner, joined};
use super::tree::{Tree, TreeKind};
use super::{PatternResult, nearby};
use crate::error::ErrorKind;
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::{Match, Node, Regex};

/// Where a terminal matches only the texts that backtracking would take whole. Longest match then ends
/// its lexemes just where backtracking does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Preference {
    Never,
    /// In each outermost alternative that has a lazy quantifier.
    IfLazy,
    /// So `a|ab` never matches `ab`.
    Always,
}

/// The ways in which `tree` matches.
pub(crate) fn lexemes(
    tree: &Tree,
    prefers: Preference,
    budget: &mut Budget,
) -> PatternResult<Vec<Match>> {
    tree.admit()?;
    let (mut unordered, mut ordered) = (Vec::new(), Vec::new());
    let is_whole = prefers == Preference::Always;
    for alternative in if is_whole { vec![tree] } else { outermost_alternatives(tree) } {
        let any_match = joined(alternative, budget)?;
        if !is_whole && (prefers == Preference::Never || !alternative.facts().is_lazy) {
            unordered.push(any_match);
        } else if let Some(term) = preferred_term(alternative, &any_match, budget)? {
            unordered.push(Tree::plain(term));
        } else {
            ordered.push((alternative.clone(), Matches::Preferred));
        }
    }
    let unordered = nearby::resolve(&Joiner::Merging.choice(unordered), budget)?;
    let lexemes = match unordered.as_plain() {
        Some(text) if ordered.is_empty() => vec![Match::plain(text.clone())],
        _ => by_automaton([ordered, vec![(unordered, Matches::All)]].concat(), budget)?,
    };
    if prefers != Preference::Never
        && tree.facts().is_lazy
        && Match::texts(&lexemes) == Regex::empty()
    {
        return Err(tree.place_of(|facts| facts.is_lazy).fail(
            ErrorKind::InvalidGrammar,
            "nothing follows this lazy quantifier in its terminal, which so matches only the empty \
             text; put what ends the text in the same terminal, as in /(?s).*?END/, or leave out \
             the `?`, as in /(?s).*/",
        ));
    }
    if is_whole { as_written_if_alike(lexemes, tree, budget) } else { Ok(lexemes) }
}

/// Mostly the order rules out no text. The term as it is written is then the quicker one.
fn as_written_if_alike(
    found: Vec<Match>,
    tree: &Tree,
    budget: &mut Budget,
) -> PatternResult<Vec<Match>> {
    let any_match = joined(tree, budget)?;
    let Some(term) = any_match.as_plain() else { return Ok(found) };
    let lost = term.clone().minus(Match::texts(&found));
    let is_alike = !Solver::new(budget.clone()).is_inhabited(&lost)?;
    Ok(if is_alike { vec![Match::plain(term.clone())] } else { found })
}

fn outermost_alternatives(tree: &Tree) -> Vec<&Tree> {
    match tree.kind {
        TreeKind::Choice => tree.parts().iter().flat_map(outermost_alternatives).collect(),
        _ => vec![tree],
    }
}

/// The preferred matches of `tree`, in the cases where its counts can stay numbers.
fn preferred_term(tree: &Tree, any_match: &Tree, budget: &Budget) -> PatternResult<Option<Regex>> {
    let Some(term) = any_match.as_plain() else { return Ok(None) };
    match only_varying(tree).map(|it| &it.kind) {
        Some(TreeKind::Repeat { lazy: true, .. }) => return Ok(Some(term.clone().shortest())),
        Some(_) => return Ok(Some(term.clone())),
        None => {}
    }
    // If no match starts with another, there is nothing to prefer.
    let longer = term.clone().minus(term.clone().shortest());
    Ok((!Solver::new(budget.clone()).is_inhabited(&longer)?).then(|| term.clone()))
}

/// The one count or term on which the length of a match depends, as in `".*?"`, if there is just one.
fn only_varying(tree: &Tree) -> Option<&Tree> {
    let mut varying = tree.parts().iter().filter(|part| !part.has_fixed_length());
    match (&tree.kind, varying.next(), varying.next()) {
        (TreeKind::Repeat { .. } | TreeKind::Plain(_), None, _) => Some(tree),
        (TreeKind::Sequence, Some(only), None) => only_varying(only),
        _ => None,
    }
}

fn by_automaton(
    alternatives: Vec<(Tree, Matches)>,
    budget: &mut Budget,
) -> PatternResult<Vec<Match>> {
    let whole = Tree::new(TreeKind::Choice, alternatives.iter().map(|it| it.0.clone()).collect());
    let reach = whole.facts().reach;
    if reach > 1 {
        return Err(whole.place_of(|facts| facts.reach >= reach).unsupported(
            "this looks more than one character before the start of its terminal, which cannot be \
             enforced; move what must come before into the terminal, or into the rule",
        ));
    }
    let mut automaton = MatcherAutomaton::new(&whole, budget)?;
    let at_start = automaton.at_start();
    let first = endings(&mut automaton, &alternatives, at_start, budget)?;
    // The matches after the characters where they differ from those at the start, and the texts left.
    let (mut matches, mut like_start) = (Vec::new(), Regex::any_text());
    if reach == 1 {
        let mut letters = automaton.after_each_letter()?;
        letters.sort_by_key(|&(_, past)| past);
        for alike in letters.chunk_by(|a, b| a.1 == b.1) {
            let endings = endings(&mut automaton, &alternatives, alike[0].1, budget)?;
            let characters = Regex::merged_union(alike.iter().map(|it| it.0.clone()).collect());
            debug_assert!(matches!(characters.node(), Node::Class(_)));
            if endings != first {
                let before = Regex::any_text().then(characters);
                matches.extend(endings.into_iter().map(|it| after(&before, it)));
                like_start = like_start.minus(before);
            }
        }
    }
    matches.extend(first.into_iter().map(|it| after(&like_start, it)));
    Ok(matches)
}

fn after(before: &Regex, ending: Match) -> Match {
    Match { preceded_by: before.clone(), ..ending }
}

/// One for each thing that must follow.
fn endings(
    automaton: &mut MatcherAutomaton,
    alternatives: &[(Tree, Matches)],
    past: LookbackId,
    budget: &mut Budget,
) -> PatternResult<Vec<Match>> {
    let mut endings: Vec<Match> = Vec::new();
    for (tree, matches) in alternatives {
        let graph = automaton.explore(tree, past, *matches)?;
        for followed_by in graph.conditions() {
            let ends =
                |it: &Regex| if *it == followed_by { Regex::empty() } else { Regex::nothing() };
            let text = graph.language(ends, budget)?;
            budget.spend(endings.len())?;
            match endings.iter_mut().find(|known| known.followed_by == followed_by) {
                _ if text.is_nothing() => {}
                Some(known) => known.text = known.text.clone().or(text),
                None => endings.push(Match { followed_by, ..Match::plain(text) }),
            }
        }
    }
    endings.sort_unstable_by_key(|ending| ending.followed_by.fingerprint());
    Ok(endings)
}
