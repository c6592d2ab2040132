use glrmask::{CompileOptions, Grammar};

use crate::{allowed, start, vocab};

#[test]
fn forced_tokens_are_those_without_an_alternative() {
    let grammar = r#"s ::= "ab" @token(99) "c" "d"?"#;
    let state = start(grammar, &["a", "b", "c", "d"]);
    assert_eq!(state.forced_tokens().unwrap(), [0, 1, 99, 2]);
    assert_eq!(allowed(&state), [0]);
    assert_eq!(start(grammar, &["a", "b", "ab", "c"]).forced_tokens().unwrap(), [0; 0]);
    assert_eq!(start(grammar, &["a", "b", "b", "c"]).forced_tokens().unwrap(), [0]);
}

#[test]
fn forced_bytes_stop_at_a_choice_an_exact_token_or_an_end() {
    let forced = |grammar| start(grammar, &["x", "y", "é", "ñ"]).forced_bytes().unwrap();
    assert_eq!(forced(r#"s ::= "x" ("é" | "ñ")"#), b"x\xC3");
    assert_eq!(forced(r#"s ::= "x" ("y" | @token(99))"#), b"x");
    assert_eq!(forced(r#"s ::= "x" "y"?"#), b"x");
}

#[test]
fn forced_spells_with_the_longest_tokens_and_holds_back_an_open_tail() {
    let grammar = r#"s ::= "abc" @token(99) "ab:" [xy]"#;
    let tokens = ["a", "b", "c", "ab", ":", "x", "y", "c:"];
    assert_eq!(start(grammar, &tokens).forced().unwrap(), [3, 2, 99, 3, 4]);
    assert_eq!(start(grammar, &[&tokens[..], &[":x"]].concat()).forced().unwrap(), [3, 2, 99, 3]);
    assert_eq!(
        start(grammar, &[&tokens[..], &[":z"]].concat()).forced().unwrap(),
        [3, 2, 99, 3, 4]
    );
    assert_eq!(start(grammar, &["a", "b", "x:c"]).forced().unwrap(), [0, 1]);
}

#[test]
fn an_end_token_is_never_forced() {
    let options = CompileOptions { end_tokens: Some(vec![0]), ..Default::default() };
    let mut state =
        Grammar::from_regex("aa").compile(&vocab(&["aa", "a"]), &options).unwrap().start();
    assert_eq!((state.forced().unwrap(), state.forced_tokens().unwrap()), (vec![1, 1], vec![1, 1]));
    state.commit_bytes(b"aa").unwrap();
    assert_eq!((allowed(&state), state.forced_tokens().unwrap()), (vec![0], vec![]));
}

#[test]
fn forcing_is_bounded() {
    let state = start("s ::= A\nA ::= \"a\"{20000}", &["a"]);
    let lengths = [
        state.forced_tokens().unwrap().len(),
        state.forced_bytes().unwrap().len(),
        state.forced().unwrap().len(),
    ];
    assert_eq!(lengths, [10_000; 3]);
}
