//! Groups of every kind, inline flags, and the back-references that name groups.

use super::{PatternParser, leading};
use crate::pattern::dialect::RegexSyntax;
use crate::pattern::tree::{Side, Tree, TreeKind};
use crate::pattern::{PatternError, PatternResult};

/// What the start of a group makes of its body.
enum Opening {
    Transparent,
    Wrapping(TreeKind),
    /// There is no body.
    Whole(Tree),
}

impl<'a> PatternParser<'a> {
    pub(super) fn group(&mut self, depth: usize) -> PatternResult<Tree> {
        let (start, outer_flags, was_negated) = (self.offset(), self.flags, self.is_negated);
        let kind = match self.opening(depth)? {
            Opening::Whole(tree) => return Ok(tree),
            Opening::Transparent => None,
            Opening::Wrapping(kind) => Some(kind),
        };
        self.is_negated ^= matches!(kind, Some(TreeKind::Look { negated: true, .. }));
        let body = self.choice(depth)?;
        (self.flags, self.is_negated) = (outer_flags, was_negated);
        self.close(start, kind, body)
    }

    #[inline(never)]
    fn opening(&mut self, depth: usize) -> PatternResult<Opening> {
        const LOOKS: [(&str, Side, bool); 4] = [
            ("=", Side::Ahead, false),
            ("!", Side::Ahead, true),
            ("<=", Side::Behind, false),
            ("<!", Side::Behind, true),
        ];
        let start = self.offset();
        self.eat("(");
        let too_deep = self.limits.admit_depth(depth);
        too_deep.map_err(|error| PatternError { error, place: Some(self.since(start)) })?;
        self.skip_space();
        if !self.eat("?") {
            Ok(self.capture())
        } else if let Some((_, side, negated)) = LOOKS.into_iter().find(|it| self.eat(it.0)) {
            self.require_backtracking(start, "look-around", "as in /[^a]/ for /(?!a)./")?;
            Ok(Opening::Wrapping(TreeKind::Look { side, negated }))
        } else if self.eat(">") {
            self.require_backtracking(start, "an atomic group", "as in /[^,]*,/ for /(?>.*?,)/")?;
            Ok(Opening::Wrapping(TreeKind::Atomic))
        } else if self.eat("<") || self.eat("P<") {
            let (name, opening) = (self.name(start, '>')?, self.capture());
            let number = Some(self.found.groups);
            self.found.names.entry(name).and_modify(|it| *it = None).or_insert(number);
            Ok(opening)
        } else if self.eat("P=") {
            self.named_reference(start, ')').map(Opening::Whole)
        } else {
            self.switch_flags(start)
        }
    }

    fn capture(&mut self) -> Opening {
        self.found.groups += 1;
        match &self.kept_groups {
            Some(kept) if kept.contains(&self.found.groups) => {
                Opening::Wrapping(TreeKind::Group(self.found.groups))
            }
            _ => Opening::Transparent,
        }
    }

    #[inline(never)]
    fn close(&mut self, start: usize, kind: Option<TreeKind>, body: Tree) -> PatternResult<Tree> {
        if !self.eat(")") {
            let opening = self.place(start, start + 1);
            return Err(opening.fail(self.source.dialect.malformed, "a `)` is missing"));
        }
        match kind {
            Some(kind) => self.checked(Tree::placed(kind, vec![body], self.since(start))),
            None => Ok(body),
        }
    }

    /// Reads the flags after `(?`, and the `:` or `)` that ends them.
    fn switch_flags(&mut self, start: usize) -> PatternResult<Opening> {
        let (mut is_on, known) = (true, self.source.dialect.inline_flags);
        loop {
            let (at, letter) = (self.offset(), self.next(start)?);
            match letter {
                ':' => return Ok(Opening::Transparent),
                ')' => return Ok(Opening::Whole(Tree::empty())),
                '-' if is_on => is_on = false,
                _ if !known.contains(letter) && !"mURua".contains(letter) => {
                    let message = format!(
                        "this is neither a flag ({known}) nor a kind of group that can be enforced"
                    );
                    return Err(self.since(at).fail(self.source.dialect.foreign, message));
                }
                _ if !known.contains(letter) || letter == 'u' && is_on == self.flags.bytes => {
                    let message = format!("the flag {letter} cannot be switched here");
                    return Err(self.since(at).unsupported(message));
                }
                'i' => self.flags.ignore_case = is_on,
                's' => self.flags.dot_all = is_on,
                'x' => self.flags.verbose = is_on,
                'm' => self.flags.multi_line = is_on,
                'a' => self.flags.ascii = is_on,
                'U' => self.flags.swap_greed = is_on,
                'u' if is_on => self.flags.ascii = false,
                _ => {}
            }
        }
    }

    /// Reads a group's name, and the sign that ends it.
    fn name(&mut self, start: usize, end: char) -> PatternResult<&'a str> {
        let is_in_name = |it: char| it.is_alphanumeric() || "_.[]".contains(it);
        let is_name = |name: &str| !name.is_empty() && name.chars().all(is_in_name);
        match self.rest.split_once(end) {
            Some((name, rest)) if self.syntax() == RegexSyntax::Ecma || is_name(name) => {
                self.rest = rest;
                Ok(name)
            }
            _ => Err(self.malformed(start, format!("a name and a `{end}` must follow"))),
        }
    }

    /// `\1` or `\k<name>`, if one is next.
    pub(super) fn escaped_reference(&mut self) -> PatternResult<Option<Tree>> {
        let start = self.offset();
        if self.source.dialect.own_escapes.contains('k') && self.eat(r"\k<") {
            return self.named_reference(start, '>').map(Some);
        }
        let Some(escaped) = self.rest.strip_prefix('\\') else { return Ok(None) };
        let mut digits = leading(escaped, |it| it.is_ascii_digit());
        if self.syntax() == RegexSyntax::Python {
            let is_octal = leading(digits, |it| it.is_digit(8)).len() >= 3;
            digits = if is_octal { "" } else { digits.get(..2).unwrap_or(digits) };
        }
        if digits.is_empty() || digits.starts_with('0') {
            return Ok(None);
        }
        self.rest = &escaped[digits.len()..];
        self.reference(start, digits.parse().ok()).map(Some)
    }

    fn named_reference(&mut self, start: usize, end: char) -> PatternResult<Tree> {
        let name = self.name(start, end)?;
        self.reference(start, self.found.names.get(name).copied().flatten())
    }

    fn reference(&mut self, start: usize, group: Option<usize>) -> PatternResult<Tree> {
        self.require_backtracking(start, "a back-reference", r"as in /aa|bb/ for /(a|b)\1/")?;
        let Some(group) = group.filter(|&it| it <= self.found.groups) else {
            let message = "this back-reference does not name one group that comes before it";
            return Err(self.since(start).unsupported(message));
        };
        self.found.referred_to.insert(group);
        let kind = TreeKind::Reference { group, case: self.case() };
        Ok(Tree::placed(kind, Vec::new(), self.since(start)))
    }
}
