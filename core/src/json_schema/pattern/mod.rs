//! ECMA-262 patterns as regular languages, assertions included.
//!
//! A pattern is translated from its end, each part into the language of *the rest of the string*
//! from there. `$` and look-ahead then narrow that language. `^` and `\b` also depend on what came
//! before, so it is kept in three versions.

mod characters;
mod parse;
mod repeat;

use characters::word_class;
use parse::Ast;
use repeat::repeat;

use crate::error::Result;
use crate::lexer::Solver;
use crate::limits::{Budget, Limits};
use crate::regex::Regex;

/// The strings in which the pattern finds a match, anywhere. Its groups nest from `depth` on.
pub(super) fn language(
    source: &str,
    depth: usize,
    limits: &Limits,
    budget: &mut Budget,
) -> Result<Regex> {
    budget.spend(source.len())?;
    budget.ensure_room(source.len() * 2 * Regex::BYTES)?;
    let ast = parse::parse(source, depth, limits, budget)?;
    let matched = translate(&ast, Rest::uniform(Regex::any_text()), budget)?;
    Ok(matched.after(&Regex::any_text()).at_start)
}

/// What the rest of the string must be, by what stands before it.
#[derive(Clone)]
struct Rest {
    at_start: Regex,
    after_word: Regex,
    after_other: Regex,
}

impl Rest {
    fn uniform(language: Regex) -> Self {
        Self { at_start: language.clone(), after_word: language.clone(), after_other: language }
    }

    fn zip(self, other: Self, join: impl Fn(Regex, Regex) -> Regex) -> Self {
        Self {
            at_start: join(self.at_start, other.at_start),
            after_word: join(self.after_word, other.after_word),
            after_other: join(self.after_other, other.after_other),
        }
    }

    /// The rest from before a word of `language`.
    fn after(self, language: &Regex) -> Self {
        let nonempty = || language.clone().minus(Regex::empty());
        if self.after_word != self.after_other {
            let ends_in_word = Regex::any_text().then(Regex::class(word_class()));
            let read = (language.clone().and(ends_in_word.clone()).then(self.after_word.clone()))
                .or(nonempty().minus(ends_in_word).then(self.after_other.clone()));
            let unread =
                if language.is_nullable() { self } else { Self::uniform(Regex::nothing()) };
            return unread.zip(Self::uniform(read), Regex::or);
        }
        let later = concat(language, &self.after_word);
        let at_start = if self.at_start == self.after_word || !language.is_nullable() {
            later.clone()
        } else {
            self.at_start.or(concat(&nonempty(), &self.after_word))
        };
        Self { at_start, ..Self::uniform(later) }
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

fn translate(ast: &Ast, rest: Rest, budget: &mut Budget) -> Result<Rest> {
    budget.spend(16)?;
    Solver::check_depth(&rest.at_start)?;
    Solver::check_depth(&rest.after_word)?;
    Ok(match ast {
        Ast::Plain(language) => rest.after(language),
        Ast::Sequence(parts) => {
            parts.iter().try_rfold(rest, |rest, part| translate(part, rest, budget))?
        }
        Ast::Choice(alternatives) => {
            let mut any = Rest::uniform(Regex::nothing());
            for alternative in alternatives {
                any = any.zip(translate(alternative, rest.clone(), budget)?, Regex::or);
            }
            any
        }
        Ast::Repeat(body, count) => repeat(body, *count, rest, budget)?,
        Ast::Start => Rest { at_start: rest.at_start, ..Rest::uniform(Regex::nothing()) },
        Ast::End => rest.zip(Rest::uniform(Regex::empty()), |rest, end| {
            if rest.is_nullable() { end } else { Regex::nothing() }
        }),
        Ast::WordBoundary { negated } => {
            let word_next = Regex::class(word_class()).then(Regex::any_text());
            let other_next = Regex::any_text().minus(word_next.clone());
            let boundary = Rest { after_word: other_next, ..Rest::uniform(word_next) };
            rest.zip(boundary, if *negated { Regex::minus } else { Regex::and })
        }
        Ast::LookAhead { body, negated } => {
            let ahead = translate(body, Rest::uniform(Regex::any_text()), budget)?;
            rest.zip(ahead, if *negated { Regex::minus } else { Regex::and })
        }
    })
}
