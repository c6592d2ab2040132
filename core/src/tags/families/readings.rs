//! Gives raw values their types.
//!
//! In `<parameter=zip>007</parameter>` and `<parameter=n>7</parameter>`, only the schema tells the
//! string from the number, and it may take other members to tell which branch of it applies. So each
//! value lists its *readings* as JSON, and a search finds the first that the schema's grammar takes
//! together. That grammar refuses most wrong readings at once, so the search seldom goes back.

use crate::error::Result;
use crate::limits::Budget;

/// The work of offering a reading to the grammar, apart from its length.
const WORK_PER_READING: usize = 8;

/// A place in a text under a grammar, which the layers above compile and run.
pub(crate) trait Recognizer: Clone {
    /// Moves over `text`, if the grammar allows. If not, it is of no more use.
    fn takes(&mut self, text: &str) -> Result<bool>;

    fn is_finished(&self) -> bool;
}

/// The JSON text of a call's arguments, with what the reply leaves open.
#[derive(Default)]
pub(in crate::tags) struct Outline(Vec<OutlinePart>);

enum OutlinePart {
    /// Any one of these, the likeliest first.
    Readings(Vec<String>),
    /// A piece of the container that the part at `opening` opens, with `[` or with `{`.
    Inside { opening: usize, of_array: &'static str, of_object: String },
}

/// A part that the grammar has taken.
struct TakenReading<'a, R> {
    reading: usize,
    text: &'a str,
    after: R,
}

impl Outline {
    pub(super) fn push(&mut self, json: impl Into<String>) {
        self.push_any(vec![json.into()]);
    }

    /// Returns the number of the part.
    pub(super) fn push_any(&mut self, readings: Vec<String>) -> usize {
        self.0.push(OutlinePart::Readings(readings));
        self.0.len() - 1
    }

    pub(super) fn push_inside(
        &mut self,
        opening: usize,
        of_array: &'static str,
        of_object: String,
    ) {
        self.0.push(OutlinePart::Inside { opening, of_array, of_object });
    }

    /// Settles that the container which a part opens is an object.
    pub(super) fn rule_out_array(&mut self, opening: usize) {
        self.0[opening] = OutlinePart::Readings(vec!["{".into()]);
    }

    /// The first reading of the whole that the grammar takes, if there is one. `start` is called only
    /// if something is open.
    pub fn settle<R: Recognizer>(
        &self,
        start: impl FnOnce() -> Result<R>,
        budget: &mut Budget,
    ) -> Result<Option<String>> {
        match self.0.iter().any(|part| matches!(part, OutlinePart::Readings(it) if it.len() > 1)) {
            true => self.search(&start()?, budget),
            false => self.search(&Anything, budget),
        }
    }

    /// The same, but that the grammar is asked even if nothing is open.
    pub fn search<R: Recognizer>(&self, start: &R, budget: &mut Budget) -> Result<Option<String>> {
        let (mut taken, mut reading) = (Vec::<TakenReading<R>>::new(), 0);
        while let Some(part) = self.0.get(taken.len()) {
            let text = match part {
                OutlinePart::Readings(readings) => readings.get(reading).map(String::as_str),
                OutlinePart::Inside { .. } if reading > 0 => None,
                OutlinePart::Inside { opening, of_array, .. } if taken[*opening].text == "[" => {
                    Some(*of_array)
                }
                OutlinePart::Inside { of_object, .. } => Some(of_object.as_str()),
            };
            let Some(text) = text else {
                let Some(undone) = taken.pop() else { return Ok(None) };
                reading = undone.reading + 1;
                continue;
            };
            budget.spend(WORK_PER_READING + text.len() / 16)?;
            let mut after = taken.last().map_or(start, |it| &it.after).clone();
            if after.takes(text)? {
                taken.push(TakenReading { reading, text, after });
                reading = 0;
            } else {
                reading += 1;
            }
        }
        Ok(Some(taken.iter().map(|it| it.text).collect()))
    }
}

#[derive(Clone)]
struct Anything;

impl Recognizer for Anything {
    fn takes(&mut self, _: &str) -> Result<bool> {
        Ok(true)
    }

    fn is_finished(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes any of some texts, of which these are what is left.
    #[derive(Clone)]
    struct OneOf(Vec<&'static str>);

    impl Recognizer for OneOf {
        fn takes(&mut self, text: &str) -> Result<bool> {
            self.0 = self.0.iter().filter_map(|it| it.strip_prefix(text)).collect();
            Ok(!self.0.is_empty())
        }

        fn is_finished(&self) -> bool {
            self.0.contains(&"")
        }
    }

    fn settled(outline: &Outline, valid: &[&'static str]) -> Option<String> {
        outline.settle(|| Ok(OneOf(valid.into())), &mut Budget::unlimited()).unwrap()
    }

    #[test]
    fn a_later_member_can_decide_the_type_of_an_earlier_one() {
        let mut outline = Outline::default();
        outline.push_any(vec!["7".into(), r#""7""#.into()]);
        outline.push(" text");
        assert_eq!(settled(&outline, &["7 count", r#""7" text"#]).unwrap(), r#""7" text"#);
        assert_eq!(settled(&outline, &["7 text", r#""7" text"#]).unwrap(), "7 text");
        assert_eq!(settled(&outline, &["7 count"]), None);
    }

    #[test]
    fn the_parts_of_a_container_follow_its_opening() {
        let mut outline = Outline::default();
        let opening = outline.push_any(vec!["[".into(), "{".into()]);
        outline.push_inside(opening, "", "item:".into());
        outline.push("1");
        outline.push_inside(opening, "]", "}".into());
        for only in ["[1]", "{item:1}"] {
            assert_eq!(settled(&outline, &[only]).unwrap(), only);
        }
    }
}
