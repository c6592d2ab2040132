//! Random grammars and vocabularies, as plain data that both the engine and the oracle are given.

use crate::Rng;

/// Two of them share a lead byte, so tokens can split them ambiguously.
pub const CHARS: [char; 5] = ['a', 'b', 'c', 'é', 'ñ'];
pub const BYTES: [u8; 6] = [b'a', b'b', b'c', 0xC3, 0xA9, 0xB1];
/// In the patterns of a wide sketch it has twins, which have its lead byte and are in no token. The
/// engine then takes the paths that it has for wide classes, and the masks are the same.
pub const WIDENED: char = 'ñ';
pub const TWINS: std::ops::RangeInclusive<char> = 'À'..='ß';

#[derive(Clone, Debug)]
pub enum Pattern {
    Class(Vec<char>),
    Words(Vec<String>),
    Then(Box<[Pattern; 2]>),
    Or(Box<[Pattern; 2]>),
    And(Box<[Pattern; 2]>),
    Minus(Box<[Pattern; 2]>),
    Repeat(Box<Pattern>, u64, Option<u64>),
    Length(Box<Pattern>, u64, Option<u64>),
    Shortest(Box<Pattern>),
}

#[derive(Clone, Debug)]
pub enum Body {
    Literal(String),
    Terminal { pattern: Pattern, longest: bool },
    Rule(usize),
    Child(usize),
    Tokens(Vec<u32>),
    Marker(u32),
    Sequence(Vec<Body>),
    Choice(Vec<Body>),
    Repeat(Box<Body>, u64, Option<u64>),
}

/// The first rule is the start.
#[derive(Clone, Debug)]
pub struct Sketch {
    pub rules: Vec<Body>,
    pub ignored: Vec<Body>,
    pub children: Vec<Sketch>,
    pub is_wide: bool,
    /// Whether longest match yields where it leaves no way through. Then there are no children.
    pub is_auto: bool,
}

#[derive(Clone, Debug)]
pub struct Tokens {
    pub spelled: Vec<(u32, Vec<u8>)>,
    pub exact_only: Vec<u32>,
    pub end: Vec<u32>,
}

impl Tokens {
    /// Sparse IDs, shared bytes and empty tokens all occur. Large ones reach the dense token sets.
    pub fn random(random: &mut Rng, size: usize) -> Self {
        let (stride, longest) = (random.u32(1..40), random.usize(2..7));
        let mut id = 0;
        let mut next_id = |random: &mut Rng| {
            id += if random.u8(..8) == 0 { random.u32(1..=stride) } else { 1 };
            id - 1
        };
        let exact_only = vec![next_id(random)];
        let mut spelled: Vec<_> = BYTES.iter().map(|&byte| (next_id(random), vec![byte])).collect();
        for _ in 0..size {
            let text = word(random, 0, longest).into_bytes();
            let (start, end) = (random.u8(..6) == 0, random.u8(..6) == 0);
            let cut = text.get(usize::from(start)..text.len().saturating_sub(end.into()));
            spelled.push((next_id(random), cut.unwrap_or_default().to_vec()));
        }
        let end = match random.u8(..4) {
            0 => vec![spelled[random.usize(..spelled.len())].0, next_id(random) + 70],
            _ => Vec::new(),
        };
        Self { spelled, exact_only, end }
    }

    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.spelled.iter().map(|&(id, _)| id).chain(self.exact_only.iter().copied())
    }
}

impl Sketch {
    pub fn random(random: &mut Rng, tokens: &Tokens, depth: u32) -> Self {
        let children = (0..if depth > 0 { random.usize(..5).saturating_sub(2) } else { 0 })
            .map(|_| Self::random(random, tokens, depth - 1))
            .collect::<Vec<_>>();
        let has_events = random.bool();
        let rules = random.usize(1..4);
        let mut maker = Maker { random, tokens, rules, children: children.len(), has_events };
        let ignored =
            (0..maker.random.usize(..6).saturating_sub(3)).map(|_| maker.terminal()).collect();
        let alternatives =
            |_| Body::Choice((0..maker.random.usize(1..4)).map(|_| maker.body(2)).collect());
        let rules = (0..rules).map(alternatives).collect();
        Self { rules, ignored, children, is_wide: false, is_auto: false }
    }

    /// One in which most terminals take runs of few letters, and so swallow their neighbours.
    #[allow(dead_code, reason = "the fuzzer, which shares this file, has no use for it")]
    pub fn greedy(random: &mut Rng, tokens: &Tokens) -> Self {
        let is_auto = random.bool();
        let mut sketch = Self::random(random, tokens, u32::from(!is_auto));
        sketch.lengthen(random);
        Self { is_auto, ..sketch }
    }

    fn lengthen(&mut self, random: &mut Rng) {
        self.children.iter_mut().for_each(|child| child.lengthen(random));
        let mut pending: Vec<_> = self.rules.iter_mut().chain(&mut self.ignored).collect();
        while let Some(body) = pending.pop() {
            match body {
                Body::Sequence(parts) | Body::Choice(parts) => pending.extend(parts),
                Body::Repeat(round, ..) => pending.push(round),
                Body::Terminal { pattern, longest } => {
                    let [round, last] =
                        [(); 2].map(|()| Pattern::Class(CHARS[..random.usize(1..4)].to_vec()));
                    let run = Pattern::Repeat(round.into(), 1, (random.u8(..3) == 0).then_some(3));
                    *longest = true;
                    *pattern = match random.u8(..5) {
                        0 => Pattern::Then([pattern.clone(), run].into()),
                        1 => Pattern::Or([pattern.clone(), run].into()),
                        2 => Pattern::Then([run, last].into()),
                        _ => run,
                    };
                }
                _ => {}
            }
        }
    }

    #[allow(dead_code, reason = "the fuzzer, which shares this file, has no use for it")]
    pub fn widened(self) -> Self {
        let children = self.children.into_iter().map(Self::widened).collect();
        Self { children, is_wide: true, ..self }
    }
}

struct Maker<'a> {
    random: &'a mut Rng,
    tokens: &'a Tokens,
    rules: usize,
    children: usize,
    has_events: bool,
}

impl Maker<'_> {
    fn body(&mut self, depth: u32) -> Body {
        match self.random.u8(if depth == 0 { 0..10 } else { 4..20 }) {
            0 if self.has_events => {
                let ids = self.tokens.ids().take(9).chain(self.tokens.exact_only.clone());
                Body::Tokens(ids.filter(|_| self.random.u8(..5) == 0).collect())
            }
            1 | 2 if self.has_events => Body::Marker(self.random.u32(..3)),
            3 | 4 if self.children > 0 => Body::Child(self.random.usize(..self.children)),
            5 | 6 => Body::Rule(self.random.usize(..self.rules)),
            ..10 => self.terminal(),
            10..16 => {
                Body::Sequence((0..self.random.usize(..5)).map(|_| self.body(depth - 1)).collect())
            }
            16 => Body::Choice((0..self.random.usize(..4)).map(|_| self.body(depth - 1)).collect()),
            _ => {
                let (min, max) = self.count();
                Body::Repeat(Box::new(self.body(depth - 1)), min, max)
            }
        }
    }

    fn terminal(&mut self) -> Body {
        match self.random.bool() {
            true => Body::Literal(word(self.random, 1, 3)),
            false => Body::Terminal { pattern: self.pattern(2), longest: self.random.u8(..3) > 0 },
        }
    }

    fn pattern(&mut self, depth: u32) -> Pattern {
        let kind = self.random.u8(if depth == 0 { 0..4 } else { 2..16 });
        let mut operand = || Box::new(self.pattern(depth - 1));
        let mut pair = || Box::new([*operand(), *operand()]);
        match kind {
            ..3 => Pattern::Class(CHARS.into_iter().filter(|_| self.random.u8(..5) < 3).collect()),
            3 => Pattern::Words(
                (0..self.random.usize(1..4)).map(|_| word(self.random, 0, 4)).collect(),
            ),
            4..7 => Pattern::Then(pair()),
            7 | 8 => Pattern::Or(pair()),
            9 => Pattern::And(pair()),
            10 => Pattern::Minus(pair()),
            11 => Pattern::Shortest(operand()),
            _ => {
                let (body, (min, max)) = (operand(), self.count());
                if kind == 12 {
                    Pattern::Length(body, min, max)
                } else {
                    Pattern::Repeat(body, min, max)
                }
            }
        }
    }

    /// Some counts pass the longest token, where the engine clamps them.
    fn count(&mut self) -> (u64, Option<u64>) {
        let most = if self.random.u8(..4) == 0 { 6 } else { 2 };
        let min = self.random.u64(..most);
        (min, self.random.bool().then(|| min + self.random.u64(..=most)))
    }
}

fn word(random: &mut Rng, shortest: usize, longest: usize) -> String {
    let letter = |random: &mut Rng| CHARS[random.usize(..5).min(random.usize(..5))];
    (0..random.usize(shortest..=longest)).map(|_| letter(random)).collect()
}
