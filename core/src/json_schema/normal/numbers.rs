//! Sets of numbers, in exact decimal arithmetic.

use std::cmp::Reverse;
use std::rc::Rc;

use crate::error::{Error, ErrorKind, Result};
use crate::json_schema::decimal::{Decimal, Modulus};
use crate::limits::Budget;
use crate::util::{Seen, sort_distinct};

/// A union of ranges. Those that are one point come first, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Numbers(pub Vec<NumberRange>);

/// The numbers that meet some bounds and divisibility conditions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NumberRange {
    pub lower: Option<Bound>,
    pub upper: Option<Bound>,
    pub multiple_of: Option<Modulus>,
    pub not_multiple_of: Vec<Modulus>,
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
        Self { multiple_of: Some(Modulus::ONE), integer: true, ..Self::default() }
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
        self.multiple_of.is_none_or(|modulus| value.is_multiple_of(modulus))
            && !self.not_multiple_of.iter().any(|&modulus| value.is_multiple_of(modulus))
    }

    /// Itself, and the moduli that it bans.
    fn size(&self) -> usize {
        1 + self.not_multiple_of.len()
    }

    /// Whether its upper bound is less than the lower bound of `other`.
    fn lies_below(&self, other: &Self) -> bool {
        self.upper.as_ref().zip(other.lower.as_ref()).is_some_and(|(a, b)| a.value < b.value)
    }

    /// Those of the ascending `points` that are within its bounds, or on them.
    fn among<'p>(&self, points: &'p [Self]) -> &'p [Self] {
        let points = &points[points.partition_point(|point| point.lies_below(self))..];
        &points[..points.partition_point(|point| !self.lies_below(point))]
    }

    /// Returns `None` if the bounds or the moduli plainly exclude each other.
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
        let clashes = |modulus: Modulus| {
            both.not_multiple_of.iter().any(|&banned| modulus.is_multiple_of(banned))
        };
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
                self.multiple_of.map(|modulus| Self { not_multiple_of: vec![modulus], ..within() }),
            );
            ranges.extend(self.not_multiple_of.iter().map(|&modulus| Self {
                multiple_of: Some(modulus),
                integer: modulus == Modulus::ONE,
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
    pub fn new(mut ranges: Vec<NumberRange>) -> Self {
        ranges.sort_by(|a, b| {
            (a.point().is_none(), a.point()).cmp(&(b.point().is_none(), b.point()))
        });
        Self(ranges)
    }

    pub fn all() -> Self {
        NumberRange::default().into()
    }

    pub fn are_points(&self) -> bool {
        self.0.last().is_none_or(|range| range.point().is_some())
    }

    fn points_and_others(&self) -> (&[NumberRange], &[NumberRange]) {
        self.0.split_at(self.0.partition_point(|range| range.point().is_some()))
    }

    pub fn intersection(&self, other: &Self, budget: &mut Budget) -> Result<Self> {
        let mut ranges = Vec::new();
        let mut meet = |ours: &NumberRange, theirs: &NumberRange| -> Result<()> {
            let both = ours.intersection(theirs)?;
            budget.spend(ours.size() * theirs.size() + 8 * usize::from(both.is_some()))?;
            budget.ensure_room(3 * size_of_val(&ranges[..]))?;
            ranges.extend(both);
            Ok(())
        };
        let ((our_points, ours), (their_points, theirs)) =
            (self.points_and_others(), other.points_and_others());
        // Points are looked up: by the other ranges, and by the shorter list of points.
        let (our_probes, their_probes) = match our_points.len() <= their_points.len() {
            true => (&self.0[..], theirs),
            false => (ours, &other.0[..]),
        };
        for probe in our_probes {
            probe.among(their_points).iter().try_for_each(|point| meet(probe, point))?;
        }
        for probe in their_probes {
            probe.among(our_points).iter().try_for_each(|point| meet(point, probe))?;
        }
        for range in ours {
            theirs.iter().try_for_each(|other| meet(range, other))?;
        }
        budget.spend(our_probes.len() + their_probes.len())?;
        if self.0.len().min(other.0.len()) > 1 {
            let mut seen = Seen::new();
            ranges.retain(|range| seen.insert(range.clone()));
        }
        Ok(Self::new(ranges))
    }

    /// For each of `sets`, the indexes of at least the others that share a number with it.
    pub fn overlapping<'a>(
        sets: impl ExactSizeIterator<Item = &'a Self>,
        budget: &mut Budget,
    ) -> Result<Vec<Vec<usize>>> {
        let mut overlapping = vec![Vec::new(); sets.len()];
        let owned = |(owner, set): (usize, &'a Self)| set.0.iter().map(move |it| (it, owner));
        let mut ranges: Vec<_> = sets.enumerate().flat_map(owned).collect();
        ranges.sort_by_key(|(range, _)| range.lower.as_ref().map(|bound| &bound.value));
        let mut unfinished = Vec::<(&NumberRange, usize)>::new();
        for (range, owner) in ranges {
            budget.spend(1 + 2 * unfinished.len())?;
            unfinished.retain(|(earlier, _)| !earlier.lies_below(range));
            for &(_, other) in unfinished.iter().filter(|&&(_, other)| other != owner) {
                overlapping[owner].push(other);
                overlapping[other].push(owner);
            }
            unfinished.push((range, owner));
        }
        for others in &mut overlapping {
            sort_distinct!(others);
        }
        Ok(overlapping)
    }

    fn size(&self) -> usize {
        self.0.iter().map(NumberRange::size).sum()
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
        Ok(Self::new(ranges.filter(|&range| seen.insert(range)).cloned().collect()))
    }

    pub(super) fn complement(&self, budget: &mut Budget) -> Result<Self> {
        let (points, others) = self.points_and_others();
        budget.spend(8 * points.len())?;
        let mut cuts: Vec<_> =
            points.iter().flat_map(|it| &it.lower).map(Bound::opposite).collect();
        cuts.dedup();
        let lowers = [None].into_iter().chain(cuts.iter().cloned().map(Some));
        let uppers = cuts.iter().cloned().map(Some).chain([None]);
        let between = |(lower, upper)| NumberRange { lower, upper, ..NumberRange::default() };
        others.iter().try_fold(Self(lowers.zip(uppers).map(between).collect()), |rest, range| {
            rest.intersection(&Self::new(range.complement()), budget)
        })
    }
}
