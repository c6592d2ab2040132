//! Derivatives of conditions: what is left to satisfy once a member has been read.
//!
//! Reading an object or array is then an automaton whose states are conditions. Only those that are
//! reached get built, so thirty independent choices make sixty states and not a billion.

use smallvec::SmallVec;

use crate::error::Result;
use crate::json_schema::normal::{Condition, Conditions, Keys, KeysId, Leaf, NameId, Test, Tests};
use crate::json_schema::read::Schemas;
use crate::regex::{Count, Regex};

/// A member's key, as far as conditions can tell.
#[derive(Clone)]
pub(super) enum MemberKey {
    Name(NameId),
    /// A key that no condition names, within exactly these of their languages.
    Other(Vec<Regex>),
    /// An index. The last one that an array is lowered with stands for all later ones too.
    Index(u64),
}

/// The tests that a member's value passes, and the condition on the later members if it does.
pub(super) type Cases = SmallVec<[(Tests, Condition); 1]>;

/// A condition, split into what holds whatever else happens, and the rest.
#[derive(Default)]
pub(super) struct Split {
    /// Every member with one of the keys passes the test.
    pub each: Vec<(KeysId, Test)>,
    /// The member with this name is present and passes the test.
    pub present: Vec<(NameId, Test)>,
    pub rest: Vec<Condition>,
}

impl Schemas<'_> {
    pub(super) fn split(&self, condition: Condition) -> Split {
        let (conditions, mut split) = (&self.algebra.conditions, Split::default());
        for conjunct in conditions.conjuncts(condition) {
            match conditions.as_leaf(conjunct) {
                Some(Leaf::AtLeast { count: 1, keys, test }) => match conditions.keys(keys) {
                    _ if conjunct.is_negated() => split.each.push((keys, !test)),
                    Keys::Name(name) => split.present.push((*name, test)),
                    _ => split.rest.push(conjunct),
                },
                _ => split.rest.push(conjunct),
            }
        }
        split
    }

    pub(super) fn covers(&mut self, keys: KeysId, key: &MemberKey) -> Result<bool> {
        self.algebra.solver.budget.spend(1)?;
        Ok(match (self.algebra.conditions.keys(keys), key) {
            (Keys::All, _) => true,
            (Keys::Name(ours), MemberKey::Name(name)) => ours == name,
            (Keys::Matching(language, except), MemberKey::Name(name)) => {
                let text = self.algebra.name(*name);
                except.binary_search(name).is_err()
                    && self.algebra.solver.matches(language, text)?
            }
            (Keys::Matching(language, _), MemberKey::Other(within)) => {
                language.is_any_text() || within.contains(language)
            }
            (Keys::Index(ours), MemberKey::Index(index)) => ours == index,
            (Keys::IndexesFrom(first), MemberKey::Index(index)) => first <= index,
            _ => false,
        })
    }

    /// The tests among `each` that apply to a member with this key.
    pub(super) fn tests_for(
        &mut self,
        each: &[(KeysId, Test)],
        key: &MemberKey,
        mut tests: Tests,
    ) -> Result<Tests> {
        for &(keys, test) in each {
            if self.covers(keys, key)? {
                tests.add(test);
            }
        }
        Ok(tests)
    }

    /// The ways in which `condition` can be met if the next member has this key and passes `tests`.
    pub(super) fn cases(
        &mut self,
        condition: Condition,
        key: &MemberKey,
        tests: &Tests,
    ) -> Result<Cases> {
        if tests.is_contradiction() {
            return Ok(Cases::new());
        }
        let derivative = Conditions::substitute(self, condition, &mut |this, leaf| {
            let Leaf::AtLeast { count, keys, test } = leaf else { return Ok(None) };
            if !this.covers(keys, key)? {
                return Ok(None);
            }
            let conditions = &mut this.algebra.conditions;
            let passes = conditions.leaf(Leaf::Passes(test));
            let one_fewer = conditions.leaf(Leaf::AtLeast { count: count - 1, keys, test });
            Ok(Some(match conditions.keys(keys) {
                Keys::Name(_) | Keys::Index(_) => passes,
                _ if passes == Condition::TRUE => one_fewer,
                _ => {
                    let ways = [conditions.all([passes, one_fewer]), conditions.leaf(leaf)];
                    conditions.any(ways)
                }
            }))
        })?;
        self.settle(tests, derivative)
    }

    /// The ways in which a value that passes `tests` can settle what `condition` asks of it.
    pub(super) fn settle(&mut self, tests: &Tests, condition: Condition) -> Result<Cases> {
        let (mut cases, mut pending) =
            (Cases::new(), Cases::from_buf([(tests.clone(), condition)]));
        while let Some((tests, condition)) = pending.pop() {
            if condition != Condition::FALSE && !self.decide(&tests, condition, &mut pending)? {
                cases.push((tests, condition));
            }
        }
        Ok(cases)
    }

    /// Settles one test of the current value in `condition`, as a SAT solver would, and adds the
    /// outcomes to `pending`. Returns false if there is none left to settle.
    fn decide(&mut self, tests: &Tests, condition: Condition, pending: &mut Cases) -> Result<bool> {
        let conditions = &self.algebra.conditions;
        let as_test = |leaf: Condition| match conditions.as_leaf(leaf)? {
            Leaf::Passes(test) => Some(if leaf.is_negated() { !test } else { test }),
            _ => None,
        };
        let leaves = conditions.leaves(condition);
        self.algebra.solver.budget.spend(2 * leaves.len())?;
        let open: Vec<_> = leaves.into_iter().filter_map(as_test).collect();
        let Some(&first) = open.first() else { return Ok(false) };
        let forced = conditions.conjuncts(condition).into_iter().find_map(as_test);
        let alternatives = conditions.disjuncts(condition);
        if alternatives.len() > 1 && open.len() > 1 {
            pending
                .extend(alternatives.into_iter().map(|alternative| (tests.clone(), alternative)));
            return Ok(true);
        }

        let test = forced.unwrap_or(first);
        let may_pass = !self.is_surely_empty(&tests.with(test))?;
        let may_fail = forced.is_none() && !self.is_surely_empty(&tests.with(!test))?;
        if may_pass {
            let implied = forced.is_none() && !may_fail;
            pending.push((
                if implied { tests.clone() } else { tests.with(test) },
                self.assume(condition, test)?,
            ));
        }
        if may_fail {
            // Where passing can only help, the value need not be made to fail: it may just not count.
            // Constants are split exactly all the same, as a value then passes few of many tests.
            let must_fail = may_pass && (open.contains(&!test) || self.is_about_constants(test)?);
            pending.push((
                if must_fail { tests.with(!test) } else { tests.clone() },
                self.assume(condition, !test)?,
            ));
        }
        Ok(true)
    }

    /// Whether `test`, or its negation, compares a value with a list of scalars.
    pub(super) fn is_about_constants(&mut self, test: Test) -> Result<bool> {
        Ok(self.shape_of(Test::matches(test.subschema()))?.is_enumerated())
    }

    fn assume(&mut self, condition: Condition, passed: Test) -> Result<Condition> {
        Conditions::substitute(self, condition, &mut |_, leaf| {
            Ok(matches!(leaf, Leaf::Passes(test) if test.subschema() == passed.subschema())
                .then(|| (!passed.is_negated()).into()))
        })
    }

    /// What is left of `condition` if there is no member with this name.
    pub(super) fn without(&mut self, condition: Condition, name: NameId) -> Result<Condition> {
        Conditions::substitute(self, condition, &mut |this, leaf| {
            this.algebra.solver.budget.spend(1)?;
            let is_about_it = matches!(leaf, Leaf::AtLeast { keys, .. } if *this.algebra.conditions.keys(keys) == Keys::Name(name));
            Ok(is_about_it.then_some(Condition::FALSE))
        })
    }

    /// Whether `condition` holds if no more members come.
    pub(super) fn holds_at_end(&mut self, condition: Condition) -> Result<bool> {
        Ok(Conditions::substitute(self, condition, &mut |_, _| Ok(Some(Condition::FALSE)))?
            == Condition::TRUE)
    }

    /// The number of members that `condition` asks for, if it asks for nothing else.
    pub(super) fn as_count(&self, condition: Condition) -> Option<Count> {
        let conditions = &self.algebra.conditions;
        conditions.conjuncts(condition).into_iter().try_fold(Count::ANY, |so_far, conjunct| {
            match conditions.as_leaf(conjunct)? {
                Leaf::AtLeast { count, keys: Conditions::ALL_KEYS, test: Test::ANY } => {
                    Some(so_far.intersect(match conjunct.is_negated() {
                        true => Count::new(0, Some(count - 1)),
                        false => Count::new(count, None),
                    }))
                }
                _ => None,
            }
        })
    }
}
