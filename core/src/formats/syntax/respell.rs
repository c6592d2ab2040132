//! Rewrites what `regex-syntax` would refuse or misread: surrogate pairs everywhere, and Python's
//! habits in all but the strict flavor.

use regex_syntax::ast;

use super::pattern::Flavor;
use super::string::{SURROGATE_PAIR_LENGTH, hex_number, surrogate_pair};
use crate::formats::fault::Span;

/// A regex as `regex-syntax` reads it.
pub(super) struct Respelled {
    pub text: String,
    /// Offsets in `text`, each with the one in the source from which the two agree again.
    anchors: Vec<(usize, usize)>,
}

impl Respelled {
    /// `regex` is at `offset` in the source.
    pub fn new(regex: &str, offset: usize, flavor: Flavor, is_verbose: bool) -> Self {
        let read = |classes_nest| {
            let out = Self { text: String::with_capacity(regex.len()), anchors: vec![(0, offset)] };
            let end = offset + regex.len();
            let mut reader = Reader { rest: regex, end, flavor, classes_nest, out };
            (reader.regex(is_verbose), reader.out)
        };
        // A `[` in a class opens another, unless that would leave one open.
        match read(true) {
            (true, respelled) => respelled,
            (false, _) => read(false).1,
        }
    }

    pub fn in_source(&self, span: &ast::Span) -> Span {
        let place = |offset| {
            let (ours, theirs) =
                self.anchors[self.anchors.partition_point(|it| it.0 <= offset) - 1];
            theirs + offset - ours
        };
        Span::new(place(span.start.offset), place(span.end.offset))
    }
}

struct Reader<'a> {
    rest: &'a str,
    /// Where the regex ends in the source.
    end: usize,
    flavor: Flavor,
    classes_nest: bool,
    out: Respelled,
}

impl Reader<'_> {
    /// Returns whether every class was closed.
    fn regex(&mut self, mut is_verbose: bool) -> bool {
        let mut verbose_outside = Vec::new();
        while let Some(next) = self.rest.chars().next() {
            let rest = self.rest;
            match next {
                '\\' => self.escape(false),
                _ if self.flavor == Flavor::Strict => self.copy(next.len_utf8()),
                '[' => {
                    if !self.class() {
                        return false;
                    }
                }
                '{' if !starts_with_count(rest) => self.replace(1, r"\{"),
                '#' if is_verbose => self.copy(rest.find('\n').unwrap_or(rest.len())),
                '(' if rest.starts_with("(?#") => match rest.find(')') {
                    Some(last) => self.replace(last + 1, ""),
                    None => self.copy(rest.len()),
                },
                '(' => {
                    let flags = rest.strip_prefix("(?").map_or("", |it| {
                        leading(it, |flag| flag.is_ascii_alphabetic() || flag == '-')
                    });
                    let only_switches =
                        !flags.is_empty() && rest[2 + flags.len()..].starts_with(')');
                    verbose_outside.extend((!only_switches).then_some(is_verbose));
                    is_verbose =
                        flags.find('x').map_or(is_verbose, |at| !flags[..at].contains('-'));
                    self.copy(if only_switches { flags.len() + 3 } else { 1 });
                }
                ')' => {
                    is_verbose = verbose_outside.pop().unwrap_or(is_verbose);
                    self.copy(1);
                }
                _ => self.copy(next.len_utf8()),
            }
        }
        true
    }

    /// Reads the class that is next, and returns whether it is closed.
    fn class(&mut self) -> bool {
        // `only_signs` is whether the innermost class lists nothing but punctuation so far.
        let (mut depth, mut is_first, mut only_signs) = (0, true, true);
        while let Some(next) = self.rest.chars().next() {
            if next == '[' && (depth == 0 || self.classes_nest) {
                self.copy(if self.rest.starts_with("[^") { 2 } else { 1 });
                (depth, is_first, only_signs) = (depth + 1, true, true);
                continue;
            }
            if next == ']' && !is_first {
                self.copy(1);
                (depth, only_signs) = (depth - 1, false);
                if depth == 0 {
                    return true;
                }
            } else if starts_with_operator(self.rest, only_signs) {
                self.copy(2);
            } else if !self.surrogates() {
                only_signs &= is_sign(self.rest);
                self.member();
                let is_range = self.rest.starts_with('-') && !self.rest.starts_with("-]");
                if is_range && !starts_with_operator(self.rest, only_signs) {
                    only_signs = false;
                    self.copy(1);
                    match surrogate(self.rest) {
                        true => self.replace(SURROGATE_LENGTH, r"\uD7FF"),
                        false => self.member(),
                    }
                }
            }
            is_first = false;
        }
        false
    }

    /// Reads a member or range that starts with a lone surrogate, if one is next. No text holds those.
    fn surrogates(&mut self) -> bool {
        if !surrogate(self.rest) {
            return false;
        }
        match self.rest[SURROGATE_LENGTH..].strip_prefix('-').filter(|it| !it.starts_with(']')) {
            Some(last) if surrogate(last) => self.replace(2 * SURROGATE_LENGTH + 1, r"\P{Any}"),
            Some(_) => {
                self.replace(SURROGATE_LENGTH + 1, r"\uE000-");
                self.member();
            }
            None => self.replace(SURROGATE_LENGTH, r"\P{Any}"),
        }
        true
    }

    /// Reads one character or escape of a class.
    fn member(&mut self) {
        match self.rest.chars().next() {
            Some('\\') => self.escape(true),
            Some(next) if next.is_whitespace() || "[]&~-#".contains(next) => {
                self.replace_with_scalar(next.len_utf8(), next.into());
            }
            next => self.copy(next.map_or(0, char::len_utf8)),
        }
    }

    fn escape(&mut self, in_class: bool) {
        let escaped = &self.rest[1..];
        if let Some(joined) = escaped.strip_prefix('u').and_then(surrogate_pair) {
            return self.replace_with_scalar(2 + SURROGATE_PAIR_LENGTH, joined.into());
        }
        let Some(letter) = escaped.chars().next() else { return self.copy(1) };
        let octal = escaped.bytes().take(3).take_while(|it| matches!(it, b'0'..=b'7'));
        let (digits, value) =
            octal.fold((0, 0), |(n, sum), it| (n + 1, 8 * sum + u32::from(it - b'0')));
        match letter {
            _ if self.flavor == Flavor::Strict => self.copy(1 + letter.len_utf8()),
            // Outside a class, any shorter number is a back-reference.
            '0'..='7' if in_class || letter == '0' || digits == 3 => {
                self.replace_with_scalar(1 + digits, value)
            }
            'b' if in_class => self.replace_with_scalar(2, 0x08),
            '<' | '>' if in_class => self.replace_with_scalar(2, letter.into()),
            '\u{80}'.. => self.replace_with_scalar(1 + letter.len_utf8(), letter.into()),
            'Z' if self.flavor == Flavor::WholeOutput => self.replace(2, r"\z"),
            'p' | 'P' | 'x' | 'u' | 'U' if escaped[1..].starts_with('{') => {
                self.copy(self.rest.find('}').map_or(self.rest.len(), |last| last + 1));
            }
            _ => self.copy(1 + letter.len_utf8()),
        }
    }

    fn copy(&mut self, length: usize) {
        self.out.text.push_str(&self.rest[..length]);
        self.rest = &self.rest[length..];
    }

    fn replace(&mut self, length: usize, spelling: &str) {
        self.out.text.push_str(spelling);
        self.rest = &self.rest[length..];
        self.out.anchors.push((self.out.text.len(), self.end - self.rest.len()));
    }

    fn replace_with_scalar(&mut self, length: usize, scalar: u32) {
        self.replace(length, &format!(r"\x{{{scalar:X}}}"));
    }
}

const SURROGATE_LENGTH: usize = r"\uD800".len();

/// Whether `text` starts with the escape of a surrogate that is not half of a pair.
fn surrogate(text: &str) -> bool {
    text.strip_prefix(r"\u").is_some_and(|digits| {
        matches!(digits.get(..4).and_then(hex_number), Some(0xD800..0xE000))
            && surrogate_pair(digits).is_none()
    })
}

fn leading(text: &str, test: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|it| !test(it)).unwrap_or(text.len())]
}

/// Whether the `{` that `text` starts with is meant as a count.
fn starts_with_count(text: &str) -> bool {
    let inside = leading(&text[1..], |it| it.is_ascii_digit() || it == ',' || it.is_whitespace());
    !inside.trim().is_empty() && text[1 + inside.len()..].starts_with('}')
}

/// Whether the member that `text` starts with is one punctuation mark, escaped or not.
fn is_sign(text: &str) -> bool {
    text.strip_prefix('\\').unwrap_or(text).starts_with(|it: char| it.is_ascii_punctuation())
}

/// Whether `&&`, `--` or `~~` is next and is an operation on sets. Python reads them as characters,
/// which is what is meant in a list of signs such as `[|&&~]` or `[+--]`.
fn starts_with_operator(text: &str, after_only_signs: bool) -> bool {
    let Some(right) = ["&&", "--", "~~"].iter().find_map(|it| text.strip_prefix(it)) else {
        return false;
    };
    let is_set = right.starts_with('[') || !is_sign(right) || right.get(1..2) == Some("-");
    !after_only_signs && !right.starts_with(']') && (is_set || text.starts_with('-'))
}
