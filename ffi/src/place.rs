//! Names for the parts of an argument, so that a binding can say which one it refuses.

use std::fmt;

/// A path such as `options.endTokens[2]`. It lives on the stack and costs nothing until printed.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Argument(&'a str),
    Field(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
    /// The value under a key, which is printed as it is.
    Key(&'a Place<'a>, &'a dyn fmt::Display),
    /// One of the keys themselves.
    KeyOf(&'a Place<'a>),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(name) => f.write_str(name),
            Self::Field(record, name) => write!(f, "{record}.{name}"),
            Self::Index(list, index) => write!(f, "{list}[{index}]"),
            Self::Key(map, key) => write!(f, "{map}[{key}]"),
            Self::KeyOf(map) => write!(f, "a key of {map}"),
        }
    }
}
