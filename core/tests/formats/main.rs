//! What the cases in `tests/cases` cannot say about the text formats.

mod errors;
mod fusion;
mod limits;
mod separated;
mod slots;
mod tokens;
mod warnings;

use std::sync::LazyLock;

use glrmask::{Constraint, ErrorKind, Grammar, LarkOptions, LarkProfile, Result, Vocab};

/// A constructor of grammars.
type Read = fn(&str) -> Grammar;

/// Each byte is the token of that number.
static BYTES: LazyLock<Vocab> =
    LazyLock::new(|| Vocab::new((0..=255).map(|byte| (u32::from(byte), [byte]))).unwrap());

fn lark(source: &str) -> Grammar {
    Grammar::from_lark(source, LarkOptions::default())
}

fn llm(source: &str) -> Grammar {
    Grammar::from_lark(source, LarkOptions { profile: LarkProfile::Llm, ..Default::default() })
}

fn compile(grammar: &Grammar) -> Result<Constraint> {
    grammar.compile(&BYTES, &Default::default())
}

/// `None` if the grammar was refused for matching no text.
fn unless_empty(compiled: Result<Constraint>) -> Option<Constraint> {
    compiled.inspect_err(|it| assert_eq!(it.kind(), ErrorKind::Unsatisfiable, "{it}")).ok()
}

fn matches(constraint: &Constraint, text: &str) -> bool {
    let mut state = constraint.start();
    state.commit_bytes(text.as_bytes()).is_ok() && state.is_accepting()
}

/// The IDs in the mask after some tokens.
fn allowed_after(constraint: &Constraint, tokens: &[u32]) -> Vec<u32> {
    let (mut state, mut flags) = (constraint.start(), vec![false; constraint.extent() as usize]);
    tokens.iter().for_each(|&token| state.commit_token(token).unwrap());
    state.fill_flags(&mut flags).unwrap();
    (0..).zip(flags).filter_map(|(id, is_allowed)| is_allowed.then_some(id)).collect()
}

/// Every text of up to `length` characters from `alphabet`.
fn texts(alphabet: &str, length: usize) -> Vec<String> {
    let longer = |texts: &Vec<String>| {
        let extend = |text| alphabet.chars().map(move |next| format!("{text}{next}"));
        Some(texts.iter().flat_map(extend).collect())
    };
    std::iter::successors(Some(vec![String::new()]), longer).take(length + 1).flatten().collect()
}
