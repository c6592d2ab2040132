//! The worked example of `docs/architecture.md`, stage by stage.

use std::collections::BTreeSet;

use super::step::{Step, StepInput};
use super::{Allowed, Engine, SuffixesId};
use crate::limits::Budget;
use crate::parser::Lexeme;
use crate::vocab::TokenId;
use crate::{Grammar, JsonSchemaOptions, Vocab, Whitespace};

const PAGE: &str = include_str!("../../../docs/architecture.md");

type Tokens = BTreeSet<TokenId>;

/// What follows `name` on its line of the page.
fn given(name: &str) -> &'static str {
    PAGE.lines().find_map(|line| line.strip_prefix(&format!("{name}  "))).unwrap().trim()
}

#[track_caller]
fn assert_row(engine: &Engine, stage: &str, tokens: &Tokens, left: Option<SuffixesId>) {
    let spelling = |token| str::from_utf8(engine.vocab.bytes_of(token).unwrap()).unwrap();
    let mut suffixes = Vec::new();
    for view in left.iter().flat_map(|&left| &engine.parts(left).views) {
        let (trie, above) = (&view.trie, view.trie.depth(view.node));
        let children = trie.children(view.node).filter(|&it| view.first.contains(trie.label(it)));
        for (token, length) in children.flat_map(|child| trie.entries_from(child)) {
            let whole = spelling(token);
            let (read, rest) = whole.split_at(whole.len() - (length - above) as usize);
            suffixes.push((whole, format!("`{read}·{rest}` ")));
        }
    }
    suffixes.sort();
    let suffixes: String = suffixes.into_iter().map(|(_, shown)| shown).collect();
    let tokens: BTreeSet<_> = tokens.iter().map(|&token| spelling(token)).collect();
    let tokens: String = tokens.iter().map(|token| format!("`{token}` ")).collect();
    let row = format!("| {stage} | {tokens}| {suffixes}|");
    assert!(PAGE.contains(&row), "the page lacks the row {row}");
}

fn tokens_of(step: &Step) -> Tokens {
    step.sets.iter().flat_map(|set| set.ids()).chain(step.ids.iter().copied()).collect()
}

#[test]
fn the_page_shows_what_the_engine_does() {
    let vocab = Vocab::new((0..).zip(given("vocabulary").split_whitespace())).unwrap();
    let options = JsonSchemaOptions { whitespace: Whitespace::Compact, ..Default::default() };
    let grammar = Grammar::from_json_schema(given("schema"), options);
    let constraint = grammar.compile(&vocab, &Default::default()).unwrap();
    let (context, budget) = (constraint.context(), &mut Budget::unlimited());
    let mut position = context.engines.start();
    assert!(position.take_bytes(given("text").as_bytes(), context).unwrap());

    let engine: &Engine = &position.parse.engine;
    let [branch] = &position.parse.branches[..] else { panic!("there is one branch") };
    let Lexeme::Pattern(state, lexing, _) = branch.lexeme else { panic!("a number is open") };
    let scanned = engine.scan((state, lexing.into(), SuffixesId::WHOLE), budget).unwrap();
    let inside: Tokens = scanned.inside.ids().collect();
    assert_row(engine, "Scan", &inside, scanned.rest);

    let step =
        engine.step(branch.frame, StepInput::Suffixes(scanned.rest.unwrap()), budget).unwrap();
    let [(array, left)] = step.finished[..] else { panic!("one rule is finished") };
    assert_row(engine, "Step", &tokens_of(step), Some(left));

    let below = branch.stack.returns(array).next().unwrap();
    let walked = engine.step(below.frame, StepInput::Suffixes(left), budget).unwrap();
    assert!(below.below.is_empty());
    assert_row(engine, "Walk", &tokens_of(walked), None);

    let mut allowed = Allowed::default();
    position.gather(&mut allowed, context, budget).unwrap();
    let mask: Tokens = allowed.ids().collect();
    assert_row(engine, "Veto", &(&(&inside | &tokens_of(step)) - &mask), None);
    assert_row(engine, "Mask", &mask, None);
}
