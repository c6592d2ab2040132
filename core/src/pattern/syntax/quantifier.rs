//! Quantifiers: counts, and the marks that make them lazy or possessive.

use super::{PatternParser, leading};
use crate::pattern::PatternResult;
use crate::pattern::dialect::{Laziness, RegexSyntax};
use crate::pattern::tree::{Tree, TreeKind};
use crate::regex::{Count, UNBOUNDED};

impl PatternParser<'_> {
    /// Adds `atom` to a sequence, with the quantifiers that follow it.
    #[inline(never)] // Kept out of the call frames that nesting repeats.
    pub(super) fn push_quantified(
        &mut self,
        mut atom: Tree,
        parts: &mut Vec<Tree>,
    ) -> PatternResult<()> {
        loop {
            self.budget.spend(1)?;
            self.skip_trivia();
            let start = self.offset();
            let Some(count) = self.count()? else { break };
            atom = self.repeat(atom, count, start)?;
            if self.syntax() == RegexSyntax::Ecma {
                break;
            }
        }
        parts.push(atom);
        Ok(())
    }

    /// Reads what may follow the count that began at `start`.
    fn repeat(&mut self, body: Tree, count: Count, start: usize) -> PatternResult<Tree> {
        let is_marked = self.eat("?");
        if is_marked && self.source.dialect.laziness == Laziness::Refused {
            return Err(self.since(start).unsupported(
                "a lazy quantifier does not describe a set of texts; say what the repeated part \
                 cannot hold, as in /\"[^\"]*\"/, or use GLRM's shortest { ... }",
            ));
        }
        // In Rust's syntax, `a++` is a repeat of a repeat.
        let is_possessive = !is_marked && self.syntax() != RegexSyntax::Rust && self.eat("+");
        let lazy = is_marked != self.flags.swap_greed && !is_possessive && count.min < count.max;
        self.found.has_lazy |= lazy;
        let repeat = match self.kept_groups {
            Some(_) => {
                Tree::placed(TreeKind::Repeat { count, lazy }, vec![body], self.since(start))
            }
            None => self.source.dialect.joiner.repeat(body, count),
        };
        if !is_possessive {
            return self.checked(repeat);
        }
        self.require_backtracking(start, "a possessive quantifier", "as in /a+b/ for /a++[ab]/")?;
        self.checked(Tree::placed(TreeKind::Atomic, vec![repeat], self.since(start)))
    }

    /// `?`, `*`, `+` or a count in braces, if one is next.
    #[inline]
    pub(super) fn count(&mut self) -> PatternResult<Option<Count>> {
        let count = match self.rest.as_bytes().first() {
            Some(b'*') => Count::ANY,
            Some(b'+') => Count::new(1, None),
            Some(b'?') => Count::new(0, Some(1)),
            Some(b'{') => return self.braced_count(),
            _ => return Ok(None),
        };
        self.rest = &self.rest[1..];
        Ok(Some(count))
    }

    /// A `{` that starts no count is a character, but for Rust.
    fn braced_count(&mut self) -> PatternResult<Option<Count>> {
        let (start, syntax) = (self.offset(), self.syntax());
        let is_space = |it: char| it.is_whitespace() && syntax != RegexSyntax::Ecma;
        let inside =
            leading(&self.rest[1..], |it| it.is_ascii_digit() || it == ',' || is_space(it));
        let after = self.rest[1 + inside.len()..].strip_prefix('}');
        let Some((count, after)) = count_of(inside, syntax).zip(after) else {
            if syntax != RegexSyntax::Rust {
                return Ok(None);
            }
            self.eat("{");
            let message = r"a count is {n}, {m,} or {m,n}; write \{ for a brace";
            return Err(self.malformed(start, message));
        };
        self.rest = after;
        if count.min > count.max {
            return Err(self.malformed(start, "the counts are out of order"));
        }
        Ok(Some(count))
    }
}

/// The count that is written as `{inside}`.
fn count_of(inside: &str, syntax: RegexSyntax) -> Option<Count> {
    let number = |digits: &str| {
        let is_number = !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit());
        // No text is long enough to tell larger numbers apart.
        is_number.then(|| digits.parse().unwrap_or(UNBOUNDED).min(UNBOUNDED - 1))
    };
    Some(match inside.split_once(',').map(|(min, max)| (min.trim(), max.trim())) {
        None => Count::new(number(inside.trim())?, number(inside.trim())),
        Some(("", "")) if syntax == RegexSyntax::Python => Count::ANY,
        Some(("", max)) if syntax != RegexSyntax::Rust => Count::new(0, Some(number(max)?)),
        Some((min, "")) => Count::new(number(min)?, None),
        Some((min, max)) => Count::new(number(min)?, Some(number(max)?)),
    })
}
