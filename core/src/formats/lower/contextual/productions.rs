//! The rules as plain productions, in the shape that Lark gives them: the states of its automaton depend
//! on that shape. Options and choices are multiplied out, and equal loops share one left-recursive rule.

use foldhash::HashMap;

use super::terminals::{Ranked, is_empty_string};
use crate::formats::ast::{Ast, AstId, DefinitionId, DefinitionKind, ExprKind};
use crate::formats::fault::{At, Fallible};
use crate::limits::Budget;
use crate::regex::{Count, UNBOUNDED};
use crate::util::{Metered, sort_distinct};

/// Lark writes out a count below this.
const LEAST_FACTORED: u64 = 50;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum BnfSymbol {
    /// By its rank.
    Terminal(usize),
    /// An exact token or a child, which competes with no terminal.
    Outside(AstId),
    Rule(usize),
}

type RightSides = Vec<Vec<BnfSymbol>>;

pub(super) struct Productions {
    /// The alternatives of each rule. The first rule reads the start, and none reads it.
    pub rules: Metered<Vec<RightSides>>,
}

impl Productions {
    pub fn of(ast: &Ast, ranked: &Ranked, budget: &mut Budget) -> Fallible<Self> {
        let mut writer = ProductionWriter {
            ast,
            ranked,
            budget,
            rules: vec![Vec::new()].into(),
            named: HashMap::default(),
            repeats: HashMap::default(),
            pending: vec![(0, ast.root())],
        };
        while let Some((rule, body)) = writer.pending.pop() {
            let alternatives = writer.alternatives(body).at(ast[body].span)?;
            writer.define(rule, alternatives);
        }
        Ok(Self { rules: writer.rules })
    }
}

struct ProductionWriter<'w, 'a> {
    ast: &'w Ast<'a>,
    ranked: &'w Ranked,
    budget: &'w mut Budget,
    rules: Metered<Vec<RightSides>>,
    named: HashMap<DefinitionId, usize>,
    /// The rules made for loops and large counts.
    repeats: HashMap<(RightSides, Count), usize>,
    pending: Vec<(usize, AstId)>,
}

impl ProductionWriter<'_, '_> {
    fn alternatives(&mut self, node: AstId) -> Fallible<RightSides> {
        let (ast, only) = (self.ast, |symbol| Ok(vec![vec![symbol]]));
        let mut all = Vec::new();
        match ast[node].kind {
            _ if is_empty_string(ast, node) => all.push(Vec::new()),
            _ if ast.is_terminal(node) => {
                return only(BnfSymbol::Terminal(self.ranked.ranks[&node]));
            }
            ExprKind::Use(id) if ast[id].role == DefinitionKind::Child => {
                return only(BnfSymbol::Outside(ast[id].body));
            }
            ExprKind::Use(id) => return only(self.named_rule(id)),
            ExprKind::Sequence => {
                all.push(Vec::new());
                for &part in &ast[node].operands {
                    let next = self.alternatives(part)?;
                    all = self.joined(all, &next)?;
                }
            }
            ExprKind::Choice => {
                for &alternative in &ast[node].operands {
                    all.extend(self.alternatives(alternative)?);
                }
            }
            ExprKind::Repeat(count) => {
                let round = self.alternatives(ast[node].operands[0])?;
                all = self.repeated(&round, count)?;
            }
            ExprKind::Tokens(_) | ExprKind::Slot(_) | ExprKind::Inline { .. } | ExprKind::Json => {
                return only(BnfSymbol::Outside(node));
            }
            _ => return Err(super::not_in_lark(ast[node].span)),
        }
        sort_distinct!(all);
        Ok(all)
    }

    fn named_rule(&mut self, id: DefinitionId) -> BnfSymbol {
        BnfSymbol::Rule(*self.named.entry(id).or_insert_with(|| {
            self.rules.push(Vec::new());
            self.pending.push((self.rules.len() - 1, self.ast[id].body));
            self.rules.len() - 1
        }))
    }

    fn define(&mut self, rule: usize, alternatives: RightSides) {
        self.rules.hold(alternatives.iter().map(|it| size_of_val(it) + size_of_val(&it[..])).sum());
        self.rules[rule] = alternatives;
    }

    /// Each of `heads` with each of `tails` after it.
    fn joined(&mut self, mut heads: RightSides, tails: &RightSides) -> Fallible<RightSides> {
        if let [tail] = &tails[..] {
            self.budget.spend(heads.len().saturating_mul(1 + tail.len()))?;
            heads.iter_mut().for_each(|head| head.extend(tail));
            return Ok(heads);
        }
        let mut all = Vec::new();
        for (head, tail) in heads.iter().flat_map(|head| tails.iter().map(move |it| (head, it))) {
            self.budget.spend(4 + head.len() + tail.len())?;
            all.push([&head[..], tail].concat());
        }
        sort_distinct!(all);
        Ok(all)
    }

    fn repeated(&mut self, round: &RightSides, count: Count) -> Fallible<RightSides> {
        let mut all = Vec::from_iter((count.min == 0).then(Vec::new));
        let count = Count { min: count.min.max(1), ..count };
        if count.max >= LEAST_FACTORED {
            all.push(vec![self.repeating_rule(round, count)?]);
            return Ok(all);
        }
        let mut rounds = vec![Vec::new()];
        for made in 1..=count.max {
            rounds = self.joined(rounds, round)?;
            all.extend(rounds.iter().filter(|_| made >= count.min).cloned());
        }
        Ok(all)
    }

    /// The rule for at least one round. A count is halved, so this recurses once or twice for each bit.
    fn repeating_rule(&mut self, round: &RightSides, count: Count) -> Fallible<BnfSymbol> {
        self.budget.spend(round.iter().map(|it| 4 + it.len()).sum())?;
        let (key, rule) = ((round.clone(), count), self.rules.len());
        if let Some(&known) = self.repeats.get(&key) {
            return Ok(BnfSymbol::Rule(known));
        }
        self.rules.push(Vec::new());
        self.repeats.insert(key, rule);
        let alternatives = match (count.min, count.max) {
            (1, 1) => round.clone(),
            (1, UNBOUNDED) => {
                [round.clone(), self.joined(vec![vec![BnfSymbol::Rule(rule)]], round)?].concat()
            }
            _ => {
                let rules = |parts: Vec<Count>| -> Fallible<Vec<_>> {
                    parts.into_iter().map(|part| self.repeating_rule(round, part)).collect()
                };
                count.split().into_iter().map(rules).collect::<Fallible<_>>()?
            }
        };
        self.define(rule, alternatives);
        Ok(BnfSymbol::Rule(rule))
    }
}
