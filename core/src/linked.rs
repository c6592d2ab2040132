//! What reading and linking leave, and what an artifact saves.

use std::sync::Arc;

use crate::error::Warning;
use crate::grammar::Cfg;
use crate::tags::{ReplyForm, ReplyGrammar};

/// A grammar with no sources left to read. It may have open slots.
#[derive(Clone, Debug)]
pub(crate) struct Linked {
    pub cfg: Arc<Cfg>,
    pub warnings: Vec<Warning>,
    /// If it is the grammar of a whole reply, how to read one.
    pub reply: Option<Arc<ReplyForm>>,
}

impl From<ReplyGrammar> for Linked {
    fn from(ReplyGrammar { cfg, warnings, form }: ReplyGrammar) -> Self {
        Self { reply: Some(Arc::new(form)), ..Self::of(cfg, warnings) }
    }
}

impl Linked {
    pub fn of(cfg: Cfg, warnings: Vec<Warning>) -> Self {
        Self { cfg: Arc::new(cfg), warnings, reply: None }
    }

    /// What the limit `grammar_bytes` bounds, with the grammar that was `settled` from this one.
    pub fn bytes_with(&self, settled: Option<&Cfg>) -> usize {
        let reply = self.reply.as_ref().map_or(0, |form| form.bytes());
        self.cfg.bytes() + reply + settled.map_or(0, Cfg::bytes)
    }
}
