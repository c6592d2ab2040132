//! How each family of models writes a call, as its chat templates do.

use crate::regex::Count;
use crate::tags::format::{Format, FreeText, Rounds};

/// How a model writes a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolStyle {
    /// `<tool_call>\n{"name": "f", "arguments": {...}}\n</tool_call>`, as Hermes, Qwen2.5 and Qwen3 do.
    #[default]
    Hermes,
    /// `{"name": "f", "parameters": {...}}`, perhaps after `<|python_tag|>`.
    Llama3,
    /// `[TOOL_CALLS][{"name": "f", "arguments": {...}}]`, with all the calls in one list.
    Mistral,
}

const TOOL_CALL: &str = "<tool_call>";
const PYTHON_TAG: &str = "<|python_tag|>";
const TOOL_CALLS: &str = "[TOOL_CALLS]";
const BEFORE_NAME: &str = r#"{"name": "#;
const MISTRAL_ID_LENGTH: u64 = 9;

impl ToolStyle {
    /// The JSON object that calls any one of `tools`, each a name and the format of its arguments.
    pub(super) fn call(self, tools: Vec<(&str, Format)>) -> Format {
        let key = if self == Self::Llama3 { "parameters" } else { "arguments" };
        let named = |(name, arguments): (&str, Format)| {
            let head = format!(r#"{}, "{key}": "#, serde_json::Value::from(name));
            Format::Sequence(vec![Format::Literal(head), arguments])
        };
        Format::Sequence(vec![
            Format::text(BEFORE_NAME),
            Format::Choice(tools.into_iter().map(named).collect()),
            if self == Self::Mistral { mistral_id().optional() } else { Format::EMPTY },
            Format::text("}"),
        ])
    }

    /// A call, or with `parallel` any more of them, and nothing else.
    pub(super) fn calls(self, call: Format, parallel: bool) -> Format {
        let several = |one: Format, separators: &[&str]| match parallel {
            true => one.separated_by(Format::any_of(separators)),
            false => one,
        };
        let line_break = || Format::any_of(&["\n", ""]);
        match self {
            Self::Hermes => {
                let (begin, end) = (Format::text(TOOL_CALL), Format::text("</tool_call>"));
                let tag = Format::Sequence(vec![begin, line_break(), call, line_break(), end]);
                several(tag, &["\n", ""])
            }
            Self::Llama3 => Format::Sequence(vec![
                Format::text(PYTHON_TAG).optional(),
                several(call, &["; ", "\n"]),
            ]),
            Self::Mistral => Format::Sequence(vec![
                Format::text(TOOL_CALLS),
                // A SentencePiece tokenizer puts a space here.
                Format::any_of(&["[", " ["]),
                several(call, &[", "]),
                Format::text("]"),
            ]),
        }
    }

    /// Free text with calls in it.
    pub(super) fn among_text(self, call: Format, parallel: bool) -> FreeText {
        let triggers = match self {
            Self::Hermes => vec![(TOOL_CALL, self.calls(call, false))],
            Self::Llama3 => vec![
                (PYTHON_TAG, Format::Sequence(vec![Format::text(PYTHON_TAG), call.clone()])),
                // Without the space, so that leaving it out is no way around the constraint.
                (BEFORE_NAME.trim_end(), call),
            ],
            Self::Mistral => vec![(TOOL_CALLS, self.calls(call, parallel))],
        };
        let stop_after_first = !parallel || self == Self::Mistral;
        FreeText {
            triggers: triggers.into_iter().map(|(text, tag)| (text.into(), vec![tag])).collect(),
            rounds: Rounds { at_least_one: false, stop_after_first },
            ..FreeText::default()
        }
    }
}

fn mistral_id() -> Format {
    let characters = ('0'..='9').chain('A'..='Z').chain('a'..='z');
    let character = Format::Choice(characters.map(|it| Format::Literal(it.into())).collect());
    let id = character.repeated(Count::new(MISTRAL_ID_LENGTH, Some(MISTRAL_ID_LENGTH)));
    Format::Sequence(vec![Format::text(r#", "id": ""#), id, Format::text("\"")])
}
