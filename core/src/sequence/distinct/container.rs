//! What a reader keeps of one open array or object.

use super::seen::SeenWords;
use super::word::{self, Word};
use crate::grammar::Supply;
use crate::util::{Fingerprint, Fingerprinter};

#[derive(Clone)]
pub(super) struct Container {
    pub is_object: bool,
    /// Whether its items must differ.
    pub is_set: bool,
    /// Whether a key or an item is due: after the opening bracket, and after a comma.
    pub awaits_member: bool,
    /// Its keys or items so far, of those that must differ.
    pub seen: SeenWords,
    seen_count: u32,
    supply: Supply,
    /// The most values, at any depth, in an item that is itself a container.
    pub largest_item: u64,
    /// `Some` within an item of a set.
    pub digest: Option<Digest>,
    /// The reader's count of values when it began.
    pub began_at: u64,
    pub watch: RepeatSpan,
    /// The least [`Container::spare`] of the containers around it.
    pub spare_outside: u32,
    /// Whether it is a set, or lies within one.
    pub is_in_set: bool,
}

/// The span, in the reader's count of values, during which an item around here may be a repeat.
#[derive(Clone, Copy, Default)]
pub(super) struct RepeatSpan {
    pub since: u64,
    /// Past this, the item is larger than any before it.
    pub until: u64,
}

/// A fingerprint of the members so far, by value. For an object, their order makes no difference.
#[derive(Clone, Copy)]
pub(super) struct Digest {
    members: Fingerprint,
    /// The key whose value is still to come.
    key: Option<Fingerprint>,
}

impl Digest {
    pub const EMPTY: Self = Self { members: Fingerprint::ZERO, key: None };

    pub fn write_to(&self, digest: &mut Fingerprinter) {
        digest.part(self.members);
        digest.part(self.key.unwrap_or(Fingerprint::ZERO));
    }
}

impl Container {
    pub fn object() -> Self {
        Self { is_object: true, ..Self::array(None) }
    }

    /// `set` is the supply of its items, if they must differ.
    pub fn array(set: Option<Supply>) -> Self {
        Self {
            is_object: false,
            is_set: set.is_some(),
            awaits_member: true,
            seen: SeenWords::default(),
            seen_count: 0,
            supply: set.unwrap_or(Supply::ANY_STRING),
            largest_item: 0,
            digest: None,
            began_at: 0,
            watch: RepeatSpan::default(),
            spare_outside: u32::MAX,
            is_in_set: set.is_some(),
        }
    }

    /// Notes a key or item that later ones must differ from. A key comes with the supply of its kind.
    pub fn record(&mut self, word: &[u8], supply: Supply) {
        self.seen.insert(word);
        self.seen_count = self.seen_count.saturating_add(1);
        self.supply = self.supply.min(supply);
    }

    /// For when no reading is left in which the items must differ.
    pub fn stop_comparing(&mut self) {
        (self.is_set, self.seen, self.supply) = (false, SeenWords::default(), Supply::PLENTY);
    }

    /// How many more keys or items there surely are. `open_key` is the supply of a key that is being
    /// written. A set always counts one item as being written.
    pub fn spare(&self, open_key: Option<Supply>) -> u32 {
        let open = u32::from(self.is_set || open_key.is_some());
        let Supply(supply) = open_key.map_or(self.supply, |key| key.min(self.supply));
        supply.saturating_sub(self.seen_count).saturating_sub(open)
    }

    /// Whether its keys or items may be any strings, and it is no part of an item itself.
    pub fn takes_any_string(&self) -> bool {
        self.supply == Supply::ANY_STRING && self.digest.is_none()
    }

    /// Adds a key, a member's value or an item to the digest, if there is one.
    pub fn add_to_digest(&mut self, word: &[u8]) {
        let Some(Digest { members, key }) = &mut self.digest else { return };
        let mut digest = Fingerprinter::new();
        digest.bytes(word);
        if !self.is_object {
            digest.part(*members);
            *members = digest.finish();
        } else if let Some(key) = key.take() {
            digest.part(key);
            *members = members.plus(digest.finish());
        } else {
            *key = Some(digest.finish());
        }
    }

    /// The first byte of its word.
    pub fn tag(&self) -> u8 {
        if self.is_object { word::OBJECT } else { word::ARRAY }
    }

    /// Its word as it stands, if it has a digest.
    pub fn word(&self) -> Option<Word> {
        self.digest.map(|digest| word::of_container(self.tag(), digest.members))
    }
}
