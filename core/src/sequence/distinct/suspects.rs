//! The tokens in which a comma can lead into a repeat, or to where no new value is left.
//!
//! A vocabulary has some thousand tokens with a comma, and trying them all would take far longer than
//! a mask. So they are sorted once by what follows the comma, and a mask tries only those that the
//! ledger gives cause for. The sorting does not know what is inside a string, and errs towards suspicion.

use std::sync::Arc;

use super::ledger::Ledger;
use super::reader::Reader;
use super::word::{self, WordDecoder};
use crate::error::Result;
use crate::mask::Allowed;
use crate::util::{ByteSet, Fingerprint, sort_distinct};
use crate::vocab::{TokenId, Vocab};

#[derive(Default)]
pub(crate) struct Suspects {
    /// Those that hold a whole key, or the start of an array with its first item, and then a comma.
    /// They need no ledger to be dead. A real vocabulary has hardly any.
    whole: Vec<TokenId>,
    /// Those that end after a comma, before anything of the next value but its opening quote. They are
    /// dead only if no value is left.
    bare: Vec<Bare>,
    /// The most of [`Bare::values`].
    most_values: u32,
    /// Those of `bare` that end in a backslash. The items that a schema lists have one spelling, so in a
    /// set all that fit may be used while others are left.
    escaping: Vec<Comma>,
    /// Those that start a value after a comma, in the order of their leads. They are dead only if an
    /// earlier value started alike.
    leading: Vec<Leading>,
    /// The leads of those.
    leads: ByteSet,
    /// The few of `leading` in which that earlier value can lie within the token.
    echoing: Vec<Leading>,
}

/// A comma in a token, and what comes before it there.
#[derive(Clone, Copy)]
struct Comma {
    token: TokenId,
    has_quote: bool,
    has_colon: bool,
    has_closing_bracket: bool,
    /// Whether another comma comes before it.
    is_later: bool,
}

struct Bare {
    comma: Comma,
    /// How many values must be left for it to be live.
    values: u32,
}

#[derive(Clone, Copy)]
struct Leading {
    comma: Comma,
    /// The first byte of the value's word. `None` if the token ends within its escape.
    lead: Option<u8>,
    /// Whether the bytes before the comma could start a value alike.
    is_echo: bool,
}

/// How a token goes on where a value is due.
enum Start {
    /// It ends, perhaps after a quote.
    Bare,
    /// It ends after a quote and a backslash.
    Backslash,
    /// It starts a value. See [`Leading::lead`].
    Lead(Option<u8>),
}

impl Suspects {
    /// They are found once for each vocabulary.
    pub fn of(vocab: &Vocab) -> Result<Arc<Self>> {
        // They depend on no pattern, and no pattern has this fingerprint.
        vocab.scans().note(Fingerprint::ZERO, &vocab.whole(), || {
            let mut suspects = Self::default();
            let with_comma = vocab.entries().filter(|(_, bytes)| bytes.contains(&b','));
            with_comma.for_each(|(token, bytes)| suspects.add(token, bytes));
            suspects.leading.sort_by_key(|it| it.lead);
            let bytes = size_of_val(&*suspects.bare) + 2 * size_of_val(&*suspects.leading);
            Ok((suspects, bytes))
        })
    }

    /// Those that `allowed` holds, and that could be dead after the text of `ledger`.
    #[inline]
    pub(super) fn among(&self, allowed: &Allowed, ledger: &Ledger) -> Vec<TokenId> {
        let mut found = Vec::new();
        let mut add = |token| found.extend(allowed.contains_as_text(token).then_some(token));
        self.whole.iter().copied().for_each(&mut add);
        for reader in ledger.readers() {
            self.for_each_bare(reader, &mut add);
            self.for_each_leading(reader, &mut add);
        }
        sort_distinct!(found);
        found
    }

    fn for_each_bare(&self, reader: &Reader, each: &mut impl FnMut(TokenId)) {
        if reader.is_in_set() && !reader.takes_any_string() {
            let reached = self.escaping.iter().filter(|comma| comma.is_reached_from(reader));
            reached.for_each(|comma| each(comma.token));
        }
        let (spare, spare_outside) = reader.spare();
        if spare.min(spare_outside) >= self.most_values {
            return;
        }
        for Bare { comma, values } in &self.bare {
            let is_short = spare < *values || comma.has_closing_bracket && spare_outside < *values;
            if is_short && comma.is_reached_from(reader) {
                each(comma.token);
            }
        }
    }

    fn for_each_leading(&self, reader: &Reader, each: &mut impl FnMut(TokenId)) {
        let mut suspect = |Leading { comma, .. }: &Leading| {
            if comma.is_reached_from(reader) {
                each(comma.token);
            }
        };
        self.leading.iter().take_while(|it| it.lead.is_none()).for_each(&mut suspect);
        for lead in (self.leads & *reader.leads()).iter().map(Some) {
            let first = self.leading.partition_point(|it| it.lead < lead);
            self.leading[first..].iter().take_while(|it| it.lead == lead).for_each(&mut suspect);
        }

        // The earlier value can also be one that starts, or as a key ends, within the token.
        let (awaits_lead, is_in_set) = (reader.awaits_lead(), reader.is_in_set());
        let may_follow_alike = |Leading { comma, is_echo, .. }: &&Leading| {
            *is_echo && (awaits_lead || comma.is_later && is_in_set)
                || comma.has_colon && reader.is_at_key()
        };
        if is_in_set || reader.is_at_key() {
            self.echoing.iter().filter(may_follow_alike).for_each(suspect);
        }
    }

    fn add(&mut self, token: TokenId, bytes: &[u8]) {
        let mut commas = 0;
        for at in (0..bytes.len()).filter(|&at| bytes[at] == b',') {
            let (before, Some(start)) = (&bytes[..at], Start::of(&bytes[at + 1..])) else {
                continue;
            };
            if holds_a_member(before) {
                return self.whole.push(token);
            }
            let comma = Comma::new(token, before, commas > 0);
            commas += 1;
            match start {
                Start::Bare => self.add_bare(comma, commas),
                Start::Backslash => {
                    // A key can be written with an escape unless it is the empty one.
                    self.add_bare(comma, commas + 1);
                    self.escaping.push(comma);
                }
                Start::Lead(lead) => self.add_leading(comma, lead, before),
            }
        }
    }

    fn add_bare(&mut self, comma: Comma, values: u32) {
        self.bare.push(Bare { comma, values });
        self.most_values = self.most_values.max(values);
    }

    fn add_leading(&mut self, comma: Comma, lead: Option<u8>, before: &[u8]) {
        let is_echo = match lead {
            Some(word::END) => comma.has_quote,
            Some(lead @ ..word::NUMBER) => before.contains(&lead) || before.contains(&b'\\'),
            _ => true,
        };
        // The escape that spells the earlier value's lead may have begun in an earlier token.
        let is_echo = is_echo || before.first().is_some_and(u8::is_ascii_alphanumeric);
        let leading = Leading { comma, lead, is_echo: is_echo && !before.is_empty() };
        self.leading.push(leading);
        self.leads |= lead.into_iter().collect();
        if leading.is_echo || comma.has_colon {
            self.echoing.push(leading);
        }
    }
}

impl Comma {
    fn new(token: TokenId, before: &[u8], is_later: bool) -> Self {
        Self {
            token,
            has_quote: before.contains(&b'"'),
            has_colon: before.contains(&b':'),
            has_closing_bracket: before.contains(&b']') || before.contains(&b'}'),
            is_later,
        }
    }

    /// Whether the comma could stand between members, if the token is read next.
    fn is_reached_from(&self, reader: &Reader) -> bool {
        (self.has_quote || !reader.is_in_string()) && (self.has_colon || !reader.is_at_key())
    }
}

impl Start {
    /// `None` if no JSON value starts as `bytes` do.
    fn of(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.trim_ascii_start();
        let is_keyword = |it: &[u8]| bytes.starts_with(it) || it.starts_with(bytes);
        match bytes {
            [] | [b'"'] => return Some(Self::Bare),
            [b'"', b'\\'] => return Some(Self::Backslash),
            [b'[', ..] => return Some(Self::Lead(Some(word::ARRAY))),
            [b'{', ..] => return Some(Self::Lead(Some(word::OBJECT))),
            [b'a'..=b'z', ..] if ![&b"true"[..], b"false", b"null"].into_iter().any(is_keyword) => {
                return None;
            }
            _ => {}
        }
        let mut lead = None;
        let mut decoder = WordDecoder::begin(bytes[0], &mut |byte| lead = lead.or(Some(byte)))?;
        for &byte in &bytes[1..] {
            if lead.is_some() {
                break;
            }
            decoder = decoder.after(byte, &mut |byte| lead = lead.or(Some(byte)))?;
        }
        Some(Self::Lead(lead))
    }
}

/// Whether `bytes` could hold a whole key with its colon, or the start of an array and of an item.
fn holds_a_member(bytes: &[u8]) -> bool {
    (0..bytes.len()).any(|at| match bytes[at] {
        b':' => {
            bytes[..at].trim_ascii_end().strip_suffix(b"\"").is_some_and(|it| it.contains(&b'"'))
        }
        b'[' => holds_a_value(bytes[at + 1..].trim_ascii_start()),
        _ => false,
    })
}

/// Whether `bytes` could start with a whole value.
fn holds_a_value(bytes: &[u8]) -> bool {
    match bytes {
        [b'"', rest @ ..] => rest.contains(&b'"'),
        [b'[', rest @ ..] => rest.contains(&b']'),
        [b'{', rest @ ..] => rest.contains(&b'}'),
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => true,
        _ => [&b"true"[..], b"false", b"null"].iter().any(|it| bytes.starts_with(it)),
    }
}
