//! What finishing needs to know of a term. The vocabulary keeps it, for every grammar.

use std::sync::Arc;

use crate::error::Result;
use crate::grammar::Length;
use crate::limits::Budget;
use crate::mask::Engine;
use crate::regex::{Regex, UNBOUNDED};
use crate::util::ByteSet;

/// The longest ending that is written out, which takes some tens of megabytes.
pub(super) const LONGEST_WRITTEN: u64 = 1 << 19;

/// The shortest word of a term, in bytes that the vocabulary holds.
pub(super) struct Witness {
    /// Empty also if there is none, or it is too long to write.
    pub word: Box<[u8]>,
    pub length: Length,
    /// The bytes that may carry the lexeme on after the word.
    pub lengthening: ByteSet,
}

/// The result of a search for [`slack`].
struct Slack(u64);

pub(super) fn witness(engine: &Engine, term: &Regex, budget: &mut Budget) -> Result<Arc<Witness>> {
    let (vocab, lexer) = (&engine.vocab, &engine.parser.lexer);
    let unwritten = |length| Witness { word: [].into(), length, lengthening: ByteSet::ALL };
    vocab.scans().note(term.fingerprint(), &vocab.whole(), || {
        if term.facts().shortest > LONGEST_WRITTEN {
            return Ok((unwritten(Length::of(term.facts().shortest)), size_of::<Witness>()));
        }
        let Some(word) = lexer.shortest_word(term, vocab.held_bytes(), budget)? else {
            return Ok((unwritten(Length::NEVER), size_of::<Witness>()));
        };
        let (lengthening, bytes) = (lexer.bytes_after(term, &word, budget)?, word.len());
        let witness = Witness { word: word.into(), length: Length::of(bytes as u64), lengthening };
        Ok((witness, size_of::<Witness>() + bytes))
    })
}

/// So many bytes finish a lexeme of `term`, wherever in it the text stands.
pub(super) fn slack(engine: &Engine, term: &Regex, budget: &mut Budget) -> Result<u64> {
    let (vocab, lexer) = (&engine.vocab, &engine.parser.lexer);
    let measure = || match lexer.slack(term, false, budget)? {
        UNBOUNDED => Ok((Slack(lexer.slack(term, true, budget)?), 0)),
        evident => Ok((Slack(evident), 0)),
    };
    Ok(vocab.scans().note(term.fingerprint(), &vocab.whole(), measure)?.0)
}
