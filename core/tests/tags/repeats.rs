//! Keys and items that must differ, in arguments that are not JSON.

use glrmask::{ConstraintState, Vocab, VocabOptions};
use serde_json::{Value, json};

use crate::{mask, tag};

const WORD: u32 = 256;
const KEY_END: u32 = 300;

/// The state after `text`. The tokens are the bytes, a `word`, and the special token that ends a key.
fn after(format: &Value, word: &str, text: &str) -> ConstraintState {
    let tokens = (0..=u8::MAX).map(|byte| vec![byte]).chain([word.into()]);
    let special_tokens = [("</arg_key>".into(), KEY_END)].into_iter().collect();
    let options = VocabOptions { special_tokens, ..Default::default() };
    let vocab = Vocab::with_options((0..).zip(tokens), &options).unwrap();
    let mut state = tag(format).compile(&vocab, &Default::default()).unwrap().start();
    state.commit_bytes(text.as_bytes()).unwrap();
    state
}

#[track_caller]
fn takes(state: &ConstraintState, token: u32) -> bool {
    let is_allowed = mask(state)[token as usize];
    assert_eq!(state.validate_tokens(&[token]), Ok(is_allowed.into()), "{state:?}");
    is_allowed
}

fn arguments(style: &str, schema: &Value) -> Value {
    json!({"type": "json_schema", "style": style, "json_schema": schema})
}

#[test]
fn a_token_that_runs_over_a_comma_into_a_repeat_is_refused() {
    let set = json!({"type": "array", "items": {"type": "integer"}, "uniqueItems": true});
    let schema =
        json!({"type": "object", "properties": {"set": set}, "additionalProperties": true});
    let format = arguments("gemma", &schema);
    for (text, new, repeat) in [
        ("{a:1", ",b:", ",a:"),
        ("{a_1:1", ", a_2:", ", a_1:"),
        ("{a:1", ",b ", ",a "),
        ("{set:", "[1,2]", "[1,1]"),
    ] {
        assert!(takes(&after(&format, new, text), WORD), "{new}");
        assert!(!takes(&after(&format, repeat, text), WORD), "{repeat}");
    }
}

/// The first key is not yet kept when the token begins, and the second can only become the same.
#[test]
fn a_token_that_ends_the_only_key_cannot_ask_for_another() {
    let schema = json!({"type": "object", "propertyNames": {"pattern": "^(a|bc)$"}});
    let format = arguments("gemma", &schema);
    assert!(takes(&after(&format, "a:1,b", "{"), WORD));
    assert!(!takes(&after(&format, "a:1,a", "{"), WORD));
}

#[test]
fn a_delimiter_that_ends_a_repeated_key_is_taken_only_as_one_of_many_tokens() {
    let object = arguments("glm_xml", &json!({"type": "object", "additionalProperties": true}));
    let text = "<arg_key>a</arg_key><arg_value>1</arg_value><arg_key>a";
    assert!(!takes(&after(&object, "word", text), KEY_END));
    assert!(takes(&after(&object, "word", &format!("{text}b")), KEY_END));

    let any_token = json!({"type": "exclude_token", "exclude_tokens": [0]});
    let elements = [json!({"type": "const_string", "value": text}), any_token];
    let either =
        json!({"type": "or", "elements": [object, {"type": "sequence", "elements": elements}]});
    assert!(takes(&after(&either, "word", text), KEY_END));
}

#[test]
fn keys_are_remembered_past_a_delimiter() {
    let object = arguments("glm_xml", &json!({"type": "object", "additionalProperties": true}));
    let mut state = after(&object, "word", "<arg_key>a");
    state.commit_token(KEY_END).unwrap();
    state.commit_bytes(b"<arg_value>1</arg_value><arg_key>a").unwrap();
    assert!(!takes(&state, KEY_END));
}

#[test]
fn a_minus_is_refused_when_only_positive_items_are_left() {
    let items = json!({"type": "integer", "minimum": -1, "maximum": 5});
    let set = json!({"type": "array", "items": items, "uniqueItems": true});
    let format = arguments("gemma", &json!({"type": "object", "properties": {"set": set}}));
    assert!(takes(&after(&format, "word", "{set:[0,1,"), b'-'.into()));
    assert!(!takes(&after(&format, "word", "{set:[0,-1,"), b'-'.into()));
}
