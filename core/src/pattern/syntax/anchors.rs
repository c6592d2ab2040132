//! Anchors and word boundaries.

use super::Parser;
use crate::pattern::dialect::{Anchors, Syntax};
use crate::pattern::tree::{Kind, Side, Tree};
use crate::pattern::{Outcome, sets};
use crate::regex::Regex;

impl Parser<'_> {
    /// The anchor or word boundary that is next, if one is.
    pub(super) fn anchor(&mut self) -> Outcome<Option<Tree>> {
        let (start, dialect) = (self.offset(), self.source.dialect);
        let sign = match self.rest.as_bytes() {
            [sign @ (b'^' | b'$'), ..] | [b'\\', sign @ (b'A' | b'z' | b'b' | b'B'), ..] => *sign,
            [b'\\', b'Z', ..] if dialect.own_escapes.contains('Z') => b'z',
            // Most engines read these as the brackets.
            [b'\\', b'<' | b'>', ..] if dialect.syntax == Syntax::Rust => b'b',
            _ => return Ok(None),
        };
        self.rest = &self.rest[if self.sees("\\") { 2 } else { 1 }..];
        let place = self.since(start);
        let is_boundary = matches!(sign, b'b' | b'B');
        if dialect.anchors == Anchors::Refused || is_boundary && !dialect.backtracks {
            return Err(place.unsupported(
                "a regex of this format cannot have this anchor or word boundary; it describes a \
                 whole piece of text, so leave it out or spell out what may stand there",
            ));
        }
        if sign == b'b' && (self.sees("{start") || self.sees("{end")) {
            return Err(place.unsupported(r"write a one-sided boundary as (?<!\w) or (?!\w)"));
        }
        let within_line = || Regex::class(sets::of_characters(dialect.line_breaks).complement());
        let (kind, body) = match sign {
            b'b' | b'B' => {
                let word = Regex::class(self.shorthand('w', false));
                (Kind::Boundary { negated: sign == b'B' }, Some(Tree::plain(word)))
            }
            b'^' | b'$' if self.flags.multi_line => {
                let side = if sign == b'^' { Side::Behind } else { Side::Ahead };
                (Kind::Look { side, negated: true }, Some(Tree::plain(within_line())))
            }
            b'$' if dialect.anchors == Anchors::Python => {
                let line_feed = Tree::plain(Regex::text("\n").optional());
                let last = Tree::sequence(vec![line_feed, Tree::new(Kind::End, Vec::new())]);
                (Kind::Look { side: Side::Ahead, negated: false }, Some(last))
            }
            b'^' | b'A' => (Kind::Start, None),
            _ => (Kind::End, None),
        };
        Ok(Some(Tree::placed(kind, body.into_iter().collect(), place)))
    }
}

/// `tree`, less each `^` that nothing in it can come before, and each `$` that nothing can follow.
pub(super) fn without_outer(tree: &Tree) -> Tree {
    without_outer_at(&without_outer_at(tree, Side::Behind), Side::Ahead)
}

fn without_outer_at(tree: &Tree, side: Side) -> Tree {
    let mut parts = tree.parts().to_vec();
    let reads_text = |part: &Tree| part.facts().longest > 0;
    let outer = match (&tree.kind, side) {
        (Kind::Start, Side::Behind) | (Kind::End, Side::Ahead) => return Tree::empty(),
        (Kind::Sequence, Side::Behind) => {
            0..parts.iter().position(reads_text).map_or(parts.len(), |first| first + 1)
        }
        (Kind::Sequence, Side::Ahead) => {
            parts.iter().rposition(reads_text).unwrap_or(0)..parts.len()
        }
        (Kind::Repeat { count, .. }, _) if count.max == 1 => 0..1,
        (Kind::Choice | Kind::Group(_) | Kind::Atomic, _) => 0..parts.len(),
        _ => return tree.clone(),
    };
    parts[outer].iter_mut().for_each(|part| *part = without_outer_at(part, side));
    tree.with_parts(parts)
}
