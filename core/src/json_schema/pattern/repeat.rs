//! Repeats with an assertion inside. Short ones are written out, and long ones need a known form.

use super::parse::Ast;
use super::{Rest, translate};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::regex::{Count, Regex, UNBOUNDED};

/// The most times that a repeat with an assertion inside is written out.
const MOST_UNROLLED: u64 = 32;

pub(super) fn repeat(body: &Ast, count: Count, rest: Rest, budget: &mut Budget) -> Result<Rest> {
    let unsupported = || {
        let message = format!(
            "the pattern repeats an assertion, without bound or over {MOST_UNROLLED} times, in a form that \
             cannot be enforced"
        );
        Error::new(ErrorKind::Unsupported, message)
    };
    if count.min.max(count.max - count.min) > MOST_UNROLLED
        && let Some(whole) = long_repeat(body, count, &rest, budget)?
    {
        return Ok(whole);
    }
    if count.min > MOST_UNROLLED {
        return Err(unsupported());
    }
    let mut optional = rest.clone();
    if count.max - count.min <= MOST_UNROLLED {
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

#[inline(never)] // Kept out of the frames that nesting repeats.
fn long_repeat(body: &Ast, count: Count, rest: &Rest, budget: &mut Budget) -> Result<Option<Rest>> {
    if let Some(whole) = tempered_run(body, count, rest, budget)? {
        return Ok(Some(Rest::uniform(whole)));
    }
    Ok(near_sighted(body, count, rest))
}

/// `((?!x).)*$`: the strings of such characters in which `x` starts nowhere.
fn tempered_run(
    body: &Ast,
    count: Count,
    rest: &Rest,
    budget: &mut Budget,
) -> Result<Option<Regex>> {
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
    Ok(applies.then(|| character.clone().repeated(count).minus(anywhere)))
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

/// A look-ahead for words that hold no assertion.
#[derive(Clone, Copy, PartialEq)]
struct Guard<'a> {
    words: &'a Regex,
    negated: bool,
}

impl Guard<'_> {
    /// The texts of `language` before which the look-ahead holds, if nothing follows them.
    fn narrow(self, language: Regex) -> Regex {
        let starting = self.words.clone().then(Regex::any_text());
        if self.negated { language.minus(starting) } else { language.and(starting) }
    }

    /// Whether the look-ahead sees nothing beyond any one of `rounds`.
    fn is_covered_by(self, rounds: &Rounds) -> bool {
        let longest = self.words.facts().longest;
        rounds.free.facts().shortest.min(rounds.guarded.facts().shortest) >= longest
    }
}

/// The texts that one round of a repeat can take.
struct Rounds {
    free: Regex,
    /// These end in a look-ahead.
    guarded: Regex,
}

impl Rounds {
    /// Returns `None` unless each assertion is a look-ahead that stays within the round, or is last
    /// in it. All those that are last must be the one `guard`.
    fn of<'a>(ast: &'a Ast, guard: &mut Option<Guard<'a>>) -> Option<Self> {
        let free = |free| Self { free, guarded: Regex::nothing() };
        let unguarded =
            |ast| Some(Self::of(ast, &mut None).filter(|it| it.guarded.is_nothing())?.free);
        let rounds = match ast {
            Ast::Plain(language) => free(language.clone()),
            Ast::Repeat(body, count) => free(unguarded(body)?.repeated(*count)),
            Ast::Choice(alternatives) => {
                let each = alternatives
                    .iter()
                    .map(|it| Self::of(it, guard).map(|it| (it.free, it.guarded)));
                let (free, guarded): (Vec<_>, Vec<_>) = each.collect::<Option<_>>()?;
                Self { free: Regex::union(free), guarded: Regex::union(guarded) }
            }
            Ast::Sequence(parts) => {
                let (last, earlier) = parts.split_last()?;
                earlier.iter().try_rfold(Self::of(last, guard)?, |later, part| {
                    match as_guard(part) {
                        Some(ahead) if ahead.is_covered_by(&later) => {
                            later.map(|it| ahead.narrow(it))
                        }
                        _ => {
                            unguarded(part).and_then(|first| later.map(|it| first.clone().then(it)))
                        }
                    }
                })?
            }
            _ => {
                let ahead = as_guard(ast).filter(|&it| *guard.get_or_insert(it) == it);
                ahead.map(|_| Self { free: Regex::nothing(), guarded: Regex::empty() })?
            }
        };
        rounds.map(|it| it)
    }

    /// Returns `None` if a language grows too deep.
    fn map(self, change: impl Fn(Regex) -> Regex) -> Option<Self> {
        let changed = |it| Some(change(it)).filter(|it| it.facts().depth <= Regex::DEEPEST);
        Some(Self { free: changed(self.free)?, guarded: changed(self.guarded)? })
    }
}

fn as_guard(ast: &Ast) -> Option<Guard<'_>> {
    let Ast::LookAhead { body, negated } = ast else { return None };
    let Ast::Plain(words) = &**body else { return None };
    Some(Guard { words, negated: *negated })
}

/// A repeat in which each look-ahead sees no further than its own round, as in `((?!-)[a-z-]+,)*`,
/// or than the next, as in `([a-z]|-(?!-))*`.
fn near_sighted(body: &Ast, count: Count, rest: &Rest) -> Option<Rest> {
    let mut guard = None;
    let rounds = Rounds::of(body, &mut guard)?;
    let Some(guard) = guard else { return Some(rest.clone().after(&rounds.free.repeated(count))) };
    let either = rounds.free.clone().or(rounds.guarded.clone());
    let (width, longest) = (either.facts().shortest, either.facts().longest);
    if width == 0 || !guard.is_covered_by(&rounds) {
        return None;
    }
    // Runs of rounds hide how many there are, which then only their length can tell.
    let lengths = match count {
        Count { min: 0 | 1, max: UNBOUNDED } => count,
        Count { min, max } if width == longest => {
            Count { min: min.checked_mul(width)?, max: max.saturating_mul(width) }
        }
        _ => return None,
    };
    let run = rounds.guarded.clone().then(guard.narrow(rounds.guarded).star());
    let settled = rounds.free.clone().or(run.clone().then(guard.narrow(rounds.free))).star();
    let watched = rest.clone().zip(rest.clone(), |it, _| guard.narrow(it));
    let ending_in_guard = watched.after(&settled.clone().then(run).sized(lengths));
    Some(rest.clone().after(&settled.sized(lengths)).zip(ending_in_guard, Regex::or))
}
