//! Strings and keys: quoted as in JSON, or bare.

use super::tail::KeyAndColon;
use super::{Lowering, Notation};
use crate::error::Result;
use crate::grammar::{Atom, BareRole, Distinct, Lexing, Role, StateId, Supply};
use crate::json_schema::normal::{NameId, StringSet};
use crate::regex::Regex;
use crate::style::{Items, Syntax};

/// The keys of an object that its undeclared ones must differ from.
pub(super) struct TakenKeys {
    keys: Regex,
    count: usize,
    /// Whether one is bare and holds white space, which then does not show that a key has ended.
    has_white_space: bool,
}

impl Lowering<'_, '_> {
    /// Adds the alternatives for a string between brackets.
    pub(super) fn strings(&mut self, strings: &StringSet, atoms: &mut Vec<Atom>) -> Result<()> {
        if let Syntax::Bare { quote } = self.lexicon.row().syntax {
            let mut texts = Vec::new();
            for &name in &strings.constants {
                texts
                    .extend(self.raw_constant(name)?.map(|it| self.builder.literal(it.as_bytes())));
            }
            if !strings.language.is_nothing() {
                texts.push(self.raw_text(&strings.language)?);
            }
            atoms.extend((!texts.is_empty()).then(|| self.between_quotes(quote, texts)));
            return Ok(());
        }
        for &name in &strings.constants {
            atoms.extend(self.json_constant(name)?);
        }
        if !strings.language.is_nothing() {
            let spellings = self.lexicon.json_string(&strings.language);
            atoms.push(self.builder.pattern(spellings, Lexing::Longest)?);
        }
        Ok(())
    }

    /// The one spelling of a string in JSON, with only the escapes that it demands, unless that is banned.
    #[inline]
    fn json_constant(&mut self, name: NameId) -> Result<Option<Atom>> {
        self.spelling.clear();
        let text = self.schemas.algebra.name(name);
        serde_json::to_writer(&mut self.spelling, text).expect("a vector takes any string");
        if !self.lexicon.is_plain() {
            self.spend(self.lexicon.work_to_check(text))?;
            let within_quotes = &self.spelling[1..self.spelling.len() - 1];
            if !self.lexicon.allows(&String::from_utf8_lossy(within_quotes)) {
                return Ok(None);
            }
        }
        Ok(Some(self.builder.literal(&self.spelling)))
    }

    fn between_quotes(&mut self, quote: &str, texts: Vec<Atom>) -> Atom {
        if let Some(&known) = self.quoted.get(&texts) {
            return known.into();
        }
        let rule = self.builder.rule();
        let (opened, read) = (self.after_delimiter(rule.start, quote), self.builder.state());
        texts.iter().for_each(|&text| self.builder.edge(opened, text, read));
        self.delimiter(read, quote, rule.end);
        self.quoted.insert(texts, rule);
        rule.into()
    }

    /// Reads one of the style's own texts, which may also be written with special tokens.
    pub(super) fn delimiter(&mut self, from: StateId, text: &str, to: StateId) {
        self.builder.text_or_tokens(from, text.as_bytes(), &self.lexicon.mentions(text), to);
    }

    pub(super) fn after_delimiter(&mut self, from: StateId, text: &str) -> StateId {
        if text.is_empty() {
            return from;
        }
        let to = self.builder.state();
        self.delimiter(from, text, to);
        to
    }

    /// Whether the container in hand is not JSON, so that keys are bare and strings raw.
    pub(super) fn is_bare(&self) -> bool {
        self.notation != Notation::Brackets
            || matches!(self.lexicon.row().syntax, Syntax::Bare { .. })
    }

    /// The terminals of a key that the schema spells out, if it can be written.
    #[inline]
    pub(super) fn named_lead(&mut self, name: NameId) -> Result<Option<KeyAndColon>> {
        let key = match self.is_bare() {
            true => self.bare_key(name)?,
            false => self.json_constant(name)?,
        };
        Ok(key.map(|key| KeyAndColon { key, colon: self.punctuation.colon }))
    }

    fn bare_key(&mut self, name: NameId) -> Result<Option<Atom>> {
        let key = self.schemas.algebra.name(name);
        self.spend(self.lexicon.work_to_check(key))?;
        let spelling = self.lexicon.row().spell_key(key).filter(|it| self.lexicon.allows(it));
        Ok(spelling.map(|it| self.builder.literal(it.as_bytes())))
    }

    /// The keys in `language` that are not `taken`, and their supply. Bare ones are as written.
    pub(super) fn other_keys(
        &mut self,
        language: &Regex,
        taken: &TakenKeys,
    ) -> Result<(Regex, Supply)> {
        let is_bare = self.is_bare();
        let plain =
            if is_bare { self.lexicon.bare_keys(language) } else { self.lexicon.raw(language) };
        let keys = plain.clone().minus(taken.keys.clone());
        // The stops of a style leave no key without a way to go on, but any text may be excluded.
        let is_endless = language.is_any_text() && self.lexicon.excludes().is_empty();
        let mut supply =
            self.supply_of_keys(&keys, if is_endless { language } else { &plain }, taken.count)?;
        if taken.has_white_space {
            supply = supply.min(Supply::PLENTY);
        }
        // JSON may still write a key that is not plain, with escapes.
        let is_whole = is_bare || self.lexicon.is_plain();
        Ok((if is_whole { keys } else { language.clone().minus(taken.keys.clone()) }, supply))
    }

    /// What no other key may be: `names` as they are written here, and the name of an array's items.
    pub(super) fn taken_keys(&self, names: impl ExactSizeIterator<Item = NameId>) -> TakenKeys {
        let (names, row) = (names.map(|name| self.schemas.algebra.name(name)), self.lexicon.row());
        if !self.is_bare() {
            return TakenKeys {
                count: names.len(),
                keys: Regex::one_of(names),
                has_white_space: false,
            };
        }
        let mut keys: Vec<_> = names.filter_map(|name| row.spell_key(name)).collect();
        if let Some(Items::Named(item)) = row.tags().and_then(|tags| tags.items) {
            keys.push(item.into());
        }
        let has_white_space =
            row.tags().is_none() && keys.iter().any(|it| it.contains(char::is_whitespace));
        TakenKeys { count: keys.len(), keys: Regex::one_of(keys), has_white_space }
    }

    /// The terminals of a key that the schema does not spell out.
    pub(super) fn other_lead(&mut self, keys: &Regex, supply: Supply) -> Result<KeyAndColon> {
        let (spellings, role, colon) = match self.is_bare() {
            true => {
                let role = Role::Bare(BareRole {
                    style: self.lexicon.row().style,
                    what: Distinct::Keys,
                    supply,
                });
                (keys.clone().utf8(), role, self.punctuation.colon)
            }
            false => {
                let colon = self.punctuation.colon_after_other(supply, &mut self.builder)?;
                (self.lexicon.json_string(keys), Role::Key(supply), colon)
            }
        };
        Ok(KeyAndColon {
            key: self.builder.pattern_with_role(spellings, Lexing::Longest, role)?,
            colon,
        })
    }
}

impl<'a> Lowering<'_, 'a> {
    /// A constant as a raw string, unless it holds something banned.
    pub(super) fn raw_constant(&mut self, name: NameId) -> Result<Option<&'a str>> {
        let text = self.schemas.algebra.name(name);
        self.spend(self.lexicon.work_to_check(text))?;
        Ok(self.lexicon.allows(text).then_some(text))
    }

    /// Those of `strings` that hold nothing banned. JSON may still write others, with escapes.
    pub(super) fn plainly_written(&mut self, strings: &StringSet) -> Result<StringSet> {
        let mut constants = Vec::new();
        for &name in &strings.constants {
            constants.extend(self.raw_constant(name)?.map(|_| name));
        }
        Ok(StringSet { constants, ..StringSet::matching(self.lexicon.raw(&strings.language)) })
    }

    /// The terminal for the words of `language` as raw strings. What closes one is no part of it, as
    /// that may be a special token, and so it may end at any match.
    pub(super) fn raw_text(&mut self, language: &Regex) -> Result<Atom> {
        let bytes = match language.is_any_text() {
            true => self.lexicon.any_raw(),
            false => self.lexicon.raw(language).utf8(),
        };
        self.builder.pattern(bytes, Lexing::Any)
    }
}
