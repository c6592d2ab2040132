//! Mutates JSON as a tree. Changing its bytes nearly always ends in a syntax error.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{HEADER, pick, seeds};

/// Keywords that the cases use seldom or never, and values at the edges.
const RARE: &str = r##"[
    {"$id": "urn:a", "$anchor": "a", "$dynamicAnchor": "a", "$recursiveAnchor": true, "id": "b/"},
    {"$ref": "#"}, {"$ref": "#a"}, {"$ref": "#/$defs/a"}, {"$ref": "#/not"}, {"$ref": "#/allOf/0"},
    {"$ref": "urn:other"}, {"$ref": "urn:other#/$defs/n"}, {"$dynamicRef": "#a", "$recursiveRef": "#"},
    {"$schema": "http://json-schema.org/draft-04/schema#", "exclusiveMinimum": true},
    {"$schema": "https://json-schema.org/draft/2019-09/schema", "additionalItems": false},
    {"contains": {"const": 1}, "minContains": 2, "maxContains": 3, "uniqueItems": true},
    {"unevaluatedItems": false, "unevaluatedProperties": {"type": "null"}, "nullable": true},
    {"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"a": false}, "dependencies": {"b": ["a"]}},
    {"propertyNames": {"maxLength": 1}, "minProperties": 1, "maxProperties": 2}
]"##;
const NUMBERS: &str = "[0, 1, 2, 3, -1, 7, 0.5, -0.0, 0.001, 255, 65536, 4294967295, 4294967296,
    9223372036854775807, 18446744073709551614, 18446744073709551615, 1e19, 1e308, -1e308, 5e-324]";

/// The members of every object in the seeds, a list for each kind of document.
static DONORS: LazyLock<[Vec<(String, Value)>; 3]> = LazyLock::new(|| {
    let mut documents = seeds::json_values();
    documents[0].extend(vec![serde_json::from_str(RARE).unwrap(); 8]);
    documents.map(|all| {
        all.iter().flat_map(members).map(|(key, value)| (key.clone(), value.clone())).collect()
    })
});

/// Changes the input in `buffer[..length]`, and returns its new length. Returns `None`, leaving it
/// to be changed as bytes, some of the time and whenever it is not JSON or would pass `most`.
pub fn mutate(buffer: &mut [u8], length: usize, most: usize, seed: u32) -> Option<usize> {
    let random = &mut Rng::with_seed(seed.into());
    let text = buffer.get(HEADER..length).filter(|_| random.u8(..6) > 0)?;
    let mut root: Value = serde_json::from_slice(text).ok()?;
    let donors = match &root {
        root if root.get("model").is_some() => &DONORS[2],
        root if (root.is_array() || root["type"] == "structural_tag") && random.u8(..4) > 0 => {
            &DONORS[1]
        }
        _ => &DONORS[0],
    };
    let (key, node) = descend("", &mut root, random);
    change(&key, node, donors, random);

    let text = root.to_string();
    buffer.get_mut(..most)?.get_mut(HEADER..HEADER + text.len())?.copy_from_slice(text.as_bytes());
    if random.u8(..4) == 0 {
        random.fill(&mut buffer[..HEADER]);
    }
    Some(HEADER + text.len())
}

/// The members of all the objects in `value`.
pub fn members(value: &Value) -> Vec<(&String, &Value)> {
    match value {
        Value::Array(items) => items.iter().flat_map(members).collect(),
        Value::Object(object) => object.iter().chain(object.values().flat_map(members)).collect(),
        _ => Vec::new(),
    }
}

/// A random node, and the nearest key above it.
fn descend<'a>(key: &str, node: &'a mut Value, random: &mut Rng) -> (String, &'a mut Value) {
    let count = node.as_array().map(Vec::len).or(node.as_object().map(|it| it.len()));
    match (random.choice(0..count.unwrap_or(0)).filter(|_| random.u8(..4) > 0), node) {
        (Some(index), Value::Array(items)) => descend(key, &mut items[index], random),
        (Some(index), Value::Object(object)) => {
            let (key, value) = object.iter_mut().nth(index).unwrap();
            descend(key, value, random)
        }
        (_, node) => (key.into(), node),
    }
}

fn change(key: &str, node: &mut Value, donors: &[(String, Value)], random: &mut Rng) {
    let (donor_key, donor) = random.choice(donors).unwrap().clone();
    let namesakes: Vec<_> = donors.iter().filter(|(it, _)| it == key).map(|(_, it)| it).collect();
    let namesake = random.choice(namesakes).unwrap_or(&donor).clone();
    match (random.u8(..8), &mut *node) {
        (0..4, Value::Object(object)) => _ = object.insert(donor_key, donor),
        (4, Value::Object(object)) => object.retain(|_, _| random.u8(..3) > 0),
        (5 | 6, Value::Object(object)) if object.contains_key("content") => {
            object.insert("content".into(), object.clone().into());
        }
        (5, Value::Object(_)) => {
            let keyword = pick(random, ["not", "not", "items", "if", "contains", "propertyNames"]);
            *node = json!({keyword: node, donor_key: donor});
        }
        (6, Value::Object(_)) => {
            *node = json!({pick(random, ["allOf", "anyOf", "oneOf"]): [node, {donor_key: donor}]});
        }
        (0..4, Value::Array(items)) => match namesake {
            Value::Array(more) => items.extend(random.choice(more)),
            other => items.push(other),
        },
        (4, Value::Array(items)) => items.extend(random.choice(&*items).cloned()),
        (5 | 6, Value::Array(items)) => items.retain(|_| random.u8(..3) > 0),
        (0..7, Value::Number(_)) => {
            *node = random.choice(serde_json::from_str::<Vec<Value>>(NUMBERS).unwrap()).unwrap();
        }
        (0..4, Value::Bool(flag)) => *flag = !*flag,
        (0, Value::String(text)) => text.push_str(namesake.as_str().unwrap_or("é")),
        (1, Value::String(text)) => text.truncate(text.floor_char_boundary(random.usize(..4))),
        _ => *node = namesake,
    }
}
