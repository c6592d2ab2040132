//! Character-level rules, which the text formats rewrite into terminals, against the oracle.

use std::collections::BTreeSet;

use glrmask::{ErrorKind, Grammar, LarkOptions, LarkProfile, Lexing, Vocab};

use crate::Rng;
use crate::judge::mask;
use crate::oracle::{Model, Oracle};
use crate::sketch::{Body, CHARS, Pattern, Sketch, Tokens};

/// Only wide classes are rewritten. So a class with `c` is written with one of these as well, which
/// are in no token and behave as `c` does.
const PADDINGS: [&str; 2] = ["A-Z", "Ā-\u{10FFFF}"];
const STEPS: usize = 5;

#[test]
fn character_level_rules_agree_with_the_oracle() {
    let steps: usize = (0..900).map(walk).sum();
    assert!(steps > 3500, "only {steps} steps were judged: too many grammars are trivial");
}

#[test]
#[ignore = "takes minutes; run it after changing the passes"]
fn many_more_character_level_rules_agree_with_the_oracle() {
    // These are so ambiguous that a mask passes `step_work`.
    const TOO_COSTLY: [u64; 2] = [14_199, 20_694];
    (10_000..30_000).filter(|seed| !TOO_COSTLY.contains(seed)).for_each(|seed| _ = walk(seed));
}

/// Returns how many steps were judged.
fn walk(seed: u64) -> usize {
    let random = &mut Rng::with_seed(seed);
    let tokens = Tokens { end: Vec::new(), exact_only: Vec::new(), ..Tokens::random(random, 30) };
    let (rules, longest) = (random.usize(1..4), random.u8(..5) > 0);
    let sketch = Sketch {
        is_auto: longest && seed.is_multiple_of(2),
        ..Maker { random, rules, longest }.sketch()
    };
    let source = write_sketch(&sketch, PADDINGS[random.usize(..2)]);
    let lexing = match (longest, sketch.is_auto) {
        (_, true) => Lexing::Auto,
        (true, _) => Lexing::Longest,
        _ => Lexing::Any,
    };
    let options = LarkOptions { profile: LarkProfile::Llm, lexing, ..Default::default() };
    let vocab = Vocab::new(tokens.spelled.clone()).unwrap();
    let constraint = Grammar::from_lark(&source, options).compile(&vocab, &Default::default());
    let oracle = Oracle::new(&sketch);
    let Some(mut model) = Model::new(&oracle, &tokens) else {
        assert_eq!(
            constraint.err().map(|it| it.kind()),
            Some(ErrorKind::Unsatisfiable),
            "{source}"
        );
        return 0;
    };
    let mut state = constraint.unwrap_or_else(|error| panic!("{error}\n{source}")).start();
    let (mut text, mut reported) = (Vec::new(), BTreeSet::new());
    for step in 1..=STEPS {
        let context = format!("seed {seed}, {lexing:?}, after {}\n{source}", text.escape_ascii());
        let allowed: BTreeSet<_> =
            tokens.ids().filter(|&it| model.after_token(it).is_some()).collect();
        let events: Vec<_> =
            state.marker_events().iter().map(|it| (it.byte_offset, it.id)).collect();
        assert_eq!(mask(&state), allowed, "{context}");
        assert_eq!(state.is_accepting(), model.accepting, "{context}");
        assert!(model.admits(&events, &mut reported), "{events:?}, {context}");
        let Some(id) = random.choice(allowed) else { return step };
        state.commit_token(id).unwrap();
        model = model.after_token(id).unwrap();
        text.extend_from_slice(vocab.bytes_of(id).unwrap());
    }
    STEPS
}

struct Maker<'a> {
    random: &'a mut Rng,
    rules: usize,
    longest: bool,
}

impl Maker<'_> {
    fn sketch(&mut self) -> Sketch {
        let ignored =
            (0..self.random.usize(..5).saturating_sub(1)).map(|_| self.ignored()).collect();
        Sketch {
            is_wide: false,
            is_auto: false,
            rules: (0..self.rules).map(|_| self.rule()).collect(),
            ignored,
            children: Vec::new(),
        }
    }

    /// Most have a loop, or recursion that can become one.
    fn rule(&mut self) -> Body {
        let mut alternatives: Vec<_> = (0..self.random.usize(1..3)).map(|_| self.body(2)).collect();
        let (step, call) = (self.body(0), Body::Rule(self.random.usize(..self.rules)));
        match self.random.u8(..5) {
            0 => alternatives.push(Body::Sequence(vec![step, call])),
            1 => alternatives.push(Body::Sequence(vec![call, step])),
            2 => {}
            _ => {
                alternatives.push(step);
                return Body::Repeat(Body::Choice(alternatives).into(), self.random.u64(..2), None);
            }
        }
        Body::Choice(alternatives)
    }

    fn body(&mut self, depth: u32) -> Body {
        match self.random.u8(if depth == 0 { 0..12 } else { 4..22 }) {
            ..5 => self.terminal(Self::wide_class),
            5 | 6 => Body::Rule(self.random.usize(..self.rules)),
            7 | 8 => Body::Literal(self.word()),
            9 => Body::Marker(self.random.u32(..2)),
            10 => self.terminal(|this| Pattern::Or([this.wide_class(), this.words()].into())),
            11 => self.terminal(|this| Pattern::Repeat(this.class().into(), 1, None)),
            12..16 => Body::Sequence(self.bodies(depth)),
            16 | 17 => Body::Choice(self.bodies(depth)),
            18 => {
                let round = self.body(depth - 1);
                Body::Sequence(vec![round.clone(), Body::Repeat(round.into(), 0, None)])
            }
            _ => {
                let counts = [(0, Some(1)), (0, None), (1, None), (0, Some(2)), (2, Some(3))];
                let (min, max) = self.random.choice(counts).unwrap();
                Body::Repeat(self.body(depth - 1).into(), min, max)
            }
        }
    }

    fn bodies(&mut self, depth: u32) -> Vec<Body> {
        (0..self.random.usize(2..4)).map(|_| self.body(depth - 1)).collect()
    }

    /// Like a space, white space, a comment to the end of the line, line breaks, or a closed comment.
    fn ignored(&mut self) -> Body {
        let repeated = |round: Pattern, min| Pattern::Repeat(round.into(), min, None);
        let then = |first, rest| Pattern::Then([first, rest].into());
        self.terminal(|this| {
            let spaces = repeated(this.class(), 1);
            let comment = then(this.words(), repeated(this.class(), 0));
            match this.random.u8(..8) {
                0 => this.words(),
                1..4 => spaces,
                4 => comment,
                5 => Pattern::Or([spaces, comment].into()),
                6 => repeated(this.words(), 1),
                _ => then(comment, this.words()),
            }
        })
    }

    fn terminal(&mut self, pattern: impl FnOnce(&mut Self) -> Pattern) -> Body {
        Body::Terminal { pattern: pattern(self), longest: self.longest }
    }

    fn class(&mut self) -> Pattern {
        Pattern::Class((0..self.random.usize(1..3)).map(|_| self.character()).collect())
    }

    fn wide_class(&mut self) -> Pattern {
        Pattern::Class(CHARS.into_iter().filter(|&it| it == 'c' || self.random.bool()).collect())
    }

    fn words(&mut self) -> Pattern {
        Pattern::Words((0..self.random.usize(1..3)).map(|_| self.word()).collect())
    }

    fn word(&mut self) -> String {
        (0..self.random.usize(1..3)).map(|_| self.character()).collect()
    }

    fn character(&mut self) -> char {
        CHARS[self.random.usize(..CHARS.len())]
    }
}

fn write_sketch(sketch: &Sketch, padding: &str) -> String {
    let rule = |(index, body)| format!("r{index}: {}\n", write_body(body, padding));
    let ignored = sketch.ignored.iter().map(|it| format!("%ignore {}\n", write_body(it, padding)));
    let lines: String = sketch.rules.iter().enumerate().map(rule).chain(ignored).collect();
    format!("start: r0\n{lines}")
}

fn write_body(body: &Body, padding: &str) -> String {
    let each =
        |bodies: &[Body]| bodies.iter().map(|it| write_body(it, padding)).collect::<Vec<_>>();
    match body {
        Body::Literal(text) => format!("\"{text}\""),
        Body::Terminal { pattern, .. } => format!("/{}/", write_pattern(pattern, padding)),
        Body::Rule(index) => format!("r{index}"),
        Body::Marker(id) => format!("@mark({id})"),
        Body::Sequence(parts) => format!("({})", each(parts).join(" ")),
        Body::Choice(alternatives) => format!("({})", each(alternatives).join(" | ")),
        Body::Repeat(body, min, max) => {
            format!("({}){}", write_body(body, padding), count(*min, *max))
        }
        Body::Child(_) | Body::Tokens(_) => unreachable!("none is made"),
    }
}

fn write_pattern(pattern: &Pattern, padding: &str) -> String {
    let write = |part| write_pattern(part, padding);
    match pattern {
        Pattern::Class(chars) => {
            format!(
                "[{}{}]",
                String::from_iter(chars),
                if chars.contains(&'c') { padding } else { "" }
            )
        }
        Pattern::Words(words) => format!("({})", words.join("|")),
        Pattern::Then(pair) => format!("{}{}", write(&pair[0]), write(&pair[1])),
        Pattern::Or(pair) => format!("({}|{})", write(&pair[0]), write(&pair[1])),
        Pattern::Repeat(round, min, max) => format!("({}){}", write(round), count(*min, *max)),
        _ => unreachable!("none is made"),
    }
}

fn count(min: u64, max: Option<u64>) -> String {
    format!("{{{min},{}}}", max.map_or_else(String::new, |max| max.to_string()))
}
