//! Wide classes under counts are scanned over folded tries, and what wide patterns leave is copied
//! only in part. Their masks are checked against committing each token, which reads the bytes themselves.

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::{CfgBuilder, CompileOptions, Constraint, Expr, Grammar, LarkOptions, Lexing, Limits};
use glrmask::{Optimization, Regex, Vocab};
use serde_json::json;

use crate::mask;

const REGEXES: [&str; 11] = [
    r"([^,]{3,7}\.?)+,x",
    r"[ -~]+",
    ".{1,30}",
    r"\w{3,26}",
    r"(\w+ ){1,6}",
    r"(?i)[a-z é]{5,}x[^\n]{0,9}",
    r"[^\n]{1,12}<ab>[a-z]{2,4}\n.{9}",
    r"([^\n]{1,7}\n?){2,5}",
    r"[\p{L} ]{0,28}(ab|x1|é🦊)",
    r"(?s).{0,9}(a|b|x|z|A|1| |<|>|é|,|\.)(a|b|x|z|A|1| )\w{1,20}",
    r#"[^"]{24}"[^a]?"#,
];

const LARK: [&str; 10] = [
    "start: (N (K | \"zz\" | L))+\nN: /\\w{1,5}/\nK: /ab ?/\nL: /[xé]1*,/",
    "start: (T K)+\nT: /[^,\\n]+/\nK: /(,|ab|<a)b?/",
    "start: A+\nA: /.{1,5}/",
    "start: A B \"ab\"\nA: /[^\\n]{1,9}/\nB: /\\w{1,7}/",
    "start: WORD+\nWORD: /[a-zé]{1,4}/\n%ignore \" \"",
    "start: (LINE (\"\\n\" | \"\\n\\n\" | \"ab\" | \"é\"))+\nLINE: /[^\\n]{1,20}/",
    "start: S \" x\" S\nS: /[^\\n]{1,9}[.é]/",
    "start: A (\"a\" | \"b \" | N)+\nA: /(\\w{1,4} ){0,3}/ \"x\"?\nN: /[0-9]+/",
    "start: item+\nitem: T | \"<\" start \">\"\nT: /[^<>,]{1,6}/",
    "start: (\" \" W | Q)+\nW: /\\w{2,5}/\nQ: /\"[^\"]{0,6}\"/",
];

const PIECES: [&str; 30] = [
    "a", "a", "b", "ab", "x", "z", "zz", "A", "1", "_", " ", " ", " ", ".", ",", "\n", "<", ">",
    "<ab", "\"", "\",", "é", "ñ", "×", "я", "中", "🦊", "\\", "\\n", "\\u00e9",
];

fn grammars() -> Vec<Grammar> {
    let strings = [
        json!({"minLength": 4, "maxLength": 27}),
        json!({"maxLength": 40, "pattern": "^(?!.*(ab|x1|zz )).*$"}),
        json!({"minLength": 6, "maxLength": 12, "pattern": r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d).+$"}),
        json!({"pattern": r"^(?!.*(aba|bx|x1|zz |é,|A_|\\n)).*$"}),
        json!({"maxLength": 11, "pattern": r"^.*(aba|bxz1|z|x1)[ ,]{2}$"}),
        json!({"minLength": 9, "maxLength": 9, "not": {"pattern": "a b|é"}}),
        json!({"minLength": 5, "maxLength": 14, "pattern": r"^(\S\S)+\.x$"}),
        json!({"oneOf": [{"pattern": "^x.{1,6}$"}, {"pattern": "^[^,]{3,11}ab$"}, {"maxLength": 2}]}),
    ];
    let list = |string| json!({"items": {"type": "string", "allOf": [string]}, "type": "array", "minItems": 9});
    let keys = json!({
        "type": "object", "minProperties": 1, "additionalProperties": {"const": 1},
        "patternProperties": {"^x.{1,6}$": {"const": "a"}, "^[^,]{1,9}ab$": {"type": "string"}},
    });
    let text = |most| json!({"type": "any_text", "max_chars": most});
    let without_words =
        json!({"type": "any_text", "excludes": ["aba", "bx", "x1", "zz ", "é,", "A_"]});
    let formats = [
        json!({"type": "tag", "begin": "", "content": without_words, "end": "<ab>"}),
        json!({"type": "sequence", "elements": [without_words, {"type": "regex", "pattern": "(x1|[a-z]{2}),"}]}),
        json!({"type": "tag", "begin": "", "content": text(26), "end": "<ab>"}),
        json!({"type": "sequence", "elements": [text(7), {"type": "const_string", "value": "ab ab"}, text(5)]}),
    ];
    let any = LarkOptions { lexing: Lexing::Any, ..Default::default() };

    let mut grammars: Vec<_> = REGEXES.into_iter().map(Grammar::from_regex).collect();
    for options in [Default::default(), any] {
        grammars.extend(LARK.map(|source| Grammar::from_lark(source, options.clone())));
    }
    for schema in strings.into_iter().map(list).chain([keys]) {
        grammars.push(Grammar::from_json_schema(&schema.to_string(), Default::default()));
    }
    for format in formats {
        let tag = json!({"format": format}).to_string();
        grammars.push(Grammar::from_structural_tag(&tag, Default::default()));
    }
    grammars.push(Grammar::from_ebnf(r#"root ::= .{1,21} "ab" .{2,6}"#));
    grammars.push(Grammar::from_glrm(
        "start s\nnt s = (T ',')+\nt T = /[a-z ]{1,9}/ - /[a-z]{2,5}b/ - 'x'\n",
    ));
    // Each state within one of the words has matched, and is scanned in two parts.
    grammars.push(Grammar::from_glrm(
        "start s\nnt s = (T ',')+\nt T = /[a-z ]+/ - /.*(aba|bx|zz ).*/\n",
    ));
    grammars.extend([Lexing::Longest, Lexing::Any].map(bytes_then_half_a_character));
    grammars
}

fn bytes_then_half_a_character(lexing: Lexing) -> Grammar {
    let mut builder = CfgBuilder::default();
    let bytes = builder.pattern(Regex::byte_in([0..=u8::MAX]).repeat(1, Some(4)), lexing).unwrap();
    let (root, half) = (builder.rule(), builder.literal(&"é".as_bytes()[1..]));
    builder.define(root, &Expr::Sequence(vec![bytes.into(), half.into(), bytes.into()]));
    Grammar::from_cfg(builder.finish(root))
}

/// Some tokens are long runs, and some begin or end within a character.
fn vocab(random: &mut Rng) -> Vocab {
    let mut tokens: BTreeSet<_> = (0..=u8::MAX).map(|byte| vec![byte]).collect();
    while tokens.len() < 2500 {
        let run =
            random.choice(["z", " ", "я"]).unwrap().repeat(random.usize(..200).saturating_sub(180));
        let pieces = (0..random.usize(1..6)).map(|_| PIECES[random.usize(..PIECES.len())]);
        let text = run + &pieces.collect::<String>();
        let (start, end) = (random.usize(..16) / 15, text.len() - random.usize(..8) / 7);
        tokens.extend(
            text.as_bytes().get(start..end).filter(|it| it.len() <= 24).map(<[u8]>::to_vec),
        );
    }
    Vocab::new((0..).zip(tokens)).unwrap()
}

#[test]
fn a_mask_holds_exactly_the_tokens_that_commit() {
    let steps: usize = (0..2).map(walk_all).sum();
    assert!(steps > 1000, "only {steps} steps were judged");
}

#[test]
#[ignore = "takes minutes; run it after changing the engine"]
fn many_more_vocabularies_agree_with_commits() {
    (2..60).for_each(|seed| _ = walk_all(seed));
}

fn walk_all(seed: u64) -> usize {
    let random = &mut Rng::with_seed(seed);
    let (vocab, mut steps) = (vocab(random), 0);
    for (index, grammar) in grammars().iter().enumerate() {
        let compile = |optimization, cache_bytes| {
            let limits = Limits { cache_bytes, ..Limits::default() };
            let options = CompileOptions { optimization, limits, ..Default::default() };
            grammar.compile(&vocab, &options).unwrap_or_else(|error| panic!("{index}: {error}"))
        };
        let (first, filled) =
            (compile(Optimization::FastBuild, 1 << 30), compile(Optimization::Balanced, 1 << 20));
        // This one has a vocabulary of its own, and so folds it anew.
        let loaded = Constraint::load(&filled.save(false), None).unwrap();
        let constraints = [first, compile(Optimization::Auto, 0), loaded];
        for _ in 0..2 {
            let (mut states, mut text) =
                (constraints.each_ref().map(Constraint::start), Vec::new());
            for _ in 0..14 {
                let ids = (0..vocab.len() as u32)
                    .filter(|&id| states[0].clone().commit_token(id).is_ok());
                let allowed: BTreeSet<_> = ids.collect();
                for state in &states {
                    let wrong: Vec<_> = (&mask(state) ^ &allowed).into_iter().collect();
                    assert_eq!(
                        wrong,
                        [0; 0],
                        "seed {seed}, grammar {index}, after {}",
                        text.escape_ascii()
                    );
                }
                steps += 1;
                let Some(&id) = random.choice(&allowed) else { break };
                states.iter_mut().for_each(|state| state.commit_token(id).unwrap());
                text.extend_from_slice(vocab.bytes_of(id).unwrap());
            }
        }
    }
    steps
}

/// Asserts that the mask after `text` holds the tokens that commit there.
#[track_caller]
fn check_after(constraint: &Constraint, text: &str) {
    let mut state = constraint.start();
    state.commit_bytes(text.as_bytes()).unwrap();
    let ids = 0..constraint.vocab().len() as u32;
    let allowed: BTreeSet<_> = ids.filter(|&id| state.validate_tokens(&[id]) == Ok(1)).collect();
    assert_eq!(Vec::from_iter(&mask(&state) ^ &allowed), [0; 0], "after {text}");
}

/// The guard that `A` leaves is a wide class under a count, and no first character decides it.
#[test]
fn a_folded_guard_is_followed_to_where_it_matches() {
    let source = "start: A B\nA: /a(<[^\\n]{3,20}[,.])?/\nB: /<[^\\n]*\\n/";
    let vocab = vocab(&mut Rng::with_seed(0));
    let grammar = Grammar::from_lark(source, Default::default());
    let constraint = grammar.compile(&vocab, &Default::default()).unwrap();
    for text in ["a<", "a<x", "a<xxx", "a<xxxxxxxxxxxxxxxxxx"] {
        check_after(&constraint, text);
    }
}
