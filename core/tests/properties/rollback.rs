//! Masks, validation, commits and rollback always agree. The judge is a stack of clones.

use fastrand::Rng;
use glrmask::ConstraintState;

use crate::sketch::{Sketch, Tokens};
use crate::{forms, mask};

fn observe(state: &ConstraintState) -> impl PartialEq + std::fmt::Debug {
    (mask(state), format!("{state:?}"), state.marker_events().to_vec())
}

#[test]
fn rolling_back_gives_the_state_that_a_clone_kept() {
    let mut deepest = 0;
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let tokens = Tokens::random(random, 25);
        let mut forms = forms::constraints(&Sketch::random(random, &tokens, 1), &tokens);
        forms.retain(|(form, _)| ["auto", "without caches"].contains(form));
        for (form, constraint) in forms {
            let (mut state, mut earlier) = (constraint.start(), Vec::new());
            for _ in 0..80 {
                let is_stuck = state.is_rejected() || state.is_terminated();
                if random.u8(..if is_stuck { 2 } else { 12 }) == 0 && !earlier.is_empty() {
                    let count = random.usize(1..=earlier.len()).min(random.usize(1..20));
                    state.rollback(count).unwrap();
                    assert_eq!(
                        observe(&state),
                        observe(&earlier[earlier.len() - count]),
                        "seed {seed}, {form}"
                    );
                    earlier.truncate(earlier.len() - count);
                } else {
                    commit_something(&mut state, &mut earlier, random);
                    deepest = deepest.max(earlier.len());
                }
            }
        }
    }
    assert!(deepest > 50, "no sequence reached past a few checkpoints");
}

fn commit_something(
    state: &mut ConstraintState,
    earlier: &mut Vec<ConstraintState>,
    random: &mut Rng,
) {
    let (mut path, mut draft) = (vec![state.clone()], Vec::new());
    let mut allowed_count = None;
    for index in 0..random.usize(1..4) {
        let mut next = path[index].clone();
        let allowed = mask(&next);
        let token = random
            .choice(&allowed)
            .copied()
            .filter(|_| random.u8(..10) > 0)
            .unwrap_or(random.u32(..50));
        assert_eq!(next.commit_token(token).is_ok(), allowed.contains(&token));
        allowed_count = allowed_count.or((!allowed.contains(&token)).then_some(index));
        draft.push(token);
        path.push(next);
    }
    assert_eq!(state.validate_tokens(&draft), Ok(allowed_count.unwrap_or(draft.len())));

    let committed = match random.u8(..3) {
        0 => {
            assert_eq!(state.try_commit_tokens(&draft), Ok(allowed_count.is_none()));
            allowed_count.map_or(draft.len(), |_| 0)
        }
        1 => draft.iter().map(|&token| state.commit_token(token)).fold(0, |count, _| count + 1),
        _ => {
            earlier.push(state.clone());
            let _ = state
                .commit_bytes(path[0].constraint().vocab().bytes_of(draft[0]).unwrap_or_default());
            return;
        }
    };
    assert_eq!(observe(state), observe(&path[committed]));
    earlier.extend(path.drain(..committed));
}
