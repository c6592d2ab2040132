//! The target that loads artifacts. Its input is an artifact's body, and it adds the checksums.

use fastrand::Rng;
use glrmask::{Binding, Constraint, ErrorKind, Grammar, PrepareOptions, PreparedGrammar};
use glrmask::{SlotKind, TokenId};
use sha2::{Digest, Sha256};

use super::split_header;
use super::walk::{self, allowed, is_refusal, unless, walk, within_limits};

const LABEL: &[u8] = b"GLRMASK\0";
/// After the label and the format.
pub const BODY_START: usize = LABEL.len() + size_of::<u32>();
const BAD_ARTIFACT: &[ErrorKind] =
    &[ErrorKind::InvalidArtifact, ErrorKind::VocabMismatch, ErrorKind::Limit];
/// A child that can be empty is unsupported in a separated list, and the vocabulary may lack the bytes
/// of every text.
const BAD_LINK: &[ErrorKind] =
    &[ErrorKind::Unsupported, ErrorKind::Unsatisfiable, ErrorKind::Limit];

/// Returns whether the artifact opened.
pub fn load(input: &[u8]) -> bool {
    [1, 2].into_iter().any(|format| load_as(format, input))
}

fn load_as(format: u32, input: &[u8]) -> bool {
    let Some((mut random, body)) = split_header(input) else { return false };
    let mut body = body.to_vec();
    let has_own_vocab = repair_vocab_digest(&mut body).is_some();
    let vocab = (!has_own_vocab).then(|| walk::vocab(walk::cache_bytes(&mut random)));
    let is_prepared = body.first() == Some(&1);
    let (bytes, limits) = (framed(format, &body), Some(walk::limits()));
    if is_prepared {
        let prepared =
            unless(BAD_ARTIFACT, PreparedGrammar::load_within(&bytes, vocab.as_ref(), limits));
        prepared.map(|prepared| link(prepared, &mut random)).is_some()
    } else {
        let constraint =
            unless(BAD_ARTIFACT, Constraint::load_within(&bytes, vocab.as_ref(), limits));
        constraint.map(|constraint| exercise(&constraint, &mut random)).is_some()
    }
}

/// The artifact with this body.
pub fn framed(format: u32, body: &[u8]) -> Vec<u8> {
    let mut bytes = [LABEL, &format.to_le_bytes(), body].concat();
    bytes.extend(Sha256::digest(&bytes));
    bytes
}

/// Returns `None` if no vocabulary is embedded.
fn repair_vocab_digest(body: &mut [u8]) -> Option<()> {
    type Start<'a> = (bool, [u8; 32], Option<&'a [u8]>);
    type Tokens<'a> = (Vec<(TokenId, &'a [u8])>, Vec<TokenId>);
    let vocab = postcard::from_bytes::<Start>(body).ok()?.2?;
    let roles = postcard::take_from_bytes::<Tokens>(vocab).map_or(0, |(_, rest)| rest.len());
    let digest = Sha256::digest(&vocab[..vocab.len() - roles]);
    body[1..33].copy_from_slice(&digest);
    Some(())
}

fn link(mut prepared: PreparedGrammar, random: &mut Rng) -> Option<()> {
    let vocab = prepared.vocab().clone();
    let child = Grammar::from_regex("a*|1").prepare(&vocab, &PrepareOptions::default()).unwrap();
    for slot in prepared.requirements() {
        let value = match slot.kind {
            SlotKind::Grammar => child.clone().into(),
            SlotKind::Token => Binding::Ids(vec![97, 301]),
        };
        prepared.bind(&slot.name, value).unwrap();
    }
    within_limits(PreparedGrammar::load(&unless(BAD_LINK, prepared.save(true))?, Some(&vocab)));
    walk(&unless(BAD_LINK, prepared.link(&walk::options(random)))?, random);
    Some(())
}

/// Stored tables are taken on trust, so the masks may be anything, but no call may crash or hang.
/// The same grammar compiled afresh asks the vocabulary's cache for the very same scans, and its
/// masks must be right.
fn exercise(constraint: &Constraint, random: &mut Rng) {
    let mut state = constraint.start();
    for _ in 0..8 {
        let token = random.choice(allowed(&state).unwrap_or_default());
        let results = [
            state.expected().err(),
            state.forced_bytes().err(),
            state.commit_token(token.unwrap_or(0)).err(),
        ];
        assert!(results.iter().flatten().all(is_refusal), "{results:?}");
        if state.is_rejected() || random.u8(..8) == 0 {
            within_limits(state.rollback(1));
        }
    }
    if random.u8(..8) == 0 {
        assert!(state.forced().err().is_none_or(|error| is_refusal(&error)));
    }
    _ = (constraint.marker_ids(), constraint.memory_bytes(), constraint.save(true));

    let afresh = constraint.to_grammar().compile(constraint.vocab(), &walk::options(random));
    if let Some(afresh) = unless(BAD_LINK, afresh) {
        walk(&afresh, random);
    }
}
