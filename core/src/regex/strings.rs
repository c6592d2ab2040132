//! Sets of strings, searched by how they line up with a text.

use super::Regex;
use crate::error::Result;
use crate::limits::Budget;
use crate::util::sort_distinct;

/// Nonempty strings in sorted order.
pub(crate) struct Strings<'a>(Vec<&'a str>);

/// The members of a set that agree with a text from its start.
pub(crate) struct Overlap<'a> {
    /// Those that the text starts with, shortest first.
    pub prefixes: Vec<&'a str>,
    /// One that starts with the whole text, and goes on.
    pub longer: Option<&'a str>,
}

impl Overlap<'_> {
    pub fn exists(&self) -> bool {
        self.longer.is_some() || !self.prefixes.is_empty()
    }
}

impl<'a> Strings<'a> {
    pub fn new(strings: impl IntoIterator<Item = &'a str>) -> Self {
        let mut strings: Vec<_> = strings.into_iter().filter(|it| !it.is_empty()).collect();
        sort_distinct!(strings);
        Self(strings)
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The texts that hold a member anywhere.
    pub fn holders(&self) -> Regex {
        Regex::sequence([Regex::any_text(), Regex::any_of(self.iter()), Regex::any_text()])
    }

    pub fn overlap(&self, text: &str, budget: &mut Budget) -> Result<Overlap<'a>> {
        let (mut longer, mut prefixes) = (&self.0[..], Vec::new());
        for (at, byte) in text.bytes().enumerate() {
            if longer.is_empty() {
                break;
            }
            budget.spend(1)?;
            longer = &longer[longer.partition_point(|it| it.as_bytes()[at] < byte)..];
            longer = &longer[..longer.partition_point(|it| it.as_bytes()[at] == byte)];
            if longer.first().is_some_and(|it| it.len() == at + 1) {
                prefixes.extend(longer.split_off_first());
            }
        }
        Ok(Overlap { prefixes, longer: longer.first().copied() })
    }

    /// Each place in `text` where a member stands, in order, with that member.
    pub fn find_in(&self, text: &str, budget: &mut Budget) -> Result<Vec<(usize, &'a str)>> {
        let mut found = Vec::new();
        for (start, _) in text.char_indices().take_while(|_| !self.is_empty()) {
            let members = self.overlap(&text[start..], budget)?.prefixes;
            found.extend(members.into_iter().map(|member| (start, member)));
        }
        Ok(found)
    }
}

impl Regex {
    /// Like [`Regex::one_of`]. The bound on the length changes nothing, but lets a scan pass over
    /// tokens that are shorter.
    pub(crate) fn any_of<'a>(words: impl Iterator<Item = &'a str> + Clone) -> Self {
        let shortest = words.clone().map(|word| word.chars().count()).min().unwrap_or(0);
        Self::one_of(words).with_length(shortest as u64, None)
    }
}
