//! The tree that every format is parsed into.
//!
//! Nodes live in one list and hold their operands by index. Names can chain without limit, so a
//! pass that follows them uses [`Ast::post_order`]; only one that stays within a body may recurse.

use std::collections::hash_map::Entry;
use std::ops::{Index, IndexMut, RangeInclusive};

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::fault::{Fallible, Span};
use super::language::Language;
use crate::grammar::{Claim, Requirement};
use crate::regex::Count;
use crate::util::{Id, Metered, id, meter};

/// The work of a node, with all the passes over it.
const WORK_PER_NODE: usize = 6;
/// What the passes and lowering keep for a node is about as large as the node.
const NODE_COPIES: usize = 2;

id! {
    /// An expression of an [`Ast`].
    pub(super) struct AstId;
}
id! {
    /// A rule, terminal or template of an [`Ast`].
    pub(super) struct DefinitionId;
}

pub(super) const ONCE: Count = Count { min: 1, max: 1 };
pub(super) const OPTIONAL: Count = Count { min: 0, max: 1 };

pub(super) type OperandIds = SmallVec<[AstId; 4]>;

/// One grammar. An inline grammar is an `Ast` of its own.
#[derive(Default)]
pub(super) struct Ast<'a> {
    nodes: Metered<Vec<AstNode<'a>>, NODE_COPIES>,
    definitions: Metered<Vec<Definition<'a>>>,
    names: Metered<HashMap<&'a str, DefinitionId>>,
    /// Every parser sets it.
    pub start: Option<AstId>,
    pub ignored: Vec<AstId>,
    /// Whether a gap between lexemes holds at most one ignored lexeme.
    pub ignores_once: bool,
    /// The terminals that must stay lexemes of their own.
    pub unfusible: HashSet<AstId>,
    /// The names in hints, which must be those of terminals.
    pub hinted: Vec<AstId>,
}

#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub role: DefinitionKind,
    pub body: AstId,
    /// Of a terminal under contextual lexing, the greatest is tried first.
    pub priority: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DefinitionKind {
    Rule,
    Terminal,
    /// A terminal that only other terminals may use.
    Internal,
    /// An inline grammar or an extern, which is used like a rule.
    Child,
    /// A rule with this many parameters.
    Template(usize),
}

#[derive(Clone)]
pub(super) struct AstNode<'a> {
    pub kind: ExprKind<'a>,
    pub operands: OperandIds,
    pub span: Span,
    /// How many pairs enclose just this node. They matter when alternatives are subtracted.
    pub parentheses: u32,
}

#[derive(Clone)]
pub(super) enum ExprKind<'a> {
    Literal(Box<[u8]>),
    /// A regex, a class, a range or a string that ignores case.
    Pattern(Language),
    /// Becomes a [`ExprKind::Use`] when names are resolved.
    Name(&'a str),
    Use(DefinitionId),
    Sequence,
    Choice,
    Repeat(Count),
    Intersection,
    /// The first operand, less all the others.
    Difference,
    Shortest,
    /// The operand's words that end at the first place they can, from this many characters on.
    EndingFrom(u64),
    /// The first operand, a [`ExprKind::Shortest`], as a terminal that has priority over others. A second
    /// is the *stop* that ends it, which it shares with what follows if that must start the same.
    Lazy(&'a str),
    /// The first operand separates the others, each of which is a [`ExprKind::Repeat`].
    Separated {
        nonempty: bool,
    },
    /// The operands are the labels of the edges.
    Automaton(Box<WrittenAutomaton>),
    /// A template, then its arguments.
    Instance,
    /// The argument at this index, in the body of a template.
    Parameter(usize),
    /// Rule structure that is read as one terminal, which may end at any match.
    Fused,
    Marker(u32),
    Tokens(Box<TokenAtom<'a>>),
    Slot(Box<Requirement>),
    /// An inline grammar, by its index among those of the source. Without a name, its slots are
    /// those of the grammar around it.
    Inline {
        name: Option<&'a str>,
        index: usize,
    },
    /// A JSON Schema, whose text is the node's span.
    Json,
    /// The body of a terminal that has a name and nothing else.
    Declared(&'a str),
}

/// States are numbered from zero.
#[derive(Clone)]
pub(super) struct WrittenAutomaton {
    pub states: usize,
    pub start: usize,
    pub accepting: Vec<usize>,
    pub edges: Vec<(usize, usize)>,
}

/// An exact-token atom.
#[derive(Clone)]
pub(super) struct TokenAtom<'a> {
    pub ids: TokenIds<'a>,
    /// Whether it takes all the other tokens of the vocabulary instead.
    pub is_negated: bool,
    pub claim: Claim,
}

#[derive(Clone)]
pub(super) enum TokenIds<'a> {
    /// This one, even if the vocabulary lacks it.
    Unchecked(u32),
    Listed(Vec<RangeInclusive<u32>>),
    /// By the token's text, such as `<think>`, brackets and all.
    Named(&'a str),
}

impl<'a> ExprKind<'a> {
    pub fn tokens(ids: TokenIds<'a>, is_negated: bool, claim: Claim) -> Self {
        Self::Tokens(Box::new(TokenAtom { ids, is_negated, claim }))
    }
}

impl<'a> Definition<'a> {
    pub fn new(name: &'a str, role: DefinitionKind, body: AstId) -> Self {
        Self { name, role, body, priority: 0 }
    }
}

impl DefinitionKind {
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Terminal | Self::Internal)
    }

    /// What a name stands for in the formats where its case says so.
    pub fn by_case(name: &str) -> Self {
        if name.contains(char::is_lowercase) { Self::Rule } else { Self::Terminal }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Rule => "a rule",
            Self::Terminal => "a terminal",
            Self::Internal => "an internal terminal",
            Self::Child => "a grammar or an extern",
            Self::Template(_) => "a template",
        }
    }
}

impl<'a> Ast<'a> {
    pub fn leaf(&mut self, kind: ExprKind<'a>, span: Span) -> AstId {
        self.node(kind, [], span)
    }

    pub fn empty(&mut self, span: Span) -> AstId {
        self.leaf(ExprKind::Literal(Box::default()), span)
    }

    pub fn node(
        &mut self,
        kind: ExprKind<'a>,
        operands: impl IntoIterator<Item = AstId>,
        span: Span,
    ) -> AstId {
        let operands: OperandIds = operands.into_iter().collect();
        meter::work(WORK_PER_NODE + operands.len() / 4);
        if operands.spilled() {
            self.nodes.hold(size_of_val(&operands[..]));
        }
        self.nodes.push(AstNode { kind, operands, span, parentheses: 0 });
        AstId::new(self.nodes.len() - 1)
    }

    /// Joins one or more operands with an operator. One alone needs no node.
    pub fn join(&mut self, kind: ExprKind<'a>, operands: &[AstId]) -> AstId {
        let span = self[operands[0]].span.to(self[operands[operands.len() - 1]].span);
        if let [only] = *operands { only } else { self.node(kind, operands.to_vec(), span) }
    }

    /// `parts` in order. With none, the empty text at the offset `at`.
    pub fn sequence(&mut self, parts: &[AstId], at: usize) -> AstId {
        match parts {
            [] => self.empty(Span::new(at, at)),
            _ => self.join(ExprKind::Sequence, parts),
        }
    }

    /// Gives a definition a name, which must be new. `span` is that of the name.
    pub fn define(&mut self, definition: Definition<'a>, span: Span) -> Fallible<DefinitionId> {
        match self.names.entry(definition.name) {
            Entry::Occupied(entry) => {
                let (name, role) = (definition.name, self.definitions[entry.get().index()].role);
                Err(span.invalid(format!("{name} is already defined as {}", role.describe())))
            }
            Entry::Vacant(entry) => {
                entry.insert(DefinitionId::new(self.definitions.len()));
                Ok(self.derive(definition))
            }
        }
    }

    /// Like [`Ast::define`], but a rule or terminal that exists gains the alternatives.
    pub fn define_or_extend(&mut self, definition: Definition<'a>, span: Span) -> Fallible<()> {
        match self.find(definition.name) {
            Some(id)
                if self[id].role == definition.role && definition.role != DefinitionKind::Child =>
            {
                let (mut body, added) = (self[id].body, self.alternatives(definition.body));
                if !self.is_bare_choice(body) {
                    body = self.node(ExprKind::Choice, [body], self[body].span);
                }
                self[body].operands.extend(added);
                self[id].body = body;
                Ok(())
            }
            _ => self.define(definition, span).map(drop),
        }
    }

    /// Adds a definition that no name in the source leads to.
    pub fn derive(&mut self, definition: Definition<'a>) -> DefinitionId {
        self.definitions.push(definition);
        DefinitionId::new(self.definitions.len() - 1)
    }

    pub fn find(&self, name: &str) -> Option<DefinitionId> {
        self.names.get(name).copied()
    }

    /// Makes each [`ExprKind::Name`] a [`ExprKind::Use`].
    pub fn resolve_names(&mut self) -> Fallible<()> {
        for node in self.node_ids() {
            if let ExprKind::Name(name) = self[node].kind {
                let undefined = || self[node].span.invalid(format!("{name} is not defined"));
                self[node].kind = ExprKind::Use(self.find(name).ok_or_else(undefined)?);
            }
        }
        Ok(())
    }

    pub fn root(&self) -> AstId {
        self.start.expect("a parser fails if there is no start")
    }

    pub fn node_ids(&self) -> impl ExactSizeIterator<Item = AstId> + use<> {
        (0..self.nodes.len()).map(AstId::new)
    }

    /// The nodes that were added since there were `count`.
    pub fn nodes_after(&self, count: usize) -> impl Iterator<Item = AstId> + use<> {
        (count..self.nodes.len()).map(AstId::new)
    }

    pub fn definition_ids(&self) -> impl ExactSizeIterator<Item = DefinitionId> + use<> {
        (0..self.definitions.len()).map(DefinitionId::new)
    }

    pub fn has_lazy(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.kind, ExprKind::Lazy(_)))
    }

    /// The definition that `node` names, if it is a name.
    pub fn used(&self, node: AstId) -> Option<&Definition<'a>> {
        if let ExprKind::Use(id) = self[node].kind { Some(&self[id]) } else { None }
    }

    /// The top-level alternatives of a body.
    pub fn alternatives(&self, body: AstId) -> OperandIds {
        if self.is_bare_choice(body) { self[body].operands.clone() } else { [body][..].into() }
    }

    pub fn is_bare_choice(&self, node: AstId) -> bool {
        matches!(self[node], AstNode { kind: ExprKind::Choice, parentheses: 0, .. })
    }

    /// Whether a rule reads `node` as one lexeme.
    pub fn is_terminal(&self, node: AstId) -> bool {
        match self[node].kind {
            ExprKind::Literal(_) | ExprKind::Pattern(_) | ExprKind::Fused => true,
            ExprKind::Intersection | ExprKind::Difference | ExprKind::Shortest => true,
            ExprKind::EndingFrom(_) | ExprKind::Lazy(_) => true,
            ExprKind::Use(id) => self[id].role.is_terminal(),
            _ => false,
        }
    }

    /// The nodes of the rules that the start leads to, down to the terminals but not into them.
    pub fn reachable(&self) -> Vec<AstId> {
        self.post_order([self.root()], |node| !self.is_terminal(node))
    }

    /// The nodes that `roots` lead to, through the operands and bodies of those that pass `enters`.
    /// Each comes after those that it leads to, except where that would close a cycle.
    pub fn post_order(
        &self,
        roots: impl IntoIterator<Item = AstId>,
        enters: impl Fn(AstId) -> bool,
    ) -> Vec<AstId> {
        let (mut order, mut seen) = (Vec::new(), self.table(false));
        let mut pending: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
        pending.reverse();
        while let Some((node, is_finished)) = pending.pop() {
            if is_finished {
                order.push(node);
            } else if !std::mem::replace(&mut seen[node], true) {
                let body = self.used(node).map(|used| used.body);
                let next = self[node].operands.iter().rev().copied().chain(body);
                pending.push((node, true));
                if enters(node) {
                    pending.extend(next.map(|next| (next, false)));
                }
            }
        }
        order
    }

    /// A value for each node that exists now.
    pub fn table<T: Clone>(&self, initial: T) -> PerNode<T> {
        meter::work(self.nodes.len() * size_of::<T>() / 256);
        PerNode(vec![initial; self.nodes.len()])
    }
}

/// A table indexed by node.
pub(super) struct PerNode<T>(Vec<T>);

macro_rules! index {
    (<$generic:tt> $table:ty, $field:tt, $id:ty => $entry:ty) => {
        impl<$generic> Index<$id> for $table {
            type Output = $entry;

            fn index(&self, id: $id) -> &$entry {
                &self.$field[id.index()]
            }
        }

        impl<$generic> IndexMut<$id> for $table {
            fn index_mut(&mut self, id: $id) -> &mut $entry {
                &mut self.$field[id.index()]
            }
        }
    };
}

index!(<'a> Ast<'a>, nodes, AstId => AstNode<'a>);
index!(<'a> Ast<'a>, definitions, DefinitionId => Definition<'a>);
index!(<T> PerNode<T>, 0, AstId => T);
