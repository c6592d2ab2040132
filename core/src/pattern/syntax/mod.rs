//! The parser: choices and sequences, and the reading of text that its other files share.

mod anchors;
mod characters;
mod class;
mod groups;
mod quantifier;

use foldhash::{HashMap, HashSet};

pub(crate) use characters::KnownClasses;

use super::dialect::{Anchors, Dialect, Flags, InnerBracket, Laziness, RegexSyntax};
use super::sets::Case;
use super::tree::{Tree, TreeKind};
use super::{PatternError, PatternResult, PatternSpan, atomic, join, references};
use crate::error::ErrorKind;
use crate::lexer::Solver;
use crate::limits::{Budget, Limits};
use crate::regex::Regex;

/// A group can be an assertion, and hold a choice, a sequence and a possessive repeat.
const LEVELS_PER_GROUP: usize = 5;

/// A regex, and how to read it.
pub(crate) struct PatternSource<'a> {
    pub text: &'a str,
    /// Where it stands. If that is not as long as `text`, it is the place of every part.
    pub origin: PatternSpan,
    pub dialect: &'static Dialect,
    pub flags: Flags,
    /// The nesting from which its groups count.
    pub depth: usize,
}

pub(crate) struct Parsed {
    /// It has no groups, references or atomic groups left.
    pub tree: Tree,
    pub is_ascii: bool,
}

/// Most regexes are read once, straight into a term. One that turns out to need its structure is
/// read again.
pub(crate) fn parse(
    source: &PatternSource,
    known: &mut KnownClasses,
    limits: &Limits,
    budget: &mut Budget,
) -> PatternResult<Parsed> {
    let dialect = source.dialect;
    let classes_nest =
        matches!(dialect.brackets, InnerBracket::Nest | InnerBracket::NestIfTheyClose);
    let mut parser = PatternParser {
        source,
        rest: source.text,
        flags: source.flags,
        is_negated: false,
        classes_nest,
        kept_groups: None,
        found: SeenSoFar::default(),
        known,
        limits,
        budget,
    };
    let mut tree = match parser.whole() {
        Err(failure) if parser.may_have_misread_a_bracket(&failure) => {
            parser.classes_nest = false;
            parser.whole()?
        }
        read => read?,
    };
    let prefers = source.flags.keeps_order
        || parser.found.has_lazy && dialect.laziness == Laziness::EndsLexemes;
    let order_matters = prefers || tree.facts().has_atomic;
    let needs_structure = order_matters || tree.facts().has_reference;
    if needs_structure {
        parser.kept_groups = Some(std::mem::take(&mut parser.found.referred_to));
        tree = parser.whole()?;
    }
    let is_ascii = !parser.found.has_non_ascii;
    let has_ignored_anchors = dialect.anchors == Anchors::IgnoredAtEnds && tree.facts().asserts;
    if needs_structure || has_ignored_anchors {
        tree.admit()?;
        if has_ignored_anchors {
            tree = anchors::without_outer(&tree);
        }
        tree = references::resolve(&tree, dialect.syntax, order_matters, budget)?;
        tree = atomic::resolve(&tree, budget)?;
        tree.admit()?;
        let join = if prefers { join::joined_in_order } else { join::joined };
        tree = join(&tree, budget)?;
    }
    Ok(Parsed { tree, is_ascii })
}

struct PatternParser<'a> {
    source: &'a PatternSource<'a>,
    rest: &'a str,
    flags: Flags,
    /// Whether what is being read is excluded, by an odd number of negations.
    is_negated: bool,
    classes_nest: bool,
    /// If set, the tree is kept as it is written, and these groups are marked in it.
    kept_groups: Option<HashSet<usize>>,
    found: SeenSoFar<'a>,
    known: &'a mut KnownClasses,
    limits: &'a Limits,
    budget: &'a mut Budget,
}

/// What one reading has met so far.
#[derive(Default)]
struct SeenSoFar<'a> {
    groups: usize,
    /// The number of the group with each name, unless several have it.
    names: HashMap<&'a str, Option<usize>>,
    referred_to: HashSet<usize>,
    has_lazy: bool,
    has_non_ascii: bool,
    has_bracket_in_class: bool,
    /// Whether there is a `\[` anywhere.
    has_escaped_bracket: bool,
}

impl<'a> PatternParser<'a> {
    fn whole(&mut self) -> PatternResult<Tree> {
        let PatternSource { text, flags, depth, .. } = *self.source;
        self.budget.spend(text.len())?;
        self.budget.ensure_room(text.len() * Regex::BYTES)?;
        (self.rest, self.flags, self.is_negated) = (text, flags, false);
        self.found =
            SeenSoFar { has_escaped_bracket: text.contains(r"\["), ..SeenSoFar::default() };
        self.limits.admit_depth(depth)?;
        let (tree, end) = (self.choice(depth)?, self.offset());
        if self.eat(")") { Err(self.malformed(end, "this `)` closes nothing")) } else { Ok(tree) }
    }

    fn may_have_misread_a_bracket(&self, failure: &PatternError) -> bool {
        self.source.dialect.brackets == InnerBracket::NestIfTheyClose
            && self.found.has_bracket_in_class
            && !matches!(failure.error.kind(), ErrorKind::Limit | ErrorKind::Interrupted)
    }

    fn choice(&mut self, depth: usize) -> PatternResult<Tree> {
        let first = self.sequence(depth)?;
        if !self.sees("|") {
            return Ok(first);
        }
        let mut alternatives = vec![first];
        while self.eat("|") {
            alternatives.push(self.sequence(depth)?);
        }
        self.join(TreeKind::Choice, alternatives)
    }

    fn sequence(&mut self, depth: usize) -> PatternResult<Tree> {
        let mut parts = Vec::new();
        self.skip_trivia();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let atom = if self.sees("(") { self.group(depth + 1) } else { self.leaf() }?;
            self.push_quantified(atom, &mut parts)?;
        }
        self.join(TreeKind::Sequence, parts)
    }

    #[inline(never)] // Kept out of the call frames that nesting repeats, as are those below.
    fn join(&mut self, kind: TreeKind, mut parts: Vec<Tree>) -> PatternResult<Tree> {
        self.budget.spend(1)?;
        self.budget.ensure_room(parts.len() * Regex::BYTES)?;
        let joiner = self.source.dialect.joiner;
        let joined = match kind {
            _ if parts.len() == 1 => return Ok(parts.remove(0)),
            _ if self.kept_groups.is_some() => Tree::new(kind, parts),
            TreeKind::Choice => joiner.choice(parts),
            _ => joiner.sequence(parts),
        };
        self.checked(joined)
    }

    /// Checks the depth as a tree grows, since even dropping one recurses that far.
    fn checked(&self, tree: Tree) -> PatternResult<Tree> {
        match tree.as_plain() {
            Some(term) => Solver::check_depth(term)?,
            None => {
                self.limits.admit_depth(tree.facts().depth as usize / (LEVELS_PER_GROUP + 1))?
            }
        }
        Ok(tree)
    }

    #[inline(never)]
    fn leaf(&mut self) -> PatternResult<Tree> {
        let start = self.offset();
        if self.count()?.is_some() {
            return Err(self.malformed(start, "there is nothing to repeat"));
        }
        if self.rest.starts_with(['^', '$', '\\']) {
            if let Some(assertion) = self.anchor()? {
                return Ok(assertion);
            } else if let Some(reference) = self.escaped_reference()? {
                return Ok(reference);
            }
        }
        self.character().map(Tree::plain)
    }

    fn require_backtracking(
        &self,
        start: usize,
        feature: &str,
        example: &str,
    ) -> PatternResult<()> {
        if self.source.dialect.backtracks {
            return Ok(());
        }
        Err(self.since(start).unsupported(format!(
            "a regex of this format cannot have {feature}; spell out what may stand there, {example}"
        )))
    }

    fn case(&self) -> Case {
        match self.flags {
            Flags { ignore_case: false, .. } => Case::Exact,
            Flags { ascii: false, bytes: false, .. } => Case::Folded,
            _ => Case::AsciiFolded,
        }
    }

    fn syntax(&self) -> RegexSyntax {
        self.source.dialect.syntax
    }

    /// Skips what the flag `x` ignores.
    #[inline]
    fn skip_space(&mut self) {
        while self.flags.verbose {
            self.rest = self.rest.trim_start();
            if !self.sees("#") {
                return;
            }
            self.rest = self.rest.split_once('\n').map_or("", |(_, next_line)| next_line);
        }
    }

    /// Skips that, and Python's comments.
    #[inline]
    fn skip_trivia(&mut self) {
        self.skip_space();
        while self.syntax() == RegexSyntax::Python
            && self.sees("(?#")
            && let Some((_, rest)) = self.rest.split_once(')')
        {
            self.rest = rest;
            self.skip_space();
        }
    }

    /// The next character of what began at `start`.
    fn next(&mut self, start: usize) -> PatternResult<char> {
        let Some(next) = self.rest.chars().next() else {
            return Err(self.malformed(start, "the regex ends too early"));
        };
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    #[inline]
    fn sees(&self, expected: &str) -> bool {
        self.rest.starts_with(expected)
    }

    #[inline]
    fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).inspect(|rest| self.rest = rest).is_some()
    }

    fn offset(&self) -> usize {
        self.source.text.len() - self.rest.len()
    }

    fn since(&self, start: usize) -> PatternSpan {
        self.place(start, self.offset())
    }

    fn place(&self, start: usize, end: usize) -> PatternSpan {
        let origin = self.source.origin;
        match origin.end - origin.start == self.source.text.len() {
            true => PatternSpan { start: origin.start + start, end: origin.start + end },
            false => origin,
        }
    }

    fn malformed(&self, start: usize, message: impl Into<String>) -> PatternError {
        self.since(start).fail(self.source.dialect.malformed, message)
    }
}

fn leading(text: &str, test: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|it| !test(it)).unwrap_or(text.len())]
}
