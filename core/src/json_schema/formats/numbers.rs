//! OpenAPI's formats of numbers.

use crate::json_schema::decimal::Decimal;
use crate::json_schema::normal::{Bound, NumberRange};

/// The shortest numeral that reads as the largest 32-bit float.
const LARGEST_FLOAT: &str = "3.4028235e38";

/// The numbers of a format, or `None` if it says nothing about numbers. That holds for `double`
/// too, since numbers are kept within its range anyway.
pub(in crate::json_schema) fn range(name: &str) -> Option<NumberRange> {
    let parse = |numeral: &str| Decimal::parse(numeral).expect("these have at most 39 digits");
    let between = |least: Decimal, most: Decimal, kind: NumberRange| NumberRange {
        lower: Some(Bound::inclusive(least)),
        upper: Some(Bound::inclusive(most)),
        ..kind
    };
    if name == "float" {
        let most = parse(LARGEST_FLOAT);
        return Some(between(most.negated(), most, NumberRange::default()));
    }
    let (sign, width) = name.split_once("int")?;
    let unused_bits = match width {
        "8" | "16" | "32" | "64" | "128" => u128::BITS - width.parse::<u32>().ok()?,
        _ => return None,
    };
    let (least, most) = match sign {
        "" => ((i128::MIN >> unused_bits).into(), (i128::MAX >> unused_bits).into()),
        "u" => (Decimal::default(), parse(&(u128::MAX >> unused_bits).to_string())),
        _ => return None,
    };
    Some(between(least, most, NumberRange::integers()))
}
