//! The syntax of ECMA-262 regular expressions, read by code points as under the `u` flag.
//!
//! Like browsers without that flag, it takes a brace, a bracket or an escaped sign as itself where
//! it can mean nothing else.

use regex_syntax::hir::{self, HirKind};

use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::regex::{Class, Count, Regex, Symbol};

/// A pattern. The parts without assertions are already languages.
pub(super) enum Ast {
    Plain(Regex),
    Sequence(Vec<Ast>),
    Choice(Vec<Ast>),
    Repeat(Box<Ast>, Count),
    Start,
    End,
    WordBoundary { negated: bool },
    LookAhead { body: Box<Ast>, negated: bool },
}

pub(super) fn parse(source: &str, depth: usize, limits: &Limits) -> Result<Ast> {
    let mut parser = Parser { source, rest: source, limits };
    let ast = parser.choice(depth)?;
    if parser.rest.is_empty() { Ok(ast) } else { Err(parser.invalid("this `)` closes nothing")) }
}

pub(super) fn word_class() -> Class {
    class_of(&[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')])
}

fn class_of(ranges: &[(char, char)]) -> Class {
    Class::new(ranges.iter().map(|&(first, last)| (first.into(), last.into())))
}

fn space_class() -> Class {
    let singles = " \u{A0}\u{1680}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}\u{FEFF}"
        .chars()
        .map(|it| (it, it));
    class_of(&singles.chain([('\t', '\r'), ('\u{2000}', '\u{200A}')]).collect::<Vec<_>>())
}

/// What an escape or a character of a class stands for.
enum Item {
    One(Symbol),
    Many(Class),
}

impl Item {
    fn into_class(self) -> Class {
        match self {
            Self::One(symbol) => Class::new([(symbol, symbol)]),
            Self::Many(class) => class,
        }
    }
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    limits: &'a Limits,
}

impl Parser<'_> {
    fn choice(&mut self, depth: usize) -> Result<Ast> {
        self.limits.admit_depth(depth)?;
        let mut alternatives = vec![self.sequence(depth)?];
        while self.eat("|") {
            alternatives.push(self.sequence(depth)?);
        }
        Ok(join(alternatives, Regex::union, Ast::Choice))
    }

    fn sequence(&mut self, depth: usize) -> Result<Ast> {
        let mut parts = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            if self.quantifier()?.is_some() {
                return Err(self.invalid("there is nothing to repeat"));
            }
            let atom = self.atom(depth)?;
            parts.push(match (self.quantifier()?, atom) {
                (None, atom) => atom,
                (Some(count), Ast::Plain(body)) => Ast::Plain(body.repeated(count)),
                (Some(count), body) => Ast::Repeat(Box::new(body), count),
            });
        }
        Ok(join(parts, Regex::sequence, Ast::Sequence))
    }

    fn quantifier(&mut self) -> Result<Option<Count>> {
        let (count, length) = match self.rest.as_bytes().first() {
            Some(b'*') => (Count::ANY, 1),
            Some(b'+') => (Count::new(1, None), 1),
            Some(b'?') => (Count::new(0, Some(1)), 1),
            Some(b'{') => match braced_count(self.rest) {
                Some(found) => found,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        if count.min > count.max {
            return Err(self.invalid("the counts are out of order"));
        }
        self.rest = &self.rest[length..];
        // A lazy quantifier changes which match is found, not whether there is one.
        self.eat("?");
        Ok(Some(count))
    }

    fn atom(&mut self, depth: usize) -> Result<Ast> {
        let class = match self.next()? {
            '(' => return self.group(depth + 1),
            '^' => return Ok(Ast::Start),
            '$' => return Ok(Ast::End),
            '\\' if self.rest.starts_with(['b', 'B']) => {
                return Ok(Ast::WordBoundary { negated: self.next()? == 'B' });
            }
            '\\' => self.escape()?.into_class(),
            '.' => class_of(&[('\n', '\n'), ('\r', '\r'), ('\u{2028}', '\u{2029}')]).complement(),
            '[' => self.class()?,
            other => Item::One(other.into()).into_class(),
        };
        Ok(Ast::Plain(Regex::class(class)))
    }

    fn group(&mut self, depth: usize) -> Result<Ast> {
        let look_ahead = ["?=", "?!"].into_iter().find(|opening| self.eat(opening));
        if look_ahead.is_some() || self.eat("?:") {
        } else if self.eat("?<=") || self.eat("?<!") {
            return Err(self.unsupported("look-behind"));
        } else if self.eat("?<") || self.eat("?P<") {
            self.rest = self
                .rest
                .split_once('>')
                .ok_or_else(|| self.invalid("the group's name has no `>`"))?
                .1;
        } else if self.rest.starts_with('?') {
            return Err(self.unsupported("a flag or special group"));
        }
        let body = self.choice(depth)?;
        if !self.eat(")") {
            return Err(self.invalid("a `)` is missing"));
        }
        Ok(match look_ahead {
            Some(opening) => Ast::LookAhead { body: Box::new(body), negated: opening == "?!" },
            None => body,
        })
    }

    fn class(&mut self) -> Result<Class> {
        let negated = self.eat("^");
        let mut ranges = Vec::new();
        while !self.eat("]") {
            let first = self.class_item()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                ranges.extend_from_slice(first.into_class().ranges());
                continue;
            }
            match (first, self.class_item()?) {
                (Item::One(first), Item::One(last)) if first > last => {
                    return Err(self.invalid("the range is out of order"));
                }
                (Item::One(first), Item::One(last)) => ranges.push((first, last)),
                (first, last) => {
                    for item in [first, Item::One('-'.into()), last] {
                        ranges.extend_from_slice(item.into_class().ranges());
                    }
                }
            }
        }
        let class = Class::new(ranges);
        Ok(if negated { class.complement() } else { class })
    }

    fn class_item(&mut self) -> Result<Item> {
        match self.next()? {
            '\\' if self.eat("b") => Ok(Item::One(0x08)),
            '\\' => self.escape(),
            other => Ok(Item::One(other.into())),
        }
    }

    fn escape(&mut self) -> Result<Item> {
        let letter = self.next()?;
        let class = match letter.to_ascii_lowercase() {
            'd' => class_of(&[('0', '9')]),
            'w' => word_class(),
            's' => space_class(),
            'p' => self.property()?,
            _ => return self.character_escape(letter).map(Item::One),
        };
        Ok(Item::Many(if letter.is_ascii_uppercase() { class.complement() } else { class }))
    }

    fn character_escape(&mut self, letter: char) -> Result<Symbol> {
        Ok(match letter {
            't' => 0x09,
            'n' => 0x0A,
            'v' => 0x0B,
            'f' => 0x0C,
            'r' => 0x0D,
            '0' if !self.rest.starts_with(|it: char| it.is_ascii_digit()) => 0,
            'c' if self.rest.starts_with(|it: char| it.is_ascii_alphabetic()) => {
                Symbol::from(self.next()?) % 32
            }
            'x' => self.hex(2)?,
            'u' => self.unicode_escape()?,
            '1'..='9' | 'k' => return Err(self.unsupported("a back-reference")),
            // Other dialects give these meanings of their own, so taking them as letters would mislead.
            _ if letter.is_ascii_alphanumeric() => {
                return Err(self.unsupported(&format!("the escape \\{letter}")));
            }
            sign => sign.into(),
        })
    }

    fn unicode_escape(&mut self) -> Result<Symbol> {
        if self.eat("{") {
            let value = self.hex(self.rest.find('}').unwrap_or(0))?;
            self.eat("}");
            return if value <= char::MAX.into() {
                Ok(value)
            } else {
                Err(self.invalid("there is no such code point"))
            };
        }
        let unit = self.hex(4)?;
        let before = self.rest;
        if (0xD800..0xDC00).contains(&unit) && self.eat("\\u") {
            match self.hex(4) {
                Ok(low @ 0xDC00..0xE000) => {
                    return Ok(0x1_0000 + ((unit - 0xD800) << 10) + (low - 0xDC00));
                }
                _ => self.rest = before,
            }
        }
        Ok(unit)
    }

    fn hex(&mut self, length: usize) -> Result<Symbol> {
        let digits =
            self.rest.get(..length).filter(|it| it.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let value = digits.and_then(|digits| Symbol::from_str_radix(digits, 16).ok());
        let value = value.ok_or_else(|| self.invalid("the escape needs hexadecimal digits"))?;
        self.rest = &self.rest[length..];
        Ok(value)
    }

    fn property(&mut self) -> Result<Class> {
        let braced = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (name, rest) =
            braced.ok_or_else(|| self.invalid("the property needs a name in braces"))?;
        let property = regex_syntax::parse(&format!("\\p{{{name}}}"))
            .map_err(|_| self.unsupported(&format!("the property {name}")))?;
        self.rest = rest;
        Ok(match property.into_kind() {
            HirKind::Class(hir::Class::Unicode(class)) => {
                Class::new(class.iter().map(|it| (it.start().into(), it.end().into())))
            }
            HirKind::Literal(only) => Class::new(
                String::from_utf8_lossy(&only.0).chars().map(|it| (it.into(), it.into())),
            ),
            _ => Class::default(),
        })
    }

    fn next(&mut self) -> Result<char> {
        let next =
            self.rest.chars().next().ok_or_else(|| self.invalid("the pattern ends too early"))?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).inspect(|rest| self.rest = rest).is_some()
    }

    fn position(&self) -> usize {
        self.source[..self.source.len() - self.rest.len()].chars().count()
    }

    fn invalid(&self, problem: &str) -> Error {
        Error::new(
            ErrorKind::InvalidGrammar,
            format!("after character {} of the pattern: {problem}", self.position()),
        )
    }

    fn unsupported(&self, feature: &str) -> Error {
        let message = format!(
            "the pattern has {feature} at character {}, which cannot be enforced",
            self.position()
        );
        Error::new(ErrorKind::Unsupported, message)
    }
}

/// Reads `{n}`, `{n,}` or `{n,m}`, and gives its length.
fn braced_count(text: &str) -> Option<(Count, usize)> {
    let length = text[1..].find(|it: char| !it.is_ascii_digit() && it != ',')?;
    let inside = Some(&text[1..=length]).filter(|_| text[length + 1..].starts_with('}'))?;
    let number = |digits: &str| {
        let is_number = !digits.is_empty() && !digits.contains(',');
        is_number.then(|| digits.parse().unwrap_or(u64::MAX - 1))
    };
    let count = match inside.split_once(',') {
        None => Count::new(number(inside)?, number(inside)),
        Some((min, "")) => Count::new(number(min)?, None),
        Some((min, max)) => Count::new(number(min)?, Some(number(max)?)),
    };
    Some((count, length + 2))
}

/// Joins `parts`, with each run of those that have no assertion as one language.
fn join(parts: Vec<Ast>, plain: fn(Vec<Regex>) -> Regex, mixed: fn(Vec<Ast>) -> Ast) -> Ast {
    let (mut joined, mut run) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Ast::Plain(language) => run.push(language),
            asserting => {
                joined
                    .extend((!run.is_empty()).then(|| Ast::Plain(plain(std::mem::take(&mut run)))));
                joined.push(asserting);
            }
        }
    }
    joined.extend((joined.is_empty() || !run.is_empty()).then(|| Ast::Plain(plain(run))));
    if joined.len() == 1 { joined.remove(0) } else { mixed(joined) }
}
