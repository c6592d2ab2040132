//! The parser: choices, sequences, groups and quantifiers.

mod anchors;
mod characters;
mod class;
mod quantifier;

use foldhash::{HashMap, HashSet};

pub(crate) use characters::KnownClasses;

use super::dialect::{Anchors, Brackets, Dialect, Flags, Laziness, Syntax};
use super::sets::Case;
use super::tree::{Kind, Side, Tree};
use super::{Failure, Outcome, Place, atomic, join, references};
use crate::error::ErrorKind;
use crate::lexer::Solver;
use crate::limits::{Budget, Limits};
use crate::regex::Regex;

/// A group can be an assertion, and hold a choice, a sequence and a possessive repeat.
const LEVELS_PER_GROUP: usize = 5;

/// A regex, and how to read it.
pub(crate) struct Source<'a> {
    pub text: &'a str,
    /// Where it stands. If that is not as long as `text`, it is the place of every part.
    pub origin: Place,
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
    source: &Source,
    known: &mut KnownClasses,
    limits: &Limits,
    budget: &mut Budget,
) -> Outcome<Parsed> {
    let dialect = source.dialect;
    let classes_nest = matches!(dialect.brackets, Brackets::Nest | Brackets::NestIfTheyClose);
    let mut parser = Parser {
        source,
        rest: source.text,
        flags: source.flags,
        is_negated: false,
        classes_nest,
        kept_groups: None,
        found: Found::default(),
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
    let has_idle_anchors = dialect.anchors == Anchors::IdleAtEnds && tree.facts().asserts;
    if needs_structure || has_idle_anchors {
        tree.admit()?;
        if has_idle_anchors {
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

struct Parser<'a> {
    source: &'a Source<'a>,
    rest: &'a str,
    flags: Flags,
    /// Whether what is being read is excluded, by an odd number of negations.
    is_negated: bool,
    classes_nest: bool,
    /// If set, the tree is kept as it is written, and these groups are marked in it.
    kept_groups: Option<HashSet<usize>>,
    found: Found<'a>,
    known: &'a mut KnownClasses,
    limits: &'a Limits,
    budget: &'a mut Budget,
}

/// What one reading has met so far.
#[derive(Default)]
struct Found<'a> {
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

/// What the start of a group makes of its body.
enum Opening {
    Transparent,
    Wrapping(Kind),
    /// There is no body.
    Whole(Tree),
}

impl<'a> Parser<'a> {
    fn whole(&mut self) -> Outcome<Tree> {
        let Source { text, flags, depth, .. } = *self.source;
        self.budget.spend(text.len())?;
        self.budget.ensure_room(text.len() * Regex::BYTES)?;
        (self.rest, self.flags, self.is_negated) = (text, flags, false);
        self.found = Found { has_escaped_bracket: text.contains(r"\["), ..Found::default() };
        self.limits.admit_depth(depth)?;
        let (tree, end) = (self.choice(depth)?, self.offset());
        if self.eat(")") { Err(self.malformed(end, "this `)` closes nothing")) } else { Ok(tree) }
    }

    fn may_have_misread_a_bracket(&self, failure: &Failure) -> bool {
        self.source.dialect.brackets == Brackets::NestIfTheyClose
            && self.found.has_bracket_in_class
            && !matches!(failure.error.kind(), ErrorKind::Limit | ErrorKind::Interrupted)
    }

    fn choice(&mut self, depth: usize) -> Outcome<Tree> {
        let first = self.sequence(depth)?;
        if !self.sees("|") {
            return Ok(first);
        }
        let mut alternatives = vec![first];
        while self.eat("|") {
            alternatives.push(self.sequence(depth)?);
        }
        self.join(Kind::Choice, alternatives)
    }

    fn sequence(&mut self, depth: usize) -> Outcome<Tree> {
        let mut parts = Vec::new();
        self.skip_trivia();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let atom = if self.sees("(") { self.group(depth + 1) } else { self.leaf() }?;
            self.push_quantified(atom, &mut parts)?;
        }
        self.join(Kind::Sequence, parts)
    }

    #[inline(never)] // Kept out of the frames that nesting repeats, as are those below.
    fn join(&mut self, kind: Kind, mut parts: Vec<Tree>) -> Outcome<Tree> {
        self.budget.spend(1)?;
        self.budget.ensure_room(parts.len() * Regex::BYTES)?;
        let joiner = self.source.dialect.joiner;
        let joined = match kind {
            _ if parts.len() == 1 => return Ok(parts.remove(0)),
            _ if self.kept_groups.is_some() => Tree::new(kind, parts),
            Kind::Choice => joiner.choice(parts),
            _ => joiner.sequence(parts),
        };
        self.checked(joined)
    }

    /// Checks the depth as a tree grows, since even dropping one recurses that far.
    fn checked(&self, tree: Tree) -> Outcome<Tree> {
        match tree.as_plain() {
            Some(term) => Solver::check_depth(term)?,
            None => {
                self.limits.admit_depth(tree.facts().depth as usize / (LEVELS_PER_GROUP + 1))?
            }
        }
        Ok(tree)
    }

    #[inline(never)]
    fn leaf(&mut self) -> Outcome<Tree> {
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

    fn group(&mut self, depth: usize) -> Outcome<Tree> {
        let (start, outer_flags, was_negated) = (self.offset(), self.flags, self.is_negated);
        let kind = match self.opening(depth)? {
            Opening::Whole(tree) => return Ok(tree),
            Opening::Transparent => None,
            Opening::Wrapping(kind) => Some(kind),
        };
        self.is_negated ^= matches!(kind, Some(Kind::Look { negated: true, .. }));
        let body = self.choice(depth)?;
        (self.flags, self.is_negated) = (outer_flags, was_negated);
        self.close(start, kind, body)
    }

    #[inline(never)]
    fn opening(&mut self, depth: usize) -> Outcome<Opening> {
        const LOOKS: [(&str, Side, bool); 4] = [
            ("=", Side::Ahead, false),
            ("!", Side::Ahead, true),
            ("<=", Side::Behind, false),
            ("<!", Side::Behind, true),
        ];
        let start = self.offset();
        self.eat("(");
        let too_deep = self.limits.admit_depth(depth);
        too_deep.map_err(|error| Failure { error, place: Some(self.since(start)) })?;
        self.skip_space();
        if !self.eat("?") {
            Ok(self.capture())
        } else if let Some((_, side, negated)) = LOOKS.into_iter().find(|it| self.eat(it.0)) {
            self.require_backtracking(start, "look-around", "as in /[^a]/ for /(?!a)./")?;
            Ok(Opening::Wrapping(Kind::Look { side, negated }))
        } else if self.eat(">") {
            self.require_backtracking(start, "an atomic group", "as in /[^,]*,/ for /(?>.*?,)/")?;
            Ok(Opening::Wrapping(Kind::Atomic))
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
                Opening::Wrapping(Kind::Group(self.found.groups))
            }
            _ => Opening::Transparent,
        }
    }

    #[inline(never)]
    fn close(&mut self, start: usize, kind: Option<Kind>, body: Tree) -> Outcome<Tree> {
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
    fn switch_flags(&mut self, start: usize) -> Outcome<Opening> {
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
    fn name(&mut self, start: usize, end: char) -> Outcome<&'a str> {
        let is_in_name = |it: char| it.is_alphanumeric() || "_.[]".contains(it);
        let is_name = |name: &str| !name.is_empty() && name.chars().all(is_in_name);
        match self.rest.split_once(end) {
            Some((name, rest)) if self.syntax() == Syntax::Ecma || is_name(name) => {
                self.rest = rest;
                Ok(name)
            }
            _ => Err(self.malformed(start, format!("a name and a `{end}` must follow"))),
        }
    }

    /// `\1` or `\k<name>`, if one is next.
    fn escaped_reference(&mut self) -> Outcome<Option<Tree>> {
        let start = self.offset();
        if self.source.dialect.own_escapes.contains('k') && self.eat(r"\k<") {
            return self.named_reference(start, '>').map(Some);
        }
        let Some(escaped) = self.rest.strip_prefix('\\') else { return Ok(None) };
        let mut digits = leading(escaped, |it| it.is_ascii_digit());
        if self.syntax() == Syntax::Python {
            let is_octal = leading(digits, |it| it.is_digit(8)).len() >= 3;
            digits = if is_octal { "" } else { digits.get(..2).unwrap_or(digits) };
        }
        if digits.is_empty() || digits.starts_with('0') {
            return Ok(None);
        }
        self.rest = &escaped[digits.len()..];
        self.reference(start, digits.parse().ok()).map(Some)
    }

    fn named_reference(&mut self, start: usize, end: char) -> Outcome<Tree> {
        let name = self.name(start, end)?;
        self.reference(start, self.found.names.get(name).copied().flatten())
    }

    fn reference(&mut self, start: usize, group: Option<usize>) -> Outcome<Tree> {
        self.require_backtracking(start, "a back-reference", r"as in /aa|bb/ for /(a|b)\1/")?;
        let Some(group) = group.filter(|&it| it <= self.found.groups) else {
            let message = "this back-reference does not name one group that comes before it";
            return Err(self.since(start).unsupported(message));
        };
        self.found.referred_to.insert(group);
        let kind = Kind::Reference { group, case: self.case() };
        Ok(Tree::placed(kind, Vec::new(), self.since(start)))
    }

    fn require_backtracking(&self, start: usize, feature: &str, example: &str) -> Outcome<()> {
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

    fn syntax(&self) -> Syntax {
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
        while self.syntax() == Syntax::Python
            && self.sees("(?#")
            && let Some((_, rest)) = self.rest.split_once(')')
        {
            self.rest = rest;
            self.skip_space();
        }
    }

    /// The next character of what began at `start`.
    fn next(&mut self, start: usize) -> Outcome<char> {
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

    fn since(&self, start: usize) -> Place {
        self.place(start, self.offset())
    }

    fn place(&self, start: usize, end: usize) -> Place {
        let origin = self.source.origin;
        match origin.end - origin.start == self.source.text.len() {
            true => Place { start: origin.start + start, end: origin.start + end },
            false => origin,
        }
    }

    fn malformed(&self, start: usize, message: impl Into<String>) -> Failure {
        self.since(start).fail(self.source.dialect.malformed, message)
    }
}

fn leading(text: &str, test: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|it| !test(it)).unwrap_or(text.len())]
}
