//! Free text: anything that holds no *stop*, which is a trigger or an excluded string.
//!
//! A stretch of it between special tokens is one terminal that may end anywhere, and a tag follows
//! with its trigger included. The terminal depends only on the stops, so a vocabulary scans it once
//! for all the grammars that have them, whatever their tags.
//!
//! A stop can straddle the end of a stretch, as `\n</think>` does if `</think>` is a token. So, like
//! the Aho-Corasick automaton, the states around a stretch remember how much of a stop has been read:
//!
//! - a *context* comes before it: the longest start of a stop that the text so far ends with;
//! - an *ending* comes after it: the longest such start that a special token or trigger can go on with.
//!
//! Most formats have only the empty context and the empty ending.

use std::collections::BTreeMap;

use super::format::FreeText;
use super::lower::TagLowering;
use crate::error::Result;
use crate::grammar::{Atom, Lexing, Role, StateId};
use crate::limits::Budget;
use crate::regex::{Regex, Strings};
use crate::vocab::TokenId;

/// The work of making a terminal, apart from its size.
const STRETCH_WORK: usize = 100;

impl<'a> TagLowering<'a> {
    pub(super) fn free_text(&mut self, from: StateId, free: &FreeText, to: StateId) -> Result<()> {
        let start = self.builder.state();
        let after_tag = if free.rounds.stop_after_first { to } else { start };
        let mut tags = Vec::new();
        for (trigger, formats) in &free.triggers {
            let fired = self.builder.state();
            formats.iter().try_for_each(|format| self.connect(fired, format, after_tag))?;
            tags.push((trigger.as_str(), fired));
        }
        match free.rounds.at_least_one {
            true => tags.iter().for_each(|&(_, tag)| self.builder.edge(from, Atom::EMPTY, tag)),
            false => self.builder.edge(from, Atom::EMPTY, start),
        }
        self.around_tags(start, free, &tags, to)
    }

    /// The language of `free` over scalars, if it has neither tags nor special tokens.
    pub(super) fn plain_text(&mut self, free: &FreeText) -> Result<Option<Regex>> {
        let has_tags = !free.triggers.is_empty() || free.rounds.at_least_one;
        if has_tags || free.max_tokens.is_some() || !self.specials_in(free)?.is_empty() {
            return Ok(None);
        }
        let stops = Stops::new(free, &Strings::new([]), self.budget())?;
        Ok(Some(stops.texts_with("", self.budget())?.with_length(0, free.max_chars)))
    }

    /// Reads free text from `start`, and then goes to a trigger's state or to `to`.
    fn around_tags(
        &mut self,
        start: StateId,
        free: &FreeText,
        tags: &[(&str, StateId)],
        to: StateId,
    ) -> Result<()> {
        let specials = self.specials_in(free)?;
        let stops = Stops::new(free, &Strings::new(specials.iter().map(|it| it.0)), self.budget())?;
        let mut contexts = BTreeMap::from([("", start)]);
        let mut stretches = Vec::new();
        for ending in stops.endings() {
            let ended = self.builder.state();
            self.builder.edge(ended, Atom::EMPTY, to);
            for &(trigger, tag) in tags {
                if stops.can_fire(ending, trigger, self.budget())? {
                    self.builder.edge(ended, Atom::EMPTY, tag);
                }
            }
            let mut by_context = BTreeMap::<_, Vec<_>>::new();
            for &(name, id) in &specials {
                if let Some(context) = stops.context_after(ending, name, self.budget())? {
                    by_context.entry(context).or_default().push(id..=id);
                }
            }
            for (context, ids) in by_context {
                let next = *contexts.entry(context).or_insert_with(|| self.builder.state());
                let token = self.builder.tokens(ids);
                self.builder.edge(ended, token, next);
            }
            stretches.push((stops.texts_with(ending, self.budget())?, ended));
        }
        for (context, state) in contexts {
            for (texts, ended) in &stretches {
                self.builder.spend(STRETCH_WORK)?;
                let rest = self.builder.solver.after(texts, context)?;
                let stretch = self.stretch(rest, free)?;
                self.builder.edge(state, stretch, *ended);
            }
        }
        Ok(())
    }

    /// The terminal for `texts`, within the bounds of `free`.
    fn stretch(&mut self, texts: Regex, free: &FreeText) -> Result<Atom> {
        let (max_chars, role) = match free.max_tokens.map(u32::try_from) {
            Some(Ok(0)) => (Some(0), Role::Plain),
            Some(Ok(count)) => (free.max_chars, Role::MostTokens(count)),
            // No sequence has more tokens than that.
            Some(Err(_)) | None => (free.max_chars, Role::Plain),
        };
        self.builder.pattern_with_role(texts.with_length(0, max_chars).utf8(), Lexing::Any, role)
    }

    fn budget(&mut self) -> &mut Budget {
        &mut self.builder.solver.budget
    }

    /// The special tokens that `free` may hold, if they complete no stop. A bound on its length is
    /// kept by one terminal, which a token would end.
    fn specials_in(&mut self, free: &FreeText) -> Result<Vec<(&'a str, TokenId)>> {
        let is_bounded = free.max_chars.or(free.max_tokens).is_some();
        let names = self.specials.iter().take_while(|_| !is_bounded);
        let mut specials: Vec<_> =
            names.filter_map(|name| Some((name, self.tokens.special(name)?))).collect();
        self.builder.spend(4 * specials.len())?;
        specials.retain(|&(_, id)| !free.excluded_tokens.contains(id) && !self.tokens.is_end(id));
        Ok(specials)
    }
}

struct Stops<'a> {
    all: Strings<'a>,
    triggers: Strings<'a>,
    /// All but the empty one.
    endings: Strings<'a>,
    /// The texts that hold a stop.
    holding: Regex,
}

impl<'a> Stops<'a> {
    fn new(free: &'a FreeText, specials: &Strings, budget: &mut Budget) -> Result<Self> {
        let triggers = Strings::new(free.triggers.keys().map(String::as_str));
        let all = Strings::new(triggers.iter().chain(free.excluded.iter().map(String::as_str)));
        let mut endings = Vec::new();
        for stop in all.iter() {
            budget.spend(stop.len())?;
            for (cut, _) in stop.char_indices().skip(1) {
                let (read, rest) = stop.split_at(cut);
                if specials.overlap(rest, budget)?.exists()
                    || free.triggers.contains_key(stop) && triggers.overlap(rest, budget)?.exists()
                {
                    budget.spend(read.len())?;
                    endings.push(read);
                }
            }
        }
        let holding = all.holders();
        Ok(Self { all, triggers, endings: Strings::new(endings), holding })
    }

    fn endings(&self) -> impl Iterator<Item = &'a str> {
        [""].into_iter().chain(self.endings.iter())
    }

    /// The texts without a stop whose longest ending is `ending`.
    fn texts_with(&self, ending: &str, budget: &mut Budget) -> Result<Regex> {
        budget.spend(self.endings.iter().map(str::len).sum())?;
        let longer = self.endings.iter().filter(|&it| it != ending && it.ends_with(ending));
        let others = Regex::any_text().then(Regex::any_of(longer)).or(self.holding.clone());
        Ok(Regex::any_text().then(Regex::text(ending)).minus(others))
    }

    /// Whether `trigger` is the first trigger to start, if it follows `ending`.
    fn can_fire(&self, ending: &str, trigger: &str, budget: &mut Budget) -> Result<bool> {
        budget.spend(4 + trigger.len() / 16)?;
        let text = [ending, trigger].concat();
        for (start, _) in ending.char_indices() {
            if !self.triggers.overlap(&text[start..], budget)?.prefixes.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The context after `ending` and then `name`, unless they hold a stop.
    fn context_after(
        &self,
        ending: &str,
        name: &str,
        budget: &mut Budget,
    ) -> Result<Option<&'a str>> {
        let (text, mut context) = ([ending, name].concat(), "");
        for (start, _) in text.char_indices().rev() {
            let overlap = self.all.overlap(&text[start..], budget)?;
            if !overlap.prefixes.is_empty() {
                return Ok(None);
            }
            context = overlap.longer.map_or(context, |stop| &stop[..text.len() - start]);
        }
        Ok(Some(context))
    }
}
