//! Decimal numerals that are multiples of one number and of none of some others, as a term with
//! its own derivative.
//!
//! As a plain automaton this would need a state for each combination of remainders, and a search
//! through them all to tell whether one is live. Arithmetic tells at once, for any 64-bit moduli.

use super::{Count, Node, Regex, Symbol};
use crate::util::Fingerprinter;

/// Twenty free digits reach every 64-bit remainder, so no more lengths than this need be tried.
const MOST_LENGTHS_TRIED: u64 = 21;
/// Of any few multiples in a row, nearly always one escapes the bans.
const MOST_MULTIPLES_TRIED: usize = 64;

/// The rest of a numeral that has the `wanted` divisor and none of the `banned`.
#[derive(Clone, Debug)]
pub(crate) struct Multiples {
    pub wanted: Divisor,
    /// None has a greater scale than `wanted`.
    pub banned: Vec<Divisor>,
    /// How many more digits come before the point. `None` once the point has been read.
    pub whole: Option<Count>,
    /// How many more come after the point, if there is one. `fraction.max` is at least the scale.
    pub fraction: Count,
}

/// It divides a numeral whose value, times ten to the `scale`, is a multiple of `modulus`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Divisor {
    pub modulus: u64,
    /// Of the digits so far, read as one integer.
    pub remainder: u64,
    /// The fraction digits that still count towards the integer. Any after them must be zeros.
    pub scale: u32,
}

impl Multiples {
    pub(super) fn into_term(self) -> Regex {
        match self.is_inhabited() {
            Some(true) => Regex::new(Node::Multiples(Box::new(self))),
            Some(false) => Regex::nothing(),
            // A difference is left to a search, which a budget bounds.
            None => {
                let of =
                    |&wanted: &Divisor| Self { wanted, banned: Vec::new(), ..self }.into_term();
                of(&self.wanted).minus(Regex::union(self.banned.iter().map(of)))
            }
        }
    }

    pub fn is_nullable(&self) -> bool {
        self.whole.unwrap_or(self.fraction).min == 0 && self.zeros_complete_it()
    }

    /// Whether the fewest zeros that can follow make a valid numeral.
    pub fn zeros_complete_it(&self) -> bool {
        let zeros = self.whole_digits().min;
        let divides = |divisor: &Divisor| divisor.after_zeros(zeros) == 0;
        divides(&self.wanted) && !self.banned.iter().any(divides)
    }

    /// Whether some choice of the free digits is valid. `None` if a few tries do not tell, which
    /// takes bans.
    fn is_inhabited(&self) -> Option<bool> {
        let Count { min, max } = self.whole_digits();
        let last = max.min(min.saturating_add(MOST_LENGTHS_TRIED - 1));
        let mut is_sure = last == max;
        for whole in min..=last {
            match self.has_completion(whole) {
                Some(true) => return Some(true),
                Some(false) => {}
                None => is_sure = false,
            }
        }
        is_sure.then_some(false)
    }

    /// The same for the numerals with exactly `whole` more digits before the point.
    fn has_completion(&self, whole: u64) -> Option<bool> {
        let Divisor { modulus, scale, .. } = self.wanted;
        // The free digits are read as one integer, which must be below `end`.
        let end = power_of_ten(whole.saturating_add(scale.into()));
        let first = (modulus - self.wanted.after_zeros(whole)) % modulus;
        let is_banned = |digits: u128| {
            self.banned.iter().any(|banned| {
                // Its scale leaves out the last digits, which must then be zeros.
                let counted = match power_of_ten((scale - banned.scale).into()) {
                    1 => digits,
                    unit if digits.is_multiple_of(unit) => digits / unit,
                    _ => return false,
                };
                banned.reduced(u128::from(banned.after_zeros(whole)) + counted) == 0
            })
        };
        let multiples = std::iter::successors(Some(first.into()), |it| Some(it + modulus as u128));
        multiples.take(MOST_MULTIPLES_TRIED).find_map(|digits: u128| match digits < end {
            true => (!is_banned(digits)).then_some(true),
            false => Some(false),
        })
    }

    /// How many digits may come next, whatever they are, and still leave a valid completion.
    ///
    /// Each ban takes an arithmetic progression out of the multiples. If `k` progressions leave any
    /// integer, they leave one of each `2^k` in a row (Crittenden and Vanden Eynden, 1970). So it is
    /// enough that the last digits can spell that many multiples.
    pub fn arbitrary_digits(&self) -> u64 {
        let (whole, scale) = (self.whole_digits().max, u64::from(self.wanted.scale));
        if self.has_completion(whole) != Some(true) {
            return 0;
        }
        let for_bans = (self.banned.len() as u64).div_ceil(3);
        let reserved = u64::from(self.wanted.modulus.ilog10() + 1) + for_bans;
        let arbitrary = whole.saturating_add(scale).saturating_sub(reserved);
        if self.whole.is_some() { arbitrary.min(whole) } else { arbitrary }
    }

    /// The rest after `symbol`, and the last symbol from there on with the same rest.
    pub fn after(&self, symbol: Symbol) -> (Option<Self>, Symbol) {
        const POINT: Symbol = b'.' as Symbol;
        const ZERO: Symbol = b'0' as Symbol;
        const NINE: Symbol = b'9' as Symbol;
        match symbol {
            ..POINT => (None, POINT - 1),
            POINT => (self.after_point(), symbol),
            ZERO..=NINE => (self.after_digit((symbol - ZERO) as u8), symbol),
            _ => (None, if symbol < ZERO { ZERO - 1 } else { Symbol::MAX }),
        }
    }

    pub fn after_point(&self) -> Option<Self> {
        let allowed = self.whole?.min == 0 && self.fraction.max > 0;
        let fraction = Count { min: 1, ..self.fraction };
        allowed.then(|| Self { whole: None, fraction, ..self.clone() })
    }

    pub fn after_digit(&self, digit: u8) -> Option<Self> {
        if self.whole.unwrap_or(self.fraction).max == 0 {
            return None;
        }
        let after = |divisor: &Divisor| match self.whole {
            Some(_) => Some(divisor.after_whole_digit(digit)),
            None => divisor.after_fraction_digit(digit),
        };
        Some(Self {
            wanted: after(&self.wanted)?,
            banned: self.banned.iter().filter_map(after).collect(),
            whole: self.whole.map(Count::less_one),
            fraction: if self.whole.is_some() { self.fraction } else { self.fraction.less_one() },
        })
    }

    fn whole_digits(&self) -> Count {
        self.whole.unwrap_or(Count { min: 0, max: 0 })
    }

    pub(super) fn digest(&self, digest: &mut Fingerprinter) {
        digest.pair(self.banned.len() as u32, self.whole.is_some().into());
        for Count { min, max } in [self.whole_digits(), self.fraction] {
            digest.number(min);
            digest.number(max);
        }
        for divisor in self.banned.iter().chain([&self.wanted]) {
            digest.number(divisor.modulus);
            digest.number(divisor.remainder);
            digest.number(divisor.scale.into());
        }
    }
}

impl Divisor {
    fn after_whole_digit(self, digit: u8) -> Self {
        Self {
            remainder: self.reduced(u128::from(self.remainder) * 10 + u128::from(digit)),
            ..self
        }
    }

    /// Returns `None` if no numeral that goes on so is a multiple.
    fn after_fraction_digit(self, digit: u8) -> Option<Self> {
        match self.scale.checked_sub(1) {
            Some(scale) => Some(Self { scale, ..self.after_whole_digit(digit) }),
            None => (digit == 0).then_some(self),
        }
    }

    /// The remainder of the numeral that ends with `whole` zeros before the point, and zeros after.
    fn after_zeros(&self, whole: u64) -> u64 {
        let (mut remainder, mut zeros) = (self.remainder, whole.saturating_add(self.scale.into()));
        let times = |a: u64, b: u64| self.reduced(u128::from(a) * u128::from(b));
        if let Some(power) = u32::try_from(zeros).ok().and_then(|it| 10u64.checked_pow(it)) {
            return times(remainder, power);
        }
        let mut power = 10;
        while zeros > 0 {
            if zeros % 2 == 1 {
                remainder = times(remainder, power);
            }
            (power, zeros) = (times(power, power), zeros / 2);
        }
        remainder
    }

    /// Most numbers fit 64 bits, which one instruction divides.
    fn reduced(&self, number: u128) -> u64 {
        match u64::try_from(number) {
            Ok(small) => small % self.modulus,
            Err(_) => (number % u128::from(self.modulus)) as u64,
        }
    }
}

/// It saturates far above the multiples that are tried.
fn power_of_ten(exponent: u64) -> u128 {
    10u128.saturating_pow(exponent.min(39) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The integers of exactly `digits` digits, leading zeros included.
    fn integers(digits: u64, wanted: u64, banned: &[u64]) -> Multiples {
        let divisor = |&modulus: &u64| Divisor { modulus, remainder: 0, scale: 0 };
        Multiples {
            wanted: divisor(&wanted),
            banned: banned.iter().map(divisor).collect(),
            whole: Some(Count { min: digits, max: digits }),
            fraction: Count { min: 1, max: 0 },
        }
    }

    fn after(start: &Multiples, digits: &str) -> Multiples {
        digits.bytes().fold(start.clone(), |at, digit| at.after_digit(digit - b'0').unwrap())
    }

    #[test]
    fn a_prefix_is_live_exactly_if_a_valid_number_starts_with_it() {
        for (wanted, banned) in [(7, &[2, 3, 5][..]), (1, &[2, 3, 5, 7, 11]), (45, &[2, 25])] {
            let is_valid = |number: u64| {
                number.is_multiple_of(wanted) && !banned.iter().any(|&it| number.is_multiple_of(it))
            };
            for prefix in 0..1000 {
                let rest = after(&integers(4, wanted, banned), &format!("{prefix:03}"));
                let is_live = (0..10).any(|last| is_valid(prefix * 10 + last));
                assert_eq!(rest.is_inhabited(), Some(is_live), "{prefix} of {wanted}");
            }
        }
    }

    #[test]
    fn arbitrary_digits_leave_a_completion() {
        let start = integers(6, 97, &[2, 3, 5]);
        assert_eq!(start.arbitrary_digits(), 3);
        assert!((0..1000).all(|it| after(&start, &format!("{it:03}")).is_inhabited().unwrap()));
    }

    #[test]
    fn bans_that_take_every_multiple_promise_nothing() {
        let start = integers(30, 6, &[3]);
        assert_eq!((start.is_inhabited(), start.arbitrary_digits()), (None, 0));
        assert!(matches!(start.into_term().node(), Node::Difference(..)));
    }
}
