//! The body of an artifact. Its types, and the stored types under them, must not change.
//!
//! | Format | Body |
//! | --- | --- |
//! | 1 | [`Body`] |
//! | 2 | [`Body`], then [`Additions`], then the JSON of a [`ReplyForm`] if there is one |

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Contents, Kind};
use crate::error::{Error, ErrorKind, Location, Result, Warning};
use crate::grammar::{Cfg, StoredCfg, StoredDetails, StoredLexing};
use crate::limits::{Call, Limits, metered_list};
use crate::linked::Linked;
use crate::options::{BoundaryTrigger, CompileOptions, Optimization};
use crate::tags::ReplyForm;
use crate::util::{decode, encode};
use crate::vocab::{TokenId, Trie, Vocab};

/// Each is stored as its index here.
const OPTIMIZATIONS: [Optimization; 4] = [
    Optimization::Auto,
    Optimization::FastBuild,
    Optimization::Balanced,
    Optimization::FastRuntime,
];
const TRIGGERS: [BoundaryTrigger; 3] =
    [BoundaryTrigger::None, BoundaryTrigger::Tokens, BoundaryTrigger::Exact];

#[derive(Serialize, Deserialize)]
struct Body<'a> {
    is_prepared: bool,
    /// The SHA-256 of the encoding of the vocabulary's tokens.
    vocab_digest: [u8; 32],
    /// The whole vocabulary, if it is embedded.
    vocab: Option<&'a [u8]>,
    cfg: StoredCfg,
    #[serde(deserialize_with = "metered_list")]
    warnings: Vec<(String, StoredLocation)>,
    #[serde(deserialize_with = "metered_list")]
    end_tokens: Vec<TokenId>,
    optimization: usize,
    boundary_trigger: usize,
    /// Source bytes, nesting, compile work, step work and cache bytes.
    limits: [u64; 5],
    tables: &'a [u8],
}

/// What format 2 adds. The default is what an artifact of format 1 means.
#[derive(Default, Serialize, Deserialize)]
struct Additions {
    details: StoredDetails,
    grammar_bytes: Option<u64>,
    call_bytes: Option<u64>,
    lexing: StoredLexing,
    settled: Option<SettledCfg>,
}

/// The grammar that a constraint's parser reads, where it is not the one that was linked.
#[derive(Serialize, Deserialize)]
struct SettledCfg(StoredCfg, StoredDetails, StoredLexing);

impl SettledCfg {
    fn of(cfg: &Cfg) -> Self {
        Self(cfg.into(), cfg.into(), cfg.into())
    }

    fn restore(self, limits: &Limits) -> Result<Arc<Cfg>> {
        let Self(cfg, details, lexing) = self;
        lexing.restore(cfg.restore(&details, limits)?, limits).map(Arc::new)
    }
}

#[derive(Serialize, Deserialize)]
enum StoredLocation {
    Pointer(String),
    Text(usize, usize),
}

pub(super) fn write(
    kind: Kind,
    contents: &Contents,
    external_vocab: bool,
    tables: &[u8],
) -> Vec<u8> {
    let Contents { linked, settled, vocab, options } = contents;
    let embedded = (!external_vocab).then(|| vocab.encode());
    let warning = |warning: &Warning| {
        let location = match &warning.location {
            Location::Pointer(pointer) => StoredLocation::Pointer(pointer.clone()),
            Location::Text { line, column } => StoredLocation::Text(*line, *column),
        };
        (warning.message.clone(), location)
    };
    let Limits {
        source_bytes,
        nesting,
        grammar_bytes,
        compile_work,
        step_work,
        cache_bytes,
        call_bytes,
    } = options.limits;
    let additions = Additions {
        details: (&*linked.cfg).into(),
        grammar_bytes: Some(grammar_bytes as u64),
        call_bytes: Some(call_bytes as u64),
        lexing: (&*linked.cfg).into(),
        settled: settled.as_deref().map(SettledCfg::of),
    };
    let body = Body {
        is_prepared: kind == Kind::Prepared,
        vocab_digest: *vocab.digest(),
        vocab: embedded.as_deref(),
        cfg: (&*linked.cfg).into(),
        warnings: linked.warnings.iter().map(warning).collect(),
        end_tokens: options.end_tokens.clone().unwrap_or_default(),
        optimization: index_in(&OPTIMIZATIONS, options.optimization),
        boundary_trigger: index_in(&TRIGGERS, options.boundary_trigger.unwrap_or_default()),
        limits: [source_bytes as u64, nesting as u64, compile_work, step_work, cache_bytes as u64],
        tables,
    };
    let mut bytes = encode(&(body, additions));
    if let Some(form) = &linked.reply {
        serde_json::to_writer(&mut bytes, form).expect("a vector takes any form");
    }
    bytes
}

fn index_in<T: PartialEq>(all: &[T], value: T) -> usize {
    all.iter().position(|it| *it == value).expect("every value is listed")
}

pub(super) fn read<'a>(
    format: u32,
    kind: Kind,
    body: &'a [u8],
    vocab: Option<&Vocab>,
    limits: Option<Limits>,
) -> Result<(Contents, &'a [u8])> {
    let malformed = || Error::damaged("its contents are malformed");
    let call = limits.map(|limits| limits.begin_compile());
    let decoded = match format {
        1 => decode(body).map(|body| ((body, Additions::default()), &[][..])),
        _ => postcard::take_from_bytes(body).ok(),
    };
    call.iter().try_for_each(Call::count_step)?;
    let ((body, additions), reply): ((Body, _), _) = decoded.ok_or_else(malformed)?;
    let reply: Option<Arc<ReplyForm>> = match reply {
        [] => None,
        json => Some(serde_json::from_slice(json).map_err(|_| malformed())?),
    };
    if body.is_prepared != (kind == Kind::Prepared) {
        let (found, wanted) = ("a prepared grammar", "a constraint");
        let (found, wanted) = if body.is_prepared { (found, wanted) } else { (wanted, found) };
        return Err(Error::new(
            ErrorKind::InvalidArtifact,
            format!("the artifact holds {found}, not {wanted}"),
        ));
    }
    let vocab = match (vocab, body.vocab) {
        (Some(given), _) => given.clone(),
        (None, Some(embedded)) => {
            if let Some(limits) = limits {
                limits.compile_budget().ensure_room(Trie::most_bytes_for(embedded.len()))?;
            }
            Vocab::decode(embedded).ok_or_else(malformed)?
        }
        (None, None) => {
            let message = "the artifact was saved without its vocabulary, so loading needs one";
            return Err(Error::new(ErrorKind::VocabMismatch, message));
        }
    };
    vocab.ensure_digest(&body.vocab_digest)?;
    if !body.end_tokens.is_sorted_by(|a, b| a < b) {
        return Err(malformed());
    }

    let [source_bytes, nesting, compile_work, step_work, cache_bytes] = body.limits;
    let grammar_bytes = additions.grammar_bytes.unwrap_or(Limits::default().grammar_bytes as u64);
    let call_bytes = additions.call_bytes.unwrap_or(Limits::default().call_bytes as u64);
    let [source_bytes, nesting, grammar_bytes, cache_bytes, call_bytes] =
        [source_bytes, nesting, grammar_bytes, cache_bytes, call_bytes]
            .map(|it| it.try_into().unwrap_or(usize::MAX));
    let saved = Limits {
        source_bytes,
        nesting,
        grammar_bytes,
        compile_work,
        step_work,
        cache_bytes,
        call_bytes,
    };
    let mut options = CompileOptions {
        optimization: *OPTIMIZATIONS.get(body.optimization).ok_or_else(malformed)?,
        end_tokens: Some(body.end_tokens),
        boundary_trigger: Some(*TRIGGERS.get(body.boundary_trigger).ok_or_else(malformed)?),
        limits: limits.unwrap_or(saved),
        ..CompileOptions::default()
    };
    let cfg = body.cfg.restore(&additions.details, &options.limits)?;
    let mut cfg = additions.lexing.restore(cfg, &options.limits)?;
    // Format 1 does not say which terminals are JSON's, and settling cannot look into its objects.
    // A constraint of that format was never settled, so all its guards are the parser's.
    if format == 1 && cfg.has_shuffles() {
        cfg = cfg.vouched();
    } else if format == 1 && kind == Kind::Constraint {
        cfg = cfg.running_out();
    }
    let settled = additions.settled.map(|it| it.restore(&options.limits)).transpose()?;
    let both = || settled.as_deref().into_iter().chain([&cfg]);
    if kind == Kind::Constraint && both().any(|it| it.requirements().next().is_some()) {
        return Err(malformed());
    }
    match limits {
        Some(limits) => both().try_for_each(|it| limits.admit_grammar(it.bytes()))?,
        // The limit admitted this grammar, though format 1 does not say what it was.
        None => options.limits.grammar_bytes = grammar_bytes.max(cfg.bytes()),
    }
    let warning = |(message, location)| {
        let location = match location {
            StoredLocation::Pointer(pointer) => Location::Pointer(pointer),
            StoredLocation::Text(line, column) => Location::Text { line, column },
        };
        Warning { message, location }
    };
    let linked =
        Linked { reply, ..Linked::of(cfg, body.warnings.into_iter().map(warning).collect()) };
    Ok((Contents { linked, settled, vocab, options }, body.tables))
}
