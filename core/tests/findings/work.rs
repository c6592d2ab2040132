//! Short sources that cost far more than their length, in ways that no budget counted.

use glrmask::{ErrorKind, Grammar, Limits, Vocab};
use serde_json::{Value, json};

use crate::kind;

/// A few parts are within a small budget, and `many` pass it.
#[track_caller]
fn is_counted(many: usize, grammar: impl Fn(usize) -> Grammar) {
    let limits = Limits { compile_work: 500_000, ..Limits::default() };
    let outcomes = [2, many].map(|count| kind(grammar(count).check(&limits)));
    assert_eq!(outcomes, [None, Some(ErrorKind::Limit)]);
}

fn schema(schema: Value) -> Grammar {
    Grammar::from_json_schema(&schema.to_string(), Default::default())
}

fn joined(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn numbered(count: usize, value: impl Fn(usize) -> Value) -> Value {
    (0..count).map(|index| (index.to_string(), value(index))).collect()
}

#[test]
fn translating_a_regex_counts() {
    let regex = |text: String| Grammar::from_regex(&text);
    let apart = |index| char::from_u32(0x10_0000 - 2 * index as u32).unwrap().into();
    is_counted(120_000, |count| regex(format!("[{}]", joined(count, apart))));
    is_counted(1000, |count| regex(format!("[{}]", r"\pL".repeat(count))));
    is_counted(20, |count| regex(format!("(?i)[{}&&a]", r"[\x00-\x{10FFFF}]".repeat(count))));
    is_counted(200, |count| regex(joined(count, |it| format!("(?P<a{it}>[a-j]{{3}})(?P=a{it})"))));
    is_counted(900, |count| regex(format!(r"(?:\w+\b ?(?<!ab )){{1,{count}}}")));
    is_counted(1000, |count| schema(json!({"pattern": format!("[{}]", r"\pL".repeat(count))})));
}

#[test]
fn resolving_references_counts() {
    let uses = |count, target: &str| vec![json!({"$ref": target}); count];
    let long_uri = format!("https://example.com/{}/", "a".repeat(10_000));
    is_counted(1000, |count| {
        let definitions = numbered(count, |index| json!({"$id": index.to_string()}));
        schema(json!({"$id": long_uri, "$defs": definitions, "$ref": "0"}))
    });
    is_counted(1000, |count| {
        schema(json!({"x": vec![true; 10_000], "allOf": uses(count, "#/x/9999")}))
    });
    is_counted(1000, |count| {
        schema(json!({"x": numbered(2000, |_| json!(0)), "allOf": uses(count, "#/x")}))
    });
    is_counted(1000, |count| {
        let anchors = numbered(1000, |index| json!({"$dynamicAnchor": format!("a{index}")}));
        schema(json!({"$defs": anchors, "allOf": uses(count, "#/$defs/0")}))
    });
}

#[test]
fn copies_of_long_strings_count() {
    let long = "a".repeat(20_000);
    is_counted(1000, |count| {
        schema(json!({"properties": {&long: {"allOf": vec![json!({"max_items": 1}); count]}}}))
    });
    is_counted(1000, |count| {
        let other = json!({"not": {"$ref": "#/x", "type": "string"}});
        schema(json!({"type": "null", "x": {"const": long}, "allOf": vec![other; count]}))
    });
    is_counted(1000, |count| {
        let object = |index: usize| json!({"$ref": "#/x", "required": [index.to_string()]});
        schema(json!({"x": {"required": [long]}, "properties": numbered(count, object)}))
    });
}

#[test]
fn banned_multiples_count() {
    is_counted(1500, |count| {
        let banned = (0..count).map(|index| json!({"not": {"multipleOf": 10_000 + index}}));
        schema(json!({"anyOf": [true, {"allOf": banned.collect::<Value>()}]}))
    });
}

#[test]
fn ignored_terminals_count_at_each_place() {
    is_counted(1000, |count| {
        let ignored = joined(count, |index| format!("%ignore \"#{index};\"\n"));
        let rule = joined(count, |index| format!(" \"{index}\""));
        Grammar::from_lark(&format!("start:{rule}\n{ignored}"), Default::default())
    });
}

#[test]
fn a_tokenizer_cannot_replace_without_bound() {
    let read = |step: Value, count| {
        let decoder = json!({"type": "Sequence", "decoders": vec![step; count]});
        let file = json!({"model": {"vocab": {"a": 0}}, "decoder": decoder}).to_string();
        Vocab::from_tokenizer_json(file, &Default::default())
    };
    let doubling = json!({"type": "Replace", "pattern": {"String": "a"}, "content": "aa"});
    assert_eq!(read(doubling.clone(), 4).unwrap().bytes_of(0), Some(&[b'a'; 16][..]));
    for (step, count) in [
        (doubling, 5),
        (json!({"type": "Metaspace"}), 17),
        (json!({"type": "Metaspace", "replacement": ""}), 1),
    ] {
        assert_eq!(kind(read(step, count)), Some(ErrorKind::Unsupported));
    }
}
