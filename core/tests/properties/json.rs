//! JSON has shortcuts of its own in the scans: escapes, "any key but these", keys in any order. So
//! its masks are checked against committing each token, which takes none of them.

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::{
    CompileOptions, Constraint, Grammar, JsonSchemaOptions, KeyOrder, Limits, Optimization, Vocab,
    Whitespace,
};

use crate::mask;

const SCHEMAS: [&str; 8] = [
    r#"{"type": "array", "items": {"type": "string", "pattern": "^[aé🦊\\nA-Z]{2,5}$"}, "minItems": 9}"#,
    "true",
    r#"{"type": "object", "properties": {"a": {"type": "integer"}, "ab": {}, "é": {"const": "a"}, "": false}}"#,
    r#"{"type": "array", "items": {"type": "string", "minLength": 3, "maxLength": 14}, "minItems": 9}"#,
    r#"{"type": "array", "items": {"type": "string", "pattern": "^(a+ ?){1,6}b?$", "maxLength": 12}}"#,
    r#"{"type": "array", "items": {"type": "number", "minimum": -1.5, "maximum": 120}, "maxItems": 30}"#,
    r#"{"type": "array", "items": {"enum": ["a", "ab", 1, 12, null]}, "uniqueItems": true}"#,
    r##"{"type": "object", "patternProperties": {"^a": {"$ref": "#"}, "b$": {"maxLength": 2}}, "required": ["b", "1"]}"##,
];

const PIECES: [&str; 34] = [
    "\"", "\"", "\"", "\":", "\",", "{\"", "{", "}", "[", "]", ",", ":", " ", " ", "\n", "a", "a",
    "b", "ab", "1", "2", "0", ".", "-", "e", "é", "🦊", "\\", "\\u00", "61", "\\ud83e", "\\udd8a",
    "null", "\\n",
];

fn vocab(random: &mut Rng) -> Vocab {
    let mut tokens: BTreeSet<_> = (0..=u8::MAX).map(|byte| vec![byte]).collect();
    while tokens.len() < 2500 {
        let text: String =
            (0..random.usize(1..5)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
        let (start, end) = (random.usize(..8) / 7, text.len() - random.usize(..8) / 7);
        tokens
            .extend(text.as_bytes().get(start..end).filter(|it| it.len() <= 9).map(<[u8]>::to_vec));
    }
    Vocab::new((0..).zip(tokens)).unwrap()
}

#[test]
fn a_mask_holds_exactly_the_tokens_that_commit() {
    let random = &mut Rng::with_seed(0);
    let vocab = vocab(random);
    for (round, schema) in SCHEMAS.repeat(6).into_iter().enumerate() {
        let options = JsonSchemaOptions {
            whitespace: [Whitespace::Flexible, Whitespace::Compact, Whitespace::Spaced]
                [round / SCHEMAS.len() % 3],
            key_order: [KeyOrder::Declared, KeyOrder::Any, KeyOrder::Required]
                [round / SCHEMAS.len() / 2],
            ..Default::default()
        };
        let compile = |optimization, cache_bytes| {
            let limits = Limits { cache_bytes, ..Limits::default() };
            let grammar = Grammar::from_json_schema(schema, options.clone());
            grammar
                .compile(&vocab, &CompileOptions { optimization, limits, ..Default::default() })
                .unwrap()
        };
        let filled = compile(Optimization::FastRuntime, 4 << 20);
        let loaded = Constraint::load(&filled.save(true), Some(&vocab)).unwrap();
        let constraints =
            [compile(Optimization::Auto, 1 << 30), compile(Optimization::Auto, 0), filled, loaded];
        let (mut states, mut text) = (constraints.map(|it| it.start()), Vec::new());
        for _ in 0..40 {
            let ids =
                (0..vocab.len() as u32).filter(|&id| states[0].clone().commit_token(id).is_ok());
            let allowed: BTreeSet<_> = ids.collect();
            for state in &states {
                assert_eq!(mask(state), allowed, "{schema} after {}", text.escape_ascii());
            }
            let Some(&id) = random.choice(&allowed) else { break };
            states.iter_mut().for_each(|state| state.commit_token(id).unwrap());
            text.extend_from_slice(vocab.bytes_of(id).unwrap());
        }
    }
}
