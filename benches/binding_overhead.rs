//! The Rust side of `binding_overhead.py`: what the engine alone costs.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use glrmask::{CompileOptions, Grammar, Vocab};

fn main() -> Result<(), Box<dyn Error>> {
    let numbers = std::env::args().skip(1).map(|it| it.parse()).collect::<Result<Vec<u32>, _>>()?;
    let [tokens, batches, calls] = numbers[..] else {
        return Err("usage: binding-overhead TOKENS BATCHES CALLS".into());
    };
    let best = |call: &mut dyn FnMut()| {
        let batch = |_| {
            let start = Instant::now();
            (0..calls).for_each(|_| call());
            start.elapsed().as_secs_f64() * 1e9 / f64::from(calls)
        };
        (0..batches).map(batch).fold(f64::INFINITY, f64::min)
    };

    let vocab = Vocab::new((0..tokens).map(|id| (id, id.to_string())))?;
    let constraint = Grammar::from_regex("0*").compile(&vocab, &CompileOptions::default())?;
    let (mut state, mut mask) = (constraint.start(), vec![0; constraint.mask_len()]);
    let commit = best(&mut || state.commit_token(black_box(0)).expect("the grammar allows it"));
    let fill = best(&mut || state.fill_mask(black_box(&mut mask)).expect("the mask fits"));
    println!("[{commit}, {fill}]");
    Ok(())
}
