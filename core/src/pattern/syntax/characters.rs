//! The parts of a regex that match one character: literals, escapes and the dot.

use std::ops::Range;

use super::{PatternParser, leading};
use crate::pattern::dialect::{Flags, InnerBracket, RegexSyntax, Shorthands};
use crate::pattern::sets::{self, Case};
use crate::pattern::{PatternError, PatternResult};
use crate::regex::{Class, Regex, Symbol};

const HIGH_SURROGATES: Range<Symbol> = 0xD800..0xDC00;
const LOW_SURROGATES: Range<Symbol> = 0xDC00..0xE000;
/// That of finding a Unicode property by its name.
const WORK_PER_PROPERTY: usize = 64;

/// Unlike a [`Class`], these may hold surrogates.
pub(super) type Ranges = smallvec::SmallVec<[(Symbol, Symbol); 4]>;

/// What an escape or a character stands for.
pub(super) enum CharacterItem {
    One(Symbol),
    Many(Class),
}

/// The costly classes that the regexes of one source have had. One such as `[\w.]` has hundreds of
/// ranges, and folding its case is slow.
#[derive(Default)]
pub(crate) struct KnownClasses(Vec<KnownClass>);

struct KnownClass {
    spelling: Box<str>,
    reading: ClassContext,
    term: Regex,
}

/// All that the meaning of a class depends on, beside its spelling.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ClassContext {
    syntax: RegexSyntax,
    shorthands: Shorthands,
    flags: Flags,
    is_negated: bool,
}

impl KnownClasses {
    /// Each class that is read is compared with all these.
    const MOST: usize = 64;
    const FEWEST_COSTLY_RANGES: usize = 16;
    const FEWEST_COSTLY_TO_FOLD: u32 = 1000;

    fn at_start_of(&self, text: &str, reading: ClassContext) -> Option<&KnownClass> {
        self.0.iter().find(|it| it.reading == reading && text.starts_with(&*it.spelling))
    }

    fn is_costly(class: &Class, flags: Flags) -> bool {
        class.ranges().len() >= Self::FEWEST_COSTLY_RANGES
            || flags.ignore_case && class.len() >= Self::FEWEST_COSTLY_TO_FOLD
    }
}

impl PatternParser<'_> {
    /// The characters that the next atom matches.
    pub(super) fn character(&mut self) -> PatternResult<Regex> {
        let (start, flags, dialect) = (self.offset(), self.flags, self.source.dialect);
        let (syntax, shorthands) = (dialect.syntax, dialect.shorthands);
        let reading = ClassContext { syntax, shorthands, flags, is_negated: self.is_negated };
        if self.rest.starts_with(['[', '\\'])
            && let Some(known) = self.known.at_start_of(self.rest, reading)
        {
            self.rest = &self.rest[known.spelling.len()..];
            self.found.has_non_ascii = true;
            return Ok(known.term.clone());
        }
        if self.sees_end_of_outer_class() {
            self.eat("]");
            let message = "this seems to end a class within a class, which cannot be enforced";
            return Err(self.since(start).unsupported(message));
        }
        let mut ranges = Ranges::new();
        if self.sees("[") {
            ranges = self.class(self.source.depth)?;
        } else {
            match self.dot_or_item()? {
                CharacterItem::One(symbol) if self.is_spelled_as_utf8(start, symbol) => {
                    self.found.has_non_ascii = true;
                    let text = char::from_u32(symbol).map(String::from).unwrap_or_default();
                    return Ok(Regex::bytes(text.as_bytes()));
                }
                item => self.add(item, &mut ranges)?,
            }
        }
        let class = self.scalars(ranges)?;
        let is_ascii = class.ranges().last().is_none_or(|&(_, last)| last < 0x80);
        self.found.has_non_ascii |= !is_ascii;
        let spelling = &self.source.text[start..self.offset()];
        // What a `[` within a class means depends on the rest of the regex.
        let is_worth_keeping = !is_ascii
            && KnownClasses::is_costly(&class, flags)
            && self.known.0.len() < KnownClasses::MOST
            && spelling.strip_prefix(['[', '\\']).is_some_and(|rest| !rest.contains('['));
        let term = Regex::class(class);
        if is_worth_keeping {
            self.known.0.push(KnownClass {
                spelling: spelling.into(),
                reading,
                term: term.clone(),
            });
        }
        Ok(term)
    }

    /// Whether the second `]` of something like `[a-z&&[^b]]` is next.
    fn sees_end_of_outer_class(&self) -> bool {
        self.sees("]")
            && self.found.has_bracket_in_class
            && self.source.dialect.brackets == InnerBracket::NameClasses
            && self.source.text[..self.offset()].ends_with(']')
            // A bare `]` may be meant to close an escaped `[`.
            && !self.found.has_escaped_bracket
    }

    fn dot_or_item(&mut self) -> PatternResult<CharacterItem> {
        if !self.eat(".") {
            return self.item(false);
        }
        let excluded = if self.flags.dot_all { "" } else { self.source.dialect.line_breaks };
        Ok(CharacterItem::Many(sets::of_characters(excluded).complement()))
    }

    /// The members of `ranges` that the flags allow. In ECMA-262, a high surrogate and a low one, in
    /// either of which a class may stand, are the characters that they spell in UTF-16.
    fn scalars(&mut self, mut ranges: Ranges) -> PatternResult<Class> {
        let is_high = |&(first, last): &(Symbol, Symbol)| {
            HIGH_SURROGATES.contains(&first) && HIGH_SURROGATES.contains(&last)
        };
        if self.syntax() == RegexSyntax::Ecma
            && !ranges.is_empty()
            && ranges.iter().all(is_high)
            && (self.sees(r"\u") || self.sees(r"[\u"))
        {
            ranges = self.pairs_with(ranges)?;
        }
        let last = if self.flags.bytes { u8::MAX.into() } else { Symbol::MAX };
        let class = Class::new(ranges.into_iter().map(|(from, to)| (from, to.min(last))));
        Ok(if self.flags.json_string { class.without(&sets::ESCAPED_IN_JSON) } else { class })
    }

    fn pairs_with(&mut self, highs: Ranges) -> PatternResult<Ranges> {
        let mut lows = Ranges::new();
        if self.sees("[") {
            lows = self.class(self.source.depth)?;
        } else {
            let item = self.item(false)?;
            self.add(item, &mut lows)?;
        }
        let mut pairs = Ranges::new();
        for high in highs.into_iter().flat_map(|(first, last)| first..=last) {
            self.budget.spend(lows.len())?;
            for &(first, last) in &lows {
                let (first, last) =
                    (first.max(LOW_SURROGATES.start), last.min(LOW_SURROGATES.end - 1));
                pairs.extend((first <= last).then(|| (paired(high, first), paired(high, last))));
            }
        }
        Ok(pairs)
    }

    /// Whether a regex over bytes has a character that is not ASCII. Only `\xE9` is one byte.
    pub(super) fn is_spelled_as_utf8(&self, start: usize, symbol: Symbol) -> bool {
        self.flags.bytes && symbol >= 0x80 && self.offset() - start != r"\xE9".len()
    }

    pub(super) fn add(&mut self, item: CharacterItem, ranges: &mut Ranges) -> PatternResult<()> {
        match item {
            CharacterItem::One(symbol) => self.add_range(symbol, symbol, ranges)?,
            CharacterItem::Many(class) => {
                self.budget.spend(2 * class.ranges().len())?;
                ranges.extend_from_slice(class.ranges());
            }
        }
        Ok(())
    }

    pub(super) fn add_range(
        &mut self,
        first: Symbol,
        last: Symbol,
        ranges: &mut Ranges,
    ) -> PatternResult<()> {
        ranges.push((first, last));
        if self.flags.ignore_case {
            ranges.extend_from_slice(self.in_any_case(Class::new([(first, last)]))?.ranges());
        }
        Ok(())
    }

    /// `class`, with the other cases of its members if case is ignored.
    pub(super) fn in_any_case(&mut self, class: Class) -> PatternResult<Class> {
        if self.case() == Case::Folded {
            self.budget.spend(2 + class.len().min(sets::LAST_CASED.into()) as usize)?;
        }
        Ok(self.case().close(class))
    }

    /// A character or an escape.
    pub(super) fn item(&mut self, in_class: bool) -> PatternResult<CharacterItem> {
        let start = self.offset();
        if !self.eat("\\") {
            return Ok(CharacterItem::One(self.next(start)?.into()));
        }
        if self.syntax() == RegexSyntax::Python && self.rest.starts_with(|it: char| it.is_digit(8))
        {
            return Ok(CharacterItem::One(self.octal()));
        }
        let letter = self.next(start)?;
        let is_complement = letter.is_ascii_uppercase();
        Ok(match letter.to_ascii_lowercase() {
            name @ ('d' | 'w' | 's') => CharacterItem::Many(self.shorthand(name, is_complement)),
            'p' => CharacterItem::Many(self.property(start, is_complement)?),
            _ => {
                let symbol = self.character_escape(start, letter, in_class)?;
                let is_listable = match self.syntax() {
                    RegexSyntax::Rust => false,
                    RegexSyntax::Python => in_class,
                    RegexSyntax::Ecma => true,
                };
                if char::from_u32(symbol).is_none() && !is_listable {
                    return Err(self.malformed(start, "this is half of a surrogate pair"));
                }
                CharacterItem::One(symbol)
            }
        })
    }

    /// `\d`, `\w` or `\s`, or the complement.
    pub(super) fn shorthand(&self, name: char, is_complement: bool) -> Class {
        let shorthands = self.source.dialect.shorthands;
        let is_ascii = self.flags.ascii || self.flags.bytes || shorthands == Shorthands::Ecma;
        let is_offered = self.is_negated == is_complement;
        let class: &Class = match name {
            's' if shorthands == Shorthands::Ecma => &sets::ECMA_SPACE,
            's' if is_ascii => &sets::ASCII_SPACE,
            's' => &sets::UNICODE_SPACE,
            'w' if is_ascii => &sets::ASCII_WORD,
            'w' => &sets::UNICODE_WORD,
            _ if is_ascii || shorthands == Shorthands::AsciiDigits && is_offered => {
                &sets::ASCII_DIGITS
            }
            _ => &sets::UNICODE_DIGITS,
        };
        if is_complement { class.complement() } else { class.clone() }
    }

    fn character_escape(
        &mut self,
        start: usize,
        letter: char,
        in_class: bool,
    ) -> PatternResult<Symbol> {
        let is_rust = self.syntax() == RegexSyntax::Rust;
        let is_own = self.source.dialect.own_escapes.contains(letter);
        Ok(match letter {
            'a' if is_own => 0x07,
            'b' if in_class && !is_rust => 0x08,
            't' => 0x09,
            'n' => 0x0A,
            'v' => 0x0B,
            'f' => 0x0C,
            'r' => 0x0D,
            '0' if is_rust => return Err(self.since(start).unsupported(r"write \x00 for a NUL")),
            '0' if !self.rest.starts_with(|it: char| it.is_ascii_digit()) => 0,
            'c' if is_own && self.rest.starts_with(|it: char| it.is_ascii_alphabetic()) => {
                Symbol::from(self.next(start)?) % 32
            }
            'x' => self.code_point(start, 2)?,
            'u' => self.code_point_or_pair(start)?,
            'U' if is_own => self.code_point(start, 8)?,
            // Other engines give these meanings of their own, so taking them as letters would mislead.
            _ if letter.is_ascii_alphanumeric() => return Err(self.unknown_escape(start)),
            '<' | '>' | '\u{80}'.. if is_rust => return Err(self.unknown_escape(start)),
            sign => sign.into(),
        })
    }

    fn unknown_escape(&self, start: usize) -> PatternError {
        let escape = &self.source.text[start..self.offset()];
        let message = format!("the escape {escape} has no meaning here");
        self.since(start).fail(self.source.dialect.foreign, message)
    }

    fn octal(&mut self) -> Symbol {
        let digits = self.rest.chars().take(3).map_while(|it| it.to_digit(8));
        let (length, value) = digits.fold((0, 0), |(length, sum), it| (length + 1, 8 * sum + it));
        self.rest = &self.rest[length..];
        value
    }

    /// Hexadecimal digits: any number in braces, or else this many.
    fn code_point(&mut self, start: usize, length: usize) -> PatternResult<Symbol> {
        let is_braced = self.eat("{");
        let digits = match is_braced {
            true => leading(self.rest, |it| it.is_ascii_hexdigit()),
            false => hex_digits(self.rest, length).unwrap_or_default(),
        };
        self.rest = &self.rest[digits.len()..];
        if digits.is_empty() || is_braced && !self.eat("}") {
            return Err(self.malformed(start, "the escape needs hexadecimal digits"));
        }
        let value = Symbol::from_str_radix(digits, 16).ok().filter(|&it| it <= char::MAX.into());
        value.ok_or_else(|| self.malformed(start, "there is no such code point"))
    }

    fn code_point_or_pair(&mut self, start: usize) -> PatternResult<Symbol> {
        let high = self.code_point(start, 4)?;
        let digits = self.rest.strip_prefix(r"\u").and_then(|rest| hex_digits(rest, 4));
        match digits.and_then(|digits| Symbol::from_str_radix(digits, 16).ok()) {
            Some(low) if HIGH_SURROGATES.contains(&high) && LOW_SURROGATES.contains(&low) => {
                self.rest = &self.rest[r"\uDC00".len()..];
                Ok(paired(high, low))
            }
            _ => Ok(high),
        }
    }

    fn property(&mut self, start: usize, is_complement: bool) -> PatternResult<Class> {
        let name = match self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
            Some((name, rest)) => {
                self.rest = rest;
                name.to_owned()
            }
            None if self.rest.starts_with(char::is_alphabetic) => self.next(start)?.to_string(),
            None => return Err(self.malformed(start, "the property needs a name in braces")),
        };
        if self.flags.bytes {
            return Err(self.malformed(start, "a regex over bytes has no Unicode properties"));
        }
        let Some(class) = sets::property(&name.replacen("!=", "=", 1)) else {
            let message = format!("the property {name:.40} is not one of Unicode's");
            return Err(self.since(start).fail(self.source.dialect.foreign, message));
        };
        self.budget.spend(WORK_PER_PROPERTY)?;
        let class = self.in_any_case(class)?;
        Ok(if is_complement != name.contains("!=") { class.complement() } else { class })
    }
}

fn hex_digits(text: &str, length: usize) -> Option<&str> {
    text.get(..length).filter(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()))
}

fn paired(high: Symbol, low: Symbol) -> Symbol {
    0x1_0000 + ((high - HIGH_SURROGATES.start) << 10) + (low - LOW_SURROGATES.start)
}
