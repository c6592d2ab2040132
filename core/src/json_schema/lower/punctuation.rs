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
    pub fn new(whitespace: Whitespace, builder: &mut CfgBuilder) -> Result<Self> {
        static FLEXIBLE: LazyLock<[Regex; 6]> = LazyLock::new(|| {
            let (sign, gap) = (|sign| Regex::bytes(&[sign]), gap());
            let separator = |it| Regex::sequence([gap.clone(), sign(it), gap.clone()]);
            let (open, close) = (|it| sign(it).then(gap.clone()), |it| gap.clone().then(sign(it)));
            [separator(b','), separator(b':'), open(b'['), close(b']'), open(b'{'), close(b'}')]
        });
        let mut fixed = |texts: [&str; 6]| texts.map(|text| builder.literal(text.as_bytes()));
        let [comma, colon, open_array, close_array, open_object, close_object] = match whitespace {
            Whitespace::Compact => fixed([",", ":", "[", "]", "{", "}"]),
            Whitespace::Spaced => fixed([", ", ": ", "[", "]", "{", "}"]),
            Whitespace::Flexible => {
                let mut atoms = [Atom::EMPTY; 6];
                for (atom, language) in atoms.iter_mut().zip(&*FLEXIBLE) {
                    *atom = builder.pattern(language.clone(), Lexing::Longest)?;
                }
                atoms
            }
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

/// Enough for any pretty-printer, yet too little for a model to pad with.
fn gap() -> Regex {
    let any_of = |bytes: &[u8]| Regex::byte_in(bytes.iter().map(|&byte| byte..=byte));
    let indentation = any_of(b" \t").repeat(0, Some(MOST_INDENTATION));
    let new_line = Regex::sequence([
        any_of(b" ").optional(),
        any_of(b"\r").optional(),
        any_of(b"\n"),
        indentation,
    ]);
    any_of(b" \t\r\n").repeat(0, Some(MOST_IN_GAP)).or(new_line)
}
