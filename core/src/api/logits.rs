//! Applies a mask to a model's logits.
//!
//! A batch's logits do not fit in the processor's caches, so what counts is how many are touched.
//! With AVX2 the same loops were no faster, and on 32-bit logits up to twice as slow.

use std::hint::select_unpredictable;

/// The words of a mask that are applied in one way. A vocabulary's ranges differ, since it is
/// sorted by frequency, but one choice for each word would often be mispredicted.
const BLOCK_WORDS: usize = 32;
/// Up to this many forbidden logits of a block are stored one by one. In a JSON string, where one
/// in 25 is forbidden, that takes 10 µs for 128,000 against 18 µs for selecting them all.
const MOST_STORED_SINGLY: u32 = 128;

/// Sets to `forbidden` each logit whose token is not in `mask`, those past its end included.
pub fn apply_mask<T: Copy>(logits: &mut [T], mask: &[u32], forbidden: T) {
    let (within, beyond) = logits.split_at_mut(logits.len().min(mask.len() * 32));
    beyond.fill(forbidden);
    let (blocks, tail) = within.as_chunks_mut::<{ BLOCK_WORDS * 32 }>();
    for (logits, words) in blocks.iter_mut().zip(mask.as_chunks::<BLOCK_WORDS>().0) {
        let (all, any) = words.iter().fold((u32::MAX, 0), |(all, any), it| (all & it, any | it));
        match (all, any) {
            (u32::MAX, _) => {}
            (_, 0) => logits.fill(forbidden),
            _ if count_forbidden(words) <= MOST_STORED_SINGLY => store(logits, words, forbidden),
            _ => select(logits, words, forbidden),
        }
    }
    select(tail, &mask[blocks.len() * BLOCK_WORDS..], forbidden);
}

fn count_forbidden(words: &[u32]) -> u32 {
    words.iter().map(|word| word.count_zeros()).sum()
}

/// Writes only the forbidden logits of a block. Words go in pairs, so fewer loops have to end.
fn store<T: Copy>(logits: &mut [T], words: &[u32], forbidden: T) {
    let groups = logits.as_chunks_mut::<64>().0;
    for (logits, &[low, high]) in groups.iter_mut().zip(words.as_chunks().0) {
        let mut left = !(u64::from(high) << 32 | u64::from(low));
        while left != 0 {
            logits[left.trailing_zeros() as usize] = forbidden;
            left &= left - 1;
        }
    }
}

/// Writes each logit, with its own value or with `forbidden`.
fn select<T: Copy>(logits: &mut [T], words: &[u32], forbidden: T) {
    let apply = |logits: &mut [T], word: u32| {
        // A select on constant bits, with no branch, is what the compiler vectorises. Without the hint
        // it branches on 64-bit items, which takes ten times as long under a random mask.
        for (bit, logit) in logits.iter_mut().enumerate() {
            *logit = select_unpredictable(word & (1 << bit) == 0, forbidden, *logit);
        }
    };
    let (whole, tail) = logits.as_chunks_mut::<32>();
    for (logits, &word) in whole.iter_mut().zip(words) {
        match word {
            0 => logits.fill(forbidden),
            _ => apply(logits, word),
        }
    }
    apply(tail, words.get(whole.len()).copied().unwrap_or(0));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_block_agrees_with_reading_each_bit() {
        let mut chance = fastrand::Rng::with_seed(0);
        let mut allowed = Vec::new();
        for percent in [100, 0, 96, 50, 1, 96] {
            allowed.extend((0..BLOCK_WORDS * 32).map(|_| chance.u8(..100) < percent));
        }
        let pack = |bits: &[bool]| bits.iter().rfold(0, |word, &bit| word << 1 | u32::from(bit));
        let mask: Vec<u32> = allowed.chunks(32).map(pack).collect();
        for words in [0, 1, BLOCK_WORDS, mask.len() - 1, mask.len()] {
            for width in [0, 31, 1024, 1025, allowed.len() - 7, allowed.len(), allowed.len() + 40] {
                let mut logits: Vec<_> = (0..width).map(Some).collect();
                apply_mask(&mut logits, &mask[..words], None);
                let kept = |id: usize| (id < words * 32 && allowed[id]).then_some(id);
                assert_eq!(logits, (0..width).map(kept).collect::<Vec<_>>());
            }
        }
    }
}
