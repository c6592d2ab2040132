//! Finds a class of characters that a term is sure to survive, so that a scan can take a whole
//! subtree of tokens without stepping through it.

use super::decode::Lead;
use crate::regex::{Class, Count, Encoding, Node, Regex, UNBOUNDED};
use crate::util::ByteSet;

/// A promise that every text of up to `length` characters from a set leaves a term live.
///
/// An ASCII byte stands for itself, and a UTF-8 lead byte for all the characters that start with
/// it. Only [`ByteSet::ALL`] has continuation bytes, and means any bytes at all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub bytes: ByteSet,
    pub length: u64,
}

impl Run {
    pub(super) fn of(term: &Regex) -> Self {
        widest(term)
            .map_or_else(Self::default, |run| Self { bytes: run.bytes(), length: run.length })
    }
}

/// A run over a term's own symbols.
struct SymbolRun {
    class: Class,
    length: u64,
    /// How the class is spelled, once it has passed through an encoding.
    encoding: Option<Encoding>,
}

impl SymbolRun {
    /// Few tokens are longer than 16 bytes, and most are ASCII.
    fn worth(&self) -> u64 {
        u64::from(self.class.len().min(200)) * self.length.min(16)
    }

    fn bytes(&self) -> ByteSet {
        if self.encoding.is_none() && self.class.covers(0, 0xFF) {
            return ByteSet::ALL;
        }
        let mut bytes = ByteSet::EMPTY;
        let least = if self.encoding == Some(Encoding::Json) { 0x20 } else { 0 };
        for &(first, last) in self.class.ranges().iter().take_while(|range| range.0 < 0x80) {
            bytes.insert_range(first.max(least) as u8..=last.min(0x7F) as u8);
        }
        if self.encoding == Some(Encoding::Json) {
            bytes.remove(b'"');
            bytes.remove(b'\\');
        }
        if self.encoding.is_some() {
            let covered = |lead: Lead| self.class.covers(lead.scalars.0, lead.scalars.1);
            (0x80..=0xFF)
                .filter(|&byte| Lead::of(byte).is_some_and(covered))
                .for_each(|byte| bytes.insert(byte));
        }
        bytes
    }
}

/// The best run that the structure shows. Missing one only costs time.
fn widest(term: &Regex) -> Option<SymbolRun> {
    let best = |runs: &mut dyn Iterator<Item = Option<SymbolRun>>| {
        runs.flatten().max_by_key(SymbolRun::worth)
    };
    match term.node() {
        Node::Class(class) => Some(SymbolRun { class: class.clone(), length: 1, encoding: None }),
        Node::Repeat(body, count) if body.facts().inhabited => {
            let repeated =
                SymbolRun { class: single_symbols(body), length: count.max, encoding: None };
            best(&mut [Some(repeated), widest(body)].into_iter())
        }
        Node::Concat(..) => {
            // A few nullable parts are looked past; a long chain of them is not worth the time.
            let mut runs = Vec::new();
            let mut rest = Some(term);
            while let Some(term) = rest.take().filter(|_| runs.len() < 4) {
                match term.node() {
                    Node::Concat(first, tail) if tail.facts().inhabited => {
                        runs.push(widest(first));
                        rest = first.is_nullable().then_some(tail);
                    }
                    Node::Concat(..) => {}
                    _ => runs.push(widest(term)),
                }
            }
            best(&mut runs.into_iter())
        }
        Node::Union(operands) => best(&mut operands.iter().map(widest)),
        // Finitely many words cannot use up the continuations of an endless run.
        Node::Difference(kept, removed) if removed.facts().longest < UNBOUNDED => {
            widest(kept).filter(|run| run.length == UNBOUNDED)
        }
        Node::Sized(body, count) if body.facts().plain => {
            sized(widest(body)?, body.facts().slack, *count)
        }
        Node::Encoded(content, encoding @ (Encoding::Utf8 | Encoding::Json)) => {
            let run = widest(content).filter(|run| run.encoding.is_none())?;
            Some(SymbolRun { encoding: Some(*encoding), ..run })
        }
        _ => None,
    }
}

/// Under a length bound, a run must be able to go on to the minimum and finish within the maximum.
fn sized(run: SymbolRun, slack: u64, count: Count) -> Option<SymbolRun> {
    let length = match count.max {
        UNBOUNDED => run.length,
        max => run.length.min(max.checked_sub(slack)?),
    };
    (length >= count.min).then_some(SymbolRun { length, ..run })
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
