//! Seeded property tests: over random grammars and vocabularies, every form of a constraint agrees
//! with a naive recogniser, bit for bit.

mod automaton;
mod budgets;
mod characters;
mod counted;
mod finishing;
mod forms;
mod json;
mod judge;
mod oracle;
mod rollback;
mod search;
mod sketch;

use fastrand::Rng;
use judge::mask;
use sketch::{Sketch, Tokens};

#[test]
fn small_vocabularies_agree_with_the_oracle() {
    let steps: usize = (0..700).map(|seed| walk(seed, 25, 8)).sum();
    assert!(steps > 2500, "only {steps} steps were judged: too many grammars are trivial");
}

#[test]
fn large_vocabularies_agree_with_the_oracle() {
    let steps: usize = (1000..1030).map(|seed| walk(seed, 1500, 3)).sum();
    assert!(steps > 50, "only {steps} steps were judged: too many grammars are trivial");
}

#[test]
fn wide_classes_agree_with_the_oracle() {
    let steps: usize = (2000..2150).map(walk_wide).sum();
    assert!(steps > 300, "only {steps} steps were judged: too many grammars are trivial");
}

#[test]
fn terminals_that_swallow_their_neighbours_agree_with_the_oracle() {
    let steps: usize = (3000..3400).map(walk_greedy).sum();
    assert!(steps > 1600, "only {steps} steps were judged: too many grammars are trivial");
}

#[test]
#[ignore = "takes minutes; run it after changing the engine"]
fn many_more_seeds_agree_with_the_oracle() {
    (10_000..30_000).for_each(|seed| _ = walk(seed, if seed % 25 == 0 { 1500 } else { 25 }, 7));
    (30_000..33_000).for_each(|seed| _ = walk_wide(seed));
    (40_000..50_000).for_each(|seed| _ = walk_greedy(seed));
}

fn walk(seed: u64, vocab_size: usize, most_steps: usize) -> usize {
    let random = &mut Rng::with_seed(seed);
    let tokens = Tokens::random(random, vocab_size);
    judge::walk(&format!("seed {seed}"), random, &tokens, most_steps)
}

fn walk_greedy(seed: u64) -> usize {
    let random = &mut Rng::with_seed(seed);
    let tokens = Tokens::random(random, 12);
    let sketch = Sketch::greedy(random, &tokens);
    judge::walk_sketch(&format!("seed {seed}"), random, &sketch, &tokens, 6)
}

/// The vocabulary is large enough to be folded.
fn walk_wide(seed: u64) -> usize {
    let random = &mut Rng::with_seed(seed);
    let tokens = Tokens::random(random, 250);
    let sketch = Sketch::random(random, &tokens, 1).widened();
    judge::walk_sketch(&format!("seed {seed}"), random, &sketch, &tokens, 3)
}
