//! Sources in which one part's size multiplies another's. Each part is cheap alone.

use glrmask::{ErrorKind, Grammar, LarkOptions, LarkProfile, Limits, Result};

use crate::limits::{assert_passes, within};
use crate::{byte_vocab, compile, kind};

fn repeated(form: &str, count: usize, separator: &str) -> String {
    Vec::from_iter((0..count).map(|index| form.replace('@', &index.to_string()))).join(separator)
}

fn schema(source: String) -> Grammar {
    Grammar::from_json_schema(&source, Default::default())
}

fn lark(source: String, tokens: usize) -> Grammar {
    let token_names = [("t".to_owned(), vec![7; tokens])].into();
    Grammar::from_lark(
        &source,
        LarkOptions { profile: LarkProfile::Llm, token_names, ..Default::default() },
    )
}

#[track_caller]
fn check(limit: &str, sizes: [usize; 2], run: impl Fn(usize, usize) -> Result<()>) {
    let [a, b] = sizes;
    run(a, 1).unwrap();
    run(1, b).unwrap();
    assert_passes(run(a, b), limit);
}

#[track_caller]
fn check_compiling(sizes: [usize; 2], make: impl Fn(usize, usize) -> Grammar) {
    let options = within(Limits { compile_work: 200_000, ..Limits::default() });
    check("compile_work", sizes, |a, b| make(a, b).compile(&byte_vocab(), &options).map(drop));
}

#[test]
fn products_in_a_grammar_count_as_work() {
    check_compiling([1000, 1000], |uses, tokens| {
        lark(format!("start: {}", "<|t|> ".repeat(uses)), tokens)
    });
    check_compiling([100, 100], |schemas, branches| {
        let branches = repeated(r#"{"const": @}"#, branches, ", ");
        let one = format!(r#"%json {{"type": "null", "not": {{"anyOf": [{branches}]}}}} "#);
        lark(format!("start: {}", one.repeat(schemas)), 1)
    });
    let limits = Limits { compile_work: 200_000, ..Limits::default() };
    check("compile_work", [10_000, 300], |length, slots| {
        let (name, slots) = ("n".repeat(length), repeated("extern token t@", slots, " "));
        let source = format!("start s nt s = 'a' grammar {name} {{ start s nt s = 'a' {slots} }}");
        let options = glrmask::PrepareOptions { limits, ..Default::default() };
        Grammar::from_glrm(&source).prepare(&byte_vocab(), &options).map(drop)
    });
}

#[test]
fn items_of_a_long_array_are_found_and_named() {
    let items = repeated(r#"{"const": @}"#, 100, ", ");
    let grammar =
        |last| schema(format!(r##"{{"$ref": "#/x/{last}", "x": [{items}, {{"type": 1}}]}}"##));
    assert_eq!(compile(&grammar(57), &byte_vocab()).start().forced_bytes().unwrap(), b"57");
    let message = |last| grammar(last).check(&Limits::default()).unwrap_err().to_string();
    assert!(message(100).starts_with("/x/100/type: "), "{}", message(100));
    assert!(message(101).contains("has nothing there"));
}

/// After `a` many times and `(`, each depth of the stack meets the same wide frame.
fn deep_and_wide(depth: usize, alternatives: String) -> Result<glrmask::ConstraintState> {
    let source = format!(
        "start s nt s = 'a' s 'c' | x nt x = 'a'* '(' ({alternatives}) nt y = '[' y ']' | 'q'"
    );
    let options = within(Limits { step_work: 100_000, ..Limits::default() });
    let mut state = Grammar::from_glrm(&source).compile(&byte_vocab(), &options)?.start();
    state.commit_bytes(format!("{}(", "a".repeat(depth)).as_bytes()).map(|()| state)
}

#[test]
fn the_branches_that_a_byte_starts_count_as_work() {
    check("step_work", [200, 500], |depth, width| {
        deep_and_wide(depth, repeated("/z[0-9]*~@/ y", width, "|"))?.commit_bytes(b"z")
    });
}

#[test]
fn a_frame_that_many_stacks_share_is_described_once() {
    let state = deep_and_wide(200, repeated("'z@' y", 1000, "|")).unwrap();
    assert!(state.expected().unwrap().ends_with("992 more"));
}

#[test]
fn forcing_has_one_budget_for_all_its_tokens() {
    let options = within(Limits { step_work: 20_000, ..Limits::default() });
    let source = "start s nt s = x{5000} 'b' nt x = 'a' | '(' x ')' never nt never = never";
    let mut state = Grammar::from_glrm(source).compile(&byte_vocab(), &options).unwrap().start();
    assert_eq!([kind(state.forced_tokens()), kind(state.forced())], [Some(ErrorKind::Limit); 2]);
    state.commit_bytes(&[b'a'; 4990]).unwrap();
    assert_eq!(state.forced_tokens().unwrap().len(), 11);
}
