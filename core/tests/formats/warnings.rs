//! The warnings about grammars that compile but cannot mean what was intended.

use glrmask::{Grammar, LarkOptions, Lexing};

use crate::{compile, lark, matches, texts};

fn warnings(grammar: &Grammar) -> Vec<String> {
    compile(grammar).unwrap().warnings().iter().map(ToString::to_string).collect()
}

#[test]
fn a_terminal_that_swallows_what_follows_is_pointed_at() {
    let source = "start: \"((\" BODY \"))\"\nBODY: /[a-z ()]+/";
    let [warning] = &warnings(&lark(source))[..] else { panic!("one warning") };
    assert!(warning.starts_with("line 1, column 13: BODY "), "{warning}");
    assert!(warning.ends_with("lexing=\"any\""), "{warning}");
    let any = LarkOptions { lexing: Lexing::Any, ..Default::default() };
    assert_eq!(warnings(&Grammar::from_lark(source, any)), [""; 0]);
}

#[test]
fn the_proof_looks_through_rules_options_and_ignored_text() {
    let sources = [
        "start: A A\nA: /a+/",
        "start: name \"x\"? digits\nname: /\\w+/\ndigits: /\\d/+",
        "start: /[0-9]+(\\.[0-9]+)?/ \"0\"",
        "start: /.+/s \"!\"\n%ignore \" \"",
    ];
    for source in sources {
        assert_eq!(warnings(&lark(source)).len(), 1, "{source}");
    }
    assert_eq!(warnings(&Grammar::from_ebnf("s ::= N \"0\"\nN ::= [0-9]+")).len(), 1);
}

#[test]
fn a_warning_is_given_only_if_no_text_matches() {
    let heads = ["a+", "[ab]+", "a+b?", "a+(b+)?", "b(a+)?", "ba*", "(ab)+", "a+|b+", "a{1,3}"];
    let tails = ["\"a\"", "\"b\"", "\"a\"?", "\"a\"? \"b\"", "/a|b/", "/a*/", "(\"a\" | \"b\")"];
    let (texts, mut warned) = (texts("ab ", 5), 0);
    for (head, tail) in heads.iter().flat_map(|head| tails.iter().map(move |tail| (head, tail))) {
        for ignored in ["", "%ignore \" \""] {
            let source = format!("start: /{head}/ {tail}\n{ignored}");
            let constraint = compile(&lark(&source)).unwrap();
            if !constraint.warnings().is_empty() {
                warned += 1;
                assert!(!texts.iter().any(|text| matches(&constraint, text)), "{source}");
            }
        }
    }
    assert!(warned >= 7, "{warned}");
}

#[test]
fn the_parts_of_one_terminal_do_not_swallow_each_other() {
    for body in ["shortest { /a+/ \"a\" }", "K t K = /a+/ \"a\"", "/a+/ \"a\" - \"aaa\""] {
        assert_eq!(warnings(&Grammar::from_glrm(&format!("start s nt s = {body}"))), [""; 0]);
    }
}

#[test]
fn text_that_is_set_aside_is_reported() {
    let replaced = warnings(&Grammar::from_gbnf("root ::= \"a\"\nroot ::= \"b\""));
    assert_eq!(replaced, ["line 2, column 1: this replaces the earlier definition of root"]);
    assert!(warnings(&Grammar::from_regex("a\r\nb"))[0].contains("CRLF"));
}

#[test]
fn code_points_that_must_be_read_as_comments_are_pointed_at() {
    assert_eq!(warnings(&Grammar::from_ebnf("s ::= \"a\" #x20")), [""; 0]);
    let [warning] = &warnings(&Grammar::from_ebnf("s ::= \"a\" #x20 gone"))[..] else {
        panic!("one warning")
    };
    assert!(warning.starts_with("line 1, column 11: each #xN starts a comment"), "{warning}");
}
