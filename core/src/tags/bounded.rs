//! Joins bounded texts that stand in a row, or in a loop, into one terminal.
//!
//! Such texts can split a reply in very many ways. The parser would keep a branch for each place
//! where one may have begun, while one term keeps only the readings with the most room left.

use super::format::TagFormat;
use super::lower::TagLowering;
use crate::error::Result;
use crate::grammar::{Atom, Cfg, EdgeLabel, Lexing, Role, RuleId, RuleSymbol, StateId};
use crate::regex::{Count, Encoding, Node, Regex};

/// A longer string between two texts seldom occurs in them, and would only add letters to tell apart.
const LONGEST_SEPARATOR: usize = 4;
/// A derivative can take time in proportion to the square of a term's size.
const MOST_NODES: u32 = 1000;
const DEEPEST: u32 = 64;
/// The work of making the term of one format.
const WORK_PER_PIECE: usize = 16;

/// The language of a format that is regular, over scalars.
struct RegularFormat {
    language: Regex,
    /// How many free texts and patterns a reply can have in a row. Two stands for more.
    texts: u8,
}

impl RegularFormat {
    fn text(language: Regex) -> Self {
        Self { language, texts: 1 }
    }

    fn sequence(pieces: Vec<Self>) -> Self {
        let texts = pieces.iter().fold(0, |sum, piece| (sum + piece.texts).min(2));
        let language = Regex::merged_sequence(pieces.into_iter().map(|it| it.language).collect());
        Self { language, texts }
    }

    fn choice(pieces: Vec<Self>) -> Self {
        let texts = pieces.iter().map(|piece| piece.texts).max().unwrap_or(0);
        Self { language: Regex::union(pieces.into_iter().map(|it| it.language)), texts }
    }

    fn repeated(self, count: Count) -> Self {
        Self { language: self.language.merged_repeat(count), texts: (2 * self.texts).min(2) }
    }

    fn is_small(&self) -> bool {
        let facts = self.language.facts();
        facts.size <= MOST_NODES && facts.depth <= DEEPEST
    }

    fn is_worth_joining(&self) -> bool {
        self.texts > 1 && self.is_small()
    }
}

impl TagFormat {
    /// Whether any free text or pattern in the tree has a bound.
    pub(super) fn has_bounded_text(&self) -> bool {
        self.descendants().any(|format| match format {
            Self::FreeText(free) => free.max_chars.is_some(),
            Self::Child(cfg) => language_of(cfg).is_some_and(|it| it.facts().ranged),
            _ => false,
        })
    }
}

impl TagLowering<'_> {
    /// The one terminal for a loop, if it is better off so.
    pub(super) fn joined_loop(&mut self, format: &TagFormat) -> Result<Option<Atom>> {
        let piece = self.piece(format)?.filter(RegularFormat::is_worth_joining);
        piece.map(|piece| self.terminal(piece)).transpose()
    }

    /// Reads `parts` in order, with one terminal for each run of them that is better off so.
    pub(super) fn sequence(&mut self, mut at: StateId, mut parts: &[TagFormat]) -> Result<StateId> {
        while !parts.is_empty() {
            let mut pieces = Vec::new();
            while let Some(part) = parts.get(pieces.len())
                && let Some(piece) = self.piece(part)?
            {
                pieces.push(piece);
            }
            let (run, rest) = parts.split_at(pieces.len().max(1));
            at = match (pieces.len() > 1).then(|| RegularFormat::sequence(pieces)) {
                Some(piece) if piece.is_worth_joining() => {
                    let terminal = self.terminal(piece)?;
                    self.builder.step(at, terminal)
                }
                _ => run.iter().try_fold(at, |at, part| self.step(at, part))?,
            };
            parts = rest;
        }
        Ok(at)
    }

    fn terminal(&mut self, piece: RegularFormat) -> Result<Atom> {
        self.builder.pattern(piece.language.utf8(), Lexing::Any)
    }

    fn piece(&mut self, format: &TagFormat) -> Result<Option<RegularFormat>> {
        if !self.joins_texts {
            return Ok(None);
        }
        self.builder.spend(WORK_PER_PIECE)?;
        let separator = |text| RegularFormat { language: Regex::text(text), texts: 0 };
        let piece = match format {
            TagFormat::Text(text) | TagFormat::Literal(text) if text.len() > LONGEST_SEPARATOR => {
                None
            }
            TagFormat::Literal(text) => Some(separator(text)),
            TagFormat::Text(text) => {
                let names = self.specials.find_in(text, &mut self.builder.solver.budget)?;
                names.is_empty().then(|| separator(text))
            }
            TagFormat::Tokens(_) | TagFormat::Rule(_) | TagFormat::Shared(_) => None,
            TagFormat::Child(cfg) => language_of(cfg).map(RegularFormat::text),
            TagFormat::FreeText(free) => self.plain_text(free)?.map(RegularFormat::text),
            TagFormat::Sequence(parts) => self.pieces(parts)?.map(RegularFormat::sequence),
            TagFormat::Choice(alternatives) => {
                self.pieces(alternatives)?.map(RegularFormat::choice)
            }
            TagFormat::Counted(item, count) => self.piece(item)?.map(|it| it.repeated(*count)),
            TagFormat::List { item, separator } => self.list(item, separator)?,
        };
        Ok(piece.filter(RegularFormat::is_small))
    }

    fn pieces(&mut self, formats: &[TagFormat]) -> Result<Option<Vec<RegularFormat>>> {
        formats
            .iter()
            .map(|format| self.piece(format).transpose())
            .collect::<Option<Result<_>>>()
            .transpose()
    }

    fn list(&mut self, item: &TagFormat, separator: &TagFormat) -> Result<Option<RegularFormat>> {
        let Some(separator) = self.piece(separator)? else { return Ok(None) };
        let Some(item) = self.piece(item)? else { return Ok(None) };
        let first = RegularFormat { language: item.language.clone(), ..item };
        let others = RegularFormat::sequence(vec![separator, item]).repeated(Count::ANY);
        Ok(Some(RegularFormat::sequence(vec![first, others])))
    }
}

/// The language of a grammar that is one pattern over characters, which may end at any match.
fn language_of(cfg: &Cfg) -> Option<Regex> {
    let [pattern] = cfg.patterns() else { return None };
    if (pattern.lexing, pattern.role) != (Lexing::Any, Role::Plain) || !only_reads_pattern(cfg) {
        return None;
    }
    let is_optional = cfg.is_nullable(RuleSymbol::Rule(cfg.root()));
    let bytes = match pattern.language.node() {
        // The empty word was taken out of the pattern, and made an edge.
        Node::Difference(words, empty) if is_optional && *empty == Regex::empty() => words,
        _ => &pattern.language,
    };
    let scalars = match bytes.node() {
        Node::Encoded(content, Encoding::Utf8) => content,
        _ if bytes.facts().size <= MOST_NODES && is_ascii(bytes) => bytes,
        _ => return None,
    };
    Some(if is_optional { scalars.clone().optional() } else { scalars.clone() })
}

/// Whether each rule from the root on only reads the next, and the last a pattern.
fn only_reads_pattern(cfg: &Cfg) -> bool {
    /// A regex has one, and a grammar's own root makes two.
    const MOST_RULES: usize = 2;
    let only_symbol = |rule: RuleId| {
        let edges = cfg.edges(cfg.start(rule));
        let is_last = |state| cfg.ends(state) == Some(rule) && cfg.edges(state).is_empty();
        let mut reading = edges.iter().map(|edge| edge.label).filter(|&it| it != EdgeLabel::Empty);
        match (reading.next(), reading.next(), edges.iter().all(|edge| is_last(edge.target))) {
            (Some(EdgeLabel::Symbol(symbol)), None, true) => Some(symbol),
            _ => None,
        }
    };
    let symbols = std::iter::successors(only_symbol(cfg.root()), |symbol| match symbol {
        RuleSymbol::Rule(rule) => only_symbol(*rule),
        _ => None,
    });
    symbols.take(MOST_RULES).any(|symbol| matches!(symbol, RuleSymbol::Pattern(_)))
}

/// If so, the term means the same over scalars as over bytes.
fn is_ascii(mut term: &Regex) -> bool {
    while let Node::Concat(first, rest) = term.node() {
        if !is_ascii(first) {
            return false;
        }
        term = rest;
    }
    match term.node() {
        Node::Empty => true,
        Node::Class(class) => class.ranges().iter().all(|&(_, last)| last < 0x80),
        Node::Union(operands) => operands.iter().all(is_ascii),
        Node::Repeat(body, _) => is_ascii(body),
        _ => false,
    }
}
