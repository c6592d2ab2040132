//! Masks, validation, commits and rollback always agree. The judge is a stack of clones.

use fastrand::Rng;
use glrmask::{ConstraintState, apply_mask, fill_masks};

use crate::sketch::{Sketch, Tokens};
use crate::{forms, mask};

fn observe(state: &ConstraintState) -> impl PartialEq + std::fmt::Debug + use<> {
    (mask(state), format!("{state:?}"), state.marker_events().to_vec())
}

#[test]
fn rolling_back_gives_the_state_that_a_clone_kept() {
    let (mut deepest, mut ends_undone, mut failures_undone) = (0, 0, 0);
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let tokens = Tokens::random(random, 25);
        // Some match no text.
        let Ok(mut forms) = forms::constraints(&Sketch::random(random, &tokens, 1), &tokens) else {
            continue;
        };
        forms.retain(|(form, _)| ["auto", "without caches"].contains(form));
        for (form, constraint) in forms {
            let constraint = match random.bool() {
                true => constraint.with_end_tokens(&[random.u32(..50)]).unwrap(),
                false => constraint,
            };
            let (mut state, mut earlier) = (constraint.start(), Vec::new());
            for _ in 0..80 {
                let is_stuck = state.is_rejected() || state.is_terminated();
                if random.u8(..if is_stuck { 2 } else { 12 }) == 0 && !earlier.is_empty() {
                    let count = random.usize(1..=earlier.len()).min(random.usize(1..20));
                    ends_undone += usize::from(state.is_terminated());
                    failures_undone += usize::from(state.is_rejected());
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
            assert_every_view_of_the_mask_agrees(&earlier[earlier.len().saturating_sub(4)..]);
            state.reset();
            assert_eq!(observe(&state), observe(&constraint.start()), "seed {seed}, {form}");
        }
    }
    assert!(deepest > 50, "no sequence reached past a few checkpoints");
    assert!(ends_undone > 100 && failures_undone > 100, "{ends_undone}, {failures_undone}");
}

/// A batch's rows, applied to logits, keep just the IDs that validate.
fn assert_every_view_of_the_mask_agrees(states: &[ConstraintState]) {
    let row_words = states.first().map_or(1, |state| state.constraint().mask_len());
    let mut masks = vec![7; states.len() * row_words];
    fill_masks(&Vec::from_iter(states.iter().map(Some)), &mut masks, row_words).unwrap();
    for (state, row) in states.iter().zip(masks.chunks(row_words)) {
        let mut logits = vec![true; 32 * row_words + 5];
        apply_mask(&mut logits, row, false);
        for (id, is_kept) in (0..).zip(logits) {
            assert_eq!(state.validate_tokens(&[id]), Ok(is_kept.into()));
        }
    }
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
