//! Turns a grammar and all that is bound into it into one flat [`Cfg`].

use std::sync::Arc;

use foldhash::HashMap;

use super::grammar::{Description, child_named, list_names};
use super::{Binding, Grammar, emptiness};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::grammar::{Atom, Cfg, CfgBuilder, Settled, settle};
use crate::limits::Limits;
use crate::linked::Linked;
use crate::vocab::Vocab;

impl Linked {
    /// Takes it as a part of no other, and removes its dead ends. Returns the grammar that the parser is
    /// to read, if that is not the same. `source` is read again only to say why no text matches.
    pub(super) fn settle(&self, source: &Grammar, limits: &Limits) -> Result<Option<Arc<Cfg>>> {
        self.ensure_closed()?;
        match settle(&self.cfg, limits)? {
            Settled::Live(cfg) if Arc::ptr_eq(&cfg, &self.cfg) => Ok(None),
            Settled::Live(cfg) => {
                limits.admit_grammar(self.bytes_with(Some(&cfg))).map(|()| Some(cfg))
            }
            Settled::Empty(culprit) => Err(emptiness::explain(source, culprit.as_ref(), limits)),
        }
    }

    pub(super) fn ensure_closed(&self) -> Result<()> {
        if self.cfg.requirements().next().is_some() {
            let message =
                format!("these slots are not bound: {}", list_names(self.cfg.requirements()));
            return Err(Error::new(ErrorKind::UnboundSlot, message));
        }
        Ok(())
    }
}

/// Without a vocabulary, token IDs go unchecked and the result is not to be decoded with.
pub(super) fn link(grammar: &Grammar, vocab: Option<&Vocab>, limits: &Limits) -> Result<Linked> {
    let _call = limits.begin_compile();
    let linked = limits.with_stack(grammar.0.depth, || {
        Linker { vocab, limits, done: HashMap::default() }.link(&grammar.0)
    })?;
    limits.admit_grammar(linked.bytes_with(None)).map(|()| linked)
}

struct Linker<'a> {
    vocab: Option<&'a Vocab>,
    limits: &'a Limits,
    /// A child that is bound in many places is read once.
    done: HashMap<*const Description, Linked>,
}

impl Linker<'_> {
    fn link(&mut self, grammar: &Description) -> Result<Linked> {
        grammar.vocab.iter().try_for_each(|required| self.ensure_vocab(required))?;
        let read = grammar.source.read(self.limits, self.vocab)?;
        if grammar.bindings.is_empty() {
            return Ok(read);
        }
        let Linked { cfg, mut warnings, .. } = read;
        let mut builder = CfgBuilder::new(self.limits);
        let root = builder.reopen(&cfg)?;
        let mut closed = HashMap::default();
        for (name, binding) in &grammar.bindings {
            let content = match binding {
                Binding::Grammar(child) => {
                    self.child(name, child, &mut builder, &mut closed, &mut warnings)?
                }
                Binding::Token(token)
                    if self.vocab.is_some_and(|it| !it.known_ids().contains(token.0)) =>
                {
                    let message =
                        format!("token {}, bound to {name}, is not in the vocabulary", token.0);
                    return Err(Error::new(ErrorKind::InvalidArgument, message));
                }
                Binding::Token(token) => builder.tokens([token.0..=token.0]),
                Binding::Tokens(tokens) => {
                    let within =
                        |error: Error| error.within(&format!("the tokens bound to {name}"));
                    self.ensure_vocab(tokens.vocab()).map_err(within)?;
                    builder.tokens(tokens.ranges())
                }
                Binding::Ids(ids) => builder.tokens(ids.iter().map(|&id| id..=id)),
            };
            builder.fill(name, content);
        }
        let cfg = builder.finish(root);
        if cfg.has_broken_promise() {
            let message = "a child in a list of separated items can match the empty text; \
                           make it match some text, and put `?` on the item";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(Linked::of(cfg, warnings))
    }

    fn ensure_vocab(&self, required: &Vocab) -> Result<()> {
        self.vocab.map_or(Ok(()), |vocab| vocab.ensure_same(required))
    }

    /// Embeds a child. One without slots is the same wherever it is bound, so its uses share a copy.
    fn child(
        &mut self,
        name: &str,
        child: &Grammar,
        builder: &mut CfgBuilder,
        closed: &mut HashMap<*const Description, Atom>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Atom> {
        let identity = Arc::as_ptr(&child.0);
        if let Some(&known) = closed.get(&identity) {
            return Ok(known);
        }
        if !self.done.contains_key(&identity) {
            let mut linked =
                self.link(&child.0).map_err(|error| error.within(&child_named(name)))?;
            for warning in linked.warnings.drain(..).map(|it| it.within(&child_named(name))) {
                builder.spend(warning.work())?;
                warnings.push(warning);
            }
            self.done.insert(identity, linked);
        }
        let cfg = &self.done[&identity].cfg;
        let atom = builder.embed(name, cfg)?;
        closed.extend(cfg.requirements().next().is_none().then_some((identity, atom)));
        Ok(atom)
    }
}
