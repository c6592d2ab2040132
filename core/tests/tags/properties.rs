//! Random structural tags against the [`Judge`].
//!
//! With two letters and a sign, triggers overlap each other and the names of special tokens all the time. Text
//! tokens are all the words of up to three of them, so they split triggers and run past them.

use fastrand::Rng;
use glrmask::{Grammar, StructuralTagOptions, Vocab, VocabOptions};
use serde_json::{Value, json};

use super::judge::{Judge, Unit};
use super::mask;

const FORMATS: u64 = 600;
/// Further ones, which are mostly bounded texts in rows and loops.
const BOUNDED_FORMATS: u64 = 200;
const STEPS: usize = 7;
const SPECIALS: [&str; 5] = ["a", "ab", "ba", "bb", "<ab"];

struct Generator {
    random: Rng,
    /// The strings that the format matches, which name its special tokens.
    texts: Vec<String>,
}

impl Generator {
    fn word(&mut self, shortest: usize, longest: usize) -> String {
        let length = self.random.usize(shortest..=longest);
        (0..length).map(|_| self.random.choice(['a', 'a', 'b', 'b', '<']).unwrap()).collect()
    }

    fn text(&mut self, start: &str) -> String {
        let text = format!("{start}{}", self.word(0, 3));
        self.texts.push(text.clone());
        text
    }

    fn some<T>(&mut self, fewest: usize, most: usize, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.random.usize(fewest..=most)).map(|_| make(self)).collect()
    }

    fn tag(&mut self, trigger: &str, depth: u32) -> Value {
        let ends = self.some(1, 2, |this| this.text(""));
        json!({"type": "tag", "begin": self.text(trigger), "content": self.format(depth), "end": ends})
    }

    fn bounded_texts(&mut self, depth: u32) -> Value {
        let inner = |this: &mut Self| this.bounded_texts(depth - 1);
        match if depth == 0 { self.random.u8(..5) } else { self.random.u8(4..12) } {
            0 => self.format(0),
            1..5 => {
                let (excludes, most) = (self.some(0, 1, |it| it.word(1, 3)), self.random.u8(1..4));
                json!({"type": "any_text", "excludes": excludes, "max_chars": most})
            }
            5..8 => json!({"type": "sequence", "elements": self.some(2, 3, inner)}),
            8 => json!({"type": "or", "elements": self.some(2, 2, inner)}),
            9 => json!({"type": "star", "content": inner(self)}),
            10 => {
                json!({"type": "repeat", "content": inner(self), "min": self.random.u8(..3), "max": 2})
            }
            _ => {
                json!({"type": "tag", "begin": "", "content": inner(self), "end": [self.text("<")]})
            }
        }
    }

    fn format(&mut self, depth: u32) -> Value {
        let inner = depth.saturating_sub(1);
        let excludes = self.some(0, 2, |this| this.word(2, 4));
        let [at_least_one, stop_after_first] = [0; 2].map(|_| self.random.u8(..4) == 0);
        match if depth == 0 { self.random.u8(..3) } else { self.random.u8(2..14) } {
            0 => json!({"type": "const_string", "value": self.text("")}),
            1 => json!({"type": "regex", "pattern": self.word(1, 1)}),
            2 => {
                let max_chars = (self.random.u8(..4) == 0).then(|| self.random.u8(..6));
                json!({"type": "any_text", "excludes": excludes, "max_chars": max_chars})
            }
            3 => json!({"type": "sequence", "elements": self.some(0, 3, |it| it.format(inner))}),
            4 => json!({"type": "or", "elements": self.some(1, 3, |it| it.format(inner))}),
            5 => json!({"type": "star", "content": self.format(inner)}),
            6 => {
                let (min, max) = (self.random.u8(..=2), self.random.u8(2..=3));
                json!({"type": "repeat", "content": self.format(inner), "min": min, "max": max})
            }
            7 => self.tag("", inner),
            8 => json!({
                "type": "tags_with_separator", "tags": self.some(1, 2, |it| it.tag("", inner)),
                "separator": self.text(""),
                "at_least_one": at_least_one, "stop_after_first": stop_after_first,
            }),
            _ => {
                let mut triggers = self.some(1, 3, |this| this.word(1, 4));
                triggers.sort();
                triggers.dedup_by(|longer, shorter| longer.starts_with(&*shorter));
                let tags = self.some(1, 3, |this| {
                    let trigger = this.random.choice(&triggers).unwrap();
                    this.tag(trigger, inner)
                });
                json!({
                    "type": "triggered_tags", "triggers": triggers, "tags": tags, "excludes": excludes,
                    "at_least_one": at_least_one, "stop_after_first": stop_after_first,
                })
            }
        }
    }
}

/// The vocabulary, and what each of its tokens comes to.
fn vocab() -> (Vocab, Vec<Vec<Unit>>) {
    let longer = |words: &Vec<String>| {
        Some(words.iter().flat_map(|word| ["a", "b", "<"].map(|it| word.clone() + it)).collect())
    };
    let words = std::iter::successors(Some(vec![String::new()]), longer);
    let words: Vec<_> = words.skip(1).take(3).flatten().collect();
    let special_tokens = SPECIALS.map(String::from).into_iter().zip(words.len() as u32..).collect();
    let options = VocabOptions { special_tokens, ..Default::default() };
    let units = words.iter().map(|word| word.chars().map(Unit::Char).collect());
    let units = units.chain(SPECIALS.map(|name| vec![Unit::Special(name)])).collect();
    (Vocab::with_options((0..).zip(&words), &options).unwrap(), units)
}

#[test]
fn masks_commits_and_acceptance_agree_with_the_judge() {
    let (vocab, tokens) = vocab();
    let mut verdicts = [0; 2];
    for seed in 0..FORMATS + BOUNDED_FORMATS {
        let mut generator = Generator { random: Rng::with_seed(seed), texts: Vec::new() };
        let format = match seed {
            ..FORMATS => generator.format(1 + u32::from(seed % 3 == 0)),
            _ => generator.bounded_texts(2),
        };
        let Generator { mut random, texts } = generator;
        let allow_special_tokens = random.bool();
        let is_free =
            |name: &&str| allow_special_tokens || texts.iter().any(|it| it.contains(name));
        let free_specials: Vec<_> = SPECIALS.into_iter().filter(is_free).collect();
        let judge =
            |input: &[Unit]| Judge { input, free_specials: &free_specials }.verdict(&format);

        let options = StructuralTagOptions { allow_special_tokens, ..Default::default() };
        let grammar = Grammar::from_structural_tag(&json!({"format": format}).to_string(), options);
        let mut state = grammar.compile(&vocab, &Default::default()).unwrap().start();
        let mut input = Vec::new();
        for _ in 0..STEPS {
            let mut allowed = Vec::new();
            for ((id, units), in_mask) in (0..).zip(&tokens).zip(mask(&state)) {
                let (longer, mut next) = ([&input[..], units].concat(), state.clone());
                let is_taken = next.commit_token(id).is_ok();
                let (is_live, is_whole) = judge(&longer);
                assert_eq!(
                    (in_mask, is_taken, next.is_accepting()),
                    (is_live, is_live, is_whole),
                    "seed {seed}: {format} on {longer:?}"
                );
                verdicts[usize::from(is_live)] += 1;
                allowed.extend(is_live.then_some((longer, next)));
            }
            // Special tokens come last, and are too few to be met often by chance.
            let first = if random.bool() { allowed.len().saturating_sub(4) } else { 0 };
            let Some(next) = random.choice(allowed.drain(first..)) else { break };
            (input, state) = next;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 30_000), "{verdicts:?}");
}
