use glrmask::{CompileOptions, Constraint, ErrorKind, Grammar, Limits, Optimization};
use glrmask::{PrepareOptions, PreparedGrammar, Result, Token, Vocab};

use crate::{allowed, byte_vocab, compile, matches};

pub fn within(limits: Limits) -> CompileOptions {
    CompileOptions { limits, optimization: Optimization::FastBuild, ..Default::default() }
}

#[track_caller]
pub fn assert_passes<T>(result: Result<T>, limit: &str) {
    let error = result.err().expect("the limit is passed");
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    assert!(error.message().contains(&format!("raise {limit} in the limits option")), "{error}");
}

/// One source of each format, with a literal of a thousand bytes.
fn sizable() -> Vec<Grammar> {
    let word = "a".repeat(1000);
    let tag = format!(r#"{{"format": {{"type": "const_string", "value": "{word}"}}}}"#);
    vec![
        Grammar::from_json_schema(&format!(r#"{{"const": "{word}"}}"#), Default::default()),
        Grammar::from_glrm(&format!("start s nt s = \"{word}\"")),
        Grammar::from_ebnf(&format!("s ::= \"{word}\"")),
        Grammar::from_gbnf(&format!("root ::= \"{word}\"")),
        Grammar::from_lark(&format!("start: \"{word}\""), Default::default()),
        Grammar::from_regex(&word),
        Grammar::from_choices([&word, "b"]),
        Grammar::from_structural_tag(&tag, Default::default()),
        Grammar::from_tools(&format!(r#"[{{"name": "{word}"}}]"#), Default::default()),
    ]
}

#[test]
fn the_size_of_a_grammar_is_limited_to_the_byte() {
    let vocab = byte_vocab();
    for grammar in sizable() {
        let constraint = compile(&grammar, &vocab);
        let grammar_bytes = constraint.memory_bytes() - constraint.cache_bytes();
        assert!(grammar_bytes > 1000);
        let enough = Limits { grammar_bytes, ..Limits::default() };
        assert!(grammar.compile(&vocab, &within(enough)).is_ok());

        let limits = Limits { grammar_bytes: grammar_bytes - 1, ..enough };
        assert_passes(grammar.compile(&vocab, &within(limits)), "grammar_bytes");
        let preparing = PrepareOptions { limits, ..Default::default() };
        assert_passes(grammar.prepare(&vocab, &preparing), "grammar_bytes");
        let limits = Some(Limits { grammar_bytes: 1000, ..enough });
        assert_passes(
            Constraint::load_within(&constraint.save(false), None, limits),
            "grammar_bytes",
        );
    }
}

#[test]
fn children_count_towards_the_size() {
    let limits = Limits { grammar_bytes: 100_000, ..Limits::default() };
    let mut grammar = Grammar::from_glrm("start s extern token T nt s = T");
    for level in 0..12 {
        assert!(level > 3 || grammar.prepare(&byte_vocab(), &preparing(limits)).is_ok());
        let child = grammar;
        grammar = Grammar::from_glrm("start s extern grammar a extern grammar b nt s = a b");
        grammar.bind("a", child.clone()).unwrap();
        grammar.bind("b", child).unwrap();
    }
    assert_passes(grammar.prepare(&byte_vocab(), &preparing(limits)), "grammar_bytes");
}

fn preparing(limits: Limits) -> PrepareOptions {
    PrepareOptions { limits, ..Default::default() }
}

#[test]
fn a_source_past_the_defaults_is_bound_saved_and_loaded_once_they_are_raised() {
    let (open, close) = ("(".repeat(300), ")".repeat(300));
    let mut grammar = Grammar::from_glrm(&format!("start s extern token T nt s = {open}T{close}"));
    assert_passes(grammar.requirements(), "nesting");
    assert_passes(grammar.bind("T", Token(7)), "nesting");

    let limits = Limits { nesting: 300, ..Limits::default() };
    let prepared = grammar.prepare(&byte_vocab(), &preparing(limits)).unwrap();
    let loaded = PreparedGrammar::load(&prepared.save(false).unwrap(), None).unwrap();
    assert_eq!(loaded.requirements()[0].name, "T");
    assert_eq!(grammar.read_requirements(&limits), Ok(loaded.requirements()));
    grammar.bind_within("T", Token(7), &limits).unwrap();
    assert_eq!(allowed(&grammar.compile(&byte_vocab(), &within(limits)).unwrap().start()), [7]);
}

#[test]
fn saving_a_prepared_grammar_has_the_loosest_limits_of_its_parts() {
    let vocab = byte_vocab();
    let parent = Grammar::from_glrm("start s extern grammar a extern grammar b nt s = a b");
    let tight = preparing(Limits { grammar_bytes: 50_000, ..Limits::default() });
    let saved = |second: &PrepareOptions| {
        let child = |letter: &str, options| {
            Grammar::from_choices([letter.repeat(30_000)]).prepare(&vocab, options).unwrap()
        };
        let mut whole = parent.prepare(&vocab, &tight).unwrap();
        whole.bind("a", child("a", &tight)).unwrap();
        whole.bind("b", child("b", second)).unwrap();
        whole.save(true)
    };
    assert_passes(saved(&tight), "grammar_bytes");
    assert!(saved(&PrepareOptions::default()).is_ok());
}

#[test]
fn the_limits_of_a_load_replace_those_saved() {
    let strict = Limits { step_work: 1, ..Limits::default() };
    let grammar = Grammar::from_ebnf("s ::= s s | 'a'");
    let saved = |limits| grammar.compile(&byte_vocab(), &within(limits)).unwrap().save(false);
    let commit = |loaded: Result<Constraint>| loaded?.start().commit_bytes(b"aaaa");
    assert_passes(commit(Constraint::load(&saved(strict), None)), "step_work");
    commit(Constraint::load_within(&saved(strict), None, Some(Limits::default()))).unwrap();
    let lenient = saved(Limits::default());
    assert_passes(commit(Constraint::load_within(&lenient, None, Some(strict))), "step_work");
}

#[test]
fn a_state_that_passes_the_limit_harms_neither_itself_nor_another() {
    let limits = Limits { step_work: 3000, ..Limits::default() };
    let grammar = Grammar::from_ebnf("s ::= s s | 'a' | 'b' 'c'");
    let constraint = grammar.compile(&byte_vocab(), &within(limits)).unwrap();
    let (mut costly, mut modest) = (constraint.start(), constraint.start());
    modest.commit_bytes(b"ab").unwrap();
    assert_passes((0..10_000).try_for_each(|_| costly.commit_token(b'a'.into())), "step_work");
    assert!(costly.is_accepting() && !costly.is_rejected());
    assert_eq!(allowed(&modest), [u32::from(b'c')]);
    assert!(matches(&constraint, "abca"));
}

/// Each pattern has few states, so nearly all the work is in walking the vocabulary.
#[test]
fn scans_of_the_vocabulary_count_as_work() {
    let tokens = || (0..20_000).map(|id| format!("{id:b}")).chain(["xy23456789".into()]);
    let vocab = || Vocab::new((0..).zip(tokens())).unwrap();
    let patterns = (0..100).map(|index| format!("/([01][01])*x{index}/ s"));
    let source = format!("start s nt s = 'y' | {}", Vec::from_iter(patterns).join(" | "));
    let mask = |step_work| {
        let options = within(Limits { step_work, ..Limits::default() });
        Grammar::from_glrm(&source).compile(&vocab(), &options)?.start().warm_mask()
    };
    assert_passes(mask(100_000), "step_work");
    mask(2_000_000).unwrap();
}

#[test]
fn the_digits_of_a_bound_count_as_work() {
    let compile = |digits| {
        let range = |index| format!(r#"{{"minimum": {index}.1, "maximum": {index}.{digits}}}"#);
        let ranges = Vec::from_iter((0..50).map(range)).join(", ");
        let schema = format!(r#"{{"type": "number", "anyOf": [{ranges}]}}"#);
        let limits = Limits { compile_work: 300_000, ..Limits::default() };
        Grammar::from_json_schema(&schema, Default::default()).check(&limits)
    };
    compile("5".to_owned()).unwrap();
    assert_passes(compile("5".repeat(300)), "compile_work");
}

#[test]
fn the_terms_of_a_wide_state_count_towards_the_cache() {
    let branches = Vec::from_iter((0..500).map(|index| format!("[ab]{{100}}c{index}")));
    let grammar = Grammar::from_regex(&branches.join("|"));
    let constraint = grammar.compile(&byte_vocab(), &within(Limits::default())).unwrap();
    let before = constraint.cache_bytes();
    constraint.start().commit_bytes(&[b'a'; 50]).unwrap();
    assert!(constraint.cache_bytes() - before > 50 * 500 * 100, "each branch has a new term");
}

#[test]
fn a_limit_does_not_turn_a_character_into_a_comment() {
    let source = format!("s ::= 'a' #x62 {}'c'{}", "(".repeat(300), ")".repeat(300));
    let compile = |limits| Grammar::from_ebnf(&source).compile(&byte_vocab(), &within(limits));
    assert_passes(compile(Limits::default()), "nesting");
    assert!(matches(&compile(Limits { nesting: 300, ..Limits::default() }).unwrap(), "abc"));
}

#[test]
fn a_token_far_past_the_vocabulary_counts_towards_the_size() {
    let grammar = Grammar::from_ebnf("s ::= @token(4294967295)");
    let compile = |limits| grammar.compile(&byte_vocab(), &within(limits));
    assert_passes(compile(Limits::default()), "grammar_bytes");
    let limits = Limits { grammar_bytes: usize::MAX, ..Limits::default() };
    assert_eq!(compile(limits).unwrap().extent(), 1 << 32);
}

#[test]
fn starting_a_sequence_drops_tables_that_a_mask_outgrew() {
    let vocab = Vocab::new((0..2000).map(|id| (id, format!("{id:b}")))).unwrap();
    let options = within(Limits { cache_bytes: 20_000, ..Limits::default() });
    let constraint = Grammar::from_regex("[01]*1[01]{9}").compile(&vocab, &options).unwrap();
    constraint.start().warm_mask().unwrap();
    assert!(constraint.cache_bytes() > 100_000);
    constraint.start();
    assert!(constraint.cache_bytes() < 20_000);
}

#[test]
fn a_grammar_and_its_children_have_one_budget() {
    let with_children = |count| {
        let slots = String::from_iter((0..count).map(|index| format!("extern grammar c{index} ")));
        let mut parent = Grammar::from_glrm(&format!("start c0 {slots}"));
        for index in 0..count {
            let child = Grammar::from_regex(&format!("{}{index}", "ab".repeat(2000)));
            parent.bind(&format!("c{index}"), child).unwrap();
        }
        parent
    };
    // The greater nesting reads on another thread.
    for nesting in [256, 1000] {
        let options = within(Limits { compile_work: 200_000, nesting, ..Limits::default() });
        with_children(2).compile(&byte_vocab(), &options).unwrap();
        assert_passes(with_children(20).compile(&byte_vocab(), &options), "compile_work");
    }
}

#[test]
fn the_bytes_of_one_commit_share_a_budget() {
    let mut state = compile(&Grammar::from_ebnf("s ::= s s | 'a'"), &byte_vocab()).start();
    assert_passes(state.commit_bytes(&[b'a'; 100_000]), "step_work");
    assert!(!state.is_accepting() && !state.is_rejected());
    state.commit_bytes(&[b'a'; 100]).unwrap();
}

#[test]
fn an_artifact_keeps_its_limit_on_memory() {
    let options = within(Limits { call_bytes: 1 << 20, ..Limits::default() });
    let grammar = Grammar::from_json_schema("{}", Default::default());
    let saved = grammar.compile(&byte_vocab(), &options).unwrap().save(false);
    let mut state = Constraint::load(&saved, None).unwrap().start();
    assert_passes(state.commit_bytes(&[b'['; 100_000]), "call_bytes");
}

/// Once the tables hold what it needs, the same commit would pass, and a replay would take its bytes.
#[test]
fn a_rollback_does_not_replay_a_commit_that_passed_the_limit() {
    let random = &mut fastrand::Rng::with_seed(0);
    let text: Vec<_> = (0..500).map(|_| if random.bool() { b'a' } else { b'b' }).collect();
    let tokens = (0..=u8::MAX).map(|byte| vec![byte]).chain([text.clone()]);
    let vocab = Vocab::new((0..).zip(tokens)).unwrap();
    let limits = Limits { step_work: 5000, ..Limits::default() };
    let grammar = Grammar::from_regex("[ab]*a[ab]{12}c|xy");
    let constraint = grammar.compile(&vocab, &within(limits)).unwrap();
    let mut state = constraint.start();
    assert_passes(state.commit_token(256), "step_work");
    constraint.start().commit_bytes(&text).unwrap();
    constraint.start().commit_token(256).unwrap();

    state.commit_bytes(b"x").unwrap();
    state.commit_bytes(b"y").unwrap();
    state.rollback(1).unwrap();
    assert_eq!(allowed(&state), [u32::from(b'y')]);
}
