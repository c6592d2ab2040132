use glrmask::{CompileOptions, Grammar, Limits, Optimization, Vocab};

use crate::{allowed, byte_vocab, compile, vocab};

#[test]
fn tables_do_not_grow_with_the_largest_id() {
    let tokens = (0..3000).map(|index| (u32::MAX - index * 1_000_000, format!("x{index}")));
    let constraint = compile(&Grammar::from_regex("x0(x[0-9]+)+"), &Vocab::new(tokens).unwrap());
    let mut state = constraint.start();
    assert_eq!((constraint.extent(), constraint.mask_len()), (1 << 32, 1 << 27));
    assert_eq!(state.forced_tokens().unwrap(), [u32::MAX]);
    state.commit_token(u32::MAX).unwrap();
    state.warm_mask().unwrap();
    assert!(constraint.cache_bytes() < 100_000, "{}", constraint.cache_bytes());
}

#[test]
fn a_deep_stack_is_walked_moved_and_dropped_on_a_small_thread() {
    let work = || {
        let options = CompileOptions {
            limits: Limits { cache_bytes: 20_000, ..Limits::default() },
            ..Default::default()
        };
        let grammar = Grammar::from_json_schema("true", Default::default());
        let mut state = grammar.compile(&byte_vocab(), &options).unwrap().start();
        state.commit_bytes(&[b'['; 100_000]).unwrap();
        let deep = state.clone();
        state.commit_bytes(br#"{"a": [1.5e3, "\u00e9", null]}"#).unwrap();
        state.commit_bytes(&[b']'; 100_000]).unwrap();
        assert!(state.is_accepting() && allowed(&deep).contains(&b']'.into()));
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn tables_stay_near_their_budget() {
    let options = CompileOptions {
        limits: Limits { cache_bytes: 100_000, ..Limits::default() },
        ..Default::default()
    };
    let constraint = Grammar::from_regex("a{20000}").compile(&vocab(&["a"]), &options).unwrap();
    let mut state = constraint.start();
    for _ in 0..20_000 {
        assert_eq!(allowed(&state), [0]);
        state.commit_token(0).unwrap();
        assert!(constraint.cache_bytes() < 110_000);
    }
    assert!(state.is_accepting());
}

#[test]
fn large_tables_are_freed_over_many_commits_and_counted_until_then() {
    let options = CompileOptions {
        limits: Limits { cache_bytes: 2 << 20, ..Limits::default() },
        ..Default::default()
    };
    let constraint = Grammar::from_regex("a{99999}").compile(&vocab(&["a"]), &options).unwrap();
    let besides_cache = || constraint.memory_bytes() - constraint.cache_bytes();
    let (mut state, grammar_bytes) = (constraint.start(), besides_cache());
    while besides_cache() == grammar_bytes {
        state.commit_token(0).unwrap();
    }
    assert!(besides_cache() > 2 << 20);
    let commits =
        (1..).find(|_| state.commit_token(0).is_err() || besides_cache() == grammar_bytes);
    assert!((500..600).contains(&commits.unwrap()), "{commits:?}");
}

#[test]
fn threads_that_share_a_constraint_get_the_masks_of_one_thread() {
    let grammar = Grammar::from_json_schema(
        r#"{"type": "array", "items": {"maxLength": 9}, "minItems": 50}"#,
        Default::default(),
    );
    let walk = |constraint: &glrmask::Constraint, seed| {
        let (mut state, mut random) = (constraint.start(), fastrand::Rng::with_seed(seed));
        let step = |_| {
            let mask = allowed(&state);
            state.commit_token(*random.choice(&mask).unwrap()).unwrap();
            mask
        };
        (0..100).map(step).collect::<Vec<_>>()
    };
    for cache_bytes in [30_000, 1 << 30] {
        let options = CompileOptions {
            limits: Limits { cache_bytes, ..Limits::default() },
            ..Default::default()
        };
        let shared = &grammar.compile(&byte_vocab(), &options).unwrap();
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..8).map(|seed| scope.spawn(move || walk(shared, seed))).collect();
            for (seed, thread) in (0..).zip(threads) {
                assert_eq!(thread.join().unwrap(), walk(&compile(&grammar, &byte_vocab()), seed));
            }
        });
    }
}

/// A remainder of many tokens is a view of their subtree, which must not take in a token that has
/// a longer match. Random vocabularies are seldom dense enough to meet this.
#[test]
fn longest_match_holds_beside_a_large_remainder() {
    let many = (0..300).map(|number| format!("1.a{number}"));
    let tokens = ["1.5z".to_owned(), "1.5.5z".to_owned()].into_iter().chain(many);
    let vocab = Vocab::new((0..).zip(tokens)).unwrap();
    let grammar = Grammar::from_glrm(r#"start s; nt s = /1|1\.5/ (".5z" | /\.a[0-9]+/);"#);
    assert_eq!(allowed(&compile(&grammar, &vocab).start()), Vec::from_iter(1..302));
}

#[test]
fn working_ahead_does_not_try_every_order_of_optional_keys() {
    let keys: Vec<_> = (0..20).map(|it| format!(r#""key{it}": {{"type": "null"}}"#)).collect();
    let schema = format!(r#"{{"type": "object", "properties": {{{}}}}}"#, keys.join(","));
    let vocab = byte_vocab();
    let options = CompileOptions { optimization: Optimization::FastRuntime, ..Default::default() };
    let grammar = Grammar::from_json_schema(&schema, Default::default());
    let bytes = grammar.compile(&vocab, &options).unwrap().cache_bytes();
    assert!(bytes < options.limits.cache_bytes / 8, "{bytes}");
}
