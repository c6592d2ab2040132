//! Holds the library's count of its memory to the truth, which an allocator of our own knows.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use glrmask::{
    CompileOptions, Constraint, ErrorKind, Grammar, Limits, Optimization, Result, Vocab,
};
use serde_json::{Value, json};

const CALL_BYTES: usize = 16 << 20;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    HELD.set(HELD.get() + bytes);
    PEAK.set(PEAK.get().max(HELD.get()));
}

// SAFETY: each call is passed on to the system's allocator as it is, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are those that it needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the block came from it.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the block came from it.
        unsafe { System.realloc(block, layout, size) }
    }
}

/// Only memory is limited.
fn limits() -> Limits {
    Limits {
        call_bytes: CALL_BYTES,
        compile_work: u64::MAX,
        step_work: u64::MAX,
        ..Limits::default()
    }
}

fn options() -> CompileOptions {
    CompileOptions { limits: limits(), optimization: Optimization::FastBuild, ..Default::default() }
}

fn byte_vocab() -> Vocab {
    Vocab::new((0..=u8::MAX).map(|byte| (byte.into(), [byte]))).unwrap()
}

/// Whether `call` is refused for its memory. Either way it takes no more than the limit.
#[track_caller]
fn is_refused<T>(name: &str, call: impl FnOnce() -> Result<T>) -> bool {
    let before = HELD.get();
    PEAK.set(before);
    let error = call().err();
    let taken = (PEAK.get() - before) as usize;
    assert!(taken <= CALL_BYTES, "{name} took {taken} bytes");
    error
        .inspect(|error| {
            assert_eq!(error.kind(), ErrorKind::Limit, "{name}: {error}");
            assert!(error.message().contains("raise call_bytes"), "{name}: {error}");
        })
        .is_some()
}

/// A hundred parts compile, and ever more stay within the limit until they are refused.
#[track_caller]
fn grows_up_to_the_limit(name: &str, grammar: impl Fn(usize) -> Grammar) {
    let vocab = byte_vocab();
    let counts = std::iter::successors(Some(100), |count| Some(count * 3 / 2));
    let refused = counts.take_while(|&count| count < 2_000_000).find(|&count| {
        let grammar = grammar(count);
        is_refused(&format!("{count} {name}"), || grammar.compile(&vocab, &options()))
    });
    let count = refused.unwrap_or_else(|| panic!("{name} are never refused"));
    assert!(count > 100, "a hundred {name} are refused");
    let far_more = grammar(4 * count);
    assert!(is_refused(&format!("far more {name}"), || far_more.compile(&vocab, &options())));
}

/// Copies of `form`, with each one's number for `@`.
fn numbered(form: &str, count: usize, between: &str) -> String {
    Vec::from_iter((0..count).map(|index| form.replace('@', &index.to_string()))).join(between)
}

fn lark(source: String) -> Grammar {
    Grammar::from_lark(&source, Default::default())
}

fn schema(schema: Value) -> Grammar {
    Grammar::from_json_schema(&schema.to_string(), Default::default())
}

#[test]
fn sources_in_text_are_held_to_the_limit() {
    grows_up_to_the_limit("dots", |n| Grammar::from_gbnf(&format!("root ::= {}", ".".repeat(n))));
    grows_up_to_the_limit("bars", |n| Grammar::from_ebnf(&format!("s ::= {}", "|".repeat(n))));
    grows_up_to_the_limit("words", |n| lark(format!("start: {}", numbered("\"a@\"", n, "|"))));
    grows_up_to_the_limit("terminals", |n| lark(format!("start: {}", numbered("/a@+/", n, "|"))));
    grows_up_to_the_limit("rules", |n| {
        lark(format!("start: r0\n{}", numbered("r@: \"a\"", n, "\n")))
    });
    grows_up_to_the_limit("ignored terminals", |n| {
        lark(format!(
            "start: {}{}",
            numbered("\"@\"", n, " "),
            numbered("\n%ignore \"#@;\"", n, "")
        ))
    });
    grows_up_to_the_limit("inline grammars", |n| {
        Grammar::from_glrm(&format!("start a0; {}", numbered("g a@={start s nt s=.}", n, "")))
    });
    grows_up_to_the_limit("letters", |n| Grammar::from_regex(&"ab".repeat(n)));
    grows_up_to_the_limit("groups", |n| Grammar::from_regex(&"(|a)".repeat(n)));
    grows_up_to_the_limit("choices", |n| Grammar::from_choices((0..n).map(|it| it.to_string())));
}

#[test]
fn schemas_are_held_to_the_limit() {
    for (around, form) in [
        (r#"{"enum": [...]}"#, "0"),
        (r#"{"enum": [...]}"#, "@"),
        (r#"{"enum": [...]}"#, "@e300"),
        (r#"{"enum": [...]}"#, r#""a@""#),
        (r#"{"enum": [...]}"#, r#"{"@": 1}"#),
        (r#"{"required": [...]}"#, r#""a@""#),
        (r#"{"properties": {...}}"#, r#""@": {}"#),
        (r#"{"properties": {...}}"#, r#""@": {"pattern": "^x@[a-z]*$"}"#),
        (r#"{"type": "number", "anyOf": [...]}"#, r#"{"minimum": @.125, "maximum": @.5}"#),
    ] {
        grows_up_to_the_limit(&around.replace("...", form), |n| {
            let text = around.replace("...", &numbered(form, n, ","));
            Grammar::from_json_schema(&text, Default::default())
        });
    }
    grows_up_to_the_limit("dots", |n| schema(json!({"pattern": format!("^{}", ".".repeat(n))})));
}

#[test]
fn all_the_parts_of_a_grammar_share_the_limit() {
    grows_up_to_the_limit("tools", |n| {
        let tool = r#"{"name": "f@", "parameters": {"properties": {"a": {"maximum": @}}}}"#;
        Grammar::from_tools(&format!("[{}]", numbered(tool, n, ",")), Default::default())
    });
    grows_up_to_the_limit("regexes in a tag", |n| {
        let elements = numbered(r#"{"type": "regex", "pattern": "[a-z]+@"}"#, n, ",");
        let tag = format!(r#"{{"format": {{"type": "or", "elements": [{elements}]}}}}"#);
        Grammar::from_structural_tag(&tag, Default::default())
    });
    grows_up_to_the_limit("letters in each of ten children", |n| {
        let slots = numbered("extern grammar c@", 10, " ");
        let source = format!("start s {slots} nt s = {}", numbered("c@", 10, " "));
        let mut parent = Grammar::from_glrm(&source);
        for index in 0..10 {
            let child = schema(json!({"pattern": format!("^{}{index}", "a".repeat(n))}));
            parent.bind(&format!("c{index}"), child).unwrap();
        }
        parent
    });
}

#[test]
fn a_search_is_held_to_the_limit() {
    let same = json!({"pattern": "^[ab]*(a[ab]{40}|c)$"});
    let endless = schema(json!({"type": "string", "pattern": "^[ab]*a[ab]{40}$", "not": same}));
    assert!(is_refused("the search", || endless.check(&limits())));
}

#[test]
fn steps_are_held_to_the_limit() {
    let start = |source: &str| {
        Grammar::from_glrm(source).compile(&byte_vocab(), &options()).unwrap().start()
    };
    let mut state =
        start("start s nt s = T t T = 'x' | 'y' (/[ab]*a[ab]{40}/ - /[ab]*(a[ab]{40}|c)/)");
    assert!(is_refused("a commit", || state.commit_token(b'y'.into())));

    // Each level has the one below twice, whose derivative is made once.
    let levels = (0..60).map(|it| format!("t T{} = T{it} - (T{it} 'b') ", it + 1));
    let mut state =
        start(&format!("start s nt s = T60 'x' t T0 = /a+/ {}", String::from_iter(levels)));
    assert!(!is_refused("a commit of shared terms", || state.commit_token(b'a'.into())));

    let binary = Vocab::new((0..1 << 17).map(|id| (id, format!("{id:b}")))).unwrap();
    let state = Grammar::from_regex("[01]*1[01]{20}").compile(&binary, &options()).unwrap().start();
    assert!(is_refused("a mask", || state.warm_mask()));
}

#[test]
fn a_long_text_is_one_call() {
    let mut state = schema(json!({})).compile(&byte_vocab(), &options()).unwrap().start();
    let (bytes, tokens) = (vec![b'['; 1_000_000], vec![b'['.into(); 1_000_000]);
    assert!(is_refused("bytes", || state.commit_bytes(&bytes)));
    assert!(is_refused("a draft", || state.validate_tokens(&tokens)));
    state.commit_bytes(b"[]").unwrap();
    assert!(state.is_accepting());
}

/// Many times the limit is made and freed: terms, rows, tables and stacks.
#[test]
fn memory_that_is_freed_stops_counting() {
    let limits = Limits { call_bytes: 1 << 20, cache_bytes: 100_000, ..limits() };
    let grammar = Grammar::from_ebnf("s ::= x* \n x ::= '(' x ')' | /[01]*1[01]{9}/ ';'");
    let constraint = grammar.compile(&byte_vocab(), &CompileOptions { limits, ..options() });
    let text = String::from_iter((0..10_000).map(|it| format!("((({it:b}1{:09b};)))", it % 512)));
    constraint.unwrap().start().commit_bytes(text.as_bytes()).unwrap();
}

#[test]
fn loading_and_explaining_are_held_to_the_limit() {
    let (vocab, large) = (byte_vocab(), Grammar::from_regex(&"ab".repeat(100_000)));
    let saved = large.compile(&vocab, &Default::default()).unwrap().save(true);
    assert!(is_refused("a load", || Constraint::load_within(&saved, Some(&vocab), Some(limits()))));

    let long_tokens = Vocab::new((0..20_000).map(|id| (id, format!("{id:<40}")))).unwrap();
    let with_vocab =
        Grammar::from_regex("1").compile(&long_tokens, &options()).unwrap().save(false);
    assert!(is_refused("a vocabulary", || Constraint::load_within(
        &with_vocab,
        None,
        Some(limits())
    )));

    let text = format!("[{}]", numbered("@", 300_000, ","));
    assert!(
        is_refused("an explanation", || schema(json!({"type": "null"})).explain(&text, &limits()))
    );
}

#[test]
fn working_ahead_in_a_long_listed_set_is_held_to_the_limit() {
    let items = json!({"enum": Vec::from_iter((0..4000).map(|index| format!("a{index}")))});
    let grammar = schema(json!({"type": "array", "uniqueItems": true, "items": items}));
    let options = CompileOptions { optimization: Optimization::FastRuntime, ..options() };
    assert!(!is_refused("a listed set", || grammar.compile(&byte_vocab(), &options)));
}
