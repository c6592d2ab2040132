//! Each target's first inputs, made from the project's test cases.

use glrmask::{CompileOptions, Grammar, JsonSchemaOptions, KeyOrder, Optimization, Vocab};
use serde_json::{Value, json};

use super::{HEADER, artifacts::BODY_START, json::members, walk};

const CASES: [&str; 5] = [
    include_str!("../../tests/cases/formats.jsonl"),
    include_str!("../../tests/cases/grammars.jsonl"),
    include_str!("../../tests/cases/json-schema.jsonl"),
    include_str!("../../tests/cases/reported-grammars.jsonl"),
    include_str!("../../tests/cases/reported.jsonl"),
];
const TAG_CASES: &str = include_str!("../../core/tests/tags/cases.jsonl");
const FIXTURES: [&[u8]; 3] = [
    include_bytes!("../../core/tests/api/format-1/constraint.bin"),
    include_bytes!("../../core/tests/api/format-1/named.bin"),
    include_bytes!("../../core/tests/api/format-1/prepared.bin"),
];

pub fn sources(formats: &[&str]) -> Vec<Vec<u8>> {
    with_headers(texts(formats))
}

/// The regexes, the schemas' patterns, and what the other grammars have between slashes.
pub fn patterns() -> Vec<Vec<u8>> {
    let mut patterns = texts(&["regex"]);
    for schema in schemas() {
        let found = members(&schema).into_iter().filter(|(key, _)| *key == "pattern");
        patterns.extend(found.filter_map(|(_, pattern)| pattern.as_str().map(String::from)));
    }
    for grammar in texts(&["glrm", "lark"]) {
        patterns.extend(grammar.split('/').skip(1).step_by(2).map(String::from));
    }
    patterns.sort();
    patterns.dedup();
    with_headers(patterns)
}

pub fn tags() -> Vec<Vec<u8>> {
    with_headers(tag_values().iter().map(Value::to_string))
}

pub fn tokenizers() -> Vec<Vec<u8>> {
    with_headers(tokenizer_values().iter().map(Value::to_string))
}

/// The fixtures, and some of the cases saved in each way that there is.
pub fn artifacts() -> Vec<Vec<u8>> {
    let any_order = JsonSchemaOptions { key_order: KeyOrder::Any, ..Default::default() };
    let (glrm, schemas) = (texts(&["glrm"]), texts(&["json_schema"]));
    let schemas = schemas.iter().map(|it| Grammar::from_json_schema(it, any_order.clone()));
    let grammars = glrm.iter().map(|it| Grammar::from_glrm(it)).chain(schemas);
    let shared = walk::vocab(1 << 20);
    let own = Vocab::new((0..).zip(["a", "b", "ab", "ba\"", "1", "\"", "{\"", ""])).unwrap();
    let save = |(index, grammar): (usize, Grammar)| {
        let (vocab, is_external) = if index % 2 == 0 { (&shared, true) } else { (&own, false) };
        let optimization = match index % 3 {
            0 => return grammar.prepare(vocab, &Default::default()).ok()?.save(is_external).ok(),
            1 => Optimization::FastBuild,
            _ => Optimization::FastRuntime,
        };
        let options = CompileOptions { optimization, limits: walk::limits(), ..Default::default() };
        Some(grammar.compile(vocab, &options).ok()?.save(is_external))
    };
    let saved = grammars.enumerate().filter_map(save).filter(|bytes| bytes.len() < 4000);
    let body = |bytes: Vec<u8>| bytes[BODY_START..bytes.len() - 32].to_vec();
    with_headers(saved.chain(FIXTURES.map(Vec::from)).map(body))
}

/// The seeds of the targets that read JSON, a list for each.
pub fn json_values() -> [Vec<Value>; 3] {
    [schemas(), tag_values(), tokenizer_values()]
}

fn with_headers(bodies: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<Vec<u8>> {
    let input = |(header, body): ([u8; HEADER], &[u8])| [&header, body].concat();
    (0_u16..).zip(bodies).map(|(index, body)| input((index.to_le_bytes(), body.as_ref()))).collect()
}

fn lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

fn texts(formats: &[&str]) -> Vec<String> {
    let cases = CASES.into_iter().flat_map(lines);
    let cases = cases.filter(|case| formats.iter().any(|&format| case["format"] == format));
    cases.map(|case| case["source"].as_str().unwrap().into()).collect()
}

fn schemas() -> Vec<Value> {
    texts(&["json_schema"]).iter().filter_map(|text| serde_json::from_str(text).ok()).collect()
}

fn tag_values() -> Vec<Value> {
    let source = |case: Value| match case.get("format") {
        Some(format) => json!({"type": "structural_tag", "format": format}),
        None => case.get("tag").unwrap_or(&case["tools"]).clone(),
    };
    lines(TAG_CASES).map(source).collect()
}

fn tokenizer_values() -> Vec<Value> {
    let added_tokens = json!([
        {"id": 7, "content": "<eos>", "special": true},
        {"id": 1, "content": " é", "special": false},
    ]);
    let pieces = json!({"a": 0, "Ġa": 1, "Ã©": 2, "▁<": 3, "<0xC3>": 4, "<unk>": 5, "a>": 40});
    let sequence = json!({"type": "Sequence", "decoders": [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]});
    let scored = json!([["<unk>", 0], ["▁a", -1.5], ["<0x41>", -2], ["<", -3], [">", -3]]);
    vec![
        json!({
            "model": {"vocab": pieces, "continuing_subword_prefix": "", "end_of_word_suffix": null},
            "decoder": {"type": "ByteLevel"},
            "added_tokens": added_tokens,
        }),
        json!({"model": {"vocab": pieces, "unk_token": "<unk>"}, "decoder": sequence}),
        json!({
            "model": {"vocab": scored, "unk_id": 0, "byte_fallback": true},
            "decoder": {"type": "Metaspace", "replacement": "▁"},
            "added_tokens": added_tokens,
        }),
    ]
}
