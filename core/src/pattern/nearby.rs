//! Resolves the assertions that see only the text next to them.
//!
//! In `[a-z-]{1,63}(?<!-)` the look-behind sees only what the repeat took, so the two are the
//! repeat's texts less those that end in `-`. In `\bset`, a word character surely follows, so the
//! boundary only says that none came before.

use super::join::Joiner;
use super::tree::{Side, Tree, TreeKind};
use super::{PatternResult, narrowed};
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::{Class, Node, Regex};

/// The same language as that of a joined `tree`, with fewer assertions.
pub(super) fn resolve(tree: &Tree, budget: &mut Budget) -> PatternResult<Tree> {
    budget.spend(1)?;
    if !tree.facts().asserts {
        return Ok(tree.clone());
    }
    let parts =
        tree.parts().iter().map(|part| resolve(part, budget)).collect::<PatternResult<_>>()?;
    let tree = Joiner::Merging.rebuild(tree, parts)?;
    if !matches!(tree.kind, TreeKind::Sequence) {
        return Ok(tree);
    }
    let mut parts = tree.parts().to_vec();
    let leading = parts.iter().take_while(|part| part.is_assertion()).count();
    let is_anchored = parts[..leading].iter().any(|part| matches!(part.kind, TreeKind::Start));
    // The parts on either side of the run of assertions in hand.
    let (mut before, mut after) = (None, leading);
    for index in 0..parts.len() {
        if index == after {
            let run = parts[index + 1..].iter().take_while(|part| part.is_assertion()).count();
            (before, after) = (Some(index), index + 1 + run);
        } else {
            let is_all_before = is_anchored && before == Some(leading);
            Spot { parts: &mut parts, index, before, after, is_all_before }.resolve(budget)?;
        }
    }
    Joiner::Merging.rebuild(&tree, parts)
}

/// An assertion in a sequence, and the parts next to it that read text.
struct Spot<'a> {
    parts: &'a mut [Tree],
    index: usize,
    before: Option<usize>,
    after: usize,
    /// Whether the part before it begins where the text does.
    is_all_before: bool,
}

impl Spot<'_> {
    fn resolve(&mut self, budget: &mut Budget) -> PatternResult<()> {
        if let TreeKind::Boundary { negated } = self.parts[self.index].kind {
            self.make_one_sided(negated, budget)?;
        }
        let assertion = &self.parts[self.index];
        let TreeKind::Look { side, negated } = assertion.kind else { return Ok(()) };
        let (Some(sought), Some((at, texts))) = (assertion.body().as_plain(), self.neighbour(side))
        else {
            return Ok(());
        };
        let is_covered = texts.facts().shortest >= sought.facts().longest;
        if is_covered || side == Side::Behind && self.is_all_before {
            let kept = with_edge(texts, side, sought, negated, budget)?;
            Solver::check_depth(&kept)?;
            (self.parts[at], self.parts[self.index]) = (Tree::plain(kept), Tree::empty());
        }
        Ok(())
    }

    /// Turns a word boundary into a look to one side, if what stands on the other is known.
    fn make_one_sided(&mut self, is_negated: bool, budget: &mut Budget) -> PatternResult<()> {
        let boundary = self.parts[self.index].clone();
        let word = boundary.body().as_plain().expect("a boundary has the class of a word");
        for (known, side) in [(Side::Behind, Side::Ahead), (Side::Ahead, Side::Behind)] {
            if let Some((_, texts)) = self.neighbour(known)
                && let Some(is_word) = is_edge_in(texts, known, word, budget)?
            {
                let look = TreeKind::Look { side, negated: is_word != is_negated };
                self.parts[self.index] =
                    Tree::placed(look, boundary.parts().into(), boundary.place());
                break;
            }
        }
        Ok(())
    }

    /// The index and the texts of the neighbour on one side, if that is plain.
    fn neighbour(&self, side: Side) -> Option<(usize, &Regex)> {
        let at = if side == Side::Behind { self.before? } else { self.after };
        Some((at, self.parts.get(at)?.as_plain()?))
    }
}

/// Those of `texts` in which a look to that side of them finds `sought`, or does not.
fn with_edge(
    texts: &Regex,
    side: Side,
    sought: &Regex,
    negated: bool,
    budget: &mut Budget,
) -> PatternResult<Regex> {
    if let Some(is_found) = is_edge_in(texts, side, sought, budget)? {
        return Ok(if is_found == negated { Regex::nothing() } else { texts.clone() });
    }
    if let (Node::Class(class), Node::Class(sought)) = (texts.node(), sought.node()) {
        let removed = if negated { sought.clone() } else { sought.complement() };
        return Ok(Regex::class(class.without(&removed)));
    }
    let found = match side {
        Side::Behind => Regex::any_text().then(sought.clone()),
        Side::Ahead => sought.clone().then(Regex::any_text()),
    };
    Ok(narrowed(texts.clone(), found, negated))
}

/// Whether the character that a look to that side of `texts` sees first is always in a class, or
/// never. It is `None` if their structure shows neither.
fn is_edge_in(
    texts: &Regex,
    side: Side,
    class: &Regex,
    budget: &mut Budget,
) -> PatternResult<Option<bool>> {
    let Node::Class(class) = class.node() else { return Ok(None) };
    if texts.is_nullable() {
        return Ok(None);
    }
    let (mut may_be_in, mut may_be_out, mut pending) = (false, false, vec![texts]);
    while let Some(term) = pending.pop() {
        budget.spend(1)?;
        match term.node() {
            Node::Nothing | Node::Empty => {}
            Node::Class(edge) => {
                budget.spend(edge.ranges().len())?;
                may_be_in |= overlap(edge, class);
                may_be_out |= !edge.ranges().iter().all(|&(first, last)| class.covers(first, last));
            }
            Node::Concat(first, rest) => {
                let (near, far) = if side == Side::Ahead { (first, rest) } else { (rest, first) };
                pending.push(near);
                pending.extend(near.is_nullable().then_some(far));
            }
            Node::Union(operands) => pending.extend(operands),
            Node::Repeat(body, _) | Node::Sized(body, _) | Node::Difference(body, _) => {
                pending.push(body);
            }
            _ => return Ok(None),
        }
    }
    Ok((may_be_in != may_be_out).then_some(may_be_in))
}

fn overlap(a: &Class, b: &Class) -> bool {
    a.ranges().iter().any(|&(first, last)| match b.locate(first) {
        (true, _) => true,
        (false, until) => until < last,
    })
}
