//! What the paths of a subtree are made of, so that a scan can take it without walking it.

use std::ops::Range;

use crate::util::{ByteSet, CharKinds};

/// Packed, since a scan reads little else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(Rust, packed)]
pub(crate) struct Summary {
    /// Has [`CharKinds::MALFORMED`] unless each path is UTF-8, or UTF-8 cut off at its end.
    pub kinds: CharKinds,
    /// The most characters on a path. The largest value stands for any more.
    pub height: u8,
}

/// For each node of a trie, the summary of the paths that start with its label.
pub(super) fn of_nodes(labels: &[u8], children: impl Fn(usize) -> Range<usize>) -> Box<[Summary]> {
    let mut summaries = vec![Summary { kinds: CharKinds::NONE, height: 0 }; labels.len()];
    let mut open = vec![OpenChar::NONE; labels.len()];
    for parent in 0..labels.len() {
        for child in children(parent) {
            (open[child], summaries[child].kinds) = open[parent].then(labels[child]);
        }
    }
    for parent in (0..labels.len()).rev() {
        let Summary { mut kinds, mut height } = summaries[parent];
        let starts_char = kinds != CharKinds::NONE;
        for child in &mut summaries[children(parent)] {
            (kinds, height) = (kinds | child.kinds, height.max(child.height));
            // Only now, since it makes no difference to a path that has the character's start.
            if open[parent].missing > 0 {
                child.kinds = child.kinds | CharKinds::MALFORMED;
            }
        }
        summaries[parent] = Summary { kinds, height: height.saturating_add(starts_char.into()) };
    }
    summaries.into()
}

/// The kinds of the characters that can hold these bytes.
pub(super) fn kinds_of(bytes: &ByteSet) -> CharKinds {
    let kind = |byte| match byte {
        0x80..0xC2 => CharKinds::ALL.without(CharKinds::ASCII),
        _ => KIND_BY_FIRST_BYTE[usize::from(byte)],
    };
    bytes.iter().fold(CharKinds::NONE, |kinds, byte| kinds | kind(byte))
}

/// The state of a UTF-8 decoder: how many bytes are missing, and the range of the next.
#[derive(Clone, Copy)]
struct OpenChar {
    missing: u8,
    next: (u8, u8),
}

impl OpenChar {
    const NONE: Self = Self { missing: 0, next: (0, 0) };

    /// The state after `byte`, and the kind of character that the byte starts, if any.
    fn then(self, byte: u8) -> (Self, CharKinds) {
        let (missing, next) = match (self.missing, byte) {
            (1.., _) if (self.next.0..=self.next.1).contains(&byte) => {
                return (Self { missing: self.missing - 1, next: (0x80, 0xBF) }, CharKinds::NONE);
            }
            (0, ..0x80) => (0, (0, 0)),
            (0, 0xC2..=0xDF) => (1, (0x80, 0xBF)),
            (0, 0xE0) => (2, (0xA0, 0xBF)),
            (0, 0xED) => (2, (0x80, 0x9F)),
            (0, 0xE1..=0xEF) => (2, (0x80, 0xBF)),
            (0, 0xF0) => (3, (0x90, 0xBF)),
            (0, 0xF1..=0xF3) => (3, (0x80, 0xBF)),
            (0, 0xF4) => (3, (0x80, 0x8F)),
            _ => return (Self::NONE, CharKinds::MALFORMED),
        };
        (Self { missing, next }, KIND_BY_FIRST_BYTE[usize::from(byte)])
    }
}

static KIND_BY_FIRST_BYTE: [CharKinds; 256] = {
    let (mut kinds, mut byte) = ([CharKinds::MALFORMED; 256], 0);
    while byte < 0xF5 {
        // The last scalar that starts with the byte.
        kinds[byte as usize] = CharKinds::of(match byte {
            ..0xC0 => byte,
            0xC0..0xE0 => (byte - 0xC0) << 6 | 0x3F,
            0xE0..0xF0 => (byte - 0xE0) << 12 | 0xFFF,
            _ => 0x1_0000,
        });
        byte += 1;
    }
    kinds
};
