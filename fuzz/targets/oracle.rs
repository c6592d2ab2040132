//! The property tests' comparison with a naive recogniser, with the fuzzer making their choices.

#![no_main]

#[path = "../../core/tests/properties/automaton.rs"]
mod automaton;
#[path = "../../core/tests/properties/forms.rs"]
mod forms;
#[path = "../../core/tests/properties/judge.rs"]
mod judge;
#[path = "../../core/tests/properties/oracle.rs"]
mod oracle;
#[path = "../../core/tests/properties/search.rs"]
mod search;
#[path = "../../core/tests/properties/sketch.rs"]
mod sketch;

use std::ops::{Bound, RangeBounds};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&seed, tape)) = input.split_first_chunk() else { return };
    let seed = u16::from_le_bytes(seed);
    glrmask_fuzz::on_small_stack(|| {
        let (vocab_size, most_steps) = if seed == 0 { (400, 2) } else { (20, 6) };
        let tokens = sketch::Tokens::random(&mut Rng::new(&[], seed), vocab_size);
        judge::walk("this input", &mut Rng::new(tape, seed), &tokens, most_steps);
    });
});

/// Stands in for `fastrand::Rng`. Each choice is one byte of the input, so that a small change to
/// the input is a small change to the grammar. Once the input is used up, choices are random.
struct Rng {
    tape: std::vec::IntoIter<u8>,
    afterwards: fastrand::Rng,
}

macro_rules! draws {
    ($($integer:ident)*) => {$(
        fn $integer(&mut self, range: impl RangeBounds<$integer>) -> $integer {
            let Some(byte) = self.tape.next() else { return self.afterwards.$integer(range) };
            let first = if let Bound::Included(&first) = range.start_bound() { first } else { 0 };
            let count = (first..=$integer::MAX).take(256).take_while(|it| range.contains(it)).count();
            first + (usize::from(byte) % count) as $integer
        }
    )*};
}

impl Rng {
    fn new(tape: &[u8], seed: u16) -> Self {
        Self {
            tape: Vec::from(tape).into_iter(),
            afterwards: fastrand::Rng::with_seed(seed.into()),
        }
    }

    draws!(u8 u32 u64 usize);

    fn bool(&mut self) -> bool {
        self.u8(..2) == 1
    }
}
