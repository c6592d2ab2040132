//! Fusing rules into terminals, and recursion into loops, keeps the language and the masks.

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::{CompileOptions, Grammar, Limits, Optimization, Vocab};

use crate::{allowed_after, compile, lark, matches, texts, unless_empty};

const ALPHABET: &str = "abé";
const LONGEST: usize = 5;
const RULES: usize = 3;

type Words = BTreeSet<String>;

enum Expr {
    /// How it is written, and its words.
    Leaf(&'static str, &'static [&'static str]),
    Rule(usize),
    Sequence(Box<[Expr; 2]>),
    Choice(Box<[Expr; 2]>),
    Repeat(Box<Expr>, usize, Option<usize>),
}

const CHARACTERS: [(&str, &[&str]); 7] = [
    ("\"a\"", &["a"]),
    ("\"b\"", &["b"]),
    ("\"aé\"", &["aé"]),
    ("\"\"", &[""]),
    ("[ab]", &["a", "b"]),
    ("[bé]", &["b", "é"]),
    ("[^a]", &["b", "é"]),
];

impl Expr {
    fn random(random: &mut Rng, leaves: &[(&'static str, &'static [&str])], depth: usize) -> Self {
        let kind = random.u8(..if depth == 0 { 3 } else { 12 });
        let mut inner = || Self::random(random, leaves, depth - 1);
        match kind {
            0 => Self::Rule(random.usize(..RULES)),
            1..3 => random.choice(leaves).map(|&(text, words)| Self::Leaf(text, words)).unwrap(),
            3..7 => Self::Sequence([inner(), inner()].into()),
            7..10 => Self::Choice([inner(), inner()].into()),
            _ => {
                let (body, counts) = (inner(), [(0, Some(1)), (0, None), (1, None), (2, Some(3))]);
                let (min, max) = random.choice(counts).unwrap();
                Self::Repeat(body.into(), min, max)
            }
        }
    }

    fn write(&self) -> String {
        match self {
            Self::Leaf(text, _) => (*text).into(),
            Self::Rule(index) => format!("r{index}"),
            Self::Sequence(parts) => format!("({} {})", parts[0].write(), parts[1].write()),
            Self::Choice(parts) => format!("({} | {})", parts[0].write(), parts[1].write()),
            Self::Repeat(body, min, max) => {
                let max = max.map_or_else(String::new, |max| max.to_string());
                format!("({}{{{min},{max}}})", body.write())
            }
        }
    }

    /// Its words up to the longest that is tried, given those of the rules.
    fn words(&self, rules: &[Words]) -> Words {
        let join = |heads: &Words, tails: &Words| -> Words {
            let pairs = heads.iter().flat_map(|head| tails.iter().map(move |tail| (head, tail)));
            let short = pairs.filter(|(a, b)| a.chars().count() + b.chars().count() <= LONGEST);
            short.map(|(head, tail)| format!("{head}{tail}")).collect()
        };
        match self {
            Self::Leaf(_, words) => words.iter().map(|&word| word.into()).collect(),
            Self::Rule(index) => rules[*index].clone(),
            Self::Sequence(parts) => join(&parts[0].words(rules), &parts[1].words(rules)),
            Self::Choice(parts) => &parts[0].words(rules) | &parts[1].words(rules),
            Self::Repeat(body, min, max) => {
                let (body, none) = (body.words(rules), Words::from([String::new()]));
                let powers = std::iter::successors(Some(none), |power| Some(join(power, &body)));
                powers.take(max.unwrap_or(LONGEST) + 1).skip(*min).flatten().collect()
            }
        }
    }
}

fn random_rules(seed: u64, leaves: &[(&'static str, &'static [&str])]) -> Vec<Expr> {
    let mut random = Rng::with_seed(seed);
    (0..RULES).map(|_| Expr::random(&mut random, leaves, 3)).collect()
}

fn write(rules: &[Expr], keyword: &str) -> String {
    let line = |(index, body): (usize, &Expr)| format!("{keyword}r{index} ::= {}\n", body.write());
    rules.iter().enumerate().map(line).collect()
}

#[test]
fn a_character_level_grammar_matches_the_words_that_it_derives() {
    let texts = texts(ALPHABET, LONGEST);
    for seed in 0..400 {
        let (rules, mut derived) = (random_rules(seed, &CHARACTERS), vec![Words::new(); RULES]);
        loop {
            let next: Vec<_> = rules.iter().map(|body| body.words(&derived)).collect();
            if std::mem::replace(&mut derived, next) == derived {
                break;
            }
        }
        let source = format!("root ::= r0\n{}", write(&rules, ""));
        for grammar in [Grammar::from_gbnf(&source), Grammar::from_ebnf(&source)] {
            let constraint = unless_empty(compile(&grammar));
            for text in &texts {
                assert_eq!(
                    constraint.iter().any(|it| matches(it, text)),
                    derived[0].contains(text),
                    "{text}\n{source}"
                );
            }
        }
    }
}

#[test]
fn masks_and_markers_are_those_of_the_unfused_grammar() {
    let others: [(&str, &[&str]); 4] =
        [("/a+/", &[]), ("/a|abé/", &[]), ("/[ab]é/", &[]), ("@mark(1)", &[])];
    let narrow = CHARACTERS.into_iter().filter(|(text, _)| !text.starts_with("[^"));
    let leaves: Vec<_> = narrow.chain(others).collect();
    let vocab = Vocab::new((0..).zip(texts(ALPHABET, 3).into_iter().skip(1))).unwrap();
    for seed in 0..1500 {
        let source = format!("start r0\n{}", write(&random_rules(seed, &leaves), "nt "));
        // Without a wide class an ignored terminal stops all fusion, and this one matches nothing.
        let [fused, plain] =
            [source.clone(), format!("{source} t W = /a/ & /b/ ignore W")].map(|source| {
                unless_empty(Grammar::from_glrm(&source).compile(&vocab, &Default::default()))
            });
        assert_eq!(fused.is_some(), plain.is_some(), "{source}");
        let Some((fused, plain)) = fused.zip(plain) else { continue };
        let (mut random, mut tokens) = (Rng::with_seed(seed), Vec::new());
        let mut states = [fused.start(), plain.start()];
        while tokens.len() < 6 {
            let allowed = allowed_after(&fused, &tokens);
            assert_eq!(allowed, allowed_after(&plain, &tokens), "{tokens:?}\n{source}");
            assert_eq!(states[0].is_accepting(), states[1].is_accepting(), "{tokens:?}\n{source}");
            assert_eq!(
                states[0].marker_events(),
                states[1].marker_events(),
                "{tokens:?}\n{source}"
            );
            let Some(token) = random.choice(allowed) else { break };
            states.iter_mut().for_each(|state| state.commit_token(token).unwrap());
            tokens.push(token);
        }
    }
}

#[test]
fn the_parser_does_not_read_the_characters_of_tokens() {
    // A real vocabulary has every byte, and few other tokens that hold a sign.
    let words = texts("abcdefg é", 4).into_iter().filter(|it| it.len() > 1).chain(["a)".into()]);
    let words = words.map(String::into_bytes).chain((0..=u8::MAX).map(|byte| vec![byte]));
    let vocab = Vocab::new((0..).zip(words)).unwrap();
    let limits = Limits { step_work: 8000, ..Limits::default() };
    let options =
        CompileOptions { limits, optimization: Optimization::FastBuild, ..Default::default() };
    let rules = [
        r#"s: (/[^()]/ | "(" s ")")*"#,
        r#"s: (CHAR | "(" s ")")+ \n CHAR: /[^()<]|<./"#,
        r#"s: item item* \n item: /[^()]/ | "(" s ")""#,
        r#"s: item s | item \n item: /[^()]/ | "(" s ")""#,
        r#"s: | /[^()]/ s | "(" s ")" s"#,
        r#"s: s s | /[^()]/ | "(" s ")""#,
        r#"s: /[^()]/ more \n more: s |"#,
        r#"s: char* "<" \n char: /[^<(]/ | "(" /./"#,
    ];
    let ignored = ["", r"%ignore /\s+/", r"%ignore /\s+|#.*/", r"%ignore /(\r?\n)+/"];
    for (rules, ignored) in rules.iter().flat_map(|it| ignored.map(|ignored| (it, ignored))) {
        let source = format!("start: s\n{}\n{ignored}", rules.replace(r" \n ", "\n"));
        let constraint = lark(&source).compile(&vocab, &options).unwrap();
        let (mut state, mut mask) = (constraint.start(), vec![0; constraint.mask_len()]);
        for text in ["a", "b ", "(", "é"] {
            state.fill_mask(&mut mask).unwrap_or_else(|error| panic!("{error}\n{source}"));
            if state.commit_bytes(text.as_bytes()).is_err() {
                break;
            }
        }
    }
}

#[test]
fn a_chain_of_names_beside_ignored_text_is_followed_once() {
    let chain: String = (0..3000).map(|index| format!("r{index}: r{}\n", index + 1)).collect();
    let source = format!("start: r0\n{chain}r3000: /[^a]/*\n%ignore \" \"");
    let limits = Limits { compile_work: 500_000, ..Limits::default() };
    let options = CompileOptions { limits, ..Default::default() };
    let constraint = lark(&source).compile(&crate::BYTES, &options).unwrap();
    assert!(matches(&constraint, "b c") && !matches(&constraint, "ba"));
}
