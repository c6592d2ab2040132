//! Slots: the named places of a grammar that are filled by binding.

/// A slot that has yet to be bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    /// What to pass to `bind`. The slot of a child has its parents' names in front, joined by `::`.
    pub name: String,
    /// What the slot takes.
    pub kind: SlotKind,
    /// Where it is declared, if its grammar has a source.
    pub span: Option<SourceSpan>,
}

impl Requirement {
    /// The parts of the name, outermost first.
    pub fn path(&self) -> impl Iterator<Item = &str> {
        self.name.split("::")
    }

    /// The same slot as the parent knows it, where the child is called `child`.
    pub(crate) fn within(&self, child: &str) -> Self {
        Self { name: format!("{child}::{}", self.name), ..*self }
    }
}

/// What a slot takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// A token or a set of tokens.
    Token,
    /// A grammar, a token or a set of tokens.
    Grammar,
}

/// A piece of a grammar's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceSpan {
    /// The offset of its first byte.
    pub start_byte: u64,
    /// The offset just past its last byte.
    pub end_byte: u64,
    /// The line of its start, from 1.
    pub line: u64,
    /// The column of its start, from 1, in Unicode scalars.
    pub column: u64,
}
