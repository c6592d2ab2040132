//! Regexes. `regex-syntax` parses them and says what each class holds; the structure is read here.

use foldhash::{HashMap, HashSet};
use regex_syntax::ast::{self, AssertionKind, Ast, Flag, RepetitionKind, RepetitionRange};
use regex_syntax::hir::{self, HirKind};

use super::class_work::class_work;
use super::cursor::Cursor;
use super::respell::Respelled;
use crate::error::ErrorKind;
use crate::formats::fault::{At, Fallible, Fault, Span};
use crate::formats::language::Language;
use crate::limits::{Budget, Limits};
use crate::regex::{Class, Count, Regex};
use crate::util::Held;

/// The work of reading one byte of a regex, which can become a node of its tree.
const WORK_PER_BYTE: usize = 4;
/// The memory that it can take in the tree of `regex-syntax`, which cannot be stopped.
const TREE_PER_BYTE: usize = 224;

/// Where a regex stands, which decides what is made of syntax that a set of words has no use for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavor {
    /// GLRM and EBNF: it is refused.
    Strict,
    /// Python's habits are understood where they have an exact meaning.
    Lark,
    /// The regex must match the whole output, so outer anchors and laziness change nothing.
    WholeOutput,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Flags {
    ignore_case: bool,
    dot_all: bool,
    verbose: bool,
    bytes: bool,
}

/// Reads the regexes of one source.
pub(super) struct Patterns<'a> {
    limits: &'a Limits,
    budget: &'a mut Budget,
    /// By spelling. A Unicode class has hundreds of ranges, and folding its case is slow.
    classes: HashMap<(Box<str>, Flags), Language>,
}

impl<'a> Patterns<'a> {
    pub fn new(limits: &'a Limits, budget: &'a mut Budget) -> Self {
        Self { limits, budget, classes: HashMap::default() }
    }

    /// Looks at the limits before the parser reads on from `offset`. Every loop that adds to the
    /// tree does so.
    #[inline]
    pub fn check_limits(&mut self, offset: usize) -> Fallible<()> {
        self.budget.spend(1).at(Span::new(offset, offset))
    }

    /// The regex that is next, between slashes, with a `b` before it or flags after it.
    pub fn read(&mut self, cursor: &mut Cursor, flavor: Flavor) -> Fallible<Language> {
        let mut flags = Flags { bytes: cursor.eat("b"), ..Flags::default() };
        let (start, text) = (cursor.offset() + 1, cursor.delimited("regex")?);
        let (first, letters) = (cursor.offset(), cursor.eat_while(|it| it.is_ascii_alphabetic()));
        for (index, letter) in letters.char_indices() {
            let span = Span::new(first + index, first + index + 1);
            match letter {
                _ if letters[..index].contains(letter) => {
                    return Err(span.syntax(format!("the flag {letter} is repeated")));
                }
                'i' => flags.ignore_case = true,
                's' => flags.dot_all = true,
                'x' => flags.verbose = true,
                'u' if !flags.bytes => {}
                'm' | 'l' if flavor == Flavor::Lark => {}
                _ => return Err(span.syntax(format!("this regex cannot take the flag {letter}"))),
            }
        }
        let span = cursor.end_word(start - 1);
        if flags.bytes && !text.is_ascii() {
            return Err(span.syntax(r"a byte regex is ASCII; write other bytes as \xHH"));
        }
        self.translate(text, start, flags, flavor)
    }

    /// The language of the regex `text`, which is at `offset` in the source.
    pub fn translate(
        &mut self,
        text: &str,
        offset: usize,
        flags: Flags,
        flavor: Flavor,
    ) -> Fallible<Language> {
        let whole = Span::new(offset, offset + text.len());
        self.budget.spend(text.len() * WORK_PER_BYTE).at(whole)?;
        // That parser inserts each group's name into a sorted list.
        let names = text.matches("(?<").count() + text.matches("(?P<").count();
        self.budget.spend(names.saturating_mul(names) / 16).at(whole)?;
        let regex = Respelled::new(text, offset, flavor, flags.verbose);
        let _tree = Held::new(regex.text.len() * TREE_PER_BYTE);
        self.budget.ensure_room(text.len() * Regex::BYTES).at(whole)?;
        // A group can hold a choice, a sequence and a repeat, and that parser counts all four.
        let nest_limit = (self.limits.deepest() as u32 + 1) * 4;
        let tree = ast::parse::ParserBuilder::new()
            .nest_limit(nest_limit)
            .ignore_whitespace(flags.verbose)
            .build()
            .parse(&regex.text)
            .map_err(|error| parse_fault(&error, &regex, self.limits))?;
        let translation = Translation {
            patterns: self,
            regex: &regex,
            flavor,
            idle_anchors: (flavor == Flavor::WholeOutput).then(|| outer_anchors(&tree)),
            flags,
            outer_flags: Vec::new(),
            languages: Vec::new(),
        };
        ast::visit(&tree, translation).at(whole)
    }

    /// The language of one of our own regexes, which the source asks for at `span`.
    pub fn translate_builtin(&mut self, text: &str, span: Span) -> Fallible<Language> {
        let language = self.translate(text, 0, Flags::default(), Flavor::Strict);
        language.map_err(|fault| fault.into_parts().0).at(span)
    }

    /// `text` in any case, by Unicode's simple folding.
    pub fn ignoring_case(&mut self, text: &str) -> Fallible<Language> {
        self.budget.spend(text.len() * WORK_PER_BYTE)?;
        self.budget.ensure_room(text.len() * (2 * Regex::BYTES + size_of::<Language>()))?;
        let cases = |character| {
            let mut class =
                hir::ClassUnicode::new([hir::ClassUnicodeRange::new(character, character)]);
            class.case_fold_simple();
            scalar_in(&class)
        };
        Language::sequence(text.chars().map(cases).collect())
    }
}

/// Turns a regex's tree into a language, from the leaves up.
struct Translation<'t, 'a> {
    patterns: &'t mut Patterns<'a>,
    regex: &'t Respelled,
    flavor: Flavor,
    /// The offsets of the anchors that always hold.
    idle_anchors: Option<HashSet<usize>>,
    flags: Flags,
    /// The flags outside each open group.
    outer_flags: Vec<Flags>,
    /// Those of the nodes whose parent is not finished.
    languages: Vec<Language>,
}

impl ast::Visitor for Translation<'_, '_> {
    type Output = Language;
    type Err = Fault;

    fn visit_pre(&mut self, node: &Ast) -> Fallible<()> {
        match node {
            Ast::Flags(set) => self.set_flags(&set.flags),
            Ast::Group(group) => {
                self.outer_flags.push(self.flags);
                self.patterns.limits.admit_depth(self.outer_flags.len()).at(self.span(node))?;
                group.flags().map_or(Ok(()), |flags| self.set_flags(flags))
            }
            _ => Ok(()),
        }
    }

    fn visit_post(&mut self, node: &Ast) -> Fallible<()> {
        let language = match node {
            Ast::Empty(_) | Ast::Flags(_) => Language::literal(b""),
            Ast::Assertion(assertion) => self.assertion(assertion)?,
            Ast::Repetition(repetition) => self.repetition(repetition)?,
            Ast::Concat(concat) => Language::sequence(self.operands(concat.asts.len()))?,
            Ast::Alternation(choice) => Language::union(self.operands(choice.asts.len()))?,
            Ast::Group(_) => {
                self.flags = self.outer_flags.pop().expect("the group was entered");
                return Ok(());
            }
            Ast::Literal(literal) if !self.flags.ignore_case && !self.flags.bytes => {
                Language::literal(literal.c.encode_utf8(&mut [0; 4]).as_bytes())
            }
            _ => self.class(node)?,
        };
        self.patterns.budget.spend(1 + language.breadth() / 2)?;
        self.languages.push(language);
        Ok(())
    }

    fn finish(mut self) -> Fallible<Language> {
        Ok(self.languages.pop().expect("the root leaves one language"))
    }
}

impl Translation<'_, '_> {
    fn span(&self, node: &Ast) -> Span {
        self.regex.in_source(node.span())
    }

    fn operands(&mut self, count: usize) -> Vec<Language> {
        self.languages.split_off(self.languages.len() - count)
    }

    fn set_flags(&mut self, flags: &ast::Flags) -> Fallible<()> {
        for item in &flags.items {
            let ast::FlagsItemKind::Flag(flag) = item.kind else { continue };
            let is_on = flags.flag_state(flag) == Some(true);
            match flag {
                Flag::CaseInsensitive => self.flags.ignore_case = is_on,
                Flag::DotMatchesNewLine => self.flags.dot_all = is_on,
                Flag::IgnoreWhitespace => self.flags.verbose = is_on,
                Flag::Unicode if is_on != self.flags.bytes => {}
                Flag::MultiLine | Flag::SwapGreed if self.flavor == Flavor::WholeOutput => {}
                _ => {
                    let message = "only the flags i, s and x can be switched";
                    return Err(self.regex.in_source(&item.span).unsupported(message));
                }
            }
        }
        Ok(())
    }

    fn assertion(&self, assertion: &ast::Assertion) -> Fallible<Language> {
        let is_idle = |anchors: &HashSet<_>| anchors.contains(&assertion.span.start.offset);
        let is_lenient = self.flavor != Flavor::Strict;
        Ok(Language::literal(match assertion.kind {
            _ if self.idle_anchors.as_ref().is_some_and(is_idle) => b"",
            // Most dialects read `\<` and `\>` as the brackets.
            AssertionKind::WordBoundaryStartAngle if is_lenient => b"<",
            AssertionKind::WordBoundaryEndAngle if is_lenient => b">",
            _ => {
                return Err(self.regex.in_source(&assertion.span).unsupported(
                    "this anchor or word boundary cannot be enforced; a regex always describes \
                     a whole piece of text, so leave it out or spell out what may stand there",
                ));
            }
        }))
    }

    fn repetition(&mut self, repetition: &ast::Repetition) -> Fallible<Language> {
        let (min, max) = match repetition.op.kind {
            RepetitionKind::ZeroOrOne => (0, Some(1)),
            RepetitionKind::ZeroOrMore => (0, None),
            RepetitionKind::OneOrMore => (1, None),
            RepetitionKind::Range(RepetitionRange::Exactly(count)) => (count, Some(count)),
            RepetitionKind::Range(RepetitionRange::AtLeast(min)) => (min, None),
            RepetitionKind::Range(RepetitionRange::Bounded(min, max)) => (min, Some(max)),
        };
        let count = Count::new(min.into(), max.map(u64::from));
        let body = self.languages.pop().expect("the body was visited");
        let quantifier = self.regex.in_source(&repetition.op.span);
        match self.flavor {
            Flavor::Strict if !repetition.greedy => Err(quantifier.unsupported(
                "a lazy quantifier does not describe a set of texts; say what the repeated part \
                 cannot hold, as in /\"[^\"]*\"/, or use GLRM's shortest { ... }",
            )),
            Flavor::Lark if !repetition.greedy => body.repeat_lazily(count, quantifier),
            _ => body.repeat(count),
        }
    }

    /// The language of a node that matches one symbol.
    fn class(&mut self, node: &Ast) -> Fallible<Language> {
        let (span, flags) = (node.span(), self.flags);
        let key = (self.regex.text[span.start.offset..span.end.offset].into(), flags);
        if let Some(known) = self.patterns.classes.get(&key) {
            return Ok(known.clone());
        }
        self.patterns.budget.spend(class_work(node, flags.ignore_case))?;
        let translated = hir::translate::TranslatorBuilder::new()
            .unicode(!flags.bytes)
            .utf8(!flags.bytes)
            .case_insensitive(flags.ignore_case)
            .dot_matches_new_line(flags.dot_all)
            .build()
            .translate(&self.regex.text, node)
            .map_err(|it| self.regex.in_source(it.span()).syntax(it.kind().to_string()))?;
        let language = match translated.kind() {
            HirKind::Literal(literal) => Language::literal(&literal.0),
            HirKind::Class(hir::Class::Unicode(class)) => {
                let folded = if flags.ignore_case { listed_scalars(node, class) } else { 0 };
                self.patterns.budget.spend(class.ranges().len() + folded / 4)?;
                scalar_in(class)
            }
            HirKind::Class(hir::Class::Bytes(class)) => Language::byte_in(Class::new(
                class.iter().map(|range| (range.start().into(), range.end().into())),
            )),
            _ => unreachable!("a node that matches one symbol is a literal or a class"),
        };
        Ok(self.patterns.classes.entry(key).or_insert(language).clone())
    }
}

fn scalar_in(class: &hir::ClassUnicode) -> Language {
    Language::scalar_in(Class::from(class))
}

/// How many scalars `node` lists, given the `class` that it means. Folding its case visits each.
fn listed_scalars(node: &Ast, class: &hir::ClassUnicode) -> usize {
    let is_negated = match node {
        Ast::ClassBracketed(class) => class.negated,
        Ast::ClassUnicode(class) => class.is_negated(),
        _ => return 0,
    };
    let members: usize = class.iter().map(hir::ClassUnicodeRange::len).sum();
    if is_negated { (char::MAX as usize + 1).saturating_sub(members) } else { members }
}

fn parse_fault(error: &ast::Error, regex: &Respelled, limits: &Limits) -> Fault {
    let span = regex.in_source(error.span());
    match error.kind() {
        ast::ErrorKind::UnsupportedLookAround => span.unsupported(
            "look-around cannot be enforced; spell out what may stand there, as in /[^a]/ for \
             /(?!a)./, or subtract what may not with GLRM's `-`",
        ),
        ast::ErrorKind::UnsupportedBackreference => span.unsupported(
            r"a back-reference cannot be enforced; write out each case (or \x00 for a NUL)",
        ),
        ast::ErrorKind::NestLimitExceeded(_) => {
            span.fault(ErrorKind::Limit, limits.too_deep().message())
        }
        kind => span.syntax(format!("in this regex: {kind}")),
    }
}

/// The offsets of each `^` that nothing can come before, and each `$` that nothing can follow.
fn outer_anchors(tree: &Ast) -> HashSet<usize> {
    use AssertionKind::{EndLine, EndText, StartLine, StartText};
    let reads_text = |node: &Ast| !matches!(node, Ast::Flags(_) | Ast::Assertion(_));
    let (mut anchors, mut pending) = (HashSet::default(), vec![(tree, true, true)]);
    while let Some((node, is_first, is_last)) = pending.pop() {
        match node {
            Ast::Assertion(anchor) => match anchor.kind {
                StartLine | StartText if is_first => _ = anchors.insert(anchor.span.start.offset),
                EndLine | EndText if is_last => _ = anchors.insert(anchor.span.start.offset),
                _ => {}
            },
            Ast::Group(group) => pending.push((&group.ast, is_first, is_last)),
            Ast::Repetition(repetition) if repetition.op.kind == RepetitionKind::ZeroOrOne => {
                pending.push((&repetition.ast, is_first, is_last));
            }
            Ast::Alternation(choice) => {
                pending.extend(choice.asts.iter().map(|it| (it, is_first, is_last)));
            }
            Ast::Concat(concat) => {
                let first = concat.asts.iter().position(reads_text).unwrap_or(usize::MAX);
                let last = concat.asts.iter().rposition(reads_text).unwrap_or(0);
                let parts = concat.asts.iter().enumerate();
                pending.extend(
                    parts.map(|(at, it)| (it, is_first && at <= first, is_last && at >= last)),
                );
            }
            _ => {}
        }
    }
    anchors
}
