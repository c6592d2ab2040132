//! The bracketed classes of EBNF and GBNF.

use super::cursor::SourceCursor;
use super::string::{Escapes, code_point_length, hex_number};
use crate::formats::fault::{At, Fallible, Span};
use crate::formats::language::Language;
use crate::regex::{Class, Symbol};

/// Past this many ranges, the members of a class count as work. One can stand for six ranges.
const MANY_RANGES: usize = 1000;
const WORK_PER_MEMBER: usize = 16;

type ClassRanges = Vec<(Symbol, Symbol)>;

/// What one character or escape of a class stands for.
enum ClassMember {
    Scalar(Symbol),
    /// A byte beyond ASCII.
    Byte(Symbol),
    Set(Class),
}

impl SourceCursor<'_> {
    /// The class whose `[` is next.
    pub fn class(&mut self, escapes: Escapes) -> Fallible<Language> {
        let opening = self.here();
        let is_negated = self.eat("[") && self.eat("^");
        let (mut scalars, mut bytes) = (ClassRanges::new(), ClassRanges::new());
        while !self.eat("]") {
            if scalars.len() + bytes.len() > MANY_RANGES {
                self.budget().spend(WORK_PER_MEMBER).at(opening)?;
            }
            let (start, first) = (self.offset(), self.member(escapes, opening)?);
            let is_range =
                !matches!(first, ClassMember::Set(_)) && !self.sees("-]") && self.eat("-");
            match (first, is_range.then(|| self.member(escapes, opening)).transpose()?) {
                (ClassMember::Set(set), _) => scalars.extend_from_slice(set.ranges()),
                (ClassMember::Scalar(only), None) => scalars.push((only, only)),
                (ClassMember::Byte(only), None) => bytes.push((only, only)),
                (ClassMember::Scalar(first), Some(ClassMember::Scalar(last))) => {
                    scalars.push((first, last))
                }
                (
                    ClassMember::Byte(first) | ClassMember::Scalar(first @ ..0x80),
                    Some(ClassMember::Byte(last) | ClassMember::Scalar(last @ ..0x80)),
                ) => bytes.push((first, last)),
                _ => {
                    let message = "a range runs between two characters, or between two bytes";
                    return Err(self.so_far(start).syntax(message));
                }
            }
        }
        let (span, scalars) = (self.end_word(opening.start), Class::new(scalars));
        match (is_negated, bytes.is_empty()) {
            (false, true) => Ok(Language::scalar_in(scalars)),
            (true, true) => Ok(Language::scalar_in(scalars.complement())),
            (false, false) => {
                let bytes = Language::byte_in(Class::new(bytes));
                Language::union(vec![Language::scalar_in(scalars), bytes])
            }
            (true, false) if scalars.ranges().iter().all(|&(_, last)| last < 0x80) => {
                let excluded = [&bytes[..], scalars.ranges(), &[(0x100, Symbol::MAX)]].concat();
                Ok(Language::byte_in(Class::new(excluded).complement()))
            }
            (true, false) => {
                Err(span.invalid("a negated class cannot mix raw bytes with non-ASCII characters"))
            }
        }
    }

    fn member(&mut self, escapes: Escapes, opening: Span) -> Fallible<ClassMember> {
        // `[#x0-9]` and `[#xa-f]` list `#` and `x` beside a range.
        let is_code_point = |&length: &usize| {
            let after = &self.rest()[length..];
            escapes == Escapes::Ebnf
                && (length > 3 || !after.starts_with('-') || after.starts_with("-#x"))
        };
        if let Some(length) = code_point_length(self.rest()).filter(is_code_point) {
            return Ok(ClassMember::Scalar(self.code_point(length)?.into()));
        }
        match self.bump() {
            Some('\\') if escapes == Escapes::Ebnf && self.peek().is_some() => self.ebnf_escape(),
            Some('\\') if self.peek().is_some() => {
                Ok(ClassMember::Scalar(self.escape(escapes)?.into()))
            }
            Some(character) if character != '\n' || escapes == Escapes::Gbnf => {
                Ok(ClassMember::Scalar(character.into()))
            }
            _ => Err(opening.syntax("this class is not closed")),
        }
    }

    fn ebnf_escape(&mut self) -> Fallible<ClassMember> {
        let is_long_escape = self.sees("U") && self.rest().get(1..9).and_then(hex_number).is_some();
        if is_long_escape || self.rest().starts_with(['n', 'r', 't', 'x', 'u']) {
            let (is_hex, symbol) = (self.sees("x"), self.escape(Escapes::Ebnf)?.into());
            let is_byte = is_hex && symbol >= 0x80;
            return Ok(if is_byte {
                ClassMember::Byte(symbol)
            } else {
                ClassMember::Scalar(symbol)
            });
        }
        let start = self.offset() - 1;
        Ok(match self.bump().expect("the caller saw a character") {
            letter @ ('d' | 'w' | 's') => ClassMember::Set(shorthand(letter)),
            letter @ ('D' | 'W' | 'S') => ClassMember::Set(shorthand(letter).complement()),
            'f' => ClassMember::Scalar(0x0C),
            '0' => ClassMember::Scalar(0),
            'p' | 'P' => {
                let message = r"a class has no Unicode properties; use a regex, as in /\p{L}/";
                return Err(self.so_far(start).unsupported(message));
            }
            itself => ClassMember::Scalar(itself.into()),
        })
    }
}

/// The ASCII class `\d`, `\w` or `\s`.
fn shorthand(letter: char) -> Class {
    let ranges: &[(u8, u8)] = match letter.to_ascii_lowercase() {
        'd' => &[(b'0', b'9')],
        'w' => &[(b'0', b'9'), (b'A', b'Z'), (b'_', b'_'), (b'a', b'z')],
        _ => &[(b'\t', b'\r'), (b' ', b' ')],
    };
    Class::new(ranges.iter().map(|&(first, last)| (first.into(), last.into())))
}

/// What a bare `.` matches in EBNF and GLRM.
pub(super) fn any_byte() -> Language {
    Language::byte_in(Class::new([(0, 0xFF)]))
}
