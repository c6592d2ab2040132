//! The warnings about grammars that compile but cannot mean what was intended.

use glrmask::Grammar;

use crate::compile;

fn warnings(grammar: &Grammar) -> Vec<String> {
    compile(grammar).unwrap().warnings().iter().map(ToString::to_string).collect()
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
