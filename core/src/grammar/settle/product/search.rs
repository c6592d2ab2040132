//! Makes a [`Product`], one node at a time from the root.

use super::{
    CallId, Crossing, Enforcer, Lexemes, Obligations, Product, ProductCall, ProductLink,
    ProductNode, ProductNodeId, WaiverId,
};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::settle::flow::Flow;
use crate::grammar::settle::guards::{GuardId, Guards};
use crate::grammar::settle::outlook::{leads_to_guard, next_bytes, next_looks_back};
use crate::grammar::settle::pasts::{self, PastId, Pasts, TerminalVariant};
use crate::grammar::settle::{TrackedUses, Unsettled, Use, unroll};
use crate::grammar::{Cfg, EdgeLabel, LoopId, PatternId, RuleEdge, RuleId, RuleSymbol, StateId};
use crate::util::{ByteSet, Id, Metered};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use std::sync::Arc;

/// The work of a link, with that of emitting it.
const WORK_PER_LINK: usize = 4;

pub(in crate::grammar::settle) fn explore(
    unsettled: Unsettled,
    flow: &Flow,
    tracked: TrackedUses,
    guards: &mut Guards,
) -> Result<Product> {
    let root = unsettled.cfg.root;
    let pasts = Pasts::of(&unsettled.cfg, flow, guards)?;
    let looks_back = match pasts {
        Some(_) => next_looks_back(&unsettled.cfg, flow, guards)?,
        None => vec![false; unsettled.cfg.states.len()],
    };
    let mut search = ProductSearch {
        next_bytes: next_bytes(&unsettled.cfg, flow, guards)?,
        leads_to_guard: leads_to_guard(
            &unsettled.cfg,
            flow,
            &tracked,
            &looks_back,
            guards.budget(),
        )?,
        looks_back,
        pasts,
        product: Product {
            unsettled,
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
    let whole = search.call(root, Obligations::NONE);
    let mut done = 0;
    while done < search.product.nodes.len() {
        search.expand(ProductNodeId::new(done))?;
        done += 1;
    }
    let ends = search.product.call(whole).1.ends.iter().copied();
    let ends = ends.filter(|&end| search.may_stop(search.product.node(end).obligations)).collect();
    Ok(Product { ends, ..search.product })
}

/// A terminal that a node reads.
#[derive(Clone, Copy)]
struct TerminalRead {
    id: ProductNodeId,
    from: StateId,
    /// The symbol in the rule.
    written_as: RuleSymbol,
    /// The same, or its [`TerminalVariant`].
    symbol: RuleSymbol,
    to: StateId,
    /// The guard is that before the lexeme, and the rest holds after it.
    obligations: Obligations,
}

struct ProductSearch<'a> {
    product: Product,
    tracked: TrackedUses,
    guards: &'a mut Guards,
    /// For each state, at least the bytes that can be read next.
    next_bytes: Vec<ByteSet>,
    /// For each state, whether obligations can arise before the end of its rule.
    leads_to_guard: Vec<bool>,
    /// For each state, whether the past can matter to what is read next.
    looks_back: Vec<bool>,
    pasts: Option<Pasts>,
    waivers: IndexSet<Vec<RuleSymbol>, RandomState>,
    /// For the states of loops, the rule that reads their rounds.
    unrolled: HashMap<StateId, RuleId>,
    /// A pattern that leaves each guard.
    origins: HashMap<GuardId, PatternId>,
}

impl ProductSearch<'_> {
    fn cfg(&self) -> &Cfg {
        &self.product.unsettled.cfg
    }

    /// Whether the text may end, or an exact token come.
    fn may_stop(&self, obligations: Obligations) -> bool {
        obligations.waiver.is_none() && self.guards.allows_end(obligations.guard)
    }

    fn expand(&mut self, id: ProductNodeId) -> Result<()> {
        let ProductNode { call, state, obligations } = self.product.node(id);
        if self.cfg().ends(state).is_some() {
            let known = &mut self.product.calls[call.index()];
            known.ends.push(id);
            for (caller, to) in known.callers.clone() {
                self.link(caller, Crossing::Call(call, id), to, obligations)?;
            }
        }
        for RuleEdge { label, target } in self.cfg().edges(state).to_vec() {
            let same = Crossing::Same { label, is_written: false };
            match label {
                EdgeLabel::Empty => self.link(id, same, target, obligations)?,
                EdgeLabel::Symbol(symbol) => self.read(id, symbol, target)?,
                EdgeLabel::Loop(counted) => self.read_loop(id, counted, target)?,
                EdgeLabel::Shuffle(_)
                    if obligations == Obligations::NONE && !self.looks_back[target.index()] =>
                {
                    self.link(id, same, target, obligations)?
                }
                EdgeLabel::Shuffle(_) => {
                    let message = "where a terminal ends would depend on the members of a JSON \
                                   value after it; make the terminal unable to match into that value, \
                                   or set lexing to \"any\"";
                    return Err(Error::new(ErrorKind::Unsupported, message));
                }
            }
        }
        Ok(())
    }

    fn read(&mut self, id: ProductNodeId, symbol: RuleSymbol, to: StateId) -> Result<()> {
        let obligations = self.product.node(id).obligations;
        let same = Crossing::Same { label: EdgeLabel::Symbol(symbol), is_written: false };
        match symbol {
            RuleSymbol::Marker(marker) => {
                self.link(id, Crossing::Marker(marker, to, obligations.guard), to, obligations)
            }
            RuleSymbol::Tokens(_) if self.may_stop(obligations) => {
                self.link(id, same, to, Obligations::NONE)
            }
            RuleSymbol::Tokens(_) => Ok(()),
            RuleSymbol::Rule(rule) => self.read_rule(id, rule, to),
            RuleSymbol::Literal(_) | RuleSymbol::Pattern(_) => self.read_terminal(id, symbol, to),
        }
    }

    fn read_rule(&mut self, id: ProductNodeId, rule: RuleId, to: StateId) -> Result<()> {
        let start = self.cfg().start(rule);
        let obligations = self.at(start, self.product.node(id).obligations);
        if obligations == Obligations::NONE && !self.leads_to_guard[start.index()] {
            let label = EdgeLabel::Symbol(RuleSymbol::Rule(rule));
            return self.link(id, Crossing::Same { label, is_written: false }, to, obligations);
        }
        let call = self.call(rule, obligations);
        let known = &mut self.product.calls[call.index()];
        known.callers.push((id, to));
        for end in known.ends.clone() {
            self.link(id, Crossing::Call(call, end), to, self.product.node(end).obligations)?;
        }
        Ok(())
    }

    fn read_loop(&mut self, id: ProductNodeId, counted: LoopId, to: StateId) -> Result<()> {
        let ProductNode { state, obligations, .. } = self.product.node(id);
        let item = self.cfg().counted(counted).item;
        let has_guard = match item {
            _ if self.looks_back[state.index()] => true,
            RuleSymbol::Rule(rule) => self.leads_to_guard[self.cfg().start(rule).index()],
            RuleSymbol::Pattern(pattern) => {
                self.tracked.contains_key(&Use { from: state, pattern, to: state })
            }
            _ => false,
        };
        if obligations == Obligations::NONE && !has_guard {
            let is_written = self.is_written(state, item, state);
            return self.link(
                id,
                Crossing::Same { label: EdgeLabel::Loop(counted), is_written },
                to,
                obligations,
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
        let unsettled = &mut self.product.unsettled;
        let cfg = Arc::make_mut(&mut unsettled.cfg);
        let unroll::Unrolled { whole, round } = unroll::unroll(cfg, counted, self.guards.budget())?;
        self.next_bytes.resize(cfg.states.len(), self.next_bytes[state.index()]);
        self.looks_back.resize(cfg.states.len(), self.looks_back[state.index()]);
        self.leads_to_guard.resize(cfg.states.len(), has_guard);
        if let RuleSymbol::Pattern(pattern) = cfg.counted(counted).item {
            let old = Use { from: state, pattern, to: state };
            let new = Use { from: round.start, pattern, to: round.end };
            self.tracked.extend(self.tracked.get(&old).cloned().map(|before| (new, before)));
            unsettled.written.extend(unsettled.written.contains(&old).then_some(new));
        }
        self.unrolled.insert(state, whole);
        Ok(whole)
    }

    fn read_terminal(&mut self, id: ProductNodeId, symbol: RuleSymbol, to: StateId) -> Result<()> {
        let ProductNode { state: from, mut obligations, .. } = self.product.node(id);
        if !self.cfg().is_gap(from)
            && let Some(waiver) = obligations.waiver.take()
            && self.waivers[waiver.index()].binary_search(&symbol).is_err()
        {
            return Ok(());
        }
        let first = self.guards.first_of(&self.product.unsettled.cfg, symbol)?;
        if !self.guards.first(obligations.guard).intersects(&first) {
            obligations.guard = GuardId::NONE;
        }
        let read = TerminalRead { id, from, written_as: symbol, symbol, to, obligations };
        let Some(pasts) = &mut self.pasts else { return self.read_variant(read) };
        let key = pasts::TerminalInContext {
            symbol,
            past: obligations.past,
            is_watched: self.looks_back[to.index()],
        };
        let variants = pasts.variants(&mut self.product.unsettled.cfg, key, self.guards)?;
        if variants.is_empty() {
            self.note_barred(TerminalRead { obligations: Obligations::NONE, ..read });
        }
        variants.iter().try_for_each(|&TerminalVariant { symbol, past }| {
            self.read_variant(TerminalRead {
                symbol,
                obligations: Obligations { past, ..obligations },
                ..read
            })
        })
    }

    fn read_variant(&mut self, read: TerminalRead) -> Result<()> {
        let TerminalRead { id, from, written_as, symbol, to, obligations } = read;
        let is_longest = self.product.unsettled.leaves_to_parser(from, written_as, to);
        let is_written = self.is_written(from, written_as, to);
        let tracked = Use::of(from, written_as, to).and_then(|it| self.tracked.get(&it));
        match tracked.cloned().or((symbol != written_as).then(Vec::new)) {
            Some(before) => {
                let enforcer = if is_longest { Enforcer::Rules } else { Enforcer::Nobody };
                self.read_lexemes(read, enforcer, is_longest)?;
                if before.is_empty() {
                    return Ok(());
                }
                let waiver = Some(WaiverId::new(self.waivers.insert_full(before).0));
                let waived =
                    TerminalRead { obligations: Obligations { waiver, ..obligations }, ..read };
                self.read_lexemes(waived, Enforcer::Nobody, false)
            }
            None if obligations.guard == GuardId::NONE => self.link(
                id,
                Crossing::Same { label: EdgeLabel::Symbol(symbol), is_written },
                to,
                obligations,
            ),
            // The parser cannot take the longest match of a terminal that is cut into parts.
            None if is_longest && self.is_cut(read)? => {
                self.read_lexemes(read, Enforcer::Rules, true)
            }
            None if is_longest => self.read_lexemes(read, Enforcer::Parser, false),
            None if is_written => self.read_lexemes(read, Enforcer::Rules, false),
            None => self.read_lexemes(read, Enforcer::Nobody, false),
        }
    }

    fn is_written(&self, from: StateId, symbol: RuleSymbol, to: StateId) -> bool {
        Use::of(from, symbol, to).is_some_and(|it| self.product.unsettled.written.contains(&it))
    }

    /// Whether the lexemes take the guard on in more than one state.
    fn is_cut(
        &mut self,
        TerminalRead { symbol, to, obligations, .. }: TerminalRead,
    ) -> Result<bool> {
        let terminal = self.guards.terminal_of(&self.product.unsettled.cfg, symbol)?;
        let passage = self.guards.passage(obligations.guard, terminal, false)?;
        let exits = self.guards.exits(passage).iter();
        let mut after_each = exits.map(|&guard| self.at(to, Obligations { guard, ..obligations }));
        Ok(after_each.next().is_some_and(|first| after_each.any(|it| it != first)))
    }

    /// Makes a link for each guard that a lexeme can leave. With `adds_own`, that includes the
    /// terminal's own longer matches.
    fn read_lexemes(
        &mut self,
        read: TerminalRead,
        enforcer: Enforcer,
        adds_own: bool,
    ) -> Result<()> {
        let TerminalRead { id, written_as, symbol, to, obligations, .. } = read;
        let terminal = self.guards.terminal_of(&self.product.unsettled.cfg, symbol)?;
        let passage = self.guards.passage(obligations.guard, terminal, adds_own)?;
        let exits = self.guards.exits(passage).to_vec();
        if exits.is_empty() {
            self.note_barred(read);
        }
        for guard in exits {
            if let (RuleSymbol::Pattern(pattern), true) = (written_as, guard != GuardId::NONE) {
                self.origins.entry(guard).or_insert(pattern);
            }
            let crossing = Crossing::Lexemes(Lexemes { symbol, passage, enforcer }, guard);
            self.link(id, crossing, to, Obligations { guard, ..obligations })?;
        }
        Ok(())
    }

    /// Blames the terminal that left the guard, or else the one that has no lexeme here.
    fn note_barred(
        &mut self,
        TerminalRead { from, written_as, to, obligations, .. }: TerminalRead,
    ) {
        if !self.cfg().is_gap(from) {
            let own = Use::of(from, written_as, to).map(|it| it.pattern);
            self.product.culprit = self.origins.get(&obligations.guard).copied().or(own);
        }
    }

    /// What is left of `obligations` at `state`.
    fn at(&self, state: StateId, obligations: Obligations) -> Obligations {
        let matters = !self.guards.allows_end(obligations.guard)
            || self.guards.first(obligations.guard).intersects(&self.next_bytes[state.index()]);
        let guard = if matters { obligations.guard } else { GuardId::NONE };
        let past = if self.looks_back[state.index()] { obligations.past } else { PastId::START };
        Obligations { guard, past, ..obligations }
    }

    fn call(&mut self, rule: RuleId, obligations: Obligations) -> CallId {
        if let Some(known) = self.product.calls.get_index_of(&(rule, obligations)) {
            return CallId::new(known);
        }
        let (call, state) = (CallId::new(self.product.calls.len()), self.cfg().start(rule));
        let start =
            self.product.nodes.insert_full(ProductNode { call, state, obligations }, Vec::new()).0;
        let new =
            ProductCall { start: ProductNodeId::new(start), ends: Vec::new(), callers: Vec::new() };
        self.product.calls.insert((rule, obligations), new);
        call
    }

    fn link(
        &mut self,
        from: ProductNodeId,
        crossing: Crossing,
        state: StateId,
        obligations: Obligations,
    ) -> Result<()> {
        let node = ProductNode {
            state,
            obligations: self.at(state, obligations),
            ..self.product.node(from)
        };
        self.product.nodes.hold(2 * size_of::<ProductLink>());
        self.product.nodes.entry(node).or_default().push(ProductLink { from, crossing });
        self.guards.budget().spend(WORK_PER_LINK)
    }
}
