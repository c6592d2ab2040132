//! What one lexeme can still become, beside the words that it must not.
//!
//! A lexeme is *used up* if every way to finish it gives one of those words. Both questions here follow
//! the lexer and the set together, so they cost no more than the set is large. Their answers are noted
//! on the set's nodes, and a new word leaves all but a few of those as they were. So a step costs the
//! same however many words there are.

use smallvec::SmallVec;

use super::seen::Cursor;
use super::word::{self, Escape, WordDecoder};
use crate::error::Result;
use crate::lexer::{LexState, Lexer};
use crate::limits::Budget;
use crate::util::{ByteSet, Fingerprint};

/// Each pattern that reads a set's words leaves its own notes. This bounds the search among them.
const MOST_NOTES: usize = 16;

/// A scalar whose word so far is the start of one in a set.
#[derive(Clone)]
pub(super) struct Trace {
    pub decoder: WordDecoder,
    pub cursor: Cursor,
}

/// An answer about one place in a set.
pub(super) struct Note {
    /// That of the lexer state's term, which outlasts the lexer.
    language: Fingerprint,
    decoder: WordDecoder,
    finding: Finding,
}

#[derive(Clone, Copy)]
enum Finding {
    UsedUp,
    /// It is not used up, though its leeway is not known.
    Open,
    /// What [`Outlook::leeway`] gave for this horizon.
    Leeway {
        characters: u8,
        horizon: u8,
    },
}

/// A point within a lexeme.
struct LexemePlace {
    state: LexState,
    trace: Trace,
}

/// What one look past a [`LexemePlace`] shows.
enum Sight {
    UsedUp,
    /// The lexeme can become a new word.
    WayOut,
    /// It is used up if it is at all of these. The likeliest not to be comes last.
    Further(Vec<LexemePlace>),
}

type SymbolBytes = SmallVec<[u8; 8]>;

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
            WordDecoder::String(Escape::None) => {
                next.iter().map(|byte| word::spelling(byte)[0]).chain([b'\\']).collect()
            }
            WordDecoder::String(Escape::Backslash) => {
                let is_next =
                    |&it: &u8| word::unescaped(it).is_some_and(|byte| next.contains(byte));
                (b'"'..b'u').filter(is_next).chain([b'u']).collect()
            }
            WordDecoder::Number(_) if self.ends_new() => {
                word::IN_NUMERALS.iter().copied().collect()
            }
            _ => ByteSet::ALL,
        }
    }

    /// One way to write each thing that could come next in the scalar, the likeliest to fit first.
    /// `candidates` has at least the bytes that could, decoded if this is a string.
    fn spellings(&self, candidates: ByteSet) -> impl Iterator<Item = SymbolBytes> {
        let (decoded, raw) = match self.decoder {
            WordDecoder::String(Escape::None) => (true, &[][..]),
            WordDecoder::String(_) => (false, &b"0123456789abcdefnrtu/\"\\"[..]),
            WordDecoder::Number(_) => (false, &b"1234567890.e-"[..]),
            WordDecoder::Closed | WordDecoder::Keyword => (false, &[][..]),
        };
        let all = (b'0'..word::NUMBER).chain((0..b'0').rev()).chain([word::END]);
        let is_candidate = move |&byte: &u8| candidates.contains(byte);
        let decoded = decoded.then_some(all).into_iter().flatten().filter(is_candidate);
        let raw = raw.iter().copied().filter(is_candidate);
        decoded.map(word::spelling).chain(raw.map(|byte| SymbolBytes::from_slice(&[byte])))
    }

    /// The digits or bytes of a string after which the scalar may still start a word.
    fn followed_bytes(&self) -> ByteSet {
        match self.decoder {
            WordDecoder::Number(_) => (b'0'..=b'9').collect(),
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
        self.is_used_up_given(state, trace, ByteSet::EMPTY)
    }

    /// The same, given that it is used up after each of `known` as the next byte.
    fn is_used_up_given(
        &mut self,
        state: LexState,
        trace: &Trace,
        mut known: ByteSet,
    ) -> Result<bool> {
        // The places from the first to the one at hand, each with those after it that are still to try.
        let mut path = SmallVec::<[(LexemePlace, Vec<LexemePlace>); 2]>::new();
        let mut next = Some(LexemePlace { state, trace: trace.clone() });
        loop {
            if let Some(place) = next {
                match self.look(&place, std::mem::take(&mut known))? {
                    Sight::UsedUp => {}
                    Sight::Further(places) => path.push((place, places)),
                    Sight::WayOut => {
                        path.iter()
                            .for_each(|(it, _)| self.note(it.state, &it.trace, Finding::Open));
                        return Ok(false);
                    }
                }
            }
            let Some((last, untried)) = path.last_mut() else { return Ok(true) };
            next = untried.pop();
            if next.is_none() {
                self.note(last.state, &last.trace, Finding::UsedUp);
                path.pop();
            }
        }
    }

    /// Looks one character past a place, leaving out the `skipped` ones.
    fn look(
        &mut self,
        &LexemePlace { state, ref trace }: &LexemePlace,
        skipped: ByteSet,
    ) -> Result<Sight> {
        self.budget.spend(4)?;
        match self.recall(state, trace) {
            Some(Finding::UsedUp) => return Ok(Sight::UsedUp),
            Some(Finding::Open | Finding::Leeway { characters: 1.., .. }) => {
                return Ok(Sight::WayOut);
            }
            _ => {}
        }
        let has_one_word = trace.decoder.is_zero_for_good();
        if (has_one_word || self.lexer.get(state).is_accepting()) && trace.ends_new() {
            return Ok(Sight::WayOut);
        } else if has_one_word {
            return Ok(Sight::UsedUp);
        }
        self.budget.spend(16)?;
        let mut places = Vec::new();
        for spelling in trace.spellings(self.candidates(state, trace.decoder)?.without(skipped)) {
            let Some(state) = self.state_after(state, &spelling)? else { continue };
            let Some(trace) = trace.after(&spelling) else { return Ok(Sight::WayOut) };
            places.push(LexemePlace { state, trace });
        }
        places.reverse();
        Ok(Sight::Further(places))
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
        let (mut characters, mut has_way_out, mut used_up) = (horizon + 1, false, ByteSet::EMPTY);
        for byte in trace.followed_bytes().iter() {
            let (spelling, length) = (word::spelling(byte), u8::from(!is_continuation(byte)));
            let Some(horizon) = horizon.checked_sub(length) else { continue };
            let Some(next) = self.state_after(state, &spelling)? else { continue };
            let further = match trace.after(&spelling) {
                Some(further) => self.leeway_within(next, &further, horizon, depth)?,
                None => horizon + 1,
            };
            has_way_out |= further > 0;
            // Within a character, no leeway can also mean that just one way to end it is used up.
            if further == 0 && byte.is_ascii() {
                used_up.insert(byte);
            }
            characters = characters.min(further + length);
        }
        if !has_way_out && self.is_used_up_given(state, trace, used_up)? {
            return Ok(0);
        }
        self.note(state, trace, Finding::Leeway { characters, horizon });
        Ok(characters)
    }

    /// At least the bytes that can come next in the lexeme, decoded if it is a string.
    fn candidates(&mut self, state: LexState, decoder: WordDecoder) -> Result<ByteSet> {
        let mut bytes = *self.lexer.get(state).first_bytes();
        if decoder == WordDecoder::PLAIN_STRING {
            bytes |= [b'"', b'\\', word::END].into_iter().collect();
            // Most patterns take no control character, which two looks can show.
            for (escape, controls) in [(br"\u000", 0..0x10), (br"\u001", 0x10..0x20)] {
                if self.state_after(state, escape)?.is_some() {
                    bytes |= controls.collect();
                }
            }
        }
        Ok(bytes)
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
