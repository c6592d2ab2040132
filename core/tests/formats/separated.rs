//! Separated items and automata against their definitions, on random instances.

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::Grammar;

use crate::{compile, matches, texts, unless_empty};

const ITEMS: [(&str, &[&str]); 6] = [
    ("\"a\"", &["a"]),
    ("eps", &[""]),
    ("maybe", &["", "b"]),
    ("(\"a\"? maybe)", &["", "a", "b", "ab"]),
    ("(maybe{2})", &["", "b", "bb"]),
    ("(\",\" ~ (\"a\"? maybe))", &["", "a", "b", "a,b"]),
];
const COUNTS: [(&str, usize, usize); 6] =
    [("", 1, 1), ("?", 0, 1), ("*", 0, 3), ("+", 1, 3), ("{2}", 2, 2), ("{2,}", 2, 4)];

#[test]
fn a_list_is_its_nonempty_items_with_separators_between() {
    let (mut random, texts) = (Rng::with_seed(5), texts("ab,", 5));
    for _ in 0..300 {
        let (mut written, mut lists) = (String::new(), BTreeSet::from([String::new()]));
        for _ in 0..random.usize(1..4) {
            let (item, words) = random.choice(ITEMS).unwrap();
            let (suffix, min, max) = random.choice(COUNTS).unwrap();
            written += &format!("{item}{suffix} ");
            let one_more = |lists: &BTreeSet<String>| {
                let pairs =
                    lists.iter().flat_map(|list| words.iter().map(move |word| (list, word)));
                let joined = pairs.map(|(list, word)| match list.is_empty() || word.is_empty() {
                    true => format!("{list}{word}"),
                    false => format!("{list},{word}"),
                });
                Some(joined.filter(|list| list.len() <= 5).collect())
            };
            let by_count = std::iter::successors(Some(lists), one_more);
            lists = by_count.take(max + 1).skip(min).flatten().collect();
        }
        let operator = random.choice(["~", "~+"]).unwrap();
        lists.retain(|list| operator == "~" || !list.is_empty());
        let source = format!("start s nt maybe = \"b\" | eps nt s = \",\" {operator} ({written})");
        let constraint = unless_empty(compile(&Grammar::from_glrm(&source)));
        for text in &texts {
            let is_matched = constraint.iter().any(|it| matches(it, text));
            assert_eq!(is_matched, lists.contains(text), "{text:?} in {source}");
        }
    }
}

#[test]
fn an_automaton_matches_the_labels_of_its_paths() {
    let (mut random, texts) = (Rng::with_seed(6), texts("ab", 6));
    for _ in 0..300 {
        let mut edge =
            |_| (random.u8(..5), random.choice(["a", "b", "ab"]).unwrap(), random.u8(..5));
        let edges: Vec<_> = (0..10).map(&mut edge).collect();
        let is_path = |text: &str| {
            let mut reached = vec![BTreeSet::from([0])];
            for end in 1..=text.len() {
                let taken = edges.iter().filter(|(from, label, _)| {
                    text[..end].ends_with(label) && reached[end - label.len()].contains(from)
                });
                reached.push(taken.map(|edge| edge.2).collect());
            }
            reached[text.len()].iter().any(|state| [1, 2].contains(state))
        };
        let written: String =
            edges.iter().map(|(a, l, b)| format!("edge {a} -> {b}: '{l}' ")).collect();
        for keyword in ["nt", "t"] {
            let source = format!("start s {keyword} s = fa {{ start 0 accept 1, 2 {written} }}");
            let constraint = unless_empty(compile(&Grammar::from_glrm(&source)));
            for text in &texts {
                let is_matched = constraint.iter().any(|it| matches(it, text));
                assert_eq!(is_matched, is_path(text), "{text:?} in {source}");
            }
        }
    }
}

#[test]
fn a_repeat_inside_an_item_reports_the_markers_of_its_later_rounds() {
    for class in ["[ab]", "[a-z]"] {
        let source = format!(r#"start s nt s = "," ~ ((({class} | @mark(1))+) "!")"#);
        let mut state = compile(&Grammar::from_glrm(&source)).unwrap().start();
        state.commit_bytes(b"ab").unwrap();
        let offsets: Vec<_> = state.marker_events().iter().map(|it| it.byte_offset).collect();
        assert_eq!(offsets, [1, 2], "{source}");
    }
}
