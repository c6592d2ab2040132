use std::hash::{BuildHasher, Hasher, RandomState};
use std::sync::LazyLock;

use siphasher::sip128::{Hasher128, SipHasher13};

/// A 128-bit digest that stands for a value's identity.
///
/// The hash is keyed with a secret drawn once per process, so nobody can craft two values with one
/// fingerprint. Caches shared between callers rely on that. It also means that fingerprints, and
/// any order taken from them, differ from run to run and must never reach a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Fingerprint(u64, u64);

impl Fingerprint {
    /// That of a set with no members, to which [`Fingerprint::plus`] adds them.
    pub const ZERO: Self = Self(0, 0);

    /// A sum does not depend on the order of its terms, and so stands for a set.
    pub fn plus(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0), self.1.wrapping_add(other.1))
    }

    pub fn to_bytes(self) -> [u8; 16] {
        (u128::from(self.0) << 64 | u128::from(self.1)).to_le_bytes()
    }
}

/// Digests a sequence of fields. The caller keeps the sequence unambiguous.
pub(crate) struct Fingerprinter(SipHasher13);

impl Fingerprinter {
    pub fn new() -> Self {
        static KEYED: LazyLock<SipHasher13> = LazyLock::new(|| {
            let secret = RandomState::new();
            SipHasher13::new_with_keys(secret.hash_one(0), secret.hash_one(1))
        });
        Self(*KEYED)
    }

    #[inline]
    pub fn number(&mut self, number: u64) {
        self.0.write_u64(number);
    }

    #[inline]
    pub fn pair(&mut self, high: u32, low: u32) {
        self.number(u64::from(high) << 32 | u64::from(low));
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.write(bytes);
    }

    #[inline]
    pub fn part(&mut self, part: Fingerprint) {
        self.number(part.0);
        self.number(part.1);
    }

    pub fn finish(&self) -> Fingerprint {
        let (low, high) = self.0.finish128().as_u64();
        Fingerprint(low, high)
    }
}
