//! Exact decimal numbers, as a schema writes them.

use std::cmp::Ordering;
use std::fmt;

use num_integer::Integer;
use smallvec::SmallVec;

/// The furthest that a digit of a schema's number may lie from the point, and the most digits it
/// may have. Every 64-bit float fits.
pub(super) const MOST_PLACES: i32 = 400;

/// `0.d1d2d3... * 10^exponent`. Each value has one form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Decimal {
    negative: bool,
    /// Values from 0 to 9, with no zero first or last. Zero has none, and the exponent 0.
    digits: SmallVec<[u8; 16]>,
    exponent: i32,
}

impl Decimal {
    /// Reads a JSON number. Returns `None` if it passes [`MOST_PLACES`].
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = whole.bytes().chain(fraction.bytes()).map(|digit| digit - b'0');
        let leading_zeros = all.clone().take_while(|&digit| digit == 0).count();
        let mut digits: SmallVec<_> = all.skip(leading_zeros).collect();
        digits.truncate(digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1));
        if digits.is_empty() {
            return Some(Self::default());
        }
        let shift = i32::try_from(whole.len() as i64 - leading_zeros as i64).ok()?;
        let exponent = exponent.parse::<i32>().ok()?.checked_add(shift)?;
        let last_place = i64::from(exponent) - digits.len() as i64;
        let fits = exponent <= MOST_PLACES
            && last_place >= (-MOST_PLACES).into()
            && digits.len() <= MOST_PLACES as usize;
        fits.then(|| Self { negative: unsigned.len() < mantissa.len(), digits, exponent })
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub fn is_negative(&self) -> bool {
        self.negative
    }

    pub fn negated(&self) -> Self {
        Self { negative: !self.negative && !self.is_zero(), ..self.clone() }
    }

    /// The number of digits before the point, where a number below one has a single zero.
    pub fn whole_digits(&self) -> u32 {
        self.exponent.max(1) as u32
    }

    pub fn fraction_digits(&self) -> u32 {
        (self.digits.len() as i32 - self.exponent).max(0) as u32
    }

    /// The digit that stands for `10^place`.
    pub fn digit(&self, place: i32) -> u8 {
        let index = usize::try_from(self.exponent - 1 - place);
        index.ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(0)
    }

    /// Whether any digit from `10^place` downwards is not zero.
    pub fn has_digits_from(&self, place: i32) -> bool {
        !self.is_zero() && self.exponent - self.digits.len() as i32 <= place
    }

    /// The mantissa, from 1 to under 10, and the exponent of a number that is not zero.
    pub fn scientific(&self) -> (Self, i32) {
        (Self { exponent: 1, ..self.clone() }, self.exponent - 1)
    }

    /// The integer part, if it fits.
    pub fn truncated(&self) -> Option<i128> {
        let append =
            |value: i128, place| value.checked_mul(10)?.checked_add(self.digit(place).into());
        let magnitude = (0..self.exponent).rev().try_fold(0, append)?;
        Some(if self.negative { -magnitude } else { magnitude })
    }

    pub fn is_multiple_of(&self, modulus: Modulus) -> bool {
        let append = |remainder: u128, place| {
            (remainder * 10 + u128::from(self.digit(place))) % u128::from(modulus.units)
        };
        self.fraction_digits() <= modulus.scale
            && (-(modulus.scale as i32)..self.exponent).rev().fold(0, append) == 0
    }
}

impl From<i128> for Decimal {
    fn from(integer: i128) -> Self {
        Self::parse(&integer.to_string()).expect("39 digits are within the limit")
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let magnitude = |it: &Self| (!it.is_zero(), it.exponent);
        let by_magnitude =
            magnitude(self).cmp(&magnitude(other)).then_with(|| self.digits.cmp(&other.digits));
        other.negative.cmp(&self.negative).then(if self.negative {
            by_magnitude.reverse()
        } else {
            by_magnitude
        })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The shortest form without an exponent.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.negative { "-" } else { "" })?;
        for place in (-(self.fraction_digits() as i32)..self.whole_digits() as i32).rev() {
            write!(f, "{}{}", if place == -1 { "." } else { "" }, self.digit(place))?;
        }
        Ok(())
    }
}

/// The operand of `multipleOf`: `units / 10^scale`, where `units` is not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Modulus {
    pub units: u64,
    pub scale: u32,
}

impl Modulus {
    pub const ONE: Self = Self { units: 1, scale: 0 };

    /// One in the last of `scale` places after the point.
    pub fn last_place(scale: u32) -> Self {
        Self { units: 1, scale }
    }

    /// The modulus of a positive number. Returns `None` if its units pass 64 bits.
    pub fn new(number: &Decimal) -> Option<Self> {
        let scale = number.fraction_digits();
        let units =
            Decimal { exponent: number.exponent + scale as i32, ..number.clone() }.truncated()?;
        Some(Self { units: units.try_into().ok()?, scale })
    }

    /// The modulus whose multiples are those of both. Returns `None` if its units pass 64 bits.
    pub fn lcm(self, other: Self) -> Option<Self> {
        let scale = self.scale.min(other.scale);
        let (ours, theirs) = (self.coarsened(scale).units, other.coarsened(scale).units);
        let mut both = Self { units: (ours / ours.gcd(&theirs)).checked_mul(theirs)?, scale };
        // Equal moduli must compare equal: that of 0.5 and 0.2 is 1, not 1.0.
        while both.scale > 0 && both.units.is_multiple_of(10) {
            both = both.coarsened(both.scale - 1);
        }
        Some(both)
    }

    /// The modulus whose multiples are those of this one with at most `scale` digits after the point.
    pub fn coarsened(self, scale: u32) -> Self {
        let units = (scale..self.scale).fold(self.units, |units, _| units / units.gcd(&10));
        Self { units, scale: scale.min(self.scale) }
    }

    /// The number of digits before the point.
    pub fn whole_digits(self) -> u32 {
        (self.units.ilog10() + 1).saturating_sub(self.scale).max(1)
    }

    /// Whether every multiple of this modulus is one of `other`.
    pub fn is_multiple_of(self, other: Self) -> bool {
        self.lcm(other) == Some(self)
    }
}
