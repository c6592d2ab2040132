#![no_main]

use glrmask_fuzz::{artifacts, on_small_stack};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    on_small_stack(|| artifacts::load(input));
});
