//! The kind, place and excerpt of an error.

use glrmask::ErrorKind::{self, InvalidGrammar, Syntax, Unsupported};
use glrmask::{Grammar, Location};

use crate::{Read, compile, lark, llm};

/// Checks the error of a source in which `‸` marks the place, however its lines end.
#[track_caller]
fn check(read: Read, marked: &str, kind: ErrorKind, words: &str) {
    let (before, after) = marked.split_once('‸').unwrap();
    let line = before.split('\n').count();
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    let source = format!("{before}{after}");
    let error = compile(&read(&source)).unwrap_err();
    assert_eq!((error.kind(), error.location()), (kind, Some(&Location::Text { line, column })));
    assert!(error.message().contains(words), "{error}");
    let from_windows = format!("\u{FEFF}{}", source.replace('\n', "\r\n"));
    assert_eq!(compile(&read(&from_windows)).unwrap_err(), error);
}

#[test]
fn glrm_errors_are_placed() {
    let glrm = Grammar::from_glrm;
    check(glrm, "start s\nnt s = \"é\" ‸gone", InvalidGrammar, "gone is not defined");
    check(glrm, "start s\nnt s = \"a\" |‸\n", Syntax, "found the end");
    check(glrm, "start s\nnt s = \"a\n‸\\y\"", Syntax, "escape");
    check(glrm, "start s\nnt s = /a\n\\uD83D\\uDE80‸\\b/", Unsupported, "word boundary");
    check(glrm, "start s nt s = \"a\" ‸/* open", Syntax, "comment that is not closed");
    check(glrm, "start K\nt K = J\nt J = \"j\" ‸K", InvalidGrammar, "K uses itself");
    check(glrm, "start s nt s = \"a\"\nt ‸s = \"b\"", InvalidGrammar, "already defined as a rule");
    check(glrm, "start c\ngrammar ‸c { }", InvalidGrammar, "no start");
    check(glrm, "glrm ‸2", Unsupported, "version");
}

#[test]
fn bnf_errors_are_placed() {
    check(Grammar::from_ebnf, "s ::= t\nt ::= ‸[a\nu ::= [b]", Syntax, "not closed");
    check(Grammar::from_ebnf, "s ‸= \"a\"", Syntax, "expected `::=`, found `=`");
    check(Grammar::from_gbnf, "root ::= \"a\"‸{3,2}", InvalidGrammar, "from 3 down to 2");
    check(Grammar::from_gbnf, "\nroot ::= ‸<think>", InvalidGrammar, "<[7]>");
}

#[test]
fn regex_errors_are_placed() {
    let regex = Grammar::from_regex;
    check(regex, r"{[ [\0]é(?#c)‸\y", Syntax, r"the escape \y");
    check(regex, "a‸(b(c)", Syntax, "a `)` is missing");
    check(regex, "a[b‸z-a]", Syntax, "out of order");
    check(regex, r"<‸(\w+)></\1>", Unsupported, "over 1024 texts");
    check(regex, r"‸(a|b)+\1", Unsupported, "is repeated");
    check(regex, r"(a)|‸\1", Unsupported, "does not follow its group");
    check(regex, r"(a?)‸*+", Unsupported, "may be empty");
    check(Grammar::from_ebnf, "s ::= /ab‸(?=c)/", Unsupported, "look-around");
}

#[test]
fn lark_errors_are_placed() {
    check(lark, "start: (\"a\"‸\nb: \"b\"", Syntax, "found the end of the line");
    check(lark, "start: K \"a\"\nK: /(?s).‸*?/", InvalidGrammar, "as in /(?s).*?END/");
    check(lark, "start: /a‸(?<=bca)/", Unsupported, "more than one character before");
    check(lark, "start: ‸<[1]>", Syntax, "llm profile");
    check(lark, "start: X\n%declare ‸X", Unsupported, "only declared");
    check(lark, "start: \"a\"\n%import common.‸NOPE", InvalidGrammar, "NOPE");
    check(llm, "start: \"a\" ‸<[1, 300]>", InvalidGrammar, "token 300");
    check(llm, "start: %json {\n \"é\": ‸}", Syntax, "");
    check(llm, "start: %json ‸{\"type\": 3}", InvalidGrammar, "/type");
}

#[test]
fn the_displayed_error_has_carets_under_its_line() {
    let error = compile(&lark("start: item\nitem:\t\"é\" gone \"b\"\n")).unwrap_err();
    let lines =
        ["line 2, column 11: gone is not defined", "item: \"é\" gone \"b\"", "          ^^^^"];
    assert_eq!(error.to_string(), lines.join("\n    "));
}

#[test]
fn a_long_line_is_clipped_around_the_carets() {
    let filler = "\"é\" ".repeat(5000);
    let shown = compile(&lark(&format!("start: {filler}gone {filler}"))).unwrap_err().to_string();
    let [_, line, carets] = shown.lines().collect::<Vec<_>>()[..] else { panic!("{shown}") };
    assert!(line.trim().starts_with("...") && line.ends_with("...") && line.len() < 200, "{line}");
    let marked = line.chars().zip(carets.chars()).filter(|&(_, below)| below == '^');
    assert_eq!(marked.map(|(above, _)| above).collect::<String>(), "gone");
}

#[test]
fn a_damaged_source_compiles_or_has_an_error_with_a_place() {
    let samples: [(Read, &str); 5] = [
        (
            Grammar::from_glrm,
            r#"glrm 1; start s nt s = "," ~+ (K{1,2} `f`? c*) @mark(1) | v - ("é") nt v = "é" | eps
            t K = shortest { /[a-z]+\d/i } - b"\xC3" & /.*/ pragma p { /}/ "{" } ignore W t W = ' '
            nt f = fa { start 0 accept 1 edge 0 -> 1: "\u{E9}" } grammar c { start s nt s = [^a] }"#,
        ),
        (Grammar::from_ebnf, "s ::= (T | [^\\d\\xFF-]){2,} . @token(7)? # é\nT := '\\u00E9' /a/;"),
        (Grammar::from_gbnf, "root ::= ([^é\\]] a-b)+ !<[7]> # é\na-b ::= | \"\\x41\"{1,2} a-b"),
        (Grammar::from_regex, r"^(?i:é|\uD83D\uDE80|[\w&&[^a]]){2,3}?\Z"),
        (
            llm,
            "?start.1: t{\"é\"i, N}~1..2 -> x\n | [<[^1-2, 3]>] %json {\"const\": \"é\"}\n\
             t{a, b}: a \\\n b\nK[lazy]: \"a\"..\"c\" /.*?é/s\n%import common.INT -> N\n%ignore K",
        ),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for (read, sample) in samples {
        compile(&read(sample)).unwrap();
        let original: Vec<_> = sample.chars().collect();
        for _ in 0..4000 {
            let mut damaged = original.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=damaged.len());
                match random.u8(..8) {
                    0 => damaged.truncate(at),
                    1..4 if at < damaged.len() => _ = damaged.remove(at),
                    _ => damaged.insert(at, original[random.usize(..original.len())]),
                }
            }
            let source: String = damaged.into_iter().collect();
            if let Err(error) = compile(&read(&source)) {
                assert!(error.location().is_some(), "{source}\n{error}");
            }
        }
    }
}
