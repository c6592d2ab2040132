//! Anchors and word boundaries.

use super::PatternParser;
use crate::pattern::dialect::{Anchors, RegexSyntax};
use crate::pattern::tree::{Side, Tree, TreeKind};
use crate::pattern::{PatternResult, sets};
use crate::regex::Regex;

impl PatternParser<'_> {
    /// The anchor or word boundary that is next, if one is.
    pub(super) fn anchor(&mut self) -> PatternResult<Option<Tree>> {
        let (start, dialect) = (self.offset(), self.source.dialect);
        let sign = match self.rest.as_bytes() {
            [sign @ (b'^' | b'$'), ..] | [b'\\', sign @ (b'A' | b'z' | b'b' | b'B'), ..] => *sign,
            [b'\\', b'Z', ..] if dialect.own_escapes.contains('Z') => b'z',
            // Most engines read these as the brackets.
            [b'\\', b'<' | b'>', ..] if dialect.syntax == RegexSyntax::Rust => b'b',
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
                (TreeKind::Boundary { negated: sign == b'B' }, Some(Tree::plain(word)))
            }
            b'^' | b'$' if self.flags.multi_line => {
                let side = if sign == b'^' { Side::Behind } else { Side::Ahead };
                (TreeKind::Look { side, negated: true }, Some(Tree::plain(within_line())))
            }
            b'$' if dialect.anchors == Anchors::Python => {
                let line_feed = Tree::plain(Regex::text("\n").optional());
                let last = Tree::sequence(vec![line_feed, Tree::new(TreeKind::End, Vec::new())]);
                (TreeKind::Look { side: Side::Ahead, negated: false }, Some(last))
            }
            b'^' | b'A' => (TreeKind::Start, None),
            _ => (TreeKind::End, None),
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
        (TreeKind::Start, Side::Behind) | (TreeKind::End, Side::Ahead) => return Tree::empty(),
        (TreeKind::Sequence, Side::Behind) => {
            0..parts.iter().position(reads_text).map_or(parts.len(), |first| first + 1)
        }
        (TreeKind::Sequence, Side::Ahead) => {
            parts.iter().rposition(reads_text).unwrap_or(0)..parts.len()
        }
        (TreeKind::Repeat { count, .. }, _) if count.max == 1 => 0..1,
        (TreeKind::Choice | TreeKind::Group(_) | TreeKind::Atomic, _) => 0..parts.len(),
        _ => return tree.clone(),
    };
    parts[outer].iter_mut().for_each(|part| *part = without_outer_at(part, side));
    tree.with_parts(parts)
}
