use std::panic::{AssertUnwindSafe, catch_unwind};

use glrmask::{CompileOptions, Constraint, ErrorKind, Grammar, Limits, Optimization, Vocab};
use glrmask::{Result, interruptible};

use crate::{allowed, byte_vocab, compile, kind};

const TEXT: &[u8] = br#"{"day": "2031-02-28", "code": "abaaaaaaab"}"#;

fn grammar() -> Grammar {
    let schema = r#"{"properties": {
        "day": {"format": "date"},
        "code": {"pattern": "^(a|b)*a(a|b){7}$", "not": {"pattern": "bb"}}
    }}"#;
    Grammar::from_json_schema(schema, Default::default())
}

/// Every byte, and each piece of the text.
fn vocab() -> Vocab {
    let pieces = (2..6).flat_map(|length| TEXT.windows(length)).map(<[u8]>::to_vec);
    Vocab::new((0..).zip((0..=u8::MAX).map(|byte| vec![byte]).chain(pieces))).unwrap()
}

fn masks(constraint: &Constraint) -> Vec<Vec<u32>> {
    let mut state = constraint.start();
    let step = |&byte: &u8| {
        state.commit_token(byte.into()).unwrap();
        allowed(&state)
    };
    TEXT.iter().map(step).collect()
}

/// Compiles with all the work done ahead, and calls `then` at the check that has this number.
fn compile_until(vocab: &Vocab, check: usize, then: fn() -> bool) -> Result<Constraint> {
    let options = CompileOptions { optimization: Optimization::FastRuntime, ..Default::default() };
    let mut checks = 0..;
    interruptible(
        move || checks.next() == Some(check) && then(),
        || grammar().compile(vocab, &options),
    )
}

#[test]
fn a_compile_that_is_stopped_anywhere_leaves_the_vocabulary_sound() {
    let expected = masks(&compile(&grammar(), &vocab()));
    for check in 0.. {
        let vocab = vocab();
        let outcome = kind(compile_until(&vocab, check, || true));
        assert_eq!(masks(&compile(&grammar(), &vocab)), expected);
        if outcome != Some(ErrorKind::Interrupted) {
            return assert!(outcome.is_none() && check > 5, "{outcome:?} at {check}");
        }
    }
}

#[test]
fn a_panic_anywhere_in_a_compile_leaves_the_vocabulary_sound() {
    let expected = masks(&compile(&grammar(), &vocab()));
    for check in 0.. {
        let vocab = vocab();
        let panic = || std::panic::resume_unwind(Box::new(()));
        let outcome = catch_unwind(AssertUnwindSafe(|| compile_until(&vocab, check, panic)));
        assert_eq!(masks(&compile(&grammar(), &vocab)), expected);
        if outcome.is_ok() {
            return assert!(check > 5, "{check}");
        }
    }
}

#[test]
fn an_endless_compile_is_stopped_on_either_stack() {
    let schema = r#"{"type": "string", "pattern": "^[ab]*a[ab]{40}$",
                     "not": {"pattern": "^[ab]*(a[ab]{40}|c)$"}}"#;
    let grammar = Grammar::from_json_schema(schema, Default::default());
    for nesting in [256, 1000] {
        let limits = Limits { nesting, compile_work: 100_000_000, ..Limits::default() };
        let mut checks = 0..;
        let outcome = interruptible(move || checks.next() == Some(20), || grammar.check(&limits));
        assert_eq!(kind(outcome), Some(ErrorKind::Interrupted));
    }
}

#[test]
fn decoding_is_never_stopped() {
    let limits = Limits { cache_bytes: 0, ..Limits::default() };
    let options = CompileOptions { limits, ..Default::default() };
    let constraint = grammar().compile(&byte_vocab(), &options).unwrap();
    let decoded: Result<_> = interruptible(|| true, || Ok(masks(&constraint)));
    assert_eq!(decoded.unwrap(), masks(&compile(&grammar(), &byte_vocab())));
}

#[test]
fn the_question_may_itself_compile() {
    let ask = || interruptible(|| true, || grammar().check(&Limits::default())).is_ok();
    assert!(interruptible(ask, || Grammar::from_regex("a+").check(&Limits::default())).is_ok());
}
