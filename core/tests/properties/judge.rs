//! Compares the engine with the oracle. The fuzzer runs this too, with an `Rng` of its own.

use std::collections::BTreeSet;

use glrmask::{ConstraintState, ErrorKind};

use crate::oracle::{Model, Oracle};
use crate::sketch::{BYTES, Sketch, Tokens, WIDENED};
use crate::{Rng, forms};

pub fn mask(state: &ConstraintState) -> BTreeSet<u32> {
    let mut words = vec![u32::MAX; state.constraint().mask_len() + 1];
    state.fill_mask(&mut words).unwrap();
    (0..words.len() as u32 * 32)
        .filter(|id| words[*id as usize / 32] >> (id % 32) & 1 == 1)
        .collect()
}

/// Takes random allowed steps in all forms of one random grammar. Returns how many were judged.
pub fn walk(name: &str, random: &mut Rng, tokens: &Tokens, most_steps: usize) -> usize {
    let sketch = Sketch::random(random, tokens, 2);
    walk_sketch(name, random, &sketch, tokens, most_steps)
}

pub fn walk_sketch(
    name: &str,
    random: &mut Rng,
    sketch: &Sketch,
    tokens: &Tokens,
    most_steps: usize,
) -> usize {
    let oracle = Oracle::new(sketch);
    let Some(mut model) = Model::new(&oracle, tokens) else {
        for error in forms::errors(sketch, tokens) {
            assert_eq!(error, Some(ErrorKind::Unsatisfiable), "{name}\n{sketch:?}");
        }
        return 0;
    };
    let forms = match forms::constraints(sketch, tokens) {
        Ok(forms) => forms,
        // The limit is a low one. The callers see to it that this is rare.
        Err(error) if error.kind() == ErrorKind::Limit => {
            eprintln!("LIMIT {name} {error}");
            return 0;
        }
        Err(error) => panic!("{name}: {error}\n{sketch:?}"),
    };
    let mut states: Vec<_> =
        forms.iter().map(|(form, constraint)| (form, constraint.start())).collect();
    let mut reported = vec![BTreeSet::new(); states.len()];
    let mut history = Vec::new();
    loop {
        let is_allowed = |id: &u32| !tokens.end.contains(id) && model.after_token(*id).is_some();
        let next: Vec<_> = tokens.ids().filter(is_allowed).collect();
        let allowed: BTreeSet<_> =
            next.iter().chain(tokens.end.iter().filter(|_| model.accepting)).copied().collect();
        let forced_byte = only_byte(&model);
        for ((form, state), reported) in states.iter().zip(&mut reported) {
            let context = || format!("{name}, {form}, after {history:?}\n{sketch:?}");
            assert_eq!(mask(state), allowed, "{}", context());
            assert_eq!(
                (state.is_accepting(), state.is_rejected()),
                (model.accepting, false),
                "{}",
                context()
            );
            let events: Vec<_> =
                state.marker_events().iter().map(|it| (it.byte_offset, it.id)).collect();
            assert!(model.admits(&events, reported), "{events:?}, {}", context());

            let id = tokens.ids().nth(random.usize(..tokens.spelled.len())).unwrap();
            let mut tried = state.clone();
            assert_eq!(tried.commit_token(id).is_ok(), allowed.contains(&id), "{}", context());
            assert_eq!(tried.is_rejected(), !allowed.contains(&id), "{}", context());
        }
        let state = &states[0].1;
        let forced_token = (!model.accepting && next.len() == 1).then(|| next[0]);
        assert_eq!(state.forced_tokens().unwrap().first().copied(), forced_token, "{name}");
        // The oracle does not know of the twins, which end in other bytes.
        if !sketch.is_wide || forced_byte != WIDENED.to_string().bytes().last() {
            assert_eq!(state.forced_bytes().unwrap().first().copied(), forced_byte, "{name}");
        }

        // The oracle pays for each way to read the tokens, and they can double at every step.
        if history.len() == most_steps || next.is_empty() || model.reading_count() > 4 {
            return history.len() + 1;
        }
        let id = next[random.usize(..next.len())];
        let bytes = state.constraint().vocab().bytes_of(id).unwrap_or_default().to_vec();
        let as_bytes =
            model.after_bytes(&bytes).filter(|_| !bytes.is_empty() && random.u8(..4) == 0);
        for (_, state) in &mut states {
            if as_bytes.is_some() { state.commit_bytes(&bytes) } else { state.commit_token(id) }
                .unwrap();
        }
        history.push((id, bytes.escape_ascii().to_string(), as_bytes.is_some()));
        model = as_bytes.unwrap_or_else(|| model.after_token(id).unwrap());
    }
}

fn only_byte(model: &Model) -> Option<u8> {
    let next: Vec<_> =
        BYTES.into_iter().filter(|&byte| model.after_bytes(&[byte]).is_some()).collect();
    (next.len() == 1 && !model.accepting && !model.takes_exact_token()).then(|| next[0])
}
