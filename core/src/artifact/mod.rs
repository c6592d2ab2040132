//! Artifacts: saved constraints and prepared grammars.
//!
//! ```text
//! "GLRMASK\0"   format version (u32, little-endian)   body   SHA-256 of all that precedes
//! ```
//!
//! This frame never changes. A new body gets a new version, and the old ones stay readable, so that
//! every artifact ever written still opens.

mod body;

use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::error::{Error, ErrorKind, Result};
use crate::grammar::Cfg;
use crate::limits::Limits;
use crate::linked::Linked;
use crate::options::CompileOptions;
use crate::vocab::Vocab;

const LABEL: &[u8; 8] = b"GLRMASK\0";
const VERSION: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Constraint,
    Prepared,
}

/// All that an artifact's meaning depends on.
pub(crate) struct Contents {
    pub linked: Linked,
    /// The grammar that a constraint's parser reads, if it is another.
    pub settled: Option<Arc<Cfg>>,
    pub vocab: Vocab,
    pub options: CompileOptions,
}

/// `tables` are opaque here, and only save time.
pub(crate) fn save(
    kind: Kind,
    contents: &Contents,
    external_vocab: bool,
    tables: &[u8],
) -> Vec<u8> {
    let body = body::write(kind, contents, external_vocab, tables);
    let mut bytes = [LABEL, &VERSION.to_le_bytes()[..], &body].concat();
    bytes.extend(Sha256::digest(&bytes));
    bytes
}

/// The contents, and the tables. Any `limits` take the place of those that were saved.
pub(crate) fn load<'a>(
    kind: Kind,
    bytes: &'a [u8],
    vocab: Option<&Vocab>,
    limits: Option<Limits>,
) -> Result<(Contents, &'a [u8])> {
    let invalid = |message: String| Err(Error::new(ErrorKind::InvalidArtifact, message));
    if !bytes.starts_with(LABEL) {
        return invalid("these bytes are not a glrmask artifact".into());
    }
    let checked = bytes
        .split_last_chunk::<32>()
        .filter(|(checked, sum)| Sha256::digest(checked)[..] == sum[..]);
    let versioned =
        checked.and_then(|(checked, _)| checked.get(LABEL.len()..)?.split_first_chunk());
    let (version, body) =
        versioned.ok_or_else(|| Error::damaged("it is cut short, or its checksum is wrong"))?;
    match u32::from_le_bytes(*version) {
        format @ 1..=VERSION => body::read(format, kind, body, vocab, limits),
        other => invalid(format!(
            "the artifact has format {other}, and this release reads those up to {VERSION}"
        )),
    }
}
