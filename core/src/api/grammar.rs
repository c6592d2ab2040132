//! Grammars as callers describe and compose them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::link::link;
use super::source::Source;
use super::{Constraint, ExactTokens};
use super::{PreparedGrammar, Token};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::grammar::{Requirement, SlotKind};
use crate::limits::Limits;
use crate::linked::Linked;
use crate::options::{BoundaryTrigger, CompileOptions, Optimization, PrepareOptions};
use crate::vocab::{TokenId, Vocab};

/// Dropping a grammar recurses this far, on whatever stack it happens.
const DEEPEST_BINDING: usize = 256;

/// A description of a language, which may have slots for other grammars and for exact tokens.
///
/// The constructors only keep their source. Errors in it appear when it is first needed. Cloning is
/// cheap, and a clone is a snapshot: binding into one never changes another.
#[derive(Clone, Debug)]
pub struct Grammar(pub(super) Arc<Description>);

#[derive(Clone, Debug)]
pub(super) struct Description {
    pub source: Source,
    /// The only vocabulary in which the source's token IDs mean what they should.
    pub vocab: Option<Vocab>,
    /// In the order made, since one may fill a slot that an earlier one brought.
    pub bindings: Vec<(String, Binding)>,
    /// The slots not yet bound. It is set once there are bindings.
    open: OnceLock<BTreeMap<String, Requirement>>,
    /// The longest chain of children.
    pub depth: usize,
}

/// What a slot is filled with. Each `bind` takes anything that converts to it.
#[derive(Clone, Debug)]
pub enum Binding<Child = Grammar> {
    /// A child grammar.
    Grammar(Child),
    /// One token, which must be in the vocabulary.
    Token(Token),
    /// Any one token of a set.
    Tokens(ExactTokens),
    /// Any one of these IDs. They need not be in the vocabulary, and the mask grows to hold them.
    Ids(Vec<TokenId>),
}

impl From<Grammar> for Binding {
    fn from(child: Grammar) -> Self {
        Self::Grammar(child)
    }
}

impl<Child> From<Token> for Binding<Child> {
    fn from(token: Token) -> Self {
        Self::Token(token)
    }
}

impl<Child> From<ExactTokens> for Binding<Child> {
    fn from(tokens: ExactTokens) -> Self {
        Self::Tokens(tokens)
    }
}

impl Grammar {
    pub(super) fn new(source: Source, vocab: Option<Vocab>) -> Self {
        Self(Arc::new(Description {
            source,
            vocab,
            bindings: Vec::new(),
            open: OnceLock::new(),
            depth: 0,
        }))
    }

    /// The slots that are still open, those of children included, sorted by name.
    ///
    /// # Errors
    ///
    /// If the source is malformed, or passes the default limits.
    pub fn requirements(&self) -> Result<Vec<Requirement>> {
        self.read_requirements(&Limits::default()).map_err(|error| match error.kind() {
            ErrorKind::Limit => {
                error.noting("`requirements` has no such option, but `read_requirements` has")
            }
            _ => error,
        })
    }

    /// Like [`requirements`](Self::requirements), with other limits on reading the source. It is read
    /// only once: the grammar and its clones keep what was found.
    ///
    /// # Errors
    ///
    /// If the source is malformed, or passes a limit.
    pub fn read_requirements(&self, limits: &Limits) -> Result<Vec<Requirement>> {
        let _call = limits.begin_compile();
        Ok(self.open_slots(limits)?.values().cloned().collect())
    }

    /// Fills the slot called `name`. A child's own open slots become `name::slot`.
    ///
    /// # Errors
    ///
    /// If either source is malformed or passes the default limits, there is no such open slot, or it
    /// takes only tokens and is given a grammar. The grammar is then unchanged.
    pub fn bind(&mut self, name: &str, value: impl Into<Binding>) -> Result<()> {
        self.bind_within(name, value, &Limits::default())
    }

    /// Like [`bind`](Self::bind), with other limits on reading the sources for their slots.
    ///
    /// # Errors
    ///
    /// Those of [`bind`](Self::bind).
    pub fn bind_within(
        &mut self,
        name: &str,
        value: impl Into<Binding>,
        limits: &Limits,
    ) -> Result<()> {
        let _call = limits.begin_compile();
        let value = value.into();
        self.check_binding(name, &value, limits)?;
        let this = Arc::make_mut(&mut self.0);
        let open = this.open.get_mut().expect("the open slots were just read");
        open.remove(name);
        if let Binding::Grammar(child) = &value {
            let brought = child.open_slots(limits)?.values().map(|slot| slot.within(name));
            open.extend(brought.map(|slot| (slot.name.clone(), slot)));
            this.depth = this.depth.max(child.0.depth + 1);
        }
        this.bindings.push((name.to_owned(), value));
        Ok(())
    }

    /// Fails as [`bind_within`](Self::bind_within) would, and binds nothing. It does all the reading
    /// that binding needs, so a caller that binds under a lock can do this on a clone first.
    ///
    /// # Errors
    ///
    /// Those of [`bind`](Self::bind).
    pub fn check_binding(&self, name: &str, value: &Binding, limits: &Limits) -> Result<()> {
        let _call = limits.begin_compile();
        let slot = self.open_slots(limits)?.get(name).ok_or_else(|| self.no_such_slot(name))?;
        let Binding::Grammar(child) = value else { return Ok(()) };
        if slot.kind == SlotKind::Token {
            let message = format!("the slot {name} takes tokens, not a grammar");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        if child.0.depth >= DEEPEST_BINDING {
            let message = format!(
                "grammars are bound more than {DEEPEST_BINDING} levels deep; \
                 prepare an inner one, which joins its levels into one"
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let slots = child.open_slots(limits).map_err(|error| error.within(&child_named(name)))?;
        limits.admit_grammar(slots.keys().map(|slot| name.len() + slot.len()).sum())
    }

    /// Finds all that would stop the grammar from compiling, short of needing a vocabulary. Returns
    /// its warnings.
    ///
    /// # Errors
    ///
    /// If a source is malformed, cannot be enforced exactly or passes a limit, a slot is open, or no
    /// text matches.
    pub fn check(&self, limits: &Limits) -> Result<Vec<Warning>> {
        let _call = limits.begin_compile();
        let linked = link(self, None, limits)?;
        linked.settle(self, limits).map(|_| linked.warnings)
    }

    /// The constraint that holds a model with this vocabulary to the language.
    ///
    /// # Errors
    ///
    /// If a source is malformed, cannot be enforced exactly or passes a limit, a slot is open, no
    /// text matches, a bound token is not of this vocabulary, or the options contradict each other.
    pub fn compile(&self, vocab: &Vocab, options: &CompileOptions) -> Result<Constraint> {
        if options.optimization == Optimization::FastBuild
            && options.boundary_trigger == Some(BoundaryTrigger::Exact)
        {
            let message = "the fast-build optimization works nothing out ahead, \
                           so it cannot be compiled with the exact boundary trigger";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        let _call = options.limits.begin_compile();
        let linked = match self.tools_under(options)? {
            Some(tools) => link(&tools, Some(vocab), &options.limits)?,
            None => link(self, Some(vocab), &options.limits)?.after_reasoning(vocab, options)?,
        };
        Constraint::new(self, linked, vocab, options)
    }

    /// Reads the sources once, so that the result can be linked many times. Slots may stay open.
    ///
    /// # Errors
    ///
    /// If a source is malformed, cannot be enforced exactly or passes a limit, or a bound token is
    /// not of this vocabulary.
    pub fn prepare(&self, vocab: &Vocab, options: &PrepareOptions) -> Result<PreparedGrammar> {
        Ok(PreparedGrammar::new(link(self, Some(vocab), &options.limits)?, vocab, options.clone()))
    }

    pub(super) fn from_linked(linked: Linked, vocab: &Vocab) -> Self {
        Self::new(Source::Cfg(linked), Some(vocab.clone()))
    }

    fn open_slots(&self, limits: &Limits) -> Result<&BTreeMap<String, Requirement>> {
        if let Some(open) = self.0.open.get() {
            return Ok(open);
        }
        let slots = self.0.source.requirements(limits)?.into_iter();
        Ok(self.0.open.get_or_init(|| slots.map(|slot| (slot.name.clone(), slot)).collect()))
    }

    #[cold]
    fn no_such_slot(&self, name: &str) -> Error {
        let open = list_names(self.0.open.get().into_iter().flat_map(BTreeMap::values));
        let message = match self.0.bindings.iter().any(|(bound, _)| bound == name) {
            true => format!("the slot {name} is already bound"),
            false if open.is_empty() => format!("cannot bind {name}: there are no open slots"),
            false => format!("cannot bind {name}: the open slots are {open}"),
        };
        Error::new(ErrorKind::InvalidArgument, message)
    }
}

pub(super) fn child_named(slot: &str) -> String {
    format!("the grammar bound to {slot}")
}

/// The first few names, for a message.
pub(super) fn list_names<'a>(mut slots: impl Iterator<Item = &'a Requirement>) -> String {
    let mut names: Vec<_> = slots.by_ref().take(10).map(|slot| &*slot.name).collect();
    names.extend(slots.next().map(|_| "..."));
    names.join(", ")
}
