//! Keeps the recursion of reading finite, and within the native stack.

use crate::error::{Error, ErrorKind, Result};
use crate::json_schema::normal::Test;
use crate::limits::Limits;

#[derive(Default)]
pub(super) struct Nesting {
    /// The subschemas being read, which all apply to one value.
    open: Vec<Test>,
    /// How deeply reading has recursed. Its kinds share the native stack, and so share the limit.
    depth: usize,
}

impl Nesting {
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Begins to read the subschema of `test`. Fails if that is already being read.
    pub fn open(&mut self, test: Test, limits: &Limits) -> Result<()> {
        if self.open.contains(&test) {
            return Err(endless_reference());
        }
        self.descend(limits)?;
        self.open.push(test);
        Ok(())
    }

    pub fn close(&mut self) {
        self.open.pop();
        self.ascend();
    }

    /// Begins a level of any other recursion.
    pub fn descend(&mut self, limits: &Limits) -> Result<()> {
        limits.admit_depth(self.depth)?;
        self.depth += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}

pub(super) fn endless_reference() -> Error {
    Error::new(
        ErrorKind::InvalidGrammar,
        "references lead back here without passing into an array or object",
    )
}
