//! `TagDispatch` and `TokenTagDispatch`: free text, in which a tag must be followed by its rule.
//!
//! A *stop* is a tag or an excluded string. A stretch of free text is one terminal that holds no
//! stop, and a tag follows as a literal. That is the terminal of a structural tag with those stops,
//! so the two share a vocabulary's scans.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::formats::ast::{Ast, AstId, ExprKind, TokenIds};
use crate::formats::fault::{Fallible, Span};
use crate::formats::language::Language;
use crate::grammar::Claim;
use crate::limits::Budget;
use crate::regex::{Count, Regex, Strings};

/// The arguments of either macro. Tags are strings or the IDs of tokens.
pub(super) struct Dispatch<T> {
    pub triggers: Vec<DispatchTag<T>>,
    pub excluded: Vec<(T, Span)>,
    /// Whether free text starts afresh after a rule.
    pub loops: bool,
}

pub(super) struct DispatchTag<T> {
    pub tag: T,
    pub span: Span,
    pub rule: AstId,
}

impl<T> Dispatch<T> {
    /// The whole, of `calls` that end with a rule and `endings` that do not.
    fn join(&self, ast: &mut Ast, calls: &[AstId], endings: &[AstId], span: Span) -> AstId {
        if !self.loops || calls.is_empty() {
            return ast.node(ExprKind::Choice, [calls, endings].concat(), span);
        }
        let (call, ending) =
            (ast.join(ExprKind::Choice, calls), ast.join(ExprKind::Choice, endings));
        let calls = ast.node(ExprKind::Repeat(Count::ANY), [call], span);
        ast.node(ExprKind::Sequence, [calls, ending], span)
    }
}

impl Dispatch<u32> {
    pub fn over_tokens(&self, ast: &mut Ast, span: Span) -> AstId {
        let stops =
            self.triggers.iter().map(|it| it.tag).chain(self.excluded.iter().map(|it| it.0));
        let stops = TokenIds::Listed(stops.map(|id| id..=id).collect());
        let other = ast.leaf(ExprKind::tokens(stops, true, Claim::Shared), span);
        let free = ast.node(ExprKind::Repeat(Count::ANY), [other], span);
        let call = |&DispatchTag { tag, span, rule }| {
            let tag = ExprKind::tokens(TokenIds::Listed(vec![tag..=tag]), false, Claim::Shared);
            let parts = [free, ast.leaf(tag, span), rule];
            ast.node(ExprKind::Sequence, parts, span)
        };
        let calls: Vec<_> = self.triggers.iter().map(call).collect();
        self.join(ast, &calls, &[free], span)
    }
}

impl Dispatch<String> {
    pub fn over_text(&self, ast: &mut Ast, span: Span, budget: &mut Budget) -> Fallible<AstId> {
        let tags = Strings::new(self.triggers.iter().map(|it| it.tag.as_str()));
        let excluded = Strings::new(self.excluded.iter().map(|it| it.0.as_str()));
        self.check(&tags, &excluded, budget)?;
        let mut stretches = Stretches::new(&tags, &excluded, budget)?;
        let (mut calls, mut endings) = (ByEndings::new(), ByEndings::new());
        for DispatchTag { tag, span, rule } in &self.triggers {
            let mut literal =
                |text: &str| ast.leaf(ExprKind::Literal(text.as_bytes().into()), *span);
            // The text may end inside a tag. Once that holds a shorter one, no stretch has it.
            let prefixes = tags.overlap(tag, budget)?.prefixes;
            for (cut, _) in tag.char_indices().filter(|&(cut, _)| cut > prefixes[0].len()) {
                let start = &tag[..cut];
                if !prefixes.contains(&start) && excluded.find_in(start, budget)?.is_empty() {
                    let barred = stretches.endings_before(start, budget)?;
                    endings.entry(barred).or_default().push(literal(start));
                }
            }
            if excluded.find_in(tag, budget)?.is_empty() {
                let parts = [literal(tag), *rule];
                let barred = stretches.endings_before(tag, budget)?;
                calls.entry(barred).or_default().push(ast.node(ExprKind::Sequence, parts, *span));
            }
        }
        let calls = stretches.before_each(calls, ast, span);
        let mut endings = stretches.before_each(endings, ast, span);
        endings.push(stretches.without(Vec::new(), ast, span));
        Ok(self.join(ast, &calls, &endings, span))
    }

    fn check(&self, tags: &Strings, excluded: &Strings, budget: &mut Budget) -> Fallible<()> {
        if let Some((_, span)) = self.excluded.iter().find(|(text, _)| text.is_empty()) {
            return Err(span.invalid("an excluded string cannot be empty"));
        }
        for DispatchTag { tag, span, .. } in &self.triggers {
            if tag.is_empty() {
                return Err(span.invalid("a tag cannot be empty"));
            }
            if let Some(start) = excluded.overlap(tag, budget)?.prefixes.first() {
                return Err(span.invalid(format!("this tag starts with the excluded {start:?}")));
            }
            if let Some((_, inner)) = tags.find_in(tag, budget)?.iter().find(|(at, _)| *at > 0) {
                return Err(span.unsupported(format!(
                    "the tag {inner:?} lies inside this one, so it is not clear which of them \
                     counts; only a tag's start may be another tag"
                )));
            }
        }
        Ok(())
    }
}

/// What follows a stretch, by the endings that the stretch may then not have.
type ByEndings<'a> = BTreeMap<Vec<&'a str>, Vec<AstId>>;

/// The terminals for the stretches of free text.
struct Stretches<'a> {
    /// The texts that hold a stop.
    stopped: Regex,
    /// Each way to cut a stop in two: the first parts, by the second.
    cuts: HashMap<&'a str, Vec<&'a str>>,
    /// By the endings that they may not have.
    made: HashMap<Vec<&'a str>, AstId>,
}

impl<'a> Stretches<'a> {
    /// The work of an entry in the table of cuts, apart from its length.
    const WORK_PER_CUT: usize = 8;

    fn new(tags: &Strings<'a>, excluded: &Strings<'a>, budget: &mut Budget) -> Fallible<Self> {
        let stops = Strings::new(tags.iter().chain(excluded.iter()));
        let mut cuts = HashMap::<_, Vec<_>>::default();
        for stop in stops.iter() {
            for (first, second) in stop.char_indices().skip(1).map(|(at, _)| stop.split_at(at)) {
                if tags.overlap(second, budget)?.exists() {
                    budget.spend(Self::WORK_PER_CUT + stop.len() / 16)?;
                    cuts.entry(second).or_default().push(first);
                }
            }
        }
        Ok(Self { stopped: stops.holders(), cuts, made: HashMap::default() })
    }

    /// The endings of a stretch with which `next` would complete a stop.
    fn endings_before(&self, next: &str, budget: &mut Budget) -> Fallible<Vec<&'a str>> {
        let mut endings = Vec::new();
        for (at, last) in next.char_indices() {
            let found = self.cuts.get(&next[..at + last.len_utf8()]).into_iter().flatten();
            budget.spend(1 + at / 16 + found.clone().map(|it| it.len()).sum::<usize>())?;
            endings.extend(found);
        }
        endings.sort_unstable();
        Ok(endings)
    }

    fn before_each(&mut self, followers: ByEndings<'a>, ast: &mut Ast, span: Span) -> Vec<AstId> {
        let sequence = |(endings, alternatives): (_, Vec<_>)| {
            let parts =
                [self.without(endings, ast, span), ast.join(ExprKind::Choice, &alternatives)];
            ast.node(ExprKind::Sequence, parts, span)
        };
        followers.into_iter().map(sequence).collect()
    }

    fn without(&mut self, endings: Vec<&'a str>, ast: &mut Ast, span: Span) -> AstId {
        *self.made.entry(endings).or_insert_with_key(|endings| {
            let ending_so = Regex::any_text().then(Regex::any_of(endings.iter().copied()));
            let texts = Regex::any_text().minus(ending_so.or(self.stopped.clone()));
            ast.leaf(ExprKind::Pattern(Language::of_scalars(texts)), span)
        })
    }
}
