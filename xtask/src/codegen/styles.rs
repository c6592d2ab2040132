//! Copies the names of the model families from their rows in the core into the definition, so that a
//! new family is written in one place.

use anyhow::{Context, Result};

pub const ROWS: &str = "core/src/tags/families/rows.rs";
const START: &str = "enum ToolStyle {\n";
const END: &str = "};\n";
/// C's constants follow the order of the variants, and this one came after the first three.
const PLACE_OF_AUTO: usize = 3;
const AUTO: &str = "    /// Whichever the vocabulary shows.\n    \"Auto\",\n";

/// `definition` with a variant of `ToolStyle` for each of `rows`.
pub fn with_styles(definition: &str, rows: &str) -> Result<String> {
    let (before, rest) = definition.split_once(START).context("ToolStyle is not declared")?;
    let (_, after) = rest.split_once(END).context("ToolStyle is not closed")?;
    let (mut variants, mut doc) = (Vec::new(), String::new());
    for line in rows.lines() {
        if line.starts_with("    /// ") {
            doc += &format!("{line}\n");
            continue;
        }
        if let Some(name) = line.strip_prefix("    ").and_then(|it| it.strip_suffix(" = Family {"))
        {
            variants.push(format!("{doc}    \"{name}\",\n"));
        }
        doc.clear();
    }
    variants.insert(PLACE_OF_AUTO, AUTO.into());
    let note = format!("    // Written by `cargo xtask codegen` from {ROWS}.\n");
    Ok([before, START, &note, &variants.concat(), END, after].concat())
}
