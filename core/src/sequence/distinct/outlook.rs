//! What one lexeme can still become, beside the words that it must not.
//!
//! A lexeme is *used up* if every way to finish it gives one of those words. Both questions here follow
//! the lexer and the set together, so they cost no more than the set is large. Their answers are noted
//! on the set's nodes, and a new word leaves all but a few of those as they were. So a step costs the
//! same however many words there are.

use smallvec::SmallVec;

use super::seen::Cursor;
use super::word::{self, Decoder, Escape};
use crate::error::Result;
use crate::lexer::{LexState, Lexer};
use crate::limits::Budget;
use crate::util::{ByteSet, Fingerprint};

/// Each pattern that reads a set's words leaves its own notes. This bounds the search among them.
const MOST_NOTES: usize = 16;

/// A scalar whose word so far is the start of one in a set.
#[derive(Clone)]
pub(super) struct Trace {
    pub decoder: Decoder,
    pub cursor: Cursor,
}

/// An answer about one place in a set.
pub(super) struct Note {
    /// That of the lexer state's term, which outlasts the lexer.
    language: Fingerprint,
    decoder: Decoder,
    finding: Finding,
}

#[derive(Clone, Copy)]
enum Finding {
    UsedUp,
    /// What [`Outlook::leeway`] gave for this horizon.
    Leeway {
        characters: u8,
        horizon: u8,
    },
}

type Spelling = SmallVec<[u8; 8]>;

impl Trace {
    /// `None` if the scalar then differs from every word, or is not JSON.
    pub fn after(&self, spelling: &[u8]) -> Option<Self> {
        let (mut decoder, mut cursor) = (self.decoder, Some(self.cursor.clone()));
        let follow = &mut |byte| cursor = cursor.take().and_then(|it| it.after(byte));
        for &byte in spelling {
            decoder = decoder.after(byte, follow)?;
        }
        Some(Self { decoder, cursor: cursor? })
    }

    /// Whether the scalar differs from every word if it ends here.
    pub fn ends_new(&self) -> bool {
        let mut cursor = Some(self.cursor.clone());
        self.decoder.finish(&mut |byte| cursor = cursor.take().and_then(|it| it.after(byte)));
        cursor.is_none()
    }

    /// At least the bytes after which the scalar may still be one of the words, or has been.
    pub fn risky_bytes(&self) -> ByteSet {
        let next = self.cursor.next_bytes();
        match self.decoder {
            Decoder::String(Escape::None) => {
                next.iter().map(|byte| word::spelling(byte)[0]).chain([b'\\']).collect()
            }
            Decoder::String(Escape::Backslash) => {
                let is_next =
                    |&it: &u8| word::unescaped(it).is_some_and(|byte| next.contains(byte));
                (b'"'..b'u').filter(is_next).chain([b'u']).collect()
            }
            Decoder::Number(_) if self.ends_new() => word::IN_NUMERALS.iter().copied().collect(),
            _ => ByteSet::ALL,
        }
    }

    /// One way to write each thing that could come next in the scalar, the likeliest to fit first.
    /// Some that start with none of `first_bytes` are left out.
    fn spellings(&self, first_bytes: &ByteSet) -> impl Iterator<Item = Spelling> {
        let (decoded, raw) = match self.decoder {
            Decoder::String(Escape::None) => (true, &[][..]),
            Decoder::String(_) => (false, &b"0123456789abcdefnrtu/\"\\"[..]),
            Decoder::Number(_) => (false, &b"1234567890.e-"[..]),
            Decoder::Closed | Decoder::Keyword => (false, &[][..]),
        };
        let all = (b'0'..word::NUMBER).chain((0..b'0').rev()).chain([word::END]);
        let may_fit = |&byte: &u8| first_bytes.contains(byte) || !word::is_spelled_as_itself(byte);
        let decoded = decoded.then_some(all).into_iter().flatten().filter(may_fit);
        let decoded = decoded.map(word::spelling);
        decoded.chain(raw.iter().map(|&byte| Spelling::from_slice(&[byte])))
    }

    /// The digits or bytes of a string after which the scalar may still start a word.
    fn followed_bytes(&self) -> ByteSet {
        match self.decoder {
            Decoder::Number(_) => (b'0'..=b'9').collect(),
            _ => self.cursor.next_bytes().iter().filter(|&byte| byte < word::NUMBER).collect(),
        }
    }
}

pub(super) struct Outlook<'a> {
    pub lexer: &'a Lexer,
    pub budget: &'a mut Budget,
}

impl Outlook<'_> {
    /// Whether every way to finish the lexeme from `state` gives a word of the set.
    pub fn is_used_up(&mut self, state: LexState, trace: &Trace) -> Result<bool> {
        // A place stays on the list until all after it has proved to be used up.
        let mut pending = SmallVec::<[_; 2]>::new();
        pending.push((state, trace.clone(), false));
        while let Some((state, trace, is_proved)) = pending.pop() {
            self.budget.spend(4)?;
            if is_proved {
                self.note(state, &trace, Finding::UsedUp);
                continue;
            }
            if matches!(self.recall(state, &trace), Some(Finding::UsedUp)) {
                continue;
            }
            let has_one_word = trace.decoder.is_zero_for_good();
            if (has_one_word || self.lexer.get(state).is_accepting()) && trace.ends_new() {
                return Ok(false);
            }
            if has_one_word {
                continue;
            }
            pending.push((state, trace.clone(), true));
            let first = pending.len();
            let first_bytes = self.lexer.get(state).first_bytes();
            for spelling in trace.spellings(first_bytes) {
                let Some(next) = self.state_after(state, &spelling)? else { continue };
                let Some(further) = trace.after(&spelling) else { return Ok(false) };
                pending.push((next, further, false));
            }
            pending[first..].reverse();
            self.budget.spend(16)?;
        }
        Ok(true)
    }

    /// The fewest digits, or characters of a string, after which the lexeme could be used up without
    /// having ended. Any number over `horizon` stands for all such. The scalar is not in an escape or
    /// an exponent.
    pub fn leeway(&mut self, state: LexState, trace: &Trace, horizon: u8) -> Result<u8> {
        self.leeway_within(state, trace, horizon, char::MAX_LEN_UTF8 * (usize::from(horizon) + 2))
    }

    /// `depth` bounds the recursion. Only a damaged grammar, whose strings are not UTF-8, uses it up.
    fn leeway_within(
        &mut self,
        state: LexState,
        trace: &Trace,
        horizon: u8,
        depth: usize,
    ) -> Result<u8> {
        let Some(depth) = depth.checked_sub(1) else { return Ok(0) };
        match self.recall(state, trace) {
            Some(Finding::UsedUp) => return Ok(0),
            Some(Finding::Leeway { characters, horizon: seen })
                if characters <= seen || seen >= horizon =>
            {
                return Ok(characters);
            }
            _ => self.budget.spend(4)?,
        }
        let (mut characters, mut has_way_out) = (horizon + 1, false);
        for byte in trace.followed_bytes().iter() {
            let (spelling, length) = (word::spelling(byte), u8::from(!is_continuation(byte)));
            let Some(horizon) = horizon.checked_sub(length) else { continue };
            let Some(next) = self.state_after(state, &spelling)? else { continue };
            let further = match trace.after(&spelling) {
                Some(further) => self.leeway_within(next, &further, horizon, depth)?,
                None => horizon + 1,
            };
            has_way_out |= further > 0;
            characters = characters.min(further + length);
        }
        if !has_way_out && self.is_used_up(state, trace)? {
            return Ok(0);
        }
        self.note(state, trace, Finding::Leeway { characters, horizon });
        Ok(characters)
    }

    fn state_after(&mut self, mut state: LexState, spelling: &[u8]) -> Result<Option<LexState>> {
        for &byte in spelling {
            state = self.lexer.next(self.lexer.get(state), byte, self.budget)?;
            if state == LexState::DEAD {
                return Ok(None);
            }
        }
        Ok(Some(state))
    }

    fn recall(&self, state: LexState, trace: &Trace) -> Option<Finding> {
        let about = (self.lexer.get(state).term().fingerprint(), trace.decoder);
        let find = |notes: &mut Vec<Note>| {
            notes.iter().find(|it| (it.language, it.decoder) == about).map(|it| it.finding)
        };
        trace.cursor.with_notes(find).flatten()
    }

    fn note(&self, state: LexState, &Trace { decoder, ref cursor }: &Trace, finding: Finding) {
        if !decoder.is_settled() {
            return;
        }
        let language = self.lexer.get(state).term().fingerprint();
        cursor.with_notes(|notes| {
            notes.retain(|it| (it.language, it.decoder) != (language, decoder));
            if notes.len() == MOST_NOTES {
                notes.remove(0);
            }
            notes.push(Note { language, decoder, finding });
        });
    }
}

/// Whether a byte of UTF-8 is not the first of its character.
pub(super) fn is_continuation(byte: u8) -> bool {
    (0x80..0xC0).contains(&byte)
}
