//! Lowers the schemas of many tools into one builder, where they share their terminals and most of their
//! rules. That takes half the time of making a grammar for each and copying it.

use super::format::TagFormat;
use super::lower::lower_with;
use super::reader::TagReader;
use crate::error::{ErrorKind, Result, Warning};
use crate::grammar::{Cfg, CfgBuilder, Rule};
use crate::json_schema::{self, Documents, JsonSchemaOptions, Lexicon, Setting, SharedLowering};
use crate::limits::Limits;

/// The schemas that have been lowered so far.
pub(super) struct Sharing {
    stage: SharingStage,
    rules: Vec<Rule>,
}

#[derive(Default)]
enum SharingStage {
    #[default]
    Empty,
    /// With the terminals that were made under this [`Setting::most_in_gap`] and the reader's lexicon.
    Open(Box<SharedLowering>, Option<u64>),
    /// The lexicon has changed since.
    Stale(Box<CfgBuilder>),
}

impl TagReader<'_> {
    /// The grammar of the format that `read` makes.
    pub fn lowered(
        &mut self,
        allow_special_tokens: bool,
        read: impl Fn(&mut Self) -> Result<TagFormat>,
    ) -> Result<Cfg> {
        self.sharing = Some(Sharing { stage: SharingStage::Empty, rules: Vec::new() });
        let format = read(self)?;
        let Sharing { stage, rules } = self.sharing.take().expect("it was set above");
        let builder = stage.into_builder(self.limits);
        let cfg = lower_with(builder, &format, self.tokens, allow_special_tokens);

        // Only now does it show that a schema matches nothing. Read by itself, it says why.
        let may_match_nothing = |rule: &Rule| match &cfg {
            Ok(cfg) => cfg.edges(rule.start).is_empty(),
            Err(error) => error.kind() == ErrorKind::Unsatisfiable,
        };
        if rules.iter().any(may_match_nothing) {
            self.warnings.clear();
            read(self)?;
        }
        cfg
    }
}

impl Sharing {
    /// Adds a schema for which [`json_schema::can_share`] holds.
    pub fn add(
        &mut self,
        schema: Documents,
        options: &JsonSchemaOptions,
        setting: Setting,
        lexicon: &Lexicon,
        limits: &Limits,
    ) -> Result<(TagFormat, Vec<Warning>)> {
        let common = match std::mem::take(&mut self.stage) {
            SharingStage::Open(common, most_in_gap) if most_in_gap == setting.most_in_gap => {
                *common
            }
            other => {
                let builder = other.into_builder(limits);
                let budget = builder.solver.budget.clone();
                SharedLowering::new(builder, options, setting, lexicon, &budget)?
            }
        };
        let ((common, rule), warnings) =
            json_schema::read_among(common, schema, options, setting, lexicon, limits)?;
        self.stage = SharingStage::Open(Box::new(common), setting.most_in_gap);
        self.rules.push(rule);
        Ok((TagFormat::Rule(rule), warnings))
    }

    /// Later schemas have another lexicon, and so need terminals of their own.
    pub fn forget_terminals(&mut self) {
        self.stage = match std::mem::take(&mut self.stage) {
            SharingStage::Open(common, _) => SharingStage::Stale(Box::new(common.builder)),
            other => other,
        };
    }
}

impl SharingStage {
    fn into_builder(self, limits: &Limits) -> CfgBuilder {
        match self {
            Self::Empty => CfgBuilder::new(limits),
            Self::Open(common, _) => common.builder,
            Self::Stale(builder) => *builder,
        }
    }
}
