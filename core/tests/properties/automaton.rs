//! The oracle's regular languages: whole DFAs, by the textbook constructions.

use std::collections::{BTreeMap, BTreeSet};

use crate::sketch::{BYTES, CHARS, Pattern};

/// Complete over [`BYTES`]. It starts in state zero.
#[derive(Clone)]
pub struct Dfa {
    next: Vec<Vec<usize>>,
    pub accepts: Vec<bool>,
    /// Whether an accepting state can be reached.
    pub live: Vec<bool>,
}

impl Dfa {
    pub fn of(pattern: &Pattern) -> Self {
        let both =
            |pair: &[Pattern; 2], join| Self::of(&pair[0]).product(&Self::of(&pair[1]), join);
        let class = |chars: &[char]| Self::words(chars.iter().map(char::to_string).collect());
        match pattern {
            Pattern::Class(chars) => class(chars),
            Pattern::Words(words) => Self::words(words.clone()),
            Pattern::Then(pair) => Self::of(&pair[0]).then(&Self::of(&pair[1])),
            Pattern::Or(pair) => both(pair, |a, b| a || b),
            Pattern::And(pair) => both(pair, |a, b| a && b),
            Pattern::Minus(pair) => both(pair, |a, b| a && !b),
            Pattern::Repeat(body, min, max) => Self::of(body).repeat(*min, *max),
            Pattern::Length(body, min, max) => {
                Self::of(body).product(&class(&CHARS).repeat(*min, *max), |a, b| a && b)
            }
            Pattern::Shortest(body) => {
                let body = Self::of(body);
                let step = |at: &Option<usize>, byte| {
                    at.filter(|&at| !body.accepts[at]).map(|at| body.step(at, byte))
                };
                Self::explore(Some(0), step, |at| at.is_some_and(|at| body.accepts[at]))
            }
        }
    }

    pub fn words(words: Vec<String>) -> Self {
        Self::explore(
            words.iter().map(String::as_bytes).collect::<BTreeSet<_>>(),
            |rests, byte| rests.iter().filter_map(|rest| rest.strip_prefix(&[byte])).collect(),
            |rests| rests.contains(&b""[..]),
        )
    }

    pub fn step(&self, state: usize, byte: u8) -> usize {
        self.next[state][BYTES.iter().position(|&known| known == byte).unwrap()]
    }

    pub fn has_nonempty_word(&self) -> bool {
        self.next[0].iter().any(|&state| self.live[state])
    }

    fn product(&self, other: &Self, join: fn(bool, bool) -> bool) -> Self {
        let step = |&(a, b): &(usize, usize), byte| (self.step(a, byte), other.step(b, byte));
        Self::explore((0, 0), step, |&(a, b)| join(self.accepts[a], other.accepts[b]))
    }

    fn then(&self, rest: &Self) -> Self {
        let close = |first: usize, mut later: BTreeSet<usize>| {
            later.extend(self.accepts[first].then_some(0));
            (first, later)
        };
        Self::explore(
            close(0, BTreeSet::new()),
            |(first, later), byte| close(self.step(*first, byte), rest.step_all(later, byte)),
            |(_, later)| later.iter().any(|&state| rest.accepts[state]),
        )
    }

    fn repeat(&self, min: u64, max: Option<u64>) -> Self {
        let empty = Self::words(vec![String::new()]);
        let optional = self.product(&empty, |a, b| a || b);
        let rest = match max {
            Some(max) => (min..max).fold(empty, |rest, _| optional.then(&rest)),
            None => self.star(),
        };
        (0..min).fold(rest, |rest, _| self.then(&rest))
    }

    fn star(&self) -> Self {
        let step = |(_, states): &(bool, BTreeSet<usize>), byte| {
            let mut states = self.step_all(states, byte);
            let ends = states.iter().any(|&state| self.accepts[state]);
            states.extend(ends.then_some(0));
            (ends, states)
        };
        Self::explore((true, BTreeSet::from([0])), step, |&(ends, _)| ends)
    }

    fn step_all(&self, states: &BTreeSet<usize>, byte: u8) -> BTreeSet<usize> {
        states
            .iter()
            .map(|&state| self.step(state, byte))
            .filter(|&state| self.live[state])
            .collect()
    }

    fn explore<S: Ord + Clone>(
        start: S,
        step: impl Fn(&S, u8) -> S,
        accepts: impl Fn(&S) -> bool,
    ) -> Self {
        let (mut numbers, mut states) = (BTreeMap::from([(start.clone(), 0)]), vec![start]);
        let mut next: Vec<Vec<usize>> = Vec::new();
        while let Some(state) = states.get(next.len()).cloned() {
            let number = |byte| {
                *numbers.entry(step(&state, byte)).or_insert_with_key(|new| {
                    states.push(new.clone());
                    states.len() - 1
                })
            };
            next.push(BYTES.map(number).to_vec());
        }
        Self::minimal(&next, states.iter().map(accepts).collect())
    }

    /// Moore's algorithm. Without it, nested repeats would grow beyond reach.
    fn minimal(next: &[Vec<usize>], accepts: Vec<bool>) -> Self {
        let (mut block, mut count) = (vec![0; next.len()], 0);
        let rows = loop {
            let (mut numbers, mut rows) = (BTreeMap::new(), Vec::new());
            let refine = |state: usize| {
                let row =
                    (accepts[state], next[state].iter().map(|&to| block[to]).collect::<Vec<_>>());
                *numbers.entry(row).or_insert_with_key(|row| {
                    rows.push(row.clone());
                    rows.len() - 1
                })
            };
            block = (0..next.len()).map(refine).collect();
            if std::mem::replace(&mut count, rows.len()) == rows.len() {
                break rows;
            }
        };
        let (accepts, next): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let mut live = accepts.clone();
        while let Some(found) =
            (0..next.len()).find(|&it| !live[it] && next[it].iter().any(|&to| live[to]))
        {
            live[found] = true;
        }
        Self { next, accepts, live }
    }
}
