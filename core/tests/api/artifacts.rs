use glrmask::{BoundaryTrigger, CompileOptions, Constraint, ErrorKind, Grammar, JsonSchemaOptions};
use glrmask::{OnUnsupported, Optimization, PrepareOptions, PreparedGrammar, Token, Vocab};
use sha2::{Digest, Sha256};

use crate::{allowed, kind, matches, vocab};

const TOKENS: [&str; 12] = ["<", ">", " ", "{", "}", "\"n\":", "1", "4", "\"", "a", "é", "{}>"];

fn small(optimization: Optimization) -> Constraint {
    let grammar = Grammar::from_ebnf("s ::= \"<\" (A @mark(1) s?){2,3} @token(99)\nA ::= [a1é]+");
    let options = CompileOptions { optimization, end_tokens: Some(vec![98]), ..Default::default() };
    grammar.compile(&vocab(&TOKENS), &options).unwrap()
}

/// Has every kind of symbol, edge and stored term that a grammar can, and the open slot `END`.
fn rich() -> PreparedGrammar {
    let mut grammar = Grammar::from_glrm(
        r#"start s  ignore GAP  t GAP = / +/  extern grammar json  extern token END
           t WORD = shortest { /[a-zé]*a/ } - "ba"
           nt s = "<" (json @mark(3)){1,9} ">" WORD? END?"#,
    );
    let schema = r#"{"type": "object", "required": ["n"], "maxProperties": 5, "properties": {
        "n": {"type": "integer", "multipleOf": 7},
        "s": {"type": "string", "allOf": [{"pattern": "a"}, {"pattern": "b"}], "maxLength": 3},
        "u": {"uniqueItems": true},
        "v": {"not": {"uniqueItems": true}},
        "w": {"properties": {"a": {}, "b": {}}, "required": ["a", "b"]}}}"#;
    let options = JsonSchemaOptions { on_unsupported: OnUnsupported::Relax, ..Default::default() };
    grammar.bind("json", Grammar::from_json_schema(schema, options)).unwrap();
    let options =
        PrepareOptions { boundary_trigger: BoundaryTrigger::Tokens, ..Default::default() };
    grammar.prepare(&vocab(&TOKENS), &options).unwrap()
}

fn link_rich(mut prepared: PreparedGrammar) -> Constraint {
    prepared.bind("END", Token(99)).unwrap();
    prepared.link(&CompileOptions { end_tokens: Some(vec![98]), ..Default::default() }).unwrap()
}

fn assert_is_rich(constraint: &Constraint) {
    for text in [r#"<{"n":14}>"#, r#" < {"s":"ba","n":0,"x":[]}  {"n":-7}> éa "#] {
        assert!(matches(constraint, text), "{text}");
    }
    let ten = format!("<{}>", r#"{"n":7}"#.repeat(10));
    for text in [
        r#"<{"n":15}>"#,
        "<{}>",
        r#"<{"n":7,"s":"aa"}>"#,
        r#"<{"n":7,"s":"abab"}>"#,
        r#"<{"n":7}>ba"#,
        r#"<{"n":7}>aa"#,
        &ten,
    ] {
        assert!(!matches(constraint, text), "{text}");
    }
    let mut state = constraint.start();
    state.commit_bytes(br#"<{"n":1"#).unwrap();
    assert_eq!(allowed(&state), [6, 7]);
    state.commit_bytes(b"4}>").unwrap();
    assert_eq!(allowed(&state), [2, 9, 10, 98, 99]);
    assert_eq!(
        state.marker_events().iter().map(|it| (it.id, it.byte_offset)).collect::<Vec<_>>(),
        [(3, 9)]
    );
    assert!(constraint.warnings()[0].to_string().contains("/uniqueItems: in the grammar bound to"));
}

/// What format 2 can forbid and format 1 cannot.
const ONLY_IN_FORMAT_1: [&str; 4] = [
    r#"<{"n":7,"x":1,"x":2}>"#,
    r#"<{"n":7,"u":[1,1.0]}>"#,
    r#"<{"n":7,"w":{"b":1,"a":2}}>"#,
    r#"<{"n":7,"a":1,"b":1,"c":1,"d":1,"e":1}>"#,
];

/// These files are never to be made again: every release must open them as they are.
#[test]
fn artifacts_of_every_format_still_open() {
    for format in [1, 2] {
        let folder = format!("{}/tests/api/format-{format}", env!("CARGO_MANIFEST_DIR"));
        let [whole, external, prepared] = ["constraint", "constraint-external", "prepared"]
            .map(|name| std::fs::read(format!("{folder}/{name}.bin")).unwrap());
        assert!([&whole, &external, &prepared].iter().all(|bytes| bytes[8] == format));
        let prepared = PreparedGrammar::load(&prepared, None).unwrap();
        assert_eq!(prepared.requirements(), rich().requirements());
        let whole = Constraint::load(&whole, None).unwrap();
        let saved_again = Constraint::load(&whole.save(false), None).unwrap();
        let external = Constraint::load(&external, Some(&vocab(&TOKENS))).unwrap();
        for constraint in [whole, saved_again, external, link_rich(prepared)] {
            assert_is_rich(&constraint);
            assert!(matches(&constraint, r#"<{"u":[1,2],"n":7,"x":1,"w":{"a":1,"b":2},"y":2}>"#));
            for text in ONLY_IN_FORMAT_1 {
                assert_eq!(matches(&constraint, text), format == 1, "{text}");
            }
        }
    }
}

#[test]
fn saving_what_was_loaded_gives_the_same_bytes() {
    let bytes = rich().save(false).unwrap();
    let loaded = PreparedGrammar::load(&bytes, None).unwrap();
    assert_eq!(loaded.save(false).unwrap(), bytes);
    assert_is_rich(&Constraint::load(&link_rich(loaded).save(false), None).unwrap());
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    type Load = fn(&[u8]) -> Option<ErrorKind>;
    let artifacts: [(_, Load); 2] = [
        (small(Optimization::FastRuntime).save(false), |bytes| kind(Constraint::load(bytes, None))),
        (rich().save(false).unwrap(), |bytes| kind(PreparedGrammar::load(bytes, None))),
    ];
    for (bytes, load) in artifacts {
        assert_eq!(load(&bytes), None);
        assert_eq!(load(&[&bytes[..], &[0]].concat()), Some(ErrorKind::InvalidArtifact));
        for at in 0..bytes.len() {
            assert_eq!(load(&bytes[..at]), Some(ErrorKind::InvalidArtifact));
            for bit in 0..8 {
                let mut flipped = bytes.clone();
                flipped[at] ^= 1 << bit;
                assert_eq!(load(&flipped), Some(ErrorKind::InvalidArtifact));
            }
        }
    }
}

fn with_new_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 32);
    bytes.extend(Sha256::digest(&bytes));
    bytes
}

#[test]
fn changed_contents_under_a_good_checksum_are_refused_or_harmless() {
    let (vocab, random) = (vocab(&TOKENS), &mut fastrand::Rng::with_seed(0));
    let (mut refused, mut opened) = (0, 0);
    for bytes in [small(Optimization::FastRuntime).save(true), link_rich(rich()).save(true)] {
        for _ in 0..4000 {
            let mut changed = bytes.clone();
            changed[random.usize(12..bytes.len() - 32)] ^= 1 << random.u8(..8);
            let Ok(constraint) = Constraint::load(&with_new_checksum(changed), Some(&vocab)) else {
                refused += 1;
                continue;
            };
            opened += 1;
            let (mut state, mut mask) = (constraint.start(), vec![0; constraint.mask_len()]);
            for token in [0, 3, 5, 6, 7, 4, 9, 1] {
                let _ =
                    (state.fill_mask(&mut mask), state.forced(), state.try_commit_tokens(&[token]));
            }
        }
    }
    assert!(refused > 1000 && opened > 1000, "{refused} refused, {opened} opened");
}

#[test]
fn a_later_format_and_the_other_kind_are_named() {
    let mut bytes = small(Optimization::Auto).save(false);
    let message = PreparedGrammar::load(&bytes, None).unwrap_err().to_string();
    assert_eq!(message, "the artifact holds a constraint, not a prepared grammar");
    bytes[8] = 200;
    assert!(
        Constraint::load(&with_new_checksum(bytes), None)
            .unwrap_err()
            .message()
            .contains("format 200")
    );
}

#[test]
fn only_the_very_same_vocabulary_will_do() {
    let mut one_byte_off = TOKENS;
    one_byte_off[9] = "b";
    let others = [vocab(&one_byte_off), Vocab::new((0..).zip(TOKENS)).unwrap()];
    for external_vocab in [false, true] {
        let bytes = small(Optimization::Auto).save(external_vocab);
        assert_eq!(kind(Constraint::load(&bytes, Some(&vocab(&TOKENS)))), None);
        assert_eq!(
            kind(Constraint::load(&bytes, None)),
            external_vocab.then_some(ErrorKind::VocabMismatch)
        );
        for other in &others {
            assert_eq!(kind(Constraint::load(&bytes, Some(other))), Some(ErrorKind::VocabMismatch));
        }
    }
}

#[test]
fn loading_keeps_what_was_worked_out_ahead() {
    let tokens = (0..5000).map(|id| (id, format!("{id:x}")));
    let (grammar, vocab) = (Grammar::from_regex("[0-9a-e]+"), Vocab::new(tokens).unwrap());
    let is_warm_once_loaded = |optimization| {
        let options = CompileOptions { optimization, ..Default::default() };
        let constraint = grammar.compile(&vocab, &options).unwrap();
        let loaded = Constraint::load(&constraint.save(false), None).unwrap();
        loaded.start().try_fill_mask(&mut [0; 157]).unwrap()
    };
    assert!(!is_warm_once_loaded(Optimization::FastBuild));
    assert!(is_warm_once_loaded(Optimization::Auto));
    assert!(is_warm_once_loaded(Optimization::FastRuntime));
}

#[test]
fn tables_from_another_release_are_made_again() {
    let mut bytes = small(Optimization::FastRuntime).save(false);
    let version = env!("CARGO_PKG_VERSION").as_bytes();
    let at = bytes.windows(version.len()).position(|it| it == version).unwrap();
    // The release's number, and the start of its tables.
    bytes[at..][..32].fill(b'9');
    let loaded = Constraint::load(&with_new_checksum(bytes), None).unwrap();
    assert_eq!(loaded.cache_bytes(), small(Optimization::FastRuntime).cache_bytes());
}
