//! How Lark writes a terminal for Python's `re`. Its lexer treats strings apart, and of two terminals that
//! are otherwise level it tries first the one that is written longer.

use foldhash::HashMap;

use super::terminals::TerminalSource;
use crate::formats::ast::{AstId, ExprKind, OPTIONAL};
use crate::formats::fault::Fallible;
use crate::limits::Budget;
use crate::regex::{Count, UNBOUNDED};

/// The lengths of `(?:)`, and of `(?i:)`.
const GROUP: usize = 4;
const FLAGGED_GROUP: usize = 5;
/// The length of a range, such as `[a-z]`.
const RANGE: usize = 5;
/// The characters that Python's `re.escape` puts a backslash before.
const ESCAPED: &str = "()[]{}?*+-|^$\\.&~# \t\n\r\x0B\x0C";

#[derive(Clone, Default)]
pub(super) struct Written {
    /// Its text, if it is a string.
    pub string: Option<Box<str>>,
    pub ignores_case: bool,
    /// Of the string or the regex, in characters.
    pub length: usize,
    /// How many flags it has.
    flags: usize,
}

impl Written {
    fn regex(length: usize) -> Self {
        Self { length, ..Self::default() }
    }

    fn string(text: String, ignores_case: bool) -> Self {
        let (length, flags) = (text.chars().count(), usize::from(ignores_case));
        Self { string: Some(text.into()), ignores_case, length, flags }
    }

    /// Its length as a part of a larger terminal.
    fn length_within(&self) -> usize {
        let escapes =
            self.string.iter().flat_map(|it| it.chars()).filter(|&it| ESCAPED.contains(it));
        self.length.saturating_add(escapes.count() + self.flags * FLAGGED_GROUP)
    }
}

pub(super) fn of(
    source: TerminalSource,
    terminal: AstId,
    budget: &mut Budget,
) -> Fallible<Written> {
    let (ast, mut done) = (source.ast, HashMap::<AstId, Written>::default());
    let mut pending = vec![terminal];
    while let Some(&node) = pending.last() {
        let body = ast.used(node).map(|used| used.body);
        let parts = || ast[node].operands.iter().copied().chain(body);
        budget.spend(2 + ast[node].operands.len())?;
        if parts().any(|it| !done.contains_key(&it)) {
            pending.extend(parts().filter(|it| !done.contains_key(it)));
            continue;
        }
        let sum = parts().map(|it| done[&it].length_within()).fold(0, usize::saturating_add);
        let written = match &ast[node].kind {
            ExprKind::Literal(bytes) => {
                Written::string(String::from_utf8_lossy(bytes).into(), false)
            }
            ExprKind::Pattern(_) => of_leaf(&source.text[ast[node].span]),
            ExprKind::Use(id) => done[&ast[*id].body].clone(),
            ExprKind::Choice => Written::regex(sum.saturating_add(GROUP + parts().count() - 1)),
            ExprKind::Repeat(count) => Written::regex(sum.saturating_add(GROUP + suffix(*count))),
            _ => Written::regex(sum),
        };
        done.insert(node, written);
        pending.pop();
    }
    Ok(done.remove(&terminal).expect("it was the last to be done"))
}

/// A regex, a range, a string that ignores case, or the name of one of Lark's common terminals.
fn of_leaf(text: &str) -> Written {
    if let Some((pattern, flags)) = text.strip_prefix('/').and_then(|it| it.rsplit_once('/')) {
        let length = unescaped(pattern, false).chars().count();
        return Written {
            string: None,
            ignores_case: flags.contains('i'),
            length,
            flags: flags.len(),
        };
    }
    match text.strip_prefix(['"', '\'']) {
        Some(rest) => match rest.strip_suffix('i').and_then(|it| it.strip_suffix(['"', '\''])) {
            Some(string) => Written::string(unescaped(string, true), true),
            None => Written::regex(RANGE),
        },
        None => Written::regex(length_of_common(text)),
    }
}

/// `text` with the escapes that Lark reads itself. It leaves a regex's `\\` to `re`.
fn unescaped(text: &str, is_string: bool) -> String {
    let (mut plain, mut characters) = (String::new(), text.chars());
    while let Some(next) = characters.next() {
        let Some(escaped) = (next == '\\').then(|| characters.next()).flatten() else {
            plain.push(next);
            continue;
        };
        let mut number = |digits| {
            let number =
                u32::from_str_radix(&String::from_iter(characters.by_ref().take(digits)), 16);
            number.ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        match escaped {
            'n' => plain.push('\n'),
            'f' => plain.push('\x0C'),
            't' => plain.push('\t'),
            'r' => plain.push('\r'),
            'x' => plain.push(number(2)),
            'u' => plain.push(number(4)),
            'U' => plain.push(number(8)),
            '"' => plain.push('"'),
            '\\' if is_string => plain.push('\\'),
            _ => plain.extend(['\\', escaped]),
        }
    }
    plain
}

/// The length of `?`, `*`, `+`, `{n}` or `{m,n}`.
fn suffix(count: Count) -> usize {
    let digits = |number: u64| number.to_string().len();
    match count {
        OPTIONAL | Count { max: UNBOUNDED, .. } => 1,
        Count { min, max } if min == max => 2 + digits(min),
        Count { min, max } => 3 + digits(min) + digits(max),
    }
}

/// As Lark 1.3 reports them. Ours are written another way.
fn length_of_common(name: &str) -> usize {
    match name {
        "CR" | "LF" => 1,
        "SH_COMMENT" => 6,
        "SQL_COMMENT" => 7,
        "CPP_COMMENT" => 9,
        "INT" => 10,
        "WS" | "NEWLINE" => 12,
        "WS_INLINE" | "C_COMMENT" => 13,
        "LETTER" => 15,
        "ESCAPED_STRING" | "WORD" => 20,
        "HEXDIGIT" => 21,
        "SIGNED_INT" => 24,
        "_EXP" => 31,
        "DECIMAL" => 44,
        "CNAME" => 53,
        "FLOAT" => 126,
        "SIGNED_FLOAT" => 140,
        "NUMBER" => 141,
        "SIGNED_NUMBER" => 155,
        _ => RANGE,
    }
}
