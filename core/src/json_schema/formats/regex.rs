//! The format `regex`. Regular expressions are no regular language, so this is a subset: the
//! everyday syntax that Python's `re` compiles, and ECMA-262 both with and without its `u` flag.

use super::{HEX, whole};
use crate::regex::Regex;

/// How deeply groups may nest. Each level has its own lexer states, made only if it is reached.
const MOST_NESTED: usize = 6;
/// The same within a look-ahead, which holds no other: that would double the states at each level.
const MOST_NESTED_AHEAD: usize = 2;
/// The most digits in a count. Some engines refuse far larger ones.
const MOST_COUNT_DIGITS: usize = 5;

pub(super) fn subset() -> Regex {
    let character = whole(&format!(r"[^\\^$*+?()\[\]{{}}|]|{}|{}", escape(), class()));
    let quantifier = whole(&format!(r"(([*+?]|\{{({})\}})\??)?", counts()));
    // Python looks behind only by a fixed length.
    let look_behind = enclosed(r"\(\?<[=!]", character.clone().plus());
    let flat =
        Regex::union([character.then(quantifier.clone()), whole(r"[|^$]|\\[bB]"), look_behind]);
    let look_ahead = enclosed(r"\(\?[=!]", nested(&flat, &quantifier, MOST_NESTED_AHEAD));
    nested(&flat.or(look_ahead), &quantifier, MOST_NESTED)
}

/// Any run of `term`s and of groups around such runs, up to `depth` deep.
fn nested(term: &Regex, quantifier: &Regex, depth: usize) -> Regex {
    (0..depth).fold(term.clone().star(), |inner, _| {
        let group = enclosed(r"\((\?:)?", inner).then(quantifier.clone());
        term.clone().or(group).star()
    })
}

/// All that is not plainly broken. That covers the subset too, but with the subset taken out, a
/// negated format would have to search all its states to show that a prefix is dead.
pub(super) fn disputed() -> Regex {
    let unbalanced = r"[^\\()\[]*(\)[\s\S]*|\([^)]*|\[[^\]]*|\\)";
    Regex::any_text().minus(whole(&format!(r"[*+?][\s\S]*|{unbalanced}")))
}

fn enclosed(opening: &str, content: Regex) -> Regex {
    Regex::sequence([whole(opening), content, Regex::text(")")])
}

/// The escapes that mean the same inside and outside a class.
fn escape() -> String {
    format!(r"\\([dDsSwWfnrtv\\^$.*+?()\[\]{{}}|/]|x{HEX}{{2}}|u{HEX}{{4}})")
}

/// A bare `-` stands first, last or after a range, where it cannot make a range of its own.
fn class() -> String {
    let item = format!(r"[^\\\[\]^-]|\\[b-]|{}|({})-?", escape(), ranges());
    format!(r"\[\^?(-|{item})(\^|{item})*-?\]")
}

/// The ranges whose ends are surely in order: from printable ASCII, or between escapes whose first
/// digits differ.
fn ranges() -> String {
    let raw = (b' '..=b'~').filter(|low| !br"\[]^-".contains(low));
    // Without the `u` flag, a character beyond U+FFFF is two.
    let raw = raw.map(|low| {
        format!(r"\x{low:02X}-[^\x00-\x{:02X}\\\[\]^\u{{10000}}-\u{{10FFFF}}-]", low - 1)
    });
    // None starts at a surrogate, which could pair up with the escape before it.
    let escaped = (0..0xD).map(|low: u8| {
        let higher: String = (low + 1..=0xF).map(|it| format!("{it:x}{it:X}")).collect();
        let low = format!("[{low:x}{low:X}]");
        format!(r"\\x{low}{HEX}-\\x[{higher}]{HEX}|\\u{low}{HEX}{{3}}-\\u[{higher}]{HEX}{{3}}")
    });
    raw.chain(escaped).collect::<Vec<_>>().join("|")
}

/// What may stand in braces: `n`, `n,` or `n,m`. Two counts are in order if the second is longer, or
/// if they are equally long and their leading digits show it.
fn counts() -> String {
    let longest_rest = MOST_COUNT_DIGITS - 1;
    let mut forms = vec![format!(r"(0|[1-9]\d{{0,{longest_rest}}}),?")];
    for rest in 0..longest_rest {
        let least = if rest == 0 { r"\d".into() } else { format!(r"[1-9]\d{{{rest}}}") };
        forms.push(format!(r"{least},[1-9]\d{{{},{longest_rest}}}", rest + 1));
    }
    let same_width =
        |first: u8, rest| format!(r"{first}\d{{{rest}}},[{}-9]\d{{{rest}}}", first + 1);
    forms.extend((1..=longest_rest).flat_map(|rest| (1..9).map(move |it| same_width(it, rest))));
    for units in 0..=9 {
        forms.push(format!("{units},[{units}-9]"));
        forms.extend((1..=9).map(|tens| format!("{tens}{units},{tens}[{units}-9]")));
    }
    forms.join("|")
}
