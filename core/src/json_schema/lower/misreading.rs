//! Raw strings that a parser would take for something else.
//!
//! Where a member does not show its type, a parser first reads its text as JSON, and keeps the result
//! if the schema admits that type. Beside an integer with a `minimum` of 1, the string `0` would thus
//! reach the tool as a number that is not valid. Such strings are left out.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::Lowering;
use super::cases::MemberKey;
use super::tail::Slot;
use crate::error::Result;
use crate::json_schema::lexicon::any_char_but;
use crate::json_schema::normal::{Condition, Keys, NameId, NumberRange, Shape, Tests};
use crate::regex::Regex;

/// The types other than string that a parser would try.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Types {
    null: bool,
    boolean: bool,
    integer: bool,
    fraction: bool,
    pub array: bool,
    pub object: bool,
}

/// The types that each key has in any variant of an object. A parser does not know which one it reads.
pub(super) type TypesByKey = HashMap<NameId, Types>;

impl Types {
    pub fn of(shape: &Shape) -> Self {
        let [null, is_false, is_true] = shape.keywords;
        Self {
            null,
            boolean: is_false || is_true,
            integer: shape.has_numbers(),
            fraction: shape.numbers.0.iter().any(|range| !range.integer),
            array: shape.has_arrays(),
            object: shape.has_objects(),
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            null: self.null || other.null,
            boolean: self.boolean || other.boolean,
            integer: self.integer || other.integer,
            fraction: self.fraction || other.fraction,
            array: self.array || other.array,
            object: self.object || other.object,
        }
    }

    /// At least the texts that read as one of these types, but as no value that is sure to be in `valid`.
    pub fn misread(self, valid: &Shape) -> Regex {
        let keywords = Shape::KEYWORDS.iter().zip([self.null, self.boolean, self.boolean]);
        let keywords = keywords.zip(valid.keywords).filter(|&((_, tried), valid)| tried && !valid);
        let mut texts: Vec<_> = keywords.map(|((word, _), _)| Regex::text(word)).collect();
        let has = |range: NumberRange| valid.numbers.0.contains(&range);
        match (self.integer && !has(NumberRange::default()), self.fraction) {
            (true, true) => texts.push(LOOKS.number.clone()),
            (true, false) if !has(NumberRange::integers()) => texts.push(LOOKS.integer.clone()),
            _ => {}
        }
        if self.array && valid.arrays != Condition::TRUE {
            texts.push(LOOKS.array.clone());
        }
        if self.object && valid.objects.0.iter().all(|it| it.condition != Condition::TRUE) {
            texts.push(LOOKS.object.clone());
        }
        if texts.is_empty() {
            return Regex::nothing();
        }
        Regex::sequence([LOOKS.space.clone(), Regex::union(texts), LOOKS.space.clone()])
    }
}

impl Lowering<'_, '_> {
    /// The types that a parser would try for a member in `slot`.
    pub(super) fn types_tried(&mut self, slot: &Slot) -> Result<Types> {
        let own = Types::of(&*self.schemas.shape(&slot.tests)?);
        Ok(match slot.key {
            MemberKey::Name(name) => self.types_by_key.get(&name).map_or(own, |&it| own.or(it)),
            // One variant's undeclared key may be declared by another.
            MemberKey::Other(_) => {
                self.spend(self.types_by_key.len())?;
                self.types_by_key.values().copied().fold(own, Types::or)
            }
            MemberKey::Index(_) => own,
        })
    }

    /// For the objects that pass `tests`. It is empty if they have no variants.
    pub(super) fn types_by_key(&mut self, tests: &Tests) -> Result<TypesByKey> {
        let (shape, mut types) = (self.schemas.shape(tests)?, TypesByKey::default());
        if matches!(&shape.objects.0[..], [only] if self.schemas.split(only.condition).rest.is_empty())
        {
            return Ok(types);
        }
        for object in &shape.objects.0 {
            for variant in self.schemas.simplified(object.condition)? {
                for (name, tests) in self.tests_by_name(variant)? {
                    let known = Types::of(&*self.schemas.shape(&tests)?);
                    types.entry(name).and_modify(|it| *it = it.or(known)).or_insert(known);
                }
            }
        }
        Ok(types)
    }

    /// What `condition` always asks of each member whose value it speaks of by name.
    fn tests_by_name(&mut self, condition: Condition) -> Result<HashMap<NameId, Tests>> {
        let split = self.schemas.split(condition);
        self.spend(4 * (split.each.len() + split.present.len()))?;
        let conditions = &self.schemas.algebra.conditions;
        let each = split.each.iter().filter_map(|&(keys, test)| match conditions.keys(keys) {
            Keys::Name(name) => Some((*name, test)),
            _ => None,
        });
        let mut by_name = HashMap::<_, Tests>::default();
        each.chain(split.present)
            .for_each(|(name, test)| by_name.entry(name).or_default().add(test));
        by_name.retain(|_, tests| !tests.as_slice().is_empty());
        Ok(by_name)
    }
}

/// At least the texts that Python's `json.loads` reads as each type.
struct Looks {
    space: Regex,
    number: Regex,
    integer: Regex,
    /// No pattern can match brackets, so these take any run of JSON's tokens between the outer two.
    array: Regex,
    object: Regex,
}

static LOOKS: LazyLock<Looks> = LazyLock::new(|| {
    let (text, one_of) = (Regex::text, |it: &str| Regex::char_in(it.chars().map(|it| it..=it)));
    let digits = one_of("0123456789");
    let whole = one_of("123456789").then(digits.clone().star()).or(text("0"));
    let numeral = |rest: Regex| Regex::sequence([text("-").optional(), whole.clone(), rest]);
    let fraction = text(".").then(digits.clone().plus()).optional();
    let exponent = Regex::sequence([one_of("eE"), one_of("+-").optional(), digits.plus()]);
    let zeros = text(".").then(text("0").plus()).optional();
    let unbounded = Regex::union(["NaN", "Infinity", "-Infinity"].map(text));

    let in_string = any_char_but(['"', '\\']).or(text("\\").then(Regex::any_char()));
    let string = Regex::sequence([text("\""), in_string.star(), text("\"")]);
    let signs = one_of(" \t\r\n[]{},:0123456789eE+-.");
    let tokens = [string, signs, unbounded.clone()].into_iter().chain(Shape::KEYWORDS.map(text));
    let tokens = Regex::union(tokens).star();
    Looks {
        space: one_of(" \t\r\n").star(),
        number: numeral(fraction.clone().then(exponent.clone().optional())).or(unbounded),
        integer: numeral(fraction.then(exponent).or(zeros)),
        array: Regex::sequence([text("["), tokens.clone(), text("]")]),
        object: Regex::sequence([text("{"), tokens, text("}")]),
    }
});
