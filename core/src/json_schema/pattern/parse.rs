//! The syntax of ECMA-262 regular expressions, read by code points as under the `u` flag.
//!
//! Some of what that flag forbids is read too. The common syntax of other dialects has the meaning
//! that they agree on, and a brace, a bracket or an escaped sign is itself where it can mean nothing
//! else.

use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Budget, Limits};
use crate::regex::{Count, Regex};

/// A pattern. The parts without assertions are already languages.
pub(super) enum Ast {
    Plain(Regex),
    Sequence(Vec<Ast>),
    Choice(Vec<Ast>),
    Repeat(Box<Ast>, Count),
    Start,
    End,
    WordBoundary { negated: bool },
    LookAhead { body: Box<Ast>, negated: bool },
}

pub(super) fn parse(
    source: &str,
    depth: usize,
    limits: &Limits,
    budget: &mut Budget,
) -> Result<Ast> {
    let mut parser = Parser {
        source,
        rest: source,
        limits,
        budget,
        flags: Flags::default(),
        has_bracket_in_class: false,
        has_escaped_bracket: source.contains("\\["),
    };
    let ast = parser.choice(depth)?;
    if parser.rest.is_empty() { Ok(ast) } else { Err(parser.invalid("this `)` closes nothing")) }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub ignore_case: bool,
    pub dot_all: bool,
}

pub(super) struct Parser<'a> {
    source: &'a str,
    pub rest: &'a str,
    limits: &'a Limits,
    pub budget: &'a mut Budget,
    pub flags: Flags,
    /// Whether a class has held a bare `[`, which in other dialects opens a class within it.
    pub has_bracket_in_class: bool,
    /// Whether the pattern has a `\[`, which a bare `]` may be meant to close.
    has_escaped_bracket: bool,
}

impl Parser<'_> {
    fn choice(&mut self, depth: usize) -> Result<Ast> {
        self.limits.admit_depth(depth)?;
        let mut alternatives = vec![self.sequence(depth)?];
        while self.eat("|") {
            alternatives.push(self.sequence(depth)?);
        }
        Ok(join(alternatives, Regex::union, Ast::Choice))
    }

    fn sequence(&mut self, depth: usize) -> Result<Ast> {
        let mut parts = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            if self.quantifier()?.is_some() {
                return Err(self.invalid("there is nothing to repeat"));
            }
            let atom = self.atom(depth)?;
            parts.push(match (self.quantifier()?, atom) {
                (None, atom) => atom,
                (Some(count), Ast::Plain(body)) => Ast::Plain(body.repeated(count)),
                (Some(count), body) => Ast::Repeat(Box::new(body), count),
            });
        }
        Ok(join(parts, Regex::sequence, Ast::Sequence))
    }

    fn quantifier(&mut self) -> Result<Option<Count>> {
        let (count, length) = match self.rest.as_bytes().first() {
            Some(b'*') => (Count::ANY, 1),
            Some(b'+') => (Count::new(1, None), 1),
            Some(b'?') => (Count::new(0, Some(1)), 1),
            Some(b'{') => match braced_count(self.rest) {
                Some(found) => found,
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        if count.min > count.max {
            return Err(self.invalid("the counts are out of order"));
        }
        self.rest = &self.rest[length..];
        // A lazy quantifier changes which match is found, not whether there is one.
        self.eat("?");
        if self.rest.starts_with('+') {
            return Err(self.unsupported("a possessive quantifier"));
        }
        Ok(Some(count))
    }

    fn atom(&mut self, depth: usize) -> Result<Ast> {
        if self.eat("(") { self.group(depth + 1) } else { self.leaf() }
    }

    #[inline(never)] // Kept out of the frames that nesting repeats.
    fn leaf(&mut self) -> Result<Ast> {
        Ok(if self.eat("^") || self.eat("\\A") {
            Ast::Start
        } else if self.eat("$") || self.eat("\\z") {
            Ast::End
        } else if let Some(boundary) = ["\\b", "\\B"].into_iter().find(|it| self.eat(it)) {
            Ast::WordBoundary { negated: boundary == "\\B" }
        } else if self.sees_end_of_outer_class() {
            return Err(self.unsupported("the end of a class within a class"));
        } else {
            Ast::Plain(Regex::class(self.character()?))
        })
    }

    /// Whether the second `]` of something like `[a-z&&[^b]]` is next.
    fn sees_end_of_outer_class(&self) -> bool {
        let follows_class = self.source[..self.source.len() - self.rest.len()].ends_with(']');
        self.rest.starts_with(']')
            && follows_class
            && self.has_bracket_in_class
            && !self.has_escaped_bracket
    }

    fn group(&mut self, depth: usize) -> Result<Ast> {
        let outer_flags = self.flags;
        let look_ahead = ["?=", "?!"].into_iter().find(|opening| self.eat(opening));
        if look_ahead.is_some() || self.eat("?:") {
        } else if self.eat("?<=") || self.eat("?<!") {
            return Err(self.unsupported("look-behind"));
        } else if self.eat("?<") || self.eat("?P<") {
            self.rest = self
                .rest
                .split_once('>')
                .ok_or_else(|| self.invalid("the group's name has no `>`"))?
                .1;
        } else if self.eat("?") && self.switch_flags()? == ')' {
            return Ok(Ast::Plain(Regex::empty()));
        }
        let body = self.choice(depth)?;
        self.flags = outer_flags;
        if !self.eat(")") {
            return Err(self.invalid("a `)` is missing"));
        }
        Ok(match look_ahead {
            Some(opening) => Ast::LookAhead { body: Box::new(body), negated: opening == "?!" },
            None => body,
        })
    }

    /// Reads the flags after `(?`, and returns the `:` or `)` that ends them.
    fn switch_flags(&mut self) -> Result<char> {
        let mut is_on = true;
        loop {
            match self.next()? {
                'i' => self.flags.ignore_case = is_on,
                's' => self.flags.dot_all = is_on,
                '-' if is_on => is_on = false,
                end @ (':' | ')') => return Ok(end),
                _ => return Err(self.unsupported("a flag other than i and s, or a special group")),
            }
        }
    }

    pub fn next(&mut self) -> Result<char> {
        let next =
            self.rest.chars().next().ok_or_else(|| self.invalid("the pattern ends too early"))?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).inspect(|rest| self.rest = rest).is_some()
    }

    fn position(&self) -> usize {
        self.source[..self.source.len() - self.rest.len()].chars().count()
    }

    pub fn invalid(&self, problem: &str) -> Error {
        Error::new(
            ErrorKind::InvalidGrammar,
            format!("after character {} of the pattern: {problem}", self.position()),
        )
    }

    pub fn unsupported(&self, feature: &str) -> Error {
        let message = format!(
            "the pattern has {feature} at character {}, which cannot be enforced",
            self.position()
        );
        Error::new(ErrorKind::Unsupported, message)
    }
}

/// Reads `{n}`, `{n,}`, `{,m}` or `{n,m}`, and gives its length.
fn braced_count(text: &str) -> Option<(Count, usize)> {
    let length = text[1..].find(|it: char| !it.is_ascii_digit() && it != ',')?;
    let inside = Some(&text[1..=length]).filter(|_| text[length + 1..].starts_with('}'))?;
    let number = |digits: &str| {
        let is_number = !digits.is_empty() && !digits.contains(',');
        is_number.then(|| digits.parse().unwrap_or(u64::MAX - 1))
    };
    let count = match inside.split_once(',') {
        None => Count::new(number(inside)?, number(inside)),
        Some((min, "")) => Count::new(number(min)?, None),
        Some(("", max)) => Count::new(0, Some(number(max)?)),
        Some((min, max)) => Count::new(number(min)?, Some(number(max)?)),
    };
    Some((count, length + 2))
}

/// Joins `parts`, with each run of those that have no assertion as one language.
fn join(parts: Vec<Ast>, plain: fn(Vec<Regex>) -> Regex, mixed: fn(Vec<Ast>) -> Ast) -> Ast {
    let (mut joined, mut run) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Ast::Plain(language) => run.push(language),
            asserting => {
                joined
                    .extend((!run.is_empty()).then(|| Ast::Plain(plain(std::mem::take(&mut run)))));
                joined.push(asserting);
            }
        }
    }
    joined.extend((joined.is_empty() || !run.is_empty()).then(|| Ast::Plain(plain(run))));
    if joined.len() == 1 { joined.remove(0) } else { mixed(joined) }
}
