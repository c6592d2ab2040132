//! How models write the arguments of a call: one row of data for each style.
//!
//! Grammars are made from these rows, and so is all that reads such text, so the two cannot drift
//! apart. To add a style, add its row last in `styles!`.

/// All that is known of a style.
pub(crate) struct StyleRow {
    /// Set by `styles!`, from the name of the row.
    pub style: ArgumentStyle,
    /// What a structural tag calls it.
    pub name: &'static str,
    pub syntax: Syntax,
    /// What no string may hold at any depth, since a parser would end the value there. The first is
    /// what does end a raw string.
    pub stops: &'static [&'static str],
    /// The characters that no key may hold, since a parser would end the key there.
    pub not_in_keys: &'static str,
    /// The characters of a key that are written as entities. The ampersand comes first.
    pub key_escapes: &'static [(char, &'static str)],
    /// Whether a key that the schema does not describe is any text, and not only an identifier.
    pub has_free_keys: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Json,
    /// JSON, but that keys are bare, and a string is raw between two of `quote`.
    Bare {
        quote: &'static str,
    },
    /// Members in tags, with white space around them and no braces or commas.
    Tagged(&'static Tags),
}

/// A member is `before_key KEY after_key TYPE before_value VALUE close`.
///
/// A string is raw: it has no quotes and no escapes. Numbers, Booleans and null are JSON.
pub(crate) struct Tags {
    pub before_key: &'static str,
    pub after_key: &'static str,
    /// `None` if a member does not show its type, which a parser then takes from the schema.
    pub type_names: Option<TypeNames>,
    /// Whether white space may come before `before_value`.
    pub has_gap_after_key: bool,
    pub before_value: &'static str,
    pub close: Close,
    /// Whether a parser drops one line break at each end of a string, if it is there.
    pub drops_line_breaks: bool,
    /// Whether white space may stand around a value that is not a string.
    pub has_padding: bool,
    /// `None` if arrays and objects are JSON. Otherwise an object holds members, and an array these.
    pub items: Option<Items>,
}

#[derive(Clone, Copy)]
pub(crate) enum Close {
    Fixed(&'static str),
    /// The key comes again between these.
    AroundKey(&'static str, &'static str),
}

#[derive(Clone, Copy)]
pub(crate) enum Items {
    /// Members that all have this key.
    Named(&'static str),
    /// Members with this in place of all before their type, and with nothing between them.
    Nameless(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum ValueType {
    String,
    Null,
    Boolean,
    Number,
    Array,
    Object,
}

/// What a style calls each [`ValueType`], in their order.
#[derive(Clone, Copy)]
pub(crate) struct TypeNames(pub [&'static str; 6]);

impl TypeNames {
    pub fn of(self, kind: ValueType) -> &'static str {
        self.0[kind as usize]
    }
}

impl ArgumentStyle {
    pub fn row(self) -> &'static StyleRow {
        &ROWS[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        ROWS.iter().find(|row| row.name == name).map(|row| row.style)
    }
}

impl StyleRow {
    pub fn tags(&self) -> Option<&'static Tags> {
        if let Syntax::Tagged(tags) = self.syntax { Some(tags) } else { None }
    }

    /// How `key` is written, if it can be. Parsers trim keys, so none has white space at an end.
    pub fn spell_key(&self, key: &str) -> Option<String> {
        let spelling = self.escape_key(key);
        let is_trimmed = self.has_free_keys || key.trim() == key;
        let is_whole = !spelling.contains(|it| self.not_in_keys.contains(it));
        (!key.is_empty() && is_trimmed && is_whole).then_some(spelling)
    }

    pub fn escape_key(&self, key: &str) -> String {
        let escape = |key: String, &(sign, entity): &(char, &str)| key.replace(sign, entity);
        self.key_escapes.iter().fold(key.to_owned(), escape)
    }

    pub fn unescape_key(&self, written: &str) -> String {
        let unescape =
            |key: String, &(sign, entity): &(char, &str)| key.replace(entity, &sign.to_string());
        self.key_escapes.iter().rev().fold(written.to_owned(), unescape)
    }

    /// The style's own texts, in which the name of a special token may also be that token.
    pub fn delimiters(&self) -> Vec<&'static str> {
        match self.syntax {
            Syntax::Json => Vec::new(),
            Syntax::Bare { quote } => vec![quote],
            Syntax::Tagged(tags) => {
                let (Close::Fixed(close) | Close::AroundKey(close, _)) = tags.close;
                vec![tags.before_key, tags.after_key, tags.before_value, close]
            }
        }
    }
}

/// Declares [`ArgumentStyle`] and [`ROWS`], with a variant for each row.
macro_rules! styles {
    ($($(#[$attribute:meta])* $name:ident = $row:expr;)*) => {
        /// A way to write an object of arguments.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub(crate) enum ArgumentStyle {
            $($(#[$attribute])* $name,)*
        }

        /// In the order of [`ArgumentStyle`].
        pub(crate) static ROWS: [StyleRow; [$(ArgumentStyle::$name),*].len()] =
            [$(StyleRow { style: ArgumentStyle::$name, ..$row }),*];
    };
}

// Artifacts name a style by its place here, so new ones come last.
styles! {
    /// `{"k": "v", "n": 1}`
    #[default]
    Json = JSON;
    /// `{k:<|"|>v<|"|>,n:1}`
    Gemma = StyleRow {
        name: "gemma",
        syntax: Syntax::Bare { quote: r#"<|"|>"# },
        stops: &[r#"<|"|>"#],
        not_in_keys: ":,{}[]<",
        ..JSON
    };
    /// `<parameter=k>\nv\n</parameter>`
    Qwen = QWEN;
    /// `<parameter=k>v</parameter>`
    Mimo = StyleRow {
        name: "mimo_xml",
        syntax: Syntax::Tagged(&Tags { drops_line_breaks: false, ..QWEN_TAGS }),
        ..QWEN
    };
    /// `<parameter name="k">v</parameter>`
    MiniMax = StyleRow {
        name: "minimax_xml",
        syntax: Syntax::Tagged(&Tags {
            before_key: r#"<parameter name=""#,
            after_key: r#"">"#,
            drops_line_breaks: false,
            ..QWEN_TAGS
        }),
        stops: &["</parameter>", "<parameter name="],
        not_in_keys: "\">",
        ..JSON
    };
    /// `<｜DSML｜parameter name="k" string="true">v</｜DSML｜parameter>`
    DeepSeek = StyleRow {
        name: "deepseek_xml",
        syntax: Syntax::Tagged(&DEEPSEEK_TAGS),
        stops: &["</｜DSML｜parameter>"],
        not_in_keys: "\"",
        ..JSON
    };
    /// `<｜DSML｜ parameter name="k" string="true">v</｜DSML｜ parameter>`
    DeepSeekV41 = StyleRow {
        name: "deepseek_v4_1_xml",
        syntax: Syntax::Tagged(&Tags {
            before_key: r#"<｜DSML｜ parameter name=""#,
            close: Close::Fixed("</｜DSML｜ parameter>"),
            ..DEEPSEEK_TAGS
        }),
        stops: &["</｜DSML｜ parameter>"],
        not_in_keys: "\"",
        ..JSON
    };
    /// `<arg_key>k</arg_key><arg_value>v</arg_value>`, perhaps with white space between the two
    Glm = StyleRow {
        name: "glm_xml",
        syntax: Syntax::Tagged(&Tags {
            before_key: "<arg_key>",
            after_key: "</arg_key>",
            has_gap_after_key: true,
            before_value: "<arg_value>",
            close: Close::Fixed("</arg_value>"),
            drops_line_breaks: false,
            ..QWEN_TAGS
        }),
        stops: &["</arg_value>"],
        not_in_keys: "<",
        ..JSON
    };
    /// `<|open|>argument key="k" type="string"<|sep|>v<|close|>argument<|sep|>`
    KimiK3 = StyleRow {
        name: "kimi_k3_xml",
        syntax: Syntax::Tagged(&Tags {
            before_key: r#"<|open|>argument key=""#,
            after_key: r#"" type=""#,
            type_names: Some(TypeNames(["string", "null", "boolean", "number", "array", "object"])),
            before_value: r#""<|sep|>"#,
            close: Close::Fixed("<|close|>argument<|sep|>"),
            ..DEEPSEEK_TAGS
        }),
        stops: &["<|close|>argument<|sep|>"],
        key_escapes: &[('&', "&amp;"), ('"', "&quot;")],
        ..JSON
    };
    /// `<cofl:value name="k" type="raw">v</cofl:value>`
    Cohere = StyleRow {
        name: "cohere_xml",
        syntax: Syntax::Tagged(&Tags {
            before_key: r#"<cofl:value name=""#,
            after_key: r#"" type=""#,
            type_names: Some(TypeNames(["raw", "json", "json", "json", "list", "dict"])),
            close: Close::Fixed("</cofl:value>"),
            items: Some(Items::Nameless(r#"<cofl:value type=""#)),
            ..DEEPSEEK_TAGS
        }),
        stops: &["</cofl:value>"],
        key_escapes: &[('&', "&amp;"), ('"', "&quot;"), ('<', "&lt;"), ('>', "&gt;")],
        has_free_keys: true,
        ..JSON
    };
    /// `]<]minimax[>[<k>v]<]minimax[>[</k>`
    MiniMaxM3 = StyleRow {
        name: "minimax_m3_xml",
        syntax: Syntax::Tagged(&Tags {
            before_key: "]<]minimax[>[<",
            close: Close::AroundKey("]<]minimax[>[</", ">"),
            drops_line_breaks: false,
            has_padding: false,
            items: Some(Items::Named("item")),
            ..QWEN_TAGS
        }),
        stops: &["]<]minimax[>["],
        not_in_keys: "/>",
        ..JSON
    };
}

const JSON: StyleRow = StyleRow {
    style: ArgumentStyle::Json,
    name: "json",
    syntax: Syntax::Json,
    stops: &[],
    not_in_keys: "",
    key_escapes: &[],
    has_free_keys: false,
};

const QWEN: StyleRow = StyleRow {
    name: "qwen_xml",
    syntax: Syntax::Tagged(&QWEN_TAGS),
    stops: &["</parameter>", "<parameter="],
    not_in_keys: ">",
    ..JSON
};

const QWEN_TAGS: Tags = Tags {
    before_key: "<parameter=",
    after_key: ">",
    type_names: None,
    has_gap_after_key: false,
    before_value: "",
    close: Close::Fixed("</parameter>"),
    drops_line_breaks: true,
    has_padding: true,
    items: None,
};

const DEEPSEEK_TAGS: Tags = Tags {
    before_key: r#"<｜DSML｜parameter name=""#,
    after_key: r#"" string=""#,
    type_names: Some(TypeNames(["true", "false", "false", "false", "false", "false"])),
    has_gap_after_key: false,
    before_value: r#"">"#,
    close: Close::Fixed("</｜DSML｜parameter>"),
    drops_line_breaks: false,
    has_padding: true,
    items: None,
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_style_finds_its_own_row() {
        for row in &ROWS {
            assert_eq!(row.style.row().name, row.name);
            assert_eq!(ArgumentStyle::named(row.name), Some(row.style));
        }
    }

    /// A string is checked by itself, so no stop may start in it and end in what closes it.
    #[test]
    fn no_stop_straddles_the_end_of_a_string() {
        for row in &ROWS[1..] {
            let close = *row.delimiters().last().unwrap();
            for stop in row.stops {
                for (cut, _) in stop.char_indices().skip(1) {
                    assert!(!close.starts_with(&stop[cut..]), "{}", row.name);
                }
            }
        }
    }

    #[test]
    fn keys_are_escaped_or_cannot_be_written() {
        let spell = |style: ArgumentStyle, key| style.row().spell_key(key);
        assert_eq!(spell(ArgumentStyle::KimiK3, "a&\"<").unwrap(), "a&amp;&quot;<");
        assert_eq!(spell(ArgumentStyle::Cohere, " <").unwrap(), " &lt;");
        assert_eq!(spell(ArgumentStyle::Qwen, "a>b"), None);
        assert_eq!(spell(ArgumentStyle::Gemma, "a "), None);
    }
}
