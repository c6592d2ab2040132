//! Turns a format into states and edges, all in one rule but for counted items and children.

use std::rc::Rc;

use foldhash::HashMap;

use super::format::TagFormat;
use super::tokens::TokenLookup;
use crate::error::{Error, ErrorKind, Location, Result};
use crate::grammar::{Atom, Cfg, CfgBuilder, StateId};
use crate::limits::Limits;
use crate::regex::Strings;

pub(super) fn lower(
    format: &TagFormat,
    tokens: TokenLookup,
    allow_special_tokens: bool,
    limits: &Limits,
) -> Result<Cfg> {
    lower_with(CfgBuilder::new(limits), format, tokens, allow_special_tokens)
}

/// `builder` has made each [`TagFormat::Rule`] in `format`.
pub(super) fn lower_with(
    mut builder: CfgBuilder,
    format: &TagFormat,
    tokens: TokenLookup,
    allow_special_tokens: bool,
) -> Result<Cfg> {
    let mut specials = Strings::new(tokens.special_names());
    if !allow_special_tokens {
        let mut named = Vec::new();
        for text in format.texts() {
            named.extend(specials.find_in(text, &mut builder.solver.budget)?);
        }
        specials = Strings::new(named.into_iter().map(|(_, name)| name));
    }
    let root = builder.rule();
    let mut lowering = TagLowering {
        builder,
        tokens,
        specials,
        joins_texts: format.has_bounded_text(),
        children: HashMap::default(),
        shared: HashMap::default(),
        are_children_live: true,
    };
    lowering.connect(root.start, format, root.end)?;
    let mut cfg = lowering.builder.finish_at(root);
    cfg.let_named_tokens_finish(format.texts().flat_map(|text| tokens.closing(text)));
    if cfg.is_empty() {
        let error = Error::new(ErrorKind::Unsatisfiable, "no text matches this format");
        return Err(error.at(Location::Pointer(String::new())));
    }
    // Tags let a number end at any match where a digit may follow it.
    Ok(if lowering.are_children_live { cfg.vouched() } else { cfg })
}

pub(super) struct TagLowering<'a> {
    pub builder: CfgBuilder,
    pub tokens: TokenLookup<'a>,
    /// The names of the special tokens that count as their names.
    pub specials: Strings<'a>,
    /// Whether to look for [bounded](super::bounded) texts in a row.
    pub joins_texts: bool,
    children: HashMap<*const Cfg, Atom>,
    shared: HashMap<*const TagFormat, Atom>,
    /// Whether no child so far can have a dead end.
    are_children_live: bool,
}

impl TagLowering<'_> {
    /// Adds no edge into `from` and none out of `to`, so alternatives can share both.
    pub fn connect(&mut self, from: StateId, format: &TagFormat, to: StateId) -> Result<()> {
        self.builder.spend(4)?;
        if matches!(format, TagFormat::List { .. } | TagFormat::Counted(..))
            && let Some(terminal) = self.joined_loop(format)?
        {
            self.builder.edge(from, terminal, to);
            return Ok(());
        }
        let atom = match format {
            TagFormat::Text(text) => return self.text(from, text, to),
            TagFormat::FreeText(free) => return self.free_text(from, free, to),
            TagFormat::Literal(text) => self.builder.literal(text.as_bytes()),
            TagFormat::Tokens(ids) => self.builder.tokens(ids.ranges()),
            TagFormat::Child(cfg) => self.child(cfg)?,
            TagFormat::Rule(rule) => (*rule).into(),
            TagFormat::Shared(inner) => self.shared(inner)?,
            TagFormat::Choice(alternatives) => {
                return alternatives.iter().try_for_each(|it| self.connect(from, it, to));
            }
            TagFormat::Sequence(parts) => {
                let last = self.sequence(from, parts)?;
                self.builder.edge(last, Atom::EMPTY, to);
                return Ok(());
            }
            TagFormat::List { item, separator } => {
                let before = self.builder.step(from, Atom::EMPTY);
                let after = self.step(before, item)?;
                self.builder.edge(after, Atom::EMPTY, to);
                return self.connect(after, separator, before);
            }
            TagFormat::Counted(item, count) => {
                let rule = self.builder.rule();
                self.builder.counted(from, rule.into(), *count, to);
                return self.connect(rule.start, item, rule.end);
            }
        };
        self.builder.edge(from, atom, to);
        Ok(())
    }

    pub fn step(&mut self, from: StateId, format: &TagFormat) -> Result<StateId> {
        let to = self.builder.state();
        self.connect(from, format, to).map(|()| to)
    }

    fn shared(&mut self, format: &Rc<TagFormat>) -> Result<Atom> {
        if let Some(&known) = self.shared.get(&Rc::as_ptr(format)) {
            return Ok(known);
        }
        let rule = self.builder.rule();
        self.connect(rule.start, format, rule.end)?;
        Ok(*self.shared.entry(Rc::as_ptr(format)).or_insert(rule.into()))
    }

    fn child(&mut self, cfg: &Rc<Cfg>) -> Result<Atom> {
        if let Some(&known) = self.children.get(&Rc::as_ptr(cfg)) {
            return Ok(known);
        }
        self.are_children_live &= cfg.is_surely_live();
        let atom = self.builder.embed("", cfg)?;
        Ok(*self.children.entry(Rc::as_ptr(cfg)).or_insert(atom))
    }

    /// Reads `text`, in which the name of a special token may also be that token.
    fn text(&mut self, from: StateId, text: &str, to: StateId) -> Result<()> {
        let mentions =
            self.tokens.mentions(&self.specials, text, &mut self.builder.solver.budget)?;
        self.builder.text_or_tokens(from, text.as_bytes(), &mentions, to);
        Ok(())
    }
}
