//! Deep inputs on the small stack of a worker thread.

use glrmask::{CompileOptions, Constraint, ErrorKind, Grammar, Limits};

use crate::{allowed, byte_vocab, compile, kind, matches};

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(512 << 10).spawn(test).unwrap().join().unwrap();
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + core + &close.repeat(depth)
}

/// Grammars whose sources are nested at most this deeply, each with a text that it matches.
fn nested(depth: usize) -> Vec<(Grammar, String)> {
    let schema = |source: String| Grammar::from_json_schema(&source, Default::default());
    let around = |open, close, levels| schema(nest(open, "{}", close, (depth - 1) / levels));
    let pattern = |source| schema(format!(r#"{{"pattern": "{source}"}}"#));
    let tag = r#"{"type": "tag", "begin": "", "end": "", "content": "#;
    let one = r#"{"type": "const_string", "value": "1"}"#;
    let tag = format!(r#"{{"format": {}}}"#, nest(tag, one, "}", depth - 2));
    let list = nest("[", "", "]", depth - 1);
    let ones = [
        around(r#"{"items": "#, "}", 1),
        around(r#"{"contains": "#, "}", 1),
        around(r#"{"additionalProperties": "#, "}", 1),
        around(r#"{"unevaluatedItems": "#, "}", 1),
        around(r#"{"not": {"not": "#, "}}", 2),
        around(r#"{"then": true, "else": false, "if": "#, "}", 1),
        around(r#"{"properties": {"a": "#, "}}", 2),
        around(r#"{"dependentSchemas": {"a": "#, "}}", 2),
        around(r#"{"allOf": [{"minimum": 1}, "#, "]}", 3),
        around(r#"{"anyOf": [{"type": "null"}, "#, "]}", 3),
        around(r#"{"unevaluatedProperties": false, "oneOf": ["#, "]}", 2),
        pattern(nest("(", "a", ")", depth - 2)),
        Grammar::from_structural_tag(&tag, Default::default()),
        Grammar::from_regex(&nest("(", "1", ")", depth)),
        Grammar::from_glrm(&format!("start s nt s = {}", nest("(", "'1'", ")", depth))),
        Grammar::from_ebnf(&format!("s ::= {}", nest("(", "'1'", ")", depth))),
        Grammar::from_gbnf(&format!("root ::= {}", nest("(", "\"1\"", ")", depth))),
        Grammar::from_lark(
            &format!("start: {}", nest("[", "\"1\"", "]", depth)),
            Default::default(),
        ),
    ];
    let constant = (schema(format!(r#"{{"const": {list}}}"#)), list);
    ones.into_iter().map(|grammar| (grammar, "1".to_owned())).chain([constant]).collect()
}

#[track_caller]
fn check(constraint: &Constraint, text: &str) {
    let loaded = Constraint::load(&constraint.save(false), None).unwrap();
    for constraint in [constraint, &loaded] {
        assert!(allowed(&constraint.start()).contains(&text.as_bytes()[0].into()));
        assert!(matches(constraint, text) && !matches(constraint, "x"));
    }
}

#[test]
fn nesting_and_binding_work_up_to_their_limits_together() {
    on_a_small_stack(|| {
        let parent = || Grammar::from_glrm("start s extern grammar c nt s = c");
        for (mut grammar, text) in nested(Limits::default().nesting) {
            for _ in 0..256 {
                let child = std::mem::replace(&mut grammar, parent());
                grammar.bind("c", child).unwrap();
            }
            check(&compile(&grammar, &byte_vocab()), &text);
            assert_eq!(kind(parent().bind("c", grammar)), Some(ErrorKind::Limit));
        }
    });
}

#[test]
fn raising_the_nesting_limit_cannot_overflow_the_stack() {
    on_a_small_stack(|| {
        let limits = Limits { nesting: usize::MAX, ..Limits::default() };
        let options = CompileOptions { limits, ..Default::default() };
        let mut compiled = 0;
        for (grammar, text) in nested(16_384) {
            match grammar.compile(&byte_vocab(), &options) {
                Ok(constraint) => {
                    check(&constraint, &text);
                    compiled += 1;
                }
                Err(error) => assert_eq!(error.kind(), ErrorKind::Limit, "{error}"),
            }
        }
        assert!(compiled >= 12, "{compiled}");
        for (grammar, _) in nested(60_000) {
            assert_eq!(kind(grammar.compile(&byte_vocab(), &options)), Some(ErrorKind::Limit));
        }
    });
}

#[test]
fn the_deepest_terminal_is_scanned() {
    on_a_small_stack(|| {
        let link = |index| format!("t T{index} = ('b'? T{} | 'c')* ", index + 1);
        let links: String = (0..298).map(link).collect();
        let grammar = Grammar::from_glrm(&format!("start T0 {links} t T298 = /a+/"));
        check(&compile(&grammar, &byte_vocab()), "c");
    });
}
