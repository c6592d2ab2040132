//! The language of any run of neighbouring chunks of a text.
//!
//! A chain in which each chunk may be followed by the next would be as deep as the text is long. So
//! the runs from one chunk on are put together from [`ChunkBlock`]s of doubling length, as the sums of a
//! Fenwick tree are. A trie over the first chunks then spares a derivative the look at every start.

use crate::error::Result;
use crate::formats::language::Language;
use crate::limits::Budget;
use crate::regex::Regex;

/// About how many terms are made for a chunk.
const TERMS_PER_CHUNK: usize = 8;
/// The trie stops where this few starts are left, or after this many chunks.
const FEW_STARTS: usize = 4;
const DEEPEST_TRIE: usize = 12;

/// The runs of `chunks`, each joined into one text, and the empty text.
pub(super) fn runs_of<'a>(
    chunks: impl IntoIterator<Item = &'a str>,
    budget: &mut Budget,
) -> Result<Language> {
    let mut text = ChunkedText { chunks: Vec::new(), runs_from: Vec::new() };
    for chunk in chunks.into_iter().filter(|chunk| !chunk.is_empty()) {
        budget.spend(TERMS_PER_CHUNK + chunk.len())?;
        budget.ensure_room(Language::bytes_of_literal(chunk.as_bytes()))?;
        text.chunks.push((chunk, Language::literal(chunk.as_bytes()).term().clone()));
    }
    text.find_runs(budget)?;
    let starts = (0..text.chunks.len()).collect();
    Ok(Language::of_scalars(text.trie(starts, 0, budget)?.optional()))
}

struct ChunkedText<'a> {
    /// Each with its term.
    chunks: Vec<(&'a str, Regex)>,
    /// The nonempty runs that start with each.
    runs_from: Vec<Regex>,
}

/// Some neighbouring chunks.
#[derive(Clone)]
struct ChunkBlock {
    /// The nonempty runs that start with the first.
    leading: Regex,
    whole: Regex,
}

impl ChunkBlock {
    /// The leading runs, if those of what comes next are `next`.
    fn leading_into(&self, next: &Regex) -> Regex {
        self.whole.clone().then(next.clone()).or(self.leading.clone())
    }
}

impl ChunkedText<'_> {
    fn find_runs(&mut self, budget: &mut Budget) -> Result<()> {
        let alone =
            |(_, term): &(_, Regex)| ChunkBlock { leading: term.clone(), whole: term.clone() };
        let mut blocks: Vec<_> = self.chunks.iter().map(alone).collect();
        self.runs_from = vec![Regex::nothing(); blocks.len()];
        for start in (0..blocks.len()).rev() {
            budget.spend(TERMS_PER_CHUNK)?;
            let doublings = (start + 1).trailing_zeros();
            for half in (0..doublings).map(|doubling| 1 << doubling) {
                let Some(second) = blocks.get(start + half) else { break };
                let whole = blocks[start].whole.clone().then(second.whole.clone());
                blocks[start] =
                    ChunkBlock { leading: blocks[start].leading_into(&second.leading), whole };
            }
            let next = self.runs_from.get(start + (1 << doublings));
            self.runs_from[start] = blocks[start].leading_into(next.unwrap_or(&Regex::nothing()));
        }
        Ok(())
    }

    /// The nonempty runs from any of `starts`.
    fn trie(&self, mut starts: Vec<usize>, depth: usize, budget: &mut Budget) -> Result<Regex> {
        budget.spend(TERMS_PER_CHUNK + starts.len())?;
        if starts.len() <= FEW_STARTS || depth == DEEPEST_TRIE {
            return Ok(Regex::union(starts.into_iter().map(|start| self.runs_from[start].clone())));
        }
        starts.sort_unstable_by_key(|&start| self.chunks[start].0);
        let mut branches = Vec::new();
        for alike in starts.chunk_by(|&a, &b| self.chunks[a].0 == self.chunks[b].0) {
            let next = alike.iter().map(|start| start + 1).filter(|&it| it < self.chunks.len());
            let rest = self.trie(next.collect(), depth + 1, budget)?;
            branches.push(self.chunks[alike[0]].1.clone().then(rest.optional()));
        }
        Ok(Regex::union(branches))
    }
}

/// Each scalar of `text`.
pub(super) fn characters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}

/// The longest runs in `text` of white space, of letters, digits and `_`, and of anything else.
pub(super) fn words(mut text: &str) -> impl Iterator<Item = &str> {
    let kind = |it: char| (it.is_whitespace(), it.is_alphanumeric() || it == '_');
    std::iter::from_fn(move || {
        let first = kind(text.chars().next()?);
        let (word, rest) = text.split_at(text.find(|it| kind(it) != first).unwrap_or(text.len()));
        text = rest;
        Some(word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lexer::Solver;

    #[test]
    fn the_runs_are_the_slices() {
        let mut solver = Solver::new(Budget::unlimited());
        for text in ["", "a", "abcab", "aabacbbcaaabcabacbaacb"] {
            let runs = runs_of(characters(text), &mut solver.budget).unwrap();
            let mut candidates = vec![String::new()];
            while let Some(candidate) = candidates.pop() {
                let is_run = solver.matches(runs.term(), &candidate).unwrap();
                assert_eq!(is_run, text.contains(&candidate), "{candidate} in {text}");
                candidates
                    .extend("abc".chars().filter(|_| is_run).map(|it| format!("{candidate}{it}")));
            }
        }
    }

    #[test]
    fn words_are_runs_of_one_kind() {
        assert_eq!(Vec::from_iter(words("a-_é1 \n.,")), ["a", "-", "_é1", " \n", ".,"]);
    }
}
