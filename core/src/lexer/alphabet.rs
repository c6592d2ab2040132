//! The *letters* of a term: the sets of symbols that none of its classes tells apart.
//!
//! `[a-z]{1,9}<b>` has five: `<`, `b`, `>`, the other small letters, and all else. Every derivative
//! is made of the term's own classes, so one alphabet serves all the states of a pattern.
//!
//! At most places fewer matter: `b` is like any small letter unless `<` came before. A [`Grouping`]
//! joins the letters that are alike at one place.

use foldhash::HashMap;

use super::classes::Classes;
use super::spelling::{Partial, Reading, Spelling};
use crate::regex::Symbol;
use crate::util::{ByteSet, CharKinds, SmallSet};

/// The index of a letter in its [`Alphabet`].
pub(crate) type Letter = u8;

/// What some bytes come to in an [`Alphabet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelled {
    Letter(Letter),
    Partial(Partial),
}

/// All symbols, split into letters by some [`Classes`].
#[derive(Clone)]
pub(crate) struct Alphabet {
    pub classes: Classes,
    /// From the first symbol on.
    stretches: Vec<Stretch>,
    letters: Vec<LetterInfo>,
    /// What each byte is at the start of a symbol.
    starts: Vec<Spelled>,
}

/// The symbols from `first` up to the next stretch, which are all of one letter.
#[derive(Clone)]
struct Stretch {
    first: Symbol,
    letter: Letter,
}

#[derive(Clone, Default)]
struct LetterInfo {
    /// The classes that hold it.
    classes: SmallSet,
    /// The shortest spelling of one of its symbols, which the lexer reads with the fewest states.
    sample: Vec<u8>,
    sample_kind: CharKinds,
    /// The kinds of which it may have a character, were its bytes read as plain UTF-8.
    kinds: CharKinds,
    first_bytes: ByteSet,
}

/// The letters that are alike where only some classes can come next.
#[derive(Clone)]
pub(crate) struct Grouping {
    /// For each letter, the index of its group.
    indexes: Box<[u8]>,
    /// For each byte that is a symbol by itself, the index of its group.
    byte_indexes: [Option<u8>; 256],
    pub groups: Box<[LetterGroup]>,
}

#[derive(Clone)]
pub(crate) struct LetterGroup {
    /// The one that stands for all. It is the stray one if no class that can come next holds them.
    pub letter: Letter,
    /// The classes that can come next after it.
    pub after: SmallSet,
    /// If those are the same as before it, the kinds of character that are all in the group.
    pub run: CharKinds,
    pub first_bytes: ByteSet,
}

impl Alphabet {
    /// The symbols of no class, and bytes that spell no symbol. Every state dies on it.
    pub const STRAY: Letter = 0;
    /// The sign that closes a word, in a spelling that has one. It adds nothing to a length.
    pub const CLOSING: Letter = 1;

    /// Returns `None` if there would be too many letters.
    pub fn new(classes: Classes) -> Option<Self> {
        let spelling = classes.spelling;
        let unusual = |sample: &[u8]| LetterInfo {
            sample: sample.into(),
            sample_kind: CharKinds::MALFORMED,
            kinds: spelling.irregular_kinds(),
            ..LetterInfo::default()
        };
        let letters = vec![unusual(b""), unusual(spelling.closing().unwrap_or_default())];
        let mut alphabet = Self { classes, stretches: Vec::new(), letters, starts: Vec::new() };
        alphabet.split_symbols()?;
        (0..=u8::MAX).for_each(|byte| alphabet.add_start(byte));
        Some(alphabet)
    }

    fn split_symbols(&mut self) -> Option<()> {
        // Each symbol at which some classes begin or end.
        let mut borders = vec![(0, SmallSet::EMPTY)];
        for (index, class) in (0..).zip(self.classes.iter()) {
            let ends = class.ranges().iter().flat_map(|&(first, last)| [first, last + 1]);
            borders.extend(ends.map(|symbol| (symbol, SmallSet::of(index))));
        }
        borders.sort_unstable();
        let (mut classes, mut letters) = (SmallSet::EMPTY, HashMap::default());
        letters.insert(classes, Self::STRAY);
        let mut borders = borders.chunk_by(|a, b| a.0 == b.0).peekable();
        while let Some(border) = borders.next() {
            let (first, last) = (border[0].0, borders.peek().map_or(Symbol::MAX, |it| it[0].0 - 1));
            border.iter().for_each(|&(_, class)| classes ^= class);
            let letter = match self.classes.spelling.spell(first) {
                Some(sample) => {
                    let letter = *letters.entry(classes).or_insert_with(|| {
                        self.letters.push(LetterInfo { classes, ..LetterInfo::default() });
                        (self.letters.len() - 1) as Letter
                    });
                    self.offer_sample(letter, first, sample);
                    letter
                }
                None => Self::STRAY,
            };
            if self.letters.len() > SmallSet::CAPACITY {
                return None;
            }
            let info = &mut self.letters[usize::from(letter)];
            info.kinds = info.kinds | CharKinds::touching(first..=last);
            self.stretches.push(Stretch { first, letter });
        }
        Some(())
    }

    fn offer_sample(&mut self, letter: Letter, symbol: Symbol, sample: Vec<u8>) {
        let info = &mut self.letters[usize::from(letter)];
        if letter != Self::STRAY && (info.sample.is_empty() || sample.len() < info.sample.len()) {
            let is_raw = self.classes.spelling == Spelling::Bytes && symbol >= 0x80;
            info.sample_kind = if is_raw { CharKinds::MALFORMED } else { CharKinds::of(symbol) };
            info.sample = sample;
        }
    }

    fn add_start(&mut self, byte: u8) {
        let start = self.spelled(self.classes.spelling.read(byte));
        let letters = match start {
            Spelled::Letter(letter) => SmallSet::of(letter),
            Spelled::Partial(partial) => self.outcomes(partial) | SmallSet::of(Self::STRAY),
        };
        letters.iter().for_each(|it| self.letters[usize::from(it)].first_bytes.insert(byte));
        let is_stray = letters == SmallSet::of(Self::STRAY);
        self.starts.push(if is_stray { Spelled::Letter(Self::STRAY) } else { start });
    }

    pub fn len(&self) -> usize {
        self.letters.len()
    }

    /// Those that words are made of.
    pub fn letters(&self) -> impl Iterator<Item = Letter> + use<> {
        (usize::from(Self::CLOSING) + 1..self.len()).map(|letter| letter as Letter)
    }

    /// The bytes of one of the letter's symbols.
    pub fn sample(&self, letter: Letter) -> &[u8] {
        &self.letters[usize::from(letter)].sample
    }

    /// The kind of that symbol. A state that survives it survives the whole letter.
    pub fn sample_kind(&self, letter: Letter) -> CharKinds {
        self.letters[usize::from(letter)].sample_kind
    }

    /// The kinds of character of which a text must hold one for a word to end in it, if any.
    pub fn closing_kinds(&self) -> Option<CharKinds> {
        self.classes.spelling.closing().map(CharKinds::of_ascii)
    }

    /// Whether a text of these kinds has no more letters than characters.
    #[inline]
    pub fn counts_no_more_than_utf8(&self, kinds: CharKinds) -> bool {
        self.classes.spelling != Spelling::Bytes || kinds.is_subset(CharKinds::ASCII)
    }

    /// Reads the first byte of a symbol.
    #[inline]
    pub fn read(&self, byte: u8) -> Spelled {
        self.starts[usize::from(byte)]
    }

    /// Reads a later one.
    #[inline]
    pub fn read_on(&self, partial: Partial, byte: u8) -> Spelled {
        self.spelled(partial.read(byte))
    }

    /// The letters that `partial` can still become.
    pub fn outcomes(&self, partial: Partial) -> SmallSet {
        let stretches = partial.outcomes().flat_map(|symbols| {
            &self.stretches[self.stretch_of(*symbols.start())..=self.stretch_of(*symbols.end())]
        });
        stretches.map(|stretch| stretch.letter).collect()
    }

    /// The letters as they are where only the classes `next` can come.
    pub fn grouping(&self, next: SmallSet) -> Grouping {
        // Stray and closing letters come first, and so keep their numbers.
        let mut members: Vec<(SmallSet, Vec<Letter>)> =
            [Self::STRAY, Self::CLOSING].map(|it| (SmallSet::EMPTY, vec![it])).into();
        let mut indexes = vec![Self::STRAY, Self::CLOSING];
        for letter in self.letters() {
            let classes = self.letters[usize::from(letter)].classes & next;
            let index = members.iter().position(|it| it.0 == classes).unwrap_or_else(|| {
                members.push((classes, Vec::new()));
                members.len() - 1
            });
            members[index].1.push(letter);
            indexes.push(index as u8);
        }
        let group = |(classes, letters): &(SmallSet, Vec<Letter>)| {
            let after = self.classes.after(*classes);
            let loops = after == next && *classes != SmallSet::EMPTY;
            self.group(letters, after, loops)
        };
        let byte_indexes = std::array::from_fn(|byte| match self.starts[byte] {
            Spelled::Letter(letter) => Some(indexes[usize::from(letter)]),
            Spelled::Partial(_) => None,
        });
        Grouping {
            indexes: indexes.into(),
            byte_indexes,
            groups: members.iter().map(group).collect(),
        }
    }

    fn group(&self, letters: &[Letter], after: SmallSet, loops: bool) -> LetterGroup {
        let (mut run, mut first_bytes) = (CharKinds::ALL, ByteSet::EMPTY);
        for (letter, info) in (0..).zip(&self.letters) {
            match letters.contains(&letter) {
                true => first_bytes |= info.first_bytes,
                false => run = run.without(info.kinds),
            }
        }
        // The plainest is the most likely to be in a state's run.
        let classes = |letter: &Letter| self.letters[usize::from(*letter)].classes.len();
        let letter = letters.iter().copied().min_by_key(classes).expect("no group is empty");
        LetterGroup { letter, after, run: if loops { run } else { CharKinds::NONE }, first_bytes }
    }

    pub fn bytes(&self) -> usize {
        let lists = size_of_val(&self.stretches[..]) + size_of_val(&self.letters[..]);
        lists + size_of_val(&self.starts[..])
    }

    #[inline]
    fn spelled(&self, reading: Reading) -> Spelled {
        match reading {
            Reading::Symbol(symbol) => {
                Spelled::Letter(self.stretches[self.stretch_of(symbol)].letter)
            }
            Reading::Closing => Spelled::Letter(Self::CLOSING),
            Reading::Invalid => Spelled::Letter(Self::STRAY),
            Reading::Partial(partial) => Spelled::Partial(partial),
        }
    }

    #[inline]
    fn stretch_of(&self, symbol: Symbol) -> usize {
        self.stretches.partition_point(|stretch| stretch.first <= symbol) - 1
    }
}

impl LetterGroup {
    /// Whether a subtree with these kinds of character, and of this height, is all of this group.
    #[inline]
    pub fn holds(&self, kinds: CharKinds, height: u8) -> bool {
        kinds.is_subset(self.run) && height < u8::MAX
    }
}

impl Grouping {
    #[inline]
    pub fn index_of(&self, letter: Letter) -> usize {
        self.indexes[usize::from(letter)].into()
    }

    /// The index of the group of a byte, unless it only begins a symbol.
    #[inline]
    pub fn index_of_byte(&self, byte: u8) -> Option<usize> {
        self.byte_indexes[usize::from(byte)].map(usize::from)
    }

    #[inline]
    pub fn group_of(&self, letter: Letter) -> &LetterGroup {
        &self.groups[self.index_of(letter)]
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.indexes.len() + size_of_val(&*self.groups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regex::Regex;

    #[test]
    fn symbols_are_alike_where_no_class_that_can_come_tells_them_apart() {
        let word = Regex::char_in(['a'..='z', 'é'..='é']).repeat(1, Some(9));
        let classes = Classes::of(&word.then(Regex::text("<b>")).utf8()).unwrap();
        let alphabet = Alphabet::new(classes).unwrap();
        let letter = |byte| match alphabet.read(byte) {
            Spelled::Letter(letter) => letter,
            Spelled::Partial(partial) => alphabet.outcomes(partial).iter().last().unwrap(),
        };
        assert_eq!(alphabet.letters().count(), 4);
        assert_eq!([b'z', 0xC3, b'A'].map(letter), [letter(b'a'), letter(b'a'), Alphabet::STRAY]);

        let anywhere = alphabet.grouping(SmallSet::ALL);
        let after = |byte| alphabet.grouping(anywhere.group_of(letter(byte)).after);
        let stands_for = |before, byte| after(before).group_of(letter(byte)).letter;
        assert_eq!(stands_for(b'a', b'b'), letter(b'a'));
        assert_eq!(stands_for(b'<', b'b'), letter(b'b'));
        assert_eq!(stands_for(b'<', b'a'), Alphabet::STRAY);
    }
}
