//! `Grammar::explain`. The Python tests check each message, and compare with a validator.

use glrmask::{ErrorKind, Grammar, JsonSchemaOptions, Limits};

fn grammar(schema: &str) -> Grammar {
    Grammar::from_json_schema(schema, JsonSchemaOptions::default())
}

#[test]
fn a_mismatch_names_the_value_and_the_keyword() {
    let pet = grammar(r#"{"properties": {"age": {"maximum": 30}}, "required": ["kind"]}"#);
    let found = pet.explain(r#"{"age": 41}"#, &Limits::default()).unwrap();
    let lines: Vec<_> = found.iter().map(ToString::to_string).collect();
    assert_eq!(lines, ["/age: 41 is over maximum 30", "the key kind is missing"]);
    assert_eq!(found[0].schema_pointer.as_deref(), Some("/properties/age/maximum"));
    assert_eq!(pet.explain(r#"{"kind": 1}"#, &Limits::default()).unwrap(), []);
}

#[test]
fn every_start_of_a_text_is_explained() {
    let any_object = grammar(r#"{"type": "object", "properties": {"é": {"items": {}}}}"#);
    let text = r#"{"é": [1.5e3, "\u00e9\ud83d\ude00", {"a": null}], "b" : true}"#;
    for (end, _) in text.char_indices().skip(1) {
        let found = any_object.explain(&text[..end], &Limits::default()).unwrap();
        assert!(found.last().unwrap().message.starts_with("the text ends"), "{end}: {found:?}");
    }
}

#[test]
fn a_small_stack_is_enough() {
    let deep = format!("{}1{}", "[".repeat(250), "]".repeat(250));
    let nested = format!("{}1{}", r#"{"a":"#.repeat(250), "}".repeat(250));
    let explain_all = move || {
        for (schema, text) in [
            (r##"{"type": "array", "items": {"$ref": "#"}}"##, &deep),
            (
                r##"{"type": "array", "anyOf": [{"maxItems": 0}, {"contains": {"$ref": "#"}}]}"##,
                &deep,
            ),
            (
                r##"{"type": "object", "additionalProperties": {"allOf": [{"$ref": "#"}]}}"##,
                &nested,
            ),
            (r##"{"type": "object", "unevaluatedProperties": {"$ref": "#"}}"##, &nested),
        ] {
            let error = grammar(schema).explain(text, &Limits::default()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(explain_all).unwrap().join().unwrap();
}
