//! Whether a term can do without the bytes that a vocabulary lacks, as far as its structure shows.

use super::slack::{all_leaves, class_of};
use crate::regex::{Class, Encoding, Node, Regex, Symbol};
use crate::util::ByteSet;

/// Few patterns tell this from the control characters and the far planes.
const STAND_IN: char = '~';

/// If false, a prefix of a word that can be finished at all can be finished with `usable` bytes.
pub(crate) fn may_need_other_bytes(term: &Regex, usable: &ByteSet) -> bool {
    let common: ByteSet = (b' '..=b'~').chain(0x80..=0xBF).collect();
    let is_usable = |symbol| u8::try_from(symbol).is_ok_and(|byte| usable.contains(byte));
    if term.facts().plain {
        return !has_usable_members(term, &is_usable);
    }
    if !common.is_subset(usable) {
        return !holds_only(term, usable);
    }
    let mut term = term;
    loop {
        term = match term.node() {
            _ if term.facts().plain => return !has_usable_members(term, &is_usable),
            Node::Concat(first, _) if may_need_other_bytes(first, usable) => return true,
            Node::Concat(_, rest) | Node::Repeat(rest, _) => rest,
            Node::Union(all) => return all.iter().any(|it| may_need_other_bytes(it, usable)),
            Node::Digits(digits) => {
                return digits.targets.iter().any(|it| may_need_other_bytes(&it.target, usable));
            }
            Node::Encoded(content, Encoding::Utf8) => {
                return !can_avoid(content, &missing_scalars(usable));
            }
            // In JSON, any character has an escape.
            Node::Encoded(..) => return false,
            Node::Difference(kept, removed) => match (kept.node(), removed.node()) {
                (Node::Encoded(_, Encoding::Json | Encoding::JsonEscape), _) => return false,
                (Node::Encoded(..), Node::Empty) => kept,
                _ => return !can_avoid(term, &missing_bytes(usable)),
            },
            _ => return !can_avoid(term, &missing_bytes(usable)),
        }
    }
}

/// Whether the structure shows that no word has any other byte.
fn holds_only(term: &Regex, usable: &ByteSet) -> bool {
    let is_over_scalars = match term.node() {
        Node::Difference(kept, _) => return holds_only(kept, usable),
        node => matches!(node, Node::Encoded(_, Encoding::Utf8)),
    };
    let is_held = |text: &str| text.bytes().all(|byte| usable.contains(byte));
    let is_usable = |symbol| match char::from_u32(symbol) {
        Some(it) if is_over_scalars || it.is_ascii() => is_held(it.encode_utf8(&mut [0; 4])),
        _ => false,
    };
    all_leaves(term, &mut |leaf| match leaf.node() {
        Node::Class(class) => class.ranges().iter().flat_map(|it| it.0..=it.1).all(is_usable),
        Node::Words(words) => is_over_scalars && words.iter().all(is_held),
        node => matches!(node, Node::Empty),
    })
}

fn missing_bytes(usable: &ByteSet) -> Class {
    Class::new(ByteSet::ALL.without(*usable).iter().map(|byte| (byte.into(), byte.into())))
}

/// Those whose first byte in UTF-8 is not usable.
fn missing_scalars(usable: &ByteSet) -> Class {
    let led_by = |lead: u8| {
        let (bits, shift, least) = match lead {
            ..0x80 => (lead, 0, 0),
            0xC2..0xE0 => (lead & 0x1F, 6, 0),
            0xE0..0xF0 => (lead & 0x0F, 12, 0x800),
            0xF0..0xF5 => (lead & 0x07, 18, 0x1_0000),
            _ => return None,
        };
        let first = Symbol::from(bits) << shift;
        Some((first.max(least), first + (1 << shift) - 1))
    };
    Class::new(ByteSet::ALL.without(*usable).iter().filter_map(led_by))
}

/// For a plain term, in which any member of a class serves as well as another.
fn has_usable_members(term: &Regex, is_usable: &dyn Fn(Symbol) -> bool) -> bool {
    let has_one =
        |class: &Class| class.ranges().iter().flat_map(|it| it.0..=it.1).take(256).any(is_usable);
    all_leaves(term, &mut |leaf| class_of(leaf).is_none_or(has_one))
}

/// Whether any of the `missing` symbols can be exchanged for another, in every word.
fn can_avoid(term: &Regex, missing: &Class) -> bool {
    let is_usable = |symbol: Symbol| !missing.locate(symbol).0;
    if term.facts().plain {
        return has_usable_members(term, &is_usable);
    }
    let treats_alike = |class: &Class| {
        let has_stand_in = class.locate(STAND_IN.into()).0;
        missing.ranges().iter().all(|&(first, last)| {
            let (has_first, until) = class.locate(first);
            has_first == has_stand_in && until >= last
        })
    };
    missing.is_empty()
        || all_leaves(term, &mut |leaf| match leaf.node() {
            Node::Class(class) => treats_alike(class),
            Node::Words(words) => {
                words.iter().flat_map(str::chars).all(|it| it != STAND_IN && is_usable(it.into()))
            }
            Node::Encoded(..) | Node::Digits(_) => false,
            _ => true,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_byte_matters_only_where_nothing_else_will_do() {
        let usable = ByteSet::ALL.without([4, 0xF1].into_iter().collect());
        let needs = |term: Regex| may_need_other_bytes(&term, &usable);
        assert!(needs(Regex::text("a\x04b").or(Regex::text("zq")).utf8()));
        assert!(needs(Regex::text("a\u{40000}").utf8()));
        assert!(!needs(Regex::text("a\x04b").json_string()));
        assert!(!needs(Regex::any_text().minus(Regex::text("stop")).utf8()));
    }
}
