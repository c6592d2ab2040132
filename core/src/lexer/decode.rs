//! Derivatives by bytes of languages over scalars: UTF-8, and JSON strings with their escapes.
//!
//! The first byte of a longer spelling leaves a range of possible scalars. The content's edges on
//! that range become a [`Digits`] term, which the remaining bytes narrow down. A partial character
//! is therefore live exactly when some whole character is.

use super::derivative::{Derivative, Deriver, derive, edges};
use crate::error::Result;
use crate::regex::{Digits, Edge, Encoding, Node, Radix, Regex, Symbol};

pub(super) const HIGH_SURROGATES: Symbol = 0xD800;
pub(super) const LOW_SURROGATES: Symbol = 0xDC00;
pub(super) const SURROGATE_BLOCK: Symbol = 0x400;
pub(super) const FIRST_ASTRAL: Symbol = 0x1_0000;
pub(super) const LAST_SCALAR: Symbol = 0x10_FFFF;
/// The bytes that may follow a backslash, in order, and what all but the last stand for.
pub(super) const ESCAPES: &[u8] = b"\"/\\bfnrtu";
pub(super) const MEANINGS: &[u8] = b"\"/\\\x08\x0C\n\r\t";

/// The derivative of an [`Node::Encoded`] or [`Node::Digits`] term.
pub(super) fn derive_byte(term: &Regex, byte: u8, deriver: &mut Deriver) -> Result<Derivative> {
    let only = |rest| Derivative { rest, until: byte.into() };
    let (content, encoding) = match term.node() {
        Node::Encoded(content, encoding) => (content, *encoding),
        Node::Digits(digits) => return Ok(derive_digit(digits, byte)),
        _ => unreachable!("the caller matched on the node"),
    };
    let wrap = |rest: Regex| if rest == *content { term.clone() } else { rest.encoded(encoding) };
    let plain_until = match (encoding, byte) {
        (Encoding::JsonEscape, _) => return derive_escape(content, byte, deriver),
        (_, 0x80..) => return derive_lead(content, wrap, byte, deriver),
        (Encoding::Utf8, _) => 0x7F,
        (Encoding::Json, ..0x20) => return Ok(Derivative::nothing(0x1F)),
        (Encoding::Json, b'"') if content.is_nullable() => return Ok(only(Regex::empty())),
        (Encoding::Json, b'"') => return Ok(only(Regex::nothing())),
        (Encoding::Json, b'\\') => return Ok(only(content.clone().encoded(Encoding::JsonEscape))),
        (Encoding::Json, ..b'"') => b'"' - 1,
        (Encoding::Json, ..b'\\') => b'\\' - 1,
        (Encoding::Json, _) => 0x7F,
    };
    let Derivative { rest, until } = derive(content, byte.into(), deriver)?.map(wrap);
    Ok(Derivative { rest, until: until.min(plain_until.into()) })
}

/// The first byte of a multi-byte UTF-8 sequence.
pub(super) struct Lead {
    /// The scalars whose shortest form starts with this byte.
    pub scalars: (Symbol, Symbol),
    /// The value of the sequence when all its continuation bytes are zero.
    pub base: Symbol,
    pub continuations: u32,
    /// The last lead byte from this one on that takes the same continuation bytes.
    last_alike: u8,
}

impl Lead {
    pub fn of(byte: u8) -> Option<Self> {
        let (continuations, least, most, last_alike) = match byte {
            0xC2..=0xDF => (1, 0x80, 0x7FF, 0xDF),
            0xE0 => (2, 0x800, 0xFFF, byte),
            0xE1..=0xEC => (2, 0x1000, 0xCFFF, 0xEC),
            0xED => (2, 0xD000, HIGH_SURROGATES - 1, byte),
            0xEE..=0xEF => (2, 0xE000, 0xFFFF, 0xEF),
            0xF0 | 0xF4 => (3, FIRST_ASTRAL, LAST_SCALAR, byte),
            0xF1..=0xF3 => (3, FIRST_ASTRAL, LAST_SCALAR, 0xF3),
            _ => return None,
        };
        let base = (Symbol::from(byte) & 0x3F >> continuations) << (6 * continuations);
        let last = base + (1 << (6 * continuations)) - 1;
        Some(Self { scalars: (base.max(least), last.min(most)), base, continuations, last_alike })
    }
}

fn derive_lead(
    content: &Regex,
    wrap: impl Fn(Regex) -> Regex,
    byte: u8,
    deriver: &mut Deriver,
) -> Result<Derivative> {
    let Some(lead) = Lead::of(byte) else {
        return Ok(Derivative::nothing(if byte < 0xC2 { 0xC1 } else { 0xFF }));
    };
    let first = derive(content, lead.scalars.0, deriver)?;
    if first.rest.is_nothing() && first.until >= LAST_SCALAR {
        return Ok(Derivative::nothing(0xFF));
    }
    // Later lead bytes have the same derivative while the first edge covers all their scalars.
    let covered = (first.until.min(LAST_SCALAR) + 1 - lead.base) >> (6 * lead.continuations);
    let until = (Symbol::from(byte) + covered.saturating_sub(1)).min(lead.last_alike.into());
    let targets = edges(content, lead.scalars, deriver)?.into_iter().map(|edge| Edge {
        first: edge.first - lead.base,
        last: edge.last - lead.base,
        target: wrap(edge.target),
    });
    let rest = Regex::digits(Radix::Continuation, lead.continuations, targets.collect());
    Ok(Derivative { rest, until })
}

fn derive_escape(content: &Regex, byte: u8, deriver: &mut Deriver) -> Result<Derivative> {
    let rest = match ESCAPES.binary_search(&byte) {
        Ok(_) if byte == b'u' => unicode_escape(content, deriver)?,
        Ok(found) => derive(content, MEANINGS[found].into(), deriver)?.rest.encoded(Encoding::Json),
        Err(next) => {
            let until = ESCAPES.get(next).map_or(u8::MAX, |escape| escape - 1);
            return Ok(Derivative::nothing(until.into()));
        }
    };
    Ok(Derivative { rest, until: byte.into() })
}

/// What may follow `\u`: a scalar's four digits, or a whole surrogate pair.
fn unicode_escape(content: &Regex, deriver: &mut Deriver) -> Result<Regex> {
    let mut json_edges = |range| -> Result<Vec<Edge>> {
        let wrap = |edge: Edge| Edge { target: edge.target.encoded(Encoding::Json), ..edge };
        Ok(edges(content, range, deriver)?.into_iter().map(wrap).collect())
    };
    let mut targets = json_edges((0, HIGH_SURROGATES - 1))?;
    let astral = json_edges((FIRST_ASTRAL, LAST_SCALAR))?;
    let mut high = 0;
    while high < SURROGATE_BLOCK {
        let (mut lows, blocks) = window(&astral, FIRST_ASTRAL + high * SURROGATE_BLOCK, 0x400);
        for edge in &mut lows {
            edge.first += LOW_SURROGATES;
            edge.last += LOW_SURROGATES;
        }
        let end = high.saturating_add(blocks).min(SURROGATE_BLOCK);
        if !lows.is_empty() {
            let target = Regex::bytes(b"\\u").then(Regex::digits(Radix::Hex, 4, lows));
            let (first, last) = (HIGH_SURROGATES + high, HIGH_SURROGATES + end - 1);
            targets.push(Edge { first, last, target });
        }
        high = end;
    }
    targets.extend(json_edges((LOW_SURROGATES + SURROGATE_BLOCK, FIRST_ASTRAL - 1))?);
    Ok(Regex::digits(Radix::Hex, 4, targets))
}

fn derive_digit(digits: &Digits, byte: u8) -> Derivative {
    // Each run of digit bytes, with the value of its first.
    let runs: &[(u8, u8, u8)] = match digits.radix {
        Radix::Hex => &[(b'0', b'9', 0), (b'A', b'F', 10), (b'a', b'f', 10)],
        Radix::Continuation => &[(0x80, 0xBF, 0)],
    };
    let (value, last) = match runs.iter().find(|&&(_, last, _)| byte <= last) {
        Some(&(first, last, value)) if first <= byte => (value + (byte - first), last),
        Some(&(first, ..)) => return Derivative::nothing((first - 1).into()),
        None => return Derivative::nothing(Symbol::MAX),
    };
    let weight = (digits.radix as Symbol).pow(digits.count - 1);
    let (targets, alike) = window(&digits.targets, Symbol::from(value) * weight, weight);
    Derivative {
        rest: Regex::digits(digits.radix, digits.count - 1, targets),
        until: Symbol::from(byte).saturating_add(alike - 1).min(last.into()),
    }
}

/// The parts of `edges` within `width` values from `start`, renumbered from zero, and the number
/// of successive windows, this one included, that are known to look the same.
fn window(edges: &[Edge], start: Symbol, width: Symbol) -> (Vec<Edge>, u32) {
    let last = start + width - 1;
    let ahead = &edges[edges.partition_point(|edge| edge.last < start)..];
    let uniform_to = match ahead.first() {
        Some(edge) if edge.first <= start => edge.last + 1,
        Some(edge) => edge.first,
        None => Symbol::MAX,
    };
    let parts = ahead.iter().take_while(|edge| edge.first <= last).map(|edge| Edge {
        first: edge.first.max(start) - start,
        last: edge.last.min(last) - start,
        target: edge.target.clone(),
    });
    (parts.collect(), ((uniform_to - start) / width).max(1))
}
