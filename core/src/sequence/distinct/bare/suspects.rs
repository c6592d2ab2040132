//! The tokens that can lead into a repeat although the reader sees no risk in their first byte.
//!
//! Such a token ends a value and goes on to the next member. With tags it holds a whole closing tag,
//! which no token of a real vocabulary does. Between brackets it holds a comma.

use std::sync::Arc;

use super::reader::BareReader;
use crate::error::Result;
use crate::mask::Allowed;
use crate::style::{ArgumentStyle, StyleRow};
use crate::util::Fingerprinter;
use crate::vocab::{TokenId, Vocab};

pub(crate) struct BareSuspects {
    /// Those that can be dead wherever they stand. A real vocabulary has hardly any.
    anywhere: Vec<TokenId>,
    /// The others with a comma, which are dead only where keys or items can run out.
    commas: Vec<TokenId>,
    /// The special tokens that the style names.
    pub(super) delimiters: Vec<(TokenId, String)>,
}

impl BareSuspects {
    /// They are found once for each vocabulary and style.
    pub fn of(style: ArgumentStyle, vocab: &Vocab) -> Result<Arc<Self>> {
        let mut key = Fingerprinter::new();
        key.bytes(style.row().name.as_bytes());
        vocab.scans().note(key.finish(), &vocab.whole(), || {
            let found = Self::find(style.row(), vocab);
            let bytes = size_of_val(&*found.anywhere) + size_of_val(&*found.commas);
            Ok((found, bytes))
        })
    }

    fn find(row: &StyleRow, vocab: &Vocab) -> Self {
        let (texts, stop) = (row.delimiters(), row.stops[0].as_bytes());
        let specials = vocab.special_tokens().iter();
        let named = specials.filter(|(name, _)| texts.iter().any(|text| text.contains(*name)));
        let delimiters = named.map(|(name, &token)| (token, name.clone())).collect();
        let (mut anywhere, mut commas) = (Vec::new(), Vec::new());
        for (token, bytes) in vocab.entries() {
            let has_comma = row.tags().is_none() && bytes.contains(&b',');
            if bytes.windows(stop.len() + 1).any(|window| window.starts_with(stop))
                || has_comma && holds_key_or_member(bytes)
            {
                anywhere.push(token);
            } else if has_comma {
                commas.push(token);
            }
        }
        Self { anywhere, commas, delimiters }
    }

    /// Those that `allowed` holds, and that could be dead after the text of `reader`.
    pub(super) fn among(&self, allowed: &Allowed, reader: Option<&BareReader>) -> Vec<TokenId> {
        let is_scarce = reader.is_some_and(|it| it.may_run_out() && !it.is_in_text());
        let suspects = self.anywhere.iter().chain(if is_scarce { &self.commas[..] } else { &[] });
        suspects.copied().filter(|&token| allowed.contains_as_text(token)).collect()
    }
}

/// Whether a comma in `bytes` could have a whole identifier and its end after it, or before it all
/// that makes a reader begin and keep a first key or item.
fn holds_key_or_member(bytes: &[u8]) -> bool {
    let starts_key = |rest: &[u8]| {
        let rest = rest.trim_ascii_start();
        let length =
            rest.iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count();
        length > 0 && rest.get(length).is_some_and(|it| *it == b':' || it.is_ascii_whitespace())
    };
    let starts_value = |rest: &[u8]| {
        let is_first = |it: &u8| b"0123456789-tfn<[{".contains(it);
        rest.trim_ascii_start().first().is_some_and(is_first) && rest.contains(&b',')
    };
    (0..bytes.len()).any(|at| match bytes[at] {
        b',' => starts_key(&bytes[at + 1..]),
        b':' => at > 0 && starts_value(&bytes[at + 1..]),
        b'[' => starts_value(&bytes[at + 1..]),
        _ => false,
    })
}
