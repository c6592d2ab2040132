//! What may come next, in words.

use std::ascii::escape_default;

use super::Position;
use crate::error::Result;
use crate::limits::{Budget, Limits};
use crate::parser::Ahead;
use crate::util::{ByteSet, TokenRanges, sort_distinct};

const MOST_LISTED: usize = 8;
const LONGEST_QUOTED: usize = 40;

impl Position {
    /// For example: `null`, `true`, `one of [0-9]` or `the end`.
    pub fn expected(&self, limits: &Limits) -> Result<String> {
        if self.terminated {
            return Ok("nothing".into());
        }
        Ok(describe(self.ahead(&mut limits.step_budget())?, self.is_accepting()))
    }

    /// What the parser can read next, less what the veto removes.
    fn ahead(&self, budget: &mut Budget) -> Result<Ahead<'_>> {
        let (parser, probe) = (&self.parse.engine.parser, self.probe());
        let mut ahead = parser.ahead(&probe.branches, budget)?;
        sort_distinct!(ahead.literals);
        if self.ledger.is_empty() {
            return Ok(ahead);
        }
        for rest in std::mem::take(&mut ahead.literals) {
            ahead.literals.extend(probe.live_after(parser, rest, budget)?.map(|_| rest));
        }
        for byte in std::mem::take(&mut ahead.pattern_bytes).iter() {
            if probe.live_after(parser, &[byte], budget)?.is_some() {
                ahead.pattern_bytes.insert(byte);
            }
        }
        Ok(ahead)
    }
}

fn describe(ahead: Ahead, may_end: bool) -> String {
    let mut parts = listed(ahead.literals.iter().map(|rest| quoted(rest)));
    if ahead.pattern_bytes != ByteSet::EMPTY {
        parts.push(class(&ahead.pattern_bytes));
    }
    let tokens = TokenRanges::new(ahead.token_sets.iter().flat_map(|set| set.ranges()));
    parts.extend(listed(tokens.ranges().map(|range| match range.into_inner() {
        (first, last) if first == last => format!("token {first}"),
        (first, last) => format!("a token from {first} to {last}"),
    })));
    parts.extend(may_end.then(|| "the end".into()));
    match parts.split_last() {
        None => "nothing".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

fn listed(mut all: impl Iterator<Item = String>) -> Vec<String> {
    let mut first: Vec<_> = all.by_ref().take(MOST_LISTED).collect();
    first.extend(Some(all.count()).filter(|&more| more > 0).map(|more| format!("{more} more")));
    first
}

fn class(bytes: &ByteSet) -> String {
    let members: Vec<_> = bytes.iter().collect();
    if let [only] = members[..] {
        return quoted(&[only]);
    }
    let show = |byte| match byte {
        b'-' | b']' | b'^' => format!("\\{}", char::from(byte)),
        b'"' | b'\'' => char::from(byte).into(),
        _ => escape_default(byte).to_string(),
    };
    let runs = members.chunk_by(|a, b| a + 1 == *b).map(|run| match *run {
        [first, _, .., last] => format!("{}-{}", show(first), show(last)),
        _ => run.iter().copied().map(show).collect(),
    });
    format!("one of [{}]", runs.collect::<String>())
}

/// Text between backticks, with escapes for what is not printable or not UTF-8.
pub(super) fn quoted(bytes: &[u8]) -> String {
    let mut shown = String::new();
    for chunk in bytes[..bytes.len().min(LONGEST_QUOTED)].utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() {
                shown.extend(character.escape_default())
            } else {
                shown.push(character)
            }
        }
        shown.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    format!("`{shown}{}`", if bytes.len() > LONGEST_QUOTED { "..." } else { "" })
}

/// The first character of `bytes`, which are not empty.
pub(super) fn quoted_char(bytes: &[u8]) -> String {
    let first = bytes.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    quoted(&bytes[..first.map_or(1, char::len_utf8)])
}
