//! The classes that have names, and case folding. Unicode's tables are those of `regex-syntax`.

use std::sync::LazyLock;

use regex_syntax::hir::{self, HirKind};

use crate::regex::{Class, Symbol};

pub(super) static ASCII_DIGITS: LazyLock<Class> = LazyLock::new(|| of_ranges(&[('0', '9')]));
pub(super) static ASCII_WORD: LazyLock<Class> =
    LazyLock::new(|| of_ranges(&[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')]));
pub(super) static ASCII_SPACE: LazyLock<Class> =
    LazyLock::new(|| of_ranges(&[('\t', '\r'), (' ', ' ')]));
pub(super) static ECMA_SPACE: LazyLock<Class> = LazyLock::new(|| {
    let singles = of_characters(" \u{A0}\u{1680}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}\u{FEFF}");
    Class::new([singles.ranges(), &[(0x09, 0x0D), (0x2000, 0x200A)]].concat())
});
pub(super) static UNICODE_DIGITS: LazyLock<Class> = LazyLock::new(|| shorthand(r"\d"));
pub(super) static UNICODE_WORD: LazyLock<Class> = LazyLock::new(|| shorthand(r"\w"));
pub(super) static UNICODE_SPACE: LazyLock<Class> = LazyLock::new(|| shorthand(r"\s"));
/// The characters that a JSON string must escape.
pub(super) static ESCAPED_IN_JSON: LazyLock<Class> =
    LazyLock::new(|| of_ranges(&[('\0', '\x1F'), ('"', '"'), ('\\', '\\')]));

/// Only the first two planes have letters with cases. Folding visits each character that it is given.
pub(super) const LAST_CASED: char = '\u{1FFFF}';

/// Which characters count as the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    Exact,
    AsciiFolded,
    /// By Unicode's simple folding.
    Folded,
}

impl Case {
    /// `class`, with all that count as its members.
    pub fn close(self, class: Class) -> Class {
        match self {
            Self::Exact => class,
            Self::AsciiFolded => {
                let letters = (b'A'..=b'Z').flat_map(|it| [it, it.to_ascii_lowercase()]);
                let members = letters.map(Symbol::from).filter(|&it| class.locate(it).0);
                let others = members.map(|it| it ^ Symbol::from(b'a' - b'A')).map(|it| (it, it));
                Class::new(others.chain(class.ranges().iter().copied()))
            }
            Self::Folded => {
                let cased = class.ranges().iter().filter_map(|&(first, last)| {
                    let (first, last) = (char::from_u32(first)?, char::from_u32(last)?);
                    (first <= LAST_CASED)
                        .then(|| hir::ClassUnicodeRange::new(first, last.min(LAST_CASED)))
                });
                let mut folded = hir::ClassUnicode::new(cased);
                folded.case_fold_simple();
                Class::new([Class::from(&folded).ranges(), class.ranges()].concat())
            }
        }
    }

    /// All that count as `character`.
    pub fn of(self, character: char) -> Class {
        self.close(of_ranges(&[(character, character)]))
    }
}

fn of_ranges(ranges: &[(char, char)]) -> Class {
    Class::new(ranges.iter().map(|&(first, last)| (first.into(), last.into())))
}

pub(super) fn of_characters(characters: &str) -> Class {
    Class::new(characters.chars().map(|it| (it.into(), it.into())))
}

/// The class of `\p{name}`.
pub(super) fn property(name: &str) -> Option<Class> {
    spelled(&format!(r"\p{{{name}}}"))
}

/// The class of `[[:name:]]`.
pub(super) fn posix(name: &str) -> Option<Class> {
    regex_syntax::ast::ClassAsciiKind::from_name(name)?;
    spelled(&format!("[[:{name}:]]"))
}

fn shorthand(spelling: &str) -> Class {
    spelled(spelling).expect("regex-syntax is built with its tables")
}

fn spelled(spelling: &str) -> Option<Class> {
    Some(match regex_syntax::parse(spelling).ok()?.into_kind() {
        HirKind::Class(hir::Class::Unicode(class)) => Class::from(&class),
        HirKind::Literal(only) => of_characters(&String::from_utf8_lossy(&only.0)),
        _ => Class::default(),
    })
}
