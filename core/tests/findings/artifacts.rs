use glrmask::ErrorKind::{InvalidArtifact, Limit};
use glrmask::{CompileOptions, Constraint, Grammar, Limits, Optimization, PreparedGrammar, Vocab};

use crate::crafted::{Crafted, Tables, Term, symbol};
use crate::fuzz::on_small_stack;
use crate::fuzz::walk::allowed;
use crate::kind;

const WHOLE_VOCAB: (usize, u32, [u64; 4]) = (0, 0, [u64::MAX; 4]);

fn vocab() -> Vocab {
    Vocab::new((0..).zip(["a", "b", "aa", "ab"])).unwrap()
}

fn first_mask(constraint: &Constraint) -> Vec<u32> {
    allowed(&constraint.start()).unwrap()
}

fn with_tables(tables: Tables) -> Crafted {
    Crafted { tables: Some(tables), ..Crafted::of(vec![symbol('a')]) }
}

#[test]
fn a_sound_crafted_artifact_opens() {
    assert_eq!(first_mask(&with_tables(Tables::default()).load(&vocab()).unwrap()), [0]);
}

/// One stored byte of a list is eight in memory.
#[test]
fn inner_lists_and_tables_are_held_to_the_limit_on_memory() {
    let limits = Some(Limits { call_bytes: 1 << 20, ..Limits::default() });
    let load =
        |it: Crafted| Constraint::load_within(&it.bytes(false, &vocab()), Some(&vocab()), limits);
    let union = Crafted::of(vec![symbol('a'), Term::Union(vec![0; 200_000])]);
    assert!(load(union).unwrap_err().message().contains("raise call_bytes"));

    // Tables only save time. These would be called damaged, if they were read.
    let tables = Tables { tries: vec![vec![(0, 9); 200_000]], ..Default::default() };
    assert_eq!(first_mask(&load(with_tables(tables)).unwrap()), [0]);
}

#[test]
fn a_wide_term_cannot_be_copied_without_bound() {
    const WIDTH: usize = 3000;
    type Make = fn(Vec<usize>) -> Term;
    let cases: [(Make, Term); 4] = [
        (Term::Union, Term::Union(vec![WIDTH; WIDTH])),
        (Term::Union, Term::Union(vec![WIDTH, 0])),
        (Term::Intersection, Term::Intersection(vec![WIDTH, 0])),
        (Term::Union, Term::Difference(WIDTH + 1, 1)),
    ];
    for (wide, copy) in cases {
        let mut terms: Vec<_> = (0..WIDTH as u32).map(symbol).collect();
        terms.extend([wide((2..WIDTH).collect()), Term::Difference(0, WIDTH)]);
        let copies = if matches!(&copy, Term::Union(it) if it.len() > 2) { 1 } else { WIDTH };
        terms.extend(std::iter::repeat_n(copy, copies).chain([symbol('a')]));
        assert_eq!(kind(Crafted::of(terms).load(&vocab())), Some(Limit));
    }
}

#[test]
fn patterns_do_not_each_get_a_budget_of_their_own() {
    // Only a search through 30,000 states finds that `(a{173})+` and `(a{179})+` meet.
    let terms = vec![
        symbol('a'),
        Term::Repeat(0, 173, 173),
        Term::Repeat(0, 179, 179),
        Term::Repeat(1, 1, u64::MAX),
        Term::Repeat(2, 1, u64::MAX),
        Term::Intersection(vec![3, 4]),
    ];
    let crafted = Crafted { patterns: vec![5; 200_000], ..Crafted::of(terms) };
    // With a byte missing, each mask would also have to plan a way to finish.
    let bytes = Vocab::new((0..=u8::MAX).map(|byte| (byte.into(), [byte]))).unwrap();
    assert_eq!(first_mask(&crafted.load(&bytes).unwrap()), [u32::from(b'a')]);
}

#[test]
fn what_no_release_writes_is_called_damaged() {
    let twice_finished = Tables {
        frames: vec![(0, vec![0])],
        suffixes: vec![(vec![WHOLE_VOCAB], vec![], vec![])],
        steps: vec![(0, Ok(0), vec![], vec![], vec![(0, 0), (0, 0)])],
        ..Default::default()
    };
    let leftover_after = |term| Tables {
        terms: vec![symbol('z')],
        suffixes: vec![(vec![], vec![(WHOLE_VOCAB, vec![(term, true)])], vec![])],
        ..Default::default()
    };
    let no_suffix = Tables { tries: vec![vec![(0, 300)]], ..Default::default() };
    let listing = |it| Tables { suffixes: vec![(vec![], vec![], vec![it])], ..Default::default() };
    for (what, crafted) in [
        ("a terminal over scalars", Crafted::of(vec![symbol('水')])),
        (
            "an end token twice",
            Crafted { end_tokens: vec![9, 9], ..Crafted::of(vec![symbol('a')]) },
        ),
        ("a goal that is finished twice", with_tables(twice_finished)),
        ("a leftover that no token leaves", with_tables(leftover_after(0))),
        ("a leftover after a missing term", with_tables(leftover_after(1))),
        ("a suffix that its token lacks", with_tables(no_suffix)),
        ("the same in a list", with_tables(listing((0, 2)))),
        ("an empty suffix", with_tables(listing((0, 0)))),
    ] {
        assert_eq!(kind(crafted.load(&vocab())), Some(InvalidArtifact), "{what}");
    }
    let slot_with_an_edge = Crafted { slot: Some("s"), ..Crafted::of(vec![symbol('a')]) };
    let bytes = slot_with_an_edge.bytes(true, &vocab());
    assert_eq!(kind(PreparedGrammar::load(&bytes, Some(&vocab()))), Some(InvalidArtifact));
}

#[test]
fn the_deepest_terms_fit_a_small_stack() {
    type Wrap = fn(usize) -> Term;
    let wraps: [[Wrap; 2]; 4] = [
        [|inner| Term::Repeat(inner, 1, 2), |inner| Term::Concat(inner, 1)],
        [|inner| Term::Union(vec![inner, 1]), |inner| Term::Intersection(vec![inner, 2])],
        [Term::Shortest, |inner| Term::Difference(2, inner)],
        [|inner| Term::Union(vec![inner, 1]), |inner| Term::Concat(inner, 2)],
    ];
    for wraps in wraps {
        let nested = |depth: usize| {
            let leaves = [symbol('a'), symbol('b'), Term::Repeat(0, 1, 9), Term::Concat(0, 0)];
            leaves.into_iter().chain((3..depth).map(|it| wraps[it % 2](it))).collect::<Vec<_>>()
        };
        let as_scan = |depth| {
            with_tables(Tables {
                terms: nested(depth),
                suffixes: vec![(vec![WHOLE_VOCAB], vec![], vec![])],
                sets: vec![Default::default()],
                scans: vec![(depth, 2, 0, 0, None)],
                ..Default::default()
            })
        };
        on_small_stack(|| {
            for crafted in [Crafted::of(nested(600)), as_scan(1200)] {
                let result = crafted.load(&vocab()).and_then(|it| it.start().warm_mask());
                assert!(matches!(kind(result), None | Some(Limit)));
            }
            for crafted in [Crafted::of(nested(700)), as_scan(100_000)] {
                assert_eq!(kind(crafted.load(&vocab())), Some(InvalidArtifact));
            }
        });
    }
}

#[test]
fn false_tables_reach_no_other_constraint() {
    let (vocab, terms) = (vocab(), vec![symbol('a'), Term::Repeat(0, 1, u64::MAX)]);
    let only_b = Tables {
        terms: terms.clone(),
        suffixes: vec![(vec![WHOLE_VOCAB], vec![], vec![])],
        sets: vec![(vec![], vec![1])],
        scans: vec![(1, 0, 0, 0, None)],
        ..Default::default()
    };
    let lying = Crafted { tables: Some(only_b), ..Crafted::of(terms) }.load(&vocab).unwrap();
    assert_eq!(first_mask(&lying), [1]);
    assert_eq!(first_mask(&lying.to_grammar().compile(&vocab, &<_>::default()).unwrap()), [0, 2]);
}

#[test]
fn tables_that_outgrew_the_compile_budget_still_open() {
    let limits = Limits { compile_work: 2000, ..Limits::default() };
    let options =
        CompileOptions { optimization: Optimization::FastRuntime, limits, ..Default::default() };
    let grammar = Grammar::from_ebnf("s ::= t{5000}\nt ::= \"a\" | \"b\" t \"b\"");
    let constraint = grammar.compile(&vocab(), &options).unwrap();
    constraint.start().commit_bytes(&[b'a'; 5000]).unwrap();
    assert_eq!(first_mask(&Constraint::load(&constraint.save(false), None).unwrap()), [0, 1, 2, 3]);
}
