use glrmask::{ErrorKind, Grammar, Limits, Vocab};

use crate::fuzz::walk::allowed;
use crate::kind;

fn vocab() -> Vocab {
    let pairs = "abxy".chars().flat_map(|a| "abxy".chars().map(move |b| format!("{a}{b}")));
    Vocab::new((0..).zip("abxy".chars().map(String::from).chain(pairs))).unwrap()
}

/// `name`0 is `first`, and each of `name`1 to `name`60 is `next` with the one before for `$`.
fn doubling(name: &str, first: &str, next: &str) -> String {
    let level =
        |it| format!("t {name}{it} = {}\n", next.replace('$', &format!("{name}{}", it - 1)));
    format!("t {name}0 = {first}\n{}", (1..=60).map(level).collect::<String>())
}

fn first_mask(glrm: &str) -> Option<Vec<u32>> {
    allowed(&Grammar::from_glrm(glrm).compile(&vocab(), &Default::default()).unwrap().start())
}

#[test]
fn a_shared_term_that_is_taken_away_is_not_walked_as_a_tree() {
    let removed = doubling("A", "/b+/", r#""x" $ | "y" $"#);
    let mask = first_mask(&format!("start s nt s = T t T = /a+/ - A60\n{removed}"));
    assert_eq!(mask.unwrap(), [0, 4]);
}

#[test]
fn shared_terms_are_not_compared_as_trees() {
    let twice = r#"$ "b" $"#;
    let (wide, narrow) = (doubling("A", "/a{1,5}/", twice), doubling("B", "/a{1,4}/", twice));
    let source = format!("start s nt s = T t T = \"x\" A60 | \"x\" B60\n{wide}{narrow}");
    assert!(first_mask(&source).is_none_or(|mask| mask == [2, 12]));
}

#[test]
fn copies_of_a_wide_terminal_count_as_work() {
    let limits = Limits { compile_work: 500_000, ..Limits::default() };
    let joined = |count, sign, part: &dyn Fn(usize) -> String| {
        (0..count).map(part).collect::<Vec<_>>().join(sign)
    };
    for (sign, copy) in [("|", "/a+/ - W - /#/"), ("&", "W & /(a|#)+/"), ("-", "W - /#/")] {
        let check = |copies| {
            let wide = joined(1000, sign, &|it| format!("/a+|{it}b/"));
            let uses =
                joined(copies, "|", &|it| format!("({})", copy.replace('#', &it.to_string())));
            let source = format!("start s nt s = T t T = \"a\" | {uses} t W = {wide}");
            kind(Grammar::from_glrm(&source).check(&limits))
        };
        assert_eq!((check(10), check(1000)), (None, Some(ErrorKind::Limit)), "{sign}");
    }
}
