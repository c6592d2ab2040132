//! The one front end for regexes: those for a whole output, in terminals, and in schemas.
//!
//! [`parse`] reads a regex of some [`Dialect`] into a [`Tree`]. Most regexes are plain sets of
//! texts, and their tree is one term. Back-references and atomic groups are rewritten at once, by
//! [`references`] and [`atomic`]. That leaves two things that no term can hold: *assertions*, which
//! are anchors, word boundaries and look-around, and the preferences of lazy quantifiers.
//!
//! [`language`] and [`lexemes`] get rid of those, in the first of three ways that applies:
//!
//! | Module | Applies to | Cost |
//! | --- | --- | --- |
//! | [`nearby`] | An assertion that sees only the text next to it | Counts stay numbers |
//! | [`rest`] | Look-ahead, anchors, and a look behind at one character | The same |
//! | [`automaton`] | Everything | A state for each value of a count that an assertion spans |

mod atomic;
mod automaton;
mod dialect;
mod join;
mod lexeme;
mod nearby;
mod references;
mod rest;
mod sets;
mod syntax;
mod tree;

pub(crate) use dialect::{Dialect, Flags};
pub(crate) use lexeme::{Preference, lexemes};
pub(crate) use sets::Case;
pub(crate) use syntax::{KnownClasses, Parsed, PatternSource, parse};
pub(crate) use tree::Tree;

use automaton::MatcherAutomaton;
use join::Joiner;
use tree::{Side, TreeKind};

use crate::error::{Error, ErrorKind};
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::Regex;

pub(crate) type PatternResult<T> = Result<T, PatternError>;

/// An error, with the part of a regex that is at fault, if one is.
#[derive(Debug)]
pub(crate) struct PatternError {
    pub error: Error,
    pub place: Option<PatternSpan>,
}

/// A range of bytes in the source that holds a regex.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PatternSpan {
    pub start: usize,
    pub end: usize,
}

impl PatternSpan {
    #[cold]
    fn fail(self, kind: ErrorKind, message: impl Into<String>) -> PatternError {
        PatternError { error: Error::new(kind, message), place: Some(self) }
    }

    fn unsupported(self, message: impl Into<String>) -> PatternError {
        self.fail(ErrorKind::Unsupported, message)
    }
}

impl From<Error> for PatternError {
    fn from(error: Error) -> Self {
        Self { error, place: None }
    }
}

/// How much of a text a regex must match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    AnyPart,
}

/// The texts in which `tree` finds a match of that extent.
pub(crate) fn language(tree: &Tree, extent: Extent, budget: &mut Budget) -> PatternResult<Regex> {
    let mut tree = tree.clone();
    if tree.facts().looks_behind && tree.admit().is_ok() {
        if extent == Extent::Whole {
            tree = Joiner::Merging.sequence(vec![Tree::new(TreeKind::Start, Vec::new()), tree]);
        }
        tree = nearby::resolve(&tree, budget)?;
    }
    match rest::language(&tree, extent, budget)? {
        Some(language) => Ok(language),
        None => language_by_automaton(&tree, extent, budget),
    }
}

/// The look-aheads at the start of the text, such as `(?=.{1,253}$)`, are translated apart. Each
/// would multiply the automaton's states.
fn language_by_automaton(tree: &Tree, extent: Extent, budget: &mut Budget) -> PatternResult<Regex> {
    tree.admit()?;
    let (mut apart, mut kept) = (Vec::new(), Vec::new());
    let mut is_at_start = extent == Extent::Whole;
    let mut has_read = false;
    for part in tree.in_sequence() {
        match part.kind {
            TreeKind::Look { side: Side::Ahead, negated } if is_at_start && !has_read => {
                apart.push((part.body(), negated));
            }
            _ => kept.push(part.clone()),
        }
        is_at_start |= matches!(part.kind, TreeKind::Start);
        has_read |= !part.is_assertion();
    }
    let kept = Joiner::Merging.sequence(kept);
    if apart.is_empty() {
        return MatcherAutomaton::new(&kept, budget)?.language(extent);
    }
    let mut texts = language(&kept, extent, budget)?;
    for (body, negated) in apart {
        let start = Tree::new(TreeKind::Start, Vec::new());
        let anchored = Joiner::Merging.sequence(vec![start, body.clone()]);
        texts = narrowed(texts, language(&anchored, Extent::AnyPart, budget)?, negated);
        Solver::check_depth(&texts)?;
    }
    Ok(texts)
}

/// Those of `texts` that are in `asserted`, or that are not.
fn narrowed(texts: Regex, asserted: Regex, negated: bool) -> Regex {
    match negated {
        true => texts.minus(asserted),
        false if texts != Regex::empty() => texts.and(asserted),
        false if asserted.is_nullable() => texts,
        false => Regex::nothing(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::Limits;

    fn tree(text: &str, dialect: &'static Dialect) -> Tree {
        let origin = PatternSpan { start: 0, end: text.len() };
        let source = PatternSource { text, origin, dialect, flags: Flags::default(), depth: 0 };
        let (limits, mut known) = (Limits::default(), KnownClasses::default());
        parse(&source, &mut known, &limits, &mut Budget::unlimited()).unwrap().tree
    }

    fn whole(text: &str) -> Regex {
        let tree = tree(text, &Dialect::WHOLE_OUTPUT);
        language(&tree, Extent::Whole, &mut Budget::unlimited()).unwrap()
    }

    #[test]
    fn assertions_that_always_hold_leave_the_plain_term() {
        assert_eq!(whole(r"(?m)^\b[a-z]{1,900}\b$"), whole("[a-z]{1,900}"));
    }

    #[test]
    fn a_look_behind_keeps_the_count_before_it() {
        assert_eq!(whole("[a-z]{1,900}(?<!xy)"), whole("[a-z]{1,900}").minus(whole("(?s:.*)xy")));
    }

    #[test]
    fn a_back_reference_is_written_out() {
        assert_eq!(whole(r"(a|b)-\1"), whole("a-a|b-b"));
    }

    #[test]
    fn a_terminal_says_what_must_follow_each_lexeme() {
        let tree = tree("a(?=b)", &Dialect::LARK);
        let found = lexemes(&tree, Preference::IfLazy, &mut Budget::unlimited()).unwrap();
        let [only] = &found[..] else { panic!("there is one ending") };
        assert_eq!((&only.text, &only.followed_by), (&whole("a"), &whole("b(?s:.*)")));
    }
}
