use glrmask::{
    Binding, BoundaryTrigger, CompileOptions, ErrorKind, Grammar, JsonSchemaOptions, OnUnsupported,
};
use glrmask::{Optimization, PrepareOptions, PreparedGrammar, SlotKind, SourceSpan, Token, Vocab};

use crate::{allowed, byte_vocab, compile, kind, matches, vocab};

fn parent() -> Grammar {
    Grammar::from_glrm("start root\nextern grammar payload\nnt root = \"[\" payload \"]\"")
}

fn with_control() -> Grammar {
    Grammar::from_glrm(r#"start root extern token CONTROL nt root = CONTROL "x""#)
}

fn names(grammar: &Grammar) -> Vec<String> {
    grammar.requirements().unwrap().into_iter().map(|it| it.name).collect()
}

fn prepare(grammar: &Grammar, vocab: &Vocab) -> PreparedGrammar {
    grammar.prepare(vocab, &PrepareOptions::default()).unwrap()
}

#[test]
fn requirements_have_paths_kinds_and_spans() {
    let mut grammar = parent();
    let span = SourceSpan { start_byte: 26, end_byte: 33, line: 2, column: 16 };
    let slot = grammar.requirements().unwrap().remove(0);
    assert_eq!((&*slot.name, slot.kind, slot.span), ("payload", SlotKind::Grammar, Some(span)));
    grammar.bind("payload", with_control()).unwrap();
    let slot = grammar.requirements().unwrap().remove(0);
    assert_eq!(
        (slot.path().collect::<Vec<_>>(), slot.kind),
        (vec!["payload", "CONTROL"], SlotKind::Token)
    );
    assert_eq!(prepare(&grammar, &vocab(&[])).requirements(), [slot]);
}

#[test]
fn a_failed_bind_changes_nothing() {
    let (mut grammar, vocab) = (parent(), vocab(&["[", "x]"]));
    assert_eq!(
        kind(grammar.bind("payload", Grammar::from_glrm("start ("))),
        Some(ErrorKind::Syntax)
    );
    assert_eq!(names(&grammar), ["payload"]);
    grammar.bind("payload", with_control()).unwrap();
    let mut refusal = |name, value: Binding| grammar.bind(name, value).unwrap_err().to_string();
    assert_eq!(refusal("payload", Token(0).into()), "the slot payload is already bound");
    assert_eq!(
        refusal("CONTROL", Token(0).into()),
        "cannot bind CONTROL: the open slots are payload::CONTROL"
    );
    let exact = Grammar::exact(&vocab.tokens([0]).unwrap());
    assert_eq!(
        refusal("payload::CONTROL", exact.into()),
        "the slot payload::CONTROL takes tokens, not a grammar"
    );
    assert_eq!(kind(grammar.compile(&vocab, &Default::default())), Some(ErrorKind::UnboundSlot));

    grammar.bind("payload::CONTROL", Token(99)).unwrap();
    assert_eq!(compile(&grammar, &vocab).start().forced_tokens().unwrap(), [0, 99, 1]);
}

#[test]
fn clones_and_attached_children_are_snapshots() {
    let (mut grammar, mut child) = (parent(), with_control());
    let before = grammar.clone();
    grammar.bind("payload", child.clone()).unwrap();
    child.bind("CONTROL", Token(0)).unwrap();
    assert_eq!(
        [names(&before), names(&grammar), names(&child)],
        [vec!["payload"], vec!["payload::CONTROL"], vec![]]
    );
}

#[test]
fn a_token_may_span_parent_and_child() {
    let vocab = vocab(&["[", "hi", "]", "[hi]", "[h", "[]"]);
    let mut prepared = prepare(&parent(), &vocab);
    assert_eq!(kind(prepared.link(&Default::default())), Some(ErrorKind::UnboundSlot));
    prepared.bind("payload", prepare(&Grammar::from_choices(["hi"]), &vocab)).unwrap();
    assert_eq!(allowed(&prepared.link(&Default::default()).unwrap().start()), [0, 3, 4]);
}

#[test]
fn a_constraint_is_a_child_without_its_end_tokens() {
    let vocab = vocab(&["[", "a", "]"]);
    let options = CompileOptions { end_tokens: Some(vec![1, 500]), ..Default::default() };
    let child = Grammar::from_regex("a").compile(&vocab, &options).unwrap();
    let mut grammar = parent();
    grammar.bind("payload", child.to_grammar()).unwrap();
    let constraint = compile(&grammar, &vocab);
    assert_eq!(
        (constraint.start().forced_tokens().unwrap(), constraint.extent()),
        (vec![0, 1, 2], 100)
    );
    assert_eq!(
        kind(grammar.compile(&byte_vocab(), &Default::default())),
        Some(ErrorKind::VocabMismatch)
    );
}

#[test]
fn bound_tokens_are_checked_against_the_vocabulary() {
    let (ours, equal, other) = (vocab(&["x"]), vocab(&["x"]), vocab(&["y"]));
    let compiled = |value: Binding| {
        let mut grammar = with_control();
        grammar.bind("CONTROL", value).unwrap();
        grammar
            .compile(&ours, &Default::default())
            .map(|it| allowed(&it.start()))
            .map_err(|error| error.kind())
    };
    assert_eq!(compiled(Token(500).into()), Err(ErrorKind::InvalidArgument));
    assert_eq!(compiled(Binding::Ids(vec![500, 0])), Ok(vec![0, 500]));
    assert_eq!(compiled(equal.tokens([98]).unwrap().into()), Ok(vec![98]));
    assert_eq!(compiled(other.tokens([98]).unwrap().into()), Err(ErrorKind::VocabMismatch));
    let foreign = prepare(&Grammar::from_regex("x"), &other);
    assert_eq!(
        kind(prepare(&parent(), &ours).bind("payload", foreign)),
        Some(ErrorKind::VocabMismatch)
    );
}

#[test]
fn errors_and_warnings_name_the_child() {
    let compiled = |on_unsupported| {
        let options = JsonSchemaOptions { on_unsupported, ..Default::default() };
        let mut grammar = parent();
        grammar
            .bind(
                "payload",
                Grammar::from_json_schema(r#"{"not": {"uniqueItems": true}}"#, options),
            )
            .unwrap();
        grammar.compile(&byte_vocab(), &Default::default())
    };
    let place = "/not/uniqueItems: in the grammar bound to payload: ";
    assert!(compiled(OnUnsupported::Error).unwrap_err().to_string().starts_with(place));
    assert!(compiled(OnUnsupported::Relax).unwrap().warnings()[0].to_string().starts_with(place));
}

#[test]
fn a_child_used_twice_at_every_level_is_copied_once() {
    let pair = Grammar::from_glrm("start s extern grammar a extern grammar b nt s = a b?");
    let mut grammar = Grammar::from_choices(["x"]);
    for _ in 0..60 {
        let mut outer = pair.clone();
        outer.bind("a", grammar.clone()).and_then(|()| outer.bind("b", grammar)).unwrap();
        grammar = outer;
    }
    assert!(matches(&compile(&grammar, &byte_vocab()), "xxx"));
}

#[test]
fn each_boundary_trigger_works_out_more_and_a_link_can_override_it() {
    use BoundaryTrigger::{Exact, Tokens};
    let vocab = vocab(&["[", "a", "a]", "aa]"]);
    let filled = |parent_asks, child_asks, boundary_trigger| {
        let prepare = |grammar: Grammar, boundary_trigger| {
            grammar
                .prepare(&vocab, &PrepareOptions { boundary_trigger, ..Default::default() })
                .unwrap()
        };
        let mut prepared = prepare(parent(), parent_asks);
        prepared.bind("payload", prepare(Grammar::from_regex("a+"), child_asks)).unwrap();
        let options = CompileOptions {
            optimization: Optimization::FastBuild,
            boundary_trigger,
            ..Default::default()
        };
        prepared.link(&options).unwrap().cache_bytes()
    };
    let none = BoundaryTrigger::None;
    let sizes = [none, Tokens, Exact].map(|trigger| filled(none, none, Some(trigger)));
    assert!(sizes[0] < sizes[1] && sizes[1] < sizes[2], "{sizes:?}");
    assert_eq!(
        [filled(Exact, Exact, Some(none)), filled(Tokens, none, None), filled(Tokens, Exact, None)],
        sizes
    );

    let options = CompileOptions {
        optimization: Optimization::FastBuild,
        boundary_trigger: Some(Exact),
        ..Default::default()
    };
    assert_eq!(
        kind(Grammar::from_regex("a").compile(&vocab, &options)),
        Some(ErrorKind::InvalidArgument)
    );
}

#[test]
fn a_child_that_would_leave_a_separated_item_empty_is_refused() {
    let compiled = |items, child| {
        let mut grammar =
            Grammar::from_glrm(&format!(r#"start s extern grammar c nt s = "," ~ ({items})"#));
        grammar.bind("c", Grammar::from_regex(child)).unwrap();
        grammar.compile(&byte_vocab(), &Default::default())
    };
    assert_eq!(kind(compiled(r#"c "z""#, "a*")), Some(ErrorKind::Unsupported));
    assert_eq!(kind(compiled(r#"("x"? c) "z""#, "a*")), Some(ErrorKind::Unsupported));
    assert!(matches(&compiled(r#"c? "z""#, "a+").unwrap(), "z"));
    assert!(matches(&compiled(r#"("x" c) "z""#, "a*").unwrap(), "x,z"));
}
