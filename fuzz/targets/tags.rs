#![no_main]

use glrmask_fuzz::{json, on_small_stack, sources};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

fuzz_target!(|input: &[u8]| {
    on_small_stack(|| sources::tags(input));
});

fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
    json::mutate(&mut buffer[..], length, most, seed)
        .unwrap_or_else(|| fuzzer_mutate(buffer, length, most))
});
