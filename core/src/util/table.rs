use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::{Anonymous, Id, meter};

const FIRST_SLOTS: usize = 128;
/// Each level has four times the slots of the one before, so the last has 2^31.
const LEVELS: usize = 13;

/// An append-only map that threads read without locking, by key or by the ID of an entry.
///
/// Entries never move, so references to them live as long as the table. Only an insertion locks.
/// A reader that races with one may miss the new entry; it then inserts too, and gets the winner.
pub(crate) struct Table<K, V, I = Anonymous> {
    entries: boxcar::Vec<(K, V)>,
    /// Open-addressed indexes of growing size. A slot is zero, or a key's hash above its entry's
    /// index plus one. Outgrown levels stay, because a reader may still be probing them.
    levels: [OnceLock<Box<[AtomicU64]>>; LEVELS],
    level: AtomicUsize,
    writer: Mutex<()>,
    /// What the entries own on the heap, as their inserters reported it, plus the entries.
    bytes: AtomicUsize,
    /// The part of `bytes` that this table put on the meter.
    metered: AtomicUsize,
    hasher: foldhash::fast::RandomState,
    id: PhantomData<I>,
}

impl<K: Hash + Eq, V, I: Id> Table<K, V, I> {
    pub fn new() -> Self {
        Self {
            entries: boxcar::Vec::new(),
            levels: Default::default(),
            level: AtomicUsize::new(0),
            writer: Mutex::new(()),
            bytes: AtomicUsize::new(0),
            metered: AtomicUsize::new(0),
            hasher: Default::default(),
            id: PhantomData,
        }
    }

    #[inline]
    pub fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<(I, &V)>
    where
        K: Borrow<Q>,
    {
        self.probe(self.hash(key), key)
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.find(key).map(|(_, value)| value)
    }

    pub fn key(&self, id: I) -> &K {
        &self.entries[id.index()].0
    }

    /// The entries in the order of their IDs.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&K, &V)> {
        let count = {
            let _writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
            self.entries.count()
        };
        (0..count).map(|index| &self.entries[index]).map(|(key, value)| (key, value))
    }

    /// Adds an entry that owns `heap_bytes`, unless `key` has one. Returns the entry that stands.
    pub fn insert(&self, key: K, value: V, heap_bytes: usize) -> (I, &V) {
        self.add(key, value, heap_bytes, 0)
    }

    /// The same for an entry that keeps `shared_bytes` alive, which were metered when they were made.
    pub fn insert_sharing(&self, key: K, value: V, shared_bytes: usize) -> (I, &V) {
        self.add(key, value, 0, shared_bytes)
    }

    fn add(&self, key: K, value: V, heap_bytes: usize, shared_bytes: usize) -> (I, &V) {
        let hash = self.hash(&key);
        let _writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = self.probe(hash, &key) {
            return found;
        }
        let index = self.entries.push((key, value));
        place(self.slots_with_room(index + 1), u64::from(hash) << 32 | (index as u64 + 1));
        let added = heap_bytes + size_of::<(K, V)>() + 4 * size_of::<AtomicU64>();
        self.bytes.store(self.bytes() + added + shared_bytes, Relaxed);
        self.metered.store(self.metered.load(Relaxed) + added, Relaxed);
        meter::hold(added);
        (I::new(index), &self.entries[index].1)
    }

    /// An estimate of the memory that the table holds.
    pub fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Empties the table, and leaves its entries to be freed later.
    pub fn scrap(&mut self, debris: &mut super::Debris)
    where
        (K, V): Send + Sync + 'static,
    {
        let entries = std::mem::take(&mut std::mem::replace(self, Self::new()).entries);
        let count = entries.count();
        debris.add(entries.into_iter(), count);
    }

    #[inline]
    fn hash<Q: Hash + ?Sized>(&self, key: &Q) -> u32 {
        (self.hasher.hash_one(key) >> 32) as u32
    }

    #[inline]
    fn probe<Q: Eq + ?Sized>(&self, hash: u32, key: &Q) -> Option<(I, &V)>
    where
        K: Borrow<Q>,
    {
        let slots = self.levels[self.level.load(Acquire)].get()?;
        let mut at = hash as usize;
        loop {
            let slot = slots[at & (slots.len() - 1)].load(Acquire);
            let index = (slot as u32).checked_sub(1)? as usize;
            if (slot >> 32) as u32 == hash {
                let (stored, value) = &self.entries[index];
                if stored.borrow() == key {
                    return Some((I::new(index), value));
                }
            }
            at = at.wrapping_add(1);
        }
    }

    /// The current index, grown so that `entries` fill at most half. The caller holds `writer`.
    fn slots_with_room(&self, entries: usize) -> &[AtomicU64] {
        let at_level = |level: usize| {
            let empty = || (0..FIRST_SLOTS << (2 * level)).map(|_| AtomicU64::new(0)).collect();
            self.levels[level].get_or_init(empty)
        };
        let level = self.level.load(Relaxed);
        let slots = at_level(level);
        if entries * 2 <= slots.len() {
            return slots;
        }
        let grown = at_level(level + 1);
        for slot in slots.iter().map(|slot| slot.load(Relaxed)).filter(|&slot| slot != 0) {
            place(grown, slot);
        }
        self.level.store(level + 1, Release);
        grown
    }
}

impl<K, V, I> Drop for Table<K, V, I> {
    fn drop(&mut self) {
        meter::release(*self.metered.get_mut());
    }
}

fn place(slots: &[AtomicU64], slot: u64) {
    let mut at = (slot >> 32) as usize & (slots.len() - 1);
    while slots[at].load(Relaxed) != 0 {
        at = (at + 1) & (slots.len() - 1);
    }
    slots[at].store(slot, Release);
}

impl<K, V, I: Id> Index<I> for Table<K, V, I> {
    type Output = V;

    #[inline]
    fn index(&self, id: I) -> &V {
        &self.entries[id.index()].1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_agree_on_every_entry() {
        let table = Table::<u32, u32>::new();
        let fill = |writer| (0..20_000).map(|key| table.insert(key, writer, 0)).collect::<Vec<_>>();
        let (first, second) = std::thread::scope(|scope| {
            let other = scope.spawn(|| fill(2));
            (fill(1), other.join().unwrap())
        });
        assert_eq!(first, second);
        for (key, entry) in (0..).zip(first) {
            assert_eq!(table.find(&key), Some(entry));
            assert_eq!(*table.key(entry.0), key);
        }
        assert_eq!(table.find(&20_000), None);
    }
}
