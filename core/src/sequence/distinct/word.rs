//! *Words*: one spelling for each JSON value, made while the value is still being read.
//!
//! | Value | Word |
//! | --- | --- |
//! | `"a"`, `"\u0061"` | The decoded UTF-8, then [`END`] |
//! | `120`, `120.0`, `1.2e2` | [`NUMBER`], the sign, the significant digits, and the power of ten |
//! | `true`, `false`, `null` | One byte |
//! | An array or an object | [`ARRAY`] or [`OBJECT`], then a fingerprint of its members |
//!
//! The tags are bytes that UTF-8 never has, and no word is the start of another.

use smallvec::SmallVec;

use crate::util::{Chain, Fingerprint};

pub(super) type Word = SmallVec<[u8; 40]>;

pub(super) const NUMBER: u8 = 0xF8;
const TRUE: u8 = 0xF9;
const FALSE: u8 = 0xFA;
const NULL: u8 = 0xFB;
pub(super) const ARRAY: u8 = 0xFC;
pub(super) const OBJECT: u8 = 0xFD;
pub(super) const END: u8 = 0xFF;

pub(super) const WHITE_SPACE: &[u8] = b" \t\n\r";
pub(super) const IN_NUMERALS: &[u8] = b"0123456789.eE+-";

/// Bytes that are cheap to copy however many they are.
#[derive(Clone, Default)]
pub(super) struct Rope {
    earlier: Chain<Word>,
    last: Word,
}

impl Rope {
    pub fn is_empty(&self) -> bool {
        self.last.is_empty()
    }

    pub fn push(&mut self, byte: u8) {
        if self.last.len() == self.last.inline_size() {
            self.earlier.push(std::mem::take(&mut self.last));
        }
        self.last.push(byte);
    }

    pub fn join(self) -> Word {
        if self.earlier.is_empty() {
            return self.last;
        }
        let pieces: Vec<_> = [&self.last].into_iter().chain(self.earlier.iter()).collect();
        pieces.into_iter().rev().flatten().copied().collect()
    }
}

/// The word of a container. Half a byte at a time keeps the nodes of a set small.
pub(super) fn of_container(tag: u8, members: Fingerprint) -> Word {
    [tag]
        .into_iter()
        .chain(members.to_bytes().into_iter().flat_map(|it| [it >> 4, it & 15]))
        .collect()
}

/// Whether a byte stands in a string as it does in the string's word.
pub(super) fn is_spelled_as_itself(byte: u8) -> bool {
    !matches!(byte, ..b' ' | b'"' | b'\\' | NUMBER..)
}

/// The plainest way to write a byte of a string's word.
pub(super) fn spelling(byte: u8) -> SmallVec<[u8; 8]> {
    let hex = |digit: u8| b"0123456789abcdef"[usize::from(digit)];
    match byte {
        END => SmallVec::from_slice(b"\""),
        b'"' | b'\\' => SmallVec::from_slice(&[b'\\', byte]),
        ..b' ' => SmallVec::from_slice(&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)]),
        _ => SmallVec::from_slice(&[byte]),
    }
}

/// The byte that a backslash and `letter` stand for, unless that is no escape or needs more.
pub(super) fn unescaped(letter: u8) -> Option<u8> {
    let found = b"\"\\/bfnrt".iter().position(|&it| it == letter)?;
    Some(b"\"\\/\x08\x0C\n\r\t"[found])
}

/// Turns the bytes of one scalar into its word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WordDecoder {
    String(Escape),
    /// A string, after its closing quote.
    Closed,
    Number(Numeral),
    Keyword,
}

/// How far into an escape a string is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escape {
    None,
    Backslash,
    /// After `read` bytes of a `\uXXXX`, or of a pair of them, whose digits so far are `digits`.
    Unicode {
        read: u8,
        digits: u32,
    },
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Numeral {
    part: Part,
    is_negative: bool,
    /// Whether it has had a digit other than zero.
    is_nonzero: bool,
    /// The zeros since the last other digit. They join the word only if another follows.
    zeros: u32,
    /// The place of the first significant digit, as the digits are written.
    place: i32,
    exponent: i32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Whole,
    Fraction,
    Exponent {
        sign: i32,
    },
}

impl WordDecoder {
    pub const PLAIN_STRING: Self = Self::String(Escape::None);

    /// The decoder after the first byte of a scalar, if one can start so.
    pub fn begin(byte: u8, emit: &mut impl FnMut(u8)) -> Option<Self> {
        let keyword = match byte {
            b'"' => return Some(Self::PLAIN_STRING),
            b'-' | b'0'..=b'9' => {
                emit(NUMBER);
                return Self::Number(Numeral::default()).after(byte, emit);
            }
            b't' => TRUE,
            b'f' => FALSE,
            b'n' => NULL,
            _ => return None,
        };
        emit(keyword);
        Some(Self::Keyword)
    }

    /// Whether this is a number or a keyword, and `byte` is no part of it.
    pub fn ends_before(&self, byte: u8) -> bool {
        match self {
            Self::Number(_) => !IN_NUMERALS.contains(&byte),
            Self::Keyword => !byte.is_ascii_lowercase(),
            _ => false,
        }
    }

    /// The decoder after a further byte of the scalar, or `None` if the text is not JSON.
    #[inline]
    pub fn after(self, byte: u8, emit: &mut impl FnMut(u8)) -> Option<Self> {
        Some(match (self, byte) {
            (Self::String(Escape::None), ..b' ' | NUMBER..) | (Self::Closed, _) => return None,
            (Self::String(Escape::None), b'\\') => Self::String(Escape::Backslash),
            (Self::String(Escape::None), b'"') => {
                emit(END);
                Self::Closed
            }
            (Self::String(Escape::None), _) => {
                emit(byte);
                self
            }
            (Self::String(Escape::Backslash), b'u') => {
                Self::String(Escape::Unicode { read: 2, digits: 0 })
            }
            (Self::String(Escape::Backslash), _) => {
                emit(unescaped(byte)?);
                Self::PLAIN_STRING
            }
            (Self::String(Escape::Unicode { read, digits }), _) => {
                Self::String(unicode_escape(read, digits, byte, emit)?)
            }
            (Self::Number(numeral), _) => Self::Number(numeral.after(byte, emit)),
            (Self::Keyword, _) => self,
        })
    }

    /// Emits what the word lacks if the scalar ends here.
    pub fn finish(&self, emit: &mut impl FnMut(u8)) {
        match self {
            Self::Number(Numeral { is_nonzero: false, .. }) => emit(b'0'),
            Self::Number(Numeral { place, exponent, .. }) => {
                emit(b'e');
                place.saturating_add(*exponent).to_le_bytes().into_iter().for_each(emit);
            }
            _ => {}
        }
    }

    /// Whether all that has been read shows in the word so far, but for a number's magnitude.
    pub fn is_settled(&self) -> bool {
        match self {
            Self::Number(numeral) => numeral.zeros == 0 && !self.is_in_exponent(),
            _ => *self == Self::PLAIN_STRING,
        }
    }

    /// Whether this is a number that is zero whatever follows.
    pub fn is_zero_for_good(&self) -> bool {
        self.is_in_exponent() && matches!(self, Self::Number(Numeral { is_nonzero: false, .. }))
    }

    pub fn is_in_exponent(&self) -> bool {
        matches!(self, Self::Number(Numeral { part: Part::Exponent { .. }, .. }))
    }
}

fn unicode_escape(read: u8, digits: u32, byte: u8, emit: &mut impl FnMut(u8)) -> Option<Escape> {
    const ONE: u8 = br"\u0000".len() as u8;
    const PAIR: u8 = 2 * ONE;
    let digits = match (read.checked_sub(ONE), byte) {
        (Some(0), b'\\') | (Some(1), b'u') => digits,
        (Some(0 | 1), _) => return None,
        _ => digits << 4 | char::from(byte).to_digit(16)?,
    };
    let character = match read + 1 {
        ONE => char::from_u32(digits),
        PAIR => Some(char::decode_utf16([(digits >> 16) as u16, digits as u16]).next()?.ok()?),
        _ => None,
    };
    let Some(character) = character else {
        return Some(Escape::Unicode { read: read + 1, digits });
    };
    character.encode_utf8(&mut [0; 4]).bytes().for_each(emit);
    Some(Escape::None)
}

impl Numeral {
    fn after(mut self, byte: u8, emit: &mut impl FnMut(u8)) -> Self {
        match (self.part, byte) {
            (Part::Exponent { .. }, b'-') => self.part = Part::Exponent { sign: -1 },
            (Part::Exponent { sign }, b'0'..=b'9') => {
                let digit = sign * i32::from(byte - b'0');
                self.exponent = self.exponent.saturating_mul(10).saturating_add(digit);
            }
            (_, b'0'..=b'9') => self.add_digit(byte, emit),
            (_, b'-') => self.is_negative = true,
            (_, b'.') => self.part = Part::Fraction,
            (_, b'e' | b'E') => self.part = Part::Exponent { sign: 1 },
            _ => {}
        }
        self
    }

    fn add_digit(&mut self, digit: u8, emit: &mut impl FnMut(u8)) {
        if digit != b'0' {
            if !std::mem::replace(&mut self.is_nonzero, true) {
                emit(if self.is_negative { b'-' } else { b'+' });
            }
            (0..std::mem::take(&mut self.zeros)).for_each(|_| emit(b'0'));
            emit(digit);
        } else if self.is_nonzero {
            self.zeros = self.zeros.saturating_add(1);
        }
        match (self.part, self.is_nonzero) {
            (Part::Whole, true) => self.place = self.place.saturating_add(1),
            (Part::Fraction, false) => self.place = self.place.saturating_sub(1),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn word(text: &str) -> Vec<u8> {
        let (mut word, mut bytes) = (Vec::new(), text.bytes());
        let emit = &mut |byte| word.push(byte);
        let first = WordDecoder::begin(bytes.next().unwrap(), emit).unwrap();
        bytes.fold(first, |decoder, byte| decoder.after(byte, emit).unwrap()).finish(emit);
        word
    }

    #[test]
    fn spellings_share_a_word_exactly_when_they_have_one_value() {
        let values: [&[&str]; 12] = [
            &["120", "120.0", "1.2e2", "12E+1", "0.012e4", "1200e-1"],
            &["12", "1.2e1"],
            &["-12"],
            &["102"],
            &["0.05", "5e-2", "0.0500"],
            &["0", "-0", "0.00", "0e9"],
            &[r#""a/é""#, r#""\u0061\/\u00E9""#],
            &[r#""🦊""#, r#""\ud83e\uDD8A""#],
            &[r#""\n""#, r#""\u000a""#],
            &[r#""""#],
            &["true"],
            &[r#""true""#],
        ];
        for (i, a) in values.iter().enumerate().flat_map(|(i, it)| it.iter().map(move |a| (i, a))) {
            for (j, spellings) in values.iter().enumerate() {
                assert!(spellings.iter().all(|b| word(b).starts_with(&word(a)) == (i == j)), "{a}");
            }
        }
    }
}
