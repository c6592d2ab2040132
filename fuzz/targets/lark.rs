#![no_main]

use glrmask_fuzz::{on_small_stack, sources};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    on_small_stack(|| sources::lark(input));
});
