//! Reads symbols from their bytes, one byte at a time and with no term at hand.
//!
//! It agrees with the derivatives in [`decode`](super::decode), which read the same spellings.

use std::ops::RangeInclusive;

use super::decode::{ESCAPES, FIRST_ASTRAL, HIGH_SURROGATES, LAST_SCALAR, LOW_SURROGATES};
use super::decode::{Lead, MEANINGS, SURROGATE_BLOCK};
use crate::regex::Symbol;
use crate::util::CharKinds;

/// How all the symbols of a term are spelled as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Bytes,
    Utf8,
    /// The rest of a JSON string, up to its closing quote.
    Json,
}

/// What some bytes come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Symbol(Symbol),
    /// The sign that ends a word, and is no symbol of it.
    Closing,
    Partial(Partial),
    Invalid,
}

/// The first bytes of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Partial {
    /// `value` has zeros for the `missing` bytes. Only `allowed` scalars have their shortest form so.
    Utf8 { value: Symbol, missing: u32, allowed: (Symbol, Symbol) },
    /// After a backslash, which may follow the first half of a surrogate pair.
    Escape { high: Option<Symbol> },
    /// After `\u`. `value` has zeros for the `missing` digits.
    Hex { high: Option<Symbol>, value: Symbol, missing: u32 },
    /// After the first half of a surrogate pair.
    HalfPair { high: Symbol },
}

const LAST_HIGH: Symbol = LOW_SURROGATES - 1;
const LAST_LOW: Symbol = LAST_HIGH + SURROGATE_BLOCK;

impl Spelling {
    /// Reads the first byte of a symbol.
    pub(super) fn read(self, byte: u8) -> Reading {
        match (self, byte) {
            (Self::Json, ..0x20) => Reading::Invalid,
            (Self::Json, b'"') => Reading::Closing,
            (Self::Json, b'\\') => Reading::Partial(Partial::Escape { high: None }),
            (Self::Bytes, _) | (_, ..0x80) => Reading::Symbol(byte.into()),
            _ => Lead::of(byte).map_or(Reading::Invalid, |lead| {
                let (value, missing, allowed) = (lead.base, lead.continuations, lead.scalars);
                Reading::Partial(Partial::Utf8 { value, missing, allowed })
            }),
        }
    }

    /// One way to spell `symbol`, if there is any.
    pub(super) fn spell(self, symbol: Symbol) -> Option<Vec<u8>> {
        let character = char::from_u32(symbol)?;
        match (self, character) {
            (Self::Bytes, _) => Some(vec![u8::try_from(symbol).ok()?]),
            (Self::Json, ..' ' | '"' | '\\') => Some(format!("\\u{symbol:04X}").into()),
            _ => Some(character.to_string().into()),
        }
    }

    /// The kinds of character whose UTF-8 is not their own spelling.
    pub(super) fn irregular_kinds(self) -> CharKinds {
        let misread = match self {
            Self::Bytes => CharKinds::ALL.without(CharKinds::ASCII),
            Self::Utf8 => CharKinds::NONE,
            Self::Json => CharKinds::of_ascii(b"\"\\") | CharKinds::within(0..=0x1F),
        };
        misread | CharKinds::MALFORMED
    }

    /// The bytes of [`Reading::Closing`], if words have such an end.
    pub(super) fn closing(self) -> Option<&'static [u8]> {
        (self == Self::Json).then_some(b"\"")
    }
}

impl Partial {
    #[inline]
    pub(super) fn read(self, byte: u8) -> Reading {
        match (self, byte) {
            (Self::Utf8 { value, missing, allowed }, 0x80..=0xBF) => {
                let missing = missing - 1;
                match value + (Symbol::from(byte - 0x80) << (6 * missing)) {
                    value if missing > 0 => {
                        Reading::Partial(Self::Utf8 { value, missing, allowed })
                    }
                    value if (allowed.0..=allowed.1).contains(&value) => Reading::Symbol(value),
                    _ => Reading::Invalid,
                }
            }
            (Self::Escape { high }, b'u') => {
                Reading::Partial(Self::Hex { high, value: 0, missing: 4 })
            }
            (Self::Escape { high: None }, _) => ESCAPES
                .binary_search(&byte)
                .map_or(Reading::Invalid, |found| Reading::Symbol(MEANINGS[found].into())),
            (Self::Hex { high, value, missing }, _) if byte.is_ascii_hexdigit() => {
                let (missing, digit) = (missing - 1, char::from(byte).to_digit(16).unwrap_or(0));
                match (high, value + (digit << (4 * missing))) {
                    (_, value) if missing > 0 => {
                        Reading::Partial(Self::Hex { high, value, missing })
                    }
                    (None, high @ HIGH_SURROGATES..=LAST_HIGH) => {
                        Reading::Partial(Self::HalfPair { high })
                    }
                    (Some(high), low @ LOW_SURROGATES..=LAST_LOW) => {
                        Reading::Symbol(pair(high, low))
                    }
                    (None, LOW_SURROGATES..=LAST_LOW) | (Some(_), _) => Reading::Invalid,
                    (None, scalar) => Reading::Symbol(scalar),
                }
            }
            (Self::HalfPair { high }, b'\\') => Reading::Partial(Self::Escape { high: Some(high) }),
            _ => Reading::Invalid,
        }
    }

    /// The scalars that it can still become. The ranges may be empty, and may span the surrogates.
    pub(super) fn outcomes(self) -> impl Iterator<Item = RangeInclusive<Symbol>> {
        let span = |value: Symbol, bits: u32, (least, most): (Symbol, Symbol)| {
            Some(value.max(least)..=(value + (1 << bits) - 1).min(most)).filter(|it| !it.is_empty())
        };
        let with_any_low = |first, last| pair(first, LOW_SURROGATES)..=pair(last, LAST_LOW);
        let (single, paired) = match self {
            Self::Utf8 { value, missing, allowed } => (span(value, 6 * missing, allowed), None),
            Self::Escape { high: None } => (Some(0..=LAST_SCALAR), None),
            Self::Escape { high: Some(high) } | Self::HalfPair { high } => {
                (None, Some(with_any_low(high, high)))
            }
            Self::Hex { high: None, value, missing } => {
                let highs = span(value, 4 * missing, (HIGH_SURROGATES, LAST_HIGH));
                let paired = highs.map(|it| with_any_low(*it.start(), *it.end()));
                (span(value, 4 * missing, (0, Symbol::MAX)), paired)
            }
            Self::Hex { high: Some(high), value, missing } => {
                let lows = span(value, 4 * missing, (LOW_SURROGATES, LAST_LOW));
                (None, lows.map(|it| pair(high, *it.start())..=pair(high, *it.end())))
            }
        };
        single.into_iter().chain(paired)
    }
}

fn pair(high: Symbol, low: Symbol) -> Symbol {
    FIRST_ASTRAL + (high - HIGH_SURROGATES) * SURROGATE_BLOCK + (low - LOW_SURROGATES)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(spelling: Spelling, bytes: &[u8]) -> Reading {
        bytes[1..].iter().fold(spelling.read(bytes[0]), |reading, &byte| match reading {
            Reading::Partial(partial) => partial.read(byte),
            _ => panic!("{bytes:?} goes on after {reading:?}"),
        })
    }

    fn outcomes(bytes: &[u8]) -> Vec<RangeInclusive<Symbol>> {
        let Reading::Partial(partial) = read(Spelling::Json, bytes) else { panic!("{bytes:?}") };
        partial.outcomes().collect()
    }

    #[test]
    fn every_spelling_of_a_scalar_reads_as_it() {
        for character in ['\0', '\n', '"', '\\', 'a', 'é', '\u{D7FF}', '\u{E000}', '🦊', char::MAX]
        {
            let escaped: String = character
                .encode_utf16(&mut [0; 2])
                .iter()
                .map(|it| format!("\\u{it:04x}"))
                .collect();
            let symbol = Symbol::from(character);
            for bytes in [escaped.into(), Spelling::Json.spell(symbol).unwrap()] {
                assert_eq!(read(Spelling::Json, &bytes), Reading::Symbol(symbol));
                for cut in 1..bytes.len() {
                    assert!(outcomes(&bytes[..cut]).iter().any(|it| it.contains(&symbol)));
                }
            }
        }
    }

    #[test]
    fn overlong_forms_and_lone_surrogates_are_invalid() {
        for bytes in [&b"\xE0\x80\x80"[..], b"\xED\xA0\x80", br"\uDC00", br"\uD800\u0041", br"\x"] {
            assert_eq!(read(Spelling::Json, bytes), Reading::Invalid);
        }
        assert_eq!(outcomes(b"\xE0\x80"), []);
        assert_eq!(outcomes(br"\uD83E\uDD8"), [0x1F980..=0x1F98F]);
    }
}
