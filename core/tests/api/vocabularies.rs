use glrmask::{CompileOptions, Constraint, ErrorKind, Grammar, Location, PreparedGrammar};
use glrmask::{TokenRef, TokenizerOptions, Vocab, VocabOptions};
use serde_json::{Value, json};

use crate::{allowed, compile, kind};

fn chat_options() -> VocabOptions {
    VocabOptions {
        special_tokens: [("</s>".into(), 5), ("<eot>".into(), 6), ("<end>".into(), 6)].into(),
        end_tokens: vec![6, 5],
        ..Default::default()
    }
}

fn chat() -> Vocab {
    Vocab::with_options([(0, "a"), (1, "</s>")], &chat_options()).unwrap()
}

#[test]
fn special_tokens_are_exact_only() {
    assert_eq!(chat().exact_only_ids().collect::<Vec<_>>(), [5, 6]);
    assert_eq!(allowed(&compile(&Grammar::from_regex(".+"), &chat()).start()), [0, 1]);
    assert_eq!(
        kind(Vocab::with_options([(5, "a")], &chat_options())),
        Some(ErrorKind::InvalidVocab)
    );
}

#[test]
fn a_constraint_ends_as_its_vocabulary_does_unless_it_is_told_otherwise() {
    let first_mask = |vocab: &Vocab, end_tokens| {
        let options = CompileOptions { end_tokens, ..Default::default() };
        allowed(&Grammar::from_regex("a?").compile(vocab, &options).unwrap().start())
    };
    assert_eq!(first_mask(&chat(), None), [0, 5, 6]);
    assert_eq!(first_mask(&chat(), Some(vec![6, 9])), [0, 6, 9]);
    assert_eq!(first_mask(&chat(), Some(vec![])), [0]);
    let options = VocabOptions { ends_by_default: false, ..chat_options() };
    assert_eq!(first_mask(&Vocab::with_options([(0, "a")], &options).unwrap(), None), [0]);
}

#[test]
fn a_default_end_token_that_the_grammar_names_is_left_to_it() {
    let named = compile(&Grammar::from_ebnf(r#"s ::= @token(6) "a""#), &chat());
    assert_eq!((named.end_tokens(), named.start().validate_tokens(&[6, 0, 5])), (vec![5], Ok(3)));
    let any_token = Grammar::exact(&chat().tokens([0, 1, 5, 6]).unwrap());
    assert_eq!(compile(&any_token, &chat()).end_tokens(), [5, 6]);
}

#[test]
fn names_and_end_tokens_are_saved_but_are_no_part_of_identity() {
    let grammar = Grammar::from_regex("a");
    let saved = compile(&grammar, &chat()).save(false);
    let loaded = Constraint::load(&saved, None).unwrap();
    assert_eq!(loaded.vocab().special_tokens(), chat().special_tokens());
    assert_eq!(loaded.vocab().end_tokens(), [5, 6]);

    let prepared = grammar.prepare(&chat(), &Default::default()).unwrap().save(false).unwrap();
    let linked = PreparedGrammar::load(&prepared, None).unwrap().link(&Default::default());
    assert_eq!(linked.unwrap().end_tokens(), [5, 6]);

    let options = VocabOptions { exact_only_ids: vec![5, 6], ..Default::default() };
    let nameless = Vocab::with_options(chat().entries(), &options).unwrap();
    assert_eq!(Constraint::load(&saved, Some(&nameless)).unwrap().end_tokens(), [5, 6]);
    let endless = compile(&grammar, &nameless).save(true);
    assert!(Constraint::load(&endless, Some(&chat())).unwrap().end_tokens().is_empty());
}

/// This file is never to be made again: every release must open it as it is.
#[test]
fn names_and_end_tokens_of_format_1_still_open() {
    let loaded = Constraint::load(include_bytes!("format-1/named.bin"), None).unwrap();
    assert_eq!(loaded.vocab().special_tokens(), chat().special_tokens());
    assert_eq!(compile(&Grammar::from_regex("a"), loaded.vocab()).end_tokens(), [5, 6]);
}

fn read(file: &Value) -> glrmask::Result<Vocab> {
    Vocab::from_tokenizer_json(file.to_string(), &TokenizerOptions::default())
}

fn spellings(vocab: &Vocab) -> Vec<(u32, String)> {
    vocab.entries().map(|(id, bytes)| (id, bytes.escape_ascii().to_string())).collect()
}

#[test]
fn the_decoder_says_what_a_piece_means() {
    let model = json!({"vocab": {"Ġa": 0, "▁a": 1, "<0x41>": 2, "é": 3, "Ńġł": 4}});
    let under = |decoder| {
        let vocab = read(&json!({"model": model, "decoder": decoder})).unwrap();
        vocab.entries().map(|(_, bytes)| bytes.to_vec()).collect::<Vec<_>>()
    };
    let byte_level: [&[u8]; 5] = [b" a", "▁a".as_bytes(), b"<0x41>", b"\xE9", b"\xAD\x7F\xA0"];
    assert_eq!(under(json!({"type": "ByteLevel"})), byte_level);
    assert_eq!(
        under(json!({"type": "Metaspace", "replacement": "▁"})),
        ["Ġa", " a", "<0x41>", "é", "Ńġł"].map(str::as_bytes)
    );
    let steps = json!([
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]);
    assert_eq!(
        under(json!({"type": "Sequence", "decoders": steps})),
        ["Ġa", " a", "A", "é", "Ńġł"].map(str::as_bytes)
    );
}

#[test]
fn added_tokens_are_literal_text_or_special() {
    let file = json!({
        "model": {"vocab": {"<unk>": 0, "<s>": 1, "Ġa": 2, "old": 3}, "unk_token": "<unk>"},
        "decoder": {"type": "ByteLevel"},
        "added_tokens": [
            {"id": 1, "content": "<s>", "special": true},
            {"id": 2, "content": "Ġa", "special": false},
            {"id": 3, "content": "new", "special": false},
            {"id": 9, "content": "é", "special": false},
        ],
    });
    let end_tokens = vec![TokenRef::Name("<s>".into()), TokenRef::Id(1), TokenRef::Id(20)];
    let options = TokenizerOptions { end_tokens, ..Default::default() };
    let as_windows_saves_it = format!("\u{FEFF}{file:#}").replace('\n', "\r\n");
    let vocab = Vocab::from_tokenizer_json(as_windows_saves_it, &options).unwrap();
    assert_eq!(spellings(&vocab), [(2, " a".into()), (3, "new".into()), (9, r"\xc3\xa9".into())]);
    assert_eq!(vocab.special_tokens(), &[("<s>".into(), 1), ("<unk>".into(), 0)].into());
    assert_eq!(vocab.end_tokens(), [1, 20]);

    let options = TokenizerOptions { end_tokens: vec![TokenRef::Name("</s>".into())], ..options };
    let error = Vocab::from_tokenizer_json(file.to_string(), &options).unwrap_err();
    assert_eq!(error.message(), r#"the tokenizer has no special token called "</s>""#);
}

#[test]
fn a_decoder_whose_tokens_have_no_bytes_of_their_own_is_refused() {
    let replace = |pattern| json!({"type": "Replace", "pattern": pattern, "content": " "});
    let after_fuse = |step| json!({"type": "Sequence", "decoders": [{"type": "Fuse"}, step]});
    let strip = |stop| json!({"type": "Strip", "content": " ", "start": 1, "stop": stop});
    for (decoder, pointer, cause) in [
        (json!(null), "/decoder", "names no decoder"),
        (json!({"type": "WordPiece"}), "/decoder", "WordPiece is not supported"),
        (json!({"type": "Novel"}), "/decoder", "Novel is not supported"),
        (replace(json!({"Regex": " +"})), "/decoder", "only text"),
        (strip(0), "/decoder", "only spaces before the whole text"),
        (after_fuse(strip(1)), "/decoder/decoders/1", "only spaces before the whole text"),
        (after_fuse(replace(json!({"String": "ab"}))), "/decoder/decoders/1", "across tokens"),
    ] {
        let error = read(&json!({"model": {"vocab": {"a": 0}}, "decoder": decoder})).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert_eq!(error.location(), Some(&Location::Pointer(pointer.into())));
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn a_malformed_file_is_refused() {
    let with = |model| json!({"model": model, "decoder": {"type": "ByteLevel"}}).to_string();
    for (text, expected, cause) in [
        ("tokenizer.json".into(), ErrorKind::Syntax, "not the text of a tokenizer.json"),
        (r#"{"eos_token": "</s>"}"#.into(), ErrorKind::InvalidVocab, "missing field `model`"),
        (with(json!({"vocab": {"a": -1}})), ErrorKind::InvalidVocab, "must map pieces to IDs"),
        (with(json!({"vocab": {"a": 0, "b": 0}})), ErrorKind::InvalidVocab, "ID 0 occurs more"),
        (with(json!({"vocab": {}, "end_of_word_suffix": "</w>"})), ErrorKind::Unsupported, "</w>"),
        (format!(r#"{{"decoder": {}"#, "[".repeat(100_000)), ErrorKind::Syntax, "recursion limit"),
    ] {
        let error = Vocab::from_tokenizer_json(&text, &Default::default()).unwrap_err();
        assert_eq!(error.kind(), expected, "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}
