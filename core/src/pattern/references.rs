//! Writes out back-references: `(a|b)-\1` becomes `a-a|b-b`.

use indexmap::IndexSet;

use super::dialect::RegexSyntax;
use super::tree::{Side, Tree, TreeKind};
use super::{PatternError, PatternResult};
use crate::lexer::Solver;
use crate::limits::Budget;
use crate::regex::{Count, Regex};

/// The most texts of a group that is referred to: those of three digits, and a few more.
const MOST_TEXTS: usize = 1024;

/// In the order of preference.
type GroupTexts = IndexSet<String, foldhash::fast::RandomState>;

/// `tree` with no references. If `order_matters`, it also has the same preferences.
pub(super) fn resolve(
    tree: &Tree,
    syntax: RegexSyntax,
    order_matters: bool,
    budget: &Budget,
) -> PatternResult<Tree> {
    let unset_is_empty = syntax == RegexSyntax::Ecma;
    let solver = Solver::new(budget.clone());
    let resolved =
        ReferenceResolver { unset_is_empty, order_matters, solver }.resolve(tree, false)?;
    if resolved.facts().has_reference {
        return Err(resolved.place_of(|facts| facts.has_reference).unsupported(
            "this back-reference cannot be enforced, as it does not follow its group in one \
             sequence, or shares a look-behind with it",
        ));
    }
    Ok(resolved)
}

struct ReferenceResolver {
    /// Whether a reference to a group that took no part matches the empty text, or else nothing.
    /// The same dialects forget a group's text in each round of a repeat.
    unset_is_empty: bool,
    order_matters: bool,
    solver: Solver,
}

/// Those matches of a tree that leave a group with one text, or with none.
struct CaptureVariant {
    tree: Tree,
    text: Option<String>,
}

impl ReferenceResolver {
    fn resolve(&mut self, tree: &Tree, in_loop: bool) -> PatternResult<Tree> {
        self.solver.budget.spend(1)?;
        // Engines disagree about which way a look-behind reads.
        if !tree.facts().has_reference
            || matches!(tree.kind, TreeKind::Look { side: Side::Behind, .. })
        {
            return Ok(tree.clone());
        }
        let in_loop =
            in_loop || matches!(tree.kind, TreeKind::Repeat { count, .. } if count.max > 1);
        let tree = tree.map(|part| self.resolve(part, in_loop))?;
        if !matches!(tree.kind, TreeKind::Sequence) {
            return Ok(tree);
        }
        let mut parts = tree.parts().to_vec();
        let mut index = 0;
        while index < parts.len() {
            match self.first_use(&parts[index], &parts[index + 1..])? {
                Some((group, distance)) => {
                    let stretch = index..=index + 1 + distance;
                    let written_out = self.write_out(group, &parts[stretch.clone()], in_loop)?;
                    parts.splice(stretch, [written_out]);
                }
                None => index += 1,
            }
        }
        Ok(Tree::sequence(parts))
    }

    /// An innermost group of `tree` that `later` refer to, with the index of the last that does.
    fn first_use(&mut self, tree: &Tree, later: &[Tree]) -> PatternResult<Option<(Tree, usize)>> {
        if !tree.facts().has_group {
            return Ok(None);
        }
        for part in tree.parts() {
            if let found @ Some(_) = self.first_use(part, later)? {
                return Ok(found);
            }
        }
        let TreeKind::Group(number) = tree.kind else { return Ok(None) };
        self.solver.budget.spend(later.iter().map(|it| it.facts().size as usize).sum())?;
        Ok(later.iter().rposition(|part| refers_to(part, number)).map(|last| (tree.clone(), last)))
    }

    /// A choice of the sequence `parts` for each text of `group`, which is in the first of them.
    fn write_out(&mut self, group: Tree, parts: &[Tree], in_loop: bool) -> PatternResult<Tree> {
        let TreeKind::Group(number) = group.kind else { unreachable!("`first_use` gives groups") };
        let mut alternatives = Vec::new();
        for CaptureVariant { tree, text } in self.variants(&parts[0], number)? {
            if text.is_none() && in_loop && !self.unset_is_empty {
                return Err(refusal(&group, "may keep its text from an earlier round of a repeat"));
            }
            let text = text.as_deref().or(self.unset_is_empty.then_some(""));
            let mut sequence = vec![tree];
            for part in &parts[1..] {
                sequence.push(self.substituted(part, number, text)?);
            }
            let alternative = Tree::sequence(sequence);
            alternative.admit()?;
            alternatives.push(self.resolve(&alternative, in_loop)?);
        }
        let choice = Tree::new(TreeKind::Choice, alternatives);
        choice.admit().map(|()| choice)
    }

    /// In the order of preference, if that matters.
    fn variants(&mut self, tree: &Tree, number: usize) -> PatternResult<Vec<CaptureVariant>> {
        self.solver.budget.spend(tree.facts().size as usize)?;
        let Some(group) = find_group(tree, number) else {
            return Ok(vec![CaptureVariant { tree: tree.clone(), text: None }]);
        };
        let mut variants = Vec::new();
        match tree.kind {
            TreeKind::Group(own) if own == number => return self.variants_of_group(tree),
            TreeKind::Choice => {
                for alternative in tree.parts() {
                    variants.extend(self.variants(alternative, number)?);
                }
            }
            TreeKind::Repeat { count: Count { min: 0, max: 1 }, lazy } => {
                variants = self.variants(tree.body(), number)?;
                let skipped = CaptureVariant { tree: Tree::empty(), text: None };
                variants.insert(if lazy { 0 } else { variants.len() }, skipped);
            }
            TreeKind::Sequence
            | TreeKind::Group(_)
            | TreeKind::Repeat { count: Count { min: 1, max: 1 }, .. } => {
                let holds = |part: &Tree| find_group(part, number).is_some();
                let index = tree.parts().iter().position(holds).expect("some part has the group");
                if self.order_matters && !tree.parts()[..index].iter().all(Tree::has_fixed_length) {
                    let cause = "is nested after something of varying length, beside a lazy or \
                                 possessive repeat";
                    return Err(refusal(group, cause));
                }
                for variant in self.variants(&tree.parts()[index], number)? {
                    self.solver.budget.check()?;
                    let mut parts = tree.parts().to_vec();
                    parts[index] = variant.tree;
                    variants.push(CaptureVariant { tree: tree.with_parts(parts), ..variant });
                }
            }
            TreeKind::Repeat { .. } => return Err(refusal(group, "is repeated without it")),
            _ => return Err(refusal(group, "is in a look-around or an atomic group without it")),
        }
        if variants.len() > MOST_TEXTS { Err(too_many_texts(group)) } else { Ok(variants) }
    }

    fn variants_of_group(&mut self, group: &Tree) -> PatternResult<Vec<CaptureVariant>> {
        let facts = group.body().facts();
        if facts.asserts || facts.has_atomic || facts.has_reference {
            return Err(refusal(group, "holds an assertion, an atomic group or a back-reference"));
        }
        let texts = self.texts(group.body())?.ok_or_else(|| too_many_texts(group))?;
        if texts.len() == 1 {
            return Ok(vec![CaptureVariant {
                tree: group.clone(),
                text: texts.into_iter().next(),
            }]);
        }
        if facts.has_group {
            return Err(refusal(group, "holds another that is referred to"));
        }
        let mut variants = Vec::new();
        for text in texts {
            self.solver.budget.ensure_room(text.len() * 2 * Regex::BYTES)?;
            let tree = group.with_parts(vec![Tree::plain(Regex::text(&text))]);
            variants.push(CaptureVariant { tree, text: Some(text) });
        }
        Ok(variants)
    }

    /// The texts of a tree with no assertions, unless they are too many.
    fn texts(&mut self, tree: &Tree) -> PatternResult<Option<GroupTexts>> {
        if let Some(term) = tree.as_plain() {
            return Ok(self.solver.words(term, MOST_TEXTS)?.map(GroupTexts::from_iter));
        }
        let is_choice = matches!(tree.kind, TreeKind::Choice);
        let mut texts = if is_choice { GroupTexts::default() } else { only_empty() };
        for part in tree.parts() {
            let Some(more) = self.texts(part)? else { return Ok(None) };
            match is_choice {
                true => texts.extend(more),
                false => texts = self.product(&texts, &more)?,
            }
            if texts.len() > MOST_TEXTS {
                return Ok(None);
            }
        }
        match tree.kind {
            TreeKind::Repeat { count, lazy } => self.repeated(&texts, count, lazy),
            _ => Ok(Some(texts)),
        }
    }

    fn repeated(
        &mut self,
        round: &GroupTexts,
        count: Count,
        lazy: bool,
    ) -> PatternResult<Option<GroupTexts>> {
        if count.max > MOST_TEXTS as u64 {
            return Ok(None);
        }
        // The texts of the rounds from the last one back.
        let mut texts = only_empty();
        for earlier_rounds in (0..count.max).rev() {
            texts = self.product(round, &texts)?;
            match earlier_rounds >= count.min {
                true if lazy => _ = texts.insert_before(0, String::new()),
                true => _ = texts.insert(String::new()),
                false => {}
            }
            if texts.len() > MOST_TEXTS {
                return Ok(None);
            }
        }
        Ok(Some(texts))
    }

    /// Each of `firsts` before each of `seconds`. It stops once they are too many.
    fn product(&mut self, firsts: &GroupTexts, seconds: &GroupTexts) -> PatternResult<GroupTexts> {
        let mut texts = GroupTexts::default();
        for first in firsts {
            for second in seconds {
                self.solver.budget.spend(2 + first.len() + second.len())?;
                texts.insert(format!("{first}{second}"));
                if texts.len() > MOST_TEXTS {
                    return Ok(texts);
                }
            }
        }
        Ok(texts)
    }

    /// `tree`, with `text` for each reference to a group. Without a text, those match nothing.
    fn substituted(
        &mut self,
        tree: &Tree,
        number: usize,
        text: Option<&str>,
    ) -> PatternResult<Tree> {
        self.solver.budget.spend(1)?;
        match (&tree.kind, text) {
            _ if !tree.facts().has_reference => Ok(tree.clone()),
            (&TreeKind::Reference { group, case }, Some(text)) if group == number => {
                self.solver.budget.ensure_room(text.len() * 2 * Regex::BYTES)?;
                Ok(Tree::plain(Regex::sequence(text.chars().map(|it| Regex::class(case.of(it))))))
            }
            (&TreeKind::Reference { group, .. }, None) if group == number => {
                Ok(Tree::plain(Regex::nothing()))
            }
            _ => tree.map(|part| self.substituted(part, number, text)),
        }
    }
}

fn only_empty() -> GroupTexts {
    GroupTexts::from_iter([String::new()])
}

fn refers_to(tree: &Tree, number: usize) -> bool {
    match tree.kind {
        TreeKind::Reference { group, .. } => group == number,
        _ => tree.facts().has_reference && tree.parts().iter().any(|it| refers_to(it, number)),
    }
}

fn find_group(tree: &Tree, number: usize) -> Option<&Tree> {
    match tree.kind {
        TreeKind::Group(own) if own == number => Some(tree),
        _ if tree.facts().has_group => tree.parts().iter().find_map(|it| find_group(it, number)),
        _ => None,
    }
}

fn too_many_texts(group: &Tree) -> PatternError {
    refusal(group, &format!("can match over {MOST_TEXTS} texts"))
}

fn refusal(group: &Tree, cause: &str) -> PatternError {
    let message =
        format!("a back-reference to this group cannot be enforced, as the group {cause}");
    group.place().unsupported(message)
}
