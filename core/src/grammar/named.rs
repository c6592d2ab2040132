//! Tokens that a structural tag names: in a text, in place of their name, and as what ends a reply.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Atom, Cfg, CfgBuilder, StateId};
use crate::util::sort_distinct;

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
    fn named_token(&mut self, id: u32) -> Atom {
        if let Some(&known) = self.named_tokens.get(&id) {
            return known;
        }
        let atom = self.tokens([id..=id]);
        *self.named_tokens.entry(id).or_insert(atom)
    }
}

impl Cfg {
    /// Whether `token` is still read if it is an end token, so long as that completes the text. A model
    /// closes a call with a token such as `<|call|>`, on which its host also stops.
    #[inline]
    pub(crate) fn may_be_finished_by(&self, token: u32) -> bool {
        self.finishing_tokens.binary_search(&token).is_ok()
    }

    /// Makes that true of `others`, and of each exact token that is a set by itself.
    pub(crate) fn let_named_tokens_finish(&mut self, others: impl Iterator<Item = u32>) {
        let singles = self.token_sets.iter().filter(|set| set.len() == 1).flat_map(|set| set.ids());
        self.finishing_tokens.extend(singles.chain(others));
        sort_distinct!(self.finishing_tokens);
    }
}
