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
    deserializer.deserialize_seq(MeteredEntries(PhantomData))
}

/// The same for a list of lists.
pub(crate) fn metered_lists<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<Vec<T>>, D::Error> {
    #[derive(serde::Deserialize)]
    #[serde(transparent, bound = "T: Deserialize<'de>")]
    struct Inner<T>(#[serde(deserialize_with = "metered_list")] Vec<T>);

    let lists: Vec<Inner<T>> = metered_list(deserializer)?;
    Ok(lists.into_iter().map(|inner| inner.0).collect())
}

struct MeteredEntries<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for MeteredEntries<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut entries: A) -> Result<Vec<T>, A::Error> {
        let owned = if std::mem::needs_drop::<T>() { meter::block(1) } else { 0 };
        let mut list = Vec::new();
        while let Some(entry) = entries.next_element()? {
            // A number takes a nanosecond or two, and an entry that owns memory an allocation.
            let reading = meter::add(Usage::new((owned > 0).into(), size_of::<T>() + owned));
            call::left_at(reading).map_err(A::Error::custom)?;
            list.push(entry);
        }
        Ok(list)
    }
}
