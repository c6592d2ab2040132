//! A language of parts of a text, with conditions on what is around them.

use super::Regex;

/// One way for a terminal to match. The terms are over scalars.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Match {
    /// What all the text before must be. Only its last character, or its being empty, may decide that.
    pub preceded_by: Regex,
    pub text: Regex,
    /// What all the rest of the text must be.
    pub followed_by: Regex,
}

impl Match {
    /// It may stand anywhere.
    pub fn plain(text: Regex) -> Self {
        Self { preceded_by: Regex::any_text(), text, followed_by: Regex::any_text() }
    }

    pub fn is_plain(&self) -> bool {
        !self.looks_back() && !self.looks_ahead()
    }

    pub fn looks_back(&self) -> bool {
        !self.preceded_by.is_any_text()
    }

    pub fn looks_ahead(&self) -> bool {
        !self.followed_by.is_any_text()
    }

    /// The texts of them all, wherever each may stand.
    pub fn texts<'a>(matches: impl IntoIterator<Item = &'a Self>) -> Regex {
        Regex::union(matches.into_iter().map(|it| it.text.clone()))
    }
}
