//! Texts in which the name of a special token may also be that token.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Atom, CfgBuilder, StateId};

/// Where the name of a special token stands in a text.
pub(crate) struct Mention {
    pub bytes: Range<usize>,
    pub token: u32,
}

impl CfgBuilder {
    /// Reads `text`, which is cut around its `mentions`, and bridges each with its token.
    pub(crate) fn text_or_tokens(
        &mut self,
        from: StateId,
        text: &[u8],
        mentions: &[Mention],
        to: StateId,
    ) {
        if mentions.is_empty() {
            let whole = self.literal(text);
            return self.edge(from, whole, to);
        }
        let mut cuts = BTreeMap::from([(0, from), (text.len(), to)]);
        for Mention { bytes, token } in mentions {
            let [before, after] = [bytes.start, bytes.end]
                .map(|cut| *cuts.entry(cut).or_insert_with(|| self.state()));
            let token = self.named_token(*token);
            self.edge(before, token, after);
        }
        let (mut start, mut at) = (0, from);
        for (end, next) in cuts.into_iter().skip(1) {
            let piece = self.literal(&text[start..end]);
            self.edge(at, piece, next);
            (start, at) = (end, next);
        }
    }

    /// One atom serves all mentions, so that texts with the same start share the parser's frames.
    pub(crate) fn named_token(&mut self, id: u32) -> Atom {
        if let Some(&known) = self.named_tokens.get(&id) {
            return known;
        }
        let atom = self.tokens([id..=id]);
        *self.named_tokens.entry(id).or_insert(atom)
    }
}
