//! Runs the rules and the guards together, to find which guard can be in force at which place.
//!
//! This is the construction of Bar-Hillel, Perles and Shamir for a grammar and a finite automaton, made
//! only as far as the root reaches. Two things keep it small: a guard is forgotten where nothing that can
//! come next would matter to it, and a rule that no guard enters or arises in is used as it is.

mod search;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

pub(super) use search::explore;

use super::Unsettled;
use super::guards::{GuardId, PassageId};
use super::pasts::PastId;
use crate::grammar::{EdgeLabel, Pattern, PatternId, RuleId, RuleSymbol, StateId};
use crate::util::{Id, Metered, id};

id! {
    /// A rule, entered under some [`Obligations`].
    pub(super) struct CallId;
}
id! {
    /// A [`ProductNode`].
    pub(super) struct ProductNodeId;
}
id! {
    /// A list of terminals, of which one must come next.
    struct WaiverId;
}

/// What the text so far asks of the text to come.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Obligations {
    guard: GuardId,
    /// Set while the last lexeme is one that may only end as it did before certain terminals.
    waiver: Option<WaiverId>,
    past: PastId,
}

impl Obligations {
    const NONE: Self = Self { guard: GuardId::NONE, waiver: None, past: PastId::START };
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ProductNode {
    call: CallId,
    state: StateId,
    obligations: Obligations,
}

/// A way into a node.
#[derive(Clone, Copy)]
pub(super) struct ProductLink {
    pub from: ProductNodeId,
    pub crossing: Crossing,
}

#[derive(Clone, Copy)]
pub(super) enum Crossing {
    /// An edge as it was. `is_written` is that of [`Unsettled::written`].
    Same { label: EdgeLabel, is_written: bool },
    /// A marker, which counts only while the guard does not match. The state is the one after it.
    Marker(u32, StateId, GuardId),
    /// A call that ends at this node of the callee.
    Call(CallId, ProductNodeId),
    /// The lexemes that leave this guard.
    Lexemes(Lexemes, GuardId),
}

/// A terminal, read under a guard.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lexemes {
    pub symbol: RuleSymbol,
    pub passage: PassageId,
    pub enforcer: Enforcer,
}

/// Who sees to it that a lexeme is the longest.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Enforcer {
    Parser,
    Rules,
    /// It need not be.
    Nobody,
}

pub(super) struct ProductCall {
    pub start: ProductNodeId,
    /// Its nodes at the end of the rule.
    ends: Vec<ProductNodeId>,
    /// The nodes that make the call, each with the state after it.
    callers: Vec<(ProductNodeId, StateId)>,
}

pub(super) struct Product {
    pub unsettled: Unsettled,
    /// The first is the root's.
    calls: Metered<IndexMap<(RuleId, Obligations), ProductCall, RandomState>>,
    /// Each with the links into it.
    nodes: Metered<IndexMap<ProductNode, Vec<ProductLink>, RandomState>>,
    /// The nodes at which the whole text may end.
    pub ends: Vec<ProductNodeId>,
    /// The pattern whose guard barred a terminal furthest from the start.
    culprit: Option<PatternId>,
}

impl Product {
    pub fn call(&self, id: CallId) -> (RuleId, &ProductCall) {
        let ((rule, _), call) = self.calls.get_index(id.index()).expect("it was added");
        (*rule, call)
    }

    pub fn links_into(&self, node: ProductNodeId) -> &[ProductLink] {
        &self.nodes[node.index()]
    }

    /// If no text matches: the terminal that seems to be why, if any does.
    pub fn emptiness(&self) -> Option<Option<Pattern>> {
        self.ends.is_empty().then(|| self.culprit.map(|id| self.unsettled.cfg.pattern(id).clone()))
    }

    fn node(&self, id: ProductNodeId) -> ProductNode {
        *self.nodes.get_index(id.index()).expect("it was added").0
    }
}
