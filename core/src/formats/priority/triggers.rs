//! Lazy terminals that are "free text, then a trigger", as nearly all are.
//!
//! A grammar may have one for each of a hundred tools. Comparing their triggers as strings spares a
//! search for every pair, and lets them share one terminal for the free text.

use crate::regex::{Class, Count, Node, Regex, Strings};
use crate::util::meter;

pub(super) struct Trigger {
    /// Any run of one class, which has every character of `text`.
    free: Regex,
    pub text: String,
}

impl Trigger {
    /// That of a lazy terminal's language over scalars, if it has this form.
    pub fn of(language: &Regex) -> Option<Self> {
        let Node::Shortest(body) = language.node() else { return None };
        let (mut free, mut text, mut pending) =
            (None::<(&Regex, &Class)>, String::new(), vec![body]);
        while let Some(term) = pending.pop() {
            match (term.node(), free) {
                (Node::Concat(first, rest), _) => pending.extend([rest, first]),
                (Node::Repeat(item, Count::ANY), None) => match item.node() {
                    Node::Class(class) => free = Some((term, class)),
                    _ => return None,
                },
                (Node::Class(one), Some((_, class))) if one.len() == 1 && text.len() < LONGEST => {
                    let symbol = one.ranges()[0].0;
                    text.push(char::from_u32(symbol).filter(|_| class.covers(symbol, symbol))?);
                }
                _ => return None,
            }
        }
        Some(Self { free: free?.0.clone(), text })
    }

    /// Whether `winner` takes a word from this terminal, if that shows in the strings. It does take
    /// its own trigger followed by this one, unless this one comes first even there.
    pub fn loses_to(&self, winner: &Self) -> Option<bool> {
        (self.free == winner.free).then(|| !winner.text.contains(&self.text))
    }

    pub fn may_tie_with(&self, other: &Self) -> bool {
        self.text.ends_with(&other.text) || other.text.ends_with(&self.text)
    }
}

/// A longer trigger is compared as any other terminal is.
const LONGEST: usize = 256;

/// Winners that all have the same free text.
pub(super) struct Triggers<'a> {
    free: &'a Regex,
    texts: Strings<'a>,
}

impl<'a> Triggers<'a> {
    pub fn of(winners: impl Iterator<Item = Option<&'a Trigger>>) -> Option<Self> {
        let winners: Vec<_> = winners.collect::<Option<_>>()?;
        let free = &winners.first()?.free;
        let texts = Strings::new(winners.iter().map(|it| it.text.as_str()));
        winners.iter().all(|it| it.free == *free).then_some(Self { free, texts })
    }

    /// The texts that start with a match of some winner.
    pub fn taken(&self) -> Regex {
        Regex::sequence([self.free.clone(), Regex::any_of(self.texts.iter()), Regex::any_text()])
    }

    /// What can come before the trigger of `own`, which is one of the winners.
    pub fn before(&self, own: &Trigger) -> Regex {
        let (last, _) = own.text.char_indices().next_back().expect("a lazy match is not empty");
        // Another trigger that ends along with this one only ties.
        let (start, mut endings) = (&own.text[..last], Vec::new());
        for other in self.texts.iter() {
            meter::work(other.len());
            if start.contains(other) {
                return Regex::nothing();
            }
            let cuts = other.char_indices().skip(1).map(|(at, _)| other.split_at(at));
            endings.extend(cuts.filter(|(_, rest)| start.starts_with(rest)).map(|(read, _)| read));
        }
        let ending_so = Regex::any_text().then(Regex::any_of(endings.iter().copied()));
        self.free.clone().minus(ending_so.or(self.taken()))
    }
}
