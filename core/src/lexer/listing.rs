//! Lists the words of a small language.

use super::Solver;
use super::derivative::derive;
use crate::error::Result;
use crate::regex::Regex;

impl Solver {
    /// The words of a language over scalars, if they are at most `most`, with at most `longest` bytes.
    pub fn words(
        &mut self,
        language: &Regex,
        most: usize,
        longest: usize,
    ) -> Result<Option<Vec<String>>> {
        Self::check_depth(language)?;
        // Each prefix that is pending leads to a word of its own.
        let (mut words, mut pending) = (Vec::new(), vec![(String::new(), language.clone())]);
        while let Some((prefix, rest)) = pending.pop() {
            words.extend(rest.is_nullable().then(|| prefix.clone()));
            let mut scalars = '\0'..=char::MAX;
            while let Some(first) = scalars.next() {
                let next = derive(&rest, first.into(), &mut self.budget)?;
                let last = char::from_u32(next.until.min(char::MAX.into())).unwrap_or('\u{D7FF}');
                if self.is_inhabited(&next.rest)? {
                    let longer = (first..=last).take(most + 1).map(|it| format!("{prefix}{it}"));
                    pending.extend(longer.map(|it| (it, next.rest.clone())));
                    if words.len() + pending.len() > most || prefix.len() >= longest {
                        return Ok(None);
                    }
                }
                scalars = last..=char::MAX;
                scalars.next();
            }
        }
        Ok(Some(words))
    }
}
