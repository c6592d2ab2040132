//! Makes a [`Product`], one node at a time from the root.

use super::{Call, CallId, Ending, Lexemes, Link, Node, NodeId, Product, Step, WaiverId, Watch};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::settle::flow::Flow;
use crate::grammar::settle::guards::{GuardId, Guards};
use crate::grammar::settle::outlook::{leads_to_guard, next_bytes, next_looks_back};
use crate::grammar::settle::pasts::{self, PastId, Pasts, Variant};
use crate::grammar::settle::{Draft, Tracked, Use, unroll};
use crate::grammar::{Cfg, Edge, Label, LoopId, PatternId, RuleId, StateId, Symbol};
use crate::util::{ByteSet, Id, Metered};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use std::sync::Arc;

/// The work of a link, with that of emitting it.
const WORK_PER_LINK: usize = 4;

pub(in crate::grammar::settle) fn explore(
    draft: Draft,
    flow: &Flow,
    tracked: Tracked,
    guards: &mut Guards,
) -> Result<Product> {
    let root = draft.cfg.root;
    let pasts = Pasts::of(&draft.cfg, flow, guards)?;
    let looks_back = match pasts {
        Some(_) => next_looks_back(&draft.cfg, flow, guards)?,
        None => vec![false; draft.cfg.states.len()],
    };
    let mut search = Search {
        next_bytes: next_bytes(&draft.cfg, flow, guards)?,
        leads_to_guard: leads_to_guard(&draft.cfg, flow, &tracked, &looks_back, guards.budget())?,
        looks_back,
        pasts,
        product: Product {
            draft,
            calls: Metered::default(),
            nodes: Metered::default(),
            ends: Vec::new(),
            culprit: None,
        },
        tracked,
        guards,
        waivers: IndexSet::default(),
        unrolled: HashMap::default(),
        origins: HashMap::default(),
    };
    let whole = search.call(root, Watch::NONE);
    let mut done = 0;
    while done < search.product.nodes.len() {
        search.expand(NodeId::new(done))?;
        done += 1;
    }
    let ends = search.product.call(whole).1.ends.iter().copied();
    let ends = ends.filter(|&end| search.may_stop(search.product.node(end).watch)).collect();
    Ok(Product { ends, ..search.product })
}

/// A terminal that a node reads.
#[derive(Clone, Copy)]
struct Read {
    id: NodeId,
    from: StateId,
    /// The symbol in the rule.
    written_as: Symbol,
    /// The same, or its [`Variant`].
    symbol: Symbol,
    to: StateId,
    /// The guard is that before the lexeme, and the rest holds after it.
    watch: Watch,
}

struct Search<'a> {
    product: Product,
    tracked: Tracked,
    guards: &'a mut Guards,
    /// For each state, at least the bytes that can be read next.
    next_bytes: Vec<ByteSet>,
    /// For each state, whether a watch can arise before the end of its rule.
    leads_to_guard: Vec<bool>,
    /// For each state, whether the past can matter to what is read next.
    looks_back: Vec<bool>,
    pasts: Option<Pasts>,
    waivers: IndexSet<Vec<Symbol>, RandomState>,
    /// For the states of loops, the rule that reads their rounds.
    unrolled: HashMap<StateId, RuleId>,
    /// A pattern that leaves each guard.
    origins: HashMap<GuardId, PatternId>,
}

impl Search<'_> {
    fn cfg(&self) -> &Cfg {
        &self.product.draft.cfg
    }

    /// Whether the text may end, or an exact token come.
    fn may_stop(&self, watch: Watch) -> bool {
        watch.waiver.is_none() && self.guards.allows_end(watch.guard)
    }

    fn expand(&mut self, id: NodeId) -> Result<()> {
        let Node { call, state, watch } = self.product.node(id);
        if self.cfg().ends(state).is_some() {
            let known = &mut self.product.calls[call.index()];
            known.ends.push(id);
            for (caller, to) in known.callers.clone() {
                self.link(caller, Step::Call(call, id), to, watch)?;
            }
        }
        for Edge { label, target } in self.cfg().edges(state).to_vec() {
            let same = Step::Same { label, is_written: false };
            match label {
                Label::Empty => self.link(id, same, target, watch)?,
                Label::Symbol(symbol) => self.read(id, symbol, target)?,
                Label::Loop(counted) => self.read_loop(id, counted, target)?,
                Label::Shuffle(_) if watch == Watch::NONE && !self.looks_back[target.index()] => {
                    self.link(id, same, target, watch)?
                }
                Label::Shuffle(_) => {
                    let message = "where a terminal ends would depend on the members of a JSON \
                                   value after it; make the terminal unable to match into that value, \
                                   or set lexing to \"any\"";
                    return Err(Error::new(ErrorKind::Unsupported, message));
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, id: NodeId, symbol: Symbol, to: StateId) -> Result<()> {
        let watch = self.product.node(id).watch;
        let same = Step::Same { label: Label::Symbol(symbol), is_written: false };
        match symbol {
            Symbol::Marker(marker) => {
                self.link(id, Step::Marker(marker, to, watch.guard), to, watch)
            }
            Symbol::Tokens(_) if self.may_stop(watch) => self.link(id, same, to, Watch::NONE),
            Symbol::Tokens(_) => Ok(()),
            Symbol::Rule(rule) => self.read_rule(id, rule, to),
            Symbol::Literal(_) | Symbol::Pattern(_) => self.read_terminal(id, symbol, to),
        }
    }

    fn read_rule(&mut self, id: NodeId, rule: RuleId, to: StateId) -> Result<()> {
        let start = self.cfg().start(rule);
        let watch = self.at(start, self.product.node(id).watch);
        if watch == Watch::NONE && !self.leads_to_guard[start.index()] {
            let label = Label::Symbol(Symbol::Rule(rule));
            return self.link(id, Step::Same { label, is_written: false }, to, watch);
        }
        let call = self.call(rule, watch);
        let known = &mut self.product.calls[call.index()];
        known.callers.push((id, to));
        for end in known.ends.clone() {
            self.link(id, Step::Call(call, end), to, self.product.node(end).watch)?;
        }
        Ok(())
    }

    fn read_loop(&mut self, id: NodeId, counted: LoopId, to: StateId) -> Result<()> {
        let Node { state, watch, .. } = self.product.node(id);
        let item = self.cfg().counted(counted).item;
        let has_guard = match item {
            _ if self.looks_back[state.index()] => true,
            Symbol::Rule(rule) => self.leads_to_guard[self.cfg().start(rule).index()],
            Symbol::Pattern(pattern) => {
                self.tracked.contains_key(&Use { from: state, pattern, to: state })
            }
            _ => false,
        };
        if watch == Watch::NONE && !has_guard {
            let is_written = self.is_written(state, item, state);
            return self.link(
                id,
                Step::Same { label: Label::Loop(counted), is_written },
                to,
                watch,
            );
        }
        let rule = match self.unrolled.get(&state) {
            Some(&rule) => rule,
            None => self.unroll(state, counted, has_guard)?,
        };
        self.read_rule(id, rule, to)
    }

    /// The parser's count cannot be told to the guards, so the loop at `state` becomes rules.
    fn unroll(&mut self, state: StateId, counted: LoopId, has_guard: bool) -> Result<RuleId> {
        let draft = &mut self.product.draft;
        let cfg = Arc::make_mut(&mut draft.cfg);
        let unroll::Unrolled { whole, round } = unroll::unroll(cfg, counted, self.guards.budget())?;
        self.next_bytes.resize(cfg.states.len(), self.next_bytes[state.index()]);
        self.looks_back.resize(cfg.states.len(), self.looks_back[state.index()]);
        self.leads_to_guard.resize(cfg.states.len(), has_guard);
        if let Symbol::Pattern(pattern) = cfg.counted(counted).item {
            let old = Use { from: state, pattern, to: state };
            let new = Use { from: round.start, pattern, to: round.end };
            self.tracked.extend(self.tracked.get(&old).cloned().map(|before| (new, before)));
            draft.written.extend(draft.written.contains(&old).then_some(new));
        }
        self.unrolled.insert(state, whole);
        Ok(whole)
    }

    fn read_terminal(&mut self, id: NodeId, symbol: Symbol, to: StateId) -> Result<()> {
        let Node { state: from, mut watch, .. } = self.product.node(id);
        if !self.cfg().is_gap(from)
            && let Some(waiver) = watch.waiver.take()
            && self.waivers[waiver.index()].binary_search(&symbol).is_err()
        {
            return Ok(());
        }
        let first = self.guards.first_of(&self.product.draft.cfg, symbol)?;
        if !self.guards.first(watch.guard).intersects(&first) {
            watch.guard = GuardId::NONE;
        }
        let read = Read { id, from, written_as: symbol, symbol, to, watch };
        let Some(pasts) = &mut self.pasts else { return self.read_variant(read) };
        let key = pasts::Key { symbol, past: watch.past, is_watched: self.looks_back[to.index()] };
        let variants = pasts.variants(&mut self.product.draft.cfg, key, self.guards)?;
        if variants.is_empty() {
            self.note_barred(Read { watch: Watch::NONE, ..read });
        }
        variants.iter().try_for_each(|&Variant { symbol, past }| {
            self.read_variant(Read { symbol, watch: Watch { past, ..watch }, ..read })
        })
    }

    fn read_variant(&mut self, read: Read) -> Result<()> {
        let Read { id, from, written_as, symbol, to, watch } = read;
        let is_longest = self.product.draft.leaves_to_parser(from, written_as, to);
        let is_written = self.is_written(from, written_as, to);
        let tracked = Use::of(from, written_as, to).and_then(|it| self.tracked.get(&it));
        match tracked.cloned().or((symbol != written_as).then(Vec::new)) {
            Some(before) => {
                let ending = if is_longest { Ending::Rules } else { Ending::Nobody };
                self.read_lexemes(read, ending, is_longest)?;
                if before.is_empty() {
                    return Ok(());
                }
                let waiver = Some(WaiverId::new(self.waivers.insert_full(before).0));
                let waived = Read { watch: Watch { waiver, ..watch }, ..read };
                self.read_lexemes(waived, Ending::Nobody, false)
            }
            None if watch.guard == GuardId::NONE => {
                self.link(id, Step::Same { label: Label::Symbol(symbol), is_written }, to, watch)
            }
            // The parser cannot take the longest match of a terminal that is cut into parts.
            None if is_longest && self.is_cut(read)? => {
                self.read_lexemes(read, Ending::Rules, true)
            }
            None if is_longest => self.read_lexemes(read, Ending::Parser, false),
            None if is_written => self.read_lexemes(read, Ending::Rules, false),
            None => self.read_lexemes(read, Ending::Nobody, false),
        }
    }

    fn is_written(&self, from: StateId, symbol: Symbol, to: StateId) -> bool {
        Use::of(from, symbol, to).is_some_and(|it| self.product.draft.written.contains(&it))
    }

    /// Whether the lexemes take the guard on in more than one state.
    fn is_cut(&mut self, Read { symbol, to, watch, .. }: Read) -> Result<bool> {
        let terminal = self.guards.terminal_of(&self.product.draft.cfg, symbol)?;
        let passage = self.guards.passage(watch.guard, terminal, false)?;
        let exits = self.guards.exits(passage).iter();
        let mut watches = exits.map(|&guard| self.at(to, Watch { guard, ..watch }));
        Ok(watches.next().is_some_and(|first| watches.any(|it| it != first)))
    }

    /// Makes a link for each guard that a lexeme can leave. With `adds_own`, that includes the
    /// terminal's own longer matches.
    fn read_lexemes(&mut self, read: Read, ending: Ending, adds_own: bool) -> Result<()> {
        let Read { id, written_as, symbol, to, watch, .. } = read;
        let terminal = self.guards.terminal_of(&self.product.draft.cfg, symbol)?;
        let passage = self.guards.passage(watch.guard, terminal, adds_own)?;
        let exits = self.guards.exits(passage).to_vec();
        if exits.is_empty() {
            self.note_barred(read);
        }
        for guard in exits {
            if let (Symbol::Pattern(pattern), true) = (written_as, guard != GuardId::NONE) {
                self.origins.entry(guard).or_insert(pattern);
            }
            let step = Step::Lexemes(Lexemes { symbol, passage, ending }, guard);
            self.link(id, step, to, Watch { guard, ..watch })?;
        }
        Ok(())
    }

    /// Blames the terminal that left the guard, or else the one that has no lexeme here.
    fn note_barred(&mut self, Read { from, written_as, to, watch, .. }: Read) {
        if !self.cfg().is_gap(from) {
            let own = Use::of(from, written_as, to).map(|it| it.pattern);
            self.product.culprit = self.origins.get(&watch.guard).copied().or(own);
        }
    }

    /// What is left of `watch` at `state`.
    fn at(&self, state: StateId, watch: Watch) -> Watch {
        let matters = !self.guards.allows_end(watch.guard)
            || self.guards.first(watch.guard).intersects(&self.next_bytes[state.index()]);
        let guard = if matters { watch.guard } else { GuardId::NONE };
        let past = if self.looks_back[state.index()] { watch.past } else { PastId::START };
        Watch { guard, past, ..watch }
    }

    fn call(&mut self, rule: RuleId, watch: Watch) -> CallId {
        if let Some(known) = self.product.calls.get_index_of(&(rule, watch)) {
            return CallId::new(known);
        }
        let (call, state) = (CallId::new(self.product.calls.len()), self.cfg().start(rule));
        let start = self.product.nodes.insert_full(Node { call, state, watch }, Vec::new()).0;
        let new = Call { start: NodeId::new(start), ends: Vec::new(), callers: Vec::new() };
        self.product.calls.insert((rule, watch), new);
        call
    }

    fn link(&mut self, from: NodeId, step: Step, state: StateId, watch: Watch) -> Result<()> {
        let node = Node { state, watch: self.at(state, watch), ..self.product.node(from) };
        self.product.nodes.hold(2 * size_of::<Link>());
        self.product.nodes.entry(node).or_default().push(Link { from, step });
        self.guards.budget().spend(WORK_PER_LINK)
    }
}
