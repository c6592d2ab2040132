//! Follows arguments that are not JSON, from within one container until that closes.
//!
//! The parser judges the syntax, so a reader only looks for the delimiters in its style's row. The text
//! alone moves it, which lets a mask try tokens on it without the parser.

use crate::grammar::{Distinct, Supply};
use crate::sequence::distinct::seen::{Cursor, SeenWords};
use crate::sequence::distinct::word::{END, Rope, WHITE_SPACE, Word};
use crate::style::{ArgumentStyle, Close, Items, StyleRow, Syntax, Tags, ValueType};
use crate::util::{ByteSet, Chain};

#[derive(Clone)]
pub(crate) struct BareReader {
    row: &'static StyleRow,
    place: BarePlace,
    innermost: Scope,
    outer: Chain<Scope>,
    /// The key or item that is due or being written, if it may have to differ.
    open: Option<Open>,
}

/// What becomes of a reader with one more byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOutcome {
    GoesOn,
    /// The container that it began in is closed.
    Done,
    /// A key or an item has come twice, or a closing tag has the wrong key.
    Wrong,
}

#[derive(Clone, Copy)]
enum BarePlace {
    /// Between members in tags, after `read` bytes of `delimiter` or of another that starts alike.
    Between {
        delimiter: &'static str,
        read: usize,
    },
    Key {
        is_at_start: bool,
    },
    /// In an opening tag that will say whether it holds members. It has these bytes last.
    Type {
        recent: [u8; 8],
    },
    /// In a value that only the style's first stop ends, after `read` bytes of that.
    Text {
        read: usize,
    },
    /// In or before an integer that must differ. A minus counts once a digit other than zero follows.
    Integer {
        has_minus: bool,
    },
    /// In a closing tag, after `read` bytes of the key that it repeats.
    ClosingKey {
        read: usize,
    },
    /// Between brackets, and in no key or string.
    Structure,
    /// After an opening bracket or a comma.
    Due,
    OpeningQuote,
}

/// One open container.
#[derive(Clone)]
struct Scope {
    /// `None` for an array whose items may repeat.
    compares: Option<Distinct>,
    seen: SeenWords,
    seen_count: u32,
    /// `None` until the parser begins a key or item that the grammar itself could repeat.
    supply: Option<Supply>,
    /// Whether some container around it is not endless.
    is_in_scarce: bool,
    /// The key of the member whose value it is, if the closing tag repeats that.
    key: Word,
}

#[derive(Clone)]
struct Open {
    word: Rope,
    /// Where the word stands among those seen, while it starts one.
    cursor: Option<Cursor>,
}

const BETWEEN: BarePlace = BarePlace::Between { delimiter: "", read: 0 };
const TEXT: BarePlace = BarePlace::Text { read: 0 };
const TYPE: BarePlace = BarePlace::Type { recent: [0; 8] };
const INTEGER: BarePlace = BarePlace::Integer { has_minus: false };

impl Scope {
    fn new(compares: Option<Distinct>) -> Self {
        let (seen, supply) = (SeenWords::default(), None);
        Self { compares, seen, seen_count: 0, supply, is_in_scarce: false, key: Word::new() }
    }

    fn is_set(&self) -> bool {
        matches!(self.compares, Some(Distinct::Strings | Distinct::Integers))
    }

    /// Whether every start of a key or item can still become a new one.
    fn is_endless(&self) -> bool {
        self.supply.is_none_or(|it| it == Supply::ANY_STRING)
    }
}

impl BareReader {
    /// The reader after `byte`, with which the parser has begun a terminal that has this role.
    pub fn begin(style: ArgumentStyle, what: Distinct, byte: u8) -> Self {
        let row = style.row();
        let place = match (what, row.tags().map(|tags| tags.items)) {
            (Distinct::Keys, _) | (_, Some(Some(Items::Named(_)))) => {
                BarePlace::Key { is_at_start: false }
            }
            (_, Some(_)) => TYPE,
            (_, None) => BarePlace::Due,
        };
        let (innermost, outer) = (Scope::new(Some(what)), Chain::default());
        let mut reader = Self { row, place, innermost, outer, open: None };
        reader.expect_member();
        if what == Distinct::Keys {
            reader.feed(byte);
        }
        reader
    }

    /// Notes the role of a terminal that began with the last byte.
    pub fn note(&mut self, what: Distinct, supply: Supply) {
        self.innermost.supply = Some(self.innermost.supply.map_or(supply, |it| it.min(supply)));
        if what != Distinct::Keys && !self.innermost.is_set() {
            self.innermost.compares = Some(what);
            self.expect_member();
        }
    }

    pub fn read_all(&mut self, bytes: &[u8]) -> ByteOutcome {
        let mut outcomes = bytes.iter().map(|&byte| self.read(byte));
        outcomes.find(|&it| it != ByteOutcome::GoesOn).unwrap_or(ByteOutcome::GoesOn)
    }

    pub fn read(&mut self, byte: u8) -> ByteOutcome {
        match (self.place, self.row.syntax) {
            (BarePlace::Key { is_at_start }, _) => self.read_key(is_at_start, byte),
            (BarePlace::Text { read }, _) => self.read_text(read, byte),
            (BarePlace::Integer { has_minus }, _) => self.read_integer(has_minus, byte),
            (BarePlace::ClosingKey { read }, _) => self.read_closing_key(read, byte),
            (BarePlace::Between { delimiter, read }, Syntax::Tagged(tags)) => {
                self.read_between(tags, &delimiter.as_bytes()[..read], byte)
            }
            (BarePlace::Type { recent }, Syntax::Tagged(tags)) => {
                self.read_type(tags, recent, byte)
            }
            (BarePlace::Structure, _) => self.read_structure(byte),
            (BarePlace::Due, _) => self.read_due(byte),
            (BarePlace::OpeningQuote, _) if self.stop().last() == Some(&byte) => self.go_to(TEXT),
            (BarePlace::OpeningQuote, _) => ByteOutcome::GoesOn,
            (BarePlace::Between { .. } | BarePlace::Type { .. }, _) => ByteOutcome::Done,
        }
    }

    fn read_between(&mut self, tags: &Tags, before: &[u8], byte: u8) -> ByteOutcome {
        if before.is_empty() && WHITE_SPACE.contains(&byte) {
            return ByteOutcome::GoesOn;
        }
        let goes_on = |delimiter: &&str| {
            delimiter
                .as_bytes()
                .strip_prefix(before)
                .is_some_and(|rest| rest.first() == Some(&byte))
        };
        let Some(delimiter) = delimiters_between(tags).find(goes_on) else {
            return ByteOutcome::Done;
        };
        if self.open.is_none() {
            self.expect_member();
        }
        match (before.len() + 1, tags.close) {
            (read, _) if read < delimiter.len() => {
                self.go_to(BarePlace::Between { delimiter, read })
            }
            _ if delimiter == tags.before_key => self.go_to(BarePlace::Key { is_at_start: true }),
            (_, Close::Fixed(close)) if delimiter == close => self.close(BETWEEN),
            _ => self.go_to(TYPE),
        }
    }

    fn read_key(&mut self, is_at_start: bool, byte: u8) -> ByteOutcome {
        let tags = self.row.tags();
        let repeats_key = tags.is_some_and(|it| matches!(it.close, Close::AroundKey(..)));
        if repeats_key && is_at_start && byte == b'/' {
            self.open = None;
            let is_known = !self.outer.is_empty();
            return if is_known {
                self.go_to(BarePlace::ClosingKey { read: 0 })
            } else {
                ByteOutcome::Done
            };
        }
        let is_set = self.innermost.is_set();
        if !self.ends_key(byte) {
            let is_idle = self.skips_space() && WHITE_SPACE.contains(&byte);
            if !is_set && !is_idle {
                self.feed(byte);
            }
            return self.go_to(BarePlace::Key { is_at_start: false });
        }
        if is_set {
            return self.go_to(self.start_of_value());
        }
        let key = self.open.as_ref().map(|open| open.word.clone().join()).unwrap_or_default();
        // Items all have one name, which is no key.
        if self.item_name() == Some(&key[..]) {
            self.open = None;
        } else if !self.end_member() {
            return ByteOutcome::Wrong;
        }
        match tags {
            None => self.go_to(BarePlace::Structure),
            Some(_) if repeats_key => {
                self.enter(Scope { key, ..Scope::new(Some(Distinct::Keys)) }, TEXT)
            }
            Some(tags) => self.go_to(if tags.items.is_some() { TYPE } else { TEXT }),
        }
    }

    fn read_type(&mut self, tags: &Tags, mut recent: [u8; 8], byte: u8) -> ByteOutcome {
        recent.rotate_left(1);
        recent[recent.len() - 1] = byte;
        let Some(before) = recent.strip_suffix(tags.before_value.as_bytes()) else {
            return self.go_to(BarePlace::Type { recent });
        };
        let is = |kind| tags.type_names.is_some_and(|it| before.ends_with(it.of(kind).as_bytes()));
        if is(ValueType::Object) || is(ValueType::Array) {
            return self
                .enter(Scope::new(is(ValueType::Object).then_some(Distinct::Keys)), BETWEEN);
        }
        self.go_to(self.start_of_value())
    }

    /// A string's word ends with its stop, so that no word is the start of another.
    fn read_text(&mut self, read: usize, byte: u8) -> ByteOutcome {
        self.feed(byte);
        let stop = self.stop();
        let fits = |&length: &usize| {
            stop[length - 1] == byte && stop[..read].ends_with(&stop[..length - 1])
        };
        let read = (1..=read + 1).rev().find(fits).unwrap_or(0);
        if read < stop.len() {
            return self.go_to(BarePlace::Text { read });
        }
        if self.open.is_some() && !self.end_item() {
            return ByteOutcome::Wrong;
        }
        self.go_to(match self.row.tags() {
            None => BarePlace::Structure,
            // Every tag starts with the stop.
            Some(Tags { close: Close::AroundKey(..), before_key, .. }) => {
                BarePlace::Between { delimiter: before_key, read }
            }
            Some(_) => BETWEEN,
        })
    }

    fn read_integer(&mut self, has_minus: bool, byte: u8) -> ByteOutcome {
        if byte.is_ascii_digit() {
            if has_minus && byte != b'0' {
                self.feed(b'-');
            }
            self.feed(byte);
            return self.go_to(INTEGER);
        }
        if self.open.as_ref().is_some_and(|open| open.word.is_empty()) {
            return self.go_to(BarePlace::Integer { has_minus: byte == b'-' });
        }
        if !self.end_item() {
            return ByteOutcome::Wrong;
        }
        self.place = if self.row.tags().is_some() { TEXT } else { BarePlace::Structure };
        self.read(byte)
    }

    fn read_closing_key(&mut self, read: usize, byte: u8) -> ByteOutcome {
        match self.innermost.key.get(read) {
            Some(&next) if next == byte => self.go_to(BarePlace::ClosingKey { read: read + 1 }),
            None if self.ends_key(byte) => self.close(BETWEEN),
            _ => ByteOutcome::Wrong,
        }
    }

    fn read_structure(&mut self, byte: u8) -> ByteOutcome {
        match byte {
            b'{' => _ = self.enter(Scope::new(Some(Distinct::Keys)), BarePlace::Due),
            b'[' => _ = self.enter(Scope::new(None), BarePlace::Due),
            b',' => self.place = BarePlace::Due,
            b'}' | b']' => return self.close(BarePlace::Structure),
            _ if byte == self.stop()[0] => return self.go_to(BarePlace::OpeningQuote),
            _ => return ByteOutcome::GoesOn,
        }
        self.expect_member();
        ByteOutcome::GoesOn
    }

    fn read_due(&mut self, byte: u8) -> ByteOutcome {
        self.place = match self.innermost.compares {
            _ if WHITE_SPACE.contains(&byte) => return ByteOutcome::GoesOn,
            _ if b"}]".contains(&byte) => BarePlace::Structure,
            Some(Distinct::Keys) => BarePlace::Key { is_at_start: true },
            Some(Distinct::Integers) => INTEGER,
            Some(Distinct::Strings) | None => BarePlace::Structure,
        };
        self.read(byte)
    }

    fn go_to(&mut self, place: BarePlace) -> ByteOutcome {
        self.place = place;
        ByteOutcome::GoesOn
    }

    fn enter(&mut self, inner: Scope, place: BarePlace) -> ByteOutcome {
        let inner = Scope { is_in_scarce: self.may_run_out(), ..inner };
        self.outer.push(std::mem::replace(&mut self.innermost, inner));
        self.open = None;
        self.go_to(place)
    }

    fn close(&mut self, place: BarePlace) -> ByteOutcome {
        let Some(outer) = self.outer.pop() else { return ByteOutcome::Done };
        (self.innermost, self.open) = (outer, None);
        self.go_to(place)
    }

    fn expect_member(&mut self) {
        let Scope { compares, seen, .. } = &self.innermost;
        self.open = compares.map(|_| Open { word: Rope::default(), cursor: seen.start() });
    }

    fn feed(&mut self, byte: u8) {
        if let Some(Open { word, cursor }) = &mut self.open {
            word.push(byte);
            *cursor = cursor.take().and_then(|it| it.after(byte));
        }
    }

    /// Keeps the open key or item, and returns whether it is new.
    fn end_member(&mut self) -> bool {
        self.feed(END);
        let Some(Open { word, cursor }) = self.open.take() else { return true };
        if self.innermost.supply.is_some() {
            self.innermost.seen.insert(&word.join());
            self.innermost.seen_count = self.innermost.seen_count.saturating_add(1);
        }
        cursor.is_none()
    }

    /// The same for an item of a set, which then has a closing tag like any member.
    fn end_item(&mut self) -> bool {
        let is_new = self.end_member();
        if let Some(name) = self.item_name() {
            self.enter(Scope { key: name.into(), ..Scope::new(None) }, self.place);
        }
        is_new
    }

    fn start_of_value(&self) -> BarePlace {
        if self.innermost.compares == Some(Distinct::Integers) { INTEGER } else { TEXT }
    }

    fn ends_key(&self, byte: u8) -> bool {
        match self.row.tags() {
            Some(tags) => tags.after_key.as_bytes().first() == Some(&byte),
            // An object that declares a key with white space in it is never said to be endless.
            None => byte == b':' || WHITE_SPACE.contains(&byte) && self.innermost.is_endless(),
        }
    }

    fn item_name(&self) -> Option<&'static [u8]> {
        match self.row.tags()?.items? {
            Items::Named(name) => Some(name.as_bytes()),
            Items::Nameless(_) => None,
        }
    }

    fn stop(&self) -> &'static [u8] {
        self.row.stops[0].as_bytes()
    }

    pub(in crate::sequence::distinct) fn cursor(&self) -> Option<&Cursor> {
        self.open.as_ref()?.cursor.as_ref()
    }
}

/// What the reader knows of the text ahead.
impl BareReader {
    /// Whether the key or item that is due or being written is sure to have a way to be new.
    pub fn is_clear(&self) -> bool {
        let Some(Open { word, cursor: Some(_) }) = &self.open else { return true };
        let is_unbegun =
            word.is_empty() && !matches!(self.place, BarePlace::Integer { has_minus: true });
        is_unbegun && self.innermost.supply > Some(Supply(self.innermost.seen_count))
    }

    /// Whether the text is live, given that the parser has taken its last byte.
    pub fn is_surely_live(&self) -> bool {
        self.innermost.is_endless() || self.is_clear()
    }

    /// Whether some open container could run out of keys or items.
    pub fn may_run_out(&self) -> bool {
        self.innermost.is_in_scarce || !self.innermost.is_endless()
    }

    /// The only byte that can come next, where a closing tag repeats its key.
    pub fn forced_byte(&self) -> Option<u8> {
        let BarePlace::ClosingKey { read } = self.place else { return None };
        self.innermost.key.get(read).copied()
    }

    pub fn is_in_text(&self) -> bool {
        matches!(self.place, BarePlace::Text { read: 0 })
    }

    /// Whether white space would leave everything as it is.
    pub fn is_in_gap(&self) -> bool {
        matches!(self.place, BarePlace::Between { read: 0, .. } | BarePlace::Due)
    }

    /// Whether white space would be no part of a word.
    pub fn skips_space(&self) -> bool {
        match self.place {
            BarePlace::Key { .. } => self.row.tags().is_none(),
            BarePlace::Integer { .. } => true,
            _ => self.is_in_gap(),
        }
    }

    /// Whether reading `bytes` would change nothing.
    #[inline]
    pub fn ignores(&self, bytes: &[u8]) -> bool {
        self.is_in_text() && self.open.is_none() && !bytes.contains(&self.stop()[0])
    }

    /// At least the bytes that can lead to a dead end with no whole stop or comma on the way.
    pub fn risky_bytes(&self) -> ByteSet {
        let followed = self.cursor().map(Cursor::next_bytes);
        let with = |mut bytes: ByteSet, more: &[u8]| {
            more.iter().for_each(|&byte| bytes.insert(byte));
            bytes
        };
        match (self.place, followed) {
            (BarePlace::Text { read: 1.. }, _) => {
                with(followed.unwrap_or(ByteSet::EMPTY), self.stop())
            }
            (BarePlace::Between { read: 0, .. }, _) => {
                let delimiters = self.row.tags().into_iter().flat_map(delimiters_between);
                with(delimiters.map(|delimiter| delimiter.as_bytes()[0]).collect(), WHITE_SPACE)
            }
            (BarePlace::Between { .. } | BarePlace::ClosingKey { .. }, _) => ByteSet::ALL,
            (BarePlace::Key { is_at_start: true }, None) => with(ByteSet::EMPTY, b"/"),
            (_, None) => ByteSet::EMPTY,
            (BarePlace::Text { .. }, Some(bytes)) => bytes,
            (BarePlace::Key { .. }, Some(bytes)) if !self.innermost.is_set() => {
                with(bytes, b"/>\"<: \t\r\n")
            }
            (BarePlace::Due, Some(bytes)) => with(bytes, b"<-0 \t\r\n"),
            _ => ByteSet::ALL,
        }
    }
}

/// What may come between members: the opening of one, of an item, and the end of their container.
fn delimiters_between(tags: &Tags) -> impl Iterator<Item = &'static str> + use<> {
    let nested = match (tags.items, tags.close) {
        (Some(Items::Nameless(opening)), Close::Fixed(close)) => Some([opening, close]),
        _ => None,
    };
    [tags.before_key].into_iter().chain(nested.into_iter().flatten())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `text` starts with the first byte of an undeclared key.
    fn outcome(style: ArgumentStyle, text: &str) -> ByteOutcome {
        let text = text.replace("NS", "]<]minimax[>[").into_bytes();
        let mut reader = BareReader::begin(style, Distinct::Keys, text[0]);
        reader.note(Distinct::Keys, Supply::ANY_STRING);
        reader.read_all(&text[1..])
    }

    #[test]
    fn a_key_repeats_only_within_its_own_object() {
        use {ArgumentStyle::*, ByteOutcome::*};
        for (style, text, expected) in [
            (Qwen, "a>1</parameter>\n<parameter=ab>", GoesOn),
            (Qwen, "a>1</parameter>\n<parameter=a>", Wrong),
            (Qwen, "a>1</parameter>\n</function>", Done),
            (Glm, "a</arg_key><arg_value><arg_key>a</arg_key>", GoesOn),
            (Gemma, r#"a:{a:<|"|>,a:<|"|>},b:1"#, GoesOn),
            (Gemma, "a:[{b:1}], a:", Wrong),
            (MiniMaxM3, "a>NS<a>1NS</a>NS</a>NS<b>", GoesOn),
            (MiniMaxM3, "a>1NS</b", Wrong),
        ] {
            assert_eq!(outcome(style, text), expected, "{text}");
        }
    }
}
