//! Objects whose keys may come in several orders.

use glrmask::{Constraint, Grammar, JsonSchemaOptions, KeyOrder};
use serde_json::{Value, json};

use crate::{allowed, byte_vocab, compile, matches};

fn object(schema: &Value, key_order: KeyOrder) -> Constraint {
    let options = JsonSchemaOptions { key_order, ..Default::default() };
    compile(&Grammar::from_json_schema(&schema.to_string(), options), &byte_vocab())
}

/// With eight values or more, what follows each value of the tag is worked out for all at once.
#[test]
fn each_of_many_tags_is_followed_by_what_its_own_case_allows() {
    let (tags, key) = (Vec::from_iter(10..30), |tag| format!("k{tag}"));
    let case = |&tag: &u32| {
        let then = json!({"properties": {key(tag): {"const": 0}}, "required": [key(tag)]});
        json!({"if": {"properties": {"tag": {"const": tag}}}, "then": then})
    };
    let mut schema = json!({
        "type": "object", "properties": {"tag": {"enum": tags}}, "required": ["tag"],
        "additionalProperties": false, "allOf": Vec::from_iter(tags.iter().map(case)),
    });
    tags.iter().for_each(|&tag| schema["properties"][key(tag)] = json!({"type": "integer"}));
    let constraint = object(&schema, KeyOrder::Any);
    for tag in [10, 17, 29] {
        for (missing, expected) in [(None, "}"), (Some(tag), ","), (Some(20), ",}")] {
            let written = tags.iter().filter(|&&it| Some(it) != missing);
            let members: String = written.map(|&it| format!(r#""{}":0,"#, key(it))).collect();
            let mut state = constraint.start();
            state.commit_bytes(format!(r#"{{{members}"tag":{tag} "#).as_bytes()).unwrap();
            let next: String = allowed(&state).into_iter().map(|id| char::from(id as u8)).collect();
            assert_eq!(next.trim(), expected, "tag {tag}, without {missing:?}");
        }
    }
}

#[test]
fn a_required_key_that_is_not_declared_has_no_turn() {
    let schema = json!({"properties": {"a": {}, "b": {}}, "required": ["a", "b", "z"]});
    let constraint = object(&schema, KeyOrder::Required);
    assert!(matches(&constraint, r#"{"z":0,"a":0,"b":0}"#));
    assert!(matches(&constraint, r#"{"a":0,"b":0,"z":0}"#));
    assert!(!matches(&constraint, r#"{"b":0,"a":0,"z":0}"#));
}

#[test]
fn a_completion_takes_the_shortest_members_and_not_the_fewest() {
    let long = "a_key_that_is_longer_than_two_members";
    let schema = json!({
        "type": "object", "properties": {"a": {"const": 0}, "b": {"const": 0}, long: {"const": 0}},
        "anyOf": [{"required": ["a", "b"]}, {"required": [long]}],
    });
    let completion = object(&schema, KeyOrder::Any).start().completion().unwrap();
    assert_eq!(completion.len(), r#"{"a":0,"b":0}"#.len());
}

/// There are more keys than a completion spells out, so it has to rank them first.
#[test]
fn a_completion_takes_the_shortest_of_many_keys() {
    let mut schema = json!({"type": "object", "additionalProperties": false});
    for (letter, length) in ('a'..='i').zip([90, 80, 70, 60, 2, 50, 40, 30, 20]) {
        schema["properties"][letter.to_string().repeat(length)] = json!({"const": 0});
    }
    let mut state = object(&schema, KeyOrder::Any).start();
    state.commit_bytes(b"{\"").unwrap();
    assert_eq!(state.completion().unwrap(), br#"ee":0}"#.map(u32::from));
}
