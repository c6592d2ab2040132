//! The numerals of a range of numbers.
//!
//! A numeral is compared with a bound digit by digit. While it equals the bound's digits it is
//! *tight*; after the first that differs, the rest is free. So a range is a plain regular language
//! with one short chain of terms for each bound, and `multipleOf` only changes what "free" means.

use std::sync::LazyLock;

use super::Lowering;
use crate::error::Result;
use crate::grammar::{Atom, Lexing};
use crate::json_schema::DEFAULT_MAX_DIGITS;
use crate::json_schema::decimal::{Decimal, Modulus};
use crate::json_schema::normal::{Bound, NumberRange};
use crate::regex::{Count, Divisor, Multiples, Regex};
use crate::util::sort_distinct;

/// The least magnitude that a bounded number may have with an exponent. Below it a 64-bit float is
/// zero, and so might not be within the bounds for the program that reads it.
const LEAST_FLOAT: &str = "4.9e-324";
/// Above this magnitude, a 64-bit float is infinite.
const LARGEST_FLOAT: &str = "1.7976931348623157e308";
/// The exponent of [`LARGEST_FLOAT`]. Every number below this power of ten is finite.
const LARGEST_EXPONENT: u32 = 308;
/// The least exponent with three digits.
const LEAST_EXPONENT: i32 = -999;
/// The most digits before the point of a number that has an exponent too.
const WIDEST_MANTISSA: u32 = 100;

/// Most schemas have a number without conditions, and its exponents take a while to build.
static ANY_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| numerals(&NumberRange::default(), DEFAULT_MAX_DIGITS.get().into()).built_in());

impl Lowering<'_, '_> {
    pub(super) fn number(
        &mut self,
        range: &NumberRange,
        lexing: Lexing,
        atoms: &mut Vec<Atom>,
    ) -> Result<()> {
        if let (Some(value), Some(written)) = (range.point(), &range.written) {
            self.spend(4 + (value.whole_digits() + value.fraction_digits()) as usize)?;
            let mut spellings = vec![value.to_string()];
            if !range.integer {
                // Programs that hold a whole number as a float write it so.
                spellings.extend((value.fraction_digits() == 0).then(|| format!("{value}.0")));
                spellings.push(written.to_string());
                // They write very small and large ones with an exponent, each in its own way.
                let (mantissa, power) = value.scientific();
                if !(-4..16).contains(&power) {
                    let powers = [format!("{power}"), format!("{power:+}"), format!("{power:+03}")];
                    spellings.extend(powers.map(|power| format!("{mantissa}e{power}")));
                }
                sort_distinct!(spellings);
            }
            atoms.extend(spellings.iter().map(|it| self.builder.literal(it.as_bytes())));
        } else if let Some(&known) = self.numbers.get(&(range.clone(), lexing)) {
            atoms.push(known);
        } else {
            let bounds = range.lower.iter().chain(&range.upper).map(|bound| &bound.value);
            let digits: u32 = bounds.map(|it| it.whole_digits() + it.fraction_digits()).sum();
            self.spend(256 * (1 + range.not_multiple_of.len()) + 64 * digits as usize)?;
            let language = match self.options.max_digits {
                DEFAULT_MAX_DIGITS if *range == NumberRange::default() => ANY_NUMBER.clone(),
                max_digits => numerals(range, max_digits.get().into()),
            };
            let atom = self.builder.pattern(language, lexing)?;
            atoms.push(*self.numbers.entry((range.clone(), lexing)).or_insert(atom));
        }
        Ok(())
    }
}

pub(super) fn numerals(range: &NumberRange, max_digits: u32) -> Regex {
    let bounds = || range.lower.iter().chain(&range.upper).map(|bound| &bound.value);
    // Being whole asks for no digits.
    let multiple_of = range.multiple_of.filter(|&modulus| modulus != Modulus::ONE);
    let moduli = || multiple_of.iter().chain(&range.not_multiple_of);
    // One digit more than a bound or a modulus has is enough to get past it.
    let most = |of_bound: fn(&Decimal) -> u32, of_modulus: fn(Modulus) -> u32| {
        let digits = bounds().map(of_bound).chain(moduli().copied().map(of_modulus));
        digits.map(|digits| digits + 1).fold(max_digits, u32::max)
    };
    let most_whole = most(Decimal::whole_digits, Modulus::whole_digits);
    let most_fraction =
        if range.integer { 0 } else { most(Decimal::fraction_digits, |modulus| modulus.scale) };
    let modulus = range.multiple_of.unwrap_or(Modulus::last_place(most_fraction));
    let modulus = modulus.coarsened(most_fraction);
    let banned: Vec<_> =
        range.not_multiple_of.iter().map(|it| it.coarsened(modulus.scale)).collect();
    if banned.iter().any(|&banned| modulus.is_multiple_of(banned)) {
        return Regex::nothing();
    }
    let style = Style { most_whole, most_fraction, modulus, banned: &banned };
    let magnitudes = |lower: &Bound, upper: Option<&Bound>| {
        let ceiling = if upper.is_none() { style.float_ceiling(lower) } else { None };
        let upper = upper.or(ceiling.as_ref());
        let plain = style.between(lower, upper);
        match (range.multiple_of, &range.not_multiple_of[..]) {
            (None, []) if bounds().next().is_none() => style.with_any_exponent(plain),
            (None, []) => plain.or(style.scientific(lower, upper)),
            _ => plain,
        }
    };

    let zero = Bound::inclusive(Decimal::default());
    let half = |lower: Option<Bound>, upper: Option<Bound>| {
        let lower = lower.filter(|it| !it.value.is_negative()).unwrap_or(zero.clone());
        magnitudes(&lower, upper.as_ref())
    };
    let mirrored =
        |bound: &Option<Bound>| bound.as_ref().map(|it| Bound { value: it.value.negated(), ..*it });
    // A minus sign is not offered where it could only lead to `-0`.
    let has_negatives = range.lower.as_ref().is_none_or(|it| it.value.is_negative());
    let negative = if has_negatives {
        half(mirrored(&range.upper), mirrored(&range.lower))
    } else {
        Regex::nothing()
    };
    half(range.lower.clone(), range.upper.clone()).or(Regex::bytes(b"-").then(negative))
}

fn digit(first: u8, last: u8) -> Regex {
    Regex::byte_in([b'0' + first..=b'0' + last])
}

fn digits(min: u32, max: u32) -> Regex {
    digit(0, 9).repeat(min.into(), Some(max.into()))
}

fn exponent_mark() -> Regex {
    Regex::byte_in([b'E'..=b'E', b'e'..=b'e'])
}

fn float_bound(numeral: &str) -> Bound {
    Bound::inclusive(Decimal::parse(numeral).expect("a float fits"))
}

/// How numerals without a sign are written.
struct Style<'a> {
    most_whole: u32,
    most_fraction: u32,
    /// Its scale is at most `most_fraction`.
    modulus: Modulus,
    /// The moduli of which no numeral is a multiple. None has a greater scale than `modulus`.
    banned: &'a [Modulus],
}

impl Style<'_> {
    /// Whether any digits will do. A modulus of one in the last place is no condition at all.
    fn is_unconditional(&self) -> bool {
        self.modulus == Modulus::last_place(self.most_fraction) && self.banned.is_empty()
    }

    /// The numerals without an exponent from `lower`, which is not negative, to `upper`.
    fn between(&self, lower: &Bound, upper: Option<&Bound>) -> Regex {
        if upper.is_some_and(|upper| {
            (&lower.value, lower.exclusive || upper.exclusive) > (&upper.value, false)
        }) {
            return Regex::nothing();
        }
        let shortest = lower.value.whole_digits();
        let longest = upper.map(|upper| upper.value.whole_digits());
        if longest == Some(shortest) {
            return self.of_width(shortest, Some(lower), upper, 0);
        }
        let widest_free = longest.map_or(self.most_whole, |longest| longest - 1);
        let middle = (widest_free > shortest).then(|| {
            let whole = Count::new((shortest + 1).into(), Some(widest_free.into()));
            self.free_after(&self.start(whole), 1, 9)
        });
        let last = longest.map(|width| self.of_width(width, None, upper, 1));
        Regex::union(
            [Some(self.of_width(shortest, Some(lower), None, 0)), middle, last]
                .into_iter()
                .flatten(),
        )
    }

    /// The bound that keeps the numerals from `lower` on finite as floats, if they have the digits to
    /// overflow, and `lower` does not force them to.
    fn float_ceiling(&self, lower: &Bound) -> Option<Bound> {
        let largest = (self.most_whole > LARGEST_EXPONENT).then(|| float_bound(LARGEST_FLOAT))?;
        ((&lower.value, lower.exclusive) <= (&largest.value, false)).then_some(largest)
    }

    /// `plain`, which is every numeral without an exponent, and those with one that are surely finite.
    ///
    /// One digit before the point may have every exponent that fits. Wider numerals all share one
    /// limit, since a limit for each width would multiply the lexer's states.
    fn with_any_exponent(&self, plain: Regex) -> Regex {
        let fraction = Regex::bytes(b".").then(digits(1, self.most_fraction)).optional();
        let ending = |width: u32| {
            let exponent = exponents(LEAST_EXPONENT, (LARGEST_EXPONENT - width) as i32);
            fraction.clone().then(exponent_mark().then(exponent).optional())
        };
        let narrow = digit(0, 9).then(ending(1));
        let more_digits = digits(1, self.most_whole.min(WIDEST_MANTISSA) - 1);
        let wide = Regex::sequence([digit(1, 9), more_digits, ending(WIDEST_MANTISSA)]);
        let largest = self.scientific(&float_bound(&format!("1e{LARGEST_EXPONENT}")), None);
        let wider = if self.most_whole > WIDEST_MANTISSA { plain } else { Regex::nothing() };
        Regex::union([narrow, wide, largest, wider])
    }

    /// One digit, an optional fraction and an exponent, from `lower` to `upper`.
    fn scientific(&self, lower: &Bound, upper: Option<&Bound>) -> Regex {
        if upper.is_some_and(|upper| upper.value <= Decimal::default()) {
            return Regex::nothing();
        }
        let split = |bound: &Bound| {
            let (value, exponent) = bound.value.scientific();
            (exponent, Bound { value, ..*bound })
        };
        let (one, ten) = (Bound::inclusive(1.into()), Bound { value: 10.into(), exclusive: true });
        let [tiny, huge] = [LEAST_FLOAT, LARGEST_FLOAT].map(float_bound);
        let (least, low) = split(if lower.value < tiny.value { &tiny } else { lower });
        let (most, high) = split(upper.filter(|it| it.value <= huge.value).unwrap_or(&huge));
        let part = |low, high, first, last| {
            Regex::sequence([
                self.between(low, Some(high)),
                exponent_mark(),
                exponents(first, last),
            ])
        };
        match least.cmp(&most) {
            std::cmp::Ordering::Greater => Regex::nothing(),
            std::cmp::Ordering::Equal => part(&low, &high, least, most),
            std::cmp::Ordering::Less => Regex::union([
                part(&low, &ten, least, least),
                part(&one, &ten, least + 1, most - 1),
                part(&one, &high, most, most),
            ]),
        }
    }

    fn start(&self, whole: Count) -> Multiples {
        let divisor = |&Modulus { units, scale }| Divisor { modulus: units, remainder: 0, scale };
        Multiples {
            wanted: divisor(&self.modulus),
            banned: self.banned.iter().map(divisor).collect(),
            whole: Some(whole),
            fraction: Count::new(1, Some(self.most_fraction.into())),
        }
    }

    /// The numerals with `width` digits before the point, the first at least `least`, within bounds
    /// that have no more digits there.
    fn of_width(
        &self,
        width: u32,
        lower: Option<&Bound>,
        upper: Option<&Bound>,
        least: u8,
    ) -> Regex {
        let start = self.start(Count::new(width.into(), Some(width.into())));
        self.tight(start, width as i32 - 1, lower, upper, least)
    }

    /// The rest of a numeral that has so far had the digits of both bounds, from `10^place` down.
    /// `at` counts its digits and keeps their remainder.
    fn tight(
        &self,
        mut at: Multiples,
        mut place: i32,
        lower: Option<&Bound>,
        upper: Option<&Bound>,
        mut least: u8,
    ) -> Regex {
        // Each place on the way: what may stand there instead, and the digit that stays tight.
        let mut chain = Vec::new();
        let rest = loop {
            let lower = lower.filter(|it| it.exclusive || it.value.has_digits_from(place));
            let (may_end, past_lower) = (place < 0 && at.is_nullable(), lower.is_none());
            let ends = may_end
                && past_lower
                && upper.is_none_or(|it| !it.exclusive || it.value.has_digits_from(place));
            let end = if ends { Regex::empty() } else { Regex::nothing() };
            if least == 0
                && lower.into_iter().chain(upper).all(|it| !it.value.has_digits_from(place))
            {
                break self.beyond_bounds(at, lower, upper);
            }
            let point = if place == -1 { Regex::bytes(b".") } else { Regex::empty() };
            let Some(here) = (if place == -1 { at.after_point() } else { Some(at.clone()) }) else {
                break end;
            };
            let (low, high) =
                (lower.map(|it| it.value.digit(place)), upper.map(|it| it.value.digit(place)));
            let free = match high {
                Some(0) => Regex::nothing(),
                _ => self.free_after(
                    &here,
                    low.map_or(least, |low| low + 1),
                    high.map_or(9, |high| high - 1),
                ),
            };
            let follow = |value: u8, lower, upper| match here.after_digit(value) {
                Some(next) => {
                    digit(value, value).then(self.tight(next, place - 1, lower, upper, 0))
                }
                None => Regex::nothing(),
            };
            let value = match (low, high) {
                (Some(low), Some(high)) if low != high => {
                    break end.or(point.then(Regex::union([
                        follow(low, lower, None),
                        free,
                        follow(high, None, upper),
                    ])));
                }
                (Some(value), _) | (_, Some(value)) => value,
                (None, None) => break end.or(point.then(free)),
            };
            let Some(next) = here.after_digit(value) else { break end.or(point.then(free)) };
            chain.push((end, point, free, digit(value, value)));
            (at, place, least) = (next, place - 1, 0);
        };
        chain.into_iter().rfold(rest, |rest, (end, point, free, digit)| {
            end.or(point.then(free.or(digit.then(rest))))
        })
    }

    /// The rest of a tight numeral where its bounds have only zeros left.
    fn beyond_bounds(&self, at: Multiples, lower: Option<&Bound>, upper: Option<&Bound>) -> Regex {
        let zeros = |at: &Multiples| match at.zeros_complete_it() {
            true => runs(at, digit(0, 0)),
            false => Regex::nothing(),
        };
        match (lower, upper) {
            (None, None) => self.free(at),
            (Some(_), None) => self.free(at.clone()).minus(zeros(&at)),
            (None, Some(Bound { exclusive: false, .. })) => zeros(&at),
            _ => Regex::nothing(),
        }
    }

    /// A digit from `first` to `last`, and then any rest.
    fn free_after(&self, at: &Multiples, first: u8, last: u8) -> Regex {
        let rest =
            |value| at.after_digit(value).map_or_else(Regex::nothing, |next| self.free(next));
        match self.is_unconditional() {
            _ if first > last => Regex::nothing(),
            true => digit(first, last).then(rest(first)),
            false => {
                Regex::union((first..=last).map(|value| digit(value, value).then(rest(value))))
            }
        }
    }

    fn free(&self, at: Multiples) -> Regex {
        if self.is_unconditional() { runs(&at, digit(0, 9)) } else { Regex::multiples(Some(at)) }
    }
}

/// The rest of a numeral that is all made of `digit`.
fn runs(at: &Multiples, digit: Regex) -> Regex {
    let fraction = digit.clone().repeated(at.fraction);
    match at.whole {
        Some(whole) => digit.repeated(whole).then(Regex::bytes(b".").then(fraction).optional()),
        None => fraction,
    }
}

/// The exponents from `first` to `last`, with up to three digits.
fn exponents(first: i32, last: i32) -> Regex {
    let style = Style { most_whole: 3, most_fraction: 0, modulus: Modulus::ONE, banned: &[] };
    let unsigned = |first: i32, last: i32| {
        Regex::union((1..=3).filter_map(|width| {
            let last = last.min(10i32.pow(width) - 1);
            let [lower, upper] = [first, last].map(|it| Bound::inclusive(i128::from(it).into()));
            (first <= last).then(|| style.of_width(width, Some(&lower), Some(&upper), 0))
        }))
    };
    let positive = Regex::bytes(b"+").optional().then(unsigned(first.max(0), last));
    positive.or(Regex::bytes(b"-").then(unsigned((-last).max(0), -first)))
}
