//! Deep, long and explosive sources, on a small stack.

use glrmask::{CompileOptions, Constraint, ErrorKind, Grammar, Limits};

use crate::{BYTES, compile, lark, matches};

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}

#[track_caller]
fn check(grammar: &Grammar, valid: &str, invalid: &str) {
    let constraint = compile(grammar).unwrap();
    let loaded = Constraint::load(&constraint.save(false), None).unwrap();
    for constraint in [constraint, loaded] {
        assert!(matches(&constraint, valid) && !matches(&constraint, invalid));
    }
}

/// Grammars of that depth, each of which matches `aa` and not `b`.
fn nested(depth: usize) -> Vec<Grammar> {
    let nest = |open: &str, core, close: &str| open.repeat(depth) + core + &close.repeat(depth);
    let optional = nest("(\"c\" | \"a\" ", "\"a\"", ")?");
    let glrm = |body| Grammar::from_glrm(&format!("start s nt s = {body}"));
    vec![
        glrm(optional.clone()),
        glrm(format!("{optional} t W = \" \" ignore W")),
        glrm(nest("(", "\"a\"", "? \"a\"?)")),
        glrm(nest("shortest { ", "\"aa\"", " }")),
        Grammar::from_glrm(&nest("start c grammar c { ", "start s nt s = \"aa\"", " }")),
        Grammar::from_ebnf(&format!("s ::= {optional}")),
        Grammar::from_ebnf(&format!("S ::= {}", nest("(\"a\" ", "", ")?"))),
        Grammar::from_gbnf(&format!("root ::= {}", nest("(\"c\" | \"a\" ", "root", "){1,2}?"))),
        Grammar::from_regex(&nest("(a", "", ")?")),
        lark(&format!("start: t{{\"a\"}}\nt{{x}}: {}", optional.replace("\"a\"", "x"))),
        lark(&format!("start: {}\nt{{x}}: x", nest("t{", "\"aa\"", "}"))),
    ]
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_beyond() {
    on_a_small_stack(|| {
        let limit = Limits::default().nesting;
        nested(limit).iter().for_each(|grammar| check(grammar, "aa", "b"));
        for grammar in [limit + 1, 50_000].into_iter().flat_map(nested) {
            assert_eq!(compile(&grammar).unwrap_err().kind(), ErrorKind::Limit);
        }
    });
}

#[test]
fn a_chain_of_names_is_not_nesting() {
    on_a_small_stack(|| {
        let (long, too_long) = ("a".repeat(5001), "a".repeat(5002));
        for name in ["r", "T"] {
            let chain = |body: &str| {
                let link =
                    |i| format!("{name}{i}: {}\n", body.replace('@', &format!("{name}{}", i + 1)));
                let links: String = (0..5000).map(link).collect();
                lark(&format!("start: {name}0\n{links}{name}5000: \"a\""))
            };
            check(&chain("@"), "a", "aa");
            check(&chain("\"a\" @"), &long, &too_long);
            check(&chain("@ \"a\""), &long, &too_long);
            check(&chain("@ | \"bc\""), "a", "b");
        }
        let edges: String = (0..5000).map(|i| format!("edge {i} -> {}: 'a' ", i + 1)).collect();
        let automaton = format!("start K t K = fa {{ start 0 accept 5000 {edges} }}");
        check(&Grammar::from_glrm(&automaton), &long[1..], &long);
    });
}

#[test]
fn doubling_is_not_written_out() {
    for name in ["r", "T"] {
        let link = |i| format!("{name}{i}: {name}{0} {name}{0}\n", i + 1);
        let links: String = (0..60).map(link).collect();
        let source = format!("start: {name}0 | \"b\"\n{links}{name}60: \"a\"..\"b\"");
        check(&lark(&source), "b", "aaaa");
    }
}

#[test]
fn ambiguous_doubling_is_one_counter() {
    let link = |i| format!("T{i}: T{0} T{0}?\n", i + 1);
    let links: String = (0..100).map(link).collect();
    check(&lark(&format!("start: T0\n{links}T100: \"a\"")), &"a".repeat(500), "aab");
}

#[test]
fn a_long_run_of_optional_characters_is_cheap() {
    let grammar = Grammar::from_gbnf(&format!("root ::= {}", "[ab]? ".repeat(900)));
    let limits = Limits { step_work: 100_000, ..Default::default() };
    let constraint =
        grammar.compile(&BYTES, &CompileOptions { limits, ..Default::default() }).unwrap();
    assert!(matches(&constraint, &"a".repeat(900)) && !matches(&constraint, &"a".repeat(901)));
}

#[test]
fn ambiguous_nested_counts_stay_within_the_work_limit() {
    let source = r#"root ::= ((([a]{1,1000} "b"?){1,1000} "c"?){1,1000} "d"?){1,1000}"#;
    check(&Grammar::from_gbnf(source), &format!("{}bacad", "a".repeat(30)), "aabb");
}

#[test]
fn folding_the_case_of_a_wide_class_is_counted_as_work() {
    let limits = Limits { compile_work: 100_000, ..Default::default() };
    let options = CompileOptions { limits, ..Default::default() };
    let compile = |pattern| Grammar::from_regex(pattern).compile(&BYTES, &options);
    assert!(compile("(?i)[^a].").is_ok());
    assert_eq!(compile(r"(?i)[a-\x{10FFFF}]").unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn explosive_sources_are_refused() {
    let dense = (0..900).map(|i| format!("edge {} -> {}: '{i};' ", i / 30, i % 30));
    let dense = format!("start K t K = fa {{ start 0 accept 1 {} }}", dense.collect::<String>());
    let endless = "start: t{\"a\"}\nt{x}: x | t{u{x}}\nu{x}: x x";
    for grammar in [Grammar::from_glrm(&dense), lark(endless)] {
        let error = compile(&grammar).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.location().is_some(), "{error}");
    }
}

#[test]
fn the_length_of_a_source_is_limited() {
    let limits = Limits { source_bytes: 8, ..Default::default() };
    for grammar in [lark("start: \"a\""), Grammar::from_choices(["12345", "6789"])] {
        let error = grammar.compile(&BYTES, &CompileOptions { limits, ..Default::default() });
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Limit);
    }
}
