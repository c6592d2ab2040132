use glrmask::{CompileOptions, ConstraintState, ErrorKind, Grammar, Limits, MarkerEvent};
use glrmask::{Optimization, Vocab, VocabOptions};

use crate::{allowed, byte_vocab, compile, kind, start, vocab};

#[test]
fn a_vocabulary_refuses_a_repeated_id() {
    let with_exact = |exact_only_ids| {
        Vocab::with_options([(1, "a")], &VocabOptions { exact_only_ids, ..Default::default() })
    };
    for result in [Vocab::new([(1, "a"), (1, "b")]), with_exact(vec![2, 2]), with_exact(vec![1])] {
        assert_eq!(kind(result), Some(ErrorKind::InvalidVocab));
    }
    assert_eq!(with_exact(vec![40]).map(|it| (it.len(), it.extent())), Ok((1, 41)));
}

#[test]
fn an_empty_vocabulary_has_an_empty_mask() {
    let constraint = compile(&Grammar::from_regex("a?"), &Vocab::new::<&str>([]).unwrap());
    assert_eq!((constraint.mask_len(), allowed(&constraint.start())), (0, vec![]));
}

#[test]
fn a_short_mask_is_left_alone_and_a_long_one_is_zeroed() {
    let state = start(r#"s ::= "a""#, &["b", "a"]);
    let mut mask = [7; 6];
    assert_eq!(kind(state.fill_mask(&mut mask[..3])), Some(ErrorKind::InvalidArgument));
    assert_eq!(mask, [7; 6]);
    state.fill_mask(&mut mask).unwrap();
    assert_eq!(mask, [0b10, 0, 0, 0, 0, 0]);
}

#[test]
fn a_forbidden_token_rejects_for_good_and_an_unknown_one_changes_nothing() {
    let mut state = start(r#"s ::= "a"*"#, &["a", "b", ""]);
    assert_eq!(kind(state.commit_token(50)), Some(ErrorKind::UnknownToken));
    assert_eq!(allowed(&state), [0]);
    for forbidden in [1, 2, 99] {
        let mut state = state.clone();
        assert_eq!(kind(state.commit_token(forbidden)), Some(ErrorKind::Rejected));
        assert!(state.is_rejected() && !state.is_accepting() && allowed(&state).is_empty());
        assert_eq!(kind(state.commit_token(0)), Some(ErrorKind::Rejected));
        assert_eq!(state.commit_bytes(b""), Ok(()));
    }
    assert_eq!(
        state.commit_bytes("aaé".as_bytes()).unwrap_err().to_string(),
        "the text is not allowed: at byte 2, expected `a` or the end, found `é`"
    );
}

#[test]
fn end_tokens_are_reserved_and_end_the_sequence() {
    let options = |ids| CompileOptions { end_tokens: Some(ids), ..Default::default() };
    let (grammar, vocab) = (Grammar::from_ebnf(r#"s ::= "a"+ | @token(1)"#), vocab(&["a", "a"]));
    assert_eq!(
        kind(grammar.compile(&vocab, &options(vec![5, 5]))),
        Some(ErrorKind::InvalidArgument)
    );
    let mut state = grammar.compile(&vocab, &options(vec![1, 200])).unwrap().start();
    assert_eq!((allowed(&state), state.constraint().mask_len()), (vec![0], 7));
    let mut early = state.clone();
    assert_eq!(
        (kind(early.commit_token(200)), early.is_rejected()),
        (Some(ErrorKind::Rejected), true)
    );

    state.commit_token(0).unwrap();
    assert_eq!(allowed(&state), [0, 1, 200]);
    state.commit_token(1).unwrap();
    for refused in [state.commit_token(0), state.commit_token(1), state.commit_bytes(b"")] {
        assert_eq!(kind(refused), Some(ErrorKind::Terminated));
    }
    assert!(state.is_terminated() && state.is_accepting() && !state.is_rejected());
    assert!(allowed(&state).is_empty());
}

#[test]
fn sets_of_tokens_stay_compact_and_within_their_vocabulary() {
    let vocab = vocab(&["a", "b", "c", "d"]);
    let tokens = vocab.token_ranges([2..=3, 98..=99, 0..=2]).unwrap();
    assert_eq!((tokens.len(), tokens.ranges().collect::<Vec<_>>()), (6, vec![0..=3, 98..=99]));
    #[expect(clippy::reversed_empty_ranges)]
    for refused in [
        vocab.tokens([1, 1]),
        vocab.tokens([4]),
        vocab.token_ranges([3..=98]),
        vocab.token_ranges([2..=1]),
    ] {
        assert_eq!(kind(refused), Some(ErrorKind::InvalidArgument));
    }

    let mut state = compile(&Grammar::exact(&vocab.tokens([1, 99]).unwrap()), &vocab).start();
    assert_eq!(allowed(&state), [1, 99]);
    assert_eq!(kind(state.clone().commit_bytes(b"b")), Some(ErrorKind::Rejected));
    state.commit_token(99).unwrap();
    assert!(state.is_accepting());
    let nothing = Grammar::exact(&vocab.tokens([]).unwrap()).compile(&vocab, &Default::default());
    assert_eq!(kind(nothing), Some(ErrorKind::Unsatisfiable));
}

#[test]
fn marker_events_depend_on_where_commits_end() {
    let first = start(
        "s ::= @mark(7) K @mark(1) \".\"\nK ::= \"k\"+\nunused ::= @mark(2)",
        &["k", "kkk", "."],
    );
    let event = |id, byte_offset| [MarkerEvent { id, byte_offset }];
    assert_eq!(
        (first.constraint().marker_ids(), first.marker_events()),
        (vec![1, 7], &event(7, 0)[..])
    );
    let mut state = first.clone();
    state.commit_token(1).unwrap();
    assert_eq!(state.clone().marker_events(), event(1, 3));
    state = first.clone();
    for offset in 1..=3 {
        state.commit_token(0).unwrap();
        assert_eq!(state.marker_events(), event(1, offset));
    }
    state.commit_token(50).unwrap_err();
    assert_eq!(state.marker_events(), []);
}

#[test]
fn passing_the_work_limit_is_an_error_that_changes_nothing() {
    let options = CompileOptions {
        limits: Limits { step_work: 2000, ..Limits::default() },
        ..Default::default()
    };
    let constraint = Grammar::from_ebnf(r#"s ::= s s s | s s | "(" s ")" | "a""#)
        .compile(&vocab(&["a"]), &options)
        .unwrap();
    let mut state = constraint.start();
    let error = (0..1000).find_map(|_| state.commit_token(0).err()).unwrap();
    assert_eq!((error.kind(), error.message().contains("step_work")), (ErrorKind::Limit, true));
    assert!(state.is_accepting() && !state.is_rejected());
    assert_eq!(allowed(&constraint.start()), [0]);
}

#[test]
fn a_cold_mask_can_be_warmed_apart_from_writing_it() {
    let vocab = Vocab::new((0..5000).map(|id| (id, format!("{id:x}")))).unwrap();
    let optimization = Optimization::FastBuild;
    let options = CompileOptions { optimization, ..Default::default() };
    let state = Grammar::from_regex("[0-9a-e]+").compile(&vocab, &options).unwrap().start();
    let (mut mask, mut expected) = ([7; 157], [0; 157]);
    assert_eq!((state.try_fill_mask(&mut mask), mask), (Ok(false), [7; 157]));
    state.warm_mask().unwrap();
    assert_eq!(state.try_fill_mask(&mut mask), Ok(true));
    state.fill_mask(&mut expected).unwrap();
    assert_eq!((mask, mask[0]), (expected, 0x7FFF_7FFF));
}

#[test]
fn what_is_expected_is_said_in_words() {
    let mut grammar =
        Grammar::from_glrm(r#"start s extern token T nt s = ("null" | "nil" | /[-0-9]+/ | T)?"#);
    grammar.bind("T", glrmask::Binding::Ids(vec![5, 7, 8, 9])).unwrap();
    let expected = compile(&grammar, &vocab(&[])).start().expected().unwrap();
    assert_eq!(expected, r"`nil`, `null`, one of [\-0-9], token 5, a token from 7 to 9 or the end");
}

#[test]
fn end_tokens_can_differ_by_request() {
    let constraint = compile(&Grammar::from_regex("a?"), &vocab(&["a"]));
    let with_ends = constraint.with_end_tokens(&[300]).unwrap();
    let loaded = glrmask::Constraint::load(&with_ends.save(false), None).unwrap();
    assert_eq!(
        [constraint, with_ends, loaded].map(|it| allowed(&it.start())),
        [vec![0], vec![0, 300], vec![0, 300]]
    );
}

#[test]
fn rollback_reaches_back_across_a_long_sequence_and_says_when_it_cannot() {
    let mut state = start(r#"s ::= "a"{140000} "b""#, &["a", "b"]);
    assert!(state.try_commit_tokens(&[0; 140_000]).unwrap());
    assert_eq!(kind(state.rollback(140_000)), Some(ErrorKind::InvalidArgument));
    state.rollback(65_536).unwrap();
    assert_eq!(state.validate_tokens(&[0; 70_000]), Ok(65_536));
    state.reset();
    assert_eq!(
        (kind(state.rollback(1)), state.rollback(0)),
        (Some(ErrorKind::InvalidArgument), Ok(()))
    );
}

#[test]
fn rollback_restores_open_keys_and_stacks_from_tables_that_are_gone() {
    let item = r##"{"properties": {"a": {"maxLength": 40}, "b": {"$ref": "#/items"}, "c": true}}"##;
    let grammar = Grammar::from_json_schema(&format!(r#"{{"items": {item}}}"#), Default::default());
    let limits = Limits { cache_bytes: 0, ..Limits::default() };
    let options = CompileOptions { limits, ..Default::default() };
    let mut state = grammar.compile(&byte_vocab(), &options).unwrap().start();
    let mut masks = Vec::new();
    for byte in br#"[{"c": [1, [2]], "b": {"x": 1, "b": {"c": 3, "a": "some text"}, "c": 4}}]"# {
        masks.push(allowed(&state));
        state.commit_token((*byte).into()).unwrap();
    }
    for (kept, mask) in masks.iter().enumerate() {
        let mut earlier = state.clone();
        earlier.rollback(masks.len() - kept).unwrap();
        assert_eq!(allowed(&earlier), *mask, "after {kept} bytes");
    }
}

#[test]
fn a_batch_fills_each_row_and_no_other() {
    let vocab = Vocab::new((0..5000).map(|id| (id, format!("{id:x}")))).unwrap();
    let states = ["[0-9]+", "[a-f]+", "[1-4]", ".*"]
        .map(|it| compile(&Grammar::from_regex(it), &vocab).start());
    let mut masks = vec![7; 5 * 160];
    for (words, row_words) in [(3 * 160, 160), (5 * 160, 156)] {
        assert_eq!(
            kind(glrmask::fill_masks(&states.each_ref().map(Some), &mut masks[..words], row_words)),
            Some(ErrorKind::InvalidArgument)
        );
    }
    glrmask::fill_masks(&states.each_ref().map(Some), &mut masks, 160).unwrap();
    assert_eq!(masks[4 * 160..], [7; 160]);
    for (state, row) in states.iter().zip(masks.chunks(160)) {
        for width in [4990, 6000] {
            let mut logits = vec![1.5; width];
            glrmask::apply_mask(&mut logits, row, f32::NEG_INFINITY);
            let kept: Vec<_> =
                (0..).zip(logits).filter_map(|(id, logit)| (logit == 1.5).then_some(id)).collect();
            assert_eq!(
                kept,
                allowed(state).into_iter().filter(|&id| id < width as u32).collect::<Vec<_>>()
            );
        }
    }
}

/// A state whose first mask needs more work than its limit allows.
fn over_its_limit(vocab: &Vocab) -> ConstraintState {
    let options = CompileOptions {
        optimization: Optimization::FastBuild,
        limits: Limits { step_work: 1, ..Limits::default() },
        ..Default::default()
    };
    Grammar::from_ebnf("s ::= 'a' | 'b' s 'c'").compile(vocab, &options).unwrap().start()
}

#[test]
fn a_mask_that_passes_the_limit_allows_nothing() {
    let state = over_its_limit(&vocab(&["a"]));
    let (mut mask, mut flags) = ([u32::MAX; 5], [true; 120]);
    assert_eq!((kind(state.fill_mask(&mut mask)), mask), (Some(ErrorKind::Limit), [0; 5]));
    assert_eq!((kind(state.fill_flags(&mut flags)), flags), (Some(ErrorKind::Limit), [false; 120]));
}

#[test]
fn failed_rows_are_named_and_allow_nothing_and_the_others_are_right() {
    let vocab = Vocab::new((0..5000).map(|id| (id, format!("{id:x}")))).unwrap();
    let lazily = CompileOptions { optimization: Optimization::FastBuild, ..Default::default() };
    let cold = |pattern| Grammar::from_regex(pattern).compile(&vocab, &lazily).unwrap().start();
    let (digits, letters, costly) = (cold("[0-9]+"), cold("[a-f]+"), over_its_limit(&vocab));
    let too_wide = digits.constraint().with_end_tokens(&[9999]).unwrap().start();
    let states = [&costly, &digits, &too_wide, &costly, &letters].map(Some);

    let mut masks = vec![7; 7 * 157];
    let error = glrmask::fill_masks(&[&states[..], &[None]].concat(), &mut masks, 157).unwrap_err();
    assert_eq!((error.kind(), error.rows()), (ErrorKind::Limit, &[0, 2, 3][..]));
    let message = error.to_string();
    assert!(message.starts_with("in row 0: ") && message.ends_with("(rows 2, 3 failed too)"));

    let mut expected = [[0; 157], [0; 157], [0; 157], [0; 157], [0; 157], [!0; 157], [7; 157]];
    digits.fill_mask(&mut expected[1]).unwrap();
    letters.fill_mask(&mut expected[4]).unwrap();
    assert_eq!(masks, expected.as_flattened());
}

#[test]
fn a_row_without_a_state_allows_everything() {
    let (state, mut masks) = (start(r#"s ::= "a""#, &["a"]), [7; 12]);
    glrmask::fill_masks(&[Some(&state), None, Some(&state)], &mut masks, 4).unwrap();
    assert_eq!(masks, [[1, 0, 0, 0], [u32::MAX; 4], [1, 0, 0, 0]].as_flattened());
}

#[test]
fn a_grammar_is_checked_without_a_vocabulary() {
    let check = |grammar: Grammar| {
        grammar.check(&Limits::default()).map(|it| it.len()).map_err(|it| it.kind())
    };
    assert_eq!(check(Grammar::from_json_schema("{}", Default::default())), Ok(0));
    assert_eq!(
        check(Grammar::from_json_schema("false", Default::default())),
        Err(ErrorKind::Unsatisfiable)
    );
    assert_eq!(check(Grammar::from_glrm("start s extern grammar s")), Err(ErrorKind::UnboundSlot));
}

#[test]
fn a_token_that_atoms_claim_in_two_readings_is_not_also_text() {
    let source = "start: A <[48]> \"x\" | B <[48]> \"y\" | A \"0z\"\nA: /a+/\nB: /[ab]+/";
    let options = glrmask::LarkOptions { profile: glrmask::LarkProfile::Llm, ..Default::default() };
    let constraint = compile(&Grammar::from_lark(source, options), &crate::byte_vocab());
    for (first, next) in [(b'a', &b"xy"[..]), (b'b', b"y")] {
        let mut state = constraint.start();
        assert!(state.try_commit_tokens(&[first.into(), 48]).unwrap());
        assert_eq!(allowed(&state), Vec::from_iter(next.iter().copied().map(u32::from)));
    }
}

#[test]
fn a_token_that_no_atom_claims_goes_on_in_both_readings() {
    let mut state = start(r#"s ::= @token(0) "b" | "a" "c""#, &["a", "b", "c"]);
    state.commit_token(0).unwrap();
    assert_eq!(allowed(&state), [1, 2]);
}
