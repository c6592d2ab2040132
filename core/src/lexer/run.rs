//! Finds a class of characters that a term is sure to survive, so that a scan can take a whole
//! subtree of tokens without stepping through it.

use super::first::may_hold;
use super::horizon::holds_prefixes;
use crate::regex::{Class, Count, Encoding, Node, Regex, Symbol, UNBOUNDED};
use crate::util::CharKinds;

/// A run is sought for each new state, so it cannot take the time to read a long list.
const MOST_WORDS_READ: usize = 64;

/// Runs are compared by their characters and length, up to so many: most tokens are ASCII, and few are longer.
const MOST_CHARACTERS_VALUED: u32 = 200;
const MOST_LENGTH_VALUED: u64 = 16;
/// How many nullable parts of a sequence, or ranges of a class, are tried. More are not worth the time.
const MOST_TRIED: usize = 4;

/// A promise that every text of up to `length` characters of some kinds leaves a term live.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    kinds: CharKinds,
    /// The largest value stands for no bound.
    length: u8,
}

impl Run {
    pub(super) fn of(term: &Regex) -> Self {
        widest(term).map_or_else(Self::default, |run| Self {
            kinds: run.kinds(),
            length: if run.length == UNBOUNDED { u8::MAX } else { run.length.min(254) as u8 },
        })
    }

    #[inline]
    pub fn covers(self, kinds: CharKinds, length: u8) -> bool {
        kinds.is_subset(self.kinds) && length <= self.length
    }

    /// If so, it covers most tokens.
    #[inline]
    pub fn covers_words(self) -> bool {
        const LETTERS_IN_A_WORD: u8 = 8;
        self.covers(const { CharKinds::of_ascii(b"az") }, LETTERS_IN_A_WORD)
    }

    pub fn is_long(self) -> bool {
        self.length > 1
    }
}

/// A run over a term's own symbols.
struct SymbolRun {
    class: Class,
    length: u64,
    /// In a plain term, any such text can be made a word with at most this many more symbols.
    completion: u64,
    /// How the class is spelled, once it has passed through an encoding.
    encoding: Option<Encoding>,
}

impl SymbolRun {
    fn new(class: Class, length: u64) -> Self {
        Self { class, length, completion: 0, encoding: None }
    }

    /// The same, where at least so many symbols must follow.
    fn before(self, symbols: u64) -> Self {
        Self { completion: self.completion.saturating_add(symbols), ..self }
    }

    fn worth(&self) -> u64 {
        u64::from(self.class.len().min(MOST_CHARACTERS_VALUED))
            * self.length.min(MOST_LENGTH_VALUED)
    }

    fn kinds(&self) -> CharKinds {
        let ranges =
            self.class.ranges().iter().map(|&(first, last)| CharKinds::within(first..=last));
        let kinds = ranges.fold(CharKinds::NONE, |kinds, more| kinds | more);
        match self.encoding {
            None if self.length == UNBOUNDED && self.class.covers(0, 0xFF) => CharKinds::ALL,
            None => kinds.only(CharKinds::ASCII),
            Some(Encoding::Utf8) => kinds,
            Some(_) => {
                let signs =
                    const { CharKinds::of(b'"' as u32) } | const { CharKinds::of(b'\\' as u32) };
                kinds.without(signs | CharKinds::within(0..=0x1F))
            }
        }
    }
}

/// The best run that the structure shows. Missing one only costs time.
fn widest(term: &Regex) -> Option<SymbolRun> {
    let best = |runs: &mut dyn Iterator<Item = Option<SymbolRun>>| {
        runs.flatten().max_by_key(SymbolRun::worth)
    };
    match term.node() {
        Node::Class(class) => Some(SymbolRun::new(class.clone(), 1)),
        Node::Multiples(multiples) => {
            let digits = Class::new([('0'.into(), '9'.into())]);
            Some(SymbolRun::new(digits, multiples.arbitrary_digits()))
        }
        Node::Repeat(body, count) if body.facts().inhabited => {
            let later_rounds = body.facts().shortest.saturating_mul(count.min.saturating_sub(1));
            let runs = [Some(SymbolRun::new(single_symbols(body), count.max)), widest(body)];
            best(&mut runs.into_iter()).map(|run| run.before(later_rounds))
        }
        Node::Concat(..) => {
            let mut runs = Vec::new();
            let mut rest = Some(term);
            while let Some(term) = rest.take().filter(|_| runs.len() < MOST_TRIED) {
                match term.node() {
                    Node::Concat(first, tail) if tail.facts().inhabited => {
                        runs.push(widest(first).map(|run| run.before(tail.facts().shortest)));
                        rest = first.is_nullable().then_some(tail);
                    }
                    Node::Concat(..) => {}
                    _ => runs.push(widest(term)),
                }
            }
            best(&mut runs.into_iter())
        }
        Node::Union(operands) => best(&mut operands.iter().map(widest)),
        Node::Difference(kept, removed) if matches!(removed.node(), Node::Empty) => widest(kept),
        Node::Difference(kept, removed) if is_any_json_string(kept) => {
            // A text without the signs can be closed at once, so long as the quote is none of them.
            let signs = unavoidable_signs(removed).filter(|it| !it.contains(&'"'.into()))?;
            let (run, signs) = (widest(kept)?, Class::new(signs.into_iter().map(|it| (it, it))));
            Some(SymbolRun { class: run.class.without(&signs), ..run })
        }
        Node::Difference(kept, removed) => minus(widest(kept)?, removed).or_else(|| {
            if let Some(signs) = kept.is_any_text().then(|| unavoidable_signs(removed)).flatten() {
                let class = Class::new(signs.into_iter().map(|sign| (sign, sign))).complement();
                return Some(SymbolRun::new(class, UNBOUNDED));
            }
            // Any text is a word itself, until it is long enough to be one of those taken away.
            let length = removed.facts().shortest.checked_sub(1).filter(|_| kept.is_any_text())?;
            Some(SymbolRun::new(Class::scalars(), length))
        }),
        Node::Shortest(body) => {
            // No match ends in a run that lacks the symbols with which they all end.
            let run = widest(body).filter(|run| run.encoding.is_none())?;
            Some(SymbolRun { class: run.class.without(last_symbols(body)?), ..run })
        }
        Node::Sized(body, count) if body.facts().plain => sized(widest(body)?, *count),
        Node::Sized(body, count @ Count { min: 0, .. }) if holds_prefixes(body) => {
            sized(SymbolRun { completion: 0, ..widest(body)? }, *count)
        }
        Node::Encoded(content, encoding @ (Encoding::Utf8 | Encoding::Json)) => {
            let run = widest(content).filter(|run| run.encoding.is_none())?;
            Some(SymbolRun { encoding: Some(*encoding), ..run })
        }
        _ => None,
    }
}

fn is_any_json_string(term: &Regex) -> bool {
    matches!(term.node(), Node::Encoded(content, Encoding::Json) if content.is_any_text())
}

/// An endless run outlives the words that are taken away if it can go on in a way that they cannot.
fn minus(run: SymbolRun, removed: &Regex) -> Option<SymbolRun> {
    let escapes = || {
        run.class
            .ranges()
            .iter()
            .take(MOST_TRIED)
            .any(|&(first, last)| !may_hold(removed, first) || !may_hold(removed, last))
    };
    let is_endless = run.length == UNBOUNDED && run.encoding.is_none();
    (is_endless && (removed.facts().longest < UNBOUNDED || escapes())).then_some(run)
}

/// Under a length bound, a run must be able to go on to the minimum and finish within the maximum.
fn sized(run: SymbolRun, count: Count) -> Option<SymbolRun> {
    let length = match count.max {
        UNBOUNDED => run.length,
        max => run.length.min(max.checked_sub(run.completion)?),
    };
    (length >= count.min).then_some(SymbolRun { length, ..run })
}

/// Signs of which every word of `term` holds one, as delimiters such as `<tool_call>` do. Few tokens
/// hold a given sign, so free text keeps nearly all of them in one run.
fn unavoidable_signs(mut term: &Regex) -> Option<Vec<Symbol>> {
    while let Node::Concat(first, rest) = term.node() {
        if let Some(signs) = unavoidable_signs(first) {
            return Some(signs);
        }
        term = rest;
    }
    let is_sign = |it: &char| it.is_ascii_punctuation() || it.is_ascii_control();
    match term.node() {
        Node::Words(words) if words.iter().len() <= MOST_WORDS_READ => {
            words.iter().map(|word| word.chars().rfind(is_sign).map(Symbol::from)).collect()
        }
        Node::Sized(body, _) => unavoidable_signs(body),
        Node::Union(operands) => {
            Some(operands.iter().map(unavoidable_signs).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

/// The symbols that a word of `term` can end with, where its last part is a class.
fn last_symbols(mut term: &Regex) -> Option<&Class> {
    while let Node::Concat(_, rest) = term.node() {
        term = rest;
    }
    if let Node::Class(class) = term.node() { Some(class) } else { None }
}

/// Symbols that are each a whole word of `term`.
fn single_symbols(term: &Regex) -> Class {
    match term.node() {
        Node::Class(class) => class.clone(),
        Node::Repeat(body, Count { min: 0 | 1, .. }) => single_symbols(body),
        Node::Concat(first, rest) if rest.is_nullable() => single_symbols(first),
        Node::Union(operands) => Class::new(
            operands.iter().flat_map(|operand| single_symbols(operand).ranges().to_vec()),
        ),
        _ => Class::default(),
    }
}
