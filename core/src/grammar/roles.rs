//! Marks on terminals, for the rules that a sequence enforces beside the parse.

use serde::{Deserialize, Serialize};

use crate::style::ArgumentStyle;

/// What is asked of a pattern that no grammar can say.
///
/// Most roles are parts in a container whose keys or items must differ. They only say where that matters,
/// and `sequence::distinct` compares the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Plain,
    /// A key that the grammar does not spell out, and so could read twice.
    Key(Supply),
    /// The colon after such a key. It cannot follow a repeated one.
    AfterKey(Supply),
    /// The opening bracket of an array whose items must differ.
    OpensSet(Supply),
    /// A comma or the closing bracket of such an array. It cannot follow a repeated item.
    AfterItem,
    /// Where arguments are not JSON: such a key, or what opens such an array or each of its items.
    Bare(BareRole),
    /// Free text that ends after so many tokens, which is not zero.
    MostTokens(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BareRole {
    pub style: ArgumentStyle,
    pub what: Distinct,
    pub supply: Supply,
}

/// What must differ in a container that is not JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Distinct {
    Keys,
    Strings,
    Integers,
}

/// A lower bound on the different keys or items that a container can hold.
///
/// While it holds fewer, a comma cannot lead into a dead end, and masks need not check. Many tokens
/// have a quote after the comma, so if some items are strings, the bound holds of those alone: it is 2
/// for `"a"`, `"b"` and all integers. Zero is always right, but slow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Supply(pub u32);

impl Supply {
    pub const UNKNOWN: Self = Self(0);
    /// More than any text holds.
    pub const PLENTY: Self = Self(u32::MAX - 1);
    /// Every string but a few, and nothing else. No prefix of one is ever used up.
    pub const ANY_STRING: Self = Self(u32::MAX);
}
