//! What the oracle's small schemas cannot show: endless sets of values, JSON among other text, and size.

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::{CompileOptions, Constraint, ErrorKind, Grammar, Limits, Vocab, fill_masks};

use crate::{mask, random_vocab};

fn bytes() -> Vocab {
    Vocab::new((0..=u8::MAX).map(|byte| (u32::from(byte), [byte]))).unwrap()
}

fn schema(text: &str) -> Grammar {
    Grammar::from_json_schema(text, Default::default())
}

fn set_of(items: &str) -> Grammar {
    schema(&format!(r#"{{"type": "array", "uniqueItems": true, "items": {items}}}"#))
}

fn compile(grammar: &Grammar) -> Constraint {
    grammar.compile(&bytes(), &Default::default()).unwrap()
}

/// The text with a `|` before the first byte that the masks refuse, or at its end if it is cut short.
fn marked(constraint: &Constraint, text: &str) -> String {
    let mut state = constraint.start();
    for (at, byte) in text.bytes().enumerate() {
        if !mask(&state).contains(&byte.into()) {
            assert_eq!(state.commit_token(byte.into()).unwrap_err().kind(), ErrorKind::Rejected);
            return format!("{}|{}", &text[..at], &text[at..]);
        }
        state.commit_token(byte.into()).unwrap();
    }
    format!("{text}{}", if state.is_accepting() { "" } else { "|" })
}

#[track_caller]
fn check(grammar: &Grammar, texts: &[&str]) {
    let constraint = compile(grammar);
    for &text in texts {
        assert_eq!(marked(&constraint, &text.replace('|', "")), text);
    }
}

/// With two tokens besides the bytes, the mask after `text` holds the one and not the other.
#[track_caller]
fn check_pair(grammar: &Grammar, text: &str, live: &str, dead: &str) {
    let tokens = (0..=u8::MAX).map(|byte| vec![byte]).chain([live, dead].map(Vec::from));
    let vocab = Vocab::new((0..).zip(tokens)).unwrap();
    let mut state = grammar.compile(&vocab, &Default::default()).unwrap().start();
    state.commit_bytes(text.as_bytes()).unwrap();
    assert_eq!(Vec::from_iter(mask(&state).split_off(&256)), [256], "{dead} after {text}");
}

#[test]
fn items_are_compared_by_value() {
    let texts = [
        r#"["a", "A", "aa", "", 1, "1", true, "true", null, [], {}, [[]], 10, -1, 0.1, 0, false]"#,
        r#"["a", "\u0061|"]"#,
        r#"["🦊", "\ud83e\udd8a|"]"#,
        "[1, 1.0|]",
        "[100, 1e2| ]",
        "[100, 1e|",
        "[1, 1e00|0]",
        "[0, -0.0|e1]",
        "[9007199254740992, 9007199254740993]",
        "[null, |null]",
        "[[1, 2], [2, 1], [1, 2, 2], [1, [2]], [ 1.0, 2 |]]",
        r#"[{"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": 1}, { "b":2,"a":1 |}]"#,
    ];
    check(&set_of("true"), &texts);
}

#[test]
fn no_object_has_a_key_twice() {
    let texts = [
        r#"{"a": {"a": {"a": 1}, "b": [{"a": 1}, {"a": 1}]}, "b": "a", "ab": "\"a\":1,\"a\""}"#,
        r#"{"a": 1, "b": {"c": 1}, "\u0061|": 2}"#,
        r#"[[{"": 1, "|": 2}]]"#,
    ];
    check(&schema("true"), &texts);
}

#[test]
fn a_prefix_is_refused_when_all_its_completions_are_used() {
    check(
        &set_of(r#"{"type": "string", "maxLength": 2}"#),
        &[r#"["ab", "a|b"]"#, r#"["ab", "a\u006|2"]"#],
    );
    check(
        &set_of(r#"{"type": "number", "minimum": 150, "maximum": 200}"#),
        &["[200, |2e2]", "[150, 1.5|e2]"],
    );
    check(&set_of(r#"{"enum": [1, {"a": [2]}, [true]]}"#), &[r#"[{"a": [2.0]}, 1.0, [true]|, 1]"#]);
    let flag = r#"{"type": "object", "properties": {"id": {"type": "string"}, "on": {"type": "boolean"}},
                   "required": ["id", "on"], "additionalProperties": false}"#;
    let used = r#"[{"id": "a", "on": true}, {"id": "a", "on": false}, {"id": "a|", "on": true}]"#;
    check(&set_of(flag), &[used, r#"[{"id": "a", "on": true}, {"id": "a", "on": |true}]"#]);
}

#[test]
fn listed_items_come_once_in_any_spelling_and_are_counted() {
    let listed = r#"{"type": "array", "uniqueItems": true, "minItems": 2, "maxItems": 3,
        "items": {"anyOf": [{"enum": [1, "a", null, 12]}, {"type": "integer", "const": 1}]}}"#;
    let texts = [
        "[|]",
        "[1|]",
        "[1.0, 12]",
        "[1.0, 1|]",
        "[1, 1|.0]",
        r#"[null, "a", 1|, 12]"#,
        "[null, |null]",
    ];
    check(&schema(listed), &texts);
}

#[test]
fn room_is_kept_for_a_key_that_another_needs() {
    let with_most = |most: u32| {
        schema(&format!(
            r#"{{"type": "object", "properties": {{"a": {{}}, "b": {{}}}},
                 "dependentRequired": {{"a": ["b"]}}, "maxProperties": {most}}}"#
        ))
    };
    let texts = [
        r#"{"x": 1, "a": 1, "b": 1}"#,
        r#"{"x": 1, "y": 1, "a|": 1}"#,
        r#"{"a": 1, "x": 1, "|y": 1}"#,
        r#"{"x": 1, "y": 1, "b": 1|, "a": 1}"#,
    ];
    check(&with_most(3), &texts);
    check(&with_most(1 << 30), &[r#"{"x": 1, "y": 1, "a": 1, "z": 1|}"#]);
}

#[test]
fn a_search_does_not_try_every_spelling() {
    let row = r#"{"type": "array", "items": {"const": 1}, "minItems": 30, "maxItems": 30}"#;
    let numbers = r#"{"type": "number"}"#;
    let pair = r#"{"type": "array", "prefixItems": [{"type": "number"}, {"const": true}],
                   "minItems": 2, "maxItems": 2}"#;
    let ones = format!("[[{}1], ", "1,".repeat(29));
    for (items, used) in [
        (format!(r#"{{"anyOf": [{row}, {{"const": 0}}]}}"#), &*ones),
        (numbers.into(), "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0"),
        (pair.into(), "[[0, true], [0"),
    ] {
        let limits = Limits { step_work: 50_000, ..Limits::default() };
        let options = CompileOptions { limits, ..Default::default() };
        let mut state = set_of(&items).compile(&bytes(), &options).unwrap().start();
        for byte in used.bytes() {
            state.commit_token(byte.into()).unwrap();
            state.warm_mask().unwrap_or_else(|error| panic!("{items}: {error}"));
        }
        assert!(mask(&state).is_disjoint(&b"[e".map(u32::from).into()), "{items}");
    }
}

#[test]
fn a_key_that_must_fail_a_schema_is_kept_for_that() {
    let one_is_not_null = r#"{"type": "object", "propertyNames": {"pattern": "^[ab]$"},
        "not": {"additionalProperties": {"type": "null"}}}"#;
    check(&schema(one_is_not_null), &[r#"{"a": null, "b": 1}"#, r#"{"a": null, "b": |null}"#]);
}

#[test]
fn too_few_values_are_unsatisfiable() {
    let set = |items: &str, least: u32| {
        format!(
            r#"{{"type": "array", "uniqueItems": true, "items": {items}, "minItems": {least}}}"#
        )
    };
    let flags = r#"{"type": "object", "properties": {"a": {"type": "boolean"}, "b": {"const": 1}},
                    "additionalProperties": false}"#;
    let counts = [
        (r#"{"enum": [1, 1.0, "1", [1], {"a": 1}]}"#, 4),
        (r#"{"type": "integer", "minimum": -500, "maximum": 500}"#, 1001),
        (r#"{"type": "string", "pattern": "^[a-z]{0,2}$"}"#, 703),
        (flags, 6),
        (&set(r#"{"enum": [1, 2, 3]}"#, 2), 12),
    ];
    for (items, count) in counts {
        compile(&schema(&set(items, count)));
        let refused = schema(&set(items, count + 1)).compile(&bytes(), &Default::default());
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Unsatisfiable, "{items}");
    }
    let keys = r#"{"type": "object", "propertyNames": {"pattern": "^[abc]$"}, "minProperties": 4}"#;
    let refused = schema(keys).compile(&bytes(), &Default::default());
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Unsatisfiable);

    check(
        &schema(&set(r##"{"anyOf": [{"const": 0}, {"$ref": "#"}]}"##, 1)),
        &["[0, [0], [[0], 0]]"],
    );
    compile(&schema(&set(r#"{"type": "array", "items": {"const": 0}}"#, 100)));
}

/// Any text, then `json`, then `!`.
fn after_free_text(json: Grammar) -> Grammar {
    let source = r#"start s  extern grammar text  extern grammar json  nt s = text json "!""#;
    let mut whole = Grammar::from_glrm(source);
    whole.bind("text", Grammar::from_gbnf("root ::= [^!]*")).unwrap();
    whole.bind("json", json).unwrap();
    whole
}

#[test]
fn json_is_checked_wherever_it_turns_out_to_begin() {
    let texts = [
        r#"say {"a": 1, "b": 2}!"#,
        r#"say {"a": 1, "a": 2}|!"#,
        r#"say "{" then {"a": 1, "a": 2}|!"#,
        r#"say {"{"a": 1, "a": 2}|!"#,
        r#"{"a": 1, "a": {"a": 1}!"#,
        r#"{"a": 1, "a": 2} {"a": 1}!"#,
    ];
    check(&after_free_text(schema(r#"{"type": "object"}"#)), &texts);
}

#[test]
fn a_repeat_ends_only_the_readings_that_forbid_it() {
    let either =
        r#"{"type": "array", "anyOf": [{"uniqueItems": true}, {"items": {"type": "integer"}}]}"#;
    check(&schema(either), &["[1, 1, 2]", r#"[1, 2, "a"]"#, r#"[1, 1, |"a"]"#, r#"["a", 1, 1|]"#]);
}

#[test]
fn masks_hold_exactly_the_tokens_that_commit() {
    const PIECES: [&str; 28] = [
        "\"", "\"a\"", "\"\"", "\":", "\",", ",\"", "{\"", "{", "}", "[", "]", ",", ",", ":", " ",
        "\n", "a", "b", "0", "1", ".", "e", "\\u0061", "null", "\"a\":1", "!", "\\n", ",\"\\",
    ];
    let grammars = [
        schema("true"),
        set_of("true"),
        set_of(r#"{"type": "string"}"#),
        set_of(r#"{"type": "string", "maxLength": 2}"#),
        set_of(r#"{"type": "number", "minimum": 0, "maximum": 10}"#),
        set_of(r#"{"type": "integer", "minimum": 0, "maximum": 111}"#),
        set_of(r#"{"type": "object", "properties": {"a": {"enum": [0, 1]}}, "required": ["a"]}"#),
        set_of(r#"{"enum": ["\n", "a", "b", "ab", "\"", [0]]}"#),
        set_of(r#"{"type": "array", "items": {"enum": [0, 1]}, "maxItems": 2}"#),
        set_of(r##"{"anyOf": [{"enum": [0, "a"]}, {"$ref": "#"}]}"##),
        schema(
            r#"{"type": "array", "anyOf": [{"uniqueItems": true}, {"items": {"enum": [1, "a"]}}]}"#,
        ),
        schema(r#"{"type": "object", "propertyNames": {"pattern": "^[ab]?$"}}"#),
        after_free_text(set_of("true")),
    ];
    let random = &mut Rng::with_seed(0);
    let vocab = random_vocab(random, b"\"[]{},: \nab01.e\\u6nl!", &PIECES, 1500);
    for grammar in &grammars {
        let constraint = grammar.compile(&vocab, &Default::default()).unwrap();
        let (mut state, mut text) = (constraint.start(), Vec::new());
        for _ in 0..250 {
            let commits = |&id: &u32| state.validate_tokens(&[id]).unwrap() == 1;
            let allowed: BTreeSet<_> = (0..vocab.len() as u32).filter(commits).collect();
            let wrong: Vec<_> =
                (&mask(&state) ^ &allowed).into_iter().map(|id| vocab.bytes_of(id)).collect();
            assert_eq!(wrong, [], "{grammar:?} after {}", text.escape_ascii());
            // Short tokens, so that the same values come up again.
            let drawn = (0..12).filter_map(|_| random.choice(&allowed).copied());
            let is_busy =
                |id: u32| vocab.bytes_of(id).unwrap().iter().any(|it| b"\",".contains(it));
            match drawn.min_by_key(|&id| (!is_busy(id), vocab.bytes_of(id).unwrap().len())) {
                Some(id) if text.len() < 120 => {
                    state.commit_token(id).unwrap();
                    text.extend_from_slice(vocab.bytes_of(id).unwrap());
                }
                _ => (state, text) = (constraint.start(), Vec::new()),
            }
        }
    }
}

#[test]
fn forcing_errors_clones_and_batches_know_what_is_used() {
    let constraint = compile(&set_of(r#"{"enum": ["red", "rose", "blue", [1]]}"#));
    let mut state = constraint.start();
    state.commit_bytes(br#"["blue", "#).unwrap();
    let before = state.clone();
    state.commit_bytes(br#""red", ""#).unwrap();
    assert_eq!(state.forced_bytes().unwrap(), br#"rose""#);
    assert_eq!(state.forced_tokens().unwrap(), b"rose\"".map(u32::from));
    assert_eq!(state.expected().unwrap(), r#"`rose"`"#);
    assert_eq!(before.validate_tokens(&b"\"red\", \"red".map(u32::from)).unwrap(), 9);

    let mut rows = [0; 8];
    fill_masks(&[Some(&state)], &mut rows, 8).unwrap();
    assert_eq!(rows, [0, 0, 0, 1 << (b'r' % 32), 0, 0, 0, 0]);
    let message = state.commit_bytes(b"red").unwrap_err().to_string();
    assert!(
        message.ends_with("found `e`, which can only lead to a repeated key or item"),
        "{message}"
    );
}

/// Work is counted and not timed, so a limit that ten items pass shows that more take no longer.
#[test]
fn a_step_takes_no_more_work_after_many_items() {
    let numerals = (0..1000).map(|number| number.to_string().into_bytes()).skip(10);
    let vocab =
        Vocab::new((0..).zip((0..=u8::MAX).map(|byte| vec![byte]).chain(numerals))).unwrap();
    let row = r#"{"type": "object", "properties": {"host": {"type": "string"}, "port": {"type": "integer"}},
                  "required": ["host", "port"], "additionalProperties": false}"#;
    type Item = fn(u32) -> String;
    let kinds: [(Grammar, &str, Item); 5] = [
        (schema(r#"{"type": "object"}"#), "{", |it| format!(r#""k{it}":0,"#)),
        (set_of(r#"{"type": "string", "pattern": "^[a-z0-9]{1,20}$"}"#), "[", |it| {
            format!(r#""{it}","#)
        }),
        (set_of(r#"{"type": "integer"}"#), "[", |it| format!("{it},")),
        (set_of(r#"{"type": "number"}"#), "[", |it| format!("{it}.5,")),
        (set_of(row), "[", |it| format!(r#"{{"host":"a","port":{it}}},"#)),
    ];
    for (grammar, opening, item) in kinds {
        let limits = Limits { step_work: 20_000, ..Limits::default() };
        let options = CompileOptions { limits, ..Default::default() };
        let mut state = grammar.compile(&vocab, &options).unwrap().start();
        state.commit_bytes(opening.as_bytes()).unwrap();
        for byte in (0..10_000).flat_map(|index| item(index).into_bytes()) {
            state.warm_mask().unwrap_or_else(|error| panic!("{}: {error} in {state:?}", item(0)));
            state.commit_token(byte.into()).unwrap();
        }
        assert_eq!(
            state.commit_bytes(item(5000).as_bytes()).unwrap_err().kind(),
            ErrorKind::Rejected
        );
    }
}

#[test]
fn long_and_deep_values_need_no_deep_stack() {
    let check = || {
        let constraint = compile(&set_of("true"));
        let (long, deep) =
            (format!("{:?}", "a".repeat(300_000)), "[".repeat(20_000) + &"]".repeat(20_000));
        let stairs: String = (0..1500).map(|length| format!("{:?},", "b".repeat(length))).collect();
        for item in [long, deep] {
            let mut state = constraint.start();
            state
                .commit_bytes(format!("[{stairs}{item},{}", &item[..item.len() - 1]).as_bytes())
                .unwrap();
            let last = u32::from(*item.as_bytes().last().unwrap());
            assert!(!mask(&state).is_empty() && !mask(&state).contains(&last));
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_mistake_of_syntax_is_not_blamed_on_a_repeat() {
    let mut state = compile(&set_of("true")).start();
    state.commit_bytes(b"[1, 2, ").unwrap();
    let message = state.commit_bytes(b"?").unwrap_err().to_string();
    assert!(message.ends_with("found `?`"), "{message}");
}

/// Each of these is dead only because of what it holds itself, or of the array that it closes.
#[test]
fn tokens_that_use_up_the_last_values_are_not_in_the_mask() {
    let digits = r#"{"type": "integer", "minimum": 0, "maximum": 2}"#;
    let lists = r#"{"type": "array", "items": {"type": "null"}, "maxItems": 1}"#;
    for (items, text, live, dead) in [
        (digits, "[0,", "1,", "1,2,"),
        (r#"{"type": "string"}"#, "[\"", r#"a","b""#, r#"a","a""#),
        (r#"{"type": "string"}"#, "[\"x", r#"","a","b""#, r#"","a","a""#),
        (lists, "[[],[null", "]]", "],"),
        ("true", "[true", ",f", ",t"),
        ("true", "[null", ",true", ",null"),
    ] {
        check_pair(&set_of(items), text, live, dead);
    }
}

/// The search skips a place that it has been to, so it must tell places apart by what the item holds.
#[test]
fn the_last_unused_item_is_found_whichever_it_is() {
    let bits = r#"{"type": "array", "items": {"enum": [0, 1]}, "minItems": 3, "maxItems": 3}"#;
    let item = |it: u32| format!("[{},{},{}]", it >> 2, it >> 1 & 1, it & 1);
    for last in 0..8 {
        let order = (0..8).filter(|&it| it != last).chain([last]);
        check(&set_of(bits), &[&format!("[{}]", Vec::from_iter(order.map(item)).join(","))]);
    }
}

/// Two tokens that lead the parser to one place share a verdict only if they write the same.
#[test]
fn tokens_that_lead_to_one_key_are_judged_apart() {
    let keys = schema(r#"{"type": "object", "propertyNames": {"pattern": "^a[ab]$"}}"#);
    check_pair(&keys, r#"{"aa":0"#, r#","ab"#, r#","aa"#);
}
