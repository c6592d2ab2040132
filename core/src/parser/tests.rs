//! Small grammars that show what frames, stacks and guards do.

use std::sync::Arc;

use super::{Branches, Parser, Stack};
use crate::grammar::{Atom, CfgBuilder, Expr, Lexing, Rule};
use crate::lexer::LexState;
use crate::limits::{Budget, Limits};
use crate::regex::Regex;

/// A parser for one rule, whose alternatives `define` gives as sequences.
fn parser(define: impl FnOnce(&mut CfgBuilder, Rule) -> Vec<Vec<Atom>>) -> Parser {
    let mut builder = CfgBuilder::new(&Limits::default());
    let rule = builder.rule();
    for atoms in define(&mut builder, rule) {
        builder.define(rule, &Expr::Sequence(atoms.into_iter().map(Expr::from).collect()));
    }
    Parser::new(Arc::new(builder.finish(rule)), crate::lexer::Lexer::new(8))
}

fn read(parser: &Parser, text: &str) -> Branches {
    let budget = &mut Budget::unlimited();
    let mut branches = parser.start(budget).unwrap();
    text.bytes().for_each(|byte| _ = parser.advance(&mut branches, byte, false, budget).unwrap());
    branches
}

fn depth(stack: &Stack) -> usize {
    stack.all_returns().iter().map(|it| 1 + depth(&it.below)).max().unwrap_or(0)
}

/// How much deeper the stack is after ten times `piece` than after three.
fn growth(parser: &Parser, piece: &str) -> usize {
    let [short, long] = [3, 10].map(|times| depth(&read(parser, &piece.repeat(times))[0].stack));
    long - short
}

#[test]
fn brackets_deepen_the_stack() {
    let nested = parser(|builder, rule| {
        let [open, close] = [b"(", b")"].map(|it| builder.literal(it));
        vec![vec![open, rule.into(), close], vec![]]
    });
    assert_eq!(growth(&nested, "("), 7);
    assert!(nested.is_accepting(&read(&nested, "(())")));
    assert!(!nested.is_accepting(&read(&nested, "(()")));
    assert!(read(&nested, "())").is_empty());
}

#[test]
fn lists_do_not_deepen_it_whichever_side_they_recur_on() {
    let left = parser(|builder, rule| vec![vec![rule.into(), builder.literal(b"a")], vec![]]);
    let right = parser(|builder, rule| vec![vec![builder.literal(b"a"), rule.into()], vec![]]);
    assert_eq!((growth(&left, "a"), growth(&right, "a")), (0, 0));
}

#[test]
fn a_lexeme_that_may_yet_grow_ends_under_a_guard() {
    // In "1..", the number is "1". In "1.5" it must not be, though "." and "5" could follow that.
    let range = parser(|builder, _| {
        let digits = Regex::byte_in([b'0'..=b'9']).plus();
        let number = digits.clone().then(Regex::bytes(b".").then(digits).optional());
        let number = builder.pattern(number, Lexing::Longest).unwrap();
        let [dots, field] = [&b".."[..], b".5x"].map(|it| builder.literal(it));
        vec![vec![number], vec![number, dots], vec![number, field]]
    });
    let is_guarded = |text| {
        let guarded = read(&range, text).into_iter().map(|it| it.guard != LexState::DEAD);
        guarded.collect::<Vec<_>>()
    };
    assert_eq!(is_guarded("1."), [false, true]);
    assert_eq!(is_guarded("1.."), [false]);
    assert!(read(&range, "1.5x").is_empty());
}
