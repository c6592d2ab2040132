//! Conditions on the members of an object or the items of an array.
//!
//! Nearly every keyword about them is a Boolean combination of one kind of leaf: *at least n members
//! with such keys pass such a test*. `required` is one such leaf; `properties` and
//! `additionalProperties` say that no member fails; `contains` and the counts are as they read.

use std::ops::Not;
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use super::{NameId, Test};
use crate::error::{Error, ErrorKind, Result};
use crate::json_schema::document::JsonId;
use crate::regex::{Count, Regex, UNBOUNDED};
use crate::util::{Id, Metered, Seen, id, meter, sort_distinct};

/// The deepest condition. Substitution recurses this far on the native stack.
const DEEPEST_CONDITION: u32 = 600;

/// A node of [`Conditions`], or its negation. Equal structure gives equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Condition(u32);

impl Condition {
    /// Node zero is the empty conjunction.
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }

    fn node(self) -> usize {
        self.0 as usize / 2
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

impl From<bool> for Condition {
    fn from(truth: bool) -> Self {
        Self::FALSE.negated_if(truth)
    }
}

id! {
    /// An interned [`Keys`].
    pub(crate) struct KeysId;
}

/// Which members a leaf is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Keys {
    All,
    Name(NameId),
    /// The keys in a language, less a sorted list.
    Matching(Regex, Rc<[NameId]>),
    Index(u64),
    IndexesFrom(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Leaf {
    /// At least `count` members, and at least one, have one of `keys` and a value that passes `test`.
    AtLeast { count: u64, keys: KeysId, test: Test },
    /// The value being read passes the test, which is not negated. Only lowering makes these.
    Passes(Test),
    /// No two items are equal, as this `uniqueItems` keyword demands.
    Unique(JsonId),
    /// An assertion about an object that is left out, so that it may hold or not. The number only
    /// tells such assertions apart.
    Unknown(usize),
}

#[derive(PartialEq, Eq, Hash)]
enum ConditionNode {
    Leaf(Leaf),
    /// Sorted and distinct, with no operand itself a conjunction.
    All(Rc<[Condition]>),
}

/// The conditions of one schema, as an and-inverter graph.
pub(crate) struct Conditions {
    nodes: Metered<IndexSet<ConditionNode, RandomState>>,
    keys: Metered<IndexSet<Keys, RandomState>>,
}

impl Conditions {
    pub const ALL_KEYS: KeysId = KeysId(0);

    pub(super) fn new() -> Self {
        Self {
            nodes: [ConditionNode::All([].into())].into_iter().collect(),
            keys: [Keys::All].into_iter().collect(),
        }
    }

    pub fn keys(&self, id: KeysId) -> &Keys {
        &self.keys[id.index()]
    }

    pub fn at_least(&mut self, count: u64, keys: Keys, test: Test) -> Condition {
        let keys = KeysId::new(self.keys.insert_full(keys).0);
        self.leaf(Leaf::AtLeast { count, keys, test })
    }

    /// Every member with one of `keys` passes `test`.
    pub fn each(&mut self, keys: Keys, test: Test) -> Condition {
        !self.at_least(1, keys, !test)
    }

    pub fn has(&mut self, name: NameId) -> Condition {
        self.at_least(1, Keys::Name(name), Test::ANY)
    }

    /// The number of members that pass `test` is within `count`.
    pub fn counted(&mut self, count: Count, test: Test) -> Condition {
        let enough = self.at_least(count.min, Keys::All, test);
        if count.max == UNBOUNDED {
            return enough;
        }
        let too_many = self.at_least(count.max + 1, Keys::All, test);
        self.all([enough, !too_many])
    }

    /// A new [`Leaf::Unknown`].
    pub fn unknown(&mut self) -> Condition {
        self.leaf(Leaf::Unknown(self.nodes.len()))
    }

    pub fn leaf(&mut self, leaf: Leaf) -> Condition {
        match leaf {
            Leaf::AtLeast { count: 0, .. } | Leaf::Passes(Test::ANY) => Condition::TRUE,
            Leaf::AtLeast { test: Test::NONE, .. } => Condition::FALSE,
            Leaf::Passes(test) if test.is_negated() => !self.leaf(Leaf::Passes(!test)),
            _ => self.intern(ConditionNode::Leaf(leaf)),
        }
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Condition>) -> Condition {
        let mut operands = SmallVec::<[Condition; 8]>::new();
        let mut wholes = SmallVec::<[Condition; 2]>::new();
        for condition in conditions.into_iter().filter(|&condition| condition != Condition::TRUE) {
            operands.extend_from_slice(&self.conjuncts(condition));
            wholes.extend((wholes.len() < 2).then_some(condition));
        }
        if wholes.len() < 2 {
            return wholes.pop().unwrap_or(Condition::TRUE);
        }
        meter::work(operands.len() / 2);
        sort_distinct!(operands);
        // A condition and its negation are neighbours once sorted.
        if operands[0] == Condition::FALSE || operands.windows(2).any(|pair| pair[0] == !pair[1]) {
            return Condition::FALSE;
        }
        if let [only] = operands[..] {
            only
        } else {
            self.intern(ConditionNode::All(operands[..].into()))
        }
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Condition>) -> Condition {
        !self.all(conditions.into_iter().map(Not::not))
    }

    /// The operands of a conjunction, or else the condition alone.
    pub fn conjuncts(&self, condition: Condition) -> SmallVec<[Condition; 8]> {
        match &self.nodes[condition.node()] {
            ConditionNode::All(operands) if !condition.is_negated() => {
                SmallVec::from_slice(operands)
            }
            _ => SmallVec::from_slice(&[condition]),
        }
    }

    /// The operands of a disjunction, or else the condition alone.
    pub fn disjuncts(&self, condition: Condition) -> SmallVec<[Condition; 8]> {
        self.conjuncts(!condition).into_iter().map(Not::not).collect()
    }

    /// The number of operands at the top of the condition.
    pub fn width(&self, condition: Condition) -> usize {
        if let ConditionNode::All(operands) = &self.nodes[condition.node()] {
            operands.len()
        } else {
            0
        }
    }

    /// The leaf that `condition` is, or negates.
    pub fn as_leaf(&self, condition: Condition) -> Option<Leaf> {
        if let ConditionNode::Leaf(leaf) = self.nodes[condition.node()] { Some(leaf) } else { None }
    }

    /// The leaves under `condition`, each negated if it stands under an odd number of negations.
    pub fn leaves(&self, condition: Condition) -> Vec<Condition> {
        let (mut pending, mut leaves) = (SmallVec::<[_; 8]>::from_slice(&[condition]), Vec::new());
        let mut seen = Seen::new();
        while let Some(next) = pending.pop() {
            match &self.nodes[next.node()] {
                _ if !seen.insert(next) => {}
                ConditionNode::Leaf(_) => leaves.push(next),
                ConditionNode::All(operands) => {
                    pending.extend(operands.iter().rev().map(|it| it.negated_if(next.is_negated())))
                }
            }
        }
        leaves
    }

    fn intern(&mut self, node: ConditionNode) -> Condition {
        Condition(self.nodes.insert_full(node).0 as u32 * 2)
    }

    /// `condition` with each leaf replaced by what `replace` returns for it, if anything.
    ///
    /// `context` holds the conditions, so that `replace` can use whatever else it holds.
    pub fn substitute<C: AsMut<Self>>(
        context: &mut C,
        condition: Condition,
        replace: &mut impl FnMut(&mut C, Leaf) -> Result<Option<Condition>>,
    ) -> Result<Condition> {
        Self::substitute_once(context, condition, replace, &mut HashMap::default(), 0)
    }

    fn substitute_once<C: AsMut<Self>>(
        context: &mut C,
        condition: Condition,
        replace: &mut impl FnMut(&mut C, Leaf) -> Result<Option<Condition>>,
        done: &mut HashMap<usize, Condition>,
        depth: u32,
    ) -> Result<Condition> {
        if depth > DEEPEST_CONDITION {
            return Err(too_deep());
        }
        let positive = condition.negated_if(condition.is_negated());
        let result = match &context.as_mut().nodes[condition.node()] {
            _ if positive == Condition::TRUE => positive,
            &ConditionNode::Leaf(leaf) => replace(context, leaf)?.unwrap_or(positive),
            ConditionNode::All(_) if done.contains_key(&condition.node()) => {
                done[&condition.node()]
            }
            ConditionNode::All(operands) => {
                let operands = Rc::clone(operands);
                let mut replaced = Vec::with_capacity(operands.len());
                for &operand in operands.iter() {
                    replaced.push(Self::substitute_once(
                        context,
                        operand,
                        replace,
                        done,
                        depth + 1,
                    )?);
                    if replaced.last() == Some(&Condition::FALSE) {
                        break;
                    }
                }
                let result = if replaced[..] == operands[..] {
                    positive
                } else {
                    context.as_mut().all(replaced)
                };
                done.insert(condition.node(), result);
                result
            }
        };
        Ok(result.negated_if(condition.is_negated()))
    }
}

#[cold]
fn too_deep() -> Error {
    let message = format!("subschemas are combined more than {DEEPEST_CONDITION} levels deep");
    Error::new(ErrorKind::Limit, message)
}
