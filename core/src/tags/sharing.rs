//! Lowers the schemas of many tools into one builder, where they share their terminals and most of their
//! rules. That takes half the time of making a grammar for each and copying it.

use super::format::Format;
use super::lower::lower_with;
use super::reader::Reader;
use crate::error::{ErrorKind, Result, Warning};
use crate::grammar::{Cfg, CfgBuilder, Rule};
use crate::json_schema::{self, Common, Documents, JsonSchemaOptions, Lexicon, Setting};
use crate::limits::Limits;

/// The schemas that have been lowered so far.
pub(super) struct Sharing {
    stage: Stage,
    rules: Vec<Rule>,
}

#[derive(Default)]
enum Stage {
    #[default]
    Empty,
    /// With the terminals that were made under this [`Setting::most_in_gap`] and the reader's lexicon.
    Open(Box<Common>, Option<u64>),
    /// The lexicon has changed since.
    Stale(Box<CfgBuilder>),
}

impl Reader<'_> {
    /// The grammar of the format that `read` makes.
    pub fn lowered(
        &mut self,
        allow_special_tokens: bool,
        read: impl Fn(&mut Self) -> Result<Format>,
    ) -> Result<Cfg> {
        self.sharing = Some(Sharing { stage: Stage::Empty, rules: Vec::new() });
        let format = read(self)?;
        let Sharing { stage, rules } = self.sharing.take().expect("it was set above");
        let builder = stage.into_builder(self.limits);
        let cfg = lower_with(builder, &format, self.tokens, allow_special_tokens);

        // Only now does it show that a schema matches nothing. Read by itself, it says why.
        let is_in_doubt = |rule: &Rule| match &cfg {
            Ok(cfg) => cfg.edges(rule.start).is_empty(),
            Err(error) => error.kind() == ErrorKind::Unsatisfiable,
        };
        if rules.iter().any(is_in_doubt) {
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
    ) -> Result<(Format, Vec<Warning>)> {
        let common = match std::mem::take(&mut self.stage) {
            Stage::Open(common, most_in_gap) if most_in_gap == setting.most_in_gap => *common,
            other => {
                let builder = other.into_builder(limits);
                let budget = builder.solver.budget.clone();
                Common::new(builder, options, setting, lexicon, &budget)?
            }
        };
        let ((common, rule), warnings) =
            json_schema::read_among(common, schema, options, setting, lexicon, limits)?;
        self.stage = Stage::Open(Box::new(common), setting.most_in_gap);
        self.rules.push(rule);
        Ok((Format::Rule(rule), warnings))
    }

    /// Later schemas have another lexicon, and so need terminals of their own.
    pub fn forget_terminals(&mut self) {
        self.stage = match std::mem::take(&mut self.stage) {
            Stage::Open(common, _) => Stage::Stale(Box::new(common.builder)),
            other => other,
        };
    }
}

impl Stage {
    fn into_builder(self, limits: &Limits) -> CfgBuilder {
        match self {
            Self::Empty => CfgBuilder::new(limits),
            Self::Open(common, _) => common.builder,
            Self::Stale(builder) => *builder,
        }
    }
}
