//! How strings and keys are written under one style and one list of excluded texts.
//!
//! None of this depends on a schema, so the hundred tools of a request share it.

use std::sync::LazyLock;

use crate::grammar::Mention;
use crate::lexer::{SharedFindings, may_hold};
use crate::regex::{Class, Count, Encoding, Node, Regex};
use crate::style::{ArgumentStyle, StyleRow};

/// A key that no schema describes.
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let letters = || ['A'..='Z', 'a'..='z', '_'..='_'].into_iter();
    Regex::char_in(letters()).then(Regex::char_in(letters().chain(['0'..='9'])).star())
});

#[derive(Default)]
pub(crate) struct Lexicon {
    style: ArgumentStyle,
    /// The style's stops, and then the excluded texts.
    banned: Vec<String>,
    /// `None` if nothing is banned.
    languages: Option<Languages>,
    /// The special tokens that the style's delimiters name.
    specials: Vec<(String, u32)>,
    pub(super) findings: SharedFindings,
}

struct Languages {
    /// The texts that hold a banned one.
    holding: Regex,
    /// All other texts.
    clean: Regex,
    /// The bytes after a JSON string's opening quote, if they hold a banned text before its last.
    holding_in_json: Regex,
    /// The terminal for any raw string, which nearly every schema has.
    any_raw: Regex,
}

impl Lexicon {
    pub fn new(style: ArgumentStyle, excludes: &[&str], specials: Vec<(String, u32)>) -> Self {
        let banned = style.row().stops.iter().chain(excludes);
        let banned: Vec<_> = banned.map(|&text| text.to_owned()).collect();
        let languages = (!banned.is_empty()).then(|| Languages::new(&banned));
        Self { style, banned, languages, specials, findings: SharedFindings::new() }
    }

    /// Whether it was made from these.
    pub fn is_for(&self, style: ArgumentStyle, excludes: &[&str]) -> bool {
        self.style == style && self.excludes() == excludes
    }

    pub(super) fn row(&self) -> &'static StyleRow {
        self.style.row()
    }

    pub(super) fn excludes(&self) -> &[String] {
        &self.banned[self.row().stops.len()..]
    }

    /// Whether it is JSON with nothing excluded, which can write every value.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.banned.is_empty()
    }

    /// The work of one [`Lexicon::allows`].
    pub(super) fn work_to_check(&self, text: &str) -> usize {
        self.banned.len() * (1 + text.len() / 16)
    }

    pub(super) fn allows(&self, spelling: &str) -> bool {
        !self.banned.iter().any(|banned| spelling.contains(banned))
    }

    /// The special tokens that one of the style's delimiters names.
    pub(super) fn mentions(&self, delimiter: &str) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for (name, token) in &self.specials {
            let mention = |(at, _)| Mention { bytes: at..at + name.len(), token: *token };
            mentions.extend(delimiter.match_indices(name).map(mention));
        }
        mentions
    }

    /// The words of `language` that hold nothing banned.
    pub(super) fn raw(&self, language: &Regex) -> Regex {
        let Some(Languages { holding, clean, .. }) = &self.languages else {
            return language.clone();
        };
        // A length stays outermost, where the lexer knows to share the states far from its bound.
        match (as_length(language), language.node()) {
            (Some(length), _) => clean.clone().sized(length),
            _ if !self.may_be_banned(language) => language.clone(),
            (_, Node::Sized(body, length)) => body.clone().minus(holding.clone()).sized(*length),
            _ => language.clone().minus(holding.clone()),
        }
    }

    /// The bytes of every [raw](Self::raw) string.
    pub(super) fn any_raw(&self) -> Regex {
        self.languages.as_ref().map_or_else(|| Regex::any_text().utf8(), |it| it.any_raw.clone())
    }

    /// The JSON strings for the words of `language` that hold nothing banned as they are written.
    ///
    /// Only a string with no conditions may get around that with escapes. Conditions are on characters,
    /// and a term that mixed those with bytes would need a scan of the whole vocabulary at every step.
    pub(super) fn json_string(&self, language: &Regex) -> Regex {
        let Some(languages) = &self.languages else { return language.clone().json_string() };
        let (characters, checks_bytes) = match is_any_text_but_a_list(language) {
            true => (language.clone(), true),
            false => (self.raw(language), self.banned.iter().any(|it| could_lie_in_escape(it))),
        };
        let rest = characters.encoded(Encoding::Json);
        let removed =
            if checks_bytes { languages.holding_in_json.clone() } else { Regex::nothing() };
        Regex::bytes(b"\"").then(rest.minus(removed))
    }

    /// The bare keys that may be written for `described`, which is any text if no schema describes them.
    pub(super) fn bare_keys(&self, described: &Regex) -> Regex {
        let row = self.row();
        let escaped = row.key_escapes.iter().map(|&(sign, _)| sign);
        let keys = match described.is_any_text() {
            true if row.has_free_keys => {
                let entities = row.key_escapes.iter().map(|&(_, entity)| Regex::text(entity));
                Regex::union(entities.chain([any_char_but(escaped)])).plus()
            }
            true => IDENTIFIER.clone(),
            false => {
                let signs = escaped.chain(row.not_in_keys.chars()).chain('\0'..=' ').chain(['<']);
                described.clone().and(any_char_but(signs).plus())
            }
        };
        // Every stop has a sign that these keys lack.
        if self.excludes().is_empty() { keys } else { self.raw(&keys) }
    }

    fn may_be_banned(&self, language: &Regex) -> bool {
        let may_occur = |text: &String| text.chars().all(|it| may_hold(language, it.into()));
        self.banned.iter().any(may_occur)
    }
}

impl Languages {
    fn new(banned: &[String]) -> Self {
        let holding = containing(banned.iter().cloned(), Regex::any_text());
        let clean = Regex::any_text().minus(holding.clone());
        // A symbol below 256 is a byte as well as a scalar.
        let bytes_of = |is_last_a_quote: bool| {
            let texts = banned.iter().filter(move |it| it.ends_with('"') == is_last_a_quote);
            texts.map(|text| text.bytes().map(char::from).collect())
        };
        let holding_in_json = containing(bytes_of(false), Regex::any_text())
            .or(containing(bytes_of(true), Regex::any_char().then(Regex::any_text())));
        Self { any_raw: clean.clone().utf8(), holding, clean, holding_in_json }
    }
}

/// The texts that hold one of `words`, with a word of `rest` after it. The bound on the length changes
/// nothing, but lets a scan pass over tokens that are shorter.
fn containing(words: impl Iterator<Item = String> + Clone, rest: Regex) -> Regex {
    let shortest = words.clone().map(|word| word.chars().count()).min().unwrap_or(0);
    let word = Regex::one_of(words).with_length(shortest as u64, None);
    Regex::sequence([Regex::any_text(), word, rest])
}

/// Whether the escapes of a JSON string could make up part of `text`, as `\u003c` does of `c>`.
fn could_lie_in_escape(text: &str) -> bool {
    text.contains('\\')
        || text.starts_with(|it: char| it.is_ascii_hexdigit() || "unrt".contains(it))
}

fn is_any_text_but_a_list(language: &Regex) -> bool {
    match language.node() {
        Node::Difference(all, list) => all.is_any_text() && matches!(list.node(), Node::Words(_)),
        _ => language.is_any_text(),
    }
}

/// The lengths that `language` allows, if it asks for nothing else.
pub(super) fn as_length(language: &Regex) -> Option<Count> {
    match language.node() {
        Node::Repeat(body, count) if *body == Regex::any_char() => Some(*count),
        _ => None,
    }
}

pub(super) fn any_char_but(signs: impl IntoIterator<Item = char>) -> Regex {
    let signs = Class::new(signs.into_iter().map(|it| (it.into(), it.into())));
    Regex::class(Class::scalars().without(&signs))
}
