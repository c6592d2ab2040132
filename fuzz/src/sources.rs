//! The targets that read text. Each returns whether its input was accepted.

use fastrand::Rng;
use glrmask::{Binding, ErrorKind, Grammar, JsonSchemaOptions, KeyOrder, LarkOptions, LarkProfile};
use glrmask::{CompileOptions, ToolChoice, ToolOptions, ToolStyle, Vocab, Whitespace};
use glrmask::{Lexing, OnUnsupported, Reasoning, SlotKind, StructuralTagOptions, TokenizerOptions};
use serde::de::IgnoredAny;
use serde_json::json;

use super::json::members;
use super::walk::{self, walk};
use super::{pick, split_header};

pub fn glrm(input: &[u8]) -> bool {
    with_text(input, |random, text| decode(Grammar::from_glrm(text), random).is_some())
}

pub fn bnf(input: &[u8]) -> bool {
    with_text(input, |random, text| {
        let grammars = [Grammar::from_ebnf(text), Grammar::from_gbnf(text)];
        grammars.map(|grammar| decode(grammar, random)).iter().any(Option::is_some)
    })
}

pub fn lark(input: &[u8]) -> bool {
    with_text(input, |random, text| {
        let decode_as = |profile| {
            let options = LarkOptions {
                profile,
                token_names: [("end".into(), vec![306]), ("two".into(), vec![1, 301])].into(),
                max_ignored: pick(random, [None, None, Some(3)]),
                imports: [("part".into(), "pair: A A\nA: /a+/".into())].into(),
                lexing: pick(
                    random,
                    [Lexing::Auto, Lexing::Longest, Lexing::Any, Lexing::Contextual],
                ),
            };
            decode(Grammar::from_lark(text, options), random)
        };
        [LarkProfile::Recognition, LarkProfile::Llm].map(decode_as).iter().any(Option::is_some)
    })
}

pub fn regex(input: &[u8]) -> bool {
    with_text(input, |random, text| {
        let texts = decode(Grammar::from_regex(text), random);
        texts.iter().flatten().for_each(|text| _ = str::from_utf8(text).unwrap());
        texts.is_some()
    })
}

pub fn json_schema(input: &[u8]) -> bool {
    with_text(input, decode_json)
}

pub fn pattern(input: &[u8]) -> bool {
    with_text(input, |random, pattern| {
        let schema = match random.u8(..6) {
            0 => json!({"type": "string", "not": {"pattern": pattern}}),
            1 => json!({"type": "string", "pattern": pattern, "minLength": 2, "maxLength": 5}),
            2 => json!({"type": "object", "patternProperties": {pattern: {"const": 1}}}),
            _ => json!({"type": "string", "pattern": pattern}),
        };
        decode_json(random, &schema.to_string())
    })
}

/// An array is a list of tools, and anything else a structural tag.
pub fn tags(input: &[u8]) -> bool {
    with_text(input, |random, text| {
        let json_schema = schema_options(random);
        let grammar = if text.starts_with('[') {
            Grammar::from_tools(text, tool_options(random, json_schema))
        } else {
            let options = StructuralTagOptions { json_schema, allow_special_tokens: random.bool() };
            Grammar::from_structural_tag(text, options)
        };
        decode(grammar, random).is_some()
    })
}

pub fn tokenizer(input: &[u8]) -> bool {
    let Some((mut random, json)) = split_header(input) else { return false };
    let vocab = Vocab::from_tokenizer_json(json, &TokenizerOptions::default());
    let kinds = [ErrorKind::Syntax, ErrorKind::InvalidVocab, ErrorKind::Unsupported];
    let Some(vocab) = walk::unless(&kinds, vocab) else { return false };
    assert_eq!(Vocab::with_options(vocab.entries(), &vocab.options()).as_ref(), Ok(&vocab));

    let grammar = Grammar::from_ebnf("s ::= (WORD | \" \" | \"<\" s \">\")*\nWORD ::= [^ <>]+");
    let constraint = grammar.compile(&vocab, &walk::options(&mut random));
    if let Some(constraint) = walk::within_limits(constraint) {
        walk(&constraint, &mut random);
    }
    true
}

fn with_text(input: &[u8], check: impl FnOnce(&mut Rng, &str) -> bool) -> bool {
    split_header(input)
        .is_some_and(|(mut random, text)| check(&mut random, &String::from_utf8_lossy(text)))
}

/// Some texts of the grammar, or `None` if it is refused.
fn decode(mut grammar: Grammar, random: &mut Rng) -> Option<Vec<Vec<u8>>> {
    let (vocab, options) = (walk::vocab(walk::cache_bytes(random)), walk::options(random));
    let constraint = match grammar.compile(&vocab, &options) {
        Err(error) if error.kind() == ErrorKind::UnboundSlot => {
            for slot in walk::within_limits(grammar.requirements())? {
                let value = match slot.kind {
                    SlotKind::Grammar => Grammar::from_regex("a*|1").into(),
                    SlotKind::Token => Binding::Ids(vec![97, 301]),
                };
                grammar.bind(&slot.name, value).unwrap();
            }
            grammar.compile(&vocab, &options)
        }
        result => result,
    };
    Some(walk(&walk::unless(walk::BAD_SOURCE, constraint)?, random))
}

fn decode_json(random: &mut Rng, schema: &str) -> bool {
    let options = schema_options(random);
    let Some(texts) = decode(Grammar::from_json_schema(schema, options.clone()), random) else {
        return false;
    };
    let texts: Vec<_> = texts.iter().map(|text| str::from_utf8(text).unwrap()).collect();
    for text in &texts {
        assert!(serde_json::from_str::<IgnoredAny>(text).is_ok(), "not JSON: {text}");
    }
    // The negation refers to the schema by a URI, and that decides whether a plain `id` counts.
    if options.on_unsupported == OnUnsupported::Error && !schema.contains(r#""id""#) {
        compare_with_opposite(schema, options, &texts);
    }
    true
}

/// What a schema accepts, its negation must not.
fn compare_with_opposite(
    schema: &str,
    mut options: JsonSchemaOptions,
    texts: &[&str],
) -> Option<()> {
    // An object with a repeated key is no one value.
    let is_one_value = |text: &&&str| {
        let value = serde_json::from_str(text);
        value.is_ok_and(|value| members(&value).len() == text.matches(':').count())
    };
    let texts =
        Some(texts.iter().filter(is_one_value).collect::<Vec<_>>()).filter(|it| !it.is_empty())?;
    options.resources.insert("urn:schema".into(), schema.into());
    let opposite = Grammar::from_json_schema(r#"{"not": {"$ref": "urn:schema"}}"#, options);
    let options = CompileOptions { limits: walk::limits(), ..Default::default() };
    let bytes = Vocab::new((0..=u8::MAX).map(|byte| (byte.into(), [byte]))).unwrap();
    let opposite = walk::unless(walk::BAD_SOURCE, opposite.compile(&bytes, &options))?;
    for text in texts {
        let mut state = opposite.start();
        let is_accepted = state.commit_bytes(text.as_bytes()).is_ok() && state.is_accepting();
        assert!(!is_accepted, "both the schema and its negation accept {text}");
    }
    Some(())
}

fn schema_options(random: &mut Rng) -> JsonSchemaOptions {
    let other = r##"{"$anchor": "a", "items": {"$ref": "#"}, "$defs": {"n": {"minimum": 2}}}"##;
    JsonSchemaOptions {
        whitespace: pick(random, [Whitespace::Flexible, Whitespace::Compact, Whitespace::Spaced]),
        key_order: pick(random, [KeyOrder::Required, KeyOrder::Declared, KeyOrder::Any]),
        additional_properties: random.u8(..4) > 0,
        check_formats: random.u8(..4) > 0,
        on_unsupported: pick(random, [OnUnsupported::Error, OnUnsupported::Relax]),
        max_digits: pick(random, [1, 3, 100, 100, 100, u16::MAX]).try_into().unwrap(),
        resources: [("urn:other".into(), other.into())].into(),
    }
}

fn tool_options(random: &mut Rng, json_schema: JsonSchemaOptions) -> ToolOptions {
    use Reasoning::{Optional, Required, Started};
    let named = ToolChoice::Named("f".into());
    ToolOptions {
        style: pick(random, [ToolStyle::Hermes, ToolStyle::Llama3, ToolStyle::Mistral]),
        tool_choice: pick(
            random,
            [ToolChoice::Auto, ToolChoice::Required, ToolChoice::None, named],
        ),
        parallel: random.bool(),
        reasoning: pick(random, [Reasoning::None, Optional, Required, Started]),
        max_reasoning_tokens: pick(random, [None, None, Some(0), Some(3)]),
        json_schema,
    }
}
