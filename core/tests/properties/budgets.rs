//! Near the end of a budget, tokens are settled by whole groups. Here each is committed alone with no
//! budget, and the length of the completion after it says whether it should have been kept.

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::{CompileOptions, ConstraintState, Grammar, Vocab};

use crate::mask;

/// The first ID past the vocabulary.
const END: u32 = 900;
const PIECES: [&str; 20] = [
    "a", "a", "b", "b", "c", "x", "y", "0", "1", " ", "\"", "\",", "\":", ",", ";", "]", "}", "\\",
    "\\u00", "é",
];

/// Large enough for the tokens inside a string to be a dense set.
fn vocab() -> Vocab {
    let random = &mut Rng::with_seed(0);
    let mut tokens: BTreeSet<_> = (0..=u8::MAX).map(|byte| vec![byte]).collect();
    while tokens.len() < END as usize {
        let pieces = (0..random.usize(1..5)).map(|_| PIECES[random.usize(..PIECES.len())]);
        tokens.insert(pieces.collect::<String>().into_bytes());
    }
    Vocab::new((0..).zip(tokens)).unwrap()
}

/// The fewest tokens found that start with `id` and end the sequence, the end token among them.
fn cost_through(state: &ConstraintState, id: u32) -> usize {
    let mut after = state.clone();
    after.commit_token(id).unwrap();
    if after.is_terminated() { 1 } else { after.completion().unwrap().len() + 2 }
}

/// With the byte zero as the end token, tokens cannot spell every text, and no bound settles a group.
#[track_caller]
fn check_exactly(grammar: &Grammar, text: &str) {
    check(grammar, text, END, 0);
    check(grammar, text, 0, 0);
}

/// After `text`, a token that fits may be lost only if it has fewer than `margin` tokens to spare.
#[track_caller]
fn check(grammar: &Grammar, text: &str, end: u32, margin: usize) {
    let vocab = vocab();
    let id_of = |byte| vocab.entries().find(|it| it.1 == [byte]).unwrap().0;
    let written: Vec<_> = text.bytes().map(id_of).collect();
    let options = CompileOptions { end_tokens: Some(vec![end]), ..Default::default() };
    let constraint = grammar.compile(&vocab, &options).unwrap();
    let mut free = constraint.start();
    assert!(free.try_commit_tokens(&written).unwrap(), "{text}");
    let costs: Vec<_> = mask(&free).into_iter().map(|id| (id, cost_through(&free, id))).collect();
    let least = free.completion().unwrap().len() + 1;
    let mut judged = 0;
    for left in least..least + 9 {
        // The tightest budgets may not allow the text, which comes a byte at a time.
        let Ok(mut state) = constraint.start_within((written.len() + left) as u64) else {
            continue;
        };
        if !state.try_commit_tokens(&written).unwrap() {
            continue;
        }
        judged += 1;
        let kept = mask(&state);
        // A state with a budget may have a shorter plan in hand.
        let is_wrong = |&&(id, cost): &&(u32, usize)| match kept.contains(&id) {
            true => cost > left && cost_through(&state, id) > left,
            false => cost + margin <= left,
        };
        let shown = |&(id, cost)| (vocab.bytes_of(id).unwrap().escape_ascii().to_string(), cost);
        let wrong: Vec<_> = costs.iter().filter(is_wrong).map(shown).collect();
        assert_eq!(wrong, [], "after {text}, with {left} left");
    }
    assert!(judged >= 9 - margin, "only {judged} budgets allow {text}");
}

fn schema(text: &str) -> Grammar {
    Grammar::from_json_schema(text, Default::default())
}

#[test]
fn a_budget_keeps_just_the_tokens_that_fit_within_a_wide_pattern() {
    check_exactly(&Grammar::from_regex("[^;]{6,};"), "a");
    check_exactly(&Grammar::from_regex("[^;]*abc;"), "");
    let strings = schema(r#"{"type": "array", "items": {"type": "string", "minLength": 4}}"#);
    for text in ["[", "[\"", "[\"abcd"] {
        check_exactly(&strings, text);
    }
}

#[test]
fn a_token_with_several_readings_is_kept_if_one_fits() {
    let source = "start: A \"!!!!\" | B \"?\" | \"ab\" \"=======\" | \"a\" C\n\
                  A: /[^!]+/\nB: /[^?]{5,}/\nC: /[01]+/";
    for text in ["", "a"] {
        check_exactly(&Grammar::from_lark(source, Default::default()), text);
    }
    let narrow = "start: A \"!!!!\" | B \"?\"\nA: /[ab][01]?/\nB: /[ax][01]?/";
    check_exactly(&Grammar::from_lark(narrow, Default::default()), "");
}

#[test]
fn a_budget_leaves_room_for_keys_and_items_to_differ() {
    let set = |items: &str| {
        schema(&format!(
            r#"{{"type": "array", "uniqueItems": true, "minItems": 3, "items": {items}}}"#
        ))
    };
    for text in ["[\"", r#"["","a"#, r#"["","a",""#, r#"["","a","b",""#] {
        check(&set(r#"{"type": "string"}"#), text, END, 3);
    }
    // With a byte as the end token, each token needs a search of its own. Those that close the string
    // are judged by the worst of them, the empty item, which the next must then differ from.
    check(&set(r#"{"type": "string"}"#), r#"["a",""#, 0, 5);
    // The key `a` keeps the item on its way to being a repeat, though it ends as `b` does.
    let objects = set(r#"{"type": "object", "additionalProperties": {"enum": [0, "a"]}}"#);
    for text in [r#"[{},{"a":0},{""#, r#"[{"a":0},{""#, r#"[{"":0},{"a":0},{"a"#] {
        check(&objects, text, END, 3);
    }
    check(&set(r#"{"type": "integer"}"#), "[0,1", END, 3);
    for text in ["{\"", r#"{"":0,""#, r#"{"":0,"a":""#, r#"{"":0,"a":0"#] {
        check(&schema(r#"{"type": "object", "minProperties": 3}"#), text, END, 3);
    }
}

/// Far from its end a budget is not looked at, and how far that is grows with the stack.
#[test]
fn a_budget_keeps_room_to_close_a_deep_nesting() {
    let vocab = Vocab::new([(0, "("), (1, ")"), (2, "x")]).unwrap();
    let grammar = Grammar::from_ebnf(r#"s ::= "(" s ")" | "x""#);
    let state = grammar.compile(&vocab, &Default::default()).unwrap().start_within(1001).unwrap();
    assert_eq!(state.validate_tokens(&[0; 1000]), Ok(500));
}
