//! Vocabularies with gaps, and token budgets, against the oracle.

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::{Constraint, ConstraintState, ErrorKind};

use crate::oracle::{Model, Oracle};
use crate::sketch::{BYTES, Sketch, Tokens};
use crate::{forms, mask};

/// The oracle pays for each way to read the tokens.
const MOST_READINGS: usize = 4;
/// With no more tokens left than this, every way to finish is tried.
const MOST_TRIED_OUT: u64 = 3;

#[derive(Debug, Default)]
struct Tally {
    gap_steps: usize,
    endings: usize,
    /// The tokens after which the text could have ended in time, and those of them that were kept.
    in_time: usize,
    kept: usize,
}

#[test]
fn every_walk_ends_in_time_on_vocabularies_with_gaps() {
    // In the last, only a byte that is missing could keep two lexemes apart.
    let tally = run((0..150).chain([1038]));
    assert!(
        tally.gap_steps > 250 && tally.endings > 120,
        "too many grammars are trivial: {tally:?}"
    );
    assert!(tally.kept * 100 >= tally.in_time * 95, "the budget takes too much: {tally:?}");
}

#[test]
#[ignore = "takes minutes; run it after changing the engine"]
fn many_more_walks_end_in_time() {
    // In the first, only a missing byte could keep two lexemes apart, and recursion gives the search no
    // end. The mask then keeps a token that leads nowhere, as `docs/budgets.md` says. The second is so
    // ambiguous that reading its tokens one by one passes `step_work`.
    const KNOWN_FAILURES: [u64; 2] = [3431, 5044];
    let fails = |&seed: &u64| std::panic::catch_unwind(|| run([seed].into_iter())).is_err();
    assert_eq!(Vec::from_iter((1000..6000).filter(fails)), KNOWN_FAILURES);
}

fn run(seeds: impl Iterator<Item = u64>) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let random = &mut Rng::with_seed(seed);
        let tokens = with_gaps(random, if seed % 20 == 0 { 400 } else { 14 });
        let sketch = if random.bool() {
            Sketch::greedy(random, &tokens)
        } else {
            Sketch::random(random, &tokens, 1)
        };
        let is_held = |byte: &u8| tokens.spelled.iter().any(|it| it.1.contains(byte));
        let missing = BYTES.into_iter().filter(|it| !is_held(it)).collect();
        let oracle = Oracle { missing, ..Oracle::new(&sketch) };
        let name = format!("seed {seed}, {:?}\n{sketch:?}", tokens.end);
        let (model, mut forms) =
            match (Model::new(&oracle, &tokens), forms::constraints(&sketch, &tokens)) {
                (Some(model), Ok(forms)) => (model, forms),
                (_, Err(error)) if error.kind() == ErrorKind::Limit => continue,
                (None, Err(error)) if error.kind() == ErrorKind::Unsatisfiable => continue,
                (_, forms) => panic!("the oracle does not agree with {:?}: {name}", forms.err()),
            };
        forms.retain(|(form, _)| ["auto", "without caches"].contains(form));
        let constraints: Vec<_> = forms.into_iter().map(|it| it.1).collect();
        let mut walk = Walk { name, tokens: &tokens, random, tally: &mut tally };
        walk.freely(&constraints[0], model.clone());
        for spare in [0, 2, 12] {
            walk.within(&constraints, model.clone(), spare);
        }
    }
    tally
}

/// A byte may be in no token at all, or have no token to itself.
fn with_gaps(random: &mut Rng, size: usize) -> Tokens {
    let (mut tokens, byte) = (Tokens::random(random, size), BYTES[random.usize(..BYTES.len())]);
    match random.u8(..4) {
        0 => {}
        1 => tokens.spelled.retain(|it| it.1 != [byte]),
        _ => tokens.spelled.retain(|it| !it.1.contains(&byte)),
    }
    tokens
}

struct Walk<'a> {
    name: String,
    tokens: &'a Tokens,
    random: &'a mut Rng,
    tally: &'a mut Tally,
}

impl Walk<'_> {
    /// With no budget, a mask holds just the tokens after which the bytes that are held can finish.
    fn freely(&mut self, constraint: &Constraint, mut model: Model) {
        let mut state = constraint.start();
        for _ in 0..if self.tokens.spelled.len() > 100 { 1 } else { 5 } {
            let is_allowed =
                |id: &u32| !self.tokens.end.contains(id) && model.after_token(*id).is_some();
            let next: Vec<_> = self.tokens.ids().filter(is_allowed).collect();
            assert_eq!(self.going_on(&state), next, "{state:?}, {}", self.name);
            self.tally.gap_steps += 1;
            let Some(id) =
                self.random.choice(next).filter(|_| model.reading_count() <= MOST_READINGS)
            else {
                return;
            };
            state.commit_token(id).unwrap();
            model = model.after_token(id).unwrap();
        }
    }

    /// Goes on for as long as the masks allow, with so many tokens more than a completion needs.
    fn within(&mut self, constraints: &[Constraint], model: Model, spare: u64) {
        let mut free = constraints[0].start();
        let Ok(completion) = free.completion() else {
            let is_token = |byte| self.tokens.spelled.iter().any(|it| it.1 == [byte]);
            let spells_all =
                self.tokens.spelled.iter().flat_map(|it| &it.1).all(|&byte| is_token(byte));
            return assert!(
                !spells_all || !self.tokens.end.is_empty(),
                "no completion: {}",
                self.name
            );
        };
        let total = completion.len() as u64 + u64::from(!self.tokens.end.is_empty()) + spare;
        let mut states: Vec<_> =
            constraints.iter().map(|it| it.start_within(total).unwrap()).collect();
        let (mut model, mut taken) = (Some(model), Vec::new());
        loop {
            let context = format!("{total} tokens, after {taken:?}, {}", self.name);
            self.check_mask(&states, &free, &context);
            let Some(id) = self.random.choice(self.going_on(&states[0])) else { break };
            states.iter_mut().chain([&mut free]).for_each(|it| it.commit_token(id).unwrap());
            let is_cheap = |it: &Model| it.reading_count() <= MOST_READINGS && taken.len() < 12;
            model = model.filter(is_cheap).map(|it| it.after_token(id).expect(&context));
            taken.push(id);
            assert!(
                taken.len() as u64 + u64::from(!self.tokens.end.is_empty()) <= total,
                "{context}"
            );
        }
        let context = format!("{total} tokens, after {taken:?}, {}", self.name);
        let mut ends = self.tokens.end.iter();
        assert!(
            free.is_accepting() || ends.any(|&end| free.validate_tokens(&[end]) == Ok(1)),
            "{context}"
        );
        assert!(model.as_ref().is_none_or(|it| it.accepting == free.is_accepting()), "{context}");
        self.tally.endings += usize::from(model.is_some());
        let last = mask(&states[1]);
        states[1].rollback(taken.len() / 2).unwrap();
        let undone = &taken[taken.len() - taken.len() / 2..];
        undone.iter().for_each(|&id| states[1].commit_token(id).expect(&context));
        assert_eq!(mask(&states[1]), last, "{context}");
    }

    fn check_mask(&mut self, states: &[ConstraintState], free: &ConstraintState, context: &str) {
        states.iter().for_each(|state| state.warm_mask().expect(context));
        let (kept, all, left) = (mask(&states[0]), mask(free), states[0].tokens_left().unwrap());
        assert_eq!(mask(&states[1]), kept, "{context}");
        assert!(kept.is_subset(&all), "{context}");
        for &id in &all {
            assert_eq!(
                states[0].validate_tokens(&[id]),
                Ok(kept.contains(&id).into()),
                "{context}"
            );
            assert!(kept.contains(&id) || !self.tokens.end.contains(&id), "{context}");
        }
        if left <= MOST_TRIED_OUT && all.len() < 30 {
            let in_time: BTreeSet<_> =
                all.into_iter().filter(|&id| self.ends_by(free, id, left)).collect();
            assert!(kept.is_subset(&in_time), "{context}");
            (self.tally.in_time, self.tally.kept) =
                (self.tally.in_time + in_time.len(), self.tally.kept + kept.len());
        }
    }

    /// Whether `id` is the first of at most `left` tokens that end the sequence.
    fn ends_by(&self, state: &ConstraintState, id: u32, left: u64) -> bool {
        let mut after = state.clone();
        left > 0
            && after.commit_token(id).is_ok()
            && (after.is_terminated()
                || after.is_accepting() && self.tokens.end.is_empty()
                || left > 1
                    && mask(&after).into_iter().any(|next| self.ends_by(&after, next, left - 1)))
    }

    fn going_on(&self, state: &ConstraintState) -> Vec<u32> {
        let allowed = mask(state);
        self.tokens
            .ids()
            .filter(|id| allowed.contains(id) && !self.tokens.end.contains(id))
            .collect()
    }
}
