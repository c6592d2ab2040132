//! The brackets and separators of JSON, with the white space around them.
//!
//! White space is part of these terminals, which halves the frames that a member needs. Each gap
//! belongs to exactly one terminal, so the bound on a gap holds.

use std::sync::LazyLock;

use crate::error::Result;
use crate::grammar::{Atom, CfgBuilder, Lexing};
use crate::json_schema::Whitespace;
use crate::regex::Regex;

const MOST_IN_GAP: u64 = 20;
const MOST_INDENTATION: u64 = 256;

#[derive(Clone, Copy)]
pub(super) struct Punctuation {
    pub comma: Atom,
    pub colon: Atom,
    pub array: Brackets,
    pub object: Brackets,
}

#[derive(Clone, Copy)]
pub(super) struct Brackets {
    pub open: Atom,
    /// The closing bracket after a member.
    pub close: Atom,
    /// The closing bracket right after the opening one, which has taken the gap.
    pub close_empty: Atom,
}

impl Punctuation {
    /// `most_in_gap` overrides `whitespace`.
    pub fn new(
        whitespace: Whitespace,
        most_in_gap: Option<u64>,
        builder: &mut CfgBuilder,
    ) -> Result<Self> {
        static FLEXIBLE: LazyLock<[Regex; 6]> = LazyLock::new(|| signs_with(flexible_gap()));
        let mut fixed = |texts: [&str; 6]| texts.map(|text| builder.literal(text.as_bytes()));
        let [comma, colon, open_array, close_array, open_object, close_object] =
            match (most_in_gap, whitespace) {
                (Some(0), _) | (None, Whitespace::Compact) => fixed([",", ":", "[", "]", "{", "}"]),
                (None, Whitespace::Spaced) => fixed([", ", ": ", "[", "]", "{", "}"]),
                (None, Whitespace::Flexible) => patterns(&FLEXIBLE, builder)?,
                (Some(most), _) => patterns(&signs_with(gap(most)), builder)?,
            };
        Ok(Self {
            comma,
            colon,
            array: Brackets {
                open: open_array,
                close: close_array,
                close_empty: builder.literal(b"]"),
            },
            object: Brackets {
                open: open_object,
                close: close_object,
                close_empty: builder.literal(b"}"),
            },
        })
    }
}

fn signs_with(gap: Regex) -> [Regex; 6] {
    let sign = |sign| Regex::bytes(&[sign]);
    let separator = |it| Regex::sequence([gap.clone(), sign(it), gap.clone()]);
    let (open, close) = (|it| sign(it).then(gap.clone()), |it| gap.clone().then(sign(it)));
    [separator(b','), separator(b':'), open(b'['), close(b']'), open(b'{'), close(b'}')]
}

fn patterns(languages: &[Regex; 6], builder: &mut CfgBuilder) -> Result<[Atom; 6]> {
    let mut atoms = [Atom::EMPTY; 6];
    for (atom, language) in atoms.iter_mut().zip(languages) {
        *atom = builder.pattern(language.clone(), Lexing::Longest)?;
    }
    Ok(atoms)
}

/// Enough for any pretty-printer, yet too little for a model to pad with.
fn flexible_gap() -> Regex {
    let indentation = any_of(b" \t").repeat(0, Some(MOST_INDENTATION));
    let new_line = Regex::sequence([
        any_of(b" ").optional(),
        any_of(b"\r").optional(),
        any_of(b"\n"),
        indentation,
    ]);
    gap(MOST_IN_GAP).or(new_line)
}

fn gap(most: u64) -> Regex {
    any_of(b" \t\r\n").repeat(0, Some(most))
}

fn any_of(bytes: &[u8]) -> Regex {
    Regex::byte_in(bytes.iter().map(|&byte| byte..=byte))
}
