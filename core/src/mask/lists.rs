//! Reads terminals on from a [`SuffixList`], a token at a time.

use std::collections::BTreeMap;

use super::Engine;
use super::leftovers::LiteralMatches;
use crate::error::Result;
use crate::grammar::Lexing;
use crate::lexer::{LexState, Lexer};
use crate::limits::Budget;
use crate::parser::{Frame, LiteralRange};
use crate::util::sort_distinct;
use crate::vocab::{Suffix, SuffixList, SuffixParts, ViewScan};

/// How many suffixes are judged by their first byte, and how many bytes are read, for one unit of work.
const SUFFIXES_PER_UNIT: usize = 32;
const BYTES_PER_UNIT: usize = 4;

impl Engine {
    pub(super) fn scan_list(
        &self,
        list: &SuffixList,
        start: LexState,
        lexing: Lexing,
        budget: &mut Budget,
    ) -> Result<ViewScan> {
        let lexer = &self.parser.lexer;
        let first = lexer.get(start).first_bytes();
        budget.spend(list.suffixes().len() / SUFFIXES_PER_UNIT)?;
        let starts = list.suffixes().iter().filter(|it| first.contains(it.first_byte));
        let starts: Vec<_> = starts.copied().collect();

        let mut scanner = ListScanner { lexer, start, lexing, lexemes: Vec::new() };
        let (mut inside, mut rest) = (Vec::new(), Vec::new());
        for of_one_token in starts.chunk_by(|a, b| a.token == b.token) {
            let (longest, before) = (of_one_token[0], rest.len());
            if scanner.survives(longest.bytes(&self.vocab), of_one_token, &mut rest, budget)? {
                inside.push(longest.token);
                rest.truncate(before);
            }
        }
        let inside = self.token_set(self.vocab.scans().set_of(&inside), budget);
        Ok(ViewScan { inside, rest: SuffixParts::from(SuffixList::new(rest)).into() })
    }

    pub(super) fn match_literals_in_list(
        &self,
        list: &SuffixList,
        frame: &Frame,
        budget: &mut Budget,
    ) -> Result<LiteralMatches> {
        budget.spend(list.suffixes().len() / SUFFIXES_PER_UNIT)?;
        let (mut inside, mut rests) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let starts = list.suffixes().iter();
        for suffix in starts.filter(|it| frame.literal_starts.contains(it.first_byte)) {
            let (mut bytes, mut range) = (suffix.bytes(&self.vocab), LiteralRange::all(frame));
            while let Some((&byte, rest)) = bytes.split_first().filter(|_| !range.is_empty()) {
                budget.spend(1)?;
                let (ended, longer) = self.parser.read_literals(frame, range, byte);
                if rest.is_empty() {
                    inside.extend((ended.is_some() || !longer.is_empty()).then_some(suffix.token));
                } else if let Some(index) = ended {
                    rests.entry(index).or_default().push(Suffix::of(suffix.token, rest));
                }
                (bytes, range) = (rest, longer);
            }
        }
        let rests = rests.into_iter().map(|(index, rest)| (index, SuffixList::new(rest).into()));
        let inside = self.token_set(self.vocab.scans().set_of(&inside), budget);
        Ok(LiteralMatches { inside, rests: rests.collect() })
    }
}

/// Runs a pattern from several places in a token at once.
struct ListScanner<'a> {
    lexer: &'a Lexer,
    start: LexState,
    lexing: Lexing,
    /// Those that are live. Two that come to the same state go on as one.
    lexemes: Vec<OpenLexeme>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct OpenLexeme {
    state: LexState,
    /// Under longest match, what is left after its last match so far.
    after_match: Option<Suffix>,
}

impl ListScanner<'_> {
    /// Whether the pattern is live at the token's end, from any of `starts`. Adds to `rest` what is left
    /// wherever it can end. `bytes` are those of the first start.
    fn survives(
        &mut self,
        bytes: &[u8],
        starts: &[Suffix],
        rest: &mut Vec<Suffix>,
        budget: &mut Budget,
    ) -> Result<bool> {
        let (token, mut starts) = (starts[0].token, starts.iter().peekable());
        self.lexemes.clear();
        for at in 0..bytes.len() {
            let here = Suffix::of(token, &bytes[at..]);
            if starts.next_if_eq(&&here).is_some() {
                self.lexemes.push(OpenLexeme { state: self.start, after_match: None });
            } else if self.lexemes.is_empty() && starts.peek().is_none() {
                break;
            }
            budget.spend(usize::from(at % BYTES_PER_UNIT == 0) * (1 + self.lexemes.len()))?;
            self.read_first_byte(here, rest, budget)?;
        }
        Ok(!self.lexemes.is_empty())
    }

    #[inline]
    fn read_first_byte(
        &mut self,
        here: Suffix,
        rest: &mut Vec<Suffix>,
        budget: &mut Budget,
    ) -> Result<()> {
        for lexeme in &mut self.lexemes {
            let state = self.lexer.get(lexeme.state);
            match self.lexing {
                _ if !state.is_accepting() => {}
                Lexing::Longest => lexeme.after_match = Some(here),
                _ => rest.extend((rest.last() != Some(&here)).then_some(here)),
            }
            lexeme.state = self.lexer.next(state, here.first_byte, budget)?;
            rest.extend(lexeme.after_match.filter(|_| lexeme.state == LexState::DEAD));
        }
        self.lexemes.retain(|lexeme| lexeme.state != LexState::DEAD);
        sort_distinct!(self.lexemes);
        Ok(())
    }
}
