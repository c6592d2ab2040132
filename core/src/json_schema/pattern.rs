//! The keyword `pattern`, and the keys of `patternProperties`.

use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Budget, Limits};
use crate::pattern::{
    self, Dialect, Extent, Flags, KnownClasses, PatternError, PatternSource, PatternSpan,
};
use crate::regex::Regex;

/// The strings in which the pattern finds a match, anywhere. Its groups nest from `depth` on.
pub(super) fn language(
    text: &str,
    depth: usize,
    limits: &Limits,
    budget: &mut Budget,
) -> Result<Regex> {
    let (origin, flags) = (PatternSpan { start: 0, end: text.len() }, Flags::default());
    let source = PatternSource { text, origin, dialect: &Dialect::JSON_SCHEMA, flags, depth };
    pattern::parse(&source, &mut KnownClasses::default(), limits, budget)
        .and_then(|parsed| pattern::language(&parsed.tree, Extent::AnyPart, budget))
        .map_err(|failure| explain(failure, text))
}

fn explain(PatternError { error, place }: PatternError, text: &str) -> Error {
    let Some(place) = place.filter(|_| error.kind() != ErrorKind::Limit) else { return error };
    let character = text[..place.start].chars().count() + 1;
    Error::new(
        error.kind(),
        format!("at character {character} of the pattern: {}", error.message()),
    )
}
