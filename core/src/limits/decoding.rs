//! Holds the lists of an artifact to the limits. One stored byte can become an entry of fifty.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

use super::call;
use crate::util::meter::{self, Usage};

/// For `#[serde(deserialize_with)]`. The list counts for the rest of the call. Decoding fails when
/// that passes a limit, which is then the error to report.
pub(crate) fn metered_list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_seq(Entries(PhantomData))
}

struct Entries<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Vec<T>, A::Error> {
        let owned = if std::mem::needs_drop::<T>() { meter::block(1) } else { 0 };
        let mut list = Vec::new();
        while let Some(entry) = entries.next_element()? {
            let reading = meter::add(Usage::new(1, size_of::<T>() + owned));
            call::left_at(reading).map_err(A::Error::custom)?;
            list.push(entry);
        }
        Ok(list)
    }
}
