use std::hash::Hash;

use foldhash::HashSet;
use smallvec::SmallVec;

use super::{Metered, meter};

/// How many values are compared one by one before hashing pays.
const FEW: usize = 16;

/// The values that a traversal has met. It allocates nothing while they are few, and
/// from then on each visit counts as work.
pub(crate) struct Seen<T> {
    first: SmallVec<[T; FEW]>,
    rest: Option<Metered<HashSet<T>>>,
}

impl<T: Eq + Hash> Seen<T> {
    pub fn new() -> Self {
        Self { first: SmallVec::new(), rest: None }
    }

    /// Records `value`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, value: T) -> bool {
        if self.first.contains(&value) {
            false
        } else if self.first.len() < FEW {
            self.first.push(value);
            true
        } else {
            meter::work(1);
            self.rest.get_or_insert_default().insert(value)
        }
    }
}
