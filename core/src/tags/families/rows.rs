//! The families, one row each.
//!
//! To add one, add its row last and run `cargo xtask codegen`, which gives every language the new
//! style. The property tests then walk it too.

use serde::{Deserialize, Serialize};

use super::FamilySign::{Template, TemplateWithout, Tokens};
use super::NameSpelling::{Json, LikeKey, Raw};
use super::Piece::{Arguments, Calls, Content, IdEnd, IdStart, Maybe, Name, OneOf, Stop, Text};
use super::{CallBlock, CharacterRun, Family, Piece, PieceList, Reasoning, Thinking, Turn};
use crate::style::ArgumentStyle;

/// Declares [`ToolStyle`], with a variant for each row.
macro_rules! families {
    ($($(#[$doc:meta])* $name:ident = $row:expr;)*) => {
        /// The family of a model, which decides how it writes its calls and its reasoning.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub enum ToolStyle {
            /// Whichever [the vocabulary shows](crate::Vocab::tool_style).
            #[default]
            Auto,
            $($(#[$doc])* $name,)*
        }

        impl ToolStyle {
            /// Every style but [`Auto`](Self::Auto).
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Without a vocabulary to settle it, `Auto` is Hermes.
            pub(in crate::tags) fn family(self) -> &'static Family {
                match self {
                    Self::Auto => Self::Hermes.family(),
                    $(Self::$name => const { &$row },)*
                }
            }
        }
    };
}

families! {
    /// Hermes, Qwen2.5, Qwen3, Granite 4 and EXAONE: a JSON object in `<tool_call>`.
    Hermes = Family {
        signs: &[
            Template(&["<tool_call>\n", r#""name": "#, r#""arguments": "#]),
            Template(&[r#"<tool_call>{"name": "#]),
            TemplateWithout(
                &["<tool_call>"],
                &["<tool_calls", "<function", "<invoke", "<param", "<arg", "```"],
            ),
            Tokens(&["<tool_call>"]),
        ],
        thinking: THINK_AS_TEXT,
        turn: free(&["<tool_call>"]),
        block: separated_by(BREAK),
        call: &[&[
            Text("<tool_call>"), BREAK,
            Text(r#"{"name": "#), Name(Json), Text(r#", "arguments": "#), Arguments, Text("}"),
            BREAK, Text("</tool_call>"),
        ]],
        ..USUAL
    };

    /// Llama 3.1 to 3.3: a bare JSON object, perhaps after `<|python_tag|>`.
    Llama3 = Family {
        signs: &[
            Template(&["<|start_header_id|>", "ipython", r#""parameters": "#]),
            TemplateWithout(&["<|python_tag|>"], &["<function=", "<tool_call>"]),
            Tokens(&["<|python_tag|>"]),
        ],
        thinking: THINK_AS_TEXT,
        turn: free(&[
            "<|python_tag|>",
            // Without the space, so that leaving it out is no way around the constraint.
            r#"{"name":"#,
            r#"{"type": "function""#,
            "{\n    \"type\": \"function\"",
        ]),
        block: CallBlock {
            open: &[OneOf(&["<|python_tag|>", ""])],
            ..separated_by(OneOf(&["; ", "\n"]))
        },
        call: &[
            &[
                OneOf(&[r#"{"name": "#, r#"{"type": "function", "name": "#]),
                Name(Json), Text(r#", "parameters": "#), Arguments, Text("}"),
            ],
            &[
                Text("{\n    \"type\": \"function\",\n    \"name\": "),
                Name(Json), Text(",\n    \"parameters\": "), Arguments, Text("\n}"),
            ],
        ],
        ..USUAL
    };

    /// Mistral up to tokenizer v7, as in Nemo: `[TOOL_CALLS]`, and all the calls in one JSON list.
    Mistral = Family {
        signs: &[Template(&["[TOOL_CALLS]"]), Tokens(&["[TOOL_CALLS]"])],
        thinking: THINK_AS_TEXT,
        turn: ending(&["[TOOL_CALLS]"], &[]),
        block: CallBlock {
            // A SentencePiece tokenizer adds the space.
            open: &[Text("[TOOL_CALLS]"), OneOf(&["[", " ["])],
            between: Text(", "),
            close: &[Text("]")],
        },
        call: &[&[
            Text(r#"{"name": "#), Name(Json), Text(r#", "arguments": "#), Arguments,
            Maybe(&[Text(r#", "id": ""#), IdStart, MISTRAL_ID, IdEnd, Text("\"")]),
            Text("}"),
        ]],
        ..USUAL
    };

    /// Mistral with tokenizer v11, as in Small 3.2: `[TOOL_CALLS]name[CALL_ID]id[ARGS]{...}`.
    MistralV11 = Family {
        signs: &[
            Template(&["[TOOL_CALLS]", "[ARGS]", "[CALL_ID]"]),
            // Later tokenizers have the same tokens, and their calls fit this row too.
            Tokens(&["[TOOL_CALLS]", "[ARGS]"]),
        ],
        call: &[&[
            Text("[TOOL_CALLS]"), Name(Raw),
            Maybe(&[Text("[CALL_ID]"), IdStart, MISTRAL_ID, IdEnd]),
            Text("[ARGS]"), Arguments,
        ]],
        ..LATER_MISTRAL
    };

    /// Mistral from tokenizer v13, as in Ministral 3 and Devstral: `[TOOL_CALLS]name[ARGS]{...}`.
    MistralV13 = Family {
        signs: &[Template(&["[TOOL_CALLS]", "[ARGS]"]), Template(&["[ARGS]"])],
        call: &[&[Text("[TOOL_CALLS]"), Name(Raw), Text("[ARGS]"), Arguments]],
        ..LATER_MISTRAL
    };

    /// gpt-oss: messages on channels, of which the last is the answer or one call.
    Harmony = Family {
        signs: &[Template(&["<|channel|>"]), Tokens(&["<|channel|>"])],
        thinking: Thinking {
            open: &[Text("<|channel|>analysis<|message|>")],
            close: "<|end|><|start|>assistant",
            usual: Reasoning::Optional,
            ..THINK
        },
        turn: Turn::Enclosed {
            delimiters: &[
                "<|start|>", "<|channel|>", "<|constrain|>", "<|message|>",
                "<|end|>", "<|call|>", "<|return|>",
            ],
            text: &[
                Text("<|channel|>final"), Maybe(&[HARMONY_JSON]), Text("<|message|>"),
                Content, OneOf(&["<|return|>", "<|end|>", ""]),
            ],
            calls: &[Calls],
            preamble: &[
                Text("<|channel|>commentary<|message|>"), Content, Text("<|end|><|start|>assistant"),
            ],
        },
        block: separated_by(NEVER),
        call: &[
            &[
                Text("<|channel|>"), HARMONY_CHANNEL, Text(" to=functions."), Name(Raw),
                HARMONY_JSON, Text("<|message|>"), Arguments, Stop("<|call|>"),
            ],
            &[
                Text(" to=functions."), Name(Raw), Text("<|channel|>"), HARMONY_CHANNEL,
                HARMONY_JSON, Text("<|message|>"), Arguments, Stop("<|call|>"),
            ],
        ],
        ..USUAL
    };

    /// Kimi K2: `functions.name:0` and JSON, in `<|tool_calls_section_begin|>`.
    KimiK2 = Family {
        signs: &[
            Template(&["<|tool_calls_section_begin|>"]),
            Tokens(&["<|tool_calls_section_begin|>"]),
        ],
        turn: free(&["<|tool_calls_section_begin|>", "<|tool_call_begin|>"]),
        block: enclosed(
            &[Text("<|tool_calls_section_begin|>")],
            &[Text("<|tool_calls_section_end|>")],
        ),
        call: &[&[
            Text("<|tool_call_begin|>"),
            IdStart, Text("functions."), Name(Raw), Text(":"), NUMBER, IdEnd,
            Text("<|tool_call_argument_begin|>"), Arguments, Text("<|tool_call_end|>"),
        ]],
        ..USUAL
    };

    /// DeepSeek V3 and R1: JSON in a Markdown fence, in `<｜tool▁calls▁begin｜>`.
    DeepseekR1 = Family {
        signs: &[Template(&["<｜tool▁sep｜>", "```json"]), Tokens(&["<｜tool▁sep｜>"])],
        block: CallBlock { between: BREAK, ..EARLY_DEEPSEEK.block },
        call: &[&[
            Text("<｜tool▁call▁begin｜>function<｜tool▁sep｜>"), Name(Raw),
            Text("\n```json\n"), Arguments, Text("\n```<｜tool▁call▁end｜>"),
        ]],
        ..EARLY_DEEPSEEK
    };

    /// DeepSeek V3.1: the name, `<｜tool▁sep｜>` and JSON, in `<｜tool▁calls▁begin｜>`.
    DeepseekV31 = Family {
        signs: &[Template(&["<｜tool▁sep｜>"]), Tokens(&["<｜tool▁sep｜>"])],
        call: &[&[
            Text("<｜tool▁call▁begin｜>"), Name(Raw),
            Text("<｜tool▁sep｜>"), Arguments, Text("<｜tool▁call▁end｜>"),
        ]],
        ..EARLY_DEEPSEEK
    };

    /// DeepSeek V3.2: DSML tags, in `<｜DSML｜function_calls>`.
    DeepseekV32 = Family {
        signs: &[Template(&["｜DSML｜", "function_calls>"]), Tokens(&["｜DSML｜"])],
        turn: Turn::Free { triggers: &["<｜DSML｜"], lead: &[BREAKS], ends_with_block: false },
        block: enclosed(
            &[Text("<｜DSML｜function_calls>\n")],
            &[Text("</｜DSML｜function_calls>")],
        ),
        ..DSML
    };

    /// DeepSeek V4: DSML tags, in `<｜DSML｜tool_calls>`.
    DeepseekV4 = Family {
        signs: &[Template(&["｜DSML｜", "tool_calls>"]), Tokens(&["｜DSML｜"])],
        block: enclosed(&[Text("<｜DSML｜tool_calls>\n")], &[Text("</｜DSML｜tool_calls>")]),
        ..DSML
    };

    /// DeepSeek V4.1: DSML tags with a space before their names, in `<｜DSML｜ calls>`.
    DeepseekV41 = Family {
        signs: &[Template(&["｜DSML｜", " calls>"]), Tokens(&["｜DSML｜"])],
        block: enclosed(&[Text("<｜DSML｜ calls>\n")], &[Text("</｜DSML｜ calls>")]),
        call: &[&[
            Text("<｜DSML｜ invoke name=\""), Name(Raw), Text("\">\n"),
            Arguments, Text("</｜DSML｜ invoke>\n"),
        ]],
        arguments: ArgumentStyle::DeepSeekV41,
        ..DSML
    };

    /// Qwen3-Coder, Qwen3.5 and Nemotron 3: `<function=name>` and `<parameter=key>` tags.
    Qwen3Coder = Family {
        signs: &[
            Template(&["<tool_call>", "<function=", "<parameter="]),
            TemplateWithout(&["<function=", "<parameter="], &["tool_call>", "MiMo"]),
        ],
        call: &[&[
            Text("<tool_call>\n<function="), Name(Raw), Text(">\n"),
            Arguments, Text("</function>\n</tool_call>"),
        ]],
        arguments: ArgumentStyle::Qwen,
        ..FUNCTION_TAGS
    };

    /// MiMo: the tags of Qwen3-Coder, but a line break around a value is part of it.
    Mimo = Family {
        signs: &[
            Template(&["<tool_call>", "<function=", "<parameter=", "MiMo"]),
            TemplateWithout(&["<function=", "<parameter=", "MiMo"], &["tool_call>"]),
        ],
        thinking: Thinking { usual: Reasoning::Optional, ..THINK },
        call: &[&[
            Text("<tool_call>"), BREAK, Text("<function="), Name(Raw), Text(">"),
            Arguments, Text("</function>"), BREAK, Text("</tool_call>"),
        ]],
        arguments: ArgumentStyle::Mimo,
        ..FUNCTION_TAGS
    };

    /// GLM 4.5 and later: the name, then `<arg_key>` and `<arg_value>` tags.
    Glm = Family {
        signs: &[
            Template(&["<tool_call>", "<arg_key>"]),
            TemplateWithout(&["<arg_key>"], &["tool_call>"]),
            Tokens(&["<tool_call>", "<arg_key>"]),
        ],
        thinking: Thinking { open: &[BREAK, Text("<think>")], ..THINK },
        turn: Turn::Free { triggers: &["<tool_call>"], lead: &[BREAK], ends_with_block: false },
        block: CallBlock { close: &[BREAK], ..separated_by(BREAK) },
        call: &[&[Text("<tool_call>"), Name(Raw), Arguments, Text("</tool_call>")]],
        arguments: ArgumentStyle::Glm,
        ..USUAL
    };

    /// MiniMax M2: `<invoke>` and `<parameter>` tags, in `<minimax:tool_call>`.
    MinimaxM2 = Family {
        signs: &[Template(&["<minimax:tool_call>"]), Tokens(&["<minimax:tool_call>"])],
        turn: Turn::Free {
            triggers: &["<minimax:tool_call>"],
            lead: &[BREAK],
            ends_with_block: false,
        },
        block: enclosed(&[Text("<minimax:tool_call>\n")], &[Text("</minimax:tool_call>")]),
        call: &[&[
            Text("<invoke name=\""), Name(Raw), Text("\">\n"), Arguments, Text("</invoke>\n"),
        ]],
        arguments: ArgumentStyle::MiniMax,
        ..USUAL
    };

    /// MiniMax M3: nested tags, each after `]<]minimax[>[`.
    MinimaxM3 = Family {
        signs: &[
            Template(&["]<]minimax[>["]),
            Template(&["]<]minimax[>[", "<tool_call>"]),
            Tokens(&["]<]minimax[>["]),
            Tokens(&["]<]minimax[>[", "<tool_call>"]),
        ],
        thinking: Thinking {
            open: &[Text("<mm:think>")],
            close: "</mm:think>",
            skipped: &[OneOf(&["</mm:think>", ""])],
            usual: Reasoning::Optional,
        },
        turn: free(&["]<]minimax[>["]),
        block: enclosed(
            &[Text("]<]minimax[>[<tool_call>\n")],
            &[Text("]<]minimax[>[</tool_call>")],
        ),
        call: &[&[
            Text("]<]minimax[>[<invoke name=\""), Name(Raw), Text("\">"),
            Arguments, Text("]<]minimax[>[</invoke>\n"),
        ]],
        arguments: ArgumentStyle::MiniMaxM3,
        ..USUAL
    };

    /// Kimi K3: tags made of `<|open|>`, `<|close|>` and `<|sep|>`, around text and calls alike.
    KimiK3 = Family {
        signs: &[Template(&["<|open|>", "<|sep|>"]), Tokens(&["<|open|>", "<|sep|>"])],
        thinking: Thinking {
            open: &[Text("<|open|>think<|sep|>")],
            close: "<|close|>think<|sep|><|open|>response<|sep|>",
            skipped: &[OneOf(&["<|open|>response<|sep|>", ""])],
            ..THINK
        },
        turn: Turn::Enclosed {
            delimiters: &["<|open|>", "<|close|>", "<|sep|>"],
            text: &[Content, Text("<|close|>response<|sep|><|close|>message<|sep|>")],
            calls: &[Text("<|close|>response<|sep|>"), Calls, Text("<|close|>message<|sep|>")],
            preamble: &[Content],
        },
        block: enclosed(&[Text("<|open|>tools<|sep|>")], &[Text("<|close|>tools<|sep|>")]),
        call: &[&[
            Text("<|open|>call tool=\""), Name(LikeKey), Text("\" index=\""), NUMBER,
            Text("\"<|sep|>"), Arguments, Text("<|close|>call<|sep|>"),
        ]],
        arguments: ArgumentStyle::KimiK3,
        ..USUAL
    };

    /// Gemma 4: `call:name{key:value}`, in `<|tool_call>`.
    Gemma4 = Family {
        signs: &[
            Template(&["<|tool_call>"]),
            Template(&["<|channel>"]),
            Tokens(&["<|tool_call>"]),
            Tokens(&["<|channel>"]),
        ],
        thinking: Thinking {
            open: &[Text("<|channel>"), Text("thought\n")],
            close: "<channel|>",
            usual: Reasoning::Optional,
            ..THINK
        },
        turn: free(&["<|tool_call>"]),
        call: &[&[Text("<|tool_call>call:"), Name(Raw), Arguments, Text("<tool_call|>")]],
        arguments: ArgumentStyle::Gemma,
        sorts_keys: true,
        is_compact: true,
        ..USUAL
    };

    /// Cohere's models that write `<cofl:tool_call>` and `<cofl:value>` tags.
    Cohere = Family {
        signs: &[Template(&["<cofl:"]), Tokens(&["<cofl:tool_calls>"])],
        thinking: Thinking {
            open: &[Text("<|START_THINKING|>")],
            close: "<|END_THINKING|>",
            ..THINK
        },
        turn: free(&["<cofl:"]),
        block: enclosed(&[Text("<cofl:tool_calls>")], &[Text("</cofl:tool_calls>")]),
        call: &[&[
            Text("<cofl:tool_call id=\""), IdStart, NUMBER, IdEnd,
            Text("\" name=\""), Name(LikeKey), Text("\">"), Arguments, Text("</cofl:tool_call>"),
        ]],
        arguments: ArgumentStyle::Cohere,
        ..USUAL
    };
}

// What rows share.

/// A row must give its own `signs`, `turn` and `call`.
const USUAL: Family = Family {
    signs: &[],
    thinking: THINK,
    turn: free(&[]),
    block: separated_by(Text("")),
    call: &[],
    arguments: ArgumentStyle::Json,
    sorts_keys: false,
    is_compact: false,
};

const LATER_MISTRAL: Family = Family {
    thinking: Thinking { open: &[Text("[THINK]")], close: "[/THINK]", ..THINK },
    turn: ending(&["[TOOL_CALLS]"], &[]),
    ..USUAL
};

const EARLY_DEEPSEEK: Family = Family {
    turn: free(&["<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>"]),
    block: enclosed(&[Text("<｜tool▁calls▁begin｜>")], &[Text("<｜tool▁calls▁end｜>")]),
    ..USUAL
};

const DSML: Family = Family {
    turn: ending(&["<｜DSML｜"], &[BREAKS]),
    call: &[&[
        Text("<｜DSML｜invoke name=\""),
        Name(Raw),
        Text("\">\n"),
        Arguments,
        Text("</｜DSML｜invoke>\n"),
    ]],
    arguments: ArgumentStyle::DeepSeek,
    ..USUAL
};

const FUNCTION_TAGS: Family = Family {
    // Hosts take `<function=` for a call even without `<tool_call>`.
    turn: Turn::Free {
        triggers: &["<tool_call>", "<function="],
        lead: &[BREAK],
        ends_with_block: false,
    },
    block: CallBlock { close: &[BREAK], ..separated_by(BREAKS) },
    ..USUAL
};

const THINK: Thinking =
    Thinking { open: &[Text("<think>")], close: "</think>", skipped: &[], usual: Reasoning::Auto };
/// For a family whose own tokenizers have no special token for it.
const THINK_AS_TEXT: Thinking = Thinking { usual: Reasoning::None, ..THINK };

const BREAK: Piece = OneOf(&["\n", ""]);
pub(super) const BREAKS: Piece = OneOf(&["\n\n", "\n", ""]);
const NEVER: Piece = OneOf(&[]);

/// A call's place in a conversation. The bound stops a model that repeats a digit.
const NUMBER: Piece = Piece::Run(CharacterRun { class: &[*b"09"], fewest: 1, most: 9 });
const MISTRAL_ID: Piece =
    Piece::Run(CharacterRun { class: &[*b"09", *b"AZ", *b"az"], fewest: 9, most: 9 });

const HARMONY_CHANNEL: Piece = OneOf(&["commentary", "analysis", "final"]);
const HARMONY_JSON: Piece =
    OneOf(&[" json", " <|constrain|>json", " <|constrain|> json", "<|constrain|>json"]);

/// Free text with any number of blocks in it.
const fn free(triggers: &'static [&'static str]) -> Turn {
    Turn::Free { triggers, lead: &[], ends_with_block: false }
}

/// Free text up to one block.
const fn ending(triggers: &'static [&'static str], lead: PieceList) -> Turn {
    Turn::Free { triggers, lead, ends_with_block: true }
}

/// Calls with nothing around them.
const fn separated_by(between: Piece) -> CallBlock {
    CallBlock { open: &[], between, close: &[] }
}

/// Calls with nothing between them.
const fn enclosed(open: PieceList, close: PieceList) -> CallBlock {
    CallBlock { open, between: Text(""), close }
}
