//! The JSON Schema front end.
//!
//! A validator can check keywords one at a time, but a generator must combine them. So [`read`]
//! turns each subschema into a [`normal`] form that is closed under intersection, union and
//! complement, and [`lower`] turns only that form into rules and terminals.

mod decimal;
mod dialect;
mod document;
mod draft;
pub(crate) mod explain;
mod formats;
mod guidance;
mod lexicon;
mod lower;
mod mistakes;
mod normal;
mod pattern;
mod read;
mod resolve;
mod wrapper;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::num::NonZeroU16;

pub(crate) use document::{Documents, JsonId, Value};
pub(crate) use lexicon::Lexicon;
pub(crate) use lower::SharedLowering;
pub(crate) use mistakes::hidden_schema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result, Warning};
use crate::grammar::{Cfg, Rule};
use crate::limits::Limits;
use crate::style::ArgumentStyle;

/// More than any machine integer has, yet a model that repeats a digit stops within a short reply.
const DEFAULT_MAX_DIGITS: NonZeroU16 = NonZeroU16::new(64).unwrap();

/// How a schema is read, and how its values are spelled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct JsonSchemaOptions {
    /// The white space between the parts of a value.
    pub whitespace: Whitespace,
    /// The order of an object's keys.
    pub key_order: KeyOrder,
    /// Whether an object may have keys that its schema does not mention, where the schema has
    /// neither `additionalProperties` nor `unevaluatedProperties` to say so.
    pub additional_properties: bool,
    /// Whether `format` is enforced. If not, it is an annotation.
    pub check_formats: bool,
    /// What to do about an assertion that cannot be enforced.
    pub on_unsupported: OnUnsupported,
    /// The most digits on either side of a number's point, unless its bounds or its `multipleOf`
    /// need more.
    pub max_digits: NonZeroU16,
    /// Other schemas that `$ref` may name, as JSON text by URI. Nothing is ever fetched.
    pub resources: BTreeMap<String, String>,
}

impl Default for JsonSchemaOptions {
    fn default() -> Self {
        Self {
            whitespace: Whitespace::default(),
            key_order: KeyOrder::default(),
            additional_properties: true,
            check_formats: true,
            on_unsupported: OnUnsupported::default(),
            max_digits: DEFAULT_MAX_DIGITS,
            resources: BTreeMap::new(),
        }
    }
}

/// The white space between the parts of a JSON value. There is none before or after the root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Whitespace {
    /// Up to 20 white-space characters in each gap, or a line break and up to 256 of indentation.
    #[default]
    Flexible,
    /// None at all.
    Compact,
    /// One space after each comma and colon, as Python's `json.dumps` writes.
    Spaced,
}

/// The order of an object's keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum KeyOrder {
    /// The required keys in the order of `properties`, and every other key anywhere.
    #[default]
    Required,
    /// The keys of `properties` in the order written, then any others in any order.
    Declared,
    /// Any order. Required keys are still required.
    Any,
}

/// What to do about an assertion that no grammar can enforce.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum OnUnsupported {
    /// Fail with [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported).
    #[default]
    Error,
    /// Compile without that assertion, and list it among the warnings. Every valid value is still
    /// allowed, also where the assertion stands under `not`, `oneOf` or `if`.
    Relax,
}

/// The grammar of the JSON texts that are valid under `schema`, and the assertions it leaves out.
pub(crate) fn read(
    schema: &str,
    options: &JsonSchemaOptions,
    limits: &Limits,
) -> Result<(Cfg, Vec<Warning>)> {
    let schema = Documents::parse(schema, "the schema", limits)?;
    read_parsed(schema, options, Setting::default(), &Lexicon::default(), limits)
}

/// Like [`read`], for a schema that is part of other JSON. `lexicon` is that for `setting`.
pub(crate) fn read_parsed(
    schema: Documents,
    options: &JsonSchemaOptions,
    setting: Setting,
    lexicon: &Lexicon,
    limits: &Limits,
) -> Result<(Cfg, Vec<Warning>)> {
    let options = &*guidance::applied(&schema, options)?;
    let budget = &mut limits.compile_budget();
    budget.spend(options.resources.values().map(|text| text.len() / 16).sum())?;
    let documents = schema.with_resources(&options.resources, limits)?;
    let mut schemas = read::Schemas::new(&documents, options, limits, budget.clone());
    match lower::lower(&mut schemas, options, setting, lexicon, budget) {
        Ok(cfg) => Ok((cfg.vouched(), schemas.into_warnings(budget)?)),
        Err(error)
            if error.kind() == ErrorKind::Unsatisfiable && !options.additional_properties =>
        {
            let open = JsonSchemaOptions { additional_properties: true, ..options.clone() };
            let is_to_blame = lower::lower(&mut schemas, &open, setting, lexicon, budget).is_ok();
            Err(if is_to_blame { blaming_closed_objects(error) } else { error })
        }
        Err(error) if error.kind() == ErrorKind::Unsatisfiable && setting.closes_root => {
            let open = Setting { closes_root: false, ..setting };
            let is_to_blame = lower::lower(&mut schemas, options, open, lexicon, budget).is_ok();
            Err(if is_to_blame { blaming_closed_root(&error) } else { error })
        }
        Err(error) => Err(error),
    }
}

/// Whether [`read_among`] suits `schema`: it is for objects, and brings no options of its own. Any other
/// may be a single terminal, which is of more use as a grammar by itself.
pub(crate) fn can_share(schema: &Documents, options: &JsonSchemaOptions, setting: Setting) -> bool {
    (setting.objects_only || schema.get(Documents::ROOT, "properties").is_some())
        && matches!(guidance::applied(schema, options), Ok(Cow::Borrowed(_)))
}

/// Like [`read_parsed`], into a grammar that has other schemas too. Only once that is finished does it
/// show whether the rule matches anything.
pub(crate) fn read_among(
    common: SharedLowering,
    schema: Documents,
    options: &JsonSchemaOptions,
    setting: Setting,
    lexicon: &Lexicon,
    limits: &Limits,
) -> Result<((SharedLowering, Rule), Vec<Warning>)> {
    let budget = &mut limits.compile_budget();
    budget.spend(options.resources.values().map(|text| text.len() / 16).sum())?;
    let documents = schema.with_resources(&options.resources, limits)?;
    let mut schemas = read::Schemas::new(&documents, options, limits, budget.clone());
    let added = common.with(&mut schemas, options, setting, lexicon)?;
    Ok((added, schemas.into_warnings(budget)?))
}

fn blaming_closed_root(error: &Error) -> Error {
    let message = "the schema is unsatisfiable with only the arguments that it declares; declare \
                   those that are needed, or add \"additionalProperties\": true";
    Error::new(error.kind(), message)
}

fn blaming_closed_objects(error: Error) -> Error {
    let message = format!(
        "{} with additional_properties off; that option takes keys away but never changes what is \
         valid, so it cannot keep the branches of a oneOf apart: give them \"additionalProperties\": \
         false, use anyOf, or declare the keys that are needed",
        error.message()
    );
    error.location().cloned().into_iter().fold(Error::new(error.kind(), message), Error::at)
}

/// What the text around a JSON value asks of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setting<'a> {
    pub style: ArgumentStyle,
    /// What no string or key may hold, as it is written. None is empty.
    pub excludes: &'a [&'a str],
    /// Whether a digit may follow the value, so that a number must be able to end at any match.
    pub is_followed: bool,
    pub objects_only: bool,
    /// Whether a root that has `properties` is closed, as by [`JsonSchemaOptions::additional_properties`].
    pub closes_root: bool,
    /// The most white space in a gap, in place of [`JsonSchemaOptions::whitespace`].
    pub most_in_gap: Option<u64>,
}
