//! Large, deep and ambiguous formats.

use glrmask::{CompileOptions, ErrorKind, Grammar, Limits};
use serde_json::{Value, json};

use super::{VOCAB, check, compile, tag};

fn failure(grammar: &Grammar, limits: Limits) -> Option<ErrorKind> {
    let options = CompileOptions { limits, ..Default::default() };
    grammar.compile(&VOCAB, &options).err().map(|error| error.kind())
}

fn triggered(triggers: &[String]) -> Grammar {
    let digit = json!({"type": "const_string", "value": "1"});
    let tags: Vec<_> =
        triggers.iter().map(|begin| json!({"begin": begin, "content": digit, "end": ""})).collect();
    tag(&json!({"type": "triggered_tags", "triggers": triggers, "tags": tags}))
}

#[test]
fn nesting_works_up_to_the_limit() {
    let nested = |depth| {
        let innermost = json!({"type": "json_schema", "json_schema": {"const": 1}});
        let wrap =
            |content, _| json!({"type": "tag", "begin": "(", "content": content, "end": ")"});
        tag(&(0..depth).fold(innermost, wrap))
    };
    let text = format!("{}1{}", "(".repeat(250), ")".repeat(250));
    check(&compile(&nested(250)).unwrap(), &[&text], &[&text[1..]]);
    assert_eq!(failure(&nested(260), Limits::default()), Some(ErrorKind::Limit));
}

#[test]
fn the_children_of_a_tag_share_one_budget() {
    let limits = Limits { compile_work: 1_000_000, ..Limits::default() };
    let unused: String = (0..500).map(|index| format!("r{index} ::= \"x\" r{index}?\n")).collect();
    let impossible: Vec<_> = (0..50).map(|index| json!({"const": index})).collect();
    for child in [
        json!({"type": "grammar", "grammar": format!("root ::= \"a\"\n{unused}")}),
        json!({"type": "json_schema", "json_schema": {"type": "null", "not": {"anyOf": impossible}}}),
    ] {
        let copies = |count| tag(&json!({"type": "or", "elements": vec![&child; count]}));
        assert_eq!(failure(&copies(1), limits), None);
        assert_eq!(failure(&copies(1000), limits), Some(ErrorKind::Limit), "{}", child["type"]);
    }
}

#[test]
fn thousands_of_tools_and_of_triggers_compile() {
    let schema = json!({"properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let tools = (0..5000).map(|index| json!({"name": format!("f{index}"), "parameters": schema}));
    let tools = Grammar::from_tools(&Value::from_iter(tools).to_string(), Default::default());
    let call = |index| {
        format!(r#"<tool_call>{{"name": "f{index}", "arguments": {{"n": 1}}}}</tool_call>"#)
    };
    check(&compile(&tools).unwrap(), &[&call(4999)], &[&call(5000)]);

    let triggers: Vec<_> = (0..5000).map(|index| format!("<f{index}>")).collect();
    check(&compile(&triggered(&triggers)).unwrap(), &["<f5000>x<f4999>1"], &["<f4999>x"]);
}

#[test]
fn a_long_trigger_is_refused_only_if_it_keeps_overlapping_itself() {
    let long = format!("<{}", "a".repeat(20_000));
    let constraint = compile(&triggered(std::slice::from_ref(&long))).unwrap();
    check(&constraint, &[&format!("x{long}1")], &[]);
    let overlapping = triggered(&["a".repeat(20_000)]);
    assert_eq!(failure(&overlapping, Limits::default()), Some(ErrorKind::Limit));
}

#[test]
fn counts_and_ambiguous_loops_cost_no_more_as_the_text_grows() {
    let text = json!({"type": "any_text"});
    let letter = json!({"type": "const_string", "value": "a"});
    let limits = Limits { step_work: 2000, ..Limits::default() };
    for format in [
        json!({"type": "star", "content": {"type": "sequence", "elements": [text, text]}}),
        json!({"type": "repeat", "content": letter, "min": 2, "max": 1_000_000_000_000_u64}),
    ] {
        let options = CompileOptions { limits, ..Default::default() };
        let mut state = tag(&format).compile(&VOCAB, &options).unwrap().start();
        state.commit_bytes(&[b'a'; 20_000]).unwrap();
        assert!(state.is_accepting());
    }
}

#[test]
fn bounded_texts_in_a_row_keep_one_reading() {
    let text = json!({"type": "any_text", "max_chars": 300});
    let censored = json!({"type": "any_text", "max_chars": 300, "excludes": ["STOP"]});
    let line = json!({"type": "regex", "pattern": ".{1,300}"});
    let limits = Limits { step_work: 5000, ..Limits::default() };
    for format in [
        json!({"type": "sequence", "elements": vec![&text; 6]}),
        json!({"type": "sequence", "elements": vec![&censored; 6]}),
        json!({"type": "repeat", "content": line, "min": 1, "max": 6}),
    ] {
        let options = CompileOptions { limits, ..Default::default() };
        let mut state = tag(&format).compile(&VOCAB, &options).unwrap().start();
        (0..180).for_each(|_| state.commit_bytes(&[b'a'; 10]).unwrap());
        assert!(state.is_accepting());
        assert!(state.commit_bytes(b"a").is_err());
    }
}
