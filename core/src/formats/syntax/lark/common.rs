//! The terminals that `%import common` and `%import unicode` offer.

/// The regexes of a module's terminals, by their names.
pub(super) type Regexes = fn(&str) -> Option<&'static str>;

pub(super) fn module(name: &str) -> Option<Regexes> {
    match name {
        "common" => Some(common),
        "unicode" => Some(unicode),
        _ => None,
    }
}

/// Whether Lark's `common` writes one terminal with another. Ours are each written out.
pub(super) fn is_made_with(whole: &str, part: &str) -> bool {
    let parts: &[&str] = match whole {
        "HEXDIGIT" | "INT" => &["DIGIT"],
        "SIGNED_INT" | "DECIMAL" => &["INT"],
        "_EXP" => &["SIGNED_INT"],
        "FLOAT" => &["_EXP", "DECIMAL"],
        "SIGNED_FLOAT" | "NUMBER" => &["FLOAT"],
        "SIGNED_NUMBER" => &["NUMBER"],
        "_STRING_ESC_INNER" => &["_STRING_INNER"],
        "ESCAPED_STRING" => &["_STRING_ESC_INNER"],
        "LETTER" => &["LCASE_LETTER", "UCASE_LETTER"],
        "WORD" => &["LETTER"],
        "CNAME" => &["LETTER", "DIGIT"],
        "NEWLINE" => &["CR", "LF"],
        _ => &[],
    };
    parts.iter().any(|&it| it == part || is_made_with(it, part))
}

/// White space that includes the no-break space.
fn unicode(name: &str) -> Option<&'static str> {
    match name {
        "WS_INLINE" => Some(r"[ \t\xA0]+"),
        "WS" => Some(r"[ \t\xA0\f\r\n]+"),
        _ => None,
    }
}

fn common(name: &str) -> Option<&'static str> {
    Some(match name {
        "DIGIT" => "[0-9]",
        "HEXDIGIT" => "[0-9A-Fa-f]",
        "INT" => "[0-9]+",
        "SIGNED_INT" => "[+-]?[0-9]+",
        "DECIMAL" => r"[0-9]+\.[0-9]*|\.[0-9]+",
        "_EXP" => "[Ee][+-]?[0-9]+",
        "FLOAT" => r"[0-9]+[Ee][+-]?[0-9]+|([0-9]+\.[0-9]*|\.[0-9]+)([Ee][+-]?[0-9]+)?",
        "SIGNED_FLOAT" => {
            r"[+-]?([0-9]+[Ee][+-]?[0-9]+|([0-9]+\.[0-9]*|\.[0-9]+)([Ee][+-]?[0-9]+)?)"
        }
        "NUMBER" => r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([Ee][+-]?[0-9]+)?",
        "SIGNED_NUMBER" => r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([Ee][+-]?[0-9]+)?",
        "_STRING_INNER" => ".*?",
        "_STRING_ESC_INNER" => r"([^\\\n]|\\.)*?",
        "ESCAPED_STRING" => r#""([^"\\\n]|\\.)*""#,
        "LCASE_LETTER" => "[a-z]",
        "UCASE_LETTER" => "[A-Z]",
        "LETTER" => "[A-Za-z]",
        "WORD" => "[A-Za-z]+",
        "CNAME" => "[A-Za-z_][A-Za-z0-9_]*",
        "WS_INLINE" => r"[ \t]+",
        "WS" => r"[ \t\f\r\n]+",
        "CR" => r"\r",
        "LF" => r"\n",
        "NEWLINE" => r"(\r?\n)+",
        "SH_COMMENT" => "#.*",
        "CPP_COMMENT" => "//.*",
        "C_COMMENT" => r"/\*([^*]|\*+[^*/])*\*+/",
        "SQL_COMMENT" => "--.*",
        _ => return None,
    })
}
