//! The compiler flags of a build that other machines will run.

use anyhow::Result;
use cargo_config2::{Config, Flags};

use super::target::{System, Target};

/// The caller's flags, wherever they were set, less those that choose a processor. The result is
/// for `CARGO_ENCODED_RUSTFLAGS`, which hides every other source.
pub fn portable(config: &Config, target: Target) -> Result<Flags> {
    let mut given = config.rustflags(target.triple)?.unwrap_or_default().flags.into_iter();
    let mut kept = Vec::new();
    while let Some(flag) = given.next() {
        let words = match flag.as_str() {
            "-C" | "--codegen" => [flag].into_iter().chain(given.next()).collect(),
            _ => vec![flag],
        };
        if chooses_processor(&words.concat()) {
            eprintln!("Leaving out `{}`, so that the binary is portable.", words.join(" "));
        } else {
            kept.extend(words);
        }
    }
    match target.system {
        // musl links statically by default, which rules out a dynamic library.
        System::Musl => kept.push("-Ctarget-feature=-crt-static".into()),
        // Neither Windows nor Node comes with Visual C++'s runtime.
        System::Windows => kept.push("-Ctarget-feature=+crt-static".into()),
        System::Glibc | System::MacOs => {}
    }
    Ok(kept.into())
}

fn chooses_processor(flag: &str) -> bool {
    let option = ["-C", "--codegen=", "--codegen"].iter().find_map(|it| flag.strip_prefix(it));
    let name = option.and_then(|it| it.split('=').next()).unwrap_or_default();
    // rustc takes either spelling.
    matches!(name.replace('_', "-").as_str(), "target-cpu" | "target-feature")
}
