use fastrand::Rng;

use crate::fuzz::{TARGETS, json, on_small_stack};

const MUTANTS: usize = 1500;

#[test]
fn every_target_holds_on_its_seeds_and_on_mutants_of_them() {
    for target in TARGETS {
        let (seeds, random) = ((target.seeds)(), &mut Rng::with_seed(0));
        let mutants: Vec<_> = (0..MUTANTS).map(|_| mutant(&seeds, random)).collect();
        let accepted = |inputs: &[Vec<u8>]| {
            let check = |input: &&Vec<u8>| {
                let outcome = std::panic::catch_unwind(|| (target.check)(input));
                outcome.unwrap_or_else(|_| panic!("{}: {}", target.name, input.escape_ascii()))
            };
            on_small_stack(|| inputs.iter().filter(check).count())
        };
        assert!(accepted(&seeds) > seeds.len() / 3, "{} refuses most seeds", target.name);
        let count = accepted(&mutants);
        assert!((50..MUTANTS - 50).contains(&count), "{} accepts {count} mutants", target.name);
    }
}

fn mutant(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let (mut input, other) = (random.choice(seeds).unwrap().clone(), random.choice(seeds).unwrap());
    let length = input.len();
    input.resize(length + 1000, 0);
    if let Some(length) = json::mutate(&mut input, length, length + 1000, random.u32(..)) {
        return input[..length].to_vec();
    }
    input.truncate(length);
    let at = random.usize(..length);
    if random.bool() {
        input[at] ^= 1 << random.u8(..8);
    } else {
        let piece = other.iter().skip(random.usize(..other.len())).take(random.usize(..8));
        input.splice(at..length.min(at + random.usize(..4)), piece.copied());
    }
    input
}
