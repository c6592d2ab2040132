//! The parts of a pattern that match one character: literals, escapes and classes.

use regex_syntax::hir::{self, HirKind};

use super::parse::Parser;
use crate::error::Result;
use crate::regex::{Class, Symbol};

/// Unlike a [`Class`], these may hold surrogates.
type Ranges = Vec<(Symbol, Symbol)>;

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

impl Parser<'_> {
    /// The characters that the next atom matches. A high surrogate and a low one, in either of
    /// which a class may stand, are the characters that they spell in UTF-16.
    pub(super) fn character(&mut self) -> Result<Class> {
        let ranges = self.code_units()?;
        let is_high = |&(first, last): &(Symbol, Symbol)| 0xD800 <= first && last < 0xDC00;
        let has_partner = ["\\u", "[\\u"].iter().any(|it| self.rest.starts_with(it));
        if ranges.is_empty() || !ranges.iter().all(is_high) || !has_partner {
            return Ok(Class::new(ranges));
        }
        let lows = self.code_units()?;
        let mut pairs = Ranges::new();
        for high in ranges.into_iter().flat_map(|(first, last)| first..=last) {
            self.budget.spend(lows.len())?;
            let lows = lows.iter().map(|&(first, last)| (first.max(0xDC00), last.min(0xDFFF)));
            let lows = lows.filter(|(first, last)| first <= last);
            pairs.extend(lows.map(|(first, last)| (paired(high, first), paired(high, last))));
        }
        Ok(Class::new(pairs))
    }

    fn code_units(&mut self) -> Result<Ranges> {
        let mut ranges = Ranges::new();
        if self.eat("[") {
            return self.class();
        } else if self.eat(".") {
            let breaks = class_of(&[('\n', '\n'), ('\r', '\r'), ('\u{2028}', '\u{2029}')]);
            let all = if self.flags.dot_all { Class::scalars() } else { breaks.complement() };
            ranges.extend_from_slice(all.ranges());
        } else {
            let item = self.item()?;
            self.add(item, &mut ranges)?;
        }
        Ok(ranges)
    }

    fn class(&mut self) -> Result<Ranges> {
        let negated = self.eat("^");
        let mut ranges = Ranges::new();
        while !self.eat("]") {
            let first = self.class_item()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                self.add(first, &mut ranges)?;
                continue;
            }
            match (first, self.class_item()?) {
                (Item::One(first), Item::One(last)) if first > last => {
                    return Err(self.invalid("the range is out of order"));
                }
                (Item::One(first), Item::One(last)) => self.add_range(first, last, &mut ranges)?,
                (first, last) => {
                    for item in [first, Item::One('-'.into()), last] {
                        self.add(item, &mut ranges)?;
                    }
                }
            }
        }
        Ok(if negated { Class::new(ranges).complement().ranges().into() } else { ranges })
    }

    fn add(&mut self, item: Item, ranges: &mut Ranges) -> Result<()> {
        match item {
            Item::One(symbol) => self.add_range(symbol, symbol, ranges)?,
            Item::Many(class) => ranges.extend_from_slice(class.ranges()),
        }
        Ok(())
    }

    fn add_range(&mut self, first: Symbol, last: Symbol, ranges: &mut Ranges) -> Result<()> {
        ranges.push((first, last));
        if self.flags.ignore_case {
            ranges.extend_from_slice(self.in_any_case(Class::new([(first, last)]))?.ranges());
        }
        Ok(())
    }

    /// `class`, with the other cases of its members if case is ignored.
    fn in_any_case(&mut self, class: Class) -> Result<Class> {
        if !self.flags.ignore_case {
            return Ok(class);
        }
        self.budget.spend(class.len() as usize / 4)?;
        let mut folded =
            hir::ClassUnicode::new(class.ranges().iter().filter_map(|&(first, last)| {
                Some(hir::ClassUnicodeRange::new(char::from_u32(first)?, char::from_u32(last)?))
            }));
        folded.case_fold_simple();
        Ok(Class::from(&folded))
    }

    fn class_item(&mut self) -> Result<Item> {
        if self.eat("\\b") {
            return Ok(Item::One(0x08));
        }
        if let Some(class) = self.posix_class() {
            return self.in_any_case(class).map(Item::Many);
        }
        self.has_bracket_in_class |= self.rest.starts_with('[');
        self.item()
    }

    /// `[:alpha:]` or another of its kind, if one is next.
    fn posix_class(&mut self) -> Option<Class> {
        let named = self.rest.strip_prefix("[:")?;
        let (name, after) = named.split_at(named.find(|it: char| !it.is_ascii_lowercase())?);
        regex_syntax::ast::ClassAsciiKind::from_name(name)?;
        self.rest = after.strip_prefix(":]")?;
        named_class(&format!("[[:{name}:]]"))
    }

    fn item(&mut self) -> Result<Item> {
        if !self.eat("\\") {
            return Ok(Item::One(self.next()?.into()));
        }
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
            'x' | 'u' if self.eat("{") => self.braced_code_point()?,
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

    fn braced_code_point(&mut self) -> Result<Symbol> {
        let value = self.hex(self.rest.find('}').unwrap_or(0))?;
        self.eat("}");
        if value <= char::MAX.into() {
            Ok(value)
        } else {
            Err(self.invalid("there is no such code point"))
        }
    }

    fn unicode_escape(&mut self) -> Result<Symbol> {
        let unit = self.hex(4)?;
        let before = self.rest;
        if (0xD800..0xDC00).contains(&unit) && self.eat("\\u") {
            match self.hex(4) {
                Ok(low @ 0xDC00..0xE000) => return Ok(paired(unit, low)),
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
        let name = match self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            Some((name, rest)) => {
                self.rest = rest;
                name.to_owned()
            }
            None if self.rest.starts_with(char::is_alphabetic) => self.next()?.to_string(),
            None => return Err(self.invalid("the property needs a name in braces")),
        };
        let class = named_class(&format!("\\p{{{name}}}"));
        let class = class.ok_or_else(|| self.unsupported(&format!("the property {name}")))?;
        self.budget.spend(64 + class.ranges().len())?;
        self.in_any_case(class)
    }
}

fn paired(high: Symbol, low: Symbol) -> Symbol {
    0x1_0000 + ((high - 0xD800) << 10) + (low - 0xDC00)
}

/// The class that `regex-syntax` knows by this spelling.
fn named_class(spelling: &str) -> Option<Class> {
    Some(match regex_syntax::parse(spelling).ok()?.into_kind() {
        HirKind::Class(hir::Class::Unicode(class)) => Class::from(&class),
        HirKind::Literal(only) => {
            Class::new(String::from_utf8_lossy(&only.0).chars().map(|it| (it.into(), it.into())))
        }
        _ => Class::default(),
    })
}
