//! A regex as a terminal, which matches a part of a text and may look at what is around that.

use super::automaton::{Automaton, Matches, PastId};
use super::join::{Joiner, joined};
use super::tree::{Kind, Tree};
use super::{Outcome, Place, nearby};
use crate::error::ErrorKind;
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::{Node, Regex};

/// What a terminal matches.
pub(crate) struct Lexemes {
    /// At the start of the text.
    pub first: Vec<Ending>,
    /// After the characters where that differs.
    pub others: Vec<AfterCharacter>,
    /// The assertion that looks before the lexeme, if there are `others`.
    pub look_behind: Place,
}

pub(crate) struct AfterCharacter {
    /// A class.
    pub characters: Regex,
    pub endings: Vec<Ending>,
}

/// Some lexemes that may stand before the same texts.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Ending {
    pub text: Regex,
    /// What all the rest of the text must be.
    pub followed_by: Regex,
}

/// With `prefers`, an outermost alternative that has a lazy quantifier matches only the texts that
/// backtracking would take whole. Longest match then ends its lexemes just where backtracking does.
pub(crate) fn lexemes(tree: &Tree, prefers: bool, budget: &mut Budget) -> Outcome<Lexemes> {
    tree.admit()?;
    let (mut unordered, mut ordered) = (Vec::new(), Vec::new());
    for alternative in outermost_alternatives(tree) {
        let any_match = joined(alternative, budget)?;
        if !prefers || !alternative.facts().is_lazy {
            unordered.push(any_match);
        } else if let Some(term) = preferred_term(alternative, &any_match, budget)? {
            unordered.push(Tree::plain(term));
        } else {
            ordered.push((alternative.clone(), Matches::Preferred));
        }
    }
    let unordered = nearby::resolve(&Joiner::Merging.choice(unordered), budget)?;
    let lexemes = match unordered.as_plain() {
        Some(text) if ordered.is_empty() => {
            let first = vec![Ending { text: text.clone(), followed_by: Regex::any_text() }];
            Lexemes { first, others: Vec::new(), look_behind: Place::default() }
        }
        _ => by_automaton([ordered, vec![(unordered, Matches::All)]].concat(), budget)?,
    };
    let is_only_empty = |ending: &Ending| ending.text == Regex::empty();
    let takes_nothing = !lexemes.first.is_empty() && lexemes.first.iter().all(is_only_empty);
    if prefers && tree.facts().is_lazy && takes_nothing && lexemes.others.is_empty() {
        return Err(tree.place_of(|facts| facts.is_lazy).fail(
            ErrorKind::InvalidGrammar,
            "nothing follows this lazy quantifier in its terminal, which so matches only the empty \
             text; put what ends the text in the same terminal, as in /(?s).*?END/, or leave out \
             the `?`, as in /(?s).*/",
        ));
    }
    Ok(lexemes)
}

fn outermost_alternatives(tree: &Tree) -> Vec<&Tree> {
    match tree.kind {
        Kind::Choice => tree.parts().iter().flat_map(outermost_alternatives).collect(),
        _ => vec![tree],
    }
}

/// The preferred matches of a lazy `tree`, in the two cases where its counts can stay numbers.
fn preferred_term(tree: &Tree, any_match: &Tree, budget: &Budget) -> Outcome<Option<Regex>> {
    let Some(term) = any_match.as_plain() else { return Ok(None) };
    if varies_only_lazily(tree) {
        return Ok(Some(term.clone().shortest()));
    }
    // If no match starts with another, there is nothing to prefer.
    let longer = term.clone().minus(term.clone().shortest());
    Ok((!Solver::new(budget.clone()).is_inhabited(&longer)?).then(|| term.clone()))
}

/// Whether all has a fixed length but the count of one lazy repeat, as in `".*?"`.
fn varies_only_lazily(tree: &Tree) -> bool {
    let mut varying = tree.parts().iter().filter(|part| !part.has_fixed_length());
    match (&tree.kind, varying.next(), varying.next()) {
        (Kind::Repeat { lazy, .. }, None, _) => *lazy,
        (Kind::Sequence, Some(only), None) => varies_only_lazily(only),
        _ => false,
    }
}

fn by_automaton(alternatives: Vec<(Tree, Matches)>, budget: &mut Budget) -> Outcome<Lexemes> {
    let whole = Tree::new(Kind::Choice, alternatives.iter().map(|it| it.0.clone()).collect());
    let reach = whole.facts().reach;
    let look_behind = whole.place_of(|facts| facts.reach >= reach.max(1));
    if reach > 1 {
        return Err(look_behind.unsupported(
            "this looks more than one character before the start of its terminal, which cannot be \
             enforced; move what must come before into the terminal, or into the rule",
        ));
    }
    let mut automaton = Automaton::new(&whole, budget)?;
    let at_start = automaton.at_start();
    let first = endings(&mut automaton, &alternatives, at_start, budget)?;
    let mut others: Vec<AfterCharacter> = Vec::new();
    if reach == 1 {
        let mut letters = automaton.after_each_letter()?;
        letters.sort_by_key(|&(_, past)| past);
        for alike in letters.chunk_by(|a, b| a.1 == b.1) {
            let endings = endings(&mut automaton, &alternatives, alike[0].1, budget)?;
            let characters = Regex::merged_union(alike.iter().map(|it| it.0.clone()).collect());
            debug_assert!(matches!(characters.node(), Node::Class(_)));
            others.extend((endings != first).then_some(AfterCharacter { characters, endings }));
        }
    }
    Ok(Lexemes { first, others, look_behind })
}

/// One for each thing that must follow.
fn endings(
    automaton: &mut Automaton,
    alternatives: &[(Tree, Matches)],
    past: PastId,
    budget: &mut Budget,
) -> Outcome<Vec<Ending>> {
    let mut endings: Vec<Ending> = Vec::new();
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
                None => endings.push(Ending { text, followed_by }),
            }
        }
    }
    endings.sort_unstable_by_key(|ending| ending.followed_by.fingerprint());
    Ok(endings)
}
