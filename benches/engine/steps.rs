//! What each operation costs.

use std::hint::black_box;

use anyhow::Result;
use glrmask::{CompileOptions, Constraint, ConstraintState, Optimization};

use crate::least_seconds;
use crate::workload::{ORDER, Workload, decode, grammar, order, vocab_of};

pub fn report(workload: &Workload) -> Result<()> {
    println!("| Operation | µs |\n| --- | ---: |");
    let row = |name: &str, seconds: f64| println!("| {name} | {:.2} |", seconds * 1e6);
    let nothing = || Ok(());

    row("Build the vocabulary", least_seconds(5, nothing, |_| vocab_of(&workload.ids))?);
    let in_unscanned_string = || {
        let string = grammar(r#"{"type": "string"}"#);
        // Any other mode may make this scan in the compile.
        let lazy = CompileOptions { optimization: Optimization::FastBuild, ..Default::default() };
        let mut state = string.compile(&vocab_of(&workload.ids)?, &lazy)?.start();
        state.commit_bytes(b"\"")?;
        Ok(state)
    };
    let scan = least_seconds(5, in_unscanned_string, |state| Ok(state.warm_mask()?))?;
    row("Scan it for a JSON string, once per process", scan);

    let schema = grammar(&order(0));
    let compile = |_: &mut ()| Ok(schema.compile(&workload.vocab, &Default::default())?);
    row("Compile a schema of eight keys", least_seconds(500, nothing, compile)?);
    let artifact = workload.compile(&order(0))?.save(true);
    let load = |_: &mut ()| Ok(Constraint::load(&artifact, Some(&workload.vocab))?);
    row("Load it from an artifact", least_seconds(500, nothing, load)?);

    let tokens = workload.tokens(ORDER);
    let per_token = |seconds: f64| seconds / tokens.len() as f64;
    let step = |state: &mut ConstraintState| decode(state, &tokens);
    row("Commit and mask, first use", per_token(least_seconds(500, || workload.orders(), step)?));
    let used = workload.orders()?;
    let again = || Ok(used.clone());
    row("Commit and mask, later uses", per_token(least_seconds(500, again, step)?));
    let commit = |state: &mut ConstraintState| {
        Ok(tokens.iter().try_for_each(|&id| state.commit_token(id))?)
    };
    row("Commit alone", per_token(least_seconds(500, again, commit)?));

    let mut mask = vec![0; used.constraint().mask_len()];
    for (place, text) in [("in a string", r#"{"id": 1, "customer": "A"#), ("between keys", "{")] {
        let mut state = used.clone();
        state.commit_bytes(text.as_bytes())?;
        let fill =
            |_: &mut ()| Ok((0..100).try_for_each(|_| state.fill_mask(black_box(&mut mask)))?);
        row(&format!("Mask alone, {place}"), least_seconds(500, nothing, fill)? / 100.0);
    }
    Ok(())
}
