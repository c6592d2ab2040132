//! Translates a tree from its end, each part into the language of *the rest of the text* from there.
//!
//! `$` and look-ahead narrow that language. `^` and `\b` also depend on what came before, so it is
//! kept in three versions: at the start, after a *marked* character, and after any other. The marked
//! ones are those of a word, or the one class that the regex looks behind for.

mod repeat;

use super::tree::{Side, Tree, TreeKind};
use super::{Extent, narrowed};
use crate::error::{Error, Result};
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::{Node, Regex};

/// That of the few terms that each part makes for each version.
const WORK_PER_PART: usize = 16;

/// The texts in which a joined `tree` finds a match, unless it has a form that is not known here.
pub(super) fn language(tree: &Tree, extent: Extent, budget: &mut Budget) -> Result<Option<Regex>> {
    let around = if extent == Extent::Whole { Regex::empty() } else { Regex::any_text() };
    let mut translator = Translator { budget, marked: None };
    match translator.translate(tree, RestOfText::uniform(around.clone())) {
        Ok(matched) if extent == Extent::Whole => Ok(Some(matched.at_start)),
        Ok(matched) => Ok(Some(translator.prepend(&around, matched).at_start)),
        Err(Stop::UnknownForm) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
    }
}

enum Stop {
    UnknownForm,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// What the rest of the text must be, by what stands before it.
#[derive(Clone)]
struct RestOfText {
    at_start: Regex,
    after_marked: Regex,
    after_other: Regex,
}

impl RestOfText {
    fn uniform(language: Regex) -> Self {
        Self { at_start: language.clone(), after_marked: language.clone(), after_other: language }
    }

    /// The one language, if what stands before makes no difference.
    fn as_uniform(&self) -> Option<&Regex> {
        (self.at_start == self.after_marked && self.at_start == self.after_other)
            .then_some(&self.at_start)
    }

    fn zip(self, other: Self, join: impl Fn(Regex, Regex) -> Regex) -> Self {
        Self {
            at_start: join(self.at_start, other.at_start),
            after_marked: join(self.after_marked, other.after_marked),
            after_other: join(self.after_other, other.after_other),
        }
    }

    fn narrowed(self, asserted: Self, negated: bool) -> Self {
        self.zip(asserted, |rest, asserted| narrowed(rest, asserted, negated))
    }
}

struct Translator<'a> {
    budget: &'a mut Budget,
    /// The class of the marked characters, once some part has looked behind.
    marked: Option<Regex>,
}

impl Translator<'_> {
    fn translate(&mut self, tree: &Tree, mut rest: RestOfText) -> Result<RestOfText, Stop> {
        self.budget.spend(WORK_PER_PART)?;
        Solver::check_depth(&rest.at_start)?;
        Solver::check_depth(&rest.after_marked)?;
        Solver::check_depth(&rest.after_other)?;
        match tree.kind {
            TreeKind::Sequence => {
                for part in tree.parts().iter().rev() {
                    rest = self.translate(part, rest)?;
                }
                Ok(rest)
            }
            TreeKind::Choice => self.choice(tree.parts(), &rest),
            TreeKind::Repeat { count, .. } => self.repeat(tree.body(), count, rest),
            TreeKind::Look { side: Side::Ahead, negated } => {
                let ahead = self.translate(tree.body(), RestOfText::uniform(Regex::any_text()))?;
                Ok(rest.narrowed(ahead, negated))
            }
            _ => self.leaf(tree, rest),
        }
    }

    #[inline(never)] // Kept out of the call frames that nesting repeats, as is the next.
    fn choice(&mut self, alternatives: &[Tree], rest: &RestOfText) -> Result<RestOfText, Stop> {
        let mut any = RestOfText::uniform(Regex::nothing());
        for alternative in alternatives {
            any = any.zip(self.translate(alternative, rest.clone())?, Regex::or);
        }
        Ok(any)
    }

    #[inline(never)]
    fn leaf(&mut self, tree: &Tree, rest: RestOfText) -> Result<RestOfText, Stop> {
        let nothing = RestOfText::uniform(Regex::nothing());
        Ok(match tree.kind {
            TreeKind::Plain(ref language) => self.prepend(language, rest),
            TreeKind::Start => RestOfText { at_start: rest.at_start, ..nothing },
            TreeKind::End => RestOfText::uniform(Regex::empty()).narrowed(rest, false),
            TreeKind::Boundary { negated } => {
                let word_next = self.mark(tree.body())?.then(Regex::any_text());
                let other_next = Regex::any_text().minus(word_next.clone());
                rest.narrowed(
                    RestOfText { after_marked: other_next, ..RestOfText::uniform(word_next) },
                    negated,
                )
            }
            TreeKind::Look { negated, .. } => {
                self.mark(tree.body())?;
                match negated {
                    true => RestOfText { after_marked: Regex::nothing(), ..rest },
                    false => RestOfText { after_marked: rest.after_marked, ..nothing },
                }
            }
            _ => unreachable!("the parser resolves groups, references and atomic groups"),
        })
    }

    /// Takes `class` as that of the marked characters, and returns it.
    fn mark(&mut self, class: &Tree) -> Result<Regex, Stop> {
        match class.as_plain().filter(|term| matches!(term.node(), Node::Class(_))) {
            Some(class) if self.marked.get_or_insert(class.clone()) == class => Ok(class.clone()),
            _ => Err(Stop::UnknownForm),
        }
    }

    /// The rest from before a word of `language`.
    fn prepend(&self, language: &Regex, rest: RestOfText) -> RestOfText {
        let nonempty = || language.clone().minus(Regex::empty());
        if let Some(marked) = self.marked.as_ref().filter(|_| rest.after_marked != rest.after_other)
        {
            let ends_marked = Regex::any_text().then(marked.clone());
            let read = (language.clone().and(ends_marked.clone()).then(rest.after_marked.clone()))
                .or(nonempty().minus(ends_marked).then(rest.after_other.clone()));
            let unread =
                if language.is_nullable() { rest } else { RestOfText::uniform(Regex::nothing()) };
            return unread.zip(RestOfText::uniform(read), Regex::or);
        }
        let later = concat(language, &rest.after_other);
        let at_start = if rest.at_start == rest.after_other || !language.is_nullable() {
            later.clone()
        } else {
            rest.at_start.or(concat(&nonempty(), &rest.after_other))
        };
        RestOfText { at_start, ..RestOfText::uniform(later) }
    }
}

/// Notices the patterns that match everything, such as `.*`, which schemas are fond of.
fn concat(first: &Regex, rest: &Regex) -> Regex {
    let absorbs = |all: &Regex, other: &Regex| all.is_any_text() && other.is_nullable();
    if absorbs(first, rest) || absorbs(rest, first) {
        Regex::any_text()
    } else {
        first.clone().then(rest.clone())
    }
}
