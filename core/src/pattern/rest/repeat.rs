//! Repeats with an assertion inside. Short ones are written out, and long ones need a known form.

use super::{RestOfText, Stop, Translator};
use crate::lexer::Solver;
use crate::pattern::tree::{Side, Tree, TreeKind};
use crate::regex::{Count, Regex, UNBOUNDED};

/// The most times that a repeat with an assertion inside is written out.
const MOST_UNROLLED: u64 = 32;
/// The most words that a run before a closer may be kept clear of. Each is cut at every place.
const MOST_BANNED_WORDS: usize = 64;
/// Each [`AfterRun`] takes a copy of the run.
const MOST_SEQUELS: usize = 8;

impl Translator<'_> {
    #[inline(never)] // Kept out of the call frames that nesting repeats, as is the next.
    pub(super) fn repeat(
        &mut self,
        body: &Tree,
        count: Count,
        rest: RestOfText,
    ) -> Result<RestOfText, Stop> {
        let optional_rounds = count.max - count.min;
        let is_long = count.min.max(optional_rounds) > MOST_UNROLLED;
        if is_long && let Some(whole) = self.long_repeat(body, count, &rest)? {
            return Ok(whole);
        }
        if count.min > MOST_UNROLLED {
            return Err(Stop::UnknownForm);
        }
        let mut later = rest.clone();
        if optional_rounds <= MOST_UNROLLED {
            for _ in 0..optional_rounds {
                later = self.translate(body, later)?.zip(rest.clone(), Regex::or);
            }
        } else {
            // Only the first and last rounds can both take text and touch an end of the text.
            let inner = away_from_ends(body).ok_or(Stop::UnknownForm)?;
            let rounds = Count::new(0, (count.max != UNBOUNDED).then(|| optional_rounds - 2));
            later = self.translate(body, later)?.zip(rest, Regex::or);
            later = self.prepend(&inner.repeated(rounds), later);
            later = self.translate(body, later.clone())?.zip(later, Regex::or);
        }
        for _ in 0..count.min {
            later = self.translate(body, later)?;
        }
        Ok(later)
    }

    #[inline(never)]
    fn long_repeat(
        &mut self,
        body: &Tree,
        count: Count,
        rest: &RestOfText,
    ) -> Result<Option<RestOfText>, Stop> {
        if let Some(whole) = self.tempered_run(body, count, rest)? {
            return Ok(Some(RestOfText::uniform(whole)));
        }
        match self.with_short_look_aheads(body, count, rest) {
            None => Ok(self.run_of_characters(body, count, rest)?.map(RestOfText::uniform)),
            whole => Ok(whole),
        }
    }

    /// Rounds of one character each, up to the end, as in `(a(?!a)|b(?!b))*$`: the texts in which
    /// there is no place where a round fails.
    fn run_of_characters(
        &mut self,
        body: &Tree,
        count: Count,
        rest: &RestOfText,
    ) -> Result<Option<Regex>, Stop> {
        let facts = body.facts();
        let is_single = (facts.shortest, facts.longest) == (1, 1);
        if !is_single || facts.needs_past() || rest.as_uniform() != Some(&Regex::empty()) {
            return Ok(None);
        }
        let passing = self.translate(body, RestOfText::uniform(Regex::any_text()))?.at_start;
        let failing = Regex::any_char().plus().minus(passing);
        Ok(Some(Regex::any_char().repeated(count).minus(Regex::any_text().then(failing))))
    }

    /// `((?!x).)*`: the texts of such characters in which `x` starts nowhere.
    fn tempered_run(
        &mut self,
        body: &Tree,
        count: Count,
        rest: &RestOfText,
    ) -> Result<Option<Regex>, Stop> {
        let [look, character] = body.in_sequence() else { return Ok(None) };
        let (TreeKind::Look { side: Side::Ahead, negated: true }, TreeKind::Plain(character)) =
            (&look.kind, &character.kind)
        else {
            return Ok(None);
        };
        let is_single = (character.facts().shortest, character.facts().longest) == (1, 1);
        let Some(rest) = rest.as_uniform().filter(|_| is_single) else { return Ok(None) };
        let banned = self.translate(look.body(), RestOfText::uniform(Regex::any_text()))?;
        let sequels = self.sequels(rest, look.body())?;
        let Some((banned, sequels)) = banned.as_uniform().zip(sequels) else { return Ok(None) };
        let banned = banned.clone().minus(Regex::empty());
        let with_run = |AfterRun { texts, completes }| {
            let barred = Regex::any_text().then(banned.clone().or(completes));
            character.clone().repeated(count).minus(barred).then(texts)
        };
        Ok(Some(Regex::union(sequels.into_iter().map(with_run))))
    }

    /// The texts of `rest`, sorted by the `banned` words that they can complete, unless either are many.
    fn sequels(&mut self, rest: &Regex, banned: &Tree) -> Result<Option<Vec<AfterRun>>, Stop> {
        let mut sequels = vec![AfterRun { texts: rest.clone(), completes: Regex::nothing() }];
        if *rest == Regex::empty() {
            return Ok(Some(sequels));
        }
        let mut solver = Solver::new(self.budget.clone());
        let words = banned.as_plain().map(|it| solver.words(it, MOST_BANNED_WORDS)).transpose()?;
        let Some(words) = words.flatten() else { return Ok(None) };
        for word in &words {
            for (start, end) in word.char_indices().skip(1).map(|(at, _)| word.split_at(at)) {
                solver.budget.spend(word.len())?;
                for sequel in std::mem::take(&mut sequels) {
                    sequels.extend(sequel.split(start, end, &mut solver)?.into_iter().flatten());
                }
                if sequels.len() > MOST_SEQUELS {
                    return Ok(None);
                }
            }
        }
        Ok(Some(sequels))
    }

    /// A repeat in which each look-ahead sees no further than its own round, as in
    /// `((?!-)[a-z-]+,)*`, or than the next, as in `([a-z]|-(?!-))*`.
    fn with_short_look_aheads(
        &self,
        body: &Tree,
        count: Count,
        rest: &RestOfText,
    ) -> Option<RestOfText> {
        let mut ahead = None;
        let rounds = RoundTexts::of(body, &mut ahead)?;
        let Some(ahead) = ahead else {
            return Some(self.prepend(&rounds.free.repeated(count), rest.clone()));
        };
        let either = rounds.free.clone().or(rounds.looking.clone());
        let (width, longest) = (either.facts().shortest, either.facts().longest);
        if width == 0 || !ahead.is_covered_by(&rounds) {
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
        let run = rounds.looking.clone().then(ahead.narrow(rounds.looking).star());
        let settled = rounds.free.clone().or(run.clone().then(ahead.narrow(rounds.free))).star();
        let watched = rest.clone().zip(rest.clone(), |it, _| ahead.narrow(it));
        let ending_in_look_ahead = self.prepend(&settled.clone().then(run).sized(lengths), watched);
        Some(
            self.prepend(&settled.sized(lengths), rest.clone())
                .zip(ending_in_look_ahead, Regex::or),
        )
    }
}

/// Some of the texts that can follow a run.
struct AfterRun {
    texts: Regex,
    /// The run must not end with one of these, since each of `texts` would make a banned word of it.
    completes: Regex,
}

impl AfterRun {
    /// Those texts that complete the banned word `start` + `end`, and the others, if there are any.
    fn split(self, start: &str, end: &str, solver: &mut Solver) -> Result<[Option<Self>; 2], Stop> {
        let ending = Regex::text(end).then(Regex::any_text());
        let completing = self.texts.clone().and(ending.clone());
        if !solver.is_inhabited(&completing)? {
            return Ok([None, Some(self)]);
        }
        let completes = self.completes.clone().or(Regex::text(start));
        let others = Self { texts: self.texts.clone().minus(ending), ..self };
        Ok(match solver.is_inhabited(&others.texts)? {
            true => [Some(Self { texts: completing, completes }), Some(others)],
            false => [Some(Self { texts: self.texts, completes }), None],
        })
    }
}

/// What `tree` matches in the middle of a text, if its only assertions are `^` and `$`.
fn away_from_ends(tree: &Tree) -> Option<Regex> {
    let each = || tree.parts().iter().map(away_from_ends).collect::<Option<Vec<_>>>();
    match &tree.kind {
        TreeKind::Plain(language) => Some(language.clone()),
        TreeKind::Sequence => each().map(Regex::sequence),
        TreeKind::Choice => each().map(Regex::union),
        TreeKind::Repeat { count, .. } => Some(away_from_ends(tree.body())?.repeated(*count)),
        TreeKind::Start | TreeKind::End => Some(Regex::nothing()),
        _ => None,
    }
}

/// A look-ahead for words that hold no assertion.
#[derive(Clone, Copy, PartialEq)]
struct LookAhead<'a> {
    words: &'a Regex,
    negated: bool,
}

impl LookAhead<'_> {
    /// The texts of `language` before which the look-ahead holds, if nothing follows them.
    fn narrow(self, language: Regex) -> Regex {
        let starting = self.words.clone().then(Regex::any_text());
        if self.negated { language.minus(starting) } else { language.and(starting) }
    }

    /// Whether the look-ahead sees nothing beyond any one of `rounds`.
    fn is_covered_by(self, rounds: &RoundTexts) -> bool {
        let longest = self.words.facts().longest;
        rounds.free.facts().shortest.min(rounds.looking.facts().shortest) >= longest
    }
}

/// The texts that one round of a repeat can take.
struct RoundTexts {
    free: Regex,
    /// These end in a look-ahead.
    looking: Regex,
}

impl RoundTexts {
    /// Returns `None` unless each assertion is a look-ahead that stays within the round, or is last
    /// in it. All those that are last must be the same one, which `ahead` then holds.
    fn of<'a>(tree: &'a Tree, ahead: &mut Option<LookAhead<'a>>) -> Option<Self> {
        let free = |free| Self { free, looking: Regex::nothing() };
        let only_free =
            |tree| Some(Self::of(tree, &mut None).filter(|it| it.looking.is_nothing())?.free);
        let rounds =
            match &tree.kind {
                TreeKind::Plain(language) => free(language.clone()),
                TreeKind::Repeat { count, .. } => free(only_free(tree.body())?.repeated(*count)),
                TreeKind::Choice => {
                    let each = tree
                        .parts()
                        .iter()
                        .map(|it| Self::of(it, ahead).map(|it| (it.free, it.looking)));
                    let (free, looking): (Vec<_>, Vec<_>) = each.collect::<Option<_>>()?;
                    Self { free: Regex::union(free), looking: Regex::union(looking) }
                }
                TreeKind::Sequence => {
                    let (last, earlier) = tree.parts().split_last()?;
                    earlier.iter().try_rfold(Self::of(last, ahead)?, |later, part| {
                        match as_look_ahead(part) {
                            Some(ahead) if ahead.is_covered_by(&later) => {
                                later.map(|it| ahead.narrow(it))
                            }
                            _ => only_free(part)
                                .and_then(|first| later.map(|it| first.clone().then(it))),
                        }
                    })?
                }
                _ => {
                    let same = as_look_ahead(tree).filter(|&it| *ahead.get_or_insert(it) == it);
                    same.map(|_| Self { free: Regex::nothing(), looking: Regex::empty() })?
                }
            };
        rounds.map(|it| it)
    }

    /// Returns `None` if a language grows too deep.
    fn map(self, change: impl Fn(Regex) -> Regex) -> Option<Self> {
        let changed = |it| Some(change(it)).filter(|it| it.facts().depth <= Regex::DEEPEST);
        Some(Self { free: changed(self.free)?, looking: changed(self.looking)? })
    }
}

fn as_look_ahead(tree: &Tree) -> Option<LookAhead<'_>> {
    let TreeKind::Look { side: Side::Ahead, negated } = tree.kind else { return None };
    Some(LookAhead { words: tree.body().as_plain()?, negated })
}
