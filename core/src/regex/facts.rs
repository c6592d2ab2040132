//! What a term's structure alone says about its language.

use super::{Count, Encoding, Node, Regex, UNBOUNDED};

/// Properties worked out once, when a term is built, from those of its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    /// The language holds the empty word.
    pub nullable: bool,
    /// The language certainly holds a word. If false, only a search can tell.
    pub inhabited: bool,
    /// The term has only classes, sequences, unions and repeats. Then `shortest` and `longest`
    /// are reached, and `slack` holds.
    pub plain: bool,
    /// Every symbol of every word fits a byte.
    pub over_bytes: bool,
    /// The term has a repeat or a length whose count is bounded, and may be one of several.
    pub ranged: bool,
    /// The library made the term once for the process, so it is no part of any grammar's size.
    pub built_in: bool,
    /// The deepest recursion that a function of the term needs, given that it loops, rather than
    /// recurses, along the right of a concatenation.
    pub depth: u32,
    /// The nodes of the term written out as a tree, which sharing can make exponentially many.
    pub size: u32,
    /// Those of them that a search meets if it stops at the first symbol of each word.
    pub front: u16,
    /// No word is shorter.
    pub shortest: u64,
    /// No word is longer.
    pub longest: u64,
    /// Any prefix of a word can be completed with at most this many symbols.
    pub slack: u64,
}

fn front_of(node: &Node, size: u32) -> u16 {
    let of = |term: &Regex| term.facts().front;
    match node {
        Node::Concat(first, rest) if first.is_nullable() => of(first).saturating_add(of(rest)),
        Node::Concat(inner, _)
        | Node::Repeat(inner, _)
        | Node::Sized(inner, _)
        | Node::Encoded(inner, _) => of(inner),
        Node::Union(operands) => operands.iter().map(of).fold(0, u16::saturating_add),
        _ => size.try_into().unwrap_or(u16::MAX),
    }
}

impl Facts {
    const EMPTY_WORD: Self = Self {
        nullable: true,
        inhabited: true,
        plain: true,
        over_bytes: true,
        ranged: false,
        built_in: false,
        depth: 0,
        size: 1,
        front: 1,
        shortest: 0,
        longest: 0,
        slack: 0,
    };

    const UNKNOWN: Self = Self {
        nullable: false,
        inhabited: false,
        plain: false,
        longest: UNBOUNDED,
        slack: UNBOUNDED,
        ..Self::EMPTY_WORD
    };

    pub(super) fn of(node: &Node) -> Self {
        let mut facts = match node {
            Node::Nothing => Self { shortest: UNBOUNDED, longest: 0, ..Self::UNKNOWN },
            Node::Empty => Self::EMPTY_WORD,
            Node::Class(class) => Self {
                nullable: false,
                over_bytes: class.ranges().iter().all(|&(_, last)| last <= 0xFF),
                shortest: 1,
                longest: 1,
                slack: 1,
                ..Self::EMPTY_WORD
            },
            Node::Words(words) => Self {
                nullable: words.is_nullable(),
                inhabited: true,
                over_bytes: false,
                longest: words.length_bound(),
                ..Self::UNKNOWN
            },
            Node::Multiples(multiples) => {
                Self { nullable: multiples.is_nullable(), inhabited: true, ..Self::UNKNOWN }
            }
            Node::Concat(first, rest) => first.facts().nested().then(rest.facts()),
            Node::Union(operands) => Self::fold(operands, Self::or),
            Node::Intersection(operands) => Self::fold(operands, Self::and),
            Node::Difference(kept, removed) => kept.facts().minus(removed.facts()).nested(),
            Node::Repeat(body, count) => body.facts().repeated(*count).nested(),
            Node::Sized(body, count) => body.facts().sized(*count).nested(),
            Node::Shortest(body) => Self { plain: false, ..body.facts().nested() },
            Node::Encoded(content, encoding) => content.facts().encoded(*encoding).nested(),
            Node::Digits(digits) => {
                let targets = digits.targets.iter().map(|edge| edge.target.facts());
                Self {
                    inhabited: targets.clone().any(|target| target.inhabited),
                    depth: targets.map(|target| target.depth + 1).max().unwrap_or(0),
                    ..Self::UNKNOWN
                }
            }
        };
        facts.inhabited |= facts.nullable;
        Self { built_in: false, front: front_of(node, facts.size), ..facts }
    }

    fn fold(operands: &[Regex], join: fn(Self, &Self) -> Self) -> Self {
        operands[1..].iter().map(Regex::facts).fold(*operands[0].facts(), join).nested()
    }

    fn nested(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn then(self, rest: &Self) -> Self {
        Self {
            nullable: self.nullable && rest.nullable,
            inhabited: self.inhabited && rest.inhabited,
            shortest: self.shortest.saturating_add(rest.shortest),
            longest: self.longest.saturating_add(rest.longest),
            slack: self.slack.saturating_add(rest.shortest).max(rest.slack),
            ..self.or(rest)
        }
    }

    fn or(self, other: &Self) -> Self {
        Self {
            built_in: false,
            front: 0,
            nullable: self.nullable || other.nullable,
            inhabited: self.inhabited || other.inhabited,
            plain: self.plain && other.plain,
            over_bytes: self.over_bytes && other.over_bytes,
            ranged: self.ranged || other.ranged,
            depth: self.depth.max(other.depth),
            size: self.size.saturating_add(other.size),
            shortest: self.shortest.min(other.shortest),
            longest: self.longest.max(other.longest),
            slack: self.slack.max(other.slack),
        }
    }

    fn and(self, other: &Self) -> Self {
        Self {
            nullable: self.nullable && other.nullable,
            over_bytes: self.over_bytes || other.over_bytes,
            depth: self.depth.max(other.depth),
            size: self.size.saturating_add(other.size),
            shortest: self.shortest.max(other.shortest),
            longest: self.longest.min(other.longest),
            ..Self::UNKNOWN
        }
    }

    fn minus(self, removed: &Self) -> Self {
        let sticks_out = self.shortest < removed.shortest || self.longest > removed.longest;
        Self {
            nullable: self.nullable && !removed.nullable,
            inhabited: self.plain && sticks_out,
            plain: false,
            depth: self.depth.max(removed.depth),
            size: self.size.saturating_add(removed.size),
            ..self
        }
    }

    fn repeated(self, count: Count) -> Self {
        let others = self.shortest.saturating_mul(count.min.saturating_sub(1));
        Self {
            nullable: count.min == 0,
            ranged: self.ranged || is_ranged(count),
            shortest: self.shortest.saturating_mul(count.min),
            longest: self.longest.saturating_mul(count.max),
            slack: self.slack.saturating_add(others),
            ..self
        }
    }

    fn sized(self, count: Count) -> Self {
        // A word that reaches `min` can be cut there and completed within the slack.
        let fits = self.shortest >= count.min
            || self.longest >= count.min && count.min.saturating_add(self.slack) <= count.max;
        Self {
            nullable: self.nullable && count.min == 0,
            inhabited: self.plain && self.shortest <= count.max && fits,
            plain: false,
            ranged: self.ranged || is_ranged(count),
            shortest: self.shortest.max(count.min),
            longest: self.longest.min(count.max),
            ..self
        }
    }

    fn encoded(self, encoding: Encoding) -> Self {
        let utf8 = encoding == Encoding::Utf8;
        Self {
            nullable: self.nullable && utf8,
            // An escape needs a word that is not empty.
            inhabited: self.inhabited && (encoding != Encoding::JsonEscape || !self.nullable),
            depth: self.depth,
            size: self.size,
            shortest: self.shortest,
            longest: if utf8 { self.longest.saturating_mul(4) } else { UNBOUNDED },
            ..Self::UNKNOWN
        }
    }
}

fn is_ranged(count: Count) -> bool {
    count.min < count.max && (2..UNBOUNDED).contains(&count.max)
}
