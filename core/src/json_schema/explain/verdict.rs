//! What one subschema says of one value.

use std::rc::Rc;

use super::MOST_MISMATCHES;
use super::text::ValueId;
use super::wording::Suggestions;
use crate::json_schema::JsonId;

/// That a value fails a keyword, however the text may go on.
pub(super) struct Violation {
    pub value: ValueId,
    pub keyword: JsonId,
    pub message: String,
    /// What the value could have been, if the keyword lists that, as `type` and `enum` do.
    pub choices: Option<Suggestions>,
}

/// A value fails if it has a fault. If it has none, it passes unless the verdict is unsure.
#[derive(Clone, Default)]
pub(super) struct Verdict {
    /// The first few.
    pub faults: Vec<Rc<Violation>>,
    /// The value is not settled, or some keyword could not be decided.
    pub is_unsure: bool,
    /// The children that some keyword covered. Kept only if the schema has `unevaluated...`.
    pub evaluated: Vec<ValueId>,
    /// Whether the value itself is one that an `enum` or a `const` lists, if one applies.
    pub is_listed: Option<bool>,
    pub likeness: Likeness,
}

/// How plainly an array or object was written for a subschema. The first field counts most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likeness {
    /// The children that have a listed value, as a discriminator does, less those that should.
    pub tags: isize,
    /// The keys that the subschema declares.
    pub declared_keys: usize,
}

impl Verdict {
    pub fn fails(&self) -> bool {
        !self.faults.is_empty()
    }

    pub fn passes(&self) -> bool {
        !self.fails() && !self.is_unsure
    }

    /// Whether the same is already said of the same value, for whatever keyword.
    pub fn has(&self, fault: &Violation) -> bool {
        self.faults.iter().any(|it| it.value == fault.value && it.message == fault.message)
    }

    pub fn add(&mut self, fault: impl Into<Rc<Violation>>) {
        let fault = fault.into();
        if self.faults.len() < MOST_MISMATCHES && !self.has(&fault) {
            self.faults.push(fault);
        }
    }

    /// Takes in the verdict of another subschema that the same value must pass.
    pub fn require(&mut self, other: &Self) {
        self.take_faults(other);
        self.learn_from(other);
    }

    /// Takes in the verdict on a child.
    pub fn require_of_child(&mut self, child: &Self) {
        self.take_faults(child);
        let tag = child.is_listed.map_or(0, |is_listed| if is_listed { 1 } else { -1 });
        self.likeness.tags = self.likeness.tags.saturating_add(tag);
    }

    /// Takes in all but the outcome of another subschema's verdict on the same value.
    pub fn learn_from(&mut self, other: &Self) {
        self.evaluated.extend(&other.evaluated);
        self.is_listed = self.is_listed.or(other.is_listed);
        self.likeness.tags = self.likeness.tags.saturating_add(other.likeness.tags);
        self.likeness.declared_keys =
            self.likeness.declared_keys.saturating_add(other.likeness.declared_keys);
    }

    fn take_faults(&mut self, other: &Self) {
        other.faults.iter().for_each(|fault| self.add(Rc::clone(fault)));
        self.is_unsure |= other.is_unsure;
    }
}
