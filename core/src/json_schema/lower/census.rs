//! Counts the different values that pass some tests: exactly while they are few, and from below once
//! they are many.
//!
//! A container's values depend on those of its members, which may lead back to it. So every count
//! starts with the scalars alone, and is raised in rounds until none changes.

use std::hash::Hash;
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Lowering;
use super::numbers::numerals;
use super::tail::Slot;
use crate::error::Result;
use crate::json_schema::normal::{Condition, Object, Shape, Tests};
use crate::regex::Regex;
use crate::util::{Fingerprint, Fingerprinter};

/// Values are listed while they are at most this many, however few are asked for.
const FEWEST_LISTED: usize = 64;

/// The rounds made when no particular number is asked for. Each looks one level deeper.
const ROUNDS_OF_ESTIMATE: usize = 3;

/// Some number of different things.
#[derive(Clone)]
pub(super) enum Tally<T = Fingerprint> {
    Exactly(HashSet<T>),
    /// Perhaps zero, if nothing is known.
    AtLeast(u64),
}

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self::Exactly(HashSet::default())
    }
}

impl<T: Eq + Hash> Tally<T> {
    fn of(things: impl IntoIterator<Item = T>) -> Self {
        Self::Exactly(things.into_iter().collect())
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Exactly(things) => things.len() as u64,
            Self::AtLeast(count) => *count,
        }
    }

    fn is_surely_empty(&self) -> bool {
        matches!(self, Self::Exactly(things) if things.is_empty())
    }

    /// Adds things of which some may be here already.
    fn merge(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::Exactly(ours), Self::Exactly(theirs)) => ours.extend(theirs),
            (_, other) => *self = Self::AtLeast(self.count().max(other.count())),
        }
    }

    /// Adds things of which none is here.
    fn add(&mut self, other: Self) {
        let sum = self.count().saturating_add(other.count());
        self.merge(other);
        if let Self::AtLeast(count) = self {
            *count = sum;
        }
    }
}

/// A member of a container. An item is its own key.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct CountedMember {
    key: Fingerprint,
    value: Fingerprint,
}

/// The unfinished containers, by the condition on their later members.
type PartialContainers = IndexMap<Condition, Tally<Vec<CountedMember>>, RandomState>;

/// A way to add one member.
struct Extension<'s> {
    slot: &'s Slot,
    /// The keys that it may have. `None` for an item.
    keys: Option<&'s Tally>,
    /// How many earlier members it could clash with.
    rivals: u64,
}

struct Census<'l, 's, 'a> {
    lowering: &'l mut Lowering<'s, 'a>,
    /// Up to this many values are listed.
    most: usize,
    found: IndexMap<Tests, Rc<Tally>, RandomState>,
}

impl Lowering<'_, '_> {
    /// The values that pass `tests`. If `enough` is over one, the count goes on until it is that
    /// high or can rise no more. Otherwise it is only a quick lower bound.
    pub(super) fn census(&mut self, tests: &Tests, enough: u64) -> Result<Tally> {
        let most = usize::try_from(enough).unwrap_or(usize::MAX).max(FEWEST_LISTED);
        let mut census = Census { lowering: self, most, found: IndexMap::default() };
        let mut rounds = 0;
        while census.values(tests)?.count() < most as u64 && census.round()? {
            rounds += 1;
            let count = census.values(tests)?.count();
            if rounds >= ROUNDS_OF_ESTIMATE && (enough <= 1 || count >= enough) {
                return Ok(Tally::AtLeast(count));
            }
        }
        Ok(Rc::unwrap_or_clone(census.values(tests)?))
    }

    /// A lower bound on the words of `language`, which is exact if they are few.
    pub(super) fn count_strings(&mut self, language: &Regex) -> Result<u64> {
        Ok(self.words(language, ValueKind::String, FEWEST_LISTED)?.count())
    }

    fn words(&mut self, language: &Regex, kind: ValueKind, most: usize) -> Result<Tally> {
        let solver = &mut self.schemas.algebra.solver;
        let fewest = solver.fewest_words(language)?;
        if fewest > most as u64 {
            return Ok(Tally::AtLeast(fewest));
        }
        Ok(match solver.words(language, most)? {
            Some(words) => Tally::of(words.iter().map(|word| kind.scalar(word))),
            None => Tally::AtLeast(most as u64 + 1),
        })
    }
}

impl Census<'_, '_, '_> {
    /// Those found so far.
    fn values(&mut self, tests: &Tests) -> Result<Rc<Tally>> {
        if !self.found.contains_key(tests) {
            let shape = self.lowering.schemas.shape(tests)?;
            let scalars = self.scalars(&shape)?;
            self.found.insert(tests.clone(), Rc::new(scalars));
        }
        Ok(Rc::clone(&self.found[tests]))
    }

    /// Counts the containers again, the innermost first. Returns whether anything changed.
    fn round(&mut self) -> Result<bool> {
        let (known, mut changed) = (self.found.len(), false);
        for index in (0..known).rev() {
            let (tests, before) = self.found.get_index(index).expect("the table only grows");
            if before.count() > self.most as u64 {
                continue;
            }
            let (tests, before) = (tests.clone(), Rc::clone(before));
            let shape = self.lowering.schemas.shape(&tests)?;
            let mut after = self.scalars(&shape)?;
            after.add(self.arrays(shape.arrays)?);
            after.add(self.objects(&shape.objects.0)?);
            after.merge((*before).clone());
            let summary = |it: &Tally| (it.count(), matches!(it, Tally::Exactly(_)));
            changed |= summary(&before) != summary(&after);
            self.found[index] = Rc::new(after);
        }
        Ok(changed || self.found.len() > known)
    }

    fn scalars(&mut self, shape: &Shape) -> Result<Tally> {
        let Self { lowering, most, .. } = self;
        lowering.spend(16 + lowering.schemas.algebra.spelling_work(&shape.strings.constants))?;
        let keywords = Shape::KEYWORDS.iter().zip(shape.keywords).filter(|&(_, allowed)| allowed);
        let mut all = Tally::of(keywords.map(|(word, _)| ValueKind::Keyword.scalar(word)));

        let written = lowering.plainly_written(&shape.strings)?;
        let constants = written.constants.iter().map(|&it| lowering.schemas.algebra.name(it));
        let mut strings = Tally::of(constants.map(|text| ValueKind::String.scalar(text)));
        strings.merge(lowering.words(&written.language, ValueKind::String, *most)?);
        all.add(strings);

        let mut numbers = Tally::default();
        for range in shape.numbers.0.iter().take_while(|_| all.count() < u64::MAX) {
            numbers.merge(match range.point() {
                Some(value) if range.admits(value) => {
                    Tally::of([ValueKind::Number.scalar(&value.to_string())])
                }
                _ => {
                    let spellings = numerals(range, lowering.options.max_digits.get().into());
                    lowering.words(
                        &spellings.and(PLAIN_NUMERALS.clone()),
                        ValueKind::Number,
                        *most,
                    )?
                }
            });
        }
        all.add(numbers);
        Ok(all)
    }

    fn arrays(&mut self, condition: Condition) -> Result<Tally> {
        let mut all = Tally::default();
        for alternative in self.lowering.schemas.algebra.conditions.disjuncts(condition) {
            for items in self.lowering.kinds_of_array(alternative)? {
                let empty =
                    PartialContainers::from_iter([(items.condition, Tally::of([Vec::new()]))]);
                let extensions = |read: u64| {
                    let rivals = if items.unique.is_some() { read } else { 0 };
                    vec![Extension { slot: items.slot(read as usize), keys: None, rivals }]
                };
                all.merge(self.finished(empty, ValueKind::Array, items.leading, extensions)?);
            }
        }
        Ok(all)
    }

    fn objects(&mut self, objects: &[Object]) -> Result<Tally> {
        let mut all = Tally::default();
        for object in objects {
            for alternative in self.lowering.alternatives_of(object)? {
                all.merge(self.object(alternative, object)?);
                if all.count() == u64::MAX {
                    return Ok(all);
                }
            }
        }
        Ok(all)
    }

    fn object(&mut self, condition: Condition, object: &Object) -> Result<Tally> {
        let members = self.lowering.members(condition, object.layout.as_deref())?;
        let mut layer =
            PartialContainers::from_iter([(members.condition, Tally::of([Vec::new()]))]);
        for member in &members.named {
            let key = ValueKind::String.scalar(self.lowering.schemas.algebra.name(member.name));
            let (keys, slot) = (Tally::of([key]), &member.slot);
            let mut next =
                self.extended(&layer, &[Extension { slot, keys: Some(&keys), rivals: 0 }])?;
            for (condition, without) in layer {
                if let Some(left) = self.lowering.skip(condition, member)? {
                    next.entry(left).or_default().merge(without);
                }
            }
            layer = next;
        }
        let mut others = Vec::new();
        for other in &members.others {
            others.push((
                &other.slot,
                self.lowering.words(&other.keys, ValueKind::String, self.most)?,
            ));
        }
        self.finished(layer, ValueKind::Object, 0, |rivals| {
            others.iter().map(|(slot, keys)| Extension { slot, keys: Some(keys), rivals }).collect()
        })
    }

    /// The containers that `layer` gives with any number of further members. `extensions` is given
    /// how many of those came before. After `leading` of them, it offers the same slots each time.
    fn finished<'s>(
        &mut self,
        mut layer: PartialContainers,
        kind: ValueKind,
        leading: u64,
        extensions: impl Fn(u64) -> Vec<Extension<'s>>,
    ) -> Result<Tally> {
        let (mut all, mut conditions) = (Tally::default(), HashSet::default());
        let (mut read, mut last_news) = (0, leading);
        // After a layer for each condition with nothing new, the layers only go round in circles.
        while !layer.is_empty() && read <= last_news + conditions.len() as u64 {
            let before = (all.count(), conditions.len());
            let mut of_this_size = Tally::default();
            for (&condition, containers) in &layer {
                conditions.insert(condition);
                if self.lowering.schemas.holds_at_end(condition)? {
                    of_this_size.merge(kind.containers(containers));
                }
            }
            all.add(of_this_size);
            if before != (all.count(), conditions.len()) {
                last_news = last_news.max(read);
            }
            layer = self.extended(&layer, &extensions(read))?;
            if all.count() > self.most as u64 && read > 0 && !layer.is_empty() {
                return Ok(Tally::AtLeast(all.count()));
            }
            read += 1;
        }
        Ok(all)
    }

    /// The containers of `layer` with one more member.
    fn extended(
        &mut self,
        layer: &PartialContainers,
        extensions: &[Extension],
    ) -> Result<PartialContainers> {
        let mut next = PartialContainers::default();
        for (&condition, containers) in layer {
            for extension @ Extension { slot, .. } in extensions {
                for (tests, left) in
                    self.lowering.schemas.cases(condition, &slot.key, &slot.tests)?
                {
                    let values = self.values(&tests)?;
                    let longer = self.with_member(containers, extension, &values)?;
                    if !longer.is_surely_empty() {
                        next.entry(left).or_default().merge(longer);
                    }
                }
            }
        }
        Ok(next)
    }

    fn with_member(
        &mut self,
        containers: &Tally<Vec<CountedMember>>,
        &Extension { keys, rivals, .. }: &Extension,
        values: &Tally,
    ) -> Result<Tally<Vec<CountedMember>>> {
        self.lowering.spend(8)?;
        if values.is_surely_empty() || keys.is_some_and(Tally::is_surely_empty) {
            return Ok(Tally::default());
        }
        let fresh = keys.unwrap_or(values).count().saturating_sub(rivals);
        let mut fewest = containers.count().saturating_mul(fresh);
        if keys.is_some() && fewest < u64::MAX {
            // An object is reached once for each of its keys that can come last.
            fewest = fewest.div_ceil(rivals + 1).saturating_mul(values.count());
        } else if values.count() == 0 {
            fewest = 0;
        }
        let members: Vec<_> = match (keys, values) {
            _ if fewest > self.most as u64 => return Ok(Tally::AtLeast(fewest)),
            (None, Tally::Exactly(values)) => {
                values.iter().map(|&value| CountedMember { key: value, value }).collect()
            }
            (Some(Tally::Exactly(keys)), Tally::Exactly(values)) => {
                self.lowering.spend(keys.len().saturating_mul(values.len()))?;
                let with_key = |&key| values.iter().map(move |&value| CountedMember { key, value });
                keys.iter().flat_map(with_key).collect()
            }
            _ => return Ok(Tally::AtLeast(fewest)),
        };
        let Tally::Exactly(containers) = containers else { return Ok(Tally::AtLeast(fewest)) };
        let mut longer = HashSet::default();
        for earlier in containers {
            self.lowering.spend(members.len() * (2 + earlier.len() / 4))?;
            let is_new =
                |it: &&CountedMember| rivals == 0 || earlier.iter().all(|old| old.key != it.key);
            for &member in members.iter().filter(is_new) {
                let mut container = [&earlier[..], &[member]].concat();
                if keys.is_some() {
                    container.sort_unstable();
                }
                longer.insert(container);
            }
        }
        Ok(Tally::Exactly(longer))
    }
}

/// What keeps the fingerprints of different types apart.
#[derive(Clone, Copy)]
enum ValueKind {
    Keyword,
    Number,
    String,
    Array,
    Object,
}

impl ValueKind {
    fn scalar(self, text: &str) -> Fingerprint {
        let mut digest = self.digest();
        digest.bytes(text.as_bytes());
        digest.finish()
    }

    fn containers(self, containers: &Tally<Vec<CountedMember>>) -> Tally {
        let fingerprint = |members: &Vec<CountedMember>| {
            let mut digest = self.digest();
            members.iter().flat_map(|it| [it.key, it.value]).for_each(|part| digest.part(part));
            digest.finish()
        };
        match containers {
            Tally::Exactly(containers) => Tally::of(containers.iter().map(fingerprint)),
            Tally::AtLeast(count) => Tally::AtLeast(*count),
        }
    }

    fn digest(self) -> Fingerprinter {
        let mut digest = Fingerprinter::new();
        digest.number(self as u64);
        digest
    }
}

/// One spelling for each number: no exponent, no zero at the end of a fraction, and no `-0`.
static PLAIN_NUMERALS: LazyLock<Regex> = LazyLock::new(|| {
    let digits = || Regex::byte_in([b'0'..=b'9']).star();
    let fraction = Regex::sequence([Regex::bytes(b"."), digits(), Regex::byte_in([b'1'..=b'9'])]);
    let plain = Regex::sequence([Regex::bytes(b"-").optional(), digits(), fraction.optional()]);
    plain.minus(Regex::bytes(b"-0"))
});
