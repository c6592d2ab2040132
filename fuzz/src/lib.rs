//! What the fuzz targets check, and their first inputs. `docs/fuzzing.md` says how to run them.
//!
//! `core/tests/findings` includes this by its path, so it must not use libFuzzer or `crate::`.

pub mod artifacts;
pub mod json;
mod seeds;
pub mod sources;
pub mod walk;

use std::thread;

use fastrand::Rng;

/// One parser, with what follows when it accepts.
pub struct Target {
    pub name: &'static str,
    /// Panics on a finding. Returns whether the input was accepted.
    pub check: fn(&[u8]) -> bool,
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// All but `oracle`, which makes its grammars from any bytes.
pub const TARGETS: [Target; 9] = [
    Target { name: "artifact", check: artifacts::load, seeds: seeds::artifacts },
    Target { name: "bnf", check: sources::bnf, seeds: || seeds::sources(&["ebnf", "gbnf"]) },
    Target { name: "glrm", check: sources::glrm, seeds: || seeds::sources(&["glrm"]) },
    Target {
        name: "json_schema",
        check: sources::json_schema,
        seeds: || seeds::sources(&["json_schema"]),
    },
    Target { name: "lark", check: sources::lark, seeds: || seeds::sources(&["lark", "lark-llm"]) },
    Target { name: "pattern", check: sources::pattern, seeds: seeds::patterns },
    Target { name: "regex", check: sources::regex, seeds: seeds::patterns },
    Target { name: "tags", check: sources::tags, seeds: seeds::tags },
    Target { name: "tokenizer", check: sources::tokenizer, seeds: seeds::tokenizers },
];

/// Runs `work` on a stack as small as a server's workers have.
pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(512 << 10).spawn_scoped(scope, work);
        worker.unwrap().join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// An input starts with this many bytes that choose the options and the tokens.
const HEADER: usize = 2;

fn split_header(input: &[u8]) -> Option<(Rng, &[u8])> {
    let (&header, rest) = input.split_first_chunk::<HEADER>()?;
    Some((Rng::with_seed(u16::from_le_bytes(header).into()), rest))
}

fn pick<T, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    random.choice(choices).expect("there is a choice")
}
