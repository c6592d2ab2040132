//! Decimal numerals that are multiples of a number, as a term with its own derivative.
//!
//! As a plain automaton this would need a state for each remainder, and a search through them all
//! to tell whether one is live. Arithmetic tells at once, for any 64-bit modulus.

use super::{Count, Symbol};
use crate::util::Fingerprinter;

/// The rest of a numeral whose value, times ten to the `scale`, is a multiple of `modulus`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Multiples {
    pub modulus: u64,
    /// Of the digits so far, read as one integer.
    pub remainder: u64,
    /// The fraction digits that still count towards the integer. Any after them must be zeros.
    pub scale: u32,
    /// How many more digits come before the point. `None` once the point has been read.
    pub whole: Option<Count>,
    /// How many more come after the point, if there is one. `fraction.max` is at least `scale`.
    pub fraction: Count,
}

impl Multiples {
    pub fn is_nullable(&self) -> bool {
        self.whole.unwrap_or(self.fraction).min == 0 && self.zeros_complete_it()
    }

    /// Whether the fewest zeros that can follow make a multiple.
    pub fn zeros_complete_it(&self) -> bool {
        self.shifted(self.whole.map_or(0, |whole| whole.min) + u64::from(self.scale)) == 0
    }

    /// Whether some choice of the free digits makes a multiple.
    pub fn is_inhabited(&self) -> bool {
        let whole = self.whole.unwrap_or(Count { min: 0, max: 0 });
        // Twenty free digits reach every 64-bit remainder.
        (whole.min..=whole.max).take(21).any(|whole| {
            let free = whole.saturating_add(self.scale.into());
            let missing = (self.modulus - self.shifted(free)) % self.modulus;
            free >= 20 || missing < 10u64.pow(free as u32)
        })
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
        allowed.then_some(Self {
            whole: None,
            fraction: Count { min: 1, ..self.fraction },
            ..*self
        })
    }

    pub fn after_digit(&self, digit: u8) -> Option<Self> {
        let appended = u128::from(self.remainder) * 10 + u128::from(digit);
        let remainder = (appended % u128::from(self.modulus)) as u64;
        if self.whole.unwrap_or(self.fraction).max == 0 {
            return None;
        }
        if let Some(whole) = self.whole {
            return Some(Self { remainder, whole: Some(whole.less_one()), ..*self });
        }
        let fraction = self.fraction.less_one();
        match self.scale.checked_sub(1) {
            Some(scale) => Some(Self { remainder, scale, fraction, ..*self }),
            None => (digit == 0).then_some(Self { fraction, ..*self }),
        }
    }

    /// The remainder after appending `zeros`.
    fn shifted(&self, mut zeros: u64) -> u64 {
        let modulus = u128::from(self.modulus);
        let (mut result, mut power) = (u128::from(self.remainder), 10 % modulus);
        while zeros > 0 {
            if zeros % 2 == 1 {
                result = result * power % modulus;
            }
            (power, zeros) = (power * power % modulus, zeros / 2);
        }
        result as u64
    }

    pub(super) fn digest(&self, digest: &mut Fingerprinter) {
        digest.pair(self.scale, self.whole.is_some().into());
        let whole = self.whole.unwrap_or(Count::ANY);
        for number in [
            self.modulus,
            self.remainder,
            whole.min,
            whole.max,
            self.fraction.min,
            self.fraction.max,
        ] {
            digest.number(number);
        }
    }
}
