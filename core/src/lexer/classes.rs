//! The classes that a term is made of, and which of them can follow which.
//!
//! This is Glushkov's construction, with one position for all the uses of a class and with no regard
//! for counts or set operations. A derivative only asks whether a symbol is in the classes that can
//! come next, so symbols that agree on those are alike there.

use super::spelling::Spelling;
use crate::regex::{Class, Encoding, Node, Regex, Words};
use crate::util::{Fingerprint, Fingerprinter, SmallSet, sort_distinct};

/// They are found for each new state, so that cannot take the time to read a long list.
const MOST_WORD_BYTES: usize = 4096;

/// Sets of classes are sets of their indexes.
#[derive(Clone, Debug)]
pub(crate) struct Classes {
    pub(super) spelling: Spelling,
    /// Each a [`Node::Class`], in the order of their fingerprints.
    terms: Vec<Regex>,
    /// For each class, those that can come right after it.
    followers: Vec<SmallSet>,
    first: SmallSet,
}

impl Classes {
    /// Returns `None` if they are too many, or if the term does not read whole symbols in one
    /// spelling, as when it stands in the middle of a character.
    pub(super) fn of(term: &Regex) -> Option<Self> {
        let mut search = ClassCollector::default();
        let spelling = match term.node() {
            Node::Encoded(content, Encoding::Json) => {
                search.visit(content, Units::Encoded).map(|()| Spelling::Json)?
            }
            _ => match search.visit(term, Units::Bytes).map(|()| search.reads_high_bytes)? {
                true if search.reads_utf8 => return None,
                true => Spelling::Bytes,
                false => Spelling::Utf8,
            },
        };
        let mut classes = Self::unlinked(spelling, search.terms);
        classes.first = classes.link(term).first;
        Some(classes)
    }

    /// Those of a text in which a word of `next` may begin anywhere, if one alphabet can have them.
    pub fn then(&self, next: &Self) -> Option<Self> {
        let mut terms = self.terms.clone();
        next.terms.iter().try_for_each(|term| insert(&mut terms, term))?;
        let mut both = Self::unlinked(self.spelling, terms);
        for part in [self, next] {
            let renumbering = both.renumbering(part)?;
            for (&class, &followers) in renumbering.0.iter().zip(&part.followers) {
                both.followers[usize::from(class)] |= renumbering.apply(followers);
            }
        }
        both.first = both.renumbering(self)?.apply(self.first);
        let first_of_next = both.renumbering(next)?.apply(next.first);
        both.followers.iter_mut().for_each(|followers| *followers |= first_of_next);
        Some(both)
    }

    /// Whether the alphabet of these serves the terms of `other` too.
    pub fn includes(&self, other: &Self) -> bool {
        self.renumbering(other).is_some_and(|renumbering| {
            renumbering.0.iter().zip(&other.followers).all(|(&class, &followers)| {
                renumbering.apply(followers).is_subset(self.followers[usize::from(class)])
            })
        })
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let mut digest = Fingerprinter::new();
        digest.number(self.spelling as u64);
        for (term, followers) in self.terms.iter().zip(&self.followers) {
            digest.part(term.fingerprint());
            digest.bytes(&followers.to_bytes());
        }
        digest.finish()
    }

    /// Whether words end with a closing sign, so that few tokens can go on after one.
    pub fn are_closed(&self) -> bool {
        self.spelling.closing().is_some()
    }

    /// Whether they tell small letters apart, as a list of words or the hexadecimal digits do. A folded
    /// trie then keeps tens of thousands of nodes.
    pub fn split_words(&self) -> bool {
        let (a, z) = (b'a'.into(), b'z'.into());
        let has_some = |class: &Class| class.ranges().iter().any(|it| it.0 <= z && a <= it.1);
        self.iter().any(|class| has_some(class) && !class.covers(a, z))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Class> {
        self.terms.iter().map(|term| match term.node() {
            Node::Class(class) => class,
            _ => unreachable!("only classes were collected"),
        })
    }

    /// Those that can come right after any of `classes`.
    pub(super) fn after(&self, classes: SmallSet) -> SmallSet {
        classes.iter().fold(SmallSet::EMPTY, |all, it| all | self.followers[usize::from(it)])
    }

    fn unlinked(spelling: Spelling, terms: Vec<Regex>) -> Self {
        let followers = vec![SmallSet::EMPTY; terms.len()];
        Self { spelling, terms, followers, first: SmallSet::EMPTY }
    }

    /// Where the classes of `other` are among these, if they all are.
    fn renumbering(&self, other: &Self) -> Option<Renumbering> {
        let index = |term| find(&self.terms, term).ok().map(|index| index as u8);
        let indexes = other.terms.iter().map(index).collect::<Option<_>>();
        indexes.filter(|_| self.spelling == other.spelling).map(Renumbering)
    }

    /// Notes what follows what within `term`.
    fn link(&mut self, term: &Regex) -> ClassEnds {
        match term.node() {
            Node::Class(_) => self.ends_of(term),
            Node::Words(words) => self.link_words(words),
            Node::Concat(..) => {
                let (mut read, mut is_nullable, mut rest) =
                    (ClassEnds::default(), true, Some(term));
                while let Some(whole) = rest {
                    let part;
                    (part, rest) = match whole.node() {
                        Node::Concat(first, rest) => (first, Some(rest)),
                        _ => (whole, None),
                    };
                    let ends = self.link(part);
                    self.add_followers(read.last, ends.first);
                    read.first |= if is_nullable { ends.first } else { SmallSet::EMPTY };
                    read.last = if part.is_nullable() { read.last | ends.last } else { ends.last };
                    is_nullable &= part.is_nullable();
                }
                read
            }
            Node::Union(operands) | Node::Intersection(operands) => operands
                .iter()
                .fold(ClassEnds::default(), |all, operand| all.or(self.link(operand))),
            Node::Difference(kept, removed) => self.link(kept).or(self.link(removed)),
            Node::Repeat(body, count) => {
                let ends = self.link(body);
                if count.max > 1 {
                    self.add_followers(ends.last, ends.first);
                }
                ends
            }
            Node::Sized(body, _) | Node::Shortest(body) | Node::Encoded(body, _) => self.link(body),
            _ => ClassEnds::default(),
        }
    }

    fn link_words(&mut self, words: &Words) -> ClassEnds {
        let mut all = ClassEnds::default();
        for word in words.iter() {
            let mut read = ClassEnds::default();
            for character in word.chars() {
                let ends = self.ends_of(&Regex::symbol(character.into()));
                self.add_followers(read.last, ends.first);
                read = if read == ClassEnds::default() {
                    ends
                } else {
                    ClassEnds { last: ends.last, ..read }
                };
            }
            all = all.or(read);
        }
        all
    }

    fn ends_of(&self, class: &Regex) -> ClassEnds {
        let only = SmallSet::of(find(&self.terms, class).expect("it was collected") as u8);
        ClassEnds { first: only, last: only }
    }

    fn add_followers(&mut self, classes: SmallSet, followers: SmallSet) {
        classes.iter().for_each(|class| self.followers[usize::from(class)] |= followers);
    }
}

/// The classes that a term can read first, and last.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct ClassEnds {
    first: SmallSet,
    last: SmallSet,
}

impl ClassEnds {
    fn or(self, other: Self) -> Self {
        Self { first: self.first | other.first, last: self.last | other.last }
    }
}

/// The new index for each old one.
struct Renumbering(Vec<u8>);

impl Renumbering {
    fn apply(&self, classes: SmallSet) -> SmallSet {
        classes.iter().map(|class| self.0[usize::from(class)]).collect()
    }
}

fn find(terms: &[Regex], term: &Regex) -> Result<usize, usize> {
    terms.binary_search_by_key(&term.fingerprint(), Regex::fingerprint)
}

fn insert(terms: &mut Vec<Regex>, term: &Regex) -> Option<()> {
    if let Err(place) = find(terms, term) {
        terms.insert(place, term.clone());
    }
    (terms.len() <= SmallSet::CAPACITY).then_some(())
}

/// What the symbols of a part of a term are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Units {
    Bytes,
    /// Bytes under a bound on their number, which tells a short character from a long one.
    CountedBytes,
    Encoded,
}

/// Collects a term's classes, and how they are spelled.
#[derive(Default)]
struct ClassCollector {
    terms: Vec<Regex>,
    reads_utf8: bool,
    reads_high_bytes: bool,
}

impl ClassCollector {
    fn visit(&mut self, mut term: &Regex, units: Units) -> Option<()> {
        while let Node::Concat(first, rest) = term.node() {
            self.visit(first, units)?;
            term = rest;
        }
        match term.node() {
            Node::Nothing | Node::Empty => Some(()),
            Node::Class(class) => {
                let is_ascii = class.ranges().last().is_none_or(|&(_, last)| last < 0x80);
                self.reads_high_bytes |= units != Units::Encoded && !is_ascii;
                insert(&mut self.terms, term)
            }
            Node::Words(words) if words.list_and_bytes().1 <= MOST_WORD_BYTES => {
                let mut symbols: Vec<_> = words.iter().flat_map(str::chars).collect();
                sort_distinct!(symbols);
                symbols.into_iter().try_for_each(|it| self.visit(&Regex::symbol(it.into()), units))
            }
            Node::Union(operands) | Node::Intersection(operands) => {
                operands.iter().try_for_each(|operand| self.visit(operand, units))
            }
            Node::Difference(kept, removed) => {
                self.visit(kept, units).and_then(|()| self.visit(removed, units))
            }
            Node::Sized(body, _) if units == Units::Bytes => self.visit(body, Units::CountedBytes),
            Node::Repeat(body, _) | Node::Sized(body, _) | Node::Shortest(body) => {
                self.visit(body, units)
            }
            Node::Encoded(content, Encoding::Utf8) if units == Units::Bytes => {
                self.reads_utf8 = true;
                self.visit(content, Units::Encoded)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_include_those_of_a_terms_later_states() {
        let letters = |max| Regex::char_in(['a'..='z']).repeat(0, Some(max));
        let classes = |term: Regex| Classes::of(&term).unwrap();
        let start = classes(letters(9).then(Regex::text("<b>")));
        assert!(start.includes(&classes(letters(3).then(Regex::text("<b>")))));
        assert!(start.includes(&classes(Regex::text("b>"))));
        assert!(!start.includes(&classes(Regex::text("<>"))));
        assert!(
            start.then(&classes(Regex::text(">"))).unwrap().includes(&classes(Regex::text("<>")))
        );
    }

    #[test]
    fn a_term_that_counts_the_bytes_of_characters_has_none() {
        assert!(Classes::of(&Regex::any_text().utf8().with_length(0, Some(9))).is_none());
        assert!(Classes::of(&Regex::any_char().utf8().then(Regex::bytes(b"\xC3"))).is_none());
    }
}
