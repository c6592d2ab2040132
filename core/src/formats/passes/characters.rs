//! Finds the character-level parts of rules: the terminals that longest match cannot lengthen, and
//! the expressions that let much of a vocabulary through.

use foldhash::HashMap;

use crate::formats::ast::{Ast, AstId, ExprKind};
use crate::formats::fault::Fallible;
use crate::formats::language::Language;
use crate::formats::terminals::Terminals;
use crate::limits::Budget;
use crate::regex::{Class, Node, Regex};
use crate::util::Id;

/// A step that allows this many characters, as the letters do, lets much of a vocabulary through.
pub(super) const WIDE: u32 = 26;
const NEARLY_ALL: u32 = 0x10_0000;
/// The longest escape that stands for one character: two of JSON's `\uXXXX`.
const LONGEST_ESCAPE: u64 = 12;

pub(super) struct Characters {
    /// The terminals in which no word starts with another, but for the literals.
    rigid: HashMap<AstId, Language>,
    /// By node. Passes add nodes, so it may lag behind the tree.
    widths: Vec<Width>,
}

/// An estimate, on which only speed depends.
#[derive(Clone, Copy, Default)]
pub(super) struct Width {
    /// How many characters the narrowest step allows, on the widest way through rigid terminals.
    pub characters: u32,
    /// How many the first step allows.
    pub first: u32,
    pub nullable: bool,
}

impl Characters {
    pub fn find(ast: &Ast, terminals: &mut Terminals, budget: &mut Budget) -> Fallible<Self> {
        let widths = vec![Width::default(); ast.node_ids().len()];
        let (mut found, nodes) = (Self { rigid: HashMap::default(), widths }, ast.reachable());
        for &node in nodes.iter().filter(|node| !ast.unfusible.contains(node)) {
            if ast.is_terminal(node) && !matches!(ast[node].kind, ExprKind::Literal(_)) {
                let language = terminals.language(ast, node, budget)?;
                if !language.looks_outside()
                    && (language.has_fixed_length()
                        || is_escapable_character(&language, terminals)?)
                {
                    found.rigid.insert(node, language);
                }
            }
        }
        // The second round sees the rules that call each other, and were unknown in the first.
        for &node in nodes.iter().chain(&nodes) {
            found.widths[node.index()] = found.measure(ast, node);
        }
        Ok(found)
    }

    /// The language of `node`, if it is a rigid terminal and not a literal.
    pub fn rigid(&self, node: AstId) -> Option<&Language> {
        self.rigid.get(&node)
    }

    /// The language of `node`, if it is a rigid terminal or a literal, and reads some text.
    pub fn lexeme(&self, ast: &Ast, node: AstId) -> Option<Language> {
        match &ast[node].kind {
            _ if ast.unfusible.contains(&node) => None,
            ExprKind::Literal(bytes) => (!bytes.is_empty()).then(|| Language::literal(bytes)),
            _ => self.rigid(node).cloned(),
        }
    }

    pub fn are_any_wide(&self) -> bool {
        self.widths.iter().any(|width| width.is_wide())
    }

    pub fn width(&mut self, ast: &Ast, node: AstId) -> Width {
        while self.widths.len() <= node.index() {
            self.widths.push(self.measure(ast, AstId::new(self.widths.len())));
        }
        self.widths[node.index()]
    }

    fn measure(&self, ast: &Ast, node: AstId) -> Width {
        let known = |node: &AstId| self.widths.get(node.index()).copied().unwrap_or_default();
        let operands = ast[node].operands.iter().map(known);
        match ast[node].kind {
            ExprKind::Literal(ref bytes) => {
                let is_one = str::from_utf8(bytes).is_ok_and(|text| text.chars().count() == 1);
                if bytes.is_empty() { Width::EMPTY } else { Width::of_step(is_one.into()) }
            }
            _ if ast.is_terminal(node) => {
                let term = self.rigid(node).map(Language::term);
                // Tokens hold long runs of white space, which ignored text splits in every way.
                let is_contested = !ast.ignored.is_empty() && term.is_some_and(is_white_space);
                Width::of_step(if is_contested { WIDE } else { term.map_or(0, breadth) })
            }
            ExprKind::Use(id) => known(&ast[id].body),
            ExprKind::Sequence => operands.fold(Width::EMPTY, Width::then),
            ExprKind::Choice => operands.fold(Width::default(), Width::or),
            ExprKind::Repeat(count) if count.min == 0 => operands.fold(Width::EMPTY, Width::or),
            ExprKind::Repeat(_) => operands.fold(Width::default(), Width::or),
            _ => Width::default(),
        }
    }
}

impl Width {
    const EMPTY: Self = Self { characters: 0, first: 0, nullable: true };

    fn of_step(characters: u32) -> Self {
        Self { characters, first: characters, nullable: false }
    }

    pub fn is_wide(self) -> bool {
        self.characters >= WIDE
    }

    /// Whether it starts as `[^x]` does. One such character, read alone, splits the whole vocabulary.
    pub fn starts_with_nearly_anything(self) -> bool {
        self.first >= NEARLY_ALL
    }

    fn then(self, next: Self) -> Self {
        let either = self.or(next);
        let characters = match (self.nullable, next.nullable) {
            (true, true) => either.characters,
            (true, false) => next.characters,
            (false, true) => self.characters,
            (false, false) => self.characters.min(next.characters),
        };
        let first = if self.nullable { either.first } else { self.first };
        Self { characters, first, nullable: self.nullable && next.nullable }
    }

    fn or(self, other: Self) -> Self {
        Self {
            characters: self.characters.saturating_add(other.characters),
            first: self.first.saturating_add(other.first),
            nullable: self.nullable || other.nullable,
        }
    }
}

/// How many single characters are plainly words of `term`.
pub(super) fn breadth(term: &Regex) -> u32 {
    match term.node() {
        Node::Class(class) => class.len(),
        Node::Union(operands) => operands.iter().map(breadth).fold(0, u32::saturating_add),
        _ => 0,
    }
}

fn is_white_space(term: &Regex) -> bool {
    matches!(term.node(), Node::Class(class) if class.len() < WIDE && class.locate(b' '.into()).0)
}

/// Whether `language` is like `/[^"\\]|\\./`. Other rigid terminals, such as a whole string, are
/// quick as they are.
fn is_escapable_character(language: &Language, terminals: &mut Terminals) -> Fallible<bool> {
    let Some(term) = language.over_scalars() else { return Ok(false) };
    Ok(breadth(term) >= WIDE
        && term.facts().longest <= LONGEST_ESCAPE
        && !terminals.can_lengthen(term, term, &Class::scalars())?)
}
