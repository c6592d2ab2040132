//! A grammar's terminals as Lark sees them, in the order in which its lexer tries them.

use std::cmp::Reverse;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::written::{self, Written};
use crate::formats::ast::{Ast, AstId, DefinitionId, ExprKind};
use crate::formats::fault::Fallible;
use crate::formats::source_text::SourceText;
use crate::formats::terminals::Terminals;
use crate::lexer::Solver;
use crate::regex::{Match, Regex};

#[derive(Clone, Copy)]
pub(super) struct TerminalSource<'s, 'a> {
    pub ast: &'s Ast<'a>,
    pub text: &'s SourceText<'s>,
}

pub(super) struct LarkTerminal {
    pub matches: Vec<Match>,
    /// The texts of them all.
    pub words: Regex,
    pub written: Written,
    /// The longest that it is written to match.
    width: u64,
    pub priority: i64,
    pub is_ignored: bool,
}

pub(super) struct Ranked {
    /// A terminal's *rank* is its index here.
    pub terminals: Vec<LarkTerminal>,
    /// For each use of a terminal. The empty string is none.
    pub ranks: HashMap<AstId, usize>,
}

/// What makes two uses one terminal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TerminalIdentity {
    Named(DefinitionId),
    /// An `%ignore` of anything but a name defines a terminal of its own.
    Ignored(AstId),
    /// By one of its uses.
    Anonymous(AstId),
}

pub(super) fn rank(
    source @ TerminalSource { ast, .. }: TerminalSource,
    languages: &mut Terminals,
    solver: &mut Solver,
) -> Fallible<Ranked> {
    let mut nodes = ast.reachable();
    nodes.retain(|&it| ast.is_terminal(it) && !is_empty_string(ast, it));
    nodes.sort_by_key(|&it| ast[it].span.start);
    let uses = nodes.into_iter().map(|it| (it, false));
    let uses = uses.chain(ast.ignored.iter().map(|&it| (it, true)));

    let (mut spelled, mut identities) = (source.defined_spellings(), Vec::new());
    let mut found = IndexMap::<TerminalIdentity, LarkTerminal, RandomState>::default();
    for (node, is_ignored) in uses {
        solver.budget.spend(4)?;
        let identity = match ast[node].kind {
            ExprKind::Use(id) => TerminalIdentity::Named(id),
            _ if is_ignored => TerminalIdentity::Ignored(node),
            _ => *spelled.entry(source.spelling(node)).or_insert(TerminalIdentity::Anonymous(node)),
        };
        if !found.contains_key(&identity) {
            found.insert(identity, LarkTerminal::new(source, node, identity, languages, solver)?);
        }
        found[&identity].is_ignored |= is_ignored;
        identities.push((node, identity));
    }
    found.sort_by_cached_key(|&identity, it| {
        (Reverse((it.priority, it.width, it.written.length)), it.name(identity, ast))
    });
    let rank = |(node, identity)| (node, found.get_index_of(&identity).expect("it was added"));
    let ranks = identities.into_iter().map(rank).collect();
    Ok(Ranked { terminals: found.into_values().collect(), ranks })
}

pub(super) fn is_empty_string(ast: &Ast, node: AstId) -> bool {
    matches!(&ast[node].kind, ExprKind::Literal(bytes) if bytes.is_empty())
}

/// The bytes of a string, or else the text in the source.
type TerminalSpelling<'s> = Result<&'s [u8], &'s str>;

impl<'s> TerminalSource<'s, '_> {
    /// An anonymous terminal is the last defined one that is written the same, used or not.
    fn defined_spellings(self) -> HashMap<TerminalSpelling<'s>, TerminalIdentity> {
        let ast = self.ast;
        let named = ast.definition_ids().filter(|&id| ast[id].role.is_terminal());
        let ignored = ast.ignored.iter().filter(|&&it| ast.used(it).is_none());
        let mut defined: Vec<_> =
            named.map(|id| (ast[id].body, TerminalIdentity::Named(id))).collect();
        defined.extend(ignored.map(|&it| (it, TerminalIdentity::Ignored(it))));
        defined.sort_by_key(|&(body, _)| ast[body].span.start);
        defined.into_iter().map(|(body, identity)| (self.spelling(body), identity)).collect()
    }

    /// What two terminals share if Lark takes them for one.
    fn spelling(self, node: AstId) -> TerminalSpelling<'s> {
        match &self.ast[node].kind {
            ExprKind::Literal(bytes) => Ok(bytes),
            _ => Err(&self.text[self.ast[node].span]),
        }
    }
}

impl LarkTerminal {
    fn new(
        source: TerminalSource,
        node: AstId,
        identity: TerminalIdentity,
        languages: &mut Terminals,
        solver: &mut Solver,
    ) -> Fallible<Self> {
        let language = languages.language(source.ast, node, &mut solver.budget)?;
        let matches = language.matches().expect("Lark has no raw bytes");
        let words = Match::texts(&matches);
        if words.is_nullable() {
            return Err(source.ast[node].span.invalid(
                "under contextual lexing a terminal cannot be empty; make it match some text, and \
                 put `?` on its uses",
            ));
        }
        let written = written::of(source, node, &mut solver.budget)?;
        let priority =
            if let TerminalIdentity::Named(id) = identity { source.ast[id].priority } else { 0 };
        let width = languages.width(source.ast, node);
        Ok(Self { matches, words, written, width, priority, is_ignored: false })
    }

    /// What Lark calls it, as far as that decides its place in the alphabet.
    fn name(&self, identity: TerminalIdentity, ast: &Ast) -> String {
        let is_word =
            |text: &&str| text.chars().all(is_in_word) && !text.starts_with(char::is_numeric);
        match (identity, self.written.string.as_deref().filter(is_word)) {
            (TerminalIdentity::Named(id), _) => ast[id].name.into(),
            (TerminalIdentity::Ignored(_), _) => "__IGNORE".into(),
            (TerminalIdentity::Anonymous(_), Some(word)) => word.to_uppercase(),
            (TerminalIdentity::Anonymous(_), None) => "__ANON".into(),
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
