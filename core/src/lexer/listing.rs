//! Lists the words of a small language, and counts those of a large one.

use std::cmp::Reverse;

use super::Solver;
use super::derivative::{derive, edges};
use crate::error::Result;
use crate::regex::{Edge, Regex};

/// How far a count looks. Most languages have shown billions of words by then, or all that they have.
const LONGEST_COUNTED: usize = 48;

impl Solver {
    /// The words of a language over scalars, if they are at most `most`.
    pub fn words(&mut self, language: &Regex, most: usize) -> Result<Option<Vec<String>>> {
        Self::check_depth(language)?;
        // Each prefix that is pending leads to a word of its own.
        let (mut words, mut pending) = (Vec::new(), vec![(String::new(), language.clone())]);
        while let Some((prefix, rest)) = pending.pop() {
            words.extend(rest.is_nullable().then(|| prefix.clone()));
            let mut scalars = '\0'..=char::MAX;
            while let Some(first) = scalars.next() {
                let next = derive(&rest, first.into(), &mut self.deriver())?;
                let last = char::from_u32(next.until.min(char::MAX.into())).unwrap_or('\u{D7FF}');
                if self.is_inhabited(&next.rest)? {
                    for scalar in (first..=last).take(most.saturating_add(1)) {
                        self.budget.spend(2 + prefix.len() / 16)?;
                        pending.push((format!("{prefix}{scalar}"), next.rest.clone()));
                    }
                    if words.len() + pending.len() > most {
                        return Ok(None);
                    }
                }
                scalars = last..=char::MAX;
                scalars.next();
            }
        }
        Ok(Some(words))
    }

    /// A quick lower bound on the number of words. It counts the ways along one path, which takes the
    /// widest range of ASCII symbols at each step. Billions count as endless, since no text holds them.
    pub fn fewest_words(&mut self, language: &Regex) -> Result<u64> {
        if language.is_any_text() {
            return Ok(u64::MAX);
        }
        let (mut rest, mut count) = (language.clone(), u64::from(self.is_inhabited(language)?));
        for _ in 0..LONGEST_COUNTED {
            let mut ranges = edges(&rest, (0, 0x7F), &mut self.deriver())?;
            ranges.sort_by_key(|edge| Reverse(edge.last - edge.first));
            let mut widest = None;
            for edge in ranges {
                if self.is_inhabited(&edge.target)? {
                    widest = Some(edge);
                    break;
                }
            }
            let Some(Edge { first, last, target }) = widest else { break };
            count = count.saturating_mul((last - first + 1).into());
            if target == rest || count > u32::MAX.into() {
                return Ok(u64::MAX);
            }
            rest = target;
        }
        Ok(count)
    }
}
