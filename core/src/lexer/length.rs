//! Takes the bounds on its length out of a term.
//!
//! With a bound inside, a term has a state for each length times each state of the rest, and each
//! needs a search to show that it is live. Outside, the bound is a comparison of numbers.
//!
//! Several bounds cut the lengths into bands. Within a band each bound holds or fails throughout, so
//! `.* - x.{1,60}` is `.* - x.*` from 2 to 61 characters, and `.*` below and above.

use smallvec::SmallVec;

use crate::regex::{Count, Encoding, Node, Regex, UNBOUNDED};
use crate::util::sort_distinct;

/// Each band takes a scan of its own.
const MOST_BANDS: usize = 12;

/// The words of `body` whose number of symbols is within `count`. Where `body` is an encoding,
/// those are the symbols that it encodes.
pub(crate) struct Band {
    pub body: Regex,
    pub count: Count,
}

/// Their union is a term's language. With none, the term has no bound to take out.
pub(crate) type Bands = SmallVec<[Band; 1]>;

impl Band {
    pub(super) fn all_of(term: &Regex) -> Bands {
        match term.node() {
            Node::Difference(kept, removed) if matches!(removed.node(), Node::Empty) => {
                // A word with a closing sign is never the empty one, so these have none.
                let mut bands = if kept.is_nullable() { Self::all_of(kept) } else { Bands::new() };
                bands.retain(|band| band.count.max > 0);
                bands.iter_mut().for_each(|band| band.count.min = band.count.min.max(1));
                bands
            }
            Node::Encoded(content, encoding @ (Encoding::Utf8 | Encoding::Json)) => {
                let encode = |it: Self| Self { body: it.body.encoded(*encoding), ..it };
                Self::of_symbols(content).into_iter().map(encode).collect()
            }
            _ if has_encoding(term) => Bands::new(),
            _ => Self::of_symbols(term),
        }
    }

    /// The band as one term again.
    pub(super) fn into_term(self) -> Regex {
        match self.body.node() {
            Node::Encoded(content, encoding) => {
                content.clone().sized(self.count).encoded(*encoding)
            }
            _ => self.body.sized(self.count),
        }
    }

    fn of_symbols(term: &Regex) -> Bands {
        // The states of any other plain term are cheap, and its runs take whole subtrees.
        if term.facts().plain {
            let is_repeat = matches!(term.node(), Node::Repeat(..));
            return is_repeat.then(|| Self::of_sequence(term)).flatten().into_iter().collect();
        }
        let mut starts = vec![0];
        add_band_starts(term, &mut starts);
        sort_distinct!(starts);
        if !(2..=MOST_BANDS).contains(&starts.len()) {
            return Bands::new();
        }
        let lasts = starts[1..].iter().map(|next| next - 1).chain([UNBOUNDED]);
        let band = |(&min, max)| Self { body: at_length(term, min), count: Count { min, max } };
        let mut bands: Bands = starts.iter().zip(lasts).map(band).collect();
        bands.dedup_by(|next, joined| {
            let is_same = next.body == joined.body;
            joined.count.max = if is_same { next.count.max } else { joined.count.max };
            is_same
        });
        bands.retain(|band| !band.body.is_nothing());
        bands
    }

    /// For a counted class between parts of a fixed length, whose count thus bounds the whole.
    fn of_sequence(mut term: &Regex) -> Option<Self> {
        let fixed =
            |part: &Regex| Some(part.facts().shortest).filter(|&it| it == part.facts().longest);
        let (mut parts, mut others) = (Vec::new(), 0u64);
        while let Node::Concat(first, rest) = term.node()
            && let Some(length) = fixed(first)
        {
            parts.push(first.clone());
            (term, others) = (rest, others.checked_add(length)?);
        }
        let Self { body, count } = match term.node() {
            Node::Concat(first, rest) => {
                others = others.checked_add(fixed(rest)?)?;
                Self::of_sequence(first)
                    .map(|it| Self { body: it.body.then(rest.clone()), ..it })?
            }
            Node::Repeat(body, count)
                if matches!(body.node(), Node::Class(_)) && count.has_many_values() =>
            {
                Self { body: body.clone().star(), count: *count }
            }
            _ => return None,
        };
        parts.push(body);
        let count =
            Count { min: count.min.checked_add(others)?, max: count.max.saturating_add(others) };
        Some(Self { body: Regex::sequence(parts), count })
    }
}

/// Adds each length at which a bound on the whole of `term` begins to hold, or to fail.
fn add_band_starts(term: &Regex, starts: &mut Vec<u64>) {
    let count = match term.node() {
        _ if has_only_inner_counts(term) => return,
        Node::Union(operands) | Node::Intersection(operands) => {
            return operands.iter().for_each(|operand| add_band_starts(operand, starts));
        }
        Node::Difference(kept, removed) => {
            return [kept, removed].into_iter().for_each(|it| add_band_starts(it, starts));
        }
        Node::Sized(body, count) => {
            add_band_starts(body, starts);
            *count
        }
        _ => Band::of_sequence(term).map_or(Count::ANY, |band| band.count),
    };
    starts.push(count.min);
    starts.extend(count.max.checked_add(1));
}

/// A term without those bounds, which has the same words as `term` in the band of `length`.
fn at_length(term: &Regex, length: u64) -> Regex {
    let holds = |count: Count| (count.min..=count.max).contains(&length);
    let part = |operand| at_length(operand, length);
    match term.node() {
        _ if has_only_inner_counts(term) => term.clone(),
        Node::Union(operands) => Regex::union(operands.iter().map(part)),
        Node::Intersection(operands) => Regex::intersection(operands.iter().map(part)),
        Node::Difference(kept, removed) => part(kept).minus(part(removed)),
        Node::Sized(body, count) if holds(*count) => part(body),
        Node::Sized(..) => Regex::nothing(),
        _ => match Band::of_sequence(term) {
            Some(band) if holds(band.count) => band.body,
            Some(_) => Regex::nothing(),
            None => term.clone(),
        },
    }
}

/// Whether a term is a union like those that deriving a plain pattern gives. Its counts would make a dozen
/// needless bands, unlike that of an alternative which is nothing but a `maxLength`.
fn has_only_inner_counts(term: &Regex) -> bool {
    let is_length =
        |it: &Regex| matches!(it.node(), Node::Repeat(body, _) if *body == Regex::any_char());
    matches!(term.node(), Node::Union(operands) if term.facts().plain && !operands.iter().any(is_length))
}

/// If so, the term's symbols are bytes in some parts and characters in others.
fn has_encoding(mut term: &Regex) -> bool {
    while let Node::Concat(first, rest) = term.node()
        && !term.facts().plain
    {
        if has_encoding(first) {
            return true;
        }
        term = rest;
    }
    match term.node() {
        _ if term.facts().plain => false,
        Node::Union(operands) | Node::Intersection(operands) => operands.iter().any(has_encoding),
        Node::Difference(kept, removed) => has_encoding(kept) || has_encoding(removed),
        Node::Repeat(body, _) | Node::Sized(body, _) | Node::Shortest(body) => has_encoding(body),
        node => matches!(node, Node::Encoded(..) | Node::Digits(_)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bands(term: Regex) -> Vec<(Regex, u64, u64)> {
        Band::all_of(&term).into_iter().map(|it| (it.body, it.count.min, it.count.max)).collect()
    }

    #[test]
    fn a_bound_comes_out_of_a_difference_and_an_encoding() {
        let (letter, banned) = (Regex::char_in(['a'..='z']), Regex::text("no"));
        let term = letter.clone().repeat(0, Some(9)).minus(banned.clone()).utf8();
        assert_eq!(bands(term.minus(Regex::empty())), [(letter.star().minus(banned).utf8(), 1, 9)]);
    }

    #[test]
    fn a_bound_on_what_is_taken_away_makes_three_bands() {
        let (any, x) = (Regex::any_text(), Regex::text("x"));
        let term = any.clone().minus(x.clone().then(Regex::any_char().repeat(1, Some(60))));
        let middle = any.clone().minus(x.then(any.clone()));
        assert_eq!(bands(term), [(any.clone(), 0, 1), (middle, 2, 61), (any, 62, UNBOUNDED)]);
    }
}
