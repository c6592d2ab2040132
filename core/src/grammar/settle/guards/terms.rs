//! What the structure of a term says about its guards.

use foldhash::HashMap;

use super::SymbolUnit;
use crate::error::Result;
use crate::limits::Budget;
use crate::regex::{Class, Count, Encoding, Node, Regex, Symbol, UNBOUNDED};
use crate::util::Seen;

/// Calls `each` with the terms within `roots` that have no operands, or that are encoded.
pub(super) fn for_each_leaf<'a>(
    roots: impl IntoIterator<Item = &'a Regex>,
    budget: &mut Budget,
    mut each: impl FnMut(&'a Node),
) -> Result<()> {
    let (mut pending, mut seen) = (Vec::from_iter(roots), Seen::new());
    while let Some(term) = pending.pop() {
        budget.spend(1)?;
        match term.node() {
            _ if !seen.insert(term.fingerprint()) => {}
            Node::Concat(a, b) | Node::Difference(a, b) => pending.extend([a, b]),
            Node::Union(all) | Node::Intersection(all) => pending.extend(all),
            Node::Repeat(body, _) | Node::Sized(body, _) | Node::Shortest(body) => {
                pending.push(body)
            }
            leaf @ Node::Words(words) => {
                budget.spend(words.iter().len())?;
                each(leaf);
            }
            leaf => each(leaf),
        }
    }
    Ok(())
}

/// A term over bytes as one over scalars, if its structure shows which.
pub(super) fn decoded(term: &Regex, budget: &mut Budget) -> Result<Option<Regex>> {
    match term.node() {
        Node::Encoded(content, Encoding::Utf8) => return Ok(Some(content.clone())),
        Node::Difference(kept, removed) if *removed == Regex::empty() => {
            return Ok(decoded(kept, budget)?.map(|it| it.minus(Regex::empty())));
        }
        _ => {}
    }
    let mut is_ascii = true;
    for_each_leaf([term], budget, |leaf| {
        is_ascii &= match leaf {
            Node::Class(class) => class.ranges().iter().all(|&(_, last)| last < 0x80),
            _ => matches!(leaf, Node::Empty | Node::Multiples(_)),
        }
    })?;
    Ok(is_ascii.then(|| term.clone()))
}

/// If so, no word starts with another.
pub(super) fn is_prefix_free(mut term: &Regex) -> bool {
    loop {
        match term.node() {
            _ if term.facts().shortest == term.facts().longest => return true,
            Node::Shortest(_) | Node::Encoded(_, Encoding::Json) => return true,
            Node::Concat(first, rest) if first.facts().shortest == first.facts().longest => {
                term = rest
            }
            _ => return false,
        }
    }
}

/// At least the symbols that the words of `term` hold. Those beyond ASCII are not told apart.
pub(super) fn symbols_held(term: &Regex, unit: SymbolUnit, budget: &mut Budget) -> Result<Class> {
    let (mut ascii, mut beyond) = (0u128, false);
    let mut hold = |first: Symbol, last: Symbol| {
        beyond |= last >= 0x80;
        if first < 0x80 {
            ascii |= (u128::MAX << first) & (u128::MAX >> (0x7F - last.min(0x7F)));
        }
    };
    for_each_leaf([term], budget, |leaf| match leaf {
        Node::Nothing | Node::Empty => {}
        Node::Class(class) => class.ranges().iter().for_each(|&(first, last)| hold(first, last)),
        Node::Words(words) => {
            words.iter().flat_map(str::chars).for_each(|it| hold(it.into(), it.into()))
        }
        Node::Multiples(_) => hold(b'.'.into(), b'9'.into()),
        _ => hold(0, 0xFF),
    })?;
    let last = if unit == SymbolUnit::Byte { 0xFF } else { char::MAX.into() };
    let singles = (0..0x80).filter(|symbol| ascii >> symbol & 1 == 1).map(|it| (it, it));
    Ok(Class::new(singles.chain(beyond.then_some((0x80, last)))))
}

/// A term that has all the words of `term`, and no large count.
pub(super) fn without_large_counts(term: &Regex, budget: &mut Budget) -> Result<Regex> {
    Loosening { done: HashMap::default(), budget }.of(term)
}

struct Loosening<'a> {
    done: HashMap<Regex, Regex>,
    budget: &'a mut Budget,
}

impl Loosening<'_> {
    fn of(&mut self, term: &Regex) -> Result<Regex> {
        if let Some(known) = self.done.get(term) {
            return Ok(known.clone());
        }
        self.budget.spend(2)?;
        let loose = match term.node() {
            Node::Concat(..) => self.of_each(parts(term)).map(Regex::sequence)?,
            Node::Union(all) => self.of_each(all.iter()).map(Regex::union)?,
            Node::Intersection(all) => self.of_each(all.iter()).map(Regex::intersection)?,
            Node::Repeat(body, count) => self.of(body)?.repeated(loosened(*count)),
            Node::Sized(body, count) => self.of(body)?.sized(loosened(*count)),
            Node::Encoded(body, encoding) => self.of(body)?.encoded(*encoding),
            // To take away a looser term would lose words.
            Node::Difference(kept, removed) if self.of(removed)? == *removed => {
                self.of(kept)?.minus(removed.clone())
            }
            Node::Shortest(body) if self.of(body)? == *body => term.clone(),
            Node::Difference(kept, _) | Node::Shortest(kept) => self.of(kept)?,
            _ => term.clone(),
        };
        self.done.insert(term.clone(), loose.clone());
        Ok(loose)
    }

    fn of_each<'t>(&mut self, terms: impl Iterator<Item = &'t Regex>) -> Result<Vec<Regex>> {
        let mut loose = Vec::new();
        for term in terms {
            loose.push(self.of(term)?);
        }
        Ok(loose)
    }
}

fn loosened(Count { min, max }: Count) -> Count {
    Count {
        min: min.min(Count::MOST_SMALL),
        max: if max > Count::MOST_SMALL { UNBOUNDED } else { max },
    }
}

/// The parts of a concatenation, along its right.
fn parts(term: &Regex) -> impl Iterator<Item = &Regex> {
    let rests = std::iter::successors(Some(term), |it| match it.node() {
        Node::Concat(_, rest) => Some(rest),
        _ => None,
    });
    rests.map(|it| if let Node::Concat(first, _) = it.node() { first } else { it })
}

/// A term whose words start the same texts as those of `term` do. What follows a match is cut off where
/// the structure shows it, so that `[0-9]{1,5}` and `[0-9]+` make one guard.
pub(super) fn cut_short(term: &Regex, budget: &mut Budget) -> Result<Regex> {
    budget.spend(1)?;
    Ok(match term.node() {
        _ if term.is_nullable() => Regex::empty(),
        _ if term.facts().shortest == term.facts().longest => term.clone(),
        Node::Concat(..) => {
            let mut parts: Vec<_> = parts(term).cloned().collect();
            budget.spend(parts.len())?;
            parts.truncate(parts.iter().rposition(|it| !it.is_nullable()).map_or(0, |it| it + 1));
            let last = parts.pop().expect("a part is not nullable");
            parts.push(cut_short(&last, budget)?);
            Regex::sequence(parts)
        }
        Node::Union(all) => {
            Regex::union(all.iter().map(|it| cut_short(it, budget)).collect::<Result<Vec<_>>>()?)
        }
        Node::Repeat(body, Count { min, .. }) => {
            body.clone().repeat(min - 1, Some(min - 1)).then(cut_short(body, budget)?)
        }
        Node::Shortest(body) => cut_short(body, budget)?,
        Node::Encoded(body, Encoding::Utf8) => cut_short(body, budget)?.utf8(),
        _ => term.clone(),
    })
}

/// The one word of a term over bytes, if its structure shows that it has no other.
pub(in crate::grammar) fn only_word(term: &Regex) -> Option<Vec<u8>> {
    let symbol = |part: &Regex| match part.node() {
        Node::Class(class) if class.len() == 1 => Some(class.ranges()[0].0),
        _ => None,
    };
    match term.node() {
        Node::Encoded(content, Encoding::Utf8) => {
            let text = parts(content).map(|it| char::from_u32(symbol(it)?));
            text.collect::<Option<String>>().map(String::into_bytes)
        }
        _ => parts(term).map(|it| u8::try_from(symbol(it)?).ok()).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_follows_a_match_is_cut_off() {
        let (digit, point) = (Regex::char_in(['0'..='9']), Regex::text("."));
        let fraction = point.clone().then(digit.clone().repeat(1, Some(5)));
        let cut = cut_short(&fraction.then(Regex::text("e").optional()), &mut Budget::unlimited());
        assert_eq!(cut.unwrap(), point.then(digit));
    }

    #[test]
    fn only_large_counts_are_loosened() {
        let loose = |term| without_large_counts(&term, &mut Budget::unlimited()).unwrap();
        let a = |max| Regex::text("a").repeat(1, max);
        assert_eq!(loose(a(Some(3))), a(Some(3)));
        assert_eq!(loose(a(Some(3000))), a(None));
        assert_eq!(loose(Regex::any_text().minus(a(Some(3000)))), Regex::any_text());
    }
}
