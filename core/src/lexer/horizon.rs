//! Stand-ins for a term that one token cannot tell from it, and that many more states share.

use crate::regex::{Count, Node, Regex, UNBOUNDED};

/// A term that is live and accepting after the same texts of at most `horizon` bytes as `term`,
/// with the running counters that cannot bind within that distance made constant.
///
/// Every state deep inside a `maxLength: 100000` string thus shares the plain string's scan.
/// Returns `None` where nothing changes. Only the leading parts of a term count down.
pub(super) fn clamped(term: &Regex, horizon: u64) -> Option<Regex> {
    match term.node() {
        _ if term.facts().longest < horizon => None,
        Node::Repeat(body, count) => {
            let max = if count.max > horizon { UNBOUNDED } else { count.max };
            let clamped = Count { min: count.min.min(horizon + 1), max };
            (clamped != *count).then(|| body.clone().repeated(clamped))
        }
        Node::Sized(body, Count { min: 0, max }) if *max >= horizon && holds_prefixes(body) => {
            Some(body.clone())
        }
        Node::Sized(body, count) => {
            let needed = horizon.max(count.min).saturating_add(body.facts().slack);
            let loose = body.facts().plain && (needed..UNBOUNDED).contains(&count.max);
            let body = || if count.min == 0 { clamp(body, horizon) } else { body.clone() };
            loose.then(|| body().sized(Count { max: UNBOUNDED, ..*count }))
        }
        Node::Concat(first, rest) => {
            // The counter of a repeat stands second while its body is being read.
            let second = match rest.node() {
                Node::Concat(..) => None,
                _ => clamped(rest, horizon),
            };
            match (clamped(first, horizon), second) {
                (None, None) => None,
                (head, tail) => Some(
                    head.unwrap_or_else(|| first.clone())
                        .then(tail.unwrap_or_else(|| rest.clone())),
                ),
            }
        }
        Node::Union(operands) => {
            let parts: Vec<_> = operands.iter().map(|operand| clamp(operand, horizon)).collect();
            (parts[..] != operands[..]).then(|| Regex::union(parts))
        }
        // The start of a terminal, whose empty word was taken out.
        Node::Difference(kept, removed) if matches!(removed.node(), Node::Empty) => {
            Some(clamped(kept, horizon)?.minus(removed.clone()))
        }
        Node::Encoded(content, encoding) => Some(clamped(content, horizon)?.encoded(*encoding)),
        _ => None,
    }
}

fn clamp(term: &Regex, horizon: u64) -> Regex {
    clamped(term, horizon).unwrap_or_else(|| term.clone())
}

/// Whether the structure shows that every prefix of a word is a word, as in "any text without these".
pub(super) fn holds_prefixes(term: &Regex) -> bool {
    match term.node() {
        Node::Repeat(body, Count { min: 0, .. }) => matches!(body.node(), Node::Class(_)),
        Node::Difference(kept, removed) => holds_prefixes(kept) && is_open_ended(removed),
        _ => false,
    }
}

/// Whether the structure shows that a word followed by any text is a word.
pub(super) fn is_open_ended(mut term: &Regex) -> bool {
    while let Node::Concat(_, rest) = term.node() {
        term = rest;
    }
    match term.node() {
        Node::Union(operands) => operands.iter().all(is_open_ended),
        _ => term.is_any_text(),
    }
}
