//! What the schemas in one grammar have in common.
//!
//! The hundred tools of a request are mostly made of the same few strings, numbers and signs. Lowered
//! into one builder, they make each of those once, and no grammar has to be trimmed and copied for each.

use std::rc::Rc;

use foldhash::HashMap;

use super::punctuation::Punctuation;
use super::tagged::Tagged;
use super::{Lowering, Notation};
use crate::error::Result;
use crate::grammar::{Atom, CfgBuilder, Lexing, Rule};
use crate::json_schema::normal::NumberRange;
use crate::json_schema::read::Schemas;
use crate::json_schema::{JsonSchemaOptions, Lexicon, Setting};
use crate::limits::Budget;

/// The fields of a [`Lowering`] that refer to no one schema.
pub(crate) struct SharedLowering {
    pub builder: CfgBuilder,
    punctuation: Punctuation,
    tagged: Option<Tagged>,
    numbers: HashMap<(NumberRange, Lexing), Atom>,
    after_key: HashMap<(Atom, Rc<[Atom]>), Rule>,
    quoted: HashMap<Vec<Atom>, Rule>,
}

impl SharedLowering {
    pub fn new(
        mut builder: CfgBuilder,
        options: &JsonSchemaOptions,
        setting: Setting,
        lexicon: &Lexicon,
        budget: &Budget,
    ) -> Result<Self> {
        builder.solver = lexicon.findings.solver(budget.clone());
        Ok(Self {
            punctuation: Punctuation::new(options.whitespace, setting.most_in_gap, &mut builder)?,
            builder,
            tagged: None,
            numbers: HashMap::default(),
            after_key: HashMap::default(),
            quoted: HashMap::default(),
        })
    }

    /// Adds the rule of one more schema. The other arguments must be those that this was made with.
    pub(in crate::json_schema) fn with(
        self,
        schemas: &mut Schemas,
        options: &JsonSchemaOptions,
        setting: Setting,
        lexicon: &Lexicon,
    ) -> Result<(Self, Rule)> {
        let mut lowering = Lowering::new(schemas, options, lexicon, self);
        let root = lowering.whole_schema(setting.under(lexicon))?;
        let Lowering { builder, punctuation, tagged, numbers, after_key, quoted, .. } = lowering;
        Ok((Self { builder, punctuation, tagged, numbers, after_key, quoted }, root))
    }
}

impl<'s, 'a> Lowering<'s, 'a> {
    pub(super) fn new(
        schemas: &'s mut Schemas<'a>,
        options: &'s JsonSchemaOptions,
        lexicon: &'s Lexicon,
        SharedLowering { builder, punctuation, tagged, numbers, after_key, quoted }: SharedLowering,
    ) -> Self {
        Self {
            schemas,
            options,
            lexicon,
            builder,
            punctuation,
            tagged,
            numbers,
            after_key,
            quoted,
            notation: Notation::Brackets,
            types_by_key: HashMap::default(),
            values: HashMap::default(),
            containers: HashMap::default(),
            pending: Vec::new(),
            unwritable: Vec::new(),
            spelling: Vec::new(),
        }
    }
}

impl Setting<'_> {
    /// Members in tags are always those of an object.
    pub(super) fn under(self, lexicon: &Lexicon) -> Self {
        Self { objects_only: self.objects_only || lexicon.row().tags().is_some(), ..self }
    }
}
