//! Under a schema with few values, a text is live exactly if it begins a spelling of one of them.

use std::collections::BTreeSet;

use fastrand::Rng;
use glrmask::{CompileOptions, Constraint, ConstraintState, ErrorKind, Grammar, JsonSchemaOptions};
use glrmask::{KeyOrder, Limits, Optimization, Vocab, Whitespace};

use crate::sketch::{Sketch, Value};
use crate::spelling::Style;
use crate::{mask, random_vocab};

const PIECES: [&str; 34] = [
    "\"", "\"", "\"a\"", "\"b\"", "\"\"", "\"x\"", "\":", "\",", ",\"", "{\"", "{", "}", "[", "]",
    ",", ",", ":", " ", "a", "b", "x", "y", "0", "1", "9", ".0", ".5", "é", "\\n", "\\u006", "\\",
    "true", "false", "\"a\":1",
];
/// Enough to spell everything, with escapes in lower case.
const BYTES: &[u8] = b"\"[]{},: abxy0123456789.\\ntruefls\xC3\xA9";

#[test]
fn masks_commits_and_forcing_agree_with_the_oracle() {
    let steps: usize = (0..260).map(judge).sum();
    assert!(steps > 3000, "only {steps} steps were judged: too many schemas are trivial");
}

#[test]
#[ignore = "takes minutes; run it after changing the engine"]
fn many_more_seeds_agree_with_the_oracle() {
    // Its unique arrays of unique arrays nearly run out of numbers, and the search passes `step_work`.
    const TOO_COSTLY: u64 = 9149;
    (1000..12_000).filter(|&seed| seed != TOO_COSTLY).for_each(|seed| _ = judge(seed));
}

/// Returns how many steps were judged.
fn judge(seed: u64) -> usize {
    let random = &mut Rng::with_seed(seed);
    let depth = random.u32(1..=3);
    let sketch = Sketch::container(random, depth);
    let Some(values) = sketch.values() else { return 0 };
    let style = Style {
        whitespace: [Whitespace::Flexible, Whitespace::Compact, Whitespace::Spaced]
            [random.usize(..3)],
        key_order: [KeyOrder::Required, KeyOrder::Any][random.usize(..2)],
    };
    let (Style { whitespace, key_order }, schema) = (style, sketch.schema());
    // Where items of a tuple are told apart by being integers, those have no spelling such as `0.0`.
    if [r#""prefixItems":[{"#, "multipleOf", "integer"].iter().all(|it| schema.contains(it)) {
        return 0;
    }
    let max_digits = 100.try_into().unwrap();
    let options = JsonSchemaOptions { whitespace, key_order, max_digits, ..Default::default() };
    let (grammar, name) =
        (Grammar::from_json_schema(&schema, options), format!("seed {seed}, {style:?}: {schema}"));
    let vocab = random_vocab(random, BYTES, &PIECES, 400);
    match grammar.compile(&vocab, &Default::default()) {
        Err(error) if error.kind() == ErrorKind::Unsatisfiable && values.is_empty() => return 0,
        // Telling a tuple's items apart can take an array that fails the `uniqueItems` of one of them.
        Err(error) if error.kind() == ErrorKind::Unsupported && is_in_tuple(&error, &schema) => {
            return 0;
        }
        result => assert!(result.is_ok() && !values.is_empty(), "{name}\n{result:?}"),
    }
    let forms = forms(&grammar, &vocab);
    (0..3).map(|_| walk(&name, random, &forms, style, values.iter().collect())).sum()
}

/// Whether an error lies within any item of an array that has `prefixItems`, the later ones included.
fn is_in_tuple(error: &glrmask::Error, schema: &str) -> bool {
    let Some(glrmask::Location::Pointer(pointer)) = error.location() else { return false };
    let schema: serde_json::Value = serde_json::from_str(schema).unwrap();
    let is_tuple =
        |end: usize| schema.pointer(&format!("{}/prefixItems/0", &pointer[..end])).is_some();
    ["/prefixItems/", "/items/"]
        .iter()
        .any(|step| pointer.match_indices(step).any(|it| is_tuple(it.0)))
}

fn forms(grammar: &Grammar, vocab: &Vocab) -> Vec<Constraint> {
    let compile = |grammar: &Grammar, optimization, cache_bytes| {
        let limits = Limits { cache_bytes, ..Limits::default() };
        grammar
            .compile(vocab, &CompileOptions { optimization, limits, ..Default::default() })
            .unwrap()
    };
    let mut parent = Grammar::from_glrm("start s  extern grammar json  nt s = json");
    parent.bind("json", grammar.clone()).unwrap();
    let saved = compile(grammar, Optimization::Balanced, 1 << 20).save(true);
    vec![
        compile(grammar, Optimization::Auto, 1 << 30),
        compile(&parent, Optimization::FastBuild, 0),
        Constraint::load(&saved, Some(vocab)).unwrap(),
    ]
}

fn walk(
    name: &str,
    random: &mut Rng,
    forms: &[Constraint],
    style: Style,
    mut values: Vec<&Value>,
) -> usize {
    let vocab = forms[0].vocab();
    let mut states: Vec<_> = forms.iter().map(Constraint::start).collect();
    let (mut text, mut masks) = (Vec::new(), Vec::<BTreeSet<u32>>::new());
    // Longer texts could pass the bound on digits, which the oracle does not know.
    while text.len() < 90 {
        let context = format!("{name}\nafter {}", text.escape_ascii());
        let is_live = |more: &[u8]| {
            let longer = [&text, more].concat();
            values.iter().any(|value| style.begins(value, &longer))
        };
        let next_bytes: Vec<_> = BYTES.iter().copied().filter(|&byte| is_live(&[byte])).collect();
        let live = vocab.entries().filter(|(_, it)| next_bytes.contains(&it[0]) && is_live(it));
        let allowed: BTreeSet<_> = live.map(|(id, _)| id).collect();
        for state in &states {
            let wrong = &mask(state) ^ &allowed;
            let shown = |id| {
                (vocab.bytes_of(id).unwrap().escape_ascii().to_string(), allowed.contains(&id))
            };
            assert_eq!(wrong.into_iter().map(shown).collect::<Vec<_>>(), [], "{context}");
            assert_eq!(
                state.is_accepting(),
                values.iter().any(|it| style.spells(it, &text)),
                "{context}"
            );
        }
        assert_commits_agree(&states[0], &allowed, &context);
        // An escape's letters may be capitals, and white space need not be a space.
        if !text.contains(&b'\\') && style.whitespace != Whitespace::Flexible {
            let only = next_bytes.first().filter(|_| next_bytes.len() == 1);
            assert_eq!(states[0].forced_bytes().unwrap().first(), only, "{context}");
        }

        let Some(id) = pick(random, vocab, &allowed) else { break };
        masks.push(allowed);
        states.iter_mut().for_each(|state| state.commit_token(id).unwrap());
        text.extend_from_slice(vocab.bytes_of(id).unwrap());
        values.retain(|value| style.begins(value, &text));
    }
    for state in &mut states {
        let kept = random.usize(..masks.len());
        state.rollback(masks.len() - kept).unwrap();
        assert_eq!(mask(state), masks[kept], "{name}\nback to {kept} of {}", text.escape_ascii());
    }
    masks.len()
}

fn assert_commits_agree(state: &ConstraintState, allowed: &BTreeSet<u32>, context: &str) {
    for (id, bytes) in state.constraint().vocab().entries() {
        let is_taken = state.validate_tokens(&[id]).unwrap() == 1;
        assert_eq!(is_taken, allowed.contains(&id), "{context}, then {}", bytes.escape_ascii());
    }
}

/// Seldom one that closes a container, so that the values get used up.
fn pick(random: &mut Rng, vocab: &Vocab, allowed: &BTreeSet<u32>) -> Option<u32> {
    let is_plain = |id: &u32| !vocab.bytes_of(*id).unwrap().iter().any(|it| b"]} \\".contains(it));
    let first = *random.choice(allowed)?;
    Some(if is_plain(&first) { first } else { *random.choice(allowed)? })
}
