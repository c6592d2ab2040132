//! Sets of numbers, in exact decimal arithmetic.

use std::cmp::Reverse;
use std::rc::Rc;

use crate::error::{Error, ErrorKind, Result};
use crate::json_schema::decimal::{Decimal, Step};
use crate::limits::Budget;
use crate::util::Seen;

/// A union of ranges.
#[derive(Clone, Debug, Default)]
pub(crate) struct Numbers(pub Vec<NumberRange>);

/// The numbers that meet some bounds and divisibility conditions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NumberRange {
    pub lower: Option<Bound>,
    pub upper: Option<Bound>,
    pub multiple_of: Option<Step>,
    pub not_multiple_of: Vec<Step>,
    /// They are asked for as integers, and so are written without fraction or exponent.
    pub integer: bool,
    /// The range is one constant, which the schema wrote in this way.
    pub written: Option<Rc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bound {
    pub value: Decimal,
    pub exclusive: bool,
}

impl Bound {
    pub fn inclusive(value: Decimal) -> Self {
        Self { value, exclusive: false }
    }

    /// The bound at which the numbers on the other side stop.
    fn opposite(&self) -> Self {
        Self { value: self.value.clone(), exclusive: !self.exclusive }
    }
}

impl NumberRange {
    pub fn integers() -> Self {
        Self { multiple_of: Some(Step::ONE), integer: true, ..Self::default() }
    }

    pub fn constant(value: Decimal, written: &str) -> Self {
        let bound = Some(Bound::inclusive(value));
        Self {
            lower: bound.clone(),
            upper: bound,
            written: Some(written.into()),
            ..Self::default()
        }
    }

    /// The one number in the range, if its bounds meet.
    pub fn point(&self) -> Option<&Decimal> {
        self.lower.as_ref().filter(|_| self.lower == self.upper).map(|bound| &bound.value)
    }

    /// Whether `value`, which is within the bounds, meets the other conditions.
    pub fn admits(&self, value: &Decimal) -> bool {
        self.multiple_of.is_none_or(|step| value.is_multiple_of(step))
            && !self.not_multiple_of.iter().any(|&step| value.is_multiple_of(step))
    }

    /// Returns `None` if the bounds or the steps plainly exclude each other.
    pub fn intersection(&self, other: &Self) -> Result<Option<Self>> {
        let lower =
            self.lower.iter().chain(&other.lower).max_by_key(|it| (&it.value, it.exclusive));
        let upper = self
            .upper
            .iter()
            .chain(&other.upper)
            .min_by_key(|it| (&it.value, Reverse(it.exclusive)));
        if let (Some(lower), Some(upper)) = (lower, upper)
            && (&lower.value, lower.exclusive || upper.exclusive) > (&upper.value, false)
        {
            return Ok(None);
        }
        let too_large = || {
            Error::new(
                ErrorKind::Limit,
                "the common multiple of these multipleOf values passes 64 bits",
            )
        };
        let mut both = Self {
            lower: lower.cloned(),
            upper: upper.cloned(),
            multiple_of: match (self.multiple_of, other.multiple_of) {
                (Some(ours), Some(theirs)) => Some(ours.lcm(theirs).ok_or_else(too_large)?),
                (ours, theirs) => ours.or(theirs),
            },
            not_multiple_of: self.not_multiple_of.clone(),
            integer: self.integer || other.integer,
            written: self.written.clone().or_else(|| other.written.clone()),
        };
        both.not_multiple_of
            .extend(other.not_multiple_of.iter().filter(|it| !self.not_multiple_of.contains(it)));
        let clashes =
            |step: Step| both.not_multiple_of.iter().any(|&banned| step.is_multiple_of(banned));
        let is_empty = both.multiple_of.is_some_and(clashes)
            || both.point().is_some_and(|point| !both.admits(point));
        Ok((!is_empty).then_some(both))
    }

    /// Ranges that hold every other number.
    fn complement(&self) -> Vec<Self> {
        let mut ranges = Vec::new();
        ranges.extend(
            self.lower.as_ref().map(|it| Self { upper: Some(it.opposite()), ..Self::default() }),
        );
        ranges.extend(
            self.upper.as_ref().map(|it| Self { lower: Some(it.opposite()), ..Self::default() }),
        );
        if self.point().is_none() {
            let within =
                || Self { lower: self.lower.clone(), upper: self.upper.clone(), ..Self::default() };
            ranges.extend(
                self.multiple_of.map(|step| Self { not_multiple_of: vec![step], ..within() }),
            );
            ranges.extend(self.not_multiple_of.iter().map(|&step| Self {
                multiple_of: Some(step),
                integer: step == Step::ONE,
                ..within()
            }));
        }
        ranges
    }
}

impl From<NumberRange> for Numbers {
    fn from(range: NumberRange) -> Self {
        Self(vec![range])
    }
}

impl Numbers {
    pub fn all() -> Self {
        NumberRange::default().into()
    }

    pub fn intersection(&self, other: &Self, budget: &mut Budget) -> Result<Self> {
        budget.spend(self.size() * other.size())?;
        let mut ranges = Vec::new();
        for ours in &self.0 {
            budget.ensure_room(3 * size_of_val(&ranges[..]))?;
            for theirs in &other.0 {
                ranges.extend(ours.intersection(theirs)?);
            }
        }
        budget.spend(8 * ranges.len())?;
        if self.0.len().min(other.0.len()) > 1 {
            let mut seen = Seen::new();
            ranges.retain(|range| seen.insert(range.clone()));
        }
        Ok(Self(ranges))
    }

    /// The ranges, and the steps that they ban.
    fn size(&self) -> usize {
        self.0.iter().map(|range| 1 + range.not_multiple_of.len()).sum()
    }

    pub(super) fn union<'a>(
        sets: impl Iterator<Item = &'a Self> + Clone,
        budget: &mut Budget,
    ) -> Result<Self> {
        budget.spend(8 * sets.clone().map(Self::size).sum::<usize>())?;
        let ranges = sets.flat_map(|set| &set.0);
        if ranges.clone().any(|range| *range == NumberRange::default()) {
            return Ok(Self::all());
        }
        let mut seen = Seen::new();
        Ok(Self(ranges.filter(|&range| seen.insert(range)).cloned().collect()))
    }

    pub(super) fn complement(&self, budget: &mut Budget) -> Result<Self> {
        self.0.iter().try_fold(Self::all(), |rest, range| {
            rest.intersection(&Self(range.complement()), budget)
        })
    }
}
