//! Every way to get from a sketch to a constraint. All must behave alike.

use glrmask::{
    Binding, BoundaryTrigger, Cfg, CfgBuilder, CompileOptions, Constraint, Expr, Grammar,
};
use glrmask::{ErrorKind, Result, Rule, SlotKind, Vocab, VocabOptions};
use glrmask::{Lexing, Limits, Optimization, PrepareOptions, PreparedGrammar, Regex, Requirement};

use crate::sketch::{Body, Pattern, Sketch, TWINS, Tokens, WIDENED};

/// Why the grammar does not compile, or link.
pub fn errors(sketch: &Sketch, tokens: &Tokens) -> [Option<ErrorKind>; 2] {
    let options = VocabOptions { exact_only_ids: tokens.exact_only.clone(), ..Default::default() };
    let (vocab, options) =
        (Vocab::with_options(tokens.spelled.clone(), &options).unwrap(), Default::default());
    let results =
        [source_bound(sketch).compile(&vocab, &options), prepared(sketch, &vocab).link(&options)];
    results.map(|it| it.err().map(|error| error.kind()))
}

pub fn constraints(sketch: &Sketch, tokens: &Tokens) -> Result<Vec<(&'static str, Constraint)>> {
    let vocab_with = |cache_bytes| {
        let options = VocabOptions {
            exact_only_ids: tokens.exact_only.clone(),
            cache_bytes,
            ..Default::default()
        };
        Vocab::with_options(tokens.spelled.clone(), &options).unwrap()
    };
    let vocab = vocab_with(1 << 20);
    let options = |optimization, boundary_trigger| CompileOptions {
        optimization,
        boundary_trigger,
        end_tokens: Some(tokens.end.clone()),
        // Prefilling runs until the budget ends, which the default would put far off.
        limits: Limits { compile_work: 200_000, ..Limits::default() },
        ..CompileOptions::default()
    };
    let bound = source_bound(sketch);
    let compile = |optimization| bound.compile(&vocab, &options(optimization, None));
    let link = |prepared: &PreparedGrammar, trigger| {
        prepared.link(&options(Optimization::Auto, Some(trigger)))
    };

    let with_caches_of = |bytes| {
        let mut options = options(Optimization::Auto, None);
        options.limits.cache_bytes = bytes;
        bound.compile(&vocab_with(bytes), &options)
    };
    let prepared = prepared(sketch, &vocab);
    let filled = compile(Optimization::FastRuntime)?;
    Ok(vec![
        ("auto", compile(Optimization::Auto)?),
        ("fast build", compile(Optimization::FastBuild)?),
        ("balanced", compile(Optimization::Balanced)?),
        ("without caches", with_caches_of(0)?),
        ("with tiny caches", with_caches_of(6000)?),
        ("linked", link(&prepared, BoundaryTrigger::Tokens)?),
        ("loaded and linked", link(&reloaded(&prepared), BoundaryTrigger::Exact)?),
        (
            "loaded",
            Constraint::load(&compile(Optimization::Auto)?.save(true), Some(&vocab)).unwrap(),
        ),
        ("loaded with tables", Constraint::load(&filled.save(false), None).unwrap()),
        ("fast runtime", filled),
    ])
}

fn reloaded(prepared: &PreparedGrammar) -> PreparedGrammar {
    PreparedGrammar::load(&prepared.save(false).unwrap(), None).unwrap()
}

/// Children are bound with all their own slots filled.
fn source_bound(sketch: &Sketch) -> Grammar {
    let (cfg, token_slots) = build(sketch);
    let mut grammar = Grammar::from_cfg(cfg);
    for (index, child) in sketch.children.iter().enumerate() {
        grammar.bind(&format!("child{index}"), source_bound(child)).unwrap();
    }
    for (name, ids) in token_slots {
        grammar.bind(&name, Binding::Ids(ids)).unwrap();
    }
    grammar
}

/// Children are bound while still open, and their slots are filled by path.
fn prepared(sketch: &Sketch, vocab: &Vocab) -> PreparedGrammar {
    let open = |sketch| {
        Grammar::from_cfg(build(sketch).0).prepare(vocab, &PrepareOptions::default()).unwrap()
    };
    let (mut root, mut pending) = (reloaded(&open(sketch)), vec![(String::new(), sketch)]);
    while let Some((path, sketch)) = pending.pop() {
        for (index, child) in sketch.children.iter().enumerate() {
            root.bind(&format!("{path}child{index}"), open(child)).unwrap();
            pending.push((format!("{path}child{index}::"), child));
        }
        for (name, mut ids) in build(sketch).1 {
            ids.sort_unstable();
            ids.dedup();
            root.bind(&format!("{path}{name}"), vocab.tokens(ids).unwrap()).unwrap();
        }
    }
    root
}

/// The grammar with a slot for each child and set of tokens, and what the latter should hold.
fn build(sketch: &Sketch) -> (Cfg, Vec<(String, Vec<u32>)>) {
    let mut builder = CfgBuilder::default();
    let rules = sketch.rules.iter().map(|_| builder.rule()).collect();
    let longest = if sketch.is_auto { Lexing::Auto } else { Lexing::Longest };
    let mut lowering =
        Lowering { builder, rules, token_slots: Vec::new(), is_wide: sketch.is_wide, longest };
    (0..sketch.children.len()).for_each(|index| _ = lowering.expr(&Body::Child(index)));
    for (index, body) in sketch.rules.iter().enumerate() {
        let body = lowering.expr(body);
        lowering.builder.define(lowering.rules[index], &body);
    }
    lowering.longest = Lexing::Longest;
    for ignored in &sketch.ignored {
        let Expr::Atom(terminal) = lowering.expr(ignored) else { unreachable!() };
        lowering.builder.ignore(terminal);
    }
    (lowering.builder.finish(lowering.rules[0]), lowering.token_slots)
}

struct Lowering {
    builder: CfgBuilder,
    rules: Vec<Rule>,
    token_slots: Vec<(String, Vec<u32>)>,
    is_wide: bool,
    /// How the terminals that take their longest match are lexed.
    longest: Lexing,
}

impl Lowering {
    fn expr(&mut self, body: &Body) -> Expr {
        let mut slot =
            |name, kind| self.builder.slot(Requirement { name, kind, span: None }).into();
        match body {
            Body::Child(index) => slot(format!("child{index}"), SlotKind::Grammar),
            Body::Tokens(ids) => {
                let name = format!("tokens{}", self.token_slots.len());
                self.token_slots.push((name.clone(), ids.clone()));
                slot(name, SlotKind::Token)
            }
            Body::Literal(text) => self.builder.literal(text.as_bytes()).into(),
            Body::Terminal { pattern, longest } => {
                let lexing = if *longest { self.longest } else { Lexing::Any };
                self.builder.pattern(regex(pattern, self.is_wide).utf8(), lexing).unwrap().into()
            }
            Body::Rule(index) => self.rules[*index].into(),
            Body::Marker(id) => self.builder.marker(*id).into(),
            Body::Sequence(parts) => Expr::Sequence(parts.iter().map(|it| self.expr(it)).collect()),
            Body::Choice(parts) => Expr::Choice(parts.iter().map(|it| self.expr(it)).collect()),
            Body::Repeat(body, min, max) => {
                Expr::Repeat { body: Box::new(self.expr(body)), min: *min, max: *max }
            }
        }
    }
}

fn regex(pattern: &Pattern, is_wide: bool) -> Regex {
    let regex = |operand| regex(operand, is_wide);
    let class = |chars: &[char]| {
        let twins = (is_wide && chars.contains(&WIDENED)).then_some(TWINS);
        Regex::char_in(chars.iter().map(|&it| it..=it).chain(twins))
    };
    let spelled_out = |word: &String| Regex::sequence(word.chars().map(|it| class(&[it])));
    match pattern {
        Pattern::Class(chars) => class(chars),
        Pattern::Words(words) if is_wide && words.iter().any(|it| it.contains(WIDENED)) => {
            Regex::union(words.iter().map(spelled_out))
        }
        Pattern::Words(words) => Regex::one_of(words.clone()),
        Pattern::Then(pair) => regex(&pair[0]).then(regex(&pair[1])),
        Pattern::Or(pair) => regex(&pair[0]).or(regex(&pair[1])),
        Pattern::And(pair) => regex(&pair[0]).and(regex(&pair[1])),
        Pattern::Minus(pair) => regex(&pair[0]).minus(regex(&pair[1])),
        Pattern::Repeat(body, min, max) => regex(body).repeat(*min, *max),
        Pattern::Length(body, min, max) => regex(body).with_length(*min, *max),
        Pattern::Shortest(body) => regex(body).shortest(),
    }
}
