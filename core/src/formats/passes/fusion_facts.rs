//! Which expressions can be fused into one terminal, and which of those gain by it.

use super::characters::{Characters, WIDE, breadth};
use super::gap::Gap;
use crate::formats::ast::{Ast, AstId, ExprKind};
use crate::formats::language::Language;
use crate::regex::{Count, Regex, UNBOUNDED};
use crate::util::Id;

/// The most leaves of a fused terminal, with its rules written out. A derivative can take time in
/// proportion to their square, where the parser's is linear.
const MOST_LEAVES: u32 = 1000;
/// The greatest product of counts inside each other. A derivative can hold a term for each
/// combination of their values, where the parser shares them.
const MOST_COMBINATIONS: u64 = 10_000;
const DEEPEST: u32 = Regex::DEEPEST / 2;
/// A loop that ends sooner than this lets few long tokens through.
const LONG: u64 = 8;

/// The facts of each node that can be fused. Passes add nodes, so it may lag behind the tree.
pub(super) struct FusionTable(Vec<Option<FusionFacts>>);

impl FusionTable {
    pub fn find(ast: &Ast, characters: &Characters, gap: &Gap) -> Self {
        let mut fusion = Self(vec![None; ast.node_ids().len()]);
        for node in ast.reachable() {
            fusion.0[node.index()] = match (&ast[node].kind, characters.rigid(node)) {
                _ if ast.unfusible.contains(&node) => None,
                (ExprKind::Literal(bytes), _) => {
                    FusionFacts::literal(bytes).after(gap, || Language::literal(bytes))
                }
                (_, Some(language)) => {
                    FusionFacts::pattern(language.term()).after(gap, || language.clone())
                }
                _ => fusion.of_operator(ast, node),
            };
        }
        fusion
    }

    pub fn of(&mut self, ast: &Ast, node: AstId) -> Option<FusionFacts> {
        while self.0.len() <= node.index() {
            self.0.push(self.of_operator(ast, AstId::new(self.0.len())));
        }
        self.0[node.index()]
    }

    /// A rule that is recursive has no facts yet where it is used, and so never gets any.
    fn of_operator(&self, ast: &Ast, node: AstId) -> Option<FusionFacts> {
        let known = |node: &AstId| *self.0.get(node.index())?;
        let mut operands = ast[node].operands.iter().map(known);
        let facts = match ast[node].kind {
            ExprKind::Literal(ref bytes) if bytes.is_empty() => {
                return Some(FusionFacts::literal(bytes));
            }
            _ if ast.is_terminal(node) => return None,
            ExprKind::Use(id) => {
                return known(&ast[id].body).filter(|it| it.ending != LoopEnding::Closed);
            }
            ExprKind::Sequence => {
                operands.try_fold(FusionFacts::EMPTY, |run, part| run.then(part?))?
            }
            ExprKind::Choice => operands.reduce(|some, other| some?.or(other?))??,
            ExprKind::Repeat(count) => operands.next()??.repeated(count)?,
            _ => return None,
        };
        FusionFacts { depth: facts.depth + 1, ..facts }.bounded()
    }
}

/// What is known of an expression that can be fused.
#[derive(Clone, Copy)]
pub(super) struct FusionFacts {
    leaves: u32,
    depth: u32,
    /// The greatest product of the values that nested counts can end at.
    combinations: u64,
    nullable: bool,
    /// Roughly, the most characters that any one step allows.
    breadth: u32,
    /// Whether it has a class or a loop. The parser is as quick with literals alone.
    pub gains: bool,
    ending: LoopEnding,
    has_lexemes: bool,
    /// Whether it can follow another lexeme in one terminal, with any ignored text between them.
    can_follow: bool,
}

/// Where a text can end, relative to a long loop over a wide class. A choice takes the greatest.
///
/// The scan of such a loop is the costly part of a mask. It is cheapest with the closing text in
/// the same terminal, as few tokens then leave it, and it is shared by all uses of that terminal.
/// So a rule is written out in those that use it until its loop is closed, and no further.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LoopEnding {
    /// Only after what closes the loop.
    Closed,
    /// There is a way through with no such loop.
    Plain,
    /// Within the loop.
    Open,
}

impl FusionFacts {
    pub const EMPTY: Self = Self {
        leaves: 0,
        depth: 0,
        combinations: 1,
        nullable: true,
        breadth: 0,
        gains: false,
        ending: LoopEnding::Plain,
        has_lexemes: false,
        can_follow: false,
    };

    const LEAF: Self = Self { leaves: 1, depth: 1, breadth: 1, ..Self::EMPTY };

    fn literal(bytes: &[u8]) -> Self {
        Self { nullable: bytes.is_empty(), has_lexemes: !bytes.is_empty(), ..Self::LEAF }
    }

    fn pattern(term: &Regex) -> Self {
        Self {
            leaves: term.facts().size,
            depth: term.facts().depth + 1,
            nullable: term.is_nullable(),
            breadth: breadth(term).max(1),
            gains: true,
            has_lexemes: true,
            ..Self::LEAF
        }
    }

    /// The facts of a terminal with this `language`, where `gap` may stand before it.
    fn after(self, gap: &Gap, language: impl FnOnce() -> Language) -> Option<Self> {
        let can_follow = match gap {
            _ if !self.has_lexemes => false,
            Gap::Nothing => true,
            _ if self.nullable => return None,
            Gap::Regular(gap) => {
                gap.always_leads_to(&Some(language()).filter(|it| it.over_scalars().is_some())?)
            }
            Gap::Irregular => false,
        };
        Some(Self { can_follow, ..self })
    }

    pub fn then(self, next: Self) -> Option<Self> {
        if self.has_lexemes && next.has_lexemes && !next.can_follow {
            return None;
        }
        let can_follow = if self.has_lexemes { self.can_follow } else { next.can_follow };
        let ending = match (self.ending, next.ending) {
            (LoopEnding::Open, _) if next.nullable => LoopEnding::Open,
            (LoopEnding::Open, LoopEnding::Plain) if next.breadth < WIDE => LoopEnding::Closed,
            (earlier, LoopEnding::Plain) => earlier,
            (_, later) => later,
        };
        let (nullable, breadth) = (self.nullable && next.nullable, self.breadth.max(next.breadth));
        Some(Self { nullable, breadth, ending, can_follow, ..self.or(next)? })
    }

    fn or(self, other: Self) -> Option<Self> {
        let either = Self {
            leaves: self.leaves.saturating_add(other.leaves),
            depth: self.depth.max(other.depth),
            combinations: self.combinations.max(other.combinations),
            nullable: self.nullable || other.nullable,
            breadth: self.breadth.saturating_add(other.breadth),
            gains: self.gains || other.gains,
            ending: self.ending.max(other.ending),
            has_lexemes: self.has_lexemes || other.has_lexemes,
            can_follow: self.can_follow || other.can_follow,
        };
        either.bounded()
    }

    fn repeated(self, count: Count) -> Option<Self> {
        if count.max > 1 && self.has_lexemes && !self.can_follow {
            return None;
        }
        // An exact count, such as the four digits of an escape, leaves no choice to track.
        let values = match count.max {
            0 | 1 | UNBOUNDED => 1,
            max => max - count.min + 1,
        };
        let combinations = self.combinations.saturating_mul(values);
        let is_nested = self.combinations > 1 && values > 1;
        let is_costly =
            count.max >= LONG && self.breadth >= WIDE && self.ending == LoopEnding::Plain;
        (!is_nested || combinations <= MOST_COMBINATIONS).then_some(Self {
            combinations,
            nullable: self.nullable || count.min == 0,
            gains: self.gains || count.max > 1,
            ending: if is_costly { LoopEnding::Open } else { self.ending },
            ..self
        })
    }

    fn bounded(self) -> Option<Self> {
        (self.leaves <= MOST_LEAVES && self.depth <= DEEPEST).then_some(self)
    }
}
