//! Runs `cases.jsonl`.
//!
//! A case has an `id`, and a `format`, a whole `tag`, or `tools`. Then it has either texts to `accept`
//! and `reject`, as [`tokenize`](super::tokenize) reads them, or an `error`: its kind, its pointer
//! and a part of its message. `needs_vocab` marks an error that `check` cannot find.

use glrmask::{CompileOptions, Constraint, Grammar, Limits, Location, OnUnsupported, Optimization};
use glrmask::{StructuralTagOptions, Vocab, Whitespace};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{EOS, VOCAB, after, check, compile, mask, matches, tag};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    id: String,
    format: Option<Value>,
    tag: Option<Value>,
    tools: Option<Value>,
    #[serde(default)]
    accept: Vec<String>,
    #[serde(default)]
    reject: Vec<String>,
    error: Option<(String, String, String)>,
    #[serde(default)]
    needs_vocab: bool,
}

fn cases() -> impl Iterator<Item = (Case, Grammar)> {
    include_str!("cases.jsonl").lines().map(|line| {
        let case: Case = serde_json::from_str(line).expect(line);
        let grammar = match (&case.format, &case.tag, &case.tools) {
            (Some(format), None, None) => tag(format),
            (None, Some(tag), None) => {
                Grammar::from_structural_tag(&tag.to_string(), <_>::default())
            }
            (None, None, Some(tools)) => Grammar::from_tools(&tools.to_string(), <_>::default()),
            _ => panic!("{} needs exactly one source", case.id),
        };
        (case, grammar)
    })
}

#[test]
fn each_case_matches_its_texts_in_every_mode_and_from_an_artifact() {
    let mut wrong = Vec::new();
    for (case, grammar) in cases().filter(|(case, _)| case.error.is_none()) {
        assert!(!case.accept.is_empty() && !case.reject.is_empty(), "{}", case.id);
        assert_eq!(grammar.check(&Limits::default()), Ok(Vec::new()), "{}", case.id);
        for optimization in [Optimization::FastBuild, Optimization::FastRuntime] {
            let options = CompileOptions { optimization, ..Default::default() };
            let compiled = grammar.compile(&VOCAB, &options).expect(&case.id);
            let loaded = Constraint::load(&compiled.save(false), None).expect(&case.id);
            for constraint in [compiled, loaded] {
                let refused = case.accept.iter().filter(|text| !matches(&constraint, text));
                let allowed = case.reject.iter().filter(|text| matches(&constraint, text));
                wrong.extend(refused.chain(allowed).map(|text| format!("{}: {text}", case.id)));
            }
        }
    }
    wrong.dedup();
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn each_error_has_its_kind_place_and_cause() {
    for (case, grammar) in cases() {
        let (id, Some((kind, pointer, cause))) = (case.id, case.error) else { continue };
        let error = compile(&grammar).expect_err(&id);
        assert_eq!(error.kind().name(), kind, "{id}: {error}");
        assert_eq!(error.location(), Some(&Location::Pointer(pointer)), "{id}: {error}");
        assert!(error.message().contains(&cause), "{id}: {error}");
        let unaided = grammar.check(&Limits::default()).err();
        assert_eq!(unaided, (!case.needs_vocab).then_some(error), "{id}");
    }
}

fn with_options(format: &Value, options: StructuralTagOptions) -> Constraint {
    compile(&Grammar::from_structural_tag(&json!({"format": format}).to_string(), options)).unwrap()
}

#[test]
fn a_syntax_error_has_a_line_and_a_byte_order_mark_is_skipped() {
    let read = |text| compile(&Grammar::from_structural_tag(text, Default::default()));
    let error = read("{\r\n  // no\r\n}").unwrap_err();
    assert_eq!(error.location(), Some(&Location::Text { line: 2, column: 3 }));
    assert!(error.message().starts_with("the structural tag is not JSON"), "{error}");
    let saved = read("\u{FEFF}{\"format\":\r\n{\"type\": \"const_string\", \"value\": \"a\"}}\r\n");
    check(&saved.unwrap(), &["a"], &[""]);
}

#[test]
fn any_special_token_can_be_allowed_in_free_text_but_an_end_token() {
    let call =
        json!({"begin": "<tool_call>", "content": {"type": "regex", "pattern": ".+"}, "end": "!"});
    let format = json!({"type": "triggered_tags", "triggers": ["<tool"], "tags": [call]});
    let options = StructuralTagOptions { allow_special_tokens: true, ..Default::default() };
    let constraint = with_options(&format, options);
    let accepted = ["a«<pad>»«<|end|>»b«<tool_call>»c!«<eos>»"];
    check(&constraint, &accepted, &["«<tool_call>»«<pad>»!", "«<tool_call>»", "«<eos>»a"]);
    assert!(!mask(&after(&constraint, "<tool").unwrap())[EOS as usize]);
}

#[test]
fn schemas_take_the_options_and_their_warnings_are_placed_in_the_tag() {
    let schema =
        json!({"type": "array", "items": {"$ref": "urn:word"}, "not": {"uniqueItems": true}});
    let mut options = StructuralTagOptions::default();
    options.json_schema.whitespace = Whitespace::Compact;
    options.json_schema.on_unsupported = OnUnsupported::Relax;
    let word = json!({"type": "string", "pattern": r"(a+)\1"});
    options.json_schema.resources.insert("urn:word".into(), word.to_string());
    let constraint = with_options(&json!({"type": "json_schema", "json_schema": schema}), options);
    check(&constraint, &[r#"["a","a"]"#], &[r#"["a", "b"]"#, "[1]"]);
    let places: Vec<_> = constraint.warnings().iter().map(|it| it.location.to_string()).collect();
    assert_eq!(places, ["/format/json_schema/not/uniqueItems", "urn:word#/pattern"]);
}

#[test]
fn a_tag_can_be_bound_into_another_grammar() {
    let mut parent = Grammar::from_glrm(r#"start s; extern grammar inner; nt s = "[" inner "]""#);
    let thought =
        json!({"type": "tag", "begin": "<think>", "content": {"type": "any_text"}, "end": "."});
    parent.bind("inner", tag(&thought)).unwrap();
    check(&compile(&parent).unwrap(), &["[«<think>»].]", "[<think>.]"], &["[<think>]"]);
}

#[test]
fn an_end_token_that_the_format_names_is_allowed_only_where_it_completes_the_reply() {
    let format = json!({"type": "regex", "pattern": r"a<\|end\|>b<\|end\|>"});
    let end = VOCAB.special_tokens()["<|end|>"];
    let constraint = compile(&tag(&format)).unwrap().with_end_tokens(&[end]).unwrap();
    assert!(after(&constraint, "a«<|end|>»").is_none());
    assert_eq!(after(&constraint, "a<|end|>b").unwrap().forced_tokens(), Ok(Vec::new()));
    let mut state = after(&constraint, "a<|end|>b«<|end|>»").unwrap();
    assert!(state.is_terminated() && state.is_accepting());
    state.rollback(1).unwrap();
    assert!(!state.is_terminated() && !state.is_accepting());
}

#[test]
fn an_ordinary_end_token_completes_the_reply_only_if_it_is_a_whole_delimiter() {
    let vocab = Vocab::new([(0, "a"), (1, "</x>"), (2, ">"), (3, "</x")]).unwrap();
    let grammar = tag(&json!({"type": "const_string", "value": "a</x>"}));
    let options = CompileOptions { end_tokens: Some(vec![1, 2]), ..Default::default() };
    let state = grammar.compile(&vocab, &options).unwrap().start();
    assert_eq!(state.validate_tokens(&[0, 1, 1]), Ok(2));
    assert_eq!(state.validate_tokens(&[0, 3, 2]), Ok(2));
}
