//! All that differs between the kinds of regex, as one row of data for each.

use super::join::Joiner;
use crate::error::ErrorKind;

pub(crate) struct Dialect {
    pub(super) syntax: RegexSyntax,
    pub(super) brackets: InnerBracket,
    pub(super) shorthands: Shorthands,
    /// What `.` does not match, and where the flag `m` lets anchors hold.
    pub(super) line_breaks: &'static str,
    /// The flags that `(?...)` may switch.
    pub(super) inline_flags: &'static str,
    /// Those that may follow a closing slash.
    pub trailing_flags: &'static str,
    /// The letters that may follow a backslash, beyond those that all dialects know.
    pub(super) own_escapes: &'static str,
    pub(super) anchors: Anchors,
    /// Whether it has look-around, word boundaries, back-references and atomic groups.
    pub(super) backtracks: bool,
    pub(super) laziness: Laziness,
    pub(super) joiner: Joiner,
    /// The kind of error for a regex that is broken.
    pub(super) malformed: ErrorKind,
    /// The kind of error for an escape or a group that another engine might know.
    pub(super) foreign: ErrorKind,
}

/// Whose spelling is read, where those of engines conflict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RegexSyntax {
    /// That of the `regex` crate, and no more.
    Rust,
    /// That too, and the habits of Python's `re`: octal escapes, comments, and bare braces.
    Python,
    /// ECMA-262's, by code points, with bare braces and pairs of surrogates.
    Ecma,
}

/// What a `[` in a class is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InnerBracket {
    /// It opens another class, and `&&`, `--` and `~~` are operators.
    Nest,
    /// The same, unless the regex then makes no sense.
    NestIfTheyClose,
    /// Itself, unless it starts `[:alpha:]` or the like. What looks like a nested class is refused.
    NameClasses,
    Literal,
}

/// What `\d`, `\w` and `\s` hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shorthands {
    Unicode,
    /// The same, but only the ASCII digits are offered. To exclude `\d` is still to exclude all.
    AsciiDigits,
    /// ASCII, but for ECMA-262's white space.
    Ecma,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Anchors {
    Refused,
    /// They hold at the ends of the text.
    Text,
    /// The same, but `$` also holds before a line feed that ends the text.
    Python,
    /// Those at the ends of the regex do nothing.
    IgnoredAtEnds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Laziness {
    Refused,
    /// Any match will do, so it does not matter which is found first.
    Immaterial,
    /// The match that is found first says where a lexeme ends.
    EndsLexemes,
}

impl Dialect {
    /// The terminals of GLRM and EBNF, which are plain sets of texts.
    pub const STRICT: Self = Self {
        syntax: RegexSyntax::Rust,
        brackets: InnerBracket::Nest,
        shorthands: Shorthands::Unicode,
        line_breaks: "\n",
        inline_flags: "isxu",
        trailing_flags: "isxu",
        own_escapes: "aU",
        anchors: Anchors::Refused,
        backtracks: false,
        laziness: Laziness::Refused,
        joiner: Joiner::Merging,
        malformed: ErrorKind::Syntax,
        foreign: ErrorKind::Syntax,
    };

    /// A regex for the whole output.
    pub const WHOLE_OUTPUT: Self = Self {
        syntax: RegexSyntax::Python,
        brackets: InnerBracket::NestIfTheyClose,
        shorthands: Shorthands::AsciiDigits,
        inline_flags: "isxumaU",
        trailing_flags: "isxuml",
        own_escapes: "aUZck",
        anchors: Anchors::Python,
        backtracks: true,
        laziness: Laziness::Immaterial,
        ..Self::STRICT
    };

    pub const LARK: Self = Self { laziness: Laziness::EndsLexemes, ..Self::WHOLE_OUTPUT };

    /// The terminals of Lark's `llm` profile.
    pub const LLGUIDANCE: Self = Self { anchors: Anchors::IgnoredAtEnds, ..Self::LARK };

    pub const JSON_SCHEMA: Self = Self {
        syntax: RegexSyntax::Ecma,
        brackets: InnerBracket::NameClasses,
        shorthands: Shorthands::Ecma,
        line_breaks: "\n\r\u{2028}\u{2029}",
        inline_flags: "ism",
        trailing_flags: "",
        own_escapes: "ck",
        anchors: Anchors::Text,
        backtracks: true,
        laziness: Laziness::Immaterial,
        joiner: Joiner::AsWritten,
        malformed: ErrorKind::InvalidGrammar,
        foreign: ErrorKind::Unsupported,
    };

    /// XGrammar's `Regex("...")`.
    pub const XGRAMMAR: Self = Self {
        syntax: RegexSyntax::Ecma,
        brackets: InnerBracket::Literal,
        shorthands: Shorthands::Ecma,
        inline_flags: "is",
        own_escapes: "aUc",
        anchors: Anchors::Text,
        laziness: Laziness::Immaterial,
        ..Self::STRICT
    };
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Flags {
    pub ignore_case: bool,
    pub dot_all: bool,
    pub verbose: bool,
    pub multi_line: bool,
    pub swap_greed: bool,
    /// Only ASCII letters have cases, and Unicode's shorthands are cut down to ASCII.
    pub ascii: bool,
    /// The symbols are bytes. It implies `ascii`.
    pub bytes: bool,
    /// Nothing matches a character that a JSON string must escape.
    pub json_string: bool,
    /// The tree keeps the order of alternatives and repeats, for [`Preference::Always`](super::Preference).
    pub keeps_order: bool,
}
