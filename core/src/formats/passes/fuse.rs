//! Joins rule structure over single characters into terminals, which mask far faster.
//!
//! Longest match cannot lengthen a literal, or any terminal whose words all have one length. A
//! regular expression over those therefore means just its set of texts, and so does one terminal
//! for that set that may end at any match.

use crate::formats::ast::{Ast, Kind, NodeId, Operands, PerNode, Role};
use crate::formats::fault::Fallible;
use crate::formats::terminals::Terminals;
use crate::limits::Budget;
use crate::regex::{Count, Node, Regex, UNBOUNDED};

/// The most leaves of a fused terminal, with its rules written out. A derivative can take time in
/// proportion to their square, where the parser's is linear.
const MOST_LEAVES: u32 = 1000;
/// The greatest product of counts inside each other. A derivative can hold a term for each
/// combination of their values, where the parser shares them.
const MOST_COMBINATIONS: u64 = 10_000;
const DEEPEST: u32 = Regex::DEEPEST / 2;
/// A step that allows this many characters, as the letters do, lets much of a vocabulary through.
const WIDE: u32 = 26;
/// A loop that ends sooner than this lets few long tokens through.
const LONG: u64 = 8;

pub(super) fn fuse(ast: &mut Ast, terminals: &mut Terminals, budget: &mut Budget) -> Fallible<()> {
    let mut shapes = ast.table(None);
    for node in ast.reachable() {
        shapes[node] = match ast[node].kind {
            Kind::Literal(ref bytes) => Some(Shape::literal(bytes)),
            _ if ast.is_terminal(node) => {
                let language = terminals.language(ast, node, budget)?;
                language.has_fixed_length().then(|| Shape::pattern(language.term()))
            }
            _ => Shape::of_operator(ast, node, &shapes),
        };
    }
    let mut fusion = Fusion { is_visited: ast.table(false), pending: Vec::new(), ast, shapes };
    for rule in fusion.ast.definition_ids() {
        if fusion.ast[rule].role == Role::Rule {
            fusion.ast[rule].body = fusion.fused(fusion.ast[rule].body);
        }
    }
    while let Some(node) = fusion.pending.pop() {
        fusion.fuse_operands(node);
    }
    Ok(())
}

struct Fusion<'f, 'a> {
    ast: &'f mut Ast<'a>,
    shapes: PerNode<Option<Shape>>,
    is_visited: PerNode<bool>,
    /// Nodes that cannot be fused whole, though parts of them might.
    pending: Vec<NodeId>,
}

impl Fusion<'_, '_> {
    /// What to put in the place of `node`.
    fn fused(&mut self, node: NodeId) -> NodeId {
        match self.shapes[node] {
            _ if self.ast.is_terminal(node) => node,
            Some(shape) if shape.gains => self.ast.node(Kind::Fused, [node], self.ast[node].span),
            Some(_) => node,
            None => self.searched(node),
        }
    }

    fn searched(&mut self, node: NodeId) -> NodeId {
        if !std::mem::replace(&mut self.is_visited[node], true) {
            self.pending.push(node);
        }
        node
    }

    fn fuse_operands(&mut self, node: NodeId) {
        let operands = std::mem::take(&mut self.ast[node].operands);
        self.ast[node].operands = match self.ast[node].kind {
            Kind::Sequence => self.fuse_runs(&operands),
            // An item's repetitions have separators between them, so only what it repeats can fuse.
            Kind::Separated { .. } => operands.iter().map(|&it| self.searched(it)).collect(),
            _ => operands.iter().map(|&it| self.fused(it)).collect(),
        };
    }

    /// Fuses each longest run of parts that can be.
    fn fuse_runs(&mut self, mut parts: &[NodeId]) -> Operands {
        let mut fused = Operands::new();
        while !parts.is_empty() {
            let runs = parts.iter().scan(Shape::EMPTY, |run, &part| {
                *run = run.then(self.shapes[part]?)?;
                Some(*run)
            });
            let (last, shape) = runs.enumerate().last().unwrap_or((0, Shape::EMPTY));
            let (run, rest) = parts.split_at(last + 1);
            if run.len() > 1 && shape.gains {
                let sequence = self.ast.join(Kind::Sequence, run);
                fused.push(self.ast.node(Kind::Fused, [sequence], self.ast[sequence].span));
            } else {
                fused.extend(run.iter().map(|&part| self.fused(part)));
            }
            parts = rest;
        }
        fused
    }
}

/// What is known of an expression that can be fused. Only speed depends on it.
#[derive(Clone, Copy)]
struct Shape {
    leaves: u32,
    depth: u32,
    /// The greatest product of the values that nested counts can end at.
    combinations: u64,
    nullable: bool,
    /// Roughly, the most characters that any one step allows.
    breadth: u32,
    /// Whether it has a class or a loop. The parser is as quick with literals alone.
    gains: bool,
    ending: Ending,
}

/// Where a text can end, relative to a long loop over a wide class. A choice takes the greatest.
///
/// The scan of such a loop is the costly part of a mask. It is cheapest with the closing text in
/// the same terminal, as few tokens then leave it, and it is shared by all uses of that terminal.
/// So a rule is written out in those that use it until its loop is closed, and no further.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ending {
    /// Only after what closes the loop.
    Closed,
    /// There is a way through with no such loop.
    Plain,
    /// Within the loop.
    Open,
}

impl Shape {
    const EMPTY: Self = Self {
        leaves: 0,
        depth: 0,
        combinations: 1,
        nullable: true,
        breadth: 0,
        gains: false,
        ending: Ending::Plain,
    };

    fn literal(bytes: &[u8]) -> Self {
        Self { leaves: 1, depth: 1, nullable: bytes.is_empty(), breadth: 1, ..Self::EMPTY }
    }

    fn pattern(term: &Regex) -> Self {
        let breadth = if let Node::Class(class) = term.node() { class.len() } else { 1 };
        let (leaves, depth) = (term.facts().size, term.facts().depth + 1);
        Self { leaves, depth, nullable: term.is_nullable(), breadth, gains: true, ..Self::EMPTY }
    }

    /// A rule that is recursive has no shape yet where it is used, and so never gets one.
    fn of_operator(ast: &Ast, node: NodeId, shapes: &PerNode<Option<Self>>) -> Option<Self> {
        let mut operands = ast[node].operands.iter().map(|&operand| shapes[operand]);
        let shape = match ast[node].kind {
            Kind::Use(id) => {
                return shapes[ast[id].body].filter(|it| it.ending != Ending::Closed);
            }
            Kind::Sequence => operands.try_fold(Self::EMPTY, |run, part| run.then(part?))?,
            Kind::Choice => operands.reduce(|some, other| some?.or(other?))??,
            Kind::Repeat(count) => operands.next()??.repeated(count)?,
            _ => return None,
        };
        Self { depth: shape.depth + 1, ..shape }.bounded()
    }

    fn then(self, next: Self) -> Option<Self> {
        let ending = match (self.ending, next.ending) {
            (Ending::Open, _) if next.nullable => Ending::Open,
            (Ending::Open, Ending::Plain) if next.breadth < WIDE => Ending::Closed,
            (earlier, Ending::Plain) => earlier,
            (_, later) => later,
        };
        let (nullable, breadth) = (self.nullable && next.nullable, self.breadth.max(next.breadth));
        Some(Self { nullable, breadth, ending, ..self.or(next)? })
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
        };
        either.bounded()
    }

    fn repeated(self, count: Count) -> Option<Self> {
        // An exact count, such as the four digits of an escape, leaves no choice to track.
        let values = match count.max {
            0 | 1 | UNBOUNDED => 1,
            max => max - count.min + 1,
        };
        let combinations = self.combinations.saturating_mul(values);
        let is_nested = self.combinations > 1 && values > 1;
        let is_costly = count.max >= LONG && self.breadth >= WIDE && self.ending == Ending::Plain;
        (!is_nested || combinations <= MOST_COMBINATIONS).then_some(Self {
            combinations,
            nullable: self.nullable || count.min == 0,
            gains: self.gains || count.max > 1,
            ending: if is_costly { Ending::Open } else { self.ending },
            ..self
        })
    }

    fn bounded(self) -> Option<Self> {
        (self.leaves <= MOST_LEAVES && self.depth <= DEEPEST).then_some(self)
    }
}
