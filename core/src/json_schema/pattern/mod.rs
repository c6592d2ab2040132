//! ECMA-262 patterns as regular languages, assertions included.
//!
//! A pattern is translated from its end, each part into the language of *the rest of the string*
//! from there. `$` and look-ahead then narrow that language. `^` and `\b` also depend on what came
//! before, so it is kept in three versions.

mod parse;

use parse::{Ast, word_class};

use crate::error::{Error, ErrorKind, Result};
use crate::lexer::Solver;
use crate::limits::{Budget, Limits};
use crate::regex::{Count, Regex, UNBOUNDED};

/// The most times that a repeat with an assertion inside is written out.
const MOST_UNROLLED: u64 = 32;

/// The strings in which the pattern finds a match, anywhere. Its groups nest from `depth` on.
pub(super) fn language(
    source: &str,
    depth: usize,
    limits: &Limits,
    budget: &mut Budget,
) -> Result<Regex> {
    budget.spend(source.len())?;
    let matched =
        translate(&parse::parse(source, depth, limits)?, Rest::uniform(Regex::any_text()), budget)?;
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

/// A repeat whose body has an assertion.
fn repeat(body: &Ast, count: Count, rest: Rest, budget: &mut Budget) -> Result<Rest> {
    let unsupported = || {
        let message = format!(
            "the pattern repeats an assertion more than {MOST_UNROLLED} times, which cannot be enforced"
        );
        Error::new(ErrorKind::Unsupported, message)
    };
    if count.min > MOST_UNROLLED {
        return Err(unsupported());
    }
    let mut optional = rest.clone();
    if let Some(whole) = tempered_run(body, &rest, budget)?.filter(|_| count.max == UNBOUNDED) {
        optional = Rest::uniform(whole);
    } else if count.max - count.min <= MOST_UNROLLED {
        for _ in count.min..count.max {
            optional = translate(body, optional, budget)?.zip(rest.clone(), Regex::or);
        }
    } else if let Some(inner) = away_from_ends(body) {
        // Only the first and last rounds can both take text and touch an end of the string.
        let rounds = Count::new(0, (count.max != UNBOUNDED).then(|| count.max - count.min - 2));
        optional =
            translate(body, optional, budget)?.zip(rest, Regex::or).after(&inner.repeated(rounds));
        optional = translate(body, optional.clone(), budget)?.zip(optional, Regex::or);
    } else {
        return Err(unsupported());
    }
    (0..count.min).try_fold(optional, |rest, _| translate(body, rest, budget))
}

/// `((?!x).)*$`: the strings of such characters in which `x` starts nowhere.
fn tempered_run(body: &Ast, rest: &Rest, budget: &mut Budget) -> Result<Option<Regex>> {
    let Ast::Sequence(parts) = body else { return Ok(None) };
    let [Ast::LookAhead { body: banned, negated: true }, Ast::Plain(character)] = &parts[..] else {
        return Ok(None);
    };
    let banned = translate(banned, Rest::uniform(Regex::any_text()), budget)?;
    let is_uniform =
        |rest: &Rest| rest.at_start == rest.after_word && rest.at_start == rest.after_other;
    let is_single = (character.facts().shortest, character.facts().longest) == (1, 1);
    let applies =
        is_single && is_uniform(&banned) && is_uniform(rest) && rest.at_start == Regex::empty();
    let anywhere = Regex::any_text().then(banned.at_start.minus(Regex::empty()));
    Ok(applies.then(|| character.clone().star().minus(anywhere)))
}

/// What `ast` matches in the middle of a string, if its only assertions are `^` and `$`.
fn away_from_ends(ast: &Ast) -> Option<Regex> {
    let each = |parts: &[Ast]| parts.iter().map(away_from_ends).collect::<Option<Vec<_>>>();
    match ast {
        Ast::Plain(language) => Some(language.clone()),
        Ast::Sequence(parts) => each(parts).map(Regex::sequence),
        Ast::Choice(alternatives) => each(alternatives).map(Regex::union),
        Ast::Repeat(body, count) => Some(away_from_ends(body)?.repeated(*count)),
        Ast::Start | Ast::End => Some(Regex::nothing()),
        Ast::WordBoundary { .. } | Ast::LookAhead { .. } => None,
    }
}
