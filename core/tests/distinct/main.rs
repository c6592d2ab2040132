//! Keys and items that must differ.

mod oracle;
mod sketch;
mod spelling;
mod texts;

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::{ConstraintState, Vocab};

/// `bytes` alone, and cuts from runs of `pieces`, which can hold several values at once.
fn random_vocab(random: &mut Rng, bytes: &[u8], pieces: &[&str], size: usize) -> Vocab {
    let mut tokens: BTreeSet<_> = bytes.iter().map(|&byte| vec![byte]).collect();
    while tokens.len() < size {
        let run = (0..random.usize(1..6)).map(|_| pieces[random.usize(..pieces.len())]);
        let text = run.collect::<String>().into_bytes();
        let (start, end) = (random.usize(..6) / 5, text.len() - random.usize(..6) / 5);
        tokens.extend(text.get(start..end).filter(|it| !it.is_empty()).map(<[u8]>::to_vec));
    }
    Vocab::new((0..).zip(tokens)).unwrap()
}

fn mask(state: &ConstraintState) -> BTreeSet<u32> {
    let mut flags = vec![false; state.constraint().extent() as usize];
    state.fill_flags(&mut flags).unwrap();
    (0..).zip(flags).filter(|&(_, is_allowed)| is_allowed).map(|(id, _)| id).collect()
}
