//! The bytes that a term's words can start with, and the symbols that they can hold at all.
//!
//! Both are read off the structure and may be too large, which only costs time.

use crate::regex::{Encoding, Node, Regex, Symbol};
use crate::util::ByteSet;

/// Over scalars, any byte above ASCII stands for all characters above ASCII.
pub(crate) fn first_bytes(mut term: &Regex) -> ByteSet {
    let mut bytes = ByteSet::EMPTY;
    while let Node::Concat(first, rest) = term.node() {
        bytes |= first_bytes(first);
        if !first.is_nullable() {
            return bytes;
        }
        term = rest;
    }
    match term.node() {
        Node::Nothing | Node::Empty => {}
        Node::Class(class) => {
            class
                .ranges()
                .iter()
                .for_each(|&(first, last)| bytes.insert_range(clip(first)..=clip(last)));
        }
        Node::Union(operands) => operands.iter().for_each(|operand| bytes |= first_bytes(operand)),
        Node::Intersection(operands) => bytes |= first_bytes(&operands[0]),
        Node::Difference(body, _)
        | Node::Repeat(body, _)
        | Node::Sized(body, _)
        | Node::Shortest(body) => {
            bytes |= first_bytes(body);
        }
        Node::Words(words) => words.first_symbols().for_each(|symbol| bytes.insert(clip(symbol))),
        Node::Encoded(content, Encoding::Utf8) => bytes |= spelled_in_utf8(first_bytes(content)),
        _ => bytes = ByteSet::ALL,
    }
    bytes
}

/// The first bytes of scalars, from what [`first_bytes`] says of a term over them.
pub(super) fn spelled_in_utf8(mut scalars: ByteSet) -> ByteSet {
    if scalars.intersects(&ByteSet::ABOVE_ASCII) {
        scalars |= ByteSet::ABOVE_ASCII;
    }
    scalars
}

fn clip(symbol: Symbol) -> u8 {
    symbol.min(0xFF) as u8
}

/// If false, no word of `term` holds `symbol`.
pub(crate) fn may_hold(mut term: &Regex, symbol: Symbol) -> bool {
    while let Node::Concat(first, rest) = term.node() {
        if may_hold(first, symbol) {
            return true;
        }
        term = rest;
    }
    match term.node() {
        Node::Nothing | Node::Empty => false,
        Node::Class(class) => class.locate(symbol).0,
        Node::Union(operands) => operands.iter().any(|operand| may_hold(operand, symbol)),
        Node::Intersection(operands) => operands.iter().all(|operand| may_hold(operand, symbol)),
        Node::Difference(body, _)
        | Node::Repeat(body, _)
        | Node::Sized(body, _)
        | Node::Shortest(body) => may_hold(body, symbol),
        _ => true,
    }
}
