//! Says why a grammar matches no text. The sources are read again for that, so a grammar that does match
//! keeps no names or places.

use foldhash::HashSet;

use super::grammar::{Description, child_named};
use super::source::Source;
use super::{Binding, Grammar};
use crate::error::{Error, ErrorKind};
use crate::formats;
use crate::grammar::Pattern;
use crate::limits::Limits;

/// `culprit` is the terminal whose lexemes cannot end, if that is the cause.
#[cold]
pub(super) fn explain(grammar: &Grammar, culprit: Option<&Pattern>, limits: &Limits) -> Error {
    let mut search = CauseSearch { culprit, limits, seen: HashSet::default() };
    match limits.with_stack(grammar.0.depth, || Ok(search.cause_in(&grammar.0))) {
        Ok(Some(error)) | Err(error) => error,
        Ok(None) => unsatisfiable(&match culprit {
            Some(culprit) => formats::why_it_cannot_end("a terminal", culprit),
            None => "every alternative needs something that matches nothing".into(),
        }),
    }
}

fn unsatisfiable(cause: &str) -> Error {
    Error::new(ErrorKind::Unsatisfiable, format!("no text matches: {cause}"))
}

struct CauseSearch<'a> {
    culprit: Option<&'a Pattern>,
    limits: &'a Limits,
    /// The addresses of the grammars that have been read. One may be bound in many places.
    seen: HashSet<usize>,
}

impl CauseSearch<'_> {
    fn cause_in(&mut self, grammar: &Description) -> Option<Error> {
        if !self.seen.insert(std::ptr::from_ref(grammar).addr()) {
            return None;
        }
        let own = match &grammar.source {
            Source::Text(text, format) => {
                formats::why_empty(text, format, self.limits, self.culprit)
            }
            Source::Choices(choices) if choices.is_empty() && self.culprit.is_none() => {
                Some(unsatisfiable("there are no choices"))
            }
            _ => None,
        };
        own.or_else(|| {
            grammar.bindings.iter().find_map(|(name, binding)| match binding {
                Binding::Grammar(child) => {
                    Some(self.cause_in(&child.0)?.within(&child_named(name)))
                }
                _ => None,
            })
        })
    }
}
