//! The Rust side of `test_languages.py`, which describes the protocol. It calls the engine directly.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use glrmask::{CompileOptions, Constraint, Grammar, LarkOptions, LarkProfile, Optimization};
use glrmask::{PreparedGrammar, Vocab};
use serde::Deserialize;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
struct Job {
    tokens: Vec<Vec<u8>>,
    end_token: u32,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    format: String,
    source: String,
    optimization: String,
    walks: Vec<Vec<u32>>,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [job, action, folder] = &arguments[..] else {
        return Err("usage: cross-driver JOB save|load FOLDER".into());
    };
    let job: Job = serde_json::from_slice(&fs::read(job)?)?;
    let vocab = Vocab::new((0..).zip(&job.tokens))?;
    let mut traces = Vec::new();
    for (index, case) in job.cases.iter().enumerate() {
        let stem = Path::new(folder).join(index.to_string());
        let options = CompileOptions {
            optimization: optimization(&case.optimization)?,
            end_tokens: Some(vec![job.end_token]),
            ..CompileOptions::default()
        };
        let constraints = match &**action {
            "save" => vec![save(case, &vocab, &options, stem)?],
            _ => load(&vocab, &options, stem)?,
        };
        traces.push(constraints.iter().map(|it| trace(it, case)).collect::<Result<Vec<_>>>()?);
    }
    println!("{}", json!(traces));
    Ok(())
}

fn save(case: &Case, vocab: &Vocab, options: &CompileOptions, stem: PathBuf) -> Result<Constraint> {
    let grammar = grammar(case)?;
    let constraint = grammar.compile(vocab, options)?;
    let prepared = grammar.prepare(vocab, &Default::default())?;
    fs::write(stem.with_extension("embedded"), constraint.save(false))?;
    fs::write(stem.with_extension("external"), constraint.save(true))?;
    fs::write(stem.with_extension("prepared"), prepared.save(false)?)?;
    Ok(constraint)
}

fn load(vocab: &Vocab, options: &CompileOptions, stem: PathBuf) -> Result<Vec<Constraint>> {
    let read = |kind| fs::read(stem.with_extension(kind));
    Ok(vec![
        Constraint::load(&read("embedded")?, None)?,
        Constraint::load(&read("external")?, Some(vocab))?,
        PreparedGrammar::load(&read("prepared")?, Some(vocab))?.link(options)?,
    ])
}

fn trace(constraint: &Constraint, case: &Case) -> Result<Vec<Value>> {
    let (mut steps, mut mask) = (Vec::new(), vec![0; constraint.mask_len()]);
    for walk in &case.walks {
        let mut state = constraint.start();
        for &token in walk {
            state.fill_mask(&mut mask)?;
            let is_allowed = state.commit_token(token).is_ok();
            let markers = state.marker_events().iter().map(|it| (it.id, it.byte_offset));
            steps.push(json!([mask, is_allowed, state.is_accepting(), Vec::from_iter(markers)]));
        }
    }
    Ok(steps)
}

fn grammar(Case { format, source, .. }: &Case) -> Result<Grammar> {
    let lark = |profile| Grammar::from_lark(source, LarkOptions { profile, ..Default::default() });
    Ok(match &**format {
        "ebnf" => Grammar::from_ebnf(source),
        "gbnf" => Grammar::from_gbnf(source),
        "glrm" => Grammar::from_glrm(source),
        "json_schema" => Grammar::from_json_schema(source, Default::default()),
        "lark" => lark(LarkProfile::Recognition),
        "lark-llm" => lark(LarkProfile::Llm),
        "regex" => Grammar::from_regex(source),
        _ => return Err(format!("unknown format: {format}").into()),
    })
}

fn optimization(name: &str) -> Result<Optimization> {
    Ok(match name {
        "auto" => Optimization::Auto,
        "balanced" => Optimization::Balanced,
        "fast-build" => Optimization::FastBuild,
        "fast-runtime" => Optimization::FastRuntime,
        _ => return Err(format!("unknown optimization: {name}").into()),
    })
}
