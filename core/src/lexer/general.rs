//! Strings that can begin with any text, such as undeclared keys and those with an unanchored pattern.
//!
//! There is no end of such terms, yet each is live wherever the plain JSON string is, up to the closing
//! quote. So all can use the plain string's scan, less the few tokens that close a string which they lack.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::horizon::is_open_ended;
use super::{DEEPEST_ANALYSED, MOST_NODES_ANALYSED};
use crate::regex::{Class, Count, Encoding, Node, Regex, UNBOUNDED, Words};
use crate::util::{ByteSet, CharKinds, meter};

/// How many words are judged by their first byte or two for one unit of work.
const WORDS_PER_UNIT: usize = 16;

static ANY_STRING: LazyLock<Regex> = LazyLock::new(|| Regex::any_text().json_string());
/// The same after its opening quote.
static OPEN_STRING: LazyLock<Regex> = LazyLock::new(|| Regex::any_text().encoded(Encoding::Json));

/// A common term that is live after the same texts as a rarer one, but for some of its own words.
pub(crate) struct General<'a> {
    pub term: Cow<'static, Regex>,
    /// The words that the rarer term lacks, if they are a list. Otherwise it has to be asked.
    pub exceptions: Option<&'a Words>,
}

impl<'a> General<'a> {
    /// At least the kinds of character that a word ends with.
    pub const ENDINGS: CharKinds = CharKinds::of_ascii(b"\"");

    pub fn of(term: &'a Regex) -> Option<Self> {
        let (general, rest) = match (term.node(), ANY_STRING.node()) {
            (Node::Concat(first, rest), Node::Concat(quote, _)) if first == quote => {
                (&*ANY_STRING, rest)
            }
            _ => (&*OPEN_STRING, term),
        };
        match rest.node() {
            Node::Encoded(content, Encoding::Json) if term != general => {
                let exceptions = exceptions_of(content);
                let is_like =
                    exceptions.is_some() || is_small(content) && can_begin_with_any_text(content);
                is_like.then_some(Self { term: Cow::Borrowed(general), exceptions })
            }
            // Within a tag, no string holds the tag's end. All of that tag's keys share a term.
            Node::Difference(kept, holding) if is_open_ended(holding) => {
                let Node::Encoded(content, Encoding::Json) = kept.node() else { return None };
                let exceptions = Some(exceptions_of(content)?);
                let open = OPEN_STRING.clone().minus(holding.clone());
                let term = if rest == term { open } else { Regex::bytes(b"\"").then(open) };
                Some(Self { term: Cow::Owned(term), exceptions })
            }
            _ => None,
        }
    }

    /// The same, only for a term whose exceptions are a list.
    pub fn but_for_a_list(term: &'a Regex) -> Option<Self> {
        Self::of(term).filter(|it| it.exceptions.is_some())
    }

    /// What a word of [`General::term`] stands for, as the exceptions are written.
    pub fn meaning(&self, word: &[u8]) -> Box<str> {
        let is_open = !matches!(self.term.node(), Node::Concat(..));
        let string = [if is_open { &b"\""[..] } else { b"" }, word].concat();
        serde_json::from_slice(&string).expect("the lexer took it as a string")
    }
}

/// A stand-in for "any string but these", without those that have a byte which is not `closable`.
///
/// Few vocabularies have a token with a letter before a quote. So within any declared key, the term for
/// the other keys mostly stands as the plain string.
pub(super) fn with_closable_exceptions(term: &Regex, closable: &ByteSet) -> Option<Regex> {
    let (is_open, rest) = match (term.node(), ANY_STRING.node()) {
        (Node::Concat(first, rest), Node::Concat(quote, _)) if first == quote => (false, rest),
        _ => (true, term),
    };
    let Node::Encoded(content, Encoding::Json) = rest.node() else { return None };
    let words = exceptions_of(content)?.iter();
    meter::work(words.len() / WORDS_PER_UNIT);
    let all = words.len();
    let kept: Vec<_> = words.filter(|word| word.bytes().all(|it| closable.contains(it))).collect();
    if kept.len() == all && all > WORDS_PER_UNIT {
        return None;
    }
    let content = || Regex::any_text().minus(Regex::one_of(kept.iter().copied()));
    Some(match (is_open, kept.is_empty()) {
        (true, true) => OPEN_STRING.clone(),
        (false, true) => ANY_STRING.clone(),
        (true, false) => content().encoded(Encoding::Json),
        (false, false) => content().json_string(),
    })
}

/// The derivative of "any string but these" by a whole text that has no quote or escape.
pub(super) fn after_plain_text(term: &Regex, text: &[u8]) -> Option<Regex> {
    let Node::Encoded(content, Encoding::Json) = term.node() else { return None };
    let words = exceptions_of(content)?;
    let is_plain = |&byte: &u8| (b' '..=b'~').contains(&byte) && !br#""\"#.contains(&byte);
    let text = str::from_utf8(text).ok().filter(|_| text.iter().all(is_plain))?;
    Some(match words.after_text(text) {
        None => OPEN_STRING.clone(),
        rest => Regex::any_text().minus(Regex::words(rest)).encoded(Encoding::Json),
    })
}

/// Whether [`after_plain_text`] serves the term.
#[inline]
pub(super) fn is_open_but_for_a_list(term: &Regex) -> bool {
    matches!(term.node(), Node::Encoded(content, Encoding::Json) if exceptions_of(content).is_some())
}

/// At least the bytes of the strings that these can spell in JSON.
pub(super) fn spelled_with(mut bytes: ByteSet) -> ByteSet {
    if bytes.contains(b'\\') {
        bytes.insert(b'"');
        bytes.insert_range(0..=if bytes.contains(b'u') { u8::MAX } else { 0x1F });
    }
    bytes
}

/// The list, if `content` is any text but a list.
fn exceptions_of(content: &Regex) -> Option<&Words> {
    let Node::Difference(kept, removed) = content.node() else { return None };
    let Node::Words(words) = removed.node() else { return None };
    kept.is_any_text().then_some(words)
}

fn is_small(term: &Regex) -> bool {
    u32::from(term.facts().front) <= MOST_NODES_ANALYSED && term.facts().depth <= DEEPEST_ANALYSED
}

/// Whether the structure shows that every text is the start of a word.
///
/// Longer and longer words then start with it, so neither a least length nor a finite list changes that.
fn can_begin_with_any_text(mut term: &Regex) -> bool {
    while let Node::Concat(first, rest) = term.node() {
        if rest.facts().inhabited && can_begin_with_any_text(first) {
            return true;
        }
        if !first.is_nullable() {
            return false;
        }
        term = rest;
    }
    match term.node() {
        Node::Repeat(body, Count { max: UNBOUNDED, .. }) => {
            matches!(body.node(), Node::Class(class) if class.ranges() == Class::scalars().ranges())
        }
        Node::Union(operands) => operands.iter().any(can_begin_with_any_text),
        Node::Sized(body, Count { max: UNBOUNDED, .. }) => can_begin_with_any_text(body),
        Node::Difference(kept, removed) => {
            removed.facts().longest < UNBOUNDED && can_begin_with_any_text(kept)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holding(text: &[u8]) -> Regex {
        Regex::sequence([Regex::any_text(), Regex::bytes(text), Regex::any_text()])
    }

    fn general_of(content: Regex) -> Option<Regex> {
        General::of(&content.json_string()).map(|it| it.term.into_owned())
    }

    #[test]
    fn a_string_that_must_hold_a_text_reads_as_any_string() {
        assert_eq!(general_of(holding(b"id")), Some(ANY_STRING.clone()));
        assert_eq!(general_of(holding(b"id").or(Regex::bytes(b"x"))), Some(ANY_STRING.clone()));
    }

    #[test]
    fn only_the_exceptions_that_a_token_can_close_stay_in_a_stand_in() {
        let all_but = |words: &[&str]| {
            Regex::any_text().minus(Regex::one_of(words.iter().copied())).json_string()
        };
        let stand_in = |before_quotes: &[u8]| {
            let closable = spelled_with(before_quotes.iter().copied().collect());
            with_closable_exceptions(&all_but(&["id", "$.", "\n"]), &closable).unwrap()
        };
        assert_eq!(stand_in(b"i$"), *ANY_STRING);
        assert_eq!(stand_in(b"i$."), all_but(&["$."]));
        assert_eq!(stand_in(b"\\n"), all_but(&["\n"]));
        assert_eq!(stand_in(b"\\u"), all_but(&["id", "$.", "\n"]));
    }

    #[test]
    fn a_string_that_some_start_can_spoil_does_not() {
        assert_eq!(general_of(Regex::bytes(b"id").then(Regex::any_text())), None);
        assert_eq!(general_of(Regex::any_text().minus(holding(b"id"))), None);
        assert_eq!(general_of(holding(b"id").sized(Count::new(0, Some(9)))), None);
    }
}
