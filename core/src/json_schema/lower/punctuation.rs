//! The brackets and separators of JSON, with the white space around them.
//!
//! White space is part of these terminals, which halves the frames that a member needs. Each gap
//! belongs to exactly one terminal, so the bound on a gap holds.

use std::sync::LazyLock;

use crate::error::Result;
use crate::grammar::{Atom, CfgBuilder, Lexing, Role, Supply};
use crate::json_schema::Whitespace;
use crate::regex::Regex;

const MOST_IN_GAP: u64 = 20;
const MOST_INDENTATION: u64 = 256;

pub(super) struct Punctuation {
    pub colon: Atom,
    pub array: Brackets,
    pub object: Brackets,
    /// For the terminals that have a [`Role`], which only patterns can.
    signs: Signs,
}

#[derive(Clone, Copy)]
pub(super) struct Brackets {
    pub open: Atom,
    pub comma: Atom,
    /// Whether the first member has a comma before it too.
    pub has_leading_comma: bool,
    /// The closing bracket after a member.
    pub close: Atom,
    /// The closing bracket right after the opening one, which has taken the gap.
    pub close_empty: Atom,
}

/// In the order of their [`PunctuationMark`]s.
enum Signs {
    Fixed([&'static str; 6]),
    Padded([Regex; 6]),
}

#[derive(Clone, Copy)]
enum PunctuationMark {
    Comma,
    Colon,
    OpenArray,
    CloseArray,
    OpenObject,
    CloseObject,
}

impl Brackets {
    /// What comes before the first member, after the opening bracket.
    pub fn before_first(&self) -> Atom {
        if self.has_leading_comma { self.comma } else { Atom::EMPTY }
    }
}

impl Signs {
    fn terminal(
        &self,
        sign: PunctuationMark,
        role: Role,
        builder: &mut CfgBuilder,
    ) -> Result<Atom> {
        let language = match (self, role) {
            (Self::Fixed(texts), Role::Plain) => {
                return Ok(builder.literal(texts[sign as usize].as_bytes()));
            }
            (Self::Fixed(texts), _) => Regex::bytes(texts[sign as usize].as_bytes()),
            (Self::Padded(languages), _) => languages[sign as usize].clone(),
        };
        builder.pattern_with_role(language, Lexing::Longest, role)
    }
}

impl Punctuation {
    /// `most_in_gap` overrides `whitespace`.
    pub fn new(
        whitespace: Whitespace,
        most_in_gap: Option<u64>,
        builder: &mut CfgBuilder,
    ) -> Result<Self> {
        static FLEXIBLE: LazyLock<[Regex; 6]> = LazyLock::new(|| signs_with(flexible_gap()));
        let signs = match (most_in_gap, whitespace) {
            (Some(0), _) | (None, Whitespace::Compact) => {
                Signs::Fixed([",", ":", "[", "]", "{", "}"])
            }
            (None, Whitespace::Spaced) => Signs::Fixed([", ", ": ", "[", "]", "{", "}"]),
            (None, Whitespace::Flexible) => Signs::Padded(FLEXIBLE.clone()),
            (Some(most), _) => Signs::Padded(signs_with(gap(most))),
        };
        let comma = signs.terminal(PunctuationMark::Comma, Role::Plain, builder)?;
        let colon = signs.terminal(PunctuationMark::Colon, Role::Plain, builder)?;
        let mut brackets = |open, close, close_empty| {
            Result::<_>::Ok(Brackets {
                open: signs.terminal(open, Role::Plain, builder)?,
                comma,
                has_leading_comma: false,
                close: signs.terminal(close, Role::Plain, builder)?,
                close_empty: builder.literal(close_empty),
            })
        };
        let array = brackets(PunctuationMark::OpenArray, PunctuationMark::CloseArray, b"]")?;
        let object = brackets(PunctuationMark::OpenObject, PunctuationMark::CloseObject, b"}")?;
        Ok(Self { colon, array, object, signs })
    }

    /// Those of an array whose items must differ.
    pub fn set(&self, supply: Supply, builder: &mut CfgBuilder) -> Result<Brackets> {
        Ok(Brackets {
            open: self.signs.terminal(
                PunctuationMark::OpenArray,
                Role::OpensSet(supply),
                builder,
            )?,
            comma: self.signs.terminal(PunctuationMark::Comma, Role::AfterItem, builder)?,
            close: self.signs.terminal(PunctuationMark::CloseArray, Role::AfterItem, builder)?,
            ..self.array
        })
    }

    /// The same where the items are not JSON, and the `role` of the opening bracket says so.
    pub fn bare_set(&self, role: Role, builder: &mut CfgBuilder) -> Result<Brackets> {
        Ok(Brackets {
            open: self.signs.terminal(PunctuationMark::OpenArray, role, builder)?,
            ..self.array
        })
    }

    /// The colon after a key that the schema does not spell out.
    pub fn colon_after_other(&self, supply: Supply, builder: &mut CfgBuilder) -> Result<Atom> {
        self.signs.terminal(PunctuationMark::Colon, Role::AfterKey(supply), builder)
    }
}

/// The white space around members in tags. Templates put a line break there, however compact their JSON.
pub(super) fn gap_in_tags(whitespace: Whitespace, most_in_gap: Option<u64>) -> Regex {
    static FLEXIBLE: LazyLock<Regex> = LazyLock::new(flexible_gap);
    match (most_in_gap, whitespace) {
        (Some(most), _) => gap(most),
        (None, Whitespace::Flexible) => FLEXIBLE.clone(),
        (None, Whitespace::Compact | Whitespace::Spaced) => any_of(b"\n").optional(),
    }
}

fn signs_with(gap: Regex) -> [Regex; 6] {
    let sign = |sign| Regex::bytes(&[sign]);
    let separator = |it| Regex::sequence([gap.clone(), sign(it), gap.clone()]);
    let (open, close) = (|it| sign(it).then(gap.clone()), |it| gap.clone().then(sign(it)));
    [separator(b','), separator(b':'), open(b'['), close(b']'), open(b'{'), close(b'}')]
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
