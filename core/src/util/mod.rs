//! Containers that know nothing of grammars or vocabularies.

mod byte_set;
mod chain;
mod char_kinds;
mod codec;
mod components;
mod debris;
mod fingerprint;
pub(crate) mod meter;
mod metered;
mod parallel;
mod seen;
mod small_set;
mod table;
mod token_ranges;

use std::ops::Range;

pub(crate) use byte_set::ByteSet;
pub(crate) use chain::Chain;
pub(crate) use char_kinds::CharKinds;
pub(crate) use codec::{decode, encode, require};
pub(crate) use components::for_each_component;
pub(crate) use debris::Debris;
pub(crate) use fingerprint::{Fingerprint, Fingerprinter};
pub(crate) use meter::Held;
pub(crate) use metered::Metered;
pub(crate) use parallel::in_parallel;
pub(crate) use seen::Seen;
pub(crate) use small_set::SmallSet;
pub(crate) use table::Table;
pub(crate) use token_ranges::TokenRanges;

/// A typed index into one table.
pub(crate) trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;

    /// The index as it is stored.
    fn number(self) -> u32 {
        self.index() as u32
    }

    /// The stored index `number`, if a table of this length has it.
    fn within(number: u32, length: usize) -> Option<Self> {
        ((number as usize) < length).then(|| Self::new(number as usize))
    }
}

/// Declares an [`Id`] type, so that an index into one table cannot be used on another.
macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $visibility struct $name(u32);

        impl $crate::util::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("limits keep every table below 2^32 entries"))
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use id;

id! {
    /// The index of an entry that is only ever found by its key.
    pub(crate) struct Anonymous;
}

/// Adds a span that lies after all of `spans`, joining it to the last if they touch.
#[inline]
pub(crate) fn extend_spans(spans: &mut Vec<Range<u32>>, span: Range<u32>) {
    match spans.last_mut() {
        _ if span.is_empty() => {}
        Some(last) if last.end == span.start => last.end = span.end,
        _ => spans.push(span),
    }
}

/// Sorts a list and drops its repeats, so that equal sets compare equal.
macro_rules! sort_distinct {
    ($list:expr) => {{
        $list.sort_unstable();
        $list.dedup();
    }};
}
pub(crate) use sort_distinct;
