//! The options of `from_tools`.

use glrmask::{CompileOptions, Constraint, ErrorKind, Grammar, Reasoning, ToolChoice};
use glrmask::{ToolOptions, ToolStyle};

use super::{EOS, VOCAB, after, check, compile, mask, matches, tokenize};

const TOOLS: &str = r#"[
    {"name": "f", "parameters": {"properties": {"s": {"type": "string"}}, "required": ["s"]}},
    {"name": "g"}
]"#;
const F: &str = r#"{"name": "f", "arguments": {"s": "</tool_call>"}}"#;
const G: &str = r#"{"name": "g", "arguments": {}}"#;

fn tools(options: ToolOptions) -> Constraint {
    compile(&Grammar::from_tools(TOOLS, options)).unwrap()
}

/// Calls with these objects, as the style's chat templates write them.
fn written(style: ToolStyle, calls: &[&str]) -> String {
    let tag = |call| format!("«<tool_call>»\n{call}\n«</tool_call>»");
    match style {
        ToolStyle::Hermes => calls.iter().map(tag).collect::<Vec<_>>().join("\n"),
        ToolStyle::Llama3 => {
            format!("«<|python_tag|>»{}", calls.join("; ").replace("arguments", "parameters"))
        }
        _ => format!("«[TOOL_CALLS]»[{}]", calls.join(", ")),
    }
}

#[test]
fn tool_choice_and_parallel_decide_the_calls_in_every_style_and_spelling() {
    // Text alone, f, g, both, text and then f, and g with the arguments of f.
    let table = [
        (ToolChoice::Auto, true, [1, 1, 1, 1, 1, 0]),
        (ToolChoice::Auto, false, [1, 1, 1, 0, 1, 0]),
        (ToolChoice::Required, true, [0, 1, 1, 1, 0, 0]),
        (ToolChoice::Required, false, [0, 1, 1, 0, 0, 0]),
        (ToolChoice::Named("f".into()), true, [0, 1, 0, 0, 0, 0]),
        (ToolChoice::None, true, [1, 0, 0, 0, 0, 0]),
    ];
    for style in [ToolStyle::Hermes, ToolStyle::Llama3, ToolStyle::Mistral] {
        let [f, g, both, mixed] = [&[F][..], &[G], &[F, G], &[&F.replace("\"f\"", "\"g\"")]]
            .map(|calls| written(style, calls));
        let replies = ["Hi {there} <b>".into(), f.clone(), g, both, format!("Well. {f}"), mixed];
        for (tool_choice, parallel, expected) in table.clone() {
            let options = ToolOptions { style, tool_choice, parallel, ..Default::default() };
            let constraint = tools(options.clone());
            for replies in [replies.clone(), replies.clone().map(|it| it.replace(['«', '»'], ""))]
            {
                let verdicts = replies.map(|reply| u8::from(matches(&constraint, &reply)));
                assert_eq!(verdicts, expected, "{options:?}");
            }
        }
    }
}

#[test]
fn each_style_allows_its_variants_and_no_way_around() {
    let of = |style| tools(ToolOptions { style, ..Default::default() });
    let (tight, open) = (format!("<tool_call>{G}</tool_call> ok"), format!("<tool_call>\n{G}"));
    check(&of(ToolStyle::Hermes), &[&tight], &[&open]);
    let bare = r#"{"name": "g", "parameters": {}}"#;
    check(
        &of(ToolStyle::Llama3),
        &[bare, r#"{"age": 1}"#],
        &[r#"{"name":"h"}"#, "«<|python_tag|>»x"],
    );
    let with_id =
        |id| format!(r#"[TOOL_CALLS] [{{"name": "g", "arguments": {{}}, "id": "{id}"}}]"#);
    let [good, short] = ["aB3456789", "aB3"].map(with_id);
    check(&of(ToolStyle::Mistral), &[&good], &[&short, &format!("{good} ok"), "[TOOL_CALLS][]"]);
}

#[test]
fn reasoning_is_free_until_it_is_closed() {
    let thought = "Use <tool_call>«<tool_call>» here?\n«</think>»\n\n";
    for tool_choice in [ToolChoice::Auto, ToolChoice::Required] {
        let call = written(ToolStyle::Hermes, &[G]);
        let replies = [
            call.clone(),
            format!("«<think>»{thought}{call}"),
            format!("{thought}{call}"),
            format!("<think>{call}"),
            format!("<think></think><tool_call>x</think>{call}"),
        ];
        for (reasoning, expected) in [
            (Reasoning::Optional, [1, 1, 0, 0, 0]),
            (Reasoning::Required, [0, 1, 0, 0, 0]),
            (Reasoning::Started, [0, 0, 1, 0, 0]),
        ] {
            let tool_choice = tool_choice.clone();
            let constraint = tools(ToolOptions { reasoning, tool_choice, ..Default::default() });
            let verdicts = replies.each_ref().map(|reply| u8::from(matches(&constraint, reply)));
            assert_eq!(verdicts, expected, "{reasoning:?}");
        }
    }
}

#[test]
fn free_text_refuses_only_broken_characters_and_unnamed_special_tokens() {
    let refused = |text| {
        let mask = mask(&after(&tools(ToolOptions::default()), text).unwrap());
        let ids = (0..0x80).chain(256..264).chain(EOS..VOCAB.extent() as u32);
        ids.filter(|&id| !mask[id as usize]).collect::<Vec<_>>()
    };
    let unnamed = "«<pad>»«<think>»«</think>»«<|python_tag|>»«[TOOL_CALLS]»«<|channel|>»«<|message|>»«<|end|>»";
    assert_eq!(refused("Hello"), tokenize(unnamed));
    assert_eq!(refused("Hello <tool"), tokenize(&format!("«_call>x»{unnamed}")));
    let mask = mask(&tools(ToolOptions::default()).start());
    assert!((0x80..=0xFF).all(|byte| mask[byte] == (0xC2..=0xF4).contains(&byte)));
}

#[test]
fn an_end_token_waits_for_the_call_to_be_closed() {
    let options = CompileOptions { end_tokens: Some(vec![EOS, 301]), ..Default::default() };
    let constraint =
        Grammar::from_tools(TOOLS, Default::default()).compile(&VOCAB, &options).unwrap();
    let open = format!("<tool_call>\n{G}\n");
    check(&constraint, &["a«<pad>»", &format!("{open}</tool_call>«<eos>»")], &[]);
    assert!(after(&constraint, &format!("{open}«<eos>»")).is_none());
}

#[test]
fn a_choice_that_no_tool_meets_is_an_invalid_argument() {
    for (list, tool_choice, cause) in [
        (TOOLS, ToolChoice::Named("h".into()), "names \"h\""),
        ("[]", ToolChoice::Required, "there are no tools"),
    ] {
        let grammar = Grammar::from_tools(list, ToolOptions { tool_choice, ..Default::default() });
        let error = compile(&grammar).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.message().contains(cause), "{error}");
    }
}
