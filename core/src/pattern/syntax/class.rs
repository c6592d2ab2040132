//! Classes in brackets.

use super::characters::{CharacterItem, Ranges};
use super::{PatternParser, leading};
use crate::pattern::dialect::{InnerBracket, RegexSyntax};
use crate::pattern::{PatternResult, sets};
use crate::regex::Class;

/// An operation on two classes takes up to this many passes over their ranges.
const WORK_PER_RANGE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operator {
    Both,
    Minus,
    EitherAlone,
}

/// A class that is being read.
#[derive(Default)]
struct OpenClass {
    /// What stands before the last operator, if there has been one.
    left: Option<(Class, Operator)>,
    /// What has been listed since.
    ranges: Ranges,
    has_members: bool,
    /// Whether it has had more than single punctuation marks.
    has_more_than_signs: bool,
    has_digits: bool,
    has_non_digits: bool,
}

impl OpenClass {
    /// Takes all that has been read.
    fn take(&mut self) -> Ranges {
        let mut right = std::mem::take(&mut self.ranges);
        // `[\d\D]` is any character, even where neither holds the digits beyond ASCII.
        if std::mem::take(&mut self.has_digits) & std::mem::take(&mut self.has_non_digits) {
            right = Class::scalars().ranges().into();
        }
        let Some((left, operator)) = self.left.take() else { return right };
        let right = Class::new(right);
        match operator {
            Operator::Both => left.without(&right.complement()).ranges().into(),
            Operator::Minus => left.without(&right).ranges().into(),
            Operator::EitherAlone => {
                [left.without(&right).ranges(), right.without(&left).ranges()].concat().into()
            }
        }
    }

    fn work_to_take(&self, is_complement: bool) -> usize {
        match &self.left {
            Some((left, _)) => WORK_PER_RANGE * (left.ranges().len() + self.ranges.len()),
            None => self.ranges.len() * (1 + usize::from(is_complement)),
        }
    }
}

impl PatternParser<'_> {
    /// The class whose `[` is next.
    pub(super) fn class(&mut self, depth: usize) -> PatternResult<Ranges> {
        let (start, was_negated, mut open) = (self.offset(), self.is_negated, OpenClass::default());
        let is_complement = self.open_class(&mut open)?;
        self.is_negated = was_negated != is_complement;
        while !self.closes_class(start, &open)? {
            if let Some(operator) = self.operator(&open) {
                self.rest = &self.rest[2..];
                self.budget.spend(open.work_to_take(true))?;
                open.left = Some((Class::new(open.take()), operator));
                self.is_negated = was_negated ^ is_complement ^ (operator == Operator::Minus);
            } else if self.sees("[") && self.classes_nest && self.posix_class().is_none() {
                self.found.has_bracket_in_class = true;
                self.limits.admit_depth(depth + 1)?;
                let inner = self.class(depth + 1)?;
                open.ranges.extend_from_slice(&inner);
                open.has_more_than_signs = true;
            } else {
                self.member(&mut open)?;
            }
            open.has_members = true;
        }
        self.is_negated = was_negated;
        self.budget.spend(open.work_to_take(is_complement))?;
        let ranges = open.take();
        Ok(if is_complement { Class::new(ranges).complement().ranges().into() } else { ranges })
    }

    /// Returns whether the class has a `^`.
    #[inline(never)] // Kept out of the call frames that nesting repeats.
    fn open_class(&mut self, open: &mut OpenClass) -> PatternResult<bool> {
        self.eat("[");
        self.skip_space_in_class();
        let is_complement = self.eat("^");
        // For Rust, these start no range when they come first.
        while self.syntax() == RegexSyntax::Rust {
            self.skip_space();
            let sign = if !open.has_members && self.sees("]") { "]" } else { "-" };
            if !self.eat(sign) {
                break;
            }
            open.ranges.extend_from_slice(sets::of_characters(sign).ranges());
            open.has_members = true;
            if sign == "]" {
                break;
            }
        }
        Ok(is_complement)
    }

    fn closes_class(&mut self, start: usize, open: &OpenClass) -> PatternResult<bool> {
        self.skip_space_in_class();
        if self.rest.is_empty() {
            let opening = self.place(start, start + 1);
            return Err(opening.fail(self.source.dialect.malformed, "this class is not closed"));
        }
        Ok((open.has_members || self.syntax() == RegexSyntax::Ecma) && self.eat("]"))
    }

    /// The operator that is next, if one is. Python reads `&&`, `--` and `~~` as characters, which
    /// is what is meant in a list of signs such as `[|&&~]` or `[+--]`.
    fn operator(&self, open: &OpenClass) -> Option<Operator> {
        let (operator, right) = match self.rest.split_at_checked(2)? {
            ("&&", right) => (Operator::Both, right),
            ("--", right) => (Operator::Minus, right),
            ("~~", right) => (Operator::EitherAlone, right),
            _ => return None,
        };
        let is_set = right.starts_with('[') || !is_sign(right) || right.get(1..2) == Some("-");
        let is_meant = match self.source.dialect.brackets {
            InnerBracket::Nest => true,
            InnerBracket::NestIfTheyClose => {
                open.has_more_than_signs
                    && !right.starts_with(']')
                    && (is_set || operator == Operator::Minus)
            }
            InnerBracket::NameClasses | InnerBracket::Literal => false,
        };
        is_meant.then_some(operator)
    }

    /// Reads a character, a range or a set.
    #[inline(never)]
    fn member(&mut self, open: &mut OpenClass) -> PatternResult<()> {
        let start = self.offset();
        let is_nested = self.classes_nest && self.sees("[");
        open.has_more_than_signs |= is_nested || !is_sign(self.rest);
        let first = self.class_item(open, true)?;
        self.skip_space_in_class();
        let before_dash = self.rest;
        let is_range = !is_nested && self.operator(open).is_none() && self.eat("-") && {
            self.skip_space_in_class();
            !self.rest.is_empty() && !self.sees("]")
        };
        if !is_range {
            self.rest = before_dash;
            return self.add(first, &mut open.ranges);
        }
        open.has_more_than_signs = true;
        match (first, self.class_item(open, !self.classes_nest)?) {
            (CharacterItem::One(first), CharacterItem::One(last)) if first > last => {
                Err(self.malformed(start, "the range is out of order"))
            }
            (CharacterItem::One(first), CharacterItem::One(last)) => {
                self.add_range(first, last, &mut open.ranges)
            }
            _ if self.syntax() == RegexSyntax::Rust => {
                Err(self.malformed(start, r"a range runs between characters; write \- for a dash"))
            }
            (first, last) => {
                let items = [first, CharacterItem::One('-'.into()), last];
                items.into_iter().try_for_each(|item| self.add(item, &mut open.ranges))
            }
        }
    }

    fn class_item(
        &mut self,
        open: &mut OpenClass,
        may_be_named: bool,
    ) -> PatternResult<CharacterItem> {
        let start = self.offset();
        if may_be_named && let Some(posix) = self.posix_class() {
            self.rest = &self.rest[posix.length..];
            self.found.has_bracket_in_class |= self.classes_nest;
            let class = self.in_any_case(posix.class)?;
            return Ok(CharacterItem::Many(if posix.is_complement {
                class.complement()
            } else {
                class
            }));
        }
        self.found.has_bracket_in_class |= self.sees("[");
        open.has_digits |= self.sees(r"\d");
        open.has_non_digits |= self.sees(r"\D");
        match self.item(true)? {
            CharacterItem::One(symbol) if self.is_spelled_as_utf8(start, symbol) => {
                Err(self.malformed(start, r"a class of bytes lists those above ASCII as \xHH"))
            }
            item => Ok(item),
        }
    }

    /// `[:alpha:]` or another of its kind, if one is next.
    fn posix_class(&self) -> Option<Posix> {
        let are_named =
            self.classes_nest || self.source.dialect.brackets == InnerBracket::NameClasses;
        let inside = self.rest.strip_prefix("[:").filter(|_| are_named)?;
        let complemented = inside.strip_prefix('^').filter(|_| self.classes_nest);
        let named = complemented.unwrap_or(inside);
        let name = leading(named, |it| it.is_ascii_lowercase());
        let length = self.rest.len() - named[name.len()..].strip_prefix(":]")?.len();
        Some(Posix { class: sets::posix(name)?, is_complement: complemented.is_some(), length })
    }

    /// Only for Rust does the flag `x` reach into a class.
    fn skip_space_in_class(&mut self) {
        if self.syntax() == RegexSyntax::Rust {
            self.skip_space();
        }
    }
}

struct Posix {
    class: Class,
    is_complement: bool,
    /// That of its spelling.
    length: usize,
}

/// Whether the member that `text` starts with is one punctuation mark, escaped or not.
fn is_sign(text: &str) -> bool {
    text.strip_prefix('\\').unwrap_or(text).starts_with(|it: char| it.is_ascii_punctuation())
}
