//! Terms as artifacts hold them: a list in which each names its operands by their earlier indexes.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::{Class, Count, Divisor, Edge, Encoding, Multiples, Node, Radix, Regex, Symbol};
use crate::error::{Error, Result};
use crate::limits::{Budget, metered_list};
use crate::util::Fingerprint;

/// Part of the artifact format. A variant may be added at the end; none may change.
#[derive(Serialize, Deserialize)]
pub(crate) enum StoredTerm {
    Nothing,
    Empty,
    Class(#[serde(deserialize_with = "metered_list")] Vec<(Symbol, Symbol)>),
    Words(#[serde(deserialize_with = "metered_list")] Vec<Box<str>>),
    /// What is left of an earlier list of words after a prefix.
    WordsAfter(u64, Box<str>),
    Multiples {
        modulus: u64,
        remainder: u64,
        scale: u32,
        whole: Option<(u32, u32)>,
        fraction: (u32, u32),
    },
    Concat(u64, u64),
    Union(#[serde(deserialize_with = "metered_list")] Vec<u64>),
    Intersection(#[serde(deserialize_with = "metered_list")] Vec<u64>),
    Difference(u64, u64),
    Repeat(u64, u64, u64),
    Sized(u64, u64, u64),
    Shortest(u64),
    Utf8(u64),
    Json(u64),
    JsonEscape(u64),
    Digits {
        hexadecimal: bool,
        count: u32,
        #[serde(deserialize_with = "metered_list")]
        targets: Vec<(Symbol, Symbol, u64)>,
    },
    /// Earlier multiples, less those with any of these moduli, remainders and scales.
    MultiplesExcept(u64, #[serde(deserialize_with = "metered_list")] Vec<(u64, u64, u32)>),
}

/// The terms under `roots`, each once, and the index of each root.
///
/// Fingerprints differ from run to run, so the order comes from a digest that does not. Equal
/// grammars then give equal bytes.
pub(crate) fn store_terms<'a>(
    roots: impl Iterator<Item = &'a Regex> + Clone,
) -> (Vec<StoredTerm>, Vec<u64>) {
    // Each term, with its height and digest.
    let mut ranks = HashMap::<Fingerprint, (u32, u64, Regex)>::default();
    let mut pending: Vec<_> = roots.clone().cloned().collect();
    while let Some(term) = pending.pop() {
        if ranks.contains_key(&term.fingerprint()) {
            continue;
        }
        let (mut height, mut missing) = (0, Vec::new());
        let stored = StoredTerm::of(&term, |operand| {
            let rank = ranks.get(&operand.fingerprint());
            missing.extend(rank.is_none().then(|| operand.clone()));
            height = height.max(rank.map_or(0, |rank| rank.0 + 1));
            rank.map_or(0, |rank| rank.1)
        });
        if missing.is_empty() {
            let digest = SipHasher13::new().hash(&crate::util::encode(&stored));
            ranks.insert(term.fingerprint(), (height, digest, term));
        } else {
            pending.extend([term].into_iter().chain(missing));
        }
    }
    let mut terms: Vec<_> = ranks.into_values().collect();
    terms.sort_unstable_by_key(|&(height, digest, _)| (height, digest));
    let indexes: HashMap<_, _> =
        terms.iter().map(|(.., term)| term.fingerprint()).zip(0..).collect();
    let index = |term: &Regex| indexes[&term.fingerprint()];
    (
        terms.iter().map(|(.., term)| StoredTerm::of(term, index)).collect(),
        roots.map(index).collect(),
    )
}

/// Rebuilds terms through the constructors, so that whatever was stored, their invariants hold.
pub(crate) fn restore_terms(stored: Vec<StoredTerm>, budget: &mut Budget) -> Result<Vec<Regex>> {
    let mut terms = Vec::<Regex>::with_capacity(stored.len());
    for term in stored {
        budget.check()?;
        let earlier = |index| terms.get(usize::try_from(index).ok()?);
        let mut copied = term.flattened(earlier).into_iter().filter_map(earlier);
        copied.try_for_each(|operand| budget.spend(operand.breadth()))?;
        let term = term.restore(|index| earlier(index).cloned());
        let term = term.filter(|term| term.facts().depth <= 2 * Regex::DEEPEST);
        terms.push(term.ok_or_else(|| Error::damaged("a pattern is malformed"))?);
    }
    Ok(terms)
}

impl StoredTerm {
    fn of(term: &Regex, mut name: impl FnMut(&Regex) -> u64) -> Self {
        let mut sorted = |operands: &[Regex]| {
            let mut names: Vec<_> = operands.iter().map(&mut name).collect();
            names.sort_unstable();
            names
        };
        let digits = |count: Count| (count.min as u32, count.max as u32);
        match term.node() {
            Node::Nothing => Self::Nothing,
            Node::Empty => Self::Empty,
            Node::Class(class) => Self::Class(class.ranges().to_vec()),
            Node::Words(words) => match words.origin() {
                (whole, "") => Self::Words(whole.words().to_vec()),
                (whole, prefix) => {
                    Self::WordsAfter(name(&Regex::words(Some(whole))), prefix.into())
                }
            },
            Node::Multiples(it) if !it.banned.is_empty() => Self::MultiplesExcept(
                name(&Regex::multiples(Some(Multiples { banned: Vec::new(), ..**it }))),
                it.banned.iter().map(|it| (it.modulus, it.remainder, it.scale)).collect(),
            ),
            Node::Multiples(it) => Self::Multiples {
                modulus: it.wanted.modulus,
                remainder: it.wanted.remainder,
                scale: it.wanted.scale,
                whole: it.whole.map(digits),
                fraction: digits(it.fraction),
            },
            Node::Union(operands) => Self::Union(sorted(operands)),
            Node::Intersection(operands) => Self::Intersection(sorted(operands)),
            Node::Concat(first, rest) => Self::Concat(name(first), name(rest)),
            Node::Difference(kept, removed) => Self::Difference(name(kept), name(removed)),
            Node::Repeat(body, count) => Self::Repeat(name(body), count.min, count.max),
            Node::Sized(body, count) => Self::Sized(name(body), count.min, count.max),
            Node::Shortest(body) => Self::Shortest(name(body)),
            Node::Encoded(content, Encoding::Utf8) => Self::Utf8(name(content)),
            Node::Encoded(content, Encoding::Json) => Self::Json(name(content)),
            Node::Encoded(content, Encoding::JsonEscape) => Self::JsonEscape(name(content)),
            Node::Digits(it) => Self::Digits {
                hexadecimal: matches!(it.radix, Radix::Hex),
                count: it.count,
                targets: it
                    .targets
                    .iter()
                    .map(|edge| (edge.first, edge.last, name(&edge.target)))
                    .collect(),
            },
        }
    }

    /// The operands whose own operands may be copied. Nothing else costs more than its stored size.
    fn flattened<'a>(&self, term: impl Fn(u64) -> Option<&'a Regex>) -> Vec<u64> {
        let is_difference = |it| matches!(term(it).map(Regex::node), Some(Node::Difference(..)));
        match *self {
            Self::Union(ref operands) | Self::Intersection(ref operands) => operands.clone(),
            Self::Difference(a, b) if is_difference(a) || is_difference(b) => vec![a, b],
            _ => Vec::new(),
        }
    }

    /// Returns `None` if an index or a number is out of range.
    fn restore(self, term: impl Fn(u64) -> Option<Regex>) -> Option<Regex> {
        let terms = |indexes: Vec<u64>| indexes.into_iter().map(&term).collect::<Option<Vec<_>>>();
        let digits = |(min, max): (u32, u32)| Count { min: min.into(), max: max.into() };
        Some(match self {
            Self::Nothing => Regex::nothing(),
            Self::Empty => Regex::empty(),
            Self::Class(ranges) => Regex::class(Class::new(ranges)),
            Self::Words(words) => Regex::one_of(words),
            Self::WordsAfter(list, prefix) => {
                let list = term(list)?;
                let Node::Words(words) = list.node() else { return None };
                Regex::words(
                    prefix
                        .chars()
                        .try_fold(words.clone(), |words, next| words.after(next.into()).0),
                )
            }
            Self::Multiples { modulus, remainder, scale, whole, fraction } => {
                let (whole, fraction) = (whole.map(digits), digits(fraction));
                let wanted = Divisor { modulus, remainder, scale };
                let multiples = Multiples { wanted, banned: Vec::new(), whole, fraction };
                let is_valid = remainder < modulus && fraction.max >= scale.into();
                Regex::multiples(Some(is_valid.then_some(multiples)?))
            }
            Self::MultiplesExcept(all, banned) => {
                let all = term(all)?;
                let Node::Multiples(all) = all.node() else { return None };
                let divisor = |(modulus, remainder, scale)| {
                    let is_valid = remainder < modulus && scale <= all.wanted.scale;
                    is_valid.then_some(Divisor { modulus, remainder, scale })
                };
                let banned = banned.into_iter().map(divisor).collect::<Option<_>>()?;
                Regex::multiples(Some(Multiples { banned, ..**all }))
            }
            Self::Concat(first, rest) => term(first)?.then(term(rest)?),
            Self::Union(operands) => Regex::union(terms(operands)?),
            Self::Intersection(operands) => Regex::intersection(terms(operands)?),
            Self::Difference(kept, removed) => term(kept)?.minus(term(removed)?),
            Self::Repeat(body, min, max) => term(body)?.repeated(Count { min, max }),
            Self::Sized(body, min, max) => term(body)?.sized(Count { min, max }),
            Self::Shortest(body) => term(body)?.shortest(),
            Self::Utf8(content) => term(content)?.encoded(Encoding::Utf8),
            Self::Json(content) => term(content)?.encoded(Encoding::Json),
            Self::JsonEscape(content) => term(content)?.encoded(Encoding::JsonEscape),
            Self::Digits { hexadecimal, count, targets } => {
                let radix = if hexadecimal { Radix::Hex } else { Radix::Continuation };
                let values = (1..=4).contains(&count).then(|| (radix as Symbol).pow(count))?;
                let mut next = 0;
                let edge = |(first, last, target): (Symbol, Symbol, u64)| {
                    next = (next <= first && first <= last && last < values).then(|| last + 1)?;
                    Some(Edge { first, last, target: term(target)? })
                };
                Regex::digits(radix, count, targets.into_iter().map(edge).collect::<Option<_>>()?)
            }
        })
    }
}
