//! Says why a schema's grammar refuses a text, in the schema's own terms.
//!
//! The normal form no longer knows which keyword said what, so [`judge`] applies the keywords to the
//! text one at a time, as a validator does. If none fails, [`spelling`] finds what the grammar asks
//! beyond them. Only what is certain is said, and only the grammar decides whether a text is refused.

mod applicators;
mod arrays;
mod branches;
mod judge;
mod objects;
mod scalars;
mod spelling;
mod text;
mod verdict;
mod wording;

use std::fmt;

use judge::Judge;
use spelling::Speller;
use text::{JsonText, ValueId};

use super::{Documents, JsonSchemaOptions, guidance};
use crate::error::{Location, Result};
use crate::limits::Limits;

/// Enough to mend a text by. One mistake in a long list is often made in every item.
const MOST_MISMATCHES: usize = 20;

/// One reason why the grammar of a schema refuses a text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The JSON pointer to the value in the text. The root is the empty string.
    pub pointer: String,
    /// What is wrong with it, such as `41 is over maximum 30`.
    pub message: String,
    /// The JSON pointer to the keyword that it fails. There is none if the text is not JSON, repeats
    /// a key, or is only spelled in a way that the options do not allow.
    pub schema_pointer: Option<String>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.pointer {
            "" => f.write_str(&self.message),
            pointer => write!(f, "{pointer}: {}", self.message),
        }
    }
}

/// The schema's grammar, which the layers above compile and run.
pub(crate) trait SchemaRecognizer {
    /// Where the grammar that `options` give refuses `text`, if it does: at a byte, or at the end.
    fn stop(&mut self, options: &JsonSchemaOptions, text: &str) -> Result<Option<usize>>;
}

/// A mismatch that no keyword is to blame for.
struct Flaw {
    value: ValueId,
    message: String,
}

/// Empty if and only if the grammar accepts `text`.
pub(crate) fn explain(
    schema: &str,
    options: &JsonSchemaOptions,
    text: &str,
    recognizer: &mut dyn SchemaRecognizer,
    limits: &Limits,
) -> Result<Vec<Mismatch>> {
    limits.admit_source(text)?;
    let Some(stop) = recognizer.stop(options, text)? else { return Ok(Vec::new()) };
    let schema = Documents::parse(schema, "the schema", limits)?;
    let options = &*guidance::applied(&schema, options)?;
    let schema = schema.with_resources(&options.resources, limits)?;
    let text = JsonText::read(text, limits)?;

    let mismatch = |value, message: &str, schema_pointer| Mismatch {
        pointer: text.pointer(value),
        message: message.to_owned(),
        schema_pointer,
    };
    let of_flaw = |flaw: &Flaw| mismatch(flaw.value, &flaw.message, None);
    let faults = Judge::new(&schema, options, &text, limits).faults()?;
    let of_faults = faults.iter().map(|fault| {
        let keyword = match schema.location(fault.keyword) {
            Location::Pointer(pointer) => Some(pointer),
            Location::Text { .. } => None,
        };
        mismatch(fault.value, &fault.message, keyword)
    });
    let all = text.repeated_keys.iter().map(of_flaw).chain(of_faults);
    let mut found: Vec<_> = all.take(MOST_MISMATCHES).collect();
    if found.is_empty() {
        let mut speller = Speller { text: &text, stop, options, recognizer };
        found.extend(speller.flaw()?.as_ref().map(of_flaw));
    }
    found.truncate(MOST_MISMATCHES - usize::from(text.breakage.is_some()));
    found.extend(text.breakage.as_ref().map(of_flaw));
    Ok(found)
}
