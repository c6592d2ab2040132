//! Containers that keep their own size on the [meter](super::meter).

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, DerefMut};

use indexmap::{IndexMap, IndexSet};
use smallvec::{Array, SmallVec};

use super::meter::Held;

/// A container whose size the input decides. It is used just as the plain one is.
///
/// It is weighed whenever it is borrowed for a change, so the meter is at most one change behind.
/// Each byte counts `TIMES`, which is for a list that is later copied where no limit is looked at.
#[derive(Clone, Debug, Default)]
pub(crate) struct Metered<C, const TIMES: usize = 1> {
    container: C,
    /// The most that the container has taken, and a little more.
    own: Held,
    of_entries: Held,
}

impl<C: Footprint, const TIMES: usize> Metered<C, TIMES> {
    /// Counts memory that an entry owns, for as long as the container lives.
    pub fn hold(&mut self, bytes: usize) {
        self.of_entries.add(bytes);
    }

    /// It is weighed right away, since this one change can be of any size.
    pub fn extend<T>(&mut self, items: impl IntoIterator<Item = T>)
    where
        C: Extend<T>,
    {
        self.container.extend(items);
        self.weigh();
    }

    pub fn into_inner(self) -> C {
        self.container
    }

    #[inline]
    fn weigh(&mut self) {
        /// Counting ahead by this and an eighth spares most changes a visit to the meter.
        const AHEAD: usize = 256;
        let bytes = self.container.footprint() * TIMES;
        if bytes > self.own.bytes() {
            self.own.add(bytes + bytes / 8 + AHEAD - self.own.bytes());
        }
    }
}

impl<C: Footprint, const TIMES: usize> From<C> for Metered<C, TIMES> {
    fn from(container: C) -> Self {
        let mut metered = Self { container, own: Held::default(), of_entries: Held::default() };
        metered.weigh();
        metered
    }
}

impl<T, C: Footprint + FromIterator<T>, const TIMES: usize> FromIterator<T> for Metered<C, TIMES> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        C::from_iter(items).into()
    }
}

impl<C, const TIMES: usize> Deref for Metered<C, TIMES> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        &self.container
    }
}

impl<C: Footprint, const TIMES: usize> DerefMut for Metered<C, TIMES> {
    #[inline]
    fn deref_mut(&mut self) -> &mut C {
        self.weigh();
        &mut self.container
    }
}

/// The memory that a container itself takes, less what its entries own.
pub(crate) trait Footprint {
    fn footprint(&self) -> usize;
}

/// A large list takes no memory for its spare room, and grows in place.
impl<T> Footprint for Vec<T> {
    #[inline]
    fn footprint(&self) -> usize {
        size_of_val(&self[..])
    }
}

impl<A: Array> Footprint for SmallVec<A> {
    #[inline]
    fn footprint(&self) -> usize {
        if self.spilled() { size_of_val(&self[..]) } else { 0 }
    }
}

/// A hash table is at worst 7/16 full, just as it has grown, and then has its old slots too.
#[inline]
fn hash_table<Slot>(entries: usize) -> usize {
    entries * (size_of::<Slot>() + 1) * 3
}

impl<K, V, S> Footprint for HashMap<K, V, S> {
    #[inline]
    fn footprint(&self) -> usize {
        hash_table::<(K, V)>(self.len())
    }
}

impl<T, S> Footprint for HashSet<T, S> {
    #[inline]
    fn footprint(&self) -> usize {
        hash_table::<T>(self.len())
    }
}

impl<K, V, S> Footprint for IndexMap<K, V, S> {
    #[inline]
    fn footprint(&self) -> usize {
        self.len() * size_of::<(usize, K, V)>() + hash_table::<usize>(self.len())
    }
}

impl<T, S> Footprint for IndexSet<T, S> {
    #[inline]
    fn footprint(&self) -> usize {
        self.len() * size_of::<(usize, T)>() + hash_table::<usize>(self.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::meter;

    #[test]
    fn a_list_is_on_the_meter_while_it_lives() {
        let before = meter::reading();
        let held = || (meter::reading() - before).bytes;
        let mut list = Metered::<Vec<u64>>::default();
        (0..100_000).for_each(|item| list.push(item));
        assert!((800_000..910_000).contains(&held()), "{}", held());
        let (alone, copy) = (held(), list.clone());
        list.hold(1000);
        assert_eq!(held(), 2 * alone + 1000);
        drop((list, copy));
        assert_eq!(held(), 0);
    }
}
