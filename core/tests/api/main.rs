//! The behaviour of the public API, case by case.

mod artifacts;
mod composition;
mod depth;
mod explain;
mod forcing;
mod interruption;
mod layers;
mod limits;
mod members;
mod products;
mod scale;
mod states;
mod vocabularies;

use glrmask::{
    CompileOptions, Constraint, ConstraintState, ErrorKind, Grammar, Result, Vocab, VocabOptions,
};

/// Tokens numbered from zero, and the exact-only IDs 98 and 99.
fn vocab(tokens: &[&str]) -> Vocab {
    let options = VocabOptions { exact_only_ids: vec![98, 99], ..Default::default() };
    Vocab::with_options((0..).zip(tokens), &options).unwrap()
}

fn byte_vocab() -> Vocab {
    Vocab::new((0..=u8::MAX).map(|byte| (byte.into(), [byte]))).unwrap()
}

fn compile(grammar: &Grammar, vocab: &Vocab) -> Constraint {
    grammar.compile(vocab, &CompileOptions::default()).unwrap()
}

fn start(ebnf: &str, tokens: &[&str]) -> ConstraintState {
    compile(&Grammar::from_ebnf(ebnf), &vocab(tokens)).start()
}

fn allowed(state: &ConstraintState) -> Vec<u32> {
    let mut flags = vec![true; state.constraint().extent() as usize];
    state.fill_flags(&mut flags).unwrap();
    (0..).zip(flags).filter_map(|(id, is_allowed)| is_allowed.then_some(id)).collect()
}

fn matches(constraint: &Constraint, text: &str) -> bool {
    let mut state = constraint.start();
    state.commit_bytes(text.as_bytes()).is_ok() && state.is_accepting()
}

fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}
