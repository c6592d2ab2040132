//! Structural tags and tool calls.

mod cases;
mod judge;
mod limits;
mod properties;
mod repeats;
mod tools;

use std::sync::LazyLock;

use glrmask::{Constraint, ConstraintState, Grammar, Result, TokenId, Vocab, VocabOptions};
use serde_json::{Value, json};

const SPECIAL_TOKENS: [&str; 11] = [
    "<eos>",
    "<pad>",
    "<think>",
    "</think>",
    "<tool_call>",
    "</tool_call>",
    "<|python_tag|>",
    "[TOOL_CALLS]",
    "<|channel|>",
    "<|message|>",
    "<|end|>",
];
const EOS: TokenId = 300;
/// Tokens that run over the edges of delimiters.
const WORDS: [&str; 8] =
    ["<tool", "_call>", "_call>\n{\"", "_call>x", ".<tool", "}}\n</", "yes", "é"];

/// Each byte is the token of that number. [`WORDS`] start at 256, and [`SPECIAL_TOKENS`] at 300.
static VOCAB: LazyLock<Vocab> = LazyLock::new(|| {
    let bytes = (0..=u8::MAX).map(|byte| vec![byte]);
    let special_tokens = SPECIAL_TOKENS.map(String::from).into_iter().zip(EOS..).collect();
    // The tokens are those of several families, so this has to say which is meant.
    let chat_template = Some(r#"<tool_call>{"name": ..."#.into());
    let options =
        VocabOptions { special_tokens, end_tokens: vec![EOS], chat_template, ..Default::default() };
    Vocab::with_options((0..).zip(bytes.chain(WORDS.map(Vec::from))), &options).unwrap()
});

/// A token for each byte, but that `«name»` is one special token or word.
fn tokenize(text: &str) -> Vec<TokenId> {
    let whole = |name: &str| match WORDS.iter().position(|&word| word == name) {
        Some(index) => 256 + index as TokenId,
        None => VOCAB.special_tokens()[name],
    };
    let tokens = |(index, part): (usize, &str)| match index % 2 {
        0 => part.bytes().map(TokenId::from).collect(),
        _ => vec![whole(part)],
    };
    text.split(['«', '»']).enumerate().flat_map(tokens).collect()
}

fn tag(format: &Value) -> Grammar {
    let tag = json!({"type": "structural_tag", "format": format});
    Grammar::from_structural_tag(&tag.to_string(), Default::default())
}

fn compile(grammar: &Grammar) -> Result<Constraint> {
    grammar.compile(&VOCAB, &Default::default())
}

fn mask(state: &ConstraintState) -> Vec<bool> {
    let mut flags = vec![false; state.constraint().extent() as usize];
    state.fill_flags(&mut flags).unwrap();
    flags
}

/// The state after `text`, if the masks lead through it. Commits must agree with them.
fn after(constraint: &Constraint, text: &str) -> Option<ConstraintState> {
    let mut state = constraint.start();
    for token in tokenize(text) {
        let is_allowed = mask(&state)[token as usize];
        assert_eq!(state.commit_token(token).is_ok(), is_allowed, "token {token} of {text:?}");
        is_allowed.then_some(())?;
    }
    Some(state)
}

fn matches(constraint: &Constraint, text: &str) -> bool {
    after(constraint, text).is_some_and(|state| state.is_accepting())
}

#[track_caller]
fn check(constraint: &Constraint, accepted: &[&str], rejected: &[&str]) {
    accepted.iter().for_each(|text| assert!(matches(constraint, text), "refused {text:?}"));
    rejected.iter().for_each(|text| assert!(!matches(constraint, text), "allowed {text:?}"));
}
