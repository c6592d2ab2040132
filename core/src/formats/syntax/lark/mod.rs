//! Lark: definitions and directives.

mod attributes;
mod common;
mod expression;
mod imports;
mod json;
mod library;
mod llm;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use imports::Import;
pub(in crate::formats) use library::Library;

use super::cursor::{SourceCursor, is_in_name, line_comment, white_space};
use super::pattern::Patterns;
use crate::formats::SourceContext;
use crate::formats::ast::{Ast, AstId, Definition, DefinitionId, DefinitionKind, ExprKind};
use crate::formats::fault::{Fallible, Span};
use crate::grammar::Lexing;
use crate::util::meter;

/// A grammar within another takes as much of the native stack as this many brackets do.
const LEVELS_PER_GRAMMAR: usize = 8;
/// What the tree and the tables of such a grammar take, however small it is.
const BYTES_PER_GRAMMAR: usize = 1024;

/// The grammars of a source, each after those that are inline in it.
pub(super) fn parse<'a>(
    cursor: SourceCursor<'a>,
    mut patterns: Patterns,
    context: &mut SourceContext<'a>,
) -> Fallible<Vec<Ast<'a>>> {
    patterns.keep_order = context.lexing() == Lexing::Contextual;
    let mut parser = LarkParser {
        cursor,
        patterns,
        is_llm: context.is_llm_profile(),
        context,
        ast: Ast::default(),
        scope: GrammarScope::default(),
        done: Vec::new(),
        modules: HashMap::default(),
        entries: HashMap::default(),
    };
    match parser.context.library.root() {
        Some(root) => _ = parser.entry(root, Span::default())?,
        None => {
            parser.all_statements()?;
            set_start(&mut parser.ast, Span::default())?;
            parser.done.push(parser.ast);
        }
    }
    Ok(parser.done)
}

/// `heading` is the place of the whole grammar.
fn set_start(ast: &mut Ast, heading: Span) -> Fallible<()> {
    let start =
        ast.find("start").ok_or_else(|| heading.invalid("there is no rule called start"))?;
    ast.start = Some(ast.leaf(ExprKind::Use(start), heading));
    Ok(())
}

/// A line break is trivia only after a backslash, or before a line that starts with `|`.
pub(super) fn trivia(text: &str) -> usize {
    let rest = match text.as_bytes().first() {
        Some(b'\n') => Some(&text[blank(text)..]).filter(|next| next.starts_with('|')),
        Some(b'\\') => text[1..].trim_start_matches([' ', '\t']).strip_prefix('\n'),
        Some(b'#' | b'/') => Some(&text[comment(text)..]),
        _ => Some(text.trim_start_matches([' ', '\t', '\r', '\x0C'])),
    };
    rest.map_or(0, |rest| text.len() - rest.len())
}

fn comment(text: &str) -> usize {
    line_comment(text, "//") + line_comment(text, "#")
}

/// The length of all the white space and comments that `text` starts with.
fn blank(text: &str) -> usize {
    let mut length = 0;
    while let more @ 1.. = white_space(&text[length..]) + comment(&text[length..]) {
        length += more;
    }
    length
}

struct LarkParser<'a, 'p> {
    cursor: SourceCursor<'a>,
    patterns: Patterns<'p>,
    context: &'p mut SourceContext<'a>,
    is_llm: bool,
    /// The innermost open grammar.
    ast: Ast<'a>,
    scope: GrammarScope<'a>,
    /// The inline grammars that are closed.
    done: Vec<Ast<'a>>,
    /// The modules that were imported, by their sources. One that is still being read has no tree.
    modules: HashMap<usize, Option<Rc<Ast<'a>>>>,
    /// The same for the entries of a list of grammars, each with its index in `done`.
    entries: HashMap<usize, Option<usize>>,
}

/// What is kept beside the tree of a grammar while it is open.
#[derive(Default)]
struct GrammarScope<'a> {
    /// The index of each parameter of the template being read.
    parameters: HashMap<&'a str, usize>,
    /// They wait for the end, since all that comes from one module shares its definitions.
    imports: Vec<Import<'a>>,
    /// The module, name and alias of each import so far. To repeat one changes nothing.
    imported: HashSet<(String, &'a str, &'a str)>,
    /// They wait for the imports.
    amendments: Vec<Amendment<'a>>,
    /// The node for each entry of a list of grammars that this one names.
    children: HashMap<&'a str, AstId>,
}

/// An `%extend` or an `%override`.
struct Amendment<'a> {
    definition: Definition<'a>,
    span: Span,
    replaces: bool,
}

impl<'a> Amendment<'a> {
    fn apply(self, ast: &mut Ast<'a>) -> Fallible<()> {
        let Self { definition, span, replaces } = self;
        let name = definition.name;
        match ast.find(name) {
            None => Err(span.invalid(format!("{name} has no definition to change"))),
            Some(id) if replaces => {
                ast[id] = definition;
                Ok(())
            }
            Some(_) => ast.define_or_extend(definition, span),
        }
    }
}

/// Lark writes out the terminals of a module as it loads that, so those that use a terminal which
/// is then replaced keep the old one. Only imported uses are resolved yet.
fn keep_replaced_terminals(ast: &mut Ast, amendments: &[Amendment]) {
    let names = amendments.iter().filter(|it| it.replaces).map(|it| it.definition.name);
    let replaced: HashSet<_> = names.filter_map(|name| ast.find(name)).collect();
    if replaced.is_empty() {
        return;
    }
    let terminals = ast.definition_ids().filter(|&id| ast[id].role.is_terminal());
    let mut kept = HashMap::<DefinitionId, DefinitionId>::default();
    for node in ast.post_order(terminals.map(|id| ast[id].body), |_| true) {
        if let ExprKind::Use(id) = ast[node].kind
            && replaced.contains(&id)
        {
            ast[node].kind = ExprKind::Use(*kept.entry(id).or_insert_with(|| ast.derive(ast[id])));
        }
    }
}

impl<'a> LarkParser<'a, '_> {
    /// Those up to the end of the text.
    fn all_statements(&mut self) -> Fallible<()> {
        self.statements()?;
        match self.cursor.peek() {
            None => Ok(()),
            Some(_) => Err(self.cursor.expected("a definition")),
        }
    }

    /// Those of one grammar, up to the end of the text or a closing brace.
    fn statements(&mut self) -> Fallible<()> {
        while self.skip_blank_lines() {
            self.statement()?;
            if !matches!(self.cursor.peek(), None | Some('\n' | '}')) {
                return Err(self.cursor.expected("the end of the line"));
            }
        }
        self.copy_imports()?;
        self.check_extensions_of_common()?;
        keep_replaced_terminals(&mut self.ast, &self.scope.amendments);
        self.scope.amendments.drain(..).try_for_each(|amendment| amendment.apply(&mut self.ast))
    }

    /// The tree of a grammar that `read` reads, which shares no names with the open one.
    fn apart(&mut self, read: impl FnOnce(&mut Self) -> Fallible<()>) -> Fallible<Box<Ast<'a>>> {
        self.cursor.descend(LEVELS_PER_GRAMMAR)?;
        meter::hold(BYTES_PER_GRAMMAR);
        let mut ast = Box::new(std::mem::take(&mut self.ast));
        let scope = Box::new(std::mem::take(&mut self.scope));
        read(self)?;
        std::mem::swap(&mut self.ast, &mut ast);
        self.scope = *scope;
        self.cursor.ascend(LEVELS_PER_GRAMMAR);
        Ok(ast)
    }

    /// The tree of the statements in an attachment of the source.
    fn attached(&mut self, source: Span) -> Fallible<Box<Ast<'a>>> {
        let inner = self.cursor.over(source);
        let outer = std::mem::replace(&mut self.cursor, inner);
        self.apart(Self::all_statements).inspect(|_| self.cursor = outer)
    }

    /// Returns whether a statement follows.
    fn skip_blank_lines(&mut self) -> bool {
        self.cursor.advance(blank(self.cursor.rest()));
        !matches!(self.cursor.peek(), None | Some('}'))
    }

    /// That of a rule or terminal. In the llm profile it may hold dashes, but not that of an arrow.
    fn name(&mut self) -> Fallible<(&'a str, Span)> {
        if !self.is_llm || self.cursor.peek_name().is_none() {
            return self.cursor.name();
        }
        let start = self.cursor.offset();
        let (name, span) = (self.dashed_word(), self.cursor.end_word(start));
        if self.cursor.sees("::") && !self.cursor.sees("::=") {
            return Err(span.unsupported(
                "a rule cannot have one of llguidance's parameters; write a rule for each value, or \
                 use %json for keys in any order",
            ));
        }
        Ok((name, span))
    }

    fn dashed_word(&mut self) -> &'a str {
        let word = self.cursor.clone().eat_while(|next| is_in_name(next) || next == '-');
        let has_arrow = word.ends_with('-') && self.cursor.rest()[word.len()..].starts_with('>');
        self.cursor.advance(word.len() - usize::from(has_arrow))
    }

    fn statement(&mut self) -> Fallible<()> {
        let start = self.cursor.offset();
        if !self.cursor.eat("%") {
            let (definition, span) = self.definition()?;
            return self.ast.define(definition, span).map(drop);
        }
        let (directive, span) = (self.cursor.name()?.0, self.cursor.since(start));
        match directive {
            "ignore" => self.choice().map(|terminal| self.ast.ignored.push(terminal)),
            "import" => self.import(),
            "declare" => self.declare(),
            "extend" | "override" => {
                let (definition, span) = self.definition()?;
                let replaces = directive == "override";
                self.scope.amendments.push(Amendment { definition, span, replaces });
                Ok(())
            }
            "llguidance" => self.engine_options(span),
            _ => Err(span.syntax(format!("there is no directive %{directive}"))),
        }
    }

    /// A definition, and the span of its name.
    fn definition(&mut self) -> Fallible<(Definition<'a>, Span)> {
        // These marks shape Lark's trees, and leave the language alone.
        self.cursor.eat_while(|next| matches!(next, '?' | '!'));
        let (name, span) = self.name()?;
        let mut role = DefinitionKind::by_case(name);
        if role == DefinitionKind::Rule && self.cursor.take("{") {
            self.template_parameters()?;
            role = DefinitionKind::Template(self.scope.parameters.len());
        }
        let priority = self.priority()?;
        let attributes = self.attributes()?;
        self.cursor.expect(":")?;
        let definition = Definition { name, role, body: self.choice()?, priority };
        self.scope.parameters = HashMap::default();
        Ok((attributes.apply(definition, &mut self.ast), span))
    }

    fn priority(&mut self) -> Fallible<i64> {
        if !self.cursor.take(".") {
            return Ok(0);
        }
        let is_negative = self.cursor.take("-");
        _ = is_negative || self.cursor.take("+");
        let size = i64::try_from(self.cursor.number::<u64>()?).unwrap_or(i64::MAX);
        Ok(if is_negative { -size } else { size })
    }

    fn template_parameters(&mut self) -> Fallible<()> {
        while self.scope.parameters.is_empty() || self.cursor.take(",") {
            let (name, span) = self.name()?;
            if self.scope.parameters.insert(name, self.scope.parameters.len()).is_some() {
                return Err(span.invalid(format!("the parameter {name} is repeated")));
            }
        }
        self.cursor.expect("}")
    }

    fn declare(&mut self) -> Fallible<()> {
        loop {
            let (name, span) = self.name()?;
            self.patterns.check_limits(span.start)?;
            let body = self.ast.leaf(ExprKind::Declared(name), span);
            self.ast.define(Definition::new(name, DefinitionKind::Terminal, body), span)?;
            if self.cursor.peek_name().is_none() {
                return Ok(());
            }
        }
    }
}
