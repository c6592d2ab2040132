//! Exact-token atoms and token names.

use glrmask::{CompileOptions, ErrorKind, Grammar, LarkOptions, LarkProfile, Result, Vocab};

use crate::{allowed_after, llm};

/// The mask after `tokens`, where 4 has no bytes, 5 is missing and 6 is the end token.
fn allowed(grammar: Grammar, tokens: &[u32]) -> Result<Vec<u32>> {
    let vocab = Vocab::new([(0, "a"), (1, "b"), (2, "a"), (3, "ab"), (4, ""), (6, "<end>")])?;
    let options = CompileOptions { end_tokens: Some(vec![6]), ..Default::default() };
    Ok(allowed_after(&grammar.compile(&vocab, &options)?, tokens))
}

#[test]
fn lark_sets_take_exactly_their_ids() {
    let sets: [(&str, &[u32]); 5] = [
        ("<[2]>", &[2]),
        ("@token(4)", &[4]),
        ("<[ 0-1, 1 - 2, 4 ]>", &[0, 1, 2, 4]),
        ("<[^1-3]>", &[0, 4]),
        ("<[*]>", &[0, 1, 2, 3, 4]),
    ];
    for (atom, ids) in sets {
        assert_eq!(allowed(llm(&format!("start: {atom}")), &[]).unwrap(), ids, "{atom}");
    }
    let empty = allowed(llm("start: <[]>"), &[]).unwrap_err();
    assert_eq!(empty.message(), "no text matches: this set of tokens is empty");
    for atom in ["<[5]>", "<[4-6]>", "<[^5]>", "@token(5)"] {
        let error = allowed(llm(&format!("start: {atom}")), &[]).unwrap_err();
        assert_eq!(error.message(), "token 5 is not in the vocabulary");
    }
}

#[test]
fn token_names_are_checked_only_when_used() {
    let named = |name: &str| {
        let names = [("two", vec![1, 4]), ("none", vec![]), ("unknown", vec![5])];
        let token_names = names.into_iter().map(|(name, ids)| (name.into(), ids)).collect();
        let options = LarkOptions { profile: LarkProfile::Llm, token_names, ..Default::default() };
        allowed(Grammar::from_lark(&format!("start: <|{name}|>"), options), &[])
    };
    assert_eq!(named("two").unwrap(), [1, 4]);
    for name in ["none", "unknown", "missing"] {
        assert_eq!(named(name).unwrap_err().kind(), ErrorKind::InvalidGrammar);
    }
}

#[test]
fn an_ebnf_token_may_lie_beyond_the_vocabulary() {
    let grammar = Grammar::from_ebnf("s ::= [a]+ END\nEND ::= @token(40)");
    assert_eq!(allowed(grammar.clone(), &[0]).unwrap(), [0, 2, 40]);
    assert_eq!(allowed(grammar, &[0, 40]).unwrap(), [6]);
}

#[test]
fn gbnf_takes_one_token_or_any_other() {
    let grammar = Grammar::from_gbnf("root ::= <[2]> !<[3]>");
    assert_eq!(allowed(grammar.clone(), &[]).unwrap(), [2]);
    assert_eq!(allowed(grammar, &[2]).unwrap(), [0, 1, 2, 4]);
}
