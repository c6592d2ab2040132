//! Quoted strings and their escapes.

use super::cursor::SourceCursor;
use crate::formats::fault::{Fallible, Span};

/// Which escapes a string has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Escapes {
    Glrm,
    /// `\xHH` is one byte, and nothing stands for a character beyond ASCII.
    GlrmBytes,
    Ebnf,
    Lark,
    /// Also JSON's `\/` and `\b`.
    LarkLlm,
    Gbnf,
}

impl<'a> SourceCursor<'a> {
    pub fn sees_quote(&self) -> bool {
        matches!(self.peek(), Some('"' | '\''))
    }

    /// The bytes of the string whose quote is next. A flag may follow, so the word is not ended.
    pub fn string(&mut self, escapes: Escapes) -> Fallible<Vec<u8>> {
        let (opening, quote) = (self.here(), self.bump());
        let is_one_line = matches!(escapes, Escapes::Ebnf | Escapes::Lark | Escapes::LarkLlm);
        let mut bytes = Vec::new();
        loop {
            let start = self.offset();
            let character = match self.bump() {
                next if next == quote => return Ok(bytes),
                Some('\\') => self.escape(escapes)?,
                Some('\u{80}'..) if escapes == Escapes::GlrmBytes => {
                    let message = r"a byte string is ASCII; write other bytes as \xHH";
                    return Err(self.so_far(start).syntax(message));
                }
                Some(character) if character != '\n' || !is_one_line => character,
                _ => return Err(opening.syntax("this string is not closed")),
            };
            match escapes {
                Escapes::GlrmBytes => bytes.push(character as u8),
                _ => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
    }

    /// The character that an escape stands for, just after its backslash.
    pub fn escape(&mut self, escapes: Escapes) -> Fallible<char> {
        use Escapes::{Ebnf, Gbnf, Glrm, GlrmBytes, Lark, LarkLlm};
        let (start, before) = (self.offset() - 1, self.clone());
        Ok(match (self.bump(), escapes) {
            (Some('n'), _) => '\n',
            (Some('r'), _) => '\r',
            (Some('t'), _) => '\t',
            (Some('f'), Lark | LarkLlm | Gbnf) => '\x0C',
            (Some('b'), LarkLlm | Gbnf) => '\x08',
            (Some('a'), Gbnf) => '\x07',
            (Some('v'), Gbnf) => '\x0B',
            (Some('e'), Gbnf) => '\x1B',
            (Some('0'), Glrm | GlrmBytes | Gbnf) => '\0',
            (Some('/'), LarkLlm) => '/',
            (Some(itself @ ('\\' | '"' | '\'')), _) => itself,
            (Some(itself), Gbnf) if itself.is_ascii_punctuation() => itself,
            (Some('x'), Gbnf) => self.gbnf_hex(start)?,
            (Some('x'), _) => char::from(self.hex(2, start)? as u8),
            (Some('u' | 'U'), GlrmBytes) => {
                return Err(self.so_far(start).syntax("a byte string has no Unicode escapes"));
            }
            (Some('u'), Glrm) if self.eat("{") => self.braced_scalar(start)?,
            (Some('u'), _) => self.utf16_scalar(start)?,
            (Some('U'), _) => scalar(self.hex(8, start)?, self.so_far(start))?,
            (_, Ebnf | Lark | LarkLlm) => {
                *self = before;
                '\\'
            }
            _ => return Err(self.so_far(start).syntax("this escape is unknown")),
        })
    }

    /// The text up to the next unescaped `delimiter`, which is also the next character.
    pub fn delimited(&mut self, what: &str) -> Fallible<&'a str> {
        let (opening, delimiter, inside) = (self.here(), self.bump(), self.rest());
        loop {
            match self.bump() {
                next if next == delimiter => return Ok(&inside[..self.offset() - opening.end - 1]),
                Some('\\') => _ = self.bump(),
                Some(_) => {}
                None => return Err(opening.syntax(format!("this {what} is not closed"))),
            }
        }
    }

    /// The character of the W3C's `#xN`, whose `length` is that of the word that is next.
    pub fn code_point(&mut self, length: usize) -> Fallible<char> {
        let (start, digits) = (self.offset(), &self.advance(length)[2..]);
        scalar(hex_number(digits).unwrap_or(u32::MAX), self.so_far(start))
    }

    fn hex(&mut self, length: usize, start: usize) -> Fallible<u32> {
        let number = self.rest().get(..length).and_then(hex_number).ok_or_else(|| {
            self.so_far(start).syntax(format!("this escape needs {length} hexadecimal digits"))
        })?;
        self.advance(length);
        Ok(number)
    }

    /// llama.cpp takes two digits and XGrammar all that follow, so with more no reading is safe.
    fn gbnf_hex(&mut self, start: usize) -> Fallible<char> {
        let length = self.rest().bytes().take_while(u8::is_ascii_hexdigit).count();
        if length <= 2 {
            return Ok(char::from(self.hex(if length == 1 { 1 } else { 2 }, start)? as u8));
        }
        let digits = self.advance(length);
        let (two, rest) = digits.split_at(2);
        let whole = match hex_number(digits).and_then(char::from_u32).map(u32::from) {
            Some(number @ ..=0xFFFF) => format!(r", or \u{number:04X} for XGrammar's"),
            Some(number) => format!(r", or \U{number:08X} for XGrammar's"),
            None => String::new(),
        };
        Err(self.so_far(start).unsupported(format!(
            "engines differ on how many of these digits the escape takes; write \\u00{two}{rest:.8} \
             for llama.cpp's reading{whole}"
        )))
    }

    fn braced_scalar(&mut self, start: usize) -> Fallible<char> {
        match hex_number(self.eat_while(|next| next.is_ascii_hexdigit())) {
            Some(number) if self.eat("}") => scalar(number, self.so_far(start)),
            _ => Err(self.so_far(start).syntax("this escape needs a hexadecimal number and `}`")),
        }
    }

    fn utf16_scalar(&mut self, start: usize) -> Fallible<char> {
        if let Some(joined) = surrogate_pair(self.rest()) {
            self.advance(SURROGATE_PAIR_LENGTH);
            return Ok(joined);
        }
        scalar(self.hex(4, start)?, self.so_far(start))
    }
}

/// The length of what [`surrogate_pair`] reads.
pub(super) const SURROGATE_PAIR_LENGTH: usize = r"D83D\uDE80".len();

/// The scalar that two escapes spell together, given the text after the first `\u`.
pub(super) fn surrogate_pair(text: &str) -> Option<char> {
    let (high, low) = text.get(..SURROGATE_PAIR_LENGTH)?.split_once(r"\u")?;
    let units = [hex_number(high).filter(|_| high.len() == 4)? as u16, hex_number(low)? as u16];
    char::decode_utf16(units).next()?.ok().filter(|joined| joined.len_utf16() == 2)
}

/// The length of the `#xN` that `text` starts with.
pub(super) fn code_point_length(text: &str) -> Option<usize> {
    let digits = text.strip_prefix("#x")?.bytes().take_while(u8::is_ascii_hexdigit).count();
    (digits > 0).then_some(2 + digits)
}

pub(super) fn hex_number(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

fn scalar(number: u32, span: Span) -> Fallible<char> {
    char::from_u32(number).ok_or_else(|| span.syntax("this escape is not a Unicode scalar"))
}
