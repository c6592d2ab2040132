//! The slots that sources declare, and where.

use glrmask::{Grammar, SlotKind, Token};

use crate::{Read, allowed_after, compile, llm, matches};

/// Each requirement as its name, kind, the text of its span, and its line and column.
fn slots(read: Read, source: &str) -> Vec<(String, SlotKind, String, u64, u64)> {
    let requirements = read(source).requirements().unwrap().into_iter();
    let described = requirements.map(|slot| {
        let span = slot.span.unwrap();
        let text = &source[span.start_byte as usize..span.end_byte as usize];
        (slot.name, slot.kind, text.into(), span.line, span.column)
    });
    described.collect()
}

#[test]
fn glrm_externs_are_sorted_and_their_spans_cover_their_names() {
    let source = "extern token `t` // é\nstart s nt s = \"é\" extern grammar Z\n\
                  grammar outer { start inner\n grammar inner { start x extern grammar x } }";
    let expected = [
        ("Z".into(), SlotKind::Grammar, "Z".into(), 2, 35),
        ("outer::inner::x".into(), SlotKind::Grammar, "x".into(), 4, 41),
        ("t".into(), SlotKind::Token, "t".into(), 1, 15),
    ];
    assert_eq!(slots(Grammar::from_glrm, source), expected);
    let from_windows = format!("\u{FEFF}{}", source.replace('\n', "\r\n"));
    assert_eq!(slots(Grammar::from_glrm, &from_windows), expected);
}

#[test]
fn a_lark_slot_spans_its_first_use_and_needs_no_vocabulary() {
    let source = "start: <|eot|> <[99999]> args\r\nargs: @args @my-tool->alias\r\nunused: @args";
    let expected = [
        ("args".into(), SlotKind::Grammar, "@args".into(), 2, 7),
        ("my-tool".into(), SlotKind::Grammar, "@my-tool".into(), 2, 13),
    ];
    assert_eq!(slots(llm, source), expected);
}

#[test]
fn bound_children_keep_their_own_lexing_and_ignores() {
    let mut grammar = llm("start: \"<\" @word \"a\"? \">\"\n%ignore \" \"");
    grammar.bind("word", Grammar::from_gbnf("root ::= [a-z]+")).unwrap();
    let constraint = compile(&grammar).unwrap();
    assert!(matches(&constraint, "< xy a >") && !matches(&constraint, "<x y>"));
}

#[test]
fn an_extern_of_an_inline_grammar_is_bound_by_its_path() {
    let source = "start s nt s = \",\" ~ (c+) grammar c { start s extern token T nt s = /a+/ T }";
    let mut grammar = Grammar::from_glrm(source);
    grammar.bind("c::T", Token(7)).unwrap();
    let constraint = compile(&grammar).unwrap();
    assert_eq!(allowed_after(&constraint, &[97]), [7, 97]);
    assert_eq!(allowed_after(&constraint, &[97, 7]), [u32::from(b',')]);
}
